"""What robosuite's `get_xml` and `reset_from_xml_string` come to here."""

import warnings

from manipgym.envs.libero import model_xml
from manipgym.envs.libero.episode import LiberoEpisode

written = model_xml.written


def take_poses(episode: LiberoEpisode, xml: str) -> None:
    model_xml.take_poses(episode, xml)
    if xml != written(episode):
        warnings.warn(
            "reset_from_xml_string takes only the fixtures' and cameras' poses from the model. "
            "Make any other change in env.sim.model.",
            stacklevel=4,
        )
