"""What a high score means, and why a total may mean little."""

from collections.abc import Sequence
from heapq import nlargest, nsmallest

import numpy as np
import pandas as pd

from ... import core
from ...core.prepare.columns import label_text
from ..blocks import Link
from ..text import agreeing, named, shorten

# The page whose analysis does suit.
REMEDIES = {
    "distinct": Link("scales", "See the scales"),
    "borderline": Link("scales", "See the scales that it may hold"),
    "peaked": Link("unfolding", "Order the items and the people on Unfolding"),
    "may peak": Link("unfolding", "See the middle items on Unfolding"),
    "constant sum": Link("unfolding", "Order the items and the people on Unfolding"),
    "unlinked": Link("measures", "See the unlinked sets", {"tab": "groups"}),
    "raters": Link("scores", "See the marks adjusted for the raters"),
}
_CAVEATS = {
    "distinct": "The total means little, since these items measure {n} distinct traits.",
    "borderline": "The total may mix traits: the data cannot tell one scale from several.",
    "peaked": "The total means little, since some items are rejected from both sides (unfolding).",
    "may peak": "The total may misplace people: an item seems to be rejected from both sides.",
    "constant sum": "The total means nothing, since everyone's responses add up to the same.",
    "unlinked": "Totals cannot be compared, since sets of these items share no people.",
    "raters": "These figures are not adjusted for who did the rating.",
}


def caveat(total: core.Total) -> str:
    return _CAVEATS[str(total.problem)].format(n=len(total.found.scales) if total.found else "")


def against_the_rest(items: Sequence[object]) -> str:
    return f"{agreeing(items, 'runs', 'run')} against the rest"


def unkeyed(what: str, items: Sequence[object], said: str) -> tuple[str, str]:
    """The headline where `what` adds up items that point opposite ways, in place of `said`."""
    return (
        f"The {what} mix opposites, since {against_the_rest(items)}. "
        f"Reverse {'it' if len(items) == 1 else 'them'} first.",
        f"As they stand: {said}",
    )


def title(scale: str) -> str:
    """A letter or two is called a scale, and a longer name speaks for itself."""
    return f"Scale {scale}" if len(scale) < 3 else shorten(scale, 40)


def of_scale(scale: str) -> str:
    """What opens a sentence about one scale of several."""
    return f"{title(scale)}: " if scale else ""


def high_score(r: core.Responses, total: core.Total, slopes: pd.Series | None) -> str:
    """By the items that go most with the score, in the direction in which they were answered.

    Without a model's `slopes`, the score is the sum.
    """
    if r.has_options:
        return "A high score means more right answers."
    if total.key is None or total.keyless:
        return ""
    opening = "A high θ" if slopes is not None and total.key.reverse else "A high score"
    if slopes is None:
        items = total.key.items
        sides = np.where(items["verdict"] == "reverse", -1, 1)
        slopes = pd.Series(np.fmax(items["after"].to_numpy(), 0) * sides, items["item"])
        opening = "Once keyed, a high score" if total.key.reverse else opening
    signed = {item: -x if label_text(item) in r.reversed else x for item, x in slopes.items()}
    high = nlargest(3, [item for item in signed if signed[item] > 0], signed.__getitem__)
    low = nsmallest(3, [item for item in signed if signed[item] < 0], signed.__getitem__)
    if not high + low or (low and total.key.unclear):
        return ""
    if not low and r.values.tolist() == [0, 1]:
        return f"{opening} means more items scored 1."
    if not low and r.values[0] == 0 and r.ends["high"].median() == 1:
        return f"{opening} means more points."
    if not low:
        differ = len(high) > 2 and len({*signed.values()}) > 1 and not total.key.unclear
        above_all = f", above all to {named(high)}" * differ
        return f"{opening} means high responses{above_all}."
    ends = f"high responses to {named(high)}, and " * bool(high)
    return f"{opening} means {ends}low responses to {named(low)}."
