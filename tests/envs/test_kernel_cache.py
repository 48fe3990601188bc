"""Cached machine code is that of the present source."""

import shutil
from pathlib import Path

import manipgym
from support.envs import run_python


def test_an_edit_to_a_constant_that_a_kernel_imports_is_compiled(tmp_path):
    package = shutil.copytree(
        Path(manipgym.__file__).parent, tmp_path / "manipgym", ignore=lambda *_: ["__pycache__"]
    )
    (package / "envs/doubling.py").write_text(
        "from manipgym.envs.jit.kernels import kernel\n"
        "from manipgym.envs import (\n    halfway,\n)\n"
        "scaled = kernel(lambda x: halfway.FACTOR * x)\n"
    )
    (package / "envs/halfway.py").write_text("from manipgym.assets.far import FACTOR")
    code = f"""if True:
        import sys; sys.path.insert(0, {str(tmp_path)!r}); sys.dont_write_bytecode = True
        from manipgym.envs.doubling import scaled
        print(scaled(1), sum(scaled.stats.cache_hits.values()))
    """
    for factor, expected in ((2, "2 0"), (2, "2 1"), (3, "3 0")):
        (package / "assets/far.py").write_text(f"FACTOR = {factor}")
        assert run_python(code, MANIPGYM_CACHE=tmp_path / "cache") == expected
