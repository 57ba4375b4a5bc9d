"""Suspects that show in the value counts alone: missing codes and mixed scales."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Mask, sums_by
from .suspect import Suspect

_HIGH_CODES = [7, 8, 9, 66, 77, 88, 96, 97, 98, 99, 666, 777, 888, 997, 998, 999, 9998, 9999, 99999]
USUAL_CODES = (*_HIGH_CODES, *(-code for code in (1, 2, 3, *_HIGH_CODES)))
_SHORT_SCALE = 12
_MOST_MARKS = 25


class ValueCounts(NamedTuple):
    """A row for each score that an item uses, sorted by item and then score."""

    item: Ints
    resp: Floats
    n: Ints

    def where(self, rows: Mask) -> "ValueCounts":
        return ValueCounts(self.item[rows], self.resp[rows], self.n[rows])


def missing_codes(counts: ValueCounts, names: pd.Index) -> list[Suspect]:
    """Values that lie off the end of the scale."""
    sizes = np.bincount(counts.item)
    short = sizes[counts.item] <= _SHORT_SCALE
    discrete = bool(2 * (sizes > _SHORT_SCALE).sum() <= np.count_nonzero(sizes))
    pooled = counts.where(short | (not discrete))
    values, place = np.unique(pooled.resp, return_inverse=True)
    often = sums_by(place, 1.0 * pooled.n)
    if len(values) < 3:
        return []
    off = _off_the_ends(values, often, discrete)
    if discrete:
        off[np.argmin(off)] = _is_stray_floor(values[~off], often[~off])
    if not off.any():
        return []
    hit, ordinary = np.isin(counts.resp, values[off]), ~short & discrete
    items, others = (tuple(names[np.unique(counts.item[hit & s])]) for s in (~ordinary, ordinary))
    codes, usual = tuple(values[off].tolist()), tuple(values[~off][[0, -1]].tolist())
    return [Suspect("missing code", items, int(often[off].sum()), codes, usual, others)]


def _off_the_ends(values: Floats, often: Floats, discrete: bool) -> Mask:
    """Mark the values, customary or very rare, that a gap parts from the rest of the scale."""
    doubtful = np.isin(values, USUAL_CODES) | (discrete & (often < 0.002 * often.sum()))
    doubtful &= (values != 0) & (values != 1)
    off = np.zeros(len(values), bool)
    core = np.flatnonzero(~doubtful)
    if len(core) < 2:
        return off
    inner = values[core[0] : core[-1] + 1]
    widest = np.diff(inner).max() if discrete else max(np.diff(inner).max(), np.ptp(inner) / 2)
    gaps = np.flatnonzero(np.diff(values) > 1.5 * widest)
    off[gaps[gaps >= core[-1]].min(initial=len(values)) + 1 :] = True
    off[: gaps[gaps < core[0]].max(initial=-1) + 1] = True
    return off


def _is_stray_floor(values: Floats, often: Floats) -> bool:
    """Whether a 0 under 1-5, or a -1 under 0-4, is far rarer than the scale's own tail implies."""
    if len(values) < 5 or values[0] not in (0, -1) or values[1] != values[0] + 1 or often[1] < 20:
        return False
    return bool(often[0] / often[1] < 0.2 * min(often[1] / often[2], 0.75))


def mixed_scales(counts: ValueCounts, names: pd.Index) -> list[Suspect]:
    """Items that are clearly answered on another scale than most."""
    item, resp, n = counts.where(np.bincount(counts.item)[counts.item] > 1)  # one score is no scale
    if not len(item):
        return []
    items, first, sizes = np.unique(item, return_index=True, return_counts=True)
    last, answered = first + sizes - 1, np.add.reduceat(n, first)
    low, high = resp[first], resp[last]
    # An end that many people use is the end of the item's scale, not just of its sample.
    firm_low, firm_high = n[[first, last]] >= np.maximum(20, 0.05 * answered)
    common = np.where(n >= 0.01 * np.repeat(answered, sizes), resp, np.nan)
    reach = np.fmax.reduceat(common, first)
    reach, span, median = np.where(np.isnan(reach), high, reach).max(), high - low, np.median(high)
    partial_credit = (low >= 0).all() and high.max() <= 4 and median <= 2
    # Marks, each with its own maximum. In a small class, nobody may get 0 on an essay.
    marks = len(set(high)) > 2 and ((low == 0).all() or median == 1)
    marks &= ((low >= 0) & (low <= high / 2)).all()
    partial_credit |= marks
    from_zero = (low == 0) & (high == high.max() - 1)
    from_one = (low == 1) & (high == high.max())
    shifted = (from_zero & firm_high).any() and (from_one & firm_low).any()
    splits = [
        (span > 5 * max(np.median(span), 1)) & (high > _MOST_MARKS * marks),
        firm_high & (high <= reach - 2) & (high < 0.8 * reach) & (not partial_credit),
        (low == 0) & shifted,
    ]
    for apart in splits:
        if apart.any() and not apart.all():
            if 2 * apart.sum() > len(apart):
                apart = ~apart
            own, usual = ((float(low[s].min()), float(high[s].max())) for s in (apart, ~apart))
            if own != usual:
                named = tuple(names[items[apart]])
                return [Suspect("mixed scales", named, int((~apart).sum()), own, usual)]
    return []
