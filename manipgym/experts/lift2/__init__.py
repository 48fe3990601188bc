"""Experts for the EBench tasks: plans, over skills, over a search for free motions."""
