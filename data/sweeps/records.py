"""The record of a sweep: versions, settings and seeds, from which the command repeats it."""

import hashlib
import json
import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy

from ...core.errors import DataError
from .. import files, results, settings, sources, tables
from ..analysis import Analysis, query_of
from ..version import __version__
from . import plan
from .outcomes import Outcome
from .plan import Sweep

_SOFTWARE = {"python": platform.python_version(), "itemlens": __version__} | {
    package.__name__: package.__version__ for package in (np, scipy, pd)
}
_AS_RUN = ("models", "preset", "draws", "folds", "holdout", "predict", "block", "seed")
_time = itemgetter(1)
_MOST_LISTED = 50
_FROM_PAGE = "page"  # a folder of its own, since only the latest of those are kept


@dataclass(frozen=True)
class Record:
    """A sweep with its tables pinned, the digests of their rows, and the results version.

    `set_aside` has the tables that were, failures included. Version 0.1 wrote a digest of its
    source as `engine`, and prepared no table.
    """

    sweep: Sweep
    digests: dict[str, str]
    engine: int | str
    made: str
    set_aside: dict[str, Outcome]
    finished: bool
    as_run: dict[str, tuple[tuple[str, ...], int]]  # each table's models and draws


def write(sweep: Sweep, outcomes: Mapping[str, Outcome]) -> str:
    """The record as JSON. A table's `link` is its Analysis, which is all that a repeat reads."""
    record = {
        "format": files.FORMAT,
        "made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "engine": results.VERSION,
        "software": _SOFTWARE,
        "floors": sweep.floors,
        "prepare": sweep.prepare,
        "finished": outcomes.keys() >= sweep.tables.keys(),
        "tables": [_entry(label, a, outcomes.get(label)) for label, a in sweep.tables.items()],
    }
    return json.dumps(record, indent=1) + "\n"


def read(path: Path) -> Record:
    try:
        record = files.parse_record(path.read_bytes())
        entries = {str(entry["label"]): entry for entry in record["tables"]}
        analyses = {label: Analysis.from_query(query_of(e["link"])) for label, e in entries.items()}
        digests = {label: entry.get("digest", "") for label, entry in entries.items()}
        sweep = Sweep(analyses, bool(record["floors"]), bool(record.get("prepare")))
        aside = {
            label: Outcome(reason=str(entry["set_aside"]), detail=str(entry.get("detail", "")))
            for label, entry in entries.items()
            if "set_aside" in entry
        }
        finished = all("as_run" in entry or "set_aside" in entry for entry in entries.values())
        as_run = {
            label: (tuple(entry["as_run"]["models"]), entry["as_run"]["draws"])
            for label, entry in entries.items()
            if "as_run" in entry
        }
        return Record(sweep, digests, record["engine"], record["made"], aside, finished, as_run)
    except OSError as error:
        raise DataError(f"{path.name} could not be read: {error.strerror}.") from error
    except DataError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DataError(f"{path.name} is not the record of a sweep, or is damaged.") from error


def reopened(record: Record) -> Record:
    """The record, with each file that has left the store read again from its recorded path.

    Another version's default ladder may differ, so then the models and draws are those that ran.
    """
    analyses = dict(record.sweep.tables)
    for label, analysis in analyses.items():
        if record.engine != results.VERSION and (ran := record.as_run.get(label)):
            analyses[label] = analysis = replace(analysis, models=ran[0], draws=ran[1])
        if analysis.table.startswith("file-") and not tables.private_path(analysis.table).exists():
            with suppress(DataError):  # the run sets it aside as not found
                analyses[label] = replace(analysis, table=sources.resolve(label).table)
    return replace(record, sweep=replace(record.sweep, tables=analyses))


def post(
    sweep: Sweep, outcomes: Mapping[str, Outcome], from_page: bool = False, name: str | None = None
) -> str | None:
    """List a sweep on the Across tables page, without its uploads and files. Returns its name."""
    public = {label: a for label, a in sweep.tables.items() if plan.origin(a) != "private"}
    if not public:
        return None
    sweep, folder = replace(sweep, tables=public), settings.folder("sweeps")
    name = name or name_of(sweep)
    path = (folder / _FROM_PAGE if from_page else folder) / f"{name}.json"
    with suppress(DataError), files.publishing(path) as draft:
        draft.write_text(write(sweep, outcomes), encoding="utf-8")
    for old in list(_newest_first(folder.glob(f"{_FROM_PAGE}/*.json")))[_MOST_LISTED:]:
        old.unlink(missing_ok=True)
    return name


def name_of(sweep: Sweep) -> str:
    """The same for the same tables and settings, in any order."""
    links = sorted(analysis.link for analysis in sweep.tables.values())
    spelling = json.dumps([sweep.floors, links, *["prepare"] * sweep.prepare])
    return hashlib.sha256(spelling.encode()).hexdigest()[:12]


def posted() -> dict[Path, int]:
    """The latest record of each of the latest sweeps, newest first, and when it was written."""
    folder, latest = settings.folder("sweeps"), dict[str, tuple[Path, int]]()
    for place in (folder, folder / _FROM_PAGE):
        for path, time in list(_newest_first(place.glob("*.json")).items())[:_MOST_LISTED]:
            latest[path.stem] = max(latest.get(path.stem, (path, time)), (path, time), key=_time)
    return dict(sorted(latest.values(), key=_time, reverse=True))


def _newest_first(paths: Iterable[Path]) -> dict[Path, int]:
    times = {path: status.st_mtime_ns for path, status in files.statuses(paths).items()}
    return dict(sorted(times.items(), key=_time, reverse=True))


def _entry(label: str, analysis: Analysis, outcome: Outcome | None) -> dict[str, Any]:
    entry: dict[str, Any] = {"label": label, "link": analysis.link}
    if outcome and outcome.info:
        entry |= {"link": outcome.pin(analysis).link, "digest": outcome.content}
    if outcome and outcome.comparison:
        entry["as_run"] = {name: getattr(outcome.comparison, name) for name in _AS_RUN}
    elif outcome:
        entry |= {"set_aside": outcome.reason, "detail": outcome.detail}
    if outcome and (outcome.preparation.reverse or outcome.scales):
        scales = {own.preparation.scale: own.preparation.items for own in outcome.scales}
        entry["prepared"] = {"reverse": outcome.preparation.reverse, "scales": scales}
    return entry
