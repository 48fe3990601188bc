"""What users add around an env."""

from manipgym.wrappers.ebench_interface import EBenchInterface

__all__ = ["EBenchInterface"]
