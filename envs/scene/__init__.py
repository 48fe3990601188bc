"""Scenes: MJCF parts put together, and split into a small physics model and its looks."""
