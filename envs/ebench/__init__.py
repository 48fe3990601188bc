"""A MuJoCo proxy of EBench: the lift2 robot in 26 tasks."""
