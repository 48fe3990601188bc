"""What users add around an env."""

from manipgym.wrappers.action_chunk import ActionChunk
from manipgym.wrappers.ebench_interface import EBenchInterface
from manipgym.wrappers.imagine import Imagine
from manipgym.wrappers.record_episodes import RecordEpisodes
from manipgym.wrappers.rollout_groups import RolloutGroups
from manipgym.wrappers.soft_reset import SoftReset
from manipgym.wrappers.track_events import TrackEvents
from manipgym.wrappers.unified_spec import UnifiedSpec
from manipgym.wrappers.world_model_probe import WorldModelProbe

__all__ = [
    "ActionChunk",
    "EBenchInterface",
    "Imagine",
    "RecordEpisodes",
    "RolloutGroups",
    "SoftReset",
    "TrackEvents",
    "UnifiedSpec",
    "WorldModelProbe",
]
