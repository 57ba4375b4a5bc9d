"""Charts of many tables' comparisons. A click on any mark picks out its table."""

from typing import Any

import altair as alt
import pandas as pd

from ... import core
from .. import theme
from ..wording import across as wording
from ..wording.predictors import THIRDS
from .compare import IMV_AXIS, axis_title, labelled, pair_title, step_colour, tips
from .parts import Chart, either, layered, model_colour, row_axis, rule

MOST_TABLES = 500

_TALLEST = 1400
_FEW = 15  # tables, up to which every line keeps its bars
_FADED = 0.3
_NOISY = 3  # times the typical bar


def gain_chart(
    found: core.Across, kind: str, outcome: str, chosen: core.Contrasts, picked: str
) -> Chart:
    """The study's Figures 1 and 2: a row for each table, with a dot and a bar for each pair."""
    rows = labelled(found.gains(kind, outcome, chosen.pairs), chosen)
    colour, steps = step_colour(rows), list(rows["step"].unique())
    if outcome == "wrong":  # models that know only right and wrong all guess alike
        rows = rows[rows.groupby("step")["imv"].transform("any")]
    order = _some(found.study_table(kind, chosen)["table"], picked)
    rows = rows[rows["table"].isin(order)]
    row = min(10 + 6 * len(steps), _TALLEST / len(order))
    rows, scale = _in_view(rows)
    base = _base(rows, picked).encode(
        y=alt.Y("table:N", title=None, axis=row_axis(), scale=alt.Scale(domain=order)),
        yOffset=alt.YOffset("step:N", scale=alt.Scale(domain=steps, paddingOuter=0.6)),
        color=colour,
    )
    x: dict[str, Any] = {"title": axis_title(outcome), "axis": IMV_AXIS, "scale": scale}
    bars = base.mark_rule(strokeWidth=1.5).encode(x=alt.X("low:Q", **x), x2=alt.X2("high:Q"))
    dots = _dots(base, 55 if row > 12 else 22).encode(x=alt.X("imv:Q", **x))
    height = alt.Step(row, **{"for": "position"})
    return layered(rule(x=0), bars, dots, height=height, pick="table")


def thirds_chart(rows: pd.DataFrame, picked: str) -> Chart:
    """The study's Figures 3 and 4: a line for each table over the thirds of ability."""
    rows = rows[rows["table"].isin(_some(rows["table"], picked))]
    few = rows["table"].nunique() <= _FEW
    rows, scale = _in_view(rows.assign(third=rows["group"].map(THIRDS).str.capitalize()))
    thirds = alt.Scale(domain=[third.capitalize() for third in THIRDS.values()], padding=0.25)
    x = alt.X("third:O", title="Third of θ", axis=alt.Axis(labelAngle=0), scale=thirds)
    y: dict[str, Any] = {"title": pair_title(rows), "axis": IMV_AXIS, "scale": scale}
    base = _base(rows, picked).encode(x=x, color=_colour(rows, picked))
    bars = base.mark_rule().encode(y=alt.Y("low:Q", **y), y2=alt.Y2("high:Q"))
    layers = [
        rule(y=0),
        bars if few else bars.transform_filter("datum.picked"),
        base.mark_line(strokeWidth=1.5).encode(y=alt.Y("imv:Q", **y), detail=alt.Detail("table:N")),
        _dots(base, 60 if few else 30).encode(y=alt.Y("imv:Q", **y)),
    ]
    return layered(*layers, height=380, pick="table")


def trend_chart(rows: pd.DataFrame, against: str, picked: str) -> Chart:
    """One pair's gain against the tables' size, length or difficulty."""
    rows, scale = _in_view(rows[rows["table"].isin(_some(rows["table"], picked))])
    share = against == "correct"
    x = alt.X(
        f"{against}:Q",
        title=wording.AGAINST[against],
        scale=alt.Scale(zero=False, padding=12) if share else alt.Scale(type="log", padding=12),
        axis=alt.Axis(format=".0%" if share else ",.0f", labelOverlap=True, grid=False),
    )
    y: dict[str, Any] = {"title": pair_title(rows), "axis": IMV_AXIS, "scale": scale}
    base = _base(rows, picked).encode(x=x, color=_colour(rows, picked))
    bars = base.mark_rule(strokeOpacity=0.4).encode(y=alt.Y("low:Q", **y), y2=alt.Y2("high:Q"))
    dots = _dots(base, 55).encode(y=alt.Y("imv:Q", **y))
    return layered(rule(y=0), bars, dots, height=320, pick="table")


def wins_chart(wins: pd.DataFrame) -> Chart:
    """How often each model is the simplest that cannot be told from the best."""
    rows = wins.assign(name=wins["model"].map(theme.MODEL_NAMES))
    whole = alt.Axis(format="d", tickMinStep=1)
    bars = alt.Chart(rows, height=alt.Step(28)).mark_bar(height=16)
    return bars.encode(
        x=alt.X("simplest:Q", title="Tables where it is the simplest adequate model", axis=whole),
        y=alt.Y("name:N", sort=None, title=None, axis=row_axis()),
        color=model_colour(rows["model"], legend=False),
        tooltip=[
            alt.Tooltip("name:N", title="Model"),
            alt.Tooltip("simplest:Q", title="Simplest adequate on"),
            alt.Tooltip("best:Q", title="Best on"),
        ],
    )


def _base(rows: pd.DataFrame, picked: str) -> alt.Chart:
    """The picked table is marked in the data, so that its name never enters an expression."""
    drawn = ["table", "step", "colour", "third", "off", "imv", "low", "high", *wording.AGAINST]
    rows = rows[rows.columns.intersection(drawn)].assign(picked=rows["table"] == picked)
    rest = _FADED if picked else 0.9 if rows["table"].nunique() <= 4 * _FEW else 0.55
    labels = {"table": "Table"} | ({"step": "Pair"} if "step" in rows else {})
    return alt.Chart(rows).encode(
        opacity=either("datum.picked", 1, rest),
        tooltip=tips(rows, **labels),
    )


def _some(tables: pd.Series, picked: str) -> list[str]:
    """Every table or, of very many, ones at even steps through their order, and the picked one."""
    names = list(tables.unique())
    stride = max(-(-len(names) // MOST_TABLES), 1)
    return [name for k, name in enumerate(names) if k % stride == 0 or name == picked]


def _in_view(rows: pd.DataFrame) -> tuple[pd.DataFrame, alt.Scale]:
    """A scale that one small, noisy table cannot flatten, and the rows that are `off` it."""
    widths = (rows["high"] - rows["low"]).groupby(rows["table"]).transform("max")
    steady = rows[~(widths > _NOISY * widths.median())]
    ends = [0.0, *steady[["imv", "low", "high"]].stack().dropna()]
    margin = 0.04 * (max(ends) - min(ends)) or 0.001
    low, high = min(ends) - margin, max(ends) + margin
    off = (rows["imv"] < low) | (rows["imv"] > high)
    return rows.assign(off=off), alt.Scale(domain=[low, high], clamp=True, nice=False)


def _colour(rows: pd.DataFrame, picked: str) -> Any:
    usual = theme.MODEL_COLOURS[rows["model"].iloc[0]]
    return either("datum.picked", usual, theme.MUTED) if picked else alt.value(usual)


def _dots(base: alt.Chart, size: int) -> alt.Chart:
    shape = either("datum.off", "cross", "circle")
    return base.mark_point(size=size, filled=True, cursor="pointer").encode(shape=shape)
