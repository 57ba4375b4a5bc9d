"""Sorting rows by person and item, and keeping one of each without regard to arrival order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Ints, Mask, joint_key, scramble, tally
from ..ledger import Ledger
from .attempts import is_attempt, occasion_names, one_attempt
from .chronology import row_times
from .columns import Coded, blocks_of_people

_MOST_FACET_LEVELS = 200
_FEWEST_RATINGS_A_LEVEL = 5


@dataclass(frozen=True)
class Repeats:
    """Surplus rows for a person and item, and the columns that would tell them apart."""

    exact: int = 0
    conflicting: int = 0
    told_apart_by: tuple[str, ...] = ()
    kept: str = ""  # which attempt stays, as a phrase; empty if rows are picked one by one


@dataclass(frozen=True, eq=False)
class Deduplicated:
    """The wanted columns at the rows that stay, of which `per_person` are each person's."""

    columns: list[Ints]
    per_person: Ints
    repeats: Repeats
    repeating: Mask  # by person
    separating: dict[str, int]  # how many of the surplus rows each other column tells apart


def deduplicate(
    keep: Mask,
    keys: Sequence[Coded],
    answers: Sequence[Ints],
    others: Mapping[str, Coded],
    wanted: Sequence[Ints],
    times: Sequence[Ints] = (),
) -> Deduplicated:
    """The `wanted` columns at one row for each combination of `keys` (person first), in order.

    The earliest by `times` wins. Equals are sorted by their `answers`, and then by the last wanted
    column, such as a response time. A hash of the keys' labels picks a place among them, so that
    every row has the same chance in any row order.
    """
    chosen = [np.empty(np.count_nonzero(keep), column.dtype) for column in wanted]
    per_person = np.zeros(len(keys[0].labels), np.int64)
    repeating, separating = np.zeros(len(per_person), bool), dict.fromkeys(sorted(others), 0)
    filled = exact = surplus = 0
    for rows in blocks_of_people(keys[0], keep):
        key = joint_key(*(column.codes[rows] for column in keys))
        order = np.argsort(key)
        rows, key = rows[order], key[order]
        first = np.append(True, key[1:] != key[:-1])
        if not first.all():
            tied = ~first | np.append(~first[1:], False)
            again, group = rows[tied], key[tied]
            repeating[keys[0].codes[again]] = True
            surplus += int((~first).sum())
            exact += len(again) - _distinct(group, *(answer[again] for answer in answers))
            for name, column in others.items():
                separating[name] += _distinct(group, column.codes[again]) - int(first[tied].sum())
            rows[tied & first] = _pick(again, group, keys, [wanted[-1], *answers], times)
            rows = rows[first]
        for part, values in zip(chosen, wanted, strict=True):
            part[filled : filled + len(rows)] = values[rows]
        per_person += tally(keys[0].codes[rows], len(per_person))
        filled += len(rows)
    apart = tuple(name for name, count in separating.items() if count == surplus > 0)
    repeats = Repeats(exact, surplus - exact, apart)
    columns = [part[:filled] for part in chosen]
    return Deduplicated(columns, per_person, repeats, repeating, separating)


def keep_one_attempt(
    keep: Mask,
    answered: Mask,
    blank: Mask | None,
    keys: Sequence[Coded],
    answers: Sequence[Ints],
    others: Mapping[str, Coded],
    wanted: Sequence[Ints],
    first: Deduplicated,
) -> tuple[Mask, Deduplicated]:
    """`keep` without the rows of other attempts, and `first` deduplicated again on what is left.

    `blank` marks those of the `answered` rows that are blanks scored wrong.
    """
    person, item, *facets = keys
    names = [n for n in occasion_names(others) if first.separating[n]]
    name = next(iter(names or first.repeats.told_apart_by), None)
    if name is None:
        return keep, first
    ranks = {name: row_times(others[name]) for name in names}
    known = [name for name in names if ranks[name][1]]
    times = [ranks[name][0] for name in known or names]
    if not facets:  # one rater's second look is no retake of another's first
        rows = keep if is_attempt(name) else keep & person.rows(first.repeating)
        said = answered if blank is None else answered & ~blank
        attempt = [others[name].filled()]
        stay = one_attempt(rows, said, person, item, attempt, times, certain=is_attempt(name))
        keep = keep & ~rows | stay
    by = known[0] if known else name
    kept = f"{'The earliest' if known else 'One'} attempt" + f" by {by}" * (by != "attempt")
    again = deduplicate(keep & answered, keys, answers, {}, wanted, times)
    return keep, replace(again, repeats=replace(first.repeats, kept=kept))


def further_facet(first: Deduplicated, others: Mapping[str, Coded], responses: int) -> str | None:
    """The column, such as a task, that tells apart most repeated ratings, if over a quarter."""
    most = min(_MOST_FACET_LEVELS, responses / _FEWEST_RATINGS_A_LEVEL)
    # A few rows entered twice are no reason to measure, say, the date of every rating.
    enough = max((first.repeats.exact + first.repeats.conflicting) / 4, responses / 50)
    merits = {
        name: (apart, -len(others[name].labels))
        for name, apart in first.separating.items()
        if apart > enough and len(others[name].labels) <= most and not is_attempt(name)
    }
    return max(merits, key=merits.__getitem__, default=None)


def repeats_ledger(repeats: Repeats, others: int, responses: int) -> Ledger:
    """The lines for the surplus rows, and for the `others` that went with their attempts."""
    share = (repeats.exact + repeats.conflicting + others) / max(responses, 1)
    kept = repeats.kept or "One, picked at random by a fixed hash,"
    same = "The same person, item and response came again."
    differ = f"A person answered an item more than once. {kept} is kept. Nothing is averaged."
    return (
        Ledger()
        .add("Exact repeats dropped", repeats.exact, same, share=share * (not repeats.conflicting))
        .add("Conflicting repeats dropped", repeats.conflicting, differ, share=share)
        .add("Responses of other attempts set aside", others, "An attempt is kept whole.")
    )


def _pick(
    rows: Ints, group: Ints, keys: Sequence[Coded], answers: Sequence[Ints], times: Sequence[Ints]
) -> Ints:
    """One of `rows` for each value of the sorted `group`."""
    when = [time[rows] for time in reversed(times)]
    order = np.lexsort((*(answer[rows] for answer in answers), *when, group))
    opens = np.append(True, group[1:] != group[:-1])
    starts, number = np.flatnonzero(opens), np.cumsum(opens) - 1
    earliest = np.ones(len(rows), bool)
    for time in when:
        earliest &= time[order] == time[order][starts][number]
    hashed = scramble(*(key.hashes[key.codes[rows[starts]]] for key in keys))
    place = hashed % np.bincount(number[earliest]).astype(np.uint64)
    return rows[order][starts + place.astype(np.intp)]


def _distinct(group: Ints, *codes: Ints) -> int:
    return len(pd.unique(scramble(group, *codes)))
