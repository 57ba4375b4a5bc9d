"""Downloaded tables on disk.

A table's folder holds one DuckDB file for each content hash, and for each release a small record
that names its hash. A new release that leaves the table unchanged therefore costs no download.
"""

import hashlib
import math
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...core.errors import DataError
from .. import files, settings, store
from ..analysis import RELEASE, check_table, is_release, split_release, tag_order
from ..store import TableInfo

LATEST_FOR = 3600  # seconds for which "latest" is not asked again
POSTPONED_FOR = 60  # the same, after it was asked in vain
TEXT_KEPT_FOR = 7 * 24 * 3600


@dataclass(frozen=True)
class Cached:
    info: TableInfo
    size: int
    used: float


def find(name: str, version: str, *, stale: bool = False) -> tuple[Path, str] | None:
    """The cached file and its release, if the table can be opened without the network.

    With `stale`, offline, or just after a failed update, the newest cached release is the latest.
    """
    if RELEASE.fullmatch(version):
        releases = [release for release in _releases(name) if is_release(release, version)]
    elif stale or settings.current().offline or _postponed(name):
        releases = _releases(name)
    else:
        latest = _latest(name)
        releases = [latest["version"]] if latest and _within(LATEST_FOR, latest) else []
    for release in releases:
        record = files.read_record(_record(name, release), hash=str)
        if record and (path := content_path(name, record["hash"])).exists():
            return path, release
    return None


def content_path(name: str, content_hash: str) -> Path:
    return _folder(name) / f"{hashlib.sha256(content_hash.encode()).hexdigest()[:16]}.duckdb"


def text_path(name: str) -> Path:
    return _folder(name) / "item_text.json"


def age(path: Path) -> float:
    """Seconds since the file was written; infinite if it is absent or the clock was set back."""
    with suppress(OSError):
        return seconds if (seconds := time.time() - path.stat().st_mtime) > -1 else math.inf
    return math.inf


def expire(text: Path) -> None:
    """Delete item text that has not been confirmed for a week, since it can be withdrawn."""
    if age(text) > TEXT_KEPT_FOR:
        with suppress(OSError):
            text.unlink()


def record_release(name: str, version: str, content_hash: str) -> None:
    files.write_record(_record(name, version), {"hash": content_hash})


def record_latest(name: str, version: str, *, withdrawn: bool = False) -> None:
    record = {"version": version, "checked": time.time(), "withdrawn": withdrawn}
    files.write_record(_folder(name) / "latest.json", record)


def is_withdrawn(name: str) -> bool:
    """Whether Redivis no longer had the table when the latest was last asked for."""
    return bool((_latest(name) or {}).get("withdrawn"))


def postpone(name: str | None) -> None:
    """Put off the next check for a new release of this table, or with None of every table."""
    with suppress(DataError):  # a store that cannot be written can still be read
        files.write_record(_postponement(name), {"checked": time.time()})


def trim(keep: Path) -> None:
    """Keep the cache under its cap. Uploads are in another folder, so they are never evicted."""
    files.trim(_files(), settings.current().cache_mb * settings.MEGABYTE, keep)
    for text in settings.folder("cache").glob("*/item_text.json"):
        expire(text)


def names() -> set[str]:
    """The lower-cased names of what is cached."""
    return {path.parent.name for path in _files()}


def contents() -> list[Cached]:
    """Every cached table under its newest release, the most recently used first."""
    found = []
    for path, status in files.statuses(_files()).items():
        if info := store.intact(path):
            for release in _releases(path.parent.name):
                if find(info.name, release) == (path, release):
                    info = replace(info, version=release)
                    break
            found.append(Cached(info, status.st_size, status.st_atime))
    return sorted(found, key=lambda cached: -cached.used)


def clear(name: str) -> None:
    """Forget every release of a table, or raise OSError."""
    with suppress(FileNotFoundError):
        shutil.rmtree(_folder(name))


def _postponed(name: str) -> bool:
    records = (files.read_record(_postponement(each), checked=float) for each in (None, name))
    return any(record and _within(POSTPONED_FOR, record) for record in records)


def _postponement(name: str | None) -> Path:
    return (_folder(name) if name else settings.folder()) / "postponed.json"


def _within(seconds: float, record: dict[str, Any]) -> bool:
    return 0 <= time.time() - record["checked"] < seconds  # the clock may have been set back


def _folder(name: str) -> Path:
    check_table(name, "")
    return settings.folder("cache") / name.lower()


def _files() -> list[Path]:
    return list(settings.folder("cache").glob("*/*.duckdb"))


def _latest(name: str) -> dict[str, Any] | None:
    return files.read_record(_folder(name) / "latest.json", version=str, checked=float)


def _record(name: str, release: str) -> Path:
    return _folder(name) / f"{release.replace(':', '@')}.json"  # Windows allows no colon


def _releases(name: str) -> list[str]:
    """Newest first. Tags count within a shard, and the table is now in that of its latest."""
    stems = (path.stem.replace("@", ":") for path in _folder(name).glob("*.json"))
    shard = split_release((_latest(name) or {}).get("version", ""))[0]

    def newness(release: str) -> tuple[bool, list[int], str]:
        return split_release(release)[0] in (shard, ""), tag_order(release), release

    return sorted(filter(RELEASE.fullmatch, stems), key=newness, reverse=True)
