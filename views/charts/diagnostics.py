"""Charts of misfit: of items, of people, of pairs and between groups."""

import altair as alt
import pandas as pd

from ... import core
from ...core.diagnostics.dif import DELTA_LIMITS, SMD_LIMITS
from ...core.diagnostics.item_fit import NOTABLE_RMSD
from .. import theme
from ..wording import diagnostics as wording
from .models import curve_chart, score_title
from .parts import (
    MOST_ROWS,
    Chart,
    banded_line,
    colour,
    dots,
    first_rows,
    heat_map,
    histogram,
    layered,
)

MOST_ITEMS = 20
_SEVERITY = [theme.ACCENT, theme.CATEGORIES[1], theme.WARNING]


def item_fit_chart(result: core.ItemFit) -> Chart:
    """The worst items' RMSD. They can be clicked."""
    table = wording.item_fit_table(result)[["item", "verdict", "rmsd", "p_holm", "infit"]]
    table = table.assign(verdict=table["verdict"].map(wording.VERDICTS))
    rows, title = first_rows(table, "RMSD", "worst", MOST_ITEMS)
    colours = colour("verdict", wording.VERDICTS.values(), _SEVERITY)
    return dots(rows, "item", "rmsd", title, colours, reference=NOTABLE_RMSD, pick=True)


def misfit_chart(result: core.ItemFit, item: object, trait: str) -> Chart:
    categories = result.observed.fit.design.width > 2
    return curve_chart(result.observed, item, categories, trait, height=380)


def person_fit_chart(result: core.PersonFit) -> Chart:
    bins = result.distribution
    bins = bins[["people", "normal"]].assign(lz=(bins["from"] + bins["to"]) / 2)
    title = "lz*: low is an unlikely pattern (line: a standard normal)"
    normal = alt.Chart(bins).encode(alt.X("lz:Q"), alt.Y("normal:Q"))
    line = normal.mark_line(color=theme.INK, strokeWidth=1.5, interpolate="monotone")
    return histogram(bins, "people", title, "lz", 0.23) + line


def q3_chart(result: core.Dependence) -> Chart:
    """Q3 above its mean, among at most 60 items: those of the most dependent pairs."""
    pairs = result.pairs.drop(columns="dependent")
    shown = pd.unique(pairs[["item_a", "item_b"]].head(MOST_ROWS**2).to_numpy().ravel())[:MOST_ROWS]
    pairs = pairs[pairs["item_a"].isin(shown) & pairs["item_b"].isin(shown)]
    both = pd.concat([pairs, pairs.rename(columns={"item_a": "item_b", "item_b": "item_a"})])
    both = both.astype({"item_a": object, "item_b": object})
    order = list(result.items[result.items.isin(shown)])
    reach = max(pairs["excess"].abs().max(), 0.3)
    chart = heat_map(both, "item_a", "item_b", "excess", "Q3 − mean", (-reach, reach))
    chart.encoding.x["sort"] = chart.encoding.y["sort"] = order
    return chart


def dif_chart(result: core.Dif) -> Chart:
    """The size of DIF with its 95% interval, for the items with the most. They can be clicked."""
    size = wording.dif_size(result)
    interval = (f"{size}_low", f"{size}_high")
    name, limit = ("MH delta", DELTA_LIMITS[0]) if size == "delta" else ("SMD", SMD_LIMITS[0])
    table = wording.dif_table(result).dropna(subset=[size, "p"])
    columns = ["item", "ets_class", size, *interval, "p_holm"]
    rows, title = first_rows(table[columns], name, "largest", MOST_ITEMS)
    rows = rows.assign(ets_class=rows["ets_class"].map(wording.CLASSES)).sort_values(size)
    colours = colour("ets_class", wording.CLASSES.values(), _SEVERITY)
    chart = dots(rows, "item", size, title, colours, interval=interval, reference=0, pick=True)
    negligible = alt.Chart(pd.DataFrame({"low": [-limit], "high": [limit]}))
    band = negligible.mark_rect(color=theme.MUTED, opacity=0.12)
    chart.layer.insert(0, band.encode(alt.X("low:Q"), alt.X2("high:Q")))
    return chart


def group_curves_chart(result: core.Dif, item: object, trait: str) -> Chart:
    matched = trait if result.match == "ability" else "Sum score"
    x = alt.X("match:Q", title=matched, scale=alt.Scale(zero=False, nice=False, padding=14))
    y = alt.Y("value:Q", title=score_title(result.fit), scale=alt.Scale(zero=False))
    colours = colour("group", (result.reference, result.focal))
    return layered(*banded_line(result.curves(item), x, y, colours), height=340)
