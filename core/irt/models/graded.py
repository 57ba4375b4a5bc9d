"""Samejima's (1969) graded response model: P(category >= k) = logistic(a theta + d_k)."""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats, Ints, Mask
from ..starts import StartStats
from .base import (
    ABSENT,
    CellCurves,
    Curves,
    Scores,
    difficulty,
    log_sigmoid,
    odds_against,
    one_slope,
    threshold_rows,
)


class Graded(Curves):
    def __init__(self, width: int) -> None:
        super().__init__(*one_slope(width, slice(1, None)), kin=np.arange(width))
        self._at_least = np.tri(width, dtype=np.float32).T[1:]

    def free(self, present: Mask) -> Mask:
        return present

    def starts(self, stats: StartStats) -> list[Floats]:
        return [np.column_stack([stats.slopes, stats.thresholds(stats.slopes)])]

    def log_probabilities(self, params: Floats, present: Mask, theta: Floats) -> Floats:
        # s(x) - s(y) = s(x) s(-y) (1 - exp(y - x)) keeps its precision in the tails.
        z = self._logits(params, theta)
        above = log_sigmoid(z)
        log_p = np.zeros((*present.shape, z.shape[-1]))
        log_p[:, 1:] = above
        log_p[:, :-1] += (above - z) * present[:, 1:, None]
        log_p[:, 1:-1] += np.log(-np.expm1(-self._gaps(params, present)))[..., None]
        log_p[~present] = ABSENT
        return log_p

    def derivatives(self, params: Floats, present: Mask, theta: Floats, p: Floats) -> Floats:
        n_items, width, points = p.shape
        above = self._at_least @ p
        squeeze = np.zeros((n_items, width, 1))
        squeeze[:, 1:-1, 0] = 1 / np.expm1(np.minimum(self._gaps(params, present), 80))
        by = np.zeros((n_items, width, width, points), p.dtype)
        k = np.arange(1, width)
        by[:, k, k] = 1 - above + squeeze[:, 1:]
        by[:, k, k - 1] = -above - squeeze[:, :-1]
        by[:, 0] = by.sum(1) * theta
        return by

    def at_cells(self, params: Floats, present: Mask, item: Ints, category: Ints) -> CellCurves:
        width, gaps = present.shape[1], self._gaps(params, present)
        tables = np.zeros((4, *present.shape), np.float32)
        tables[0, :, 1:] = odds_against(params[:, 1:])
        tables[1, :, :-1] = odds_against(-params[:, 1:]) * present[:, 1:]
        tables[2] = 1
        tables[2, :, 1:-1] = -np.expm1(-gaps)
        tables[3, :, 1:-1] = 1 / np.expm1(np.clip(gaps, 1e-6, 40))
        slots = item.astype(np.intp) * width + category
        lower, upper, gap, squeeze = (table.take(slots) for table in tables)

        def curves(eta: Floats) -> tuple[Floats, Callable[[], tuple[Floats, Scores]]]:
            odds = odds_against(eta)
            reaches, stops = 1 / (1 + odds * lower), odds / (odds + upper)

            def scores() -> tuple[Floats, Scores]:
                own, following = np.maximum(category, 1), np.minimum(category + 1, width - 1)
                one = 1 + squeeze
                return stops - reaches, [(own, one - reaches), (following, stops - one)]

            return reaches * stops * gap, scores

        return curves

    def report(self, params: Floats, present: Mask) -> dict[str, Floats]:
        slope, intercept = params[:, :1], params[:, 1:]
        return threshold_rows(
            present, slope=slope, intercept=intercept, difficulty=difficulty(intercept, slope)
        )

    @staticmethod
    def _logits(params: Floats, theta: Floats) -> Floats:
        return (params[:, :1] * theta)[:, None] + params[:, 1:, None]

    @staticmethod
    def _gaps(params: Floats, present: Mask) -> Floats:
        """Between neighbouring intercepts; a step that crosses them finds no likelihood left."""
        return np.where(
            present[:, 2:], (params[:, 1:-1] - params[:, 2:]).clip(1e-30, -ABSENT), -ABSENT
        )
