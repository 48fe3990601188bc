"""Rewrite the digests of LIBERO-PRO's models: `python scripts/write_pro_digests.py PRO_ASSETS`.

Run it on a trusted copy of that folder after adding one of its kinds of object.
"""

import sys
from pathlib import Path

from write_digests import with_named_files, write

from manipgym.registry.libero.pro_kinds import PRO_KINDS

if __name__ == "__main__":
    root, models = Path(sys.argv[1]), [kind.model_file for kind in PRO_KINDS.values()]
    write("libero-pro-assets", root, with_named_files(root, models))
