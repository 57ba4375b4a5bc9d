"""What a fit knows of each person besides their responses, read from the covariates."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, Mask, distinct_rows, spans, sums_by
from ...errors import DataError, Unsuitable, listed
from ...prepare.columns import as_numbers, as_text
from ...responses import Responses
from ..design import Design

Who = slice | Ints

FEWEST_PEOPLE = 10
MOST_GROUPS = 100
MOST_TERMS = 100
CLUSTER = "cluster_id"
EVERYONE = "Everyone"
_COLLINEAR = 1e-7  # the share of a term's variance that the terms before it leave


@dataclass(frozen=True, eq=False)
class People:
    """Person p is in `group[p]`, and has the `terms` centre + scale x `predictors[p]`.

    `weights` have mean one, and the table's own are `weight_unit` times them.
    """

    group: Ints
    names: tuple[str, ...] = (EVERYONE,)
    terms: tuple[str, ...] = ()
    predictors: Floats | None = None
    centre: Floats = field(default_factory=lambda: np.zeros(0))
    scale: Floats = field(default_factory=lambda: np.ones(0))
    weights: Floats | None = None
    weight_unit: float = 1.0
    cluster: Ints | None = None
    waves: int = 1

    @cached_property
    def sizes(self) -> Floats:
        """Each group's weight."""
        return np.bincount(self.group, self.weights, len(self.names)).astype(float)

    @property
    def n_clusters(self) -> int:
        return 0 if self.cluster is None else int(self.cluster.max()) + 1

    def weight(self, people: Who) -> Floats:
        return np.ones(len(self.group[people])) if self.weights is None else self.weights[people]

    def columns(self, people: Who) -> Floats:
        """These people's rows of the regression: an indicator for each group, then the terms."""
        groups = np.eye(len(self.names))[self.group[people]]
        return groups if self.predictors is None else np.hstack([groups, self.predictors[people]])

    @cached_property
    def leverage(self) -> Floats:
        """The share of each person's group that is in their cluster, or is they themselves."""
        weight = self.weight(slice(None))
        if self.cluster is not None:
            cell = distinct_rows(self.cluster, self.group)[0]
            weight = sums_by(cell, weight)[cell]
        return weight / self.sizes[self.group]

    @cached_property
    def df(self) -> float:
        """Of a t interval: Satterthwaite's, from each group's effective number of clusters."""
        if self.cluster is None:
            return np.inf
        variance = sums_by(self.group, self.leverage * self.weight(slice(None))) / self.sizes
        df = variance.sum() ** 2 / (variance**2 / np.maximum(1 / variance - 1, 0.5)).sum()
        return float(np.clip(df - len(self.terms), 1, self.n_clusters - 1))


def covariate(r: Responses, name: str) -> pd.Series:
    if name not in r.person_covariates:
        known = r.person_covariates.columns
        raise DataError(
            f"This table has no covariate of people called {listed([name])}. "
            + (f"It has {listed(known, 12)}. " if len(known) else "")
            + "A column that varies within a person, or not at all, is none unless named cov_..."
        )
    return r.person_covariates[name]


def described(
    r: Responses, group: str | None, predictors: Sequence[str] = (), weights: str | None = None
) -> Responses:
    """Without the people whom the population cannot place."""
    for name in [*filter(None, [group]), *predictors, *filter(None, [weights])]:
        blank = covariate(r, name).isna().to_numpy()
        if blank.all():
            raise Unsuitable(f"{name} is blank for everyone who is left.")
        r = without(r, blank, f"People with no {name}", "It is blank, so they are left out.")
    if group is None:
        return r
    codes, levels = levels_of(r.person_covariates[group])
    if len(levels) > MOST_GROUPS:
        raise Unsuitable(
            f"{group} has {len(levels):,} different values, and a fit takes up to {MOST_GROUPS} "
            "groups. Give a number as a predictor, and schools or sites as the cluster."
        )
    small = (sizes := np.bincount(codes)) < FEWEST_PEOPLE
    if (~small).sum() < 2:
        found = listed(f"{level} has {size:,}" for level, size in zip(levels, sizes, strict=True))
        raise Unsuitable(f"{group} does not give two groups of {FEWEST_PEOPLE} people: {found}.")
    why = f"A group needs {FEWEST_PEOPLE} people, so these are left out."
    return without(r, small[codes], "People in a group too small", why, levels[small])


def people_of(
    covariates: pd.DataFrame,
    group: str | None,
    predictors: Sequence[str] = (),
    weights: str | None = None,
    cluster: str | None = None,
    waves: int = 1,
) -> People:
    """From the covariates of `described` people. Clusters count only if no group lies in one."""
    everyone = np.zeros(len(covariates), np.intp), pd.Index([EVERYONE])
    codes, names = levels_of(covariates[group]) if group else everyone
    weight = _weights(covariates[weights], codes, names) if weights else None
    unit = 1.0 if weight is None else float(weight.mean())
    terms = _terms(covariates, predictors)
    table = np.array(list(terms.values()), float).reshape(len(terms), len(codes))
    centre, scale = (table if weight is None else table * weight).mean(1) / unit, table.std(1)
    table -= centre[:, None]
    table /= scale[:, None]
    people = People(
        group=codes,
        names=tuple(names),
        terms=tuple(terms),
        predictors=table.T if terms else None,
        centre=centre,
        scale=scale,
        weights=None if weight is None else weight / unit,
        weight_unit=unit,
        cluster=_clusters(covariates[cluster], codes) if cluster in covariates else None,
        waves=waves,
    )
    if terms:
        _check_rank(people)
    return people


def cluster_in(r: Responses, cluster: str | None) -> str | None:
    """Where every wave is stacked and nothing else clusters, a person's rows do."""
    stacked = {"id", "wave"} <= set(r.person_covariates)
    unclustered = cluster == CLUSTER and CLUSTER not in r.person_covariates
    return "id" if stacked and unclustered else cluster


def check_spread(design: Design, people: People, waves: Sequence[str] = ("",)) -> None:
    """A group that is all at one end has no finite mean. `design` has a row a person and wave."""
    cell = (people.group[:, None] * len(waves) + np.arange(len(waves))).ravel()
    inside = np.zeros((2, len(people.names) * len(waves)), bool)
    for rows, cells, _ in design.cells_by_block():
        own, category = np.repeat(cell[rows], design.answered[rows]), design.category[cells]
        inside[0, own[category > 0]] = True
        inside[1, own[category < design.sizes.take(design.item[cells]) - 1]] = True
        if inside.all():
            return
    group, wave = divmod(int(np.flatnonzero(~inside.all(0))[0]), len(waves))
    where = [f"in group {people.names[group]}"] * (len(people.names) > 1)
    where += [f"at wave {waves[wave]}"] * (len(waves) > 1)
    raise Unsuitable(
        f"Everyone {' '.join(where)} is at the same end of every item, so their mean has no finite "
        "estimate. Leave them out."
    )


def check_cluster(r: Responses, people: People, cluster: str | None) -> Responses:
    """With a line in the ledger if the clusters cannot be used."""
    if cluster is None or (cluster == CLUSTER and cluster not in r.person_covariates):
        return r
    return r.noting(
        "Clusters ignored",
        covariate(r, cluster).nunique() * (people.cluster is None),
        f"A group lies within one {cluster}, so the standard errors treat people as independent, "
        "and cannot tell the group from its cluster.",
    )


def levels_of(column: pd.Series) -> tuple[Ints, pd.Index]:
    """Each person's code (-1 if blank) among the values in use, which are in natural order."""
    codes = column.cat.codes.to_numpy()
    used = np.bincount(codes[codes >= 0], minlength=len(column.cat.categories)) > 0
    return np.append(used.cumsum() - 1, -1)[codes], as_text(column.cat.categories[used])


def without(r: Responses, out: Mask, what: str, why: str, names: Sequence[str] = ()) -> Responses:
    if not out.any():
        return r
    ledger = r.ledger.add(what, out.sum(), why, names, r.answered[out].sum() / r.n_responses)
    return replace(r.take(persons=~out), ledger=ledger)


def _weights(column: pd.Series, group: Ints, names: pd.Index) -> Floats:
    codes, levels = levels_of(column)
    numbers = as_numbers(levels)
    if not (sound := numbers >= 0).all():
        raise DataError(
            f"Weights are numbers from zero up, and {column.name} has {listed(levels[~sound])}."
        )
    weights = numbers[codes]
    effective = sums_by(group, weights) ** 2 / np.maximum(sums_by(group, weights**2), 1e-300)
    if (few := effective < FEWEST_PEOPLE / 2).any():
        raise Unsuitable(
            f"{column.name} puts nearly all the weight on under {FEWEST_PEOPLE // 2} people"
            + (f" in group {listed(names[few])}." if len(names) > 1 else ".")
        )
    return weights


def _terms(covariates: pd.DataFrame, predictors: Sequence[str]) -> dict[str, np.ndarray]:
    """A number with over two values enters as it is, and anything else as indicators."""
    terms: dict[str, np.ndarray] = {}
    for name in dict.fromkeys(predictors):
        codes, levels = levels_of(covariates[name])
        numbers = as_numbers(levels)
        if len(levels) < 2:
            raise Unsuitable(f"{name} is the same for everyone, so it predicts nothing.")
        if len(levels) > 2 and not np.isnan(numbers).any():
            terms[name] = numbers[codes]
        elif len(terms) + len(levels) - 1 <= MOST_TERMS:
            terms |= {f"{name}: {level}": codes == k for k, level in enumerate(levels) if k}
        else:
            raise Unsuitable(
                f"{name} has {len(levels):,} different values, and some are not numbers "
                f"({listed(levels[np.isnan(numbers)], 3)}), so each would need a coefficient. "
                f"A regression takes up to {MOST_TERMS}."
            )
    if len(terms) > min(MOST_TERMS, len(covariates) / 5):
        raise Unsuitable(
            f"{len(terms):,} coefficients are too many for {len(covariates):,} people. "
            f"A regression takes one for every five people, up to {MOST_TERMS}."
        )
    return terms


def _check_rank(people: People) -> None:
    size = len(names := ["the groups"] * len(people.names) + list(people.terms))
    gram = np.zeros((size, size))
    for part in spans(len(people.group), 1 << 14):
        x = people.columns(part)
        gram += x.T * people.weight(part) @ x
    for k in range(len(people.names), size):
        through = np.linalg.solve(gram[:k, :k], gram[:k, k])
        if gram[k, k] - through @ gram[:k, k] <= _COLLINEAR * len(people.group):
            first = int(len(people.names) == 1)
            others = dict.fromkeys(names[j] for j in range(first, k) if abs(through[j]) > 1e-3)
            raise Unsuitable(
                f"The predictors are collinear: {names[k]} follows from "
                f"{listed(others) or 'the weights'}, so its effect cannot be told apart. "
                "Leave one out."
            )


def _clusters(column: pd.Series, group: Ints) -> Ints | None:
    """A person with a blank is a cluster of one."""
    codes, levels = levels_of(column)
    codes = np.where(codes < 0, len(levels) + np.cumsum(codes < 0) - 1, codes)
    spanned = np.bincount(group[distinct_rows(codes, group)[1]])
    return codes if len(levels) and spanned.min() > 1 else None
