"""The page for an id: choosing an episode and a policy, driving, and saving."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import viser

from manipgym.envs.jit import rotations
from manipgym.viewer.display import paragraph, plain
from manipgym.viewer.page import Job, Page
from manipgym.viewer.players import LivePlayer

_KEY_MOVE_M, _KEY_TURN_RAD = 0.01, np.radians(5)
# Away, left and up, as the tab looks. viser keeps W, A, S, D, Q, E and the arrows for the view.
_KEYS = {
    "I": ("away", (1, 0, 0), "Tip away", (0, 1, 0)),
    "K": ("nearer", (-1, 0, 0), "Tip nearer", (0, -1, 0)),
    "J": ("left", (0, 1, 0), "Turn left", (0, 0, 1)),
    "L": ("right", (0, -1, 0), "Turn right", (0, 0, -1)),
    "U": ("down", (0, 0, -1), "Roll left", (-1, 0, 0)),
    "O": ("up", (0, 0, 1), "Roll right", (1, 0, 0)),
}
_KEY_HELP = "Drag the handle, or move with I K J L U O. Shift turns. G grips."


class LivePage(Page):
    def __init__(
        self, server: viser.ViserServer, player: LivePlayer, start: dict[str, Any], out: Path
    ) -> None:
        """`start` is the option of `reset` that numbers the id's starts, if any, with its value."""
        super().__init__(server, player)
        self._live, self._out, gui = player, out, self._gui
        names = {plain(name): name for name in player.policy_names}
        self._policy = gui.add_dropdown("Policy", list(names))

        def policy_job(_: Any) -> Job:
            shown = self._policy.value
            return Job(lambda: player.choose_policy(names[shown]))

        self._on(self._policy.on_update, policy_job)
        self._button("Cut here", player.cut, "Forget the later steps, for a policy to take over.")
        self._button("Save episode", self._save, f"Add it to the recording in {out}.")
        with gui.add_folder("Episode"):
            self._add_episode_controls(start)
        self._handle: viser.TransformControlsHandle | None = None
        if player.base.benchmark.driver:
            with gui.add_folder("Drive"):
                self._add_driving()

    def _queue(self, job: Job) -> None:
        self._jobs.put(Job(lambda: self._say("")))
        self._jobs.put(job)

    def _add_episode_controls(self, start: dict[str, Any]) -> None:
        base, gui = self._live.base, self._gui
        task_ids = [task.task_id for task in base.tasks]
        options = {"task_id": base.episode.task.task_id}

        def reset() -> None:
            numbers = {name: _number(name, field.value) for name, field in fields.items()}
            self._live.reset(numbers.pop("seed") or 0, options | numbers | {"perturb": asked.value})

        def pick(index: int) -> None:
            options["task_id"] = task_ids[index]
            reset()

        titles = [f"{task.task_id}: {task.name}" for task in base.tasks]
        self._picker("Task", titles, task_ids.index(options["task_id"]), pick)
        hint = f"Such as camera,light=3. Any of {', '.join(base.dimensions)}."
        asked = gui.add_text("perturb", base.episode.perturb_text, hint=hint)
        fields = {
            name: gui.add_text(name, "" if value is None else str(value))
            for name, value in ({"seed": base.episode.seed} | start).items()
        }
        self._button("Reset", reset, "Start anew with these. Steps that are not saved are lost.")

    def _add_driving(self) -> None:
        self._gui.add_html(paragraph(_KEY_HELP, "margin-bottom: 0.6em"))
        self._part = self._gui.add_dropdown("Part", self._live.driver().parts)
        self._on(self._part.on_update, lambda _: Job(self._let_go))
        self._key("Drive the next part", "H", lambda _: Job(self._next_part))
        self._button("Open or close", self._grip)
        self._key("Open or close the gripper", "G", lambda _: Job(self._grip))
        for key, (way, move, turn_name, turn) in _KEYS.items():
            moving = functools.partial(self._nudge_job, np.multiply(move, _KEY_MOVE_M), np.zeros(3))
            turning = functools.partial(
                self._nudge_job, np.zeros(3), np.multiply(turn, _KEY_TURN_RAD)
            )
            self._key(f"Move {way}", key, moving)
            self._key(turn_name, key, turning, shift=True)
        self._handle = self._server.scene.add_transform_controls("/goal", 0.15, depth_test=False)
        self._on(self._handle.on_update, self._drag_job)
        self._is_dragged = False

    def _let_go(self) -> None:
        """The handle follows the part's goal again."""
        self._is_dragged = False

    def _next_part(self) -> None:
        parts = self._part.options
        self._part.value = parts[(parts.index(self._part.value) + 1) % len(parts)]
        self._let_go()

    def _grip(self) -> None:
        self._live.take_over().toggle_gripper(self._part.value)

    def _nudge_job(self, move_m: np.ndarray, turn_rad: np.ndarray, event: Any) -> Job:
        """Along the world's axes that are nearest to the tab's."""
        x, y, _ = event.client.camera.look_at - event.client.camera.position
        yaw = np.round(np.arctan2(y, x) / (np.pi / 2)) * np.pi / 2

        def nudge() -> None:
            axes = rotations.from_axis_angle(np.array([0, 0, yaw]))
            self._live.take_over().nudge(self._part.value, axes @ move_m, axes @ turn_rad)
            self._let_go()

        return Job(nudge)

    def _drag_job(self, event: Any) -> Job:
        position, quaternion = event.target.position.copy(), event.target.wxyz.copy()

        def aim() -> None:
            goal = rotations.pose_of(position, rotations.from_quaternion(quaternion))
            self._live.take_over().aim(self._part.value, goal)
            self._is_dragged = event.phase != "end"

        return Job(aim, "drag")

    def _save(self) -> None:
        self._live.pause()
        self._say("Saving…")
        timeline = self._live.timeline
        timeline.save(self._out)
        self._say(f"Saved {timeline.length} steps in {self._out}.")
        print(self._live.note.encode(errors="replace").decode(), flush=True)

    def _show(self) -> None:
        super()._show()
        self._policy.value = plain(self._live.policy_name)
        if self._handle and not (self._is_dragged and self._live.is_driven):
            driver = self._live.driver()
            if self._part.options != driver.parts:
                self._part.options = driver.parts
            goal = driver.goal(self._part.value)
            self._handle.position = goal[:3, 3]
            self._handle.wxyz = rotations.quaternion_of(goal[:3, :3])


def _number(name: str, text: str) -> int | None:
    try:
        return int(text) if text.strip() else None
    except ValueError:
        raise ValueError(f"{name} must be a whole number, or empty, not {text!r}.") from None
