"""From a design to a measure for every element: estimate, fix the origin, place the extremes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, Progress, pointer, sums_of_each
from ..errors import Unsuitable
from ..mean_squares import score_moments
from .design import Design
from .extremes import MAXIMUM, MEASURED, MINIMUM, Scoring
from .jml import Estimate, Problem, maximise, score_probabilities, step_intercepts
from .linking import Links

EXTREME_ADJUSTMENT = 0.3  # score points
PRIOR_SD = 3.0  # logits; used only where the likelihood has no finite maximum
MAX_NUMBERS = 100_000_000  # in the largest array of a Newton step


@dataclass(frozen=True)
class FacetFit:
    """Measures in logits. Higher means more able for a person, harder or harsher for the rest."""

    design: Design
    scoring: Scoring
    measure: dict[str, np.ndarray]  # per facet; NaN where there is none
    thresholds: np.ndarray  # (steps, scales), summing to 0 within a scale
    groups: dict[str, np.ndarray]  # per facet that falls apart: each element's group, or 0
    estimate: Estimate
    penalised: bool

    @cached_property
    def intercepts(self) -> np.ndarray:
        return step_intercepts(self.thresholds, self.scoring.has_step)

    @cached_property
    def codes(self) -> np.ndarray:
        """(scores, scales): the recorded response that each score stands for."""
        order = np.argsort(~self.scoring.used, kind="stable")
        return self.design.values[order].T[: len(self.intercepts)]

    def difficulty(self, without: str = "") -> np.ndarray:
        """Each condition's item, rater and further measures, added up."""
        parts = (self.measure[f][of] for f, of in self.design.elements.items() if f != without)
        return sum(parts, np.zeros(self.design.n_conditions))

    def probabilities(self, location: np.ndarray, condition: np.ndarray) -> np.ndarray:
        """(scores, ratings), given each rating's person measure less its difficulty."""
        return score_probabilities(location, self.intercepts, self.scoring.scale[condition])[0]

    def blocks(self) -> Iterator[tuple[slice, slice, Ints, Floats]]:
        """The design's blocks, with each rating's condition and location (NaN if it has none)."""
        design, difficulty = self.design, self.difficulty()
        for persons, rows in design.blocks:
            condition = design.condition[rows].astype(np.intp)
            location = design.spread(self.measure["person"], persons) - difficulty[condition]
            yield persons, rows, condition, location

    def residuals(
        self, shift: Floats | None = None
    ) -> Iterator[tuple[Ints, Ints, Ints, Floats, Floats]]:
        """The ratings that entered estimation, block by block: row, condition, score, and its
        expectation and variance with each condition harder by `shift`."""
        measured, scores = self.scoring.status["person"] == MEASURED, self.scoring.scores.ravel()
        for persons, rows, condition, location in self.blocks():
            used = self.design.spread(measured, persons) & self.scoring.active[condition]
            kept, condition = rows.start + np.flatnonzero(used), condition[used]
            location = location[used] - (0 if shift is None else shift[condition])
            mean, variance, _ = score_moments(self.probabilities(location, condition))
            yield kept, condition, scores[self.design.entries(rows)[used]], mean, variance


def calibrate(
    design: Design,
    scoring: Scoring,
    anchors: dict[str, np.ndarray],
    partial_credit: bool,
    progress: Progress,
) -> FacetFit:
    """Measure the elements that are not extreme. Facets without anchors, but for the persons, are
    centred at zero."""
    persons = np.flatnonzero(scoring.status["person"] == MEASURED)
    scores = scoring.scores
    score = design.person_sums(scores * scoring.active[:, None])[0]
    group, example = design.alike(persons, scoring.active, score)
    layout = design.take(example, scoring.active)
    has_step = scoring.has_step
    rows = max(len(layout.condition), design.n_conditions * len(has_step))
    if rows * len(has_step) > MAX_NUMBERS:
        raise Unsuitable(
            f"{len(layout.condition):,} distinct ratings in {len(has_step) + 1} categories are too "
            "many for Rasch measures. Choose fewer items, people or facets."
        )

    # All the other facets' elements are laid end to end, items first.
    sizes = np.array([len(design.labels[f]) for f in design.elements])
    first, n_locations = dict(zip(design.elements, pointer(sizes)[:-1], strict=True)), sizes.sum()
    elements = np.array([first[f] + element for f, element in design.elements.items()])
    estimated = {f: np.flatnonzero(scoring.status[f] == MEASURED) for f in design.elements}
    places = {f: first[f] + estimated[f] for f in design.elements}
    held, centres = np.concatenate(list(anchors.values())), np.full(has_step.shape[1], np.nan)
    free, items = np.isnan(held), np.flatnonzero(~np.isnan(anchors["item"]))
    # An item's measure is its location plus its scale's mean step.
    centres[scoring.item_scale[items]] = held[items] * partial_credit
    problem = Problem(
        layout=layout,
        size=np.bincount(group).astype(float),
        score=score[example],
        counts=np.array(
            [(scoring.counts * (scores == k)).sum(axis=1) for k in range(len(has_step) + 1)], float
        ),
        scale=scoring.scale,
        has_step=has_step,
        elements=elements[1:] if partial_credit else elements,  # the steps hold the item's measure
        n_locations=n_locations,
        anchors=np.append(centres, held),
    )
    estimate = maximise(problem, progress=progress)
    if penalised := not estimate.converged:
        estimate = maximise(problem, PRIOR_SD**-2, progress)

    steps, locations = problem.split(estimate.parameters)
    centre = problem.centres(steps)
    locations[: sizes[0]] *= not partial_credit
    locations[: sizes[0]] += centre[scoring.item_scale]

    links = Links.of(layout, elements, free)
    numbers = links.groups(places)
    shift = links.null_component(locations, evenly=True) if numbers else np.zeros(n_locations)
    for place in places.values():
        shift[place] += np.mean(locations[place] - shift[place]) * free[place].all()
    theta = estimate.theta - links.person_shift(shift)

    measure = {f: np.full(len(labels), np.nan) for f, labels in design.labels.items()}
    measure["person"][persons] = theta[group]
    for facet, place in places.items():
        measure[facet][estimated[facet]] = (locations - shift)[place]
    groups = {f: np.zeros(len(design.labels[f]), np.intp) for f in numbers}
    for facet, number in numbers.items():
        if facet == "person":
            groups[facet][persons] = number[group]
        else:
            groups[facet][estimated[facet]] = number
    thresholds = (steps - centre) * has_step
    return FacetFit(design, scoring, measure, thresholds, groups, estimate, penalised)


def place_extremes(fit: FacetFit) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Per facet: the extreme elements that can be placed, their measures and their SEs.

    Each goes where its expected score is 0.3 from the extreme, on the ratings it shares with
    estimated elements, which stay fixed.
    """
    design, scoring = fit.design, fit.scoring
    placed = {}
    for facet, status in scoring.status.items():
        extreme = (status == MINIMUM) | (status == MAXIMUM)
        if not extreme.any():
            continue
        if facet == "person":
            met = design.person_sums(np.broadcast_to(scoring.active[:, None], design.counts.shape))
            which = np.flatnonzero(extreme & (met[0] > 0))
            if not len(which):
                continue
            group, example = design.alike(which, scoring.active, status)
            layout = design.take(example, scoring.active)
            owner, condition = np.repeat(np.arange(len(example)), layout.lengths), layout.condition
            location, sign = -fit.difficulty()[condition], 1
        else:
            element, condition, location = _ratings_of(fit, facet, extreme)
            which, owner = np.unique(element, return_inverse=True)
            group, example, sign = np.arange(len(which)), which, -1
        shift, se = _solve(fit, owner, condition, location, status[example] == MAXIMUM)
        placed[facet] = which, sign * shift[group], se[group]
    return placed


def _ratings_of(
    fit: FacetFit, facet: str, extreme: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The extreme elements' ratings: element, condition, and location without that element."""
    design, element = fit.design, fit.design.elements[facet]
    rows = np.flatnonzero(extreme[element][design.condition])
    condition = design.condition[rows]
    person = np.searchsorted(design.starts, rows, side="right") - 1
    location = fit.measure["person"][person] - fit.difficulty(without=facet)[condition]
    known = ~np.isnan(location)
    return element[condition[known]], condition[known], location[known]


def _solve(
    fit: FacetFit,
    owner: np.ndarray,
    condition: np.ndarray,
    location: np.ndarray,
    at_maximum: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """How far to move each owner's ratings for the adjusted score, and the SE there."""
    top = fit.scoring.top[fit.scoring.scale[condition]]
    scores = np.arange(len(fit.intercepts))[:, None]
    points_short = np.where(at_maximum[owner], top - scores, scores)
    outward = np.where(at_maximum, 1.0, -1.0)
    distance = np.zeros(len(outward))
    near, far = distance - 100, distance + 100
    for _ in range(100):
        probability = fit.probabilities(location + (outward * distance)[owner], condition)
        # Summed score by score: top less the expectation would round to 0 far out in the tail.
        short, variance = (probability * points_short).sum(axis=0), score_moments(probability)[1]
        gap, information = sums_of_each(owner, (short, variance), len(outward)).clip(1e-100)
        # In the tail the gap falls exponentially, so Newton works on its logarithm.
        step = np.log(gap / EXTREME_ADJUSTMENT) * gap / information
        if np.allclose(gap, EXTREME_ADJUSTMENT, rtol=1e-9, atol=0):
            break
        near, far = np.where(step > 0, distance, near), np.where(step < 0, distance, far)
        distance = distance + step
        distance = np.where((near <= distance) & (distance <= far), distance, (near + far) / 2)
    return outward * distance, information**-0.5
