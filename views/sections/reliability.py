"""How reliable is the sum score?"""

from functools import partial

from ... import core
from ..blocks import Link
from ..charts import reliability as charts
from ..text import capital
from ..view import Tab, View
from ..wording import raters
from ..wording import reliability as wording
from ..wording.reliability import COLUMNS
from .total import answer, caution, judged, offer_key, rated


def draw(view: View) -> None:
    result = view.compute(core.reliability, view.r, doing="Computing alpha")
    view.script.prints_attribute(result, "alpha")
    tabs = {
        "items": Tab("Items", _items),
        "key": Tab("Key", _key),
        "splits": Tab("Other estimates", _splits, report=True),
        "length": Tab("Test length", _length, report=True),
        "dimensions": Tab("Dimensions", _dimensions, report=True),
        "correlations": Tab("Correlations", _correlations),
        "testlets": Tab("Testlets", _testlets),
        "scores": Tab("Sum score", _scores),
        "halves": Tab("Easy and hard" if view.terms.easy == "easy" else "Halves", _halves),
    }
    sums = view.options.get("tab") != ["key"]  # which is about nothing else
    opening = partial(_opening, view, result)
    view.tabs(tabs, result, opening=opening, caution=partial(caution, view, sums=sums))
    view.ledger(result.ledger)
    view.method(wording.METHOD)


def _opening(view: View, result: core.Reliability) -> None:
    answer(view, *rated(view, *wording.headline(result, judged(view))), allows=["raters"])
    offer_key(view)
    if of_ratings := view.remember(raters.figures, view.r):
        alpha = {"Alpha": wording.figures(result)["Alpha"]}
        view.figures(of_ratings | alpha, raters.EXPLANATIONS | wording.EXPLANATIONS)
    elif "alpha" not in result.undefined:
        view.figures(wording.figures(result), wording.EXPLANATIONS)
    elif view.r.density < 1 and not judged(view).problem:
        view.add(Link("models", "Fit a model for its marginal reliability"))
    view.note(*wording.reasons(result))


def _items(view: View, result: core.Reliability) -> None:
    if result.items.item_rest.notna().any():
        view.chart(charts.item_rest_chart, result, alt="Item-rest correlations, lowest first")
    kinds = {
        "items": "Items",
        "dropped": "If dropped",
        "scale": "Scale",
        "responses": "Frequencies",
    }
    match view.buttons("Statistics", kinds, "show", label_visibility="collapsed"):
        case "items":
            empty = dict.fromkeys(result.items.columns[result.items.isna().all()])
            view.table(result.items, "item_statistics", COLUMNS | empty)
        case "dropped":
            view.table(result.if_dropped, "if_dropped", COLUMNS)
        case "scale":
            view.table(view.remember(wording.summary, result), "reliability")
        case "responses":
            view.table(view.compute(core.response_frequencies, view.r), "response_frequencies")


def _key(view: View, _: core.Reliability) -> None:
    key = judged(view).key
    assert key
    if judged(view).keyless:
        raise core.Unsuitable("These items do not rise with one score, so no key suits them.")
    view.lead(*wording.key_sentence(key))
    offer_key(view)
    if key.reverse and key.items.before.notna().any():
        view.chart(charts.before_and_after, key.items, alt="Item-rest before and after the key")
    view.table(view.remember(getattr, key, "items"), "suggested_key", {"verdict": "Suggestion"})


def _splits(view: View, _: core.Reliability) -> None:
    with view.attempt(""):
        view.lead(wording.omega_sentence(view.compute(core.one_factor, view.r)))
    halves = view.compute(core.split_halves, view.r, view.analysis.seed, doing="Splitting the test")
    view.lead(wording.splits_sentence(halves))
    view.chart(charts.splits_chart, halves, alt="Histogram of split-half coefficients")
    view.table(view.remember(wording.estimates, halves), "reliability_estimates", digits=4)
    view.label("Hoyt's analysis of variance")
    view.table(halves.anova, "hoyt_anova", digits=4)


def _length(view: View, result: core.Reliability) -> None:
    view.lead(wording.length_sentence(result))
    view.chart(charts.length_chart, result, alt="Reliability against test length")
    lengths = view.remember(core.Reliability.by_length, result)
    view.table(lengths, "reliability_by_length", reported=0)


def _dimensions(view: View, _: core.Reliability) -> None:
    seed = view.analysis.seed
    scree = view.compute(core.scree, view.r, seed, doing="Running the parallel analysis")
    view.lead(*wording.scree_sentence(scree))
    view.chart(charts.scree_chart, scree, alt="Eigenvalues, against those of independent items")
    view.add(Link("scales", "Components are not scales: see which items belong together"))
    view.table(scree.eigenvalues, "eigenvalues", COLUMNS, reported=0)


def _correlations(view: View, result: core.Reliability) -> None:
    view.lead(view.remember(wording.correlations_sentence, result))
    most = charts.MOST_HEAT_MAP_ITEMS
    note = f"The map shows the first {most} items." if result.n_items > most else ""
    view.chart(charts.correlation_chart, result, alt="Correlations between items", note=note)
    view.table(result.correlations, "correlations", None, digits=2)


def _testlets(view: View, _: core.Reliability) -> None:
    if groupings := view.remember(core.item_groupings, view.r):
        usual = "testlet" if "testlet" in groupings else None
        column = view.select("Group items by", groupings, "group", usual, width=260)
        groups = view.compute(core.within_testlets, view.r, column)
        view.lead(*wording.testlet_sentence(groups))
        view.chart(charts.testlet_chart, groups, alt="Correlations within and between groups")
        view.table(groups.groups, "testlets", COLUMNS)
        view.heading("Pairs that share more than the common factor")
    factor = view.compute(core.one_factor, view.r, doing="Fitting one factor")
    ungrouped = "This table has no item-level column, such as testlet, that groups its items."
    view.lead(wording.pairs_sentence(factor), ungrouped * (not groupings))
    if len(factor.dependent_pairs):
        view.table(factor.dependent_pairs, "dependent_pairs")


def _scores(view: View, _: core.Reliability) -> None:
    sums = view.compute(core.sum_scores, view.r, doing="Adding up the scores")
    view.lead(*wording.scores_sentence(sums))
    view.chart(charts.sum_score_chart, sums, alt="The distribution of the sum score")
    view.table(sums.distribution, "sum_scores", digits=1)


def _halves(view: View, _: core.Reliability) -> None:
    halves = view.compute(core.easy_and_hard, view.r, doing="Scoring the halves")
    terms = view.terms
    view.lead(*wording.halves_sentence(halves, terms))
    alt = f"Scores on the {terms.hard} half against the {terms.easy} half"
    view.chart(charts.halves_chart, halves, terms, alt=alt)
    columns = {"easy": capital(f"{terms.easy} half"), "hard": f"Mean on the {terms.hard} half"}
    view.table(halves.hard_given_easy, "hard_given_easy", COLUMNS | columns, digits=1)
    view.ledger(halves.ledger)
