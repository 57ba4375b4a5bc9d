"""What the Models page says about a fit: its precision, its rivals and its scores."""

from contextlib import suppress

import numpy as np
import pandas as pd

from ... import core
from ...core.diagnostics.parameters import PARAMETERS
from ...core.diagnostics.scores import category_values
from ...core.errors import listed
from ...core.irt.registry import MIXED
from ...core.irt.summary import WEAK_PRIORS
from ..text import agreeing, capital, count, item_name, number, p_value, percent
from ..theme import MODEL_NAMES, model_names
from .findings import FEW_PEOPLE
from .terms import Terms

METHOD = r"""
Models are fitted by marginal maximum likelihood with a normal trait $\theta$, unless they are
*flexible*: then its shape is estimated too. It is in SDs, or
in logits for the Rasch, partial credit and rating scale models. **Scores** are posterior means
(EAP) with their SDs, and **marginal reliability** is var(EAP) / (var(EAP) + mean SE²).
**Intervals** are ±1.96 standard errors from the observed marginal information.

**Observed proportions** spread each person over the scale by their posterior. **Information** is
$\sum_k (P_k')^2 / P_k$, and the SEM is one over its root.

**Overall fit** is M2 (Maydeu-Olivares and Joe, 2005), or C2 with more than two scores: a χ² of the
gaps between observed and fitted shares of each score, and products of each pair of items. If p is
under 0.01, fit is *poor* where the RMSEA is surely over 0.08 or the CFI is under 0.90, and *close*
where the RMSEA and SRMSR are both within 0.05.

**S-X²** compares observed with expected responses at each sum score (Orlando and Thissen, 2000).
With many people it rejects every item, so an item *misfits* only if its **RMSD**, the typical gap
between observed and fitted proportions, is 0.05 or more, and either S-X² rejects it (Holm-adjusted)
or the RMSD is twice what chance gives. **Infit and outfit** are taken at the EAP, where they run
below 1 even for an item that fits; compare items with each other.

**Person fit** is Snijders' $l_z^*$, with a p-value that allows for its skew. A pattern misfits at
p < 0.01, or with an infit z over 3.09. **Q3** correlates two items' residuals (Yen, 1984); a pair
is dependent when it exceeds the mean by 0.2 and by more than chance.
"""

MOST_TESTED = 60  # items in the test of absolute fit, which the headline waits for
_MODELS = {**core.RUNGS, MIXED.name: MIXED}
_SYMBOLS = {"slope": "a", "intercept": "d", "difficulty": "b", "location": "b", "guessing": "g"}
TITLES = {
    name: name.capitalize() + (f" ({_SYMBOLS[name]})" if name in _SYMBOLS else "")
    for name in PARAMETERS
}
COLUMNS = TITLES | {
    "value": "Observed",
    "rmsea_low": "90% low",
    "rmsea_high": "90% high",
    **{name: name.upper() for name in ("rmsea", "srmsr", "cfi", "tli")},
    "expected": "Expected people",
    "peak_theta": "Peak at θ",
    "right_or_wrong": "From right or wrong",
    "wrong_answers": "From wrong answers",
    "aic_excess": "AIC − best",
    "bic_excess": "BIC − best",
    **{
        f"{name}_{part}": f"{_SYMBOLS.get(name, name)} {heading}"
        for name in PARAMETERS
        for part, heading in [("se", "SE"), ("low", "2.5%"), ("high", "97.5%")]
    },
}
EXPLANATIONS = {
    "Marginal reliability": "The share of the variance in θ that the scores capture.",
    "RMSEA": "Misfit for each degree of freedom: under 0.05 is close, and over 0.08 poor.",
    "AIC": "Lower is better, among models of the same responses.",
    "BIC": "Like AIC, with a heavier price on each parameter.",
}


def suitable(r: core.Responses, *, flexible: bool = False) -> list[str]:
    """The models that suit, then mixed formats if they do, and any with a flexible θ."""
    suits = core.suitable_models(r)
    forms = [name for name, rung in core.RUNGS.items() if rung.flexible and rung.base.name in suits]
    return suits + [MIXED.name] * bool(suits and core.multiple_choice_items(r)) + forms * flexible


def model_choices(r: core.Responses) -> dict[str, str]:
    """Every model's name, those that suit first."""
    suits = model_names(suitable(r, flexible=True))
    others = [model for model in core.IRT_MODELS if model not in suits]
    return suits | {model: f"{MODEL_NAMES[model]} (not for this table)" for model in others}


def rivals(fit: core.Fit, suits: list[str]) -> list[str]:
    """The models of the same kind as this one, to set beside it."""
    peaked = fit.traits.peaked
    alike = [
        model
        for model in suits
        if _MODELS[model].reads_options == fit.traits.reads_options
        and (peaked or not _MODELS[model].peaked)
    ]
    return list(dict.fromkeys([*alike, fit.model]))


def named(model: str) -> str:
    return _MODELS[model].phrase if ":" in model else f"the {_MODELS[model].label} model"


def theta_title(fit: core.Fit, terms: Terms) -> str:
    if fit.traits.peaked:
        return "Position θ (SDs)"
    unit = "logits" if fit.traits.common_slope else "SDs"
    return f"{capital(terms.trait)} θ ({unit})"


def overall_fit(fit: core.Fit) -> core.AbsoluteFit | None:
    with suppress(core.Unsuitable):
        return core.absolute_fit(fit, MOST_TESTED)
    return None


def overall_sentence(fit: core.Fit, result: core.AbsoluteFit) -> tuple[str, str]:
    verdict = {
        "not rejected": "is not rejected" + " at the 1% level" * (result.p < 0.05),
        "close": "fits closely, though not exactly",
        "approximate": "fits only approximately",
        "poor": "fits poorly",
    }[result.verdict]
    detail = f"Correlations between items miss by {number(result.srmsr, 3)} typically (SRMSR)."
    if result.verdict == "not rejected" and result.rmsea_high > 0.08:
        detail += " With so few people, even a poor fit could go unseen."
    return (
        f"{capital(named(fit.model))} {verdict}: {result.name} = {number(result.statistic, 1)} on "
        f"{result.df:,} df ({p_value(result.p)}), from {count(result.n_persons, 'person')}.",
        detail + " Item fit and Dependence show where it fails." * (result.verdict == "poor"),
    )


def overall_table(result: core.AbsoluteFit) -> pd.DataFrame:
    row = {name: value for name, value in vars(result).items() if name != "ledger"}
    return pd.DataFrame([row]).rename(columns={"name": "test", "n_persons": "people"})


def headline(
    fit: core.Fit,
    information: core.Information,
    overall: core.AbsoluteFit | None,
    total: core.Total,
) -> tuple[str, str]:
    opening = (
        f"Under {named(fit.model)} the scores have a marginal reliability of "
        f"{number(fit.marginal_reliability)}"
    )
    if fit.marginal_reliability < 0.01:
        return f"{opening}: it finds nothing that tells these people apart.", ""
    rising = fit.traits.free_slopes and not (fit.traits.peaked or total.keyless)
    if rising and total.key and total.key.unclear:  # free slopes find a factor even in noise
        return (
            f"Most items relate too weakly to the rest to show a slope, so {named(fit.model)}'s "
            f"marginal reliability of {number(fit.marginal_reliability)} may be largely chance.",
            "",
        )
    best = information.test.loc[information.test["information"].idxmax()]
    share = information.precise_share
    if overall and overall.verdict == "poor":
        return (
            f"{capital(named(fit.model))} fits poorly (RMSEA {number(overall.rmsea)}, CFI "
            f"{number(overall.cfi)}), so its marginal reliability of "
            f"{number(fit.marginal_reliability)} may be too high.",
            f"If it held, scores would be most precise near θ = {number(best['theta'], 1)} "
            f"(SEM {number(best['sem'])}). Item fit and Dependence show where it fails.",
        )
    if overall and overall.verdict == "approximate":
        opening = opening.replace(" the scores", ", which fits only approximately, the scores", 1)
    return (
        f"{opening}, and are most precise near θ = {number(best['theta'], 1)} "
        f"(SEM {number(best['sem'])}).",
        f"The SEM is under half an SD for {percent(share)} of the population."
        if share
        else "Nowhere is the SEM under half an SD.",
    )


def cautions(fit: core.Fit, usual: str) -> list[str]:
    found = [] if fit.converged else ["The fit did not converge, so read everything as rough."]
    if fit.weak_priors and not fit.traits.guessing:
        what = "estimates" if fit.traits.common_slope else "slopes"
        found.append(
            f"Some {what} could grow without limit, so weak priors hold them: {WEAK_PRIORS}."
        )
    if _MODELS[usual].common_slope and not fit.traits.common_slope:
        found.append(
            f"With {count(fit.n_persons, 'person')} the slopes are rough, so this reliability is "
            f"too high. Scores from {named(usual)} are likely to be closer to the truth."
        )
    elif fit.n_persons < FEW_PEOPLE and not fit.traits.common_slope:
        people = count(fit.n_persons, "person")
        found.append(f"With {people} the slopes are rough, so this reliability is too high.")
    return found


def figures(fit: core.Fit, overall: core.AbsoluteFit | None) -> dict[str, str]:
    return {
        "Marginal reliability": number(fit.marginal_reliability),
        **({"RMSEA": number(overall.rmsea, 3)} if overall else {}),
        "Log-likelihood": number(fit.log_likelihood, 0),
        "AIC": number(fit.aic, 0),
        "BIC": number(fit.bic, 0),
    }


def overlay_sentence(fit: core.Fit, other: core.Fit) -> str:
    table = core.information_criteria(fit, other)
    verdict = (
        criteria_sentence(table)
        if table["outcome"].nunique() == 1
        else "One models options and the other scores, so AIC and BIC cannot compare them."
    )
    return (
        f"Scores under {named(other.model)} (reliability {number(other.marginal_reliability)}) "
        f"correlate {number(core.score_correlation(fit, other), 3)} with these. {verdict}"
    )


def criteria_sentence(table: pd.DataFrame) -> str:
    sentences = []
    for outcome, rows in table.groupby("outcome", sort=False):
        if len(rows) < 2:
            continue
        (aic, aic_lead), (bic, bic_lead) = (
            (named(ranked["model"].iloc[0]), ranked[f"{name}_excess"].iloc[1])
            for name in ("aic", "bic")
            for ranked in [rows.sort_values(name)]
        )
        tie = " A lead of under 2 points is a tie." * bool(min(aic_lead, bic_lead) < 2)
        aic_lead, bic_lead = (number(lead, int(lead < 2)) for lead in (aic_lead, bic_lead))
        leads = listed(dict.fromkeys([aic_lead, bic_lead]))
        among = f"Among models of the {outcome}, " if len(rows) < len(table) else ""
        sentences.append(
            f"{among}AIC and BIC both prefer {aic}, by {leads} points.{tie}"
            if aic == bic
            else f"{among}AIC prefers {aic}, by {aic_lead} points, and BIC {bic}, by {bic_lead}."
            + tie
        )
    return " ".join(sentences) or "Add another model of the same responses to compare with."


def curve_note(fit: core.Fit, other: core.Fit | None) -> str:
    lines = f"Lines: {named(fit.model)}" + (f", and dashed, {named(other.model)}" if other else "")
    return f"{lines}. Points: what people at that θ answered, with 95% intervals."


def curve_sentence(fit: core.Fit, item: object) -> str:
    theta = np.linspace(-2, 2, 41) * fit.sd
    curve = category_values(fit)[fit.position(item)] @ fit.probabilities(theta, item)
    low, high, top = map(number, (curve[0], curve[-1], curve.max()))
    opening = f"Under {named(fit.model)}, the expected score on {item_name(item)}"
    if fit.traits.peaked and 0 < curve.argmax() < len(theta) - 1:
        return f"{opening} peaks at {top}, near θ = {number(theta[curve.argmax()], 1)}."
    way = "rises" if curve[-1] > curve[0] else "falls"
    moves = f"stays at {low}" if low == high else f"{way} from {low} to {high}"
    return f"{opening} {moves} as θ goes from {number(theta[0], 1)} to {number(theta[-1], 1)}."


def theta_sentence(fit: core.Fit) -> str:
    low, high = map(number, fit.scores["theta"].agg(["min", "max"]))
    error = number(fit.scores["se"].median())
    return f"People's θ runs from {low} to {high}, with a typical standard error of {error}."


def information_sentence(fit: core.Fit, information: core.Information) -> tuple[str, str]:
    best = tuple(information.items.nlargest(3, "mean_information")["item"])
    sentence = f"{agreeing(best, 'tells', 'tell')} the most about this population."
    detail = "People took different items, so this is the test of the average person."
    detail *= not information.whole_test
    if not fit.traits.reads_options:
        return sentence, detail
    return (
        f"Knowing which wrong answer was chosen adds {percent(information.wrong_answer_gain)} "
        f"to the information in right or wrong, and "
        f"{percent(information.wrong_answer_gain_below)} in the lowest third."
    ), f"{sentence} {detail}".strip()


def conversion_sentence(
    r: core.Responses, fit: core.Fit, table: core.ScoreTable, booklet: int
) -> str:
    rows = booklet_scores(table, booklet)
    middle = rows.loc[(rows["percentile"] - 50).abs().idxmin()]
    left_out = r.items.difference(fit.responses.items, sort=False)
    without = f" The sum leaves out {listed(left_out)}, as the fit does." if len(left_out) else ""
    return (
        f"On {'these' if len(table.booklets) > 1 else 'the'} "
        f"{count(len(table.booklets[booklet]), 'item')}, the middle sum score of "
        f"{middle['score']:g} means θ = {number(middle['theta'])} (SE {number(middle['se'])})."
        f"{without}"
    )


def booklet_scores(table: core.ScoreTable, booklet: int) -> pd.DataFrame:
    return table.scores[table.scores["booklet"] == booklet]


def booklet_names(table: core.ScoreTable) -> dict[int, str]:
    return {
        number: f"{number}: {count(len(items), 'item')}, {items[0]} to {items[-1]}"
        for number, items in table.booklets.items()
    }
