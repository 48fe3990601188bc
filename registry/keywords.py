"""The commands take both families' options, so they check which ones an id can use."""

from collections.abc import Mapping

from manipgym.registry.ids import LIBERO_IDS

_OWNERS = {
    "pack": "LIBERO",
    "init_state": "LIBERO",
    "init_states": "LIBERO",
    "category": "LIBERO",
    "difficulty": "LIBERO",
    "image_orientation": "LIBERO",
    "instruction": "LIBERO",
    "protocol": "LIBERO",
    "split": "EBench",
    "episode": "EBench",
}


def check_family_keywords(env_id: str, keywords: Mapping[str, object]) -> None:
    family = "LIBERO" if env_id in LIBERO_IDS else "EBench"
    for name, owner in _OWNERS.items():
        if owner != family and keywords.get(name) is not None:
            raise ValueError(f"{name} is for {owner}'s ids. Leave it out for {env_id}.")
