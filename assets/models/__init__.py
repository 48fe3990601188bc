"""Our own models, as data: the lift2 robot, and the props and furniture of the EBench proxy."""
