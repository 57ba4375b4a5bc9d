"""Headlines say what the data show, in the table's own words, and agree from page to page."""

import re

import numpy as np
import pandas as pd
import pytest
from itemlens.data import tables
from itemlens.data.sweeps import outcomes
from itemlens.data.sweeps.findings import Findings
from itemlens.views import cells, text
from itemlens.views.blocks import Chart, Choice, Column, Finding, Table, Text, flat
from itemlens.views.wording import across

from benchmarks.simulate import simulate
from itemlens import core, load, page
from tests import reference

PAGES = ["overview", "scales", "reliability", "items", "unfolding", "models", "measures", "scores"]
SLOW_TABS = {"imv", "model"}


def words(shown):
    return " ".join(str(shown).split())


def cautions(shown):
    return [b.title for b in flat(shown.blocks) if isinstance(b, Finding) and b.fixes]


@pytest.mark.parametrize("name", PAGES)
def test_every_tab_opens_with_an_answer_of_its_own_before_any_chart(name):
    r, answers = load("verbagg_lme4", items="S1*"), []
    for tab in {*page(name, r).options["tab"]} - SLOW_TABS:
        blocks = flat(page(name, r, tab=tab).blocks)
        at = next(n for n, b in enumerate(blocks) if isinstance(b, Choice) and b.kind == "tabs")
        assert not any(isinstance(block, Text | Chart) for block in blocks[:at])
        first = next(block for block in blocks[at:] if isinstance(block, Text | Chart))
        assert first.kind in ("answer", "reason") and len(first.text) < 220, (tab, first)
        answers += [first.text] * (first.kind == "answer" and tab != "edit")
    assert len({*answers}) == len(answers) > 1


@pytest.mark.parametrize(
    ("name", "tab"), [("reliability", "length"), ("items", "logistic"), ("measures", "separation")]
)
def test_a_tab_that_sums_unkeyed_items_says_so(name, tab):
    assert cautions(page(name, "psychtools_bfi", tab=tab)) == ["A1 runs against the rest"]
    assert not cautions(page(name, "psychtools_bfi", tab=tab, reverse="A1"))


@pytest.mark.parametrize("name", PAGES)
def test_a_missing_code_is_said_on_every_page_and_no_key_rests_on_it(name):
    wide = load("psychtools_bfi", items="E*").wide[:400].copy()
    wide.iloc[::40] = 99
    shown = page(name, wide)
    assert cautions(shown) == ["99 looks like a missing code"]
    assert "Apply the suggested key" not in words(shown)


@pytest.mark.parametrize(
    "reverse",
    [
        (),
        ("HIDEOUS", "INEFFECTIV", "LIFESACRED"),
        ("CRIMDESERV", "DETERRENT", "MUSTHAVEIT", "WISHNOTNEC"),
    ],
)
def test_andrichs_total_is_never_praised_however_it_is_keyed(reverse):
    r = core.Responses.from_long(reference.table("andrich_mudfold"), reverse=reverse)
    assert core.judge_total(r).problem == "may peak"
    assert "ranks people well" not in page("reliability", r).answer
    assert "WISHNOTNEC seems to rise and then fall" in words(page("overview", r))


def test_a_middle_item_peaks_as_recorded_whatever_is_reversed():
    recorded = core.middle_items(load("simulated_unfolding"))
    turned = core.middle_items(load("simulated_unfolding", reverse=recorded.order[:5]))
    assert turned.order == recorded.order and turned.peaked == recorded.peaked != ()
    assert turned.items["z"].to_numpy() == pytest.approx(recorded.items["z"])


def test_where_no_key_suits_no_page_suggests_one():
    assert not core.review_items(load("simulated_unfolding")).flags["reverse"].any()
    assert "no key suits" in page("reliability", "simulated_unfolding", tab="key").answer
    assert "in trait level" in page("measures", "simulated_unfolding", tab="separation").answer


def test_a_skipped_rating_is_not_a_low_sum_score():
    shown = page("scores", "psychtools_sai")
    assert "of the 2,926 people who answered every item run from 20 to" in words(shown)
    assert shown.charts[0].layer[0].data["from"].min() > 19
    assert "mark" not in words(shown).lower()


def test_groups_of_items_that_share_nothing_are_not_said_to_inflate_alpha():
    frame = simulate("2pl", 1000, 20, seed=1)
    r = load(frame.assign(itemcov_set=np.where(frame["item"].cat.codes < 3, "few", "many")))
    groups = core.within_testlets(r, "itemcov_set")
    assert groups.alpha - groups.alpha_testlets > 0.1
    assert "does not inflate alpha" in words(page("reliability", r, tab="testlets"))
    assert "may be too high" in page("reliability", "4thgrade_math_sirt").answer


def test_measures_and_reliability_agree_at_the_border_and_extremes_are_counted():
    assert "about 2 levels" in page("measures", "sat12_mirt_nom").answer
    assert "leaves out 320 people with an extreme score" in words(page("measures", "lsat7_mirt"))


def test_sentences_are_grammatical_for_several_items_and_for_numbered_ones():
    wide = load("psychtools_bfi", items="E*").wide
    numbered = wide.set_axis(pd.Index(["1", "2", "3", "4", "5"]), axis=1)
    assert "Items 1 and 2 run against the rest" in page("scores", numbered).answer
    assert "Start with item 1, which runs against" in page("items", numbered).answer


def test_a_clean_bill_from_a_few_people_says_so():
    few = load("4thgrade_math_sirt", items=["MA*", "MD*"]).wide[::12]
    assert "Yes, as far as 56 people can show" in words(page("overview", few))
    assert "as far as" not in words(page("overview", "4thgrade_math_sirt"))


def test_an_interval_has_the_sign_of_its_sentence():
    assert "falls by 0.47 SD (95% interval 0.34 to 0.59)" in page("groups", "psychtools_sai").answer


@pytest.mark.parametrize("name", [*PAGES, "groups"])
def test_no_sentence_spells_out_a_shared_stem_and_phrases_are_quoted(name):
    r, stem = load("psychtools_bfi", items="A*"), "How well does each of these describe you? - "
    said = ["I am cold to others", "I ask how people are", "I comfort", "I love kids", "I am kind"]
    frame = r.long[: 5 * 400].replace(dict(zip(r.items, (stem + s for s in said), strict=True)))
    for tab in {*page(name, r := load(frame)).options["tab"]} - SLOW_TABS:
        shown = page(name, r, tab=tab)
        printed = re.sub(r"--reverse=.*|Left out or recoded(?s:.*)", "", str(shown))
        assert "How well" not in printed or tab == "ledger"
        for block in flat(shown.blocks):
            if isinstance(block, Text | Finding):
                line = f"{block.text} {getattr(block, 'detail', '')} {getattr(block, 'title', '')}"
                assert "How well" not in line and line.count("I am cold") == line.count("“I am c")


def test_nothing_is_written_as_a_zero_with_a_sign_or_a_side():
    assert (text.number(0.001, signed=True), text.magnitude(-0.004)) == ("0.00", "0.004")
    assert text.interval(-0.51, -0.002) == "95% interval −0.510 to −0.002"
    table = Table(pd.DataFrame({"r": [-0.001, -0.0, -0.5]}), "t", {"r": Column("r")}, digits=2)
    assert [f"{cell:.2f}" for cell in cells.shown(table, 3)["r"]] == ["0.00", "0.00", "-0.50"]


def test_several_groups_are_said_to_differ_only_if_they_clearly_do():
    frame = simulate("graded", 600, 6, categories=4, seed=1)
    person = pd.factorize(frame["id"])[0]
    alike = frame.assign(cov_site=np.array(["Leeds", "York", "Hull"])[person % 3])
    assert "no group clearly differs from Hull" in page("groups", alike).answer
    higher = alike.assign(resp=(alike["resp"] + (alike["cov_site"] == "York")).clip(upper=3))
    assert "York clearly differs from Hull" in page("groups", higher).answer


def test_a_headline_names_its_scale_and_says_what_it_cannot_show():
    assert page("unfolding", "psychtools_bfi").answer.startswith("Scale A: No item")
    few = load("4thgrade_math_sirt", items=["MA*", "MD*"]).wide[::12]
    assert "56 people can show little" in page("unfolding", few).answer
    assert "assumes that those who left" in words(page("groups", "psychtools_sai"))
    assert "A high" not in words(page("models", reference.table("eurpar2_mudfold")))


def test_a_verdict_says_when_the_sum_score_would_do_and_when_a_key_is_in_doubt():
    quick = {"draws": 2, "folds": 3}
    assert "Item.32 is likely miskeyed" in words(
        page("compare", "sat12_mirt_nom", models="2pl,nominal", **quick)
    )
    close = page("compare", simulate("2pl", 3000, 20, seed=1), models="sumscore,2pl", **quick)
    far = page("compare", "psychtools_bfi", items="E*", models="sumscore,graded", **quick)
    assert "nearly as well" in close.answer and "nearly as well" not in far.answer


def test_a_pages_charts_keep_their_short_names_after_another_table_is_opened():
    stem, wide = "How well does each of these describe you? - ", load("lsat7_mirt").wide
    shown = page("reliability", wide.add_prefix(stem))
    page("reliability", wide)
    assert "…3" in str(shown) and "How well" not in str(shown)
    assert "&gt;…3&lt;/text" in shown._repr_html_()


def test_ends_stated_by_a_file_are_no_change_and_wordings_are_no_subscores(tmp_path):
    exam = load("lsat7_mirt").wide[::10].reset_index(drop=True)
    essay = exam.sum(axis=1) + np.random.default_rng(0).integers(0, 4, len(exam))
    exam.assign(**{"Item.6 (/20)": essay}).to_csv(tmp_path / "exam.csv", index=False)
    assert "out of 25" in page("scores", tmp_path / "exam.csv").answer
    assert "Your changes" not in words(page("items", tmp_path / "exam.csv"))
    assert "report only the total" in page("scales", "psychtools_sai", tab="subscores").answer


def test_a_gain_that_a_missing_key_inflates_is_not_called_large():
    quick = {"items": "E*", "draws": 1, "folds": 3}
    recorded = page("compare", "psychtools_bfi", **quick)
    assert recorded.answer.startswith("Apply the key before you choose a model.")
    assert "includes the cost of the missing key" in words(recorded)
    assert not re.search("which is (large|worth)", words(recorded))
    assert cautions(page("compare", "psychtools_bfi", tab="ladder", **quick))
    assert cautions(page("models", "psychtools_bfi", items="E*", tab="criteria"))
    keyed = page("compare", "psychtools_bfi", reverse=["E1", "E2"], **quick)
    assert keyed.answer.startswith("Use the") and "missing key" not in words(keyed)


@pytest.mark.parametrize("reverse", [(), ("E1", "E2")])
def test_nor_is_it_across_tables(reverse):
    r = load("psychtools_bfi", items="E*", reverse=reverse)
    result = core.compare(r, ["sumscore", "graded"], draws=1, folds=3)
    outcome = outcomes.finished(tables.info("psychtools_bfi"), r, result)
    found = Findings(None, {"E": outcome}, core.across({"E": result}))
    sentence, detail = across.headline(found, "ordered", core.contrasts(result.models))
    assert ("But E has items that run against the rest" in sentence) == (not reverse)
    assert ("worth having" in detail) == bool(reverse)


def test_a_chart_labels_the_very_figures_of_its_table():
    shown = page("scales", "psychtools_bfi", tab="loadings")
    drawn = shown.charts[0].data.pivot(index="item", columns="factor", values="loading")
    table = shown.tables["loadings"]
    assert (drawn.loc[table.index, table.columns].to_numpy() == table.to_numpy()).all()


def test_zeros_and_ones_are_marks_and_ability_only_where_something_says_it_is_a_test():
    def said(source, **choices):
        views = [("scores", "marks"), ("measures", "separation"), ("reliability", "halves")]
        pages = [page(name, source, tab=tab, **choices) for name, tab in views]
        pages += [page("compare", source, draws=1, folds=2, **choices)]
        return " ".join(map(words, pages))

    of_a_test, wide = r"\b(marks?|ability|easy|right or wrong)\b", load("lsat7_mirt").wide
    assert not re.search(of_a_test, said(wide))
    assert {*re.findall(of_a_test, said("lsat7_mirt"))} >= {"marks", "ability", "easy"}
    assert page("scores", wide, blanks="wrong").answer.startswith("The marks")


@pytest.mark.parametrize("seed", [77, 1, 2])
def test_no_page_finds_a_pattern_in_pure_noise(seed):
    r = load(pd.DataFrame(np.random.default_rng(seed).integers(1, 6, (220, 12))).add_prefix("Q"))
    said = " ".join(words(page(name, r)) for name in PAGES)
    assert not re.search("against each other|above all|low responses to|in places", said)
    assert page("models", r).answer.endswith("may be largely chance.")


def test_a_maximum_that_nobody_stated_is_said_to_come_from_the_responses():
    wide = load("lsat7_mirt").wide
    exam = wide.assign(essay=2 * wide.sum(axis=1))
    said = "maximum is taken from the responses"
    assert said in words(page("scores", exam))
    stated = page("scores", exam, ends={"essay": (0, 20)})
    assert "out of 25" in stated.answer and said not in words(stated)
    assert said not in words(page("scores", wide))
