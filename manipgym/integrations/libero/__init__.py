"""A stand-in for the package `libero`, for its scripts. See docs/integrations.md."""

from manipgym.integrations.libero import benchmark, envs
from manipgym.integrations.libero.benchmark import get_libero_path
from manipgym.integrations.libero.envs import OffScreenRenderEnv
from manipgym.integrations.libero.modules import install

__all__ = ["OffScreenRenderEnv", "benchmark", "envs", "get_libero_path", "install"]
