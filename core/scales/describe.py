"""The reliability of given scales, how they correlate, and what each adds to the total."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..blas import one_blas_thread
from ..classical.alpha import item_rest
from ..classical.moments import pairwise_moments
from ..errors import DataError, Unsuitable, listed
from ..ledger import Ledger
from ..prepare.choices import check_scales
from ..prepare.columns import label_text
from ..responses import Responses
from ..significance import ratio, root
from .factors import general_factor, most_factors
from .minres import minres, omega_total
from .rotation import oblimin
from .subscores import prmse, sum_covariance


@dataclass(frozen=True)
class ScaleDescription:
    """Everything is computed with the ``reverse`` items reversed. What is undefined is missing.

    ``scales`` has a row a scale, and ``items`` a row an item, with its loading on its own scale's
    single factor. ``correlations`` are those of the sums, and ``disattenuated`` divides them by the
    roots of their alphas. ``loadings`` are exploratory, a factor for each scale, so they show items
    that also belong elsewhere. Items in no scale come last.
    """

    scales: pd.DataFrame
    items: pd.DataFrame
    correlations: pd.DataFrame
    disattenuated: pd.DataFrame
    item_correlations: pd.DataFrame
    loadings: pd.DataFrame
    omega_hierarchical: float
    explained_common_variance: float
    ledger: Ledger


@one_blas_thread()
def describe_scales(
    responses: Responses,
    scales: Mapping[str, Iterable[str]],
    reverse: Iterable[str] = (),
    *,
    factors: bool = True,
) -> ScaleDescription:
    """Describe scales that were found or written down. Correlations are pairwise.

    A scale ``adds_value`` if its sum predicts its true score better than the total does (see
    ``prmse``). Without ``factors``, which take most of the time, the exploratory loadings and the
    general factor are missing. R counterpart: ``psych::scoreItems``.
    """
    given = {name: _items(responses, items) for name, items in scales.items()}
    reverse = _items(responses, reverse)
    if not given:
        raise DataError("Give at least one scale.")
    check_scales(given)
    moments = pairwise_moments(responses)
    home = {item: name for name, items in given.items() for item in items if item in moments.items}
    if not home:
        raise Unsuitable("None of the items in these scales varies between people.")
    items = pd.Index([*home, *moments.items[~moments.items.isin(home)]], name="item")
    rows, signs = moments.items.get_indexer(items), np.where(items.isin(reverse), -1, 1)
    covariance, correlation = (
        matrix[rows][:, rows] * np.outer(signs, signs)
        for matrix in (moments.covariance, moments.correlation)
    )
    names = pd.Index(given, name="scale")
    inside = np.array([[home.get(item) == name for name in names] for item in items])

    rest, own = np.full((2, len(items)), np.nan)
    omega = np.full(len(names), np.nan)
    for scale, members in enumerate(inside.T):
        block = np.ix_(members, members)
        rest[members] = item_rest(covariance[block])
        if members.sum() >= 3 and np.isfinite(correlation[block]).all():
            own[members] = minres(correlation[block], 1)[:, 0]
            omega[scale] = omega_total(own[members], correlation[block])

    sums = sum_covariance(covariance, inside * 1)
    alpha, from_total = prmse(covariance, inside * 1)
    comparable = np.isfinite(from_total) & (len(names) > 1)
    observed = ratio(sums, root(np.outer(np.diag(sums), np.diag(sums))))
    true = ratio(observed, np.outer(root(alpha), root(alpha))).clip(-1, 1)
    np.fill_diagonal(true, 1)
    loadings, between = np.full(inside.shape, np.nan), np.full(sums.shape, np.nan)
    if factors and len(names) <= most_factors(len(items)) and np.isfinite(correlation).all():
        loadings, between = _loadings(correlation, inside)
    text = items.astype(str)
    table = {
        "scale": names,
        "n_items": inside.sum(0),
        "items": [", ".join(text[members]) for members in inside.T],
        "reversed": [", ".join(text[members & (signs < 0)]) for members in inside.T],
        "alpha": alpha,
        "omega": omega,
        "prmse_subscore": alpha,
        "prmse_total": np.where(comparable, from_total, np.nan),
        "adds_value": pd.arrays.BooleanArray(alpha > from_total, ~comparable),
    }
    per_item = {"item": items, "scale": [home.get(item) for item in items], "reversed": signs < 0}
    return ScaleDescription(
        pd.DataFrame(table),
        pd.DataFrame(per_item | {"item_rest": rest, "loading": own}),
        pd.DataFrame(observed, names, list(names)),
        pd.DataFrame(true, names, list(names)),
        pd.DataFrame(correlation, items, list(items)),
        pd.DataFrame(loadings, items, list(names)),
        *general_factor(loadings[: len(home)], between),
        moments.ledger,
    )


def _items(responses: Responses, names: Iterable[str]) -> list[str]:
    """The table's own labels for some names, which may give a number as text."""
    labels = {label_text(item): item for item in responses.items}
    wanted = dict.fromkeys(map(label_text, names))
    if unknown := [name for name in wanted if name not in labels]:
        raise DataError(f"This table has no item called {listed(unknown)}.")
    return [labels[name] for name in wanted]


def _loadings(correlation: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Oblimin loadings and factor correlations, each factor paired with the scale it suits best."""
    m = inside.shape[1]
    loadings, between, _ = oblimin(minres(correlation, m))
    suits = (inside / np.maximum(inside.sum(0), 1)).T @ loadings**2
    factor = np.zeros(m, int)
    for _ in range(m):
        scale, best = np.divmod(suits.argmax(), m)
        factor[scale], suits[scale], suits[:, best] = best, -1, -1
    signs = np.where((loadings[:, factor] * inside).sum(0) < 0, -1, 1)
    return loadings[:, factor] * signs, between[factor][:, factor] * np.outer(signs, signs)
