"""A kernel that compiles in an instant."""

from manipgym.envs.jit.kernels import kernel


def triple(x):
    return 3 * x


def run(argument=2):
    """As a new process would: the result, and whether its code came from the cache."""
    compiled = kernel(triple)
    return compiled(argument), bool(compiled.stats.cache_hits)
