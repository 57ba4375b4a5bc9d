"""What did each person get, and who passes?"""

from dataclasses import replace
from functools import partial
from typing import Any

from ... import core
from ...core.errors import listed
from ...core.prepare.columns import as_text
from ...core.prepare.pipeline import FURTHER_RATINGS
from ...data import linking
from ...data.calibrations import open_calibration
from ..blocks import Action, Editor, Link
from ..charts import scores as charts
from ..text import capital
from ..theme import model_names
from ..view import Tab, View
from ..wording import scores as wording
from ..wording import total as total_wording
from ..wording.models import suitable
from .models import model_choice, reference
from .total import caution, judged, offer_key

_MOST_LISTED = 2_000


def draw(view: View) -> None:
    top, controls = view.group(), view.group("row")
    view.moot = (FURTHER_RATINGS,) * (not view.calibration_file)
    try:
        with controls:
            models = _scoring(view)
            sheet, name = _sheet(view, models)
    except core.DataError:
        if view.calibration_file:  # or there would be no way to take it back
            with top, view.attempt():
                raise
            _offer_new_items(view)
            view.add(Editor("calibration"))
            return
        raise
    name = name if view.picks else list(sheet.scales)[-1]
    tabs = {
        "marks": Tab(f"{capital(view.terms.mark)}s", _marks, report=True),
        "person": Tab("One person", _person),
        "calibration": Tab("Calibration", _calibration),
    }
    opening = partial(_opening, view, models, sheet, name)
    warn = partial(_caution, view, models.scales[name])
    view.tabs(tabs, models, sheet, name, opening=opening, caution=warn)
    ledger = sheet.scales[name].ledger
    if view.r.ratings is not None and not view.names_people:  # its steps can name raters
        own = view.r.ledger.entries
        ledger = core.Ledger(tuple(s if s in own else replace(s, names=()) for s in ledger))
    view.ledger(ledger)
    view.method(wording.METHOD)


def _given(view: View) -> core.Calibration | None:
    file = view.calibration_file
    if not file:
        return None
    calibration = view.remember(core.read_calibration, file[1])
    view.script.writes(calibration, open_calibration, file[0])
    return calibration


def _offer_new_items(view: View) -> None:
    """Items that the calibration lacks are left out, or calibrated against the rest."""
    calibration = _given(view)
    if not calibration or view.options.get("linked") == ["1"]:
        return
    new = [item for item in as_text(view.r.items) if item not in calibration.by_name]
    if 0 < len(new) < view.r.n_items:
        dropped = {"drop": {*view.analysis.choices.drop, *new}}
        with view.group("row"):
            view.add(
                Action("Calibrate the new items against the rest", options={"linked": "1"}),
                Action(f"Leave out {listed(new, 3)}", dropped),
            )


def _scoring(view: View) -> core.Scoring:
    r, settings, calibration = view.r, dict[str, Any](), _given(view)
    if calibration:
        about = "Its items stay fixed. New items and these people's mean and SD are estimated."
        settings = {"calibration": calibration}
        if view.toggle("Use as anchors", "linked", help=about):
            held = [item.name for item in calibration.items if item.model]
            freed = view.several("Anchors to free", held, "free", width=240, placeholder="None")
            if freed:
                kept = [item for item in held if item not in freed]
                calibration = view.remember(core.Calibration.only, calibration, kept)
            settings = {"anchors": calibration}
    else:
        base = reference(view)
        scales = linking.scales_of(r, judged(view, base).scales)
        settings = ({"scales": scales} if scales else {}) | ({"reference": base} if base else {})
        if r.ratings is None and (names := view.remember(suitable, r, flexible=True)):
            offered = {"auto": "Suited to the sample"} | model_names(names)
            if (model := view.select("Model", offered, "model", width=200)) != "auto":
                settings["model"] = model_choice(view, model)
    return view.compute(core.scoring, r, **settings, doing="Fitting the model")


def _sheet(view: View, models: core.Scoring) -> tuple[core.MarkSheet, str]:
    name, settings = next(iter(models.scales)), dict[str, Any]()
    if len(models.scales) > 1:
        name = view.select("Scale", {s: s for s in models.scales}, "subscale", width=170)
    fits = [scale.fit for scale in models.scales.values()]
    if all(isinstance(fit, core.Fit) and not fit.traits.peaked for fit in fits):
        about = wording.ESTIMATE_HELP
        settings["method"] = view.buttons("Estimate", wording.ESTIMATES, "estimate", help=about)
    if any(fits):
        scale = view.select("Report as", wording.REPORTING, "reporting", width=190)
        if scale == "own":
            scale = view.field("Mean and SD", "own", placeholder="500, 100", width=120) or "theta"
        if scale != "theta":
            with view.attempt(""):
                settings["reporting"] = wording.reporting_of(scale)
    about = "The lowest passing score. Write 60% for a percent."
    typed = view.field("Cut score", "cut", placeholder="None", width=110, help=about)
    plain = view.compute(core.mark_sheet, models, **settings, doing="Scoring everyone")
    with view.attempt(""):
        cut, is_percent = wording.cut_of(typed)
        if cut is not None:
            on = "percent" if is_percent else "score" if plain.scales[name].comparable else "theta"
            if on == "score" and all(fits):
                theta = "Scaled" if "reporting" in settings else "θ"
                kinds = {"score": capital(view.terms.mark), "theta": theta}
                on = view.buttons("Cut on", kinds, "on")
            settings |= {"cut": cut, "cut_on": on}
            return view.compute(core.mark_sheet, models, **settings, doing="Applying the cut"), name
    return plain, name


def _opening(view: View, models: core.Scoring, sheet: core.MarkSheet, name: str) -> None:
    for each in [name] if view.picks else sheet.scales:
        _answer(view, models, sheet, each)


def _caution(view: View, scale: core.ScaleModel) -> None:
    view.warning(*_doubts(view, scale))
    if not view.calibration_file:
        caution(view, ["raters", "distinct"])


def _doubts(view: View, scale: core.ScaleModel) -> list[str]:
    return view.compute(wording.cautions, scale, view.names_people, doing="Checking the key")


def _answer(view: View, models: core.Scoring, sheet: core.MarkSheet, name: str) -> None:
    scale, marks = models.scales[name], sheet.scales[name]
    about = scale, marks, view.terms.mark
    sentence, detail = view.compute(wording.headline, *about, doing="Looking for scales")
    view.answer(total_wording.of_scale(name) + sentence, detail)
    view.warning(*(str(step) for step in marks.ledger.major if step not in view.r.ledger.entries))
    view.warning(*_doubts(view, scale))
    if view.picks and not view.calibration_file:
        offer_key(view)
        if miskeys := view.compute(wording.miskeys, scale.responses, doing="Checking the key"):
            item = {"tab": "options", "item": str(miskeys[0])}
            view.add(Link("items", "Check the key on Items", item))
    if view.calibration_file:
        view.note(f"Scored with {view.calibration_file[0]}, which links and reports do not carry.")
        if isinstance(scale.fit, core.Fit) and scale.fit.steps:  # it is anchored
            linked = view.remember(core.ScaleModel.linked, scale)
            drift = view.compute(core.Fit.drift, linked, doing="Testing each anchor")
            view.warning(wording.drift_sentence(drift) * bool(drift["drifted"].any()))


def _marks(view: View, models: core.Scoring, sheet: core.MarkSheet, name: str) -> None:
    marks, mark = sheet.scales[name], view.terms.mark
    if view.picks or len(sheet.scales) == 1:
        if figures := view.remember(wording.figures, marks):
            view.figures(figures, wording.EXPLANATIONS)
        view.chart(charts.mark_chart, marks, mark, alt=f"How many people have each {mark}")
    for each in [name] if view.picks else sheet.scales:
        if len(sheet.scales) > 1 and not view.picks and view.names_people:
            view.label(total_wording.title(each))
        columns = wording.columns(sheet.table, list(sheet.scales), each, mark)
        view.table(sheet.table, "scores", columns, digits=2, of_people=True, reported=2_000)
    if view.names_people:
        others = "The CSV has every scale." * (len(sheet.scales) > 1 and view.picks)
        basis = wording.table_note(marks, models.scales[name].responses, mark)
        view.note(f"{basis} {others}".strip())
    else:
        view.note("People are listed only in a report that names them.")


def _person(view: View, models: core.Scoring, sheet: core.MarkSheet, name: str) -> None:
    people = models.scales[name].responses.persons
    if len(people) <= _MOST_LISTED:
        person = view.select("Person", as_text(people), "person", width=320)
    else:
        person = view.field("Person's id", "person", placeholder=str(people[0]), width=320).strip()
        person = person or str(people[0])
    answers = view.remember(core.Scoring.answers, models, person, name or None)
    about = sheet.scales[name], person, answers, view.terms.mark
    view.lead(*view.remember(wording.person_sentence, *about))
    if "expected" in answers:
        view.chart(charts.answer_chart, answers, alt="Each response beside what was expected")
    view.table(answers, "answers", wording.ANSWER_COLUMNS, digits=2, of_people=True)


def _calibration(view: View, models: core.Scoring, _: core.MarkSheet, name: str) -> None:
    scale = models.scales[name]
    if view.calibration_file:
        with view.attempt(""):
            _drift(view, models, name)
    else:
        view.lead("A calibration scores other people on this scale, with these keys and reversals.")
    with view.grid(2, 340):
        with view.group(), view.attempt(""):
            view.label("Save this calibration")
            saved = view.compute(core.Scoring.calibration, models, doing="Gathering the parameters")
            view.note("It holds the items' parameters and the answer key, and nobody's responses.")
            view.download("calibration.json", saved.to_json, "calibration.json")
        with view.group():
            view.label("Score these people with a saved one")
            view.add(Editor("calibration"))
    if isinstance(scale.fit, core.Measures):
        view.add(Link("measures", "Anchor the raters on Measures", {"tab": "anchors"}))


def _drift(view: View, models: core.Scoring, name: str) -> None:
    scale = models.scales[name]
    assert scale.given
    linked = view.compute(core.ScaleModel.linked, scale, doing="Linking to the calibration")
    drift = view.compute(core.Fit.drift, linked, doing="Testing each anchor")
    cohort = view.compute(wording.cohort_sentence, linked, scale.given.sd, doing="Linking")
    view.lead(wording.drift_sentence(drift), f"{cohort} {wording.source(scale)}")
    if moved := [*map(str, drift["item"][drift["drifted"]])]:
        options = {"linked": "1", "free": [*view.options.get("free", ()), *moved]}
        view.add(Action(f"Re-estimate {listed(moved, 3)}", options=options, primary=True))
    with view.grid(2, 340):
        view.chart(charts.drift_chart, drift, alt="How far each calibrated item has moved")
        view.table(drift, "drift", wording.DRIFT_COLUMNS)
