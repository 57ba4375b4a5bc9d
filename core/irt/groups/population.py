"""Ability by group, predictors and wave (Bock and Zimowski, 1997), and its M-step.

Person p's abilities at W waves are sd x z, with z ~ N(x_p' means, covariances[group]). While it is
fitted, z has mean zero and a mean residual variance of one over everyone, which keeps it on the
grid whichever group comes first. A person's log-likelihood has, in their prior mean, the
gradient a and the Hessian -A. Along a symmetric change E of the covariance its gradient is
tr(E (a a' - A)) / 2, and the expected information of E and F is tr(A E A F) / 2.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Self

import numpy as np

from ...arrays import Floats
from ..em import Update
from ..population import ItemStep, OneFactor
from .people import People, Who

# A faint barrier, _BARRIER x (log det(S - floor) - tr S), keeps every direction's variance above
# the floor, where a grid can still integrate it.
_FLOOR, _BARRIER = 0.01, 0.02


@dataclass(frozen=True, eq=False)
class Normals:
    """Some people's posterior means (n, W) and covariances (n, W, W) of z, with their a and A."""

    people: Who
    mean: Floats
    covariance: Floats
    a: Floats
    curvature: Floats


@cache
def directions(waves: int) -> Floats:
    """(T, W, W): the change E for each distinct entry of a covariance."""
    row, column = np.triu_indices(waves)
    ways = np.zeros((len(row), waves, waves))
    ways[np.arange(len(row)), row, column] = ways[np.arange(len(row)), column, row] = 1
    return ways


def traces(matrices: Floats) -> Floats:
    """(n, T, T): tr(M E M F) for each matrix M."""
    turned = matrices[:, None] @ directions(matrices.shape[-1])
    flat = (*turned.shape[:2], -1)
    return turned.reshape(flat) @ turned.mT.reshape(flat).mT


@dataclass(frozen=True, eq=False)
class Groups(OneFactor):
    """`own` is the means, (groups + terms) x W, and then each group's T covariances."""

    people: People = field(kw_only=True)
    own: Floats = field(kw_only=True)

    @classmethod
    def alike(cls, start: OneFactor, people: People) -> Self:
        waves = people.waves
        means = np.zeros((len(people.names) + len(people.terms)) * waves)
        covariance = (np.eye(waves) + 1)[np.triu_indices(waves)] / 2
        own = np.append(means, np.tile(covariance, len(people.names)))
        return cls(start.sd, start.free, start.precision, people=people, own=own)

    @cached_property
    def means(self) -> Floats:
        rows = len(self.people.names) + len(self.people.terms)
        return self.own[: rows * self.people.waves].reshape(rows, -1)

    @cached_property
    def covariances(self) -> Floats:
        entries = self.own[self.means.size :].reshape(len(self.people.names), -1)
        return np.einsum("gt,tab->gab", entries, directions(self.people.waves))

    @cached_property
    def precisions(self) -> Floats:
        return np.linalg.inv(self.covariances)

    @property
    def group_means(self) -> Floats:
        """Groups x waves, where every term is zero."""
        groups = len(self.people.names)
        return self.means[:groups] - self.people.centre / self.people.scale @ self.means[groups:]

    @property
    def sds(self) -> Floats:
        return np.sqrt(self.covariances.diagonal(0, 1, 2))

    @property
    def shares(self) -> Floats:
        return self.people.sizes / self.people.sizes.sum()

    def prior_means(self, people: Who) -> Floats:
        means, predictors = self.means.take(self.people.group[people], 0), self.people.predictors
        if predictors is not None:
            means += predictors[people] @ self.means[len(self.people.names) :]
        return means

    @property
    def values(self) -> Floats:
        return np.append(self.sd, self.own)

    def at(self, values: Floats) -> Self:
        return replace(self, sd=float(values[0]) if self.free else self.sd, own=values[1:])

    @cached_property
    def _excess(self) -> Floats:
        return self.covariances - _FLOOR * np.eye(self.people.waves)

    @cached_property
    def _margins(self) -> Floats:
        return np.linalg.eigvalsh(self._excess)

    @cached_property
    def log_prior(self) -> float:
        if (values := self._margins).min() <= 0:
            return -np.inf
        return super().log_prior + _BARRIER * float((np.log(values) - values).sum())

    def above_floor(self) -> Self:
        """EM's last move is not tried, and may have crossed the floor by a hair."""
        short = np.minimum(self._margins[:, :1], 0)
        lift = -2 * short * directions(self.people.waves).trace(0, 1, 2)
        return replace(self, own=self.own + np.pad(lift.ravel(), (self.means.size, 0)))

    def scores(self, normals: Normals) -> Floats:
        """(n, W + T): each person's gradient in their own prior mean and covariance."""
        a, ways = normals.a, directions(self.people.waves)
        spread = (a[:, :, None] * a[:, None] - normals.curvature).reshape(len(a), -1)
        return np.hstack([a, spread @ ways.reshape(len(ways), -1).T / 2])

    def by_own(self, people: Who, by_person: Floats) -> Floats:
        """From (n, k, W + T), in each person's mean and covariance, to (n k, own values)."""
        parts = (x[:, None, :, None] * by_person[:, :, None, k] for x, k in self._sides(people))
        return np.hstack([part.reshape(len(part) * part.shape[1], -1) for part in parts])

    def gradient(self, blocks: Iterable[Normals]) -> Floats:
        total = np.zeros((len(self.means), self.people.waves + len(directions(self.people.waves))))
        for normals in blocks:
            x = self.people.columns(normals.people).T * self.people.weight(normals.people)
            total += x @ self.scores(normals)
        waves, groups = self.people.waves, len(self.people.names)
        barrier = np.linalg.inv(self._excess) - np.eye(waves)
        total[:groups, waves:] += _BARRIER * np.einsum("gab,tab->gt", barrier, directions(waves))
        return np.append(total[:, :waves], total[:groups, waves:])

    def summed(self, people: Who, by_person: Floats) -> Floats:
        """The information about the own values, from each person's (n, W + T, W + T)."""
        n, weight = len(by_person), self.people.weight(people)[:, None]

        def block(left: Floats, middle: Floats, right: Floats) -> Floats:
            each = (left * weight)[:, :, None] * middle.reshape(n, 1, -1)
            whole = (each.reshape(n, -1).T @ right).reshape(-1, *middle.shape[1:], len(right.T))
            return whole.swapaxes(2, 3).reshape(len(left.T) * middle.shape[1], -1)

        sides = self._sides(people)
        return np.block([[block(x, by_person[:, k, m], y) for y, m in sides] for x, k in sides])

    def _sides(self, people: Who) -> list[tuple[Floats, slice]]:
        """A person's means go with all their columns, and their covariances with the groups'."""
        x, waves = self.people.columns(people), self.people.waves
        return [(x, slice(waves)), (x[:, : len(self.people.names)], slice(waves, None))]

    @property
    def prior_information(self) -> Floats:
        by_group = _BARRIER * traces(np.linalg.inv(self._excess))
        each = np.einsum("gh,gab->gahb", np.eye(len(by_group)), by_group)
        size = len(self.own) - self.means.size
        return np.pad(each.reshape(size, size), (self.means.size, 0)) + 1e-6 * np.eye(len(self.own))

    def expansion_sizes(self, people: float) -> tuple[float, float]:
        groups, sizes = self.means[: len(self.precisions)], self.people.sizes
        terms = (self.means[len(groups) :] ** 2).sum() * self.precisions[:, 0, 0]
        between = np.vecdot(groups, np.matvec(self.precisions, groups)) + terms
        return sizes @ self.precisions.sum((1, 2)), sizes @ (self.people.waves + between / 2)

    def m_step(self, items: ItemStep) -> tuple[Floats, Floats, Update]:
        """The items' step and expansion, and a Fisher-scoring step that keeps z standard."""
        step, target, of_sd = super().m_step(items)
        waves, information = self.people.waves, self.prior_information
        for normals in items.posteriors:
            curvature = np.abs(normals.curvature) if waves == 1 else normals.curvature
            each = np.pad(traces(curvature) / 2, [(0, 0), (waves, 0), (waves, 0)])
            each[:, :waves, :waves] = curvature
            information += self.summed(normals.people, each)
        ways, measures = self._gauge()
        keep = np.eye(len(self.own)) - ways @ measures.T
        gradient = keep.T @ self.gradient(items.posteriors)
        # The best step among those that hold no shift or stretch, by Lagrange multipliers.
        free, pull = np.hsplit(np.linalg.solve(information, np.c_[gradient, measures]), [1])
        change = (free - pull @ np.linalg.solve(measures.T @ pull, measures.T @ free))[:, 0]
        change *= self.room(change)
        update = Update(
            np.append(of_sd.gradient, gradient),
            np.append(of_sd.step, change),
            np.append(of_sd.target[0], self.own + change),
            np.append(of_sd.information, information.diagonal()),
        )
        return step, target, update

    def room(self, change: Floats) -> float:
        """The share of a change that moves nothing by over one, nor a variance near the floor."""
        if np.abs(change).max() * self.people.waves < 0.8 * min(self._margins.min(), 1):
            return 1
        toward = replace(self, own=change).covariances
        fall = -np.linalg.eigvals(np.linalg.solve(self._excess, toward)).real.min()
        return 1 / float(max(np.abs(change).max(), fall / 0.8, 1))

    def _gauge(self) -> tuple[Floats, Floats]:
        """Own values x 2: a shift and a stretch of z, and how much of each a change holds."""
        waves, size, groups = self.people.waves, self.means.size, len(self.people.names)
        ways, measures = np.zeros((2, len(self.own), 2))
        ways[: groups * waves, 0], ways[:, 1] = 1, self.own
        ways[size:, 1] *= 2
        measures[: groups * waves, 0] = np.repeat(self.shares, waves) / waves
        measures[size:, 1] = np.outer(self.shares, directions(waves).trace(0, 1, 2)).ravel()
        return ways, measures / [1, 2 * waves]
