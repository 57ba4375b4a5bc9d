"""The figures printed in the lesson "Where CTT breaks" and in the reliability tutorial."""

import numpy as np
import pytest

from itemlens import core
from tests.core.test_classical_agreement import load
from tests.reference import reference, responses, table

ORDER = ["HIDEOUS", "LIFESACRED", "INEFFECTIV", "DONTBELIEV"]
ORDER += ["WISHNOTNEC", "MUSTHAVEIT", "DETERRENT", "CRIMDESERV"]


def printed(values, digits=2):
    return np.round(np.asarray(values, float), digits).tolist()


@pytest.fixture
def math():
    return responses("4thgrade_math_sirt")


def andrich(*reverse):
    return core.Responses.from_long(table("andrich_mudfold"), reverse=reverse)


def item_statistics(r):
    return core.reliability(r).items.set_index("item").loc[ORDER]


def test_the_mathematics_test_holds_together(math):
    result, scores = core.reliability(math), core.sum_scores(math)
    p = result.items.set_index("item")["mean"]
    assert (scores.n, result.n_items, printed(result.alpha)) == (664, 30, 0.88)
    assert (p.idxmin(), p.idxmax(), printed([p.min(), p.max()])) == ("MI3", "MA1", [0.2, 0.89])
    assert scores.distribution.iloc[[0, -1]].to_numpy().tolist() == [[1, 6], [30, 2]]
    domains = core.within_testlets(math, "domain").groups.set_index("testlet")["items"]
    assert domains.to_dict() == {"arithmetic": 16, "geometry": 7, "Measurement": 7}


def test_every_curve_ends_at_one_because_the_sum_contains_the_item(math):
    points = core.item_curves(math, "sum").points(minimum=1)
    assert points[points.score == 30]["mean"].tolist() == [1] * 30


def test_logistic_fits_on_the_sum_score(math):
    curves = core.item_curves(math, "sum")
    fits = curves.logistic.set_index("item").sort_values("difficulty")
    ends = fits.iloc[[0, 1, 2, -3, -2, -1]]
    assert list(ends.index) == ["MI3", "MI1", "MH4", "MD2", "MC1", "MA1"]
    assert printed(ends.difficulty, 7) == [
        0.1972892,
        0.3298193,
        0.3328313,
        0.75,
        0.7665663,
        0.8855422,
    ]
    assert printed(ends.intercept) == [-1.7, -0.79, -0.86, 1.47, 1.54, 2.3]
    assert printed(ends.slope) == [0.16, 0.1, 0.16, 0.2, 0.18, 0.12]
    assert (fits.slope.idxmin(), fits.slope.idxmax()) == ("MI1", "MB4")
    assert printed(fits.loc["MB4", ["difficulty", "intercept", "slope"]]) == [0.35, -0.98, 0.26]
    assert printed(curves.intercepts_track_difficulty) == 0.99


def test_straight_lines_leave_the_range_of_a_proportion(math):
    lines = core.item_curves(math, "sum").of("MA1", "MB4").fitted("straight", at=[1, 30])
    assert printed(lines["mean"]) == [0.72, 1.06, -0.23, 0.95]


def test_easy_and_hard_halves(math):
    halves = core.easy_and_hard(math)
    assert printed([halves.mean_easy, halves.mean_hard]) == [9.61, 5.7]
    assert printed(halves.higher_on_easy, 6) == 0.871988
    assert printed(halves.hard_given_easy.set_index("easy").hard[[5, 10, 15]], 1) == [2.7, 5.5, 12]


def test_a_hard_essay_is_in_the_hard_half(math):
    wide = math.wide
    hardest = wide.mean().idxmin()
    essay = core.easy_and_hard(wide.assign(**{hardest: 10 * wide[hardest]}))
    assert hardest in essay.hard
    assert printed([essay.mean_easy, essay.mean_hard]) == [9.61, 5.7]
    assert essay.ledger.entries[-1].names == (hardest,)


def test_andrich_as_recorded():
    items = item_statistics(andrich())
    assert printed(core.reliability(andrich()).alpha) == -0.85
    assert items.n.tolist() == [54] * 8
    assert printed(items["mean"]) == [0.44, 0.65, 0.67, 0.46, 0.48, 0.44, 0.35, 0.35]
    assert printed(items.item_rest) == [-0.39, -0.62, -0.59, 0.05, 0.25, 0.14, -0.06, -0.06]


def test_andrich_with_the_suggested_key():
    key = core.suggest_key(andrich())
    assert (set(key.reverse), key.undecided) == (set(ORDER[:3]), ("DONTBELIEV",))
    keyed = andrich(*key.reverse)
    assert printed([key.alpha_after, core.reliability(keyed).alpha]) == [0.85, 0.85]
    assert printed(item_statistics(keyed).item_rest) == [
        0.47,
        0.73,
        0.74,
        -0.09,
        0.75,
        0.77,
        0.68,
        0.79,
    ]
    assert printed(item_statistics(andrich(*ORDER[:4])).item_rest["DONTBELIEV"]) == 0.09


def test_andrich_middle_statements_are_found_and_turn_over():
    result = core.middle_items(andrich())
    assert (list(result.order), list(result.middle)) == (ORDER, ORDER[3:5])
    assert list(result.reverse) == ORDER[:3]
    assert result.end_scores.people.tolist() == [18, 10, 3, 1, 9, 4, 9]
    points = result.curves.points()
    assert points.people.tolist() == [18, 10, 4, 9, 13] * 2
    assert printed(points["mean"]) == [0.44, 0.6, 0.75, 0.33, 0.38, 0, 0.3, 0.75, 1, 0.85]
    fit = result.items.set_index("item").loc["WISHNOTNEC"]
    assert printed(fit[["intercept", "linear", "square"]]) == [-4.21, 3.53, -0.42]
    assert printed(fit[["intercept_se", "linear_se", "square_se"]]) == [1.32, 1.22, 0.18]
    assert printed(fit[["z", "p"]]) == [-2.36, 0.02]
    assert result.peaked == ("WISHNOTNEC",)


def test_the_ten_by_four_example():
    toy, example = load("toy_10x4", None)
    result, halves = core.reliability(toy), core.split_halves(toy)
    assert printed([result.alpha, halves.hoyt, halves.rulon], 7) == [
        0.7121212,
        0.7121212,
        0.6590909,
    ]
    assert printed(halves.spearman_brown, 6) == 0.665547
    assert printed(halves.anova.mean_square[[0, 2]], 7) == [0.4888889, 0.1407407]
    assert printed(result.normal) == [0.42, 1]
    assert printed(result.correlations) == printed(example["correlations"])
    frequencies = [[0.7, 0.3, 0], [0.8, 0.2, 0], [0.4, 0.6, 0], [0.3, 0.7, 0]]
    assert printed(core.response_frequencies(toy)) == frequencies


def test_attenuation_on_the_tutorials_draws():
    examples = reference("ctt_worked_examples")
    drawn, measures = examples["attenuation"], np.array(examples["five_measurements"]["data"])
    result = core.attenuation(np.array(drawn["height"]), np.array(drawn["true_score"]), measures)
    assert printed([*result.correlations.r, result.alpha]) == [0.34, 0.13, 0.28, 0.72]


def test_averaging_restores_the_correlation_that_spearman_predicts():
    table = core.simulate_attenuation(persons=50_000, measures=8).by_count
    np.testing.assert_allclose(table.r, table.expected, atol=0.01)
    assert table.r.is_monotonic_increasing


@pytest.mark.parametrize("spread", [0, 0.1, 0.3])
def test_alpha_finds_the_reliability_of_coins(spread):
    result = core.simulate_coins(persons=1000, spread=spread, tests=30)
    assert result.summary["mean"] == pytest.approx(result.reliability, abs=0.025)
    assert (result.reliability == 0) == (spread == 0)


@pytest.mark.parametrize(("true", "error"), [(10, 3), (3, 10), (5, 25), (25, 5)])
def test_kr20_follows_the_sum_of_the_recipes_variances(true, error):
    run = core.simulate_recipe(true, error, persons=20_000)
    assert run.item_variances == pytest.approx(12, abs=0.1)
    assert run.kr20 == pytest.approx(50 / 49 * (1 - 12 / (true + error)), abs=0.03)
    assert run["sample"] == pytest.approx(true / (true + error), abs=0.01)


def test_simulations_repeat_with_their_seed_and_refuse_wild_settings():
    assert core.recipe_grid(100, seed=1).equals(core.recipe_grid(100, seed=1))
    assert not core.recipe_grid(100, seed=1).equals(core.recipe_grid(100, seed=2))
    with pytest.raises(core.DataError, match="spread must be between"):
        core.simulate_coins(spread=0.8)


def test_the_unfolding_example_is_the_seeded_simulation():
    columns = ["item", "resp", "itemcov_location"]
    assert (table("simulated_unfolding")[columns] == core.simulate_unfolding()[columns]).all(
        axis=None
    )
