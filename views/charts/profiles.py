"""Charts of DiBello-Dirichlet tables."""

from typing import Any

import altair as alt
import pandas as pd

from ... import core
from ..text import shorten
from .parts import Chart, colour, layered, tooltips

MOST_ROWS = 48
_ON_BARS = "#111418"


def table_chart(table: pd.DataFrame, n_skills: int, axis: str) -> Chart:
    """A bar for each row of `core.dibello_dirichlet`, divided among the options."""
    values = table.iloc[:MOST_ROWS, n_skills:].reset_index(drop=True).stack()
    rows, options = (values.index.get_level_values(level) for level in (0, 1))
    return _divided_bars(table.iloc[rows, :n_skills], options, values, axis)


def item_chart(result: core.ProfileScores, item: object, stage: str) -> Chart:
    """One item's "prior" or "posterior" probabilities."""
    rows = result.tables[result.tables["item"] == item]
    rows = rows.head(MOST_ROWS * rows["option"].nunique())
    skills = rows[result.levels["skill"].unique()]
    return _divided_bars(skills, rows["option"], rows[stage], f"{stage.capitalize()} probability")


def _divided_bars(skills: pd.DataFrame, options: Any, values: pd.Series, axis: str) -> Chart:
    levels = list(skills.astype(str).agg(" · ".join, axis=1))
    frame = pd.DataFrame({"levels": levels, "option": map(str, options), "value": list(values)})
    end = frame.groupby("levels", sort=False)["value"].cumsum()
    drawn = frame.assign(start=end - frame["value"], end=end, middle=end - frame["value"] / 2)
    along: dict[str, Any] = {
        "axis": alt.Axis(tickCount=5),
        "title": axis,
        "scale": alt.Scale(domain=[0, round(end.max(), 9)], nice=False),
    }
    y = alt.Y("levels:N", sort=None, title=shorten(" · ".join(map(str, skills)), 30))
    y = y.axis(labelLimit=200, ticks=False, domain=False)
    base = alt.Chart(drawn).encode(y=y, tooltip=tooltips(frame))
    legend = alt.Legend(orient="top", labelLimit=90, symbolLimit=12, titleOrient="left")
    colours = colour("option", frame["option"], legend=legend).title("Option")
    bars = base.mark_bar().encode(x=alt.X("start:Q", **along), x2=alt.X2("end:Q"), color=colours)
    room = "scale('x', datum.value)"
    names = base.mark_text(
        color=_ON_BARS,
        fontSize=11,
        limit=alt.ExprRef(expr=f"{room} - 2"),
        opacity=alt.ExprRef(expr=f"{room} > 14 ? 1 : 0"),
    ).encode(x=alt.X("middle:Q", **along), text=alt.Text("option:N"))
    return layered(bars, names, height=alt.Step(30))
