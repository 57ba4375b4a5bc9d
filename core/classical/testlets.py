"""Items that share a passage or a task, and what that does to alpha."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import DataError, Unsuitable
from ..ledger import Ledger
from ..responses import Responses
from ..significance import ratio
from .alpha import alpha_of
from .factor import complete_moments
from .moments import pairwise_moments


@dataclass(frozen=True)
class Testlets:
    """Mean correlations within and between groups of items, overall and in ``groups``.

    ``alpha_testlets`` is alpha with each group's sum as one item, which shared errors inside a
    group cannot inflate.
    """

    column: str
    within: float
    between: float
    alpha: float
    alpha_testlets: float
    groups: pd.DataFrame
    ledger: Ledger


def item_groupings(responses: Responses) -> list[str]:
    """The item-level columns that put some items together and some apart."""
    columns = responses.item_covariates
    return [
        name
        for name, column in columns.items()
        if column.dropna().duplicated().any() and column.nunique(dropna=False) > 1
    ]


def within_testlets(responses: Responses, column: str) -> Testlets:
    """Compare pairwise correlations inside and across the groups of an item-level column.

    An item with no value is a group of its own. Alpha over testlet scores follows Sireci,
    Thissen and Wainer (1991). R counterpart: ``psych::alpha`` on the testlet sums.
    """
    if column not in responses.item_covariates:
        raise DataError(f"This table has no item-level column called {column}.")
    moments = pairwise_moments(responses)
    labels = responses.item_covariates[column].set_axis(responses.items).loc[moments.items]
    group, names = pd.factorize(labels, sort=True)
    alone = group < 0
    group[alone] = len(names) + np.arange(alone.sum())
    member = np.eye(group.max() + 1)[group]

    known = np.isfinite(moments.correlation) & ~np.eye(len(group), dtype=bool)
    sums = member.T @ np.where(known, moments.correlation, 0) @ member
    counts = member.T @ known @ member
    inside, outside = np.diag(sums), sums.sum(0) - np.diag(sums)
    n_inside, n_outside = np.diag(counts), counts.sum(0) - np.diag(counts)
    if not (n_inside.any() and n_outside.any()):
        complete_moments(responses)  # unknown correlations may be the reason
        raise Unsuitable(f"{column} must put some items together and some apart.")
    named = slice(len(names))
    groups = {
        "testlet": names.astype(str),
        "items": member.sum(0).astype(int)[named],
        "within": ratio(inside, n_inside)[named],
        "between": ratio(outside, n_outside)[named],
    }
    return Testlets(
        column=column,
        within=float(inside.sum() / n_inside.sum()),
        between=float(outside.sum() / n_outside.sum()),
        alpha=alpha_of(moments.covariance),
        alpha_testlets=alpha_of(member.T @ moments.covariance @ member),
        groups=pd.DataFrame(groups),
        ledger=moments.ledger,
    )
