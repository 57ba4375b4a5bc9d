"""Charts of a table's raw contents: which scores were given, and which cells are empty."""

import altair as alt
import numpy as np
import pandas as pd

from ... import core
from ...core.prepare.columns import as_text
from .parts import Chart, colour, dots, histogram, rows_height, tooltips

MOST_ITEMS = 80
_MOST_SCORES = 12
_BINS = 40


def value_count_chart(responses: core.Responses) -> Chart:
    """Each item's share of each score; or, with many items or scores, all items together."""
    counts = responses.value_counts
    if len(responses.values) > _MOST_SCORES or responses.n_items > MOST_ITEMS:
        return _spread(counts["resp"], counts["count"], "Score", "responses")
    counts = counts.assign(
        item=as_text(pd.Index(counts["item"])),
        share=counts["count"] / counts.groupby("item")["count"].transform("sum"),
    )
    scale = alt.Scale(scheme=alt.SchemeParams("viridis", extent=[0.25, 0.95]))
    return _shares(counts, "resp", alt.Color("resp:O", scale=scale, title="Score"))


def option_share_chart(shares: pd.DataFrame) -> Chart:
    """The first items' shares of each option."""
    shown = shares[shares["item"].isin(shares["item"].unique()[:MOST_ITEMS])]
    shown = shown.assign(**{name: as_text(pd.Index(shown[name])) for name in ("item", "option")})
    return _shares(shown, "option", colour("option", sorted(shown["option"])).title("Option"))


def _shares(counts: pd.DataFrame, part: str, colours: alt.Color) -> Chart:
    axis = alt.Axis(labelLimit=160, ticks=False, domain=False)
    many = counts[part].nunique() > _MOST_SCORES
    return (
        alt.Chart(counts, height=rows_height(counts["item"].nunique()))
        .mark_bar()
        .encode(
            y=alt.Y("item:N", sort=list(counts["item"].unique()), title="Item", axis=axis),
            x=alt.X("share:Q", stack="normalize", title="Share of the item's responses"),
            color=colours.legend(None if many else alt.Legend(orient="top")),
            order=alt.Order(f"{part}:O"),
            tooltip=tooltips(counts),
        )
    )


def missing_chart(result: core.Missingness) -> Chart:
    """The share missing on each item; or, with many items, how those shares are spread."""
    percents = 100 * result.items["share_missing"]
    if len(result.items) > MOST_ITEMS:
        return _spread(percents, np.ones(len(percents)), "Missing (%)", "items")
    frame = result.items[["item", "answered", "missing"]].assign(percent=percents)
    return dots(frame, "item", "percent", "Missing (%)", reference=0, label_title="Item")


def answered_chart(result: core.Missingness) -> Chart:
    return _spread(result.people["answered"], result.people["people"], "Items answered", "people")


def _spread(values: pd.Series, weights: pd.Series | np.ndarray, title: str, unit: str) -> Chart:
    """A bar for each whole value if they are few, and otherwise for each bin."""
    low, high = values.min(), values.max()
    whole = not (values % 1).any() and high - low <= 3 * _BINS
    bins = np.arange(low - 0.5, high + 1) if whole else _BINS
    heights, edges = np.histogram(values, bins, weights=weights)
    bars = pd.DataFrame({"value": (edges[:-1] + edges[1:]) / 2, unit: heights})
    return histogram(bars, unit, title, "value", 0.9 * (edges[1] - edges[0]))
