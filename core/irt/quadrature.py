"""The integrator for one factor: each person's posterior over a grid, and the expected counts.

Categories of one *kin* have log-probabilities that differ by a straight line in ability (all of
an item's do in a divide-by-total model). The two matrix products then need a row per kin rather
than per category, and each category adds only a tilt to the person's log-likelihood.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import ceil
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, Mask, PerRun, Progress
from .blocks import ItemBlocks
from .design import UNSEEN_COUNT, Design, Matrix
from .marginal import Expectation
from .population import OneFactor

SumsByRun = dict[int, tuple[Any, ...]]

REACH = 6.0
MOST_POINTS = 401
_LONG_TEST = 100  # items
_WORTH_SAVING = 400_000  # multiplications: to save fewer, sharing rows costs more than it gains
_DEGREE = 7  # of the polynomials that interpolate
# Exponentials below this would be denormal in single precision, and very slow to multiply.
_NEGLIGIBLE = -60.0


@dataclass(frozen=True, eq=False)
class Grid:
    """Equally spaced abilities, in SDs, with standard normal weights."""

    nodes: Floats
    log_weights: Floats

    @staticmethod
    @lru_cache(32)
    def even(points: int, reach: float = REACH) -> "Grid":
        """Each weight is density x spacing, so tails beyond the reach are simply lost."""
        nodes, spacing = np.linspace(-reach, reach, points, retstep=True)
        return Grid(nodes, np.log(spacing / np.sqrt(2 * np.pi)) - 0.5 * nodes**2)

    def normalised(self) -> "Grid":
        return replace(self, log_weights=self.log_weights - np.log(self.weights.sum()))

    def under(self, population: OneFactor) -> "Grid":
        log_weights = population.log_weights(self.nodes, self.log_weights)
        return self if log_weights is self.log_weights else replace(self, log_weights=log_weights)

    @property
    def weights(self) -> Floats:
        return np.exp(self.log_weights)

    @cached_property
    def powers(self) -> Floats:
        """The nodes to the powers 0, 1 and 2."""
        return self.nodes ** np.arange(3)[:, None]

    def mean_and_sd(self, weights: Floats) -> tuple[float, float]:
        mean = float(weights @ self.nodes)
        return mean, float(weights @ (self.nodes - mean) ** 2) ** 0.5

    def posterior(self, log: Floats, people: slice) -> tuple[Floats, Floats]:
        """From log(likelihood x weight), points x people, which is overwritten: their posteriors
        and log-likelihoods."""
        peak = log.max(0)
        log -= peak
        np.exp(log.clip(_NEGLIGIBLE, 0, out=log), out=log)
        total = np.ones(len(log), log.dtype) @ log
        log *= 1 / total
        return log, np.add(peak, np.log(total), dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Interpolated(Grid):
    """For posteriors much narrower than the spacing, as on a test of thousands of items.

    A person's log-likelihood is still as smooth as the curves, so it is carried to a fine grid by
    local Lagrange polynomials, L_fine = B L. Any smooth f then has the posterior mean p' B f, so
    B' p stands for the posterior p at the nodes. Some of those weights are negative. The items'
    cost then no longer grows with the fineness.
    """

    basis: Floats  # B: fine points x nodes

    @staticmethod
    @lru_cache(8)
    def of(points: int, fine: int, reach: float) -> "Interpolated":
        at, local = np.linspace(0, points - 1, fine), np.arange(_DEGREE + 1)
        first = np.clip(at.astype(int) - _DEGREE // 2, 0, points - 1 - _DEGREE)
        basis, even = np.zeros((fine, points)), Grid.even(points, reach)
        for k in local:
            others = local[local != k]
            factors = ((at - first)[:, None] - others) / (k - others)
            basis[np.arange(fine), first + k] = factors.prod(1)
        return Interpolated(even.nodes, even.log_weights, basis)

    def posterior(self, log: Floats, people: slice) -> tuple[Floats, Floats]:
        basis, peak = self.basis.astype(log.dtype, copy=False), log.max(0)
        fine, by_person = super().posterior(basis @ (log - peak), people)
        return basis.T @ fine, by_person + peak + np.log((len(log) - 1) / (len(fine) - 1))


def points_needed(
    peak_information: float, fewest: int, reach: float = REACH, most: int = MOST_POINTS
) -> int:
    """Enough points to keep their spacing under 1.25 of the narrowest posterior's SD."""
    spacings = min(reach * (1 + peak_information) ** 0.5 / 1.25, most)
    return min(max(2 * ceil(spacings) + 1, fewest), most)


@dataclass(frozen=True, eq=False)
class Quadrature:
    """The grid spans `reach` SDs each way; or logits if `in_logits`, as mirt's does where the SD
    is free. A category in `unseen` gets half a response, spread over all abilities."""

    blocks: ItemBlocks
    design: Design
    unseen: Mask
    points: int
    dtype: type = np.float64
    progress: Progress = None
    in_logits: bool = False
    nodes: int = MOST_POINTS  # with far more `points` than this, the rest are interpolated
    reach: float = REACH

    @property
    def people(self) -> float:
        return self.design.people

    @property
    def long_test(self) -> bool:
        return self.design.most_answered >= _LONG_TEST

    @property
    def interpolates(self) -> bool:
        """Only where many items, and not steep ones, make the posteriors narrow."""
        return self.points > 1.6 * self.nodes and self.long_test

    def grid(self, sd: PerRun) -> Grid:
        if self.interpolates:
            return Interpolated.of(self.nodes, 2 * self.points, self.reach)
        return Grid.even(
            self.points, self.reach / (np.abs(sd).item() if self._stays_put(sd) else 1)
        )

    def expect(self, params: Floats, population: OneFactor) -> Expectation:
        return self.expect_in([self.design], self.unseen, params, population)

    def expect_in(
        self,
        designs: Sequence[Design],
        unseen: Mask,
        params: Floats,
        population: OneFactor,
        sums: SumsByRun | None = None,
    ) -> Expectation:
        """On this grid, for a batch with a run for each design."""
        blocks, grid = self.blocks, self.grid(population.sd)
        # Each run's SD goes into its slopes, so that all the runs have the same abilities.
        scale = np.where(blocks.slopes, np.asarray(population.sd)[..., None, None], 1)
        theta = grid.nodes + population.mean / population.sd if population.mean else grid.nodes
        log_p = blocks.log_probabilities(scaled := params * scale, theta)
        held = grid.under(population)
        log_likelihood, counts, people = expected_counts(
            designs, log_p, blocks.kin, held, self.dtype, self.progress, sums
        )
        if unseen.any():
            counts[unseen] += UNSEEN_COUNT * grid.weights
            log_likelihood += UNSEEN_COUNT * (log_p @ grid.weights).sum((-2, -1), where=unseen)

        def gradient_and_information() -> tuple[Floats, Floats]:
            gradient, information = blocks.gradient_and_information(scaled, theta, log_p, counts)
            gradient *= scale
            information *= scale[..., None] * scale[..., None, :]
            if self._stays_put(population.sd):
                # The SD then acts through the weights alone, and no longer as the slopes do.
                gradient[..., blocks.slopes] = people @ (grid.nodes**2 - 1) / len(blocks.present)
            return gradient, information

        def by_item(params: Floats) -> Floats:
            return (counts * blocks.log_probabilities(params * scale, theta)).sum((-2, -1))

        return Expectation(log_likelihood, gradient_and_information, by_item, (held, people))

    def _stays_put(self, sd: PerRun) -> bool:
        # Under a very small SD, a grid fixed in logits would hold a single point.
        return self.in_logits and bool(abs(sd) > 0.3)


@dataclass(frozen=True, eq=False)
class Posteriors:
    """Some people's posteriors (points x people) with the indicators that gave them."""

    people: slice
    posterior: Floats
    log_likelihood: float
    kin: Matrix
    chosen: Matrix | None


def posteriors(
    design: Design, log_p: Floats, kin: Ints, grid: Grid, dtype: type = np.float64
) -> Iterator[Posteriors]:
    """Posteriors from log-probabilities (items x categories x points), a block at a time."""
    return _Likelihoods(log_p[None], kin, grid, dtype).posteriors(0, design)


def expected_counts(
    designs: Sequence[Design],
    log_p: Floats,
    kin: Ints,
    grid: Grid,
    dtype: type,
    progress: Progress = None,
    sums: SumsByRun | None = None,
) -> tuple[PerRun, Floats, Floats]:
    """The log-likelihood; counts, items x categories x points, that are exact in every sum that
    the M-step takes; and the people expected at each point. A batch has a design for each run.

    `sums` has those runs' sums over people that still hold, and gains the others'.
    """
    *batch, n_items, width, points = log_p.shape
    if n_items * (width - kin[-1] - 1) * points * designs[0].n_persons < _WORTH_SAVING:
        kin = np.arange(width)
    likelihoods = _Likelihoods(log_p.reshape(-1, n_items, width, points), kin, grid, dtype)
    if len(designs) == 1:  # a lone run has nothing to reuse, so its sums need no copy
        stacked = likelihoods.sums(0, designs[0], progress)
    else:
        sums = {} if sums is None else sums
        for run, design in enumerate(designs):
            if run not in sums:
                sums[run] = likelihoods.sums(run, design, progress)
        stacked = tuple(zip(*(sums[run] for run in range(len(designs))), strict=True))
    log_likelihood, counts, at_points, ability_sums = map(np.asarray, stacked)
    counts = counts.reshape(len(designs) * n_items, -1, points)
    if counts.shape[1] < width:
        totals = np.concatenate([design.weighted_totals for design in designs])
        counts = _share_out(counts, kin, totals, ability_sums.reshape(-1, width), grid)
    return (
        log_likelihood.reshape(batch)[()],
        counts.reshape(log_p.shape),
        at_points.reshape(*batch, -1),
    )


class _Likelihoods:
    """Each run's log-probabilities as their kin's first curve + tilt x ability + level."""

    def __init__(self, log_p: Floats, kin: Ints, grid: Grid, dtype: type) -> None:
        self.kin, self.grid, self.dtype, self.tilted = kin, grid, dtype, len(kin) > kin[-1] + 1
        self.line: Floats = np.empty((len(log_p), len(grid.nodes), 2), dtype)
        self.line[..., 0], self.line[..., 1] = grid.nodes, grid.log_weights
        if self.tilted:
            first, ends = kin.searchsorted(kin), log_p[..., :: len(grid.nodes) - 1]
            gap = ends - ends.take(first, 2)
            tilt = (gap[..., 1] - gap[..., 0]) / (grid.nodes[-1] - grid.nodes[0])
            self.level, self.tilt = gap[..., 0] - tilt * grid.nodes[0], tilt.astype(dtype)
            log_p = log_p.compress(first == np.arange(len(kin)), 2) if kin[-1] else log_p[:, :, 0]
        self.curves: Floats = (
            log_p.reshape(len(log_p), -1, len(grid.nodes)).astype(dtype, copy=False).mT
        )

    def posteriors(self, run: int, design: Design) -> Iterator[Posteriors]:
        # The levels change no posterior, so their sum is simply spread over the people.
        level = float(np.vdot(design.weighted_totals, self.level[run])) if self.tilted else 0.0
        for people in design.blocks():
            members, chosen = design.indicator(people, self.kin, self.dtype), None
            log = self.curves[run] @ members
            if self.tilted:
                chosen = design.indicator(people, None, self.dtype)
                terms = np.ones((2, log.shape[1]), self.dtype)
                terms[0] = self.tilt[run].ravel() @ chosen
                log += self.line[run] @ terms
            else:
                log += self.line[run, :, 1:]
            posterior, by_person = self.grid.posterior(log, people)
            part = design.total(by_person, people) + level * len(by_person) / design.n_persons
            yield Posteriors(people, posterior, part, members, chosen)

    def sums(self, run: int, design: Design, progress: Progress) -> tuple[Any, ...]:
        """The log-likelihood, each kin's counts, the people at each point, and each category's sum
        of abilities."""
        zero: Any = np.float64(0)  # it widens what is added to it
        log_likelihood = counts = at_points = abilities = zero
        for block in self.posteriors(run, design):
            posterior = design.weighted(block.posterior, block.people)
            log_likelihood += block.log_likelihood
            counts = block.kin @ posterior.T + counts
            at_points += posterior @ np.ones(posterior.shape[1], self.dtype)
            if block.chosen is not None:
                abilities += block.chosen @ (self.line[run, :, 0] @ posterior)
            if progress:
                progress(0)
        return log_likelihood, counts, at_points, abilities


def _share_out(counts: Floats, kin: Ints, totals: Floats, sums: Floats, grid: Grid) -> Floats:
    """Split a kin's counts r(z) among its categories.

    Their log-probabilities differ by straight lines, so the M-step depends on a category's counts
    only through its total n_k and its sum of abilities s_k. With n and s the kin's,
    and c = z - s / n,

        r_k(z) = r(z) (n_k / n + c (s_k - s n_k / n) / sum(r c^2))

    has both right, and adds up over k to r(z).
    """
    moments = grid.powers @ counts.reshape(-1, len(grid.nodes)).T
    size, first, second = moments.reshape(3, len(counts), -1)
    mean = first / np.maximum(size, 1e-12)
    spread = np.maximum(second - first * mean, 1e-12)
    same = 1.0 * (kin[:, None] == kin)
    share = totals / np.maximum(totals @ same, 1e-12)
    excess = (sums - share * (sums @ same)) / spread.take(kin, 1)
    line = np.array([share - excess * mean.take(kin, 1), excess]).reshape(2, -1).T
    shared = (line @ grid.powers[:2]).reshape(*totals.shape, -1)
    shared *= counts if counts.shape[1] == 1 else counts.take(kin, 1)
    return shared
