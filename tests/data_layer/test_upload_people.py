"""Every person in a file is analysed once, under their own name, and nothing private is stored."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from itemlens.core import DataError
from itemlens.data import tables
from itemlens.data.uploads import local_file, reshape
from itemlens.data.uploads.local_file import open_file

from itemlens import load

WORDS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
SCALE = "<".join(WORDS)
FIRST, LAST = ["Ada", "Bo", "Cy", "Di", "Sam"], ["Ito", "Kim", "Lee", "Roy", "Wu", "Zed"]
NAMES = [f"{first} {last}" for first in FIRST for last in LAST]
EMAILS = [f"s{n}@example.org" for n in range(30)]
ITEMS = [f"Q{n}" for n in range(1, 7)]


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    def save(frame, **options):
        path = tmp_path_factory.mktemp("file") / "data.csv"
        frame.to_csv(path, index=False, **options)
        return path

    return save


def answers(seed=0, persons=30, top=5):
    values = np.random.default_rng(seed).integers(1, top + 1, (persons, len(ITEMS)))
    return pd.DataFrame(values, columns=ITEMS).astype(object)


def melt(wide):
    long = wide.reset_index(drop=True).melt(
        [name for name in wide if name not in ITEMS], ITEMS, "item", "resp", ignore_index=False
    )
    return long.sort_index(kind="stable")


def matrix(r):
    return pd.DataFrame(r.matrix(), list(r.persons), list(r.items))


def same(r, expected, ids):
    wanted = expected[ITEMS].astype(float).set_axis(list(ids))
    pd.testing.assert_frame_equal(matrix(r).sort_index(), wanted.sort_index())


def everything(r):
    covariates = r.person_covariates.astype(object).fillna("")
    return matrix(r).to_csv(), covariates.to_csv(), r.waves


@pytest.mark.parametrize(
    ("who", "column", "early", "late", "retakers"),
    [
        (NAMES, "Attempt", "1", "2", 2),
        (EMAILS, "Attempt", "1", "2", 30),
        (NAMES, "Started on", "9 March 2026 9:00 AM", "10 March 2026 8:00 AM", 2),
        (EMAILS, "Date", "12/30/2025", "1/2/2026", 12),
        (NAMES, "Room", "a", "a", 12),
        (EMAILS, "Room", "a", "a", 1),
    ],
)
def test_one_whole_attempt_is_kept(save, who, column, early, late, retakers):
    first = answers().assign(Student=who, **{column: early})
    first.loc[:5, "Q2"] = None
    again = answers(1).assign(Student=who, **{column: late}).head(retakers)
    rows = [first, again] if early == late else [again, first]
    same(load(save(pd.concat(rows))), first, who)


def test_rows_that_hold_different_items_are_parts_of_one_attempt(save):
    whole = answers().assign(id=range(30))
    parts = [whole.drop(columns=ITEMS[:3]), whole.drop(columns=ITEMS[3:])]
    same(load(save(pd.concat(parts))), whole, map(str, range(30)))


@pytest.mark.parametrize("name", ["Grade/30.00", "Bewertung/10,00", "Ergebnis"])
def test_a_total_is_no_item_and_dropping_it_is_harmless(save, name):
    scores = answers(top=2) - 1
    total = (scores.sum(axis=1) * 10 / 6).astype(float).round(2)
    path = save(scores.assign(**{name: total}))
    assert list(load(path).items) == ITEMS
    assert list(load(path, drop=[name, "Q1"]).items) == ITEMS[1:]
    with pytest.raises(DataError, match="no item Q9"):
        load(path, drop=["Q9"])


@pytest.mark.parametrize(
    ("header", "layout"),
    [
        *product(["Name", "Student", "id", "parts"], ["wide", "long"]),
        *product(["Name"], ["by item", "gaps"]),
        ("Schüler", "wide"),
    ],
)
def test_namesakes_are_both_kept_and_named(save, header, layout):
    who = [*NAMES[:12], "Ada Kim", *NAMES[13:]]
    wide = answers().assign(**{header: who})
    if header == "parts":
        first, last = zip(*map(str.split, wide.pop("parts")), strict=True)
        wide = wide.assign(**{"Last name": last, "First name": first})
    if layout == "gaps":
        wide.loc[1, "Q2"] = None
    frame = wide if layout == "wide" else melt(wide).dropna()
    frame = frame.sort_values("item", kind="stable") if layout == "by item" else frame
    for place in (1, 12):
        who[place] += f" (row {list(frame.index).index(place) + 2})"
    r = load(save(frame))
    same(r, wide, who)
    assert "Kim" not in r.ledger.frame.to_csv()


def test_namesakes_in_different_classes_are_followed_over_waves(save):
    who, classes = [*NAMES[:29], NAMES[0]], ["a", "b"] * 15
    early, late = (answers(n).assign(Name=who, Class=classes, wave=n) for n in (1, 2))
    r = load(save(pd.concat([early, late[::-1]])), wave=2)
    same(r, late, ["Ada Ito (row 2)", *NAMES[1:29], "Ada Ito (row 31)"])


def test_a_retake_under_the_same_id_is_no_namesake(save):
    wide = answers().assign(Name=NAMES, **{"SIS ID": range(100, 130)})
    r = load(save(pd.concat([wide, wide.head(1).assign(Q1=9)])))
    same(r, wide, map(str, range(100, 130)))


def test_people_who_share_a_school_are_all_kept(save):
    days = [f"2026-03-{day:02}" for day in range(1, 31)]
    for schools in ([*NAMES[:28], "Eton", "Eton"], [*NAMES[:24], *NAMES[:6]]):
        assert load(save(answers().assign(Schule=schools, Date=days))).n_persons == 30


def test_a_stray_repeat_in_a_long_file_makes_no_namesake(save):
    long = melt(answers().assign(Name=NAMES))
    same(load(save(pd.concat([long, long.head(1)]))), answers(), NAMES)


@pytest.mark.parametrize("layout", [melt, lambda wide: pd.concat([wide, wide])], ids=range(2))
def test_what_identifies_people_is_not_stored(save, layout):
    wide = answers().assign(
        id=range(30), Name=NAMES, Kontakt=EMAILS, Schüler=NAMES,
        Matrikel=range(7_000_000, 7_000_030), Class=["a", "b"] * 15,
    )  # fmt: skip
    analysis = open_file(save(layout(wide)))
    assert set(tables.info(analysis.table).columns) - {"attempt"} == {"id", "item", "resp", "Class"}
    assert b"Ada" not in tables.private_path(analysis.table).read_bytes()


def test_a_code_is_the_id_before_an_address_and_an_address_before_a_name(save):
    for students, ids in [(range(30), map(str, range(30))), (NAMES, EMAILS)]:
        same(load(save(melt(answers().assign(Student=students, Email=EMAILS)))), answers(), ids)


@pytest.mark.parametrize("form", ["{}_rt", "rt_{}", "{} time", None])
def test_response_times_are_kept(save, form):
    wide = answers().assign(id=range(30))
    times = [n + 0.5 for n in range(180)]
    timed = {(form or "{}").format(item): times[place::6] for place, item in enumerate(ITEMS)}
    analysis = open_file(save(wide.assign(**timed) if form else melt(wide).assign(RT=times)))
    assert tables.rows(analysis.table, rt=True)["rt"].tolist() == times
    same(tables.load(analysis), wide, map(str, range(30)))


@pytest.mark.parametrize("worded", [False, True])
def test_an_item_that_most_people_skipped_with_a_word_keeps_its_answers(save, worded):
    items = ["Calm", "Glad", "Sad", "Tense", "Warm", "Wry"]
    scores = answers()
    scores.loc[:25, "Q4"] = None
    typed = scores.map(lambda n: n and WORDS[n - 1]) if worded else scores
    path = save(typed.fillna("Not applicable").set_axis(items, axis=1))
    r = load(path, key=SCALE if worded else None, missing=["not applicable"])
    np.testing.assert_array_equal(r.matrix(), scores.astype(float))


@pytest.mark.parametrize("layout", [melt, pd.DataFrame.copy])
def test_a_reversal_uses_the_ends_of_the_declared_words(save, layout):
    scores = answers(top=3)
    path = save(layout(scores.map(lambda n: WORDS[n - 1]).assign(id=range(30))))
    r = load(path, key=SCALE, reverse=["Q1"])
    assert matrix(r)["Q1"].tolist() == (6 - scores["Q1"]).tolist()


def test_real_answers_are_not_taken_for_marks_or_codes(save):
    signs = pd.DataFrame({"Q1": ["--", "-", "+"], "Q2": ["+", "-", "-"]})
    assert load(save(signs), key="--<-<+").totals.tolist() == [4, 4, 5]
    elements = pd.DataFrame({"id": ["Nan", "Na", "Null"], "Q1": ["Na", "K", "Na"], "Q2": [*"CCO"]})
    assert matrix(load(save(elements), key={"Q1": "Na", "Q2": "C"})).sum(axis=1).to_dict() == {
        "Nan": 2, "Na": 1, "Null": 1,
    }  # fmt: skip
    coded = pd.DataFrame({"Q1": ["No", "Yes", "0"], "Q2": ["Yes", "No", "No"]})
    assert load(save(coded), key="No<Yes", missing=[0]).n_responses == 5


@pytest.mark.parametrize("ids", [{}, {"id": [f"R{n}" for n in range(30)]}, {"Name": NAMES}])
def test_a_first_respondent_who_gives_one_answer_throughout_is_a_person(save, ids):
    scores = answers(top=4) + 1
    scores.loc[0] = 1
    typed = scores.map(lambda n: WORDS[n - 1]).assign(**ids)
    assert load(save(typed), key=SCALE).n_persons == 30
    wording = pd.DataFrame([{name: f"The wording of {name}" for name in typed}])
    assert load(save(pd.concat([wording, typed])), key=SCALE).n_persons == 30


def test_initials_are_not_a_summary_row(save):
    who = ["SD", *(name[0] + name[-3:] for name in NAMES[1:])]
    same(load(save(answers().assign(id=who)[["id", *ITEMS]])), answers(), who)


@pytest.mark.parametrize(
    ("place", "note"),
    [
        (0, {"Name": "Points"} | dict.fromkeys(ITEMS, 1)),
        (0, {"Name": "Topic"} | dict.fromkeys(ITEMS, "Algebra")),
        (13, {"Q1": "Both versions use this key"}),
        (30, {"Name": "Note: Q3 was rekeyed"}),
        (30, {"Name": "Exported Monday"}),
    ],
)
def test_a_key_row_is_found_anywhere_and_its_notes_are_not_people(save, place, note):
    chosen = answers().map(lambda n: "ABCDE"[n - 1]).assign(Name=NAMES)[["Name", *ITEMS]]
    key = pd.DataFrame([{"Name": "Key"} | dict.fromkeys(ITEMS, "A"), note])
    r = load(save(pd.concat([chosen[:place], key, chosen[place:]])))
    same(r, answers() == 1, NAMES)
    assert not len(r.unanswered)


@pytest.mark.parametrize("options", ["ABCDE", "12345"])
def test_a_long_files_key_may_be_a_person_named_key(save, options):
    chosen = answers().map(lambda n: options[n - 1]).assign(id=range(30))
    key = pd.DataFrame([{"id": "KEY"} | dict.fromkeys(ITEMS, options[0])])
    same(load(save(melt(pd.concat([chosen, key])))), answers() == 1, map(str, range(30)))


def test_two_different_key_rows_are_refused(save):
    rows = [["Key A", "A", "B"], ["Key B", "B", "A"], ["1", "A", "B"], ["2", "B", "B"]]
    with pytest.raises(DataError, match="Rows 2 and 3 hold different answer keys"):
        load(save(pd.DataFrame(rows, columns=["id", "Q1", "Q2"])))


def study(seed):
    """Two waves, with blanks among the responses, ids and covariates."""
    rng = np.random.default_rng(seed)
    people = {"id": [f"p{n}" for n in range(30)], "group": rng.choice(["a", "b", None], 30)}
    occasion = rng.choice(["wave", "time", "visit"])
    waves = [answers(seed + n).assign(**people, **{occasion: n}) for n in (2, 1)]
    wide = pd.concat(waves, ignore_index=True)
    wide[ITEMS] = wide[ITEMS].mask(rng.random((60, 6)) < 0.15)
    return wide


seeds = st.integers(0, 10_000)


@settings(max_examples=3)
@given(seeds, st.sampled_from(["NA", "N/A", "#N/A", ".", "nan"]))
def test_long_against_wide_and_a_mark_against_a_blank_change_nothing(save, seed, mark):
    wide = study(seed)
    expected = everything(load(save(wide)))
    for path in (save(melt(wide)), save(wide, na_rep=mark), save(melt(wide), na_rep=mark)):
        assert everything(load(path)) == expected


def test_na_is_blank_in_ids_waves_and_raters(save):
    wide = answers().assign(id=[None, None, *range(28)], wave=[1] * 29 + [None], rater="x")
    wide.loc[3, "rater"] = None
    blank, marked = (tables.rows(open_file(save(wide, na_rep=m)).table) for m in ("", "NA"))
    pd.testing.assert_frame_equal(blank, marked)
    assert blank["id"].nunique() == 30


EXTRAS = {
    "clean": lambda long: long.assign(cov_age=long.index % 7, rt=1.5),
    "marks": lambda long: long.assign(group=np.where(long.index % 3, "a", "NA")),
    "dots": lambda long: long.assign(group=np.where(long.index % 3, "a", ".")),
    "spaces": lambda long: long.assign(group=np.where(long.index % 3, "a", "b ")),
    "case": lambda long: long.assign(wave=np.where(long.index, "Pre", "pre")),
    "key": lambda long: long.assign(key=2),
    "correct answer": lambda long: long.assign(correct_answer=2),
    "names": lambda long: long.assign(who=np.array(NAMES)[long.index]),
    "namesakes": lambda long: long.assign(id=np.array([*NAMES[1:], NAMES[1]])[long.index]),
    "sparse namesakes": lambda long: EXTRAS["namesakes"](long)[
        lambda f: (f.index % 29 == 0) | (f["item"] > "Q2")
    ],
    "judge": lambda long: long.assign(judge=long.index % 2),
    "time": lambda long: pd.concat([long.assign(time=2), long.assign(time=1, resp=1)[6:]]),
    "footer": lambda long: pd.concat([long, pd.DataFrame([["Total", "all", 9]], None, list(long))]),
    "no id": lambda long: long.assign(id=long["id"].mask(long.index == 3)),
}


@pytest.mark.parametrize("extra", EXTRAS)
def test_streaming_a_long_file_changes_nothing(save, monkeypatch, extra):
    long = EXTRAS[extra](melt(answers().assign(id=[f"p{n}" for n in range(30)])))
    quick = open_file(save(long), missing=["3.0"])
    assert (tables.info(quick.table).choices != quick.choices) == (extra in ("clean", "marks"))
    monkeypatch.setattr(local_file, "stream", lambda *_: False)
    slow = open_file(save(long), missing=["3.0"])
    assert quick.choices == slow.choices
    assert everything(tables.load(quick)) == everything(tables.load(slow))


@settings(max_examples=2)
@given(seeds)
def test_the_size_of_a_file_changes_nothing(save, seed):
    sparse = answers(seed).mask(~np.eye(6, dtype=bool)[np.arange(30) % 6]).assign(id=range(30))
    for blanks in ("missing", "wrong"):
        small = everything(load(save(sparse), blanks=blanks))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(reshape, "_BANK_CELLS", 0)
            assert everything(load(save(sparse), blanks=blanks)) == small


def test_a_key_column_counts_in_a_file_of_over_4_mb(save):
    long = melt(answers().assign(id=range(30))).assign(key=2)
    padded = long.assign(passage="x" * 25_000)
    assert save(padded).stat().st_size > 4_000_000
    same(load(save(padded)), answers() == 2, map(str, range(30)))
