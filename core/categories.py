"""Each item's own categories: the codes it uses, ranked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Floats, Ints, narrow, pointer, spans, sums_by

_LOOKUP_LIMIT = 1 << 22


@dataclass(frozen=True, eq=False)
class Categories:
    """The (item, code) pairs in use, sorted by item and then code.

    `item`, `code` and `count` have a row per pair; item j owns rows starts[j] : starts[j + 1].
    `rank` has a row per cell: 0 for the item's lowest code, 1 for its next, and so on.
    """

    item: Ints
    code: Ints
    count: Ints
    starts: Ints
    rank: Ints

    @cached_property
    def sizes(self) -> Ints:
        """How many categories each item has."""
        return np.diff(self.starts)

    @cached_property
    def answered(self) -> Ints:
        """How many responses each item has."""
        return np.diff(pointer(self.count)[self.starts])


def item_means(item: Ints, score: Floats, count: Floats | Ints) -> Floats:
    """From each category's item, score and count. An item that nobody answered gets 0."""
    return sums_by(item, count * score) / np.maximum(sums_by(item, count * 1.0), 1e-300)


def rank_categories(item: Ints, code: Ints, n_items: int, n_codes: int) -> Categories:
    def pairs(span: slice) -> Ints:
        return item[span].astype(np.int64) * n_codes + code[span]

    if n_items * n_codes <= _LOOKUP_LIMIT:
        counts = np.zeros(n_items * n_codes, np.int64)
        for span in spans(len(item)):
            counts += np.bincount(pairs(span), minlength=len(counts))
        used = np.flatnonzero(counts)
        count = counts[used]
        place = np.cumsum(counts > 0) - 1
    else:
        used, count = np.unique(pairs(slice(None)), return_counts=True)
        place = None

    owner, codes = np.divmod(used, max(n_codes, 1))
    starts = pointer(np.bincount(owner, minlength=n_items))
    ranks = narrow(np.arange(len(used)) - starts[owner])
    rank = np.empty(len(item), ranks.dtype)
    for span in spans(len(item)):
        keys = pairs(span)
        rank[span] = ranks[np.searchsorted(used, keys) if place is None else place[keys]]
    return Categories(owner, codes, count, starts, rank)
