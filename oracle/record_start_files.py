"""Save start states in the ways that torch can: `python record_start_files.py OUT.zip`."""

import io
import sys
import zipfile

import numpy as np
import torch

STATES = np.arange(12.0).reshape(3, 4) / 8
VALUES = {
    "array": STATES,
    "tensor": torch.tensor(STATES),
    "float32": torch.tensor(STATES).float(),
    "transposed": torch.tensor(STATES.T.copy()).T,
    "rows": list(torch.tensor(STATES)),
}

if __name__ == "__main__":
    with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_DEFLATED) as out:
        for name, value in VALUES.items():
            for protocol in (2, 5):
                torch.save(value, file := io.BytesIO(), pickle_protocol=protocol)
                out.writestr(f"{name}-{protocol}.init", file.getvalue())
