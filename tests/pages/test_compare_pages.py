import re
import threading
from dataclasses import replace
from functools import wraps
from urllib.parse import parse_qsl

import numpy as np
import pytest
from itemlens.data import comparisons, tables
from itemlens.data.analysis import Analysis
from itemlens.data.store import TableInfo
from itemlens.data.sweeps.outcomes import Outcome
from itemlens.data.work import queue
from itemlens.pages.parts import sweeping, work
from itemlens.views import citations
from itemlens.views.wording import predictors
from itemlens.views.wording import verdict as wording

from benchmarks.simulate import simulate, simulate_scales, simulate_sliders
from itemlens import cli, core
from tests.odd_tables import stored

QUICKLY = {"draws": "2", "folds": "2"}
SWEEP = {"sweep_models": "sumscore,rasch,2pl", "sweep_draws": "1", "sweep_folds": "2"}


def change(seen, name, value):
    seen.app.session_state["fold"] = True
    seen.run()
    seen.widget(f"setting.{name}").set_value(value)
    seen.app.session_state["fold"] = True
    return seen.run()


def test_the_answer_says_what_a_wrong_answer_is_worth_and_what_to_use(visit):
    seen = visit("compare", table="psychtools_ability_nom", preset="study")
    result = comparisons.run(Analysis("psychtools_ability_nom", preset="study"))
    imv = result.imv.set_index(["outcome", "baseline", "model"])["imv"]
    share = imv["score", "2pl", "nested"] / imv["score", "rasch", "2pl"]
    assert f"right or wrong ({share:.0%} of what the 2PL gains over Rasch)" in seen.answer
    said = [float(figure) for figure in re.findall(r"([\d.]+) for (?:right|which)", seen.text)]
    assert said == pytest.approx([imv[o, "2pl", "nested"] for o in ("score", "wrong")], rel=0.05)
    simplest = result.verdicts.set_index("outcome").at["option", "simplest"]
    assert seen.answer.endswith(f"Use {predictors.name(simplest)}.")
    assert len(seen.charts) == 3
    assert list(seen.tables[0]["imv"][:1]) == [imv["score", "rasch", "2pl"]]

    seen.set("baseline", "nested")
    assert set(seen.tables[0]["baseline"]) == {"rasch", "nested"}
    for tab in ("ladder", "ability", "bits", "items", "calibration", "folds"):
        other = visit("compare", seen.query, tab=tab, groups="deciles", outcome="wrong")
        assert (len(other.charts), other.errors) == (1, []), tab


@pytest.mark.parametrize(
    ("yardstick", "score", "wrong", "words"),
    [
        (10, 3, 5, "add a little to predicting right or wrong (30% of"),
        (4, 3, 5, "add a good deal to predicting right or wrong (75% of"),
        (1, 3, 1, "Wrong answers help predict right or wrong, but they do not clearly help"),
        (10, 1.9, 5, "cannot be told from nothing, but they clearly help"),
        (10, -3, 0, "worse, and they do not clearly help"),
    ],
)
def test_the_answer_claims_only_what_is_two_standard_errors_clear(yardstick, score, wrong, words):
    result = comparisons.run(Analysis("psychtools_ability_nom", preset="study"))
    pairs = result.pairs.set_index(["outcome", "baseline", "model"]).assign(se_people=0.001)
    steps = [("score", "rasch", "2pl"), ("score", "2pl", "nested"), ("wrong", "2pl", "nested")]
    pairs.loc[steps, "imv"] = [0.001 * gain for gain in (yardstick, score, wrong)]
    assert words in wording.headline(replace(result, pairs=pairs.reset_index()))[0]


SKEWED = np.random.default_rng(0).exponential(size=(1500, 1)) - 1


@pytest.mark.parametrize(
    ("frame", "models", "shows"),
    [
        (simulate("2pl", 1500, 20, abilities=SKEWED), "2pl,2pl:flexible", "flexible 2PL"),
        (simulate_scales("graded", 600, 2, 5)[0], "graded,graded:2", "prefers 2 factors to one"),
        (simulate_sliders(600, 2, 5), "linear,linear:scales", "prefers 2 factors to one"),
        (simulate_sliders(600, 1, 6), "means,linear", "On one factor the loadings run from"),
    ],
    ids=["flexible", "explored", "linear scales", "linear"],
)
def test_the_verdict_links_to_a_page_that_fits_its_model(visit, frame, models, shows):
    table = stored(models, frame)
    seen = visit("compare", QUICKLY, table=table, models=models)
    link = next(x.proto for x in seen.app.get("page_link") if "score everyone" in x.proto.label)
    arrived = visit(link.page, dict(parse_qsl(link.query_string)))
    assert shows in arrived.answer
    assert not arrived.errors and "not available" not in arrived.text


def test_what_guessing_gains_is_not_credited_to_wrong_answers():
    models = ("rasch", "2pl", "3pl", "nested3pl")
    result = comparisons.run(Analysis("psychtools_ability_nom", models=models, draws=2))
    answer, detail = wording.headline(result)
    assert detail.startswith("The IMV of the nested 3PL over the 3PL is")
    assert "a good deal" not in answer


def test_every_setting_goes_into_the_link(visit):
    seen = visit("compare", QUICKLY, table="lsat7_mirt")
    changes = {"preset": True, "models": ["3pl", "rasch"], "draws": 1, "seed": 4}
    changes |= {"holdout": "People", "predict": "Over the posterior", "block": "Whole"}
    for name, value in changes.items():
        change(seen, name, value)
    expected = Analysis("lsat7_mirt", draws=1, folds=2, seed=4, preset="study", holdout="people")
    expected = replace(expected, models=("rasch", "3pl"), predict="posterior", block="whole")
    assert Analysis.from_query(seen.query) == expected
    assert "with people hidden in 2 folds" in seen.text
    assert visit("compare", seen.query).text == seen.text

    assert not seen.widget("setting.preset").value  # other models run than the study's
    change(seen, "preset", True)
    assert Analysis.from_query(seen.query) == Analysis(
        "lsat7_mirt", draws=1, folds=2, seed=4, preset="study"
    )


def test_several_traits_get_their_own_answer_tabs_and_chart_of_factors(visit):
    name = stored("two", simulate_scales("graded", 500, 2, 6)[0])
    seen = visit("compare", table=name, folds="3")
    assert seen.answer.startswith("One score is not enough for these items.")
    assert "From 2 draws of" in seen.text
    named = comparisons.run(Analysis(name, folds=3)).verdict.simplest
    assert set(visit("compare", seen.query, tab="items").tables[0]["model"]) == {named}
    factors = visit("compare", seen.query, tab="factors")
    assert "The gain collapses after 2 factors" in factors.text
    assert list(factors.tables[0]["factors"]) == [1, 2, 3, 4, 5]


def test_a_small_class_is_told_that_it_is_small_and_that_its_pupils_differ(visit):
    seen = visit("compare", QUICKLY, table=stored("class", simulate("rasch", 30, 20, seed=1)))
    assert seen.answer.startswith("Too few people to say which model is best: with 30 people")
    assert re.search(r"roughly [\d,]+ people to tell. The people themselves do clearly", seen.text)


def test_continuous_scores_have_every_tab(visit):
    frame = simulate_sliders(200, 1, 7)
    query = QUICKLY | {"table": stored("sliders", frame)}
    for tab in ("gains", "ladder", "factors", "ability", "bits", "items", "calibration", "folds"):
        seen = visit("compare", query, tab=tab)
        assert (len(seen.charts), seen.errors) == (1, []), tab


def test_draws_appear_as_they_finish(visit, monkeypatch):
    released, published, compare = threading.Event(), threading.Event(), core.compare

    @wraps(compare)
    def pausing(r, on_draw, **settings):
        def pause(so_far):
            on_draw(so_far)
            published.set()
            released.wait(60)

        return compare(r, on_draw=pause, **settings)

    monkeypatch.setattr(core, "compare", pausing)
    query = QUICKLY | {"table": "lsat7_mirt", "seed": "81"}
    tables.info("lsat7_mirt")
    monkeypatch.setattr(work, "PATIENCE", 0.05)
    seen = visit("compare", query)
    assert published.wait(60)
    assert "From 1 draw of" in seen.run().text
    assert seen.answer.startswith("So far: ")
    assert len(seen.charts) == 1
    assert set(seen.tables[0]["so_far"]) == {"1 of 2 draws"}
    released.set()
    monkeypatch.setattr(work, "PATIENCE", 120)
    for job in list(queue.shared()._jobs.values()):
        job.finished.wait(60)
    assert "From 2 draws of" in seen.run().text


def test_reversed_items_run_a_common_slope_both_ways_and_one_click_keys_them(visit):
    frame = simulate("rasch", 400, 8)
    frame["resp"] = frame["resp"].mask(frame["item"].isin(["i1", "i2"]), 1 - frame["resp"])
    seen = visit("compare", QUICKLY, table=stored("turned", frame), models="rasch,2pl")
    assert "2 items run against the rest (i1 and i2)" in seen.text
    assert seen.answer.startswith("Apply the key before you choose a model. As recorded, the 2PL")
    recorded, keyed = re.search(r"is (\S+) as recorded, and (\S+) with", seen.text).groups()
    assert float(recorded) > 0.02 > abs(float(keyed.replace("−", "-")))
    seen.click("Apply the suggested key")
    assert seen.query["reverse"] == "i1,i2"
    assert seen.answer.startswith("Use the Rasch model")
    assert predictors.imv(seen.tables[0]["imv"][0]) == keyed


def test_fits_that_did_not_converge_are_named_under_the_answer():
    result = comparisons.run(Analysis("lsat7_mirt", models=("rasch", "2pl"), draws=2, folds=2))
    stalled = replace(result, fits=result.fits.assign(not_converged=[0, 3]))
    assert "3 of 8 fits did not converge (2PL)" in wording.headline(stalled)[1]
    assert "converge" not in wording.headline(result)[1]


def test_a_sweep_by_hand_ignores_the_floors_and_groups_what_it_sets_aside(visit, home):
    query = {"pick": "lsat7_mirt,sat12_mirt_nom,verbagg_lme4,ratings1_sirt", "floors": "1"}
    seen = visit("across", SWEEP | query, sweep_preset="study")
    assert "4 tables to run. Nothing needs downloading." in seen.text
    seen.click("Run 4 tables")
    assert "of 2 dichotomous tables" in seen.answer
    assert re.search(r"needs two scores an item \(2\): verbagg_lme4 and ratings1_sirt", seen.text)
    for tab, charts in {"ability": 1, "trends": 3, "verdicts": 1, "tables": 0}.items():
        other = visit("across", seen.query, tab=tab, binary_table="lsat7_mirt")
        assert (other.answer, len(other.charts), other.errors) == (seen.answer, charts, [])


def test_the_commands_results_show_up_without_a_click(visit, home):
    names = ["lsat7_mirt", "ratings1_sirt"]
    assert cli.main(["compare", *names, "--draws=1", "--folds=3", "--jobs=1"]) == 0
    listed = visit("across", {"from": "command"})
    by_hand = visit("across", pick=",".join(names), sweep_draws="1", sweep_folds="3")
    assert "2 tables: 2 compared." in listed.text
    assert listed.answer == by_hand.answer
    assert "of 1 rating-scale table" in listed.set("kind", "ordered").answer


def test_a_failed_table_can_be_tried_again(visit, irw):
    tables.info("sim_2")
    irw.publish("sim_1", simulate("2pl", 40, 4))
    irw.fail("sim_1/rows", status=503, times=99)
    seen = visit("across", SWEEP, pick="sim_1").click("Run 1 table")
    assert "The download failed (1): sim_1" in seen.text
    sweeping._runs.clear()  # as after a restart
    assert "The download failed (1): sim_1" in visit("across", {"from": "command"}).text
    assert "The download failed (1): sim_1" in seen.run().text
    irw.faults.clear()
    assert "of 1 dichotomous table" in seen.click("Try 1 table again").answer


def test_an_unfinished_sweep_says_so_and_a_finished_one_places_a_tables_gain(visit, home):
    own = {name.removeprefix("sweep_"): value for name, value in SWEEP.items()}
    assert "finished sweeps" not in visit("compare", own, table="lsat7_mirt").text
    seen = visit("across", SWEEP, pick="lsat7_mirt,sat12_mirt_nom,4thgrade_math_sirt")
    assert seen.answer.startswith("So far, from 1 of 3 tables: ")
    assert not seen.click("Run 2 tables").answer.startswith("So far")
    assert "Sum score → 2PL on 2 other tables" in visit("compare", own, table="lsat7_mirt").text


def test_a_sweep_of_one_model_says_what_is_wrong(visit):
    seen = visit("across", sweep_models="2pl")
    assert seen.errors == ["A comparison needs two or more different models."]


def test_a_host_caps_a_sweep_and_lists_no_upload(visit, home, monkeypatch):
    monkeypatch.setenv("ITEMLENS_MAX_SWEEP_TABLES", "3")
    seen = visit("across")
    assert "at most 3 tables" in seen.text
    assert not [button for button in seen.app.button if "Run" in button.label]

    private = stored("own", simulate("rasch", 30, 4))
    comparisons.run(Analysis(private, draws=1, folds=2))
    assert private not in str(visit("across").app.multiselect[0].options)
    asked = visit("across", pick=private, sweep_draws="1", sweep_folds="2")
    assert asked.errors == [f"No table on offer is named {private}."]
    assert not asked.charts


def test_citations_have_one_entry_a_source_and_no_two_share_a_key():
    result = comparisons.run(Analysis("lsat7_mirt", models=("rasch", "2pl"), draws=2, folds=2))
    one, other = "@article{smith,\n title={One}}", "@book{ Smith, title={Other}}"
    sources = [
        TableInfo("a", "irw", "", bibtex=one),
        TableInfo("b", "irw", "", bibtex=one),
        TableInfo("c", "irw", "", bibtex=other),
        TableInfo("d_1", "irw", "", citation="50% & {more"),
        TableInfo("file-1", "file", "secret.csv"),
    ]
    text = citations.bibtex(Outcome(info, result) for info in sources)
    keys = re.findall(r"^@\w+\{([^,]*),", text, re.M)
    assert keys[:4] == ["smith", "Smith_c", "d_1", "irw2025"]
    assert "suh2010" not in keys
    assert "secret" not in text
    assert r"50\% \&" in text
    assert text.count("{") == text.count("}")
