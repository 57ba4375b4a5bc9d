"""Which rows reach the statistics: repeats, attempts, waves, blanks, ends and their invariances."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from itemlens.core.prepare.chronology import time_order
from itemlens.core.prepare.columns import natural_order
from itemlens.views.wording.choices import sizes

from itemlens import core, load
from tests.core.test_responses import cells, counted, long
from tests.reference import fault

read = core.Responses.from_long


def ratings(scales, n=200, seed=0):
    """Items that share a trait, each spread about the middle of its own (low, high)."""
    rng = np.random.default_rng(seed)
    theta = rng.normal(size=n)
    rows = []
    for item, (low, high) in scales.items():
        x = (low + high) / 2 + (high - low + 1) * (theta + rng.normal(size=n)) / 5
        rows += zip(range(n), [item] * n, x.round().clip(low, high), strict=True)
    return long(rows)


@pytest.mark.parametrize("rare", [0, 1])
def test_every_repeated_row_has_the_same_chance(rare):
    rows = product(range(300), "abcde", [rare] + [1 - rare] * 9)
    assert (read(long(rows)).matrix() == rare).mean() == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(
    "labels",
    [
        "-2|-1|0|10",
        "pre|post|follow-up",
        "Pretraining|Posttraining",
        "Prescreen|Baseline|6 weeks|3 months|2 years",
        "baseline_arm_1|week_4_arm_1|month_6_arm_1",
        "baseline|visit 2|visit 10",
        "2 weeks pre|1 week pre|1 week post",
        "Year 1 pre|Year 1 post|Year 2 pre",
        "T1|T2|T10",
        "first|second|third|fourth",
        "Jan|Apr",
        "Dec-23|Jan-24",
        "Q4 2023|Q1 2024",
        "Q1|Q4",
        "Fall 2023|Spring 2024",
        "2019-20|2020-21",
        "9/1/2023|1/15/2024",
        "13/1/2024|2/2/2024",
        "1 Sep 2023|15 Jan 2024",
        "9:30 AM|1:15 PM",
        "?A|B",
        "?fall|winter|spring",
        "?Nov|Feb",
        "?Mar 20|Apr 10",
        "?test|retest",
        "?T0|T1|FU",
        "?01/02/2024|02/01/2024",
    ],
)
def test_waves_run_in_order_of_time_and_only_a_sure_one_is_called_the_earliest(labels):
    waves = labels.lstrip("?").split("|")
    frame = long([("p", "a", n, w) for n, w in enumerate([*waves, "NA"])], "id item resp wave")
    r = read(frame)
    assert r.waves == core.outline(frame).waves == (*waves, "(blank)")
    assert cells(r) == {("p", "a"): 0}
    assert ("the earliest" in r.ledger.entries[-1].why) == (labels[0] != "?")


def test_thousands_of_dates_are_still_ordered():
    days = pd.date_range("2015-01-01", periods=2500)
    labels = days.strftime("%d/%m/%Y")
    order = natural_order(labels)
    rank, known = time_order(labels[order])
    assert known
    assert list(rank) == list(order)


@pytest.mark.parametrize(
    ("column", "first", "later"),
    [("attempt", 1, 2), ("date", "9/1/2023", "1/15/2024"), ("Session", "pre", "post")],
)
def test_the_first_attempt_is_kept_whole_with_its_gaps(column, first, later):
    rows = [("p", item, 0, first) for item in "abc"] + [("p", item, 1, later) for item in "abcd"]
    rows += [("q", item, 1, later) for item in "abcd"]
    r = read(long(rows, f"id item resp {column}"))
    np.testing.assert_array_equal(r.matrix(), [[0, 0, 0, np.nan], [1, 1, 1, 1]])
    assert counted(r, "Responses of other attempts set aside") == 1
    assert core.screen(r).suspects[0].kept == f"The earliest attempt by {column}".removesuffix(
        " by attempt"
    )


def test_people_who_share_an_id_are_not_spliced():
    rows = [(p, item, x, s) for p in range(40) for item in "abcd" for x, s in enumerate("xy")]
    r = read(long(rows, "id item resp sample"))
    assert set(r.totals) == {0, 4}


def test_daily_practice_keeps_the_first_try_at_every_item():
    days = {1: "ab", 2: "bc", 3: "cd", 4: "de", 5: "ef"}
    rows = [("p", item, day, day) for day, items in days.items() for item in items]
    assert read(long(rows, "id item resp day")).matrix().tolist() == [[1, 1, 2, 3, 4, 5]]


def test_a_count_of_tries_without_repeats_loses_nothing():
    r = read(long([("p", "a", 1, 1), ("p", "b", 0, 3)], "id item resp attempt"))
    assert (r.n_responses, len(r.ledger)) == (2, 0)


def test_a_reversal_takes_its_ends_before_people_are_picked():
    frame = ratings(dict.fromkeys("abc", (1, 5)))
    frame["cov_high"] = frame.groupby("id")["resp"].transform("min") > 2
    picked = cells(read(frame, reverse="a", where={"cov_high": True}))
    assert picked.items() < cells(read(frame, reverse="a")).items()


def test_each_item_finds_its_own_scale_among_several():
    scales = dict.fromkeys("abcdefgh", (1, 5)) | dict.fromkeys("ijk", (1, 7))
    scales |= dict.fromkeys("lm", (0, 10)) | dict.fromkeys("no", (0, 3)) | {"p": (0, 1)}
    frame = ratings(scales)
    assert read(frame).ends.apply(tuple, axis=1).to_dict() == scales
    short = frame[~((frame["item"] == "i") & frame["resp"].isin([1, 7]))]
    before, after = cells(read(short)), cells(read(short, reverse=["a", "i", "n"]))
    pivots = {(item, x + after[p, item]) for (p, item), x in before.items() if item in "ain"}
    assert pivots == {("a", 6), ("i", 8), ("n", 3)}


def test_stated_ends_are_used_and_checked():
    frame = ratings(dict.fromkeys("abc", (2, 6)))
    plain = read(frame).matrix()[:, 0]
    assert set(plain + read(frame, reverse="a", ends=(1, 6)).matrix()[:, 0]) == {7}
    assert set(plain + read(frame, reverse="a", ends="1..6; a=0..10").matrix()[:, 0]) == {10}
    with pytest.raises(core.DataError, match="score 6, outside its scale of 1 to 5"):
        read(frame, reverse="a", ends=(1, 5))


def test_an_unused_end_moves_neither_difficulty_nor_the_possible_score():
    frame = ratings(dict.fromkeys("abcd", (1, 5)))
    frame.loc[frame["item"] == "a", "resp"] = frame["resp"].clip(lower=3)
    r = read(frame)
    assert core.sum_scores(r).possible == (4, 20)
    items = core.review_items(r).items
    np.testing.assert_allclose(items["difficulty"], (items["mean"] - 1) / 4)


def test_blanks_score_wrong_with_or_without_their_rows():
    frame = ratings(dict.fromkeys("abcde", (0, 1)))
    frame.loc[::7, "resp"] = np.nan
    listed, absent = (read(rows, blanks="wrong") for rows in (frame, frame.dropna()))
    assert cells(listed) == cells(absent) == cells(read(frame.fillna(0)))
    assert counted(absent, "Blank responses scored wrong") == frame["resp"].isna().sum()


def test_items_that_were_never_given_are_not_scored_wrong():
    bank = long([(p, f"q{(p + k) % 20}", k % 2) for p in range(40) for k in range(3)])
    r = read(bank, blanks="wrong")
    assert (r.n_responses, counted(r, "Cells without a row left out")) == (120, 680)


def test_a_covariate_written_once_picks_all_of_a_persons_rows():
    rows = [(1, "a", 0, "F"), (1, "b", 1, None), (2, "a", 1, "M"), (3, "a", 1, None)]
    frame = long(rows, "id item resp cov_sex")
    assert cells(read(frame, where={"cov_sex": "F"})) == {(1, "a"): 0, (1, "b"): 1}
    assert cells(read(frame, where={"cov_sex": "NA"})) == {(3, "a"): 1}


@pytest.mark.parametrize(("judge", "choices"), [("rater", {}), ("judge", {"facets": "judge"})])
def test_a_column_that_tells_ratings_apart_is_a_facet(judge, choices):
    rows = [
        (p, i, (p + t) % 3, j, t, p % 2) for p, i, j, t in product(range(9), "ab", "xy", [1, 2])
    ]
    frame = long(rows, f"id item resp {judge} task cov_class")
    r = read(frame, **choices)
    assert list(r.ratings) == ["id", "item", "resp", judge, "task"]
    assert "uses all 72 ratings" in sizes(r)
    assert "task" not in read(frame.rename(columns={judge: "rater"}), facets=["rater"]).ratings
    assert "uses 36 of 72 ratings" in sizes(read(frame.drop(columns="task"), **choices))


def test_one_rating_entered_again_makes_no_facet_of_the_date():
    frame = long(product(range(30), "ab", [1], "xy", [1]), "id item resp rater date")
    r = read(pd.concat([frame[:1].assign(resp=0, date=2), frame]))
    assert list(r.ratings) == ["id", "item", "resp", "rater"]
    assert set(r.ratings["resp"]) == {1}


def test_columns_that_name_people_are_not_offered():
    people = {"Name": "AABBCCDD", "Email": "aabbccdd", "login": "stuvwxyz", "class": "xxxxyyyy"}
    frame = long(product(range(8), "ab", [1]))
    frame = frame.assign(**{n: np.repeat(list(values), 2) for n, values in people.items()})
    assert list(core.outline(frame).groups) == ["class"]
    assert not {"Name", "Email"} & set(read(frame).person_covariates)


def test_a_group_of_items_shares_a_whole_stem():
    items = ["E1", "E2", "ES1", "ES2", "bfi_A1", "bfi_A2", "bfi_C1", "bfi_C2"]
    groups = core.outline(long(product("p", items, [1]))).item_groups
    assert {stem: list(members) for stem, members in groups.items()} == {
        "E…": items[:2],
        "ES…": items[2:4],
        "bfi…": items[4:],
        "bfi_A…": items[4:6],
        "bfi_C…": items[6:],
    }


def everything(r):
    frames = (r.person_covariates, r.item_covariates, r.ratings)
    ledger = [entry for entry in r.ledger if entry.what != "Cells read as blank"]
    return cells(r), r.waves, ledger, [None if f is None else f.to_csv() for f in frames]


extra = st.sampled_from(["rater", "wave", "date", "attempt", "cov_g", "item_family", "text", "x"])
row = st.tuples(*map(st.sampled_from, ["pqr", "abc", ["0", "1", "2", ""], *[["-2", "-1", ""]] * 2]))
tables = st.builds(
    lambda rows, names: long(rows, f"id item resp {' '.join(names)}"),
    st.lists(row, max_size=40),
    st.lists(extra, min_size=2, max_size=2, unique=True),
)
blanks = st.sampled_from(["missing", "wrong"])


@settings(max_examples=40)
@given(tables, blanks, st.integers(0, 99), st.sampled_from(["NA", "NULL", "#N/A"]))
def test_row_order_column_order_and_na_for_blank_change_nothing(frame, blanks, seed, mark):
    choices = {"blanks": blanks, "reverse": frame["item"][:1]}
    expected = everything(read(frame, **choices))
    shuffled = frame.sample(frac=1, random_state=seed).iloc[:, ::-1]
    assert everything(read(shuffled, **choices)) == expected
    assert everything(read(frame.replace("", mark), **choices)) == expected


@settings(max_examples=25)
@given(st.lists(row, min_size=1, max_size=40), st.sampled_from(["date", "rater"]))
def test_picking_people_or_items_first_or_last_changes_nothing(rows, column):
    frame = (
        long(rows, f"id item resp {column} y").drop(columns="y").assign(cov_id=lambda f: f["id"])
    )
    person, item = rows[0][:2]
    whole = cells(read(frame, reverse=item))
    picked = cells(read(frame, reverse=item, where={"cov_id": person}))
    assert picked == {cell: x for cell, x in whole.items() if cell[0] == person}
    single = frame.drop(columns=column)
    whole = cells(read(single, reverse=item))
    picked = cells(read(single, reverse=item, where={"cov_id": person}, items=item))
    assert picked == {cell: x for cell, x in whole.items() if cell == (person, item)}


def test_the_tables_that_showed_these_faults():
    trials = load(fault("repeated_trials.csv.gz"))
    assert trials.matrix().mean() == pytest.approx(0.79, abs=0.02)
    assert core.reliability(trials).alpha == pytest.approx(0.66, abs=0.03)
    files = {"pre_post": "pre", "months": "Jan", "us_dates": "9/1/2023"}
    assert {name: load(fault(f"waves_{name}.csv")).wave for name in files} == files
    dated = pd.read_csv(fault("repeats_by_date.csv"))
    assert cells(read(dated)) == cells(read(dated[dated["date"] == "9/1/2023"]))
    treated = load(
        fault("ceiling_group.csv"),
        key="Strongly disagree<Disagree<Neutral<Agree<Strongly agree",
        items=[f"ANX{n}" for n in range(1, 6)],
        reverse="ANX3",
        where={"Group": "Treatment"},
    )
    assert treated.totals.mean() == pytest.approx(15.24)
    assert load(fault("blank_rows_absent.csv"), blanks="wrong").density == 1
    assert len(load(fault("ratings_by_task.csv")).ratings) == 720
    rubric = core.measures(load(fault("rubric_mixed_maxima.csv"))).facets["item"]["measure"]
    assert (rubric.min(), rubric.max()) == pytest.approx((-0.2, 0.3), abs=0.05)
    assert not core.screen_peaks(load(fault("skewed_counts.csv.gz"))).peaked


_SCORES = pd.DataFrame({"a": [0, 1, 1], "b": [1, 0, 1]})


@pytest.mark.parametrize(
    "columns",
    [
        {"ID": [7, 8, 9]},
        {"student_id": [7, 8, 9]},
        {"Unnamed: 0": [7, 8, 9]},
        {"index": [0, 1, 2], "StudentID": [7, 8, 9]},
        {"Unnamed: 0": [0, 1, 2], "id": [7, 8, 9]},
    ],
)
def test_a_wide_frames_ids_are_never_an_item(columns):
    r = core.Responses.from_wide(_SCORES.assign(**columns))
    assert (list(r.items), list(r.persons), list(r.totals)) == (["a", "b"], [7, 8, 9], [1, 1, 2])


def test_a_repeating_column_named_like_an_id_is_refused_until_the_user_settles_it():
    frame = _SCORES.assign(school_id=[1, 1, 2])
    with pytest.raises(core.DataError, match="school_id"):
        core.Responses.from_wide(frame)
    assert list(core.Responses.from_wide(frame, drop="school_id").items) == ["a", "b"]
    assert core.Responses.from_wide(frame, items=["a", "school_id"]).n_items == 2
    waves = core.Responses.from_wide(frame.assign(wave=[1, 2, 1]))
    assert list(waves.persons) == [1, 2]


@pytest.mark.parametrize(
    ("frame", "choices", "message"),
    [
        (_SCORES.set_axis(["a", None], axis=1), {}, "no name"),
        (_SCORES.set_axis(["item", "resp"], axis=1), {}, "lacks id"),
        (_SCORES, {"blanks": _SCORES}, "Blanks count as"),
    ],
)
def test_a_malformed_frame_or_choice_is_named(frame, choices, message):
    with pytest.raises(core.DataError, match=message):
        core.Responses.from_frame(frame, **choices)
