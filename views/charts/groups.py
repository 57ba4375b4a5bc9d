"""Charts of groups, waves and treatments, all on one scale."""

import altair as alt
import numpy as np
import pandas as pd

from ... import core
from .. import theme
from .parts import Chart, banded_line, colour, dots, first_rows, layered, rule, tooltips

MOST_CURVES = 6


def distribution_chart(groups: pd.DataFrame) -> Chart:
    """Each group's fitted normal distribution, with a line at its mean."""
    groups = groups.astype({"group": str})
    reach = (groups["mean"] - 3 * groups["sd"]).min(), (groups["mean"] + 3 * groups["sd"]).max()
    grid = pd.Series(np.linspace(*reach, 81), name="x")
    curves = groups[["group", "mean", "sd"]].merge(grid, "cross")
    curves["density"] = np.exp(-(((curves.x - curves["mean"]) / curves.sd) ** 2) / 2) / curves.sd
    colours = colour("group", groups["group"])
    x = alt.X("x:Q", title=_in_sds(groups["group"].iloc[0]), scale=alt.Scale(nice=False))
    areas = alt.Chart(curves).mark_area(opacity=0.14, line=True)
    means = alt.Chart(groups).mark_rule(strokeDash=[4, 3], strokeWidth=1.5)
    return layered(
        areas.encode(x, alt.Y("density:Q", stack=None, axis=None), color=colours),
        means.encode(x=alt.X("mean:Q"), color=colours, tooltip=tooltips(groups)),
        height=240,
    )


def mean_chart(groups: pd.DataFrame) -> Chart:
    rows, title = first_rows(groups.astype({"group": str}), _in_sds(groups["group"].iloc[0]))
    return dots(rows, "group", "mean", title, reference=0)


def coefficient_chart(coefficients: pd.DataFrame) -> Chart:
    rows, title = first_rows(coefficients, "Difference in the trait, in SDs, for one unit")
    return dots(rows, "term", "estimate", title, reference=0)


def path_chart(change: core.Change) -> Chart:
    """The mean at each wave, by arm if there are two."""
    paths = change.paths.astype({"wave": str, "arm": str})
    arms = {str(change.control): "Control", str(change.treated): "Treated"}
    paths["arm"] = paths["arm"].map(arms).fillna("Everyone")
    order = list(paths["wave"].unique())
    x = alt.X("wave:O", sort=order, title="Wave", axis=alt.Axis(labelAngle=0))
    y = alt.Y("mean:Q", title="Mean of the trait, in SDs")
    colours = colour("arm", paths["arm"], (theme.ACCENT, theme.WARNING))
    return layered(rule(y=0), *banded_line(paths, x, y, colours, size=70), height=260)


def item_effect_chart(effects: pd.DataFrame, overall: float) -> Chart:
    """A forest of the items' own effects, round the effect on the trait."""
    furthest = effects.loc[(effects["estimate"] - overall).abs().sort_values().index[::-1]]
    rows, title = first_rows(furthest, "Each item's effect, in control SDs", "furthest out")
    kinds = {False: "Like the rest", True: "Stands out"}
    rows = rows.sort_values("estimate", ascending=False).assign(kind=rows["stands_out"].map(kinds))
    colours = colour("kind", kinds.values(), (theme.ACCENT, theme.WARNING))
    shown = rows[["item", "estimate", "low", "high", "kind"]]
    forest = dots(shown, "item", "estimate", title, colours)
    forest.layer.append(rule(x=overall))
    return forest


def invariance_chart(result: core.Invariance) -> Chart:
    items = result.items.dropna(subset="signed").sort_values("unsigned", ascending=False)
    rows, title = first_rows(items, f"Points gained by group {result.focal}", "largest")
    kinds = {False: "Not flagged", True: "Flagged"}
    rows = rows.assign(kind=rows["flagged"].map(kinds))[["item", "signed", "p_holm", "kind"]]
    colours = colour("kind", kinds.values(), (theme.ACCENT, theme.WARNING))
    rows = rows.sort_values(["kind", "signed"], ascending=[False, True])  # the flagged on top
    return dots(rows, "item", "signed", title, colours, reference=0, pick=True)


def expected_score_chart(result: core.Invariance, item: object) -> Chart:
    curves = result.curves(item).astype({"group": str})
    y = alt.Y("expected:Q", title="Expected score", scale=alt.Scale(zero=False))
    lines = alt.Chart(curves, height=260).mark_line(strokeWidth=2.5)
    return lines.encode(alt.X("theta:Q", title="Trait θ"), y, colour("group", curves["group"]))


def _in_sds(first: object) -> str:
    return f"The trait, in SDs of group {first}"
