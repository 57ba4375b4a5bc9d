"""Items' own shifts of ability between arms or waves: their spread, shrinkage and outliers."""

import numpy as np
import scipy

from ..arrays import Floats, Mask
from ..irt.groups.maximum import Maximum
from ..irt.groups.reported import with_interval
from ..irt.groups.split import Split
from .two_groups import TABLE_LEVEL, fewest_anchors

SMALLEST_SHIFT = 0.2  # of ability's SD; a smaller one is never flagged
FEWEST_ITEMS = 3


class Shifts:
    """The model in which every item is shifted by its own amount in each class of rows."""

    def __init__(self, split: Split) -> None:
        self.split, found = split, Maximum.of(split, split.offsets[split.usable].ravel()).renewed()
        self.x, self._inverse, self._sandwich = found.x, found.inverse, found.covariance

    def between(self, first: int, second: int) -> tuple[Mask, Floats]:
        """The items that both classes answered, and from x to their shifts in the second."""
        split, items = self.split, self.split.enough[first] & self.split.enough[second]
        by = np.zeros((items.sum(), split.size))
        for number, sign in ((first, -1), (second, 1)):
            if number:
                by[np.arange(len(by)), split.offsets[number - 1, items, 0]] = sign
        return items, by

    def covariance(self, by: Floats) -> Floats:
        """Of the items' quantities. A sandwich from a few dozen clusters is too noisy to invert, so
        it only sets the size of the model's contrasts between items, and of what they share."""
        model, sandwich = by @ self._inverse @ by.T, by @ self._sandwich @ by.T
        weights = 1 / _contrast_variances(model, np.full(len(by), 1 / len(by)))
        weights /= weights.sum()
        effects = _contrast_variances(sandwich, weights) / _contrast_variances(model, weights)
        model *= max(effects.mean(), 0.25)
        return model + np.maximum(weights @ (sandwich - model) @ weights, 0)


def outliers(
    shifts: Floats, covariance: Floats, df: float, tests: int
) -> tuple[Floats, Floats, Floats]:
    """Each shift less the weighted mean of the other anchors', with its SE and p.

    The worst item leaves the anchors while one is significant among so many tests, and matters.
    """
    anchors = np.ones(len(shifts), bool)
    precision = 1 / _contrast_variances(covariance, anchors / len(shifts))
    while True:
        weights = precision * anchors / (precision @ anchors)
        apart = (shifts - weights @ shifts) / (1 - weights)
        se = np.sqrt(_contrast_variances(covariance, weights)) / (1 - weights)
        p = with_interval(apart, se, df)["p"]
        off = anchors & (p < TABLE_LEVEL / tests) & (np.abs(apart) >= SMALLEST_SHIFT)
        if not off.any() or anchors.sum() <= fewest_anchors(len(shifts)):
            return apart, se, p
        anchors[np.argmax(off * np.abs(apart) / se)] = False


def shrunk(shifts: Floats, covariance: Floats, df: float) -> tuple[Floats, Floats, float, float]:
    """Under true shifts that are normal about their mean: the best linear unbiased predictions,
    their SEs, the true shifts' SD by REML, and Cochran's p for an SD of zero.

    The SEs allow for the SD's uncertainty, by averaging over its likelihood. With independent
    contrasts z = C shifts, of error variances v, and V the covariance, at a true SD t:
        log L = -sum(log(v + t^2) + z^2 / (v + t^2)) / 2,    BLUP = shifts - V C' (z / (v + t^2)).
    """
    contrasts = scipy.linalg.helmert(len(shifts))
    noise, turn = np.linalg.eigh(contrasts @ covariance @ contrasts.T)
    noise, contrasts = np.maximum(noise, 1e-12), turn.T @ contrasts
    z, cross = contrasts @ shifts, covariance @ contrasts.T
    typical = np.sqrt(np.median(z**2) + np.median(noise))
    sds = typical * np.sinh(np.linspace(0, 5, 501))
    total = noise + sds[:, None] ** 2
    log_likelihood = -(np.log(total) + z**2 / total).sum(1) / 2
    weights = np.exp(log_likelihood - log_likelihood.max()) * np.gradient(sds)
    weights /= weights.sum()
    means = shifts - (z / total) @ cross.T
    variances = covariance.diagonal() - (1 / total) @ (cross**2).T
    mean = weights @ means
    se = np.sqrt(np.maximum(weights @ (variances + (means - mean) ** 2), 0))
    q = z**2 @ (1 / noise)
    p = scipy.special.fdtrc(len(z), len(z) * min(df, 1e6), q / len(z))
    return mean, se, float(sds[log_likelihood.argmax()]), float(p)


def _contrast_variances(covariance: Floats, weights: Floats) -> Floats:
    """Of each quantity less their weighted mean."""
    with_mean = covariance @ weights
    return np.maximum(covariance.diagonal() - 2 * with_mean + weights @ with_mean, 1e-12)
