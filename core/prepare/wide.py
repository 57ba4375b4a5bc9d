"""A wide table, with a row a person and a column an item, as a long one."""

import re

import numpy as np
import pandas as pd

from ..errors import DataError, listed
from .choices import Choices
from .chronology import row_times
from .columns import as_words, encode, read_blanks

_NOT_ITEMS = ("id", "wave", "rater", "attempt", "date", "treat", "cluster_id")
_LIKE_ID = re.compile(r"(.* )?id|index|unnamed \d+")


def to_long(frame: pd.DataFrame, choices: Choices) -> pd.DataFrame:
    """Every column is an item, but for the IRW's own, `cov_*` and those that `choices` name."""
    if {"item", "resp"} <= set(frame):
        remedy = ": use from_long" if "id" in frame else ", but it lacks id"
        raise DataError(f"This table has the columns item and resp, so it is long{remedy}.")
    levels = [name for name in frame.index.names if name in _NOT_ITEMS and name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    frame = _with_id(frame, choices)
    keys = [c for c in frame if c in ("id", "wave", "rater", choices.split_by, *choices.facets)]
    named = (*_NOT_ITEMS, *keys, *dict(choices.where))
    is_item = np.array([c not in named and not str(c).startswith("cov_") for c in frame])
    about, scores = frame.loc[:, ~is_item].reset_index(drop=True), frame.loc[:, is_item]
    if "attempt" not in about and about.duplicated(keys).any():
        # Where no date says otherwise, a person's first row is their first attempt.
        dates, _ = read_blanks({"date": encode(about.reindex(columns=["date"])["date"])}, {})
        by_date = about.iloc[row_times(dates["date"])[0].argsort(kind="stable")]
        about["attempt"] = by_date.groupby(keys, dropna=False).cumcount() + 1
    n, k = scores.shape
    long = {name: pd.Categorical(column).repeat(k) for name, column in about.items()}
    items = pd.Categorical.from_codes(np.tile(np.arange(k), n), scores.columns)
    return pd.DataFrame(long | {"item": items, "resp": scores.to_numpy().ravel()})


def _with_id(frame: pd.DataFrame, choices: Choices) -> pd.DataFrame:
    """With `id` from a column such as "ID" or "student_id", from row numbers, or from the index.

    No such column is an item. One that does not tell the rows apart might be, so it is refused.
    """
    within = [c for c in frame if c in ("wave", "rater", "attempt", *choices.facets)]
    named = {*_NOT_ITEMS, *within, choices.split_by, *dict(choices.where), *choices.drop}
    free = {c: as_words(str(c)) for c in frame if c not in named and not str(c).startswith("cov_")}
    alike = [c for c, words in free.items() if _LIKE_ID.fullmatch(words)]
    ids = [c for c in alike if free[c] == "id" or not frame.duplicated([c, *within]).any()]
    if choices.items is None and (unclear := [c for c in alike if c not in ids]):
        raise DataError(
            f"Named like an id, but with repeated values: {listed(unclear)}. Rename such a column "
            "to id if it names the people, or to cov_... if it describes them. If it is an item, "
            "give it another name or list the items."
        )
    ids.sort(key=lambda c: (free[c] != "id", not free[c].endswith("id"), free[c]))
    if "id" not in frame:
        frame = frame.assign(id=frame[ids[0]] if ids else frame.index.to_flat_index())
    return frame.drop(columns=ids)
