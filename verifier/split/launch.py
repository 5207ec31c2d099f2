"""Starts the search package, which the sandbox mounts in the working folder."""

import runpy

runpy.run_module("nearest", run_name="__main__")
