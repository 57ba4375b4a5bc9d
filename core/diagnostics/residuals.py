"""Infit and outfit at each person's EAP, and the fit of each person's whole pattern."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import scipy

from ..arrays import Floats, Progress
from ..irt.fit import Fit
from ..ledger import Ledger
from ..mean_squares import mean_squares, residual_terms
from ..significance import ratio, root
from .cells import sum_by_item, sum_by_person
from .scores import by_rank, category_ranks

FEWEST_RESPONSES = 5
LEVEL = 0.01
ERRATIC_INFIT_Z = 3.09
_SMALLEST_PROBABILITY = 1e-30


@dataclass(frozen=True, eq=False)
class PersonFit:
    """`persons` has id, theta, responses, the mean squares, lz, lz_star, p and misfits.

    A pattern misfits where p is under 0.01, or where infit's z is over 3.09: lz is blind to someone
    who jumps between the ends of a rating scale. About one in a hundred misfits by chance.
    `distribution` counts the people in bins of lz_star, beside a standard normal's counts.
    """

    persons: pd.DataFrame
    n_tested: int
    n_misfitting: int
    distribution: pd.DataFrame
    ledger: Ledger


def item_mean_squares(fit: Fit, progress: Progress = None) -> dict[str, Floats]:
    """Each item's infit and outfit over its observed responses; options count as right or wrong.

    R: `mirt::itemfit(fit_stats = "infit")`, which also raises each variance to at least 0.0032.
    """
    return mean_squares(sum_by_item(fit, partial(_residual_terms, fit), progress))


def person_fit(fit: Fit, progress: Progress = None) -> PersonFit:
    """How unlikely each person's observed responses are, given their ability.

    lz is the pattern's standardised log-likelihood at the EAP (Drasgow, Levine and Williams,
    1985). lz_star first regresses out the part that estimating ability absorbs, the derivative of
    the log-likelihood (Snijders, 2001). It is skewed, so p is the lower tail of the Pearson III
    curve with its first three moments. R: `mirt::personfit`, whose Zh is lz.
    """

    def terms(theta: Floats) -> Floats:
        return np.concatenate([_residual_terms(fit, theta), _likelihood_terms(fit, theta)])

    residuals, moments = np.split(sum_by_person(fit, terms, progress), [6])
    squares, responses = mean_squares(residuals), fit.design.answered
    lz, lz_star, p = np.where(responses >= FEWEST_RESPONSES, _standardise(*moments), np.nan)
    misfits = np.isfinite(p) & ((p < LEVEL) | (squares["infit_z"] > ERRATIC_INFIT_Z))
    persons = fit.scores.iloc[: fit.n_persons][["id", "theta"]].assign(
        responses=responses, **squares, lz=lz, lz_star=lz_star, p=p, misfits=misfits
    )
    tested = lz_star[np.isfinite(p)]
    ledger = fit.ledger.add(
        "People whose pattern was not tested",
        fit.n_persons - len(tested),
        f"It takes {FEWEST_RESPONSES} responses, to items that differ from each other.",
    )
    return PersonFit(persons, len(tested), int(misfits.sum()), _distribution(tested), ledger)


def _residual_terms(fit: Fit, theta: Floats) -> Floats:
    ranks = category_ranks(fit)
    shape = (*ranks.shape, len(theta))
    p = by_rank(fit, fit.probabilities(theta)).transpose(1, 0, 2)
    each = np.broadcast_to(p[:, :, None], (len(p), *shape)).reshape(len(p), -1)
    return residual_terms(np.repeat(ranks, len(theta)), each).reshape(-1, *shape)


def _likelihood_terms(fit: Fit, theta: Floats) -> Floats:
    """A category's log-probability w and its derivative r, centred, and their moments."""
    step = 1e-4 * fit.sd
    low, p, high = (
        np.maximum(fit.probabilities(theta + nudge), _SMALLEST_PROBABILITY)
        for nudge in (-step, 0, step)
    )
    w, r = (x - (p * x).sum(1, keepdims=True) for x in (np.log(p), np.log(high / low) / 2e-4))
    ww, wr, rr = p * w * w, p * w * r, p * r * r
    products = (ww, wr, rr, ww * w, ww * r, rr * w, rr * r)
    moments = (np.broadcast_to(x.sum(1, keepdims=True), p.shape) for x in products)
    return np.stack([w, r, *moments])


def _standardise(*sums: Floats) -> Floats:
    """lz = w / SD(w), lz* = (w - c r) / SD(w - c r) with c = cov(w, r) / var(r), and p."""
    w, r, ww, wr, rr, www, wwr, wrr, rrr = sums
    c = wr / np.maximum(rr, 1e-12)
    variance = ww - c * wr
    sd = root(np.where(variance > 1e-3 * ww, variance, np.nan))
    z = ratio(w - c * r, sd)
    skew = ratio(www - 3 * c * wwr + 3 * c**2 * wrr - c**3 * rrr, sd**3)
    shape = 4 / np.clip(skew, -1e3, -0.02) ** 2
    p = scipy.special.gammaincc(shape, np.maximum(shape - z * np.sqrt(shape), 0))
    return np.stack([ratio(w, root(ww)), z, p])


def _distribution(lz_star: Floats) -> pd.DataFrame:
    edges = np.arange(-6, 4.01, 0.25)
    people = np.histogram(np.clip(lz_star, edges[0], edges[-1]), edges)[0]
    expected = len(lz_star) * np.diff(scipy.special.ndtr(edges))
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "people": people, "normal": expected})
