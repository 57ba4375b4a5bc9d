"""One immutable DuckDB file per table version.

A file holds `cells` (a column of integer codes per column of the table, -1 for a blank), `labels`
(the text behind each code) and `about` (the TableInfo and format version, as JSON). Response times
can be as many as the rows, so `cells.rt` holds them as numbers (and `rt_text` any that is not one),
and is read only on request.

Format 1 had no `rt`, `item_order`, `non_items` or `choices`.
"""

import hashlib
import json
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection

from ..core.arrays import Progress
from ..core.errors import DataError
from ..core.ledger import Step
from ..core.prepare.choices import Choices
from ..core.prepare.columns import NO_VALUE, encode
from . import files
from .analysis import Analysis
from .coding import LabelCoder, Malformed, Source, coded_stretches, open_source

FORMAT = 2
_TIMES = f"""* EXCLUDE (typed), try_cast(typed AS DOUBLE) AS rt,
    CASE WHEN rt IS NULL AND typed NOT IN {NO_VALUE} THEN typed END"""
_ROW_NUMBERS = "_unnamed_var"  # as Redivis names the column that R writes
_MOST_DESCRIBED = 1024
_KEPT_CELLS, _KEPT_BYTES = 2_000_000, 5_000_000  # the most in a small table

# Opening a file takes DuckDB some 15 ms, which is most of a small table's load. So what it holds
# is remembered, by its path, inode and time: every description, and the last small tables' rows.
Identity = tuple[Path, int, int]
_described: dict[Identity, "TableInfo"] = {}
_kept: deque[tuple[Identity, pd.DataFrame]] = deque(maxlen=2)


@dataclass(frozen=True)
class ItemText:
    """`items` maps an item to its wording, and `values` maps it to a label for each value.

    A value is spelled as the table stores it: the option chosen if the table has a column of
    those, and otherwise `resp`. `terms` must be shown wherever any of this is. All is plain text.
    """

    items: dict[str, str] = field(default_factory=dict)
    values: dict[str, dict[str, str]] = field(default_factory=dict)
    terms: str = ""

    def __bool__(self) -> bool:
        return bool(self.items or self.values)


@dataclass(frozen=True)
class TableInfo:
    """What a table is and where it came from. The store fills in the last five fields.

    `notes` are the publisher's remarks, and `steps` what reading the file changed: they open the
    ledger. `item_order` is the order of a wide file's columns, which a key without names follows;
    where it is empty, a key follows the items' names. `non_items` are that file's other columns.
    `via` credits the collection through which the IRW found it. `irw_version` (0 if unknown) and
    `notices`, of corrections and withdrawals, follow today's catalogue and are not stored.
    `item_text` is a file's own; `tables.item_text` gives that of any table.
    `choices` are those that a file was read with. `persons` and `items` count labels and `rows`
    counts rows, answered or not.
    """

    name: str
    origin: Literal["example", "irw", "upload", "file"]
    title: str
    version: str = ""
    description: str = ""
    source: str = ""
    citation: str = ""
    doi: str = ""
    url: str = ""
    licence: str = ""
    bibtex: str = ""
    via: str = ""
    irw_version: int = 0
    notices: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    item_order: tuple[str, ...] = ()
    non_items: tuple[str, ...] = ()
    choices: Choices = field(default_factory=Choices)
    item_text: ItemText = field(default_factory=ItemText, hash=False)
    digest: str = ""
    rows: int = 0
    persons: int = 0
    items: int = 0
    columns: tuple[str, ...] = ()


class Damaged(DataError):
    """A stored file that DuckDB cannot read or write."""


@contextmanager
def connect(path: Path, *, write: bool = False) -> Iterator[Connection]:
    """A connection that keeps to a memory budget and never fetches an extension."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": "256MB" if write else "128MB",
        "threads": 2,
        "autoinstall_known_extensions": False,
    }
    if write:
        config["default_block_size"] = 65_536  # the smallest at which codes are compressed
        # The oldest DuckDB allowed. By default a newer one writes files that this one cannot read.
        config["storage_compatibility_version"] = "v2.0.0"
    try:
        with duckdb.connect(path, read_only=not write, config=config) as connection:
            yield connection
    except duckdb.Error as error:
        problem = "written. The disk may be full" if write else "read. It is damaged or was removed"
        raise Damaged(f"A file in the store could not be {problem}.") from error


def build(
    path: Path,
    source: Source,
    info: TableInfo,
    *,
    expected_rows: int | None = None,
    progress: Progress = None,
    check: Callable[[dict[str, LabelCoder], Callable[[], bool]], None] | None = None,
) -> TableInfo:
    """Store a long table at `path`, every label as text, in one pass and bounded memory.

    A Path is a clean UTF-8 CSV, gzipped or not. Nothing appears at `path` unless the whole source
    was read and had `expected_rows` rows. `progress` is called only if those are given. `check`
    sees each column's labels, can ask whether anyone has two rows for an item, and may refuse the
    table by raising.
    """
    with files.publishing(path) as draft, connect(draft, write=True) as connection:
        rows = 0
        try:
            reader = open_source(source)
            names = [name for name in reader.schema.names if name != _ROW_NUMBERS]
            columns = [LabelCoder(name) for name in names if name != "rt"]
            for rows in _write_cells(connection, reader, columns):
                if progress and expected_rows:
                    progress(min(rows / expected_rows, 1.0))
        except (pa.ArrowException, OSError) as error:
            raise Malformed(f"The table could not be read: {error}") from error
        if expected_rows not in (None, rows):
            raise Malformed(f"The table should have {expected_rows:,} rows, and has {rows:,}.")
        if check:
            check({c.name: c for c in columns}, lambda: _has_repeats(connection, columns, rows))
        _write_labels(connection, columns)
        sizes = {column.name: len(column.labels) for column in columns}
        info = replace(
            info,
            digest=_digest(info, columns),
            rows=rows,
            persons=sizes["id"],
            items=sizes["item"],
            columns=tuple(names),
        )
        about = pa.table({"record": [json.dumps({"format": FORMAT, **asdict(info)})]})
        connection.from_arrow(about).create("about")
        connection.execute("CHECKPOINT")
        frames = [_read_rows(connection, info, rt=True)] if _is_small(info, draft) else []
    pa.default_memory_pool().release_unused()
    with suppress(FileNotFoundError):  # it may have been evicted already
        _described[identity := _identity(path)] = info
        _kept.extend((identity, frame) for frame in frames)
    return info


def info(path: Path) -> TableInfo:
    """The description of a stored table."""
    if about := _described.get(identity := _identity(path)):
        return about
    with connect(path) as connection:
        [(record,)] = connection.sql("SELECT record FROM about").fetchall()
        about = files.decode(files.parse_record(record, FORMAT), TableInfo)
        if about.origin == "upload" and json.loads(record)["format"] == 1:
            order = _column_order(connection, about)
            about = replace(about, item_order=order, choices=_owners_choices(path.parent))
    _described[identity] = about
    return about


def intact(path: Path) -> TableInfo | None:
    """`info`, or None if the file is absent or damaged."""
    with suppress(FileNotFoundError, Damaged):
        return info(path)
    return None


def forget() -> None:
    """Let go of the descriptions and rows in memory, as when an upload is deleted."""
    _described.clear()
    _kept.clear()


def _identity(path: Path) -> Identity:
    if len(_described) > _MOST_DESCRIBED:
        _described.clear()
    status = path.stat()
    return path, status.st_ino, status.st_mtime_ns


def read(path: Path, *, rt: bool = False) -> pd.DataFrame:
    """A stored table as a long frame of Categoricals, a few bytes a row; and its `rt` if asked."""
    about, identity = info(path), _identity(path)
    if (frame := dict(_kept.copy()).get(identity)) is None:
        small = _is_small(about, path)
        with connect(path) as connection:
            frame = _read_rows(connection, about, rt or small)
        if small:
            _kept.append((identity, frame))
    files.mark_used(path)
    return frame.drop(columns=[] if rt else ["rt"], errors="ignore")  # a copy, if it is written to


def _is_small(about: TableInfo, path: Path) -> bool:
    return about.rows * len(about.columns) <= _KEPT_CELLS and path.stat().st_size <= _KEPT_BYTES


def _read_rows(connection: Connection, about: TableInfo, rt: bool) -> pd.DataFrame:
    frame: dict[str, Any] = {}
    for place, name in enumerate(_coded(about)):
        # In the order that core wants, so that it need not copy the rows to recode them.
        text = pd.Series(_read_labels(connection, place), dtype="str")
        ordered = encode(text)
        codes = _read_codes(connection, place, about.rows, np.insert(ordered.codes, len(text), -1))
        frame[name] = pd.Categorical.from_codes(codes, ordered.labels, validate=False)
    if rt and "rt" in about.columns:
        frame["rt"] = _read_times(connection)
    return pd.DataFrame(frame, copy=False)


def labels(path: Path, column: str) -> pa.ChunkedArray:
    """A column's distinct values, in order of appearance."""
    place = _coded(info(path)).index(column)
    with connect(path) as connection:
        return _read_labels(connection, place)


def _coded(about: TableInfo) -> list[str]:
    return [name for name in about.columns if name != "rt"]


def _read_labels(connection: Connection, place: int) -> pa.ChunkedArray:
    """By code: like the cells, they come back in the order that they were written."""
    query = f"SELECT label FROM labels WHERE place = {place}"
    return connection.sql(query).to_arrow_table()["label"]


def _owners_choices(folder: Path) -> Choices:
    """Format 1 kept an upload's first choices only in its owner's record."""
    for path in folder.glob("owner-*.json"):
        with suppress(DataError, TypeError, AttributeError):
            if record := files.read_record(path, query=dict):
                return Analysis.from_query(record["query"]).choices
    return Choices()


def _column_order(connection: Connection, about: TableInfo) -> tuple[str, ...]:
    """Format 1 shows a wide file's order by its rows, which cycle through the items."""
    place = about.columns.index("item")
    query = f"SELECT bool_and(c{place} = rowid % {about.items}) FROM cells"
    [(cycles,)] = connection.sql(query).fetchall()
    return tuple(_read_labels(connection, place).to_pylist()) if cycles else ()


def _read_codes(connection: Connection, place: int, rows: int, recoding: np.ndarray) -> np.ndarray:
    codes = np.empty(rows, np.min_scalar_type(-len(recoding) - 1))  # the type pandas would choose
    start = 0
    for batch in connection.sql(f"SELECT c{place} FROM cells").to_arrow_reader(1 << 20):
        codes[start : start + len(batch)] = recoding[batch.column(0).to_numpy()]
        start += len(batch)
    return codes


def _read_times(connection: Connection) -> pd.Series:
    """Numbers, unless some were typed otherwise, as "1:05" is."""
    [(typed,)] = connection.sql("SELECT count(rt_text) FROM cells").fetchall()
    times = "coalesce(rt_text, rt::VARCHAR)" if typed else "rt"
    return connection.sql(f"SELECT {times} FROM cells").to_arrow_table().column(0).to_pandas()


def _write_cells(
    connection: Connection, reader: pa.RecordBatchReader, columns: list[LabelCoder]
) -> Iterator[int]:
    """Append every row's codes, yielding the count so far."""
    names = [f"c{place}" for place in range(len(columns))]
    layout = [f"{name} INTEGER NOT NULL USING COMPRESSION bitpacking" for name in names]
    timed = "rt" in reader.schema.names
    layout += ["rt DOUBLE", "rt_text VARCHAR"] if timed else []
    connection.execute(f"CREATE TABLE cells ({', '.join(layout)})")
    rows = 0
    for stretch, codes in coded_stretches(reader, columns):
        cells = pa.table(codes, names=names)
        if timed:
            cells = cells.append_column("typed", stretch["rt"].cast(pa.string()))
        connection.from_arrow(cells).select(_TIMES if timed else "*").insert_into("cells")
        rows += len(codes[0])
        yield rows


def _has_repeats(connection: Connection, columns: list[LabelCoder], rows: int) -> bool:
    person, item = map([column.name for column in columns].index, ("id", "item"))
    items = len(columns[item].labels)
    if rows > len(columns[person].labels) * items:
        return True
    query = f"SELECT c{person}::BIGINT * {items} + c{item} AS cell FROM cells"
    return not np.diff(np.sort(connection.sql(query).fetchnumpy()["cell"])).all()


def _write_labels(connection: Connection, columns: list[LabelCoder]) -> None:
    sizes = [len(column.labels) for column in columns]
    labels = {
        "place": np.repeat(np.arange(len(columns), dtype=np.int32), sizes),
        "code": np.concatenate([np.arange(size, dtype=np.int32) for size in sizes]),
        "label": pa.chunked_array([column.labels for column in columns]),
    }
    connection.from_arrow(pa.table(labels)).create("labels")


def _digest(info: TableInfo, columns: list[LabelCoder]) -> str:
    if info.origin == "irw" and info.digest:
        return info.digest  # from Redivis's hash, which unlike ours ignores the order of arrival
    # An upload's name is mixed in, so that two visitors with one file share no result.
    digest = hashlib.sha256(info.name.encode() if info.origin == "upload" else b"")
    for column in columns:
        digest.update(column.name.encode() + column.digest())
    return digest.hexdigest()[:32]
