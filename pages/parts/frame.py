"""What surrounds every page: the menu, the title, the open table, and errors as messages."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import streamlit as st

from ...core import Choices
from ...core.errors import DataError, Unsuitable
from ...data.irw import text
from ...data.store import TableInfo
from ...views import sections
from ...views.blocks import Action, Link
from ...views.sections import SECTIONS
from ...views.text import escape, shorten
from ...views.view import Subject
from ...views.wording import choices as wording
from . import controls, link, menu, screen, share, sign_in, widgets, work
from .screen import CHOICES_FOLD, show

_CSS, _LOGO, _ICON = (
    Path(__file__).with_name(name).read_text() for name in ("style.css", "logo.svg", "icon.svg")
)


def run() -> None:
    """Draw the page in the address, inside the frame."""
    page = st.navigation(menu.pages(), position="hidden")
    name = page.url_path or link.HOME
    st.set_page_config(f"{page.title} · ItemLens", _ICON, "wide", initial_sidebar_state=230)
    st.html(f"<style>{_CSS}</style>")
    st.logo(_LOGO, size="large")
    if not sign_in.admit():
        return
    link.arrive(name)
    if (name, link.view().get("tab")) == ("models", ["dif"]):  # where DIF was in 0.1.0
        st.switch_page(link.page("groups"), query_params=link.query() | {"test": ["mantel"]})
    menu.draw()
    sign_in.offer_exit()
    with screen.showing(name) as view:
        with st.container(key="title", horizontal=True, vertical_alignment="center"):
            st.title(page.title, anchor=False, width="content")
            beside_title = st.container(key="table-name")
            if link.can_undo():
                st.button("Undo", icon=":material/undo:", on_click=link.undo, type="tertiary")
            share.draw(name)
        with view.attempt():
            if name not in SECTIONS:
                import_module(f"..{name}", __package__).draw()
            elif not SECTIONS[name].example or open_table(name_in=beside_title):
                sections.draw(name, view)


def open_table(example: str | None = None, name_in: Any = None) -> Subject | None:
    """Load the table in the link, and draw its name and the controls of the Analysis."""
    analysis = link.analysis()
    if analysis is None:
        st.info("No table is open. Pick one on Browse, or upload your own.", icon=":material/info:")
        with show.group("row"):
            show.offer(example)
            show.add(Link("browse", "Browse"), Link("upload", "Upload"))
        return None
    info = show.session.info(analysis)
    followed = st.session_state.setdefault("frame.renames", {})  # the link forgets the old name
    if info.name.lower() != analysis.table.lower():
        followed[info.name, info.version] = info.notices
    analysis = replace(analysis, table=info.name, version=info.version)
    if info.origin == "irw" and analysis != link.analysis():
        link.pin(analysis)  # a link to "the latest" would one day open other rows
    show.warning(*followed.get((info.name, info.version), info.notices))
    heading = st.container(gap="xsmall")
    if info.origin == "irw":
        with st.sidebar:  # where its coming and going moves nothing
            _follow(info)
    try:
        subject = Subject(analysis, info, show.session.responses(analysis))
    except (DataError, Unsuitable):
        if analysis.choices != info.choices:
            how = "without these choices" if info.choices == Choices() else "as it was uploaded"
            with heading:
                show.add(Action(f"Open the table {how}", {"choices": info.choices}))
        raise
    show.open(subject)
    with name_in or heading:
        _name(subject)
    with heading:
        _choices(subject)
    return subject


def _follow(info: TableInfo) -> None:
    """Have the catalogue and the wording fetched meanwhile, and draw again when that has come."""
    from ...data.irw import refresh  # importing requests would slow the first page

    refresh.in_background()
    if (attempt := text.in_background(info)).running:
        work.rerun_after(attempt)


def _name(subject: Subject) -> None:
    title, sizes = escape(shorten(subject.info.title, 120)), wording.sizes(subject.responses)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{title}** &ensp; :gray[{sizes}]", width="stretch")
        if subject.analysis.choices != subject.info.choices:
            first = {"choices": subject.info.choices}
            look: Any = {"icon": ":material/restart_alt:", "type": "tertiary", "size": "small"}
            st.button("Reset all choices", on_click=link.change, kwargs=first, **look)


def _choices(subject: Subject) -> None:
    made = wording.describe(subject.analysis.choices, subject.info.choices)
    label = escape(f"Choices: {' · '.join(made or ['all people and items, as recorded'])}")
    if (fold := widgets.fold(label, "tune", CHOICES_FOLD)).open:
        with fold, show.attempt():
            controls.draw(subject)
