"""Starts the module of the mounted package that module.txt names."""

import runpy
from pathlib import Path

runpy.run_module(f"grading.{Path('module.txt').read_text(encoding='utf-8')}", run_name="__main__")
