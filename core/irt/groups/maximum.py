"""The maximum of a `Split` in which some offsets are free, by Newton steps from a related one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints
from ..em import Control, Marginal, Update, em
from .split import Curvature, Point, Split, inverted

# The tolerance is in twice the log-likelihood. One more Newton step accounts for nearly all of it.
_NEWTON = Control(0.02, steps=5, slack=1e-4)
_MOST_RENEWALS = 10


@dataclass(frozen=True, eq=False)
class Maximum:
    """The offsets at `places` are free. `curvature` is from near enough to have led to `point`."""

    split: Split
    places: Ints
    point: Point
    curvature: Curvature
    inverse: Floats
    converged: bool = False

    @classmethod
    def of(cls, split: Split, places: Ints | None = None) -> "Maximum":
        places, curvature = np.zeros(0, int) if places is None else places, split.at_fit
        start = split.at(np.zeros(split.size))
        return cls(split, places, start, curvature, split.inverse(curvature, places))._climbed()

    @cached_property
    def x(self) -> Floats:
        return self.point.x + self.converged * _step(self.split, self.point, self.inverse)

    @property
    def objective(self) -> float:
        return self.point.objective + float((self.x - self.point.x) @ self.point.gradient) / 2

    @property
    def covariance(self) -> Floats:
        return self.curvature.covariance(self.inverse)

    def border(self, places: Ints) -> tuple[Floats, Floats]:
        """B and S^-1, such that freeing these places adds B S^-1 B' to the inverse. -B' gradient
        is their efficient score, and S its information."""
        rows = self.curvature.information[places]
        border = self.inverse @ rows.T
        border[places] -= np.eye(len(places))
        return border, inverted(-rows @ border)

    def freeing(self, places: Ints) -> "Maximum":
        border, inner = self.border(places)
        inverse = self.inverse + border @ inner @ border.T
        return replace(self, places=np.append(self.places, places), inverse=inverse)._climbed()

    def tying(self, places: Ints) -> "Maximum":
        x, left = self.point.x.copy(), np.setdiff1d(self.places, places)
        x[places] = 0
        inverse = self.split.inverse(self.curvature, left)
        return replace(self, places=left, point=self.split.at(x), inverse=inverse)._climbed()

    def renewed(self) -> "Maximum":
        """With the curvature at its own point."""
        return self._here()._climbed()

    def _here(self) -> "Maximum":
        curvature = self.split.curvature(self.point.x)
        return replace(
            self, curvature=curvature, inverse=self.split.inverse(curvature, self.places)
        )

    def _climbed(self, renewals: int = _MOST_RENEWALS) -> "Maximum":
        model = _Newton(self)
        converged = em(model, self.point.x, _NEWTON).converged
        found = replace(self, point=model.last, converged=converged)
        return found if converged or not renewals else found._here()._climbed(renewals - 1)


class _Newton(Marginal):
    """Its M-step is Newton's with a fixed information, which EM then accelerates."""

    people = 1.0

    def __init__(self, start: Maximum) -> None:
        self.start, self.last = start, start.point

    def e_step(self, values: Floats) -> tuple[float, Point]:
        point = self.last if np.array_equal(values, self.last.x) else self.start.split.at(values)
        return point.objective, point

    def m_step(self, values: Floats, expected: Point) -> Update:
        self.last, step = expected, _step(self.start.split, expected, self.start.inverse)
        information = np.abs(self.start.curvature.information.diagonal())
        return Update(expected.gradient, step, values + step, information)


def _step(split: Split, point: Point, inverse: Floats) -> Floats:
    step = inverse @ point.gradient
    return step * point.population.room(step[split.own])
