"""What a section is given: the table, the options, cached computing, and a place for its blocks."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from .. import core
from ..core import names
from ..data import tables
from ..data.analysis import Analysis
from ..data.store import TableInfo
from ..data.work.session import Session
from . import blocks, export, headings, item_text
from .blocks import Block, Group, Options, Text
from .controls import Controls
from .item_text import Wording
from .script import Script
from .text import shorten
from .wording.terms import Terms, construct_type, terms_for
from .wording.total import of_scale

T = TypeVar("T")
Draw = Callable[[], None] | None

_ITEM_PICKER = re.compile(r"^(\w+ )?items?\b(?! by)|^highlight|\border$", re.I)  # by its label
_WORDED_ROWS = 1000


@dataclass(frozen=True)
class Subject:
    """A table with its Analysis applied. One that is not `stored` exists only in a notebook.

    Within a `scale`, `responses` are that scale's, and `whole` are the table's.
    """

    analysis: Analysis
    info: TableInfo
    responses: core.Responses
    stored: bool = True
    scale: str = ""
    whole: core.Responses | None = None

    @classmethod
    def of(cls, session: Session, source: "Analysis | Subject") -> "Subject":
        """Loaded by the session, which can then key its results without reading every cell."""
        if isinstance(source, Subject):
            return replace(source, responses=session.remember(replace, source.responses))
        info = session.info(source)
        pinned = replace(source, table=info.name, version=info.version)
        return cls(pinned, info, session.responses(pinned))


@dataclass(frozen=True)
class Tab:
    """`draw` is given the view and whatever else the section passes on.

    A report has the tab if `report` is true, or once for each of the options that it lists.
    `example` is a table to offer where the tab does not suit; by default the section's.
    """

    label: str
    draw: Callable[..., None]
    report: bool | Sequence[Options] = False
    example: str | None = None


class View(Controls):
    """This one collects the blocks. The page's view draws each as it comes."""

    live = False  # someone is there to click
    picks = True  # one tab and one scale at a time
    has_charts = True
    names_people = True
    moot: tuple[str, ...] = ()  # steps of the ledger that do not touch this section
    calibration_file: tuple[str, bytes] | None = None  # its name and content
    awaits_wording = 5.0  # seconds

    def __init__(
        self,
        session: Session,
        subject: Subject | None = None,
        options: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.session, self.options = session, options or {}
        self._subject: Subject | None = None
        self.script = Script(session)
        self._noted: dict[core.Step, None] = {}
        self.blocks: list[Block] = []
        self._into = self.blocks
        self._top: AbstractContextManager = nullcontext()
        self.answered = False
        self.cautions: list[Callable[[], object]] = []  # each is drawn once, under the next answer
        self._item: str | None = None  # the one that was picked
        self._owed, self._credited = "", False  # its wording, and the wording's terms
        if subject:
            self.open(subject)

    @property
    def subject(self) -> Subject:
        assert self._subject is not None, "this section has no table"
        return self._subject

    @property
    def r(self) -> core.Responses:
        return self.subject.responses

    @property
    def whole(self) -> core.Responses:
        """The responses to every item, whichever scale is open."""
        return self.subject.whole or self.r

    @property
    def analysis(self) -> Analysis:
        return self.subject.analysis

    @property
    def terms(self) -> Terms:
        return self.compute(terms_for, self.r, construct_type(self.subject.info))

    @property
    def wording(self) -> Wording:
        """The items' wording, which tables, charts and pickers take up by themselves."""
        if self._subject is None:
            return Wording()
        return self.remember(replace, self._wording, item=self._item)

    @cached_property
    def _wording(self) -> Wording:
        if not (text := tables.item_text(self.subject.info, self.awaits_wording)):
            return self.remember(Wording)
        return self.remember(item_text.for_responses, text, self.whole)

    def worded(self, label: str, labels: dict[T, str], picked: T | None = None) -> dict[T, str]:
        labels = {v: text.replace(str(v), names.short_name(v), 1) for v, text in labels.items()}
        if not (_ITEM_PICKER.search(label) and (wording := self.wording).text):
            return labels
        if picked is not None:
            self._item = str(picked)
            self._owed = wording.of(picked) and f"{picked}: {wording.of(picked)}"
        words = {item: shorten(wording.of(item), 70) for item in labels}
        return {item: "  ·  ".join(filter(None, [labels[item], words[item]])) for item in labels}

    def open(self, subject: Subject) -> None:
        self._subject = subject
        names.in_use.set(self.remember(_short_names, self.whole, self.analysis.choices.drop))

    def under(self, **choices: Any) -> core.Responses:
        """The open scale's responses, with some choices changed."""
        r = self.session.responses(self.analysis.choose(**choices))
        return self.compute(core.Responses.only, r, list(self.r.items)) if self.subject.scale else r

    def compute(self, function: Callable[..., T], /, *args: Any, **keywords: Any) -> T:
        """`function(*args, **keywords)` through the queue. The result is shared: never change it.

        `doing` names the work while it runs, and `lane` says how heavy it is.
        """
        return self.session.compute(function, *args, **keywords)

    def remember(self, function: Callable[..., T], /, *args: Any, **keywords: Any) -> T:
        """Like `compute`, for work that is always brief."""
        return self.session.remember(function, *args, **keywords)

    def add(self, *parts: Block) -> None:
        self._into.extend(parts)

    def answer(self, sentence: str, detail: str = "") -> None:
        """The answer in one sentence, a quieter line, and any step that cost many responses."""
        self.add(Text("answer", sentence, detail))
        if self._subject and not self.answered:
            self.warning(*(str(s) for s in self.r.ledger.major if s.what not in self.moot))
        self.answered = True
        self._caution()

    def lead(self, sentence: str, detail: str = "") -> None:
        """A tab's finding, which is the answer where the section has given none."""
        scale = self._subject.scale if self._subject else ""
        with self.top():
            if self.answered:
                self.text(f"{sentence} {detail}".strip())
            else:
                self.answer(of_scale(scale) + sentence, detail)

    def top(self) -> AbstractContextManager:
        """The place above the open tab's controls, for what depends on them. It is given once."""
        top, self._top = self._top, nullcontext()
        return top

    def heading(self, title: str, detail: str = "") -> None:
        self.add(Text("heading", title, detail))

    def label(self, title: str) -> None:
        self.add(Text("label", title))

    def text(self, sentence: str) -> None:
        self.add(Text("text", sentence))

    def note(self, *sentences: str) -> None:
        self.add(*(Text("note", sentence) for sentence in sentences if sentence))

    def warning(self, *sentences: str) -> None:
        self.add(*(Text("warning", sentence) for sentence in sentences if sentence))

    def figures(self, values: Mapping[str, str], meanings: Mapping[str, str] | None = None) -> None:
        self.add(blocks.Figures(values, meanings or {}))

    def chart(self, build: Callable[..., Any], /, *args: Any, alt: str, **more: Any) -> None:
        """`build(*args)`, which is built only where it is drawn. `alt` says what it shows."""
        wording = self.wording if self.has_charts else Wording()
        self._add_worded(blocks.Chart(build, args, alt, wording=wording, **more), False)

    def table(
        self,
        frame: pd.DataFrame,
        name: str,
        columns: headings.Headings | None = headings.USUAL,
        **more: Any,
    ) -> None:
        """A result of `compute` or `remember`, or an attribute of one: Python must repeat it.

        `columns` has headings beyond the usual, or is None if the columns are the user's own names.
        """
        flat, shown = export.flatten(frame.head(_WORDED_ROWS)), headings.columns(frame, columns)
        wording = self.wording if self._item or {*item_text.ITEMS} & {*flat} else Wording()
        added = [column for column in wording.added(flat) if column not in flat]
        shown |= {column: blocks.Column(item_text.HEADINGS[column]) for column in added}
        table = blocks.Table(frame, name, shown, wording=wording, **more)
        if self.names_people or not table.of_people:
            self.script.prints(frame, name)
            self._add_worded(table, bool(added) and (self.picks or table.reported > 0))

    def credit_wording(self) -> None:
        """The terms of the wording and the caution about it, once."""
        if not self._credited:
            self.note(self.wording.text.terms)
            self._credited = True

    def _add_worded(self, block: Block, shows_wording: bool) -> None:
        if owed := self._owed:
            self.label(owed)
        self._owed = ""
        self.add(block)
        if shows_wording or self._item:
            self.credit_wording()

    def download(self, label: str, make: Callable[[], str | bytes], file_name: str) -> None:
        self.add(blocks.Download(label, make, file_name))

    def csv(self, label: str, frame: pd.DataFrame, name: str) -> None:
        self.download(label, lambda: export.to_csv(frame), f"{name}.csv")

    def ledger(self, ledger: core.Ledger) -> None:
        """Note the steps behind a result, which `method` lists."""
        self._noted |= dict.fromkeys(ledger)

    def method(self, markdown: str, *, python: bool = True) -> None:
        """The closing blocks: the ledger, our own Markdown, and Python that prints the tables."""
        if self.live:  # tooltips and pickers may have shown it
            self.credit_wording()
        if self._noted:
            self.add(blocks.Steps(core.Ledger(tuple(self._noted))))
        self.add(blocks.Method(markdown, self.script.text() if python and self.live else ""))

    def group(self, layout: Any = "stack", label: str = "", **more: Any) -> AbstractContextManager:
        """A place at this point, which a `with` block fills now or later."""
        group = Group(layout, label, **more)
        self.add(group)
        return self._filling(group)

    def grid(self, columns: int, width: int = 320) -> AbstractContextManager:
        return self.group("grid", columns=columns, width=width)

    @contextmanager
    def attempt(self, example: str | None = None) -> Iterator[None]:
        """Give an error's message and carry on. `example` is a table that would suit, or ""."""
        try:
            yield
        except core.ItemLensError as reason:
            self.add(Text("reason", str(reason)))

    def each(
        self, label: str, values: Mapping[str, str], name: str, default: str | None
    ) -> Iterator[str]:
        """The value that is picked. A chapter goes through them all."""
        few = len(values) <= 9 and sum(map(len, values.values())) <= 90
        if few:
            yield self.buttons(label, values, name, default, label_visibility="collapsed")
        else:
            yield self.select(label, values, name, default, width=320)

    def tabs(
        self, tabs: Mapping[str, Tab], *args: Any, opening: Draw = None, caution: Draw = None
    ) -> None:
        """`opening` gives the section's answer, and heads the first tab. Any other tab leads with
        its own, and under that is the `caution` that the opening would have given."""
        name = self.open_tab({value: tab.label for value, tab in tabs.items()})
        if name != next(iter(tabs)):
            self.cautions += filter(None, [caution])
        elif opening:
            opening()
        self._draw_tab(tabs[name], args)
        self._caution()

    def _draw_tab(self, tab: Tab, args: tuple[Any, ...]) -> None:
        self._top = self.group()
        with self.attempt(tab.example):
            tab.draw(self, *args)

    def _caution(self) -> None:
        while self.cautions:
            self.cautions.pop(0)()

    @contextmanager
    def _filling(self, group: Group) -> Iterator[None]:
        outer, self._into = self._into, group.blocks
        try:
            yield
        finally:
            self._into = outer


def _short_names(r: core.Responses, dropped: tuple[str, ...]) -> dict[str, str]:
    return names.labels([*r.items, *dropped])
