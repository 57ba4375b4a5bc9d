"""Download a table of the IRW into the cache, or update it to the latest release."""

import hashlib
import logging
import multiprocessing
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from filelock import FileLock, Timeout

from ...core.arrays import Progress
from ...core.errors import ItemLensError
from .. import settings
from ..analysis import RELEASE
from ..store import TableInfo
from . import cache, catalogue, errors, history, http, refresh
from .lookup import describe
from .redivis import RemoteTable
from .transfer import Transfer

_ANSWER_WITHIN = 2.0  # seconds for which a cached table waits to hear of a new release

_log = logging.getLogger(__name__)


def fetch(
    name: str, version: str = "", progress: Progress = None, *, patient: bool = False
) -> tuple[Path, str]:
    """The table's file and release. Whoever else wants it meanwhile waits for this download.

    If a release is cached and the latest is wanted, any failure opens the cached one, and so does
    any delay unless `patient`. The latest of a table that was renamed is its successor's.
    """
    cached = cache.find(name, version, stale=True)
    if cached and (RELEASE.fullmatch(version) or settings.current().offline):
        return cached
    is_gone = not (cached or RELEASE.fullmatch(version) or catalogue.entry(name).shard)
    if is_gone and (new := history.successor(name)):
        return cache.find(new.info.name, version) or fetch(new.info.name, version, progress)
    try:
        if cached:
            return _update(name, version, progress, patient)
        with _locked(name, progress, wait=True):
            return cache.find(name, version) or _cache_release(
                *describe(name, version), version, progress
            )
    except errors.NotFound:
        if not cached:
            raise
        cache.record_latest(name, cached[1], withdrawn=True)
        return cached
    except (ItemLensError, OSError) as error:
        if cached:
            _log.warning("Opened the cached %s@%s, which may be old. %s", name, cached[1], error)
            return cached
        if not isinstance(error, errors.NoNetwork):
            raise
        wanted = f"{name} {version}" if RELEASE.fullmatch(version) else name
        absent = f"No table named {wanted} is stored here.{refresh.suggestion(name)}"
        raise errors.NoNetwork(f"{absent} {error}") from None


def _update(name: str, version: str, progress: Progress, patient: bool) -> tuple[Path, str]:
    """Bring a cached table up to the latest release. After a failure, nobody asks for a while."""
    try:
        info, table = describe(name) if patient else _describe_promptly(name)
    except errors.WarehouseError:
        cache.postpone(None)
        raise
    try:
        with _locked(name, progress, wait=patient), http.patience(patient):
            return _cache_release(info, table, version, progress)
    except errors.WarehouseError:
        cache.postpone(name)
        raise


def _describe_promptly(name: str) -> tuple[TableInfo, RemoteTable]:
    """In a thread, since no timeout of requests covers a name look-up or a trickle of bytes."""
    # Unlike an executor's, this pool's thread does not delay the exit.
    with ThreadPool(1) as pool, http.patience(False):
        try:
            return pool.apply_async(copy_context().run, (describe, name)).get(_ANSWER_WITHIN)
        except multiprocessing.TimeoutError:
            raise errors.Unavailable("Redivis is slow to answer; `itemlens fetch` waits.") from None


@contextmanager
def _locked(name: str, progress: Progress, *, wait: bool) -> Iterator[None]:
    # Names share a fixed set of locks, so that links to made-up names leave no files behind.
    path = settings.folder("locks") / f"table-{zlib.crc32(name.lower().encode()) % 1024}"
    lock = FileLock(path)
    while not lock.is_locked:
        if progress:
            progress(0.0)
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            if not wait:
                raise errors.Unavailable("A newer release is being downloaded.") from None
    try:
        yield
    finally:
        lock.release()


def _cache_release(
    info: TableInfo, table: RemoteTable, version: str, progress: Progress
) -> tuple[Path, str]:
    path = cache.content_path(info.name, table.hash)
    if not path.exists():
        if table.rows > (limit := settings.current().max_rows):
            raise errors.TooLarge(
                f"{table.name} has {table.rows:,} rows, past the limit of {limit:,} "
                "(ITEMLENS_MAX_ROWS)."
            )
        digest = hashlib.sha256(f"{table.name} {table.hash}".encode()).hexdigest()[:32]
        Transfer(table, replace(info, digest=digest), path, progress).run()
        cache.trim(keep=path)
    cache.record_release(info.name, table.version, table.hash)
    if not RELEASE.fullmatch(version):
        cache.record_latest(info.name, table.version)
    return path, table.version
