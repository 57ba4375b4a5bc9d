"""Two groups of people from a covariate, and a fit of the two."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Ints, Progress
from ..errors import DataError, Unsuitable, listed
from ..irt.fit import Fit
from ..irt.fitting import fit
from ..irt.groups.people import FEWEST_PEOPLE, MOST_GROUPS, without
from ..prepare.columns import as_numbers, label_text
from ..responses import Responses

ModelName = str | Mapping[Any, str]

MOST_LEVELS = 10  # of a number; with more it is split at its median
EVERYONE_ELSE = "everyone else"
# The chance of any false flag in a table. Tests of DIF run a little liberal in small samples, so
# it is half the 5% that must not be passed.
TABLE_LEVEL = 0.025


class TwoGroups(NamedTuple):
    reference: str
    focal: str
    member: Ints  # 0 or 1 for those, and -1 for neither


def person_groupings(r: Responses) -> dict[str, list[str]]:
    """The covariates that divide people, each with its groups of ten or more, largest first.

    Covariates with the fewest values come first.
    """
    columns = sorted(r.person_covariates.items(), key=lambda pair: len(pair[1].cat.categories))
    found = {str(name): list(groups_of(column)[1]) for name, column in columns}
    return {name: groups for name, groups in found.items() if len(groups) > 1}


def fewest_anchors(items: int) -> int:
    """Purification leaves at least so many."""
    return max(2, items // 3)


def two_groups(r: Responses, covariate: str, focal: object, reference: object) -> TwoGroups:
    """By default the largest group is the reference, and the next largest is focal."""
    if covariate not in r.person_covariates:
        known = person_groupings(r)
        others = f" These divide people into groups: {listed(known)}." if known else ""
        raise DataError(f"This table has no covariate of people called {covariate}.{others}")
    codes, groups = groups_of(r.person_covariates[covariate])
    if len(groups) < 2:
        raise Unsuitable(f"{covariate} does not give two groups of {FEWEST_PEOPLE} people.")
    focal, reference = (None if name is None else label_text(name) for name in (focal, reference))
    reference = reference or next(name for name in groups if name != focal)
    focal = focal or next(name for name in groups if name != reference)
    for name in {focal} | ({reference} - {EVERYONE_ELSE}):
        if name not in groups:
            raise DataError(f"{covariate} has no group {name}. Its groups are {listed(groups)}.")
    if focal == reference:
        raise DataError("The focal and reference groups must differ.")
    rest = codes == groups[reference] if reference in groups else codes >= 0
    return TwoGroups(reference, focal, np.where(codes == groups[focal], 1, np.where(rest, 0, -1)))


def groups_of(column: pd.Series) -> tuple[Ints, dict[str, int]]:
    """Each person's code (-1 if blank), and the codes of the groups that are large enough."""
    codes, levels = column.cat.codes.to_numpy(), column.cat.categories
    numbers = as_numbers(levels)
    name = levels.__getitem__
    if len(levels) > MOST_LEVELS and np.isfinite(numbers).all() and (codes >= 0).any():
        known = numbers[codes[codes >= 0]]
        cut = np.quantile(known, 0.5, method="lower")
        cut = known[known < cut].max(initial=known.min()) if cut == known.max() else cut
        codes = np.where(codes < 0, -1, numbers[codes] > cut)
        name = [f"up to {label_text(cut)}", f"over {label_text(cut)}"].__getitem__
    sizes = np.bincount(codes[codes >= 0])
    largest = np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
    return codes, {label_text(name(k)): int(k) for k in largest if sizes[k] >= FEWEST_PEOPLE}


def only_two(r: Responses, covariate: str, groups: TwoGroups) -> Responses:
    """The covariate with just these two values, the reference first; blank for other people."""
    column = pd.Categorical.from_codes(groups.member, pd.Index([groups.reference, groups.focal]))
    return replace(r, person_covariates=r.person_covariates.assign(**{covariate: column}))


def fit_two(
    r: Responses,
    model: ModelName,
    covariate: str,
    groups: TwoGroups,
    weights: str | None,
    cluster: str | None,
    progress: Progress,
) -> Fit:
    r, why = only_two(r, covariate, groups), f"{covariate} is blank or other."
    r = without(r, groups.member < 0, "People in neither group", why)
    return fit(r, model, group=covariate, weights=weights, cluster=cluster, progress=progress)
