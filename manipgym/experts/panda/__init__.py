"""The expert of the LIBERO tasks. It plans from the goal, so no task has a plan of its own."""
