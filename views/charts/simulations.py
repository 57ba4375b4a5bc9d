"""Charts of the three simulations."""

import altair as alt
import pandas as pd

from ... import core
from .. import theme
from ..text import number
from ..wording import simulations as wording
from .parts import Chart, colour, diagonal, either, interval_dots, layered, rule, tooltips

_PANELS = {"true": "True score", "one": "One measure", "mean": "Mean of the measures"}


def coin_chart(result: core.CoinTests) -> Chart:
    scale = alt.Scale(domain={"unionWith": [-0.4, 1]})
    points = alt.Chart(result.tests, height=320).encode(
        x=alt.X("test:Q", title="Simulated test", axis=alt.Axis(grid=False)),
        y=alt.Y("alpha:Q", title="Alpha (dashed: the reliability implied)", scale=scale),
        tooltip=tooltips(result.tests),
    )
    return points.mark_circle(size=60, color=theme.ACCENT) + rule(y=result.reliability)


def recipe_chart(grid: pd.DataFrame, run: pd.Series) -> Chart:
    runs = wording.runs(grid, run)[::-1]
    x = alt.X("reliability:Q", title="Reliability built in", scale=alt.Scale(domain=[0, 1]))
    y = alt.Y("kr20:Q", title="KR-20 (dashed: equal to the reliability)")
    points = alt.Chart(runs).encode(
        x=x,
        y=y,
        color=colour("run", runs.run, (theme.ACCENT, theme.WARNING)),
        size=either("datum.run == 'Yours'", 240, 60),
        tooltip=tooltips(runs),
    )
    return layered(diagonal([0, 1], x, y), points.mark_circle(opacity=0.85), height=400)


def attenuation_chart(result: core.Attenuation, score: str) -> Chart:
    """The covariate against the `true` score, `one` measure or their `mean`, on shared axes."""
    people, fit = result.people, result.correlations.loc[score]
    scores = people[list(_PANELS)]
    scale = alt.Scale(domain=[scores.min(axis=None), scores.max(axis=None)])
    x = alt.X("covariate:Q", title="Covariate", scale=alt.Scale(zero=False))
    y = alt.Y("score:Q", title=_PANELS[score], scale=scale)
    points = pd.DataFrame({"covariate": people.covariate, "score": people[score]})
    ends = people.covariate.agg(["min", "max"])
    line = pd.DataFrame({"covariate": ends, "score": fit.intercept + fit.slope * ends})
    cloud = alt.Chart(points).mark_circle(size=22, color=theme.ACCENT, opacity=0.5)
    fitted = alt.Chart(line).mark_line(color=theme.WARNING, strokeWidth=2.5).encode(x, y)
    chart = layered(cloud.encode(x, y, tooltip=tooltips(points)), fitted, height=280)
    return chart.properties(title=f"r = {number(fit.r)} ({number(fit.low)} to {number(fit.high)})")


def averaging_chart(result: core.Attenuation) -> Chart:
    x = alt.X("measures:O", title="Measures averaged (line: expected; dashed: true)")
    x = x.axis(labelAngle=0, labelOverlap=True)
    y = alt.Y("r:Q", title="Correlation with the covariate")
    bars, points = interval_dots(result.by_count, x, y, size=70)
    line = alt.Chart(result.by_count).mark_line(color=theme.WARNING).encode(x, alt.Y("expected:Q"))
    return layered(bars, line, points, rule(y=result.correlations.r["true"]), height=260)
