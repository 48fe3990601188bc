"""The EBench proxy behind EBench's HTTP protocol. See docs/integrations.md."""
