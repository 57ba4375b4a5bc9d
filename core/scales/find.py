"""Which items belong together, and which way each points."""

from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np

from ..blas import one_blas_thread
from ..classical.keying import WEAKEST_R, directions_within, item_directions
from ..classical.moments import Moments, pairwise_moments
from ..ledger import Ledger
from ..responses import Responses, once_per_table
from ..significance import correlation_interval
from .clusters import Clusters
from .factors import general_factor
from .labels import name_clusters
from .spectrum import spectrum_of
from .verdict import Evidence, Judgement, Reason, Verdict, judge

WHOLE = "All items"
FEWEST_PEOPLE = 30


@dataclass(frozen=True)
class FoundScales:
    """A proposal only. ``scales`` has one entry unless the ``verdict`` is "distinct".

    ``groups`` holds the facets, wordings or testlets of one trait, the peaked items of an
    unfolding dimension, or the scales that a borderline table might have. ``reason`` says why a
    verdict is "unclear". ``named_by`` is "names", an item covariate, "Q-matrix" or None.
    docs/methods/scales.md lists the ``evidence``.
    """

    scales: dict[str, list[str]]
    reverse: list[str]
    unassigned: list[str]
    verdict: Verdict
    reason: Reason | None = None
    groups: dict[str, list[str]] = field(default_factory=dict)
    named_by: str | None = None
    evidence: dict[str, float] = field(default_factory=dict)
    ledger: Ledger = field(default_factory=Ledger)


def find_scales(responses: Responses) -> FoundScales:
    """Group the items into scales, key each scale, and say whether they are distinct traits.

    Refuses only a table of over 1,000 items. Constant items are unassigned.
    """
    return deepcopy(_find(responses))  # people edit the lists


@once_per_table
@one_blas_thread()
def _find(responses: Responses) -> FoundScales:
    if (responses.categories.sizes > 1).sum() < 2:
        scales = {WHOLE: list(responses.items)}
        return FoundScales(scales, [], [], "unclear", "few_items", ledger=responses.ledger)
    moments = pairwise_moments(responses)
    items = moments.items
    known = (moments.pairs >= FEWEST_PEOPLE) & np.isfinite(moments.correlation)
    overlap = known[np.triu_indices(len(items), 1)].mean()
    numbers = {"people": moments.n_persons, "items": len(items), "overlap": float(overlap)}
    if len(items) < 4:
        judgement = Judgement("unclear", "few_items")
    elif overlap < 0.5:
        few = moments.n_persons < 2 * FEWEST_PEOPLE
        judgement = Judgement("unclear", "few_people" if few else "sparse")
    else:
        evidence = Evidence(responses, moments, spectrum_of(moments.correlation, moments.pairs))
        judgement = judge(evidence)
        first, second = evidence.spectrum.values[:2].tolist()
        numbers |= {"factors": evidence.spectrum.factors, "first": first, "second": second}
        numbers |= {"noise": evidence.spectrum.noise}

    verdict, reason, clusters, peaked = judgement
    scales, signs = _one_scale(moments, verdict)
    groups, named_by = {} if peaked is None else {"Peaked": list(items[peaked])}, None
    if clusters:
        groups, named_by = _name(evidence, clusters, verdict, signs)
        numbers |= _numbers(evidence, clusters)
        if verdict == "distinct":
            scales, groups, signs = groups, {}, _key(clusters, responses)
    assigned = {item for scale in scales.values() for item in scale}
    reverse = [] if responses.has_options else items[signs < 0].tolist()
    unassigned = [item for item in responses.items.tolist() if item not in assigned]
    return FoundScales(
        scales, reverse, unassigned, verdict, reason, groups, named_by, numbers, moments.ledger
    )


def _one_scale(moments: Moments, verdict: Verdict) -> tuple[dict[str, list[str]], np.ndarray]:
    """All the items but those clearly unrelated to the rest, keyed as by ``suggest_key``."""
    if verdict == "unfolding":
        return {WHOLE: list(moments.items)}, np.ones(len(moments.items))
    signs, r = item_directions(moments)
    unrelated = (r < WEAKEST_R) & (correlation_interval(r, np.diag(moments.pairs))[1] < 0.2)
    return {WHOLE: moments.items[~unrelated | (verdict == "unclear")].tolist()}, signs


def _key(clusters: Clusters, responses: Responses) -> np.ndarray:
    """Each item's sign in its scale, which points as ``suggest_key`` would have it on its own."""
    signs = np.sign(clusters.loadings).sum(1)
    for rows in map(np.flatnonzero, clusters.inside.T):
        if signs[rows] @ directions_within(responses, rows) < 0:
            signs[rows] *= -1
    return signs


def _name(
    evidence: Evidence, clusters: Clusters, verdict: Verdict, signs: np.ndarray
) -> tuple[dict[str, list[str]], str | None]:
    """The clusters' items by name, in the order of their first items."""
    names, source = name_clusters(clusters.member, evidence.labellings)
    order = np.argsort(clusters.inside.argmax(0))
    stem = {"facets": "Facet", "testlets": "Testlet"}.get(verdict, "Scale")
    names = [names[c] or f"{stem} {place}" for place, c in enumerate(order, 1)]
    if verdict == "wording":
        against = (signs * evidence.recorded) @ clusters.inside[:, order] < 0
        names, source = ["Reversed wording" if it else "Direct wording" for it in against], None
    groups = {}
    for place, (name, cluster) in enumerate(zip(names, order, strict=True), 1):
        unique = name if names.count(name) == 1 else f"{name} ({names[:place].count(name)})"
        groups[unique] = evidence.moments.items[clusters.member == cluster].tolist()
    return groups, source


def _numbers(evidence: Evidence, clusters: Clusters) -> dict[str, float]:
    members = clusters.member >= 0
    omega, explained = general_factor(clusters.loadings[members], clusters.correlations)
    return {
        "mean_correlation": clusters.mean_correlation,
        "largest_correlation": float(clusters.closeness.max()),
        "omega_hierarchical": omega,
        "explained_common_variance": explained,
        "adding_value": int(evidence.adds_value(clusters).sum()),
    }
