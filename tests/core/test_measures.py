"""Rasch measures on planted, awkward and degenerate designs."""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from itemlens.core.arrays import sums_of_each
from itemlens.core.mean_squares import mean_squares, residual_terms
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import chi2

from benchmarks.measures import simulate_ratings, true_severities
from benchmarks.simulate import simulate
from itemlens import core
from tests.reference import table


def measure(frame, model=None, **choices):
    return core.measures(core.Responses.from_long(frame, **choices), model)


def long(matrix):
    wide = pd.DataFrame(matrix).rename_axis("id").reset_index()
    return wide.melt("id", var_name="item", value_name="resp").dropna()


def naive_probabilities(result, rating, without=None):
    """One rating's category probabilities, from the published tables alone."""
    location = 0
    for facet, elements in result.facets.items():
        sign, column = (1, "id") if facet == "person" else (-1, facet)
        location += sign * elements.loc[rating[column], "measure"] * (facet != without)
    scale = result.scale(rating["item"])
    logits = np.append(0, np.cumsum(location - scale["threshold"].to_numpy()[1:]))
    return pd.Series(softmax(logits), scale["resp"].to_numpy())


def estimated(result, frame):
    for facet, elements in result.facets.items():
        measured = elements.index[elements["status"] == "measured"]
        frame = frame[frame["id" if facet == "person" else facet].isin(measured)]
    return frame


def check_likelihood_equations(result, frame):
    """At the maximum, every element's score and every category's count is as expected."""
    frame = estimated(result, frame)
    rows, categories = [], {}
    for rating in frame.to_dict("records"):
        p = naive_probabilities(result, rating)
        scores = np.arange(len(p))
        expected = scores @ p
        rows.append((p.index.get_loc(rating["resp"]) - expected, (scores - expected) ** 2 @ p))
        scale = rating["item"] if result.model == "pcm" else None
        categories[scale] = categories.get(scale, 0) + (p.index == rating["resp"]) - p
    frame = frame.assign(residual=[r for r, _ in rows], variance=[w for _, w in rows])
    for facet, elements in result.facets.items():
        sums = frame.groupby("id" if facet == "person" else facet, observed=True)
        assert_allclose(sums["residual"].sum(), 0, atol=1e-4)
        se = sums["variance"].sum() ** -0.5
        assert_allclose(elements.loc[list(se.index), "se"], se, atol=1e-6)
    assert_allclose(pd.concat(categories.values()), 0, atol=1e-3)


@pytest.fixture(scope="module")
def rated():
    frame = simulate_ratings(40, 3, 5, each=3, categories=4, seed=1)
    return frame, measure(frame)


@pytest.mark.parametrize("model", ["rsm", "pcm"])
def test_four_facets_solve_the_likelihood_equations(model):
    frame = simulate_ratings(30, 3, 4, categories=3, seed=2)
    frame["day"] = np.random.default_rng(0).choice(["Mon", "Tue", "Wed"], len(frame))
    result = measure(frame, model, facets=["day"])
    assert list(result.facets) == ["person", "item", "rater", "day"]
    assert result.connected and not result.penalised
    check_likelihood_equations(result, frame)
    for facet in ("item", "rater", "day"):
        assert result.facets[facet]["measure"].mean() == pytest.approx(0, abs=1e-9)


@given(st.integers(0, 10_000), st.integers(2, 4), st.sampled_from(["rsm", "pcm"]))
def test_small_ragged_tables_give_a_solution_or_say_why_not(seed, categories, model):
    frame = simulate("pcm", 14, 4, categories, seed=seed, density=0.8)
    try:
        result = measure(frame, model)
    except core.Unsuitable:
        return
    assert result.converged
    for elements in result.facets.values():
        placed = elements[elements["status"] != "unmeasurable"]
        assert np.isfinite(placed[["measure", "se", "fair_average"]]).all(axis=None)
    if not result.penalised:
        check_likelihood_equations(result, frame)


def test_planted_severities_are_recovered():
    raters = measure(simulate_ratings(1500, 10, 12, each=3, seed=3)).facets["rater"]
    # Joint maximum likelihood stretches the scale by about 1 / 29 with 30 ratings a person.
    error = (raters["measure"] * 29 / 30 - true_severities(12, seed=3)) / raters["se"]
    assert np.abs(error).max() < 3.5
    assert np.corrcoef(raters["measure"], true_severities(12, seed=3))[0, 1] > 0.995


@pytest.mark.parametrize(
    "frame",
    [
        lambda: table("ratings1_sirt"),
        lambda: simulate_ratings(60, 4, 20, each=20),
        lambda: simulate_ratings(400, 5, 100),
    ],
    ids=["real", "large panel", "many raters"],
)
def test_copied_ratings_raise_reliability_and_are_flagged(frame):
    frame = frame()
    copy = frame.assign(rater=frame["rater"].astype(str) + " again")
    once, twice = measure(frame), measure(pd.concat([frame, copy]))
    assert once.agreement.verdict == "independent experts"
    assert twice.agreement.verdict == "scoring machines"
    before, after = (m.summary().loc["person", "reliability_model"] for m in (once, twice))
    assert 1 - after == pytest.approx((1 - before) / 2, rel=1e-3)
    assert (twice.agreement.twins["other"] == twice.agreement.twins["rater"] + " again").any()


def test_a_second_name_for_a_lone_rater_is_flagged():
    frame = table("verbagg_lme4")
    both = measure(pd.concat([frame.assign(rater="a"), frame.assign(rater="b")]))
    assert (both.agreement.observed, both.agreement.verdict) == (1, "scoring machines")
    assert measure(frame.assign(rater="a")).agreement is None


def test_agreement_matches_a_loop_over_pairs(rated):
    frame, result = rated
    pairs = [
        (a["resp"] == b["resp"], naive_probabilities(result, a) @ naive_probabilities(result, b))
        for _, ratings in frame.groupby(["id", "item"])
        for a, b in combinations(ratings.to_dict("records"), 2)
    ]
    agreement = result.agreement
    assert agreement.pairs == len(pairs) == agreement.raters["pairs"].sum() / 2
    assert_allclose([agreement.observed, agreement.expected], np.mean(pairs, axis=0))


def test_averages_and_chi_square(rated):
    frame, result = rated
    raters, persons = result.facets["rater"], result.facets["person"]
    assert_allclose(raters["observed_average"], frame.groupby("rater")["resp"].mean())
    average = persons.loc[persons["status"] == "measured", "measure"].mean()
    steps = result.thresholds["threshold"].to_numpy()[1:]
    for severity, fair in zip(raters["measure"], raters["fair_average"], strict=True):
        p = softmax(np.append(0, np.cumsum(average - severity - steps)))
        assert fair == pytest.approx(p @ [0, 1, 2, 3])
    w, d = raters["se"] ** -2, raters["measure"]
    statistic = (w * d**2).sum() - (w * d).sum() ** 2 / w.sum()
    test = result.summary().loc["rater"]
    assert_allclose(test[["chi_square", "df", "p"]], [statistic, 4, chi2.sf(statistic, 4)])


def test_with_every_item_answered_partial_credit_fair_averages_are_the_observed_ones():
    persons = measure(table("verbagg_lme4")).facets["person"].query("status == 'measured'")
    assert_allclose(persons["fair_average"], persons["observed_average"], atol=1e-5)


def test_codes_are_ranked_and_row_order_does_not_matter(rated):
    frame, result = rated
    recoded = frame.assign(resp=np.array([1, 2, 4, 5])[frame["resp"]]).sample(
        frac=1, random_state=0
    )
    other = measure(recoded)
    assert list(other.thresholds["resp"]) == [1, 2, 4, 5]
    for facet, elements in result.facets.items():
        assert_allclose(other.facets[facet]["measure"], elements["measure"], atol=1e-12)


def test_blocks_do_not_change_the_result(rated, monkeypatch):
    frame, result = rated
    monkeypatch.setattr(sys.modules["itemlens.core.rasch.design"], "BLOCK", 7)
    other = measure(frame)
    pd.testing.assert_frame_equal(other.facets["rater"], result.facets["rater"])
    pd.testing.assert_frame_equal(other.agreement.raters, result.agreement.raters)


def test_an_extreme_rater_is_placed_three_tenths_from_the_extreme(rated):
    frame, result = rated
    soft = estimated(result, frame).query("rater == 'r1'").assign(rater="soft", resp=3)
    other = measure(pd.concat([frame, soft]))
    raters = other.facets["rater"]
    assert raters.loc["soft", "status"] == "maximum" and np.isnan(raters.loc["soft", "infit"])
    assert_allclose(raters["measure"].drop("soft"), result.facets["rater"]["measure"], atol=1e-5)
    expected = sum(naive_probabilities(other, r) @ [0, 1, 2, 3] for r in soft.to_dict("records"))
    assert expected == pytest.approx(3 * len(soft) - 0.3)
    assert "Raters with an extreme score: 1 (soft)" in " ".join(map(str, other.ledger))


def test_a_perfect_score_on_one_very_hard_item_is_placed_beside_it():
    rng = np.random.default_rng(0)
    scores = 1.0 * (rng.logistic(size=(400, 12)) < rng.uniform(-8, 8, (400, 1)) - np.arange(-6, 6))
    result = measure(long(np.vstack([scores, [np.nan] * 11 + [1]])))
    hardest = result.facets["item"].loc[11, "measure"]
    placed = result.facets["person"].loc[400, ["measure", "se"]].astype(float)
    assert_allclose(placed, [hardest + np.log(0.7 / 0.3), (0.7 * 0.3) ** -0.5])


def test_constant_items_are_extreme_at_an_end_and_unmeasurable_between():
    frame = simulate("pcm", 100, 4, 3)
    constants = [frame.query("item == 'i1'").assign(item=f"c{k}", resp=k) for k in range(3)]
    result = measure(pd.concat([frame, *constants]))
    items = result.facets["item"]
    assert list(items["status"][:3]) == ["minimum", "unmeasurable", "maximum"]
    assert items["measure"].idxmax() == "c0" and items["measure"].idxmin() == "c2"
    assert_allclose(items["measure"][3:], measure(frame).facets["item"]["measure"], atol=1e-5)


def test_a_category_used_only_by_a_perfect_scorer_is_closed_up():
    frame = simulate("pcm", 80, 4, 3)
    frame = pd.concat([frame, long({f"i{j}": {999: 2 + (j == 1)} for j in range(1, 5)})])
    result = measure(frame)
    assert list(result.scale("i1")["resp"]) == [0, 1, 2] and not result.penalised
    assert "Categories closed up: 1 (3 of i1)" in " ".join(map(str, result.ledger))


def test_separate_forms_are_named():
    first = simulate("rasch", 60, 4).astype({"id": int, "item": str})
    second = first.assign(id=first["id"] + 900, item=first["item"].str.replace("i", "x"))
    result = measure(pd.concat([first, second]))
    assert not result.connected
    items = result.groups().query("facet == 'item'")
    assert list(items["elements"]) == ["i1, i2, i3 and i4", "x1, x2, x3 and x4"]
    persons = result.facets["person"].dropna(subset="group")
    assert list(persons["group"]) == list(1 + (persons.index >= 900))
    alone = measure(first).facets["item"]["measure"]
    assert_allclose(result.facets["item"]["measure"], np.tile(alone, 2), atol=1e-5)


def test_raters_who_share_items_but_no_person_are_not_linked():
    result = measure(simulate_ratings(90, 5, 3, each=1))
    assert list(result.groups().groupby("facet").size().items()) == [("person", 3), ("rater", 3)]
    assert_allclose(result.facets["rater"]["measure"], 0, atol=1e-8)
    assert result.summary().loc["rater", ["separation_model", "chi_square", "p"]].isna().all()


def test_a_long_chain_of_raters_is_linked_until_a_link_is_cut():
    frame = simulate_ratings(600, 6, 2, each=2)
    frame["rater"] = frame["id"] // 3 + frame["rater"].cat.codes.astype(int)
    whole = measure(frame)
    assert whole.connected and whole.converged and not whole.penalised
    cut = measure(frame[frame["id"] // 3 != 120]).groups()
    assert list(cut.query("facet == 'rater'")["n"]) == [121, 80]


def test_a_perfect_order_has_no_finite_maximum_and_says_so():
    result = measure(long([[1, 0, 0, 0], [0, 1, 0, 0], [1, 1, 1, 0], [1, 1, 0, 1]] * 5))
    assert result.penalised and result.converged
    assert 2 < result.facets["item"]["measure"].max() < 6
    assert "weak prior" in " ".join(map(str, result.ledger))


@pytest.mark.parametrize(
    ("matrix", "reason"),
    [
        ([[0], [1], [2]], "two items"),
        ([[0, 1, 1]], "no responses are left"),
        ([[1, 1], [1, 1]], "no responses are left"),
        ([[0, 0], [1, 1]], "no responses are left"),
        (np.random.default_rng(0).random((40, 3)), "ordered categories"),
    ],
)
def test_degenerate_tables_get_a_reason(matrix, reason):
    with pytest.raises(core.Unsuitable, match=reason):
        measure(long(matrix))


def test_neighbouring_category_curves_cross_at_their_threshold(rated):
    result = rated[1]
    curves = result.category_curves(points=4001).pivot(index="location", columns="resp")
    crossings = curves["probability"].apply(np.log).diff(axis=1).iloc[:, 1:].abs().idxmin()
    assert_allclose(crossings, result.thresholds["threshold"][1:], atol=0.002)


def test_mean_squares_of_model_data_are_one_with_standard_normal_z():
    rng = np.random.default_rng(0)
    p = softmax(np.arange(3)[:, None] * rng.normal(0, 0.7, 100_000), axis=0)
    score = (rng.random(100_000) > p.cumsum(axis=0)[:2]).sum(axis=0)
    fit = mean_squares(sums_of_each(np.arange(100_000) % 1000, residual_terms(score, p), 1001))
    for name in ("infit", "outfit"):
        assert np.isnan(fit[name][-1])
        assert np.nanmean(fit[name]) == pytest.approx(1, abs=0.02)
        assert np.nanstd(fit[f"{name}_z"]) == pytest.approx(1, abs=0.1)


def test_only_items_with_the_same_scale_share_thresholds():
    rng = np.random.default_rng(0)
    theta, tops = rng.normal(size=150), {"a": 2, "b": 2, "c": 5, "d": 5, "e": 1}
    rows = [
        (p, item, rng.binomial(top, 1 / (1 + np.exp(-theta[p]))), rater)
        for p in range(150)
        for item, top in tops.items()
        for rater in "xy"
    ]
    frame = pd.DataFrame(rows, columns=["id", "item", "resp", "rater"])
    result = measure(frame)
    assert result.model == "rsm"
    assert result.facets["item"]["measure"].abs().max() < 0.3
    steps = {item: tuple(result.scale(item)["threshold"].dropna()) for item in tops}
    assert {item: len(values) for item, values in steps.items()} == tops
    assert (steps["a"], steps["c"]) == (steps["b"], steps["d"])
    assert [entry.count for entry in result.ledger if entry.what == "Rating scales"] == [3]

    kept = estimated(result, frame)
    expected = [
        (p * p.index).sum() for _, x in kept.iterrows() for p in [naive_probabilities(result, x)]
    ]
    assert_allclose((kept["resp"] - expected).groupby(kept["item"]).sum(), 0, atol=1e-3)
    persons = result.facets["person"].query("status == 'measured'")["measure"]
    for item, row in result.facets["item"].iterrows():
        chances = softmax(
            np.cumsum([0, *(persons.mean() - row["measure"] - np.array(steps[item]))])
        )
        assert row["fair_average"] == pytest.approx(chances @ np.arange(len(chances)))
