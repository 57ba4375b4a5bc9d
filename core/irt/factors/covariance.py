"""The sampling covariance of a fit with several factors: Louis' identity, on importance samples."""

import numpy as np

from ...arrays import Floats, Ints, Progress, monotone
from ..covariance import assemble, check_size, inverse
from ..design import Design
from .estimate import FactorEstimate, standardised
from .propagation import Propagation
from .sampling import Draws, Sampling, at_draws


def factor_covariance(
    fitted: FactorEstimate, design: Design, progress: Progress
) -> tuple[Floats, Floats]:
    """Each item's block (J, P, P) of the inverse information, and the correlations' SEs (D, D).

    The parameters are the items' free ones, and then the correlations above the diagonal.
    """
    index, population, factors = fitted.parameters.index, fitted.population, fitted.blocks.factors
    pairs = np.triu_indices(0 if fitted.structure.kind == "bifactor" else factors, 1)
    first = int(index.max()) + 1
    check_size(size := first + len(pairs[0]))
    propagation = Propagation(fitted.blocks, design, fitted.unseen, progress := monotone(progress))
    standard = population.standard(fitted.params)
    precision = np.linalg.pinv(population.correlations)

    # Central differences, of a twentieth of an SE, in every item's first free parameter at once,
    # then in its second, and so on.
    rough = propagation.expectation(0, 0 * standard, standard, population).gradient_and_information
    step = 0.05 / np.sqrt(1 + rough()[1].diagonal(0, 1, 2))
    rank = np.where(index < 0, -1, (index >= 0).cumsum(1) - 1)
    known = fitted.parameters.precision.copy()
    information, squares = np.zeros((size, size)), np.zeros((factors, factors))
    for drawn in Sampling(propagation, standard, population.root).draws(standard):
        drawn = drawn.on(population.root)
        for nudged in (rank == k for k in range(rank.max() + 1)):
            low, high = (_gradient(fitted, drawn, way * step * nudged) for way in (-1, 1))
            known += (low - high)[:, :, None] * (nudged / (2 * step))[:, None]
        y = precision.astype(np.float32) @ drawn.z
        squares += ((y * drawn.weights[:, None]) @ y.mT).sum(0)
        scores = _item_scores(drawn, index, size)
        scores[first:] = (y[:, pairs[0]] * y[:, pairs[1]]).swapaxes(0, 1)
        scores -= np.vecdot(scores, drawn.weights)[..., None]
        spread = (scores * np.sqrt(drawn.weights)).reshape(size, -1)
        information -= spread @ spread.T
        if progress:
            progress(drawn.cells.people.stop / design.n_persons)
    information += assemble((known + known.mT) / 2, index, size)
    information[first:, first:] += _of_correlations(precision, squares, design.people, *pairs)

    if fitted.structure.kind == "exploratory":
        # Only moves that keep the factors at oblimin's optimum are allowed (Jennrich, 1973).
        across = np.linalg.qr(_oblimin_conditions(fitted, size, *pairs))[0]
        across = across @ across.T
        along = np.eye(size) - across
        whole = inverse(along @ information @ along + across) - np.pad(across, (0, 1))
    else:
        whole = inverse(information)
    correlation_se = np.zeros((factors, factors))
    correlation_se[pairs] = np.sqrt(np.maximum(whole.diagonal()[first:-1], 0))
    return whole[index[:, :, None], index[:, None]], correlation_se + correlation_se.T


def _gradient(fitted: FactorEstimate, drawn: Draws, change: Floats) -> Floats:
    scores = at_draws(fitted.blocks.blocks[0], fitted.params + change, drawn.cells, drawn.z)[1]
    return drawn.gradient(scores(), drawn.weights, change.shape[1])


def _item_scores(drawn: Draws, index: Ints, size: int) -> Floats:
    """Parameters x people x draws: the derivatives of each person's log-likelihood."""
    (by_eta, by_column), cells, factors = drawn.scores, drawn.cells, drawn.z.shape[1]
    scores = np.zeros((size + 1, *drawn.weights.shape), np.float32)  # the last is for index -1
    item, factor = np.nonzero(index[:, :factors] >= 0)
    scores[index[item, factor]] = (cells.table(by_eta)[:, item] * drawn.z[:, factor]).swapaxes(0, 1)
    person = cells.person
    for column, score in by_column:
        scores[index[cells.item, np.ravel(column) + factors - 1], person] += score
    return scores[:-1]


def _of_correlations(precision: Floats, squares: Floats, people: float, d: Ints, e: Ints) -> Floats:
    """Their information with abilities known: tr(E_a P E_b (Y - n P / 2)).

    P is the inverse of the correlations, Y the sum of P theta theta' P, and E_a has ones at the two
    places of correlation a.
    """
    excess, both_ways = squares - people * precision / 2, [(d, e), (e, d)]
    return np.sum(
        [precision[j][:, k] * excess[i][:, m] for i, j in both_ways for k, m in both_ways], 0
    )


def _oblimin_conditions(fitted: FactorEstimate, size: int, d: Ints, e: Ints) -> Floats:
    """Parameters x conditions: the derivatives of what is zero at oblimin's optimum, which is
    L'G / Phi off its diagonal, for loadings L and the criterion's gradient G."""
    factors, index = fitted.blocks.factors, fitted.parameters.index
    others = 1 - np.eye(factors)

    def conditions(change: Floats) -> Floats:
        correlations = np.zeros((factors, factors))
        correlations[d, e] = change[size - len(d) :]
        correlations = fitted.population.correlations + correlations + correlations.T
        loadings = standardised((fitted.params + change[index])[:, :factors], correlations)
        pull = loadings.T @ (loadings * (loadings**2 @ others)) @ np.linalg.inv(correlations)
        return pull[others > 0]

    nudged = np.array([conditions(change) for change in 1e-7 * np.eye(size)])
    return nudged - conditions(np.zeros(size))
