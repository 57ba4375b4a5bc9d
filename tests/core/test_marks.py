"""Marks, cut scores, the default model, item flags in small classes, and absolute fit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from benchmarks.scores import class_quiz
from benchmarks.simulate import simulate
from itemlens import core
from tests.core.test_calibration import expected, neuroticism, quiz
from tests.reference import responses, table


def test_a_class_too_small_for_a_model_still_gets_its_marks():
    answers = {"Ann": "ABCD", "Bo": "ABAA", "Cy": ["A", None, None, None], "Di": [None] * 4}
    answers |= {"Ed": "BBCA", "Flo": "ABCA"}
    frame = pd.DataFrame({name: list(row) for name, row in answers.items()}, list("wxyz")).T
    r = core.Responses.from_wide(frame, key=dict(zip("wxyz", "ABCD", strict=True)))
    marks = core.marks(r, cut=50, cut_on="percent").set_index("id")
    assert marks["score"].dropna().to_dict() == {"Ann": 4, "Bo": 2, "Cy": 1, "Ed": 2, "Flo": 3}
    assert marks.loc["Cy", ["answered", "percent", "percentile"]].tolist() == [1, 25, 10]
    assert marks.loc["Bo", "percentile"] == 40 and marks.loc["Di", "answered"] == 0
    assert list(marks.index[marks["passed"].fillna(False)]) == ["Ann", "Bo", "Ed", "Flo"]
    assert "theta" not in marks


def test_on_a_rating_scale_a_skipped_item_does_not_count_as_the_lowest():
    r = neuroticism()
    marks, wide = core.marks(r, reporting=(50, 10)).set_index("id"), r.wide
    assert_allclose(marks["percent"], (wide.mean(axis=1) - 1) * 20)
    assert_allclose(marks["score"], wide.sum(axis=1))
    fit = core.fit(r, "graded")
    assert_allclose(marks["scaled"], 50 + 10 * fit.abilities)
    assert_allclose(marks["scaled_high"] - marks["scaled"], 19.6 * fit.scores["se"], rtol=1e-4)
    assert list(marks["misfits"]) == list(core.person_fit(fit).persons["misfits"])


def test_every_scale_is_in_one_table_and_one_calibration():
    frame, scales = table("psychtools_bfi"), {"A": "A*", "N": "N*"}
    r = core.Responses.from_long(frame, items=["A*", "N*"], scales=scales, reverse=["A1"])
    marks = core.marks(r)
    assert_allclose(marks["theta_N"], core.marks(neuroticism())["theta"])
    saved = core.read_calibration(core.scoring(r).calibration().to_json())
    again = core.marks(core.Responses.from_long(frame, items=["A*", "N*"]), calibration=saved)
    pd.testing.assert_frame_equal(again, marks, atol=1e-3)
    assert list(saved.score(r)) == ["id", "theta_A", "se_A", "theta_N", "se_N"]


@pytest.mark.parametrize("on", ["theta", "score"])
def test_classification_accuracy_is_what_happens(on):
    frame, theta = quiz(4000, 8)
    models = core.scoring(frame)
    sheet = core.mark_sheet(models, cut=0.4 if on == "theta" else 12, cut_on=on)
    decisions, marks = sheet.scales[""].decisions, sheet.table
    items = models.scales[""].fit.items
    true_mark = expit(np.outer(theta, items["slope"]) + items["intercept"].to_numpy()).sum(1)
    right = marks["passed"] == (theta >= 0.4 if on == "theta" else true_mark >= 11.5)
    assert decisions.accuracy == pytest.approx(right.mean(), abs=0.015)
    assert right[~marks["too_close"]].mean() > 0.99 > 0.85 > right[marks["too_close"]].mean()


@pytest.mark.parametrize(
    "wrong", [{"cut": 99}, {"cut": np.nan}, {"reporting": (500, 0)}, {"method": "map"}]
)
def test_a_wrong_setting_is_refused(wrong):
    with pytest.raises(core.DataError):
        core.marks(responses("lsat7_mirt"), **wrong)


def test_nobody_is_called_sure_where_the_marks_are_noise():
    coins = pd.DataFrame(np.random.default_rng(1).integers(0, 2, (30, 12)))
    marks = core.marks(coins, cut=6)
    assert "passed" in marks and "too_close" not in marks


def test_one_persons_answers_stand_beside_the_models():
    models = core.scoring(responses("sat12_mirt_nom"))
    answers, fit = models.answers(3).set_index("item"), models.scales[""].fit
    assert answers.loc["Item.4", ["option", "key", "resp"]].tolist() == ["4", "2", 0]
    items = fit.parameters
    assert_allclose(
        answers["expected"], expit(items["slope"] * fit.abilities[2] + items["intercept"])
    )
    with pytest.raises(core.DataError, match="Nobody with the id Zed"):
        models.answers("Zed")


def test_a_class_gets_rasch_scores_which_deliver_what_they_claim():
    claimed, delivered = [], []
    for seed in range(20):
        r, theta = class_quiz(seed)
        marks = core.mark_sheet(core.scoring(r)).scales[""]
        assert core.default_model(r) == "rasch"
        claimed.append(marks.reliability)
        delivered.append(np.corrcoef(marks.table["theta"], theta)[0, 1] ** 2)
    assert np.mean(claimed) == pytest.approx(np.mean(delivered), abs=0.04)
    assert core.default_model(responses("lsat7_mirt")) == "2pl"


def test_a_small_sample_with_reversed_items_keeps_its_slopes():
    wide = neuroticism().wide[:80]
    assert core.default_model(wide) == "pcm"
    assert core.default_model(wide.assign(N1=7 - wide["N1"], N3=7 - wide["N3"])) == "graded"


def test_sound_items_of_a_class_are_seldom_flagged_and_a_miskey_usually_is():
    def flags(seed, miskeyed):
        return core.review_items(class_quiz(seed, miskeyed)[0]).flags.any(axis=1)

    assert np.mean([flags(seed, False).sum() for seed in range(15)]) < 0.5
    assert np.mean([flags(seed, True)["q1"] for seed in range(10)]) >= 0.7


def test_the_score_table_is_withheld_until_opposed_items_are_reversed():
    r = responses("psychtools_bfi").only(["E1", "E2", "E3", "E4", "E5"])
    with pytest.raises(core.Unsuitable, match="Reverse E1 and E2 first"):
        core.score_table(core.fit(r, "graded"))
    keyed = core.Responses.from_wide(r.wide, reverse=["E1", "E2"])
    assert np.ptp(core.score_table(core.fit(keyed, "graded")).scores["theta"]) > 4


@pytest.mark.parametrize(("name", "model"), [("bfi_c2", "graded"), ("ability_m2", "2pl")])
def test_absolute_fit_matches_mirt(name, model):
    r = neuroticism() if model == "graded" else responses("psychtools_ability")
    ours, mirt = core.absolute_fit(core.fit(r.complete(), model)), expected(name)
    names = {"statistic": "M2", "rmsea_low": "RMSEA_5", "rmsea_high": "RMSEA_95", "df": "df"}
    names |= {name: name.upper() for name in ("rmsea", "srmsr", "cfi", "tli")}
    assert_allclose(
        [getattr(ours, name) for name in names], [mirt[n] for n in names.values()], 1e-3
    )


@pytest.mark.parametrize("model", ["rasch", "3pl", "rsm", "gpcm", "nested"])
def test_absolute_fit_follows_its_chi_square_where_the_model_holds(model):
    fits = (core.fit(simulate(model, 400, 9, 3, seed, density=0.97), model) for seed in range(10))
    results = [core.absolute_fit(fit) for fit in fits]
    total, df = (sum(getattr(result, name) for result in results) for name in ("statistic", "df"))
    assert abs(total - df) < 3 * np.sqrt(2 * df)


def test_the_whole_count_answered_adds_up_the_scales_of_a_rated_table():
    r = responses("ratings1_sirt")
    table = core.marks(r, scales={"A": list(r.items[:2]), "B": list(r.items[2:])})
    assert table["answered"].tolist() == r.answered.tolist()
    assert table["score"].to_numpy() == pytest.approx(table["score_A"] + table["score_B"])


def test_a_scale_without_items_is_refused():
    with pytest.raises(core.DataError, match="at least one item"):
        core.marks(responses("lsat7_mirt"), scales={"A": []})
