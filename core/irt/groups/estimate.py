"""From a one-population fit to one with groups, predictors, weights or waves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Progress, monotone
from ..design import Design
from ..em import Control, em
from ..estimate import Estimate, GridEstimate, peak_information, with_priors_if_needed
from ..marginal import MarginalModel
from ..parameters import Parameters
from ..quadrature import MOST_POINTS, REACH, Posteriors, points_needed, posteriors
from .people import People
from .population import Groups, Normals
from .quadrature import GroupQuadrature

START = Control(1e-3, np.float32, fewest_points=31)  # for the one-population fit
_ONE_WAVE = Control(1e-10, fewest_points=41, steps=120)
_WAVES = replace(_ONE_WAVE, tolerance=1e-8, slack=1e-7)  # EP's sites settle only so far
_TAIL, _FARTHEST = 5.5, 20.0
_HERMITE = 8


@dataclass(frozen=True, eq=False)
class GroupEstimate(Estimate[Groups]):
    quadrature: GroupQuadrature
    information: Floats  # the last M-step's

    @property
    def people(self) -> People:
        return self.population.people

    @property
    def n_parameters(self) -> int:
        items = int(self.parameters.index.max()) + 1
        return items + self.population.free + len(self.population.own) - 2

    @property
    def theta(self) -> Floats:
        return self.population.sd * self.quadrature.grid(1).nodes

    def posteriors(self, design: Design | None = None) -> Iterator[tuple[Posteriors, Normals]]:
        """Block by block, for its own design or another of the same people."""
        grid, design = self.quadrature.personal(self.population), design or self.quadrature.design
        log_p = self.blocks.log_probabilities(self.params, self.theta)
        for block in posteriors(design, log_p, self.blocks.kin, grid):
            yield block, grid.found.pop()

    def abilities(self, progress: Progress = None) -> tuple[float, Floats, Floats]:
        """The log-likelihood, and each person's posterior mean (n, W) and covariance of z."""
        log_likelihood, found = 0.0, []
        for block, normals in self.posteriors():
            log_likelihood += block.log_likelihood
            if self.people.waves > 1:
                shortfall = _shortfall(block.posterior, self.quadrature.grid(1).nodes, normals)
                log_likelihood += float(self.people.weight(normals.people) @ shortfall)
            found.append((normals.mean, normals.covariance))
            if progress:
                progress(1)
        self.quadrature.design.forget_indicators()
        means, covariances = map(np.concatenate, zip(*found, strict=True))
        return log_likelihood * self.people.weight_unit, means, covariances


def estimate_groups(
    start: GridEstimate, design: Design, people: People, progress: Progress = None
) -> GroupEstimate:
    """`design` has a row for each person and wave, a person's together."""
    blocks, progress, waves = start.blocks, monotone(progress), people.waves
    control = _ONE_WAVE if waves == 1 else _WAVES
    if people.weights is not None:
        design = replace(design, weights=np.repeat(people.weights, waves))
    if waves > 1:
        design = replace(design, block_size=waves * (2048 // waves))

    def maximise(weak_priors: bool) -> GroupEstimate:
        parameters, population = start.parameters, Groups.alike(start.population, people)
        if weak_priors != parameters.weak_priors:
            parameters = Parameters(blocks, parameters.scales, weak_priors)
        params, steps = start.params, start.steps
        quadrature = GroupQuadrature(blocks, design, start.unseen, 0, progress=progress)
        needed = _grid_needed(quadrature, params, population, control)
        # The first steps are only to find how far the grid must reach.
        for effort in (replace(control, tolerance=1e-3), *[control] * 6):
            quadrature = replace(quadrature, points=needed[0], reach=needed[1])
            model = MarginalModel(parameters, population, quadrature)
            run = em(model, model.pack(params, population), effort, progress)
            (params, population), steps = model.unpack(run.values), steps + len(run.trace)
            population = population.above_floor()
            needed = _grid_needed(quadrature, params, population, control)
            finer = needed[1] / needed[0] < 0.85 * quadrature.reach / quadrature.points
            suits = not finer and needed[1] < quadrature.reach + 0.75
            if effort is control and (suits or not run.converged):
                break
        runaway = model.runaway(run.values, control.steepest) | start.runaway
        return GroupEstimate(
            blocks=blocks,
            parameters=parameters,
            params=params,
            population=population,
            unseen=start.unseen,
            trace=run.trace,
            steps=steps,
            converged=run.converged,
            runaway=runaway,
            quadrature=replace(quadrature, progress=None),
            information=model.last.information,
        )

    return with_priors_if_needed(maximise, start.parameters.weak_priors)


def _grid_needed(
    quadrature: GroupQuadrature, params: Floats, population: Groups, control: Control
) -> tuple[int, float]:
    """Points and reach that hold everyone's prior, and resolve the narrowest posterior."""
    people = population.people
    peak = peak_information(quadrature.blocks, quadrature.design, params, population)
    ends = np.abs(population.prior_means(slice(None))) + _TAIL * population.sds[people.group]
    reach = float(np.clip(ends.max(), REACH, _FARTHEST))
    from_waves = (people.waves - 1) * peak + population.sds.min() ** -2
    prior = min(population.precisions.diagonal(0, 1, 2).max(), from_waves)
    points = points_needed(peak + prior - 1, control.fewest_points)
    return min(2 * round(points // 2 * reach / REACH) + 1, MOST_POINTS), reach


def _shortfall(posterior: Floats, nodes: Floats, normals: Normals) -> Floats:
    """What EP's log-likelihood lacks for each person, to second order: the sum over pairs of
    waves and k >= 3 of r^k h_k h_k', where r is their posterior correlation, and h_k a row's
    posterior mean of the k-th normalised Hermite polynomial."""
    sd = np.sqrt(normals.covariance.diagonal(0, 1, 2))
    r = np.triu(normals.covariance / sd[:, None] / sd[..., None], 1)
    u = (nodes[:, None] - normals.mean.ravel()) / sd.ravel()
    before, last, total = posterior, posterior * u, np.zeros(len(sd))
    for k in range(2, _HERMITE + 1):
        before, last = last, (u * last - np.sqrt(k - 1) * before) / np.sqrt(k)
        h = last.sum(0).reshape(sd.shape)
        total += np.vecdot(h, np.matvec(r**k, h))
    return np.log1p(np.maximum(total, -0.5))
