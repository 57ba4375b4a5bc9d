"""Which items belong together?"""

from functools import partial
from itertools import count
from typing import Any

from ... import core
from ...core.prepare.columns import label_text
from ..blocks import Action, Editor, Link
from ..charts import scales as charts
from ..charts.reliability import scree_chart
from ..theme import model_names
from ..view import Tab, View
from ..wording import reliability as reliability_wording
from ..wording import scales as wording
from ..wording.total import REMEDIES, caveat, title
from .models import reference
from .shared import reversal, standard_errors
from .total import described, judged, meaning, offer_key, scale_table

Scales = dict[str, list[str]]

_MOST_FACTORS = 20
_NEW, _NONE = "+", "-"
_ITEM_COLUMNS = {"reversed": "Suggested to reverse"}


def draw(view: View) -> None:
    total = judged(view)
    found = total.found or view.compute(core.find_scales, view.r)  # which says why there is none
    parts = found.groups if found.verdict != "unfolding" else {}
    scales = total.scales or parts or found.scales
    several = len(scales) > 1
    kind = "Linear" if view.r.kind == "continuous" else "Item response"
    tabs = {
        "scales": Tab("Scales", _scales, True),
        "loadings": Tab("Loadings", _loadings, several),
        "subscores": Tab("Subscores", _subscores, several),
        "factors": Tab("Factor analysis", _factors),
        "model": Tab(f"{kind} model", _model),
        "edit": Tab("Edit", _edit),
    }
    view.tabs(tabs, scales, opening=partial(_opening, view))
    view.ledger(found.ledger)
    view.method(wording.METHOD)


def _opening(view: View) -> None:
    total = judged(view)
    sentence, detail = wording.headline(total, view.r.scales)
    if total.problem and total.problem not in ("distinct", "borderline", "raters"):
        view.answer(sentence, f"{caveat(total)} {detail}".strip())
        view.add(REMEDIES[total.problem])
    else:
        view.answer(sentence, f"{detail} {'' if total.scales else meaning(view)}".strip())
    offer_key(view)


def _scales(view: View, scales: Scales) -> None:
    result = described(view, scales)
    keyed = bool(result.items["reversed"].any())
    scale_table(view, result)
    for name, items in list(judged(view).scales.items())[:_MOST_FACTORS]:
        scale = view.compute(core.Responses.only, view.r, items)
        view.note(f"{title(name)}: {meaning(view, scale)}")
    if view.wording.text.items:  # what the items say is what names a scale
        view.table(result.items, "items", _ITEM_COLUMNS, digits=2)
    matrix, kind = result.item_correlations, _pick_correlations(view)
    if kind == "polychoric":
        polychoric = view.compute(core.polychoric, view.r, doing="Computing polychorics")
        matrix = view.remember(wording.in_scale_order, polychoric, result)
    if view.toggle("List the correlations between items", "matrix"):
        view.table(matrix, "correlations", None, digits=2)
    with view.top():
        if not judged(view).keyless and (alphas := wording.scales_sentence(result, keyed)):
            view.text(alphas)
        alt = f"{kind.title()} correlations in scale order{', with the suggested key' * keyed}"
        note = f"The {charts.MOST_ITEMS} clearest items are drawn."
        note *= len(matrix) > charts.MOST_ITEMS
        view.chart(charts.scale_map, matrix, result, alt=alt, note=note)


def _loadings(view: View, scales: Scales) -> None:
    result = described(view, scales)
    if result.loadings.isna().any(axis=None):
        raise core.Unsuitable("These correlations are too few or too patchy for a factor a scale.")
    detail = f"{wording.general_sentence(result)} {wording.keyed(result)}".strip()
    view.lead(wording.loadings_sentence(result), detail)
    view.chart(charts.loading_chart, result.loadings, alt="Loadings on a factor for each scale")
    view.table(result.loadings, "loadings", None, digits=2, reported=0)


def _subscores(view: View, scales: Scales) -> None:
    result = described(view, scales)
    if result.scales["adds_value"].isna().all():
        raise core.Unsuitable("Subscores need two or more scales, each of two or more items.")
    view.lead(wording.subscore_sentence(result, judged(view)), wording.keyed(result))
    view.chart(charts.subscore_chart, result, alt="Each subscore against the total")
    rows = view.remember(wording.subscore_table, result)
    view.table(rows, "subscores", wording.COLUMNS, digits=2)


def _factors(view: View, scales: Scales) -> None:
    scree = view.compute(core.scree, view.r, view.analysis.seed, doing="Running parallel analysis")
    view.lead(*reliability_wording.scree_sentence(scree))
    with view.group("row"):
        factors, kind = _pick_factors(view, len(scales)), _pick_correlations(view)
    result = view.compute(core.factor_analysis, view.r, factors, kind, doing="Rotating the factors")
    with view.grid(2):
        view.chart(charts.loading_chart, result.loadings, alt="Rotated loadings")
        with view.group():
            view.chart(scree_chart, scree, alt="Eigenvalues, against those of independent items")
            view.note(wording.general_sentence(result))
            view.table(result.factor_correlations, "factor_correlations", None, digits=2)
    view.table(result.loadings, "rotated_loadings", None, digits=2)


def _model(view: View, scales: Scales) -> None:
    r, suits = view.r, view.remember(core.comparable_models, view.r)
    models = model_names(name for name in suits if core.MODELS[name].multidimensional)
    if not models:
        raise core.Unsuitable("Factor models need scores on three or more items, and ten people.")
    linear = r.kind == "continuous"
    kinds = {"scales": "Correlated scales"} | ({} if linear else {"bifactor": "Bifactor"})
    kinds = (kinds if len(scales) > 1 else {}) | {"exploratory": "Exploratory"}
    with view.group("row"):
        usual = "graded" if "graded" in models else None
        model = view.select("Model", models, "model", usual, width=220)
        kind, fewest = view.buttons("Factors are", kinds, "structure"), 1 if linear else 2
        explored = kind == "exploratory"
        factors = _pick_factors(view, max(len(scales), fewest), fewest) if explored else scales
    if not explored and sum(map(len, scales.values())) < r.n_items:
        r = view.compute(core.Responses.only, r, [item for s in scales.values() for item in s])
    call: tuple[Any, ...] = (core.linear_factors, r) if linear else (core.fit, r, model)
    general = {"general": True} if kind == "bifactor" else {}
    fit = view.compute(*call, factors=factors, **general, doing="Fitting the factors", lane="heavy")
    single = view.compute(*call, doing="Fitting one factor")
    view.lead(*wording.model_sentence(fit, single))
    view.warning("The fit did not converge, so read everything as rough." * (not fit.converged))
    with view.grid(2):
        view.chart(charts.loading_chart, fit.loadings, alt="Standardised loadings")
        if factors != 1:
            with view.group():
                view.label("Correlations between the factors")
                view.table(fit.factor_correlations, "factor_correlations", None, digits=2)
    shows = {"loadings": "Loadings", "errors": "Parameters and SEs", "scores": "People's scores"}
    if linear:
        del shows["errors"]
    match view.buttons("Table", shows, "show", label_visibility="collapsed"):
        case "loadings":
            view.table(fit.loadings, "model_loadings", None, digits=2)
        case "errors":
            view.table(standard_errors(view, fit).items, "parameters", None, digits=2)
        case "scores" if reference(view):
            view.text("Fitted to one wave or group, these factors would centre it at zero.")
            view.add(Link("scores", "See each scale's scores, on the scale of the whole table"))
        case "scores":
            view.table(fit.scores, "factor_scores", None, digits=2, of_people=True)
    view.ledger(fit.ledger)


def _edit(view: View, scales: Scales) -> None:
    total, items = judged(view), view.r.items
    how = "Move, reverse and rename below. The link carries your scales."
    view.lead(wording.headline(total, view.r.scales)[0], how)
    with view.group("row"):
        chosen = view.several("Items", items, "change", placeholder="Choose items", width=340)
        places = {str(place): name for place, name in enumerate(scales, 1)}
        places |= {_NEW: "A new scale", _NONE: "No scale"}
        place = view.select("To", places, "to", _NEW, width=170)
        moved = {name: [i for i in own if i not in chosen] for name, own in scales.items()}
        if place != _NONE:
            new = next(f"Scale {n}" for n in count(2) if f"Scale {n}" not in scales)
            moved.setdefault(new if place == _NEW else places[place], []).extend(chosen)
        moved = {name: list(map(label_text, own)) for name, own in moved.items() if own}
        then = {"change": None, "to": None, "subscale": None}
        view.add(Action("Move", {"scales": moved}, then, True, bool(chosen and moved)))
        if not view.r.has_options:
            view.add(Action("Reverse", reversal(view, chosen), then, enabled=bool(chosen)))
    view.add(Editor("scale_names", (scales,)))
    with view.group("row"):
        if len(scales) > 1 and not total.scales:
            view.add(Action("Analyse these one by one", {"scales": scales}))
        if total.scales:
            view.add(Action("Analyse all the items as one", {"scales": "one"}, then))
        if view.r.scales:
            view.add(Action("Go back to the scales that were found", {"scales": ()}, then))
    view.table(described(view, scales).items, "items", _ITEM_COLUMNS, digits=2)


def _pick_correlations(view: View) -> Any:
    kinds = {"pearson": "Pearson", "polychoric": "Polychoric"}
    if view.r.kind == "binary":
        kinds["polychoric"] = "Tetrachoric"
    return "pearson" if view.r.kind == "continuous" else view.buttons("Correlations", kinds, "r")


def _pick_factors(view: View, usual: int, fewest: int = 1) -> int:
    usual = min(usual, _MOST_FACTORS)
    return view.number("Factors", fewest, _MOST_FACTORS, "factors", usual, width=130)
