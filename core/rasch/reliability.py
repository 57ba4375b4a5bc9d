"""How far one rater's total for a person can be relied on."""

from dataclasses import dataclass

import numpy as np
import scipy

from ..arrays import distinct_rows, sums_by
from ..classical.alpha import spearman_brown
from ..errors import Unsuitable
from ..responses import Responses, once_per_table

_FEWEST_REPEATS = 5


@dataclass(frozen=True)
class RaterReliability:
    """`single` is the reliability of one rating, with its 95% `interval`; `averaged` is that of a
    person's mean over the raters they had, by Spearman-Brown from their harmonic mean number."""

    single: float
    interval: tuple[float, float]
    averaged: float
    n_raters: int
    n_persons: int
    n_rated_again: int
    n_ratings: int


def has_raters(responses: Responses) -> bool:
    ratings = responses.ratings
    return ratings is not None and "rater" in ratings and ratings["rater"].nunique() > 1


@once_per_table
def rater_reliability(responses: Responses) -> RaterReliability:
    """The intraclass correlation ICC(1) of raters' totals (Shrout and Fleiss, 1979).

    A total is one rater's mean for one person, each item taken from its own mean. With B and W the
    mean squares between and within people, and k0 = (N - sum k^2 / N) / (people - 1) raters each,

        ICC = (B - W) / (B + (k0 - 1) W).

    Differences in severity count as error, as they do for whoever gets the harsh rater.
    """
    ratings = responses.ratings
    if ratings is None or not has_raters(responses):
        raise Unsuitable("This table does not have two raters.")
    person, item, rater = (ratings[c].cat.codes.to_numpy(np.intp) for c in ("id", "item", "rater"))
    resp = ratings["resp"].to_numpy(float)
    resp = resp - (sums_by(item, resp) / np.maximum(np.bincount(item), 1))[item]
    unit, example = distinct_rows(person, rater)
    total, person = sums_by(unit, resp) / np.bincount(unit), distinct_rows(person[example])[0]
    k = np.bincount(person)
    mean, df = sums_by(person, total) / k, (len(k) - 1, len(total) - len(k))
    if min(df) < _FEWEST_REPEATS:
        raise Unsuitable("Too few people were rated twice to tell how well the raters agree.")
    between = k @ (mean - total.mean()) ** 2 / df[0]
    within = ((total - mean[person]) ** 2).sum() / df[1]
    if between < 1e-12:
        raise Unsuitable("Everyone has the same mean rating, so reliability is undefined.")
    k0 = (len(total) - k @ k / len(total)) / df[0]
    scaled = between / np.array([1, *scipy.special.fdtri(*df, [0.975, 0.025])])
    single, low, high = np.maximum((scaled - within) / (scaled + (k0 - 1) * within), 0).tolist()
    return RaterReliability(
        single=single,
        interval=(low, high),
        averaged=float(spearman_brown(single, 1 / np.mean(1 / k))),
        n_raters=ratings["rater"].nunique(),
        n_persons=len(k),
        n_rated_again=int((k > 1).sum()),
        n_ratings=len(ratings),
    )
