"""Seeded simulations that show what reliability does and does not mean."""

from dataclasses import dataclass
from itertools import product
from string import ascii_uppercase

import numpy as np
import pandas as pd

from .classical.alpha import alpha_from_sums, alpha_of, spearman_brown
from .errors import DataError
from .significance import correlation_interval, ratio

GRID_VARIANCES = (3, 5, 10, 15, 25, 40)
COVARIATE_MEAN, COVARIATE_SD = 5, 0.5
INTERCEPT, RESIDUAL_SD = 10, 10


@dataclass(frozen=True)
class CoinTests:
    """KR-20 of each simulated test, and the ``reliability`` that the coins imply."""

    reliability: float
    tests: pd.DataFrame

    @property
    def summary(self) -> pd.Series:
        return self.tests.alpha.agg(["mean", "std", "min", "max"])


def simulate_coins(
    persons: int = 200, items: int = 20, spread: float = 0.0, tests: int = 60, seed: int = 0
) -> CoinTests:
    """Each person tosses their own coin once per item; its bias is uniform on 0.5 +/- spread.

    The bias is the true score. One toss has reliability var(bias) / 0.25 = 4 spread^2 / 3, and the
    test's follows by Spearman-Brown.
    """
    _check_range(persons=(persons, 2, 10_000), items=(items, 2, 500), spread=(spread, 0, 0.5))
    _check_range(tests=(tests, 1, 1000))
    rng = np.random.default_rng(seed)
    alphas = []
    for _ in range(tests):
        bias = rng.uniform(0.5 - spread, 0.5 + spread, (persons, 1))
        alphas.append(_kr20(rng.random((persons, items)) < bias))
    return CoinTests(
        reliability=float(spearman_brown(4 * spread**2 / 3, items)),
        tests=pd.DataFrame({"test": np.arange(1, tests + 1), "alpha": alphas}),
    )


def simulate_recipe(
    true_variance: float = 10,
    error_variance: float = 3,
    persons: int = 500,
    items: int = 50,
    seed: int = 0,
) -> pd.Series:
    """Draw each total as T + E, then hand out that many right answers, easier items more often.

    Totals centre on half the items, and are rounded and kept within range. Returns the two
    variances, the ``reliability`` they build in, the share of the totals' variance that is true in
    this ``sample``, ``kr20``, and its two ingredients, ``item_variances`` and ``total_variance``.
    """
    _check_range(true_variance=(true_variance, 0, 1000), error_variance=(error_variance, 0, 1000))
    _check_range(persons=(persons, 2, 100_000), items=(items, 2, 500))
    rng = np.random.default_rng(seed)
    true = rng.normal(items / 2, np.sqrt(true_variance), persons)
    error = rng.normal(0, np.sqrt(error_variance), persons)
    totals = np.clip(np.rint(true + error), 0, items).astype(int)
    # The first X finishers of an exponential race are a weighted sample without replacement.
    times = rng.standard_exponential((persons, items)) / np.linspace(1, 3, items)
    cutoffs = np.pad(np.sort(times), [(0, 0), (1, 0)], constant_values=-1)
    correct = times <= cutoffs[np.arange(persons), totals, None]
    return pd.Series(
        {
            "true_variance": true_variance,
            "error_variance": error_variance,
            "reliability": float(ratio(true_variance, true_variance + error_variance)),
            "sample": float(ratio(true.var(), true.var() + error.var())),
            "kr20": _kr20(correct),
            "item_variances": correct.var(0, ddof=1).sum(),
            "total_variance": totals.var(ddof=1),
        }
    )


def recipe_grid(persons: int = 500, items: int = 50, seed: int = 0) -> pd.DataFrame:
    """One run of the recipe for each pair of true and error variances from 3 to 40."""
    settings = list(product(GRID_VARIANCES, repeat=2))
    seeds = np.random.default_rng(seed).integers(2**32, size=len(settings)).tolist()
    return pd.DataFrame(
        simulate_recipe(true, error, persons, items, own)
        for (true, error), own in zip(settings, seeds, strict=True)
    )


@dataclass(frozen=True)
class Attenuation:
    """A covariate against the ``true`` score, ``one`` measure of it, and the ``mean`` of several.

    ``correlations`` is indexed by those three, with r, its 95% interval and the regression line.
    ``by_count`` has r for the mean of the first 1, 2, ... measures. ``alpha`` is of all of them.
    """

    people: pd.DataFrame
    correlations: pd.DataFrame
    by_count: pd.DataFrame
    alpha: float


def attenuation(covariate: np.ndarray, true: np.ndarray, measures: np.ndarray) -> Attenuation:
    """Correlate a covariate (people,) with true scores and with measures (people, measures).

    The ``expected`` correlation is the true one times the root of the reliability (Spearman, 1904).
    """
    counts = np.arange(1, measures.shape[1] + 1)
    running = measures.cumsum(1) / counts
    scores = pd.DataFrame({"true": true, "one": running[:, 0], "mean": running[:, -1]})
    r = np.corrcoef(covariate, np.column_stack([true, running]), rowvar=False)[0, 1:]
    low, high = correlation_interval(r, len(true))
    table = pd.DataFrame({"r": r, "low": low, "high": high})
    slope, intercept = np.polyfit(covariate, scores, 1)
    single = true.var() / (true.var() + (measures - true[:, None]).var())
    expected = r[0] * np.sqrt(spearman_brown(single, counts))
    return Attenuation(
        people=scores.assign(covariate=covariate),
        correlations=table.iloc[[0, 1, -1]]
        .set_axis(scores.columns)
        .assign(intercept=intercept, slope=slope),
        by_count=table[1:].assign(expected=expected).rename_axis("measures").reset_index(),
        alpha=alpha_of(np.atleast_2d(np.cov(measures, rowvar=False))),
    )


def simulate_attenuation(
    persons: int = 250, error_sd: float = 15, measures: int = 5, slope: float = 7, seed: int = 0
) -> Attenuation:
    """The covariate is N(5, 0.5^2), and the true score 10 + slope x covariate + N(0, 10^2)."""
    _check_range(persons=(persons, 4, 100_000), error_sd=(error_sd, 0, 1000))
    _check_range(measures=(measures, 1, 100), slope=(slope, -1000, 1000))
    rng = np.random.default_rng(seed)
    covariate = rng.normal(COVARIATE_MEAN, COVARIATE_SD, persons)
    true = rng.normal(INTERCEPT + slope * covariate, RESIDUAL_SD)
    # Drawn a measure at a time, so asking for one more leaves the others as they were.
    errors = rng.normal(0, error_sd, (measures, persons)).T
    return attenuation(covariate, true, true[:, None] + errors)


def simulate_unfolding(persons: int = 600, items: int = 10, seed: int = 0) -> pd.DataFrame:
    """A long 0/1 table in which people agree with the statements near their own position.

    P(agree) = exp(-(a (theta - location))^2 / 2), with theta standard normal, a from 0.9 to 1.3,
    and locations evenly spaced from -2 to 2. Letters are dealt to the statements at random, so
    the names do not give the order away; ``itemcov_location`` does.
    """
    _check_range(persons=(persons, 1, 1_000_000), items=(items, 1, len(ascii_uppercase)))
    rng = np.random.default_rng(seed)
    location = rng.permutation(np.linspace(-2, 2, items)).round(2)
    distance = rng.uniform(0.9, 1.3, items) * (rng.normal(size=(persons, 1)) - location)
    agrees = rng.random(distance.shape) < np.exp(-(distance**2) / 2)
    return pd.DataFrame(
        {
            "id": np.repeat(np.arange(1, persons + 1), items),
            "item": np.tile([f"statement_{letter}" for letter in ascii_uppercase[:items]], persons),
            "resp": agrees.ravel().astype(int),
            "itemcov_location": np.tile(location, persons),
        }
    )


def simulate_trial(classes: int = 40, size: int = 20, seed: int = 2) -> pd.DataFrame:
    """A long 0/1 table from a trial in which half the classes are treated between two waves.

    Ability has SD 1 at the start, a tenth of its variance between classes. Everyone gains 0.3, and
    the treated 0.35 more. The 18 items follow the 2PL; the treatment also makes `q05` and `q12`
    easier by one logit. Low scorers are likelier to miss the second wave.
    """
    _check_range(classes=(classes, 2, 10_000), size=(size, 1, 1_000))
    rng, n, items = np.random.default_rng(seed), classes * size, 18
    cluster = np.repeat(np.arange(classes), size)
    treat = cluster % 2
    before = np.sqrt(0.1) * rng.normal(size=classes)[cluster] + np.sqrt(0.9) * rng.normal(size=n)
    after = 0.3 + 0.35 * treat + 0.8 * before + 0.6 * rng.normal(size=n)
    slope, difficulty = rng.uniform(0.9, 1.8, items), rng.permutation(np.linspace(-1.4, 1.8, items))
    taught = np.isin(np.arange(1, items + 1), (5, 12)) * treat[:, None]
    people = pd.DataFrame({"id": np.arange(1, n + 1), "treat": treat, "cluster_id": cluster + 1})
    waves, stays = [], np.ones(n, bool)
    for wave, theta, bonus in (("pre", before, 0), ("post", after, taught)):
        right = rng.logistic(size=(n, items)) < slope * (theta[:, None] - difficulty) + bonus
        answers = pd.DataFrame(right.astype(int), columns=[f"q{j + 1:02}" for j in range(items)])
        rows = people.assign(wave=wave).join(answers)[stays]
        waves.append(rows.melt([*people, "wave"], var_name="item", value_name="resp"))
        stays = rng.random(n) < 0.72 + 0.26 * right.mean(axis=1)
    columns = ["id", "item", "resp", "wave", "treat", "cluster_id"]
    return pd.concat(waves, ignore_index=True)[columns]


def _check_range(**settings: tuple[float, float, float]) -> None:
    for name, (value, lowest, highest) in settings.items():
        if not lowest <= value <= highest:
            raise DataError(f"{name} must be between {lowest:,} and {highest:,}, not {value}.")


def _kr20(correct: np.ndarray) -> float:
    """Alpha of a complete true-or-false array (people, items)."""
    p = correct.mean(0)
    return float(alpha_from_sums(len(p), correct.sum(1).var(), p @ (1 - p)))
