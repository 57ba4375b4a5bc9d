"""The controls of the Analysis: which items and people, and how they are scored."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Literal

import pandas as pd
import streamlit as st

from ... import core
from ...core.names import short_names
from ...core.prepare.choices import spell_ends
from ...core.screening.outline import with_stem
from ...data import tables
from ...data.uploads import keys
from ...views.text import count, escape, shorten
from ...views.view import Subject
from . import link, widgets
from .screen import show

Labels = Sequence[str]
BLANKS: dict[Literal["missing", "wrong"], str] = {"missing": "Not administered", "wrong": "Wrong"}
_MOST_CHIPS = 300
_PROBLEM = "controls.problem"
_TYPED = "controls.typed"  # a key that is not applied, and the choices it was typed under


def draw(table: Subject) -> None:
    info, choices = table.info, table.analysis.choices
    outline, first = outline_of(table), info.choices
    if problem := st.session_state.pop(_PROBLEM, None):
        show.warning(problem)
    with show.grid(3, 240):
        with st.container():
            _items(outline, choices)
        with st.container():
            _scoring(outline, choices)
            if table.responses.rt is not None:
                label, more = "Set aside responses under this % of the median time", {"step": 5}
                field("rapid", choices.rapid, st.number_input, label, 1, 99, **more)
            _key(outline, info.item_order or outline.items, choices, first)
        with st.container():
            _people(table, outline, choices)


def outline_of(table: Subject) -> core.Outline:
    info = table.info
    return show.compute(_outline, info.name, info.version, info.digest, doing="Listing the choices")


def _outline(name: str, version: str, _digest: str) -> core.Outline:
    return core.outline(tables.rows(name, version))


def _items(outline: core.Outline, choices: core.Choices) -> None:
    def keep_group(group: str | None) -> None:
        if not group:
            return
        members = outline.item_groups.get(group) or with_stem(outline.items, group)
        if members := members or tuple(item for item in outline.items if item.startswith(group)):
            link.change(items=(*(choices.items or ()), *members))
        else:
            st.session_state[_PROBLEM] = f"No item's name starts with “{shorten(group)}”."

    named = choices.resolved(outline.items)
    _some("Keep only these items", outline.items, "items", named.items or (), "All items")
    widgets.bound(
        st.selectbox,
        "Keep a group as well as these" if choices.items else "Keep a group of items",
        list(outline.item_groups),
        key="controls.group",
        value=None,
        write=keep_group,
        placeholder="Pick one, or type how names start",
        accept_new_options=True,
    )
    _some("Drop items", outline.items, "drop", named.drop)
    _some("Reverse items", outline.items, "reverse", named.reverse)
    about = (
        "They set what a mark is out of, and a reversed score, which is low + high − score. State "
        "them if nobody reached one. For several scales, write “1..6; Q7,Q8=0..10”."
    )
    more = {"placeholder": "As in the responses, or type 1..6", "help": about}
    field("ends", spell_ends(choices.ends), st.text_input, "Lowest and highest scores", **more)


def _scoring(outline: core.Outline, choices: core.Choices) -> None:
    codes = tuple(dict.fromkeys([*outline.values, *choices.missing]))
    _some("Codes that mean missing", codes, "missing", choices.missing, accept_new_options=True)
    more = {"format_func": BLANKS.get, "required": True}
    field("blanks", choices.blanks, st.segmented_control, "A blank response is", BLANKS, **more)


def _key(outline: core.Outline, order: Labels, choices: core.Choices, first: core.Choices) -> None:
    """A key that names its items applies at once. One that relies on their order is shown first."""

    def read(text: str) -> keys.Key:
        key = keys.match_key(text, order, outline.options) if text.strip() else {}
        stored = set(outline.items)  # a column of blanks has a place in the order, but no rows
        return {item: options for item, options in key.items() if item in stored}

    def apply(text: str) -> None:
        link.change(key=dict(first.key) | read(text))
        del st.session_state[_TYPED]

    def typed(text: str) -> None:
        st.session_state[_TYPED] = text, choices
        if "=" in text or not text.strip():
            with suppress(core.DataError):  # it is explained below the box
                apply(text)

    text, typed_under = st.session_state.get(_TYPED, ("", None))
    pending = typed_under == choices
    widgets.bound(
        st.text_area,
        "Answer key",
        key="controls.key",
        value=text if pending else keys.spell_key(dict(choices.key), order),
        write=typed,
        height=130,
        placeholder="As recorded",
        help=escape(
            f"An answer for each item in order, from {shorten(order[0])} to {shorten(order[-1])} "
            "(ABDC), or a line such as “Q7 = B” for each item to score. Write B/C to accept both."
        ),
    )
    if not pending:
        return
    try:
        key, now = read(text), dict(choices.key)
    except core.DataError as error:
        show.warning(str(error))
        return
    rows = [(name, "/".join(key[name]), "/".join(now.get(name, ()))) for name in key]
    pairing = pd.DataFrame(rows, columns=["Item", "Typed key", "Key now"])
    height = 3 + 35 * min(len(rows) + 1, 7)  # the heading and up to six rows
    st.dataframe(pairing if now else pairing.iloc[:, :2], hide_index=True, height=height)
    st.button("Apply this key", type="primary", on_click=apply, args=(text,))


def _people(table: Subject, outline: core.Outline, choices: core.Choices) -> None:
    if len(outline.waves) > 1:
        waves = [*dict.fromkeys([*outline.waves, "all"])]
        field("wave", table.responses.wave, st.selectbox, "Wave", waves)
    where = dict(choices.where)
    unused = [name for name in outline.groups if name not in where]
    if unused:
        asked = st.selectbox("Keep only some people, by", unused, None, placeholder="Everyone")
        where |= {asked: ()} if asked else {}
    elif not where:
        show.note("This table has no covariate by which to pick people.")
    for name, levels in where.items():

        def pick(picked: list[str], name: str = name) -> None:
            link.change(where={n: kept for n, kept in (where | {name: picked}).items() if kept})

        widgets.bound(
            st.multiselect,
            escape(f"{shorten(name)} is one of"),
            list(dict.fromkeys([*outline.groups.get(name, ()), *levels])),
            format_func=lambda level: level or "(blank)",
            key=f"controls.where.{name}",
            value=list(levels),
            write=pick,
        )
    if columns := [choices.split_by] if choices.split_by else table.responses.repeats.told_apart_by:
        label = "Tell people with the same id apart by"
        field("split_by", choices.split_by, st.selectbox, label, columns)


def field(choice: str, value: Any, widget: Callable[..., Any], *args: Any, **more: Any) -> None:
    """A widget for one field of the Analysis or its choices. Emptied, it restores the default."""

    def write(given: Any) -> None:
        try:
            link.change(**{choice: given or None})
        except core.DataError as error:
            st.session_state[_PROBLEM] = str(error)

    widgets.bound(widget, *args, key=f"controls.{choice}", value=value, write=write, **more)


def _some(
    label: str, options: Labels, choice: str, chosen: Labels, empty: str = "None", **more: Any
) -> None:
    if len(picked := set(chosen)) > _MOST_CHIPS:  # a browser stalls on thousands of chips
        show.note(f"{label}: {count(len(picked), 'item')}.")
        st.button("Clear", f"controls.clear.{choice}", on_click=link.change, kwargs={choice: None})
    else:
        value = [option for option in options if option in picked]
        short = short_names(options)
        more |= {"placeholder": empty, "select_all": False}
        more["format_func"] = lambda option: short.get(option, option)
        field(choice, value, st.multiselect, label, options, **more)
