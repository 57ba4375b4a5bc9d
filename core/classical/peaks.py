"""Single-peaked item curves, found by a quadratic logistic regression on the rest score."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from ..errors import Unsuitable
from ..ledger import Ledger
from ..responses import Responses, once_per_table
from ..significance import Z95, holm, ratio, two_sided_p
from .complete_cases import complete_cases
from .curves import ItemCurves
from .keying import item_directions
from .moments import pairwise_moments
from .score_groups import MatchingScore, ScoreGroups

SMALLEST_FALL = 0.05
SCREEN_LEVEL = 0.02


@dataclass(frozen=True)
class PeakScreen:
    """Every item against the keyed score on the others. See ``peak_tests`` for ``items``."""

    items: pd.DataFrame
    curves: ItemCurves
    ledger: Ledger

    @cached_property
    def peaked(self) -> tuple[str, ...]:
        return tuple(compress(self.curves.items.tolist(), self.items["peaked"].tolist()))


@once_per_table
def screen_peaks(responses: Responses) -> PeakScreen:
    """Look for a peak in every item, against the keyed sum of the other items that can be keyed.

    Complete cases only; ``peak_tests`` gives the rule, here at the 2% level.
    """
    cases, moments = complete_cases(responses), pairwise_moments(responses)
    direction = item_directions(moments)[0][moments.items.get_indexer(cases.items)]
    if np.count_nonzero(direction) < 3:
        raise Unsuitable(
            "Fewer than three items clearly go with the rest, so there is no score for the curves "
            "to rise or fall against."
        )
    anchors, reverse = np.flatnonzero(direction), np.flatnonzero(direction < 0)
    groups = MatchingScore.of(cases, anchors, reverse).groups()
    curves = ItemCurves(cases.n, groups, cases.ledger)
    return PeakScreen(peak_tests(groups, SCREEN_LEVEL), curves, cases.ledger)


def peak_tests(groups: ScoreGroups, level: float) -> pd.DataFrame:
    """Regress each item on the score and its square, by logistic regression.

    A curve ``turns_over`` if the square's coefficient is negative and the ``peak`` lies among the
    observed scores. It is ``peaked`` if also the coefficient is significant after Holm's
    adjustment, the curve drops by 0.05 on both sides, and the responses themselves rise before
    the peak and fall after it: in a large sample a parabola turns over on a mere plateau.
    A few people far out in a skewed score's tail can bend it too, so against the score's ranks
    the curve must rise and fall as well, or peak with a tenth of the people on each side.
    R counterpart: ``glm(y ~ s + I(s^2), family = binomial)``.
    """
    beta, se, peak, rises_and_falls = _parabolas(groups)
    z = ratio(beta[2], se[2])
    p = two_sided_p(z)
    adjusted = holm(p)
    peaked = rises_and_falls & (adjusted < level)
    if len(rows := np.flatnonzero(peaked)):
        some = groups.take(rows)
        ranks = (some.n.cumsum(1) - some.n / 2) / some.n.sum(1, keepdims=True)
        _, _, rank_of_peak, clear = _parabolas(replace(some, scores=ranks))
        peaked[rows] = clear | (np.abs(rank_of_peak - 0.5) < 0.4)
    terms: dict[str, np.ndarray] = {}
    for name, estimate, error in zip(("intercept", "linear", "square"), beta, se, strict=True):
        terms |= {name: estimate, f"{name}_se": error}
    return pd.DataFrame(
        {
            "item": groups.items,
            **terms,
            "low": beta[2] - Z95 * se[2],
            "high": beta[2] + Z95 * se[2],
            "z": z,
            "p": p,
            "p_adjusted": adjusted,
            "peak": peak,
            "turns_over": ~np.isnan(peak),
            "peaked": peaked,
        }
    )


def _parabolas(groups: ScoreGroups) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Coefficients and SEs (3, items), the peak if it is observed, and whether it is a real one."""
    fits = groups.logistic(2)
    beta, se = fits.coefficients.T, fits.se.T
    first, last = groups.observed_range
    peak = np.fmax(ratio(beta[1], -2 * beta[2]), first)
    turns_over = (first < peak) & (peak < last)
    start, top, end = fits.predict(np.column_stack([first, peak, last])).T
    deep = top - np.maximum(start, end) >= SMALLEST_FALL
    # Both sides include the score nearest to the peak.
    distance = np.where(groups.n > 0, np.abs(groups.scores - peak[:, None]), np.inf)
    at_peak = np.take_along_axis(groups.scores, distance.argmin(1)[:, None], axis=1)
    rises = _covariance(groups, groups.scores <= at_peak) > 0
    falls = _covariance(groups, groups.scores >= at_peak) < 0
    real = turns_over & deep & rises & falls
    return beta, se, np.where(turns_over, peak, np.nan), real


def _covariance(groups: ScoreGroups, among: np.ndarray) -> np.ndarray:
    """Of each item's responses with some of the scores, times the number of people."""
    centred = groups.scores - np.average(groups.scores, 1, groups.n * among, keepdims=True)
    return np.vecdot(groups.total * among, centred).round(9)
