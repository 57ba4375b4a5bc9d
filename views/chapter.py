"""Views for reading straight through: the report's chapters, and text in a terminal."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from .. import core
from ..data.work.session import Session
from . import blocks
from .blocks import Block, Text
from .view import Draw, Subject, Tab, View


class Chapter(View):
    """A section for reading straight through: its tabs follow one another.

    One that `follows` another leaves out the steps that belong to the table as a whole.
    """

    picks = False

    def __init__(
        self, session: Session, subject: Subject, *, follows: bool = False, with_ids: bool = False
    ) -> None:
        super().__init__(session, subject)
        self.answered, self.names_people = follows, with_ids
        self._said = set(subject.responses.ledger if follows else ())
        self.markdown, self._charts_left = "", math.inf

    def add(self, *parts: Block) -> None:
        for block in parts:
            self._charts_left -= isinstance(block, blocks.Chart)
            if self._charts_left >= 0 or not isinstance(block, blocks.Chart):
                super().add(block)

    def each(
        self, label: str, values: Mapping[str, str], name: str, default: str | None
    ) -> Iterator[str]:
        for value, title in values.items():
            self.add(Text("part", title))
            self._charts_left = 1  # or a long questionnaire's report would have hundreds
            yield value
        self._charts_left = math.inf

    def method(self, markdown: str, *, python: bool = True) -> None:
        self.markdown = markdown
        if self._noted:
            self.add(blocks.Steps(core.Ledger(tuple(self._noted))))
        self._noted = {}

    def ledger(self, ledger: core.Ledger) -> None:
        super().ledger(core.Ledger(tuple(step for step in ledger if step not in self._said)))

    def tabs(
        self, tabs: Mapping[str, Tab], *args: Any, opening: Draw = None, caution: Draw = None
    ) -> None:
        if opening:
            opening()
        given = self.options
        for place, tab in enumerate(tabs.values()):
            repeats = [{}] * tab.report if isinstance(tab.report, bool) else tab.report
            if repeats and place:
                self.heading(tab.label)
            for options in repeats:
                self.options = {**given, **{k: [str(v)] for k, v in options.items()}}
                self._draw_tab(tab, args)
                self._item, self._owed = None, ""
        self.options = given


class Printout(Chapter):
    """A section for the terminal, which then needs no Altair."""

    has_charts = False
