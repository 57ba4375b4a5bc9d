import argparse
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from itemlens.commands import compare as command
from itemlens.commands import options
from itemlens.data import comparisons
from itemlens.data.analysis import Analysis
from itemlens.data.sweeps import records

from benchmarks.simulate import simulate, simulate_scales
from itemlens import cli, core

pytestmark = pytest.mark.usefixtures("home")
DECISIONS = ["scale", "reversed", "wave", "status", "reason", "link"]
QUICKLY = ["--models", "sumscore,rasch,2pl", "--draws", "2", "--folds", "2", "--jobs", "1"]


@pytest.fixture
def compare(capsys):
    def run(*words, status=0):
        assert cli.main(["compare", *map(str, words)]) == status
        return capsys.readouterr()

    return run


def numbers(text):
    return pd.read_csv(io.StringIO(text))


def saved(path, persons=120, seed=0):
    simulate("2pl", persons, 5, seed=seed).to_csv(path, index=False)
    return path


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--preset study --seed 7 --jobs 2", {"preset": "study", "seed": 7}),
        (
            "--models 2pl,rasch --holdout people --predict eap --block dense",
            {"models": ["2pl", "rasch"], "holdout": "people", "predict": "eap", "block": "dense"},
        ),
    ],
)
def test_a_files_numbers_are_the_librarys(compare, tmp_path, flags, keywords):
    path = tmp_path / "options.csv.gz"
    simulate("nested", 150, 6, 4).to_csv(path, index=False)
    printed = numbers(compare(path, *flags.split(), "--draws=2", "--folds=3", "--format=csv").out)
    r = core.Responses.from_long(pd.read_csv(path))
    expected = core.compare(r, draws=2, folds=3, **keywords).imv
    assert list(printed) == ["table", *expected, *DECISIONS]
    assert set(printed["table"]) == {str(path)}
    pd.testing.assert_frame_equal(printed[list(expected)], expected, check_exact=True)


def test_a_tables_numbers_do_not_depend_on_its_company(compare, tmp_path, monkeypatch):
    alone = numbers(compare("lsat7_mirt", *QUICKLY, "--format=csv").out)
    monkeypatch.setenv("ITEMLENS_HOME", str(tmp_path / "other"))
    both = numbers(compare(saved(tmp_path / "a.csv"), "lsat7_mirt", *QUICKLY, "--format=csv").out)
    own = both[both["table"] == "lsat7_mirt"].reset_index(drop=True)
    pd.testing.assert_frame_equal(own, alone, check_exact=True)


def test_a_sweep_keys_each_table_splits_its_traits_and_records_why(compare, tmp_path):
    frame = simulate_scales("graded", 500, 2, 6)[0]
    frame["resp"] = frame["resp"].mask(frame["item"] == "i9", 4 - frame["resp"])
    frame.to_csv(two := tmp_path / "two.csv", index=False)
    names = [two, "psychtools_sai", saved(tmp_path / "few.csv", 7), tmp_path / "absent.csv"]
    words = ["--models=sumscore,graded,sumscore:scales", "--draws=1", "--jobs=1", "--format=csv"]
    done = compare(*names, *words, "--record", tmp_path / "run.json", status=1)
    rows = numbers(done.out).fillna({"scale": "", "reversed": "", "reason": ""})
    rows = rows.query("model == 'graded' or status != 'compared'").set_index(["table", "scale"])
    assert rows.loc[str(two), "reversed"].to_dict() == {"": "i9", "Scale 1": "", "Scale 2": "i9"}
    assert "Scale by scale" in done.err
    anxiety = rows.loc["psychtools_sai", ""]
    assert (anxiety["wave"], len(anxiety["reversed"].split(","))) == (1, 10)
    assert anxiety["imv"] < 0.015  # 0.093 as recorded
    assert list(rows.query("status == 'set aside'")["reason"].str.len() > 10) == [True, True]

    scale = rows.loc[str(two), "Scale 2"]
    alone = numbers(compare(f"?{scale['link']}", "--format=csv").out)
    assert list(alone["imv"]) == [scale["imv"]]
    assert records.read(tmp_path / "run.json").sweep.prepare
    given = numbers(compare(*names[:2], *words, "--no-prepare").out)
    assert given[["scale", "reversed"]].isna().all(axis=None)


def test_text_gives_the_verdict_and_json_has_no_nan(compare):
    text = compare("lsat7_mirt", *QUICKLY).out
    assert text.startswith("Use ")
    assert "SE with people" in text
    rows = json.loads(compare("lsat7_mirt", *QUICKLY, "--draws=1", "--format=json").out)
    assert [row["se"] for row in rows] == [None] * 3


def test_reversed_items_are_pointed_out(compare):
    flags = ["--items=A1,A2,A3,A4", "--models=pcm,gpcm", "--draws=1", "--folds=2"]
    assert "1 item runs against the rest (A1)" in compare("psychtools_bfi", *flags).out
    assert "--reverse=A1" in compare("psychtools_bfi", *flags, "--format=csv").err
    assert "against the rest" not in compare("psychtools_bfi", *flags, "--reverse=A1").out


@pytest.mark.parametrize("form", ["text", "csv", "json"])
def test_a_verdict_comes_with_its_suspects_and_the_rows_that_were_dropped(compare, tmp_path, form):
    frame = simulate("graded", 200, 6)
    frame.loc[::31, "resp"] = 99
    pd.concat([frame] * 5).to_csv(path := tmp_path / "coded.csv", index=False)
    done = compare(str(path), "--models=means,sumscore", "--draws=1", f"--format={form}")
    said = done.out if form == "text" else done.err
    assert "99 looks like a missing code" in said
    assert "! Exact repeats dropped: 4,800" in said


def test_each_tables_suspects_and_major_steps_are_said_again_once_stored(compare, tmp_path):
    coded, waves = simulate("graded", 200, 6, 5), simulate("2pl", 120, 5)
    coded.loc[::40, "resp"] = 99
    coded.to_csv(tmp_path / "coded.csv", index=False)
    pd.concat([waves, waves.assign(resp=1 - waves["resp"])]).to_csv(tmp_path / "b.csv", index=False)
    words = [tmp_path / "coded.csv", tmp_path / "b.csv", "lsat7_mirt", *QUICKLY[2:]]
    for _ in range(2):
        said = compare(*words).err
        assert "coded.csv: 99 looks like a missing code." in said
        assert re.search(r"b\.csv: [^:]+: 600\b", said)
        assert said.count("lsat7_mirt: ") <= 1


def test_the_page_finds_the_commands_result_even_with_defaults_spelt_out(compare, monkeypatch):
    printed = compare("lsat7_mirt", "--models=rasch,2pl", "--draws=1", "--folds=5", "--format=csv")
    monkeypatch.setattr(core, "compare", None)
    result = comparisons.run(Analysis("lsat7_mirt", "example", models=("rasch", "2pl"), draws=1))
    assert list(result.imv["imv"]) == list(numbers(printed.out)["imv"])


def test_no_failure_stops_the_rest_and_each_has_its_reason(compare, tmp_path):
    few = [saved(tmp_path / f"few{n}.csv", persons=n) for n in (7, 8)]
    unsuitable = compare(*few, "lsat7_mirt", *QUICKLY, "--format=csv")
    assert unsuitable.err.count("Set aside.") == 1
    assert "this table has 7" in unsuitable.err
    failed = compare(tmp_path / "absent.csv", "nowhere", "lsat7_mirt", *QUICKLY, status=1)
    assert "absent.csv: " in failed.err
    assert "nowhere: " in failed.err
    assert "lsat7_mirt" in failed.out


def test_floors_apply_only_when_asked_for_and_save_the_download(compare, irw):
    named = ["lsat7_mirt", "sim_0_nom", "--preset=study", "--draws=1", "--folds=2", "--jobs=1"]
    floored = compare(*named, "--floors", status=1).err
    assert "Fewer than 10 items (the study's floor):\n  lsat7_mirt: It has 5." in floored
    assert set(numbers(compare(*named, "--format=csv").out)["table"]) == set(named[:2])


def test_the_download_is_stated_before_it_starts(compare, irw):
    said = compare("sim_0", "sim_1", "lsat7_mirt", "--dry-run").err
    assert "3 tables to run. 2 will be downloaded, about " in said
    assert irw.count("/rows") == 0


def test_a_record_repeats_the_run_on_the_old_release_in_an_empty_store(
    compare,
    irw,
    tmp_path,
    monkeypatch,
):
    irw.publish("sim_1", simulate("2pl", 80, 5))
    record, bib, own = tmp_path / "run.json", tmp_path / "run.bib", saved(tmp_path / "own.csv")
    keep = ["--record", record, "--bibtex", bib, "--format=csv"]
    first = compare("sim_1", own, *QUICKLY, "--seed=3", "--drop=i2", *keep).out
    assert "@misc{sim_1," in bib.read_text()
    assert "s13428-025-02796-y" in bib.read_text()

    irw.release += 1
    irw.publish("sim_1", simulate("2pl", 80, 5, seed=1))
    monkeypatch.setenv("ITEMLENS_HOME", str(tmp_path / "elsewhere"))
    again = compare("--repeat", record, "--jobs=1", "--format=csv")
    assert again.out == first
    assert "differ" not in again.err

    monkeypatch.setenv("ITEMLENS_HOME", str(tmp_path / "later"))
    saved(own, seed=9)
    assert "The rows differ" in compare("--repeat", record, "--jobs=1").err


def test_a_users_file_is_never_listed_for_the_page(compare, tmp_path, home):
    compare(saved(tmp_path / "secret.csv"), "lsat7_mirt", *QUICKLY)
    [path] = records.posted()
    assert list(records.read(path).sweep.tables) == ["lsat7_mirt"]
    assert "secret" not in path.read_text()
    assert "file-" not in path.read_text()
    assert len(list((home / "results" / "outcomes").iterdir())) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Name a table"),
        ("lsat7_mirt verbagg_lme4 --models=rasch,4pl", "There is no model 4pl"),
        ("lsat7_mirt verbagg_lme4 --models=rasch", "two or more"),
        ("lsat7_mirt --models=rasch,nested", "needs the option each person chose"),
        ("--repeat a.csv", "is not the record of a sweep"),
        ("--repeat a.csv --seed=0", "from the record alone"),
        ("a.csv --record a.csv", "will not be overwritten"),
        ("--record a.csv lsat7_mirt", "will not be overwritten"),
        ("--bibtex a.csv lsat7_mirt", "will not be overwritten"),
        ("a.csv --record absent/run.json", "cannot be written"),
    ],
)
def test_bad_input_is_refused_with_one_line(compare, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    before = saved(tmp_path / "a.csv").read_text()
    refusal = compare(*words.split(), status=1)
    assert message in refusal.err
    assert (refusal.out, refusal.err.count("\n")) == ("", 1)
    assert (tmp_path / "a.csv").read_text() == before


def test_the_command_imports_neither_streamlit_nor_altair():
    words = ["compare", "lsat7_mirt", "verbagg_lme4", "--models=means,sumscore", *QUICKLY[2:]]
    code = "import sys; from itemlens import cli; "
    code += f"print(cli.main({words}), {{'streamlit', 'altair'}} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("0 set()\n")


def test_the_manual_names_every_option():
    parser, shared = argparse.ArgumentParser(), argparse.ArgumentParser()
    command.add_arguments(parser)
    options.add_table(shared)
    flags = [set(re.findall(r"--[\w-]+", p.format_usage())) for p in (parser, shared)]
    manual = (Path(cli.__file__).parent / "docs" / "sweeps.md").read_text(encoding="utf-8")
    assert len(flags[0] - flags[1]) > 10
    assert [flag for flag in flags[0] - flags[1] if f"`{flag}" not in manual] == []
