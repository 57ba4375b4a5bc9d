"""Continuous scores: each rung predicts a normal distribution, and is scored by its density.

A `Prediction`'s `p` has two rows here: the mean and the SD, in the item's own units.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import scipy

from .. import linear
from ..arrays import Floats, Ints, Mask, Progress, sums_by
from ..irt.prediction import HeldOut, Prediction
from ..responses import Responses
from ..rest_score import CentredScores
from .baselines import kelley
from .folds import Fold
from .rungs import RUNGS
from .scoring import CALIBRATION_BINS, Scores, Sums
from .settings import Settings
from .subscales import keys_of, scales_of

_TOLERANCE = 1e-5  # log-likelihood per person


class DensityPredictor:
    """One fold. Nothing here reads a hidden response."""

    unseen = 0

    def __init__(self, r: Responses, fold: Fold, settings: Settings, progress: Progress) -> None:
        self.fold, self.settings, self.progress, self._r = fold, settings, progress, r
        self._person, self._item = r.person, r.item.astype(np.intp)
        item, x = self._item[fold.training], r.values.take(r.code[fold.training])
        self._n = np.bincount(item, minlength=r.n_items)
        # The whole table's figures stand in where an item's are undefined.
        self._mean = np.where(self._n, self._sums(item, x) / np.maximum(self._n, 1), x.mean())
        squares = self._sums(item, (x - self._mean[item]) ** 2)
        typical = squares.sum() / len(x) or 1.0
        self._sd = np.sqrt(np.where(squares > 0, squares / np.maximum(self._n - 1, 1), typical))
        self._fits: dict[str, tuple[linear.Estimates, bool]] = {}

    def predict(self, name: str, hidden: HeldOut) -> Prediction:
        visible = self.fold.training if hidden.visible is None else hidden.visible
        by = self._by_factors if RUNGS[name].reads == "continuous" else self._by_score
        mean, variance, ability = by(name, visible, hidden)
        sd = self._sd[hidden.item]
        p = np.stack([self._mean[hidden.item] + sd * mean, sd * np.sqrt(variance)])
        return Prediction(p, ability)

    def record(self, name: str) -> tuple[int, bool, bool]:
        return 1, name in self._fits and not self._fits[name][1], False

    def _by_factors(self, name: str, visible: Mask, hidden: HeldOut) -> tuple[Floats, ...]:
        if name not in self._fits:
            form = RUNGS[name].form
            factors = form.factors_in(self._training) if form else 1
            pattern, z = linear.pattern_of(self._r, factors)[1], self._table(self.fold.training)
            self._fits[name] = linear.maximise(z, pattern, _TOLERANCE, self.progress)
        found, z = self._fits[name][0], self._table(visible)
        people = linear.posterior(found, np.nan_to_num(z), np.isfinite(z) * 1.0)
        mu, loadings = found.coefficients[:, 0], found.coefficients[:, 1:]
        at = hidden.person, hidden.item
        variance = found.psi[hidden.item]
        if self.settings.predict == "posterior":
            pairs = (loadings[:, :, None] * loadings[:, None]).reshape(len(mu), -1)
            variance += (people.covariance.reshape(len(z), -1) @ pairs.T)[at]
        ability = people.mean @ loadings.mean(0)
        return mu[hidden.item] + (people.mean @ loadings.T)[at], variance, ability

    def _by_score(self, name: str, visible: Mask, hidden: HeldOut) -> tuple[Floats, ...]:
        """Each item's linear regression on the rest score of its scale, or of the whole table."""
        r, training = self._r, self.fold.training
        scales = scales_of(self._training) if RUNGS[name].several_traits else {}
        rest, score = np.zeros(r.n_responses), np.zeros(len(hidden.cells))
        ability = np.zeros(r.n_persons)
        for key in keys_of(self._training, scales, r.items) if scales else [np.ones(r.n_items)]:
            members = (key != 0)[self._item]
            scores = self._centred(training & members, key)
            rest[training & members] = scores.rest(shrinkage := kelley(scores))
            own = self._centred(visible & members, key).means(shrinkage)
            np.copyto(score, own[hidden.person], where=key[hidden.item] != 0)
            ability += own
        if name == "means":
            return np.zeros(len(score)), np.ones(len(score)), ability
        item, rest = self._item[training], rest[training]
        z = self._deviations(training) / self._sd[item]
        cross, squares = self._sums(item, rest * z), self._sums(item, rest**2)
        slope = cross / (squares + rest.var() + 1e-300)
        left = self._sums(item, (z - slope[item] * rest) ** 2)
        variance = (left + linear.PRIOR_PEOPLE / 2) / (self._n + linear.PRIOR_PEOPLE)
        return slope[hidden.item] * score, variance[hidden.item], ability

    def _centred(self, cells: Mask, key: Floats) -> CentredScores:
        answered = np.bincount(self._person[cells], minlength=self._r.n_persons)
        return CentredScores(self._deviations(cells) * key[self._item[cells]], answered)

    def _deviations(self, cells: Mask) -> Floats:
        return self._r.values.take(self._r.code[cells]) - self._mean[self._item[cells]]

    def _table(self, cells: Mask) -> Floats:
        table = np.full((self._r.n_persons, self._r.n_items), np.nan)
        table[self._person[cells], self._item[cells]] = self._deviations(cells)
        return table / self._sd

    def _sums(self, item: Ints, values: Floats) -> Floats:
        return sums_by(item, values, self._r.n_items)

    @cached_property
    def _training(self) -> Responses:
        return self._r.take(cells=self.fold.training)


class DensityScorer(Sums):
    """A density has no coin, so the gain of B over A is the ratio of their geometric mean
    densities, less one. Calibration sets each quantile against the share that fell below it."""

    def __init__(self, r: Responses, folds: int) -> None:
        super().__init__(r.item, r.n_items, folds)
        self.r = r

    def turn_to(self, cells: Ints, fold: int, group: Ints) -> None:
        super().turn_to(cells, fold, group)
        self.x = self.r.values.take(self.r.code[cells])

    def add(self, name: str, p: Floats) -> None:
        z = (self.x - p[0]) / p[1]
        self.add_logs(name, "density", -0.5 * z**2 - np.log(np.sqrt(2 * np.pi) * p[1]), True)
        shares = (np.arange(CALIBRATION_BINS) + 0.5) / CALIBRATION_BINS
        below = np.sort(z).searchsorted(scipy.special.ndtri(shares))
        n = np.full_like(shares, len(z))
        self.sums[name, "calibration"] += np.column_stack([n, shares * n, below])

    def finish(self, models: tuple[str, ...], alike: Sequence[str] = ()) -> dict[str, Scores]:
        mean, by_fold = self.means(models, "density"), self.stacked(models, "density", "fold")
        by_item = self.stacked(models, "density", "item") / np.bincount(self.r.item)[:, None]
        return {"density": Scores(_gain(mean), mean, _gain(by_item), by_fold)}


def _gain(mean: Floats) -> Floats:
    return np.expm1(np.minimum(mean[..., None, :] - mean[..., None], 20))
