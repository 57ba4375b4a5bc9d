import altair as alt
import pytest
from itemlens.core import IRT_MODELS
from itemlens.views.charts import diagnostics, models
from itemlens.views.wording import parameters as wording

from itemlens import core
from tests.reference import responses

TABS = ["parameters", "curves", "information", "scores", "items", "persons", "q3", "criteria"]
TABLES = {"binary": "lsat7_mirt", "options": "psychtools_ability_nom"}


def test_the_answer_and_figures_are_mirts(visit):
    page = visit("models", table="lsat7_mirt", points="61")
    assert "2PL model the scores have a marginal reliability of 0.45" in page.answer
    assert (page.metrics["AIC"], page.metrics["BIC"]) == ("5,338", "5,387")
    assert "points=61" in page.app.code[-1].value
    assert page.tables[0]["slope_se"][0] == pytest.approx(0.1772, abs=1e-3)
    assert "intercept_low" in page.set("form", "intercept").tables[0]
    assert list(page.set("se", False).tables[0]) == ["item", "slope", "intercept"]


def test_the_grid_is_part_of_the_link(visit):
    page = visit("models", table="lsat7_mirt")
    page.app.number_input(key="controls.points").set_value(21)
    page.run()
    assert page.query["points"] == "21" and "points=21" in page.app.code[-1].value


def test_a_model_that_does_not_suit_says_why_and_names_those_that_do(visit):
    page = visit("models", table="verbagg_lme4", model="3pl")
    assert "needs two scores an item" in page.text and "partial credit" in page.text
    assert "graded" in page.set("model", "graded").answer


@pytest.mark.parametrize(
    ("query", "says"),
    [
        ({"tab": "items", "model": "rasch"}, "3 of 30 items misfit: MI1, MH1 and MA1"),
        ({"tab": "q3"}, "largest Q3 is 0.50, for MG3 and MG4"),
        ({"tab": "persons"}, "of 664 people"),
        ({"tab": "criteria"}, "both prefer the 2PL model"),
        ({"tab": "curves", "overlay": "rasch"}, "dashed, the Rasch model"),
        ({"table": "psychtools_ability_nom", "overlay": "nested"}, "AIC and BIC cannot compare"),
        ({"table": "simulated_unfolding", "model": "ideal", "tab": "scores"}, "either end"),
        ({"table": "timss07_g8_rus_math_sirt", "tab": "scores"}, "On these 31 items"),
        ({"table": "psychtools_sai", "model": "pcm"}, "and 5 more run against the rest"),
    ],
)
def test_each_tab_says_what_it_found(visit, query, says):
    page = visit("models", {"table": "4thgrade_math_sirt"} | query)
    assert says in page.text and not page.errors


def test_one_click_shows_what_wrong_answers_add(visit):
    page = visit("models", table="psychtools_ability_nom", tab="information")
    assert "wrong answer was chosen adds 16%" in page.click("See what wrong answers add").text


@pytest.mark.parametrize("model", IRT_MODELS)
def test_every_model_has_its_parameters_and_each_kind_every_tab(visit, model):
    table = TABLES.get(IRT_MODELS[model].reads, "verbagg_lme4")
    for tab in TABS if model in ("nominal", "rsm", "ideal") else TABS[:1]:
        page = visit("models", table=table, model=model, tab=tab, rivals=model)
        assert page.answer and page.tables and not page.errors, tab


def test_the_charts_are_valid():
    r = responses("verbagg_lme4")
    fit, other = core.fit(r, "graded"), core.fit(r, "rsm")
    information, found = core.information_curves(fit), core.dif(fit, "cov_gender")
    misfit, item = core.item_fit(fit), r.items[0]
    parameters = wording.parameter_table(fit, fit.standard_errors(), "difficulty")
    for chart in [
        models.parameter_chart(parameters, "difficulty"),
        models.curve_chart(misfit.observed, item, True, "θ", other),
        models.information_chart(information, None, "θ"),
        models.sem_chart(information, core.information_curves(other, scale_of=fit), "θ"),
        models.item_information_chart(information, [item], "θ"),
        models.conversion_chart(fit, core.score_table(fit).scores, "θ"),
        models.criteria_chart(core.information_criteria(fit, other), "bic"),
        diagnostics.item_fit_chart(misfit),
        diagnostics.person_fit_chart(core.person_fit(fit)),
        diagnostics.q3_chart(core.local_dependence(fit)),
        diagnostics.dif_chart(found),
        diagnostics.group_curves_chart(found, item, "θ"),
    ]:
        with alt.data_transformers.disable_max_rows():
            assert chart.to_dict(validate=True)["datasets"]


def test_each_tab_leads_with_its_own_finding(visit):
    page = visit("models", table="lsat7_mirt", tab="q3")
    assert "pair" in page.answer and not page.metrics


@pytest.mark.parametrize(
    ("table", "trait", "mean"),
    [
        ("lsat7_mirt", "Ability θ", "Difficulty (0"),
        ("psychtools_bfi", "Trait level θ", "Endorsement (0"),
    ],
)
def test_a_questionnaire_has_a_trait_and_endorsement(visit, table, trait, mean):
    assert trait in str(visit("models", table=table, tab="curves").charts[0])
    assert mean in str(visit("items", table=table).charts[0])
