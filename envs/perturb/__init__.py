"""The perturbations that every family can lay over its tasks."""
