"""The cells a model is fitted to, and their category x person indicator matrices."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from ..arrays import Floats, Ints, Mask, pointer, runs, spans

# A NumPy array or a SciPy sparse array: both multiply with @.
Matrix = Any

UNSEEN_COUNT = 0.5  # responses credited to a category that nobody chose, so that it stays possible
_PEOPLE_PER_BLOCK = 1024  # keeps a block's posteriors in the processor's cache
_SPARSE_BELOW = 0.05  # share of ones under which sparse products beat dense ones
_PACKED_ABOVE = 1 << 24  # entries; larger matrices are kept as bits between steps
_PATTERNS = 5  # possible ones for each person; with more, few recur
_SUBSAMPLE_CELLS, _SUBSAMPLE_PER_ITEM = 500_000, 500


@dataclass(frozen=True, eq=False)
class Design:
    """Person p's cells are starts[p] : starts[p + 1]; each has an item and a category number.

    Item j has `sizes[j]` categories, which are padded to the widest item's. A hidden cell is
    simply absent, and a person may have no cells. With `weights`, each person counts so many times.
    """

    starts: Ints
    item: Ints
    category: Ints
    sizes: Ints
    weights: Floats | None = None
    block_size: int = 0  # people; by default, what suits the processor's cache
    _kept: dict[tuple[bytes, int], Matrix] = field(default_factory=dict, init=False)

    @property
    def n_persons(self) -> int:
        return len(self.starts) - 1

    @property
    def n_items(self) -> int:
        return len(self.sizes)

    @cached_property
    def width(self) -> int:
        return int(self.sizes.max())

    @cached_property
    def present(self) -> Mask:
        """Items x width: which categories exist."""
        return np.arange(self.width) < self.sizes[:, None]

    @cached_property
    def answered(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def most_answered(self) -> int:
        return int(self.answered.max())

    @cached_property
    def exposure(self) -> Floats:
        """Roughly, the chance that the people who answered most answered each item."""
        return np.minimum(self.totals.sum(1) * self.most_answered / max(len(self.item), 1), 1)

    @cached_property
    def totals(self) -> Ints:
        """Items x width: how often each category was chosen."""
        size = self.n_items * self.width
        counts = (np.bincount(self.slots(span), minlength=size) for span in spans(len(self.item)))
        return sum(counts, np.zeros(size, np.int64)).reshape(self.n_items, self.width)

    @cached_property
    def weighted_totals(self) -> Floats:
        if self.weights is None:
            return self.totals.astype(float)
        counts = np.bincount(self.slots(), self.weights[self.person], self.present.size)
        return counts.reshape(self.present.shape).astype(float)

    @cached_property
    def people(self) -> float:
        """The weight of the people who have cells."""
        return max(self.total(self.answered > 0, slice(None)), 1e-12)

    def weighted(self, by_person: np.ndarray, people: slice) -> Floats:
        """An array whose last axis is these people, times their weights."""
        if self.weights is None:
            return by_person
        return by_person * self.weights[people].astype(np.result_type(by_person, np.float32))

    def total(self, by_person: np.ndarray, people: slice) -> float:
        return float(self.weighted(by_person, people).sum(dtype=np.float64))

    @cached_property
    def unseen(self) -> Mask:
        """Items x width: categories that exist but that nobody chose."""
        return self.present & (self.totals == 0)

    @cached_property
    def person(self) -> Ints:
        return np.repeat(np.arange(self.n_persons), self.answered)

    def only(self, cells: Mask) -> "Design":
        """The same people, items and categories, with the other cells hidden."""
        kept = np.flatnonzero(cells)
        starts = np.searchsorted(kept, self.starts)
        return replace(
            self, starts=starts, item=self.item.take(kept), category=self.category.take(kept)
        )

    def subsample(self) -> "Design":
        """Evenly spaced people, enough for starting values: everyone, unless the table is large."""
        stride = len(self.item) // max(_SUBSAMPLE_CELLS, _SUBSAMPLE_PER_ITEM * self.n_items)
        if stride < 2:
            return self
        return self.take(slice(None, None, stride))

    def patterns(self) -> "Design":
        """Each response pattern once, weighted by its people, where a short test has few.

        Everyone must have a response, and no weight yet.
        """
        if np.log(self.sizes).sum() > np.log(_PATTERNS * self.n_persons):
            return self
        # A pattern is a number with a digit for each item, which is 0 where there is no response.
        digits = np.outer(np.cumprod(np.append(1, self.sizes[:-1] + 1)), 1 + np.arange(self.width))
        keys = [
            np.add.reduceat(digits.take(self.slots(cells)), firsts)
            for _, cells, firsts in self.cells_by_block()
        ]
        _, first, counts = np.unique(np.concatenate(keys), return_index=True, return_counts=True)
        return replace(self.take(first), weights=counts.astype(float))

    def take(self, people: slice | Ints) -> "Design":
        counts = self.answered[people]
        cells = runs(self.starts[:-1][people], counts)
        weights = None if self.weights is None else self.weights[people]
        return Design(pointer(counts), self.item[cells], self.category[cells], self.sizes, weights)

    @property
    def density(self) -> float:
        return len(self.item) / (self.n_persons * self.n_items)

    def slots(self, cells: slice = slice(None)) -> Ints:
        """Each cell's place among the items x width categories."""
        slots = np.multiply(self.item[cells], self.width, dtype=np.intp)
        slots += self.category[cells]
        return slots

    def counts_by(self, level: Ints, levels: int) -> Floats:
        """Items x categories x levels, given each cell's level."""
        slots = self.slots()
        slots *= levels
        slots += level
        counts = np.bincount(slots, minlength=self.present.size * levels)
        return counts.reshape(*self.present.shape, levels).astype(float)

    def indicators(self, pooled: Ints | None = None, dtype: type = np.float32) -> Iterator[Matrix]:
        return (self.indicator(people, pooled, dtype) for people in self.blocks())

    def indicator(self, people: slice, pooled: Ints | None, dtype: type) -> Matrix:
        """For a block of people, a 0/1 matrix with a row per item and category.

        `pooled`, which ascends, maps categories to fewer rows per item, which are then summed.
        """
        pooled = np.arange(self.width) if pooled is None else pooled
        if (block := self._kept.get(key := (pooled.tobytes(), people.start))) is None:
            block = self._kept[key] = self._indicator(people, pooled, dtype)
        if block.dtype == np.uint8:
            return np.unpackbits(block, axis=1, count=people.stop - people.start).astype(dtype)
        if block.dtype != dtype:
            block = self._kept[key] = block.astype(dtype)
        return block

    def blocks(self) -> Iterator[slice]:
        # In a bank, a block's share of the work on items outweighs the cache.
        return spans(self.n_persons, self.block_size or max(_PEOPLE_PER_BLOCK, 4 * self.n_items))

    def cells_by_block(self) -> Iterator[tuple[slice, slice, Ints]]:
        """Each block's people, their cells, and where among those each person's start."""
        for people in self.blocks():
            first = self.starts[people.start]
            yield people, slice(first, self.starts[people.stop]), self.starts[people] - first

    def forget_indicators(self) -> None:
        self._kept.clear()

    def _indicator(self, people: slice, pooled: Ints, dtype: type) -> Matrix:
        starts = self.starts[people.start : people.stop + 1]
        cells = slice(starts[0], starts[-1])
        depth = int(pooled.max()) + 1
        rows, columns = self.n_items * depth, len(starts) - 1
        item, category = self.item[cells], self.category[cells]
        if self.density / depth < _SPARSE_BELOW:
            row = item.astype(np.int32) * depth + pooled.astype(np.int32).take(category)
            return scipy.sparse.csc_array(
                (np.ones(len(row), dtype), row, starts - starts[0]), (rows, columns)
            )
        if (chosen := self._kept.get(key := (b"", people.start))) is None:
            chosen = np.full((self.n_items, 1, columns), -1, np.int8)
            column = np.repeat(np.arange(columns), self.answered[people])
            chosen.ravel()[item * np.intp(columns) + column] = category
            self._kept[key] = chosen
        reached = chosen >= pooled.searchsorted(np.arange(depth + 1)).astype(np.int8)[:, None]
        ones = (reached[:, :-1] ^ reached[:, 1:]).reshape(rows, columns)
        return (
            np.packbits(ones, axis=1)
            if rows * self.n_persons > _PACKED_ABOVE
            else ones.astype(dtype)
        )
