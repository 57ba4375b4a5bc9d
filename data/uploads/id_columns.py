"""Guess which columns say who answered and when, and which others would give a person away."""

import re
from collections.abc import Sequence
from itertools import islice

from ...core.prepare.attempts import is_attempt, occasion_names
from ...core.prepare.chronology import are_phases
from ...core.prepare.covariates import ITEM_PREFIXES
from . import names
from .cell_text import number, words
from .roles import Roles, having, is_long
from .spreadsheet import Sheet, TextColumn, distinct_rows

_NAME = re.compile(r"[^\d ]+( [^\d ]+){1,4}")
_MOST_WAVES = 12
_EMAIL = re.compile(r"[^@\s]@[^@\s]+\.\w")


def claim_id(sheet: Sheet, roles: Roles, spoken: dict[str, str], given: Roles) -> None:
    """A wide file's id: a column so named, else people's names, else one without a repeat.

    In a file of several occasions, an id repeats only from one occasion to another.
    """
    claim_occasions(sheet, roles)
    for name in having(roles, "id"):
        rare = len(sheet.columns[name].values) < len(sheet) / 5
        if rare and name not in given and not _explains_repeats(roles):
            del roles[name]  # "subject" is a school subject
    if "id" in roles.values() or len(sheet) < 2:
        return
    free = {name: c for name, c in sorted(sheet.columns.items()) if name not in roles}
    waves = sheet.having(roles, "wave") or [
        c for name, c in free.items() if len(c.values) <= _MOST_WAVES if may_be_wave(name, c.sample)
    ]
    filled = {name: c for name, c in free.items() if c.filled >= 0.9 * len(sheet)}
    unique = [name for name, c in filled.items() if len(c.values) == c.filled]
    unique += [name for name, c in filled.items() if any(_once_a_wave(c, w) for w in waves)]
    coded = [n for n in sorted(spoken) if n not in roles and re.search(r"\bid$", spoken[n])]
    others = (name for name in unique if len(sheet) >= 10 and _looks_like_ids(sheet.columns[name]))
    found = [name for name in coded if name in unique or _goes_with_names(sheet, name)]
    if not found and not claim_names(sheet, roles):
        found = list(islice(others, 1))
    roles |= dict.fromkeys(found[:1], "id")
    claim_occasions(sheet, roles)


def _once_a_wave(column: TextColumn, wave: TextColumn) -> bool:
    """Whether a column's values recur, but within a wave no more than a few retakes would."""
    rows = len(column)
    few = len(column.values) < 0.75 * rows and len(column.values) > len(wave.values)
    return few and distinct_rows(column, wave) >= 0.97 * rows


def _goes_with_names(sheet: Sheet, name: str) -> bool:
    """Whether a column repeats only where the name does: a person's id, and not a family's."""
    column = sheet.columns[name]
    parts = [sheet.columns[n] for n in names.of_a_person(sheet.columns)]
    if not parts or len(column.values) < len(sheet) / 5:
        return False
    return distinct_rows(column, *parts) == len(column.values) < 2 * distinct_rows(*parts)


def _looks_like_ids(column: TextColumn) -> bool:
    """Short text, or whole numbers that run on or are too long to be scores."""
    sample = column.sample
    if not column.is_numeric:
        return max(map(len, sample)) <= 40
    if not all(label.isdecimal() and len(label) < 20 for label in sample):
        return False
    numbers = sorted(map(int, sample))
    return min(map(len, sample)) >= 4 or numbers[-1] - numbers[0] < 1.2 * len(numbers)


def _explains_repeats(roles: Roles) -> bool:
    return not {"wave", "rater"}.isdisjoint(roles.values()) or any(map(is_attempt, roles))


def claim_names(sheet: Sheet, roles: Roles) -> bool:
    """Failing an id, people go by their names, even if some are shared."""
    if "id" in roles.values():
        return False
    free = {name: c for name, c in sheet.columns.items() if name not in roles}
    found = [name for name in names.of_a_person(free) if not free[name].is_numeric]
    fewest = max(2, len(sheet) / 3)
    if is_long(roles) or _explains_repeats(dict.fromkeys(free, "") | roles):
        fewest = 2
    elif any(may_be_wave(name, column.sample) for name, column in free.items()):
        fewest = max(2, len(sheet) / 20)
    found = found or sorted(name for name in free if _holds_names(name, free[name]))[:1]
    columns = [free[name] for name in found]
    if (
        found
        and distinct_rows(*columns) >= fewest
        and max(c.filled for c in columns) >= len(sheet) / 2
    ):
        roles |= dict.fromkeys(found, "id")
    return "id" in roles.values()


def _holds_names(name: str, column: TextColumn) -> bool:
    """Under any other header, or in another language, names are a few capitalised words each."""
    repeats = column.filled - len(column.values)
    if repeats > min(max(3, len(column) / 12), len(column) / 4) or column.is_numeric:
        return False
    if names.COVARIATE.fullmatch(words(name)):
        return False
    sample = column.sample
    like = sum(bool(_NAME.fullmatch(x)) and x.split()[-1][0].isupper() for x in sample)
    return words(name).endswith(" name") or (len(column) >= 10 and like > 0.8 * len(sample))


def may_be_wave(name: str, sample: Sequence[str]) -> bool:
    """Whether a column is named like an occasion, or holds words such as Pre and Post."""
    return bool(names.OCCASION.fullmatch(words(name))) or are_phases(sample)


def claim_occasions(sheet: Sheet, roles: Roles) -> None:
    """Where people come again and again, "time" or "session" is their wave, and no item."""
    free = sorted(name for name in sheet.columns if name not in roles)
    attempts = [name for name in free if is_attempt(name)]
    roles |= {name: "covariate" for name in attempts if re.match("attempt|retake", words(name))}
    waves = [name for name in free if may_be_wave(name, sheet.columns[name].sample)]
    if "id" not in roles.values() or not (attempts or waves):
        return
    keys = sheet.having(roles, "id", "rater") + sheet.having(roles, "item") * is_long(roles)
    if (units := distinct_rows(*keys)) < 0.75 * len(sheet):
        roles |= dict.fromkeys(attempts, "covariate")
        for name in waves:
            column = sheet.columns[name]
            few = len(column.values) <= max(len(keys[0].values) / 2, 12)  # not the time of day
            if few and "wave" not in roles.values() and distinct_rows(*keys, column) > units:
                roles[name] = "wave"


def identifies(name: str, column: TextColumn, ids: list[TextColumn]) -> bool:
    """Whether a column would give away who answered: a name, an address or a second id."""
    sample = column.sample
    if (personal := _is_personal(name, sample)) or not ids:
        return personal
    persons = len(ids[0].values) if len(ids) == 1 else distinct_rows(*ids)
    if not may_identify(name, sample, len(column.values), persons):
        return False
    filled = column.codes > 0
    return distinct_rows(*(c.take(filled) for c in (*ids, column))) <= persons


def may_identify(name: str, sample: Sequence[str], values: int, persons: int) -> bool:
    """Whether a column is personal, or would be if it never changed within a person."""
    if _is_personal(name, sample):
        return True
    said = words(name).removeprefix("cov ")
    if persons < 4 or not 0.8 * persons <= values <= persons:
        return False
    if re.fullmatch("|".join(names.SINGLE["id"]), said):
        return True
    # Text, or a student's or telephone number; but not a weight, a pretest score or a time.
    like = [x for x in sample if not number(x) or (x.isdecimal() and len(x) > 5)]
    known = names.COVARIATE.fullmatch(said) or occasion_names([name])
    return 2 * len(like) > len(sample) and not known


def _is_personal(name: str, sample: Sequence[str]) -> bool:
    if name.lower().startswith(ITEM_PREFIXES) or all(len(x) < 4 and number(x) for x in sample):
        return False  # "mobile" can be a flag, and "Note" a grade
    said = words(name).removeprefix("cov ")
    return bool(names.PERSONAL.fullmatch(said)) or any(map(_EMAIL.search, sample))
