"""An ability distribution that may be skewed, flat or two-humped.

Its log density is -z^2 / 2 + sum_k c_k b_k(z), less a constant, for smooth bumps b_k one SD apart.
Each c_k has a normal prior at 0. The items can already move and stretch ability, so the c_k keep to
combinations that do neither, to first order. The result is put at mean 0 and variance 1 exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

import numpy as np

from ..arrays import Floats, PerRun, Progress
from .batch import Found, Start
from .design import Design
from .em import Control, Update
from .estimate import GridEstimate, on_enough_points
from .population import ItemStep, OneFactor
from .quadrature import Grid, Quadrature

_CENTRES = np.arange(-3.0, 4.0)
_WIDTH, _PRIOR_SD = 0.7, 2.0
FLEXIBLE_EXACT = Control(1e-9)
_SHAPES = len(_CENTRES) - 2


@dataclass(frozen=True, eq=False)
class FlexibleEstimate(GridEstimate):
    """The grid's weights hold the distribution."""

    @property
    def n_parameters(self) -> int:
        return super().n_parameters + _SHAPES


def with_flexible_ability(
    normal: Sequence[GridEstimate], designs: Sequence[Design], control: Control, progress: Progress
) -> list[GridEstimate]:
    """Go on from fits with free slopes to these designs, and let ability's shape go free too."""
    starts = []
    for fit, design in zip(normal, designs, strict=True):
        grid = fit.interpolated or fit.grid
        quadrature = Quadrature(
            fit.blocks, design, fit.unseen, 0, control.dtype, progress, reach=grid.nodes[-1]
        )
        starts.append(Start(quadrature, fit.params, Flexible(), fit.steps))
    ends = on_enough_points(normal[0].parameters, starts, control)
    return [_standardised(fit, end) for fit, end in zip(normal, ends, strict=True)]


def _standardised(normal: GridEstimate, end: Found) -> FlexibleEstimate:
    grid: Grid = end.quadrature.grid(1).under(end.population)
    mean, sd = grid.mean_and_sd(grid.weights)
    return replace(
        FlexibleEstimate(**vars(normal)),
        params=normal.blocks.rescale(end.params, mean, sd),
        grid=replace(grid, nodes=(grid.nodes - mean) / sd),
        interpolated=None,
        trace=end.run.trace,
        steps=end.steps,
        converged=end.run.converged,
    )


@dataclass(frozen=True)
class Flexible(OneFactor):
    heights: Floats = field(default_factory=lambda: np.zeros(_SHAPES))

    @property
    def values(self) -> Floats:
        return self.heights

    @property
    def log_prior(self) -> PerRun:
        return -0.5 * np.vecdot(self.heights, self.heights) / _PRIOR_SD**2

    def at(self, values: Floats) -> Self:
        return type(self)(heights=values)

    def log_weights(self, nodes: Floats, normal: Floats) -> Floats:
        log = normal + self.heights @ _shapes(nodes)
        return log - np.log(np.exp(log).sum(-1, keepdims=True))

    def m_step(self, items: ItemStep) -> tuple[Floats, Floats, Update]:
        """A Newton step for the multinomial likelihood of the people expected at each node."""
        grid, people = items.posteriors
        bumps, weights = _shapes(grid.nodes), grid.weights
        bumps = bumps - np.matvec(bumps, weights)[..., None]
        gradient = np.matvec(bumps, people) - self.heights / _PRIOR_SD**2
        expected = people.sum(-1, keepdims=True) * weights
        information = bumps * expected[..., None, :] @ bumps.mT + np.eye(_SHAPES) / _PRIOR_SD**2
        step = np.linalg.solve(information, gradient[..., None])[..., 0]
        step /= np.maximum(np.abs(step).max(-1, keepdims=True), 1)
        own = Update(gradient, step, self.heights + step, information.diagonal(0, -2, -1))
        return *super().m_step(items)[:2], own


def _shapes(nodes: Floats) -> Floats:
    return _combinations() @ _bumps(nodes)


@cache
def _combinations() -> Floats:
    """An orthonormal basis of the c whose bumps are uncorrelated with z and z^2 under N(0, 1)."""
    grid = Grid.even(61)
    covariance = np.array([grid.nodes, grid.nodes**2 - 1]) * grid.weights @ _bumps(grid.nodes).T
    return np.linalg.svd(covariance)[2][2:]


def _bumps(nodes: Floats) -> Floats:
    return np.exp(-0.5 * ((nodes - _CENTRES[:, None]) / _WIDTH) ** 2)
