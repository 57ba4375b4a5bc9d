"""Widgets that show a value which the link owns.

Streamlit's own `bind` stores labels, and quietly swaps an unknown value for the default.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from ...data.analysis import PARAMETERS
from ...views.blocks import Choice
from ...views.controls import spell
from ...views.text import escape
from . import link
from .link import View


@dataclass
class _Drawn:
    """One widget in the browser, and what it last showed or reported."""

    serial: int
    look: object


def bound(
    widget: Callable[..., Any],
    *args: Any,
    key: str,
    value: Any,
    write: Callable[[Any], None],
    ordered: bool = False,
    **options: Any,
) -> Any:
    """Draw any Streamlit widget showing `value`, and call `write` with the user's new value.

    Every request repeats every widget's state, and Streamlit takes an outdated one for a change.
    So a value that came from elsewhere gets a new widget, and a repeated one is not written.
    Streamlit keeps every callback until the session ends, so `write` must not hold the table.
    """
    label = options.get("format_func", str)

    def look(of: Any) -> object:
        """With its label, which is what the browser sends."""
        if isinstance(of, list | tuple):
            return [*map(look, of)] if ordered or isinstance(of, tuple) else {*map(look, of)}
        return None if of is None else (of, label(of))

    drawn = st.session_state.setdefault(f"drawn.{key}", _Drawn(0, look(value)))
    if drawn.look != look(value):
        drawn = st.session_state[f"drawn.{key}"] = _Drawn(drawn.serial + 1, look(value))
    own = f"{key}~{drawn.serial}" if drawn.serial else key

    def changed() -> None:
        if look(given := st.session_state[own]) != drawn.look:
            write(given)
            drawn.look = look(given)

    if look(st.session_state.get(own, value)) != drawn.look:  # a new request cut its callback short
        changed()
        st.rerun()
    if not (start := _starting_at(value, widget, args)) and own not in st.session_state:
        st.session_state[own] = value
    return widget(*args, key=own, on_change=changed, **options | start)


def fold(label: str, icon: str, key: str) -> Any:
    """An expander that keeps its state. To Streamlit a new label is a new one, and starts shut."""
    st.session_state[key] = st.session_state.get(key, False)
    return st.expander(label, icon=f":material/{icon}:", key=key, on_change="rerun")


def picking(key: str, pick: Callable[[Any], View]) -> dict[str, Any]:
    """The arguments with which a click on a chart's point writes options, once."""
    if key not in st.session_state:
        st.session_state[f"drawn.{key}"] = _Drawn(0, {})
    drawn = st.session_state[f"drawn.{key}"]

    def picked() -> None:
        if (point := (st.session_state[key]["selection"].get("pick") or [{}])[0]) != drawn.look:
            link.set_view(**pick(point))
            drawn.look = point

    return {"key": key, "on_select": picked, "selection_mode": "pick"}


def draw(choice: Choice) -> None:
    """A control of the page's view."""
    name, unwritten, labels = choice.name, (choice.default, None), choice.labels
    assert name not in PARAMETERS, f"{name} belongs to the Analysis"

    def write(value: Any) -> None:
        link.set_view(**{name: None if value in unwritten else spell(value)})

    if choice.kind in ("buttons", "tabs"):  # these read their labels as Markdown
        labels = {value: escape(text) for value, text in labels.items()}
    more: dict[str, Any] = {"key": f"view.{name}", "value": choice.value, "write": write}
    if choice.kind == "tabs":
        values = {label: value for value, label in labels.items()}
        more |= {"value": labels[choice.value], "write": lambda label: write(values[label])}
        with st.container(key=f"tabs-{name}"):
            bound(st.tabs, list(values), **more)
        return
    widget: Any = {
        "select": st.selectbox,
        "buttons": st.segmented_control,
        "several": st.multiselect,
        "slider": st.slider,
        "number": st.number_input,
        "toggle": st.toggle,
        "field": st.text_input,
    }[choice.kind]
    offered: tuple[Any, ...] = choice.limits
    if choice.kind in ("select", "buttons", "several"):
        offered, more["format_func"] = (list(labels),), lambda value: labels.get(value, "")
    if choice.kind == "buttons":
        more["required"] = True
    bound(widget, escape(choice.label), *offered, ordered=True, **more, **choice.style)


def _starting_at(value: Any, widget: Callable[..., Any], args: tuple[Any, ...]) -> dict[str, Any]:
    """The value as the widget's default, where it takes one.

    The browser is told a widget's state only once, and misses it if the widget's code has yet to
    load. It then starts from the default, and would write that over the link.
    """
    if widget in (st.selectbox, st.radio):
        offered = list(args[1])
        return {"index": offered.index(value) if value in offered else None}
    if widget in (st.multiselect, st.segmented_control, st.pills):
        return {"default": value}
    return {} if widget == st.tabs else {"value": value}
