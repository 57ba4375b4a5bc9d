"""Exact agreement between raters, beside what independent experts would reach."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import scipy

from ..arrays import distinct_rows, sums_of_each
from .estimation import FacetFit

Verdict = Literal["independent experts", "scoring machines", "unclear"]

# Kappa is the share of the expected disagreement that is missing.
PANEL_KAPPA = 0.2
PAIR_KAPPA = 0.6
SIGNIFICANCE = 0.01
MAX_RATING_PAIRS = 50_000_000
MAX_RATER_PAIRS = 2_000_000


@dataclass(frozen=True)
class Agreement:
    """Over every pair of ratings of one person on one item.

    ``observed`` is the share of pairs that agree exactly, and ``expected`` the model's: the sum
    over categories of the two probabilities' product. ``kappa`` is
    (observed - expected) / (1 - expected), near 0 for independent experts and 1 for copies.
    """

    pairs: int
    observed: float
    expected: float
    kappa: float
    verdict: Verdict
    raters: pd.DataFrame  # indexed by rater: pairs, observed, expected, kappa
    twins: pd.DataFrame | None  # two raters who agree far too well; None if too many to search


def rater_agreement(fit: FacetFit) -> Agreement | None:
    """Agreement as Facets defines it; None unless two raters ever rate the same thing.

    Ratings with an element that has no measure are left out. One copied rater barely moves a large
    panel's agreement, so pairs of raters are screened too.
    """
    design = fit.design
    if "rater" not in design.elements:
        return None
    raters, rater_of = design.labels["rater"], design.elements["rater"]
    # A facet that only describes the raters, such as their training, must not keep them apart.
    shared_facets = [
        element
        for facet, element in design.elements.items()
        if facet == "item" or len(distinct_rows(rater_of, element)[1]) > len(raters)
    ]
    occasion = distinct_rows(*shared_facets)[0]
    n_occasions, sums = occasion.max() + 1, np.zeros((3, len(raters)))
    by_pair: list[scipy.sparse.csr_array] | None = [scipy.sparse.csr_array((len(raters),) * 2)] * 3
    for persons, rows, condition, location in fit.blocks():
        person = np.repeat(np.arange(persons.stop - persons.start), design.lengths[persons])
        known = ~np.isnan(location)
        unit = pd.factorize((person * n_occasions + occasion[condition])[known])[0]
        partners = np.bincount(unit)[unit] - 1
        if not partners.any():
            continue
        shared = np.flatnonzero(known)[partners > 0]
        unit, condition, code = unit[partners > 0], condition[shared], design.code[rows][shared]
        probability = fit.probabilities(location[shared], condition)
        answer = unit * len(design.values) + code
        agreeing = np.bincount(answer)[answer] - 1
        expected = (probability * (sums_of_each(unit, probability)[:, unit] - probability)).sum(0)
        counts = partners[partners > 0], agreeing, expected
        sums += sums_of_each(rater_of[condition], counts, len(raters))
        pairs = sums[0].sum() / 2
        if pairs > MAX_RATING_PAIRS or min(pairs, len(raters) ** 2 / 2) > MAX_RATER_PAIRS:
            by_pair = None
        if by_pair:
            more = _pair_sums(len(raters), rater_of[condition], unit, answer, probability)
            by_pair = [total + part for total, part in zip(by_pair, more, strict=True)]
    if not sums.any():
        return None

    pairs, observed, expected = sums.sum(axis=1) / 2
    whole = _rates(pairs, observed, expected)
    twins = _twins(raters, *by_pair) if by_pair else None
    verdict: Verdict = "independent experts"
    if whole["kappa"] >= PANEL_KAPPA:
        sure = _tail(pairs, observed, expected) < SIGNIFICANCE
        verdict = "scoring machines" if sure else "unclear"
    if twins is not None and len(twins):
        verdict = "scoring machines"
    return Agreement(
        pairs=round(pairs),
        observed=float(whole["observed"]),
        expected=float(whole["expected"]),
        kappa=float(whole["kappa"]),
        verdict=verdict,
        raters=pd.DataFrame(_rates(*sums), index=raters),
        twins=twins,
    )


def _pair_sums(
    n_raters: int, rater: np.ndarray, unit: np.ndarray, answer: np.ndarray, probability: np.ndarray
) -> "list[scipy.sparse.csr_array]":
    """Raters x raters: their pairs of ratings, how many agree, and how many are expected to."""

    def products(values: np.ndarray, row: np.ndarray, column: np.ndarray) -> scipy.sparse.csr_array:
        matrix = scipy.sparse.csr_array((values, (row, column)), (row.max() + 1, n_raters))
        return matrix.T.tocsr() @ matrix

    ones, scores = np.ones(len(unit)), np.arange(len(probability))[:, None]
    outcome = (unit + scores * (unit.max() + 1)).ravel()
    return [
        products(ones, unit, rater),
        products(ones, answer, rater),
        products(probability.ravel(), outcome, np.tile(rater, len(scores))),
    ]


def _twins(raters: pd.Index, *sums: "scipy.sparse.csr_array") -> pd.DataFrame:
    """The pairs of raters whose agreement is far above expectation, beyond chance."""
    met = scipy.sparse.triu(sums[0], k=1)
    observed, expected = (matrix.sorted_indices()[met.row, met.col] for matrix in sums[1:])
    table = pd.DataFrame(
        {"rater": raters[met.row], "other": raters[met.col]} | _rates(met.data, observed, expected)
    )
    table = table[table["kappa"] >= PAIR_KAPPA]
    chance = _tail(*(column[table.index] for column in (met.data, observed, expected)))
    twins, order = table[chance * met.nnz < SIGNIFICANCE], ["kappa", "pairs", "rater", "other"]
    return twins.sort_values(order, ascending=[False, False, True, True], ignore_index=True)


def _rates(pairs: np.ndarray, observed: np.ndarray, expected: np.ndarray) -> dict[str, np.ndarray]:
    some = np.where(pairs > 0, pairs, np.nan)
    return {
        "pairs": np.rint(pairs).astype(np.int64),
        "observed": observed / some,
        "expected": expected / some,
        "kappa": (observed - expected) / np.maximum(some - expected, 1e-12),
    }


def _tail(pairs: np.ndarray, observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The binomial chance of this much agreement or more."""
    return scipy.special.betainc(observed, pairs - observed + 1, expected / pairs)
