"""Who was rated under which conditions: the arrays that many-facet estimation works on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
import scipy

from ..arrays import distinct_rows, pointer, runs, sums_of_each
from ..errors import Unsuitable
from ..responses import Responses

BLOCK = 1 << 15  # ratings handled at once: few enough for the temporaries to stay in cache
MAX_CATEGORIES = 101
MAX_RATED_CATEGORIES = 25  # a rubric can be this long without being a continuous response


@dataclass(frozen=True)
class Layout:
    """The conditions under which each person was observed, person after person.

    A condition is one combination of item, rater and any further facets.
    """

    starts: np.ndarray  # (persons + 1,) where each person's observations begin
    condition: np.ndarray  # (observations,)
    n_conditions: int

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def blocks(self) -> list[tuple[slice, slice]]:
        """Runs of whole persons, each with the slice of its observations."""
        # Each block adds to tables with a row per condition, so it must not be much smaller.
        size = max(BLOCK, 2 * self.n_conditions)
        cuts = np.searchsorted(self.starts, np.arange(size, self.starts[-1], size))
        edges = np.unique([0, *cuts, len(self.lengths)])
        return [
            (slice(first, last), slice(self.starts[first], self.starts[last]))
            for first, last in pairwise(edges)
        ]

    def matrix(self, values: np.ndarray) -> "scipy.sparse.csr_array":
        """A value for each observation, as persons x conditions. Nothing is copied."""
        shape = (len(self.lengths), self.n_conditions)
        return scipy.sparse.csr_array((values, self.condition, self.starts), shape)

    def spread(self, values: np.ndarray, persons: slice) -> np.ndarray:
        """Repeat each person's value for each of their observations in a block."""
        return np.repeat(values[persons], self.lengths[persons])

    def add_up(self, values: np.ndarray, persons: slice) -> np.ndarray:
        """Sum a block's values, along the last axis, for each of its persons."""
        return np.add.reduceat(values, self.starts[persons] - self.starts[persons.start], axis=-1)

    def take(self, persons: np.ndarray, conditions: np.ndarray) -> "Layout":
        """These persons under the flagged conditions. Each must have one at least."""
        lengths = self.lengths[persons]
        starts = pointer(lengths)
        rows = runs(self.starts[persons], lengths)
        condition = self.condition[rows]
        if not conditions.all():
            kept = conditions[condition]
            condition, starts = condition[kept], pointer(kept)[starts]
        return Layout(starts.astype(np.int32), condition.astype(np.int32), self.n_conditions)

    def alike(
        self, persons: np.ndarray, conditions: np.ndarray, score: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Group these persons by the flagged conditions they met and by their score.

        Gives each one's group, and a person from each group.
        """
        random = np.random.default_rng(0).integers(1 << 64, size=self.n_conditions + 1, dtype="u8")
        marks = random[:-1] * conditions
        met = [self.add_up(marks[self.condition[rows]], block) for block, rows in self.blocks]
        key = np.concatenate(met) + score.astype("u8") * (random[-1] | 1)
        group, distinct = pd.factorize(key[persons])
        example = np.empty(len(distinct), np.intp)
        example[group] = persons
        return group, example


@dataclass(frozen=True)
class Design(Layout):
    """Every rating, with the labels of every facet."""

    code: np.ndarray  # (ratings,) index into values
    values: np.ndarray  # the responses as recorded, ascending
    labels: dict[str, pd.Index]  # per facet, person first
    elements: dict[str, np.ndarray]  # per facet but person: (conditions,) index into labels

    @classmethod
    def of(cls, responses: Responses) -> "Design":
        """Every rating of a table that has raters or facets; else its cells."""
        if not responses.n_responses:
            raise Unsuitable("This table has no responses to measure.")
        if responses.ratings is None:
            r, elements = responses, {"item": np.arange(responses.n_items)}
            labels = {"person": r.persons, "item": r.items}
            design = cls(r.starts, r.item, r.n_items, r.code, r.values, labels, elements)
        else:
            design = cls._of_ratings(responses.ratings)
        rubric = responses.ratings is not None and len(design.values) <= MAX_RATED_CATEGORIES
        continuous = len(design.values) > 2 and not rubric and responses.kind == "continuous"
        if continuous or len(design.values) > MAX_CATEGORIES:
            raise Unsuitable(
                f"Rasch measures need a few ordered categories, and these responses take "
                f"{len(design.values):,} different values."
            )
        if design.n_conditions < 2:
            raise Unsuitable("Rasch measures need two items at least, or two raters.")
        return design

    @classmethod
    def _of_ratings(cls, ratings: pd.DataFrame) -> "Design":
        labels, codes = {}, {}
        for column in ratings.columns.drop("resp"):
            facet = {"id": "person", "person": "person column"}.get(column, column)
            codes[facet], used = pd.factorize(ratings[column].cat.codes.to_numpy(), sort=True)
            labels[facet] = ratings[column].cat.categories[used].rename(column)
        person = codes.pop("person")
        order = np.argsort(person, kind="stable")
        condition, example = distinct_rows(*codes.values())
        code, values = pd.factorize(ratings["resp"].to_numpy(), sort=True)
        elements = {facet: element[example] for facet, element in codes.items()}
        starts = pointer(np.bincount(person))
        return cls(starts, condition[order], len(example), code[order], values, labels, elements)

    @cached_property
    def counts(self) -> np.ndarray:
        """(conditions, categories): how many ratings there are of each."""
        return self.count(np.ones(len(self.lengths), bool))

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """As ``counts``, for the flagged persons."""
        counts = np.zeros(self.n_conditions * len(self.values), np.int64)
        for persons, rows in self.blocks:
            if chosen[persons].any():
                entries = self.entries(rows)[self.spread(chosen, persons)]
                counts += np.bincount(entries, minlength=len(counts))
        return counts.reshape(self.n_conditions, -1)

    def entries(self, rows: slice | np.ndarray) -> np.ndarray:
        """Where each rating falls in a flattened (conditions, categories) table."""
        return self.condition[rows].astype(np.intp) * len(self.values) + self.code[rows]

    def person_sums(self, *tables: np.ndarray) -> np.ndarray:
        """Look each rating up in (conditions, categories) tables and sum by person."""
        flat = [table.ravel() for table in tables]
        sums = np.empty((len(tables), len(self.lengths)))
        for persons, rows in self.blocks:
            entries = self.entries(rows)
            sums[:, persons] = [self.add_up(table[entries], persons) for table in flat]
        return sums


def sum_rows(table: np.ndarray, group: np.ndarray, n_groups: int) -> np.ndarray:
    """Sum the rows of ``table`` within groups."""
    return sums_of_each(group, table.T, n_groups).T
