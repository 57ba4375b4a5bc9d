"""Columns as integer codes over labels whose order never depends on the rows' order."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import BLOCK, Floats, Ints, Mask, narrow, renumber, tally
from ..errors import DataError, listed
from ..ledger import Ledger

BLANK = "(blank)"
# As programs write it. "Na", "Nan" and "Null" are names, and "None" is an option.
NO_VALUE = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")
_NATURAL_LIMIT = 20_000


def label_text(label: object) -> str:
    """A label as a user would type it: 2.0 is "2"."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def as_text(labels: pd.Index) -> pd.Index:
    if labels.dtype == object or labels.dtype.kind == "f":
        return pd.Index([label_text(label) for label in labels], dtype=str)
    return labels.astype(str)


def as_numbers(labels: pd.Index) -> Floats:
    """Each label's numeric value, or NaN."""
    numbers = pd.to_numeric(pd.Series(labels), errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def as_words(name: str) -> str:
    """A heading as lower-case words: "StartDate" and "start_date" are "start date"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().strip()


def padded(label: str) -> str:
    """With its numbers zero-padded, so that text order puts Item2 before Item10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), label)


def natural_order(text: pd.Index) -> Ints:
    """The order people expect: numbers by value, and names by their numbers."""
    order = text.argsort()
    with suppress(ValueError):
        return order[np.argsort(text[order].astype("float64[pyarrow]").to_numpy(), kind="stable")]
    if len(text) > _NATURAL_LIMIT:
        return order
    return order[pd.Index([padded(label) for label in text[order]]).argsort(kind="stable")]


@dataclass(frozen=True, eq=False)
class Coded:
    """`labels[codes]` is the column; the code -1 is a blank."""

    codes: Ints
    labels: pd.Index

    @cached_property
    def text(self) -> pd.Index:
        return as_text(self.labels)

    @cached_property
    def hashes(self) -> Ints:
        """Of each label's text, so that what they pick does not depend on the other labels."""
        return pd.util.hash_array(self.text.to_numpy(object), categorize=False)

    def rows(self, marked: Mask, blank: bool = False) -> Mask:
        """Spread a mark on each label over the rows."""
        return np.append(marked, blank)[self.codes]

    def present(self, rows: Mask) -> Mask:
        """Mark the labels that occur in `rows`, none of which may be blank."""
        return tally(self.codes, len(self.labels), rows) > 0

    def named(self, names: Iterable[str], what: str) -> Mask:
        """Mark the named labels, all of which must exist."""
        marked = self.text.isin(wanted := list(names))
        found = set(self.text[marked].tolist())
        if unknown := [name for name in wanted if name not in found]:
            raise DataError(f"This table has no {what} {listed(unknown)}.")
        return marked

    def filled(self) -> "Coded":
        """With blanks as a label of their own, after the others."""
        if self.codes.min(initial=0) >= 0:
            return self
        size = len(self.labels)
        lookup = narrow(np.arange(size + 1))
        return Coded(lookup[self.codes], self.text.append(pd.Index([BLANK])))

    def categorical(self, rows: Ints) -> pd.Categorical:
        codes = self.codes[rows]
        used = tally(codes, len(self.labels), codes >= 0) > 0
        return pd.Categorical.from_codes(renumber(used)[codes], self.labels[used])


def encode(series: pd.Series) -> Coded:
    """Code a column, with labels in natural order. Empty text is blank."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, labels = series.array.codes, series.cat.categories
    else:
        codes, labels = series.factorize()
    text = as_text(labels)
    return _in_order(codes, labels, text, np.asarray(text == ""))


def _in_order(codes: Ints, labels: pd.Index, text: pd.Index, blank: Mask) -> Coded:
    """Blanks go before sorting, or they would stop numbers from sorting by value."""
    real = np.flatnonzero(~blank)
    order = real[natural_order(text[real] if blank.any() else text)]
    if np.array_equal(order, np.arange(len(labels))):
        return Coded(narrow(codes), labels)
    lookup = np.full(len(labels) + 1, -1)
    lookup[order] = np.arange(len(order))
    return Coded(narrow(lookup)[codes], labels[order])


def find(columns: Mapping[str, Coded], name: str) -> Coded:
    if name not in columns:
        raise DataError(f"This table has no column {name}.")
    return columns[name]


def combine(first: Coded, second: Coded) -> Coded:
    """A column labelled by both, such as "17 · sample B"."""
    second = second.filled()
    size = len(second.labels)
    codes, pairs = pd.factorize(first.codes.astype(np.int64) * size + second.codes)
    labels = first.text[pairs // size] + " · " + second.text[pairs % size]
    joined = encode(pd.Series(labels.where(pairs >= 0, "")))
    return Coded(joined.codes[codes], joined.labels)


def read_blanks(
    columns: Mapping[str, Coded], real: Mapping[str, Collection[str]]
) -> tuple[dict[str, Coded], Ledger]:
    """The columns with "NA" and its kin blank, other than each one's `real` labels."""
    read, cells = dict(columns), {}
    for name, column in columns.items():
        if column.labels.dtype.kind not in "iuf":
            blank = column.text.isin([mark for mark in NO_VALUE if mark not in real.get(name, ())])
            if blank.any():
                cells[name] = int(column.rows(blank).sum())
                read[name] = _in_order(column.codes, column.labels, column.text, blank)
    why = "They hold NA, or another mark for no value."
    return read, Ledger().add("Cells read as blank", sum(cells.values()), why, sorted(cells))


def blocks_of_people(person: Coded, keep: Mask) -> Iterator[Ints]:
    """The kept rows, a run of people at a time, so that sorting needs little memory."""
    counts = tally(person.codes, len(person.labels), keep)
    block = narrow((np.cumsum(counts) - counts) // max(BLOCK // 2, len(keep) // 48))
    of_row = np.append(block, block.dtype.type(-1))[person.codes]
    of_row[~keep] = -1
    return (np.flatnonzero(of_row == number) for number in np.unique(block[counts > 0]))
