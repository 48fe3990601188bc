"""Where workers and policies run: on this machine, or on a Ray cluster."""

import contextlib
import itertools
import os
import socket
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from manipgym.runner.remote import Holder, InProcess, LostError, Remote, SilentError, unpacked

# A worker is one core's work, and idle BLAS threads would only take memory and time.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class LocalBackend:
    default_workers = 1

    def __init__(self, gpus: int = 0, **workers_environment: str) -> None:
        self._environment = workers_environment
        self._gpus = [self._seeing_only(number) for number in range(gpus)]
        self._workers_gpus = itertools.cycle(self._gpus or [{}])  # on which `gl` draws

    def for_worker(self) -> Remote:
        return InProcess(**self._environment | next(self._workers_gpus))

    def for_gpu(self, number: int) -> Remote:
        return InProcess(**self._gpus[number])

    @staticmethod
    def _seeing_only(number: int) -> dict[str, str]:
        granted = os.environ.get("CUDA_VISIBLE_DEVICES")
        devices = (
            [str(number)] * (number + 1) if granted is None else granted.replace(",", " ").split()
        )
        if number >= len(devices):
            raise ValueError(
                f"CUDA_VISIBLE_DEVICES is {granted!r}. Ask for no more GPUs than that."
            )
        return {"CUDA_VISIBLE_DEVICES": devices[number]}


class RayBackend:
    def __init__(self, ray: Any) -> None:
        self._ray, self._resources = ray, ray.cluster_resources()
        self.default_workers = max(int(self._resources.get("CPU", 0)), 1)

    def for_worker(self) -> Remote:
        return _Actor(self._ray, num_cpus=1, scheduling_strategy="SPREAD")

    def for_gpu(self, number: int) -> Remote:
        if number >= (count := self._resources.get("GPU", 0)):
            raise ValueError(f"The Ray cluster has {count:g} GPUs. Ask for no more than that.")
        return _Actor(self._ray, num_cpus=0, num_gpus=1)


Backend = LocalBackend | RayBackend


@contextlib.contextmanager
def backend_at(ray_address: str | None, gpus: int) -> Iterator[Backend]:
    """For workers that only step envs, while the policy runs elsewhere."""
    if ray_address is None:
        yield LocalBackend(gpus, **_ONE_THREAD)
        return
    try:
        import ray
    except ImportError as error:
        raise ValueError("A cluster needs Ray: pip install 'manipgym[ray]'") from error
    with contextlib.nullcontext() if ray.is_initialized() else ray.init(_answering(ray_address)):
        yield RayBackend(ray)


def _answering(address: str) -> str:
    """Ray itself would keep trying a wrong address for many minutes."""
    address = address.strip()
    parts = urlsplit(address if "://" in address else f"//{address}")
    if parts.port:  # "auto" and "local" have none
        try:
            socket.create_connection((parts.hostname, parts.port), timeout=10).close()
        except OSError as error:
            raise ValueError(
                f"No Ray cluster answers at {address} ({error}). Give the address that "
                "`ray start --head` printed."
            ) from error
    return address


class _NodeHolder(Holder):
    def __init__(self, sources: str | None) -> None:
        """A node keeps its own cache and folders, but fetches only from where the user allows."""
        if sources is not None:
            os.environ.setdefault("MANIPGYM_SOURCES", sources)


class _Actor:
    def __init__(self, ray: Any, **options: Any) -> None:
        self._ray = ray
        holder = ray.remote(_NodeHolder).options(**options)
        self._actor = holder.remote(os.environ.get("MANIPGYM_SOURCES"))

    def call(self, method: str, *arguments: Any, timeout_s: float | None) -> Any:
        ray, answer = self._ray, self._actor.answer.remote(method, arguments)
        try:
            return unpacked(ray.get(answer, timeout=timeout_s))
        except ray.exceptions.GetTimeoutError as error:
            self.stop()
            raise SilentError(f"gave no answer for {timeout_s:g} s") from error
        except ray.exceptions.RayError as error:
            self.stop()
            raise LostError(f"was lost ({error})") from error

    def stop(self) -> None:
        if self._ray.is_initialized():
            self._ray.kill(self._actor)
