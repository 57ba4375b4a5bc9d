"""Buttons, clicks and steps that several sections share."""

from collections.abc import Iterable, Mapping
from typing import Any

from ... import core
from ...core.prepare.columns import label_text
from ..blocks import Action, Options
from ..text import shorten
from ..view import View


def reversal(view: View, items: Iterable[object]) -> dict[str, Any]:
    """The change that turns these items round, or back again if they already are."""
    already = view.analysis.choices.resolved(view.r.items).reverse
    return {"reverse": set(already) ^ set(map(label_text, items))}


def rekey(view: View, item: str, option: str, *, primary: bool = True) -> Action:
    """One click to score an item by another option. The view stays on it, to show the effect."""
    key = {**dict(view.analysis.choices.key), item: option}
    label = f"Rekey {shorten(item, 30)} to {shorten(option, 30)}"
    return Action(label, {"key": key}, {"item": item}, primary)


def open_item(point: Mapping[str, Any], **options: str) -> Options:
    """Show the item whose point is clicked."""
    return {**options, "item": point["item"]} if point else {}


def standard_errors(view: View, fit: core.Fit) -> core.StandardErrors:
    errors = view.compute(core.Fit.standard_errors, fit, doing="Computing standard errors")
    view.warning(*(step.why for step in errors.ledger))
    return errors
