"""Coefficient alpha and everything usually printed beside it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from ..ledger import Ledger
from ..responses import Responses
from ..significance import correlation_interval, ratio, root
from .moments import Moments, pairwise_moments

NOT_POSITIVE_DEFINITE = (
    "The correlation matrix cannot be inverted: there are too few people for so many items, an "
    "item repeats others, or pairwise deletion has made the correlations inconsistent."
)


@dataclass(frozen=True)
class Reliability:
    """What psych's ``alpha`` prints. Missing statistics have their reason in ``undefined``.

    ``mean`` and ``sd`` describe each person's mean response; ``sem`` is in sum-score points.
    ``items`` and ``if_dropped`` have a row per item.
    """

    alpha: float
    standardised: float
    g6: float
    average_r: float
    median_r: float
    signal_noise: float
    se: float
    mean: float
    sd: float
    sem: float
    n_persons: int
    n_items: int
    items: pd.DataFrame
    if_dropped: pd.DataFrame
    correlations: pd.DataFrame
    undefined: dict[str, str]
    ledger: Ledger

    @property
    def normal(self) -> tuple[float, float]:
        """Alpha +/- 1.96 SE (Duhachek and Iacobucci, 2004), not clipped. psych rounds z so too."""
        return self.alpha - 1.96 * self.se, self.alpha + 1.96 * self.se

    @property
    def feldt(self) -> tuple[float, float]:
        """Feldt's (1965) 95% interval: 1 - (1 - alpha) F on n - 1 and (n - 1)(k - 1) df."""
        df = self.n_persons - 1
        quantiles = scipy.special.fdtri(df, df * (self.n_items - 1), [0.975, 0.025])
        low, high = 1 - (1 - self.alpha) * quantiles
        return float(low), float(high)

    def by_length(self) -> pd.DataFrame:
        """Spearman-Brown reliability of a test of like items, up to three times as long."""
        lengths = np.linspace(1, max(3 * self.n_items, 20), 60).round().astype(int)
        lengths = np.union1d(lengths, [self.n_items])
        factor = lengths / self.n_items
        low, high = np.maximum(self.feldt, 0)
        curves = {"reliability": self.alpha if self.alpha > 0 else np.nan, "low": low, "high": high}
        stretched = {name: spearman_brown(value, factor) for name, value in curves.items()}
        return pd.DataFrame({"items": lengths, **stretched})

    def items_needed(self, target: float) -> float:
        """How many like items reach the target reliability; missing unless alpha is positive."""
        factor = ratio(target * (1 - self.alpha), self.alpha * (1 - target))
        return float(np.maximum(np.ceil(self.n_items * factor - 1e-9), 1))


def reliability(responses: Responses) -> Reliability:
    """Cronbach's (1951) alpha, k / (k - 1) x (1 - tr C / sum C); KR-20 for 0/1 items.

    C is the covariance matrix, computed pair by pair where responses are missing. Constant items
    are left out and nothing is rekeyed. R counterpart: ``psych::alpha``.
    """
    moments = pairwise_moments(responses)
    k = len(moments.items)
    covariance, correlation = moments.covariance, moments.correlation
    precision = invert(correlation)
    alpha = alpha_of(covariance)
    average_r = (correlation.sum() - k) / (k * (k - 1))
    squared = covariance @ covariance
    parts = covariance.sum(), np.trace(covariance), squared.sum(), np.trace(squared)
    statistics = {
        "alpha": alpha,
        "standardised": alpha_of(correlation),
        "g6": 1 - ratio((1 / np.diag(precision)).sum(), correlation.sum()),
        "average_r": average_r,
        "median_r": np.median(correlation[np.triu_indices(k, 1)]),
        "signal_noise": ratio(k * average_r, 1 - average_r),
        "se": _standard_error(k, moments.n_persons, *parts),
        "mean": moments.person_mean,
        "sd": moments.person_sd,
        "sem": root(covariance.sum() * (1 - alpha)) if alpha >= 0 else np.nan,
    }
    return Reliability(
        **{name: float(value) for name, value in statistics.items()},
        n_persons=moments.n_persons,
        n_items=k,
        items=_item_statistics(moments, precision),
        if_dropped=_if_dropped(moments, precision, squared),
        correlations=pd.DataFrame(correlation, moments.items.rename("item"), moments.items),
        undefined={
            name: why_undefined(moments, name)
            for name, value in statistics.items()
            if np.isnan(value)
        },
        ledger=moments.ledger,
    )


def alpha_of(covariance: np.ndarray) -> float:
    """Alpha of a covariance matrix; missing if the total does not vary."""
    return float(alpha_from_sums(len(covariance), covariance.sum(), np.trace(covariance)))


def alpha_from_sums(k: int, total: np.ndarray | float, trace: np.ndarray | float) -> np.ndarray:
    """Alpha from the variance of the sum score and the sum of the k item variances."""
    varies = total > 1e-10 * trace
    return ratio(k, k - 1) * (1 - trace / np.where(varies, total, np.nan))


def spearman_brown(reliability: float, factor: np.ndarray | float) -> np.ndarray:
    """Reliability of a test made ``factor`` times as long with parallel items."""
    return ratio(factor * reliability, 1 + (factor - 1) * reliability)


def item_rest(covariance: np.ndarray) -> np.ndarray:
    """Each item's correlation with the sum of the others."""
    own = np.diag(covariance)
    return ratio(covariance.sum(0) - own, root(own * sums_without(covariance)))


def invert(correlation: np.ndarray) -> np.ndarray:
    """The inverse of a positive definite matrix; all missing for any other."""
    if np.isfinite(correlation).all() and np.linalg.eigvalsh(correlation)[0] > 1e-9:
        return np.linalg.inv(correlation)
    return np.full_like(correlation, np.nan)


def why_undefined(moments: Moments, statistic: str = "alpha") -> str:
    """The reason that one of the fields of ``Reliability`` is missing."""
    if apart := int((moments.pairs < 2).sum()) // 2:
        return (
            f"{apart:,} pairs of items were answered together by fewer than two people, so their "
            "covariance is unknown. A model's marginal reliability does not need it."
        )
    if np.isnan(alpha_of(moments.covariance)):
        return "The sum score does not vary, so there is no variance to divide up."
    if statistic == "sem":
        return "Alpha is negative, so it gives no standard error of measurement."
    if np.isnan(moments.correlation).any():
        return "An item is constant among the people who also answered another."
    if statistic == "g6":
        return NOT_POSITIVE_DEFINITE
    return "The items correlate perfectly, or cancel out exactly."


def _standard_error(
    k: int, n: int, total: np.ndarray, trace: np.ndarray, total2: np.ndarray, trace2: np.ndarray
) -> np.ndarray:
    """SE^2 = 2 (k / (k - 1))^2 (s (tr C^2 + (tr C)^2) - 2 tr C sum C^2) / (n s^3), with s = sum C
    and C^2 = C @ C (van Zyl, Neudecker and Nel, 2000)."""
    total = np.where(total > 1e-10 * trace, total, np.nan)
    q = (total * (trace2 + trace**2) - 2 * trace * total2) / total**3
    return root(2 * ratio(k, k - 1) ** 2 * np.maximum(q, 0) / n)


def _item_statistics(moments: Moments, precision: np.ndarray) -> pd.DataFrame:
    correlation = moments.correlation
    common = correlation - np.diag(1 / np.diag(precision))
    n = np.diag(moments.pairs)
    rest = item_rest(moments.covariance)
    low, high = correlation_interval(rest, n)
    return pd.DataFrame(
        {
            "item": moments.items,
            "n": n.astype(int),
            "raw_r": moments.item_total,
            "std_r": ratio(correlation.sum(0), root(correlation.sum())),
            "r_cor": ratio(common.sum(0), root(common.sum())),
            "item_rest": rest,
            "low": low,
            "high": high,
            "mean": moments.means,
            "sd": np.sqrt(np.diag(moments.covariance)),
        }
    )


def _if_dropped(moments: Moments, precision: np.ndarray, squared: np.ndarray) -> pd.DataFrame:
    """Every statistic without each item in turn, by downdating sums instead of starting over."""
    covariance, correlation = moments.covariance, moments.correlation
    k = len(covariance) - 1
    n_pairs = k * (k - 1)
    own, columns = np.diag(covariance), covariance.sum(0)
    total, trace = sums_without(covariance), own.sum() - own
    total2 = sums_without(squared) - (columns - own) ** 2
    trace2 = sums_without(covariance**2)
    total_r = sums_without(correlation)
    average_r = ratio(total_r - k, n_pairs)
    spread = sums_without(correlation**2) - k - n_pairs * average_r**2

    # Column i is the diagonal of the inverse without item i (a Schur complement).
    diagonals = np.diag(precision)[:, None] - precision**2 / np.diag(precision)
    np.fill_diagonal(diagonals, np.inf)
    return pd.DataFrame(
        {
            "item": moments.items,
            "alpha": alpha_from_sums(k, total, trace),
            "standardised": alpha_from_sums(k, total_r, k),
            "g6": 1 - ratio((1 / diagonals).sum(0), total_r) if k > 1 else np.nan,
            "average_r": average_r,
            "signal_noise": ratio(k * average_r, 1 - average_r),
            "se": _standard_error(k, moments.n_persons, total, trace, total2, trace2),
            "var_r": ratio(np.maximum(spread, 0), n_pairs - 2),
            "median_r": _medians_without(correlation),
        }
    )


def sums_without(matrix: np.ndarray) -> np.ndarray:
    """The sum of a symmetric matrix without each item's row and column."""
    return matrix.sum() - 2 * matrix.sum(0) + np.diag(matrix)


def _medians_without(correlation: np.ndarray) -> np.ndarray:
    """The median correlation without each item, from one sort of all the pairs."""
    k = len(correlation)
    if k < 3 or np.isnan(correlation).any():
        return np.full(k, np.nan)
    upper = np.triu_indices(k, 1)
    order = np.argsort(correlation[upper])
    ranks = np.full((k, k), -1)
    ranks[upper[0][order], upper[1][order]] = np.arange(len(order))
    removed = np.sort(np.maximum(ranks, ranks.T), axis=1)[:, 1:]
    kept_before = removed - np.arange(k - 1)
    kept = len(order) - (k - 1)
    middles = [place + (kept_before <= place).sum(1) for place in ((kept - 1) // 2, kept // 2)]
    return correlation[upper][order][np.array(middles)].mean(0)
