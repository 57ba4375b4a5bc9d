"""Response times as numbers, each item's usual time, and which responses came far sooner."""

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Mask, spans, tally

_CLOCK = r"^(?:(?:(\d+):)?(\d+):)?(\d+(?:\.\d*)?(?:e[-+]?\d+)?) ?(?:s|secs?|seconds?)?$"


def read_times(column: pd.Series) -> Floats:
    """Numbers as they are, and "1:05" or "65 s" in seconds. Anything else is NaN."""
    if pd.api.types.is_timedelta64_dtype(column):
        column = column.dt.total_seconds()
    if pd.api.types.is_numeric_dtype(column):
        with np.errstate(over="ignore"):
            return column.to_numpy(np.float32, na_value=np.nan)
    codes, typed = column.factorize()
    text = pd.Series(typed.astype("str")).str.strip().str.lower()
    grouped = text.str.fullmatch(r"\d{1,3}(,\d{3})+(\.\d+)?")
    # "1,250" is a thousand and more only if no other comma is a decimal one.
    is_decimal = (text.str.contains(",") & ~grouped).any()
    parts = text.str.replace(",", "." if is_decimal else "").str.extract(_CLOCK).astype(float)
    seconds = np.append(parts.fillna({0: 0, 1: 0}) @ [3600, 60, 1], np.nan)
    return read_times(pd.Series(seconds))[codes]


def usable(times: Floats) -> Floats | None:
    """With NaN for zero and less, which stand for a time that was not taken; None if all do."""
    taken = (times > 0) & np.isfinite(times)
    return np.where(taken, times, np.nan) if taken.any() else None


def quantiles(item: Ints, times: Floats, n_items: int, *shares: float) -> Floats:
    """Shares x items, interpolated as NumPy does; NaN for an item with no time."""
    timed = ~np.isnan(times)
    counts = tally(item[timed], n_items)
    # A positive float's bits sort as it does, so one sort of integers orders every item's times.
    keys = item[timed].astype(np.uint64)
    keys <<= np.uint64(32)
    keys |= times[timed].view(np.uint32)
    keys.sort()
    place = np.cumsum(counts) - counts + np.multiply.outer(shares, np.maximum(counts - 1, 0))
    below, above = (
        keys.take(edge(place).astype(np.intp), mode="clip").astype(np.uint32).view(np.float32)
        for edge in (np.floor, np.ceil)
    )
    return np.where(counts > 0, below + place % 1 * (above - below), np.nan)


def is_rapid(item: Ints, times: Floats, medians: Floats, percent: int) -> Mask:
    """The responses given in under `percent` of their item's median time."""
    # Rounded as the times are, so that one at exactly the limit is not under it.
    limits = (medians * percent / 100).astype(np.float32)
    return np.concatenate([times[span] < limits[item[span]] for span in spans(len(item))])
