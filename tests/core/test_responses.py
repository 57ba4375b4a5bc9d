import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulate import simulate
from itemlens import core
from tests.reference import TABLES, reference, responses, table, view


def long(rows, columns="id item resp"):
    return pd.DataFrame(rows, columns=columns.split())


def cells(r):
    return dict(zip(zip(r.persons[r.person], r.items[r.item]), r.values[r.code], strict=True))  # noqa: B905


def counted(r, what):
    return sum(entry.count for entry in r.ledger if entry.what == what)


@pytest.mark.parametrize("name", TABLES)
def test_views_have_the_sizes_and_means_that_r_saw(name):
    views = {key: spec for key, spec in reference(name)["views"].items() if key != "ratings"}
    assert views
    for view_name, expected in views.items():
        r = view(name, view_name)
        assert (r.n_persons, r.n_responses) == (expected["n_persons"], expected["n_responses"])
        means = r.wide.mean()[expected["items"]]
        np.testing.assert_allclose(means, expected["item_mean"], atol=1e-7)


rows = st.tuples(
    st.sampled_from("pqrs"), st.sampled_from("abc"), st.sampled_from([0, 1, 2, None]), st.booleans()
)


@given(st.lists(rows, min_size=1, max_size=30), st.sampled_from(["rater", "wave", "date", "x"]))
def test_one_recorded_response_survives_whatever_the_order(rows, column):
    frame = long(rows, f"id item resp {column}")
    r = core.Responses.from_long(frame)
    assert cells(r) == cells(core.Responses.from_long(frame.iloc[::-1, ::-1]))
    assert len(cells(r)) == r.n_responses
    assert {(*cell, resp) for cell, resp in cells(r).items()} <= {row[:3] for row in rows}


def test_blocks_of_people_sort_as_one_block_does(monkeypatch):
    frame = simulate("graded", 60, 4, density=0.7).sample(frac=1, random_state=0)
    monkeypatch.setattr("itemlens.core.prepare.columns.BLOCK", 16)
    r = core.Responses.from_long(frame)
    assert cells(r) == {(row.id, row.item): row.resp for row in frame.itertuples()}
    assert np.all(np.diff(r.person * 4 + r.item) > 0)
    np.testing.assert_array_equal(np.vstack([b.matrix() for b in r.blocks(20)]), r.matrix())


def test_the_earliest_date_wins_and_repeats_are_counted():
    frame = long([("p", "a", 0, 10), ("p", "a", 1, 9), ("p", "a", 0, None)], "id item resp date")
    r = core.Responses.from_long(frame)
    assert cells(r) == {("p", "a"): 1}
    assert (r.repeats.exact, r.repeats.conflicting) == (1, 1)


def test_stacked_samples_are_told_apart_by_the_offered_column():
    frame = long([("1", "a", 0, "x"), ("1", "a", 1, "y")], "id item resp sample")
    assert core.Responses.from_long(frame).repeats.told_apart_by == ("sample",)
    split = core.Responses.from_long(frame, split_by="sample")
    assert cells(split) == {("1 · x", "a"): 0, ("1 · y", "a"): 1}


def test_the_earliest_wave_is_analysed_unless_another_is_picked():
    frame = long([("p", "a", 0, "10"), ("p", "a", 1, "2")], "id item resp wave")
    assert core.Responses.from_long(frame).waves == ("2", "10")
    assert cells(core.Responses.from_long(frame)) == {("p", "a"): 1}
    assert cells(core.Responses.from_long(frame, wave=10)) == {("p", "a"): 0}


def test_each_person_keeps_one_rater_and_measures_get_every_rating():
    r = responses("ratings1_sirt")
    assert len(r.ratings) == len(table("ratings1_sirt"))
    used = r.ratings.assign(
        same=[cells_[p, i] == x for cells_ in [cells(r)] for p, i, x, _ in r.ratings.to_numpy()]
    )
    assert used.groupby(["id", "rater"])["same"].all().groupby("id").any().all()


def test_a_key_scores_options_and_allows_two():
    frame = long([(1, "a", "A"), (2, "a", "B"), (3, "a", "C"), (4, "a", None), (5, "a", "9")])
    r = core.Responses.from_long(frame, key={"a": ["A", "C"]}, missing=[9])
    assert cells(r) == {(1, "a"): 1, (2, "a"): 0, (3, "a"): 1}
    assert list(r.options[r.option]) == ["A", "B", "C"]
    assert list(r.unanswered) == [4, 5]
    wrong = core.Responses.from_long(frame, key={"a": "A"}, missing=[9], blanks="wrong")
    assert cells(wrong) == {(1, "a"): 1, (2, "a"): 0, (3, "a"): 0, (4, "a"): 0}


def test_reversal_uses_the_scale_and_not_the_item():
    frame = long([(p, i, x) for i in "abc" for p, x in enumerate([1, 3, 5])] + [(0, "d", 4)])
    r = core.Responses.from_long(pd.concat([frame, long([(1, "d", 5)])]), reverse=["a", "d"])
    assert [cells(r)[cell] for cell in [(0, "a"), (0, "b"), (0, "d"), (1, "d")]] == [5, 1, 2, 1]


def test_na_text_is_missing_and_empty_items_are_named():
    r = core.Responses.from_long(long([("p", "a", "1"), ("p", "b", "NA"), ("q", "a", "NA")]))
    assert counted(r, "Blank responses left out") == 2
    assert [entry.names for entry in r.ledger if entry.what == "Items left out"] == [("b",)]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"drop": ["zz"]}, "no item zz"),
        ({"wave": 2}, "no column wave"),
        ({"where": {"cov_g": "3"}}, "no cov_g of 3"),
        ({"key": {"a": "Z"}}, "Nobody chose"),
        ({}, "resp holds B"),
    ],
)
def test_what_is_unknown_is_named(choices, message):
    with pytest.raises(core.DataError, match=message):
        core.Responses.from_long(long([("p", "a", "B", 1)], "id item resp cov_g"), **choices)


def test_covariates_and_kinds_are_found():
    assert list(responses("4thgrade_math_sirt").item_covariates) == [
        "domain",
        "subdomain",
        "testlet",
    ]
    women = core.Responses.from_long(table("psychtools_bfi"), where={"cov_gender": 2})
    assert women.n_persons == 1881
    assert (women.kind, responses("estcrm_epia").kind) == ("ordered", "continuous")


def test_forms_that_share_no_people_are_separate_groups():
    r = core.Responses.from_long(long([(1, "a", 0), (1, "b", 1), (2, "c", 0), (3, "b", 0)]))
    assert list(r.groups) == [0, 0, 1]


def test_a_table_with_no_responses_is_empty_and_not_an_error():
    r = core.Responses.from_long(long([("p", "a", None)]))
    assert (r.n_persons, r.varying().complete().matrix().shape, len(r.totals)) == (0, (0, 0), 0)


@pytest.mark.parametrize("choices", [{}, {"blanks": "wrong"}, {"reverse": "A*", "drop": "O*"}])
def test_a_wide_table_reads_as_its_long_one(choices):
    frame = table("psychtools_bfi")[:2500][["id", "item", "resp", "cov_gender"]]
    expected = core.Responses.from_long(frame, **choices)
    wide = frame.pivot(index=["id", "cov_gender"], columns="item", values="resp").reset_index()
    for layout in (wide, wide.set_index("id").rename_axis("pupil").convert_dtypes()[::-1]):
        r = core.Responses.from_wide(layout, **choices)
        assert r.wide.to_csv() == expected.wide.to_csv()
        assert r.person_covariates.to_csv() == expected.person_covariates.to_csv()
    pd.testing.assert_frame_equal(core.Responses.from_wide(expected.wide).wide, expected.wide)


def test_a_wide_tables_first_attempt_is_its_first_row_or_its_earliest():
    dates = ["1/15/2024", "9/1/2023"]
    wide = pd.DataFrame({"a": [0, 1], "b": [None, 1], "date": dates}, index=["p", "p"])
    assert cells(core.Responses.from_wide(wide[["a", "b"]])) == {("p", "a"): 0}
    assert cells(core.Responses.from_wide(wide)) == {("p", "a"): 1, ("p", "b"): 1}
    waves = wide.set_index("date", append=True).rename_axis(["id", "wave"])
    assert cells(core.Responses.from_wide(waves, wave=dates[0])) == {("p", "a"): 0}


def test_patterns_are_matched_against_the_table_and_a_real_name_wins():
    wide = pd.DataFrame([[1] * 6, [5] * 6], columns=["A1", "A2", "BA", "B*", "[x]?1", "x11"])

    def items(pattern):
        return list(core.Responses.from_wide(wide, items=pattern).items)

    assert items("A*") == ["A1", "A2"]
    assert items(["*A", "B*"]) == ["B*", "BA"]
    assert items("B*") == ["B*"]
    assert items("[x]?*") == ["[x]?1"]
    r = core.Responses.from_wide(wide, items="A*", reverse="*", ends="1..9; A*=1..7; A2=1..6")
    assert r.wide.loc[0].to_dict() == {"A1": 7, "A2": 6}


WIDE = pd.DataFrame({"a": [0, 1], "b": [1, 0]})


@pytest.mark.parametrize(
    ("frame", "choices", "message"),
    [
        (WIDE.to_numpy(), {}, "DataFrame, not a ndarray"),
        ("answers.csv", {}, "DataFrame, not a str"),
        (WIDE.assign(sex=["F", "M"]), {}, "holds F and M where a number should be, for sex"),
        (WIDE.assign(a=[[0], [1]]), {}, "Every cell must be"),
        (WIDE.set_axis(["a", "a"], axis=1), {}, "More than one column is named a"),
        (pd.concat({"x": WIDE}, axis=1), {}, "several levels"),
        (WIDE.set_axis(["item", "resp"], axis=1).assign(id=1), {}, "use from_long"),
        (WIDE, {"item": "a"}, "No choice is named item"),
        (WIDE, {"items": "Z*"}, "no item Z"),
        (WIDE, {"items": [f"{n}*" for n in range(101)]}, "up to 100 patterns"),
        (WIDE, {"key": "AB"}, "key cannot be 'AB'"),
        (WIDE, {"where": 3}, "where cannot be 3"),
        (WIDE, {"ends": 5}, "ends cannot be 5"),
        (WIDE, {"wave": [1, 2]}, "wave cannot be"),
        (WIDE, {"drop": "a\ud800"}, "drop cannot be"),
    ],
)
def test_wrong_input_is_refused_with_its_cause(frame, choices, message):
    with pytest.raises(core.DataError, match=message):
        core.Responses.from_wide(frame, **choices)


def test_from_long_refuses_what_is_not_long():
    for frame, message in [
        (WIDE, "use from_wide"),
        (None, "DataFrame"),
        (long([([], 1, 1)]), "cell"),
    ]:
        with pytest.raises(core.DataError, match=message):
            core.Responses.from_long(frame)
