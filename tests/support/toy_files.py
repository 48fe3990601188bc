"""A small set of files, for tests of fetching."""

from manipgym.assets.blob import sha256
from manipgym.assets.file_set import FileSet
from manipgym.assets.origins import Url, Wheels
from manipgym.assets.settings import data_folders
from support.server import zipped

FILES = {"a.txt": b"first" * 200_000, "deep/b.txt": b"second"}


def toy_files(url):
    origins = (Url(f"{url}/toy.zip", "toy/"), Wheels(("manipgym-toy==1",), "toy/", 1_000_000))
    return FileSet("toy", {name: sha256(c) for name, c in FILES.items()}, origins, data_folders)


def write_wheel(folder, unwanted=b""):
    about = {
        "METADATA": "Metadata-Version: 2.1\nName: manipgym-toy\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files = {f"toy/{name}": content for name, content in FILES.items()}
    files["toy/unwanted.bin"] = unwanted
    files |= {f"manipgym_toy-1.dist-info/{name}": text for name, text in about.items()}
    (path := folder / "manipgym_toy-1-py3-none-any.whl").write_bytes(zipped(files))
    return path
