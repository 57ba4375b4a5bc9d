"""Each person's probabilities, averaged over what is still unknown about the tables.

Scoring with the one fitted table is overconfident in a small sample, because the table was fitted
to these very people. Gibbs sampling draws everyone's profile given the tables, then the tables
given the profiles, and the people's probabilities are averaged over the tables drawn.

Left free, a middle level would fit a small sample's noise and look as distinct as the ends. So its
rows are drawn towards the line between the master's and the novice's, themselves uncertain.

Small counts are meant as "we are not sure", but a Dirichlet with counts under one expects extreme
probabilities, and takes a small sample's noise for them. So the draws give them more weight.
Large counts may be surer than they deserve, so how far to trust the experts is drawn too.
"""

from typing import NamedTuple

import numpy as np
import scipy

from ..arrays import Progress, sums_of_each
from .dirichlet import interpolate
from .latent_class import ProfileFit, Tables, item_shares

MOST_SWEEPS = 480
FEWEST_SWEEPS = 40
WORK = 100_000_000  # responses x profiles x sweeps
ENTRY_COST = 100  # drawing one entry of a table takes as long as reading this many responses
PLENTY = 3_000  # responses an item for each profile; beyond that the tables are as good as known
LINE_WEIGHT = 100.0  # people that the line counts as, in a row between the master and the novice
VAGUE = 2.0  # an expert's count for the average option, at or under which it is only a guess
TRUST = 0.5 ** np.arange(0, 7, 0.5)  # the experts' possible weights against an even guess
# These three were set by simulation: see docs/methods/profiles.md.
TWICE_USED = 40.0
GUESSED = 30.0
MISTAKEN = 6.0
_TINY = 1e-200


class Line(NamedTuple):
    """What the prior was interpolated from."""

    weight: np.ndarray  # (profiles, columns) the master's
    ends: np.ndarray  # (2, columns) the master's counts and the novice's


def prior_strength(ends: np.ndarray, item: np.ndarray) -> np.ndarray:
    """(2, columns): each expert profile's total over VAGUE for each of up to four options."""
    totals = sums_of_each(item, ends)
    relative: np.ndarray = totals / (VAGUE * np.minimum(np.bincount(item), 4))
    return relative[:, item]


def averaged_posterior(
    tables: Tables, line: Line, fit: ProfileFit, seed: int, progress: Progress
) -> tuple[np.ndarray, float]:
    """(persons, profiles) and the mean trust, from a chain that starts at the fitted tables.

    The prior of `tables` is part of the chain's state, and is overwritten.
    """
    work = (tables.indicators.nnz + ENTRY_COST * len(tables.item)) * len(fit.shares)
    if tables.indicators.nnz >= PLENTY * len(fit.shares) * (tables.item.max() + 1):
        return fit.posterior, 1.0
    sweeps = int(np.clip(WORK // work, FEWEST_SWEEPS, MOST_SWEEPS))
    warm_up, random = sweeps // 6, np.random.default_rng(seed)
    posterior, total = fit.posterior.T, np.zeros(fit.posterior.T.shape)
    ends, trusts = item_shares(line.ends, tables.item), []
    [aside] = random.spawn(1)  # so that trusted experts leave the other draws as they are
    even = (line.ends > 0) / prior_strength(line.ends > 0, tables.item)
    offered = even + TRUST[:, None, None] * (line.ends - even)
    for sweep in range(sweeps):
        if progress:
            progress(sweep / sweeps)
        passed = posterior.cumsum(axis=0)[:-1] <= random.random(posterior.shape[1])
        members = np.arange(len(posterior))[:, None] == passed.sum(axis=0)
        counts = tables.count(members)
        if sweep % 4 == 0 and _try_reversal(tables, counts, random):
            counts = counts[::-1]
        effective = _effective_counts(tables, counts, line.weight, ends)
        if sweep % 4 == 0:
            trusts.append(_draw_trust(offered, effective, tables.item, aside))
            line = Line(line.weight, offered[trusts[-1], [0, 1]])
            tables.prior[:, :-1] = interpolate(line.weight, *line.ends)
        drawn = random.standard_gamma(line.ends + effective) + _TINY * (line.ends > 0)
        ends = item_shares(drawn, tables.item)
        posterior = tables.posterior(_draw_table(tables, counts, line.weight, ends, random))[0]
        if sweep >= warm_up:
            total += posterior
    return total.T / (sweeps - warm_up), float(np.mean(TRUST[trusts][warm_up // 4 :]))


def _try_reversal(tables: Tables, counts: np.ndarray, random: np.random.Generator) -> bool:
    """A Metropolis step: whether the masters and the novices change places.

    Only the prior says which group is which, and Gibbs steps alone would seldom question it.
    """
    gain = tables.log_evidence(counts[::-1]) - tables.log_evidence(counts)
    return gain > -random.standard_exponential()


def _effective_counts(
    tables: Tables, counts: np.ndarray, weight: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """(2, columns): the choices that bear on the master's and the novice's probabilities, `ends`.

    A row between them is Dirichlet(prior + a), a = LINE_WEIGHT (w master + (1 - w) novice). Of its
    c choices of an option, about a log(1 + c / (prior + a)) bear on the two ends, as in a Chinese
    restaurant process; all those of a row at an end do.
    """
    prior, pooled = tables.prior[:, :-1], (tables.updated(counts) - tables.prior)[:, :-1]
    sides = np.stack([weight, 1 - weight])  # (2, profiles, columns)
    pseudo = LINE_WEIGHT * sides * ends[:, None]
    passed_on = pseudo * np.log1p(pooled / (prior + pseudo.sum(axis=0) + _TINY))
    each = np.where(sides.all(axis=0), passed_on, sides * pooled) * tables.once[:, :-1]
    return each.sum(axis=1)


def _draw_trust(
    offered: np.ndarray, effective: np.ndarray, item: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Which `offered` counts the master and the novice get, by Dirichlet-multinomial evidence."""

    def log_rising(start: np.ndarray, steps: np.ndarray) -> np.ndarray:
        log_gamma = scipy.special.gammaln
        return np.sum(log_gamma(start + steps + _TINY) - log_gamma(start + _TINY), axis=-1)

    firsts = np.flatnonzero(np.diff(item, prepend=-1))
    totals = (np.add.reduceat(counts, firsts, axis=-1) for counts in (offered, effective))
    evidence = log_rising(offered, effective) - log_rising(*totals)
    return np.argmax(evidence + random.gumbel(size=evidence.shape), axis=0)


def _draw_table(
    tables: Tables,
    counts: np.ndarray,
    weight: np.ndarray,
    ends: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """A table whose master and novice have the probabilities `ends`."""
    mixed, parameters = interpolate(weight, *ends), tables.updated(counts)
    parameters[:, :-1] += LINE_WEIGHT * mixed
    table = tables.draw(parameters, random)
    table[:, :-1] = np.where((weight > 0) & (weight < 1), table[:, :-1], mixed)
    return table


def tempered(
    posterior: np.ndarray,
    responses_an_item: float,
    prefilled: float,
    vagueness: float,
    trust: float,
) -> np.ndarray:
    """The probabilities with the likelihood weakened, for two faults that sampling cannot see.

    A `prefilled` prior comes from the responses that it then scores. A vague or mistaken one is
    off in the same way on every item, and those errors add up. The three shares run from 0 to 1.
    With n responses an item, p becomes p^t mean(p)^(1 - t), normalised, for t = n / (n + doubt).
    """
    off = max(GUESSED * vagueness, MISTAKEN * (1 - trust) * responses_an_item**0.5)
    doubt = TWICE_USED * prefilled + off * (1 - prefilled)
    power = responses_an_item / (responses_an_item + doubt)
    weakened = posterior**power * posterior.mean(axis=0) ** (1 - power)
    return weakened / weakened.sum(axis=1, keepdims=True)
