import json
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from itemlens.data import settings, tables
from itemlens.data.analysis import Analysis

from itemlens import cli
from tests.reference import reference
from tests.standin import QUOTA, TOKEN

ROOT = Path(cli.__file__).parent


@pytest.fixture
def itemlens(capsys):
    def run(*words, status=0):
        assert cli.main([str(word) for word in words]) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def summary(itemlens):
    return lambda *words: json.loads(itemlens("summary", *words, "--format", "json").out)


def test_a_scale_named_twice_has_the_items_of_both(summary):
    found = summary("lsat7_mirt", "--scales=A=Item.1,Item.2", "--scales=B=*3,*4; A=Item.5")
    assert [len(scale["items"]) for scale in found["scales"]] == [3, 2]


def test_summary_of_an_example_and_of_its_file(summary, itemlens):
    by_name = summary("4thgrade_math_sirt")
    by_path = summary(ROOT / "data/examples/4thgrade_math_sirt.csv.gz")
    for found in (by_name, by_path):
        assert (found["persons"], found["items"], found["responses"]) == (664, 30, 19_920)
        assert found["alpha"] == pytest.approx(
            reference("4thgrade_math_sirt")["views"]["all"]["ctt"]["alpha_pairwise"]["raw_alpha"],
            abs=1e-6,
        )
    text = " ".join(itemlens("summary", "4thgrade_math_sirt").out.split())
    assert "664 people, 30 items" in text
    assert len(by_name["findings"]) == 5
    assert all(finding["text"] in text for finding in by_name["findings"])


def test_an_undefined_alpha_is_null_with_a_reason(summary):
    found = summary("timss07_g8_rus_math_sirt")
    assert found["alpha"] is None
    assert "undefined" in found["headline"]


def test_options_and_links_make_the_same_analysis(summary):
    items = ["A1", "A2", "A3", "A4", "A5"]
    analysis = Analysis("psychtools_bfi").choose(items=items, where={"cov_gender": 1})
    recorded = summary(f"http://localhost:8501/items?{analysis.link}&tab=curves")
    assert recorded == summary(
        "psychtools_bfi", "--items", "A1, A2,A3", "--items", "A4,A5", "--where", "cov_gender=1"
    )
    assert (recorded["persons"], recorded["suggested_reverse"]) == (919, ["A1"])
    keyed = summary(f"?{analysis.link}", "--reverse", "A1")
    assert keyed["alpha"] == pytest.approx(recorded["alpha_with_suggested_key"])


def test_a_link_pasted_with_space_around_it_is_the_same_link(summary):
    link = "http://localhost:8501/items?table=lsat7_mirt&drop=Item.1"
    assert summary(f" {link} \n") == summary(link)


def test_a_file_whose_name_starts_with_a_tilde_opens(summary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("~draft.csv").write_text("id,q1,q2\na,1,1\nb,0,1\nc,0,0\n")
    assert summary("~draft.csv")["persons"] == 3


def test_a_key_in_the_first_row_needs_a_file(itemlens):
    refusal = itemlens("summary", "sat12_mirt_nom", "--key", "first-row", status=1)
    assert "only to files" in refusal.err


def test_a_key_rescores_a_named_table(summary):
    assert (
        summary("sat12_mirt_nom", "--key", "Item.32=3")["alpha"]
        > summary("sat12_mirt_nom")["alpha"]
    )


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["nope"], "No table named nope"),
        (["psychtool_bfi"], "Did you mean psychtools_bfi?"),
        (["nope.csv"], "nope.csv"),
        (["lsat7_mirt", "--drop", "Item.9"], "Item.9"),
        (["lsat7_mirt", "--sheet", "1"], "only to files"),
        (["lsat7_mirt@7"], "version"),
        (["https://example.org/data.csv"], "names no table"),
    ],
)
def test_a_mistake_is_one_line_on_standard_error(itemlens, words, said):
    printed = itemlens("summary", *words, status=1)
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert said in printed.err


def test_labels_cannot_steer_the_terminal(itemlens, irw):
    rows = tables.rows("lsat7_mirt").astype("str")
    rows.loc[rows["item"] == "Item.1", ["item", "resp"]] = "\x1b[2Jx", "1"
    irw.publish("sim_1", rows)
    printed = itemlens("summary", "sim_1").out
    assert "[2Jx" in printed
    assert "\x1b" not in printed


def test_summary_imports_nothing_that_it_does_not_need():
    code = "from itemlens import cli; cli.main(['summary', 'lsat7_mirt'])"
    code += "; import sys; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert "1,000 people" in done.stdout
    assert not {"streamlit", "altair", "requests", "scipy.stats"} & set(done.stdout.split())


def test_search_fetch_list_and_clear(itemlens, irw):
    found = itemlens(
        "tables", "sim", "--response", "options", "--items", "3..", "--format", "names"
    )
    names = found.out.split()
    assert names == [f"sim_{k}_nom" for k in (0, 10, 20, 30)]
    fetched = itemlens("fetch", "nope", *names, status=1)
    assert "nope" in fetched.err
    assert fetched.out.count("@v1.0") == 4
    itemlens("cache", "clear", "sim_0_nom", "nope", status=1)
    itemlens("cache", "clear", "SIM_10_nom")
    assert set(re.findall(r"sim_\w+", itemlens("cache").out)) == set(names) - {"sim_10_nom"}
    itemlens("cache", "clear")
    assert "0 tables" in itemlens("cache", "list").out


def test_tables_works_offline_and_says_so(itemlens, home):
    printed = itemlens("tables", "raters", "--format", "json")
    assert [table["name"] for table in json.loads(printed.out)] == ["ratings1_sirt"]
    assert "Offline" in printed.err


def test_doctor(itemlens, irw, monkeypatch):
    def statuses(status=0):
        return [line.split()[0] for line in itemlens("doctor", status=status).out.splitlines()]

    assert statuses() == ["ok", "ok", "ok", "skipped"]
    monkeypatch.setenv("REDIVIS_API_TOKEN", "expired")
    assert statuses(1) == ["ok", "ok", "ok", "failed"]
    monkeypatch.setenv("REDIVIS_API_TOKEN", TOKEN)
    assert statuses() == ["ok"] * 4
    irw.fail("/rows", status=400, description=QUOTA)
    assert statuses(1) == ["ok", "ok", "failed", "skipped"]
    monkeypatch.setenv("ITEMLENS_OFFLINE", "1")
    irw.requests.clear()
    assert statuses() == ["ok", "skipped", "skipped", "skipped"]
    assert not irw.requests


def test_the_manual_has_every_command_and_setting():
    manual = (ROOT / "docs" / "command.md").read_text()
    assert all(f"itemlens {command}" in manual for command in cli.COMMANDS)
    for setting in fields(settings.Settings):
        assert f"`{settings.variable(setting.name)}`" in manual
        assert setting.metadata["help"] in manual
