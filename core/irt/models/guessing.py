"""Birnbaum's (1968) 3PL: P(right) = g + (1 - g) logistic(a theta + d), with g as a logit."""

from collections.abc import Callable, Mapping

import numpy as np

from ...arrays import Floats, Ints, Mask
from ..starts import StartStats
from .base import (
    CellCurves,
    Curves,
    Scores,
    difficulty,
    log_sigmoid,
    odds_against,
    one_slope,
    threshold_rows,
)


class Guessing(Curves):
    guessing = 2

    def __init__(self, width: int = 2) -> None:
        super().__init__(*one_slope(3, slice(1, 2)), kin=np.arange(width))

    def free(self, present: Mask) -> Mask:
        return np.ones((len(present), 3), bool)

    def starts(self, stats: StartStats) -> list[Floats]:
        right = stats.shares[:, 1]
        floor = np.minimum(0.2, 0.7 * right)
        known = (right - floor) / (1 - floor)
        slope = np.clip(stats.slopes * np.sqrt(right / known), -3, 3)
        intercept = np.log(known / (1 - known)) * np.sqrt(1 + slope**2 / 2.89)
        return [np.column_stack([slope, intercept, np.log(floor / (1 - floor))])]

    def log_probabilities(self, params: Floats, present: Mask, theta: Floats) -> Floats:
        # The odds of a right answer are exp(z) + exp(logit g) (1 + exp(z)).
        z, lucky = params[:, :1] * theta + params[:, 1:2], params[:, 2:]
        wrong = log_sigmoid(-z) - np.logaddexp(0, lucky)
        return np.array([wrong, np.log(-np.expm1(np.minimum(wrong, -1e-100)))]).swapaxes(0, 1)

    def derivatives(self, params: Floats, present: Mask, theta: Floats, p: Floats) -> Floats:
        u = _against_wrong(params, theta)
        return np.stack([-u, u * (p[:, :1] / p[:, 1:])], 2)

    def gradient_and_information(
        self, params: Floats, present: Mask, theta: Floats, p: Floats, counts: Floats
    ) -> tuple[Floats, Floats]:
        """With the odds o = P(wrong) / P(right): the sums of (right o - wrong) u, and n o u u'."""
        u, odds = _against_wrong(params, theta), p[:, 0] / p[:, 1]
        wrong, right = counts[:, 0], counts[:, 1]
        return np.matvec(u, right * odds - wrong), (u * ((wrong + right) * odds)[:, None]) @ u.mT

    def at_cells(self, params: Floats, present: Mask, item: Ints, category: Ints) -> CellCurves:
        hard, unlucky = odds_against(params[:, 1:].T).take(item, 1)
        guess, right = 1 / (1 + unlucky), category.astype(np.float32)
        # Right is known + (1 - known) g, and wrong is (1 - known) (1 - g).
        if_unknown = np.where(category, guess, unlucky * guess)

        def curves(eta: Floats) -> tuple[Floats, Callable[[], tuple[Floats, Scores]]]:
            odds = odds_against(eta) * hard
            known, chance = 1 / (1 + odds), right + odds * if_unknown

            def scores() -> tuple[Floats, Scores]:
                knew = right / (chance + 1e-30)  # the probability, given the response
                by_eta = knew - known
                return by_eta, [(1, by_eta), (2, (1 - knew) * (right - guess))]

            return known * chance, scores

        return curves

    def report(self, params: Floats, present: Mask) -> dict[str, Floats]:
        slope, intercept = params[:, :1], params[:, 1:2]
        return threshold_rows(
            present,
            slope=slope,
            intercept=intercept,
            guessing=np.exp(log_sigmoid(params[:, 2:])),
            difficulty=difficulty(intercept, slope),
        )

    def from_report(self, columns: Mapping[str, Floats]) -> Floats:
        lucky = np.clip(columns["guessing"][:, 1], 1e-30, 1 - 1e-15)
        return np.column_stack([super().from_report(columns), np.log(lucky / (1 - lucky))])


def _against_wrong(params: Floats, theta: Floats) -> Floats:
    """(J, 3, Q): u, the derivatives of -log P(wrong)."""
    u = np.empty((len(params), 3, len(theta)))
    u[:, 1], u[:, 2] = params[:, :1] * theta + params[:, 1:2], params[:, 2:]
    u[:, 1:] = 1 / (1 + np.exp(np.minimum(-u[:, 1:], 700)))
    u[:, 0] = u[:, 1] * theta
    return u
