"""From a checked file, long or wide, to the long table of text that is stored."""

import numpy as np
import pandas as pd

from ...core import DataError, Ledger
from ...core.arrays import narrow
from ...core.prepare.attempts import is_attempt
from ...core.prepare.pipeline import OPTION_COLUMNS
from . import limits
from .cell_text import number
from .layout import Layout
from .roles import times_of_items
from .spreadsheet import TextColumn

_RESERVED = {"id", "item", "resp", "wave", "rater", "rt", *OPTION_COLUMNS}
# Past this many cells, a mostly empty wide file is an item bank: its blanks were never asked.
_BANK_CELLS = 20_000_000


def long_table(
    layout: Layout, ids: TextColumn, attempts: TextColumn | None, blanks_count: bool
) -> tuple[pd.DataFrame, Ledger]:
    """IRW columns as Categoricals, and every step taken since the file was opened."""
    described = {"id": ids} | _stored(layout, "wave", "rater", "covariate")
    if attempts is not None:
        described = {name: column for name, column in described.items() if not is_attempt(name)}
        described["attempt"] = attempts
    if layout.long:
        columns, ledger = _long_columns(layout, described), layout.sheet.ledger
    else:
        columns, ledger = _melt(layout, described, blanks_count)
    return pd.DataFrame(dict(sorted(columns.items())), copy=False), ledger


def stored_name(name: str, role: str) -> str | None:
    """What the stored table calls a long file's column, if it has it."""
    if role == "covariate":
        return f"cov_{name}" if name.lower() in _RESERVED else name
    if role == "text" and name in OPTION_COLUMNS:
        return name
    return None if role in ("key", "ignore") else role


def _stored(layout: Layout, *roles: str) -> dict[str, TextColumn]:
    return {
        stored_name(name, role) or name: layout.sheet.columns[name]
        for name, role in layout.roles.items()
        if role in roles
    }


def _long_columns(layout: Layout, described: dict[str, TextColumn]) -> dict[str, pd.Categorical]:
    columns = _stored(layout, "item", "rt")
    if len(layout.response_columns) > 1:
        columns |= _stored(layout, "resp", "text")
    else:
        responses = layout.sheet.columns[layout.response_columns[0]]
        if layout.worded:
            columns["text"] = responses
        scores = responses.relabel(lambda cell: number(cell) or "") if layout.worded else responses
        if scores.filled and not layout.unordered:
            columns["resp"] = scores  # beside options, the marks of the items that have no key
    return {name: column.categorical() for name, column in (columns | described).items()}


def _melt(
    layout: Layout, described: dict[str, TextColumn], blanks_count: bool
) -> tuple[dict[str, pd.Categorical], Ledger]:
    """A row for each cell, blanks included, so that they can later be scored wrong.

    The rows go person by person: the store codes ids far faster when each comes in one run.
    """
    sheet, items, worded = layout.sheet, layout.items, set(layout.worded)
    answers = [sheet.columns[name] for name in items]
    size, filled = len(sheet) * len(items), sum(column.filled for column in answers)
    bank = size > _BANK_CELLS and filled < size / 4 and not blanks_count
    if (filled if bank else size) > limits.MAX_RESPONSES:
        raise DataError(f"The file has more than the limit of {limits.MAX_RESPONSES:,} responses.")
    why = "Most of this very large file is blank, so a blank is an item not administered."
    ledger = sheet.ledger.add("Blank cells not stored", bank * (size - filled), why)

    places = narrow(np.arange(len(items)))
    if bank:
        rows = [np.flatnonzero(column.codes) for column in answers]
        order = np.argsort(np.concatenate(rows), kind="stable")
        item = np.repeat(places, list(map(len, rows)))[order]
        per_person = np.bincount(np.concatenate(rows), minlength=len(sheet))
    else:
        item, per_person = np.tile(places, len(sheet)), np.full(len(sheet), len(items))

    def stack(by_item: list[TextColumn]) -> TextColumn:
        if bank:
            parts = ((c.codes[at], c.labels) for c, at in zip(by_item, rows, strict=True))
            return TextColumn.from_parts(parts).take(order)
        stacked = TextColumn.from_parts((c.codes, c.labels) for c in by_item)
        return TextColumn(stacked.codes.reshape(len(items), -1).T.ravel(), stacked.labels)

    cells = stack(answers)
    columns = {name: c.categorical().repeat(per_person) for name, c in described.items()}
    columns["item"] = pd.Categorical.from_codes(item, pd.Index(items, dtype="str"), validate=False)
    if bank:
        columns["item"] = columns["item"].remove_unused_categories()
    if (chosen := list(layout.chosen.values())) != items:
        columns["text"] = stack(
            [sheet.columns[name].without_marks for name in chosen]
        ).categorical()
    elif worded:
        columns["text"] = cells.categorical()
    if len(worded) < len(items):
        scored = np.array([name not in worded for name in items])
        columns["resp"] = TextColumn(cells.codes * scored[item], cells.labels).categorical()
    if timed := times_of_items(layout.roles):
        untimed = TextColumn(np.zeros(len(sheet), np.int8), [""])
        times = [sheet.columns[timed[name]] if name in timed else untimed for name in items]
        columns["rt"] = stack(times).categorical()
    return columns, ledger
