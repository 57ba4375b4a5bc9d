"""The table of each facet: counts, averages, measures, errors and fit."""

import numpy as np
import pandas as pd

from ..arrays import spans, sums_of_each
from ..mean_squares import mean_squares, residual_terms
from .design import sum_rows
from .estimation import FacetFit
from .extremes import MEASURED, STATUS, UNMEASURABLE
from .jml import score_probabilities

MOST_EXACT = 400  # fair averages beyond this many distinct measures are interpolated


def fit_sums(fit: FacetFit) -> dict[str, np.ndarray]:
    """Per facet, the sums that ``mean_squares`` needs, over the ratings that entered estimation.

    Call it before the extremes are placed: it leaves out ratings by their having no measure.
    """
    design, scores = fit.design, fit.scoring.scores.ravel()
    by_person = np.empty((6, len(design.lengths)))
    by_condition = np.zeros((6, design.n_conditions))
    for persons, rows, condition, location in fit.blocks():
        unused = np.flatnonzero(np.isnan(location))
        location[unused] = 0
        terms = residual_terms(scores[design.entries(rows)], fit.probabilities(location, condition))
        terms[:, unused] = 0
        by_person[:, persons] = design.add_up(terms, persons)
        by_condition += sums_of_each(condition, terms, design.n_conditions)
    return {"person": by_person} | {
        facet: sums_of_each(element, by_condition, len(design.labels[facet]))
        for facet, element in design.elements.items()
    }


def element_table(fit: FacetFit, facet: str, sums: np.ndarray, se: np.ndarray) -> pd.DataFrame:
    """A row for each of a facet's elements. Real SE is Model SE x sqrt(max(infit, 1))."""
    design, measure = fit.design, fit.measure[facet]
    if facet == "person":
        count = design.lengths
        total = design.person_sums(np.broadcast_to(design.values, design.counts.shape))[0]
    else:
        totals = design.counts.sum(axis=1), design.counts @ design.values
        count, total = sums_of_each(design.elements[facet], totals, len(measure))
    status = np.where(np.isnan(measure), UNMEASURABLE, fit.scoring.status[facet])
    squares = mean_squares(sums)
    table = pd.DataFrame(
        {
            "count": count.astype(np.int64),
            "observed_average": total / count,
            "fair_average": _fair_averages(fit, facet),
            "measure": measure,
            "se": se,
            "real_se": se * np.sqrt(np.fmax(squares["infit"], 1)),
            **squares,
            "status": pd.Categorical.from_codes(status, STATUS),
        },
        index=design.labels[facet],
    )
    if facet in fit.groups:
        table["group"] = pd.arrays.IntegerArray(fit.groups[facet], fit.groups[facet] == 0)
    return table


def threshold_table(fit: FacetFit, by_item: bool) -> pd.DataFrame:
    """A row for each estimated category: of the one scale, or `by_item` of each item's scale.

    ``threshold`` is where the category and the one below are equally likely, in logits from the
    item's measure; ``count`` is of the ratings that entered estimation.
    """
    scoring = fit.scoring
    counts = pooled = sum_rows(scoring.counts, scoring.scale, len(scoring.used))
    scales = scoring.item_scale if by_item else scoring.item_scale[:1]
    if by_item:
        counts = sum_rows(scoring.counts, fit.design.elements["item"], len(scales))
    row, category = np.nonzero(pooled[scales] * counts.any(axis=1, keepdims=True))
    score = (scoring.used.cumsum(axis=1) - 1)[scales[row], category]
    table = pd.DataFrame(
        {
            "resp": fit.design.values[category],
            "count": counts[row, category].astype(np.int64),
            "threshold": np.where(score > 0, fit.thresholds[score - 1, scales[row]], np.nan),
        }
    )
    table["disordered"] = table["threshold"].diff() < 0
    if by_item:
        table.insert(0, "item", fit.design.labels["item"][row])
    return table


def _fair_averages(fit: FacetFit, facet: str) -> np.ndarray:
    """The expected response with every other facet at its mean, in the recorded codes.

    With several scales no item is average, so the other facets are averaged over all the items.
    """
    scoring, measure = fit.scoring, fit.measure[facet]
    known = ~np.isnan(measure)
    # Without anchors, all but the persons' are zero.
    means = {f: fit.measure[f][status == MEASURED].mean() for f, status in scoring.status.items()}
    location = means["person"] - sum(means[f] for f in fit.design.elements)
    location = location + (measure[known] - means[facet]) * (1 if facet == "person" else -1)

    def expected(location: np.ndarray, scale: np.ndarray) -> np.ndarray:
        probability = score_probabilities(location, fit.intercepts, scale)[0]
        return (probability * fit.codes[:, scale]).sum(axis=0)

    fair = np.full(len(measure), np.nan)
    if len(scoring.used) == 1:
        fair[known] = expected(location, np.zeros(len(location), np.intp))
    elif facet == "item":
        fair[known] = expected(location, scoring.item_scale[known])
    else:
        items = np.flatnonzero(scoring.status["item"] == MEASURED)
        grid = np.unique(location)
        if len(grid) > MOST_EXACT:
            grid = np.linspace(grid[0], grid[-1], MOST_EXACT)
        total = np.zeros(len(grid))
        for span in spans(len(items), 100):
            at = grid[:, None] + means["item"] - fit.measure["item"][items[span]]
            scale = np.tile(scoring.item_scale[items[span]], len(grid))
            total += expected(at.ravel(), scale).reshape(at.shape).sum(axis=1)
        fair[known] = np.interp(location, grid, total / len(items))
    return fair
