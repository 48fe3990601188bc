"""Kinds of object from users' folders of MJCF files."""

import contextlib
import dataclasses
import functools
import json
import math
import posixpath
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

from manipgym._util import choices
from manipgym._util.files import files_under
from manipgym.assets.blob import MAX_FILE_BYTES, Blob, sha256
from manipgym.assets.settings import DataError
from manipgym.registry.libero.extensions import object_folders
from manipgym.registry.libero.objects import (
    FOLDER_TURNS,
    OBJECT_KINDS,
    JointState,
    ObjectKind,
    Turn,
)
from manipgym.registry.libero.pro_kinds import PRO_KINDS

SHIPPED_KINDS = {
    name: kind for name, kind in (OBJECT_KINDS | PRO_KINDS).items() if not kind.in_pack
}
SETTINGS_FILE = "objects.json"
_STATES = (("open", "close"), ("turnon", "turnoff"))
_SETTINGS = ("model", "like", "rotation", *_STATES[0], *_STATES[1])


@dataclass(frozen=True)
class _OwnFiles:
    """A model's files, as they were when the problem was read."""

    root: Path
    digests: dict[str, str] = field(hash=False)

    def blob(self, relative: str) -> Blob:
        read = functools.partial(self._read, relative)
        return Blob(self.digests[relative], PurePosixPath(relative).suffix, read, common=True)

    def _read(self, relative: str) -> bytes:
        if sha256(content := _content(self.root / relative)) != self.digests[relative]:
            raise ValueError(f"{self.root / relative} has changed meanwhile. Make the env again.")
        return content


def users_kind(name: str) -> ObjectKind | None:
    """None if no registered folder has it, or has more than a copy of the one that is shipped."""
    for folder in object_folders():
        try:
            if kind := _kind_in(folder, name):
                usual = SHIPPED_KINDS.get(name)
                return None if usual and _is_copy(kind, usual) else kind
        except (ElementTree.ParseError, OSError, ValueError) as error:
            raise ValueError(f"The kind {name} in {folder} cannot be read: {error}") from error
    return None


def identity_of(kind: ObjectKind) -> str:
    """All that decides how a user's kind looks and moves, wherever its folder lies."""
    assert isinstance(kind.files, _OwnFiles)
    return repr((kind.turns, kind.joint_states, kind.like, sorted(kind.files.digests.values())))


def _is_copy(kind: ObjectKind, usual: ObjectKind) -> bool:
    assert isinstance(kind.files, _OwnFiles)
    with contextlib.suppress(DataError):  # it names a file that the usual one does not
        is_same = all(usual.files.blob(f).digest == its for f, its in kind.files.digests.items())
        return is_same and dataclasses.replace(kind, files=usual.files) == usual
    return False


def _kind_in(folder: Path, name: str) -> ObjectKind | None:
    settings = _settings_of(folder, name)
    if not (model := settings.get("model") or _model_of(folder, name)):
        return None
    model = posixpath.normpath(str(model).replace("\\", "/"))
    top = next((part for part in (folder / model).parts[::-1] if part in FOLDER_TURNS), "")
    kind = SHIPPED_KINDS.get(name) or ObjectKind(model, FOLDER_TURNS.get(top, ObjectKind.turns))
    if "like" in settings:
        like = choices.choose("kind", settings["like"], SHIPPED_KINDS)
        kind = dataclasses.replace(SHIPPED_KINDS[like], like=SHIPPED_KINDS[like].like or like)
    if "rotation" in settings:
        kind = dataclasses.replace(kind, turns=_turns(settings["rotation"]))
    states = {**kind.joint_states, **_joint_states(settings)}
    return dataclasses.replace(
        kind, model_file=model, joint_states=states, files=_files_of(folder, model)
    )


def _model_of(folder: Path, name: str) -> str | None:
    """Of several, the one that lies where LIBERO would keep it."""
    homes = (name, "articulated_objects")
    if name in SHIPPED_KINDS and (folder / SHIPPED_KINDS[name].model_file).is_file():
        return SHIPPED_KINDS[name].model_file
    if not (found := _models_in(folder).get(name)):
        _models_in.cache_clear()  # it may have been added since
        found = _models_in(folder).get(name, [])
    found = [path for path in found if PurePosixPath(path).parent.name in homes] or found
    if found[1:]:
        cure = f'Name one in {SETTINGS_FILE}, as in {{"{name}": {{"model": "{found[0]}"}}}}.'
        raise ValueError(f"it is both {found[0]} and {found[1]}. {cure}")
    return found[0] if found else None


@functools.lru_cache(maxsize=16)
def _models_in(folder: Path) -> dict[str, list[str]]:
    """LIBERO's `scenes` has decorations that are named like objects."""
    found: dict[str, list[str]] = {}
    for path in files_under(folder, ".xml"):
        if (relative := path.relative_to(folder)).parts[0] != "scenes":
            found.setdefault(path.stem.lower(), []).append(relative.as_posix())
    return found


def _files_of(folder: Path, model: str) -> _OwnFiles:
    assets = ElementTree.fromstring(_content(folder / model)).iterfind("asset/*[@file]")
    named = (posixpath.join(posixpath.dirname(model), each.attrib["file"]) for each in assets)
    paths = {relative: folder / relative for relative in map(posixpath.normpath, (model, *named))}
    digests = {name: _digest(path, path.stat().st_ctime_ns) for name, path in paths.items()}
    return _OwnFiles(folder, digests)


@functools.lru_cache(maxsize=4096)
def _digest(path: Path, changed_ns: int) -> str:
    return sha256(_content(path))


def _content(path: Path) -> bytes:
    if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} has to be a file of at most {MAX_FILE_BYTES >> 20} MiB.")
    return path.read_bytes()


def _settings_of(folder: Path, name: str) -> dict[str, Any]:
    if not (folder / SETTINGS_FILE).exists():
        return {}
    try:
        table = json.loads(_content(folder / SETTINGS_FILE))
        given = {kind.strip().lower(): each for kind, each in table.items()}.get(name, {})
        return {choices.choose("setting", key, _SETTINGS): value for key, value in given.items()}
    except (AttributeError, RecursionError, json.JSONDecodeError) as error:
        form = '{"KIND": {"like": "plate"}}'
        raise ValueError(f"{SETTINGS_FILE} is not JSON of the form {form} ({error}).") from error


def _turns(given: Any) -> tuple[Turn, ...]:
    if not (given and isinstance(given, dict)):
        raise ValueError(f'its rotation is {given!r}. Write {{"x": [LOW, HIGH]}}, in rad.')
    axes = ("x", "y", "z")
    return tuple(Turn(choices.choose("axis", a, axes), *_range(r)) for a, r in given.items())


def _joint_states(settings: dict[str, Any]) -> dict[str, JointState]:
    """As in LIBERO, a state holds beyond the end of its range that is nearer to the other's."""
    states = {}
    for first, second in _STATES:
        if (first in settings) != (second in settings):
            raise ValueError(f"it has a range for only one of {first} and {second}. Give both.")
        if first in settings:
            lower, upper = sorted((first, second), key=lambda state: _range(settings[state]))
            low, high = _range(settings[lower])
            states[lower] = JointState(low, high, "<", high)
            low, high = _range(settings[upper])
            states[upper] = JointState(low, high, ">=" if upper == "turnon" else ">", low)
    return states


def _range(given: Any) -> tuple[float, float]:
    ends = given if isinstance(given, list) else [given, given]
    if len(ends) != 2 or not all(isinstance(e, int | float) and math.isfinite(e) for e in ends):
        raise ValueError(f"{given!r} in {SETTINGS_FILE} is no range. Write [LOW, HIGH].")
    return float(min(ends)), float(max(ends))
