"""Visitors' uploads: reachable only by an unguessable name, and deletable only by their owner.

An upload is a folder with its table, its results, and a record whose name holds a hash of the
owner's secret. The folder appears and disappears in one rename, so a kill leaves all or nothing.
"""

import hashlib
import hmac
import os
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ...core import Choices, DataError
from .. import files, settings, store, tables
from ..analysis import Analysis
from .draft import Draft

# Left free on the disk, so that uploads cannot stop the rest of the app from writing.
_HEADROOM = 200 * settings.MEGABYTE
_NO_ROOM = "There is no room on this server for another upload. Earlier uploads are unharmed."


@dataclass(frozen=True)
class Upload:
    """`analysis` has the key, missing codes and rule for blanks that the uploader gave."""

    title: str
    analysis: Analysis
    saved: float
    fingerprint: str | None = None


def new_owner() -> str:
    return secrets.token_hex(16)


def save(draft: Draft, title: str, owner: str) -> Analysis:
    """Store an upload for good, or raise a DataError and leave nothing of it.

    Saving the same draft again gives the same upload, so a double click leaves no second copy.
    """
    analysis = Analysis(f"upload-{secrets.token_hex(16)}", choices=draft.choices)
    Analysis.from_query(analysis.to_query())  # refuses a key too long for any link
    table = tables.private_path(analysis.table)
    # Keyed by the owner's secret, so that the record says nothing about the ignored columns.
    content = draft.digest() + ascii(title).encode()
    fingerprint = hmac.digest(owner.encode(), content, "sha256").hex()
    remove_expired()
    try:
        if earlier := _saved_before(fingerprint, owner):
            return earlier
        check_room(0)
        with files.workspace() as work:
            folder = work / "upload"
            draft.build(folder / table.name, store.TableInfo(analysis.table, "upload", title))
            record = {"title": title, "query": analysis.to_query(), "saved": time.time()}
            files.write_record(folder / _record_name(owner), record | {"fingerprint": fingerprint})
            _flush(folder)
            with FileLock(settings.folder("uploads") / "lock"):
                if earlier := _saved_before(fingerprint, owner):
                    return earlier
                check_room((folder / table.name).stat().st_size)
                folder.rename(table.parent)
            _flush(table.parent.parent)
    except OSError as error:
        raise DataError(f"The upload could not be saved: {error.strerror}.") from error
    return analysis


def owned(owner: str) -> list[Upload]:
    """The owner's uploads, newest first. Nothing lists anyone else's."""
    records = settings.folder("uploads").glob(f"upload-*/{_record_name(owner)}")
    return sorted(filter(None, map(_read, records)), key=lambda upload: -upload.saved)


def delete(name: str, owner: str) -> None:
    """Remove an upload and its results."""
    folder = tables.private_path(name).parent
    if not (folder / _record_name(owner)).exists():
        raise DataError("Only the person who uploaded a table can delete it.")
    _remove(folder)


def remove_expired() -> None:
    """Remove the uploads past the host's time limit, and what a kill left of a deletion."""
    root = settings.folder("uploads")
    for table in root.glob("upload-*/table.duckdb"):
        with suppress(FileNotFoundError):
            if tables.has_expired(table):
                _remove(table.parent)
    for profiles in root.glob("profiles-*.json"):
        with suppress(FileNotFoundError):
            if tables.has_expired(profiles):
                profiles.unlink()
    for folder in root.glob("deleted-*"):
        shutil.rmtree(folder, ignore_errors=True)


def _remove(folder: Path) -> None:
    # Renaming in place needs no free space, so a full disk can always be emptied.
    deleted = folder.with_name(f"deleted-{secrets.token_hex(8)}")
    with suppress(FileNotFoundError):
        folder.rename(deleted)
    shutil.rmtree(deleted, ignore_errors=True)
    store.forget()


def check_room(size: int) -> None:
    """Refuse so many more bytes of uploads if the host's limit or the disk would not hold them."""
    root = settings.folder("uploads")
    kept = files.statuses([*root.glob("upload-*/table.duckdb"), *root.glob("**/profiles-*.json")])
    size += sum(status.st_size for status in kept.values())
    limit = settings.current().uploads_gb * 1000 * settings.MEGABYTE
    if size >= limit or shutil.disk_usage(root).free < _HEADROOM:
        raise DataError(_NO_ROOM)


def _record_name(owner: str) -> str:
    return f"owner-{hashlib.sha256(owner.encode()).hexdigest()}.json"


def _saved_before(fingerprint: str, owner: str) -> Analysis | None:
    """The owner's intact upload of the same draft, whose time to expiry then starts again."""
    for upload in owned(owner):
        table = tables.private_path(upload.analysis.table)
        if upload.fingerprint == fingerprint and store.intact(table):
            with suppress(FileNotFoundError):
                os.utime(table)
                return upload.analysis
    return None


def _read(path: Path) -> Upload | None:
    """An upload by its owner's record or, if that is damaged, by what its table says."""
    with suppress(DataError, TypeError, AttributeError):
        if record := files.read_record(path, title=str, query=dict, saved=float):
            analysis = Analysis.from_query(record["query"])
            if analysis.table == path.parent.name:
                return Upload(record["title"], analysis, record["saved"], record.get("fingerprint"))
    title, choices = "An upload that cannot be read", Choices()
    with suppress(DataError, FileNotFoundError):
        info = store.info(tables.private_path(path.parent.name))
        title, choices = info.title, info.choices
    with suppress(FileNotFoundError):
        return Upload(title, Analysis(path.parent.name, choices=choices), path.stat().st_mtime)
    return None


def _flush(folder: Path) -> None:
    """Make a folder's entries survive a power cut. Windows cannot, and need not."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
