"""Charts of response times."""

import altair as alt
import pandas as pd

from .. import theme
from .parts import (
    WIDE_LEGEND,
    Chart,
    banded_line,
    colour,
    dots,
    first_rows,
    layered,
    rule,
    tooltips,
)

_LINES = {"Observed": theme.ACCENT, "Expected from the people's other responses": theme.MUTED}
_FEWEST = 5  # responses behind a point


def spread_chart(curve: pd.DataFrame, percent: int) -> Chart:
    bars = curve[["time", "responses"]]
    bars = bars.assign(start=bars["time"] * 2**-0.23, end=bars["time"] * 2**0.23)
    chart = alt.Chart(bars).mark_bar(color=theme.ACCENT)
    y = alt.Y("responses:Q", title="Responses")
    tips = tooltips(bars[["time", "responses"]], 2)
    drawn = chart.encode(_time("start"), y, x2=alt.X2("end:Q"), y2=alt.Y2Datum(0), tooltip=tips)
    return layered(drawn, rule(x=percent / 100), height=300)


def accuracy_chart(curve: pd.DataFrame, percent: int, title: str) -> Chart:
    points = curve[curve["responses"] >= _FEWEST]
    scale, (observed, expected) = alt.Scale(domain=[0, 1]), _LINES
    lines = colour("line", _LINES, list(_LINES.values()), WIDE_LEGEND)
    y = alt.Y("mean:Q", title=title, scale=scale)
    usual = alt.Chart(points.assign(mean=points["expected"], line=expected))
    return layered(
        usual.mark_line().encode(_time("time"), y, color=lines),
        *banded_line(points.assign(line=observed), _time("time"), y, lines, size=45),
        rule(x=percent / 100),
        height=300,
    )


def item_chart(items: pd.DataFrame) -> Chart:
    shown = items[["item", "median", "first_quartile", "third_quartile"]].dropna()
    ordered = shown.sort_values("median", ascending=False, kind="stable")
    rows, title = first_rows(ordered, "Median time, and the middle half", "slowest")
    return dots(rows, "item", "median", title, interval=("first_quartile", "third_quartile"))


def _time(field: str) -> alt.X:
    axis = alt.Axis(values=[0.1, 1, 10], format="~r", grid=False)
    scale = alt.Scale(type="log", domain=[0.02, 12], nice=False)
    return alt.X(f"{field}:Q", title="Time ÷ the item's median", scale=scale, axis=axis)
