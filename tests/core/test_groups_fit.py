"""Groups, predictors and weights in `core.fit`: against mirt, a naive twin and planted truths."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from itemlens.core.irt.groups.split import Split

from benchmarks.populations import answers, load
from itemlens import core
from tests.reference import reference, responses, table

MIRT = reference("populations")
RISING = [name for name, model in core.IRT_MODELS.items() if not model.peaked]


@pytest.fixture(scope="module")
def bfi():
    frame = table("psychtools_bfi")
    frame = frame[frame["item"].str.startswith("N")]
    return core.Responses.from_long(frame.assign(cov_weight=1 + frame["id"].astype(int) % 3))


def agrees(fit, entry):
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(entry["log_likelihood"], abs=0.005)
    rows = pd.DataFrame(entry["parameters"]["values"], entry["parameters"]["rows"])
    own = fit.parameters.loc[rows.index]
    assert own["slope"].to_numpy() == pytest.approx(rows[0], abs=0.002)
    assert own.filter(like="intercept").iloc[:, -1].to_numpy() == pytest.approx(
        rows.iloc[:, -1], abs=0.002
    )


@pytest.mark.parametrize("name", ["bfi_groups", "verbagg_groups"])
def test_groups_agree_with_mirt(name, bfi):
    r, model = (bfi, "graded") if name == "bfi_groups" else (responses("verbagg_lme4"), "gpcm")
    fit, entry = core.fit(r, model, group="cov_gender"), MIRT[name]
    agrees(fit, entry)
    assert (list(fit.groups["group"]), list(fit.groups["n"])) == (
        entry["groups"],
        entry["n_persons"],
    )
    assert list(fit.groups["mean"]) == pytest.approx(entry["means"], abs=0.001)
    assert list(fit.groups["sd"] ** 2) == pytest.approx(entry["variances"], abs=0.001)


def test_a_regression_agrees_with_mirt(bfi):
    fit, entry = (
        core.fit(bfi, "graded", predictors=["cov_gender", "cov_age"]),
        MIRT["bfi_regression"],
    )
    agrees(fit, entry)
    assert fit.n_parameters == entry["n_parameters"]
    assert list(fit.coefficients["term"]) == ["cov_gender: 2", "cov_age"]
    expected = np.ravel(entry["coefficients"]["values"][1:])
    assert list(fit.coefficients["estimate"]) == pytest.approx(expected, abs=1e-4)


def test_weights_agree_with_mirt(bfi):
    agrees(core.fit(bfi, "graded", weights="cov_weight"), MIRT["bfi_weighted"])


def sample(n=600, seed=0, width=2, **covariates):
    rng = np.random.default_rng(seed)
    group, age = np.arange(n) % 2, rng.integers(1950, 2000, n)
    theta = 0.5 * group + 0.02 * (age - 1975) + rng.normal(size=n) * (1 + 0.2 * group)
    return load(answers(rng, theta, 8, width), cov_g=group, cov_born=age, **covariates)


@pytest.mark.parametrize("model", RISING)
def test_every_rising_model_has_scores_on_the_groups_scale(model):
    frame = table(
        "psychtools_ability_nom" if core.MODELS[model].reads_options else "psychtools_ability"
    )
    frame = frame[frame["id"].astype(int) % 2 == 0]
    total = frame.groupby("id")["resp"].transform("sum")
    r = core.Responses.from_long(frame.assign(cov_g=total + frame["id"].astype(int) % 13 > 13))
    fit = core.fit(r, model, group="cov_g")
    assert fit.converged
    assert fit.groups["mean"][1] > 8 * fit.groups["mean_se"][1] > 0
    # At the maximum, a group's posteriors average to its distribution.
    scores = fit.scores[: fit.n_persons].groupby(
        fit.responses.person_covariates["cov_g"].to_numpy()
    )
    variance = scores["theta"].var(ddof=0) + scores["se"].agg(lambda se: np.mean(se**2))
    assert list(scores["theta"].mean() / fit.sd) == pytest.approx(fit.groups["mean"], abs=0.02)
    assert list(variance**0.5 / fit.sd) == pytest.approx(fit.groups["sd"], abs=0.04)


@pytest.mark.parametrize(("model", "width"), [("rasch", 2), ("graded", 3), ("rsm", 3)])
def test_the_information_is_the_gradients_own_slope(model, width):
    r = sample(width=width, cov_w=1 + np.arange(600) % 3)
    fit = core.fit(r, model, group="cov_g", predictors="cov_born", weights="cov_w")
    split = Split(fit._estimate.inner)
    nudges = 1e-5 * np.eye(split.size)
    naive = np.array([split.at(-h).gradient - split.at(h).gradient for h in nudges]) / 2e-5
    size = np.sqrt(naive.diagonal())
    assert np.abs((split.at_fit.information - naive) / size / size[:, None]).max() < 0.005


@pytest.mark.parametrize("model", ["rasch", "2pl"])
def test_item_errors_are_the_ordinary_ones_for_one_group(model):
    r = sample(cov_w=1)
    plain, weighted = core.fit(r, model).standard_errors(), core.fit(r, model, weights="cov_w")
    split = weighted._estimate.split
    split.at_fit = replace(split.at_fit, meat=None)
    own = weighted.standard_errors()
    pd.testing.assert_frame_equal(own.items, plain.items, rtol=0.005, atol=1e-4)
    assert own.latent_variance_se == pytest.approx(plain.latent_variance_se, 0.005, nan_ok=True)


def test_errors_ignore_the_unit_of_weights_and_copies_within_a_cluster():
    one, many = (core.fit(sample(cov_w=w), "2pl", group="cov_g", weights="cov_w") for w in (1, 900))
    pd.testing.assert_frame_equal(one.groups, many.groups, rtol=1e-4)
    r = sample()
    thrice = pd.concat([r.wide.join(r.person_covariates).assign(cluster_id=range(600))] * 3)
    copies = core.Responses.from_wide(thrice.reset_index(drop=True))
    se = [
        core.fit(copies, "2pl", group="cov_g", cluster=c).groups["mean_se"][1]
        for c in ("cluster_id", None)
    ]
    assert se[0] == pytest.approx(one.groups["mean_se"][1], 0.001)
    assert se[1] == pytest.approx(se[0] / 3**0.5, 0.05)


def test_plausible_values_have_the_groups_spread_and_follow_the_seed():
    fit = core.fit(sample(), "2pl", group="cov_g")
    drawn = fit.plausible_values(draws=60)
    by_group = [drawn.iloc[g::2, 1:].to_numpy() for g in (0, 1)]
    assert [each.mean() for each in by_group] == pytest.approx(fit.groups["mean"], abs=0.015)
    assert [each.std() for each in by_group] == pytest.approx(fit.groups["sd"], abs=0.015)
    assert drawn.equals(fit.plausible_values(60))
    assert not drawn.equals(fit.plausible_values(60, seed=1))


@pytest.mark.parametrize("seed", [1, 3, 5])
def test_a_group_with_no_spread_and_one_far_away_are_fitted(seed):
    rng, group = np.random.default_rng(seed), np.arange(1800) % 3
    theta = np.choose(group, [rng.normal(size=1800), 0.3, 3 + rng.normal(size=1800)])
    fit = core.fit(load(answers(rng, theta, 20, 4), cov_g=group), "graded", group="cov_g")
    assert fit.converged and fit.steps < 60
    assert not fit.weak_priors
    assert list(fit.groups["mean"]) == pytest.approx([0, 0.3, 3], abs=0.2)
    assert list(fit.groups["sd"]) == pytest.approx([1, 0.1, 1], abs=0.12)


def test_people_who_cannot_be_placed_are_left_out_and_listed():
    group = np.array(["a", "b"] * 300, object)
    group[:4], group[4:7] = "rare", None
    fit = core.fit(sample(cov_kind=group), "2pl", group="cov_kind")
    assert (list(fit.groups["n"]), fit.scores["theta"].isna().sum()) == ([296, 297], 7)
    assert "People in a group too small: 4 (rare)" in str(fit.ledger)
    assert "People with no cov_kind: 3" in str(fit.ledger)
    within = core.fit(sample(cluster_id=np.arange(600) % 2), "2pl", group="cov_g")
    assert "Clusters ignored" in str(within.ledger)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"group": "cov_rare"}, "two groups of 10 people: False has 597 and True has 3"),
        ({"group": "cov_town"}, "300 different values"),
        ({"predictors": ["cov_town"]}, "300 different values"),
        ({"predictors": ["cov_born", "cov_age"]}, "collinear: cov_age follows from cov_born"),
        ({"group": "cov_g", "predictors": ["cov_g"]}, "follows from the groups"),
        ({"predictors": ["cov_one"]}, "same for everyone"),
        ({"weights": "cov_town"}, "numbers from zero up"),
        ({"weights": "cov_rare01"}, "nearly all the weight"),
        ({"group": "cov_gender"}, "no covariate of people called cov_gender"),
        ({"group": "cov_g", "cluster": "school"}, "no covariate of people called school"),
        ({"group": "cov_g", "factors": 2}, "one factor"),
        ({"group": "cov_g", "model": "ideal"}, "rises with the trait"),
    ],
)
def test_what_cannot_be_fitted_says_why(keywords, message):
    n, born = np.arange(600), sample().person_covariates["cov_born"].astype(int).to_numpy()
    r = sample(
        cov_rare=n < 3,
        cov_rare01=1 * (n < 3),
        cov_town=[f"t{k // 2}" for k in n],
        cov_age=2020 - born,
        cov_one=1,
    )
    with pytest.raises(core.ItemLensError, match=message):
        core.fit(r, **{"model": "2pl"} | keywords)


def test_diagnostics_take_a_fit_with_groups():
    fit = core.fit(sample(), "2pl", group="cov_g")
    theta, weights = fit.quadrature
    assert theta @ weights == pytest.approx(fit.abilities.mean(), abs=1e-4)
    assert np.hstack(list(fit.posteriors(replace(fit.design)))).T @ theta == pytest.approx(
        fit.abilities
    )
    assert core.item_fit(fit).items["item"].nunique() == 8
