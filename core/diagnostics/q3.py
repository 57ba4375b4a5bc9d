"""Yen's (1984) Q3: items whose residuals go together, which one ability cannot explain."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Progress, add_pair_sums, as_matrices, pointer
from ..blas import one_blas_thread
from ..errors import Unsuitable
from ..irt.fit import Fit
from ..ledger import Ledger
from ..significance import correlation_from_sums, critical_z, fisher_z
from .cells import Interpolation, runs_of, slots_of
from .scores import category_ranks, rises

MOST_ITEMS = 1_000
FEWEST_PEOPLE = 30
NOTABLE = 0.2


@dataclass(frozen=True, eq=False)
class Dependence:
    """`pairs` has item_a, item_b, people, q3, excess (over `mean`) and dependent, largest first."""

    items: pd.Index
    pairs: pd.DataFrame
    mean: float
    ledger: Ledger


def local_dependence(fit: Fit, progress: Progress = None) -> Dependence:
    """Correlate score less expected score at the EAP, among the people who answered both items.

    Estimating ability pulls Q3 below zero, so a pair is judged by its excess over the mean: it is
    dependent where that is above 0.2 and beyond chance (Fisher's z, Bonferroni over the pairs).
    Options count as right or wrong, and an item that falls with θ counts as reversed, so that the
    key changes nothing. R, once keyed: `mirt::residuals(type = "Q3")`.
    """
    design, names = fit.design, fit.responses.items
    kept = np.sort(np.argsort(-design.totals.sum(1), kind="stable")[:MOST_ITEMS])
    with one_blas_thread():
        n, sums, squares, products = _moments(fit, kept, progress)
    q3 = correlation_from_sums(n, sums, squares, sums.T, squares.T, products)
    if not fit.traits.peaked:
        way = np.where(rises(fit) < 0, -1, 1)[kept]
        q3 *= np.outer(way, way)
    fewest = min(FEWEST_PEOPLE, design.n_persons / 2)
    a, b = np.nonzero(np.triu((n >= fewest) & np.isfinite(q3), 1))
    if not len(a):
        raise Unsuitable(f"No two items were answered by the same {fewest:.0f} people.")
    order = np.argsort(-q3[a, b], kind="stable")
    a, b = a[order], b[order]
    q3, n = np.clip(q3[a, b], -1, 1), n[a, b]
    excess = q3 - q3.mean()
    items = names[kept]
    pairs = {
        "item_a": pd.Categorical.from_codes(a, items),
        "item_b": pd.Categorical.from_codes(b, items),
        "people": n.round().astype(int),
        "q3": q3,
        "excess": excess,
        "dependent": (excess > NOTABLE) & (fisher_z(excess, n) > critical_z(0.01, len(a))),
    }
    ledger = fit.ledger.add(
        "Items left out of Q3",
        len(names) - len(kept),
        f"It is computed for the {MOST_ITEMS:,} items that most people answered.",
    ).add(
        "Pairs of items without Q3",
        len(kept) * (len(kept) - 1) // 2 - len(a),
        f"Fewer than {fewest:.0f} people answered both, or their residuals do not vary.",
    )
    return Dependence(items, pd.DataFrame(pairs), float(q3.mean()), ledger)


def _moments(fit: Fit, kept: Ints, progress: Progress) -> Floats:
    """For each pair (i, j), over those who answered both: n and the sums of e_i, e_i^2, e_i e_j."""
    design, between, ranks = fit.design, Interpolation.of(fit), category_ranks(fit)
    expected = np.ravel([np.vecmat(ranks, fit.probabilities(at)) for at in between.nodes[:, None]])
    moments = np.zeros((4, len(kept), len(kept)))
    for people in runs_of(design, np.arange(design.n_persons)):
        counts, slots = design.answered[people], slots_of(design, people)
        item = slots // design.width
        at = np.repeat(between.below[people].astype(np.intp) * design.n_items, counts) + item
        low, high = expected.take(at), expected.take(at + design.n_items)
        fitted = low + np.repeat(between.beyond[people], counts) * (high - low)
        residual = ranks.take(slots) - fitted
        both = as_matrices(residual, item, pointer(counts), design.n_items, design.density)
        add_pair_sums(moments, *(x[:, kept] if x.shape[1] > len(kept) else x for x in both))
        if progress:
            progress((people[-1] + 1) / design.n_persons)
    return moments
