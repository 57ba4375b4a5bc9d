"""Read the table of responses in a file, or in the bytes that a browser sent."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core import DataError
from ...core.errors import listed
from .. import files, settings
from . import keys, limits
from .answer_strings import split_answers
from .cell_text import words
from .extra_rows import without_extra_rows
from .formats import read_grids
from .header import name_columns
from .layout import Reading, lay_out
from .names import KEY_SHEET, is_irw_header
from .questions import merge_questions
from .spreadsheet import Grid, Sheet

_UNPACKING = 3  # times the limit on an upload's size


@dataclass(frozen=True)
class Received:
    """A file's tables by name, and those of them that may be the responses, likeliest first."""

    grids: Mapping[str, Grid]
    likely: Mapping[str, Sheet]

    def sheet(self, name: str | None = None) -> Sheet:
        """The table so named, or else the only one that holds responses."""
        if name is None and len(self.likely) > 1:
            raise DataError(
                f"Several sheets hold responses: {listed(self.likely, 10)}. "
                "Choose one (on the command line, --sheet NAME)."
            )
        if name is None:
            [(name, table)] = self.likely.items()
            others = tuple(other for other in self.grids if other != name)
            why = f"The responses are in the sheet “{name}”."
            return table.noting("Sheets not read as responses", len(others), why, others)
        if name not in self.grids:
            sheets = f"Its sheets are {listed(self.grids, 20)}." * ("" not in self.grids)
            raise DataError(f"The file has no sheet “{name}”. {sheets}".strip())
        return self.likely[name] if name in self.likely else _table(self.grids[name])

    def key(self, beside: str | None = None) -> keys.Rows | None:
        """The rows of the sheet named "Key", unless it is the one with the responses."""
        return keys.key_sheet(
            {n: grid for n, grid in self.grids.items() if n != (beside or next(iter(self.likely)))}
        )


def read_path(
    path: Path, sheet: str | None = None, max_bytes: int = limits.MAX_UNPACKED_BYTES
) -> Received:
    """With `sheet`, no time goes on finding the one that holds the responses."""
    grids = read_grids(path, sheet, max_bytes)
    if sheet is not None:
        return Received(grids, {})
    named = [name for name in grids if not KEY_SHEET.fullmatch(words(name))] or list(grids)
    tables, sizes = {}, {}
    for name in named if len(named) > 1 else ():
        with suppress(DataError):
            tables[name] = _table(grids[name])
            sizes[name] = _responses_in(tables[name])
    if not any(sizes.values()):
        largest = max(named, key=lambda name: sum(map(len, grids[name].columns)))
        table = _table(grids[largest])
        return Received(grids | {largest: Grid([])}, {largest: table})  # its cells are not needed
    best, *others = sorted(sizes, key=sizes.__getitem__, reverse=True)
    rivals = [
        name
        for name in others
        if 4 * sizes[name] > sizes[best] or list(tables[name].columns) == list(tables[best].columns)
    ]
    return Received(grids, {name: tables[name] for name in (best, *rivals)})


def _responses_in(table: Sheet) -> int:
    """None in a roster or a codebook, however large: they have no family of items."""
    layout = lay_out(table, Reading())
    layout.check()
    return layout.values.total() * (len(layout.items) > 1)


def read_responses(content: bytes) -> Received:
    with _on_disk(content) as path:
        return read_path(path, None, _UNPACKING * settings.current().upload_mb * settings.MEGABYTE)


def read_key_file(content: bytes) -> keys.Rows:
    with _on_disk(content) as path:
        return keys.key_rows(path)


@contextmanager
def _on_disk(content: bytes) -> Iterator[Path]:
    limits.check_upload(len(content))
    with files.workspace() as folder:
        (folder / "received").write_bytes(content)
        yield folder / "received"


def _table(grid: Grid) -> Sheet:
    """The table in a grid, without titles, empty rows, rows of labels or totals."""
    table = name_columns(grid).blanking(grid.missing, "The file declares them missing.")
    empty = np.ones(len(table), bool)
    for column in table.columns.values():
        empty &= column.blanking(column.marks - {"-", "--"}).codes == 0  # dashes can be grades
    table = table.without(np.flatnonzero(empty))
    if grid.names is None:
        table = without_extra_rows(table)
    if not len(table):
        raise DataError("The file has column names but no rows of data.")
    return table if is_irw_header(table.columns) else merge_questions(split_answers(table))
