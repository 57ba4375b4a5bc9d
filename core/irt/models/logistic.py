"""The 2PL, and with a common slope the Rasch model: P(1) = logistic(a theta + d)."""

import numpy as np

from ...arrays import Floats, Mask
from ..starts import StartStats
from .base import Curves, log_sigmoid
from .divide_by_total import PartialCredit
from .graded import Graded


class Logistic(Graded):
    """The graded and partial credit models on two categories, for under half their work."""

    def __init__(self, width: int = 2) -> None:
        super().__init__(width)
        self.kin = np.zeros(width, np.intp)

    def starts(self, stats: StartStats) -> list[Floats]:
        slope = stats.adjacent_slopes()
        return [np.column_stack([slope, stats.thresholds(slope)])]

    def log_probabilities(self, params: Floats, present: Mask, theta: Floats) -> Floats:
        z = params[:, :1] * theta + params[:, 1:]
        right = log_sigmoid(z)
        return np.array([right - z, right]).swapaxes(0, 1)

    def gradient_and_information(
        self, params: Floats, present: Mask, theta: Floats, p: Floats, counts: Floats
    ) -> tuple[Floats, Floats]:
        """With x = (theta, 1): the sums of (right - n p) x, and of n p (1 - p) x x'."""
        expected = (counts[:, 0] + counts[:, 1]) * p[:, 1]
        terms = np.array([theta * theta, theta, theta, np.ones(len(theta))]).T
        information = (expected * p[:, 0]) @ terms
        return (counts[:, 1] - expected) @ terms[:, 2:], information.reshape(-1, 2, 2)


def partial_credit(width: int) -> Curves:
    return Logistic() if width == 2 else PartialCredit(width)
