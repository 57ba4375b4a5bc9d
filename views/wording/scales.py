"""What the Scales page says, and the tables it shows."""

import re
from collections.abc import Collection
from math import isnan

import pandas as pd

from ... import core
from ...core.errors import listed
from ..blocks import Column
from ..text import agreeing, capital, count, named, number, percent

METHOD = r"""
**Finding the scales.** Parallel analysis bounds the number of factors. Items are then clustered by
rotated minimum-residual factors, and clusters that are too small or too alike are merged. The
items' names, item covariates and a Q-matrix are tested against the data, and name what is found.
Clusters are *distinct traits* when they correlate weakly, or clearly enough apart for their
subscores to add to the total. Otherwise they are facets, wording or testlets of one trait, or the
data cannot tell.

**The key** is suggested within each scale, and reverses its smaller side. Figures on this page use
it, but the responses are not rekeyed until you apply it. **Omega** is from one factor for the
scale.

**A subscore adds value** (Haberman, 2008) when it predicts its own true score better than the total
does: its proportional reduction in mean squared error (PRMSE) is its alpha.

**Factors** are fitted by minimum residuals and rotated by oblimin. **Omega hierarchical** is the
share of the total's variance, and **explained common variance** the share of the common variance,
that one general factor accounts for.

**The item response model** is fitted to every response by marginal maximum likelihood. Its loadings
are standardised, and its scores are posterior means with their SDs.
"""

COLUMNS: dict[str, str | Column] = {
    "n_items": "Items",
    "items": Column("Which", wide=True),
    "to_reverse": "Suggested to reverse",
    "prmse_subscore": "PRMSE of the subscore",
    "prmse_total": "PRMSE of the total",
}
_MANY_PEOPLE = 200
_KINDS = {"facets": "facet", "wording": "wording", "testlets": "testlet"}
_UNCLEAR = {
    "few_items": "There are too few items to tell one scale from several.",
    "few_people": "There are too few people to tell one scale from several.",
    "sparse": "Too few pairs of items share people to tell one scale from several.",
    "unrelated": "These items form no scale: they correlate no more than noise would.",
}


def verdict(found: core.FoundScales) -> str:
    """How many scales there are, in a sentence."""
    groups = found.groups
    numbered = any(
        re.fullmatch(r"(Scale|Facet|Testlet) \d+", name) for name in groups or found.scales
    )
    names = f": {named(groups or found.scales, 6)}" if found.named_by and not numbered else ""
    match found.verdict:
        case "distinct":
            least = "at least " * (found.evidence["noise"] > 1)  # a small scale could be hidden
            traits = f"{least}{len(found.scales)} distinct traits"
            return f"These items measure {traits}{names}."
        case "one":
            return "These items form one scale."
        case "wording":
            how = "only" if len(groups) == 2 else "mainly"
            return f"These items form one scale, split {how} by the direction of their wording."
        case "facets" | "testlets":
            kind = count(len(groups), _KINDS[found.verdict])
            return f"These items form one scale, with {kind}{names}."
        case "unfolding":
            return (
                "These items lie along one unfolding dimension, which only looks like two factors."
            )
    if found.reason == "few_people" and found.evidence["people"] >= _MANY_PEOPLE:
        return "The items correlate too weakly to tell one scale from several."
    several = f"{len(groups)} related ones" if groups else "several"
    return _UNCLEAR.get(
        str(found.reason), f"The data cannot tell whether these items are one scale or {several}."
    )


def headline(total: core.Total, given: object) -> tuple[str, str]:
    """The answer, and a quieter line. `given` are the user's own scales, if any."""
    assert total.found
    found, loose = total.found, ""
    if isinstance(given, dict):
        own = f"Every page follows your {count(len(given), 'scale')}: {named(given)}."
        return own, f"From the responses alone: {verdict(found)}"
    if found.unassigned:
        loose = f" {agreeing(tuple(found.unassigned), 'goes', 'go')} with no scale."
    follows = "Every page analyses them one by one." if total.scales else ""
    if given == "one" and found.verdict == "distinct":
        follows = "By your choice, every page analyses them as one."
    return verdict(found), (follows + loose).strip()


def scale_table(described: core.ScaleDescription, turned: Collection[str]) -> pd.DataFrame:
    """A row a scale, with its correlations. `turned` are the items already reversed."""
    scales, items = described.scales, described.items
    done = items[items["item"].astype(str).isin(turned)].astype({"item": str})
    between = described.correlations.add_prefix("r with ").reset_index(drop=True)
    applied = [", ".join(done["item"][done["scale"] == name]) for name in scales["scale"]]
    key = {"reversed": applied, "to_reverse": scales["reversed"]}
    key = {name: labels for name, labels in key.items() if any(labels)}
    first = scales[["scale", "n_items", "alpha", "omega"]].assign(**key)
    return pd.concat(
        [first, between.iloc[:, : len(scales) * (len(scales) > 1)], scales["items"]], axis=1
    )


def scale_columns(table: pd.DataFrame) -> dict[str, str | Column]:
    keyed = {"alpha": "Alpha once keyed"} if "to_reverse" in table else {}
    return COLUMNS | keyed | {name: name for name in table if name.startswith("r with ")}


def scales_sentence(described: core.ScaleDescription, keyed: bool) -> str:
    alphas = described.scales.set_index("scale")["alpha"].dropna()
    loose = described.items["item"][described.items["scale"].isna()]
    terms = ["with the suggested key"] * keyed + [f"without {named(loose, 4)}"] * bool(len(loose))
    alpha = capital(f"{' and '.join(terms)}, alpha".removeprefix(", "))
    if len(alphas) < 2:
        return f"{alpha} is {number(alphas.iloc[0])}." if len(alphas) else ""
    ends = alphas.sort_values(kind="stable").iloc[[0, -1]]
    low, high = (f"{number(value)} ({name})" for name, value in ends.items())
    sentence = (
        f"{alpha} is {low} and {high}."
        if len(alphas) == 2
        else f"{alpha} runs from {low} to {high}."
    )
    pairs = described.correlations.stack().dropna()
    pairs = pairs[[first != second for first, second in pairs.index]]
    if not len(pairs):
        return sentence
    pair = pairs.abs().idxmax()
    closest = f"The closest two, {named(pair)}," if len(pairs) > 2 else "The two"
    return f"{sentence} {closest} correlate {number(pairs[pair])}."


def keyed(described: core.ScaleDescription) -> str:
    return "These figures use the suggested key." * bool(described.items["reversed"].any())


def in_scale_order(matrix: pd.DataFrame, described: core.ScaleDescription) -> pd.DataFrame:
    """Correlations between items, keyed and ordered like the description's own."""
    items = described.items.set_index("item")
    signs = 1 - 2 * items["reversed"]
    return matrix.loc[items.index, items.index].mul(signs, axis=0).mul(signs, axis=1)


def loadings_sentence(described: core.ScaleDescription) -> str:
    sizes, home = described.loadings.abs(), described.items.set_index("item")["scale"].dropna()
    if sizes.shape[1] == 1:
        low, high = map(number, sizes.iloc[:, 0].agg(["min", "max"]))
        return f"The loadings on one factor run from {low} to {high} in size."
    if strays := tuple(home.index[sizes.loc[home.index].idxmax(axis=1) != home]):
        return f"{agreeing(strays, 'loads', 'load')} most on another scale's factor."
    return "Every item loads most on its own scale's factor."


def subscore_table(described: core.ScaleDescription) -> pd.DataFrame:
    return described.scales[["scale", "prmse_subscore", "prmse_total", "adds_value"]]


def subscore_sentence(described: core.ScaleDescription, total: core.Total) -> str:
    known = described.scales.dropna(subset="adds_value")
    useful = known["scale"][known["adds_value"].astype(bool)]
    if len(useful) and not total.scales and total.found and total.found.verdict == "wording":
        return "The subscores differ from the total by their wording, so report only the total."
    if len(useful) == len(known):
        return "Every subscore says something that the total does not."
    if useful.empty:
        return "No subscore adds anything: the total predicts each of them at least as well."
    if 2 * len(useful) > len(known):
        others = named(known["scale"].drop(useful.index))
        return f"Every subscore but {others} says something that the total does not."
    return f"Only {named(useful)} add{'s' * (len(useful) == 1)} anything to the total."


def general_sentence(result: core.FactorAnalysis | core.ScaleDescription) -> str:
    if isnan(result.omega_hierarchical) or result.loadings.shape[1] < 2:
        return ""
    return (
        f"One general factor accounts for {percent(result.omega_hierarchical)} of the total's "
        f"variance (omega hierarchical) and {percent(result.explained_common_variance)} of the "
        "common variance."
    )


def model_sentence(
    fit: core.Fit | core.LinearFit, single: core.Fit | core.LinearFit
) -> tuple[str, str]:
    if fit.loadings.shape[1] == 1:
        low, high = map(number, fit.loadings.iloc[:, 0].agg(["min", "max"]))
        return f"On one factor the loadings run from {low} to {high}.", ""
    gain, factors = single.bic - fit.bic, count(fit.loadings.shape[1], "factor")
    verdict = f"prefers {factors} to one" if gain > 0 else f"prefers one factor to {factors}"
    return (
        f"BIC {verdict}, by {number(abs(gain), 0)} points.",
        f"The log-likelihoods are {listed(number(f.log_likelihood, 0) for f in (fit, single))}.",
    )
