"""The executor runs one script, so this one starts the package that is mounted beside it."""

import runpy

runpy.run_module("probes", run_name="__main__")
