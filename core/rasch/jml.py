"""Joint maximum likelihood for the many-facet Rasch model.

    log(P(k) / P(k - 1)) = person - item - rater - ... - step k

Scores are sufficient, so persons who met the same conditions and got the same score are estimated
once. Each iteration is a full Newton step: persons are eliminated exactly, and conjugate gradients
solve for the rest without forming their matrix. That keeps the cost linear in the ratings and,
unlike updating one facet at a time, does not crawl on thinly linked designs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from ..arrays import Progress, sums_of_each
from .design import Layout

MAX_ITERATIONS = 100
TOLERANCE = 1e-4  # logits; the step that small is still taken, which leaves about 1e-6
LONGEST_STEP = 2.0  # logits
DAMPING = 1e-7  # the model does not fix the origin, so the information matrix is singular
FLAT = 1e-3  # less information than this along a long step means the maximum is at infinity


@dataclass(frozen=True, slots=True)
class Problem:
    """Sufficient statistics, for groups of persons who share a measure."""

    layout: Layout
    size: np.ndarray  # (groups,) persons in the group
    score: np.ndarray  # (groups,) the score of each of them
    counts: np.ndarray  # (scores, conditions)
    scale: np.ndarray  # (conditions,)
    has_step: np.ndarray  # (steps, scales)
    elements: np.ndarray  # (facets, conditions) index into the locations, all facets end to end
    n_locations: int
    anchors: np.ndarray  # each scale's mean step, then the locations: a fixed value, or NaN

    def anchored(self, parameters: np.ndarray, scale: float = 1.0) -> np.ndarray:
        """The nearest parameters that meet the anchors. A `scale` of 0 projects a change."""
        if np.isnan(self.anchors).all():
            return parameters
        steps, locations = self.split(parameters)
        centres, fixed = np.split(scale * self.anchors, [steps.shape[1]])
        steps = steps + np.nan_to_num(centres - self.centres(steps)) * self.has_step
        return np.append(steps, np.where(np.isnan(fixed), locations, fixed))

    def centres(self, steps: np.ndarray) -> np.ndarray:
        return (steps * self.has_step).sum(axis=0) / np.maximum(self.has_step.sum(axis=0), 1)

    def split(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The steps (steps, scales) and the locations held in one vector."""
        steps, locations = np.split(parameters, [self.has_step.size])
        return steps.reshape(self.has_step.shape), locations

    def expand(self, parameters: np.ndarray) -> np.ndarray:
        """(steps, conditions): the parameters' part of log(P(k) / P(0))."""
        steps, locations = self.split(parameters)
        return -np.cumsum(steps[:, self.scale] + locations[self.elements].sum(axis=0), axis=0)

    def collect(self, table: np.ndarray) -> np.ndarray:
        """The transpose of ``expand``."""
        at_least = -np.cumsum(table[::-1], axis=0)[::-1]
        steps = sums_of_each(self.scale, at_least, self.has_step.shape[1])
        return np.append(steps * self.has_step, self.by_location(at_least.sum(axis=0)))

    def by_location(self, values: np.ndarray) -> np.ndarray:
        repeated = np.tile(values, len(self.elements))
        return np.bincount(self.elements.ravel(), repeated, self.n_locations)


@dataclass(frozen=True, slots=True)
class Estimate:
    theta: np.ndarray  # (groups,)
    parameters: np.ndarray  # see Problem.split
    log_likelihood: float
    iterations: int
    converged: bool


@dataclass(frozen=True, slots=True)
class _Expectations:
    log_likelihood: float
    score: np.ndarray  # (groups,) expected score
    information: np.ndarray  # (groups,) its variance
    counts: np.ndarray  # (steps, conditions) expected counts of the scores 1, 2, ...
    within: np.ndarray  # (steps, steps, conditions) their covariances
    across: list[np.ndarray]  # per step, (cells,): covariance of the score with scoring 1, 2, ...


def step_intercepts(steps: np.ndarray, has_step: np.ndarray) -> np.ndarray:
    """(scores, scales): log(P(k) / P(0)) at location 0; minus infinity past a scale's top."""
    above_zero = np.where(has_step, -np.cumsum(steps, axis=0), -np.inf)
    return np.vstack([np.zeros(steps.shape[1]), above_zero])


def score_probabilities(
    location: np.ndarray, intercepts: np.ndarray, scale: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """P(score), of shape (scores, ratings), and -log P(0) for each rating."""
    logits = intercepts.take(scale, axis=1)
    logits += np.arange(len(intercepts))[:, None] * location
    largest = logits.max(axis=0)
    logits -= largest
    probability = np.exp(logits, out=logits)
    total = probability.sum(axis=0)
    probability /= total
    return probability, largest + np.log(total)


def maximise(problem: Problem, precision: float = 0.0, progress: Progress = None) -> Estimate:
    """Maximise the likelihood, times a normal prior on steps and locations if ``precision`` > 0."""
    theta, parameters = _starting_values(problem)
    now = _expectations(problem, theta, parameters)
    converged = False
    for iteration in range(1, MAX_ITERATIONS + 1):
        if progress:
            progress(1 - 0.75**iteration)
        person_residual = problem.score - now.score
        gradient = problem.collect(problem.counts[1:] - now.counts) - precision * parameters
        gradient = problem.anchored(gradient, 0)
        theta_step, step = _newton_step(problem, now, person_residual, gradient, precision)
        length = max(np.abs(theta_step).max(), np.abs(step).max())
        gain = (problem.size * person_residual) @ theta_step + gradient @ step
        if length < TOLERANCE and np.abs(gradient).max() < 100 * TOLERANCE:
            theta, parameters, converged = theta + theta_step, parameters + step, True
            break
        if not precision and length > 0.1 and gain < FLAT * length**2:
            break

        floor = now.log_likelihood - precision * (parameters @ parameters) / 2
        for share in 0.5 ** np.arange(40):
            new_theta = theta + np.clip(share * theta_step, -LONGEST_STEP, LONGEST_STEP)
            new = problem.anchored(parameters + np.clip(share * step, -LONGEST_STEP, LONGEST_STEP))
            now = _expectations(problem, new_theta, new)
            if now.log_likelihood - precision * (new @ new) / 2 >= floor - 1e-12 * abs(floor):
                break
        theta, parameters = new_theta, new
    return Estimate(theta, parameters, now.log_likelihood, iteration, converged)


def _scale_counts(problem: Problem) -> np.ndarray:
    return sums_of_each(problem.scale, problem.counts, problem.has_step.shape[1])


def _starting_values(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Log-odds of the raw scores."""

    def log_odds(score: np.ndarray, possible: np.ndarray) -> np.ndarray:
        return np.log((score + 0.25) / (possible - score + 0.25))

    layout, top = problem.layout, problem.has_step.sum(axis=0)[problem.scale]
    theta = log_odds(problem.score, np.add.reduceat(top[layout.condition], layout.starts[:-1]))
    scored = np.arange(len(problem.counts)) @ problem.counts
    possible = top * problem.counts.sum(axis=0)
    overall = log_odds(scored.sum(), possible.sum())
    locations = overall - log_odds(problem.by_location(scored), problem.by_location(possible))
    steps = -np.diff(np.log(_scale_counts(problem) + 0.25), axis=0) * problem.has_step
    return theta - overall, problem.anchored(np.append(steps, locations))


def _expectations(problem: Problem, theta: np.ndarray, parameters: np.ndarray) -> _Expectations:
    layout, n_steps = problem.layout, len(problem.has_step)
    steps, locations = problem.split(parameters)
    intercepts = step_intercepts(steps, problem.has_step)
    difficulty = locations[problem.elements].sum(axis=0)
    scores = np.arange(1.0, n_steps + 1)

    log_likelihood = (problem.size * problem.score) @ theta
    log_likelihood += np.vdot(problem.counts[1:], problem.expand(parameters))
    score, information = np.empty((2, len(theta)))
    counts = np.zeros((n_steps, layout.n_conditions))
    within = np.zeros((n_steps, *counts.shape))
    across = [np.empty(len(layout.condition)) for _ in scores]
    for groups, cells in layout.blocks:
        condition = layout.condition[cells].astype(np.intp)
        location = layout.spread(theta, groups) - difficulty[condition]
        every, log_total = score_probabilities(location, intercepts, problem.scale[condition])
        probability, size = every[1:], layout.spread(problem.size, groups)
        expected = scores @ probability
        covariance = probability * (scores[:, None] - expected)
        log_likelihood -= size @ log_total
        score[groups] = layout.add_up(expected, groups)
        information[groups] = layout.add_up(scores @ covariance, groups)
        for k, weighted in enumerate(probability * size):
            across[k][cells] = covariance[k]
            counts[k] += np.bincount(condition, weighted, layout.n_conditions)
            for j in range(k + 1):
                within[k, j] -= np.bincount(condition, weighted * probability[j], len(difficulty))
    for k in range(n_steps):
        within[:k, k] = within[k, :k]
        within[k, k] += counts[k]
    return _Expectations(float(log_likelihood), score, information, counts, within, across)


def _newton_step(
    problem: Problem,
    now: _Expectations,
    person_residual: np.ndarray,
    gradient: np.ndarray,
    precision: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Solve [A B; B' D] (persons, step) = (r, g), where the persons' information A is diagonal.

    (D - B' A^-1 B) step = g - B' A^-1 r, by conjugate gradients; persons = A^-1 (r - B step).
    """
    across = [problem.layout.matrix(covariance) for covariance in now.across]
    transposed = [matrix.T for matrix in across]
    information = now.information + DAMPING
    ridge = precision + DAMPING

    def onto_persons(change: np.ndarray) -> np.ndarray:
        return np.sum([matrix @ row for matrix, row in zip(across, change, strict=True)], axis=0)

    def through_persons(values: np.ndarray) -> np.ndarray:
        weighted = values * problem.size / information
        return np.array([matrix @ weighted for matrix in transposed])

    def schur_product(direction: np.ndarray) -> np.ndarray:
        change = problem.expand(direction)
        direct = np.einsum("kjc,jc->kc", now.within, change)
        indirect = through_persons(onto_persons(change))
        return problem.anchored(problem.collect(direct - indirect), 0) + ridge * direction

    scores = np.arange(1.0, len(across) + 1)
    location_information = problem.by_location(scores @ (scores @ now.within)) + ridge
    scale_counts = np.maximum(_scale_counts(problem), 1)

    def precondition(residual: np.ndarray) -> np.ndarray:
        # The exact inverse for a scale's steps, were all its ratings made at one location.
        steps, locations = problem.split(residual)
        steps = -np.diff(np.diff(steps, axis=0, prepend=0, append=0) / scale_counts, axis=0)
        change = np.append(steps * problem.has_step, locations / location_information)
        return problem.anchored(change, 0)

    target = gradient - problem.anchored(problem.collect(through_persons(person_residual)), 0)
    step = conjugate_gradients(schur_product, target, precondition, tolerance=0.02)
    return (person_residual - onto_persons(problem.expand(step))) / information, step


def conjugate_gradients(
    product: Callable[[np.ndarray], np.ndarray],
    target: np.ndarray,
    precondition: Callable[[np.ndarray], np.ndarray],
    tolerance: float,
) -> np.ndarray:
    """Solve A x = target for a positive semi-definite A that is known only by its products."""
    matrix, inverse = (
        scipy.sparse.linalg.LinearOperator((len(target),) * 2, apply, dtype=float)
        for apply in (product, precondition)
    )
    return scipy.sparse.linalg.cg(matrix, target, rtol=tolerance, atol=1e-10, M=inverse)[0]
