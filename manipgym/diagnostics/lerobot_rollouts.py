"""Windows from a LeRobot dataset that we cannot simulate: no masks, and no branches."""

from pathlib import Path

import numpy as np

from manipgym._util import choices
from manipgym.datasets.lerobot import LeRobotReader
from manipgym.diagnostics.rollouts import Cut, Rollout, unsimulated_facts
from manipgym.envs.render.cameras import Size, checked_size
from manipgym.world_models.context import Context
from manipgym.world_models.windows import Window, moving_pixels


class LeRobotRollouts:
    def __init__(self, root: Path, cut: Cut, image_size: Size | None) -> None:
        self._reader, self._cut = LeRobotReader(root), cut
        self._size = checked_size(image_size) if image_size else None
        keys = self._reader.cameras
        by_name = {key.rpartition(".")[2]: key for key in keys} | {key: key for key in keys}
        joint = keys if cut.joint_cameras is True else cut.joint_cameras or ()
        self._joint = {name: by_name[choices.choose("camera", name, by_name)] for name in joint}
        self._key = by_name[choices.choose("camera", cut.camera or keys[0], by_name)]
        self._camera = next((n for n, key in self._joint.items() if key == self._key), self._key)
        self._past_steps = (cut.context_frames - 1) * cut.stride
        needed, episodes = self._past_steps + cut.steps + 1, self._reader.episodes()
        if not (long_enough := [episode for episode in episodes if episode["length"] >= needed]):
            longest = max((episode["length"] for episode in episodes), default=0)
            raise ValueError(
                f"No episode in {root} has {needed} frames; the longest has {longest}. Use a "
                "shorter horizon."
            )
        order = np.random.default_rng(cut.seed).permutation(len(long_enough))
        self._episodes = [long_enough[index] for index in order[: cut.rollouts]]

    def __call__(self, number: int) -> Rollout:
        episode, cut, reader = self._episodes[number % len(self._episodes)], self._cut, self._reader
        span, count = self._past_steps + cut.steps, cut.context_frames
        earliest = round(cut.share(number) * (episode["length"] - span - 1))
        steps = range(earliest, earliest + span + 1, cut.stride)
        frames = reader.frames(episode, self._key, steps, self._size)
        actions = reader.numbers(episode, reader.action, range(earliest, earliest + span))
        actions = actions.reshape(span // cut.stride, cut.stride, -1)
        states = reader.numbers(episode, reader.state, steps[count - 1 :]) if reader.state else None
        instruction = str(episode["tasks"][0])
        context = Context(
            *(frames[:count], actions[: count - 1], self._camera, instruction, cut.seed + number),
            agent_pos=None if states is None else states[0],
            images={
                name: reader.frames(episode, key, steps[:count], self._size)
                for name, key in self._joint.items()
            },
        )
        window = Window(
            *(context, actions[count - 1 :], frames[count:], moving_pixels(frames[count - 1 :])),
            agent_pos=None if states is None else states[1:],
        )
        info = {"instruction": instruction, "episode_index": episode["episode_index"]}
        facts = unsimulated_facts(instruction, earliest + self._past_steps, info)
        return Rollout(window, facts, reader.fps / cut.stride)
