"""A sweep before it runs: its tables, what is already stored, and what the rest will cost."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ... import core
from .. import comparisons, listing, tables
from ..analysis import Analysis
from . import outcomes
from .outcomes import Outcome

FLOORS = {"persons": 1_000, "items": 10}

_NOUNS = {"persons": "people", "items": "items"}
_BYTES_A_RESPONSE = 30
_TYPICAL = {"persons": 1_000, "items": 20, "responses": 20_000}  # for a table not in the catalogue
_WORK_A_RESPONSE = {"options": 3.0, "ordered": 3.0, "continuous": 0.0}  # a binary one is 1
_WORK_A_TABLE = 20_000


@dataclass(frozen=True)
class Sweep:
    """Analyses by the label that each has in the results.

    `floors` applies the study's FLOORS, and `prepare` finds each table's key and scales first.
    """

    tables: Mapping[str, Analysis]
    floors: bool = False
    prepare: bool = False

    def __post_init__(self) -> None:
        if any(len(analysis.models) == 1 for analysis in self.tables.values()):
            raise core.DataError("A comparison needs two or more different models.")


@dataclass(frozen=True)
class Plan:
    """`known`: outcomes that take no work to show. `work`: each table's cost, in no unit."""

    known: dict[str, Outcome]
    work: dict[str, float]
    downloads: int
    download_bytes: int
    may_change: bool  # whether any table follows the IRW's latest release


def of_listed(refs: Sequence[str], like: Analysis, floors: bool = False) -> Sweep:
    """A visitor's sweep: only tables that Browse lists, with the model settings of `like`."""
    listed = set(listing.current().tables["ref"].str.lower())
    named = {ref: Analysis.named(ref) for ref in refs}
    unlisted = [r for r, a in named.items() if not {r.lower(), a.table.lower()} & listed]
    if unlisted:
        raise core.DataError(f"No table on offer is named {core.errors.listed(unlisted)}.")
    chosen = {ref: replace(like, table=a.table, version=a.version) for ref, a in named.items()}
    return Sweep(chosen, floors, prepare=not like.preset)


def survey(sweep: Sweep) -> Plan:
    """Look over a sweep from the catalogue and the store alone, with no network request."""
    sizes = _sizes(sweep)
    known = {}
    for (label, analysis), size in zip(sweep.tables.items(), sizes.to_dict("records"), strict=True):
        stored = outcomes.last(comparisons.plain(analysis), origin(analysis), sweep.prepare)
        if sweep.floors and (short := _under_floors(size)):
            known[label] = short
        elif stored and outcomes.fits_release(stored, analysis):
            known[label] = stored
    here = {k: tables.is_ready(a.table, a.version, stale=True) for k, a in sweep.tables.items()}
    remote = np.array([not here[label] and label not in known for label in here], bool)
    sizes = sizes.fillna(_TYPICAL)
    drawn = (comparisons.DEFAULTS["persons"] / sizes["persons"].clip(lower=1)).clip(upper=1)
    weight = sizes["response"].map(_WORK_A_RESPONSE).fillna(1.0)
    work = _WORK_A_TABLE + sizes["responses"] * (drawn * weight + 0.02)
    return Plan(
        known,
        dict(zip(sweep.tables, work, strict=True)),
        int(remote.sum()),
        int(sizes["responses"][remote].sum() * _BYTES_A_RESPONSE),
        any(origin(a) == "irw" and a.version in ("", "latest") for a in sweep.tables.values()),
    )


def file_names(sweep: Sweep) -> list[str]:
    """Where the sweep's outcomes are stored, or will be."""
    each = (outcomes.file_names(comparisons.plain(a), origin(a)) for a in sweep.tables.values())
    return [name for names in each for name in names]


def with_floors(outcome: Outcome) -> Outcome:
    """The outcome, set aside if cleaning left its table under the floors."""
    if outcome.comparison is None:
        return outcome
    short = _under_floors({name: getattr(outcome.comparison, name) for name in FLOORS})
    return replace(short, info=outcome.info) if short else outcome


def origin(analysis: Analysis) -> str:
    """Where a table comes from, by its name alone: example, irw or private."""
    if tables.is_private(analysis.table):
        return "private"
    return "irw" if tables.in_warehouse(analysis.table, analysis.version) else "example"


def _under_floors(size: Mapping[str, float]) -> Outcome | None:
    for name, floor in FLOORS.items():
        if size[name] < floor:
            reason = f"Fewer than {floor:,} {_NOUNS[name]} (the study's floor)"
            return Outcome(reason=reason, detail=f"It has {size[name]:,.0f}.")
    return None


def _sizes(sweep: Sweep) -> pd.DataFrame:
    """A row for each table: persons, items, responses and response, missing where unknown."""
    listed = listing.current().tables
    keys = [listed["name"].str.lower(), listed["place"] == listing.EXAMPLE]
    wanted = [(a.table.lower(), origin(a) == "example") for a in sweep.tables.values()]
    sizes = listed.set_index(keys)[[*_TYPICAL, "response"]].reindex(wanted).reset_index(drop=True)
    for row, analysis in enumerate(sweep.tables.values()):
        if origin(analysis) == "private":
            with suppress(core.ItemLensError):  # the run will set it aside, with the reason
                info = tables.info(analysis.table)
                sizes.loc[row, list(_TYPICAL)] = info.persons, info.items, info.rows
    return sizes
