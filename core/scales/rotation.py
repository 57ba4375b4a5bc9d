"""Oblimin rotation of factor loadings."""

from typing import NamedTuple

import numpy as np

MOST_STEPS = 2000


class Rotation(NamedTuple):
    """``loadings = unrotated @ inv(transform).T`` and ``correlations = transform.T @ transform``.

    Scores on the unrotated factors become ``scores @ transform``.
    """

    loadings: np.ndarray
    correlations: np.ndarray
    transform: np.ndarray


def oblimin(unrotated: np.ndarray, starts: int = 10, tolerance: float = 1e-7) -> Rotation:
    """Direct oblimin (gamma = 0) of items x factors loadings on uncorrelated factors.

    Minimises the sum, over items i and factors j != k, of L_ij^2 L_ik^2 / 4, and keeps the best of
    the starts. Factors come largest first, each pointing the way that its loadings do on balance.
    R counterpart: ``GPArotation::oblimin``.
    """
    m = unrotated.shape[1]
    # Principal axes are the same however the factors came, so the starts are too.
    axes = np.linalg.eigh(unrotated.T @ unrotated)[1]
    axes = axes * np.where(((unrotated @ axes) ** 3).sum(0) < 0, -1, 1)
    principal = unrotated @ axes
    first = _through_items(principal)[None]
    if starts > 1:
        random = np.random.default_rng(0).standard_normal((starts - 1, m, m))
        first = np.concatenate([first, np.linalg.qr(random)[0]])
    transform = axes @ _descend(principal, first, tolerance)

    loadings = unrotated @ np.linalg.inv(transform).T
    variance = np.diag(transform.T @ transform @ loadings.T @ loadings)
    order = np.argsort(-variance, kind="stable")
    signs = np.where(loadings.sum(0) < 0, -1, 1)
    loadings, transform = (loadings * signs)[:, order], (transform * signs)[:, order]
    return Rotation(loadings, transform.T @ transform, transform)


def _through_items(loadings: np.ndarray) -> np.ndarray:
    """Orthogonal axes near the items that are least alike: a start close to simple structure."""
    left, chosen = loadings, []
    for _ in range(loadings.shape[1]):
        lengths = np.vecdot(left, left)
        item = lengths.argmax()
        chosen.append(item)
        left = left - np.outer(left @ left[item], left[item]) / max(lengths[item], 1e-300)
    u, _, vt = np.linalg.svd(loadings[chosen].T)
    return u @ vt


def _descend(unrotated: np.ndarray, transform: np.ndarray, tolerance: float) -> np.ndarray:
    """Gradient projection from every start at once, with Barzilai-Borwein step lengths."""
    value, gradient = _criterion(unrotated, transform)
    length, recent = np.full(len(value), 0.2), np.tile(value, (8, 1))
    for turn in range(MOST_STEPS):
        steepness = np.abs(gradient).max((1, 2))
        if not (going := steepness >= tolerance).any():
            break
        step = np.minimum(length, 0.3 / (steepness + 1e-300)) * going
        trial = transform - step[:, None, None] * gradient
        trial /= np.sqrt(np.vecdot(trial.mT, trial.mT))[:, None]
        new_value, new_gradient = _criterion(unrotated, trial)
        # These steps need not lower the criterion every time, only against its recent worst.
        taken = new_value <= recent.max(0) + 1e-14
        moved, turned = trial - transform, new_gradient - gradient
        secant = np.abs(_inner(moved, turned)) / (_inner(turned, turned) + 1e-300)
        length = np.where(taken, secant, step / 4)
        np.copyto(transform, trial, where=taken[:, None, None])
        np.copyto(gradient, new_gradient, where=taken[:, None, None])
        value = recent[turn % 8] = np.where(taken, new_value, value)
    return transform[value.round(9).argmin()]


def _criterion(unrotated: np.ndarray, transform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each start, the criterion and its gradient along transforms with unit columns."""
    inverse = np.linalg.inv(transform)
    loadings = unrotated @ inverse.mT
    weighted = loadings * (np.vecdot(loadings, loadings)[..., None] - loadings**2)
    gradient = -(loadings.mT @ weighted @ inverse).mT
    gradient -= transform * np.vecdot(transform.mT, gradient.mT)[:, None]
    return _inner(loadings, weighted) / 4, gradient


def _inner(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each start, the sum of two matrices' products, entry by entry."""
    return np.einsum("sij,sij->s", first, second)
