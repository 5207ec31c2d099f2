"""The side of the executor that runs in Python: a warm server, confinement, and one supervisor a script."""
