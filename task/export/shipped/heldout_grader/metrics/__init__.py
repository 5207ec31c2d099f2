"""Every built-in metric, by its name in task.json, gathered from the `METRICS` of each module in this folder.

All the modules are imported, also where Harbor grades on a bare Python, so they may use only the standard library.
"""

from importlib import import_module
from pkgutil import iter_modules

from .arithmetic import Metric

METRICS: dict[str, Metric] = {
    name: metric
    for module in iter_modules(__path__)
    for name, metric in getattr(import_module(f"{__name__}.{module.name}"), "METRICS", {}).items()
}
