"""The way in: what ItemLens does, examples to start from, and the IRW's catalogue."""

import zlib
from typing import Any
from urllib.parse import quote

import pandas as pd
import streamlit as st

from ..core.errors import ItemLensError
from ..data import examples, listing
from ..data.analysis import Analysis
from ..views import export
from ..views.charts import catalogue as charts
from ..views.text import UNDEFINED, escape
from ..views.wording import catalogue as wording
from .parts import filters, link, work
from .parts.screen import show

_MOST_ROWS = 300
_ROW_HEIGHT = 62  # over 4 rem, where a cell's text starts to wrap
_WANTED = "browse.wanted"  # the table to open, and the last run of the page that wanted it


def draw() -> None:
    show.answer(wording.PURPOSE, wording.SCOPE)
    _starts()

    show.heading("Find a table")
    found, everything = filters.draw()
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(width="stretch"):
            show.text(wording.matches(found, len(everything.tables)))
        order = show.select(
            "Sort by", wording.ORDERS, "sort", label_visibility="collapsed", width=230
        )
    opening = st.container()
    if len(found):
        found = listing.ordered(found, order) if order else found
        _matches(found, order)
        asked = found[found["ref"].isin(link.view().get("card", []))]
        chosen = (asked if len(asked) else found).iloc[0]
        left, right = st.columns(2, gap="medium")
        with left:
            _card(chosen)
        if len(points := charts.size_points(found, chosen["ref"])):
            with right:
                alt = "Tables by their numbers of people and items"
                show.chart(charts.size_chart, points, alt=alt, pick=_card_of)
    show.method(wording.METHOD)
    with opening:
        _open_wanted()


def _card_of(point: dict[str, Any]) -> dict[str, Any]:
    return {"card": point["ref"]} if point else {}


def _starts() -> None:
    """A card for each question, whose button opens an example on the page that answers it."""
    with st.grid(len(wording.STARTS), min_column_width=200, border=True):
        for start in wording.STARTS:
            info = examples.every()[start.table].info
            with st.container(gap="xsmall", height="stretch"):
                show.label(start.question)
                show.note(f"{info.title}: {info.persons:,} people, {info.items} items.")
                st.space("stretch")
                first = start is wording.STARTS[0]
                label = escape(start.button)
                if st.button(label, type="primary" if first else "secondary", width="stretch"):
                    link.go(start.page, analysis=Analysis(start.table))


def _matches(found: pd.DataFrame, order: str) -> None:
    """The list. A row's button opens its table, and a click elsewhere on it shows its card.

    A click on a heading selects its column. That sorts every match here, and stops the browser
    from sorting only the rows that it was sent.
    """
    shown = found.head(_MOST_ROWS)
    refs = list(shown["ref"])
    # A click gives only a row number, so a different list must be a different widget.
    key = f"matches.{order}.{zlib.crc32(' '.join(refs).encode())}"

    def show_card() -> None:
        for row, _ in st.session_state[key]["selection"]["cells"]:
            link.set_view(card=refs[row])
        for name in st.session_state[key]["selection"]["columns"]:
            ways = [way for way in wording.ORDERS if way.lstrip("-") == name and way != order]
            link.set_view(**{"sort": ways[0], "card": None} if ways else {})

    whole = ("persons", "items", "categories", "responses")
    columns: dict[str, Any] = {
        **wording.LABELS,
        "open": st.column_config.ButtonColumn("", width=70, pinned=True, key=f"{key}.open"),
        "name": st.column_config.TextColumn("Table", width=210),
        "description": st.column_config.TextColumn("Description", width=360),
        "place": st.column_config.TextColumn("Where", width=95),
        "density": st.column_config.NumberColumn("Density", format="%.2f"),
        **{c: st.column_config.NumberColumn(wording.LABELS[c], format="%,d") for c in whole},
    }
    st.dataframe(
        listing.for_display(shown).assign(open="Open"),
        column_order=["open", *listing.SHOWN],
        column_config=columns,
        hide_index=True,
        height=min(_ROW_HEIGHT * len(shown) + 38, 410),
        row_height=_ROW_HEIGHT,
        placeholder=UNDEFINED,
        key=key,
        on_select=show_card,
        selection_mode=["single-cell", "single-column"],
        alt="Tables that match",
    )
    if click := st.session_state.get(f"{key}.open"):
        _want(refs[click["row"]])
    with st.container(horizontal=True, vertical_alignment="center"):
        show.download("CSV", lambda: export.to_csv(listing.for_display(found)), "tables.csv")
        more = f"The first {_MOST_ROWS} are listed. " if len(found) > _MOST_ROWS else ""
        show.note(f"{more}Click a heading to sort them all, and a row or a dot for its details.")


def _card(table: pd.Series) -> None:
    """What a table is, whom to cite for it, and on what terms it may be used."""
    info = listing.describe(table["ref"])
    if info is None:
        return
    example = examples.every()[info.name] if info.origin == "example" else None
    with st.container(border=True, gap="xsmall", key="card"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{escape(info.name)}**", width="stretch")
            st.button("Open this table", type="primary", on_click=_want, args=(table["ref"],))
        show.note(wording.sizes(table))
        show.text(info.description)
        facts = {
            "Good for": example.good_for if example else "",
            "Source": info.source if example else "",
            "Reference": info.citation,
            "Found via": info.via,
            "Licence": info.licence or "None listed",
        }
        for label, fact in facts.items():
            if fact:
                st.markdown(f":gray[{label}:] {escape(fact)}")
        for note in info.notes:
            st.info(escape(note), icon=":material/sticky_note_2:")
        show.note(wording.OWN_COPY if example else wording.CITE_IRW)
        with st.container(horizontal=True):
            if info.doi:
                address = f"https://doi.org/{quote(info.doi)}"
                st.link_button("DOI", address, icon=":material/open_in_new:", size="small")
            if info.url:
                label = "Source" if example else "The IRW's page"
                st.link_button(label, info.url, icon=":material/open_in_new:", size="small")
            if info.bibtex:
                with st.popover("BibTeX", size="small"):
                    st.code(info.bibtex, language=None, wrap_lines=True)


def _want(ref: str) -> None:
    tab = work.session().visitor
    tab.cancelled.clear()
    st.session_state[_WANTED] = ref, tab.runs


def _open_wanted() -> None:
    """Download here, so that a refusal leaves the list in view and the link names a release.

    The wish outlasts Cancel, for "Start again", but not a visit to another page.
    """
    (ref, last), runs = st.session_state.pop(_WANTED, ("", 0)), work.session().visitor.runs
    if not ref or runs > last + 1:
        return
    st.session_state[_WANTED] = ref, runs
    with show.attempt():
        try:
            info = show.session.info(Analysis.named(ref))
        except ItemLensError:
            del st.session_state[_WANTED]
            raise
        del st.session_state[_WANTED]
        link.go("overview", Analysis(info.name, info.version if info.origin == "irw" else ""))
