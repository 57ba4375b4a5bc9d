"""The profile model: latent classes with Dirichlet priors, on a person x option indicator matrix.

A column is one option of one item, and a hidden or missing response is all zeros. Each row of an
item's table is set to its posterior mean given the expected counts, which raises

    log-likelihood + sum(prior x log probability) + SHARE_PRIOR x mean(log share).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ..arrays import Progress, sums_of_each
from ..categories import item_means
from ..irt.em import Control, Marginal, Run, Update, em, em_each
from .dirichlet import interpolate, mastery

Indicators = Any  # (persons, columns): a NumPy array or a SciPy CSR array

LEVELS = ("High", "Medium", "Low")
STRENGTH = 50.0  # a prefilled profile counts as this many people at most
FLOOR = 0.5  # plus this for every option, so that none is impossible
SHARE_PRIOR = 10.0  # people spread evenly over the profiles, as the effective thetas assume
NEVER = -1e4  # log 0, but finite: 0 x log 0 must be 0 in a matrix product
_CONTROL = Control(3e-7, np.float32)  # comparisons keep their indicators in single precision


@dataclass(frozen=True, slots=True)
class ProfileFit:
    """A fitted table. ``posterior @ probabilities`` predicts every option for every person."""

    probabilities: np.ndarray  # (profiles, columns), summing to 1 within each item
    parameters: np.ndarray  # (profiles, columns) posterior Dirichlet parameters
    shares: np.ndarray  # (profiles,)
    posterior: np.ndarray  # (persons, profiles)
    log_likelihood: float
    trace: tuple[float, ...]  # the objective after each step
    converged: bool

    def score(self, indicators: Indicators) -> np.ndarray:
        """(persons, profiles): the posterior of any people, the table held fixed."""
        return _posterior(indicators, self.probabilities, self.shares)[0].T


class Tables(Marginal):
    """The responses and the Dirichlet ``prior`` (profiles, columns), with the updates they define.

    In a column, profiles with the same number in ``tied`` (profiles, columns) pool their counts.
    A zero in the prior stays zero. The methods pass around one array of (profiles, columns + 1),
    whose last column is for the profiles' shares. EM's values are its square roots, so that
    extrapolation keeps probabilities positive and zeros zero.
    """

    def __init__(
        self,
        indicators: Indicators,
        item: np.ndarray,
        prior: np.ndarray,
        tied: np.ndarray | None = None,
    ) -> None:
        self.indicators, self.item, self.people = indicators, item, float(indicators.shape[0])
        self.prior = np.column_stack([prior, np.full(len(prior), SHARE_PRIOR / len(prior))])
        own = np.indices(self.prior.shape)
        if tied is not None:
            own[0, :, :-1] = tied
        self._pool = np.ravel_multi_index(tuple(own), self.prior.shape)
        self.once = 1 / np.bincount(self._pool.ravel())[self._pool]  # tied entries count once
        # Entries that sum to one share a number: an item's in one profile, and all the shares.
        rows = np.arange(1, len(prior) + 1)[:, None]
        self._simplex = np.column_stack([rows + len(prior) * item.astype(np.intp), 0 * rows])

    @property
    def start(self) -> np.ndarray:
        return np.sqrt(self.normalise(self.prior)).ravel()

    def posterior(self, table: np.ndarray) -> tuple[np.ndarray, float]:
        return _posterior(self.indicators, table[:, :-1], table[:, -1])

    def e_step(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """The objective, and the Dirichlet parameters after the expected counts."""
        table = self.normalise(values.reshape(self.prior.shape) ** 2)
        posterior, log_likelihood = self.posterior(table)
        log_prior = float(np.vdot(self.once * self.prior, _log(table)))
        return log_likelihood + log_prior, self.updated(self.count(posterior))

    def m_step(self, values: np.ndarray, expected: np.ndarray) -> Update:
        # The information about the root of a probability is four times the count that it shares.
        totals = self._totals(expected)
        target, information = np.sqrt(expected / totals).ravel(), 4 * (self.once * totals).ravel()
        return Update.exact(values, target, information)

    def count(self, members: np.ndarray) -> np.ndarray:
        """Who chose what in each profile, given each person's share in each."""
        return np.column_stack([_counts(self.indicators, members), members.sum(axis=1)])

    def updated(self, counts: np.ndarray) -> np.ndarray:
        """The Dirichlet parameters after these counts."""
        pooled = np.bincount(self._pool.ravel(), counts.ravel())[self._pool]
        return self.prior + pooled * (self.prior > 0)

    def log_evidence(self, counts: np.ndarray) -> float:
        """The log-probability of these counts under the prior, up to a constant: with a the
        updated parameters, the sum over rows of sum(log Gamma(a)) - log Gamma(sum(a))."""
        parameters, possible = self.updated(counts), self.prior > 0
        terms = scipy.special.gammaln(np.where(possible, parameters, 1))
        totals = _item_totals(parameters[:, :-1], self.item)
        terms[:, :-1] -= scipy.special.gammaln(totals) / np.bincount(self.item)[self.item]
        return float(np.vdot(self.once, terms) + NEVER * counts[~possible].sum())

    def normalise(self, table: np.ndarray) -> np.ndarray:
        return table / self._totals(table)

    def draw(self, parameters: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """One table from the Dirichlet distributions; tied profiles get the same draw."""
        drawn = np.empty(parameters.size)
        drawn[self._pool] = random.standard_gamma(parameters) + 1e-200 * (parameters > 0)
        return self.normalise(drawn[self._pool])

    def _totals(self, table: np.ndarray) -> np.ndarray:
        return np.bincount(self._simplex.ravel(), table.ravel())[self._simplex]


def fit_one_skill(
    samples: Sequence[Indicators], item: np.ndarray, score: np.ndarray, control: Control = _CONTROL
) -> list[ProfileFit]:
    """The ``profile`` model for each sample: one skill, prefilled from it and updated with it.

    ``item`` and ``score`` give each column's item (0, 1, ...) and the score its option earns.
    """
    weight = mastery({"skill": LEVELS}, np.ones(1), "compensatory")[:, None]
    each = [Tables(x, item, interpolate(weight, *prefill(x, item, score))) for x in samples]
    runs = em_each(each, np.array([tables.start for tables in each]), control)
    return list(map(_fit, each, runs))


def prefill(
    indicators: Indicators, item: np.ndarray, score: np.ndarray, strength: float = STRENGTH
) -> tuple[np.ndarray, np.ndarray]:
    """Master and novice profiles, a count per column, from the top and bottom thirds of scorers.

    People are ranked by their mean score above the item means, so hard booklets cost them nothing.
    Everyone tied at a cut is included.
    """
    chosen = _counts(indicators, np.ones((1, indicators.shape[0])))[0]
    deviation = score - item_means(item, score, chosen)[item]
    total, answered = _sums(indicators, np.stack([deviation, np.ones(len(item))]))
    # Rounded, so that equal scores tie whatever order they were summed in.
    centred = np.round(total / np.maximum(answered, 1), 5)
    low, high = np.quantile(centred[answered > 0], [1 / 3, 2 / 3]) if answered.any() else (0, 0)
    counts = _counts(indicators, np.stack([centred >= high, centred <= low]))
    totals = _item_totals(counts, item)
    master, novice = FLOOR + counts * strength / np.maximum(totals, strength)
    return master, novice


def fit_profiles(
    tables: Tables, control: Control = _CONTROL, progress: Progress = None
) -> ProfileFit:
    """Update the prior with the responses."""
    return _fit(tables, em(tables, tables.start, control, progress))


def _fit(tables: Tables, run: Run) -> ProfileFit:
    parameters = tables.e_step(run.values)[1]
    table = tables.normalise(parameters)
    posterior, log_likelihood = tables.posterior(table)
    return ProfileFit(
        probabilities=table[:, :-1],
        parameters=parameters[:, :-1],
        shares=table[:, -1],
        posterior=posterior.T,
        log_likelihood=log_likelihood,
        trace=run.trace,
        converged=run.converged,
    )


def item_shares(table: np.ndarray, item: np.ndarray) -> np.ndarray:
    """Each row of (profiles, columns) rescaled to sum to 1 within every item."""
    return table / _item_totals(table, item)


def _posterior(
    indicators: Indicators, probabilities: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, float]:
    """The posterior, as (profiles, persons), and the log-likelihood."""
    joint = _sums(indicators, _log(probabilities))
    joint += np.log(shares)[:, None]
    largest = joint.max(axis=0)
    joint -= largest
    np.exp(joint, out=joint)
    total = joint.sum(axis=0)
    joint /= total
    return joint, float(largest.sum() + np.log(total).sum())


def _sums(indicators: Indicators, by_column: np.ndarray) -> np.ndarray:
    """(rows, persons): each row of ``by_column`` summed over the options each person chose."""
    return _times(by_column, indicators.T)


def _counts(indicators: Indicators, by_person: np.ndarray) -> np.ndarray:
    """(rows, columns): each row of ``by_person`` summed over the people who chose each option."""
    return _times(by_person, indicators)


def _times(rows: np.ndarray, matrix: Indicators) -> np.ndarray:
    rows = rows.astype(matrix.dtype, copy=False)
    # BLAS copies the matrix for a matrix product, which costs more than reading it three times.
    few = len(rows) <= len(LEVELS) and isinstance(matrix, np.ndarray)
    return np.ascontiguousarray((rows[:, None] @ matrix)[:, 0] if few else rows @ matrix, float)


def _item_totals(table: np.ndarray, item: np.ndarray) -> np.ndarray:
    """Each entry's total over its item's columns."""
    return sums_of_each(item, table)[:, item]


def _log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities, out=np.full(probabilities.shape, NEVER), where=probabilities > 0)
