"""How the published evaluation scripts run LIBERO, and how a run departs from them."""

from dataclasses import dataclass
from typing import Any

from manipgym.registry.ids import LIBERO_IDS


@dataclass(frozen=True)
class Protocol:
    image_size: int
    spatial_steps: int
    """The other suites have the same limits in every script."""
    seed: int
    chunk_steps: int | None = None
    """How many actions of a chunk are run; None for all."""
    resized_to: int | None = None

    def max_steps(self, env_id: str) -> int:
        entry = LIBERO_IDS[env_id]
        return self.spatial_steps if entry.suite == "libero_spatial" else entry.max_episode_steps

    def keywords(self) -> dict[str, Any]:
        return {
            "image_size": self.image_size,
            "instruction": "upstream",
            "image_orientation": "dataset",
            "control_mode": "relative",
        }


PROTOCOLS = {
    "openvla": Protocol(image_size=256, spatial_steps=220, seed=0),
    "openpi": Protocol(image_size=256, spatial_steps=220, seed=7, chunk_steps=5, resized_to=224),
    "lerobot": Protocol(image_size=360, spatial_steps=280, seed=1000),
}


def departures(settings: dict[str, Any]) -> list[str]:
    protocol = PROTOCOLS[settings["protocol"]]
    usual = protocol.keywords() | {"seed": protocol.seed, "max_steps": None, "perturb": None}
    usual |= {"depth": None, "segmentation": None}
    if protocol.chunk_steps:
        usual["chunk_steps"] = protocol.chunk_steps
    found = [
        f"{name} is {settings[name]}" + ("" if value is None else f", not {value}")
        for name, value in usual.items()
        if settings.get(name) not in (value, None)
    ]
    return found + ["the policy sees the true state"] * (settings.get("obs_type") == "state")
