"""Finding and describing scales, on real questionnaires and simulated ones."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.scales import ONE_SCALE, PUBLISHED, outcome, questionnaire, scrambled
from benchmarks.simulate import simulate
from itemlens import core
from tests.odd_tables import DEGENERATE, NAMED_AWKWARDLY
from tests.reference import reference, responses, table

BFI = {letter: [f"{letter}{number}" for number in range(1, 6)] for letter in "ACENO"}
BFI_KEY = ["A1", "C4", "C5", "E1", "E2", "O2", "O5"]
read, wide = core.Responses.from_long, core.Responses.from_wide


def renamed(r, names):
    return wide(r.wide.rename(columns=names))


def sets(scales):
    return {frozenset(items) for items in scales.values()}


def test_the_big_five_and_their_published_key():
    found = core.find_scales(responses("psychtools_bfi"))
    assert (found.verdict, found.named_by) == ("distinct", "names")
    assert (found.scales, found.reverse, found.unassigned) == (BFI, BFI_KEY, [])


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_scales_are_found_with_or_without_names(name):
    r = responses(name)
    for version, old in [(r, dict(zip(r.items, r.items, strict=True))), scrambled(r)]:
        truth = {item: PUBLISHED[name](old[item]) for item in version.items}
        assert outcome(core.find_scales(version), truth) == "right"


@pytest.mark.parametrize(("name", "verdict"), ONE_SCALE.items())
def test_one_scale_is_not_split(name, verdict):
    r = responses(name)
    found, blind = core.find_scales(r), core.find_scales(scrambled(r)[0])
    assert (found.verdict, list(found.scales.values())) == (verdict, [list(r.items)])
    assert found.groups
    assert len(blind.scales) == 1
    assert blind.verdict == verdict or verdict in ("facets", "testlets")


def test_groups_are_named_from_what_the_table_offers():
    names = ["4thgrade_math_sirt", "psychtools_ability", "verbagg_lme4", "loneliness_mudfold"]
    testlets, types, behaviours, wording = (core.find_scales(responses(name)) for name in names)
    assert (testlets.named_by, testlets.groups["MB"]) == ("testlet", ["MB1", "MB2", "MB3", "MB4"])
    assert list(types.groups) == ["letter", "matrix", "reason", "rotate"]
    assert list(behaviours.groups) == ["curse", "scold", "shout"]
    assert wording.groups["Reversed wording"] == wording.reverse == list("ADGHK")


@pytest.mark.parametrize("seed", range(4))
def test_a_tied_scale_is_keyed_as_it_would_be_alone(seed):
    r = questionnaire(500, [4] * 6, reverse=0.5, seed=seed)[0]
    found = core.find_scales(r)
    alone = [core.suggest_key(r.take(items=r.items.isin(items))) for items in found.scales.values()]
    assert set(found.reverse) == {item for key in alone for item in key.reverse}


@pytest.mark.parametrize("name", ["psychtools_bfi", "psychtools_sai", "loneliness_mudfold"])
def test_applying_the_key_changes_nothing_but_the_key(name):
    before = core.find_scales(responses(name))
    after = core.find_scales(read(table(name), reverse=before.reverse))
    assert after.reverse == []
    assert (after.verdict, after.scales) == (before.verdict, before.scales)
    assert after.groups == before.groups


@pytest.mark.parametrize(
    ("sizes", "shape"),
    [
        ([3, 3], {}),
        ([20, 3, 7], {"correlation": 0.5}),
        ([4] * 16, {"correlation": 0.45}),
        ([6, 9, 4, 12], {"cross": 0.2, "style": 0.25}),
        ([10, 10, 10], {"wording": 0.35}),
        ([8, 8, 8], {"categories": 2, "skew": 1}),
        ([8, 8], {"categories": 2, "reverse": 0}),
        ([6, 6, 6], {"categories": 0}),
        ([8, 8, 8], {"missing": 0.5}),
    ],
)
def test_simulated_traits_are_recovered_and_keyed(sizes, shape):
    r, truth, turned = questionnaire(1200, sizes, **shape)
    found = core.find_scales(r)
    assert outcome(found, truth) == "right"
    for items in map(set, found.scales.values()):
        assert items & set(found.reverse) in (items & turned, items - turned)
        assert len(items & set(found.reverse)) <= len(items) / 2


def test_one_trait_is_seldom_split():
    rng, verdicts = np.random.default_rng(0), []
    for seed in range(100):
        people, items = rng.choice([50, 100, 300, 2000]), rng.integers(6, 31)
        shape = {"categories": rng.choice([2, 5]), "skew": rng.choice([0, 1.7])}
        r = questionnaire(people, [items], seed=seed, **shape)[0]
        verdicts.append(core.find_scales(r).verdict)
    assert verdicts.count("distinct") + verdicts.count("unfolding") <= 2
    assert verdicts.count("one") >= 75


@pytest.mark.parametrize("model", ["ideal", "ggum"])
def test_unfolding_shows_without_complete_cases(model):
    found = core.find_scales(read(simulate(model, 800, 20, 4, density=0.7)))
    assert (found.verdict, len(found.scales), found.reverse) == ("unfolding", 1, [])


def test_names_are_tested_against_the_data():
    r, truth, _ = questionnaire(600, [8, 8, 8])
    stems = ["mood", "sleep", "pain"]
    true = {item: f"survey_{stems[truth[item]]}_{item[1:]}" for item in truth}
    stray = next(iter(truth))
    found = core.find_scales(renamed(r, true | {stray: "survey_pain_99"}))
    assert set(found.scales) == set(stems)
    assert "survey_pain_99" in found.scales["mood"]

    misleading = {item: f"{'ab'[int(item[1:]) % 2]}{item[1:]}" for item in truth}
    too_coarse = {item: f"{'aab'[truth[item]]}{item[1:]}" for item in truth}
    for names in (misleading, too_coarse):
        found = core.find_scales(renamed(r, names))
        assert outcome(found, {names[item]: truth[item] for item in truth}) == "right"

    one = renamed(questionnaire(600, [24])[0], misleading)
    assert core.find_scales(one).verdict == "one"


def test_covariates_and_q_matrices_name_scales():
    r, truth, _ = questionnaire(500, [5, 5])
    frame = r.wide.rename_axis(index="id", columns="item").stack().rename("resp").reset_index()
    trait = frame["item"].map(truth)
    by_column = core.find_scales(read(frame.assign(itemcov_part=trait + 1)))
    by_skill = core.find_scales(read(frame.assign(Qmatrix__add=1 - trait, Qmatrix__sub=trait)))
    assert (by_column.named_by, by_skill.named_by) == ("itemcov_part", "Q-matrix")
    assert by_column.scales["part 2"] == by_skill.scales["sub"]
    assert {truth[item] for item in by_skill.scales["sub"]} == {1}


@pytest.mark.parametrize("sizes", [[10], [6, 6]])
def test_unrelated_and_constant_items_belong_nowhere(sizes):
    frame = questionnaire(1500, sizes)[0].wide
    noise = np.random.default_rng(1).integers(0, 5, len(frame))
    found = core.find_scales(wide(frame.assign(noise=noise, same=2)))
    assert (len(found.scales), found.unassigned) == (len(sizes), ["noise", "same"])


def test_the_order_and_names_of_items_do_not_matter():
    r = scrambled(responses("psychtools_bfi"), 1)[0]
    other, old = scrambled(r, 2)
    found, again = core.find_scales(r), core.find_scales(other)
    assert sets(found.scales) == {frozenset(map(old.get, items)) for items in again.scales.values()}
    assert set(found.reverse) == set(map(old.get, again.reverse))
    assert again.evidence == pytest.approx(found.evidence, abs=1e-6)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: responses("timss07_g8_rus_math_sirt"), "sparse"),
        (lambda: questionnaire(20, [5, 5])[0], "few_people"),
        (lambda: questionnaire(500, [3])[0], "few_items"),
        (lambda: wide(pd.DataFrame(np.random.default_rng(0).random((900, 9)))), "unrelated"),
        (lambda: questionnaire(3000, [10, 10], correlation=0.65, reverse=0)[0], "borderline"),
    ],
)
def test_it_says_when_the_data_cannot_tell(make, reason):
    found = core.find_scales(make())
    assert (found.verdict, found.reason, len(found.scales)) == ("unclear", reason, 1)


def accounts_for_every_item(r):
    found = core.find_scales(r)
    placed = [item for items in found.scales.values() for item in items]
    assert sorted(placed + found.unassigned) == sorted(r.items)
    assert set(found.reverse) <= set(placed)
    assert (len(found.scales) > 1) == (found.verdict == "distinct")
    for call in (core.polychoric, core.factor_analysis):
        with suppress(core.Unsuitable):
            call(r)
    with suppress(core.ItemLensError):
        core.describe_scales(r, found.scales, found.reverse)


@pytest.mark.parametrize("name", DEGENERATE | NAMED_AWKWARDLY)
def test_odd_tables(name):
    accounts_for_every_item(read((DEGENERATE | NAMED_AWKWARDLY)[name]()))


@given(arrays(float, (8, 8), elements=st.sampled_from([0, 1, 2, np.nan]), fill=st.nothing()))
def test_tables_of_a_few_repeated_patterns(patterns):
    accounts_for_every_item(wide(pd.DataFrame(np.tile(patterns, (30, 1)))))


def test_editing_a_result_does_not_change_the_next():
    core.find_scales(responses("psychtools_bfi")).scales["A"].clear()
    assert core.find_scales(responses("psychtools_bfi")).scales == BFI


def test_items_may_be_numbers():
    r = wide(pd.DataFrame(questionnaire(400, [4, 4])[0].matrix()))
    found = core.find_scales(r)
    as_text = {name: list(map(str, items)) for name, items in found.scales.items()}
    assert core.describe_scales(r, as_text, found.reverse).scales.n_items.tolist() == [4, 4]


def test_a_wrong_key_is_never_fixed_by_reversing():
    assert core.find_scales(read(NAMED_AWKWARDLY["awkward options"]())).reverse == []


def test_a_bank_too_wide_is_refused():
    with pytest.raises(core.Unsuitable, match="1,000 items"):
        core.find_scales(read(simulate("rasch", 60, 1100)))


def test_the_description_agrees_with_each_scale_alone():
    described = core.describe_scales(responses("psychtools_bfi"), BFI, BFI_KEY)
    for row in described.scales.itertuples():
        alone = read(table("psychtools_bfi"), reverse=BFI_KEY, items=BFI[row.scale])
        assert row.alpha == pytest.approx(core.reliability(alone).alpha)
        assert row.omega == pytest.approx(core.one_factor(alone).omega)
    assert described.scales.reversed.tolist() == ["A1", "C4, C5", "E1, E2", "", "O2, O5"]
    assert described.loadings.idxmax(axis=1).tolist() == described.items.scale.tolist()


def test_the_description_agrees_with_psych():
    expected = reference("scales")
    described = core.describe_scales(responses("psychtools_bfi").complete(), BFI, BFI_KEY)
    assert described.correlations.to_numpy() == pytest.approx(np.array(expected["observed"]))
    assert described.disattenuated.to_numpy() == pytest.approx(np.array(expected["disattenuated"]))


def test_prmse_is_the_squared_correlation_with_the_true_subscore():
    rng = np.random.default_rng(0)
    between = [[1, 0.6, -0.4], [0.6, 1, -0.3], [-0.4, -0.3, 1]]
    true = rng.multivariate_normal(np.zeros(3), between, 30_000)
    scores = (np.repeat(true, 4, axis=1) + 1.5 * rng.normal(size=(len(true), 12))).round()
    names = np.array(list("abcdefghijkl"))
    scales = dict(zip("xyz", names.reshape(3, 4), strict=True))
    ours = core.describe_scales(wide(pd.DataFrame(scores, columns=names)), scales).scales
    sums = scores.reshape(-1, 3, 4).sum(2)
    squared = np.corrcoef(true.T, [*sums.T, sums @ [1, 1, -1]])[:3, 3:] ** 2
    assert ours.prmse_subscore.to_numpy() == pytest.approx(np.diag(squared), abs=0.01)
    assert ours.prmse_total.to_numpy() == pytest.approx(squared[:, 3], abs=0.01)


def test_subscores_of_one_trait_add_nothing():
    r, _, turned = questionnaire(2000, [12])
    halves = {"first": list(r.items[:6]), "second": list(r.items[6:])}
    described = core.describe_scales(r, halves, turned)
    assert not described.scales.adds_value.any()
    assert described.disattenuated.iloc[0, 1] > 0.97


def test_edited_scales_keep_their_order_and_may_be_tiny():
    scales = {"worry": ["N3", "N1", "N2"], "pair": ["C2", "C1"], "single": ["A2"]}
    described = core.describe_scales(responses("psychtools_bfi"), scales)
    assert list(described.item_correlations)[:7] == ["N3", "N1", "N2", "C2", "C1", "A2", "A1"]
    assert described.scales.alpha.isna().tolist() == [False, False, True]
    assert described.scales.omega.isna().tolist() == [False, True, True]
    assert described.scales.adds_value.isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("scales", "message"),
    [
        ({}, "at least one scale"),
        ({"a": ["A1", "Z9"]}, "no item called Z9"),
        ({"a": ["A1", "A2"], "b": ["A2", "A3"]}, "more than one scale: A2"),
    ],
)
def test_faulty_scales_are_named(scales, message):
    with pytest.raises(core.DataError, match=message):
        core.describe_scales(responses("psychtools_bfi"), scales)


def test_a_few_easy_items_with_guessing_are_no_facet():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        slope, place = rng.uniform(0.7, 2.2, 40), rng.normal(-0.3, 1, 40)
        logit = slope * (rng.normal(size=(900, 1)) - place)
        right = rng.random(logit.shape) < 0.22 + 0.78 / (1 + np.exp(-logit))
        assert core.find_scales(wide(pd.DataFrame(right.astype(int)))).verdict == "one"


def test_scales_described_without_factors_lack_only_those():
    r = core.Responses.from_long(table("psychtools_bfi"))
    found = core.find_scales(r)
    whole, quick = (
        core.describe_scales(r, found.scales, found.reverse, factors=f) for f in (True, False)
    )
    pd.testing.assert_frame_equal(quick.scales, whole.scales)
    assert quick.loadings.isna().all(axis=None)
    assert np.isnan(quick.omega_hierarchical)


def test_each_scale_is_keyed_as_it_would_be_alone_when_few_people_answered_it():
    frame = table("psychtools_bfi")
    few = frame["id"].isin(frame["id"].unique()[:45])
    scales = {name: [f"{name}{k}" for k in range(1, 6)] for name in "ACENO"}
    r = core.Responses.from_long(frame[few | (frame["item"] < "E")], scales=scales)
    alone = [core.suggest_key(r.only(items)).items["verdict"] for items in scales.values()]
    assert core.judge_total(r).key.items["verdict"].tolist() == pd.concat(alone).tolist()
