"""What does a model say about the items and the people, and can it be trusted?"""

from functools import partial
from typing import Any

from ... import core
from ...core.errors import listed
from ...data import linking
from ..blocks import Action, Editor, Link
from ..charts import models as charts
from ..text import capital
from ..theme import model_names
from ..view import Tab, View
from ..wording import models as wording
from ..wording import parameters as parameter_wording
from ..wording import scores as score_wording
from ..wording.models import COLUMNS
from . import misfit
from .shared import standard_errors
from .total import answer, caution, judged, offer_beside


def draw(view: View) -> None:
    r = view.r
    with view.group("row"):
        offered = view.remember(wording.model_choices, r)
        usual = view.compute(core.default_model, r, doing="Looking for scales")
        model = view.select("Model", offered, "model", usual, width=250)
        with view.group("menu", "Overlay and grid"):
            overlays = {"none": "None"} | model_names(_suitable(view))
            overlay = view.select("Overlay", overlays, "overlay", width=220)
            view.add(Editor("points"))
        if "mixed" in offered and model != "mixed":
            about = "This table mixes formats, and some items could be guessed."
            view.add(Action("Allow for guessing", options={"model": "mixed"}, help=about))
        chosen = model_choice(view, model)
    fit = _fitted(view, chosen)
    view.cautions.append(partial(_cautions, view, fit, usual))
    other = None
    if overlay not in ("none", model):
        with view.attempt(""):
            other = _fitted(view, overlay)
            view.text(view.remember(wording.overlay_sentence, fit, other))
            if other.traits.common_slope and not fit.traits.common_slope:
                offer_beside(view)
    tabs = {
        "parameters": Tab("Parameters", _parameters, report=True),
        "curves": Tab("Curves", _curves),
        "information": Tab("Information", _information, report=True),
        "scores": Tab("Scores", _scores),
        "overall": Tab("Overall fit", _overall, report=True),
        "items": Tab("Item fit", misfit.item_fit, report=True),
        "persons": Tab("Person fit", misfit.person_fit, report=True),
        "q3": Tab("Dependence", misfit.dependence, report=True),
        "criteria": Tab("AIC and BIC", _criteria),
    }
    warn = partial(caution, view, _allowed(fit), sums=False)
    view.tabs(tabs, fit, other, opening=partial(_summary, view, fit), caution=warn)
    view.ledger(fit.ledger)
    view.method(wording.METHOD)


def _cautions(view: View, fit: core.Fit, usual: str) -> None:
    view.warning(*wording.cautions(fit, usual))
    if fit.traits.common_slope:
        offer_beside(view)


def _summary(view: View, fit: core.Fit) -> None:
    overall = view.compute(wording.overall_fit, fit, doing="Testing the fit")
    information = view.compute(core.information_curves, fit, doing="Computing the information")
    slopes = None if fit.traits.reads_options else fit.parameters["slope"]
    headline = wording.headline(fit, information, overall, judged(view))
    answer(view, *headline, praises=True, allows=_allowed(fit), slopes=slopes)


def _allowed(fit: core.Fit) -> list[str]:
    """The problems of a total that this model copes with."""
    return ["peaked", "constant sum"] * fit.traits.peaked


def _suitable(view: View) -> list[str]:
    return view.remember(wording.suitable, view.r)


def model_choice(view: View, model: str) -> str | dict[Any, str]:
    """As `core.fit` takes it. For mixed formats the user can say which items can be guessed."""
    usual = view.remember(core.multiple_choice_items, view.r) if model == "mixed" else []
    if not usual:
        return model
    with view.group("menu", "Items with guessing"):
        binary = view.r.items[view.r.categories.sizes == 2]
        chosen = view.several("Multiple-choice items", binary, "guess", usual)
    return model if chosen == usual else view.remember(core.mixed_models, view.r, chosen)


def reference(view: View) -> core.Responses | None:
    """The responses that set the scale, where these are one wave or group of a table."""
    if not view.subject.stored:
        return None
    return linking.reference(view.analysis, view.whole, view.session.responses)


def _fitted(view: View, model: str | dict[Any, str]) -> core.Fit:
    doing = f"Fitting {wording.named(model if isinstance(model, str) else 'mixed')}"
    return view.compute(core.fit, view.r, model, points=view.analysis.points, doing=doing)


def _parameters(view: View, fit: core.Fit, _: core.Fit | None) -> None:
    forms, errors = parameter_wording.forms(fit), None
    with view.group("row"):
        form = "intercept"
        if len(forms) > 1:
            form = view.buttons("Form", forms, "form", label_visibility="collapsed")
        quick = parameter_wording.errors_are_quick(fit)
        wanted = view.toggle("Standard errors and intervals", "se", quick)
    if wanted:
        with view.attempt(""):
            errors = standard_errors(view, fit)
    parameters = view.remember(parameter_wording.parameter_table, fit, errors, form)
    titles = wording.TITLES | {"difficulty": f"{capital(view.terms.place)} (b)"}
    if "location" in parameters and view.terms.place == "location":
        titles["difficulty"] = "Threshold (b)"
    names = charts.drawn_parameters(parameters)
    with view.top():
        view.text(view.remember(parameter_wording.parameter_sentence, fit, errors))
        with view.grid(max(len(names), 1), 280):
            for name in names:
                alt = f"Each item's {titles[name]}"
                view.chart(charts.parameter_chart, parameters, name, titles[name], alt=alt)
        overall = view.compute(wording.overall_fit, fit, doing="Testing the fit")
        view.figures(wording.figures(fit, overall), wording.EXPLANATIONS)
    view.note(parameter_wording.formula(fit, form))
    view.table(parameters, f"{fit.model}_parameters", COLUMNS | titles, digits=2)


def _curves(view: View, fit: core.Fit, other: core.Fit | None) -> None:
    observed = view.compute(core.observed_curves, fit, doing="Tracing the observed proportions")
    options, categories = fit.traits.reads_options, False
    with view.group("row"):
        item = view.select("Item", fit.responses.items, "item", width=260)
        if fit.design.width > 2 and (other or fit).traits.reads_options == options:
            kinds = {"categories": "Options" if options else "Categories", "score": "Score"}
            categories = view.buttons("Curves of", kinds, "curves") == "categories"
    view.lead(view.remember(wording.curve_sentence, fit, item))
    alt, note = f"The curves of {item}", wording.curve_note(fit, other)
    trait = wording.theta_title(fit, view.terms)
    view.chart(charts.curve_chart, observed, item, categories, trait, other, alt=alt, note=note)
    seen = core.ObservedCurves.shares if categories else core.ObservedCurves.means
    view.table(view.remember(seen, observed, item), "observed", COLUMNS, digits=2)


def _information(view: View, fit: core.Fit, other: core.Fit | None) -> None:
    information = view.compute(core.information_curves, fit)
    rival = other and view.compute(core.information_curves, other, scale_of=fit)
    trait = wording.theta_title(fit, view.terms)
    view.lead(*view.remember(wording.information_sentence, fit, information))
    if "nested" in _suitable(view) and not fit.traits.reads_options:
        both = {"model": "nested", "overlay": fit.model}
        view.add(Action("See what wrong answers add", options=both))
    with view.grid(2):
        view.chart(charts.information_chart, information, rival, trait, alt="Test information")
        alt = "The standard error, over people's scores"
        view.chart(charts.sem_chart, information, rival, trait, alt=alt)
    if view.live:
        best = list(information.items.nlargest(3, "mean_information")["item"])
        marked = view.several("Highlight", information.items.item, "mark", best, max_selections=9)
        view.chart(
            charts.item_information_chart, information, marked, trait, alt="Item information"
        )
    view.table(information.items, "item_information", COLUMNS, digits=2, reported=0)
    view.csv("The test's curve", information.test, "information")


def _scores(view: View, fit: core.Fit, _: core.Fit | None) -> None:
    if base := reference(view):
        own = fit.model if fit.traits.curves else dict(fit.items.groupby("item")["model"].first())
        models = view.compute(core.scoring, view.r, own, scales={}, reference=base, doing="Linking")
        scale = models.scales[""]
        view.note(score_wording.source(scale), scale.reason)
        if isinstance(scale.fit, core.Fit):
            fit = view.remember(getattr, scale, "fit")
    basis = "all of their responses" if view.r.ratings is None else "one rating of each item"
    view.lead(view.remember(wording.theta_sentence, fit), f"Each person's θ is from {basis}.")
    adjusts = " adjusted for the raters" * (view.r.ratings is not None)
    label = f"See {view.terms.mark}s{adjusts}, cut scores and calibrations on Scores"
    view.add(Link("scores", label))
    view.table(fit.scores, f"{fit.model}_scores", of_people=True)
    view.heading("From sum score to θ")
    with view.attempt(""):
        conversion = view.compute(core.score_table, fit, doing="Building the score table")
        booklet, name = 1, f"{fit.model}_score_table"
        if len(conversion.booklets) > 1:
            names = wording.booklet_names(conversion)
            booklet = view.select("Booklet", names, "booklet", width=340)
            name += f"_booklet_{booklet}"
        rows = view.remember(wording.booklet_scores, conversion, booklet)
        view.text(wording.conversion_sentence(view.r, fit, conversion, booklet))
        with view.grid(2):
            alt, trait = "θ by sum score", wording.theta_title(fit, view.terms)
            view.chart(charts.conversion_chart, fit, rows, trait, alt=alt)
            view.table(rows, name, COLUMNS | {"booklet": None}, digits=2)
        if len(items := conversion.booklets[booklet]) < fit.responses.n_items:
            view.note(f"Its items: {listed(items, 100)}.")


def _overall(view: View, fit: core.Fit, _: core.Fit | None) -> None:
    result = view.compute(core.absolute_fit, fit, wording.MOST_TESTED, doing="Testing the fit")
    view.lead(*wording.overall_sentence(fit, result))
    view.table(view.remember(wording.overall_table, result), "absolute_fit", COLUMNS)
    view.ledger(result.ledger)


def _criteria(view: View, fit: core.Fit, _: core.Fit | None) -> None:
    suits, fits = _suitable(view), []
    offered = model_names([*suits, fit.model])
    for name in view.several("Models", offered, "rivals", wording.rivals(fit, suits)):
        with view.attempt(""):
            fits.append(_fitted(view, name))
    criteria = view.remember(core.information_criteria, *(fits or [fit]))
    with view.top():
        view.lead(wording.criteria_sentence(criteria))
        if not fit.traits.common_slope and any(each.traits.common_slope for each in fits):
            offer_beside(view)
    with view.grid(2):
        for name in ("aic", "bic"):
            view.chart(charts.criteria_chart, criteria, name, alt=f"Each model's {name.upper()}")
    view.table(criteria, "information_criteria", COLUMNS, digits=2)
    view.add(Link("compare", "See which predicts held-out responses best"))
