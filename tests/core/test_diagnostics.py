"""The diagnostics against slow, obvious twins, and on tables whose faults are known."""

import itertools
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from itemlens.core import IRT_MODELS
from itemlens.core.diagnostics import q3, s_x2
from itemlens.core.diagnostics.booklets import whole_test
from itemlens.core.diagnostics.scores import category_ranks, person_sums
from numpy.testing import assert_allclose
from scipy.special import expit

from benchmarks.simulate import simulate, true_abilities
from itemlens import core
from tests.reference import responses


def fit_frame(frame, model):
    return core.fit(core.Responses.from_long(frame), model)


@cache
def simulated(model, persons=1000, items=20, density=1.0):
    return fit_frame(simulate(model, persons, items, 4, seed=5, density=density), model)


def each_response(fit):
    """A row for each response, with the model evaluated at that person's own EAP."""
    design, ranks = fit.design, category_ranks(fit)
    person, item = fit.responses.person, design.item.astype(int)
    theta, cell = fit.scores["theta"].to_numpy(), np.arange(len(item))
    low, p, high = (fit.probabilities(theta + h)[item, :, person] for h in (-1e-5, 0, 1e-5))
    expected = (p * ranks[item]).sum(1)
    w, r = np.log(p), np.log(high / low) / 2e-5
    w = w - (p * w).sum(1, keepdims=True)
    columns = {
        "residual": ranks[item, design.category] - expected,
        "variance": (p * ranks[item] ** 2).sum(1) - expected**2,
        "w": w[cell, design.category],
        "r": r[cell, design.category],
        "ww": (p * w * w).sum(1),
        "wr": (p * w * r).sum(1),
        "rr": (p * r * r).sum(1),
    }
    return pd.DataFrame({"person": person, "item": item} | columns)


DESIGNS = [
    ("3pl", 1000, 20, 1.0),
    ("gpcm", 900, 12, 0.7),
    ("nested", 700, 10, 0.9),
    ("ggum", 600, 8, 1.0),
]


@pytest.mark.parametrize("design", [*DESIGNS, ("2pl", 6000, 130, 0.075)])
def test_interpolated_sums_match_the_model_evaluated_for_each_response(design):
    fit = simulated(*design)
    cells = each_response(fit).eval("squared = residual ** 2").eval("z2 = squared / variance")
    by_item, by_person = cells.groupby("item"), cells.groupby("person")
    items, persons = core.item_fit(fit).items, core.person_fit(fit).persons
    for ours, groups in [(items, by_item), (persons, by_person)]:
        sums = groups.sum()
        assert_allclose(ours["infit"], sums["squared"] / sums["variance"], rtol=1e-3, atol=1e-4)
        assert_allclose(ours["outfit"], groups["z2"].mean(), rtol=1e-3, atol=1e-4)
    c, tested = sums["wr"] / sums["rr"], persons["lz_star"].notna()
    lz_star = (sums["w"] - c * sums["r"])[tested] / np.sqrt((sums["ww"] - c * sums["wr"])[tested])
    assert tested.mean() > 0.9
    assert_allclose(persons["lz_star"][tested], lz_star, atol=0.005)

    twin = cells.pivot(index="person", columns="item", values="residual").corr().to_numpy()
    pairs = core.local_dependence(fit).pairs
    assert_allclose(
        pairs["q3"], twin[pairs["item_a"].cat.codes, pairs["item_b"].cat.codes], atol=1e-4
    )


@pytest.mark.parametrize("model", ["graded", "nominal"])
def test_sum_score_tables_match_a_list_of_every_pattern(model):
    fit = fit_frame(simulate(model, 500, 5, 3, seed=2), model)
    theta, weights = fit.quadrature
    p, ranks = fit.probabilities(theta), category_ranks(fit)
    highest, every = ranks.max(1).sum(), np.arange(5)
    by_score, joint = np.zeros((highest + 1, len(theta))), np.zeros((5, highest + 1, 3))
    for pattern in itertools.product(range(3), repeat=5):
        chance, score = p[every, pattern].prod(0) * weights, ranks[every, pattern].sum()
        by_score[score] += chance
        joint[every, score, pattern] += chance.sum()
    table = core.score_table(fit).scores
    assert_allclose(table["theta"], by_score @ theta / by_score.sum(1), atol=1e-9)
    observed, expected = s_x2.score_tables(
        fit, whole_test(fit), person_sums(fit, category_ranks(fit))
    )
    inner = slice(ranks.max() + 1, -ranks.max() - 1)
    twin = joint / joint.sum(-1, keepdims=True) * table["people"].to_numpy()[:, None]
    assert_allclose(expected[:, inner], twin[:, inner], atol=1e-9)
    assert (observed.sum((1, 2)) == table["people"][1:-1].sum()).all()


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 6), st.floats(0.05, 20))
def test_merging_keeps_every_count_and_leaves_no_thin_cell_to_test(seed, width, scale):
    rng = np.random.default_rng(seed)
    expected = rng.gamma(0.4, scale, (4, 12, width))
    observed = rng.poisson(expected).astype(float)
    seen, due = s_x2.merge_scores(observed, expected)
    assert_allclose(
        [seen.sum((1, 2)), due.sum((1, 2))], [observed.sum((1, 2)), expected.sum((1, 2))]
    )
    tested = due[(due > 0).sum(-1) > 1]
    assert ((tested == 0) | (tested >= 1)).all()


@pytest.mark.parametrize("model", IRT_MODELS)
def test_a_table_that_follows_the_model_raises_few_flags(model):
    fit = simulated(model)
    items, persons = core.item_fit(fit).items, core.person_fit(fit)
    assert not (items["verdict"] == "misfits").any()
    assert items["s_x2"].sum() / items["df"].sum() == pytest.approx(1, abs=0.25)
    assert 0 < persons.n_misfitting < 0.02 * persons.n_tested
    assert persons.persons["lz_star"].std() == pytest.approx(1, abs=0.1)
    assert not core.local_dependence(fit).pairs["dependent"].any()
    observed = core.observed_curves(fit)
    points, curve = observed.means("i1"), core.fitted_curves(fit, "i1", categories=False)
    fitted = np.interp(points["theta"], curve["theta"], curve["value"])
    assert ((points["low"] <= fitted) & (fitted <= points["high"])).mean() > 0.75


@pytest.mark.parametrize(("items", "density"), [(20, 1.0), (60, 0.4)])
def test_an_item_that_is_not_monotone_is_the_one_that_misfits(items, density):
    frame = simulate("2pl", 3000, items, seed=3, density=density)
    theta, rows = true_abilities(3000, 3)[frame["id"].cat.codes], frame["item"] == "i4"
    draw = np.random.default_rng(0).random(len(frame))
    frame.loc[rows, "resp"] = (draw < expit(1.5 * theta**2 - 1.2))[rows].astype("int8")
    table = core.item_fit(fit_frame(frame, "2pl")).items
    assert list(table["item"][table["verdict"] == "misfits"]) == ["i4"]
    assert table["s_x2"].notna().all() == (density == 1)


def test_rare_options_do_not_make_s_x2_reject():
    rng = np.random.default_rng(3)
    frame = simulate("nested", 800, 20, 3, seed=3).astype({"text": str})
    rare = (frame["resp"] == 0) & (rng.random(len(frame)) < 0.04)
    frame.loc[rare, "text"] = rng.choice(list("uvwxyz"), rare.sum())
    table = core.item_fit(fit_frame(frame, "nested")).items
    # The parameters are not estimated from these tables, so the ratio averages 1.07 (SD 0.055).
    # Charging the rare options' parameters too would make it 1.44.
    assert 0.9 < table["s_x2"].sum() / table["df"].sum() < 1.25


def test_with_very_many_people_the_test_rejects_but_the_size_says_slight():
    table = core.item_fit(fit_frame(simulate("3pl", 100_000, 15, seed=4), "2pl")).items
    assert (table["p_holm"] < 0.05).sum() >= 5
    assert set(table["verdict"]) <= {"fits", "slight"}


def test_erratic_responders_and_a_copied_item_are_found():
    frame, rng = simulate("graded", 1500, 30, seed=6), np.random.default_rng(1)
    scores = frame["resp"].to_numpy().reshape(1500, 30).copy()
    copied = rng.random(1500) < 0.5
    scores[copied, 7] = scores[copied, 2]
    scores[:40] = rng.choice([0, 4], (40, 30))
    fit = fit_frame(frame.assign(resp=scores.ravel()), "graded")
    misfits = core.person_fit(fit).persons.set_index("id")["misfits"].sort_index()
    assert misfits[:40].mean() > 0.9 and misfits[40:].mean() < 0.02
    pairs = core.local_dependence(fit).pairs.query("dependent")
    assert pairs[["item_a", "item_b"]].to_numpy().tolist() == [["i3", "i8"]]


def test_people_who_guess_throughout_are_found():
    frame = simulate("2pl", 2000, 60, seed=7)
    scores = frame["resp"].to_numpy().reshape(2000, 60).copy()
    scores[:50] = np.random.default_rng(2).integers(2, size=(50, 60))
    result = core.person_fit(fit_frame(frame.assign(resp=scores.ravel()), "2pl"))
    p = result.persons.set_index("id")["p"].sort_index()
    assert (p[:50] < 0.01).mean() > 0.8 and (p[50:] < 0.01).mean() < 0.015


def test_information_is_the_textbook_formula_and_overlays_share_a_scale():
    fit = simulated("2pl")
    curves = core.information_curves(fit)
    a, d = (fit.items[name].to_numpy()[:, None] for name in ("slope", "intercept"))
    p = expit(a * curves.test["theta"].to_numpy() + d)
    assert_allclose(curves.by_item, a**2 * p * (1 - p), atol=1e-7)
    assert_allclose(curves.test["sem"], (a**2 * p * (1 - p)).sum(0) ** -0.5, rtol=1e-6)

    wide = responses("psychtools_ability")
    rasch, two = core.fit(wide, "rasch"), core.fit(wide, "2pl")
    assert rasch.latent_variance > 1.8
    own, laid = core.information_curves(two), core.information_curves(rasch, scale_of=two)
    assert_allclose(laid.test["information"][30:70], own.test["information"][30:70], rtol=0.2)
    assert_allclose(laid.by_item, rasch.latent_variance * core.information_curves(rasch).by_item)


def test_wrong_answers_add_the_variance_of_their_slopes():
    fit = simulated("nested")
    curves = core.information_curves(fit)
    p = fit.probabilities(curves.test["theta"].to_numpy())[:, 1:]
    slopes = fit.items.query("not key")["slope"].to_numpy().reshape(20, 3, 1)
    mean = (p * slopes).sum(1, keepdims=True) / p.sum(1, keepdims=True)
    assert_allclose(curves.test["wrong_answers"], (p * (slopes - mean) ** 2).sum((0, 1)), atol=1e-6)
    assert curves.wrong_answer_gain_below > curves.wrong_answer_gain > 0


def test_the_score_table_is_in_the_tables_own_units():
    frame = simulate("gpcm", 400, 6, 4, seed=1)
    frame["resp"] = np.array([1, 1.5, 2.5, 3])[frame["resp"]]
    table = core.score_table(fit_frame(frame, "gpcm")).scores.set_index("score")
    sums = frame.groupby("id")["resp"].sum().value_counts()
    assert (table.index[0], table.index[-1]) == (6, 18)
    assert table["people"][sums.index].tolist() == sums.tolist()


def test_under_rasch_the_score_table_gives_each_persons_own_estimate():
    fit = simulated("rasch")
    table = core.score_table(fit).scores.set_index("score").loc[fit.responses.totals]
    assert_allclose(table[["theta", "se"]], fit.scores[["theta", "se"]], atol=1e-8)


def test_booklets_each_get_a_score_table_and_add_up_to_s_x2():
    fit = core.fit(responses("timss07_g8_rus_math_sirt"), "gpcm")
    table, result = core.score_table(fit), core.item_fit(fit)
    assert len(table.booklets) == 14
    [left_out] = (step.count for step in result.ledger if step.what == "People left out of S-X²")
    assert table.scores["people"].sum() == fit.n_persons - left_out > 0.9 * fit.n_persons
    assert result.items["s_x2"].notna().all()
    assert not core.information_curves(fit).whole_test


def test_what_does_not_apply_says_why(monkeypatch):
    with pytest.raises(core.Unsuitable, match="either end"):
        core.score_table(simulated("ideal"))
    bank = simulated("2pl", 6000, 130, 0.075)
    with pytest.raises(core.Unsuitable, match="No set of items"):
        core.score_table(bank)
    assert "no set of items was answered" in str(list(core.item_fit(bank).ledger)[-1])
    monkeypatch.setattr(s_x2, "MOST_STEPS", 10)
    assert "limited to sum scores of 10" in str(list(core.item_fit(simulated("2pl")).ledger)[-1])
    whole = core.local_dependence(bank).pairs.set_index(["item_a", "item_b"])["q3"].to_dict()
    monkeypatch.setattr(q3, "MOST_ITEMS", 50)
    some = core.local_dependence(bank)
    assert "Items left out of Q3: 80" in "".join(map(str, some.ledger))
    assert all(whole[p.item_a, p.item_b] == pytest.approx(p.q3) for p in some.pairs.itertuples())


def test_intervals_and_criteria():
    fit = simulated("3pl")
    table = core.parameter_intervals(fit.standard_errors().items)
    assert_allclose(table["slope_high"] - table["slope"], 1.96 * table["slope_se"], rtol=1e-4)
    assert (table["guessing_low"] > 0).all() and (table["guessing_low"] < table["guessing"]).all()
    r = responses("psychtools_ability_nom")
    criteria = core.information_criteria(*(core.fit(r, m) for m in ("rasch", "2pl", "nested")))
    assert list(criteria["aic_excess"]) == [criteria["aic"][0] - criteria["aic"][1], 0, 0]


def test_q3_does_not_depend_on_the_key():
    frame = simulate("graded", 600, 5, categories=4, seed=2)
    found = [
        core.local_dependence(core.fit(core.Responses.from_long(frame, reverse=turned), "graded"))
        for turned in ([], frame["item"].cat.categories[:2])
    ]
    assert found[1].pairs["q3"].to_numpy() == pytest.approx(found[0].pairs["q3"], abs=1e-3)
    assert not found[1].pairs["dependent"].any()
