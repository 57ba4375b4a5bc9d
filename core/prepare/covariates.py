"""Finding the columns that describe people or items."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..arrays import Ints, Mask, spans, tally
from .columns import Coded, as_numbers, as_words

ITEM_PREFIXES = ("itemcov_", "item_family", "qmatrix")
PREFIXES = ("cov_", *ITEM_PREFIXES)
VARIES = "People with more than one value of {}"
_PERSONAL = re.compile(
    r"((student|pupil|participant|respondent|recipient|candidate|your) )?"
    r"(((first|last|sur|fore|full|given|family|middle|user|nick) ?)?name"
    r"|e ?mail( address)?|phone( number)?|ip ?address)"
)


def covariates(
    owner: Coded, kept: Mask, columns: Mapping[str, Coded], rows: Mask, prefixes: tuple[str, ...]
) -> pd.DataFrame:
    """A categorical column for each covariate, a row for each kept person or item.

    A covariate has one of the prefixes, or else never changes within an owner. Where a prefixed
    one does change, its highest value stands.
    """
    found = {}
    for name, column in sorted(columns.items()):
        declared = name.lower().startswith(prefixes)
        if not declared and name.lower().startswith(PREFIXES):
            continue
        value = _value_per_owner(owner, column, rows, must_agree=not declared)
        if value is not None and (declared or len(np.unique(value[kept])) > 1):
            found[name] = Coded(value, column.labels).categorical(np.flatnonzero(kept))
    return pd.DataFrame(found, index=owner.labels[kept])


def varying_within(person: Coded, column: Coded, rows: Mask) -> int:
    """How many people have more than one value."""
    highest = _value_per_owner(person, column, rows, must_agree=False)
    assert highest is not None
    differs = rows & (column.codes >= 0) & (column.codes != highest[person.codes])
    return int(np.count_nonzero(tally(person.codes, len(person.labels), differs)))


def spread_over_blanks(person: Coded, column: Coded) -> Coded:
    """A covariate that is written on only some of a person's rows, on all of them."""
    if column.codes.min(initial=0) >= 0:
        return column
    value = _value_per_owner(person, column, person.codes >= 0, must_agree=True)
    return column if value is None else Coded(value[person.codes], column.labels)


def names_people(heading: str) -> bool:
    return bool(_PERSONAL.fullmatch(as_words(heading).removeprefix("cov ")))


def is_personal(name: str, column: Coded, person: Coded) -> bool:
    """Whether a column names people: by its heading, or as text that nearly nobody shares."""
    if names_people(name):
        return True
    if len(column.labels) < 3 or not np.isnan(as_numbers(column.labels)).any():
        return False
    value = _value_per_owner(person, column, person.codes >= 0, must_agree=True)
    if value is None:
        return False
    people = np.bincount(value[value >= 0])
    return bool((people == 1).sum() >= 0.75 * people.sum())


def _value_per_owner(owner: Coded, column: Coded, rows: Mask, must_agree: bool) -> Ints | None:
    value = np.full(len(owner.labels), -1, column.codes.dtype)
    for span in spans(len(rows)):
        whose, codes = owner.codes[span][rows[span]].astype(np.intp), column.codes[span][rows[span]]
        before = value[whose]
        np.maximum.at(value, whose, codes)
        after = value[whose]
        if must_agree and any(((seen >= 0) & (seen != after)).any() for seen in (codes, before)):
            return None
    return value
