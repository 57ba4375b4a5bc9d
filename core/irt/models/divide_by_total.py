"""Models whose category logits are straight lines in ability (Thissen and Steinberg, 1986)."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints, Mask
from ..starts import StartStats
from .base import (
    ABSENT,
    CellCurves,
    Curves,
    Scores,
    difficulty,
    log_softmax,
    one_slope,
    over_categories,
    threshold_rows,
)


class DivideByTotal(Curves):
    """Logit k is (params @ scores)[k] x theta + (params @ levels)[k]."""

    def __init__(self, slopes: Mask, carries: Floats, scores: Floats, levels: Floats) -> None:
        super().__init__(slopes, carries, kin=np.zeros(scores.shape[1], np.intp))
        # Whole numbers, so single precision is exact, and does not widen single-precision work.
        self.scores, self.levels = scores.astype(np.float32), levels.astype(np.float32)

    def log_probabilities(self, params: Floats, present: Mask, theta: Floats) -> Floats:
        lines = (params @ self._lines[0].T).reshape(len(params), -1, 2)
        powers = np.array([np.ones(theta.shape), theta]).swapaxes(0, -2)
        return log_softmax(lines @ powers, present)

    def derivatives(self, params: Floats, present: Mask, theta: Floats, p: Floats) -> Floats:
        of_logits = self.scores[..., None] * theta + self.levels[..., None]
        mean = (self.scores @ p) * theta + self.levels @ p
        return of_logits - mean[:, :, None]

    def gradient_and_information(
        self, params: Floats, present: Mask, theta: Floats, p: Floats, counts: Floats
    ) -> tuple[Floats, Floats]:
        """With f_k the derivative of logit k and m = sum p_k f_k, the gradient is the sum of
        (counts - n p_k) f_k, and the information that of n (sum p_k f_k f_k' - m m'). Since f_k is
        a straight line in theta, the sums over k need only three moments of each category."""
        (n_items, size), (lines, products) = params.shape, self._lines
        powers, n = np.array([np.ones(len(theta)), theta, theta * theta]).T, over_categories(counts)
        expected = (n * p).reshape(-1, len(theta)) @ powers
        residual = counts.reshape(-1, len(theta)) @ powers[:, :2] - expected[:, :2]
        squares = (expected.reshape(n_items, -1) @ products).reshape(n_items, size, size)
        mean = lines.T @ np.concatenate([p, p * theta], 2).reshape(n_items, -1, len(theta))
        return residual.reshape(n_items, -1) @ lines, squares - (n * mean) @ mean.mT

    @cached_property
    def _lines(self) -> tuple[Floats, Floats]:
        """The coefficients of theta's powers in f_k (2K x P), and in f_k f_k' (3K x P^2)."""
        lines = np.stack([self.levels.T, self.scores.T], 1).astype(float)
        degree = np.add.outer([0, 1], [0, 1]) == np.arange(3)[:, None, None]
        products = np.einsum("dab,kap,kbq->kdpq", degree, lines, lines)
        return lines.reshape(2 * len(lines), -1), products.reshape(3 * len(lines), -1)


class PartialCredit(DivideByTotal):
    """Muraki's (1992) GPCM: category k against k - 1 has log-odds a theta + step k.

    With a common slope it is Masters' (1982) PCM.
    """

    def __init__(self, width: int) -> None:
        scores, levels = np.zeros((width, width)), np.triu(np.ones((width, width)))
        scores[0], levels[0] = np.arange(width), 0
        super().__init__(*one_slope(width, slice(1, None)), scores, levels)

    def free(self, present: Mask) -> Mask:
        return present

    def starts(self, stats: StartStats) -> list[Floats]:
        slope = stats.adjacent_slopes()
        return [np.column_stack([slope, stats.steps(slope)])]

    def at_cells(self, params: Floats, present: Mask, item: Ints, category: Ints) -> CellCurves:
        width = present.shape[1]
        table = np.where(present, params @ self.levels, 1e3 * ABSENT).astype(np.float32)
        levels, own, k = table.T.take(item, 1), table[item, category], category.astype(np.float32)

        def curves(eta: Floats) -> tuple[Floats, Callable[[], tuple[Floats, Scores]]]:
            tails = np.multiply.outer(np.arange(width, dtype=np.float32), eta)
            for logit, level in zip(tails, levels, strict=True):
                logit += level
            peak = tails.max(0)
            tails -= peak
            np.exp(np.maximum(tails, -60, out=tails), out=tails)
            for m in range(width - 1, 0, -1):
                tails[m - 1] += tails[m]

            def scores() -> tuple[Floats, Scores]:
                at_least = tails[1:] / tails[0]
                steps: Scores = [(m, (k >= m) - x) for m, x in enumerate(at_least, 1)]
                return k - at_least.sum(0), steps

            return np.exp(np.maximum(k * eta + own - peak, -60)) / tails[0], scores

        return curves

    def report(self, params: Floats, present: Mask) -> dict[str, Floats]:
        slope, intercepts = params[:, :1], params @ self.levels
        return threshold_rows(
            present,
            slope=slope,
            intercept=intercepts[:, 1:],
            difficulty=difficulty(np.diff(intercepts), slope),
        )

    def from_report(self, columns: Mapping[str, Floats]) -> Floats:
        steps = np.diff(columns["intercept"][:, 1:], prepend=0)
        return np.column_stack([columns["slope"][:, 1], steps])


class RatingScale(PartialCredit):
    """Andrich's (1978) RSM: logit k is k (a theta + d) + a bend shared by items on one scale."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.slopes, self.carries = one_slope(width, slice(1, 2))
        self.levels = np.eye(width, k=-1, dtype=np.float32)
        self.levels[1] = np.arange(width)

    def starts(self, stats: StartStats) -> list[Floats]:
        slope = stats.adjacent_slopes()
        logits, sizes = stats.steps(slope).cumsum(1), stats.sizes
        d = logits[:, -1] / (sizes - 1)
        bends = (logits - np.outer(d, 1 + np.arange(logits.shape[1])))[:, :-1]
        for size in np.unique(sizes):  # items that share a scale must start alike
            bends[sizes == size] = bends[sizes == size].mean(0)
        return [np.column_stack([slope, d, bends])]

    def from_report(self, columns: Mapping[str, Floats]) -> Floats:
        logits = columns["intercept"]
        top = np.maximum(np.isfinite(logits).sum(1), 1)
        d = logits[np.arange(len(top)), top] / top
        bends = logits - np.outer(d, np.arange(logits.shape[1]))
        return np.column_stack([columns["slope"][:, 1], d, bends[:, 1:-1]])

    def ties(self, present: Mask, scales: Ints) -> Ints:
        width = present.shape[1]
        ties = np.where(present, scales[:, None] * width + np.arange(width), -1)
        ties[:, :2] = -1
        return ties


class Nominal(DivideByTotal):
    """Bock's (1972) model: a slope, then an intercept, for each category against the first."""

    def __init__(self, width: int) -> None:
        others = width - 1
        own, none = np.eye(others, width, k=1), np.zeros((others, width))
        slopes = np.arange(2 * others) < others
        carries = np.eye(2 * others, k=others)
        super().__init__(slopes, carries, np.vstack([own, none]), np.vstack([none, own]))

    def free(self, present: Mask) -> Mask:
        return np.tile(present[:, 1:], 2)

    def starts(self, stats: StartStats) -> list[Floats]:
        if (slopes := stats.option_slopes) is not None:
            lines = (slopes, stats.log_shares - slopes**2 / 4)
            return [np.hstack([(x[:, 1:] - x[:, :1]) * stats.present[:, 1:] for x in lines])]
        slope, intercept = stats.key_curve()
        wrong = stats.log_shares[:, 1:] - np.log1p(-stats.shares[:, :1])
        slopes = np.zeros_like(wrong)
        if stats.distractors is not None:
            # The nested logit, with each distractor's log share taken as straight in ability.
            slopes[:, 1:] = stats.distractors[:, : wrong.shape[1] - 1]
            shares = np.exp(wrong) * stats.present[:, 1:]
            slopes -= (shares * slopes).sum(1, keepdims=True)
            ability_if_wrong = -slope * stats.shares[:, :1] / (1 + slope**2 / 5)
            wrong -= slopes * ability_if_wrong
        return [np.hstack([slopes - slope, wrong - intercept])]

    def report(self, params: Floats, present: Mask) -> dict[str, Floats]:
        # The key is category 0, but tables conventionally measure from the first wrong option.
        lines = {"slope": params @ self.scores, "intercept": params @ self.levels}
        return {name: np.where(present, x - x[:, 1:2], np.nan) for name, x in lines.items()}

    def from_report(self, columns: Mapping[str, Floats]) -> Floats:
        return np.hstack([x[:, 1:] - x[:, :1] for x in (columns["slope"], columns["intercept"])])
