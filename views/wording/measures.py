"""What Rasch measures say, in sentences."""

import pandas as pd

from ... import core
from ...core.errors import listed
from ..text import count, named, number, p_value, percent, shorten
from .terms import TEST, Terms

MODELS = {"rsm": "Rating scale", "pcm": "Partial credit", "dichotomous": "Dichotomous Rasch"}
FIT_RANGE = (0.5, 1.5)
_ERRORS = ("real", "model")
_TITLES = {"person": "People", "item": "Items", "rater": "Raters"}

EXPLANATIONS = {
    "Separation": "True SD over average error, from Real to Model errors: the levels "
    "that the test tells apart.",
    "Strata": "(4 × separation + 1) / 3: the levels, if very high and very low scores are real.",
    "Person reliability": "True over observed variance of the measures. Real errors count all "
    "misfit as error and Model errors none; the truth lies between.",
    "Alpha": "The same ratio for sum scores. It includes extreme scores, and with raters it takes "
    "one rating of each item.",
}
COLUMNS = {
    "count": "Responses",
    "se": "Model SE",
    "extremes": "With extremes",
    "error": "Errors",
    "sd": "SD of the",
    "other": "Other rater",
    "difference": "Observed − expected",
    "id": "Person",
    "resp": "Category",
}
SUMMARY_COLUMNS = {
    "n": "Measured",
    **{f"{name}_{e}": None for name in ("rmse", "true_sd", "strata") for e in _ERRORS},
    **{f"separation_{e}": f"{e.capitalize()} separation" for e in _ERRORS},
    **{f"reliability_{e}": f"{e.capitalize()} reliability" for e in _ERRORS},
}
METHOD = r"""
**Model.** $\log(P_k / P_{k-1})$ = person − item − rater − … − threshold $k$, by joint maximum
likelihood on the observed ratings, without bias correction. Every facet but persons is centred at
zero. In the rating scale model, items with the same lowest and highest score share thresholds.
Under partial credit each item has its own.
Extreme scores stay out of estimation and are then measured 0.3 score points from the extreme.

**Elements.** Model SE is $1/\sqrt{\sum W}$, with $W$ a rating's variance, and Real SE is
Model SE × $\sqrt{\max(\text{infit}, 1)}$. Infit and outfit are mean squared residuals, expected to
be 1. The fair average is the expected rating with every other facet at its mean.

**Facets.** RMSE is the root of the mean squared SE, and true variance is observed variance less
RMSE². Separation is true SD / RMSE, strata is (4 × separation + 1) / 3, and reliability is true
over observed variance. The chi-square tests whether all the elements have one measure.

**Agreement.** Over every pair of ratings of one person on one item: the share that agree exactly,
beside the share the model expects. Kappa is (observed − expected) / (1 − expected). Raters are
called scoring machines when it is 0.2 or more overall, or 0.6 or more for two of them, beyond
chance.

**Bias** is the shift, in logits, that would make one rater's ratings of one item add up as they do,
with every measure held fixed. It is clear from 0.5 logits with a Holm-adjusted p under 0.05. A
response is **unexpected** if its standardised residual is 3 or more. An **anchor** keeps its given
measure; its displacement is how far it would move if it alone were freed.

Source: Linacre, *Facets* manual, "(Separation) Reliability and Strata".
"""


def plural(facet: str) -> str:
    return title(facet).lower() if facet in _TITLES else f"{title(facet)} values"


def title(facet: str) -> str:
    return _TITLES.get(facet, shorten(facet, 30))


def span(row: pd.Series, statistic: str) -> str:
    """A statistic from its Real to its Model value."""
    return "–".join(dict.fromkeys(number(row[f"{statistic}_{e}"]) for e in _ERRORS))


def headline(summary: pd.DataFrame, terms: Terms = TEST) -> str:
    """How many levels the test tells apart, by the cautious Real separation."""
    row = summary.loc["person"]
    if pd.isna(row["separation_real"]):
        return "No two people can be compared here, so there are no levels to tell apart."
    figures = f"separation {span(row, 'separation')}, reliability {span(row, 'reliability')}"
    tells = f"The {terms.test} tells"
    if row["separation_model"] == 0:
        return f"{tells} no levels apart: people's measures vary no more than their errors."
    real, model = (int(round(row[f"separation_{errors}"], 2)) for errors in _ERRORS)
    if model < 2:
        return f"{tells} apart fewer than 2 levels, too few to sort high from low ({figures})."
    if real < 2:
        return f"{tells} apart about 2 levels, barely enough to sort high from low ({figures})."
    return f"{tells} apart {real} levels{' of performance' * (terms == TEST)} ({figures})."


def reading(result: core.Measures, summary: pd.DataFrame) -> str:
    """When to read strata, and who is left out."""
    row, notes = summary.loc["person"], []
    if row["separation_model"] > 0:
        notes += [
            "Each range runs from counting all misfit as error to counting none. If very high and "
            f"low scores are real and not luck, read strata: {span(row, 'strata')} levels."
        ]
    if (left := len(result.facets["person"]) - row["n"]) > 0:
        notes += [f"This leaves out {count(int(left), 'person')} with an extreme score."]
    return " ".join(notes)


def figures(summary: pd.DataFrame, alpha: float) -> dict[str, str]:
    row = summary.loc["person"]
    return {
        "Separation": span(row, "separation"),
        "Strata": span(row, "strata"),
        "Person reliability": span(row, "reliability"),
        "Alpha": number(alpha),
    }


def cautions(result: core.Measures) -> list[str]:
    """What must be known before the figures are trusted."""
    found = []
    if not result.connected:
        found.append(disconnected(result))
    if result.agreement and result.agreement.verdict == "scoring machines":
        found.append(agreement(result.agreement))
    if result.penalised:
        found.append(
            "Some responses are predicted perfectly, so a weak prior keeps the measures finite. "
            "The prior then partly sets their spread, and with it the separation."
        )
    if not result.converged:
        found.append("The estimation did not converge. Treat the measures as approximate.")
    return found


def facet_sentence(summary: pd.DataFrame, facet: str, terms: Terms = TEST) -> tuple[str, str]:
    row, who = summary.loc[facet], plural(facet)
    if pd.isna(row["separation_model"]):
        return f"{title(facet)}: no two can be compared, so separation is undefined.", ""
    test = f"χ² = {number(row['chi_square'], 1)} on {row['df']:,.0f} df, {p_value(row['p'])}"
    differ = "differ" if row["p"] < 0.05 else "do not clearly differ"
    what = {"person": f" in {terms.trait}", "item": f" in {terms.place}", "rater": " in severity"}
    sentence = (
        f"The {row['n']:,.0f} {who} {differ}{what.get(facet, '')} ({test}), with separation "
        f"{span(row, 'separation')} and reliability {span(row, 'reliability')}."
    )
    aim = "For raters low is good: near 0, it does not matter who rates you."
    return sentence, aim * (facet == "rater")


def fit_sentence(result: core.Measures, facet: str) -> str:
    table = result.facets[facet].dropna(subset="infit").sort_values("infit", ascending=False)
    low, high = FIT_RANGE
    noisy, muted = table.index[table["infit"] > high], table.index[table["infit"] < low]
    if not len(noisy) and not len(muted):
        return f"All {len(table):,} {plural(facet)} have an infit between {low} and {high}."

    def some(labels: pd.Index, how: str) -> str:
        names = "" if facet == "person" else f": {named(labels, 5)}"
        return f"{count(len(labels), 'is', 'are')} {how}{names})" if len(labels) else ""

    parts = [
        some(noisy, f"erratic (infit over {high}"),
        some(muted, f"too predictable (infit under {low}"),
    ]
    return f"Of {len(table):,} {plural(facet)}, {' and '.join(filter(None, parts))}."


def agreement(found: core.Agreement) -> str:
    shares = (
        f"they agree exactly in {percent(found.observed)} of {count(found.pairs, 'pair')} of "
        f"ratings, where the model expects {percent(found.expected)}"
    )
    if found.verdict == "independent experts":
        return f"The raters act as independent experts: {shares}."
    if found.verdict == "unclear":
        return f"There are too few ratings to judge the raters' independence: {shares}."
    if found.twins is not None and len(found.twins):
        first, others = found.twins.iloc[0], len(found.twins) - 1
        shares = (
            f"{shorten(first['rater'], 30)} and {shorten(first['other'], 30)} agree exactly in "
            f"{percent(first['observed'])} of their ratings, where the model expects "
            f"{percent(first['expected'])}"
        )
        if others:
            shares += f", and {count(others, 'other pair')} of raters agree far too well"
    return f"Raters act as scoring machines, so reliability is overstated: {shares}."


def categories(result: core.Measures, item: object = None) -> str:
    scale = result.scale(item)
    thresholds = scale["threshold"].iloc[1:]
    if len(thresholds) == 1:
        return (
            "With two categories, each is equally likely where the person's measure is the item's."
        )
    where = f" of {shorten(scale['item'].iloc[0], 30)}" if "item" in scale else ""
    values = listed(map(number, thresholds), 8)
    if not scale["disordered"].any():
        return (
            f"The thresholds{where} are in order ({values}): each category is likeliest somewhere."
        )
    curves = result.category_curves(item, points=4001).pivot(index="location", columns="resp")
    likeliest = curves["probability"].idxmax(axis=1).unique()
    hidden = [f"{code:g}" for code in scale["resp"] if code not in likeliest]
    which = f"category {hidden[0]} is" if len(hidden) == 1 else f"categories {listed(hidden)} are"
    return f"The thresholds{where} are out of order ({values}): {which} never the likeliest."


def disconnected(result: core.Measures) -> str:
    groups = result.groups()
    # Items or raters name a group better than a list of ids does.
    facet = next((name for name in groups["facet"].unique() if name != "person"), "person")
    rows = groups[groups["facet"] == facet]
    names = "; ".join(shorten(elements, 60) for elements in rows["elements"].iloc[:3])
    consequence = (
        "Measures can be compared only within a group, and separation assumes the groups are alike."
        if "group" in result.facets["person"]
        else "People can still be compared, but these can be compared only within a group."
    )
    return (
        f"The design is disconnected: nothing links {len(rows):,} groups of {plural(facet)} "
        f"({names}{'; …' if len(rows) > 3 else ''}). {consequence}"
    )
