"""What the correlations say about dimensions: one factor, omega, and parallel analysis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import Unsuitable
from ..ledger import Ledger
from ..responses import Responses
from ..scales.minres import LARGEST_COMMUNALITY, minres, omega_total
from ..significance import critical_z, fisher_z
from .alpha import why_undefined
from .moments import Moments, pairwise_moments

DEPENDENT_R = 0.2


@dataclass(frozen=True)
class OneFactor:
    """A single common factor.

    ``dependent_pairs`` lists, largest first, the items that still correlate above 0.2 once the
    factor is partialled out (at the 1% level, Bonferroni-adjusted). ``heywood`` says that a
    loading ran into its bound.
    """

    omega: float
    loadings: pd.DataFrame
    dependent_pairs: pd.DataFrame
    heywood: bool
    ledger: Ledger


@dataclass(frozen=True)
class Scree:
    """Eigenvalues beside those of noise; ``dimensions`` counts the leading ones above it."""

    eigenvalues: pd.DataFrame
    dimensions: int
    ledger: Ledger


def one_factor(responses: Responses) -> OneFactor:
    """Fit one factor to the pairwise correlations by minimum residuals.

    Omega total is of the items as keyed.
    R counterpart: ``psych::fa(fm = "minres")``.
    """
    moments = complete_moments(responses)
    if len(moments.items) < 3:
        raise Unsuitable("A common factor needs at least three items that vary.")
    correlation = moments.correlation
    loadings = minres(correlation, 1)[:, 0]
    unique = 1 - loadings**2
    # A loading near 1 would blow a trifling residual up into a large partial correlation.
    sd = np.sqrt(np.maximum(unique, 0.25))
    partial = (correlation - np.outer(loadings, loadings)) / np.outer(sd, sd)
    first, second = np.triu_indices(len(loadings), 1)
    residual = np.clip(partial[first, second], -1, 1)
    clear = fisher_z(np.abs(residual), moments.pairs[first, second]) > critical_z(0.005, len(first))
    # Reversed items share error with a negative sign.
    shared = residual * np.sign(loadings[first] * loadings[second])
    found = np.flatnonzero(clear & (shared > DEPENDENT_R))
    found = found[np.argsort(-shared[found], kind="stable")]
    pairs = {
        "item": moments.items[first[found]],
        "other": moments.items[second[found]],
        "residual_r": residual[found],
    }
    return OneFactor(
        omega=omega_total(loadings, correlation),
        loadings=pd.DataFrame({"item": moments.items, "loading": loadings}),
        dependent_pairs=pd.DataFrame(pairs),
        heywood=bool(np.abs(loadings).max() >= np.sqrt(LARGEST_COMMUNALITY)),
        ledger=moments.ledger,
    )


def scree(responses: Responses, seed: int = 0) -> Scree:
    """Horn's (1965) parallel analysis of the principal components of the pairwise correlations.

    Each eigenvalue is set against the 95th percentile from independent normal items, with the
    harmonic mean of the pairs' sample sizes. R counterpart: ``psych::fa.parallel(fa = "pc")``.
    """
    moments = complete_moments(responses)
    k = len(moments.items)
    n = round(1 / (1 / moments.pairs).mean())
    draws = int(np.clip(4000 // k, 10, 100))  # wide matrices have steadier eigenvalues
    rng = np.random.default_rng(seed)
    noise = np.array([_noise_eigenvalues(n, k, rng) for _ in range(draws)])
    observed = np.linalg.eigvalsh(moments.correlation)[::-1]
    ceiling = np.quantile(noise, 0.95, axis=0)
    eigenvalues = {
        "component": np.arange(1, k + 1),
        "eigenvalue": observed,
        "noise_mean": noise.mean(0),
        "noise_95": ceiling,
    }
    dimensions = int(np.cumprod(observed > ceiling + 1e-9).sum())
    return Scree(pd.DataFrame(eigenvalues), dimensions, moments.ledger)


def complete_moments(responses: Responses) -> Moments:
    moments = pairwise_moments(responses)
    if np.isnan(moments.correlation).any():
        raise Unsuitable(why_undefined(moments, "average_r"))
    return moments


def _noise_eigenvalues(n: int, k: int, rng: np.random.Generator) -> np.ndarray:
    # Bartlett's decomposition draws the cross-products directly, at a cost free of n.
    rank = min(n - 1, k)
    factor = np.tril(rng.standard_normal((k, rank)), -1)
    np.fill_diagonal(factor, np.sqrt(rng.chisquare(n - 1 - np.arange(rank))))
    factor /= np.linalg.norm(factor, axis=1, keepdims=True)
    return np.linalg.eigvalsh(factor @ factor.T)[::-1]
