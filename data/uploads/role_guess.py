"""Guess what each column of a file is for, from its name and its values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations

from ...core.errors import DataError, listed
from . import names
from .cell_text import loose, words
from .id_columns import claim_id, claim_names, claim_occasions, identifies
from .item_columns import wide_roles
from .roles import ROLES, Roles, having, is_long, pair_times
from .spreadsheet import Sheet, TextColumn, distinct_rows


def guess_roles(
    sheet: Sheet,
    corrections: Mapping[str, str],
    missing: Sequence[str],
    scales: Sequence[Sequence[str]],
    keyed: bool,
) -> Roles:
    """A role for every column. The guesses fit around what the user has said: see `Reading`."""
    sheet, given = sheet.without_marks, _checked(sheet, corrections)
    asked = set(sheet.questions.values())
    options = {
        item: name for item in sheet.columns if (name := names.options_of(item)) in sheet.columns
    }
    roles = dict.fromkeys(asked, "item") | dict.fromkeys(options.values(), "option") | given
    spoken = {name: words(name) for name in sheet.columns}
    # A code or an address is a surer id than a name, which two people can share.
    coded = {n: said for n, said in spoken.items() if not _is_worded_id(said, sheet.columns[n])}
    _claim(roles, coded, names.SINGLE)
    _claim(roles, spoken, names.SINGLE)
    if not asked and _claim_long(sheet, roles, spoken):
        claim_names(sheet, roles)
        claim_occasions(sheet, roles)
        rest = dict.fromkeys(spoken, "covariate")
    else:
        claim_id(sheet, roles, spoken, given)
        free = {
            name: column.without_missing(missing)
            for name, column in sheet.columns.items()
            if name not in roles or (roles[name] == "item" and name not in asked)
        }
        rest = wide_roles(replace(sheet, columns=free), scales, keyed)
        timers = [name for name in rest if rest[name] == "ignore" or "rt" in spoken[name]]
        items = [name for name in having(rest | roles, "item") if name not in timers]
        rest |= dict.fromkeys(pair_times(items, timers).values(), "rt")
    roles = {name: roles.get(name) or rest[name] for name in sheet.columns}
    roles |= {
        n: "ignore" for i, n in options.items() if roles[n] == "option" and roles[i] != "item"
    }
    ids = sheet.having(roles, "id")
    for name in having(roles, "covariate"):
        if name not in given and identifies(name, sheet.columns[name], ids):
            roles[name] = "ignore"
    return roles


def long_roles_by_name(header: Sequence[str]) -> Roles:
    """The roles of a long file's columns, as far as their names decide."""
    roles: Roles = {}
    _claim(roles, {name: words(name) for name in header}, names.SINGLE | names.LONG)
    return {name: roles.get(name, "covariate") for name in header}


def _is_worded_id(said: str, column: TextColumn) -> bool:
    return bool(names.WHO.fullmatch(said)) and not re.search(r"\d", "".join(column.sample))


def _checked(sheet: Sheet, corrections: Mapping[str, str]) -> Roles:
    if unknown := [name for name in corrections if name not in sheet.columns]:
        raise DataError(f"The file has no column {listed(unknown)}.")
    if unknown := [role for role in corrections.values() if role not in ROLES]:
        raise DataError(f"{listed(unknown)} is not a role. The roles are {listed(ROLES, 10)}.")
    return dict(corrections)


def _claim(roles: Roles, spoken: dict[str, str], known: Mapping[str, tuple[str, ...]]) -> None:
    for role, patterns in known.items():
        for pattern in map(re.compile, patterns):
            found = [n for n, said in spoken.items() if n not in roles and pattern.fullmatch(said)]
            if found and role not in roles.values():
                roles[min(found)] = role


def _claim_long(sheet: Sheet, roles: Roles, spoken: dict[str, str]) -> bool:
    """Give out the roles of a long file, if this is one."""
    trial = dict(roles)
    _claim(trial, spoken, names.LONG)
    trial |= _trials(sheet, trial, spoken)
    items = having(trial, "item")
    if is_long(roles) or (len(items) == 1 and is_long(trial)):
        for name in having(trial, "resp") if having(trial, "text") else ():
            values = set(map(loose, sheet.columns[name].values))
            if name not in roles and spoken[name] == "correct" and not values & {"0", "1", "true"}:
                trial[name] = "key"  # "correct" can name the right option as well as the score
        roles |= trial
        return True
    if having(roles, "item"):
        return False
    if {"wave", "rater"}.isdisjoint(roles.values()) and (found := _long_by_shape(sheet)):
        roles |= found | roles
        return True
    exact = {spoken[name] for name in trial} & {"item", "resp"}
    if (
        "id" not in roles.values()
        and items == list(sheet.columns)[:1]
        and not sheet.columns[items[0]].is_numeric
    ):
        exact = {"item"}  # a row for each question
    if exact and len(sheet.columns) > 1:
        absent = "resp" if "item" in exact else "item"
        raise DataError(
            f"The file looks long, with a row for each response, but no column is named {absent}. "
            f"Rename one, or give it that role (on the command line, --role COLUMN={absent}). "
            "If it has a column for each person, transpose it."
        )
    return False


def _trials(sheet: Sheet, roles: Roles, spoken: dict[str, str]) -> Roles:
    """In an experiment's log of right and wrong, the item is a column that no person repeats."""
    scored = [name for name in having(roles, "resp") if names.CORRECT.fullmatch(spoken[name])]
    if not scored or having(roles, "item") or not having(roles, "id"):
        return {}
    person = sheet.having(roles, "id")[0]
    if len(sheet.columns[scored[0]].values) > 2 or 4 * len(person.values) > len(sheet):
        return {}
    crossing = [
        (column.is_numeric, name)
        for name, column in sheet.columns.items()
        if name not in roles and len(column.values) <= len(sheet) / 2
        if distinct_rows(person, column) == len(sheet)
    ]
    return {min(crossing)[1]: "item"} if crossing else {}


def _long_by_shape(sheet: Sheet) -> Roles:
    """A few columns under any names are long if two cross and only one other varies with both."""
    for who, what in permutations(sheet.columns, 2) if 3 <= len(sheet.columns) <= 6 else ():
        person, item = sheet.columns[who], sheet.columns[what]
        plausible = 2 <= len(item.values) < len(person.values) <= len(sheet) / 2
        if plausible and distinct_rows(person, item) == len(sheet):
            varying = [
                name
                for name, column in sheet.columns.items()
                if all(distinct_rows(owner, column) > len(owner.values) for owner in (person, item))
            ]
            if len(varying) == 1:
                return {who: "id", what: "item", varying[0]: "resp"}
    return {}
