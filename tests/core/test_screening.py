import numpy as np
import pandas as pd
import pytest

from benchmarks.simulate import simulate
from itemlens import core
from tests.reference import TABLES, responses, table


def wide(name):
    return table(name).pivot(index="id", columns="item", values="resp")


def from_wide(frame, **choices):
    long = frame.rename_axis(index="id", columns=None).reset_index()
    return core.Responses.from_long(long.melt("id", var_name="item", value_name="resp"), **choices)


def suspects(frame, **choices):
    return core.screen(from_wide(frame, **choices)).suspects


def likert():
    return wide("psychtools_bfi").clip(upper=5)


@pytest.mark.parametrize("name", TABLES)
def test_real_tables_raise_no_false_alarm(name):
    found = [suspect.kind for suspect in core.screen(responses(name)).suspects]
    assert found == (["repeats"] if name == "psychtools_sai" else [])


@pytest.mark.parametrize("model", ["2pl", "graded", "gpcm", "nested", "ggum"])
@pytest.mark.parametrize(("persons", "items"), [(12, 8), (50, 8), (300, 20), (2000, 40)])
def test_simulated_tables_raise_no_false_alarm(model, persons, items):
    for seed in range(3):
        r = core.Responses.from_long(simulate(model, persons, items, seed=seed))
        assert core.screen(r).suspects == ()


@pytest.mark.parametrize("codes", [(0,), (99,), (-9,), (9,), (-99, 98, 99), (55,)])
def test_missing_codes_are_flagged_and_declaring_them_clears_the_flag(codes):
    frame = likert()
    for place, code in enumerate(codes):
        frame.iloc[10 * place : 10 * place + 10, :3] = code
    [found] = suspects(frame)
    assert (found.kind, found.values, found.usual) == ("missing code", codes, (1, 5))
    assert (found.items, found.count) == (("A1", "A2", "A3"), 30 * len(codes))
    assert suspects(frame, missing=found.values) == ()


def test_a_code_is_found_among_right_or_wrong_and_continuous_scores():
    binary = wide("lsat7_mirt")
    binary.iloc[::9, 1] = 9
    assert [s.values for s in suspects(binary)] == [(9,)]
    line = pd.DataFrame(np.random.default_rng(0).integers(0, 101, (300, 5)))
    assert suspects(line) == ()
    line.iloc[:4, 2] = 999
    assert [s.values for s in suspects(line)] == [(999,)]


@pytest.mark.parametrize("scale", [(0, 1, 2, 3, 4), (1, 3, 5, 7, 9), (-2, -1, 0, 1, 2)])
def test_other_codings_of_a_scale_are_not_missing_codes(scale):
    assert suspects(likert().replace(dict(zip(range(1, 6), scale, strict=True)))) == ()


def test_totals_and_means_are_flagged_with_their_parts():
    frame = wide("psychtools_bfi")
    parts = {trait: tuple(f"{trait}{n}" for n in range(1, 6)) for trait in "ACN"}
    frame["x"] = frame[list(parts["N"])].sum(axis=1)
    frame["y"] = frame[list(parts["C"])].mean(axis=1).round(2)
    frame["z"] = 7 - frame["A1"] + frame["A2"] + frame["A3"] + frame["A4"] + frame["A5"]
    assert [(s.kind, s.items, s.others) for s in suspects(frame)] == [
        ("total", ("x",), parts["N"]),
        ("mean", ("y",), parts["C"]),
        ("total", ("z",), parts["A"]),
    ]


@pytest.mark.parametrize("parts", [("N1", "N2"), ("N1", "N2", "N3", "N4", "N5")])
def test_a_mean_rounded_to_a_whole_score_is_flagged(parts):
    frame = wide("psychtools_bfi").dropna().head(300)
    [found] = suspects(frame.assign(x=frame[list(parts)].mean(axis=1).round()))
    assert (found.kind, found.items, found.others) == ("mean", ("x",), parts)


def test_a_floor_and_items_that_everyone_gets_right_are_no_faults():
    rng = np.random.default_rng(0)
    middling = rng.normal([4] * 4 + [3] * 4, 1.2, (300, 8)).round().clip(1, 6)
    present = rng.normal(size=(300, 1)) + 0.6 * rng.normal(size=(300, 8)) > 0.2
    assert suspects(pd.DataFrame(np.c_[middling, 1 + present * rng.integers(1, 6, (300, 8))])) == ()
    assert suspects(wide("lsat7_mirt").assign(easy=1, hard=0)) == ()


def test_a_total_is_found_with_fewer_people_than_items_and_among_continuous_items():
    few = wide("4thgrade_math_sirt").head(20)
    assert [s.items for s in suspects(few.assign(right=few.sum(axis=1)))] == [("right",)]
    line = pd.DataFrame(np.random.default_rng(0).random((200, 5)), columns=list("abcde"))
    [found] = suspects(line.assign(ab=line["a"] + line["b"]))
    assert (found.items, found.others) == (("ab",), ("a", "b"))


@pytest.mark.parametrize("name", ["sat12_mirt_nom", "psychtools_ability_nom"])
def test_unscored_options_are_flagged_until_a_key_is_given(name):
    scored = table(name)
    raw = scored[["id", "item"]].assign(resp=scored["text"].astype(int))
    assert "unscored" in [s.kind for s in core.screen(core.Responses.from_long(raw)).suspects]
    key = dict(scored.loc[scored["resp"] == 1, ["item", "text"]].drop_duplicates().to_numpy())
    keyed = core.Responses.from_long(raw, key=key)
    assert core.screen(keyed).suspects == ()
    np.testing.assert_array_equal(keyed.totals, responses(name).totals)


@pytest.mark.parametrize(
    ("recode", "ends"),
    [
        (lambda x: (x > 3) * 1, (0, 1)),
        (lambda x: x - 1, (0, 4)),
        (lambda x: x + 2 * (x > 3), (1, 7)),
        (lambda x: 20 * x - np.arange(len(x))[:, None] % 20, (1, 100)),
    ],
)
def test_items_on_another_scale_are_named(recode, ends):
    frame = likert()
    frame[["N1", "N2", "N3"]] = recode(frame[["N1", "N2", "N3"]])
    [found] = suspects(frame)
    assert (found.kind, found.items, found.values) == ("mixed scales", ("N1", "N2", "N3"), ends)
    assert found.usual == (1, 5)


def test_blanks_scored_wrong_leave_a_spike_at_zero():
    frame = wide("4thgrade_math_sirt").astype(float)
    frame.iloc[::2] = np.nan
    assert suspects(frame) == ()
    [found] = suspects(frame, blanks="wrong")
    assert (found.kind, found.count) == ("zero spike", (frame.sum(axis=1) == 0).sum())


def test_a_real_floor_is_not_a_spike():
    keyed = core.Responses.from_long(table("loneliness_mudfold"), reverse=list("ADGHK"))
    assert core.screen(keyed).suspects == ()


def test_stacked_samples_are_counted_and_their_column_is_offered():
    first = table("lsat7_mirt").assign(sample="a")
    second = first.assign(sample="b", resp=first["resp"].mask(first.index < 7, 1 - first["resp"]))
    stacked = pd.concat([first, second])
    [found] = core.screen(core.Responses.from_long(stacked)).suspects
    assert (found.count, found.values, found.others) == (5000, (7,), ("sample",))
    apart = core.Responses.from_long(stacked, split_by="sample")
    assert (apart.n_persons, core.screen(apart).suspects) == (2000, ())


@pytest.mark.parametrize(
    "cells", [[[1]], [[1, 0, 1]], [[1], [0], [2]], [[3] * 6] * 30, [[np.nan] * 3] * 3]
)
def test_degenerate_tables_have_no_suspects(cells):
    r = from_wide(pd.DataFrame(cells))
    assert core.screen(r).suspects == ()
    assert core.missingness(r).items["answered"].sum() == r.n_responses


def test_missingness_counts_the_empty_cells():
    frame = wide("psychtools_ability").dropna(how="all")
    result = core.missingness(responses("psychtools_ability"))
    assert result.items.set_index("item")["missing"].to_dict() == frame.isna().sum().to_dict()
    by_person = frame.notna().sum(axis=1).value_counts().to_dict()
    assert result.people.set_index("answered")["people"].to_dict() == by_person
    assert result.complete == len(frame.dropna())
    assert result.share == pytest.approx(frame.isna().to_numpy().mean())


def test_outline_tells_groups_of_people_from_groups_of_items():
    found = core.outline(table("verbagg_lme4"))
    assert list(found.groups) == ["cov_gender", "cov_anger"]
    assert len(found.item_groups["itemcov_mode: do"]) == 12
    assert core.outline(table("psychtools_bfi")).item_groups["N…"] == ("N1", "N2", "N3", "N4", "N5")
    assert core.outline(table("psychtools_sai")).waves == ("1", "2", "3", "4")
    assert core.outline(table("psychtools_bfi")).groups["cov_education"][-1] == ""
