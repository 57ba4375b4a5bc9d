"""Which model predicts best, and what is a wrong answer worth?"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import pandas as pd

from ... import core
from ...core.comparison.rungs import Rung
from ...data import comparisons
from ...data.analysis import Analysis
from ...data.sweeps import findings, records
from .. import charts
from ..blocks import Column, Editor, Link
from ..text import agreeing, capital
from ..theme import MODEL_NAMES, model_names
from ..view import Tab, View
from ..wording import compare as wording
from ..wording import compare_details as details
from ..wording import predictors, verdict
from ..wording.scores import miskeys
from .shared import reversal
from .total import against, offer_beside, offer_key, suspects


def draw(view: View) -> None:
    view.add(Editor("comparison"))
    with view.group():  # always there, so that what follows keeps its place as draws arrive
        result, done = compared(view, view.analysis, view.r, "Comparing the models")
    if result is None:
        return
    tabs = {
        "gains": Tab("Gains", _gains, report=True),
        "ladder": Tab("Every model", _ladder),
        "factors": Tab("How many factors", _factors, example="psychtools_bfi"),
        "ability": Tab("Who gains", _who_gains),
        "bits": Tab("Bits", _bits),
        "items": Tab("By item", _items),
        "calibration": Tab("Calibration", _calibration),
        "folds": Tab("Folds and fits", _folds),
    }
    opening = partial(_opening, view, result, done)
    view.tabs(tabs, result, opening=opening, caution=partial(offer_beside, view))
    view.ledger(result.ledger)
    view.method(wording.METHOD, python=done)


def compared(
    view: View, analysis: Analysis, r: core.Responses, doing: str
) -> tuple[core.Comparison | None, bool]:
    """The comparison so far, and whether it is finished."""
    settings = analysis.model_settings
    if not view.subject.stored:
        return view.compute(core.compare, r, **settings), True
    result, done = view.session.watch(comparisons.run, comparisons.plain(analysis), r, doing=doing)
    if done:
        view.script.writes(result, core.compare, r, **settings)
    return result, done


def _opening(view: View, result: core.Comparison, done: bool) -> None:
    answer, detail = view.remember(verdict.headline, result, bool(against(view)))
    view.answer(_so_far(result, answer), detail)
    named = core.RUNGS[result.verdict.simplest]
    with view.group(), view.attempt(""), suppress(core.Unsuitable):
        advised = result.verdict.settled and (named.several_traits or not against(view))
        if advised and named.usable and named.name != "means":
            view.add(_where_to_fit(named))
        suspects(view)
        if doubted := view.compute(miskeys, view.r, doing="Checking the key"):
            subject = agreeing(doubted, "is", "are")
            view.warning(f"{subject} likely miskeyed, which favours models that read the options.")
        if not named.several_traits:  # such a rung needs no key
            _try_the_key(view, result, done)


def _where_to_fit(rung: Rung) -> Link:
    if rung.base.name == "sumscore":
        return Link("scores", f"See everyone's {'subscale sums' if rung.form else 'sum score'}")
    label = f"Fit {rung.phrase}, and score everyone"
    if not rung.several_traits and rung.curves:
        return Link("models", label, {"model": rung.name})
    options = {"tab": "model", "model": rung.base.name}
    if rung.factors or not rung.several_traits:
        options |= {"structure": "exploratory", "factors": str(rung.factors or 1)}
    return Link("scales", label, options)


def _try_the_key(view: View, result: core.Comparison, done: bool) -> None:
    """Reversed items penalise a common slope, so a page runs that model with the key as well."""
    if not (items := against(view)):
        return
    view.warning(wording.key_warning(items))
    if view.live and done and (pair := wording.both_ways(result)):
        turned = replace(view.analysis.choose(**reversal(view, items)), models=pair)
        doing = "Trying the suggested key"
        if keyed := compared(view, turned, view.session.responses(turned), doing)[0]:
            view.text(wording.key_sentence(result, keyed, pair))
            alt = "The cost of a common slope, as recorded and with the suggested key"
            view.chart(charts.compare.key_chart, result, keyed, pair, alt=alt)
    offer_key(view)


def _gains(view: View, result: core.Comparison) -> None:
    present = predictors.outcomes(result.pairs["outcome"])
    panels = view.grid(len(present), 270)
    with view.group("row"):
        chosen = _pick_baseline(view, result)
        view.note(wording.reading(chosen, result.outcome) * view.has_charts)
    with panels:
        for outcome, words in present.items() if view.has_charts else ():
            with view.group():
                view.label(f"Predicting {words}")
                alt = f"IMV of each model over the baseline, in predicting {words}"
                view.chart(charts.compare.gain_chart, result, outcome, chosen, alt=alt)
    if view.toggle("List every pair of models", "every_pair"):
        _table(view, result, result.pairs, "every_pair")
    else:
        _table(view, result, view.remember(wording.gains_table, result, chosen), "imv")
    pair = chosen.baseline, chosen.featured
    inflated = against(view) and predictors.needs_key(*pair)  # a sweep keys its tables
    if view.live and result.draws == result.planned and not inflated:
        listed = tuple(records.posted().items())
        about = view.analysis, result.outcome, pair
        if swept := view.compute(findings.swept_gains, listed, *about, doing="Reading the sweeps"):
            view.note(verdict.among_sweeps(result, pair, swept))


def _factors(view: View, _result: core.Comparison) -> None:
    """One draw shows the collapse, and surplus factors are slow to fit."""
    models = view.compute(core.factor_ladder, view.r, doing="Finding the scales")
    analysis = replace(view.analysis, models=tuple(models), draws=1, preset=None)
    if result := compared(view, analysis, view.r, "Adding one factor at a time")[0]:
        rows = view.remember(core.factor_gains, result)
        view.lead(details.factors_sentence(rows))
        alt = "Held-out gain from each further factor"
        note = f"{MODEL_NAMES[models[0]]} model. Bars are ±2 standard errors. "
        view.chart(charts.compare.factors_chart, rows, alt=alt, note=note + verdict.scope(result))
        view.table(rows, "factors", wording.COLUMNS, digits=4)


def _ladder(view: View, result: core.Comparison) -> None:
    outcome = _pick_outcome(view, result)
    view.lead(_so_far(result, details.ladder_sentence(result, outcome)))
    alt = "IMV of every model against the best"
    view.chart(charts.compare.ladder_chart, result, outcome, alt=alt)
    _table(view, result, view.remember(details.standings, result, outcome), "ladder")


def _who_gains(view: View, result: core.Comparison) -> None:
    with view.group("row"):
        outcome = _pick_outcome(view, result)
        groups = view.select(f"{capital(view.terms.trait)} in", details.GROUPS, "groups", width=140)
        chosen = _pick_baseline(view, result)
        pair = _pick_model(view, result, chosen)
    grouped = view.remember(details.by_ability, result, groups)
    rows = view.remember(core.gains, grouped, outcome, chosen.featuring(pair[1]).pairs)
    own = core.gains(grouped, outcome, [pair])
    view.lead(_so_far(result, details.ability_sentence(own, groups, result.ability_model)))
    if len(rows):
        alt = f"IMV within groups of {view.terms.trait}"
        view.chart(charts.compare.ability_chart, rows, groups, chosen, view.terms.trait, alt=alt)
    _table(view, result, rows, "imv_by_ability", hidden=("outcome", "se", "bits", "bits_se"))


def _bits(view: View, result: core.Comparison) -> None:
    chosen = _pick_baseline(view, result)
    view.lead(_so_far(result, details.bits_sentence(result, chosen)))
    view.chart(charts.compare.bits_chart, result, chosen, alt="Bits saved a response by each model")
    _table(view, result, view.remember(details.bits_table, result, chosen), "bits")


def _items(view: View, result: core.Comparison) -> None:
    with view.group("row"):
        outcome = _pick_outcome(view, result)
        pair = _pick_model(view, result, _pick_baseline(view, result))
    rows = view.remember(core.gains, result.by_item, outcome, [pair])
    view.lead(_so_far(result, details.items_sentence(rows)))
    if rows["imv"].notna().any():
        most = charts.compare.MOST_ITEMS
        note = f"The chart shows the {most} items at the two ends." * (len(rows) > most)
        view.chart(charts.compare.item_chart, rows, alt="IMV on each item", note=note)
    _table(view, result, rows, "imv_by_item")


def _calibration(view: View, result: core.Comparison) -> None:
    chosen = core.verdict_contrasts(result)
    usual = [chosen.baseline, chosen.featured]
    if models := view.several("Models", model_names(result.models), "curves", usual):
        errors = core.calibration_errors(result.calibration)[models]
        view.lead(_so_far(result, details.calibration_sentence(errors)))
        alt = "Calibration of predictions"
        view.chart(charts.compare.calibration_chart, result, models, alt=alt)
    _table(view, result, result.calibration, "calibration", 3)


def _folds(view: View, result: core.Comparison) -> None:
    with view.group("row"):
        outcome, chosen = _pick_outcome(view, result), _pick_baseline(view, result)
    view.lead(_so_far(result, details.folds_sentence(result, outcome, chosen)))
    view.chart(charts.compare.folds_chart, result, outcome, chosen, alt="Folds won by each model")
    _table(view, result, result.fits, "fits", 3)


def _so_far(result: core.Comparison, sentence: str) -> str:
    return "So far: " * (result.draws < result.planned) + sentence


def _table(
    view: View,
    result: core.Comparison,
    rows: pd.DataFrame,
    name: str,
    digits: int = 5,
    hidden: tuple[str, ...] = (),
) -> None:
    """While draws are still arriving, the table and the name of its file say so."""
    if result.draws < result.planned:
        rows = rows.assign(so_far=f"{result.draws} of {result.planned} draws")
        name += "_so_far"
    own = {"outcome": Column("Outcome", labels=_outcomes(result))}
    own["imv"] = Column(capital(predictors.measure(result.outcome)))
    view.table(rows, name, wording.COLUMNS | own | dict.fromkeys(hidden), digits=digits)


def _outcomes(result: core.Comparison) -> dict[str, str]:
    return {o: capital(words) for o, words in predictors.outcomes(result.pairs["outcome"]).items()}


def _pick_outcome(view: View, result: core.Comparison) -> str:
    if len(present := _outcomes(result)) == 1:
        return result.outcome
    return view.select("Predicting", present, "outcome", result.outcome, width=210)


def _pick_baseline(view: View, result: core.Comparison) -> core.Contrasts:
    usual = core.contrasts(result.models).baseline
    baseline = view.select("Baseline", model_names(result.models), "baseline", usual, width=210)
    return view.remember(core.verdict_contrasts, result, baseline)


def _pick_model(view: View, result: core.Comparison, chosen: core.Contrasts) -> tuple[str, str]:
    others = model_names(model for model in result.models if model != chosen.baseline)
    return chosen.baseline, view.select("Model", others, "model", chosen.featured, width=210)
