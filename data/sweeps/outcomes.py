"""What became of one table in a sweep, stored so that it can be found without the table.

A long sweep evicts its early tables from the cache. Resuming must not download them again.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from ... import core
from ...core.ledger import Step
from .. import files, results, settings, tables
from ..analysis import RELEASE, Analysis, is_release
from ..irw import cache, errors
from ..store import TableInfo
from ..work.queue import NoRoom
from .preparing import Preparation, decide

PUBLIC = ("example", "irw")

_FAILURES = {
    errors.NotFound: "Not found",
    errors.NeedsToken: "Too large to download without a Redivis token",
    errors.BadToken: "The Redivis token was refused",
    errors.TooLarge: "Past this installation's limit on rows",
    errors.QuotaSpent: "The download allowance is used up",
    errors.WarehouseError: "The download failed",
    NoRoom: "Past this installation's limit on memory",
    core.ItemLensError: "The table could not be read",
    MemoryError: "Out of memory",
    Exception: "ItemLens failed on this table",
}


@dataclass(frozen=True)
class Outcome:
    """A comparison in brief, or else why there is none: a `reason` to group by, and its `detail`.

    `failed` marks a reason that may pass, so the table is tried again. `against` counts the items
    that run against the rest, and `content` names the table's rows whatever their release.
    `suspects` and `steps`, the ledger's major ones, belong beside the verdict. A table that was
    prepared has the outcomes of its `scales`, and one that `needs_preparing` was not.
    """

    info: TableInfo | None = None
    comparison: core.Comparison | None = None
    reason: str = ""
    detail: str = ""
    failed: bool = False
    against: int = 0
    content: str = ""
    suspects: tuple[core.Suspect, ...] = ()
    steps: tuple[Step, ...] = ()
    wave: str = ""
    preparation: Preparation = field(default_factory=Preparation)
    scales: tuple["Outcome", ...] = ()
    needs_preparing: bool = False

    @property
    def why(self) -> str:
        """The reason and its detail in one line."""
        repeats = self.detail.startswith(self.reason)
        return self.detail if repeats else f"{self.reason}. {self.detail}"

    def named(self, label: str) -> dict[str, "Outcome"]:
        """This outcome and its scales', under their names in the results."""
        return {label: self} | {f"{label}: {own.preparation.scale}": own for own in self.scales}

    def pin(self, analysis: Analysis) -> Analysis:
        """The analysis on the release that this outcome came from."""
        info = self.info
        return replace(analysis, table=info.name, version=info.version) if info else analysis


def finished(info: TableInfo, r: core.Responses, comparison: core.Comparison) -> Outcome:
    key = None if r.kind == "nominal" else core.judge_total(r).key
    return Outcome(
        info,
        core.in_brief(comparison),
        against=len(key.reverse) if key else 0,
        content=content(info),
        suspects=core.screen(r).suspects,
        steps=r.ledger.major.entries,
        wave=r.wave or "",
    )


def as_given(outcome: Outcome, analysis: Analysis, r: core.Responses) -> Outcome:
    """The outcome of a table that was not prepared. It serves any sweep if there was no need."""
    return replace(outcome, needs_preparing=decide(analysis, r) != [Preparation()])


def set_aside(error: BaseException, info: TableInfo | None = None) -> Outcome:
    """The outcome that an error stands for."""
    if isinstance(error, core.Unsuitable):
        reason = re.split(r"[;:]|\.(?: |$)", str(error))[0]
        return Outcome(
            info, reason=reason, detail=str(error), content=content(info) if info else ""
        )
    reason = next(words for kind, words in _FAILURES.items() if isinstance(error, kind))
    detail = str(error) if isinstance(error, core.ItemLensError) else type(error).__name__
    return Outcome(info, reason=reason, detail=detail, failed=True)


def save(analysis: Analysis, outcome: Outcome) -> None:
    """Keep the outcome of a public table. Those of uploads and files are never put here."""
    if outcome.info and outcome.info.origin in PUBLIC and not outcome.failed:
        plain, prepared = (_folder() / name for name in file_names(analysis, outcome.info.origin))
        changed = outcome.scales or outcome.preparation.reverse
        results.save(prepared if changed else plain, outcome)
        if not (changed or outcome.needs_preparing):
            prepared.unlink(missing_ok=True)  # it was of other rows


def last(analysis: Analysis, origin: str, prepare: bool = False) -> Outcome | None:
    """The outcome last stored under this name and these settings, whatever its release."""
    plain, prepared = (_folder() / name for name in file_names(analysis, origin))
    found = results.load(prepared, Outcome) if prepare else None
    found = found or results.load(plain, Outcome)
    return None if prepare and found and found.needs_preparing else found


def fits_release(outcome: Outcome, analysis: Analysis) -> bool:
    """Whether the analysis asks for the outcome's release, or for none in particular."""
    if outcome.info and outcome.info.origin == "example":  # an upgrade may change its rows
        return outcome.content == tables.info(outcome.info.name, "example").digest
    if not RELEASE.fullmatch(analysis.version):
        return True
    return outcome.info is not None and is_release(outcome.info.version, analysis.version)


def content(info: TableInfo) -> str:
    """A name for a table's rows. For the IRW it can be checked against Redivis with no download."""
    found = cache.find(info.name, info.version) if info.origin == "irw" else None
    return found[0].stem if found else info.digest


def file_names(analysis: Analysis, origin: str) -> list[str]:
    """For the table as it is given, and as a sweep prepares it."""
    unpinned = replace(analysis, table=analysis.table.lower(), version="")
    return [results.file_name(origin, unpinned.link, *more) for more in ([], ["prepared"])]


def stamp(names: Collection[str]) -> list[int]:
    """Changes whenever any process stores or drops one of these `file_names`."""
    found = files.statuses(map(_folder().joinpath, names))
    return [status.st_mtime_ns for status in found.values()]


def _folder() -> Path:
    return settings.folder("results") / "outcomes"  # so they are trimmed and cleared as results
