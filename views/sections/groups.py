"""Do groups differ, do people change, did the treatment work, and do the items work alike?"""

from typing import Any

import pandas as pd

from ... import core
from ...core.diagnostics.dif import default_match
from ...core.groups.two_groups import EVERYONE_ELSE
from ...core.prepare.selection import COUNTED_AGAIN, OTHER_WAVES
from ..charts import diagnostics as dif_charts
from ..charts import groups as charts
from ..theme import model_names
from ..view import Tab, View
from ..wording import diagnostics as dif_wording
from ..wording import groups as wording
from ..wording.groups import COLUMNS
from ..wording.models import theta_title
from .shared import open_item
from .total import answer, offer_beside

Settings = dict[str, Any]  # the model, and any weights

_MOST_WAVES = 8
_MOST_GROUPS = 30
_NOT_TRAITS = ("id", "wave", "cluster_id")


def draw(view: View) -> None:
    r, tabs = view.r, {}
    covariates = [name for name in r.person_covariates if name not in _NOT_TRAITS]
    if "treat" in covariates or (len(r.waves) > 1 and "treat" in view.subject.info.columns):
        tabs["effect"] = Tab("Treatment effect", _effect, report=True)
    if len(r.waves) > 1:
        tabs["change"] = Tab("Change", _change, report=True)
    if covariates:
        asked = "treat" not in covariates or len(covariates) > 1  # else the effect has said it
        if _grouping_columns(r):
            tabs["groups"] = Tab("Differences", _differences, report=asked)
        tabs["dif"] = Tab("DIF", _dif, report=asked)
        tabs["regression"] = Tab("Regression", _regression)
    if not tabs:
        raise core.Unsuitable(
            "This table has no column that gives groups of people (such as cov_gender), no waves "
            "and no treatment."
        )
    contents = view.group()
    with view.group("fold", "Model and survey weights", open="weights" in view.options):
        settings = _pick_settings(view, covariates)
    with contents:
        view.tabs(tabs, settings)
    view.method(wording.METHOD)


def _pick_settings(view: View, covariates: list[str]) -> Settings:
    suits = view.remember(core.suitable_models, view.r)
    models = model_names(name for name in suits if not core.MODELS[name].peaked)
    if not models:
        view.compute(core.fit, view.r, "pcm")  # which says why none suits
    # Under a common slope, unequal slopes and a gap between groups would pass for DIF.
    usual = next((name for name in reversed(models) if core.MODELS[name].free_slopes), None)
    with view.group("row"):
        model = view.select("Model", models, "model", usual, width=250)
        columns = {"": "None"} | {name: name for name in covariates}
        weights = view.select("Survey weights", columns, "weights", width=250)
    return {"model": model} | ({"weights": weights} if weights else {})


def _answer(
    view: View, items: pd.DataFrame, sentence: str, detail: str, *, sums: bool = False
) -> None:
    """`items` are the model's, whose slopes say which way the trait points. Only a common slope,
    or an analysis that also `sums` the items, needs the key."""
    slopes = items.groupby("item", sort=False)["slope"].first()
    with view.top():
        answer(view, sentence, detail, allows=["raters"], slopes=slopes)
        if sums or slopes.nunique() == 1:
            offer_beside(view)


def _effect(view: View, settings: Settings) -> None:
    result: core.Change | core.TreatmentEffect
    wave = None
    if len(view.r.waves) > 1:
        with view.group("row"):
            result = _changed(view, settings, "treat")
            wave = (later := list(result.effects["wave"])[1:])[-1]
            if len(later) > 1:
                wave = view.select("Effect at wave", later, "at", wave, width=160)
    else:
        doing = "Estimating the effect"
        result = view.compute(core.treatment_effect, view.r, **settings, doing=doing, lane="heavy")
    fitted = result if isinstance(result, core.Change) else result.fit
    _answer(view, fitted.items, *wording.effect(result, wave), sums=True)
    items = view.remember(wording.at_wave, result.item_effects, wave)
    overall = float(wording.at_wave(result.effects, wave)["estimate"].iloc[0])
    with view.grid(2):
        with view.group():
            if isinstance(result, core.Change):
                view.chart(charts.path_chart, result, alt="The mean at each wave, by arm")
            else:
                view.chart(charts.distribution_chart, result.groups, alt="The trait in each arm")
            view.text(wording.item_effects(result, wave))
        alt = "Each item's effect; the dashed line is the effect on the trait"
        view.chart(charts.item_effect_chart, items, overall, alt=alt)
    view.table(result.effects, "effects", COLUMNS, digits=2)
    view.table(items, "item_effects", COLUMNS, digits=2, reported=0)
    view.ledger(result.ledger)


def _every_wave(view: View) -> core.Responses:
    """The open scale, with a row for each person and wave."""
    if "id" in view.r.person_covariates:
        return view.r
    if not view.subject.stored:
        raise core.Unsuitable('To compare the waves, load these responses with wave="all".')
    return view.under(wave="all", facets=set(view.analysis.choices.facets) - {"wave"})


def _changed(view: View, settings: Settings, treat: str | None) -> core.Change:
    r, view.moot = _every_wave(view), (OTHER_WAVES, COUNTED_AGAIN)
    waves = list(r.person_covariates["wave"].cat.categories)
    if len(waves) > 2:
        limit = {"max_selections": _MOST_WAVES, "help": f"Up to {_MOST_WAVES} at a time."}
        picked = view.several("Waves", waves, "waves", waves[:_MOST_WAVES], **limit)
        waves = [wave for wave in waves if wave in picked]
    doing = "Putting the waves on one scale"
    return view.compute(
        core.change, r, **settings, waves=waves, treat=treat, doing=doing, lane="heavy"
    )


def _change(view: View, settings: Settings) -> None:
    result = _changed(view, settings, None)
    _answer(view, result.items, *wording.change(result))
    view.chart(charts.path_chart, result, alt="The mean at each wave")
    view.table(result.waves, "waves", COLUMNS, digits=2)
    kinds = {"dropout": "Who left", "drift": "Items that drift", "correlations": "Correlations"}
    kinds |= {"changes": "Each person's change", "scores": "Scores"} if view.names_people else {}
    kind = view.buttons("More", kinds, "show", label_visibility="collapsed")
    rows = getattr(result, kind)
    sentences = {"dropout": wording.dropout, "drift": wording.drift, "changes": wording.changes}
    if kind in sentences:
        view.text(sentences[kind](rows))
    view.table(rows, kind, None if kind == "correlations" else COLUMNS, digits=2)
    view.ledger(result.ledger)


def _grouping_columns(r: core.Responses) -> list[str]:
    """Those with the fewest groups first."""
    levels = r.person_covariates.drop(columns=list(_NOT_TRAITS), errors="ignore").nunique()
    return list(levels[levels.between(2, _MOST_GROUPS)].sort_values(kind="stable").index)


def _differences(view: View, settings: Settings) -> None:
    covariate = view.select("Groups", _grouping_columns(view.r), "group", width=250)
    fit = view.compute(core.fit, view.r, **settings, group=covariate, doing="Fitting the groups")
    groups = view.remember(getattr, fit, "groups")
    _answer(view, fit.items, *wording.difference(groups, covariate))
    with view.grid(2):
        if len(groups) <= charts.MOST_CURVES:
            view.chart(charts.distribution_chart, groups, alt="The trait in each group")
        view.chart(charts.mean_chart, groups, alt="Each group's mean, with its 95% interval")
    view.table(groups, "groups", COLUMNS, digits=2)
    _people(view, fit)


def _regression(view: View, settings: Settings) -> None:
    apart = (*_NOT_TRAITS, settings.get("weights"))
    offered = [name for name in view.r.person_covariates if name not in apart]
    predictors = view.several("Predictors", offered, "predictors", offered[:1])
    if not predictors:
        raise core.Unsuitable("Choose the columns that should predict the trait.")
    fit = view.compute(core.fit, view.r, **settings, predictors=predictors, doing="Fitting")
    coefficients = view.remember(getattr, fit, "coefficients")
    _answer(view, fit.items, *wording.regression(coefficients))
    view.chart(charts.coefficient_chart, coefficients, alt="Coefficients with their 95% intervals")
    view.table(coefficients, "coefficients", COLUMNS)
    _people(view, fit)


def _people(view: View, fit: core.Fit) -> None:
    if view.toggle("List each person's score and plausible values", "people"):
        view.table(fit.scores, "scores", of_people=True)
        draws = view.compute(core.Fit.plausible_values, fit, seed=view.analysis.seed)
        view.table(draws, "plausible_values", None, of_people=True)
    view.ledger(fit.ledger)


def _dif(view: View, settings: Settings) -> None:
    groupings = view.remember(core.person_groupings, view.r)
    if not groupings:
        raise core.Unsuitable("DIF needs a column that gives two groups of ten or more people.")
    with view.group("row"):
        covariate = view.select("Covariate", list(groupings), "by", width=200)
        groups = groupings[covariate]
        # Each covariate keeps its own groups in the link.
        focal = view.select("Focal group", groups, f"focal.{covariate}", groups[1], width=160)
        others = [group for group in groups if group != focal]
        reference = others[0]
        if len(others) > 1:
            name, others = f"versus.{covariate}", [*others, EVERYONE_ELSE]
            reference = view.select("Reference group", others, name, width=160)
        tests = {"ratio": "Likelihood ratio", "mantel": "Mantel-Haenszel"}
        test = view.buttons("Test", tests, "test")
    pair = {"covariate": covariate, "focal": focal, "reference": reference}
    (_likelihood_ratio if test == "ratio" else _mantel_haenszel)(view, settings, pair)


def _likelihood_ratio(view: View, settings: Settings, pair: Settings) -> None:
    result = view.compute(core.invariance, view.r, **settings, **pair, doing="Testing each item")
    ranked = view.remember(wording.worst_first, result)
    _answer(view, result.fit.items, *wording.invariance(result))
    with view.grid(2):
        view.chart(charts.invariance_chart, result, alt="Each item's DIF", pick=open_item)
        with view.group():
            item = view.select("Item", ranked["item"], "item")
            alt = f"The expected score on {item}, by group"
            view.chart(charts.expected_score_chart, result, item, alt=alt)
    view.table(ranked, "invariance", COLUMNS, digits=2)
    view.ledger(result.ledger)


def _mantel_haenszel(view: View, settings: Settings, pair: Settings) -> None:
    fit = view.compute(core.fit, view.r, settings["model"], doing="Fitting the model")
    match: Any = view.buttons("Match on", dif_wording.MATCHES, "match", default_match(fit))
    result = view.compute(core.dif, fit, **pair, match=match, doing="Comparing the groups")
    ranked = view.remember(dif_wording.dif_table, result)
    sentence = view.remember(dif_wording.dif_sentence, result)
    _answer(view, fit.items, sentence, dif_wording.impact_note(result), sums=match == "score")
    if len(tested := ranked["item"][ranked["p"].notna()]):
        with view.grid(2):
            view.chart(dif_charts.dif_chart, result, alt="Each item's DIF", pick=open_item)
            with view.group():
                item = view.select("Item", tested, "item")
                alt, trait = f"{item}, by group", theta_title(fit, view.terms)
                view.chart(dif_charts.group_curves_chart, result, item, trait, alt=alt)
    view.table(ranked, "dif", dif_wording.COLUMNS)
    view.ledger(result.ledger)
