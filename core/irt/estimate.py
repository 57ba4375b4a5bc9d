"""From a design to parameters on one factor: starting values, the grid, and runaway slopes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Generic, TypeVar

import numpy as np

from ..arrays import Floats, Ints, Mask, Progress, monotone
from .batch import Found, Start, maximise_each
from .blocks import ItemBlocks
from .design import Design
from .em import Control
from .marginal import Population
from .parameters import Parameters
from .population import OneFactor
from .quadrature import MOST_POINTS, REACH, Grid, Posteriors, Quadrature, points_needed, posteriors
from .registry import Model
from .starts import StartStats

# A gain of g for an item is an error of sqrt(2 g) standard errors.
EXACT = Control(1e-12, per_item=1e-6)
QUICK = Control(3e-7, np.float32, fewest_points=24, to_predict=True, per_item=5e-4)
# A coarse grid cannot judge a steep slope, so a coarse fit stops at one.
_COARSE = Control(3e-4, np.float32, fewest_points=21, steps=40, steepest=5.0, per_item=5e-3)
_SLOW = replace(_COARSE, tolerance=1e-5)
FEW_NODES, _FINEST = 24, 4001  # of a grid that interpolates
_FEW_PEOPLE, _FEW_CATEGORIES = 450, 110  # with which a step is mostly overhead on any grid
# A grid for prediction: its reach, and its spacing in the narrowest posterior's SDs, as chosen and
# at most. The trapezoid rule's error for that posterior is 2 exp(-2 pi^2 / spacing^2).
_PREDICTING_REACH, _SPACING, _WIDEST_SPACING = 4.8, 1.5, 1.75


@dataclass(frozen=True, eq=False)
class Estimate(Generic[Population]):
    """`runaway` marks items that forced the priors on. `unseen` is as the integrator had it."""

    blocks: ItemBlocks
    parameters: Parameters
    params: Floats
    population: Population
    unseen: Mask
    trace: tuple[float, ...]
    steps: int
    converged: bool
    runaway: Mask


@dataclass(frozen=True, eq=False)
class GridEstimate(Estimate[OneFactor]):
    grid: Grid
    information: Floats  # the last M-step's
    interpolated: Grid | None = field(default=None, kw_only=True)  # finer, for abilities

    @property
    def n_parameters(self) -> int:
        of_population = self.population.free * len(self.population.values)
        return int(self.parameters.index.max()) + 1 + of_population

    @property
    def points(self) -> int:
        return len(self.grid.nodes)

    @property
    def theta(self) -> Floats:
        return self.population.mean + self.population.sd * self.grid.nodes

    def log_probabilities(self) -> Floats:
        return self.blocks.log_probabilities(self.params, self.theta)

    def posteriors(self, design: Design, dtype: type = np.float64) -> Iterator[Posteriors]:
        return posteriors(design, self.log_probabilities(), self.blocks.kin, self.grid, dtype)

    def abilities(self, design: Design, progress: Progress = None) -> tuple[float, Floats, Floats]:
        """The log-likelihood, and each person's posterior mean (the EAP) and SD, as columns."""
        if self.interpolated:
            return replace(self, grid=self.interpolated, interpolated=None).abilities(
                design, progress
            )
        powers = np.stack([self.theta, self.theta**2])
        log_likelihood, moments = 0.0, []
        for block in self.posteriors(design):
            log_likelihood += block.log_likelihood
            moments.append(powers @ block.posterior)
            if progress:
                progress(1)
        mean, square = np.hstack(moments)[..., None]
        return log_likelihood, mean, np.sqrt(np.maximum(square - mean**2, 0))


Fitted = TypeVar("Fitted", bound=Estimate)


def with_priors_if_needed(maximise: Callable[[bool], Fitted], weak_priors: bool) -> Fitted:
    """Maximise the likelihood; where it has no finite maximum, again with the weak priors."""
    found = maximise(weak_priors)
    if found.converged or weak_priors:
        return found
    held = maximise(True)
    return replace(held, runaway=found.runaway, steps=found.steps + held.steps)


def estimate(
    models: Model | Mapping[Model, Ints],
    designs: Sequence[Design],
    scales: Ints,
    stats: Sequence[StartStats],
    *,
    weak_priors: bool,
    points: int | None,
    control: Control,
    progress: Progress = None,
) -> list[GridEstimate]:
    """A fit to each of the designs, which have the same items and categories."""
    blocks, progress = ItemBlocks(models, designs[0].present), monotone(progress)
    reach = _PREDICTING_REACH if control.to_predict and not points else REACH

    def maximise(weak_priors: bool, which: slice) -> list[GridEstimate]:
        parameters = Parameters(blocks, scales, weak_priors)
        grids = [
            Quadrature(blocks, design, unseen, points or 0, control.dtype, progress, reach=reach)
            for design in designs[which]
            for unseen in [_unseen(design, scales) if parameters.tied else design.unseen]
        ]
        starts = _best_starts(parameters, grids, stats[which], control)
        return _estimates(parameters, on_enough_points(parameters, starts, control), control)

    def finished(k: int, first: GridEstimate) -> GridEstimate:
        return with_priors_if_needed(
            lambda weak: first if weak == weak_priors else maximise(weak, slice(k, k + 1))[0],
            weak_priors,
        )

    return [finished(k, first) for k, first in enumerate(maximise(weak_priors, slice(None)))]


def _best_starts(
    parameters: Parameters,
    grids: Sequence[Quadrature],
    stats: Sequence[StartStats],
    control: Control,
) -> list[Start]:
    """For each design, the best rough fit from any start, on a coarse grid and a subsample."""
    blocks, points, rivals = grids[0].blocks, grids[0].points, []
    for grid, own in zip(grids, stats, strict=True):
        starts = [Start(grid, *_start(blocks, parameters, start)) for start in blocks.starts(own)]
        if not points and (pull := _counterweight(parameters, starts[0])):
            starts = [
                replace(s, population=replace(s.population, counterweight=pull)) for s in starts
            ]
        rivals.append(starts)
    firsts, samples = [starts[0] for starts in rivals], [grid.design.subsample() for grid in grids]
    alone = all(len(starts) == 1 for starts in rivals)
    nearly_as_coarse = control.to_predict and not points and samples[0] is grids[0].design
    small = samples[0].n_persons < _FEW_PEOPLE and samples[0].present.size < _FEW_CATEGORIES
    if alone and (nearly_as_coarse or small):
        return firsts

    coarse = []
    for grid, sample, starts, peak in zip(grids, samples, rivals, _peaks(firsts), strict=True):
        size = points_needed(peak / 2.5, _COARSE.fewest_points, grid.reach, _finest(grid))
        unseen = grid.unseen if sample is grid.design else sample.unseen
        rough = replace(
            grid, design=sample, unseen=unseen, points=size, dtype=_COARSE.dtype, nodes=FEW_NODES
        )
        coarse += [replace(start, quadrature=rough) for start in starts]
    # With guessing the gains fall slowly, so more of the steps are worth taking cheaply.
    slow = control is EXACT and any(block.model.guessing for block in blocks.blocks)
    found, best = iter(maximise_each(parameters, coarse, _SLOW if slow else _COARSE)), []
    for grid, starts in zip(grids, rivals, strict=True):
        ends = [next(found) for _ in starts]
        top = max(ends, key=lambda end: end.run.trace[-1])
        best.append(Start(grid, top.params, top.population, sum(end.steps for end in ends)))
    return best


def on_enough_points(
    parameters: Parameters, starts: Sequence[Start], control: Control
) -> list[Found]:
    """Maximise, and again on a finer grid wherever the items turn out to need one. A start whose
    grid has its points keeps them."""
    first = starts[0].quadrature
    if first.points:
        grids = [replace(s.quadrature, in_logits=s.population.free) for s in starts]
        given = [replace(s, quadrature=grid) for s, grid in zip(starts, grids, strict=True)]
        return maximise_each(parameters, given, control, first.progress)

    def needed(start: Start, peak: float, at_most: bool = False) -> int:
        most = _finest(start.quadrature)
        if not control.to_predict:
            return points_needed(peak / (1.1 if at_most else 1), control.fewest_points, most=most)
        points = (
            2 * first.reach * (1 + peak) ** 0.5 / (_WIDEST_SPACING if at_most else _SPACING) + 1
        )
        # Matrix products are far faster on multiples of eight.
        return min(max(8 * ceil(min(points, most) / 8), control.fewest_points), most)

    nodes, found = max(control.fewest_points, FEW_NODES), dict[int, Found]()
    left = dict(enumerate(zip(starts, _peaks(starts), strict=True)))
    while left:
        finer = [
            Start(replace(s.quadrature, points=size, nodes=nodes), s.params, s.population, s.steps)
            for s, peak in left.values()
            for size in [max(needed(s, peak), s.quadrature.points + 2)]
        ]
        ends = maximise_each(parameters, finer, control, first.progress)
        found |= zip(left, ends, strict=True)
        left = {
            k: (end, peak)
            for k, end, peak in zip(left, ends, _peaks(ends), strict=True)
            if end.run.converged and needed(end, peak, at_most=True) > end.quadrature.points
        }
    return list(found.values())


def _finest(quadrature: Quadrature) -> int:
    return _FINEST if quadrature.long_test else MOST_POINTS


def _estimates(
    parameters: Parameters, ends: Sequence[Found], control: Control
) -> list[GridEstimate]:
    blocks, estimates = ends[0].quadrature.blocks, []
    backward = [False] * len(ends) if ends[0].population.free else _against_the_score(blocks, ends)
    for end, reflect in zip(ends, backward, strict=True):
        quadrature, params = end.quadrature, end.params
        sd = max(abs(float(end.population.sd)), 1e-6)
        grid = quadrature.grid(sd).normalised()
        if end.population.counterweight:
            params = _standardised(blocks, params, quadrature.design, grid)
        # Diagnostics need positive weights.
        plain = quadrature.interpolates and not control.to_predict
        estimates.append(
            GridEstimate(
                blocks=blocks,
                parameters=parameters,
                params=blocks.rescale(params, 0, -1) if reflect else params,
                population=OneFactor(sd, end.population.free, end.population.precision),
                unseen=quadrature.unseen,
                trace=end.run.trace,
                steps=end.steps,
                converged=end.run.converged,
                runaway=end.runaway,
                grid=Grid.even(min(quadrature.points, MOST_POINTS)).normalised() if plain else grid,
                interpolated=grid if plain else None,
                information=end.information,
            )
        )
    return estimates


def _start(blocks: ItemBlocks, parameters: Parameters, start: Floats) -> tuple[Floats, OneFactor]:
    """Where slopes are fixed, their starting value becomes the SD's."""
    population, common = OneFactor(), parameters.fixed != 0
    if common.any():
        population = OneFactor.with_free_sd(float(start[common].mean()), parameters.weak_priors)
        start = blocks.rescale(start, 0, 1 / population.sd)
    return np.where(parameters.free, start, parameters.fixed), population


def peak_information(
    blocks: ItemBlocks, design: Design, params: Floats, population: OneFactor
) -> float:
    """The peak test information, per squared SD, of the people who answered most."""
    return _peaks([Start(Quadrature(blocks, design, design.present, 0), params, population)])[0]


def _peaks(starts: Sequence[Start]) -> list[float]:
    blocks = starts[0].quadrature.blocks
    mean, sd = np.array([[start.population.mean, start.population.sd] for start in starts]).T
    params = blocks.rescale(np.array([start.params for start in starts]), mean, sd)
    information = blocks.item_information(params, np.arange(-3, 3.5, 0.5))
    exposure = np.array([start.quadrature.design.exposure for start in starts])
    return np.vecmat(exposure, information).max(1).tolist()


def _counterweight(parameters: Parameters, start: Start) -> float:
    """With far more items than people, the slopes' priors would set the scale of ability.

    Shrinking every slope and stretching ability changes no curve, and EM does so until
    n mean(theta^2) = n + P, where P is the sum of the squared slopes over their prior variance.
    Adding P / n to ability's precision restores mean(theta^2) = 1. Under 1, P / n is left alone.
    """
    slopes = start.params * start.quadrature.blocks.slopes
    pull = float(np.vdot(slopes, np.matvec(parameters.precision, slopes))) / start.quadrature.people
    return pull if pull > 1 else 0.0


def _standardised(blocks: ItemBlocks, params: Floats, design: Design, grid: Grid) -> Floats:
    """The same curves, for abilities whose mean is 0 and whose variance is 1 among these people."""
    found = posteriors(design, blocks.log_probabilities(params, grid.nodes), blocks.kin, grid)
    weights = np.hstack([block.posterior for block in found]).mean(1)
    return blocks.rescale(params, *grid.mean_and_sd(weights))


def _against_the_score(blocks: ItemBlocks, ends: Sequence[Found]) -> list[bool]:
    """Which fits' abilities point the other way from the score, and need reflecting."""
    grid = Grid.even(13, 3.0)
    p = np.exp(blocks.log_probabilities(np.array([end.params for end in ends]), grid.nodes))
    answered = np.array([end.quadrature.design.weighted_totals.sum(1) for end in ends])
    rise = np.vecmat(answered, p @ (grid.nodes * grid.weights))
    lean = rise[:, 0] if blocks.blocks[0].model.reads_options else rise @ np.arange(p.shape[2])
    return (lean < 0).tolist()


def _unseen(design: Design, scales: Ints) -> Mask:
    """Categories that nobody chose. On a shared scale other items vouch for them, unless
    nobody chose them there either or the item has a single category left."""
    on_scale = np.zeros((scales.max() + 1, design.width), np.int64)
    np.add.at(on_scale, scales, design.totals)
    alone = (design.totals > 0).sum(1, keepdims=True) < 2
    return design.unseen & ((on_scale[scales] == 0) | alone)
