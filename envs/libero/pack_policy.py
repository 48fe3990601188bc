"""Whether an env uses the extended pack or stand-ins."""

import warnings
from collections.abc import Iterable

from manipgym._util import choices
from manipgym.assets.pack import HOW_TO_GET, Pack, open_pack
from manipgym.assets.retries import BusyError
from manipgym.assets.settings import DataError
from manipgym.envs.libero.scenes import fetch_pack_files
from manipgym.registry.libero.pro_tasks import fetch_pro_files
from manipgym.registry.libero.tasks import LiberoTask

_POLICIES = ("auto", "official", "stand-in")


class PackPolicy:
    """Decided once, when a task first needs the pack. After that a fault is an error."""

    def __init__(self, policy: str) -> None:
        self._policy = choices.choose("pack", policy, _POLICIES)
        self._pack: Pack | None = None
        self._unwarned_reason: str | None = None

    def prefetch(self, tasks: Iterable[LiberoTask]) -> None:
        tasks = list(tasks)
        fetch_pro_files(tasks)
        needy = [task for task in tasks if task.needs_pack]
        if needy and (pack := self._decide()):
            fetch_pack_files(needy, pack)

    def pack_for(self, task: LiberoTask) -> Pack | None:
        """The pack if the task needs it and it is there, with the task's files fetched."""
        if not task.needs_pack:
            return None
        self.prefetch([task])
        if self._unwarned_reason:
            reason, self._unwarned_reason = self._unwarned_reason, None
            warnings.warn(
                f"LIBERO-plus's asset pack cannot be had ({reason}), so the variants that need it "
                "use stand-in lights, textures and objects, marked in info['exact_assets']. "
                f"Their scores are not the benchmark's. {HOW_TO_GET}",
                stacklevel=2,
            )
        return self._pack

    def without_fallback(self, needy_count: int) -> str:
        """The policy for a run that has to use one kind of assets throughout."""
        if self._policy == "stand-in":
            return self._policy
        try:
            if needy_count:
                open_pack()
        except BusyError:
            raise
        except DataError as error:
            raise DataError(
                f"{needy_count:,} of the selected variants need LIBERO-plus's asset pack, but "
                f"{error}. {HOW_TO_GET} Or accept stand-ins, whose scores are not the "
                "benchmark's, with --pack stand-in."
            ) from error
        return "official"

    def _decide(self) -> Pack | None:
        if self._pack is None and self._policy != "stand-in":
            try:
                self._pack = open_pack()
            except BusyError:  # which decides nothing
                raise
            except DataError as error:
                if self._policy == "official":
                    raise DataError(
                        f"pack='official' needs LIBERO-plus's asset pack, but {error}. "
                        f"{HOW_TO_GET} Or accept stand-ins with pack='stand-in'."
                    ) from error
                self._policy, self._unwarned_reason = "stand-in", str(error)
        return self._pack
