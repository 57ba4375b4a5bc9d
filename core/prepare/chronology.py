"""The order in time of waves and occasions that are labelled by numbers, dates or words."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, narrow
from .columns import Coded, as_numbers

_PHASES = (
    r"(pre ?)?screen(ing)?|enrol+(ment)?",
    r"base ?(line)?|bl|intake|initial|entry|admission|start|begin(ning)?|boy",
    r"pre(?!sent| ?screen)\w*|before",
    r"mid ?(test|point|line|term|dle)?|during|interim|moy",
    r"post\w*|after|end ?(line)?|discharge|exit|eoy",
    r"follow ?up|fup?|delayed|retention|re ?test",
    r"final|last",
)
_BEFORE, _UNPLACED, _AFTER = 2, 2.5, 4  # the places of "pre", of other words, and of "post"
_DAYS = {
    r"min(ute)?s?": 1 / 1440,
    r"h(ou)?rs?|h": 1 / 24,
    r"d(ays?)?": 1,
    r"w(ee)?ks?|w": 7,
    r"m(on)?ths?|mon?s?|m": 30.4,
    r"y(ea)?rs?|y": 365,
}
_COUNTS = (
    "one two three four five six seven eight nine ten eleven twelve",
    "first second third fourth fifth sixth seventh eighth ninth tenth",
    "i ii iii iv v vi vii viii",
)
_NUMERALS = {word: str(n) for words in _COUNTS for n, word in enumerate(words.split(), 1)}
_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:n]: m for m, name in enumerate(_MONTHS.split(), 1) for n in (3, 4, 9)}
_MONTH |= {"winter": 1, "spring": 4, "summer": 7, "autumn": 10, "fall": 10}
_NUMBER = r"-?\d+(?:\.\d+)?"
_MONTH_AND_DAY = rf"(?i)(\d+\w* )?({'|'.join(m[:3] for m in _MONTHS.split())})\w*\.?( \d+\w*)?"
_MOST_WORDED = 2_000


def time_order(labels: pd.Index) -> tuple[Ints, bool]:
    """Each label's rank in time, and whether the labels themselves settle which is the earliest.

    Where they do not, the ranks are a best guess, or else the labels' own order.
    """
    worded = (_calendar, _worded) if len(labels) <= _MOST_WORDED else ()
    for read in (_numbers, *worded, _dates):
        if reading := read(labels):
            times, known = reading
            return _ranks(times), bool(known) or len(labels) < 2
    years = labels.str.extract(r"^((?:19|20)\d\d)\b", expand=False)  # such as 2019-20
    return np.arange(len(labels)), len(labels) < 2 or years.nunique() == len(labels)


def are_phases(labels: Sequence[str]) -> bool:
    """Whether these are a few phases of a study, such as Pre and Post, from its start on."""
    if not 1 < len(labels) <= len(_PHASES) or any(label.isdecimal() for label in labels):
        return False
    places = [_phase_and_span(_words(label))[0] for label in labels]
    return _UNPLACED not in places and min(places) <= _BEFORE < max(places)


def row_times(column: Coded) -> tuple[Ints, bool]:
    """Each row's rank in time, with blanks last, and whether the earliest is known."""
    rank, known = time_order(column.text)
    return narrow(np.append(rank, len(rank)))[column.codes], known


def _ranks(times: Floats) -> Ints:
    return np.unique(times, axis=0 if times.ndim > 1 else None, return_inverse=True)[1]


def _numbers(labels: pd.Index) -> tuple[Floats, bool] | None:
    numbers = as_numbers(labels)
    return None if np.isnan(numbers).any() else (numbers, True)


def _dates(labels: pd.Index) -> tuple[Floats, bool] | None:
    """1/2/2024 may be January or February, so the order is known only if both readings agree."""
    if not labels.str.contains(r"\d[-/.: ]\w|\w \d+,? \d").all():
        return None
    readings = []
    for dayfirst in (False, True):
        with warnings.catch_warnings(action="ignore"), suppress(ValueError, OverflowError):
            readings.append(_ranks(_parse(labels, dayfirst).asi8))
    if not readings:
        return None
    return readings[0].astype(float), np.array_equal(readings[0], readings[-1])


def _parse(labels: pd.Index, dayfirst: bool) -> pd.DatetimeIndex:
    parts = labels.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]\d\d").astype(float)
    if (parts[int(dayfirst)] > 12).any():  # pandas would swap day and month in that label alone
        raise ValueError("no such month")
    if parts[0].isna().all():
        with suppress(ValueError):
            return pd.to_datetime(labels, format="ISO8601", utc=True)
    with suppress(ValueError):
        return pd.to_datetime(labels, dayfirst=dayfirst, utc=True)
    return pd.to_datetime(labels, dayfirst=dayfirst, format="mixed", utc=True)


def _calendar(labels: pd.Index) -> tuple[Floats, bool] | None:
    """Months, seasons or quarters, each perhaps with its year or its day."""
    times = []
    for words in map(_words, labels):
        words = re.sub(r"\bq ([1-4])\b", lambda q: _MONTHS.split()[3 * int(q[1]) - 3], words)
        numbers = [int(n) for n in re.findall(r"\d+", words)]
        month = _MONTH.get(re.sub(r"\d+|term|semester|-", "", words).strip())
        if month is None or len(numbers) > 1:
            return None
        times.append((sum(numbers), month))
    number, month = np.array(times).T
    # Without years, the first month follows the longest gap: of equals, the summer holidays.
    months = np.unique(month)
    gaps = (months - np.roll(months, 1) - 1) % 12
    start = months[np.lexsort(((months - 8) % 12, -gaps))[0]]
    within_year = np.column_stack([(month - start) % 12, number])
    if not number.all():
        quarters = labels.str.match(r"(?i)q ?\d").all()
        return (month, True) if quarters else (within_year, start == months[0])
    century = np.select([number < 70, number < 100], [2000, 1900])
    by_year = np.column_stack([century + number, month])
    if number.max() > 31 or not labels.str.fullmatch(_MONTH_AND_DAY).all():
        return by_year, True
    return within_year, _ranks(within_year).argmin() == _ranks(by_year).argmin()


def _worded(labels: pd.Index) -> tuple[Floats, bool] | None:
    """Phases of a study (baseline, post), spans (6 months), and counts (T2, second)."""
    phrases = [_words(label) for label in labels]
    numbers = [[float(n) for n in re.findall(_NUMBER, words)] for words in phrases]
    if max(map(len, numbers)) > 2:
        return None  # a date
    times = np.array([_phase_and_span(words) for words in phrases])
    unplaced = times[:, 0] == _UNPLACED
    if unplaced.all():
        stems = {re.sub(_NUMBER, "#", words) for words in phrases}
        counted = len(stems) == 1 and stems.pop().count("#") == 1
        return (times[:, 2], True) if counted else None
    if all(numbers) and not any(re.search(rf"\d ({'|'.join(_DAYS)})\b", w) for w in phrases):
        phases = [_phase_and_span(re.sub(_NUMBER, "", words))[0] for words in phrases]
        if _UNPLACED not in phases:  # "Year 1 post" precedes "Year 2 pre"
            times = np.column_stack([[found[0] for found in numbers], phases])
    first = _ranks(times) == 0
    sure = not unplaced.any() or times[first, 0][0] <= _BEFORE
    return times, bool(sure and first.sum() == 1)


def _phase_and_span(words: str) -> tuple[float, float, float]:
    """The place among _PHASES, the span in days, and any other number."""
    found = [n for n, phase in enumerate(_PHASES) if re.search(rf"\b({phase})\b", words)]
    number = float(next(iter(re.findall(_NUMBER, words)), 0))
    for unit, days in _DAYS.items():
        if re.search(rf"\d ({unit})\b|\b({unit}) -?\d", words):
            if found and max(found) <= _BEFORE:
                return max(found), -number * days, 0
            return _AFTER + 1 if number > 0 else _BEFORE, number * days, 0
    if found and max(found) > _AFTER:  # an undated follow-up comes after the dated ones
        return max(found), np.inf, number
    return max(found, default=_UNPLACED), 0, number


def _words(label: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\w)-|(?<=\d)(st|nd|rd|th)\b", " ", label).lower()
    return " ".join(_NUMERALS.get(w, w) for w in re.findall(rf"{_NUMBER}|[^\W\d_]+", spaced))
