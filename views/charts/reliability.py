"""Charts of reliability, the sum score and the correlations between items."""

import altair as alt
import pandas as pd

from ... import core
from .. import theme
from ..wording.terms import Terms
from .parts import (
    PEOPLE,
    Chart,
    banded_line,
    colour,
    diagonal,
    dots,
    either,
    first_rows,
    heat_map,
    histogram,
    layered,
    matrix_cells,
    paired_dots,
    rule,
    tooltips,
)

MOST_HEAT_MAP_ITEMS = 100
MOST_COMPONENTS = 25


def sum_score_chart(scores: core.SumScores) -> Chart:
    return histogram(scores.distribution, "people", "Sum score", "score", 0.9 * scores.step)


def item_rest_chart(result: core.Reliability) -> Chart:
    """Item-rest correlations, lowest first; of a long test, only the lowest."""
    items = result.items[["item", "item_rest", "low", "high", "n"]].sort_values("item_rest")
    lowest, title = first_rows(items, "Item-rest correlation, with 95% interval", "lowest")
    return dots(lowest, "item", "item_rest", title, reference=0)


def before_and_after(frame: pd.DataFrame) -> Chart:
    """Item-rest correlations, in columns `before` and `after`; the largest changes first."""
    change = (frame.after - frame.before).abs().sort_values(ascending=False, na_position="first")
    rows, title = first_rows(frame.loc[change.index], "Item-rest correlation")
    return paired_dots(rows, "item", {"before": "Before", "after": "After"}, title)


def testlet_chart(testlets: core.Testlets) -> Chart:
    names = {"between": "With other items", "within": "Within the group"}
    groups = testlets.groups.sort_values("within", ascending=False)
    rows, title = first_rows(groups[["testlet", *names]], "Mean correlation")
    return paired_dots(rows, "testlet", names, title)


def splits_chart(halves: core.SplitHalves) -> Chart:
    title = "Split-half reliability (dashed: alpha)"
    return histogram(halves.histogram(), "splits", title) + rule(x=halves.hoyt)


def length_chart(result: core.Reliability) -> Chart:
    x = alt.X("items:Q", title="Number of items")
    y = alt.Y("reliability:Q", title="Reliability", scale=alt.Scale(domain=[0, 1]))
    band, line, points = banded_line(result.by_length(), x, y, size=120)
    today = either(f"datum.items == {result.n_items}", 1, 0)
    return layered(band, line, points.encode(opacity=today), height=320)


def scree_chart(scree: core.Scree) -> Chart:
    names = {"eigenvalue": "These items", "noise_95": "Noise, 95th percentile"}
    leading = scree.eigenvalues.head(MOST_COMPONENTS).rename(columns=names)
    long = leading.melt("component", list(names.values()), "source", "eigenvalue")
    lines = alt.Chart(long, height=300).mark_line(point=True)
    return lines.encode(
        x=alt.X("component:O", title="Component").axis(labelAngle=0, labelOverlap=True),
        y=alt.Y("eigenvalue:Q", title="Eigenvalue"),
        color=colour("source", names.values(), (theme.ACCENT, theme.MUTED)),
        tooltip=tooltips(long),
    )


def correlation_chart(result: core.Reliability) -> Chart:
    shown = result.correlations.iloc[:MOST_HEAT_MAP_ITEMS, :MOST_HEAT_MAP_ITEMS]
    return heat_map(matrix_cells(shown, "r"), "column", "row", "r", "r")


def halves_chart(halves: core.EasyAndHard, terms: Terms) -> Chart:
    joint, means = halves.joint, halves.hard_given_easy
    reach = [joint[["easy", "hard"]].min(axis=None), joint[["easy", "hard"]].max(axis=None)]
    scale = alt.Scale(domain=reach, nice=False, padding=14)
    x = alt.X("easy:Q", title=f"Score on the {terms.easy} half", scale=scale).axis(tickCount=8)
    y = alt.Y("hard:Q", title=f"Score on the {terms.hard} half (line: its mean)", scale=scale)
    points = alt.Chart(joint).mark_circle(color=theme.ACCENT, opacity=0.5)
    points = points.encode(x, y, PEOPLE, tooltip=tooltips(joint))
    line = alt.Chart(means).mark_line(color=theme.WARNING, strokeWidth=2.5).encode(x, y)
    return layered(diagonal(reach, x, y), points, line, height=440)
