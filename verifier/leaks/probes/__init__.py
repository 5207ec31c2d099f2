"""Leak probes. Each is a module with a `probe(task, report)` function, listed in `__main__`."""
