"""Atomic writes, versioned JSON records, and eviction of the least recently used files."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import pandas as pd
from filelock import FileLock, Timeout

from ..core.errors import DataError
from . import settings

FORMAT = 1

_schema = cache(get_type_hints)


class NewerFormat(DataError):
    """A file that a later release wrote."""


@contextmanager
def workspace() -> Iterator[Path]:
    """A private folder on the store's disk, removed afterwards, or later if the process is killed.

    A lock, which the system frees when its holder dies, tells live folders from abandoned ones.
    An OSError in the block, such as a full disk, becomes a DataError.
    """
    root = settings.folder("work")
    try:
        with FileLock(root / "lock"):
            _remove_abandoned(root)
            folder = Path(tempfile.mkdtemp(dir=root))
            in_use = FileLock(folder / "lock", thread_local=False)
            in_use.acquire()
        try:
            yield folder
        finally:
            with FileLock(root / "lock"):
                in_use.release()
                shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        reason = error.strerror or "the disk refused"
        raise DataError(f"The store could not be written: {reason}.") from error


def _remove_abandoned(root: Path) -> None:
    for folder in filter(Path.is_dir, root.iterdir()):
        with suppress(Timeout):
            with FileLock(folder / "lock", timeout=0):
                pass
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def publishing(path: Path) -> Iterator[Path]:
    """Yield a name to write to. If the block succeeds, that file becomes `path` in one step.

    Only the last folder of `path` is made, so nothing revives a folder that was deleted meanwhile.
    """
    with workspace() as folder:
        draft = folder / f"draft{path.suffix}"
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        path.parent.mkdir(exist_ok=True)
        draft.replace(path)


def write_record(path: Path, record: dict[str, Any]) -> None:
    """Publish a small JSON file that carries the format version."""
    with publishing(path) as draft:
        draft.write_text(json.dumps({"format": FORMAT, **record}), encoding="utf-8")


def read_record(path: Path, **fields: type) -> dict[str, Any] | None:
    """What `write_record` wrote; None if it is absent, damaged, or without `fields` of these types.

    A record of a newer format is not damaged, and raises `NewerFormat`.
    """
    try:
        record = parse_record(path.read_bytes())
    except NewerFormat:
        raise
    except (OSError, ValueError):
        return None
    whole = all(isinstance(record.get(name), kind) for name, kind in fields.items())
    return record if whole else None


def parse_record(text: str | bytes, newest: int = FORMAT) -> dict[str, Any]:
    """A stored JSON object without its format number. Damage raises a plain ValueError."""
    match json.loads(text):
        case {"format": int(found), **record} if 0 < found <= newest:
            return {str(name): value for name, value in record.items()}
        case {"format": int(found)} if found > newest:
            raise NewerFormat(
                f"A stored file has format {found}, and this ItemLens reads format {newest}. "
                "Upgrade ItemLens, or set ITEMLENS_HOME to another folder."
            )
    raise ValueError("not a record")


def decode(value: Any, kind: Any, frame: Callable[[str], pd.DataFrame] | None = None) -> Any:
    """JSON's `value` as the annotation `kind` has it. `frame` reads a DataFrame by its name.

    A field that a dataclass has lost since is ignored, and one that it has gained is its default.
    """
    origin, parts = get_origin(kind), get_args(kind)
    if value is None:
        return None
    if origin in (Union, UnionType):
        return decode(value, parts[0], frame)
    if origin is tuple and isinstance(value, list):
        kinds = parts[:1] * len(value) if parts[-1] is ... else parts
        return tuple(decode(part, own, frame) for part, own in zip(value, kinds, strict=False))
    if origin is dict:
        return {name: decode(part, parts[1], frame) for name, part in value.items()}
    if kind is pd.DataFrame and frame:
        return frame(value)
    if isinstance(kind, type) and is_dataclass(kind):
        schema = _schema(kind)
        return kind(**{k: decode(value[k], schema[k], frame) for k in schema.keys() & value})
    return value


def statuses(paths: Iterable[Path]) -> dict[Path, os.stat_result]:
    """Of those that are still there: another process may delete any of them meanwhile."""
    found = {}
    for path in paths:
        with suppress(FileNotFoundError):
            found[path] = path.stat()
    return found


def mark_used(path: Path) -> None:
    """Record a use in the access time, which many systems do not keep up themselves."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))


def trim(paths: Iterable[Path], limit: int, keep: Path | None = None) -> None:
    """Delete the least recently used of `paths`, other than `keep`, until `limit` bytes remain."""
    found = [(status.st_atime_ns, status.st_size, p) for p, status in statuses(paths).items()]
    excess = sum(size for _, size, _ in found) - limit
    for _, size, path in sorted(found):
        if excess > 0 and path != keep:
            with suppress(OSError):  # Windows cannot delete a file that is being read
                path.unlink()
            excess -= size
