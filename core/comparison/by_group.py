"""Rungs in which groups have their own distributions, or their own item parameters as well."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Ints, Mask
from ..errors import DataError, Unsuitable, listed
from ..groups.two_groups import groups_of, person_groupings
from ..irt.design import Design
from ..irt.prediction import HeldOut, Prediction, Trained
from ..responses import Responses

MOST_GROUPS = 10


def grouping(r: Responses, name: str | None = None) -> str:
    """The covariate that was asked for; by default `treat`, or the one with fewest values."""
    known = [each for each in person_groupings(r) if each != "id"]
    if not known:
        raise Unsuitable("No covariate of this table divides people into groups of ten or more.")
    if name is not None and name not in known:
        raise DataError(f"{listed([name])} does not divide people. These do: {listed(known, 12)}.")
    return name or ("treat" if "treat" in known else known[0])


def largest_groups(r: Responses, name: str) -> Ints:
    """Each person's group, numbered from the largest; -1 outside the `MOST_GROUPS` largest."""
    codes, groups = groups_of(r.person_covariates[name])
    number, kept = np.full(codes.max() + 2, -1), list(groups.values())[:MOST_GROUPS]
    number[kept] = range(len(kept))
    return number[codes]


@dataclass(frozen=True, eq=False)
class ByGroup:
    """Each of the `parts` predicts its own people, and the `pooled` fit predicts the others."""

    pooled: Trained
    parts: list[tuple[Mask, Trained]]

    @classmethod
    def of(
        cls,
        pooled: Trained,
        training: Design,
        group: Ints,
        train: Callable[[list[Design]], list[Trained]] | None,
    ) -> "ByGroup":
        """Each group is fitted by itself with `train`; without it they share the items."""
        present = np.unique(group[(group >= 0) & (training.answered > 0)])
        sets = [group == number for number in present] if train else [np.isin(group, present)]
        train = train or (lambda one: [pooled.with_groups(one[0], np.maximum(group, 0))])
        parts = [(s, train([training.only(s[training.person])])[0]) for s in sets if s.any()]
        return cls(pooled, parts)

    @property
    def converged(self) -> bool:
        return all(part.converged for _, part in self.parts)

    @property
    def weak_priors(self) -> bool:
        return any(part.weak_priors for _, part in self.parts)

    def predict(self, visible: Design, hidden: HeldOut, at_eap: bool = False) -> Prediction:
        found = self.pooled.predict(visible, hidden, at_eap)
        for people, part in self.parts:
            own = part.predict(visible, hidden, at_eap).p
            found = replace(found, p=np.where(people[hidden.person], own, found.p))
        return found
