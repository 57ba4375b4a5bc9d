"""A long table of any length as integer codes over text labels, in one pass and bounded memory."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias, TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..core.errors import DataError, listed

Source: TypeAlias = Path | pd.DataFrame | pa.Table | pa.RecordBatchReader
Step = TypeVar("Step")

ROWS_PER_STRETCH = 491_520  # four of DuckDB's row groups
MANY_LABELS = 50_000
_MOST_CELLS_PER_STRETCH = 16_000_000


class Malformed(DataError):
    """The source cannot be parsed, or has the wrong columns or number of rows."""


class LabelCoder:
    """Numbers a column's labels in order of appearance, a stretch of rows at a time."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.labels = pa.array([], pa.string())
        self.has_blanks = False
        self._checksum = hashlib.sha256()

    def encode(self, rows: pa.Table) -> pa.Array:
        """The codes of this column's values in `rows`; -1 for a blank."""
        column = rows[self.name]
        if pa.types.is_dictionary(column.type):  # each of its labels need be looked up only once
            cells = column.combine_chunks()
            met = pc.dictionary_encode(cells.indices, null_encoding="encode")
            codes = self._look_up(cells.dictionary.take(met.dictionary)).take(met.indices)
        else:
            codes = self._look_up(*column.chunks)
        self._checksum.update(codes.to_numpy())
        return codes

    def _look_up(self, *chunks: pa.Array) -> pa.Array:
        # With the known labels in front, they keep their codes.
        text = pa.chunked_array([self.labels, *(chunk.cast(pa.string()) for chunk in chunks)])
        # Among many labels a look-up misses the CPU's cache, and text misses twice as often.
        numeric = len(self.labels) > MANY_LABELS and _plain_integers(text)
        coded = pc.dictionary_encode(text.cast(pa.int64()) if numeric else text)
        codes = pa.concat_arrays([chunk.indices for chunk in coded.chunks])[len(self.labels) :]
        self.has_blanks |= codes.null_count > 0
        self.labels = coded.chunks[-1].dictionary.cast(pa.string())
        return codes.fill_null(-1)

    def digest(self) -> bytes:
        """Of the labels and every code so far."""
        checksum = self._checksum.copy()
        for buffer in self.labels.buffers()[1:]:  # where each label ends, and their bytes
            checksum.update(buffer or b"")
        return checksum.digest()


def open_source(source: Source) -> pa.RecordBatchReader:
    """A Path is a clean UTF-8 CSV, gzipped or not, all of whose values are read as text."""
    if isinstance(source, Path):
        source = pyarrow.csv.open_csv(
            source,
            pyarrow.csv.ReadOptions(use_threads=False),
            pyarrow.csv.ParseOptions(newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                default_column_type=pa.string(), null_values=[""], strings_can_be_null=True
            ),
        )
    _check_columns(list(source) if isinstance(source, pd.DataFrame) else source.schema.names)
    if isinstance(source, pd.DataFrame):
        source = pa.Table.from_pandas(source, preserve_index=False, nthreads=1)
    return source.to_reader() if isinstance(source, pa.Table) else source


def coded_stretches(
    reader: pa.RecordBatchReader, columns: list[LabelCoder]
) -> Iterator[tuple[pa.Table, list[pa.Array]]]:
    """Each stretch and its codes, by column. Parsing, coding and the caller's writing overlap."""

    def length() -> int:
        # Each stretch hashes the known labels again, so it should be longer than they are.
        wanted = max(ROWS_PER_STRETCH, 3 * max(len(column.labels) for column in columns))
        return min(wanted, _MOST_CELLS_PER_STRETCH // len(columns))

    stretches = _ahead(_stretches(reader, length))
    with ThreadPoolExecutor(2) as pool:
        yield from _ahead(
            (rows, list(pool.map(LabelCoder.encode, columns, [rows] * len(columns))))
            for rows in stretches
        )


def _plain_integers(text: pa.ChunkedArray) -> bool:
    """Whether every label would come back from an integer as it is: "7" does, and "007" not."""
    length = pc.binary_length(text)
    padded = pc.and_(pc.starts_with(text, "0"), pc.greater(length, 1))
    digits = pc.all(pc.ascii_is_decimal(text)).as_py()
    return digits and not pc.any(padded).as_py() and pc.max(length).as_py() <= 18


def _check_columns(names: list[str]) -> None:
    if absent := [name for name in ("id", "item") if name not in names]:
        raise Malformed(f"The table has no column named {' or '.join(absent)}.")
    if (index := pd.Index(names)).has_duplicates:
        twice = index[index.duplicated()].unique()
        raise Malformed(f"The table has more than one column named {listed(twice)}.")


def _stretches(batches: Iterable[pa.RecordBatch], length: Callable[[], int]) -> Iterator[pa.Table]:
    pending: list[pa.RecordBatch] = []
    held = 0
    for batch in batches:
        for start in range(0, len(batch), ROWS_PER_STRETCH):
            pending.append(batch.slice(start, ROWS_PER_STRETCH))
            held += len(pending[-1])
            if held >= length():
                yield pa.Table.from_batches(pending)
                pending, held = [], 0
    if pending:
        yield pa.Table.from_batches(pending)


def _ahead(steps: Iterator[Step]) -> Iterator[Step]:
    """The same steps, each computed in a thread while the one before is in use."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, steps, None)
        while (step := coming.result()) is not None:
            coming = thread.submit(next, steps, None)
            yield step
