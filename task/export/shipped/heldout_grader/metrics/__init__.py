"""Every built-in metric, by its name in task.json."""

from . import classification, labels, probability, ranking, regression, text
from .arithmetic import Metric

METRICS: dict[str, Metric] = {
    **regression.METRICS,
    **classification.METRICS,
    **probability.METRICS,
    **labels.METRICS,
    **ranking.METRICS,
    **text.METRICS,
}
