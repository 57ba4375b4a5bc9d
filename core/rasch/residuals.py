"""Where ratings depart from the model: one at a time, and for one rater on one item."""

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, distinct_rows, sums_of_each
from ..mean_squares import SMALLEST_VARIANCE, score_moments
from ..significance import holm, two_sided_p
from .estimation import EXTREME_ADJUSTMENT, FacetFit

SMALLEST_BIAS = 0.5  # logits
MOST_UNEXPECTED = 1_000


def rating_table(fit: FacetFit, rows: Ints) -> pd.DataFrame:
    """These ratings: id, item, any other facets, resp, expected, probability and z."""
    design, scoring = fit.design, fit.scoring
    condition, person = design.condition[rows], np.searchsorted(design.starts, rows, "right") - 1
    p = fit.probabilities(fit.measure["person"][person] - fit.difficulty()[condition], condition)
    score, (mean, variance, _) = scoring.scores.ravel()[design.entries(rows)], score_moments(p)
    labels = {facet: design.labels[facet][of[condition]] for facet, of in design.elements.items()}
    table = pd.DataFrame({"id": design.labels["person"][person]} | labels)
    figures = {
        "resp": design.values[design.code[rows]],
        "expected": (p * fit.codes[:, scoring.scale[condition]]).sum(axis=0),
        "probability": p[score, np.arange(len(rows))],
        "z": (score - mean) / np.sqrt(np.maximum(variance, SMALLEST_VARIANCE)),
    }
    return pd.concat([table, pd.DataFrame(figures)], axis=1)


def unexpected_ratings(fit: FacetFit, least: float) -> pd.DataFrame:
    found, sizes = [], []
    for rows, _, score, mean, variance in fit.residuals():
        size = np.abs(score - mean) / np.sqrt(np.maximum(variance, SMALLEST_VARIANCE))
        found.append(rows[size >= least])
        sizes.append(size[size >= least])
    largest = np.argsort(-np.concatenate(sizes).round(9), kind="stable")[:MOST_UNEXPECTED]
    return rating_table(fit, np.concatenate(found)[largest])


def bias_table(fit: FacetFit, facet: str, other: str) -> pd.DataFrame:
    """For each pair of elements, the shift b that makes their ratings' expected sum the observed.

        log(P(k) / P(k - 1)) = person - item - rater - ... - b - threshold k

    with every measure held at its estimate, as in Facets. A sum at its extreme moves in by 0.3.
    """
    design = fit.design
    pair, example = distinct_rows(design.elements[facet], design.elements[other])
    top = fit.scoring.top[fit.scoring.scale]

    def sums(bias: Floats) -> Floats:
        totals = np.zeros((5, len(example)))
        for _, condition, score, mean, variance in fit.residuals(bias[pair]):
            terms = (None, score, top[condition], mean, variance)
            totals += sums_of_each(pair[condition], terms, len(example))
        return totals

    bias: Floats = np.zeros(len(example))
    count, observed, possible, expected, information = sums(bias)
    target, now = np.clip(observed, EXTREME_ADJUSTMENT, possible - EXTREME_ADJUSTMENT), expected
    # The score test needs no adjustment where the sum is extreme.
    z = (expected - observed) / np.sqrt(np.where(count > 0, information, np.nan))
    for turn in range(60):
        step = (count > 0) * (now - target) / np.maximum(information, 1e-12)
        if np.abs(step).max() < 1e-6:
            break
        bias = bias + np.clip(step, -(limit := 0.95**turn), limit)
        now, information = sums(bias)[3:]

    met = count > 0
    count, p = count[met], two_sided_p(z[met])
    table = pd.DataFrame(
        {name: design.labels[name][design.elements[name][example[met]]] for name in (facet, other)}
        | {"count": count.astype(np.int64), "difference": (observed - expected)[met] / count}
        | {"bias": bias[met], "se": information[met] ** -0.5, "z": z[met], "p": p}
        | {"p_holm": holm(p)}
    )
    table["biased"] = (table["p_holm"] < 0.05) & (table["bias"].abs() >= SMALLEST_BIAS)
    return table.iloc[np.argsort(-np.abs(z[met]).round(9), kind="stable")].reset_index(drop=True)


def displacements(fit: FacetFit, facet: str, se: Floats) -> Floats:
    """How far each element would move if it alone were freed: (expected - observed) / sum W."""
    element, surplus = fit.design.elements[facet], np.zeros(len(se))
    for _, condition, score, mean, _ in fit.residuals():
        surplus += np.bincount(element[condition], mean - score, len(se))
    return surplus * se**2
