"""`load`, `page`, `report` and `core`, as a notebook uses them."""

import inspect
import pickle
from contextlib import suppress
from dataclasses import is_dataclass
from typing import get_type_hints

import numpy as np
import pandas as pd
import pytest
from itemlens.views.sections import SECTIONS

from itemlens import cli, core, load, page, report
from tests.reference import table


@pytest.fixture(scope="module")
def wide():
    return load("lsat7_mirt").wide


def test_a_long_frame_a_wide_frame_and_a_name_give_one_table(wide):
    alphas = [core.reliability(load(s)).alpha for s in ("lsat7_mirt", table("lsat7_mirt"), wide)]
    assert alphas == pytest.approx([0.4534] * 3, abs=1e-4)
    assert list(load(wide, drop="*5").items) == [f"Item.{n}" for n in range(1, 5)]


@pytest.mark.parametrize("name", SECTIONS)
def test_every_page_gives_its_answer_and_charts_for_a_frame(wide, name):
    shown = page(name, wide.assign(cov_half=[1, 2] * 500), draws=1, folds=2)
    assert shown.answer and shown.answer in " ".join(str(shown).split())
    assert shown.charts[0].to_dict(validate=False)["datasets"]
    assert len(repr(shown)) < 300


def test_a_page_takes_the_options_of_its_link_and_the_choices_of_load():
    r = load("psychtools_bfi", items="A*")
    assert "0.70" in page("reliability", r, reverse="A1").answer
    shown = page("items", r, tab="curve", item="A3", fit=["kernel"])
    assert shown.options["item"] == ["A1", "A5", "A3", "A4", "A2"]
    assert shown.tables["item_curve"]["item"].unique().tolist() == ["A3"]
    assert "&lt;svg" in shown._repr_html_()


def test_a_page_takes_settings_as_core_does():
    usual = page("compare", "lsat7_mirt", models=["rasch", "2pl"], draws=1, folds=2)
    typed = page("Compare", "lsat7_mirt", models=["Rasch", "2PL"], draws=np.int64(1), folds=2)
    assert typed.answer == usual.answer


def test_a_key_given_to_a_page_corrects_the_key_of_loaded_responses():
    quiz = load("docs/quiz.csv", sheet="")
    expected = page("reliability", "docs/quiz.csv", key={"Q7": "B"}).answer
    for key in ({"Q7": "B"}, "Q7=B"):
        assert page("reliability", quiz, key=key).answer == expected
    assert page("reliability", quiz).answer != expected


def test_the_report_of_a_frame_is_written(wide, tmp_path):
    html = report(wide, tmp_path / "r.html", chapters=["reliability", "compare"], draws=1, folds=2)
    assert (tmp_path / "r.html").read_text(encoding="utf-8") == html
    assert "Alpha is 0.45" in html and "From 1 draw of" in html


def test_the_command_prints_the_same_section(capsys):
    assert cli.main(["summary", "lsat7_mirt", "--chapter", "models"]) == 0
    assert page("models", "lsat7_mirt").answer in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: core.fit([[0, 1]], "2pl"), "DataFrame or the result of load"),
        (lambda: core.fit(load("lsat7_mirt")), "missing a required argument: 'model'"),
        (lambda: core.item_fit(load("lsat7_mirt")), "takes a Fit, not a value of type Responses"),
        (lambda: core.compare(load("lsat7_mirt"), "2pl"), "a list of names, not '2pl'"),
        (lambda: core.compare(load("lsat7_mirt"), draws=-1), "draws takes a whole number"),
        (lambda: core.compare(load("lsat7_mirt"), draw=1), "unexpected keyword argument 'draw'"),
        (lambda: core.information_curves(core.fit(load("lsat7_mirt"), "2pl")).of("zz"), "zz"),
        (lambda: core.fit(load("lsat7_mirt"), "2pl").information("high"), "theta takes"),
        (lambda: core.fit(load("lsat7_mirt"), "2pl").probabilities([]), "one or more abilities"),
        (lambda: core.fit(load("lsat7_mirt"), "2pl").information([[0], [1]]), "for each item"),
        (lambda: core.fit(load("lsat7_mirt"), "2pl", predictors=3), "predictors takes a name"),
        (lambda: core.fit(load("lsat7_mirt"), "2pl", predictors=""), "no covariate"),
        (lambda: core.read_calibration(3), "content takes"),
        (lambda: core.Responses.from_frame(pd.Series([1])), "DataFrame"),
        (lambda: core.trends(pd.DataFrame({"imv": [0]})), "columns imv, persons"),
        (lambda: core.compare(load("lsat7_mirt"), draws=True), "not True"),
        (lambda: load("lsat7_mirt").only("Item.1"), "items takes a list"),
        (lambda: load(3), "of type int"),
        (lambda: load("a\0b"), "names no table"),
        (lambda: load("docs/quiz.csv", sheet=0), "sheet takes a name"),
        (lambda: load("docs/quiz.csv", roles=["id"]), "roles a dict"),
        (lambda: page(["items"], "lsat7_mirt"), "No page is named"),
        (lambda: page("compare", "lsat7_mirt", models=3), "no model 3"),
        (lambda: page("compare", "lsat7_mirt", draws=True), "not True"),
        (lambda: report("lsat7_mirt", 3), "path takes"),
        (lambda: report("lsat7_mirt", chapters="dif"), "No chapter is named dif"),
        (lambda: load("lsat7_mirt", itms="A*"), "itms"),
        (lambda: page("item", "lsat7_mirt"), "No page is named item"),
        (lambda: page("items"), "needs a table"),
        (lambda: page("items", "lsat7_mirt", tab="gone"), "tab cannot be"),
        (lambda: page("items", "lsat7_mirt", tba="curve"), "no option tba"),
        (lambda: report("lsat7_mirt", chapters=["dif"]), "No chapter is named dif"),
        (lambda: report("lsat7_mirt", "no/such/folder/r.html"), "folder"),
        (lambda: report("lsat7_mirt", drawz=1), "drawz"),
    ],
)
def test_wrong_input_is_named(call, says):
    with pytest.raises(core.ItemLensError, match=says):
        call()


PUBLIC = {name: getattr(core, name) for name in core.__all__}
FUNCTIONS = [name for name, value in PUBLIC.items() if inspect.isfunction(value)]
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_refuses_a_wrong_type_and_pickles(name):
    function = PUBLIC[name]
    assert pickle.loads(pickle.dumps(function)) is function
    parameters = inspect.signature(function).parameters
    assert set(get_type_hints(function)) >= set(parameters)
    first, *rest = parameters.values()
    required = {p.name: None for p in rest if p.default is p.empty}
    with pytest.raises(core.DataError, match=f"{first.name} takes"):
        function([[{}]], **required)


def test_a_frame_long_or_wide_stands_for_responses(wide):
    expected = core.fit(load("lsat7_mirt"), "2pl").log_likelihood
    long = table("lsat7_mirt")
    indexed = long.set_index(["id", "item"]), long.set_index("id")
    for frame in (wide, long, *indexed, pd.DataFrame(wide.to_numpy())):
        assert core.fit(frame, "2PL").log_likelihood == pytest.approx(expected)


@pytest.fixture(scope="module")
def results():
    """Whatever the functions of one table, or of one fit, return, with markup in every label."""
    frame = load("psychtools_bfi", items="N*").wide.head(300).add_prefix(HOSTILE)
    frame.index = [f"{HOSTILE}{n}" for n in frame.index]
    r = load(frame, reverse=frame.columns[0])
    given = {core.Responses: r, core.Fit: core.fit(r, "graded")}
    made = [*given.values(), r.ledger, core.compare(r, ["means", "pcm"], draws=1, folds=2)]
    for function in map(PUBLIC.get, FUNCTIONS):
        parameters = inspect.signature(function).parameters.values()
        kinds = [get_type_hints(function)[p.name] for p in parameters if p.default is p.empty]
        if len(kinds) == 1 and kinds[0] in given and function is not core.compare:
            with suppress(core.Unsuitable):
                made.append(function(given[kinds[0]]))
    return [result for result in made if is_dataclass(result)]


def test_every_result_has_a_short_repr_and_html_in_which_labels_stay_text(results):
    kinds = [kind for kind in PUBLIC.values() if is_dataclass(kind) and kind is not core.Choices]
    assert [kind for kind in kinds if not hasattr(kind, "_repr_html_")] == []
    assert len(results) > 20
    assert {type(result) for result in results} <= set(kinds)
    for result in results:
        html = result._repr_html_()
        assert len(repr(result)) < 450 and len(html) < 60_000 and "<img" not in html
    fit = results[1]
    assert "model='graded'" in repr(fit) and "&lt;img src=x" in fit._repr_html_()
