"""Which items misbehave, and how does each one rise with the score?"""

from contextlib import suppress
from functools import partial
from typing import Any

from ... import core
from ...core.classical.options import NO_OPTION
from ..blocks import Action, Column
from ..charts import items as charts
from ..charts.reliability import before_and_after
from ..view import Tab, View
from ..wording import items as wording
from ..wording.items import COLUMNS
from ..wording.times import METHOD as TIMES_METHOD
from . import times
from .shared import open_item, rekey, reversal
from .total import answer, caution, judged, offer_key

_ALLOWED = ("raters", "borderline", "may peak")
_MOST_SINGLED_OUT = 4  # items with a button of their own, or a chart of their own in a report


def draw(view: View) -> None:
    review = view.compute(core.review_items, view.r, doing="Reviewing the items")
    ranked = view.remember(wording.review_table, review)
    flagged = [{"item": item} for item in ranked.item[ranked.why != ""][:_MOST_SINGLED_OUT]]
    tabs = {
        "review": Tab("Review", _review, True, ""),
        "curve": Tab("One curve", _curve, not view.r.has_options and flagged, ""),
        "family": Tab("All curves", _family, example=""),
        "logistic": Tab("Logistic fits", _logistic, example=""),
        "monotonicity": Tab("Monotonicity", _monotonicity, example=""),
        "options": Tab("Options", _options, view.r.has_options and flagged),
        "times": Tab("Times", times.draw, view.r.rt is not None, "simulated_timed"),
        "changes": Tab("Before and after", _changes, example=""),
    }
    opening = partial(_opening, view, review)
    view.tabs(tabs, review, opening=opening, caution=partial(caution, view, _ALLOWED))
    view.ledger(review.ledger)
    view.method(wording.METHOD + TIMES_METHOD * (view.r.rt is not None))


def _opening(view: View, review: core.ItemReview) -> None:
    ranked = view.remember(wording.review_table, review)
    answer(view, *view.remember(wording.headline, review, ranked), praises=True, allows=_ALLOWED)
    if before := review_before(view):
        view.text(wording.change_sentence(before, review))
    if review.flags.reverse.any():
        offer_key(view)
    _offer_rekeys(view, review, review.items["item"])


def _offer_rekeys(view: View, review: core.ItemReview, items: Any) -> None:
    miskeys = review.items[review.flags.miskey.to_numpy() & review.items["item"].isin(items)]
    if len(miskeys):
        with view.group("row"):
            rows = miskeys.head(_MOST_SINGLED_OUT).itertuples()
            view.add(*(rekey(view, row.item, row.better_key) for row in rows))


def review_before(view: View) -> core.ItemReview | None:
    """The review before any item was dropped, reversed or rekeyed, if one was."""
    now, first = view.analysis, view.subject.info.choices
    # Without its key an unscored table has no right answers, so then the key belongs to before.
    for key in dict.fromkeys([first.key, now.choices.key]):
        earlier = now.choose(drop=(), reverse=(), ends=first.ends, key=key)
        if earlier == now:
            break
        with suppress(core.ItemLensError):
            r = _same_scale(view, view.session.responses(earlier))
            if key == now.choices.key or r.kind == view.r.kind:
                before = view.compute(core.review_items, r, doing="Reviewing the original")
                changed = not before.items.equals(view.compute(core.review_items, view.r).items)
                return before if changed else None
    return None


def _same_scale(view: View, earlier: core.Responses) -> core.Responses:
    """The scale that is open, with the items that have since been dropped from it."""
    if not view.subject.scale:
        return earlier
    now, dropped = set(view.r.items), earlier.items.difference(view.whole.items)
    then = max(judged(view, earlier).scales.values(), key=lambda own: len(now & {*own}), default=[])
    return view.compute(core.Responses.only, earlier, [*view.r.items, *dropped.intersection(then)])


def _review(view: View, review: core.ItemReview) -> None:
    r, ranked = view.r, view.remember(wording.review_table, review)
    opens = partial(open_item, tab="options" if r.has_options else "curve")
    alt = f"Item-rest correlation against {view.terms.mean}"
    view.chart(charts.review_chart, ranked, view.terms, alt=alt, pick=opens)
    if view.live:
        view.add(*view.remember(wording.flag_lines, review, ranked))
    with view.group("row"):
        hint = "Choose items"
        chosen = view.several("Items to change", ranked.item, "change", placeholder=hint, width=420)
        then = {"change": None, "item": None}
        drop = {"drop": (*view.analysis.choices.drop, *chosen)}
        view.add(Action("Drop", drop, then, enabled=bool(chosen)))
        if not r.has_options:
            view.add(Action("Reverse", reversal(view, chosen), then, enabled=bool(chosen)))
    hidden = ["intercept", "slope", *ranked.columns[(ranked.isna() | ranked.eq("")).all()]]
    hidden += ["n"] * (r.density == 1) + ["mean"] * (r.kind == "binary")
    view.table(ranked, "item_review", _columns(view) | dict.fromkeys(hidden))


def _curve(view: View, review: core.ItemReview) -> None:
    with view.group("row"):
        first = view.group(width=280)
        curves, titles = _pick_score(view, review)
        with first:
            ordered = curves.logistic.sort_values("difficulty", kind="stable").item
            item = _pick_item(view, review, ordered)
        with view.group("menu", "Fits and points"):
            shapes: list[Any] = view.several("Fits", wording.SHAPES, "fit", ["logistic"], width=320)
            minimum = _pick_pooling(view, curves)
    view.lead(*view.remember(wording.curve_sentence, curves, item, shapes, titles))
    view.chart(
        charts.curve_chart, curves, item, shapes, minimum, titles, alt=f"The curve of {item}"
    )
    own = view.remember(core.ItemCurves.of, curves, item)
    points = view.remember(core.ItemCurves.points, own, minimum)
    view.table(points, "item_curve", digits=2, reported=0)


def _family(view: View, review: core.ItemReview) -> None:
    with view.group("row"):
        curves, titles = _pick_score(view, review)
        lines = {"kernel": "Smoothed", "logistic": "Logistic", "observed": "Observed"}
        line: Any = view.buttons("Lines", lines, "lines")
        shape, minimum = (None, _pick_pooling(view, curves)) if line == "observed" else (line, None)
        usual = view.remember(wording.spread_of_items, curves)
        marked = view.several("Highlight", curves.items, "mark", usual, max_selections=9)
    view.lead(*view.remember(wording.family_sentence, curves, charts.MOST_CURVES))
    family = view.compute(charts.family_table, curves, marked, shape, minimum)
    fits = wording.SHAPES | lines
    view.chart(charts.family_chart, family, marked, titles, alt="Every item's curve")
    view.table(family, "item_curves", {"shape": Column("Fit", labels=fits)}, digits=2)


def _logistic(view: View, review: core.ItemReview) -> None:
    curves, _ = _pick_score(view, review, "sum")
    view.lead(*view.remember(wording.logistic_sentence, curves))
    view.chart(charts.logistic_chart, curves, alt="Each item's logistic slope and intercept")
    digits = wording.digits_for(curves.logistic.slope_se.median())
    view.table(curves.logistic, "logistic_fits", _columns(view), digits=digits)


def _monotonicity(view: View, _: core.ItemReview) -> None:
    result = view.compute(core.mokken, view.r, doing="Checking monotonicity")
    view.lead(*wording.monotonicity_sentence(result))
    view.chart(charts.scalability_chart, result, alt="Each item's scalability, lowest first")
    view.table(result.items, "monotonicity", COLUMNS)


def _options(view: View, review: core.ItemReview) -> None:
    analysis = view.compute(core.option_analysis, view.r, doing="Analysing the options")
    with view.group("row"):
        item = _pick_item(view, review, view.r.items, next(iter(analysis.miskeys.item), None))
        _offer_rekeys(view, review, [item] * view.picks)
    options = view.remember(wording.options_of, analysis, item)
    view.lead(wording.option_sentence(analysis, item))
    with view.attempt(""):
        curves = view.compute(core.option_curves, view.r, item)
        view.chart(charts.option_chart, curves, options, alt=f"Who chooses each option of {item}")
    view.table(options, "options", COLUMNS, reported=0)
    with view.group("menu", "Change this item's key"):
        others = options.option[(options.option != NO_OPTION) & ~options.key].head(12)
        view.add(*(rekey(view, item, option, primary=False) for option in others))


def _changes(view: View, review: core.ItemReview) -> None:
    if (before := review_before(view)) is None:
        raise core.Unsuitable("Drop, reverse or rekey an item, and its effect will show here.")
    view.lead(wording.change_sentence(before, review))
    changes = view.remember(wording.change_table, before, review)
    view.chart(before_and_after, changes, alt="Item-rest correlations before and after")
    view.table(changes, "before_and_after")


def _columns(view: View) -> dict[str, Any]:
    return COLUMNS | {"difficulty": view.terms.mean.capitalize()}


def _pick_item(view: View, review: core.ItemReview, items: Any, default: str | None = None) -> str:
    shares = dict(zip(review.items.item, review.items.difficulty, strict=True))
    labels = {item: f"{item}  ·  {shares[item]:.2f}" if item in shares else item for item in items}
    return view.select(f"Item · {view.terms.mean}", labels, "item", default, width=280)


def _pick_score(
    view: View, review: core.ItemReview, default: str = "rest"
) -> tuple[core.ItemCurves, tuple[str, str]]:
    """The curves against the chosen score, and their axis titles."""
    against: Any
    against = score = view.buttons("Against", wording.SCORES, "against", default)
    if score == "anchors":
        against = view.several("Anchor items", review.items.item, "anchor")
        if not against:
            raise core.Unsuitable("Choose the anchor items whose sum should be the score.")
    curves = view.compute(core.item_curves, view.r, against, doing="Tracing the curves")
    return curves, (wording.SCORES[score], wording.response_title(view.r))


def _pick_pooling(view: View, curves: core.ItemCurves) -> int:
    tip = "Neighbouring scores are pooled until a point has this many people. 1 pools nothing."
    return view.number("People per point", 1, 100_000, "pool", curves.thin, help=tip, width=160)
