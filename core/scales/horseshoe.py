"""Single-peaked items along one dimension, which factor analysis bends into two."""

from itertools import combinations

import numpy as np

from ..classical.moments import BLOCK_CELLS, pairwise_moments
from ..responses import Responses
from ..significance import critical_z
from .spectrum import Spectrum

GROUPS = 7
ENOUGH_PEOPLE = 4000
LOWEST_PEAK, LEAST_BEND = 0.3, 0.6  # in SDs


def peaked_items(responses: Responses, spectrum: Spectrum) -> np.ndarray | None:
    """The items that rise and fall along one leading factor, if that bend is the other factor.

    Unlike ``screen_peaks`` this needs no complete cases, which a training fold lacks.
    """
    first, second, _, fourth = spectrum.values[:4]
    if second < first / 8 or fourth > second / 2:
        return None
    one, two = spectrum.axes.T[:2]
    for along, other in [(one, two), (two, one)][: 1 + int(second > first * 2 / 3)]:
        counts, sums = _by_score(responses, along)
        peaked = _heights(counts, sums) >= LOWEST_PEAK
        # How far people in the middle stand from those at the ends, on the other factor.
        bend = _drops(counts, sums, 2, GROUPS - 2)[0].mean(1) @ other / (other @ other)
        if peaked.any() and abs(bend) >= LEAST_BEND:
            return peaked
    return None


def _by_score(responses: Responses, loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Counts and sums of standardised responses, items by groups of the score on the others."""
    moments, k = pairwise_moments(responses), len(loadings)
    variance = np.diag(moments.covariance)
    sd = np.sqrt(np.where(variance > 0, variance, 1))
    counts, sums = np.zeros((2, k * GROUPS))
    # So large an effect needs only a few thousand responses an item.
    stride = responses.n_responses // (ENOUGH_PEOPLE * k) + 1
    sample = responses.varying()
    if stride > 1:
        sample = sample.take(persons=np.arange(sample.n_persons) % stride == 0)
    place = moments.items.get_indexer(sample.items)
    for block in sample.blocks(BLOCK_CELLS):
        item = place[block.item]
        # Clipped, so that the few who endorse a rare item cannot make a peak.
        z = np.clip((block.values[block.code] - moments.means[item]) / sd[item], -2.5, 2.5)
        own = np.stack([z * loadings[item], loadings[item] ** 2])
        totals = np.add.reduceat(own, block.starts[:-1], 1)
        score, weight = np.repeat(totals, block.answered, 1) - own
        score /= np.sqrt(weight**2 + weight + 1e-9)  # about standard normal
        cell = item * GROUPS + np.clip(score / 0.45 + GROUPS / 2, 0, GROUPS - 1).astype(np.intp)
        counts += np.bincount(cell, minlength=k * GROUPS)
        sums += np.bincount(cell, z, k * GROUPS)
    return counts.reshape(k, GROUPS), sums.reshape(k, GROUPS)


def _heights(counts: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """The smaller of two significant drops, at its largest over the ways to choose a middle."""
    heights, critical = np.zeros(len(counts)), critical_z(0.025)
    for start, stop in combinations(range(1, GROUPS), 2):
        drops, se = _drops(counts, sums, start, stop)
        heights = np.maximum(heights, drops.min(1) * (drops > critical * se).all(1))
    return heights


def _drops(
    counts: np.ndarray, sums: np.ndarray, start: int, stop: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's mean in the middle groups less that below and that above, with SEs."""
    n = np.add.reduceat(counts, [0, start, stop], 1) + 1e-9
    means = np.add.reduceat(sums, [0, start, stop], 1) / n
    return means[:, [1]] - means[:, [0, 2]], np.sqrt(1 / n[:, [1]] + 1 / n[:, [0, 2]])
