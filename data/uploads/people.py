"""Whose each row is: a person's id or name, namesakes kept apart, and retakes numbered."""

import re
from collections.abc import Iterable
from itertools import islice

import numpy as np
import pandas as pd

from ...core.arrays import Ints, Mask
from ...core.prepare.attempts import is_attempt, occasion_names
from ...core.prepare.chronology import time_order
from . import names
from .cell_text import words
from .roles import Roles, having, is_long
from .spreadsheet import Sheet, TextColumn, combinations

_CLOCK = re.compile(r"[T ,]*\d\d?:\d\d.*")


def identify(sheet: Sheet, roles: Roles) -> tuple[TextColumn, Sheet]:
    """Each row's person, and the sheet with what that took in its ledger."""
    named = having(roles, "id")
    if not named:
        sheet = sheet.noting("People numbered in order", len(sheet), "The file has no id column.")
        return TextColumn.from_cells([str(place) for place in range(1, len(sheet) + 1)]), sheet
    named.sort(key=lambda name: bool(names.LAST_NAME.fullmatch(words(name))))
    ids = _joined([sheet.columns[name] for name in named])
    is_name, again = names.name_test(named[0], ids.sample), 1 + np.flatnonzero(ids.counts[1:] > 1)
    may_share = np.zeros(len(ids.labels), bool)
    may_share[again] = [is_name(ids.labels[code]) for code in again]
    if may_share.any():
        ids, sheet = _part_namesakes(ids, may_share, sheet, roles)
    if is_long(roles):
        return ids, sheet
    blank = np.flatnonzero(ids.codes == 0)
    sheet = sheet.noting("People named by their row", len(blank), "Their id is blank.")
    return _with_row(ids, blank, sheet.rows[blank]), sheet


def number_attempts(ids: TextColumn, sheet: Sheet, roles: Roles) -> tuple[TextColumn | None, Sheet]:
    """Which of its person's attempts each row of a wide file is, unless the file leaves no doubt.

    Rows are taken by date, or else as they come. One that mostly answers new items is a further
    part of the same attempt.
    """
    if len(ids.values) == len(ids):
        return None, sheet
    sitter = combinations([ids, *sheet.having(roles, "wave", "rater")])
    rows = np.flatnonzero(np.bincount(sitter)[sitter] > 1)
    times = _times(sheet, roles)
    ranks = {name: rank[rows] for name, rank in times.items()}
    own = [rank for name, rank in ranks.items() if is_attempt(name) and roles[name] == "covariate"]
    if not len(rows) or (own and not _copies(sitter[rows], own[0]).any()):
        return None, sheet
    rows = rows[np.lexsort((*reversed(ranks.values()), sitter[rows]))]
    opens = np.append(True, np.diff(sitter[rows]) != 0)
    retake = ~opens & _repeats_items(rows, opens, sheet.having(roles, "item"))
    if not retake.any():
        return None, sheet
    attempt = np.ones(len(sheet), int)
    attempt[rows] += _running(retake, opens)
    order = f"by “{next(iter(times))}”" if times else "in the order of the rows"
    why = f"A person's attempts are numbered {order}."
    labels = ["", *map(str, range(1, attempt.max() + 1))]
    return TextColumn(attempt, labels), sheet.noting("Rows read as retakes", retake.sum(), why)


def _joined(parts: list[TextColumn]) -> TextColumn:
    """A first and a last name as one."""
    if len(parts) == 1:
        return parts[0]
    codes = combinations(parts)
    examples = np.unique(codes, return_index=True)[1]
    return TextColumn.from_parts(
        [(codes, (" ".join(c[r] for c in parts).strip() for r in examples))]
    )


def _with_row(ids: TextColumn, rows: Ints, numbers: Ints) -> TextColumn:
    """The ids, with those at `rows` followed by a row's number in the file."""
    if not len(rows):
        return ids
    added = [f"{ids[row]} (row {n})".strip() for row, n in zip(rows, numbers, strict=True)]
    codes = ids.codes.astype(np.int64)
    codes[rows] = len(ids.labels) + np.arange(len(rows))
    return TextColumn.from_parts([(codes, ids.labels + added)])


def _part_namesakes(
    ids: TextColumn, may_share: Mask, sheet: Sheet, roles: Roles
) -> tuple[TextColumn, Sheet]:
    """Make two people of a name that comes twice, where that is rare and nothing explains it."""
    others = {n: sheet.columns[n] for n in roles if roles[n] in ("covariate", "ignore")}
    item = sheet.having(roles, "item") if is_long(roles) else []
    attempt = [column for name, column in others.items() if is_attempt(name)]
    cell = combinations([ids, *item, *attempt, *sheet.having(roles, "wave", "rater")])
    if not (twice := may_share & _repeated(ids, _copies(cell), bool(item))).any():
        return ids, sheet
    # A full name on two days is one person, unless their class, age or the like differs too.
    full = sum(" " in name for name in islice(ids.values, 200)) > min(len(ids.values), 200) / 2
    traits = [c for name, c in others.items() if names.COVARIATE.fullmatch(words(name))]
    certain = full and names.is_of_people(having(roles, "id")[0])
    days = [others[name].relabel(_day) for name in occasion_names(others) if certain]
    unlike = _kinds(ids.codes, combinations([ids, *traits]), len(twice)) > 1
    copy = _copies(cell, np.where(unlike[ids.codes], 0, combinations([ids, *days])))
    shared, size = twice & _repeated(ids, copy, bool(item)), len(ids.values)
    by_chance = max(3, size * (0.1 + size / 10_000)) if full else size  # more in a larger cohort
    if not 0 < shared.sum() <= size / 2 or (shared & ~unlike).sum() > by_chance:
        return ids, sheet

    rows = np.flatnonzero(shared[ids.codes])
    signs = [column.codes for column in others.values()]
    if item:
        new_name = np.append(True, np.diff(ids.codes) != 0)
        signs += [np.cumsum(new_name), np.cumsum(new_name | np.append(True, _falls(item[0])))]
    person = _which_namesake(ids.codes[rows], cell[rows], copy[rows], (s[rows] for s in signs))
    first = pd.Series(sheet.rows[rows]).groupby([ids.codes[rows], person]).transform("min")
    # Rows and not names, since a report without ids prints the ledger.
    places = tuple(f"row {row}" for row in sorted(set(first)))
    why = "They share a name, so each is named by their row too."
    sheet = sheet.noting("Namesakes kept apart", len(places), why, places[:50])
    return _with_row(ids, rows, first.to_numpy()), sheet


def _day(cell: str) -> str:
    """A date without its time. Anything else, such as a class period, is no sign of a retake."""
    day = _CLOCK.sub("", cell)
    return day if len(day) > 5 else ""


def _falls(item: TextColumn) -> Mask:
    return np.diff(item.codes.astype(int)) <= 0


def _repeated(ids: TextColumn, copy: Ints, long: bool) -> Mask:
    """By label, the names that come again: in a long file, for more than a stray item."""
    again = np.bincount(ids.codes, copy > 0, len(ids.labels))
    return (again > 1) & (4 * again >= ids.counts) if long else again > 0


def _which_namesake(name: Ints, cell: Ints, copy: Ints, signs: Iterable[Ints]) -> Ints:
    """Each row's person among those of its name.

    That is the first of `signs` to divide the name's rows without a repeat among as few people
    as can be, and failing those the order in which the copies of a `cell` come.
    """
    size = int(name.max()) + 1
    person, unsettled, fewest = copy, np.ones(size, bool), _kinds(name, copy, size)
    for sign in signs:
        clash = np.bincount(name, _copies(cell, sign), size) > 0
        fits = unsettled & ~clash & (_kinds(name, sign, size) == fewest)
        person, unsettled = np.where(fits[name], sign, person), unsettled & ~fits
    return person


def _copies(*keys: Ints) -> Ints:
    """How many earlier rows agree with each row in all `keys`."""
    return pd.Series(keys[0]).groupby(list(keys), sort=False).cumcount().to_numpy()


def _kinds(group: Ints, values: Ints, size: int) -> Ints:
    """How many different values each group has."""
    return np.bincount(group[_copies(group, values) == 0], minlength=size)


def _times(sheet: Sheet, roles: Roles) -> dict[str, Ints]:
    """Each row's place in time, blanks last, by every column that settles one."""
    times = {}
    for name in occasion_names(having(roles, "covariate") + having(roles, "ignore")):
        column = sheet.columns[name].without_marks
        flag = set(column.values) <= {"0", "1"} and not is_attempt(name)  # such as Completed
        if len(column.values) > 1 and not flag:
            rank, known = time_order(pd.Index(list(column.values), dtype=str))
            if known:
                ranks = np.full(len(column.labels), len(rank))
                ranks[1 + np.flatnonzero(column.counts[1:])] = rank
                times[name] = ranks[column.codes]
    return times


def _repeats_items(rows: Ints, opens: Mask, items: list[TextColumn]) -> Mask:
    """Whether a row shares half of its items, or half of its person's earlier ones, with those."""
    shared, now, before = np.zeros((3, len(rows)), int)
    for column in items:
        answered = column.codes[rows] > 0
        earlier = _running(answered, opens) > answered
        shared += answered & earlier
        now += answered
        before += earlier
    return 2 * shared >= np.minimum(now, before)


def _running(marks: Mask, opens: Mask) -> Ints:
    """The count of `marks` so far, starting afresh at each of `opens`."""
    total = np.cumsum(marks)
    return total - np.maximum.accumulate(np.where(opens, total - marks, 0))
