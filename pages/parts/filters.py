"""The search box and filters over the tables on offer. Their values live in the link."""

import math

import pandas as pd
import streamlit as st

from ...data import listing, settings
from ...data.irw import catalogue, refresh
from ...views.wording import catalogue as wording
from . import link, widgets
from .screen import show
from .work import rerun_after

# Each range's name in the link, and the stops of its slider.
_RANGES = {
    "persons": (
        "n_people",
        (50, 100, 200, 500, 1000, 2000, 5000, 10_000, 50_000, 100_000, 500_000),
    ),
    "items": ("n_items", (2, 3, 5, 8, 10, 15, 20, 30, 40, 50, 75, 100, 200, 500, 1000)),
    "categories": ("n_categories", (2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)),
    "density": ("density", (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 1, 2)),
}
NAMES = ("q", *(name for name, _ in _RANGES.values()), *listing.FACETS)


def draw() -> tuple[pd.DataFrame, listing.Listing]:
    """Draw the search, the filters and any network trouble; return the matches and the whole."""
    connection()
    tables = listing.current()
    text = show.field(
        "Search the tables",
        "q",
        type="search",
        live="200ms",
        placeholder="Search by name, description or construct",
        label_visibility="collapsed",
    )
    used = [name for name in NAMES[1:] if name in link.view()]
    label = f"Filters ({len(used)} in use)" if used else "Filters"
    with st.expander(label, icon=":material/filter_list:", key="filters"):
        with show.grid(4, 190):
            ranges = {column: _range(column) for column in _RANGES}
            facets = {name: _facet(name, tables.options[name]) for name in listing.FACETS}
        cleared = dict.fromkeys(NAMES)
        st.button("Clear", on_click=link.set_view, kwargs=cleared, disabled=not (used or text))
    return tables.search(listing.Filters(text, ranges, facets)), tables


def connection() -> bool:
    """Have the catalogue fetched, and say what is in the way. Returns whether it is awaited."""
    state = refresh.in_background()
    fetching = state.running  # read first: a fetch that ends just now is then still followed
    have = catalogue.saved_at() is not None
    offline, awaited = settings.current().offline, fetching and not have
    with st.container():  # always there, so that the search box keeps its place and its focus
        why = wording.connection(
            offline=offline, problem=state.problem, fetching=fetching, have_catalogue=have
        )
        show.note(why)
        if awaited:
            rerun_after(state)
    return awaited


def _facet(name: str, counts: dict[str, int]) -> tuple[str, ...]:
    options = {value: f"{value} ({tables:,})" for value, tables in counts.items()}
    chosen = show.several(wording.LABELS[name], options, name, placeholder="Any", select_all=False)
    return tuple(chosen)


def _range(column: str) -> tuple[float, float]:
    name, stops = _RANGES[column]
    value = show.read(name, listing.read_range, listing.ANY, "any")

    def write(chosen: tuple[float, float]) -> None:
        link.set_view(**{name: None if chosen == listing.ANY else listing.write_range(chosen)})

    widgets.bound(
        st.select_slider,
        wording.LABELS[column],
        sorted({*stops, *listing.ANY, *value}),
        format_func=lambda stop: "any" if stop == math.inf else f"{stop:,.10g}",
        key=f"view.{name}",
        value=value,
        write=write,
    )
    return value
