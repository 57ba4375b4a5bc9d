"""Charts of a fitted model: its parameters, curves, information and scores.

`trait` is the title of the axis of θ.
"""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from ... import core
from ...core.significance import Z95
from .. import theme
from ..wording import models as wording
from .parts import (
    LEGEND,
    MOST_ROWS,
    Chart,
    banded_line,
    colour,
    dots,
    either,
    family,
    interval_dots,
    layered,
    model_colour,
    rule,
    tooltips,
)

MOST_POINTS = 3_000
_BELOW = alt.Legend(orient="bottom", columns=8, titleOrient="left", symbolOpacity=1)
_BAR = ("bar_from", "bar_to")


def drawn_parameters(table: pd.DataFrame) -> list[str]:
    return [name for name in wording.TITLES if name in table and table[name].notna().any()]


def parameter_chart(table: pd.DataFrame, name: str, title: str = "") -> Chart:
    """One parameter of every item, with intervals if the table has them."""
    interval = [end for end in (f"{name}_low", f"{name}_high") if end in table]
    labels = [column for column in ("item", "option", "key", "category") if column in table]
    rows = table[[*labels, name, *interval]]
    if "option" not in rows and name in ("slope", "location"):
        rows = rows.drop_duplicates("item").drop(columns="category", errors="ignore")
    if interval:
        # One vast interval would flatten the rest, so it stops short. The table has its ends.
        at, low, high = rows[[name, *interval]].to_numpy(float).T
        known, widths = at[~np.isnan(at)], (high - at)[~np.isnan(high)]
        reach = max(np.ptp(known), 3 * np.median(widths) if len(widths) else 0)
        ends = np.clip([low, high], known.min() - reach, known.max() + reach)
        rows = rows.drop(columns=interval).assign(bar_from=ends[0], bar_to=ends[1])
    colours = None
    if "key" in rows:
        rows = rows.assign(key=rows["key"].map({True: "Key", False: "Wrong option"}))
        colours = colour("key", ("Key", "Wrong option"), (theme.ACCENT, theme.MUTED), _BELOW)
    elif "option" in rows and rows["option"].nunique() <= len(theme.CATEGORIES):
        rows = rows.astype({"option": "str"})
        colours = colour("option", sorted(rows["option"]), legend=_BELOW).title("Option")
    elif "category" in rows:
        colours = colour("category", sorted(rows["category"]), legend=_BELOW).title("Step up to")
    title = title or wording.TITLES[name]
    if rows["item"].nunique() > MOST_ROWS:
        return _ranked(rows.dropna(subset=name), name, title)
    reference = 0 if name == "slope" else None
    chart = dots(rows, "item", name, title, colours, interval=_BAR, reference=reference)
    # An item with no value keeps its row, so that charts side by side stay level.
    chart.layer[-1].encoding.y["scale"] = alt.Scale(domain=list(rows["item"].unique()))
    return chart


def curve_chart(
    observed: core.ObservedCurves,
    item: object,
    categories: bool,
    trait: str,
    other: core.Fit | None = None,
    height: int = 400,
) -> Chart:
    """An item's category curves, or its expected score, over what was observed."""
    fit = observed.fit
    fits = [fit, *([other] if other and item in other.responses.items else [])]
    points = observed.shares(item) if categories else observed.means(item)
    lines = pd.concat(
        core.fitted_curves(each, item, scale_of=None if each is fit else fit, categories=categories)
        for each in fits
    )
    if categories:
        colours = colour("category", points["category"])
        title = "Probability of the " + ("option" if fit.traits.reads_options else "category")
    else:
        colours, title = model_colour(lines["model"], legend=len(fits) > 1), score_title(fit)
    x = _theta_axis(trait)
    y = alt.Y("value:Q", title=title, scale=alt.Scale(zero=False, nice=False, padding=10))
    bars, seen = interval_dots(points, x, y, colours if categories else alt.value(theme.MUTED))
    return layered(bars, _dashes(lines, fit.model).encode(x, y, colours), seen, height=height)


def information_chart(
    information: core.Information, other: core.Information | None, trait: str
) -> Chart:
    """Test information. For options, the part that wrong answers add is shaded."""
    x, layers = _theta_axis(trait), []
    if "wrong_answers" in information.test:
        names = {"right_or_wrong": "Right or wrong", "wrong_answers": "Which wrong answer"}
        parts = information.test.melt("theta", list(names), "source", "part")
        scale = alt.Scale(domain=list(names.values()), range=[theme.MUTED, theme.CATEGORIES[1]])
        layers.append(
            alt.Chart(parts.assign(source=parts["source"].map(names)))
            .mark_area(opacity=0.35)
            .encode(
                x=x,
                y=alt.Y("part:Q", title="Test information"),
                fill=alt.Fill("source:N", scale=scale, title=None, legend=LEGEND),
                order=alt.Order("source:O"),
            )
        )
    y = alt.Y("information:Q", title="Test information")
    return layered(*layers, *_test_lines(information, other, x, y, legend=not layers), height=340)


def sem_chart(information: core.Information, other: core.Information | None, trait: str) -> Chart:
    """The standard error of measurement, over a histogram of the people's scores."""
    sem = information.test["sem"].dropna()
    top = min(sem.max(), 4 * sem.min()) if len(sem) else 1
    x = _theta_axis(trait)
    y = alt.Y("sem:Q", title="SEM (line)", scale=alt.Scale(domain=[0, top]))
    people = information.people.rename(columns={"from": "theta"})
    bars = (
        alt.Chart(people)
        .mark_bar(color=theme.MUTED, opacity=0.3, binSpacing=1, orient="vertical")
        .encode(
            x=x.bin("binned"),
            x2=alt.X2("to:Q"),
            y=alt.Y("people:Q", title="People (bars)", axis=alt.Axis(orient="right", grid=False)),
            tooltip=tooltips(people, 2),
        )
    )
    lines = layered(*_test_lines(information, other, x, y.axis(orient="left")))
    return layered(bars, lines, height=340).resolve_scale(y="independent")


def item_information_chart(
    information: core.Information, marked: Sequence[str], trait: str
) -> Chart:
    """The marked items' information, before that of the other most informative items."""
    best = information.items.nlargest(MOST_ROWS, "mean_information")["item"]
    lines = information.of(*dict.fromkeys([*marked, *best]))
    y = alt.Y("information:Q", title="Item information")
    return family(lines, _theta_axis(trait), y, marked, 320)


def conversion_chart(fit: core.Fit, scores: pd.DataFrame, trait: str) -> Chart:
    rows = scores.drop(columns="booklet")
    band = rows.assign(low=rows["theta"] - Z95 * rows["se"], high=rows["theta"] + Z95 * rows["se"])
    axis = alt.Axis(tickMinStep=1, tickCount=10, grid=False)
    x = alt.X("score:Q", title="Sum score", scale=alt.Scale(zero=False, nice=False), axis=axis)
    y = alt.Y("theta:Q", title=f"{trait}, with its 95% band")
    return layered(rule(y=0), *banded_line(band, x, y, alt.value(fit.traits.colour)), height=400)


def criteria_chart(table: pd.DataFrame, criterion: str) -> Chart:
    rows = table[["model", "outcome", criterion, f"{criterion}_excess"]]
    rows = rows.assign(name=rows["model"].map(theme.MODEL_NAMES))
    title = f"{criterion.upper()} above the best (lower is better)"
    colours = model_colour(rows["model"], legend=False)
    chart = dots(rows, "name", f"{criterion}_excess", title, colours, reference=0)
    return chart.properties(height=alt.Step(32))


def _theta_axis(title: str) -> alt.X:
    axis = alt.Axis(tickCount=8, grid=False)
    return alt.X("theta:Q", title=title, scale=alt.Scale(nice=False), axis=axis)


def score_title(fit: core.Fit) -> str:
    if fit.traits.reads_options:
        return "Share correct"
    return "Share scoring 1" if list(fit.responses.values) == [0, 1] else "Mean score"


def _test_lines(
    information: core.Information,
    other: core.Information | None,
    x: alt.X,
    y: alt.Y,
    legend: bool = True,
) -> list[alt.Chart]:
    curves = [information, *([other] if other else [])]
    lines = pd.concat(c.test[["theta", "information", "sem"]].assign(model=c.model) for c in curves)
    colours = model_colour(lines["model"], legend=legend and other is not None)
    unseen = alt.Chart(lines).mark_circle(size=150, opacity=0, clip=True)
    return [
        _dashes(lines, information.model).encode(x=x, y=y, color=colours),
        unseen.encode(x=x, y=y, tooltip=tooltips(lines, 2)),
    ]


def _dashes(lines: pd.DataFrame, model: str) -> alt.Chart:
    """Lines that are solid for this model and dashed for any other."""
    dash = either("datum.overlaid", [6, 4], [1, 0])
    chart = alt.Chart(lines.assign(overlaid=lines["model"] != model))
    lined = chart.mark_line(strokeWidth=2.5, clip=True)
    return lined.encode(strokeDash=dash, detail=alt.Detail("model:N"))


def _ranked(rows: pd.DataFrame, name: str, title: str) -> Chart:
    """Too many items to name: the estimates in rising order, thinned evenly if need be."""
    rows = rows.sort_values(name).assign(rank=range(1, len(rows) + 1))
    rows = rows.iloc[:: len(rows) // MOST_POINTS + 1]
    x = alt.X("rank:Q", title="Estimates in rising order", scale=alt.Scale(nice=False, padding=8))
    y = alt.Y(f"{name}:Q", title=title, scale=alt.Scale(zero=False))
    bars, points = interval_dots(rows, x, y, size=25)
    bars = bars.encode(y=alt.Y("bar_from:Q"), y2=alt.Y2("bar_to:Q"))
    return layered(*[bars] * ("bar_from" in rows), points, height=320)
