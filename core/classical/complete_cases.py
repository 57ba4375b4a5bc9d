"""The people who answered every item, laid out for sum-score statistics."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import spans
from ..errors import DataError, Unsuitable, listed
from ..ledger import Ledger
from ..responses import Responses, once_per_table
from .moments import BLOCK_CELLS, check_width, varying_items

FEWEST_PEOPLE = 3
ENOUGH_PEOPLE = 50


@dataclass(frozen=True, eq=False)
class CompleteCases:
    """Complete cases. ``values[codes]`` holds the responses, items by people.

    ``option`` is laid out like ``codes``, for multiple choice.
    """

    persons: pd.Index
    items: pd.Index
    values: np.ndarray
    codes: np.ndarray
    option: np.ndarray | None
    options: pd.Index
    ledger: Ledger

    @property
    def n(self) -> int:
        return len(self.persons)

    @cached_property
    def lowest(self) -> np.ndarray:
        return self.values[self.codes.min(1)]

    @cached_property
    def highest(self) -> np.ndarray:
        return self.values[self.codes.max(1)]

    @cached_property
    def means(self) -> np.ndarray:
        return np.array([self.values.take(row).mean() for row in self.codes])

    @cached_property
    def totals(self) -> np.ndarray:
        return self.score(range(len(self.items)))

    @cached_property
    def covariance(self) -> np.ndarray:
        return self.covariance_of(self.codes)

    @cached_property
    def unit(self) -> float:
        """The step between possible scores, or 0 where responses are not evenly spaced."""
        gaps = np.diff(self.values)
        unit = 1.0 if (gaps == gaps.round()).all() and gaps.min() < 10 else gaps.min()
        return float(unit) if np.allclose(gaps / unit, (gaps / unit).round(), 0, 1e-6) else 0.0

    def positions(self, items: Iterable[str]) -> np.ndarray:
        """The rows of the named items."""
        names = list(dict.fromkeys(items))
        rows = self.items.get_indexer(pd.Index(names))
        if unknown := [str(name) for name, row in zip(names, rows, strict=True) if row < 0]:
            raise DataError(f"Not among the items that vary: {listed(unknown)}.")
        return rows

    def score(self, rows: Iterable[int], reverse: Iterable[int] = ()) -> np.ndarray:
        """Each person's sum over some items, with any of them reversed."""
        total, reverse = np.zeros(self.n), set(reverse)
        for row in rows:
            total += self.keyed_values(row, row in reverse).take(self.codes[row])
        return total

    def keyed_values(self, row: int, reverse: bool) -> np.ndarray:
        return self.lowest[row] + self.highest[row] - self.values if reverse else self.values

    def step(self, span: float, most: int) -> float:
        """A step that covers the span in at most so many levels: the unit, if that is enough."""
        if self.unit:
            return self.unit * max(np.ceil(span / self.unit / most - 1e-9), 1)
        return span / most or 1.0

    def on_grid(self, scores: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Each score's level on an even grid, and the grid."""
        lowest = scores.min()
        step = self.step(scores.max() - lowest, most)
        levels = np.floor((scores - lowest) / step + 0.5).astype(np.intp)
        return levels, lowest + step * np.arange(levels.max() + 1)

    def covariance_of(self, codes: np.ndarray) -> np.ndarray:
        """Covariances of these codes, or of any rearrangement within their rows."""
        products = np.zeros((len(codes), len(codes)))
        for people in spans(self.n, BLOCK_CELLS // len(codes)):
            block = self.values.take(codes[:, people]) - self.means[:, None]
            products += block @ block.T
        return products / (self.n - 1)


def enough_complete(responses: Responses) -> bool:
    """Whether those who answered every item are enough to stand for the table."""
    n = int((responses.answered == responses.n_items).sum())
    return n >= FEWEST_PEOPLE and (n >= ENOUGH_PEOPLE or n >= responses.n_persons / 5)


@once_per_table
def complete_cases(responses: Responses) -> CompleteCases:
    """The complete cases on the items that vary, or the reason there are too few."""
    varying = varying_items(responses)
    n = int((varying.answered == varying.n_items).sum())
    if not enough_complete(varying):
        advice = "A model places people who took different items on one scale."
        raise Unsuitable(
            f"{f'Only {n}' if n else 'None'} of the {varying.n_persons:,} people answered all "
            f"{varying.n_items:,} items: too few for statistics that rest on the sum score."
            + (f" {advice}" if n < varying.n_persons else "")
        )
    check_width(varying)
    complete = varying.complete()
    codes = np.ascontiguousarray(complete.code.reshape(n, -1).T)
    if not (varies := codes.min(1) < codes.max(1)).all():
        complete, codes = varying_items(complete), codes[varies]
    return CompleteCases(
        persons=complete.persons,
        items=complete.items,
        values=complete.values,
        codes=codes,
        option=None if complete.option is None else complete.option.reshape(n, -1).T,
        options=complete.options,
        ledger=complete.ledger,
    )
