import io

import pandas as pd
import pytest

from itemlens import cli, core, load
from tests.core.test_calibration import quiz


@pytest.fixture
def scores(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        assert cli.main(["scores", *words]) == status
        out, messages = capsys.readouterr()
        return pd.read_csv(io.StringIO(out)) if out else None, messages

    return run


def letters(path, people, seed, **more):
    right = quiz(people, seed, **more)[0]
    answers = right.replace({1: "A", 0: "B"}).rename(index="=Pupil {}".format)
    answers.rename_axis("Name").to_csv(path)
    return right


def test_a_row_a_person_with_every_scale(scores):
    table, messages = scores("psychtools_bfi", "--items=E*,N*")
    assert len(table) == 2800 and {"score_E", "theta_N", "percentile_N"} <= set(table)
    assert "Scale E: The sum scores mix opposites, since E1 and E2 run against the rest" in messages
    table, messages = scores("lsat7_mirt", "--cut", "60%", "--estimate", "wle")
    expected = core.marks(load("lsat7_mirt"), method="wle", cut=3)
    pd.testing.assert_frame_equal(table.iloc[:, 1:], expected.iloc[:, 1:], check_dtype=False)


def test_next_months_letters_are_scored_and_linked_by_a_saved_calibration(scores, tmp_path):
    letters("march.csv", 800, 1, items=10)
    right = letters("april.csv", 800, 2, mean=0.5, easier=1.2, items=10)
    scores("march.csv", "--key", "A" * 10, "--save-calibration", "a.json", "-o", "marks.csv")
    assert len(pd.read_csv(tmp_path / "marks.csv")) == 800
    table, _ = scores("april.csv", "--calibration", "a.json")
    assert list(table["score"]) == list(right.sum(axis=1)) and table["theta"].mean() > 0.35
    assert table["id"][0] == "'=Pupil 0"
    assert "q3 has drifted" in scores("april.csv", "--anchors", "a.json")[1]
    assert "None of the 9" in scores("april.csv", "--anchors", "a.json", "--free", "q3")[1]
    assert "holds the responses" in scores("april.csv", "-o", "april.csv", status=1)[1]
    (tmp_path / "key.csv").write_text("A" * 10)
    assert "holds the key" in scores("april.csv", "--key=key.csv", "-o", "key.csv", status=1)[1]
    assert "not an ItemLens calibration" in scores("april.csv", "--anchors=marks.csv", status=1)[1]
    assert "no item Item.1" in scores("sat12_mirt_nom", "--calibration=a.json", status=1)[1]


def test_a_links_missing_codes_join_those_of_a_calibration(scores):
    link = "?table=psychtools_bfi&items=N1,N2,N3"
    scores(link, "--missing=6", "--save-calibration=a.json")
    typed, _ = scores(link, "--missing=1", "--calibration=a.json")
    linked, _ = scores(f"{link}&missing=1", "--calibration=a.json")
    pd.testing.assert_frame_equal(linked, typed)


@pytest.mark.parametrize(
    "words", [("Disagree", "Neutral", "Agree", "Strongly agree"), ("Nie", "Selten", "Oft", "Immer")]
)
def test_new_words_get_the_calibrations_scores_whichever_were_chosen(scores, tmp_path, words):
    right = quiz(300, 1, items=12)[0]
    old = pd.DataFrame({f"Q{n}": right.iloc[:, n::4].sum(axis=1) for n in range(4)})
    new = old[:40].replace(1, 2)  # nobody is neutral, so alone the file has one level fewer
    for name, frame in {"old": old, "new": new}.items():
        frame.map(words.__getitem__).to_csv(f"{name}.csv", index=False)
    key = ["--key", "<".join(words)] * (words[0] == "Nie")
    scores("old.csv", *key, "--reverse", "Q1", "--save-calibration", "a.json")
    saved = core.read_calibration((tmp_path / "a.json").read_text())
    expected = saved.score(new + 1 + (not key))["theta"].to_numpy()
    assert scores("new.csv", "--calibration", "a.json")[0]["theta"].tolist() == pytest.approx(
        expected
    )
    typed = new.map(words.__getitem__)
    for frame in (typed, typed.assign(id=range(40)).melt("id", var_name="item", value_name="resp")):
        assert saved.score(frame)["theta"].tolist() == pytest.approx(expected)


def test_waves_and_groups_are_scored_on_one_scale(scores):
    table, messages = scores("simulated_trial", "--wave", "post")
    change = core.change(load("simulated_trial", wave="all"), "2pl").waves["mean"].iloc[1]
    assert table["theta"].mean() == pytest.approx(change, abs=0.06) and change > 0.3
    assert "on the scale of everyone at wave pre" in messages
    men, women = (
        scores("psychtools_bfi", "--items=N*", f"--where=cov_gender={g}")[0] for g in "12"
    )
    assert women["theta"].mean() - men["theta"].mean() == pytest.approx(0.25, abs=0.03)
