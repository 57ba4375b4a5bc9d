"""A user's file as a spreadsheet shows it: named columns of text, held as integer codes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from ...core import arrays
from ...core.arrays import Ints, tally
from ...core.ledger import Ledger
from .cell_text import NO_ANSWER, NO_SCORE, SPELLED_MARKS, cell_text, declared, number, score
from .roles import having

SAMPLE = 200


@dataclass(frozen=True, eq=False)
class TextColumn:
    """Cell `i` is `labels[codes[i]]`. Labels are distinct, and label 0 is the blank."""

    codes: np.ndarray
    labels: list[str]

    @classmethod
    def from_parts(cls, parts: Iterable[tuple[np.ndarray, Iterable[str]]]) -> TextColumn:
        """Stack runs of cells, each with its own codes and labels. Code -1 is a blank."""
        position = {"": 0}
        runs = [np.zeros(0, np.int8)]
        for codes, labels in parts:
            recode = [position.setdefault(label, len(position)) for label in labels]
            runs.append(np.array([*recode, 0], np.min_scalar_type(-len(position)))[codes])
        return cls(np.concatenate(runs), list(position))

    @classmethod
    def from_cells(cls, cells: Sequence[str]) -> TextColumn:
        return cls.from_parts([(np.arange(len(cells)), cells)])

    @classmethod
    def from_values(cls, cells: np.ndarray) -> TextColumn:
        """From typed cells, as their program shows them."""
        codes, values = pd.factorize(cells)
        return cls.from_parts([(codes, map(cell_text, pd.Index(values, dtype=object)))])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return self.labels[self.codes[row]]

    @cached_property
    def counts(self) -> np.ndarray:
        """Cells per label."""
        return tally(self.codes, len(self.labels))

    @cached_property
    def values(self) -> dict[str, int]:
        """Cells per label, for the labels that occur, without the blank."""
        pairs = zip(self.labels[1:], self.counts[1:].tolist(), strict=True)
        return {label: count for label, count in pairs if count}

    @property
    def filled(self) -> int:
        return len(self) - int(self.counts[0])

    @cached_property
    def sample(self) -> list[str]:
        """The first different values, enough to judge their kind."""
        return list(islice(self.values, SAMPLE))

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most cells, or most different values, are numbers."""
        signs = {label: 1 if number(label) else -1 for label in self.sample}
        return sum(signs.values()) > 0 or sum(self.values[x] * signs[x] for x in signs) > 0

    def first_row(self, label: str) -> int:
        return int(np.argmax(self.codes == self.labels.index(label)))

    def rows_of(self, label: str) -> list[int]:
        return np.flatnonzero(self.codes == self.labels.index(label)).tolist()

    def take(self, rows: np.ndarray | slice) -> TextColumn:
        return TextColumn(self.codes[rows], self.labels)

    def relabel(self, change: Callable[[str], str]) -> TextColumn:
        """Change every label that occurs; labels that become equal are merged."""
        labels = [
            change(label) if label and count else ""
            for label, count in zip(self.labels, self.counts.tolist(), strict=True)
        ]
        return self if labels == self.labels else TextColumn.from_parts([(self.codes, labels)])

    def overlaid(self, other: TextColumn, rows: np.ndarray) -> TextColumn:
        """With the cells of `other` in the marked `rows`."""
        codes = np.where(rows, other.codes.astype(np.int32) + len(self.labels), self.codes)
        return TextColumn.from_parts([(codes, self.labels + other.labels)])

    def blanking(self, labels: Collection[str]) -> TextColumn:
        if self.values.keys().isdisjoint(labels):
            return self
        return self.relabel(lambda label: "" if label in labels else label)

    @cached_property
    def marks(self) -> set[str]:
        """The labels, such as NA, that stand for no value."""
        return self.values.keys() & SPELLED_MARKS

    @property
    def without_marks(self) -> TextColumn:
        return self._blanked if self.marks else self

    @cached_property
    def _blanked(self) -> TextColumn:
        return self.blanking(self.marks)

    @cached_property
    def non_answers(self) -> set[str]:
        """The labels such as "Don't know". "Not sure" is one unless it may be a scale's middle."""
        found, unclear = (set(filter(x.fullmatch, self.values)) for x in (NO_ANSWER, NO_SCORE))
        rest = set(self.sample) - found - unclear - self.marks if unclear else ()
        has_middle = any(label.lower().startswith(("neutral", "neither")) for label in rest)
        return found | unclear if has_middle or (rest and all(map(score, rest))) else found

    def without_missing(self, codes: Sequence[str]) -> TextColumn:
        """The real answers: without marks, words for no answer, or the declared missing `codes`."""
        if len(self.values) == len(self) > 9:  # 99 is an id like any other
            return self.without_marks
        return self.without_marks.blanking({*declared(self.values, codes), *self.non_answers})

    def categorical(self) -> pd.Categorical:
        """The cells, with blanks missing."""
        labels = pd.Index(self.labels[1:], dtype="str")
        return pd.Categorical.from_codes(self.codes - 1, labels, validate=False)


def combinations(columns: Sequence[TextColumn]) -> Ints:
    """A number for each row, from 0, that is shared by the rows that agree in all `columns`."""
    codes = [column.codes for column in columns]
    return arrays.distinct_rows(*codes)[0] if len(codes[0]) else codes[0]


@dataclass(frozen=True)
class Grid:
    """A file's cells, or one sheet's.

    `names` is None where the header is one of the rows. By column, `missing` has the codes that the
    file declares, `wording` its variable labels and `value_labels` those of its values.
    """

    columns: list[TextColumn]
    names: list[str] | None = None
    delimited: bool = False
    missing: dict[str, set[str]] = field(default_factory=dict)
    wording: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Sheet:
    """Named columns of equal length. `rows` gives each row's number in the file, for messages.

    `wording` and `value_labels` are the file's own, by column. `questions` has the item into which
    each column of a quiz export was merged.
    """

    columns: dict[str, TextColumn]
    rows: np.ndarray
    ledger: Ledger
    wording: Mapping[str, str] = field(default_factory=dict)
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    questions: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def without(self, rows: np.ndarray | list[int]) -> Sheet:
        if not len(rows):
            return self
        keep = np.ones(len(self), bool)
        keep[rows] = False
        columns = {name: column.take(keep) for name, column in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[keep])

    @property
    def without_marks(self) -> Sheet:
        """With NA and its kin blank everywhere, as guesses must see it."""
        return replace(self, columns={n: c.without_marks for n, c in self.columns.items()})

    def having(self, roles: Mapping[str, str], *wanted: str) -> list[TextColumn]:
        """The columns of each of these roles in turn."""
        return [self.columns[name] for role in wanted for name in having(roles, role)]

    def counts(self, names: Iterable[str]) -> Counter[str]:
        """How often each value occurs in the named columns."""
        counts: Counter[str] = Counter()
        for name in names:
            counts.update(self.columns[name].values)
        return counts

    def relabel(self, names: Iterable[str], change: Callable[[str], str]) -> Sheet:
        changed = {name: self.columns[name].relabel(change) for name in names}
        return replace(self, columns=self.columns | changed)

    def blanking(self, labels: Mapping[str, Collection[str]], why: str) -> Sheet:
        """With each named column's `labels` blank, and a line in the ledger."""
        found = {name: self.columns[name].values.keys() & labels[name] for name in labels}
        lost = sum(self.columns[name].values[x] for name in found for x in found[name])
        blanked = {name: self.columns[name].blanking(found[name]) for name in found}
        marks = tuple(sorted(set().union(*found.values())))
        sheet = replace(self, columns=self.columns | blanked)
        return sheet.noting("Cells read as blank", lost, why, marks)

    def skipping(self, rows: Sequence[int], what: str, why: str) -> Sheet:
        """Without `rows`, and with a line in the ledger."""
        places = tuple(f"row {row}" for row in sorted(self.rows[list(rows)])[:50])
        return self.without(list(rows)).noting(what, len(rows), why, places)

    def noting(self, what: str, count: int, why: str, names: tuple[str, ...] = ()) -> Sheet:
        return replace(self, ledger=self.ledger.add(what, count, why, names))

    def where(self, name: str, label: str) -> str:
        """Where a value first occurs, as the start of a sentence."""
        return f"Row {self.rows[self.columns[name].first_row(label)]}, column “{name}”,"


def distinct_rows(*columns: TextColumn) -> int:
    return int(combinations(columns).max(initial=-1)) + 1
