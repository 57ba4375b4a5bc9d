"""Grouping items by the data alone: split by rotated factors, then join what is one trait."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .clusters import Clusters, WeightedCorrelations, renumbered
from .rotation import oblimin
from .spectrum import Spectrum, spectrum_of

FEWEST_ITEMS = 3
WEAKEST_LOADING = 0.2
SAME_TRAIT = 0.7  # two factors then share half their variance
CLOSE = 0.5
CLEAR_GAP = 2


@dataclass(frozen=True, eq=False)
class Search:
    """Pearson correlations propose clusters, and the latent ones in ``pairs`` judge them.

    ``recorded`` is -1 for the items that have been reversed since they were answered.
    """

    pearson: np.ndarray
    people: np.ndarray
    spectrum: Spectrum
    pairs: WeightedCorrelations
    recorded: np.ndarray

    @cached_property
    def finest(self) -> Clusters | None:
        """The most clusters that a rotation gives, if there are two or more."""
        member = _primary_factors(self.spectrum)
        return None if member is None else self.pairs.fit(member)

    def without_acquiescence(self, attenuation: np.ndarray) -> "Search":
        """The same search less the habit of agreeing, where scales with mixed wording show it.

        The habit adds one constant to every correlation. With v the part of a plain sum that no
        cluster's factor explains, and C the common covariance, that is v' C v / (v' v)^2. Left in,
        it is a factor on which no item loads most, and pulls a scale's two wordings apart.
        """
        if not self.finest:
            return self
        loadings = self.finest.loadings * attenuation[:, None]
        left = self.recorded - loadings @ np.linalg.lstsq(loadings, self.recorded)[0]
        left *= self.finest.member >= 0
        if left @ left < len(left) / 4:
            return self
        style = self.recorded * np.linalg.norm(left @ self.spectrum.axes) / (left @ left)
        if style @ style < self.spectrum.noise:
            return self
        pearson, latent = self.pearson - np.outer(style, style), style / attenuation
        pairs = self.pairs._replace(correlation=self.pairs.correlation - np.outer(latent, latent))
        spectrum = spectrum_of(pearson, self.people)
        return Search(pearson, self.people, spectrum, pairs, self.recorded)

    @cached_property
    def traits(self) -> Clusters | None:
        """The clusters once the parts of each scale are joined, if two or more are left."""
        if not self.finest or len(clusters := self._join_same(self.finest)) < 2:
            return None
        clusters = reassign(self.pairs, self._join_halves(clusters))
        return self._split(clusters) if self.spectrum.major == self.spectrum.factors else clusters

    def _join_same(self, clusters: Clusters) -> Clusters:
        """Join any two that correlate above 0.7, or below -0.5 with each worded all one way."""
        while True:
            signs = np.sign(clusters.loadings * self.recorded[:, None]).sum(0)
            pole = np.sign(signs) * (np.abs(signs) == clusters.sizes)
            opposed = np.outer(pole, pole) * clusters.correlations < -CLOSE
            closeness = clusters.closeness * (opposed | (clusters.closeness > SAME_TRAIT))
            if not closeness.any():
                return clusters
            clusters = _join(self.pairs, clusters, closeness)

    def _join_halves(self, clusters: Clusters) -> Clusters:
        """Join those much closer than the rest, up to a clear gap in eigenvalues or the widest."""
        chain, close = [clusters], max(CLOSE, clusters.mean_correlation + 0.15)
        while (
            len(clusters) > 2
            and clusters.closeness.max() > close
            and self.spectrum.gap(len(clusters)) < CLEAR_GAP
        ):
            chain.append(clusters := _join(self.pairs, clusters, clusters.closeness))
        return max(chain, key=lambda joined: self.spectrum.gap(len(joined)))

    def _split(self, clusters: Clusters) -> Clusters:
        """Search each cluster alone, where there is less noise to hide a small scale."""
        for cluster in range(len(clusters)):
            rows = np.flatnonzero(np.isin(clusters.member, [cluster, -1]))
            block = np.ix_(rows, rows)
            if len(rows) < 2 * FEWEST_ITEMS:
                continue
            parts = _primary_factors(spectrum_of(self.pearson[block], self.people[block]))
            if parts is None:
                continue
            member = clusters.member.copy()
            member[rows] = np.where(parts > 0, len(clusters) - 1 + parts, cluster)
            member[rows[parts < 0]] = -1
            trial, new = self.pairs.fit(member), slice(len(clusters), None)
            if trial.closeness[new].max() < min(clusters.mean_correlation + 0.2, SAME_TRAIT):
                clusters = reassign(self.pairs, trial)
        return clusters


def _primary_factors(spectrum: Spectrum) -> np.ndarray | None:
    """Each item's factor, in the rotation with the most factors that lead in three items."""
    best, most = None, 2
    for factors in range(spectrum.major, 1, -1):
        if factors < most:
            break
        sizes = np.abs(oblimin(spectrum.axes[:, :factors], 1, 3e-3).loadings)
        primary = np.where(sizes.max(1) >= WEAKEST_LOADING, sizes.argmax(1), -1)
        primary = renumbered(primary, FEWEST_ITEMS)
        if primary.max() + 1 >= most:
            best, most = primary, primary.max() + 1
    return best


def join_above(pairs: WeightedCorrelations, clusters: Clusters, correlation: float) -> Clusters:
    while clusters.closeness.max() > correlation:
        clusters = _join(pairs, clusters, clusters.closeness)
    return clusters


def _join(pairs: WeightedCorrelations, clusters: Clusters, closeness: np.ndarray) -> Clusters:
    first, second = np.divmod(closeness.argmax(), len(clusters))
    return pairs.fit(np.where(clusters.member == second, first, clusters.member))


def reassign(pairs: WeightedCorrelations, clusters: Clusters, own_weight: float = 1.2) -> Clusters:
    """Move each item to the factor that it correlates with most, or to none if that is weak.

    Its correlation with the cluster that it starts in counts ``own_weight`` times.
    """
    advantage = np.where(clusters.inside, own_weight, 1)
    for _ in range(3):
        sizes = np.abs(clusters.structure) * advantage
        sizes[(sizes < WEAKEST_LOADING) | (np.abs(clusters.z) * advantage < 2)] = 0
        member = np.where(sizes.any(1), sizes.argmax(1), -1)
        left = np.bincount(member + 1, minlength=len(clusters) + 1)[1:]
        if (member == clusters.member).all() or (left < clusters.sizes.clip(0, FEWEST_ITEMS)).any():
            break
        clusters = pairs.fit(member)
    return clusters
