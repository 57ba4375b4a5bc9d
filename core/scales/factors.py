"""Exploratory factor analysis, and how much of it a general factor explains."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..blas import one_blas_thread
from ..classical.factor import complete_moments, scree
from ..errors import Unsuitable
from ..ledger import Ledger
from ..responses import Responses
from .minres import minres
from .polychoric import polychoric
from .rotation import oblimin

MAX_FACTORS = 30


@dataclass(frozen=True)
class FactorAnalysis:
    """Rotated ``loadings`` (items x factors, largest factor first) and what they explain.

    See ``general_factor`` for ``omega_hierarchical`` and ``explained_common_variance``.
    """

    loadings: pd.DataFrame
    factor_correlations: pd.DataFrame
    communalities: pd.Series
    omega_hierarchical: float
    explained_common_variance: float
    ledger: Ledger


@one_blas_thread()
def factor_analysis(
    responses: Responses,
    factors: int | None = None,
    correlations: Literal["pearson", "polychoric"] = "pearson",
) -> FactorAnalysis:
    """Minimum-residual factors of the pairwise correlations, rotated by oblimin.

    By default there are as many as parallel analysis finds, which is often more than there are
    scales. R counterpart: ``psych::fa(fm = "minres", rotate = "oblimin")``.
    """
    moments = complete_moments(responses)
    items, k = moments.items.rename("item"), len(moments.items)
    if not (most := most_factors(k)):
        raise Unsuitable("A common factor needs at least three items that vary.")
    if factors is None:
        factors = int(np.clip(scree(responses).dimensions, 1, most))
    if factors not in range(1, most + 1):
        raise Unsuitable(f"These {k:,} items can have from 1 to {most} factors, not {factors}.")
    matrix = moments.correlation
    if correlations == "polychoric":
        matrix = polychoric(responses).loc[items, items].to_numpy()
    unrotated = minres(matrix, factors)
    loadings, between, _ = oblimin(unrotated)
    names = [f"F{number + 1}" for number in range(len(between))]
    return FactorAnalysis(
        pd.DataFrame(loadings, items, names),
        pd.DataFrame(between, pd.Index(names, name="factor"), names),
        pd.Series(np.vecdot(unrotated, unrotated), items, name="communality"),
        *general_factor(loadings, between),
        moments.ledger,
    )


def most_factors(items: int) -> int:
    """Ledermann's bound: m factors of k items need (k - m)^2 >= k + m."""
    return min(int((2 * items + 1 - np.sqrt(8 * items + 1)) / 2), MAX_FACTORS)


def general_factor(loadings: np.ndarray, correlations: np.ndarray) -> tuple[float, float]:
    """Omega hierarchical and explained common variance, from one factor of the factors.

    An item's general loading g is its loadings times the factors' own (Schmid-Leiman); two
    factors share theirs equally. With the items keyed by the sign of g, omega hierarchical is
    (sum g)^2 over the model's variance of their sum, and the explained common variance is sum g^2
    over the sum of the communalities. R counterpart: ``psych::omega``.
    """
    if not np.isfinite(correlations).all() or not loadings.any():
        return np.nan, np.nan
    second_order = minres(correlations, 1, 1e-6)[:, 0] if len(correlations) > 1 else np.ones(1)
    general = loadings @ second_order
    communality = np.vecdot(loadings @ correlations, loadings)
    summed = np.where(general < 0, -1, 1) @ loadings
    total = summed @ correlations @ summed + np.maximum(1 - communality, 0).sum()
    shares = np.abs(general).sum() ** 2 / total, general @ general / communality.sum()
    return min(float(shares[0]), 1), min(float(shares[1]), 1)
