"""Charts of single items: their curves, their options, and where they stand among the rest."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from ... import core
from ...core.classical.curves import Shape
from ...core.significance import Z95
from .. import theme
from ..wording import items as wording
from ..wording.terms import Terms
from .labels import item_labels
from .parts import (
    LEGEND,
    Chart,
    banded_line,
    colour,
    dots,
    either,
    family,
    first_rows,
    interval_dots,
    layered,
    rule,
)

MOST_CURVES = 200
MOST_LABELS = 15
_HEIGHT = 400
_SHAPE_COLOURS = dict(zip(wording.SHAPES.values(), theme.CATEGORIES[1:], strict=False))


def review_chart(ranked: pd.DataFrame, terms: Terms) -> Chart:
    """Difficulty against item-rest, with the flagged items marked. Items can be clicked."""
    table = ranked[["item", "difficulty", "item_rest", "low", "high", "why"]]
    table = table.assign(status=table.why.ne("").map({True: "Flagged", False: "No flag"}))
    table = table.rename(columns={"difficulty": terms.mean})
    named = table[table.why != ""] if len(table) > MOST_LABELS else table
    title = f"{terms.mean.capitalize()} ({terms.mean_ends})"
    x = alt.X(f"{terms.mean}:Q", title=title, scale=alt.Scale(domain=[0, 1]))
    y = alt.Y("item_rest:Q", title="Item-rest correlation")
    colours = colour("status", ("No flag", "Flagged"), (theme.ACCENT, theme.WARNING))
    crowded = len(table) > MOST_CURVES
    bars, points = interval_dots(table, x, y, colours, size=20 if crowded else 80, cursor="pointer")
    span = max(table.high.max(), 0) - min(table.low.min(), 0)
    bars = bars.mark_rule(opacity=0.1) if crowded else bars
    labels = item_labels(named.head(MOST_LABELS), terms.mean, "item_rest", (1, span), _HEIGHT)
    return layered(rule(y=0), bars, *labels, points, height=_HEIGHT, pick="item")


def curve_chart(
    curves: core.ItemCurves,
    item: str,
    shapes: Sequence[Shape],
    minimum: int | None,
    titles: tuple[str, str],
    height: int = 380,
) -> alt.LayerChart:
    """One item's observed means, with intervals, under the fitted shapes."""
    one = curves.of(item)
    x, y = _score_axis(titles[0]), _response_axis(titles[1])
    # An unseen bar keeps the whole response scale in view; a straight line may still run off it.
    whole = pd.DataFrame({"low": one.groups.lowest, "high": one.groups.highest})
    unseen = alt.Chart(whole).mark_rule(opacity=0).encode(y=alt.Y("low:Q"), y2=alt.Y2("high:Q"))
    layers = [unseen, *interval_dots(one.points(minimum).drop(columns="item"), x, y)]
    if shapes:
        fits = pd.concat(one.fitted(shape) for shape in shapes)
        fits["shape"] = fits["shape"].map(wording.SHAPES)
        names = [wording.SHAPES[shape] for shape in shapes]
        legend = LEGEND if len(shapes) > 1 or height > 300 else None
        colours = colour("shape", names, [_SHAPE_COLOURS[name] for name in names], legend)
        layers.append(alt.Chart(fits).mark_line(strokeWidth=2.5).encode(x=x, y=y, color=colours))
    return layered(*layers, height=height)


def family_table(
    curves: core.ItemCurves, highlighted: Sequence[str], shape: Shape | None, minimum: int | None
) -> pd.DataFrame:
    """The curves of up to 200 items, the highlighted among them; observed if there is no shape."""
    shown = curves.of(*list(dict.fromkeys([*highlighted, *curves.items]))[:MOST_CURVES])
    if shape:
        return shown.fitted(shape)
    # Past a hundred points a curve, finer detail would only weigh down the page.
    floor = curves.n // 100 if curves.groups.scores.shape[1] > 100 else 1
    return shown.points(max(minimum or curves.thin, floor))


def family_chart(table: pd.DataFrame, highlighted: Sequence[str], titles: tuple[str, str]) -> Chart:
    x, y = _score_axis(titles[0]), _response_axis(titles[1])
    return family(table[["item", "score", "mean"]], x, y, highlighted, 420)


def logistic_chart(curves: core.ItemCurves) -> Chart:
    fits = curves.logistic.dropna()
    across, up = Z95 * fits.intercept_se, Z95 * fits.slope_se
    fits = fits.assign(low=fits.slope - up, high=fits.slope + up)
    wide = fits.assign(left=fits.intercept - across, right=fits.intercept + across)
    x = alt.X("intercept:Q", title="Intercept: log odds at the mean score")
    y = alt.Y("slope:Q", title="Slope: log odds per point")
    bars = alt.Chart(wide).mark_rule(color=theme.ACCENT, opacity=0.4)
    layers = [
        bars.encode(x=alt.X("left:Q"), x2=alt.X2("right:Q"), y=y),
        *interval_dots(fits, x, y, size=70),
    ]
    if len(fits) <= 45:
        spans = wide.right.max() - wide.left.min(), fits.high.max() - min(fits.low.min(), 0)
        layers += item_labels(fits, "intercept", "slope", spans, _HEIGHT)
    return layered(*layers, height=_HEIGHT)


def scalability_chart(result: core.Mokken) -> Chart:
    items = result.items[["item", "h", "violations", "crit"]].sort_values("h")
    lowest, title = first_rows(items, "H, with a line at 0.3, the usual floor", "lowest")
    return dots(lowest, "item", "h", title, reference=0.3)


def option_chart(curves: pd.DataFrame, options: pd.DataFrame) -> Chart:
    """Each option's curve, given the item's rows of the option table. The key is drawn thicker."""
    is_key = curves.option.isin(options.option[options.key])
    names = curves.option.astype(str)
    table = curves.assign(option=names.mask(is_key, names + " (key)"), key=is_key)
    y = alt.Y("share:Q", title="Share choosing the option", axis=alt.Axis(format="%"))
    colours = colour("option", table.option)
    band, line, points = banded_line(table, _score_axis("Rest score"), y, colours, size=45)
    return layered(band, line.encode(strokeWidth=either("datum.key", 4, 1.8)), points, height=380)


def _score_axis(title: str) -> alt.X:
    scale = alt.Scale(zero=False, nice=False, padding=14)
    return alt.X("score:Q", title=title, scale=scale, axis=alt.Axis(tickCount=7, grid=False))


def _response_axis(title: str) -> alt.Y:
    return alt.Y("mean:Q", title=title, scale=alt.Scale(zero=False, nice=False, padding=10))
