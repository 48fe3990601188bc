"""Recordings on disk: LeRobot v3.0 datasets, with what recreates each episode beside it."""
