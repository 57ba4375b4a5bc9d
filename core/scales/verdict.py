"""Whether a table holds distinct traits, or one trait and of what kind."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ..classical.moments import Moments
from ..prepare.columns import label_text
from ..responses import Responses
from .clusters import Clusters, weighted_correlations
from .horseshoe import peaked_items
from .labels import Labelling, labellings
from .polychoric import hermite_coefficients
from .search import CLEAR_GAP, CLOSE, SAME_TRAIT, Search, join_above, reassign
from .spectrum import Spectrum
from .subscores import prmse

Verdict = Literal["distinct", "one", "facets", "wording", "testlets", "unfolding", "unclear"]
Reason = Literal["few_items", "few_people", "sparse", "unrelated", "borderline"]

# Mean correlations between clusters.
APART_IN_A_TEST, WORDING, BORDERLINE, NO_FACET = 0.35, 0.45, 0.6, 0.85
# The second eigenvalue over the first, for two equal scales that correlate 0.5.
TWO_SCALES = 1 / 3
LONGEST_TESTLET = 5
EASY_APART = 1.2  # SDs of the items' means


class Judgement(NamedTuple):
    verdict: Verdict
    reason: Reason | None = None
    clusters: Clusters | None = None
    peaked: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one table offers. Each part is worked out only if the verdict comes to need it."""

    responses: Responses
    moments: Moments
    spectrum: Spectrum

    @cached_property
    def search(self) -> Search:
        pairs, moments = weighted_correlations(self.responses), self.moments
        plain = Search(moments.correlation, moments.pairs, self.spectrum, pairs, self.recorded)
        return plain.without_acquiescence(hermite_coefficients(self.responses)[0])

    @cached_property
    def labellings(self) -> list[Labelling]:
        return labellings(self.responses.varying())

    @cached_property
    def labelled(self) -> list[tuple[Labelling, Clusters]]:
        """The labellings that the data bear out, with their clusters, the best fitting first."""
        pairs = self.search.pairs
        fits = [(labelling, pairs.fit(labelling.member)) for labelling in self.labellings]
        kept = [fit for fit in fits if fit[1].agreement >= 0.75]
        kept = [fit for fit in kept if fit[1].mean_correlation < NO_FACET]
        return sorted(kept, key=lambda fit: pairs.misfit(fit[1]))

    @cached_property
    def recorded(self) -> np.ndarray:
        """-1 for items reversed by choice: wording shows in the direction they were answered."""
        turned = self.responses.reversed
        return np.array([-1 if label_text(i) in turned else 1 for i in self.moments.items.tolist()])

    @property
    def is_test(self) -> bool:
        """Right or wrong answers: those to one passage or task cluster tightly in any test."""
        return self.responses.kind == "binary" and abs(self.poles.mean()) > 0.8

    @property
    def poles(self) -> np.ndarray:
        """Which way each item was worded, along the first factor."""
        return np.sign(self.spectrum.axes[:, 0]) * self.recorded

    def adds_value(self, clusters: Clusters) -> np.ndarray:
        subscore, total = prmse(self.moments.covariance, np.sign(clusters.loadings))
        return subscore > total


def judge(evidence: Evidence) -> Judgement:
    """The rules, in order. docs/methods/scales.md gives the reason for each."""
    spectrum = evidence.spectrum
    first, second = spectrum.values[:2]
    if not spectrum.factors:
        return Judgement("unclear", "unrelated" if spectrum.noise < 0.5 else "few_people")
    if spectrum.factors == 1:
        hidden = spectrum.noise > TWO_SCALES * first
        return Judgement("unclear", "few_people") if hidden else Judgement("one")
    if (peaked := peaked_items(evidence.responses, spectrum)) is not None:
        return Judgement("unfolding", peaked=peaked)

    search = evidence.search
    for labelling, clusters in evidence.labelled:
        if labelling.testlets and clusters.mean_correlation > 0.25:
            return Judgement("testlets", None, clusters)
    for _, clusters in evidence.labelled:
        if _distinct(evidence, clusters, labelled=True) and _covers(evidence, clusters):
            return Judgement("distinct", None, reassign(search.pairs, clusters, own_weight=2))

    found = search.traits
    finest = search.finest and join_above(search.pairs, search.finest, NO_FACET)
    for grouping in (found, finest):
        if grouping and _by_wording(evidence, grouping):
            return Judgement("wording", None, grouping)
    if found and _distinct(evidence, found, labelled=False):
        return Judgement("distinct", None, found)
    if found and _borderline(evidence, found):
        return Judgement("unclear", "borderline", found)
    if evidence.labelled:
        return Judgement("facets", None, evidence.labelled[0][1])
    if finest and len(finest) > 1 and not _by_difficulty(evidence, finest):
        return Judgement("facets", None, finest)
    if not finest and second > TWO_SCALES * first:
        return Judgement("unclear", "borderline")
    return Judgement("one")


def _distinct(evidence: Evidence, clusters: Clusters, *, labelled: bool) -> bool:
    """The more the clusters correlate, the more it takes to call them different traits."""
    r, spectrum, test = clusters.mean_correlation, evidence.search.spectrum, evidence.is_test
    if labelled and clusters.closeness.max() > SAME_TRAIT + 0.1:
        return False
    if r < (APART_IN_A_TEST if test else CLOSE):
        return True
    if test and r >= 0.4 and np.median(clusters.sizes) <= LONGEST_TESTLET:
        return False
    clear = spectrum.gap(len(clusters)) >= CLEAR_GAP or spectrum.factors <= len(clusters)
    useful = evidence.adds_value(clusters).mean() > 0.5
    # Wording is the usual cause of two close clusters, unless each holds both wordings.
    mixed = np.abs(evidence.poles @ clusters.inside) < clusters.sizes
    limit = SAME_TRAIT if not test and (labelled or mixed.all()) else BORDERLINE
    doubt = max(1.5 / np.sqrt(evidence.moments.n_persons) - 0.05, 0)
    return bool(clear and useful and r + doubt < limit)


def _covers(evidence: Evidence, labelled: Clusters) -> bool:
    """Whether the labels leave out no scale, and put no unrelated scales under one name."""
    if not (found := evidence.search.traits):
        return True
    if evidence.search.spectrum.gap(len(found)) < CLEAR_GAP and len(labelled) >= 0.75 * len(found):
        return True  # the data alone give no firm count
    shared = labelled.inside.T.astype(int) @ found.inside
    apart = np.vecdot(shared @ (np.abs(found.correlations) < CLOSE), shared)
    return bool((apart <= labelled.sizes**2 / 3).all() and (2 * shared.sum(0) > found.sizes).all())


def _by_wording(evidence: Evidence, clusters: Clusters) -> bool:
    """Whether a few related clusters each hold items of one pole, and both poles are there."""
    sides = evidence.poles @ clusters.inside / clusters.sizes
    pure = np.abs(sides).min() >= 0.75 and sides.min() < 0 < sides.max()
    few = max((sides > 0).sum(), (sides < 0).sum()) <= 2
    return bool(pure and few and clusters.mean_correlation >= WORDING)


def _borderline(evidence: Evidence, clusters: Clusters) -> bool:
    """Whether every subscore adds to the total, and nothing marks the clusters as facets."""
    described = any(labelling.source != "names" for labelling, _ in evidence.labelled)
    return not described and not evidence.is_test and bool(evidence.adds_value(clusters).all())


def _by_difficulty(evidence: Evidence, clusters: Clusters) -> bool:
    """Whether binary items merely cluster into easy and hard, as guessing makes them."""
    means = evidence.moments.means
    own, inside = means @ clusters.inside / clusters.sizes, clusters.member >= 0
    explained = own[clusters.member[inside]].var() > means[inside].var() / 2
    apart = len(own) == 2 and np.ptp(own) > EASY_APART * means[inside].std()  # however unequal
    return evidence.responses.kind == "binary" and bool(explained or apart)
