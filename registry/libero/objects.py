"""The kinds of object that LIBERO's problems name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import pi
from typing import NamedTuple, Protocol

from manipgym.assets.blob import Blob
from manipgym.assets.file_set import LIBERO_ASSETS


class Turn(NamedTuple):
    """A rotation drawn when an object is placed."""

    axis: str
    low_rad: float
    high_rad: float


class JointState(NamedTuple):
    """A named state of a joint: where it is drawn from, and the test for being in it."""

    low: float
    high: float
    comparison: str
    threshold: float


class Files(Protocol):
    def blob(self, relative: str) -> Blob: ...


@dataclass(frozen=True)
class ObjectKind:
    model_file: str
    turns: tuple[Turn, ...] = (Turn("x", 0, 0),)
    joint_states: Mapping[str, JointState] = field(default_factory=dict, hash=False)
    in_pack: bool = False
    files: Files = field(default=LIBERO_ASSETS, hash=False, repr=False)
    """Where its model lies, with all that the model names."""
    like: str = ""
    """The kind of LIBERO's whose knob, burner, door or drawers it shares."""


_QUARTER_X, _QUARTER_Z = Turn("x", pi / 2, pi / 2), Turn("z", pi / 2, pi / 2)
_DRAWERS = {"open": JointState(-0.16, -0.14, "<", -0.14), "close": JointState(0, 0.005, ">", 0)}
_SHUT = JointState(-0.005, 0, "<", 0)
_ASKEW = Turn("x", pi / 4, pi / 2)
_DOOR = {"open": JointState(-2.094, -1.3, "<", -1.3), "close": JointState(-0.005, 0, ">", -0.005)}
_KNOB = {"turnon": JointState(0.5, 2.1, ">=", 0.5), "turnoff": JointState(-0.005, 0, "<", 0)}


def _kinds(folder: str, names: str, *turns: Turn) -> dict[str, ObjectKind]:
    return {name: ObjectKind(f"{folder}/{name}/{name}.xml", turns) for name in names.split()}


def _articulated(
    names: str, states: Mapping[str, JointState], turn: Turn = _ASKEW
) -> dict[str, ObjectKind]:
    return {n: ObjectKind(f"articulated_objects/{n}.xml", (turn,), states) for n in names.split()}


def _distractor(name: str, model: str) -> ObjectKind:
    path = f"new_objects/{name.partition('__')[0]}/{model}/usd/MJCF/{model}.xml"
    turns = (Turn("x", -pi / 2, -pi / 2), Turn("y", -pi, -pi), Turn("z", pi, pi))
    return ObjectKind(path, turns, in_pack=True)


_DISTRACTOR_MODELS = {
    "bag_of_yeast": "ibvtik",
    "bottle_of_alfredo_sauce": "xwzqjr",
    "bottle_of_antihistamines": "agavwx",
    "bottle_of_aspirin": "psvktc",
    "bottle_of_baby_oil": "xpdlrr",
    "bottle_of_barbecue_sauce__2": "nkqvex",
    "box_of_shampoo__1": "bclpiq",
    "box_of_vegetable_juice__1": "jsnnlv",
    "box_of_yogurt__1": "jkemqc",
    "boxed_ink_cartridge__3": "oinelo",
    "can_of_sardines": "dpgmry",
    "can_of_soda__1": "bfrzvk",
    "canned_food__1": "acgdtc",
}

_HOPE, _SCANNED, _SQUID = "stable_hope_objects", "stable_scanned_objects", "turbosquid_objects"
FOLDER_TURNS = {_HOPE: (_QUARTER_X,), _SCANNED: (_QUARTER_X,), "articulated_objects": (_ASKEW,)}
"""How upstream turns a folder's kinds, unless they say otherwise."""
OBJECT_KINDS = {
    **_kinds(_HOPE, "alphabet_soup tomato_sauce", _QUARTER_Z),
    **_kinds(_HOPE, "bbq_sauce cookies", _QUARTER_X),
    **_kinds(_HOPE, "butter chocolate_pudding cream_cheese popcorn", Turn("x", 0, 0)),
    **_kinds(_HOPE, "ketchup macaroni_and_cheese milk orange_juice", _QUARTER_X, _QUARTER_Z),
    **_kinds(_HOPE, "salad_dressing new_salad_dressing", _QUARTER_X, _QUARTER_Z),
    **_kinds(_SCANNED, "akita_black_bowl basket chefmate_8_frypan", _QUARTER_X),
    **_kinds(_SCANNED, "glazed_rim_porcelain_ramekin plate white_bowl", _QUARTER_X),
    "rack": ObjectKind(f"{_SCANNED}/simple_rack/simple_rack.xml"),
    **_kinds(_SQUID, "bowl_drainer dining_set_group white_storage_box", Turn("x", 0, 0)),
    **_kinds(_SQUID, "desk_caddy moka_pot wine_bottle wine_rack", Turn("x", 0, 0)),
    **_kinds(_SQUID, "wooden_shelf wooden_tray wooden_two_layer_shelf", Turn("x", 0, 0)),
    **_kinds(_SQUID, "black_book yellow_book", Turn("x", -pi / 2, -pi / 4)),
    **_kinds(_SQUID, "porcelain_mug red_coffee_mug white_yellow_mug", Turn("x", -pi / 2, -pi / 2)),
    **_articulated("wooden_cabinet white_cabinet", _DRAWERS),
    **_articulated("short_cabinet", {"open": JointState(0.1, 0.16, ">", 0.1), "close": _SHUT}),
    **_articulated("short_fridge", {"open": JointState(2, 2.7, ">", 2), "close": _SHUT}),
    **_articulated("basin_faucet faucet slide_cabinet window", {}),
    **_articulated("microwave", _DOOR),
    **_articulated("flat_stove", _KNOB, Turn("x", 0, 0)),
    **{name: _distractor(name, model) for name, model in _DISTRACTOR_MODELS.items()},
}
