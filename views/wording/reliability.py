"""What the Reliability page says, and the tables it shows."""

from math import isnan

import numpy as np
import pandas as pd

from ... import core
from ...core.errors import listed
from ..text import agreeing, count, interval, number, percent
from .findings import keyed_alpha
from .terms import Terms

METHOD = r"""
**Alpha** is $\frac{k}{k-1}\left(1 - \frac{\sum \sigma_i^2}{\sigma_X^2}\right)$ for $k$ items
(Cronbach, 1951); with 0/1 items it is KR-20. It is a lower bound on reliability if the items'
errors are uncorrelated. Covariances are taken pair by pair, constant items are left out, and
nothing is rekeyed unless you ask. The figures are those of `psych::alpha`. The interval in the
headline is Feldt's (1965). The SEM is $\sigma_X \sqrt{1 - \alpha}$.

**Omega total** comes from one common factor, fitted by minimum residuals. **Split halves**, Hoyt's
analysis of variance, Guttman's lambdas and sum scores use the people who answered every item.

**The suggested key** follows the signs of the first principal component and reverses the smaller
side. An item whose correlation with the keyed rest is under 0.1, or not significant, cannot be
keyed and stays as recorded.

**Parallel analysis** (Horn, 1965) counts the leading eigenvalues above the 95th percentile of those
from independent items.
"""

COLUMNS = {
    "raw_r": "Item-total r",
    "std_r": "Standardised r",
    "r_cor": "Corrected r",
    "signal_noise": "S/N",
    "var_r": "Variance of r",
    "noise_mean": "Noise, mean",
    "noise_95": "Noise, 95th percentile",
    "testlet": "Group",
    "within": "Mean r within",
    "between": "Mean r with others",
}
EXPLANATIONS = {
    "Alpha": "Cronbach's alpha, which is KR-20 for right-or-wrong items.",
    "Standardised": "Alpha if every item had the same variance.",
    "G6": "Guttman's lambda 6, from how well the other items predict each item.",
    "Average r": "The mean correlation between two items.",
    "SEM": "The standard error of measurement, in points of the sum score.",
}


def headline(result: core.Reliability, total: core.Total) -> tuple[str, str]:
    """The answer, and a quieter line. Alpha is read only where the total means something."""
    if isnan(result.alpha):
        return "Alpha is undefined for this table.", result.undefined["alpha"]
    bounds = interval(*result.feldt)
    basis = f"{count(result.n_items, 'item')} and {count(result.n_persons, 'person')}"
    if keyed := keyed_alpha(result.alpha, total.key):
        return keyed, f"As recorded: {bounds}, from {basis}."
    meaning = "" if total.problem else f": {_meaning(result.alpha, result.feldt[1])}"
    if result.alpha > 0 and total.found and total.found.verdict == "testlets":
        meaning = ", which may be too high, since the items come in testlets"
    return f"Alpha is {number(result.alpha)} ({bounds}){meaning}.", f"From {basis}."


def _meaning(alpha: float, upper_bound: float) -> str:
    if upper_bound < 0:
        return "on average the items run against each other"
    bands = {
        0.9: "the sum score is precise enough to tell individuals apart",
        0.8: "the sum score ranks people well",
        0.7: "the sum score serves for comparing groups, less so for individuals",
    }
    return next(
        (meaning for floor, meaning in bands.items() if round(alpha, 2) >= floor),
        "much of the sum score may be noise",
    )


def figures(result: core.Reliability) -> dict[str, str]:
    values = result.alpha, result.standardised, result.g6, result.average_r, result.sem
    return dict(zip(EXPLANATIONS, map(number, values), strict=True))


def reasons(result: core.Reliability) -> list[str]:
    """Why figures other than alpha are missing."""
    said = result.undefined.get("alpha")
    return [why for why in dict.fromkeys(result.undefined.values()) if why != said]


def summary(result: core.Reliability) -> pd.DataFrame:
    """The scale's statistics, a row each."""
    rows = [
        ("Alpha, with Feldt's interval", result.alpha, *result.feldt),
        ("Alpha, with the normal interval", result.alpha, *result.normal),
        ("Standard error of alpha", result.se),
        ("Standardised alpha", result.standardised),
        ("G6", result.g6),
        ("Average correlation", result.average_r),
        ("Median correlation", result.median_r),
        ("Signal to noise", result.signal_noise),
        ("Mean of people's mean responses", result.mean),
        ("SD of people's mean responses", result.sd),
    ]
    return pd.DataFrame(rows, columns=["Statistic", "Value", "low", "high"])


def key_sentence(key: core.SuggestedKey) -> tuple[str, str]:
    text, detail = "No item should be reversed.", ""
    if key.reverse:
        named, alphas = listed(key.reverse, 12), (key.alpha_before, key.alpha_after)
        text = f"Reversing {named} takes alpha from {' to '.join(map(number, alphas))}."
        if isnan(sum(alphas)):
            text = f"{named} should be reversed."
            text += f" Alpha is then {number(key.alpha_after)}." * (not isnan(key.alpha_after))
    if key.undecided:
        subject = agreeing(key.undecided, "stays", "stay")
        detail = f"{subject} as recorded, because the data do not show which way to key"
        detail += " it." if len(key.undecided) == 1 else " them."
    return text, detail


def splits_sentence(halves: core.SplitHalves) -> str:
    spread = halves.spread
    which = "all possible splits" if halves.exhaustive else f"{len(halves.splits):,} random splits"
    return (
        f"Odd against even items gives {number(halves.spearman_brown)} by Spearman-Brown, and "
        f"{number(halves.rulon)} by Rulon's formula, which lets the halves' variances differ. Over "
        f"{which}, 95% of Rulon's coefficients lie between {number(spread.low)} and "
        f"{number(spread.high)}; the worst is {number(spread.lowest)} and the best "
        f"{number(spread.highest)}. {complete_cases(halves.n)}"
    )


def complete_cases(n: int) -> str:
    return f"This uses the {count(n, 'person')} who answered every item."


def estimates(halves: core.SplitHalves) -> pd.DataFrame:
    rows = {
        "Odd-even correlation": halves.r,
        "Odd-even Spearman-Brown": halves.spearman_brown,
        "Odd-even Rulon": halves.rulon,
        "Hoyt": halves.hoyt,
    }
    notes = {3: " (alpha)", 4: " (best split)"}
    rows |= {f"Guttman's lambda {i}{notes.get(i, '')}": v for i, v in halves.lambdas.items()}
    return pd.DataFrame({"Estimate": list(rows), "Value": list(rows.values())})


def omega_sentence(factor: core.OneFactor) -> str:
    if not factor.omega >= 0:
        return "Omega total is undefined, because the items cancel each other in the sum."
    caveat = " A loading ran into its bound of 1, so treat it with care." if factor.heywood else ""
    return f"Omega total, from one common factor, is {number(factor.omega)}.{caveat}"


def length_sentence(result: core.Reliability) -> str:
    if not 1e-6 < result.alpha < 1:
        raise core.Unsuitable("Projecting to another length needs an alpha between 0 and 1.")
    few, more, most = (number(result.items_needed(target), 0) for target in (0.7, 0.8, 0.9))
    return f"A reliability of 0.7 takes {few} such items, 0.8 takes {more} and 0.9 takes {most}."


def scree_sentence(scree: core.Scree) -> tuple[str, str]:
    first, second = map(number, scree.eigenvalues.eigenvalue[:2])
    found = {0: "No component stands", 1: "One component stands"}.get(
        scree.dimensions, f"{scree.dimensions} components stand"
    )
    caveat = " There are often more components than scales." * (scree.dimensions > 1)
    return f"{found} above noise.", f"The first two eigenvalues are {first} and {second}.{caveat}"


def correlations_sentence(result: core.Reliability) -> str:
    matrix = result.correlations
    pairs = matrix.where(np.tri(len(matrix), k=-1, dtype=bool).T).stack().dropna()
    if pairs.empty:
        return "No two items have a correlation."
    low, high = (f"{number(pairs[at])} ({listed(at)})" for at in (pairs.idxmin(), pairs.idxmax()))
    span = f"from {low} to {high}" if len(pairs) > 1 else high
    return f"The items correlate {span}."


def testlet_sentence(testlets: core.Testlets) -> tuple[str, str]:
    drop = testlets.alpha - testlets.alpha_testlets
    text = (
        f"Items with the same {testlets.column} correlate {number(testlets.within)} on average, "
        f"and other pairs {number(testlets.between)}."
    )
    if isnan(drop):
        return text, ""
    # Alpha over a few groups of unequal size falls even when they share nothing.
    if drop <= 0.01 or testlets.within - testlets.between < 0.03:
        return text, "What the groups share does not inflate alpha."
    return text, (
        f"With each group scored as one item, alpha is {number(testlets.alpha_testlets)} instead "
        f"of {number(testlets.alpha)}. Alpha over items counts what a group shares as true score."
    )


def pairs_sentence(factor: core.OneFactor) -> str:
    if factor.dependent_pairs.empty:
        return "No pair of items clearly correlates above 0.2 once the common factor is taken out."
    pairs = count(len(factor.dependent_pairs), "pair")
    return (
        f"With the common factor taken out, the correlation stays above 0.2 for {pairs} of items."
    )


def halves_sentence(halves: core.EasyAndHard, terms: Terms) -> tuple[str, str]:
    return (
        f"The same people average {number(halves.mean_easy)} on the {terms.easy} half of the "
        f"items and {number(halves.mean_hard)} on the {terms.hard} half, so a sum score means "
        "little until you know the items.",
        f"{percent(halves.higher_on_easy)} score higher on the "
        f"{count(len(halves.easy), f'{terms.easy} item')}. {complete_cases(halves.n)}",
    )


def scores_sentence(scores: core.SumScores) -> tuple[str, str]:
    lowest, highest, top = (
        f"{x:,.6g}" for x in (scores.lowest, scores.highest, scores.possible[1])
    )
    return (
        f"Sum scores run from {lowest} to {highest} out of {top}, with mean {number(scores.mean)} "
        f"and SD {number(scores.sd)}.",
        f"{percent(scores.floor)} are at the floor and {percent(scores.ceiling)} at the ceiling. "
        f"{complete_cases(scores.n)}",
    )
