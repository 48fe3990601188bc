"""Saying so when a script asks for a part of LIBERO or robosuite that we do not have."""

from typing import Any

_INSTEAD = {
    "render": "env.sim.render(width=, height=, camera_name=)",
    "action_space": "7 numbers from -1 to 1, or gym.make('manipgym:Libero-Goal-v0')",
    "get_observation": "env.env._get_observations()",
    "model": "env.sim.model",
}


def refusal(owner: str, name: str, offered: list[str]) -> str:
    public = sorted(each for each in offered if not each.startswith("_"))
    instead = _INSTEAD.get(name) or (public and f"one of {', '.join(public)}") or "libero.libero"
    return (
        f"manipgym's stand-in for LIBERO has no {owner}.{name}. Use {instead}; or run this part "
        "with LIBERO itself, without `manipgym run`."
    )


class Partial:
    """A class that has only some of what upstream's has."""

    __slots__ = ()
    _upstream_name = "env"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(refusal(self._upstream_name, name, dir(self)))
