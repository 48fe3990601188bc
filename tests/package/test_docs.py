"""The manual's links lead somewhere, and its code runs."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


@each_page
def test_links(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


@pytest.mark.sweep
@each_page
def test_code(page, tmp_path, monkeypatch):
    """Its commands in order, and then its Python as one script, less the blocks that name files."""
    blocks, script = re.findall(r"(?s)```(sh|python)\n(.*?)```", page.read_text("utf-8")), []
    for text in (text for kind, text in blocks if kind == "python"):
        if name := re.match(r"# (\w+\.py)\n", text):
            (tmp_path / name[1]).write_text(text)
        else:
            script.append(text)
    runs = []
    for line in (line for kind, text in blocks if kind == "sh" for line in text.splitlines()):
        if line.startswith("manipgym "):
            runs.append(["-m", *shlex.split(line, comments=True)])
        elif re.fullmatch(r"python \w+\.py", line):
            runs.append(line.split()[1:])
    runs.append(["-c", "\n".join(script)])
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for arguments in runs:
        result = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
