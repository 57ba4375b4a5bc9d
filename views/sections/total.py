"""How every section follows the one judgement of the total: scale by scale, and in its headline."""

from collections.abc import Callable, Collection
from dataclasses import replace

import pandas as pd

from ... import core
from ...core.rasch.reliability import has_raters
from ..blocks import Action, Finding
from ..view import View
from ..wording import overview, raters
from ..wording import scales as scale_wording
from ..wording import total as wording
from .shared import reversal

_WHOLE = "*"
_APPLY = "Apply the suggested key"
_MOST_SUSPECTS = 8
# The suspects that spoil every statistic, and any key.
SPOILERS = ("missing code", "unscored", "total", "mean")


def judged(view: View, r: core.Responses | None = None) -> core.Total:
    return view.compute(core.judge_total, r or view.r, doing="Looking for scales")


def against(view: View, r: core.Responses | None = None) -> tuple[str, ...]:
    """The items that the suggested key reverses."""
    key = None if view.r.kind == "nominal" else judged(view, r).key
    return key.reverse if key else ()


def scale_by_scale(view: View, draw: Callable[[View], None]) -> None:
    """Draw the scale that is picked, or in a report each in turn. A table of one trait is whole."""
    whole, scales = view.subject, judged(view).scales
    if not scales:
        draw(view)
        return
    asked = view.options.get("item", ())  # a link to an item opens on its scale
    usual = next((name for name, items in scales.items() if {*map(str, items)} & {*asked}), None)
    labels = {name: wording.title(name) for name in scales}
    labels |= {_WHOLE: "All items"} if view.picks else {}
    for name in view.each("Scale", labels, "subscale", usual):
        if name != _WHOLE:
            only = view.compute(core.Responses.only, whole.responses, scales[name])
            view.open(replace(whole, responses=only, scale=name, whole=whole.responses))
        with view.attempt():
            draw(view)
    view.open(whole)


def answer(
    view: View,
    sentence: str,
    detail: str = "",
    *,
    opening: str = "",
    praises: bool = False,
    allows: Collection[str] = (),
    slopes: pd.Series | None = None,
) -> None:
    """A headline about scores: what a high one means, or why the total should not be trusted.

    One that `praises` the scores then gives way to the reason. `allows` are the problems that the
    section's analysis copes with.
    """
    total = judged(view)
    lead = f"{opening} " * bool(opening) + wording.of_scale(view.subject.scale)
    if total.problem in (None, *allows):
        view.answer(lead + sentence, f"{detail} {meaning(view, slopes=slopes)}".strip())
        return
    caveat = wording.caveat(total)
    if praises:
        view.answer(lead + caveat, f"With that caveat: {sentence} {detail}".strip())
    else:
        view.answer(f"{lead}{sentence} {caveat}", detail)
    view.add(wording.REMEDIES[str(total.problem)])


def caution(view: View, allows: Collection[str] = (), *, sums: bool = True) -> None:
    """What `answer` and `offer_key` say, for a tab with a finding of its own.

    An analysis that `sums` the items as they stand is spoilt by any that need reversing.
    """
    total = judged(view)
    if total.problem not in (None, *allows):
        view.note(wording.caveat(total))
    if sums:
        offer_beside(view)


def offer_beside(view: View) -> None:
    """The key, beside figures that it would change."""
    if (own := against(view)) and (items := _to_reverse(view)):
        text = "These figures take the responses as they stand."
        title = wording.against_the_rest(own)
        view.add(Finding(title, text, {_APPLY: reversal(view, items)}))


def suspects(view: View, kinds: Collection[str] = ()) -> None:
    """Add the signs of faulty preparation, each with its fix: all, or those of some kinds."""
    choices = view.analysis.choices.resolved(view.whole.items)
    found = [each for each in _screened(view) if not kinds or each.kind in kinds]
    view.add(*(overview.suspect(each, choices) for each in found[:_MOST_SUSPECTS]))


def _screened(view: View) -> tuple[core.Suspect, ...]:
    return view.compute(core.screen, view.whole, doing="Screening the responses").suspects


def rated(view: View, alpha: str, detail: str) -> tuple[str, str]:
    """A headline about alpha and its detail. With raters, the reliability of a rating leads."""
    if not has_raters(view.r):
        return alpha, detail
    sentence, basis = view.compute(raters.reliability, view.r, doing="Comparing the raters")
    return sentence, f"{basis} {raters.beside_alpha(alpha)} {detail}".strip()


def meaning(view: View, r: core.Responses | None = None, slopes: pd.Series | None = None) -> str:
    """What a high score means."""
    r = r or view.r
    return wording.high_score(r, judged(view, r), slopes)


def offer_key(view: View) -> None:
    """One click to apply the suggested key, to every scale at once."""
    if not (items := _to_reverse(view)) or (view.subject.scale and not view.picks):
        return
    own, about = judged(view), f"It reverses {wording.named(items)}."
    with view.group("row"):
        if not (own.key and own.key.reverse):
            view.add(Action(f"{_APPLY} to the other scales", reversal(view, items), help=about))
            return
        view.add(Action(_APPLY, reversal(view, items), primary=True, help=about))
        if not own.scales:
            other_side = reversal(view, {*items} - {*own.key.reverse} | {*own.key.mirror})
            about = "The same scale, upside down. The data cannot say which end should be high."
            view.add(Action("Reverse the other side instead", other_side, help=about))


def _to_reverse(view: View) -> tuple[str, ...]:
    """In every scale. A key suggested by missing codes or unscored options would mislead."""
    items = against(view, view.whole)
    return () if items and any(each.kind in SPOILERS[:2] for each in _screened(view)) else items


def described(view: View, scales: dict[str, list[str]], **options: bool) -> core.ScaleDescription:
    reverse, doing = list(against(view)), "Scoring the scales"
    return view.compute(core.describe_scales, view.r, scales, reverse, doing=doing, **options)


def scale_table(view: View, description: core.ScaleDescription) -> None:
    table = view.remember(scale_wording.scale_table, description, [*view.r.reversed])
    view.table(table, "scales", scale_wording.scale_columns(table), digits=2)
