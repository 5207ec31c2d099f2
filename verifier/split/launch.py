"""Starts the measuring package, which the sandbox mounts in the working folder."""

import runpy

runpy.run_module("measure", run_name="__main__")
