"""A vector env on threads."""

from manipgym.vector.env import ThreadVectorEnv, make_vec

__all__ = ["ThreadVectorEnv", "make_vec"]
