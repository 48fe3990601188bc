"""The page's loop, and the controls that move through an episode."""

import queue
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import viser

from manipgym._util import choices
from manipgym.viewer.display import Display, Sight, paragraph, plain
from manipgym.viewer.players import ClipPlayer, Player

_IDLE_S = 0.25
_MAX_LISTED = 150


class Job(NamedTuple):
    work: Callable[[], object]
    kind: str = ""
    """Of waiting jobs of one kind, such as a slider's many, only the last is done."""


class Page:
    """All tabs share it. They only queue jobs, and the thread in `run` alone touches the env."""

    def __init__(self, server: viser.ViserServer, player: Player) -> None:
        self._server, self._player, self._gui = server, player, server.gui
        self._jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._display = Display(server)
        self._slider = self._gui.add_slider("Step", 0, 1, 1, 0)
        self._on(self._slider.on_update, self._seek_job)
        moves = {
            "Start": lambda: player.seek(0),
            "Back": player.back,
            "Step": player.step,
            "End": lambda: player.seek(player.timeline.length),
        }
        buttons = self._gui.add_button_group("Go to", list(moves))
        self._on(buttons.on_click, lambda _: Job(moves[buttons.value]))
        self._play = self._button("Play", player.toggle)
        self._key("Play or pause", "P", lambda _: Job(player.toggle))
        self._key("One step back", "B", lambda _: Job(player.back))
        self._key("One step on", "N", lambda _: Job(player.step))
        server.on_client_disconnect(lambda _: self._jobs.put(Job(self._pause_if_unwatched)))

    def run(self) -> None:
        """Until Ctrl-C."""
        player, due = self._player, 0.0
        self._attempt(self._show)
        while True:
            jobs = self._next_jobs(due - time.monotonic() if player.is_moving else _IDLE_S)
            for job in jobs:
                self._attempt(job.work)
            if is_due := player.is_moving and time.monotonic() >= due:
                due = time.monotonic() + 1 / player.timeline.base.metadata["render_fps"]
                self._attempt(player.advance)
            if jobs or is_due:
                self._attempt(self._show)

    def _next_jobs(self, wait_s: float) -> list[Job]:
        try:
            jobs = [self._jobs.get(timeout=max(wait_s, 0))]
        except queue.Empty:
            return []
        jobs += [self._jobs.get() for _ in range(self._jobs.qsize())]
        last = {job.kind: job for job in jobs}
        return [job for job in jobs if not job.kind or last[job.kind] is job]

    def _attempt(self, work: Callable[[], object]) -> None:
        """No error of a policy or of a typed value may cost the user the episode."""
        try:
            work()
        except (Exception, SystemExit) as error:
            is_ours = isinstance(error, ValueError | OSError)
            if not is_ours:
                traceback.print_exc()
            self._player.pause()
            self._say(str(error) if is_ours else f"{type(error).__name__}: {error}")

    def _say(self, note: str) -> None:
        self._player.note = note
        self._display.say(note)

    def _show(self) -> None:
        timeline = self._player.timeline
        self._say(self._player.note)
        self._slider.max, self._slider.value = max(timeline.length, 1), timeline.position
        self._play.label = "Pause" if self._player.is_playing else "Play"
        self._display.show(Sight.of(timeline.base, timeline.observation))

    def _seek_job(self, _: Any) -> Job:
        position = self._slider.value
        return Job(lambda: self._player.seek(position), "seek")

    def _pause_if_unwatched(self) -> None:
        if not self._server.get_clients():
            self._player.pause()

    def _on(self, register: Callable[[Any], object], job_for: Callable[[Any], Job]) -> None:
        async def queue_job(event: Any) -> None:  # viser calls coroutines in the events' order
            if event.client:  # and not for what we set ourselves
                self._queue(job_for(event))

        register(queue_job)

    def _queue(self, job: Job) -> None:
        self._jobs.put(job)

    def _button(self, label: str, work: Callable[[], object], hint: str | None = None) -> Any:
        button = self._gui.add_button(label, hint=hint and plain(hint))
        self._on(button.on_click, lambda _: Job(work))
        return button

    def _key(
        self, label: str, key: Any, job_for: Callable[[Any], Job], shift: bool = False
    ) -> None:
        command = self._gui.add_command(label, hotkey=key, modifier="shift" if shift else None)
        self._on(command.on_trigger, job_for)

    def _picker(
        self, label: str, titles: Sequence[str], first: int, pick: Callable[[int], object]
    ) -> None:
        """A list that is too long for a menu gets a field to search it."""
        indices = {plain(title): index for index, title in enumerate(titles)}
        find = self._gui.add_text("Find", "", visible=len(titles) > _MAX_LISTED)

        def listed(chosen: str) -> list[str]:
            words = [choices.plain(word) for word in find.value.split()]
            found = [t for t in indices if all(word in choices.plain(t) for word in words)]
            return found[:_MAX_LISTED] + [chosen] * (chosen not in found[:_MAX_LISTED])

        def picked(_: Any) -> Job:
            title = menu.value
            return Job(lambda: pick(indices[title]), "pick")

        def search() -> None:
            menu.options = listed(menu.value)

        chosen = plain(titles[first])
        menu = self._gui.add_dropdown(label, listed(chosen), initial_value=chosen)
        self._on(menu.on_update, picked)
        self._on(find.on_update, lambda _: Job(search, "search"))


class ClipPage(Page):
    def __init__(self, server: viser.ViserServer, player: ClipPlayer, summary: str) -> None:
        super().__init__(server, player)

        def open_clip(index: int) -> None:
            self._say("Simulating the episode again…")
            player.open(index)

        with self._gui.add_folder("Folder"):
            self._gui.add_html(paragraph(summary, "margin-bottom: 0.6em"))
            self._picker("Episode", [clip.title for clip in player.clips], 0, open_clip)
