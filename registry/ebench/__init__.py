"""The 26 tasks of the EBench proxy, as declarations, and their splits."""
