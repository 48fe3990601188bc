"""The loop that plays a policy, and the pool of workers that runs it."""
