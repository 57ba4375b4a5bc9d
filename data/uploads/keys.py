"""Answer keys: typed or pasted, in a file of their own, or as a row of the responses."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ...core import Calibration
from ...core.errors import DataError, listed
from ..calibrations import is_calibration, open_calibration
from . import limits, names
from .cell_text import SPELLED_MARKS, loose, number, plain, tidy, words
from .formats import read_grids
from .spreadsheet import Grid

Key = dict[str, tuple[str, ...]]
Rows = list[list[str]]

_EITHER = re.compile(r"[/|,;]|\bor\b")
_GAP = re.compile(r"[,;\s]+")
_PACKED_ANSWER = re.compile(r"[(\[{][^)\]}]{1,40}[)\]}]|[^\s,;](?:[/|]\S)*")
_MAX_KEY_BYTES = 20_000_000
_MAX_KEY_CELLS = 500_000


def key_source(given: str) -> str | Rows:
    """What `--key` names: a file's rows, or the key itself. Never use it on a page."""
    if os.path.isfile(given):  # noqa: PTH113 (Path.is_file raises on a key too long for a name)
        return key_rows(Path(given))
    if re.search(r"\.(csv|tsv|txt|xlsx?)$", given, re.IGNORECASE):
        raise DataError(f"There is no key file {given}.")
    return given


class CalibrationKey(list[list[str]]):
    """A calibration's key, of whose items a form may have only some, and its `scales` of words."""

    def __init__(self, calibration: Calibration) -> None:
        super().__init__([item, "/".join(key)] for item, key in calibration.key.items())
        worded = (item.labels for item in calibration.items if all(map(number, item.labels)))
        orders = {tuple(labels[x] for x in sorted(labels, key=float)) for labels in worded}
        self.scales = sorted(x for x in orders if len(set(map(loose, x))) == len(x) > 1)


def key_rows(path: Path) -> Rows:
    """The filled rows of a key file: those of its sheet named "Key", or else its largest."""
    if is_calibration(path):
        return CalibrationKey(open_calibration(path))
    grids = read_grids(path, max_bytes=_MAX_KEY_BYTES)
    return key_sheet(grids) or _rows(max(grids.values(), key=lambda g: sum(map(len, g.columns))))


def key_sheet(grids: Mapping[str, Grid]) -> Rows | None:
    """The rows of a workbook's sheet named "Key", if it has one."""
    found = (grid for name, grid in grids.items() if names.KEY_SHEET.fullmatch(words(name)))
    return next(map(_rows, found), None)


def _rows(grid: Grid) -> Rows:
    columns = [column for column in grid.columns if column.filled]
    limits.check_shape(max(map(len, columns), default=0), len(columns), _MAX_KEY_CELLS)
    rows = [[tidy(c[row]) for c in columns] for row in range(len(columns[0]) if columns else 0)]
    return [row for row in ([grid.names] if grid.names else []) + rows if any(row)]


def match_key(
    source: str | Rows | Mapping[str, str],
    items: Sequence[str],
    options: Mapping[str, int] | Iterable[str] = (),
    in_order: Sequence[str] = (),
) -> Key:
    """Each item's correct options, spelled as they are in the responses.

    `options` are the options that occur, with their counts if known. A key that names no items
    follows `items`, or `in_order` if it is of that length.
    """
    counts = Counter(options)
    spelled = {plain(option): option for option, _ in reversed(counts.most_common())}
    if isinstance(source, str):
        if len(source) > _MAX_KEY_CELLS:
            raise DataError(f"The key is longer than the limit of {_MAX_KEY_CELLS:,} characters.")
        source = _pasted(source, items)
    if isinstance(source, CalibrationKey):
        source = {item: answer for item, answer in source if item in items}
    if isinstance(source, Mapping) and (strange := source.keys() - set(items)):
        raise DataError(f"This table has no item {listed(sorted(strange))}.")
    if not isinstance(source, Mapping):
        source = _by_name(source, items) or _by_position(source, items, in_order, spelled)
    key = {
        item: _either(cell, spelled, counts, len(items))
        for item, cell in source.items()
        if cell and cell != "?" and (plain(cell) in spelled or cell not in SPELLED_MARKS)
    }
    if not key:
        raise DataError("The answer key is empty.")
    unknown = [option for answer in key.values() for option in answer if option not in counts]
    # In a small class nobody may have chosen E, so a few unseen letters are allowed.
    if counts and (len(unknown) > len(key) / 3 or any(len(option) > 1 for option in unknown)):
        raise DataError(
            f"The key has {listed(dict.fromkeys(unknown))}, which nobody chose. "
            f"The options in the responses are {listed(sorted(counts), 10)}."
        )
    return key


def _pairs(line: str, known: Mapping[str, str]) -> Rows:
    """Split "q1=A,B q2=C" where an item's name precedes a "=", so that "q1 = x=2" stays whole."""
    name, _, answer = line.partition(" = ")
    if _item(name, known) and "=" not in answer:  # the name itself may have a "="
        return [[name, tidy(answer)]]
    name, *middles, last = line.split("=")
    pairs, answer = [], ""
    for middle in middles:
        splits = ((middle[: m.start()], middle[m.end() :]) for m in _GAP.finditer(middle[:2000]))
        split = next((split for split in splits if _item(tidy(split[1]), known)), None)
        if split:
            pairs.append([tidy(name), tidy(answer + split[0])])
        name, answer = (split[1], "") if split else (name, f"{answer}{middle}=")
    return [*pairs, [tidy(name), tidy(answer + last.rstrip(",;"))]]


def _pasted(text: str, items: Sequence[str]) -> Rows | dict[str, str]:
    lines = [line for line in map(tidy, text.splitlines()) if line]
    if lines and all("=" in line for line in lines):
        known = _names(items) | _numbers(items)
        pairs = [pair for line in lines for pair in _pairs(line, known)]
        return _cells(pairs, 0, [1], known)
    mark = next((mark for mark in "\t;,:" if all(mark in line for line in lines)), None)
    return [[tidy(cell) for cell in line.split(mark)] for line in lines]


def _names(items: Sequence[str]) -> dict[str, str]:
    return {plain(item): item for item in items} | {item: item for item in items}


def _numbers(items: Sequence[str]) -> dict[str, str]:
    """Items by their place, unless numbers are their names."""
    return {} if any(map(number, items)) else {str(n): item for n, item in enumerate(items, 1)}


def _item(cell: str, known: Mapping[str, str]) -> str | None:
    return known.get(cell) or known.get(plain(cell.rstrip(")")))


def _by_name(rows: Rows, items: Sequence[str]) -> dict[str, str]:
    """The key cells of a table with the items' names, or numbers, down one side or across."""
    width = max(map(len, rows), default=0)
    if len(rows) < 2 or width < 2:
        return {}
    rows = [row + [""] * (width - len(row)) for row in rows]
    across = [list(column) for column in zip(*rows, strict=True)]
    sides = [(table, place) for table in (rows, across) for place in range(min(len(table[0]), 4))]
    for known, fewest in ((_names(items), 1), (_numbers(items), len(items))):
        found = [[_item(row[place], known) for row in table] for table, place in sides]
        best = max(range(len(sides)), key=lambda side: len(set(found[side]) - {None}))
        (table, place), named = sides[best], found[best]
        if len(set(named) - {None}) >= max(fewest, (len(table) - 1) / 2):
            first = next(index for index, name in enumerate(named) if name)
            header = table[first - 1] if first else []
            answers = [c for c, name in enumerate(header) if names.KEY.fullmatch(words(name))]
            answers = answers or [c for c in range(len(table[0])) if c != place]
            return _cells(table[first:], place, answers, known)
    return {}


def _cells(rows: Rows, place: int, answers: list[int], known: Mapping[str, str]) -> dict[str, str]:
    """Each item's answer, from rows that name the item at `place`."""
    cells: dict[str, str] = {}
    for row in rows:
        item, answer = _item(row[place], known), "/".join(row[c] for c in answers if row[c])
        if item is None and answer:
            raise DataError(f"The key names “{row[place]}”, which is not one of the items.")
        if item is not None and cells.setdefault(item, answer) != answer:
            raise DataError(f"The key lists {item} twice. Write two correct options as B/C.")
    return cells


def _by_position(
    rows: Rows, items: Sequence[str], in_order: Sequence[str], spelled: Mapping[str, str]
) -> dict[str, str]:
    cells = [cell for row in rows for cell in row if cell]
    if len(cells) > 1 and names.KEY.fullmatch(words(cells[0])):
        cells = cells[1:]
    if (
        len(cells) == 1
        and plain(cells[0]) in spelled
        and (len(cells[0]) > 1 or not number(cells[0]))
    ):
        cells *= len(in_order or items)
    packed = [answer.strip("()[]{}") for answer in _PACKED_ANSWER.findall(" ".join(cells))]
    lettered = not any(len(cell) > 1 and plain(cell) in spelled for cell in cells)
    for answers in (cells, packed) if lettered else (cells,):
        for order in (items, in_order):
            if answers and len(answers) == len(order):
                return dict(zip(order, answers, strict=True))
    found = len(packed if lettered and len(cells) < 2 else cells)
    raise DataError(
        f"The key has {found:,} answers, for {len(items):,} items ({items[0]} to {items[-1]}). "
        "Give one for each item, with - to skip one and B/C for two, or name them: "
        f"{items[0]}=A."
    )


def _either(
    cell: str, spelled: Mapping[str, str], counts: Mapping[str, int], n_items: int
) -> tuple[str, ...]:
    """The options in one cell of a key: "B/C", "B or C" and "BC" accept both B and C."""
    whole = spelled.get(plain(cell))
    parts = [part for part in map(str.strip, _EITHER.split(cell)) if part]
    if len(parts) == 1 and len(cell) <= 4 and all(plain(c) in spelled for c in cell):
        parts = list(cell)
    answers = tuple(dict.fromkeys(spelled.get(plain(part), part) for part in parts))
    # "1/2" or "BC" is an option in its own right if it is chosen like one, not by a stray hand.
    if not parts or (whole and counts[whole] * n_items >= min(counts[a] for a in answers)):
        return (whole or cell,)
    return answers


def spell_key(key: Mapping[str, Sequence[str]], items: Sequence[str]) -> str:
    """The key as text that `match_key` reads back, an item to a line."""
    return "\n".join(f"{item} = {'/'.join(key[item])}" for item in items if item in key)
