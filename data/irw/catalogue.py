"""The stored copy of the IRW's catalogue, in DuckDB."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import pandas as pd
import pyarrow as pa

from .. import files, settings, store
from ..store import TableInfo
from . import catalogue_files
from .catalogue_files import MAIN, OPTIONAL, SEPARATOR
from .errors import WarehouseError

T = TypeVar("T")

_NOT_SEARCHED = "terms, citation, doi, bibtex, notes"


class Change(NamedTuple):
    date: str
    irw_version: int  # the first to hold it; 0 if none is recorded
    text: str
    successors: list[str]


@dataclass(frozen=True)
class Entry:
    """What the catalogue says of a name. Only a table that ItemLens can open today has a `shard`.

    `kind` names any other part of the IRW that holds it. One that is `worded` may have item text.
    """

    info: TableInfo
    shard: str = ""
    kind: str = ""
    worded: bool = True
    changes: tuple[Change, ...] = ()


def path() -> Path:
    return settings.folder() / "catalogue.duckdb"


def save(texts: Mapping[str, bytes | None]) -> None:
    """Replace the stored catalogue. None stands for a file that failed: its last copy serves."""
    parsed = {MAIN: catalogue_files.parse(MAIN, texts[MAIN] or b"")}
    kept, whole = {}, True
    for name in filter(texts.__contains__, OPTIONAL):
        text = texts[name]
        if (frame := _parsed(name, text)) is None:
            whole, text = False, _stored(_file, name)
            frame = _parsed(name, text)
        if frame is not None:
            parsed[name], kept[name] = frame, text
    record = {"format": files.FORMAT, "whole": whole, "releases": catalogue_files.releases(parsed)}
    tables = {
        "catalogue": pa.Table.from_pandas(catalogue_files.join(parsed), preserve_index=False),
        "about": pa.table({"record": [json.dumps(record)]}),
        "files": pa.table(
            [list(kept), list(kept.values())],
            schema=pa.schema({"name": pa.string(), "text": pa.binary()}),
        ),
    }
    with files.publishing(path()) as draft, store.connect(draft, write=True) as connection:
        for name, table in tables.items():
            connection.from_arrow(table).create(name)
        connection.execute("CHECKPOINT")


def saved_at() -> float | None:
    """When the stored catalogue was fetched; None if there is none that can be read."""
    return _stored(lambda _, stamp: stamp) if _stored(_about) else None


def is_whole() -> bool:
    """Whether every file came at the last fetch."""
    return (_stored(_about) or {}).get("whole", False)


def releases() -> dict[str, list[tuple[str, int, str]]]:
    """As `catalogue_files.releases`."""
    return (_stored(_about) or {}).get("releases", {})


def rows() -> pd.DataFrame:
    """The tables that can be opened, indexed by lower-cased name. Shared: do not change it."""
    found = _stored(_rows)
    return pd.DataFrame(columns=["dataset"]) if found is None else found


def entry(name: str) -> Entry:
    """One with no more than the name, if the catalogue does not know it."""
    return _stored(_entry, name.lower()) or Entry(_info(name), worded=saved_at() is None)


def _parsed(name: str, text: bytes | None) -> pd.DataFrame | None:
    with suppress(WarehouseError):
        return catalogue_files.parse(name, text or b"")
    return None


def _stored(read: Callable[..., T], *args: str) -> T | None:
    """`read` is given the file and its time, by which it may keep its answer."""
    with suppress(FileNotFoundError, store.Damaged):
        return read(file := path(), file.stat().st_mtime, *args)
    return None


@lru_cache(maxsize=1)
def _about(file: Path, _stamp: float) -> dict[str, Any]:
    with store.connect(file) as connection:
        return {"whole": False} | files.parse_record(connection.sql("FROM about").fetchall()[0][0])


@lru_cache(maxsize=1)
def _rows(file: Path, _stamp: float) -> pd.DataFrame:
    query = f"SELECT * EXCLUDE ({_NOT_SEARCHED}) FROM catalogue WHERE dataset != ''"
    with store.connect(file) as connection:
        return connection.sql(query).to_arrow_table().to_pandas().set_index("key")


def _file(file: Path, _stamp: float, name: str) -> bytes | None:
    with store.connect(file) as connection:
        found = connection.sql("SELECT text FROM files WHERE name = ?", params=[name]).fetchall()
    return found[0][0] if found else None


@lru_cache(maxsize=256)
def _entry(file: Path, _stamp: float, key: str) -> Entry | None:
    with store.connect(file) as connection:
        found = connection.sql("FROM catalogue WHERE key = ?", params=[key]).to_arrow_table()
    if not found:
        return None
    [row] = found.to_pylist()
    licence = row["licence"].replace(SEPARATOR, ", ")
    info = _info(
        row["name"],
        **{name: row.get(name, "") for name in ("description", "citation", "doi", "bibtex", "via")},
        licence=f"{licence}: {row['terms']}" if row["terms"] else licence,
        notes=tuple(filter(None, row["notes"].split("\n"))),
    )
    changes = tuple(Change(*change) for change in json.loads(row.get("changes") or "[]"))
    return Entry(info, row["dataset"], row.get("kind", ""), row.get("worded", True), changes)


def _info(name: str, **known: Any) -> TableInfo:
    url = f"https://itemresponsewarehouse.org/tables/{quote(name.lower())}/"
    return TableInfo(
        name, "irw", name, "latest", source="Item Response Warehouse", url=url, **known
    )
