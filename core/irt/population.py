"""The distribution of ability, its M-step, and parameter expansion (Liu, Rubin and Wu, 1998).

EM would move the population's mean and variance toward those of the posteriors. Where they are
fixed, that move is absorbed into the items instead, which speeds EM up many times. It is read
from the items' gradient g, so it vanishes at the optimum whatever the priors or the integrator:
for n people with standardised abilities z, and slopes a,

    n mean(z) = the derivative along a shift of ability,    n (mean(z z') - I) = a'g.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..arrays import Floats, PerRun
from .blocks import ItemBlocks
from .em import Update
from .parameters import SLOPE_SD, Parameters

_LEAST_INFORMATION = 1.4  # so that no step comes near twice its length


@dataclass(frozen=True, eq=False)
class ItemStep:
    """The items' side of an M-step. Gradient and information cover fixed parameters too."""

    blocks: ItemBlocks
    parameters: Parameters
    people: PerRun
    params: Floats
    gradient: Floats  # priors included
    information: Floats
    step: Floats
    posteriors: Any = None


@dataclass(frozen=True)
class OneFactor:
    """Ability is N(0, sd^2). The SD is `free` where the slopes are fixed, and else it is one."""

    sd: PerRun = 1.0
    free: bool = False
    precision: float = 0.0  # of the SD's normal prior
    mean: float = 0.0  # only anchors move it
    counterweight: float = 0.0  # added to ability's precision while fitting: see estimate.py
    correlations = np.ones((1, 1))

    @classmethod
    def with_free_sd(cls, sd: float, weak_priors: bool) -> Self:
        return cls(sd, True, weak_priors / SLOPE_SD**2)

    @property
    def values(self) -> Floats:
        return np.array([self.sd])

    @property
    def log_prior(self) -> PerRun:
        return -0.5 * self.precision * self.sd**2

    def at(self, values: Floats) -> Self:
        return type(self)(values.T[0], True, self.precision) if self.free else self

    def log_weights(self, nodes: Floats, normal: Floats) -> Floats:
        """On a grid in SDs, from those of the standard normal."""
        return normal - self.counterweight * nodes**2 / 2 if self.counterweight else normal

    def expansion_sizes(self, people: PerRun) -> tuple[PerRun, PerRun]:
        """The n of the expansion's mean, and of its variance."""
        return people * (1 + self.counterweight), people * (1 + 1.5 * self.counterweight)

    def m_step(self, items: ItemStep) -> tuple[Floats, Floats, Update]:
        """The items' step, their parameters after it and the expansion, and this update."""
        blocks, params, sd = items.blocks, items.params, self.sd
        n = self.expansion_sizes(items.people)
        ways = np.array([params @ blocks.carries, params * blocks.slopes])
        shift, stretch = _dot(ways, items.gradient)
        resists = _dot(ways, np.matvec(items.parameters.precision, ways))
        prior = self.precision * sd**2
        stretch = stretch - prior
        mean = sd * shift / (n[0] + sd**2 * resists[0])
        variance = 1 + stretch / (n[1] + (resists[1] + prior) / 2) - mean**2
        mean, spread = mean.clip(-1, 1), variance.clip(0.25, 4) ** 0.5
        if not self.free:
            still = np.zeros((*mean.shape, 1))
            target = blocks.rescale(params + _lengthened(items, ways[0]), mean, spread)
            return items.step, target, Update(still, still, still + sd, still)

        # A free SD acts as a slope common to all items. Its Newton step allows for the way that
        # their own parameters respond to it (a Schur complement).
        way = ways[1] / np.asarray(sd)[..., None, None]
        cross = np.matvec(items.information, way)
        response = items.parameters.solve(cross, items.information)
        information = _dot(cross, way - response) + self.precision
        change = ((stretch / sd - _dot(cross, items.step)) / information).clip(-1, 1)
        step = items.step - change[..., None, None] * response
        update = np.array([stretch / sd, change, (sd + change) * spread, information])[..., None]
        return step, blocks.rescale(params + step, (sd + change) * mean, 1), Update(*update)


def _lengthened(items: ItemStep, shift: Floats) -> Floats:
    """EM takes abilities as known, so a rising curve's step in slope falls short by about the
    reliability, I / (1 + I). The mean test information I is that about a `shift` of ability."""
    if items.blocks.blocks[0].model.peaked:
        return items.step
    test = _dot(shift, np.matvec(items.information, shift)) / items.people
    extra = items.blocks.slopes / np.maximum(test, _LEAST_INFORMATION)[..., None, None]
    return items.step * (1 + extra)


def _dot(first: Floats, second: Floats) -> PerRun:
    """Over the items and their parameters."""
    return np.einsum("...jp,...jp->...", first, second)


@dataclass(frozen=True, eq=False)
class SeveralFactors:
    """Abilities are root @ z for a standard normal z, and each has variance one.

    The root is estimated if the factors are `correlated`; so their correlations are always
    positive semidefinite. If every item loads on every factor, the expansion may mix them.
    """

    root: Floats
    correlated: bool
    exploratory: bool
    sd = 1.0
    log_prior = 0.0

    @property
    def values(self) -> Floats:
        return self.root.ravel()

    @property
    def correlations(self) -> Floats:
        return self.root @ self.root.T

    def at(self, values: Floats) -> Self:
        root = values.reshape(self.root.shape)
        return replace(self, root=root / np.linalg.norm(root, axis=1, keepdims=True))

    def standard(self, params: Floats) -> Floats:
        """The parameters of the same curves in z."""
        return params @ self._on_slopes(params.shape[1])

    def from_standard(self, gradient: Floats, information: Floats) -> tuple[Floats, Floats]:
        """By the item parameters, from those by the parameters in z."""
        root = self._on_slopes(gradient.shape[1])
        return gradient @ root.T, root @ information @ root.T

    def m_step(self, items: ItemStep) -> tuple[Floats, Floats, Update]:
        """The items' step, their parameters after it and the expansion, and this update."""
        root, factors = self.root, len(self.root)
        slopes, shifted = items.params[:, :factors], items.blocks.carries[factors - 1]
        gradient = slopes.T @ items.gradient[:, :factors]
        weight = items.information[:, :factors, :factors].trace(0, 1, 2) / factors
        information = slopes.T * weight @ slopes + np.eye(factors)
        change: Floats = np.zeros(root.shape)
        if self.correlated:
            # The root enters as the slopes do, so it takes a Newton step after theirs. The priors
            # see it only through each factor's variance.
            prior = slopes.T @ items.parameters.prior_gradient(items.params)[:, :factors]
            inverse = np.linalg.pinv(root).T
            gradient = (gradient - prior) @ inverse + prior.diagonal()[:, None] * root
            taken = slopes.T @ np.matvec(items.information, items.step)[:, :factors] @ inverse
            change = self._turning(np.linalg.solve(information, gradient - taken))
            change /= max(2 * np.abs(change).max(), 1)

        resists = items.parameters.precision.trace(0, 1, 2) @ slopes**2 / factors
        people = items.people + resists.max()
        mean = np.clip(root.T @ slopes.T @ items.gradient @ shifted / people, -1, 1)
        stretch = root.T @ gradient / people
        variance = np.eye(factors) + (stretch + stretch.T) / 2 - np.outer(mean, mean)
        if not (self.correlated or self.exploratory):
            variance *= np.eye(factors)
        values, vectors = np.linalg.eigh(variance)
        spread = (root + change) @ (vectors * np.sqrt(np.clip(values, 0.25, 4))) @ vectors.T

        target = items.params + items.step
        target += np.outer(target[:, :factors] @ (root + change) @ mean, shifted)
        if self.correlated:
            sd = np.linalg.norm(spread, axis=1)
            target[:, :factors] *= sd
            root = spread / sd[:, None]
        else:
            target[:, :factors] = target[:, :factors] @ spread
        own = self._turning(gradient) * self.correlated
        by_value = np.repeat(information.diagonal(), factors)
        return items.step, target, Update(own.ravel(), change.ravel(), root.ravel(), by_value)

    def _turning(self, change: Floats) -> Floats:
        """The part of a change to the root that keeps each variance at one."""
        return change - np.vecdot(change, self.root)[:, None] * self.root

    def _on_slopes(self, size: int) -> Floats:
        whole = np.eye(size)
        whole[: len(self.root), : len(self.root)] = self.root
        return whole
