"""What an env's observations hold, and which moment they show."""

from collections.abc import Callable
from typing import Any

from gymnasium import spaces

from manipgym.envs.episode import Episode
from manipgym.envs.hooks import Observation
from manipgym.envs.render.cameras import Cameras
from manipgym.envs.sim.model_edits import Edits
from manipgym.envs.snapshot import Snapshot
from manipgym.envs.spec import VectorSpec

OBS_TYPES = ("pixels_agent_pos", "pixels", "state", "pixels_state")
VECTOR_KEYS = ("agent_pos", "state")
"""An observation's other keys are a kind of picture and a camera's name."""


def space_of(
    obs_type: str, rig: Cameras, agent_pos: VectorSpec, state: VectorSpec
) -> spaces.Space[Any]:
    if obs_type == "state":
        return state.space()
    boxes = rig.spaces()
    if obs_type != "pixels":
        boxes["agent_pos"] = agent_pos.space()
    if obs_type == "pixels_state":
        boxes["state"] = state.space()
    return spaces.Dict(boxes)


def observation_of(obs_type: str, rig: Cameras, episode: Episode) -> Observation:
    if obs_type == "state":
        return episode.state_vector()
    observation = rig.observe(episode)
    if obs_type != "pixels":
        observation["agent_pos"] = episode.agent_pos()
    if obs_type == "pixels_state":
        observation["state"] = episode.state_vector()
    return dict(sorted(observation.items()))


class Lag:
    """Keeps a second episode, into which the moments that delayed observations show are loaded."""

    def __init__(self) -> None:
        self._source: Episode | None = None
        self._edits: Edits | None = None
        self._twin: Episode | None = None

    def shown(self, episode: Episode, fork: Callable[[Snapshot, Edits], Episode]) -> Episode:
        """The episode itself, unless it has an `observation_delay`."""
        moment = episode.disturbances and episode.disturbances.observed_moment(episode)
        if not moment:
            return episode
        edits = episode.sim.edits()
        if self._twin and self._source is episode and self._edits is edits:
            self._twin.load(moment)
        else:
            self._twin, self._source, self._edits = fork(moment, edits), episode, edits
        self._twin.sim.update_observed()
        return self._twin
