"""The 18 kinds of object that LIBERO-PRO adds: LIBERO's own, in another colour or size."""

import dataclasses

from manipgym.assets.pro_files import PRO_ASSETS
from manipgym.registry.libero.objects import OBJECT_KINDS, ObjectKind

_PREFIXED = (
    *("bigger_akita_black_bowl", "bigger_alphabet_soup", "blue_ketchup", "green_bbq_sauce"),
    *("green_butter", "green_chocolate_pudding", "red_basket", "red_cream_cheese"),
    *("red_salad_dressing", "yellow_milk", "yellow_moka_pot", "yellow_plate"),
    "yellow_tomato_sauce",
)
_BASES = {name: name.partition("_")[2] for name in _PREFIXED} | {
    "black_bowl": "akita_black_bowl",
    "brown_rack": "wine_rack",
    "white_bottle": "wine_bottle",
    "yellow_cabinet": "wooden_cabinet",
    "yellow_stove": "flat_stove",
}
_PLACED_LIKE = {"blue_ketchup": "alphabet_soup", "yellow_milk": "alphabet_soup"}
"""These stand a quarter turn from their bases, and take one random draw fewer."""


def _kind(name: str, base: str) -> ObjectKind:
    return dataclasses.replace(
        OBJECT_KINDS[base],
        model_file=OBJECT_KINDS[base].model_file.replace(base, name),
        turns=OBJECT_KINDS[_PLACED_LIKE.get(name, base)].turns,
        files=PRO_ASSETS,
        like=base,
    )


PRO_KINDS = {name: _kind(name, base) for name, base in _BASES.items()}
