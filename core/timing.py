"""Response times: each item's, the score against them, and a screen for rapid guessing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from .arrays import Floats, Mask, sums_of_each
from .errors import Unsuitable
from .ledger import Ledger
from .prepare.columns import Coded, label_text
from .prepare.times import is_rapid, quantiles
from .responses import Responses, once_per_table
from .rest_score import CentredScores
from .significance import Z95, ratio

USUAL_PERCENT = 10
_PERCENTS = np.arange(5, 45, 5)
_EDGES = 2.0 ** np.arange(-5, 3.5, 0.5)  # of the bands, in multiples of the item's median
_FINE = np.arange(-6, 0, 0.05)  # log multiples, where a second mode is sought
_FEWEST_RAPID, _LEAST_SHARE, _LEAST_DROP = 10, 0.005, 0.1
_SHRINKAGE = 2  # responses at the items' means, added to a person's own


@dataclass(frozen=True, eq=False)
class ResponseTimes:
    """A response is rapid if it took under `percent` of its item's median time.

    `rapid_mean` is the rapid responses' mean score, from 0 to 1 on each item, and `expected_mean`
    what the same people's other responses predict for those items. `verdict` is "guessing" if it
    is clearly lower, "none" if rapid responses are very few, and otherwise "fast".
    """

    verdict: Literal["none", "fast", "guessing"]
    percent: int
    median: float
    n_timed: int
    n_rapid: int
    rapid_mean: float
    expected_mean: float
    items: pd.DataFrame
    people: pd.DataFrame
    ledger: Ledger
    _bands: Floats = field(repr=False)  # (count, score, its square, expected) x items x bands

    def curve(self, item: object = None) -> pd.DataFrame:
        """The mean score in bands of `time`, a multiple of the item's median, with 95% limits."""
        names = pd.Index(self.items["item"])
        chosen = np.ones(len(names), bool)
        if item is not None:
            chosen = Coded(np.arange(len(names)), names).named([label_text(item)], "item")
        count, *sums = self._bands[:, chosen].sum(axis=1)
        n, centres = count[count > 0], np.append(_EDGES * 2**-0.25, _EDGES[-1] * 2**0.25)
        mean, square, expected = (total[count > 0] / n for total in sums)
        # Wilson's limits, with the observed variance in place of p(1 - p).
        centre = (n * mean + Z95**2 / 2) / (n + Z95**2)
        reach = Z95 * np.sqrt(n * np.maximum(square - mean**2, 0) + Z95**2 / 4) / (n + Z95**2)
        limits = {"low": np.maximum(centre - reach, 0), "high": np.minimum(centre + reach, 1)}
        shown = {"time": centres[count > 0], "responses": n.astype(int), "mean": mean}
        return pd.DataFrame(shown | limits | {"expected": expected})


def response_times(r: Responses, percent: int | None = None) -> ResponseTimes:
    """Describe the times in `rt`, and screen them for rapid guessing. Nothing is changed.

    The threshold is a share of each item's median time, so the unit does not matter. By default it
    is the trough between the usual times and a faster mode, or 10% if there is no such mode.
    `load(..., rapid=percent)` sets the same responses aside. There is no R counterpart.
    """
    if reason := no_times(r):
        raise Unsuitable(reason)
    return _by_default(r) if percent is None else _describe(r, percent)


def no_times(r: Responses) -> str:
    """Why the table's times cannot be analysed; empty if they can."""
    if r.rt is None or np.isnan(r.rt).all():
        rated = " They are not read beside raters or facets." * (r.ratings is not None)
        return f"This table has no response times (a column rt).{rated}"
    least, most = (f.reduceat(r.rt, r.starts[:-1]) for f in (np.fmin, np.fmax))
    if (r.answered > 1).any() and not (least < most).any():
        return "Each person has one time for all items, so it is the length of the whole sitting."
    return ""


@once_per_table
def _by_default(r: Responses) -> ResponseTimes:
    return _describe(r, None)


def _describe(r: Responses, percent: int | None) -> ResponseTimes:
    assert r.rt is not None
    first, medians, third = quantiles(r.item, r.rt, r.n_items, 0.25, 0.5, 0.75)
    percent = _trough(r, medians) if percent is None else percent
    rapid = is_rapid(r.item, r.rt, medians, percent)
    width, k = len(_EDGES) + 1, r.n_items
    bands, by_speed, people = np.zeros((4, k * width)), np.zeros((4, 2 * k)), []
    for block, fast, score, expected in _scored(r, rapid):
        assert block.rt is not None
        timed = ~np.isnan(block.rt)
        item, pace = block.item[timed].astype(np.intp), (block.rt / medians[block.item])[timed]
        terms = None, score[timed], score[timed] ** 2, expected[timed]
        band = np.searchsorted(_EDGES, pace, "right")
        bands += sums_of_each(item * width + band, terms, k * width)
        by_speed += sums_of_each(2 * item + fast[timed], terms, 2 * k)
        own = None, np.log(pace), fast[timed]
        people.append(sums_of_each(block.person[timed], own, block.n_persons))
    (n_other, other, *_), (n_rapid, *of_rapid) = by_speed.reshape(4, k, 2).transpose(2, 0, 1)
    n, n_timed = int(n_rapid.sum()), int(n_rapid.sum() + n_other.sum())
    mean, _, expected_mean = (ratio(total.sum(), n) for total in of_rapid)
    is_lower = expected_mean - mean > max(_LEAST_DROP, 1.5 / np.sqrt(max(n, 1)))  # 3 SEs at most
    verdict: Literal["none", "fast", "guessing"] = "fast"
    if n < max(_FEWEST_RAPID, _LEAST_SHARE * n_timed):
        verdict = "none"
    elif is_lower and r.kind == "binary":
        verdict = "guessing"
    items = {
        "item": r.items,
        "n": (n_other + n_rapid).astype(int),
        "median": medians,
        "first_quartile": first,
        "third_quartile": third,
        "threshold": medians * percent / 100,
        "share_rapid": ratio(n_rapid, n_other + n_rapid),
        "rapid_mean": ratio(of_rapid[0], n_rapid),
        "other_mean": ratio(other, n_other),
    }
    timed, logs, fast = np.hstack(people)
    whose = {"id": r.persons, "n": timed.astype(int), "pace": np.exp(ratio(logs, timed))}
    whose |= {"rapid": fast.astype(int), "share_rapid": ratio(fast, timed)}
    why = "Theirs is blank, zero, negative or not a time."
    return ResponseTimes(
        verdict,
        percent,
        float(np.nanmedian(medians)),
        n_timed,
        n,
        float(mean),
        float(expected_mean),
        pd.DataFrame(items),
        pd.DataFrame(whose),
        r.ledger.add("Responses left out of the times", r.n_responses - n_timed, why),
        bands.reshape(4, k, width),
    )


def _scored(r: Responses, rapid: Mask) -> Iterator[tuple[Responses, Mask, Floats, Floats]]:
    """Blocks of people, their rapid cells, each score from 0 to 1, and what it is expected to be.

    That is the item's mean plus the person's mean deviation, both over responses that are not
    rapid, and without the response itself.
    """
    used, start = r.categories, 0
    low, high = (r.values[used.code[edge]] for edge in (used.starts[:-1], used.starts[1:] - 1))
    span = np.where(high > low, high - low, 1)
    counts = used.answered
    lost, lost_sum = sums_of_each(r.item[rapid], (None, r.values[r.code[rapid]]), r.n_items)
    means = (np.nan_to_num(ratio(r.means * counts - lost_sum, counts - lost)) - low) / span
    for block in r.blocks(int((1 << 20) / r.density)):
        is_fast = rapid[start : (start := start + block.n_responses)]
        score = (block.values[block.code] - low[block.item]) / span[block.item]
        deviation = np.where(is_fast, 0, score - means[block.item])
        sums, slow = (CentredScores(x, block.answered).sums for x in (deviation, 1.0 * ~is_fast))
        person = block.person
        rest = (sums[person] - deviation) / (slow[person] - ~is_fast + _SHRINKAGE)
        yield block, is_fast, score, np.clip(means[block.item] + rest, 0, 1)


def _trough(r: Responses, medians: Floats) -> int:
    """The percentage with the fewest times near it, of those that have a clear mode below them."""
    assert r.rt is not None
    step = max(r.n_responses // 2_000_000, 1) | 1
    logs = np.log(r.rt[::step] / medians[r.item[::step]])
    counts = np.histogram(logs[~np.isnan(logs)], _FINE)[0]
    near = np.convolve(counts, np.ones(7), "same")  # within a fifth either way
    at = np.searchsorted(_FINE, np.log(_PERCENTS / 100)) - 1
    here, mode = near[at], np.maximum.accumulate(near)[at]
    is_trough = mode - here > np.maximum(3 * np.sqrt(mode + here), 0.1 * mode)
    return int(_PERCENTS[is_trough][here[is_trough].argmin()]) if is_trough.any() else USUAL_PERCENT
