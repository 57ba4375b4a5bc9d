"""The table every statistic starts from: one response per person and item."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, Literal, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import scipy

from .arrays import BLOCK, Floats, Ints, Mask, pointer, renumber, runs, spans, tally
from .categories import Categories, item_means, rank_categories
from .errors import DataError, listed
from .ledger import Ledger
from .prepare import times
from .prepare.choices import Choices
from .prepare.columns import Coded, as_text, label_text
from .prepare.ends import scale_ends
from .prepare.pipeline import prepare
from .prepare.repeats import Repeats

Kind = Literal["binary", "ordered", "continuous", "nominal"]
Table = TypeVar("Table")
T = TypeVar("T")
_KEYS = {"id", "item"}


@dataclass(frozen=True, eq=False, repr=False)
class Responses:
    """Observed cells, sorted by person and then item, in a few bytes each.

    Person p owns cells starts[p] : starts[p + 1]. For each cell, `items[item]` is the item,
    `values[code]` the score and `options[option]` the option chosen (-1 where none is recorded).
    The per-cell arrays have narrow integer types: widen them before doing arithmetic.
    People and items are in natural order, so nothing depends on row order.
    """

    persons: pd.Index
    items: pd.Index
    starts: Ints
    item: Ints
    code: Ints
    values: Floats
    option: Ints | None
    options: pd.Index
    person_covariates: pd.DataFrame  # categorical columns, indexed like persons
    item_covariates: pd.DataFrame
    ratings: pd.DataFrame | None  # with raters or facets, every rating: id, item, resp, rater, ...
    waves: tuple[str, ...]
    wave: str | None
    repeats: Repeats
    unanswered: pd.Index  # ids with no response, which are not among persons
    ledger: Ledger
    scales: dict[str, list[Any]] | Literal["one"] | None = None  # as the user gave them
    choices: Choices = field(default_factory=Choices)
    reversed: dict[str, tuple[float, float]] = field(default_factory=dict)  # with the ends used
    rt: Floats | None = None  # each cell's response time, NaN where none was taken
    labels: dict[str, dict[str, str]] = field(default_factory=dict)  # by item, each score's words

    _shown = ("n_persons", "n_items", "n_responses", "kind", "items", "wave", "ledger")

    @classmethod
    def from_long(cls, frame: pd.DataFrame, **choices: Any) -> "Responses":
        """Read IRW columns (id, item, resp; optionally text, rt, rater, wave, cov_*).

        The keywords are the fields of `Choices`. Whatever is dropped or recoded is in `.ledger`.
        """
        if isinstance(frame, pd.DataFrame) and _KEYS & {*frame.index.names} - {*frame}:
            frame = frame.reset_index([name for name in frame.index.names if name not in frame])
        return cls._prepared(frame, Choices().changed(**choices), wide=False)

    @classmethod
    def from_wide(cls, frame: pd.DataFrame, **choices: Any) -> "Responses":
        """Read a row for each person and a column for each item. The keywords are `from_long`'s.

        Ids are the `id` column, or else the index. `wave`, `rater`, `attempt`, `date`, `treat`,
        `cluster_id`, `cov_*` and the columns that a keyword names are not items.
        """
        return cls._prepared(frame, Choices().changed(**choices), wide=True)

    @classmethod
    def _prepared(cls, frame: pd.DataFrame, choices: Choices, wide: bool) -> "Responses":
        r = cls(**prepare(frame, choices, wide=wide))
        if not choices.rapid or not r.n_responses:
            return r
        if r.rt is None:
            raise DataError("This table has no response times, so none can be set aside as rapid.")
        [medians] = times.quantiles(r.item, r.rt, r.n_items, 0.5)
        rapid = times.is_rapid(r.item, r.rt, medians, choices.rapid)
        kept, why = r.take(cells=~rapid), f"Each took under {choices.rapid}% of its item's median."
        gone = r.persons.difference(kept.persons, sort=False)
        ledger = r.ledger.add("Rapid responses set aside", rapid.sum(), why, share=rapid.mean())
        ledger = ledger.add("People left out of N", len(gone), "All their responses were rapid.")
        return replace(kept, ledger=ledger, unanswered=r.unanswered.append(gone))

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, **choices: Any) -> "Responses":
        """`from_long` if `id` and `item` are columns or index levels, and otherwise `from_wide`."""
        is_long = not isinstance(frame, pd.DataFrame) or {*frame, *frame.index.names} >= _KEYS
        return (cls.from_long if is_long else cls.from_wide)(frame, **choices)

    def __repr__(self) -> str:
        return f"Responses({self.n_persons:,} people x {self.n_items:,} items, {self.kind})"

    @property
    def n_persons(self) -> int:
        return len(self.persons)

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def n_responses(self) -> int:
        return len(self.item)

    @property
    def density(self) -> float:
        return self.n_responses / max(self.n_persons * self.n_items, 1)

    @property
    def answered(self) -> Ints:
        """How many items each person answered."""
        return np.diff(self.starts)

    @property
    def person(self) -> Ints:
        """Each cell's person. Built on each call: on a large table, work in `blocks()`."""
        return np.repeat(np.arange(self.n_persons, dtype=np.int32), self.answered)

    @cached_property
    def categories(self) -> Categories:
        return rank_categories(self.item, self.code, self.n_items, len(self.values))

    @property
    def value_counts(self) -> pd.DataFrame:
        """A row for each score that each item uses: item, resp, count."""
        used = self.categories
        return pd.DataFrame(
            {"item": self.items[used.item], "resp": self.values[used.code], "count": used.count}
        )

    @property
    def means(self) -> Floats:
        used = self.categories
        return item_means(used.item, self.values[used.code], used.count)

    @cached_property
    def ends(self) -> pd.DataFrame:
        """The `low` and `high` end of each item's scale, which its responses may not reach."""
        ends, stated = scale_ends(self.value_counts, alone=True), dict(self.choices.ends)
        if stated:
            seen = self.value_counts.groupby("item", observed=True)["resp"].agg(["min", "max"])
            for item, least, most in seen.itertuples():
                if given := stated.get(label_text(item)):
                    ends.loc[item] = min(float(given[0]), least), max(float(given[1]), most)
        return ends

    @cached_property
    def kind(self) -> Kind:
        """Binary if no item has over two scores; continuous if most have twelve or more.

        A nominal table has options but no key, and its `values` are all NaN.
        """
        if len(self.values) and np.isnan(self.values[0]):
            return "nominal"
        sizes = self.categories.sizes
        if sizes.max(initial=0) <= 2:
            return "binary"
        typical = np.median(sizes)
        # A small sample cannot show twelve values an item, but its values seldom recur.
        scattered = len(self.values) > 20 and 2 * typical > self.n_responses / self.n_items
        return "continuous" if typical >= 12 or scattered else "ordered"

    @cached_property
    def has_options(self) -> bool:
        """Whether right-or-wrong scores come with the options chosen."""
        return self.option is not None and self.kind == "binary" and bool((self.option >= 0).any())

    @cached_property
    def totals(self) -> Floats:
        """Each person's sum over the items they answered."""
        sums = [np.add.reduceat(b.values[b.code], b.starts[:-1]) for b in self.blocks()]
        return np.concatenate([np.empty(0), *sums])

    @cached_property
    def groups(self) -> Ints:
        """For each item, the number of its group: items that share people, however indirectly."""
        linked = np.zeros(self.n_items, np.int32)
        if self.answered.max(initial=0) == self.n_items:
            return linked
        graph = scipy.sparse.csr_array((self.n_items, self.n_items), dtype=bool)
        for block in self.blocks():
            first = np.repeat(block.item[block.starts[:-1]], block.answered)
            edges = (np.ones(len(first), bool), (first, block.item))
            graph += scipy.sparse.csr_array(edges, shape=graph.shape)
        return scipy.sparse.csgraph.connected_components(graph, directed=False)[1]

    def matrix(self, dtype: type = np.float64) -> Floats:
        """People x items, NaN where missing. On a large table, call it on each of `blocks()`."""
        scores: Floats = self.values.astype(dtype)[self.code]
        if self.n_responses == self.n_persons * self.n_items:
            return scores.reshape(self.n_persons, self.n_items)
        matrix: Floats = np.full((self.n_persons, self.n_items), np.nan, dtype)
        matrix[self.person, self.item] = scores
        return matrix

    @property
    def wide(self) -> pd.DataFrame:
        """`matrix()` with its ids and items as labels; for a nominal table, the options."""
        if self.kind == "nominal":
            chosen = np.full((self.n_persons, self.n_items), None)
            chosen[self.person, self.item] = self.options.to_numpy(object)[self.option]
            return pd.DataFrame(chosen, self.persons, self.items)
        return pd.DataFrame(self.matrix(), self.persons, self.items, copy=False)

    @property
    def long(self) -> pd.DataFrame:
        """A row a response, which `from_long` reads: id, item, resp, text, rt and covariates."""
        if self.ratings is not None:
            return self.ratings
        who = self.person
        columns = {"id": self.persons[who], "item": self.items[self.item]}
        cells: dict[str, Any] = {"resp": self.values[self.code]} if self.kind != "nominal" else {}
        if self.option is not None:
            cells["text"] = pd.Categorical.from_codes(self.option, self.options)
        if self.rt is not None:
            cells["rt"] = self.rt
        about = {name: column.array[who] for name, column in self.person_covariates.items()}
        return pd.DataFrame(columns | cells | about)

    def blocks(self, cells: int = BLOCK) -> Iterator["Responses"]:
        """Consecutive runs of people, with all the items, whose `matrix()` has about `cells`."""
        for people in spans(self.n_persons, max(cells // max(self.n_items, 1), 1)):
            starts = self.starts[people.start : people.stop + 1]
            if len(starts) == len(self.starts):
                yield self
            else:
                yield self._subset(people, slice(starts[0], starts[-1]), starts - starts[0])

    def take(
        self, persons: Mask | None = None, items: Mask | None = None, cells: Mask | None = None
    ) -> "Responses":
        """The marked people, items and cells. People and items left with nothing go too.

        The caller writes the ledger line, and `ratings` is not filtered.
        """
        if persons is not None:
            counts = self.answered[persons]
            starts = pointer(counts)
            # Indexing by position keeps a small sample of a large table cheap.
            chosen: Ints | Mask = (
                runs(self.starts[:-1][persons], counts)
                if starts[-1] < BLOCK
                else np.repeat(persons, self.answered)
            )
            subset = self._subset(persons, chosen, starts)
            return subset.take(None, items, None if cells is None else cells[chosen])
        if items is not None:
            cells = items[self.item] if cells is None else cells & items[self.item]
        subset = self
        if cells is not None and not cells.all():
            counts = np.concatenate(
                [
                    np.add.reduceat(cells[edge[0] : edge[-1]], edge[:-1] - edge[0], dtype=np.int64)
                    for people in spans(self.n_persons, 1 << 15)
                    for edge in [self.starts[people.start : people.stop + 1]]
                ]
            )
            subset = self._subset(counts > 0, cells, pointer(counts[counts > 0]))
        used = np.zeros(self.n_items, bool)
        used[subset.item] = True
        if used.all():
            return subset
        return replace(
            subset,
            items=self.items[used],
            item=renumber(used)[subset.item],
            item_covariates=self.item_covariates[used],
        )

    def only(self, items: Iterable[object]) -> "Responses":
        """These items as one scale, with the people who answered any of them."""
        named = Coded(np.arange(self.n_items), self.items).named(map(label_text, items), "item")
        scale, ratings = self.take(items=named), self.ratings
        if ratings is not None:
            ratings = ratings[ratings["item"].isin(scale.items)].reset_index(drop=True)
            facets = ratings.select_dtypes("category").items()
            ratings = ratings.assign(**{k: v.cat.remove_unused_categories() for k, v in facets})
        used = tally(scale.code, len(scale.values)) > 0
        if ratings is not None:
            used |= np.isin(scale.values, ratings["resp"])
        code, values = renumber(used)[scale.code], scale.values[used]
        return replace(scale, code=code, values=values, ratings=ratings, scales="one").noting(
            "People left out of N", self.n_persons - scale.n_persons, "No responses on this scale."
        )

    def noting(self, what: str, count: int, why: str, names: Any = ()) -> "Responses":
        """The same responses with a line added to the ledger."""
        return replace(self, ledger=self.ledger.add(what, count, why, names)) if count else self

    def varying(self) -> "Responses":
        """Without the items on which everyone has the same score."""
        constant = self.categories.sizes < 2
        if not constant.any():
            return self
        return self.take(items=~constant).noting(
            "Constant items left out",
            constant.sum(),
            "Everyone has the same score.",
            self.items[constant],
        )

    def complete(self) -> "Responses":
        """Only the people who answered every item."""
        whole = self.answered == self.n_items
        if whole.all():
            return self
        return self.take(persons=whole).noting(
            "People left out of sum-score statistics", (~whole).sum(), "They missed an item."
        )

    def _subset(
        self, people: slice | Mask, cells: slice | Mask | Ints, starts: Ints
    ) -> "Responses":
        covariates = self.person_covariates.iloc[people]
        return replace(
            self,
            persons=covariates.index,
            person_covariates=covariates,
            starts=starts,
            item=self.item[cells],
            code=self.code[cells],
            option=None if self.option is None else self.option[cells],
            rt=None if self.rt is None else self.rt[cells],
        )


def position(persons: pd.Index, person: object) -> int:
    """Where a person is, whether their id is given as text or as a number."""
    places = np.flatnonzero(as_text(persons) == label_text(person))
    if not len(places):
        raise DataError(f"Nobody with the id {listed([person])} has a response here.")
    return int(places[0])


def once_per_table(compute: Callable[[Table], T]) -> Callable[[Table], T]:
    """Keep a result for as long as its table lives. It must not refer back to the table."""
    results: WeakKeyDictionary[Table, T] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(responses: Table) -> T:
        if responses not in results:
            results[responses] = compute(responses)
        return results[responses]

    return remembered
