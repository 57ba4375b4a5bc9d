"""How many levels of performance does the test tell apart, and how do its raters behave?"""

from dataclasses import replace
from functools import partial

import pandas as pd

from ... import core
from ...core.prepare.pipeline import FURTHER_RATINGS
from ..blocks import Column, Editor
from ..charts import measures as charts
from ..text import capital
from ..view import Tab, View
from ..wording import measures as wording
from ..wording import raters
from ..wording.measures import COLUMNS
from ..wording.total import unkeyed
from .total import answer, caution, judged, offer_key

_ALLOWED = ("raters", "unlinked")


def draw(view: View) -> None:
    r, view.moot = view.r, (FURTHER_RATINGS,)
    default = model = "rsm" if r.ratings is not None and "rater" in r.ratings else "pcm"
    with view.group("row"):
        if len(r.values) > 2:
            models = {name: wording.MODELS[name] for name in ("rsm", "pcm")}
            model = view.buttons("Model", models, "scale", default, label_visibility="collapsed")
        view.add(Editor("facets"))
        about = "They are measured 0.3 score points from the extreme, with large errors."
        extremes = view.toggle("Count extreme scores", "extremes", help=about)
    chosen = None if model == default else model
    r = r if view.names_people else view.remember(_with_raters_numbered, r)
    result = view.compute(core.measures, r, chosen, doing="Estimating measures")
    with view.attempt(""):
        if anchors := raters.anchors_of("".join(view.options.get("anchors", ())[-1:]), result):
            result = view.compute(core.measures, r, chosen, anchors=anchors, doing="Anchoring")
    summary = view.remember(core.Measures.summary, result, extremes)
    view.cautions.append(lambda: view.warning(*view.remember(wording.cautions, result)))
    facets = [{"facet": name} for name in result.facets if name != "person" or view.names_people]
    tabs = {
        "map": Tab("Wright map", _wright_map, report=True),
        "elements": Tab("Elements", _elements, report=facets),
        "separation": Tab("Separation", _separation),
        "raters": Tab("Raters", _raters, report=True),
        "bias": Tab("Bias", _bias, report=True),
        "unexpected": Tab("Unexpected", _unexpected),
        "categories": Tab("Categories", _categories),
        "anchors": Tab("Anchors", _anchors),
        "groups": Tab("Unlinked groups", _groups),
    }
    if "rater" not in result.facets:
        del tabs["raters"], tabs["bias"]
    if result.connected:
        del tabs["groups"]
    opening = partial(_opening, view, result, summary)
    view.tabs(tabs, result, summary, opening=opening, caution=partial(caution, view, _ALLOWED))
    view.ledger(result.ledger)
    view.method(wording.METHOD)


def _with_raters_numbered(r: core.Responses) -> core.Responses:
    """In peer marking the raters are pupils. Numbers follow the mean rating, and not the name."""
    if r.ratings is None:
        return r
    ratings = r.ratings.copy()
    for facet in ratings.columns[3:]:
        if facet == "rater" or r.persons.isin(ratings[facet].cat.categories).mean() > 0.5:
            rank = ratings.groupby(facet)["resp"].mean().rank(method="first").astype(int)
            names = [f"{capital(facet)} {place}" for place in range(1, len(rank) + 1)]
            codes = rank.to_numpy()[ratings[facet].cat.codes] - 1
            ratings[facet] = pd.Categorical.from_codes(codes, names)
    return replace(r, ratings=ratings)


def _opening(view: View, result: core.Measures, summary: pd.DataFrame) -> None:
    sentence, detail = wording.headline(summary, view.terms), wording.reading(result, summary)
    if len(result.facets.get("rater", ())) > 1:
        sentence += f" {view.remember(raters.standouts, result)}"
    classical = view.compute(core.findings, view.r, doing="Computing alpha")
    turned = classical.key.reverse if classical.key else ()
    if turned and judged(view).problem in (None, "borderline", *_ALLOWED):
        answer(view, *unkeyed("measures", turned, sentence), allows=_ALLOWED)
    else:
        answer(view, sentence, detail, praises=True, allows=_ALLOWED)
    if turned:
        offer_key(view)
    undefined = {"Alpha": classical.alpha_undefined} if classical.alpha_undefined else {}
    view.figures(wording.figures(summary, classical.alpha), wording.EXPLANATIONS | undefined)


def _wright_map(view: View, result: core.Measures, summary: pd.DataFrame) -> None:
    harsher = ", harsher for a rater" * ("rater" in result.facets)
    note = f"Higher means {view.terms.higher}{harsher}."
    view.chart(charts.wright_map, result, alt="Every facet's measures on one ruler", note=note)
    facets = Column("Facet", labels={facet: wording.title(facet) for facet in result.facets})
    view.table(summary, "separation-summary", wording.SUMMARY_COLUMNS | {"facet": facets}, digits=2)


def _elements(view: View, result: core.Measures, _: pd.DataFrame) -> None:
    facets = {facet: wording.title(facet) for facet in result.facets}
    facet = view.buttons("Facet", facets, "facet", "item", label_visibility="collapsed")
    view.lead(view.remember(wording.fit_sentence, result, facet))
    if view.live:
        note = f"At most {charts.MOST_POINTS:,} are drawn, evenly from lowest to highest infit."
        note *= len(result.facets[facet]) > charts.MOST_POINTS
        view.chart(charts.fit_chart, result, facet, alt="Infit against measure", note=note)
    view.table(result.facets[facet], "measures", COLUMNS, digits=2, of_people=facet == "person")
    if facet != "person" and view.live:
        _measure_chart(view, result, facet, "Measures with their intervals")


def _separation(view: View, result: core.Measures, summary: pd.DataFrame) -> None:
    for facet in result.facets:
        view.lead(*wording.facet_sentence(summary, facet, view.terms))
    view.chart(charts.reliability_chart, summary, alt="Reliability from Real to Model, by facet")
    view.heading("Every variant", "Without and with extreme scores; population and sample SD.")
    view.table(result.separation, "separation", COLUMNS, digits=2)
    view.table(result.chi_square, "chi-square", COLUMNS)


def _raters(view: View, result: core.Measures, summary: pd.DataFrame) -> None:
    view.lead(*wording.facet_sentence(summary, "rater"))
    _measure_chart(view, result, "rater", "Rater severities with their intervals")
    view.heading("Agreement")
    if not (found := result.agreement):
        view.text("No two raters rated the same person on the same item.")
        return
    view.text(wording.agreement(found))
    view.chart(charts.agreement_chart, found, alt="Observed and expected agreement of each rater")
    view.table(view.remember(getattr, found, "raters"), "agreement", COLUMNS, reported=0)
    if found.twins is not None and len(found.twins):
        view.label("Raters who agree far too well")
        view.table(view.remember(getattr, found, "twins"), "rater-pairs", COLUMNS)


def _bias(view: View, result: core.Measures, _: pd.DataFrame) -> None:
    others = {f: wording.title(f) for f in result.facets if f not in ("person", "rater")}
    other = view.buttons("Raters by", others, "by") if len(others) > 1 else "item"
    bias = view.compute(core.Measures.bias, result, other=other, doing="Estimating bias")
    view.lead(view.remember(raters.bias_sentence, bias))
    note = "Orange is harsher than the rater usually is, and blue kinder. A dot marks clear bias."
    view.chart(charts.bias_chart, bias, alt="Each rater's bias on each item", note=note)
    view.table(bias, "bias", COLUMNS, digits=2, reported=10)


def _unexpected(view: View, result: core.Measures, _: pd.DataFrame) -> None:
    found = view.compute(core.Measures.unexpected, result, doing="Looking at each response")
    view.lead(raters.unexpected_sentence(found, result.facets["item"]["count"].sum()))
    if len(found):
        view.table(found, "unexpected", COLUMNS | {"resp": "Response"}, digits=2, of_people=True)


def _anchors(view: View, result: core.Measures, _: pd.DataFrame) -> None:
    if anchored := any("anchored" in table for table in result.facets.values()):
        table = view.remember(raters.anchor_table, result)
        view.lead(raters.anchor_sentence(table))
    else:
        view.lead("Hold items or raters at earlier measures, to put these people on that ruler.")
    view.field("Anchors", "anchors", placeholder="name=1.05, other=0.53", help=raters.ANCHOR_HELP)
    if anchored:
        view.table(table, "anchors", COLUMNS, digits=2)
    view.download("These measures, as anchors", lambda: raters.as_anchors(result), "anchors.txt")


def _categories(view: View, result: core.Measures, _: pd.DataFrame) -> None:
    item = None
    if "item" in result.thresholds:
        item = view.select("Item", result.thresholds["item"].unique(), "item", width=320)
    view.lead(view.remember(wording.categories, result, item))
    view.chart(charts.category_chart, result, item, alt="The probability of each category")
    view.table(result.thresholds, "thresholds", COLUMNS, digits=2)


def _groups(view: View, result: core.Measures, _: pd.DataFrame) -> None:
    view.lead("To link the groups, have some people answer items, or meet raters, from each.")
    view.table(view.remember(core.Measures.groups, result), "groups", of_people=True)
    view.note("The Elements tab gives the group of every person, item and rater.")


def _measure_chart(view: View, result: core.Measures, facet: str, alt: str) -> None:
    n = len(result.facets[facet])
    note = f"{charts.MOST_ROWS} of {n:,} are drawn, evenly from lowest to highest."
    note *= n > charts.MOST_ROWS
    view.chart(charts.measure_chart, result, facet, view.terms, alt=alt, note=note)
