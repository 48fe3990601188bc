"""The environment variables under which every Python takes `libero` from us."""

import os
from pathlib import Path

from manipgym._util import choices

FLAVOURS = {
    "libero-plus": "LIBERO-plus",
    "libero": "the original LIBERO",
    "libero-pro": "LIBERO-PRO",
}
FLAVOUR, PACK, RENDERER = (f"MANIPGYM_RUN_{name}" for name in ("AS", "PACK", "RENDERER"))


def variables(flavour: str, pack: str, renderer: str) -> dict[str, str]:
    here, earlier = str(Path(__file__).parent), os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return {
        FLAVOUR: choices.choose("benchmark", flavour, FLAVOURS),
        PACK: choices.choose("pack", pack, ("auto", "official", "stand-in")),
        RENDERER: choices.choose("renderer", renderer, ("cpu", "gl", "auto")),
        "PYTHONPATH": os.pathsep.join(dict.fromkeys(filter(None, [here, *earlier]))),
    }
