"""Earlier outcomes that no test row supplies."""

import numpy as np

from .scene import Scene, declare


@declare("past-labels")
def beyond_horizon(s: Scene) -> None:
    """A lag longer than the test period."""
    s.panel()
    reach = len(set(s.period[s.task.in_test]))
    s.add("long_lag", s.each(lambda y: y.shift(reach)), f"@ at the site {reach} periods ago.")


@declare("past-labels")
def distant_window(s: Scene) -> None:
    """A mean that ends a whole horizon earlier."""
    s.panel().effect(s.site)
    reach = len(set(s.period[s.task.in_test]))
    s.add(
        "distant_mean",
        s.each(lambda y: y.shift(reach).rolling(8).mean()),
        f"Mean of @ over eight periods, ending {reach} periods ago.",
    )


@declare("past-labels")
def distant_total(s: Scene) -> None:
    """A running total that is a whole horizon old."""
    s.panel(20)
    reach = len(set(s.period[s.task.in_test]))
    s.add("audited_total", s.each(lambda y: y.cumsum().shift(reach)), f"Total of @ up to {reach} periods ago.")


@declare("past-labels")
def frozen_last(s: Scene) -> None:
    """The last outcome known at the cutoff."""
    s.panel(40).effect(s.site)
    s.add(
        "last_known",
        s.each(lambda y: y.shift().ffill(), s.known),
        "The site's latest earlier @ in the training period.",
    )


@declare("past-labels")
def frozen_average(s: Scene) -> None:
    """An expanding mean that stops at the cutoff."""
    s.panel(30).effect(s.site)
    s.add(
        "average",
        s.each(lambda y: y.shift().expanding().mean(), s.known),
        "Mean of earlier @ at the site, from training periods only.",
    )


@declare("past-labels")
def frozen_smoother(s: Scene) -> None:
    """An exponential average that stops at the cutoff."""
    s.panel(25)
    s.add(
        "level",
        s.each(lambda y: y.shift().ewm(alpha=0.1).mean(), s.known),
        "Smoothed earlier @, not updated after the training period.",
    )


@declare("past-labels")
def next_period_only(s: Scene) -> None:
    """Each site has one test row, so its lag is a training label."""
    s.panel(len(s.task.test_rows))
    s.add("previous", s.each(lambda y: y.shift()), "@ in the site's last period.")


@declare("past-labels")
def archive(s: Scene) -> None:
    """A table of outcomes from before the study."""
    s.panel(20)
    s.side(
        "archive.csv",
        "site",
        "It holds @ from before the first period.",
        site=np.repeat([f"S{site:03d}" for site in range(20)], 10),
        earlier=s.random.choice(s.known.dropna(), 200),
    )
