"""The link is the state: the Analysis, and the page's own view (tab, item, sliders).

Its one owner is the tab's `_Address`. Streamlit resets `st.query_params` to whatever each request
carries, and a poll or a quick second click carries the address from before the last change.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NoReturn

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from ...core import Choices
from ...data.analysis import PARAMETERS, Analysis
from ...views.text import escape

Query = dict[str, list[str]]
View = Mapping[str, str | Sequence[str] | None]
_Change = tuple[dict[str, str], dict[str, str]]  # the Analysis in the link, before and after

HOME = "browse"
SCALE = "subscale"  # the one part of a view that goes from page to page
_OF_A_SCALE = ("item", "mark", "anchor", "change", "order", "middle", "booklet")
_OF_NO_TABLE = {"profiles": ("tab", "skills", "counts", "rule", "show")}
_REMEMBERED = 30
_CHOICES = {choice.name for choice in fields(Choices)}


@dataclass
class _Address:
    query: Query
    page: str = ""
    from_outside: bool = True  # typed or sent, and nothing has been clicked since
    replaced: deque[Query] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    changes: list[_Change] = field(default_factory=list)

    def follow(self, requested: Query) -> None:
        self.query, self.from_outside = requested, False
        self.replaced.clear()


def arrive(page: str) -> None:
    """Begin a run of a page: note its view for the menu, and correct a browser that is behind."""
    address = _address()
    if address.page not in ("", page):
        address.follow(_requested())
    address.page = page
    if address.query != _requested():
        st.query_params.from_dict(address.query)
    st.session_state[f"link.view.{page}"] = (_subject(), view())


def query() -> Query:
    """Everything in the link."""
    return dict(_address().query)


def view() -> Query:
    """The part of the link that belongs to this page alone."""
    return {name: values for name, values in query().items() if name not in PARAMETERS}


def table() -> str:
    """The name of the table in the link, unchecked; empty if there is none."""
    return _carried().get("table", "")


def analysis() -> Analysis | None:
    """The Analysis in the link, if it names a table."""
    return Analysis.from_query(_carried()) if table() else None


def from_outside() -> bool:
    """Whether the link is still as the visitor typed or was sent it."""
    return _address().from_outside


def change(options: View | None = None, /, **changes: Any) -> None:
    """Change fields of the Analysis or of its choices, undoably, and with them options of the view.

    Call it from a callback.
    """
    before = analysis()
    assert before is not None
    choices = {name: changes.pop(name) for name in _CHOICES & changes.keys()}
    after = replace(before, **{"choices": replace(before.choices, **choices), **changes})
    old, new = _carried(), _carried() if after == before else after.to_query()
    if new != old:
        _address().changes = [*_undoable(), (old, new)][-_REMEMBERED:]
    _write({**new, **_view_with(options or {})})


def pin(analysis: Analysis) -> None:
    """Spell the Analysis out more fully. It is no change of the visitor's."""
    _write({**analysis.to_query(), **view()}, from_outside())


def can_undo() -> bool:
    return bool(_undoable())


def undo() -> None:
    """Take back the change that led to the present Analysis."""
    if changes := _undoable():
        *_address().changes, (before, _) = changes
        _write({**before, **view()})


def set_view(**values: str | Sequence[str] | None) -> None:
    """Write options of this page's view; None removes one."""
    _write({**_carried(), **_view_with(values)})


def forget(option: str, kept: Sequence[str] = ()) -> None:
    """Take an option out of the link, or all of its values but those `kept`."""
    _write({**query(), option: kept})


def clear() -> None:
    _write({})


def page(name: str, title: str | None = None) -> st.Page:
    """To Streamlit a page is only an address: the frame draws it."""
    return st.Page(lambda: None, title=title or name, url_path=name, default=name == HOME)


def to(
    name: str,
    label: str,
    *,
    analysis: Analysis | None = None,
    view: View | None = None,
    icon: str = ":material/arrow_forward:",
) -> None:
    """Draw a link to a page, on the current Analysis unless another is given."""
    address, target = _address(), _at(analysis, view)
    while name == address.page and target in address.replaced:  # a request for it is not stale
        address.replaced.remove(target)
    st.page_link(page(name), label=escape(label), icon=icon, query_params=target)


def go(name: str, analysis: Analysis) -> NoReturn:
    """Open a page now."""
    st.switch_page(page(name), query_params=analysis.to_query())


def returning_to(page: str) -> Query:
    """The query of the menu's link to a page."""
    seen_with, last_view = st.session_state.get(f"link.view.{page}", ((), {}))
    is_same = seen_with == _subject() or page == HOME
    return _at(None, last_view if is_same else for_any_table(page, last_view))


def for_any_table(page: str, options: View) -> View:
    """The part of a page's view that is typed work, and owes nothing to the table."""
    return {name: options[name] for name in _OF_NO_TABLE.get(page, ()) if name in options}


def _address() -> _Address:
    """It follows the browser to any address but one that it has replaced, and there on Back."""
    requested, run = _requested(), get_script_run_ctx()
    address: _Address = st.session_state.setdefault("link.address", _Address(requested))
    went_back = run is not None and run.is_history_navigation
    if requested != address.query and (went_back or requested not in address.replaced):
        address.follow(requested)
    return address


def _requested() -> Query:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def _write(values: View, from_outside: bool = False) -> None:
    address = _address()
    address.replaced.append(address.query)
    address.query, address.from_outside = _as_query(values), from_outside
    st.query_params.from_dict(address.query)


def _as_query(values: View) -> Query:
    lists = {name: [v] if isinstance(v, str) else list(v or ()) for name, v in values.items()}
    return {name: texts for name, texts in lists.items() if texts}


def _view_with(values: View) -> View:
    return {**view(), **dict.fromkeys(_OF_A_SCALE if SCALE in values else ()), **values}


def _at(analysis: Analysis | None, view: View | None) -> Query:
    here = {name: values for name, values in query().items() if name in (*PARAMETERS, SCALE)}
    return _as_query({**(analysis.to_query() if analysis else here), **(view or {})})


def _subject() -> tuple[list[str] | None, ...]:
    return tuple(map(query().get, ("table", "scales", SCALE)))


def _carried() -> dict[str, str]:
    return {name: values[-1] for name, values in query().items() if name in PARAMETERS}


def _undoable() -> list[_Change]:
    """The changes that led here. Back may have gone behind the later ones."""
    changes, now = list(_address().changes), _carried()
    while changes and changes[-1][1] != now:
        changes.pop()
    return changes
