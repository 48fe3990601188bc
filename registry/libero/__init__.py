"""LIBERO's and LIBERO-plus's data: problems, arenas, objects, tasks and variants."""
