"""Perturbations of what the cameras see, for any task family."""
