"""Likelihood-ratio and score tests of whether an item's parameters differ between two groups."""

from collections.abc import Sequence

import numpy as np
import scipy

from ...arrays import Floats, Mask
from .maximum import Maximum
from .split import Split, errors

_Z = np.linspace(-5, 5, 51)
_WEIGHTS = np.exp(-(_Z**2) / 2) / np.exp(-(_Z**2) / 2).sum()


class RatioTests:
    """A model is a `Maximum` in which some items differ. `values` are the categories' scores."""

    def __init__(self, split: Split, values: Floats) -> None:
        self.split, self.values, fitted = split, values, split.fitted
        self.tested = np.flatnonzero(split.usable[0] & (split.usable.sum() > 1)).tolist()
        self.shared = Maximum.of(split)
        # Each score's mean and variance at each ability, in everyone, for the SDs of scores.
        spread = np.sqrt(1 + fitted.population.shares @ fitted.population.means[:, 0] ** 2)
        p = np.exp(
            fitted.blocks.log_probabilities(fitted.params, fitted.population.sd * spread * _Z)
        )
        self._means = np.vecmat(values, p)
        self._variances = np.vecmat(values**2, p) - self._means**2

    def free(self, model: Maximum) -> Mask:
        """The items that differ between the groups."""
        return np.isin(self.split.offsets[0], model.places).sum(1) > 0

    def freeing(self, items: Mask, near: Maximum) -> Maximum:
        """The model in which just these items differ."""
        if not items.any():
            return self.shared
        places = np.concatenate([self.split.places(j) for j in np.flatnonzero(items).tolist()])
        if len(tied := np.setdiff1d(near.places, places)):
            near = near.tying(tied)
        return near.freeing(more) if len(more := np.setdiff1d(places, near.places)) else near

    def either_way(self, near: Maximum, item: int) -> tuple[Maximum, Maximum]:
        free, own = self.free(near), np.arange(len(self.values)) == item
        return self.freeing(free & ~own, near), self.freeing(free | own, near)

    def purified(self, level: float, least_size: float, fewest_anchors: int) -> Maximum:
        """Free the worst item, by a score test, while one has DIF that is sure and matters."""
        found, left, level = self.shared, set(self.tested), level / max(len(self.tested), 1)
        for _ in range(len(left) - fewest_anchors):
            tests = sorted(((*self.ratio(found, None, j), j) for j in left), key=_severity)
            for j in (j for *_, p, j in tests if p < level):
                left.remove(j)
                more = found.freeing(self.split.places(j))
                matters = self.sizes([more.x])[2, j] >= least_size
                if matters and self.ratio(found, more, j)[2] < level:
                    found = more
                    break
            else:
                break
        # A design effect needs the scores of this model; a plain ratio does not.
        return found if found is self.shared or found.curvature.meat is None else found.renewed()

    def ratio(self, less: Maximum, more: Maximum | None, item: int) -> tuple[float, int, float]:
        """Chi-square, df and p of the likelihood ratio, or of the score test if there is no `more`.

        Weights and clusters divide it by its design effect (Rao and Scott, 1984).
        """
        split, places = self.split, self.split.places(item)
        (border, inverse), df = less.border(places), len(places)
        if more is None:
            score = less.point.gradient @ border
            statistic = float(score @ inverse @ score)
        else:
            statistic = 2 * (more.objective - less.objective)
        statistic, people = max(statistic, 0), split.fitted.people
        if less.curvature.meat is not None:
            effect = np.vdot(inverse, border.T @ less.curvature.meat @ border) / df
            statistic /= max(float(effect), 1 if people.weights is None else 0.1)
        if people.cluster is None:
            return statistic, df, scipy.special.chdtrc(df, statistic)
        return statistic, df, scipy.special.fdtrc(df, df * people.df, statistic / df)

    def expected(self, models: Sequence[Floats], group: int, z: Floats) -> Floats:
        """Items x groups x abilities: scores at one group's own z, from one x or an x an item."""
        split, found = self.split, []
        for j, x in enumerate(models):
            at, own = split.population(x), slice(j, j + 1 if len(models) > 1 else None)
            theta = at.sd * (at.means[group, 0] + at.sds[group, 0] * z)
            found.append((split.params(x)[:, own], theta))
        params, theta = np.hstack([each for each, _ in found]), np.array([t for _, t in found])
        theta = np.broadcast_to(theta, (len(self.values), len(z)))
        p = np.exp([split.fitted.blocks.log_probabilities(each, theta) for each in params])
        return np.vecmat(self.values, p).swapaxes(0, 1)

    def sizes(self, models: Sequence[Floats], total: bool = False) -> Floats:
        """Each item's or the total's signed and unsigned difference, and the latter in its SDs."""
        parts = self.expected(models, 1, _Z), self._means, self._variances
        expected, mean, within = (part.sum(0) if total else part for part in parts)
        gap = expected[..., 1, :] - expected[..., 0, :]
        sd = np.sqrt((within + mean**2) @ _WEIGHTS - (mean @ _WEIGHTS) ** 2)
        return np.array([gap, np.abs(gap), np.abs(gap) / sd[..., None]]) @ _WEIGHTS

    def difference(self, model: Maximum) -> tuple[Floats, Floats]:
        estimate, by = self.split.slopes_of(
            lambda at: (at.means[1, 0] - at.means[0, 0]) / at.sds[0, 0], model.x
        )
        return estimate, errors(by, model.covariance)


def _severity(test: tuple[float, int, float, int]) -> tuple[float, float]:
    """By p, and where that has underflowed, by chi-square."""
    return test[2], test[1] - test[0]
