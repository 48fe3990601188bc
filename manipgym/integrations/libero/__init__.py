"""Upstream LIBERO-plus's names, for its scripts. See docs/integrations.md."""

from manipgym.integrations.libero import benchmark, envs
from manipgym.integrations.libero.benchmark import get_libero_path
from manipgym.integrations.libero.envs import OffScreenRenderEnv

__all__ = ["OffScreenRenderEnv", "benchmark", "envs", "get_libero_path"]
