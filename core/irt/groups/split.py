"""Near a fit: its sampling covariance, and models in which items differ between classes of rows.

Everything is a change x from the fit: of the shared item parameters, of each class's own offsets to
them, and of the population's own values. The items, not the population, fix the scale here. That
changes no quantity that is free of the scale, and makes those less sensitive to the items' block.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from ...arrays import Floats, Ints, Mask, Progress, monotone
from ...errors import Unsuitable
from ..blocks import ItemBlocks
from ..covariance import MOST_PARAMETERS, with_abilities_known
from .estimate import GroupEstimate
from .information import missing_and_meat
from .people import FEWEST_PEOPLE
from .population import Groups
from .quadrature import GroupQuadrature

_OFFSET_SD = 100.0  # of a prior that only keeps an offset finite


@dataclass(frozen=True, eq=False)
class Point:
    x: Floats
    objective: float
    gradient: Floats
    population: Groups


@dataclass(frozen=True, eq=False)
class Curvature:
    """The observed information; with weights, clusters or waves, also the score's variance."""

    information: Floats
    meat: Floats | None

    def covariance(self, inverse: Floats) -> Floats:
        return inverse if self.meat is None else inverse @ self.meat @ inverse


class Split:
    """In a row of class c + 1, item j has the parameters params[j] + ways[c, j] @ x[offsets[c, j]].

    If `whole`, those are its own parameters but guessing; otherwise one shift of ability, in the
    units of z. An item has them in each class where `enough` people answered it, but its first.
    """

    def __init__(
        self,
        fitted: GroupEstimate,
        classes: Ints | None = None,
        whole: bool = False,
        progress: Progress = None,
    ) -> None:
        self.fitted, self.progress, design = fitted, monotone(progress), fitted.quadrature.design
        self.classes = np.zeros(design.n_persons, np.int8) if classes is None else classes
        self.copies, parameters = int(self.classes.max()) + 1, fitted.parameters
        self.quadrature = self._with_copies()
        totals = self.quadrature.design.totals.reshape(self.copies, *design.present.shape)
        self.enough: Mask = totals.sum(2) >= FEWEST_PEOPLE
        self.usable = (self.enough & (self.enough.cumsum(0) > 1))[1:]
        ways = fitted.population.sd * (fitted.params @ fitted.blocks.carries)[..., None]
        if whole:
            own = parameters.free & (parameters.ties < 0) & (parameters.mean == 0)
            ways = own[..., None] * np.eye(own.shape[1])
            if not parameters.tied:  # a category that one class never chose must stay possible
                unseen = self.quadrature.unseen.reshape(totals.shape)
                unseen |= (totals == 0) & design.present & self.usable.all(0)[:, None]
        self.ways = self.usable[..., None, None] * ways

        shared, shape = int(parameters.index.max()) + 1, self.ways[:, :, 0].shape
        if shared + np.prod(shape) > MOST_PARAMETERS and classes is not None:
            raise Unsuitable(
                f"Comparing items between groups is limited to {MOST_PARAMETERS:,} parameters, and "
                f"this needs {shared + np.prod(shape):,}. Choose fewer items."
            )
        self.shared = shared * (shared <= MOST_PARAMETERS)  # with more, the items count as known
        self.offsets = self.shared + np.arange(np.prod(shape)).reshape(shape)
        self.own = slice(self.shared + self.offsets.size, None)
        self.size = self.own.start + len(fitted.population.own)
        self.maps = [self._map(c) for c in range(self.copies)]
        self.map = scipy.sparse.vstack(self.maps).tocsr()
        self.at_fit = self.curvature(np.zeros(self.size))

    def population(self, x: Floats) -> Groups:
        return replace(self.fitted.population, own=self.fitted.population.own + x[self.own])

    def params(self, x: Floats) -> Floats:
        """Classes x items x parameters."""
        params = self.fitted.params
        return params + (self.map @ x[: self.own.start]).reshape(-1, *params.shape)

    def places(self, item: int) -> Ints:
        """Where in x an item's offsets are, without those that move nothing."""
        return self.offsets[:, item][self.ways[:, item].any(1)]

    def inverse(self, curvature: Curvature, places: Ints) -> Floats:
        """Of the information, with zeros for what stays put: the scale, the offsets not among these
        `places`, and the mean shift of a class whose items are all free (the population's)."""
        fitted, information, free = self.fitted, curvature.information, np.ones(self.size, bool)
        free[self.offsets], free[places] = False, True
        ways = [fitted.params @ fitted.blocks.carries, fitted.params * fitted.blocks.slopes]
        pulls = [np.matvec(fitted.information, way).ravel() for way in ways]
        held = np.zeros((self.size, 2 + len(self.offsets)))
        held[: self.own.start, :2] = self.maps[0].T @ np.transpose(pulls)
        held[:, 1] *= not fitted.population.free  # fixed slopes have set the unit already
        for number, (own, usable) in enumerate(zip(self.offsets, self.usable, strict=True), 2):
            held[own, number] = np.abs(information[own, own]) * free[own[usable]].any(1).all()
        size = np.sqrt(np.abs(information.diagonal()[free]) + 1e-9)
        across = scipy.linalg.orth(held[free] / size[:, None])
        inner = information[free][:, free] / size / size[:, None]
        inner -= across @ (across.T @ inner)
        inner -= (inner @ across - across) @ across.T
        whole = np.zeros(information.shape)
        whole[np.ix_(free, free)] = (inverted(inner) - across @ across.T) / size / size[:, None]
        return whole

    def slopes_of(self, quantity: Callable[[Groups], Floats], x: Floats) -> tuple[Floats, Floats]:
        """A quantity of the population at x, and its derivatives by x on a last axis."""
        population, step = self.population(x), 1e-7
        value, nudges = quantity(population), step * np.eye(len(population.own))
        by = np.zeros((*value.shape, self.size))
        nudged = [quantity(replace(population, own=population.own + h)) for h in nudges]
        by[..., self.own] = (np.stack(nudged, -1) - value[..., None]) / step
        return value, by

    def with_errors(self, quantity: Callable[[Groups], Floats]) -> tuple[Floats, Floats]:
        """A quantity of the fit's population that is free of the scale, and its standard errors."""
        value, by = self.slopes_of(quantity, np.zeros(self.size))
        return value, errors(by, self.fit_covariance)

    @cached_property
    def fit_covariance(self) -> Floats:
        return self.at_fit.covariance(self.inverse(self.at_fit, np.zeros(0, int)))

    def at(self, x: Floats) -> Point:
        population, params = self.population(x), self.params(x)
        if population.log_prior == -np.inf:
            return Point(x, -np.inf, x, population)
        each = params.reshape(len(self._parts), -1, params.shape[2])
        found = [part.expect(own, population) for part, own in zip(self._parts, each, strict=True)]
        by_item = np.vstack([part.gradient_and_information()[0] for part in found])
        by_own = population.gradient(normals for part in found for normals in part.people)
        prior, objective = self.fitted.parameters, sum(part.log_likelihood for part in found)
        by_item[: params.shape[1]] += prior.prior_gradient(params[0])
        gradient = np.append(self.map.T @ by_item.ravel(), by_own)
        gradient[self.offsets] -= x[self.offsets] / _OFFSET_SD**2
        log_prior = (
            prior.log_prior(params[0]).sum() - (x[self.offsets] ** 2).sum() / _OFFSET_SD**2 / 2
        )
        return Point(x, objective + log_prior + population.log_prior, gradient, population)

    def curvature(self, x: Floats) -> Curvature:
        fitted, quadrature, population = self.fitted, self.quadrature, self.population(x)
        params, items = np.vstack(list(self.params(x))), slice(self.own.start)
        there = replace(fitted, params=params, population=population, quadrature=quadrature)
        there = replace(there, blocks=quadrature.blocks, unseen=quadrature.unseen)
        information, meat = missing_and_meat(there, self.maps, self.classes, self.progress)
        grid = quadrature.personal(population)
        known = with_abilities_known(there, quadrature.design, grid, fitted.theta, self.progress)
        known[: len(fitted.params)] += fitted.parameters.precision
        each = np.arange(len(known) + 1)
        diagonal = scipy.sparse.bsr_array(((known + known.mT) / 2, each[:-1], each))
        information[items, items] += (self.map.T @ diagonal @ self.map).toarray()
        information[self.offsets, self.offsets] += _OFFSET_SD**-2
        information[self.own, self.own] += population.prior_information
        return Curvature(information, meat)

    @cached_property
    def _parts(self) -> list[GroupQuadrature]:
        """At one wave, each class by itself, which saves multiplying by the others' zeros."""
        if self.fitted.people.waves > 1:
            return [self.quadrature]
        whole, parts = replace(self.fitted.quadrature, progress=self.progress), []
        for number, unseen in enumerate(np.split(self.quadrature.unseen, self.copies)):
            members = np.flatnonzero(self.classes == number)
            parts.append(
                replace(whole, design=whole.design.take(members), unseen=unseen, members=members)
            )
        return parts

    def _with_copies(self) -> GroupQuadrature:
        """The fit's integrator, with a copy of every item for each class."""
        fitted, design = self.fitted, self.fitted.quadrature.design
        n_items, blocks = design.n_items, fitted.blocks
        unseen = np.pad(fitted.unseen, [(0, (self.copies - 1) * n_items), (0, 0)])
        if self.copies > 1:
            first = (n_items * self.classes.astype(int)).astype(np.int16)
            item = design.item + np.repeat(first, design.answered)
            design = replace(design, item=item, sizes=np.tile(design.sizes, self.copies))
            names = np.tile(blocks.names, self.copies)
            members = {b.model: np.flatnonzero(names == b.model.name) for b in blocks.blocks}
            blocks = ItemBlocks(members if blocks.mixed else blocks.blocks[0].model, design.present)
        return replace(
            fitted.quadrature, blocks=blocks, design=design, unseen=unseen, progress=self.progress
        )

    def _map(self, number: int) -> Any:
        """From x to the item parameters of a class, flattened."""
        index = self.fitted.parameters.index.ravel()
        rows = np.flatnonzero((index >= 0) & (index < self.shared))
        columns, values = index[rows], np.ones(len(rows))
        if number:
            item, slot, way = np.nonzero(ways := self.ways[number - 1])
            rows = np.append(rows, item * ways.shape[1] + slot)
            columns = np.append(columns, self.offsets[number - 1, item, way])
            values = np.append(values, ways[item, slot, way])
        return scipy.sparse.csr_array((values, (rows, columns)), (len(index), self.own.start))


def errors(by: Floats, covariance: Floats) -> Floats:
    """The delta method's standard errors, from derivatives on a last axis."""
    return np.sqrt(np.maximum(np.vecdot(by @ covariance, by), 0))


def inverted(information: Floats) -> Floats:
    """Away from a maximum the information may curve the wrong way; its size is then taken."""
    try:
        root = scipy.linalg.lapack.dtrtri(np.linalg.cholesky(information), lower=True)[0]
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(information)
        root = (vectors / np.sqrt(np.maximum(np.abs(values), 1e-8))).T
    return root.T @ root
