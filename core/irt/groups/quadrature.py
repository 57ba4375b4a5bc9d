"""The one-factor integrator, with each person's own prior.

A design has a row for each person and wave, and a row's responses depend on that wave's ability
alone. So waves are joined by expectation propagation (Minka, 2001) with one Gaussian site a row:
a row's prior on the grid is what the person's other waves say of it (the cavity).
"""

from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays import Floats, Ints
from ..marginal import Expectation
from ..population import OneFactor
from ..quadrature import Grid, Quadrature
from .population import Groups, Normals

_MOST_SWEEPS, _SETTLED = 40, 1e-4


@dataclass(frozen=True, eq=False)
class PersonalGrid(Grid):
    """It adds each block's `Normals` to `found`, and keeps its `sites` for the next time."""

    population: Groups
    members: Ints | None = None  # the design's people, where they are not everyone (one wave)
    sites: dict[tuple[int, int], Floats] = field(default_factory=dict)
    found: list[Normals] = field(default_factory=list)

    def posterior(self, log: Floats, people: slice) -> tuple[Floats, Floats]:
        population, waves = self.population, self.population.people.waves
        who = slice(people.start // waves, people.stop // waves)
        whose = who if self.members is None else self.members[who]
        prior, group = population.prior_means(whose), population.people.group[whose]
        precision = population.precisions.take(group, 0)
        if waves == 1:
            posterior, by_row, mean, variance = self._tilted(log, prior, 1 / precision[..., 0])
            covariance = variance[..., None]
        else:
            posterior, by_row, mean, covariance = self._propagate(log, who, prior, precision)
            by_row[::waves] += np.linalg.slogdet(population.precisions)[1][group] / 2
        a, curvature = np.matvec(precision, mean - prior), precision @ covariance @ precision
        self.found.append(Normals(whose, mean, covariance, a, precision - curvature))
        return posterior, by_row

    def _tilted(self, log: Floats, mean: Floats, variance: Floats) -> tuple[Floats, ...]:
        """With the prior N(mean, variance) in place of N(0, 1): each row's posterior and
        log-likelihood, and that posterior's mean and variance."""
        powers = self.powers
        level = -(mean**2 / variance + np.log(variance)) / 2
        log += powers.T @ np.array([level, mean / variance, 0.5 - 0.5 / variance]).reshape(3, -1)
        posterior, by_row = super().posterior(log, slice(None))
        first, second = (powers[1:] @ posterior).reshape(2, *mean.shape)
        return posterior, by_row, first, np.maximum(second - first**2, 1e-6)

    def _propagate(
        self, log: Floats, who: slice, prior: Floats, precision: Floats
    ) -> tuple[Floats, ...]:
        """Renew the sites exp(nu z - tau z^2 / 2) until each row has the joint's moments."""
        tau, nu = self.sites.get((who.start, who.stop), np.zeros((2, *prior.shape)))
        linear, eye = np.matvec(precision, prior), np.eye(prior.shape[1])
        # Guessing can widen a posterior, but all the sites together must leave it proper.
        lowest = -0.5 / self.population.covariances.trace(0, 1, 2).max()
        before = np.full(prior.shape, np.inf)
        for _ in range(_MOST_SWEEPS):
            joint = precision + tau[..., None] * eye
            covariance = np.linalg.inv(joint)
            mean, variance = np.matvec(covariance, linear + nu), covariance.diagonal(0, 1, 2)
            spread = 1 / (1 / variance - tau)
            centre = (mean / variance - nu) * spread
            posterior, by_row, first, second = self._tilted(log.copy(), centre, spread)
            if np.abs(first - mean).max() + np.abs(second - before).max() < _SETTLED:
                break
            before, tau = second, np.maximum(1 / second - 1 / spread, lowest)
            nu = first * (tau + 1 / spread) - centre / spread
        self.sites[who.start, who.stop] = np.array([tau, nu])
        # EP's log-likelihood: the rows', less their sites', plus that of all the sites at once.
        sites = mean**2 / variance - centre**2 / spread + np.log(variance / spread)
        by_row += (mean * np.matvec(joint, mean) - prior * linear - sites).ravel() / 2
        by_row[:: len(eye)] -= np.linalg.slogdet(joint)[1] / 2
        return posterior, by_row, mean, covariance


@dataclass(frozen=True, eq=False)
class GroupQuadrature(Quadrature):
    members: Ints | None = None
    sites: dict[tuple[int, int], Floats] = field(default_factory=dict)
    _grid: Grid | None = None

    def grid(self, sd: float) -> Grid:
        return self._grid or Grid.even(self.points, self.reach)

    def personal(self, population: Groups) -> PersonalGrid:
        even = Grid.even(self.points, self.reach)
        return PersonalGrid(even.nodes, even.log_weights, population, self.members, self.sites)

    def expect(self, params: Floats, population: OneFactor) -> Expectation:
        assert isinstance(population, Groups)
        if population.log_prior == -np.inf:
            return Expectation(-np.inf, lambda: (params, params))
        grid = self.personal(population)
        expected = Quadrature.expect(replace(self, _grid=grid), params, population)
        return replace(expected, people=grid.found)
