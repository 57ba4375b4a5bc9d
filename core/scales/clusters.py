"""Correlated factors on which each item has a single loading."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import renumber
from ..classical.moments import pairwise_moments
from ..eigen import leading_eigen
from ..responses import Responses
from .polychoric import hermite_coefficients, latent_correlation


@dataclass(frozen=True, eq=False)
class Clusters:
    """``member`` is each item's cluster, or -1; ``correlations`` are free of measurement error.

    ``structure`` (items x clusters) is each item's correlation with each cluster's factor, judged
    from the other items, and ``z`` is that over its standard error.
    """

    member: np.ndarray
    structure: np.ndarray
    z: np.ndarray
    correlations: np.ndarray

    def __len__(self) -> int:
        return len(self.correlations)

    @property
    def inside(self) -> np.ndarray:
        """Items x clusters: whether the item belongs."""
        return self.member[:, None] == np.arange(len(self))

    @property
    def loadings(self) -> np.ndarray:
        return self.structure * self.inside

    @property
    def sizes(self) -> np.ndarray:
        return self.inside.sum(0)

    @property
    def closeness(self) -> np.ndarray:
        """The sizes of the correlations, with zero on the diagonal."""
        return np.abs(self.correlations) * (1 - np.eye(len(self)))

    @property
    def agreement(self) -> float:
        """The share of the members that correlate most with their own factor."""
        return float((np.abs(self.structure).argmax(1) == self.member)[self.member >= 0].mean())

    @property
    def mean_correlation(self) -> float:
        """Over pairs of items in different clusters, so that a small cluster counts little."""
        sizes = self.sizes
        return float(sizes @ self.closeness @ sizes / (sizes.sum() ** 2 - sizes @ sizes))


class WeightedCorrelations(NamedTuple):
    """The items' latent ``correlation``, and each pair's ``weight``: about its inverse variance."""

    correlation: np.ndarray
    weight: np.ndarray

    def fit(self, member: np.ndarray) -> Clusters:
        """Weighted least squares: loadings within each cluster, then the factors' correlations.

        Item i's correlation with a factor is sum_j w_ij r_ij l_j / sum_j w_ij l_j^2,
        and that of two factors sum_ij w_ij r_ij l_i l_j / sum_ij w_ij l_i^2 l_j^2.
        Most of a cluster's items load positively. Clusters are renumbered from 0, without gaps.
        """
        member = renumbered(member)
        inside = member[:, None] == np.arange(member.max() + 1)
        weighted = self.weight * self.correlation
        loadings = np.zeros(inside.shape)
        for cluster, rows in enumerate(map(np.flatnonzero, inside.T)):
            signs = np.sign(leading_eigen(weighted[rows][:, rows])[1][:, 0])
            loadings[rows, cluster] = 0.6 * (-signs if signs.sum() < 0 else signs)
        for _ in range(8):
            information = self.weight @ loadings**2 + 1e-9
            structure = (weighted @ loadings / information).clip(-1, 1)
            loadings = (loadings + structure * inside) / 2
        between = loadings.T @ weighted @ loadings / ((loadings**2).T @ information + 1e-9)
        between = np.clip((between + between.T) / 2, -1, 1)
        np.fill_diagonal(between, 1)
        # The errors of an item's correlations go together as far as the other items do.
        shared = (np.sqrt(self.weight) @ loadings**2) ** 2
        z = structure * information / np.sqrt(information + shared)
        return Clusters(member, structure, z, between)

    def misfit(self, clusters: Clusters) -> float:
        """The weighted sum of the squared residual correlations."""
        fitted = clusters.loadings @ clusters.correlations @ clusters.loadings.T
        return float((self.weight * (self.correlation - fitted) ** 2).sum())


def renumbered(member: np.ndarray, fewest: int = 1) -> np.ndarray:
    """The clusters numbered without gaps, and -1 for the items of any that is too small."""
    return renumber(np.bincount(member[member >= 0]) >= fewest)[member].astype(np.intp)


def weighted_correlations(responses: Responses) -> WeightedCorrelations:
    correlation = latent_correlation(responses)
    # A rarely endorsed item says little about its normal variable.
    share = hermite_coefficients(responses)[0] ** 2
    weight = np.maximum(pairwise_moments(responses).pairs - 3, 0) * np.outer(share, share)
    weight[np.isnan(correlation) | np.eye(len(weight), dtype=bool)] = 0
    return WeightedCorrelations(np.nan_to_num(correlation), weight)
