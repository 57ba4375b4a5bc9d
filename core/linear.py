"""The linear factor model for continuous scores, by full-information EM (Rubin and Thayer, 1982).

Item j's standardised score is mu_j + lambda_j' f + e_j, with f ~ N(0, Phi) and e_j ~ N(0, psi_j).
Shapes: N people, J items, D factors. Tables are (N, J), with NaN where there is no response.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from .arrays import Floats, Mask, Progress
from .blas import one_blas_thread
from .errors import Unsuitable
from .irt.em import Control, Marginal, Update, em
from .irt.factors.structure import Factors, check_items, structure_of
from .irt.registry import MODELS
from .irt.suitability import check_model
from .ledger import Ledger
from .responses import Responses
from .scales.rotation import oblimin

MOST_CELLS = 20_000_000  # people x items
# A residual variance has a prior worth this many people at one half, so it never reaches zero.
PRIOR_PEOPLE = 2.0


class Estimates(NamedTuple):
    coefficients: Floats  # (J, 1 + D): mu, then lambda
    psi: Floats
    root: Floats  # Phi = root root'


class Posterior(NamedTuple):
    mean: Floats  # (N, D)
    covariance: Floats  # (N, D, D)
    log_likelihood: float


@dataclass(frozen=True, eq=False)
class LinearFit:
    """`loadings` are standardised. `scores` is laid out as a `Fit`'s."""

    log_likelihood: float
    converged: bool
    n_parameters: int
    loadings: pd.DataFrame
    factor_correlations: pd.DataFrame
    scores: pd.DataFrame
    ledger: Ledger

    @property
    def bic(self) -> float:
        return float(np.log(len(self.scores)) * self.n_parameters - 2 * self.log_likelihood)


def linear_factors(r: Responses, factors: Factors = 1, progress: Progress = None) -> LinearFit:
    """Fit one factor, so many rotated by oblimin, or correlated scales, and score everyone.

    R: ``lavaan::cfa(missing = "ml", std.lv = TRUE)``.
    """
    check_model(r, MODELS["linear"])
    check_items(r.items, factors, False)
    r = r.varying()
    names, pattern = pattern_of(r, factors)
    table = r.matrix()
    sd = np.nanstd(table, 0)
    z = (table - np.nanmean(table, 0)) / sd
    with one_blas_thread():
        found, converged = maximise(z, pattern, 1e-9, progress)
        people = posterior(found, np.nan_to_num(z), np.isfinite(z) * 1.0)
    loadings = found.coefficients[:, 1:]
    turn = np.diag(np.where(loadings.sum(0) < 0, -1.0, 1.0))
    if pattern.all() and len(names) > 1:
        turn = oblimin(loadings).transform
    theta, se = people.mean @ turn, np.sqrt((turn.T @ people.covariance @ turn).diagonal(0, 1, 2))
    scores: dict[str, Floats] = {}
    for k, name in enumerate(names):
        suffix = f"_{name}" * (len(names) > 1)
        scores |= {f"theta{suffix}": theta[:, k], f"se{suffix}": se[:, k]}
    pairs = len(names) * (len(names) - 1) // 2  # correlations, or loadings that rotation fixes
    return LinearFit(
        people.log_likelihood - float(np.isfinite(z).sum(0) @ np.log(sd)),
        converged,
        int(pattern.sum()) + 2 * r.n_items + (-pairs if pattern.all() else pairs),
        pd.DataFrame(loadings @ np.linalg.inv(turn).T, r.items.rename("item"), names),
        pd.DataFrame(
            turn.T @ found.root @ found.root.T @ turn, pd.Index(names, name="factor"), names
        ),
        pd.DataFrame({"id": r.persons, **scores}),
        r.ledger,
    )


def pattern_of(r: Responses, factors: Factors) -> tuple[list[str], Mask]:
    """The factors' names, and (J, D): which loadings exist."""
    if (cells := r.n_persons * r.n_items) > MOST_CELLS:
        raise Unsuitable(
            f"The linear factor model is limited to {MOST_CELLS:,} people x items; this table has "
            f"{cells:,}. Choose fewer items or people."
        )
    if structure := structure_of(r, MODELS["linear"], factors, False):
        return list(structure.names), structure.pattern
    return ["F1"], np.ones((r.n_items, 1), bool)


def posterior(found: Estimates, z: Floats, seen: Floats) -> Posterior:
    """`z` is zero where `seen` is. The precision is Phi^-1 + sum(lambda lambda' / psi)."""
    mu, loadings, factors = found.coefficients[:, 0], found.coefficients[:, 1:], len(found.root)
    phi, weights = found.root @ found.root.T, loadings / found.psi[:, None]
    each = (weights[:, :, None] * loadings[:, None]).reshape(len(mu), -1)
    precision = np.linalg.inv(phi) + (seen @ each).reshape(-1, factors, factors)
    covariance, residual = np.linalg.inv(precision), z - mu * seen
    linear = residual @ weights
    mean = np.einsum("nde,ne->nd", covariance, linear)
    deviance = seen.sum(0) @ np.log(2 * np.pi * found.psi) + (residual**2).sum(0) @ (1 / found.psi)
    deviance += np.linalg.slogdet(precision)[1].sum() + len(z) * np.linalg.slogdet(phi)[1]
    return Posterior(mean, covariance, float(np.vdot(linear, mean) - deviance) / 2)


def maximise(
    z: Floats, pattern: Mask, tolerance: float, progress: Progress = None
) -> tuple[Estimates, bool]:
    """The estimates for a standardised table, and whether they converged."""
    model = _Marginal(z, pattern)
    run = em(model, model.start(), Control(tolerance), progress)
    return model.unpack(run.values), run.converged


class _Marginal(Marginal):
    """EM's values are the coefficients, log psi, and the root of Phi."""

    def __init__(self, z: Floats, pattern: Mask) -> None:
        self.seen, self.z = np.isfinite(z) * 1.0, np.nan_to_num(z)
        self.people, self.n, self.squares = float(len(z)), self.seen.sum(0), (self.z**2).sum(0)
        self.pattern, self.exploratory = pattern, bool(pattern.all())
        enough = self.n > pattern.sum(1) + 2  # or the loadings would fit an item exactly
        self.free = np.column_stack([np.ones(len(pattern), bool), pattern & enough[:, None]])

    def start(self) -> Floats:
        """Principal axes, by a few steps of subspace iteration: the table may be very wide."""
        scaled = self.z / np.sqrt(np.maximum(self.n, 1))
        random = np.random.default_rng(0).normal(size=(len(scaled), self.pattern.shape[1]))
        loadings = scaled.T @ random * self.pattern
        for _ in range(12):
            axes = np.linalg.qr(loadings)[0] if self.exploratory else _unit(loadings.T).T
            loadings = scaled.T @ (scaled @ axes) * self.pattern
        loadings *= 0.8 / np.sqrt(np.linalg.norm(loadings, axis=0) + 1e-12) * self.free[:, 1:]
        psi = np.maximum(1 - (loadings**2).sum(1), 0.1)
        coefficients = np.column_stack([np.zeros(len(psi)), loadings])
        return _pack(coefficients, np.log(psi), np.eye(loadings.shape[1]))

    def unpack(self, values: Floats) -> Estimates:
        items, terms = self.free.shape
        coefficients, log_psi, root = np.split(values, [items * terms, items * (terms + 1)])
        root = _unit(root.reshape(terms - 1, -1))
        return Estimates(coefficients.reshape(items, terms), np.exp(log_psi), root)

    def e_step(self, values: Floats) -> tuple[float, Posterior]:
        found = self.unpack(values)
        people = posterior(found, self.z, self.seen)
        prior = PRIOR_PEOPLE * (np.log(found.psi) + 0.5 / found.psi).sum() / 2
        return people.log_likelihood - float(prior), people

    def m_step(self, values: Floats, people: Posterior) -> Update:
        """Regress each item on (1, f). The factors' own mean and scale then go into the items."""
        f = np.column_stack([np.ones(len(people.mean)), people.mean])
        second = f[:, :, None] * f[:, None]
        second[:, 1:, 1:] += people.covariance
        gram = (self.seen.T @ second.reshape(len(f), -1)).reshape(-1, *second.shape[1:])
        gram *= self.free[:, :, None] & self.free[:, None]
        gram += np.eye(f.shape[1]) * np.where(self.free, 1e-9, 1)[:, None]
        cross = self.z.T @ f * self.free
        coefficients = np.linalg.solve(gram, cross[..., None])[..., 0]
        n = self.n + PRIOR_PEOPLE
        psi = (self.squares - np.vecdot(coefficients, cross) + PRIOR_PEOPLE / 2) / n

        moments = second.mean(0)
        centre = moments[0, 1:]
        root = np.linalg.cholesky(moments[1:, 1:] - np.outer(centre, centre))
        scale = root if self.exploratory else np.diag(np.linalg.norm(root, axis=1))
        coefficients[:, 0] += coefficients[:, 1:] @ centre
        coefficients[:, 1:] = coefficients[:, 1:] @ scale
        target = _pack(coefficients, np.log(psi), np.linalg.solve(scale, root))
        information = _pack(self.free * (n / psi)[:, None], n / 2, np.full(root.shape, len(f)))
        return Update.exact(values, target, information)


def _pack(*parts: Floats) -> Floats:
    return np.concatenate([part.ravel() for part in parts])


def _unit(rows: Floats) -> Floats:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300)
