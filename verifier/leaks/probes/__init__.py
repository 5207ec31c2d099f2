"""Leak probes. Each is a module with a `probe(study, report)` function, listed in `__main__`."""
