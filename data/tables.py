"""Open any table by name: an example, a table of the IRW, an upload or a user's own file."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

import pandas as pd

from .. import core
from ..core.arrays import Progress
from . import examples, settings, store
from .analysis import Analysis, check_table
from .irw import cache, history, text
from .irw.errors import NotFound
from .store import ItemText, TableInfo

Part = TypeVar("Part")

_ATTEMPTS = 4
_PRIVATE = {
    "upload-": "This upload was not found. It may have been deleted.",
    "file-": "This file is no longer in the store. Give the command its path again.",
}


def info(name: str, version: str = "", progress: Progress = None) -> TableInfo:
    """Describe a table, downloading it first if need be. The result names the exact version."""
    table, version = _open(store.info, name, version, progress)
    table = replace(table, version=version)
    if table.origin == "irw":
        table = history.annotate(table, name)
        _warn_once(*table.notices)
    return table


def pin(analysis: Analysis, progress: Progress = None) -> Analysis:
    """The analysis with the table's exact name and version, so its link always opens these rows."""
    table = info(analysis.table, analysis.version, progress)
    return replace(analysis, table=table.name, version=table.version)


def is_ready(name: str, version: str = "", *, stale: bool = False) -> bool:
    """Whether `info` will answer without the network; with `stale`, whether it can if it must."""
    return not in_warehouse(name, version) or cache.find(name, version, stale=stale) is not None


def rows(
    name: str, version: str = "", progress: Progress = None, *, rt: bool = False
) -> pd.DataFrame:
    """The table as it was stored, every column a Categorical of text; and its `rt` if asked."""
    return _open(partial(store.read, rt=rt), name, version, progress)[0]


def item_text(table: TableInfo, wait: float = 0) -> ItemText:
    """The wording and labels. The IRW's are fetched meanwhile, and awaited for `wait` seconds."""
    return text.stored(table, wait) if table.origin == "irw" else table.item_text


def load(analysis: Analysis, progress: Progress = None) -> core.Responses:
    """The responses that the analysis picks out. `progress` follows a download, if there is one."""
    table = info(analysis.table, analysis.version, progress)
    frame = rows(table.name, table.version, progress, rt=True)
    responses = core.Responses.from_long(frame, **vars(analysis.choices))
    ledger = core.Ledger(table.steps) + responses.ledger
    return replace(responses, ledger=ledger, labels=table.item_text.values)


def private_path(name: str) -> Path:
    """Where an upload ("upload-...") or the copy of a command's file ("file-...") is kept."""
    check_table(name, "")
    root = settings.folder("uploads" if name.startswith("upload-") else "cache")
    return root / name / "table.duckdb"


def has_expired(path: Path) -> bool:
    """Whether this is an upload older than the host keeps them."""
    days = settings.current().upload_days
    is_upload = path.parent.name.startswith("upload-") or path.name.startswith("profiles-")
    return is_upload and days > 0 and time.time() - path.stat().st_mtime > days * 24 * 3600


def is_private(name: str) -> bool:
    """Whether this names an upload or the copy of a command's file."""
    return name.startswith(tuple(_PRIVATE))


def in_warehouse(name: str, version: str) -> bool:
    """Whether this names a table of the IRW, if anything."""
    check_table(name, version)
    if is_private(name):
        return False
    return version != "example" if version else name.lower() not in examples.every()


@lru_cache(maxsize=1024)
def _warn_once(*notices: str) -> None:
    for notice in notices:
        logging.getLogger(__name__).warning(notice)


def _open(
    read: Callable[[Path], Part], name: str, version: str, progress: Progress
) -> tuple[Part, str]:
    """Read from a table's file. If it is damaged or was just evicted, try to make it again."""
    for _ in range(_ATTEMPTS):
        path, release = _locate(name, version, progress)
        try:
            return read(path), release
        except FileNotFoundError:
            continue
        except store.Damaged:
            if name.startswith("upload-"):
                raise
            path.unlink(missing_ok=True)
    raise store.Damaged(f"{name} was lost each time it was stored. Is ITEMLENS_CACHE_MB too small?")


def _locate(name: str, version: str, progress: Progress) -> tuple[Path, str]:
    if in_warehouse(name, version):
        return cache.find(name, version) or _download(name, version, progress)
    for prefix, message in _PRIVATE.items():
        if name.startswith(prefix):
            if not (path := private_path(name)).exists() or has_expired(path):
                raise NotFound(message)
            return path, ""
    if name.lower() not in examples.every():
        raise NotFound(f"There is no example named {name}.")
    return examples.stored(name.lower()), "example"


def _download(name: str, version: str, progress: Progress) -> tuple[Path, str]:
    from .irw import download  # importing requests would slow every command's start

    return download.fetch(name, version, progress)
