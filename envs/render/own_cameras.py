"""Reading the keyword `cameras`, in which users may describe cameras of their own."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import mujoco
import numpy as np

from manipgym._util import choices
from manipgym._util.arrays import finite_array
from manipgym.envs.episode import Episode
from manipgym.envs.render.interface import MAX_DEPTH_M, Mount

CameraRequest = str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]]
"""Names, and descriptions as text or as dictionaries."""
EXAMPLE = "side(position=0:1:1.4,look_at=0:0:0.9,fovy_deg=60)"
MAX_CAMERAS, MAX_CHARACTERS = 32, 20_000

_COUNTS = {"position": 3, "look_at": 3, "up": 3, "quaternion": 4, "fovy_deg": 1}
_FOVY_RANGE_DEG = (1, 170)
# A description may have brackets of its own, around numbers.
_ENTRY = re.compile(r"[^,;()]*(?:\((?:[^()]|\([^()]*\))*\)\s*)?")


class OwnCamera(NamedTuple):
    name: str
    mount: Mount
    text: str
    """In one spelling, with every digit. It is what recordings and evaluations store."""


def read_cameras(given: CameraRequest) -> list[str | OwnCamera]:
    """The names stay as they were typed, for the caller to check."""
    is_description = isinstance(given, Mapping) and (
        "name" in given or any(isinstance(value, Mapping) for value in given.values())
    )
    is_one = is_description or isinstance(given, str) or not isinstance(given, Iterable)
    entries: list[Any] = []
    for each in [given] if is_one else given:
        entries += _entries_in(each) if isinstance(each, str) else [each]
        if len(entries) > MAX_CAMERAS:
            raise ValueError(f"cameras may list at most {MAX_CAMERAS}.")
    return [_own_camera(each) if isinstance(each, Mapping) else each for each in entries]


def with_other_cameras(stored: Mapping[str, Any], wanted: CameraRequest | None) -> dict[str, Any]:
    """An env's keywords with other `cameras`, among which its own ones need only their names."""
    earlier = read_cameras(stored.get("cameras", ()))
    own = {choices.plain(each.name): each for each in earlier if isinstance(each, OwnCamera)}
    entries = [own.get(choices.plain(str(each)), each) for each in read_cameras(wanted or ())]
    gone = own.keys() - {choices.plain(e.name) for e in entries if isinstance(e, OwnCamera)}
    sizes = stored.get("image_size", {}).items()
    return {
        **stored,
        "cameras": [e.text if isinstance(e, OwnCamera) else e for e in entries] or wanted,
        "image_size": {name: size for name, size in sizes if choices.plain(name) not in gone},
    }


def mount_looking_at(position: tuple[float, ...], target: tuple[float, ...]) -> Mount:
    return _own_camera({"name": "fixed", "position": position, "look_at": target}).mount


def on_its_body(mount: Mount, episode: Episode) -> Mount:
    """Users may name a body of the model, or a segmentation label for the body at its root."""
    model, scene = episode.sim.model, episode.scene
    if mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, mount.body) >= 0:
        return mount
    bodies = [model.body(index).name for index in range(model.nbody)]
    roots = {
        label: bodies[np.argmax(scene.body_labels == n)] for n, label in enumerate(scene.labels)
    }
    named = roots | {name: name for name in bodies if name}
    return mount._replace(body=named[choices.choose("body for a camera", mount.body, named)])


def _entries_in(text: str) -> list[str | dict[str, str]]:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"cameras may have at most {MAX_CHARACTERS:,} characters.")
    entries: list[str | dict[str, str]] = []
    if _ENTRY.sub("", text).strip(",;"):
        raise ValueError(f"The brackets in cameras do not match. Write one as {EXAMPLE}.")
    for entry in filter(None, map(str.strip, _ENTRY.findall(text))):
        name, bracket, inside = entry.partition("(")
        stray, *parts = re.split(r"(?<![\w-])([A-Za-z][\w-]*)\s*=", inside[:-1])
        keys, values = parts[::2], [value.strip(" \t\r\n,;'\"") for value in parts[1::2]]
        if stray.strip() or len({"name", *map(choices.plain, keys)}) <= len(keys):
            raise ValueError(f"Cannot read {entry!r}. Name each setting once, as in {EXAMPLE}.")
        settings = dict(zip(keys, values, strict=True), name=name.strip())
        entries.append(settings if bracket else entry)
    return entries


def _own_camera(given: Mapping[str, Any]) -> OwnCamera:
    known = ("name", *_COUNTS, "body")
    settings = {choices.choose("camera setting", key, known): given[key] for key in given}
    settings = {key: value for key, value in settings.items() if value is not None}
    name, body = settings.get("name"), settings.get("body", "world")
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name)):
        raise ValueError(
            f"A camera's name is {name!r}. Give a letter, and up to 39 more letters, digits or _."
        )
    if not (isinstance(body, str) and re.fullmatch(r"\w[\w /.-]{0,199}", body)):
        raise ValueError(f"The body of the camera {name} is {body!r}. Give a body's name.")
    numbers = {key: _numbers(name, key, settings[key]) for key in _COUNTS if key in settings}
    aims = numbers.keys() - {"position", "fovy_deg"}
    if "position" not in numbers or aims not in ({"look_at"}, {"look_at", "up"}, {"quaternion"}):
        raise ValueError(
            f"The camera {name} needs position, and either look_at (with up, if you like) or "
            f"quaternion, as in {EXAMPLE}."
        )
    (fovy_deg,), (low, high) = numbers.get("fovy_deg", (45.0,)), _FOVY_RANGE_DEG
    if not low <= fovy_deg <= high:
        raise ValueError(f"The camera {name} has fovy_deg {fovy_deg:g}. Give {low} to {high}.")
    if np.abs(numbers["position"]).max() > MAX_DEPTH_M:
        raise ValueError(f"The camera {name} is over {MAX_DEPTH_M:g} m away. Give metres.")
    mount = Mount(numbers["position"], _quaternion(name, numbers), fovy_deg, body)
    parts = [f"{key}={':'.join(map(_spelled, values))}" for key, values in numbers.items()]
    parts += [f"body={body}"] * (body != "world")
    return OwnCamera(name, mount, f"{name}({','.join(parts)})")


def _numbers(name: str, key: str, given: object) -> tuple[float, ...]:
    if isinstance(given, str):
        given = np.array(re.findall(r"[^\s:,;()\[\]]+", given), object)
    count = _COUNTS[key]
    values = finite_array(
        given,
        lambda shape: shape == (count,) or (count == 1 and not shape),
        lambda fault: f"The {key} of the camera {name} is {count} finite number(s). Got {fault}.",
    )
    return tuple((values.ravel() + 0.0).tolist())  # one spelling of zero


def _spelled(number: float) -> str:
    return repr(number).removesuffix(".0")


def _quaternion(name: str, numbers: Mapping[str, tuple[float, ...]]) -> tuple[float, ...]:
    """Through MuJoCo's arithmetic, since the last bits of NumPy's depend on the processor."""
    if "quaternion" in numbers:
        quaternion = np.array(numbers["quaternion"])
        _normalise(quaternion, f"The camera {name} needs a quaternion of length 1, as w, x, y, z.")
        return tuple(quaternion.tolist())
    back, quaternion = np.subtract(numbers["position"], numbers["look_at"]), np.empty(4)
    _normalise(back, f"The camera {name} needs a look_at that is nearby, but not its position.")
    is_vertical = np.abs(back[:2]).max() < 1e-6
    right = np.cross(numbers.get("up", (1, 0, 0) if is_vertical else (0, 0, 1)), back)
    _normalise(right, f"The camera {name} needs an up that points across its line of sight.")
    mujoco.mju_mat2Quat(quaternion, np.column_stack([right, np.cross(back, right), back]).ravel())
    return tuple(quaternion.tolist())


def _normalise(vector: np.ndarray, complaint: str) -> None:
    if not 1e-7 < mujoco.mju_normalize(vector) < 1e7:
        raise ValueError(complaint)
