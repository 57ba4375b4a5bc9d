"""Common factors by minimum residuals."""

import numpy as np

from ..eigen import leading_eigen
from ..significance import ratio

LARGEST_COMMUNALITY = 0.995


def minres(correlation: np.ndarray, factors: int, tolerance: float = 1e-9) -> np.ndarray:
    """Unrotated loadings, items x factors, that minimise the squared off-diagonal residuals.

    No communality passes 0.995. R counterpart: ``psych::fa(fm = "minres")``.
    """
    shared = correlation - np.diag(np.diag(correlation))
    loadings = _one(shared, tolerance) if factors == 1 else _several(shared, factors, tolerance)
    return loadings * np.where(loadings.sum(0) < 0, -1, 1)


def omega_total(loadings: np.ndarray, correlation: np.ndarray) -> float:
    """McDonald's (1999) 1 - sum(1 - loading^2) / sum(R), from the loadings on one factor."""
    return float(1 - ratio((1 - loadings**2).sum(), correlation.sum()))


def _one(shared: np.ndarray, tolerance: float) -> np.ndarray:
    """Steps halfway to the stationary point l_i = sum r_ij l_j / sum l_j^2, over j != i."""
    values, vectors = leading_eigen(shared)
    loadings, largest = vectors[:, 0] * np.sqrt(max(values[0], 0)), np.sqrt(LARGEST_COMMUNALITY)
    for _ in range(2000):
        others = np.maximum(loadings @ loadings - loadings**2, 1e-12)
        step = (shared @ loadings / others).clip(-largest, largest) - loadings
        if np.abs(step).max() < tolerance:
            break
        loadings = loadings + step / 2
    return (loadings + step)[:, None]


def _several(shared: np.ndarray, factors: int, tolerance: float) -> np.ndarray:
    """Newton steps in the communalities h.

    With h on the diagonal, the best loadings are the leading eigenvectors V times the roots of
    their eigenvalues. The squared residuals then have the residual diagonal as their gradient in
    h, and about I - VV', squared entry by entry, as their Hessian.
    """
    k, best = len(shared), np.minimum(np.abs(shared).max(0), LARGEST_COMMUNALITY)
    least, step = np.inf, np.zeros(k)
    for _ in range(200):
        communality = np.clip(best + step, 0, LARGEST_COMMUNALITY)
        values, vectors = leading_eigen(reduced := shared + np.diag(communality), factors)
        kept = np.maximum(values, 0)
        misfit = np.vdot(reduced, reduced) - kept @ kept
        if misfit <= least + 1e-12:
            least, best, loadings = misfit, communality, vectors * np.sqrt(kept)
            excess = np.vecdot(loadings, loadings) - communality
            free = (communality < LARGEST_COMMUNALITY) | (excess < 0)
            if np.abs(excess[free]).max(initial=0) < tolerance:
                break
            hessian = (np.eye(k) - vectors @ vectors.T) ** 2 + 1e-3 * np.eye(k)
            step = np.zeros(k)
            step[free] = np.linalg.solve(hessian[free][:, free], excess[free])
        else:
            step /= 4
    over = np.maximum(np.vecdot(loadings, loadings) / LARGEST_COMMUNALITY, 1)
    return loadings / np.sqrt(over)[:, None]
