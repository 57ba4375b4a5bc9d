"""Covariances and correlations between items, pair by pair."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import SPARSE_BELOW, add_pair_sums, as_matrices
from ..errors import Unsuitable
from ..ledger import Ledger
from ..responses import Responses, once_per_table
from ..significance import ratio, root

MAX_ITEMS = 1000
BLOCK_CELLS = 1 << 19


@dataclass(frozen=True, eq=False)
class Moments:
    """Second moments of the items that vary. Each pair uses the ``pairs`` people who answered both.

    ``person_mean`` and ``person_sd`` describe each person's mean response, and ``item_total`` is
    each item's correlation with it.
    """

    items: pd.Index
    n_persons: int
    pairs: np.ndarray
    means: np.ndarray
    covariance: np.ndarray
    correlation: np.ndarray
    person_mean: float
    person_sd: float
    item_total: np.ndarray
    ledger: Ledger


def varying_items(responses: Responses) -> Responses:
    """The table without its constant items, if two or more are left."""
    varying = responses.varying()
    if varying.n_items < 2:
        found = "only one does" if varying.n_items else "none does"
        raise Unsuitable(f"This needs at least two items that vary between people, and {found}.")
    return varying


def check_width(responses: Responses) -> None:
    if responses.n_items > MAX_ITEMS:
        raise Unsuitable(
            f"This compares every pair of items, which is done for up to {MAX_ITEMS:,} items; the "
            f"table has {responses.n_items:,}. Choose fewer items, or fit a model."
        )


@once_per_table
def pairwise_moments(responses: Responses) -> Moments:
    """R counterparts: ``cov`` and ``cor`` with ``use = "pairwise.complete.obs"``."""
    varying = varying_items(responses)
    check_width(varying)
    # Measuring from an observed value keeps whole numbers whole and large ones accurate.
    origin = varying.values[varying.code[0]]
    (n, sums, squares, products), with_mean, person_means = _accumulate(varying, origin)

    scatter = np.maximum(squares - ratio(sums**2, n), 0)  # of item i, among those who answered j
    scatter[scatter <= 1e-13 * squares] = 0
    shared = products - ratio(sums * sums.T, n)
    correlation = np.clip(ratio(shared, np.sqrt(scatter * scatter.T)), -1, 1)
    np.fill_diagonal(correlation, 1)

    answered, total = np.diag(n), np.diag(sums)
    mean_sum, mean_squares, mean_products = with_mean
    mean_scatter = mean_squares - mean_sum**2 / answered
    mean_scatter[mean_scatter <= 1e-11 * mean_squares] = 0
    item_total = mean_products - total * mean_sum / answered
    return Moments(
        items=varying.items,
        n_persons=varying.n_persons,
        pairs=n,
        means=origin + total / answered,
        covariance=ratio(shared, n - 1),
        correlation=correlation,
        person_mean=float(origin + person_means.mean()),
        person_sd=float(person_means.std(ddof=1)),
        item_total=ratio(item_total, root(np.diag(scatter) * mean_scatter)),
        ledger=varying.ledger,
    )


def _accumulate(responses: Responses, origin: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sums over people, a block at a time.

    Returns, for each pair (i, j), the count and the sums of x_i, x_i^2 and x_i x_j; for each item,
    the sums of m, m^2 and x_i m, where m is a person's mean; and every m.
    """
    k = responses.n_items
    values = responses.values - origin
    exact = (values == values.round()).all() and (values**2).max() * BLOCK_CELLS / k < 2**24
    is_sparse = responses.density < SPARSE_BELOW
    dtype: type = np.float32 if exact and not is_sparse else np.float64
    by_pair, with_mean, means = np.zeros((4, k, k)), np.zeros((3, k)), []
    for block in responses.blocks(int(BLOCK_CELLS / (responses.density if is_sparse else 1))):
        scores: np.ndarray = values.astype(dtype).take(block.code)
        x, seen = as_matrices(scores, block.item, block.starts, k, responses.density)
        add_pair_sums(by_pair, x, seen)
        mean = x.sum(1, dtype=float) / block.answered
        with_mean[:2] += np.stack([mean, mean**2]) @ seen
        with_mean[2] += mean @ x
        means.append(mean)
    return by_pair, with_mean, np.concatenate(means)
