"""Charts of a table's scales: the correlation map, loadings and subscores."""

import altair as alt
import pandas as pd

from ... import core
from ...core.prepare.columns import as_text
from .. import theme
from .parts import Chart, dots, heat_map

MOST_ITEMS = 80


def scale_map(matrix: pd.DataFrame, described: core.ScaleDescription) -> Chart:
    """Correlations between items in scale order, with a frame round each scale."""
    items = _clearest(described.items)
    cells = _cells(matrix.loc[items["item"], items["item"]], "other", "r")
    cells = cells[cells["item"] != cells["other"]]
    order = list(as_text(pd.Index(items["item"])))
    names = items.assign(item=order).groupby("scale", sort=False)["item"]
    ends = names.agg(first="first", last="last").reset_index()
    shared = alt.Scale(domain=order)
    frames = alt.Chart(ends).mark_rect(filled=False, stroke=theme.INK, strokeWidth=1.2)
    frames = frames.encode(
        x=alt.X("first:N", scale=shared, bandPosition=0),
        x2=alt.X2("last:N", bandPosition=1),
        y=alt.Y("first:N", scale=shared, bandPosition=0),
        y2=alt.Y2("last:N", bandPosition=1),
    )
    colours = heat_map(cells, "other", "item", "r", "r")
    return colours.properties(height=alt.Step(min(26, 420 / len(order)))) + frames


def loading_chart(loadings: pd.DataFrame) -> Chart:
    """Items by factors, with the items grouped by the factor that each loads on most."""
    sizes = loadings.abs().fillna(0)
    ranks = pd.DataFrame({"scale": sizes.to_numpy().argmax(1), "loading": sizes.max(axis=1)})
    rows = _clearest(ranks).sort_values(["scale", "loading"], ascending=[True, False])
    cells = _cells(loadings.loc[rows.index], "factor", "loading")
    colours = heat_map(cells, "factor", "item", "loading", "Loading", (-1.5, 1.5))
    colours.encoding.color.legend = None  # pale, so that the figures can be read
    colours.height = alt.Step(18)
    colours.encoding.x.axis = alt.Axis(orient="top", labelAngle=0, ticks=False, domain=False)
    figures = colours.mark_text(fontSize=11).encode(
        text=alt.Text("loading:Q", format=".2f"), color=alt.ColorValue(theme.INK)
    )
    salient = figures.transform_filter("abs(datum.loading) >= 0.3")
    return colours + salient


def subscore_chart(described: core.ScaleDescription) -> Chart:
    sources = {"prmse_subscore": "The subscore", "prmse_total": "The total"}
    rows = described.scales.rename(columns=sources).melt(
        "scale", [*sources.values()], "from", "prmse"
    )
    palette = alt.Scale(range=[theme.ACCENT, theme.MUTED])
    colour = alt.Color("from:N", scale=palette, title="Predicted from", legend={"orient": "top"})
    title = "Share of the scale's true variance that is predicted (PRMSE)"
    return dots(rows, "scale", "prmse", title, colour)


def _clearest(items: pd.DataFrame) -> pd.DataFrame:
    """All the items, or if they are many, those that load most on each scale."""
    scales = items["loading"].abs().fillna(0).groupby(items["scale"], dropna=False)
    place = scales.rank(method="first", ascending=False)
    return items[place.rank(method="first") <= MOST_ITEMS]


def _cells(matrix: pd.DataFrame, column: str, value: str) -> pd.DataFrame:
    named = matrix.set_axis(as_text(matrix.index)).set_axis(as_text(matrix.columns), axis=1)
    return named.stack().rename_axis(["item", column]).rename(value).reset_index()
