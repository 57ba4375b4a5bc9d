"""Single-peaked models. Both depend on z = a theta + d only through its size; z = 0 at the peak."""

from collections.abc import Mapping

import numpy as np

from ...arrays import Floats, Mask
from ..starts import StartStats
from .base import Curves, difficulty, log_softmax, one_slope, over_categories, threshold_rows


class IdealPoint(Curves):
    """Maydeu-Olivares, Hernandez and McDonald (2006): P(agree) = exp(-z^2 / 2)."""

    def __init__(self, width: int = 2) -> None:
        super().__init__(*one_slope(2, slice(1, 2)), kin=np.arange(width))

    def free(self, present: Mask) -> Mask:
        return present

    def starts(self, stats: StartStats) -> list[Floats]:
        # With a flat curve this distance from the peak would give the share who agree.
        distance = np.sqrt(-2 * stats.log_shares[:, 1])
        starts = []
        for location in stats.locations():
            slope = np.minimum(distance / np.sqrt(0.5 + location**2), 2)
            starts.append(np.column_stack([slope, -slope * location]))
        return starts

    def log_probabilities(self, params: Floats, present: Mask, theta: Floats) -> Floats:
        agree = -0.5 * np.maximum((params[:, :1] * theta + params[:, 1:]) ** 2, 1e-24)
        return np.stack([np.log(-np.expm1(agree)), agree], 1)

    def derivatives(self, params: Floats, present: Mask, theta: Floats, p: Floats) -> Floats:
        z = params[:, :1] * theta + params[:, 1:]
        by_z = np.stack([z * p[:, 1] / p[:, 0], -z], 1)
        return np.stack([by_z * theta, by_z], 1)

    def report(self, params: Floats, present: Mask) -> dict[str, Floats]:
        slope, intercept = np.hsplit(params * np.where(params[:, 1:] > 0, -1, 1), 2)
        return threshold_rows(
            present, slope=slope, intercept=intercept, location=difficulty(intercept, slope)
        )


class GradedUnfolding(Curves):
    """Roberts, Donoghue and Laughlin's (2000) GGUM.

    With m categories, category k is reached from below or from above: its weight is
    exp(k z) + exp((2m - 1 - k) z), times the exponential of the first k steps (a x tau).
    """

    def __init__(self, width: int) -> None:
        super().__init__(*one_slope(width + 1, slice(1, 2)), kin=np.arange(width))
        self.levels = np.triu(np.ones((width, width)))[1:]

    def free(self, present: Mask) -> Mask:
        return np.column_stack([present[:, 0], present])

    def starts(self, stats: StartStats) -> list[Floats]:
        steps = np.diff(stats.log_shares)
        return [
            np.column_stack([np.ones(len(at)), -at, steps + np.sqrt(0.5 + at**2)[:, None]])
            for at in stats.locations()
        ]

    def log_probabilities(self, params: Floats, present: Mask, theta: Floats) -> Floats:
        # With reach r_k = r_0 - k: log cosh(r_k z) = log(1 + exp(-2 r_k |z|)) - k |z| + a constant.
        distance = np.abs(params[:, :1] * theta + params[:, 1:2])[:, None]
        logits = np.log(1 + np.exp(-2 * self._reach(present) * distance))
        logits -= np.arange(present.shape[1])[:, None] * distance
        logits += (params[:, 2:] @ self.levels)[..., None]
        return log_softmax(logits, present)

    def derivatives(self, params: Floats, present: Mask, theta: Floats, p: Floats) -> Floats:
        by = np.empty((*params.shape, *p.shape[1:]))
        by[:, 1] = self._by_z(params, present, theta, p)
        by[:, 0] = by[:, 1] * theta
        by[:, 2:] = self.levels[..., None] - (self.levels @ p)[:, :, None]
        return by

    def gradient_and_information(
        self, params: Floats, present: Mask, theta: Floats, p: Floats, counts: Floats
    ) -> tuple[Floats, Floats]:
        """Step m's derivative is [k >= m] - P(k >= m). The derivative u by z has mean zero, so
        the information between them is the sum of n p_k u_k over k >= m."""
        u, n = self._by_z(params, present, theta, p), over_categories(counts)
        powers, levels = theta[:, None] ** [1, 0, 2], self.levels
        expected, at_least = n * p, levels @ p
        totals, weighted = expected.sum(2), expected * u
        information = np.empty((*params.shape, params.shape[1]))
        information[:, :2, :2] = ((weighted * u) @ powers).sum(1)[:, [[2, 0], [0, 1]]]
        information[:, 2:, :2] = levels @ (weighted @ powers[:, :2])
        information[:, :2, 2:] = information[:, 2:, :2].mT
        information[:, 2:, 2:] = levels * totals[:, None] @ levels.T - n * at_least @ at_least.mT
        of_z = ((counts * u) @ powers[:, :2]).sum(1)
        return np.hstack([of_z, (counts.sum(2) - totals) @ levels.T]), information

    def report(self, params: Floats, present: Mask) -> dict[str, Floats]:
        slope, intercept = params[:, :1], params[:, 1:2]
        return threshold_rows(
            present,
            slope=np.abs(slope),
            intercept=intercept * np.sign(slope),
            location=difficulty(intercept, slope),
            threshold=difficulty(-params[:, 2:], np.abs(slope)),
        )

    def from_report(self, columns: Mapping[str, Floats]) -> Floats:
        slope, steps = columns["slope"][:, 1:2], columns["threshold"][:, 1:]
        return np.column_stack([slope, columns["intercept"][:, 1], slope * steps])

    def _by_z(self, params: Floats, present: Mask, theta: Floats, p: Floats) -> Floats:
        reach = self._reach(present)
        of_logits = reach * np.tanh(reach * (params[:, :1] * theta + params[:, 1:2])[:, None])
        return of_logits - over_categories(of_logits * p)

    @staticmethod
    def _reach(present: Mask) -> Floats:
        """The two exponentials are a constant times cosh(reach x z)."""
        return np.abs(present.sum(1)[:, None] - 0.5 - np.arange(present.shape[1]))[..., None]
