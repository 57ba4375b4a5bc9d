"""Charts of people's marks, one person's answers, and anchors' drift."""

import altair as alt
import numpy as np
import pandas as pd

from ... import core
from .. import theme
from .parts import Chart, colour, dots, first_rows, layered, rule, tooltips

_MOST_BARS = 60
_TITLES = {"percent": "Percent", "theta": "θ", "scaled": "Scaled score"}
_TITLES["adjusted"] = "Adjusted mark"
_RESULTS = {
    "Fails": theme.WARNING,
    "Fails (too close)": "#EBB088",
    "Passes (too close)": "#88CFBB",
    "Passes": theme.GOOD,
}


def mark_chart(marks: core.ScaleMarks, mark: str) -> Chart:
    """How many people have each mark, or each score where the cut or the design calls for it."""
    table, decisions = marks.table, marks.decisions
    column = "adjusted" if "adjusted" in table else "score"
    on = decisions.on if decisions else "score" if marks.comparable else "theta"
    if on == "theta" and "theta" in table:
        column = "scaled" if "scaled" in table else "theta"
    cut = decisions.cut if decisions else 0.0
    if on == "percent" and marks.test:
        cut = round(cut * marks.highest / 100, 9)
    elif on == "percent":
        column = "percent"
    title = _TITLES.get(column, mark.capitalize())
    table = table[table[column].notna()]
    values = table[column].to_numpy(float)
    if column == "score" and marks.comparable and "percent" in table:  # a gap is not a zero
        share = table["percent"].fillna(0).to_numpy() / 100
        prorated = marks.lowest + share * (marks.highest - marks.lowest)
        values = np.floor(prorated + 1e-9) if (values % 1 == 0).all() else prorated
    whole = column == "score" and (values % 1 == 0).all()
    bins = np.clip(len(values) // 3, 8, 25)
    width = np.ceil((np.ptp(values) + 1) / _MOST_BARS) if whole else np.ptp(values) / bins or 1.0
    origin = np.ceil(cut) if whole else cut
    start = origin + width * np.floor((values - origin) / width + 1e-9) - 0.5 * whole
    result = np.zeros(len(table), int)
    if decisions:
        result = np.where(table.get("too_close", False), 1 + table["passed"], 3 * table["passed"])
    bars = pd.DataFrame({"from": start, "result": result}).value_counts().sort_index()
    bars = bars.reset_index(name="people")
    bars = bars.assign(to=bars["from"] + width, top=bars.groupby("from")["people"].cumsum())
    bars["base"], bars["result"] = bars["top"] - bars["people"], np.array([*_RESULTS])[bars.result]
    ticks = alt.Axis(grid=False, tickMinStep=1 if whole else alt.Undefined)
    drawn = alt.Chart(bars).mark_bar(stroke="gray", strokeOpacity=0.4, strokeWidth=0.5)
    used = {name: hue for name, hue in _RESULTS.items() if name in set(bars["result"])}
    layer = drawn.encode(
        x=alt.X("from:Q", title=title, axis=ticks).scale(zero=False, nice=False, padding=8),
        x2=alt.X2("to:Q"),
        y=alt.Y("top:Q", title="People", axis=alt.Axis(tickMinStep=1)),
        y2=alt.Y2("base:Q"),
        color=colour("result", used, list(used.values())) if decisions else alt.value(theme.ACCENT),
        tooltip=tooltips(bars[["people", *["result"] * bool(decisions)]]),
    )
    return layered(layer, *[rule(x=origin - 0.5 * whole)] * bool(decisions), height=300)


def answer_chart(answers: pd.DataFrame) -> Chart:
    """Each response beside its expectation, from the easiest item to the hardest."""
    rows = answers.dropna(subset="expected").sort_values("expected", ascending=False, kind="stable")
    rows, title = first_rows(rows, "Item, from the highest expected score to the lowest", most=120)
    facets = rows.columns[: rows.columns.get_loc("resp")].difference(["option", "key"], sort=False)
    frame = rows[["resp", "expected", "probability"]].assign(
        name=rows[facets].astype(str).agg(", ".join, axis=1),
        kind=np.where(rows["z"].abs() >= 2, "Surprising", "Scored"),
    )
    axis = alt.Axis(labelLimit=90, labelOverlap=True, labelAngle=-45)
    x = alt.X("name:N", sort=list(frame["name"]), title=title, axis=axis)
    y = alt.Y("resp:Q", title="Score", scale=alt.Scale(zero=False, padding=10))
    kinds = "Expected", "Scored", "Surprising"
    hues = colour("kind", kinds, (theme.MUTED, theme.ACCENT, theme.WARNING))
    base = alt.Chart(frame).encode(x=x, tooltip=tooltips(frame.drop(columns="kind"), 2))
    expected = base.transform_calculate(kind="'Expected'")
    layers = [
        base.mark_rule(color=theme.MUTED, opacity=0.4).encode(y=y, y2=alt.Y2("expected:Q")),
        expected.mark_line(strokeWidth=2).encode(y=alt.Y("expected:Q"), color=hues),
        base.mark_circle(size=80, opacity=1).encode(y=y, color=hues),
    ]
    return layered(*layers, height=320)


def drift_chart(drift: pd.DataFrame) -> Chart:
    title = "Change in the expected score, in % of its range"
    rows, title = first_rows(drift, title, "largest", 25)
    frame = rows[["item", "p_holm"]].assign(
        change=100 * rows["shift"], kind=np.where(rows["drifted"], "Drifted", "Holds")
    )
    hues = colour("kind", ("Holds", "Drifted"), (theme.ACCENT, theme.WARNING))
    return dots(frame, "item", "change", title, hues, reference=0)
