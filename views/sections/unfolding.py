"""Do some items rise and then fall?"""

from contextlib import suppress
from functools import partial

from ... import core
from ..blocks import Finding, Link
from ..charts import unfolding as charts
from ..charts.items import curve_chart
from ..theme import model_names
from ..view import Tab, View
from ..wording import unfolding as wording
from ..wording.items import digits_for, response_title
from ..wording.total import of_scale
from ..wording.unfolding import COLUMNS

_MOST_MIDDLE = 8


def draw(view: View) -> None:
    tabs = {
        "middle": Tab("Middle items", _middle),
        "screen": Tab("Every item", _screen, report=True),
        "mudfold": Tab("MUDFOLD", _mudfold),
        "curves": Tab("Model curves", _curves),
        "imv": Tab("Held-out test", _held_out),
    }
    view.tabs(tabs, opening=partial(_opening, view), caution=partial(_caution, view))
    view.method(wording.METHOD)


def _opening(view: View) -> None:
    with suppress(core.Unsuitable):  # the tab says why
        middle, screen = view.compute(core.middle_items, view.r, doing="Ordering the items"), None
        with suppress(core.Unsuitable):
            screen = view.compute(core.screen_peaks, view.r, doing="Looking for peaks")
        sentence, detail = wording.headline(middle, screen)
        view.answer(of_scale(view.subject.scale) + sentence, detail)
    if not view.picks:
        _caution(view)


def _caution(view: View) -> None:
    if view.analysis.choices.reverse:
        text = "Unfolding needs agreement as it was recorded."
        view.add(Finding("Some items are reversed", text, {"Undo the reversals": {"reverse": ()}}))


def _middle(view: View) -> None:
    result = view.compute(core.middle_items, view.r)
    corrected = "order" in view.options or "middle" in view.options
    with view.group("fold", "Correct the order or the middle items", open=corrected):
        tip = "From one end of the opinion to the other. Items you remove take no part."
        order = view.several("Order", result.order, "order", result.order, help=tip)
        if tuple(order) != result.order:
            result = view.compute(core.middle_items, view.r, order)
        usual = result.middle
        middle = view.several("Middle items", order, "middle", usual, max_selections=_MOST_MIDDLE)
    if tuple(middle) != usual:
        result = view.compute(core.middle_items, view.r, order, middle, doing="Fitting the items")
    with view.top():
        with view.grid(2, 300):
            for item in result.middle:
                with view.group():
                    view.text(wording.fit_sentence(result.items, item))
                    _quadratic(view, result, item, "Score on the end items")
        view.note(wording.middle_sentence(result))
    kinds = {"fits": "Fits", "points": "Points", "scores": "Scores"}
    match view.buttons("Table", kinds, "show", label_visibility="collapsed"):
        case "fits":
            _fits(view, result, "middle_fits")
        case "points":
            points = view.remember(core.ItemCurves.points, result.curves)
            view.table(points, "middle_points", digits=2)
        case "scores":
            view.table(result.end_scores, "middle_scores", digits=2)
    view.ledger(result.ledger)


def _screen(view: View) -> None:
    screen = view.compute(core.screen_peaks, view.r, doing="Looking for peaks")
    ranked = view.remember(wording.fit_table, screen.items).item
    item = view.select("Item", ranked, "item", width=280)
    view.lead(wording.fit_sentence(screen.items, item))
    _quadratic(view, screen, item, "Keyed score on the other items")
    view.chart(charts.squares_chart, screen, alt="Each item's squared term")
    _fits(view, screen, "peak_screen")
    view.ledger(screen.ledger)


def _quadratic(
    view: View, result: core.MiddleItems | core.PeakScreen, item: str, score: str
) -> None:
    titles, alt = (score, response_title(view.r)), f"The curve of {item}"
    view.chart(curve_chart, result.curves, item, ["quadratic"], None, titles, 280, alt=alt)


def _fits(view: View, result: core.MiddleItems | core.PeakScreen, name: str) -> None:
    fits = view.remember(wording.fit_table, result.items)
    view.table(fits, name, COLUMNS, digits=digits_for(fits.square_se.median()))


def _mudfold(view: View) -> None:
    with view.group("row"):
        tip = "An item joins the scale only if its H is above this."
        floor = view.slider("Lowest H", 0.0, 0.9, "lowest_h", 0.3, step=0.05, help=tip, width=220)
        hint = "Leave empty to search for the order"
        given = view.several("Or score this order", view.r.items, "scale", placeholder=hint)
    if 0 < len(given) < 3:
        raise core.Unsuitable("Choose at least three items, in their order along the scale.")
    result = view.compute(core.mudfold, view.r, given or None, floor, doing="Searching for a scale")
    view.lead(*wording.mudfold_sentence(result))
    view.chart(charts.adjacency_chart, result, alt="The conditional adjacency matrix")
    view.table(result.items, "mudfold_items", COLUMNS)
    view.heading("People's positions")
    view.chart(charts.position_chart, result, alt="People's positions on the scale")
    kinds = {"positions": "Positions", "adjacency": "Adjacency matrix"}
    kind = view.buttons("Table", kinds, "mudfold", label_visibility="collapsed")
    view.table(getattr(result, kind), f"mudfold_{kind}", None, digits=2)
    view.ledger(result.ledger)


def _curves(view: View) -> None:
    r, model = view.r, _pick_model(view)
    result = view.compute(core.peaked_curves, r, model, doing="Fitting the model", lane="heavy")
    view.lead(*wording.curves_sentence(result))
    usual = wording.spread_along(result)
    marked = view.several("Highlight", result.items.item, "mark", usual, max_selections=10)
    view.chart(charts.peaks_chart, result, marked, response_title(r), alt="Single-peaked curves")
    view.table(result.items, "peaks", COLUMNS, digits=2)
    view.add(Link("models", "Parameters, scores and fit, on the Models page", {"model": model}))
    view.ledger(result.ledger)


def _held_out(view: View) -> None:
    models = core.rising_rival(view.r), _pick_model(view)
    settings = view.analysis.model_settings | {"models": models}
    doing = "Predicting held-out responses"
    result = view.compute(core.compare, view.r, doing=doing, lane="heavy", **settings)
    view.lead(view.remember(wording.gain_sentence, result))
    view.chart(charts.gain_chart, result, alt="The unfolding model's IMV, overall and by item")
    view.table(view.remember(wording.gains, result), "unfolding_imv", COLUMNS, digits=4)
    view.ledger(result.ledger)


def _pick_model(view: View) -> str:
    models = model_names(core.unfolding_models(view.r))
    return view.buttons("Unfolding model", models, "model", label_visibility="collapsed")
