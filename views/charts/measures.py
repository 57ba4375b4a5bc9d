"""Charts of Rasch measures."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ... import core
from ...core.names import short_name
from ...core.significance import Z95
from .. import theme
from ..wording.measures import FIT_RANGE, title
from ..wording.terms import Terms
from .parts import (
    DASHED,
    Chart,
    colour,
    dots,
    either,
    heat_map,
    layered,
    paired_dots,
    rule,
    tooltips,
)

MOST_POINTS = 2_000
MOST_ROWS = 100
_MOST_NAMED = 60
_MAP_HEIGHT = 520
_MAP_ROWS = 38
_BEYOND = 0.02  # so many people may lie off each end of the map, and join its last row


def wright_map(result: core.Measures) -> Chart:
    """Every facet on one ruler: a histogram where there are many elements, else their names."""
    columns = _map_columns(result)
    people = result.facets["person"]["measure"].dropna()
    reach = [*(values for name, values, _ in columns if name != title("person"))]
    reach += [people.quantile([_BEYOND], "lower"), people.quantile([1 - _BEYOND], "higher")]
    low, high = pd.concat(reach).min() - 0.2, pd.concat(reach).max() + 0.2
    edges = np.linspace(low, high, _MAP_ROWS + 1)
    bars, points, labels = [], [], []
    for place, (name, values, most_named) in enumerate(columns):
        row = (np.digitize(values, edges) - 1).clip(0, _MAP_ROWS - 1)
        if len(values) > most_named:
            counts = np.bincount(row, minlength=_MAP_ROWS)
            bar = {"facet": name, "from": edges[:-1], "to": edges[1:], "count": counts}
            right = place + 0.02 + 0.9 * counts / counts.max()
            bars.append(pd.DataFrame(bar | {"left": place + 0.02, "right": right})[counts > 0])
            for n, beyond, side in [(0, values < low, "lower"), (-1, values > high, "higher")]:
                if beyond.any():
                    at = {"left": right[n], "measure": (edges[:-1][n] + edges[1:][n]) / 2}
                    labels.append(at | {"names": f"with {beyond.sum():,} {side} still"})
            continue
        point = {"facet": name, "name": values.index.astype(str), "measure": values.to_numpy()}
        points.append(pd.DataFrame(point).assign(left=place + 0.05))
        for n, near in points[-1].groupby(row)["name"]:
            text = ", ".join(short_name(label, 24) for label in near)
            labels.append({"left": place + 0.05, "measure": edges[n : n + 2].mean(), "names": text})

    names, places = [name for name, _, _ in columns], list(range(len(columns)))
    dividers = alt.Axis(values=places, labels=False, ticks=False, domain=False, grid=True)
    x = alt.X("left:Q", title=None, axis=dividers).scale(domain=[0, len(columns)], nice=False)
    ruler = alt.Scale(domain=[low, high], nice=False)
    y, bottom = (alt.Y(f, title="Measure (logits)", scale=ruler) for f in ("measure:Q", "from:Q"))
    colours = colour("facet", names, legend=None)
    room = alt.ExprRef(expr=f"width * 0.93 / {len(columns)} - 10")
    binned = pd.concat(bars)
    about = tooltips(binned.iloc[:, :4], 2)
    look: Any = {"align": "left", "color": theme.INK, "limit": room}
    rects = alt.Chart(binned).mark_rect(yOffset=-0.5, y2Offset=0.5)
    headings = alt.Chart(pd.DataFrame({"left": places, "facet": names}))
    layers = [
        rects.encode(x, alt.X2("right:Q"), bottom, alt.Y2("to:Q"), colours, tooltip=about),
        headings.mark_text(dx=4, y=-10, fontWeight="bold", **look).encode(x, alt.Text("facet:N")),
    ]
    if points:
        circles = alt.Chart(named := pd.concat(points)).mark_circle(size=55, opacity=0.9)
        layers.append(circles.encode(x, y, colours, tooltip=tooltips(named.iloc[:, :3], 2)))
    if labels:
        words = alt.Chart(pd.DataFrame(labels)).mark_text(dx=9, fontSize=11, **look)
        layers.append(words.encode(x, y, alt.Text("names:N"), tooltip=[alt.Tooltip("names:N")]))
    return layered(*layers, height=_MAP_HEIGHT)


def _map_columns(result: core.Measures) -> list[tuple[str, pd.Series, int]]:
    """Each column's heading, its measures by name, and the most names that it has room for."""
    columns = [
        (title(facet), table["measure"].dropna(), 0 if facet == "person" else _MOST_NAMED)
        for facet, table in result.facets.items()
    ]
    if result.model == "dichotomous":
        return columns
    steps = result.thresholds.assign(below=result.thresholds["resp"].shift()).dropna()
    names = [f"{a:g}|{b:g}" for a, b in zip(steps["below"], steps["resp"], strict=True)]
    at = steps["threshold"].to_numpy()
    if result.model == "rsm":
        return [*columns, ("Thresholds", pd.Series(at, names), _MOST_NAMED)]
    at = at + result.facets["item"].loc[steps["item"], "measure"].to_numpy()
    names = [f"{item} {name}" for item, name in zip(steps["item"], names, strict=True)]
    return [*columns, ("Item steps", pd.Series(at, names), _MOST_NAMED // 3)]


def fit_chart(result: core.Measures, facet: str) -> Chart:
    """Infit against measure. Of a great many elements, evenly spaced ranks of infit are drawn."""
    table = _evenly(result.facets[facet].dropna(subset="infit"), "infit", MOST_POINTS)
    frame = _named(table, ["measure", "se", "infit", "outfit"])
    low, high = FIT_RANGE
    outside = f"datum.infit > {high} || datum.infit < {low}"
    many = len(frame) > 200
    points = alt.Chart(frame).mark_circle(size=22 if many else 70, opacity=0.5 if many else 0.9)
    points = points.encode(
        x=alt.X("measure:Q", title="Measure (logits)", scale=alt.Scale(zero=False, padding=12)),
        y=alt.Y("infit:Q", title="Infit mean square"),
        color=either(outside, theme.WARNING, theme.ACCENT),
        tooltip=tooltips(frame, 2),
    )
    return layered(rule(y=low), rule(y=high), points, height=300)


def measure_chart(result: core.Measures, facet: str, terms: Terms) -> Chart:
    """Each element's measure, with a 95% interval from its Real SE."""
    table = _evenly(result.facets[facet].dropna(subset="measure"), "measure", MOST_ROWS)
    frame = _named(table[::-1], ["measure", "real_se", "observed_average", "fair_average"])
    reach = Z95 * frame["real_se"]
    frame = frame.assign(low=frame["measure"] - reach, high=frame["measure"] + reach)
    name = {"rater": "Severity", "item": terms.place.capitalize()}.get(facet, "Measure")
    axis = f"{name} (logits), with 95% interval"
    return dots(frame, "name", "measure", axis, reference=0)


def reliability_chart(summary: pd.DataFrame) -> Chart:
    """Each facet's reliability, as the range from Real to Model."""
    frame = summary[["reliability_real", "reliability_model"]].set_axis(["real", "model"], axis=1)
    frame = frame.dropna().rename(index=title).reset_index()
    return _shares(frame, "facet", {"real": "Real", "model": "Model"}, "Reliability", ".1f")


def agreement_chart(found: core.Agreement) -> Chart:
    """Each rater's exact agreement with the others, observed and expected."""
    table = _evenly(found.raters.dropna(), "kappa", MOST_ROWS)[::-1]
    frame = _named(table, ["observed", "expected", "pairs"])
    ends = {"expected": "Expected", "observed": "Observed"}
    return _shares(frame, "name", ends, "Exact agreement with other raters", ".0%")


def bias_chart(bias: pd.DataFrame) -> Chart:
    """Raters by items. Of many, those in the clearest pairings."""
    frame = bias.iloc[:, :2].astype(str).set_axis(["rater", "item"], axis=1)
    frame = frame.join(bias[["bias", "difference", "count", "biased"]])
    shown = {name: frame[name].unique()[:25] for name in ("rater", "item")}
    frame = frame[frame["rater"].isin(shown["rater"]) & frame["item"].isin(shown["item"])]
    frame = frame.assign(kindness=-frame["bias"]).sort_values(["item", "rater"])
    cells = heat_map(frame, "item", "rater", "kindness", "Kinder (logits)")
    marks = alt.Chart(frame[frame["biased"]]).mark_circle(color=theme.INK, size=40, opacity=1)
    return alt.layer(cells, marks.encode(x=cells.encoding.x, y=cells.encoding.y))


def category_chart(result: core.Measures, item: object) -> Chart:
    """The probability of each category, with a line at each threshold."""
    curves = result.category_curves(item)
    curves = curves.assign(category=curves.pop("resp").map("{:g}".format))
    lines = alt.Chart(curves).encode(
        x=alt.X("location:Q", title="Person's measure less the item's (logits)").scale(nice=False),
        y=alt.Y("probability:Q", title="Probability", scale=alt.Scale(domain=[0, 1])),
        color=colour("category", curves["category"]).title("Category"),
        tooltip=tooltips(curves, 2),
    )
    thresholds = alt.Chart(result.scale(item)[["threshold"]].dropna())
    marks = thresholds.mark_rule(**DASHED).encode(alt.X("threshold:Q"))
    return layered(marks, lines.mark_line(strokeWidth=2.5), height=320)


def _shares(frame: pd.DataFrame, label: str, ends: dict[str, str], axis: str, form: str) -> Chart:
    """Two shares for each row, on an axis from 0 to 1."""
    chart = paired_dots(frame, label, ends, axis, reference=None)
    for layer in chart.layer:
        layer.encoding.x = layer.encoding.x.scale(domain=[0, 1]).axis(format=form, tickCount=5)
    return chart


def _evenly(table: pd.DataFrame, by: str, most: int) -> pd.DataFrame:
    """The rows in order of a column, thinned to `most` with both ends kept."""
    order = np.argsort(table[by].to_numpy(), kind="stable")
    places = np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(int)
    return table.iloc[order[places]]


def _named(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return table[columns].set_axis(table.index.astype(str).rename("name")).reset_index()
