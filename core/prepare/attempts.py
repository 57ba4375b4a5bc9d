"""Keeping one whole attempt of a person who took the items more than once."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from ..arrays import Ints, Mask, distinct_rows, scramble
from .columns import Coded, as_words, blocks_of_people

# Columns that say when a row was recorded, from the coarsest.
_OCCASIONS = (
    r"(attempt|retake|try|sitting|submission)( (no|nr|num|number))?",
    r"time ?point|session|occasion|period|administration",
    r"(.* )?(date|day|timestamp|datetime)( taken)?|(start|submitt|complet|finish)(ed)?( \w+)?",
    r"block",
    r"order|trial.*",
)


def occasion_names(names: Iterable[str]) -> list[str]:
    """The columns that are named like occasions, from the coarsest."""
    found = [n for kind in _OCCASIONS for n in sorted(names) if re.fullmatch(kind, as_words(n))]
    return list(dict.fromkeys(found))


def is_attempt(name: str) -> bool:
    return bool(re.fullmatch(_OCCASIONS[0], as_words(name)))


def one_attempt(
    rows: Mask,
    answered: Mask,
    person: Coded,
    item: Coded,
    attempt: Sequence[Coded],
    times: Sequence[Ints],
    *,
    certain: bool = False,
) -> Mask:
    """Those of `rows` that leave each person one attempt at each item.

    An attempt is a person's rows that agree in the columns `attempt`. The earliest by `times`
    comes first; without times the fullest does, and a hash settles ties. A later attempt that
    mostly repeats earlier ones goes whole, so that it cannot fill their gaps. Other later attempts
    are parts of one sitting, and add their new items, unless they are `certain` to be retakes.
    """
    kept = rows.copy()
    for block in blocks_of_people(person, rows):
        group, example = distinct_rows(*(column.codes[block] for column in (person, *attempt)))
        said, example = answered[block], block[example]
        if times and not certain and len(example) == len(block) and said.all():
            continue  # each row has its own time, so the earliest can be picked item by item
        responses, whose = np.bincount(group, said), person.codes[example]
        hashed = scramble(*(column.hashes[column.codes[example]] for column in (person, *attempt)))
        when = [_least(group, time[block], len(example)) for time in reversed(times)]
        order = np.lexsort((hashed, *(when or [-responses]), responses == 0, whose))
        rank = np.argsort(order)[group]  # attempts are now numbered by person and then precedence
        opens = np.append(True, whose[1:] != whose[:-1])
        cell = distinct_rows(person.codes[block], item.codes[block])[0]
        stays = (opens if certain else ~_retakes(rank, cell, item.codes[block], opens))[rank]
        first = _least(cell[said & stays], rank[said & stays], cell.max() + 1)[cell]
        kept[block] = stays & ((rank == first) | (first >= len(example)))
    return kept


def _retakes(rank: Ints, cell: Ints, item: Ints, opens: Mask) -> Mask:
    """The attempts that share at least half of their items, or of the earlier ones, with those.

    There are none unless the person met most of their items in one go, unlike in daily practice.
    """
    size = np.bincount(rank[distinct_rows(rank, item)[1]])
    new = np.bincount(_least(cell, rank, cell.max() + 1), minlength=len(size))
    starts, whose = np.flatnonzero(opens), np.cumsum(opens) - 1
    before = np.cumsum(new) - new
    before -= before[starts][whose]
    one_go = np.maximum.reduceat(size, starts) >= 0.75 * np.add.reduceat(new, starts)
    return one_go[whose] & (size > new) & (2 * (size - new) >= np.minimum(size, before))


def _least(group: Ints, values: Ints, size: int) -> Ints:
    least = np.full(size, np.iinfo(np.int64).max)
    np.minimum.at(least, group, values)
    return least
