"""The one judgement of whether a table's total means anything, which every page shares."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..categories import item_means
from ..classical.keying import SuggestedKey, directions_within, key_from, suggest_key
from ..classical.moments import pairwise_moments
from ..classical.peaks import screen_peaks
from ..errors import Unsuitable
from ..rasch.reliability import has_raters
from ..responses import Responses, once_per_table
from ..unfolding.middle import middle_items
from .find import FoundScales, find_scales

Problem = Literal[
    "distinct", "borderline", "peaked", "may peak", "constant sum", "unlinked", "raters"
]

_KEYLESS = ("peaked", "constant sum")
_FEWEST_TOTALS = 10


@dataclass(frozen=True)
class Total:
    """``problem`` says why the sum of all the items should not be trusted, if it should not.

    ``scales`` are those to analyse one by one: the user's own, or else distinct traits. It is empty
    where the table is analysed whole. ``key`` keys each scale within itself, and reverses nothing
    where no key can help. ``found`` is missing only for a table too wide to search.
    """

    problem: Problem | None
    scales: dict[str, list[str]]
    key: SuggestedKey | None
    found: FoundScales | None

    @property
    def keyless(self) -> bool:
        """Whether the items do not rise with one score, so that no key can help."""
        return self.problem in _KEYLESS


@once_per_table
def judge_total(responses: Responses) -> Total:
    """Decide whether the items are summed whole, scale by scale, or not at all. Never refuses."""
    found, key = None, None
    with suppress(Unsuitable):
        found = find_scales(responses)
    problem = _problem(responses, found)
    traits = found.scales if found and problem == "distinct" else {}
    own = responses.scales if isinstance(responses.scales, dict) else {}
    with suppress(Unsuitable):
        key = _key(responses, own or traits, keyless=problem in _KEYLESS)
        if not problem and _may_peak(responses, key):
            problem = "may peak"
    return Total(problem, {} if responses.scales == "one" else own or traits, key, found)


def has_constant_sum(responses: Responses) -> bool:
    """Whether those who answered every item share one total. Rounded shares do so only nearly."""
    used, whole = responses.categories, responses.answered == responses.n_items
    if (used.sizes > 1).sum() < 2 or whole.sum() < max(_FEWEST_TOTALS, responses.n_persons / 2):
        return False
    squares = (responses.values[used.code] - responses.means[used.item]) ** 2
    variances = item_means(used.item, squares, used.count)
    return bool(responses.totals[whole].var() < variances.sum() / 100)


def _problem(responses: Responses, found: FoundScales | None) -> Problem | None:
    if responses.n_responses and responses.groups.max() > 0:
        return "unlinked"
    if has_constant_sum(responses):
        return "constant sum"
    if found and found.verdict in ("distinct", "unfolding"):
        return "distinct" if found.verdict == "distinct" else "peaked"
    with suppress(Unsuitable):  # a short scale can unfold and still show one factor
        if len(screen_peaks(responses).peaked) >= max(2, responses.n_items / 8):
            return "peaked"
    if found and found.reason == "borderline":
        return "borderline"
    return "raters" if has_raters(responses) else None


def _may_peak(responses: Responses, key: SuggestedKey) -> bool:
    """Two poles, an item that goes with neither, and a peak between them.

    Few people can show this much where a screen of every item finds nothing.
    """
    two_poles = key.reverse or responses.reversed
    return bool(two_poles and key.undecided and middle_items(responses).peaked)


def _key(responses: Responses, scales: dict[str, list[str]], *, keyless: bool) -> SuggestedKey:
    if not scales and not keyless:
        return suggest_key(responses)
    moments = pairwise_moments(responses)
    place = {item: row for row, item in enumerate(moments.items.tolist())}
    direction = np.zeros(len(place), int)
    for items in () if keyless else scales.values():
        rows = np.sort([place[item] for item in items if item in place])
        if len(rows) > 1:
            multiple_choice = responses.option is not None and responses.only(items).has_options
            direction[rows] = directions_within(responses, rows).clip(0 if multiple_choice else -1)
    return key_from(moments, direction)
