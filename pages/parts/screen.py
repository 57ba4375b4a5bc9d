"""Blocks drawn in Streamlit as they come. `show` is the view of the page's current run."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, cast

import streamlit as st
from streamlit.dataframe_util import convert_anything_to_arrow_bytes

from ...core import Choices
from ...core.errors import ItemLensError, Unsuitable
from ...core.names import short_name
from ...data import tables
from ...data.analysis import Analysis
from ...data.work.queue import Cancelled, log
from ...views import blocks, cells, charts
from ...views.blocks import Block, Text
from ...views.item_text import HEADINGS, Wording
from ...views.sections import SECTIONS
from ...views.text import UNDEFINED, count, escape, shorten
from ...views.view import View
from ...views.wording.choices import LEDGER
from . import calibration_file, link, widgets, work

APOLOGY = "Sorry, ItemLens failed here. Your data are unchanged; the server's log has the details."
CHOICES_FOLD = "frame.choices"

_MOST_ROWS = 1_000
_MOST_CELLS = 20_000
_NARROW = 520  # pixels
_MARKS = {
    "problem": ":red[:material/error:] ",
    "caution": ":orange[:material/warning:] ",
    "unknown": ":gray[:material/help:] ",
    "fine": ":green[:material/check_circle:] ",
    None: "",
}

_current: ContextVar["Screen | None"] = ContextVar("screen", default=None)


class Screen(View):
    live = True
    awaits_wording = 0
    link_refused = False  # a part of it, with a warning

    def __init__(self, page: str = "") -> None:
        super().__init__(work.session(), options=link.view())
        self.page, self.calibration_file = page, calibration_file.current()
        self._serial = itertools.count()  # so that each block keeps its identity between runs

    def add(self, *parts: Block) -> None:
        for block in parts:
            getattr(self, f"_{type(block).__name__.lower()}")(block)

    def unavailable(self, name: str, asked: str, outcome: str, kept: Sequence[str] = ()) -> None:
        """Only a link from outside is warned about. Otherwise a click took the option away."""
        if not link.from_outside():
            link.forget(name, kept)
            return
        self.link_refused = True
        asks = f"The link asks for {name} “{shorten(asked)}”, which is not available here."
        st.warning(escape(f"{asks} {outcome}"), icon=":material/link_off:")

    def group(self, layout: Any = "stack", label: str = "", **more: Any) -> AbstractContextManager:
        match blocks.Group(layout, escape(label), **more):
            case blocks.Group("row"):
                return st.container(horizontal=True, vertical_alignment="bottom")
            case blocks.Group("grid", columns=columns, width=int(width)):
                return st.grid(columns, min_column_width=width, gap="medium")
            case blocks.Group("fold", label, open=expanded):
                return st.expander(label, expanded)
            case blocks.Group("menu", label):
                return st.popover(label)
        return st.container(width=more.get("width", "stretch"))

    @contextmanager
    def attempt(self, example: str | None = None) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            pass  # the page has said so already
        except Unsuitable as error:
            st.info(escape(error), icon=":material/info:")
            self.offer(example)
        except Exception as error:
            explain(error)

    def offer(self, example: str | None = None) -> None:
        """A link to this page on a table that suits it."""
        if example is None and self.page in SECTIONS:
            example = SECTIONS[self.page].example
        if example and example != link.table():
            tab = {name: value for name, value in self.options.items() if name == "tab"}
            kept = {**tab, **link.for_any_table(self.page, self.options)}
            label = f"Open an example that suits: {tables.info(example).title}"
            link.to(self.page, label, analysis=Analysis(example), view=kept)

    def _text(self, block: Text) -> None:
        text = escape(block.text)
        match block.kind:
            case "answer":
                with st.container(key=f"answer-{next(self._serial)}", gap="xsmall"):
                    st.markdown(text)
                    self.note(block.detail)
            case "heading":
                st.subheader(text, anchor=False)
                self.note(block.detail)
            case "warning":
                st.warning(text, icon=":material/warning:")
            case "note":
                st.caption(text)
            case kind:
                st.markdown(f"**{text}**" if kind == "label" else text)

    def _figures(self, block: blocks.Figures) -> None:
        with st.container(key=f"figures-{next(self._serial)}", horizontal=True):
            for label, figure in block.values.items():
                meaning = escape(block.explanations.get(label, "")) or None
                st.metric(escape(label), escape(figure), help=meaning, width="content")

    def _chart(self, block: blocks.Chart) -> None:
        spec, pick = self.remember(_spec, block.wording, block.build, *block.args), block.pick
        key = f"chart.{block.build.__name__}.{block.alt}"
        picking = widgets.picking(key, pick) if pick else {}
        with st.container(gap="xsmall"):
            st.vega_lite_chart(spec=spec, alt=block.alt, **picking)
            self.note(block.note)

    def _table(self, block: blocks.Table) -> None:
        frame, name = block.frame, block.name
        rows = min(_MOST_ROWS, _MOST_CELLS // max(frame.shape[1], 1))
        shown = cells.shown(block, rows)
        for column in (c for c in shown if c in block.columns and block.columns[c].percent):
            shown[column] = shown[column].round(2)  # the grid would cut 6.8% to 6%
        config = {column: _column(block, values) for column, values in shown.items()}
        # Stretched, a few columns of numbers would stand far from their headings.
        few = len(block.columns) <= 3 and len(shown.select_dtypes("number").T) >= len(shown.T) - 1
        with st.container(gap="xsmall", width=_NARROW if few else "stretch"):
            st.dataframe(
                shown, hide_index=True, column_config=config, placeholder=UNDEFINED, alt=name
            )
            key = f"csv-{next(self._serial)}"
            with st.container(key=key, horizontal=True, vertical_alignment="center"):
                self.csv("CSV", frame, name)
                if len(frame) > rows:
                    first = f"The first {rows:,} of {count(len(frame), 'row')}."
                    self.note(f"{first} The CSV has them all.")

    def _choice(self, block: blocks.Choice) -> None:
        widgets.draw(block)

    def _action(self, block: blocks.Action) -> None:
        st.button(
            escape(block.label),
            f"action.{block.label}.{next(self._serial)}",
            escape(block.help) or None,
            on_click=_act,
            args=(block, self._subject and self.analysis.choices),
            type="primary" if block.primary else "secondary",
            disabled=not block.enabled,
        )

    def _link(self, block: blocks.Link) -> None:
        link.to(block.page, block.label, view=block.options)

    def _finding(self, block: blocks.Finding) -> None:
        is_suspect = block.status and not block.evidence
        title = escape(block.title) + ("." if is_suspect else "" if block.status else ":")
        line = f"{_MARKS[block.status]}**{title}** {escape(block.text)}"
        if is_suspect:
            key = f"suspect-{next(self._serial)}"
            with st.container(key=key, border=True, horizontal=True, vertical_alignment="center"):
                st.markdown(line, width="stretch")
                self.add(*(blocks.Action(*fix) for fix in block.fixes.items()))
        else:
            with st.container(gap=None):
                st.markdown(line)
                self.add(*filter(None, [block.evidence]))

    def _steps(self, block: blocks.Steps) -> None:
        title = "What was left out or recoded"
        if block.ledger:
            with st.expander(f"{title} ({len(block.ledger)})", icon=":material/receipt_long:"):
                st.dataframe(block.ledger.frame, hide_index=True, column_config=LEDGER, alt=title)

    def _download(self, block: blocks.Download) -> None:
        key = f"download.{block.file_name}.{next(self._serial)}"
        look: Any = {"icon": ":material/download:", "size": "small"}
        st.download_button(
            block.label, block.make, block.file_name, key=key, on_click="ignore", **look
        )

    def _editor(self, block: blocks.Editor) -> None:
        from . import model_settings  # it draws with `show`

        getattr(model_settings, block.name)(self, *block.args)

    def _method(self, block: blocks.Method) -> None:
        """Filled only when open, or their typesetters would load ahead of the first chart."""
        if (fold := widgets.fold("Method", "menu_book", "method")).open:
            fold.markdown(block.markdown)
        if block.python and (fold := widgets.fold("Repeat this in Python", "code", "python")).open:
            fold.code(block.python, wrap_lines=True)


class _Current:
    def __getattr__(self, name: str) -> Any:
        return getattr(_current.get() or Screen(), name)  # a fragment's run has none


show = cast(Screen, _Current())


@contextmanager
def showing(page: str) -> Iterator[Screen]:
    outer = _current.set(view := Screen(page))
    try:
        yield view
    finally:
        _current.reset(outer)


def explain(error: Exception) -> bool:
    """An error as a message: its own if it was written for users, or else an apology."""
    if isinstance(error, ItemLensError):
        st.error(escape(error), icon=":material/error:")
    else:
        log.error("A page failed", exc_info=error)
        st.error(APOLOGY, icon=":material/bug_report:")
    return True


def _act(action: blocks.Action, drawn_under: Choices | None) -> None:
    if action.changes and (now := link.analysis()):
        link.change(action.options, **_on_top(action.changes, drawn_under, now.choices))
    elif action.options:
        link.set_view(**action.options)
    else:
        st.session_state[CHOICES_FOLD] = True


def _on_top(changes: Mapping[str, Any], then: Choices | None, now: Choices) -> Mapping[str, Any]:
    """A button's changes, keeping those of a click that came after the button was drawn."""
    if then is None or then == now:
        return changes
    merged = dict(changes)
    for name in changes.keys() & {"drop", "reverse", "missing", "key"}:
        versions = then, now, then.changed(**{name: changes[name]})
        old, current, new = (set(getattr(choices, name)) for choices in versions)
        merged[name] = [*(current - (old - new)), *(new - old)]
    return merged


def _spec(wording: Wording, build: Any, /, *args: Any) -> dict[str, Any]:
    spec = charts.spec.to_spec(build(*args), convert_anything_to_arrow_bytes, wording)
    if isinstance(spec.get("height"), dict):
        # Vega-Lite warns of any fit beside a height in steps, so ask Vega for the width's fit.
        fit = {"name": "autosize", "value": {"type": "fit-x", "contains": "padding"}}
        spec |= {"autosize": {"type": "pad"}, "params": [*spec.get("params", []), fit]}
    return spec


def _column(table: blocks.Table, values: Any) -> Any:
    column, config = table.columns.get(values.name), st.column_config
    if column is None:
        return None
    column = replace(column, heading=short_name(column.heading))
    labels: Any = column.labels
    if labels:  # left alone, it would be only as wide as its codes
        texts = [column.heading, *(labels.get(code, "") for code in values.unique())]
        look: Any = {"format_func": labels.__getitem__, "width": 24 + 7 * max(map(len, texts))}
        return config.SelectboxColumn(column.heading, options=list(labels), **look)
    if column.percent:
        return config.NumberColumn(column.heading, format="percent", step=0.01)
    if values.dtype.kind == "f":
        is_p = values.name in cells.P_VALUES
        form = f"%,.{cells.places(table, column, values)}f"
        return config.NumberColumn(column.heading, format="%.2g" if is_p else form)
    if values.dtype.kind in "iu" and values.name not in ("id", "item"):
        return config.NumberColumn(column.heading, format="%,d")
    if values.name in HEADINGS:  # a double click shows the whole
        return config.TextColumn(column.heading, width=min(300, 60 + 7 * max(map(len, values))))
    pinned = values.name in ("item", "table") and len(table.columns) > 8
    return config.Column(column.heading, width="large" if column.wide else None, pinned=pinned)
