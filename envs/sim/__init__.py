"""Stepping MuJoCo from compiled code."""
