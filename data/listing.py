"""Every table a visitor may open, and the search over them. Uploads are never among them."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from . import examples, settings, store
from .irw import cache, catalogue
from .irw.catalogue_files import NOMINAL, SEPARATOR
from .store import TableInfo
from .tables import is_private

RANGES = ("persons", "items", "categories", "density")
FACETS = ("response", "subject", "sample", "language", "licence", "collection", "columns", "place")
ANY = (0.0, math.inf)
EXAMPLE, CACHED, REMOTE = ("example", "downloaded", "IRW")
SHOWN = (
    *("name", "description", "persons", "items", "response", "place"),
    *("categories", "density", "responses", "licence"),
)

_MOST_OPTIONS = 26  # distinct answers an item, on average; more are typed, not chosen
_TEXTS = ("name", "dataset", "description", "construct", *FACETS[1:-1])
_SIZES = ("persons", "items", "responses", "categories")
_FAMILY = r"(^|\|)(cov_|itemcov_|trial_|qmatrix)([^|]*)"
_STANDARD_COLUMNS = (
    *("text", "resp_raw", "rt", "date", "wave", "rater", "treat", "item_family"),
    *("cluster_id", "block_id", "cov_*", "itemcov_*", "trial_*", "qmatrix*"),
)


@dataclass(frozen=True)
class Filters:
    """`text`: words that must all be in the name, description or construct.

    `ranges`: lowest and highest, both included, for any of RANGES. `facets`: for any of
    FACETS, values of which a table needs one, except that it needs all the `columns` named.
    """

    text: str = ""
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    facets: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Listing:
    """The examples come first. A table's `ref` is NAME, or NAME@latest for an example's twin."""

    tables: pd.DataFrame

    def search(self, filters: Filters) -> pd.DataFrame:
        """The matching rows; those whose name holds the whole text come first."""
        tables, keep = self.tables, np.ones(len(self.tables), bool)
        words = _fold(pd.Series([filters.text[:200]], dtype="str"))[0].split()
        for word in words:
            keep &= self._text.str.contains(word, regex=False).to_numpy()
        for name, (low, high) in filters.ranges.items():
            if (low, high) != ANY:  # which lets through a table whose size is not known
                keep &= tables[name].between(low, high).to_numpy()
        for name, wanted in filters.facets.items():
            if wanted:
                codes, sets = self._facets[name]
                asked = {value.lower() for value in wanted}
                shared = np.array([len(asked & {value.lower() for value in own}) for own in sets])
                keep &= (shared >= (len(asked) if name == "columns" else 1))[codes]
        found = tables[keep]
        if not words:
            return found
        named = found["name"].str.lower().str.contains(filters.text.strip().lower(), regex=False)
        return pd.concat([found[named], found[~named]])

    @cached_property
    def options(self) -> dict[str, dict[str, int]]:
        """Each facet's values with how many tables have them, the commonest first."""
        options = {}
        for name, (codes, sets) in self._facets.items():
            counts: Counter[str] = Counter()
            for own, tables in zip(sets, np.bincount(codes).tolist(), strict=True):
                counts.update(dict.fromkeys(sorted(own), tables))
            options[name] = dict(counts.most_common())
        options["columns"] = {c: n for c, n in options["columns"].items() if c in _STANDARD_COLUMNS}
        return options

    @cached_property
    def _text(self) -> pd.Series:
        tables = self.tables
        return _fold(tables["name"] + " " + tables["description"] + " " + tables["construct"])

    @cached_property
    def _facets(self) -> dict[str, tuple[np.ndarray, list[set[str]]]]:
        """Few tables differ in a facet, so each distinct set of values is tested only once."""
        families = self.tables["columns"].str.replace(_FAMILY, r"\1\2\3|\2*", regex=True)
        tables = self.tables.assign(columns=families)
        coded = {name: pd.factorize(tables[name]) for name in FACETS}
        return {
            name: (codes, [set(text.split(SEPARATOR)) - {""} for text in texts])
            for name, (codes, texts) in coded.items()
        }


def current() -> Listing:
    """The examples and the IRW's tables as last fetched; offline, only those downloaded."""
    names = (name for name in cache.names() if not is_private(name))
    return _listing(settings.current(), catalogue.saved_at(), frozenset(names))


def describe(ref: str) -> TableInfo | None:
    """What is known about a listed table without opening it."""
    name, _, version = ref.partition("@")
    if not version and name in examples.every():
        return examples.every()[name].info
    entry = catalogue.entry(name)
    return entry.info if entry.shard else _downloaded(name)


def ordered(tables: pd.DataFrame, by: str) -> pd.DataFrame:
    """By one of SHOWN, from the largest if it starts with "-". What is not known comes last."""

    def key(column: pd.Series) -> pd.Series:
        return column if column.dtype.kind == "f" else _fold(column).mask(column == "")

    return tables.sort_values(by.lstrip("-"), ascending=by[0] != "-", kind="stable", key=key)


def for_display(tables: pd.DataFrame) -> pd.DataFrame:
    """The columns worth showing, with counts as whole numbers."""
    shown = (
        tables[list(SHOWN)].round(dict.fromkeys(_SIZES, 0)).astype(dict.fromkeys(_SIZES, "Int64"))
    )
    return shown.assign(licence=shown["licence"].str.replace(SEPARATOR, ", "))


def read_range(text: str) -> tuple[float, float]:
    """The two ends of 10..50, 1000.., ..5 or 2. Anything else is a ValueError."""
    low, dots, high = text.replace(",", "").partition("..")
    ends = float(low or 0), float((high if dots else low) or math.inf)
    if not 0 <= ends[0] <= ends[1]:
        raise ValueError(text)
    return ends


def write_range(ends: tuple[float, float]) -> str:
    return "..".join(
        "" if end == free else f"{end:.10g}" for end, free in zip(ends, ANY, strict=True)
    )


@lru_cache(maxsize=1)
def _listing(limits: settings.Settings, _stamp: float | None, cached: frozenset[str]) -> Listing:
    warehouse = catalogue.rows()
    warehouse = pd.concat([warehouse, _uncatalogued(cached.difference(warehouse.index))])
    warehouse["place"] = np.where(warehouse.index.isin(cached), CACHED, REMOTE)
    if limits.offline:
        warehouse = warehouse[warehouse["place"] == CACHED]
    warehouse = warehouse.sort_index().sort_values("place", ascending=False, kind="stable")
    tables = pd.concat([_examples(), warehouse]).reindex(columns=[*_TEXTS, *_SIZES, "place"])
    tables = tables.astype(dict.fromkeys(_TEXTS, "str") | dict.fromkeys(_SIZES, float))
    tables = tables.fillna(dict.fromkeys(_TEXTS, ""))
    twin = tables.index.isin(list(examples.every())) & (tables["place"] != EXAMPLE)
    tables["ref"] = tables["name"].where(~twin, tables["name"] + "@latest")
    tables["density"] = tables["responses"] / (tables["persons"] * tables["items"])
    tables["response"] = _response_type(tables)
    return Listing(tables.reset_index(drop=True))


def _examples() -> pd.DataFrame:
    rows = {
        name: _row(example.info)
        | {"description": f"{example.info.title}. {example.info.description}", "place": EXAMPLE}
        | {"construct": example.good_for, "subject": example.subject}
        | {"responses": example.responses, "categories": example.categories}
        for name, example in examples.every().items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def _uncatalogued(names: frozenset[str]) -> pd.DataFrame:
    """Downloaded tables that the catalogue has dropped, or all of them if there is none."""
    rows = {name: _row(info) for name in names if (info := _downloaded(name))}
    return pd.DataFrame.from_dict(rows, orient="index")


def _downloaded(name: str) -> TableInfo | None:
    found = cache.find(name, "", stale=True)
    return found and store.intact(found[0])


def _row(info: TableInfo) -> dict[str, object]:
    kept = ("name", "description", "licence", "persons", "items")
    return {name: getattr(info, name) for name in kept} | {"columns": SEPARATOR.join(info.columns)}


def _response_type(tables: pd.DataFrame) -> np.ndarray:
    categories = tables["categories"]
    nominal = tables["name"].str.lower().str.endswith("_nom") | (tables["dataset"] == NOMINAL)
    types = {
        "free text": nominal & (categories > _MOST_OPTIONS * tables["items"]),
        "options": nominal,
        "binary": categories <= 2,
        "ordered": categories < 12,
        "continuous": categories >= 12,
    }
    return np.select(list(types.values()), list(types), default="")


def _fold(text: pd.Series) -> pd.Series:
    """Lower case without accents, so that "avila" finds "Ávila"."""
    return text.str.normalize("NFKD").str.replace("[\u0300-\u036f]", "", regex=True).str.lower()
