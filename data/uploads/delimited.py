"""CSV, TSV and their gzipped forms, read as text with nothing guessed but the separator."""

import csv
import gzip
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from ...core.errors import DataError
from . import limits
from .answer_strings import read_fixed_width
from .spreadsheet import TextColumn

GZIP = b"\x1f\x8b"
_SEPARATORS = ",\t;| "
_HEAD_CHARACTERS = 1_000_000
_HEAD_ROWS = 200
_CHUNK_CELLS = 4_000_000


@dataclass(frozen=True)
class Head:
    """The first rows of a text file, split at its separator."""

    separator: str
    rows: list[list[str]]


def is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == GZIP


def read_head(path: Path, encoding: str = "utf-8") -> Head:
    with _open(path, encoding) as file:
        text = file.read(_HEAD_CHARACTERS).removeprefix("\ufeff")
    hint = re.match(r'"?sep=(.)"?\n', text)
    lines = io.StringIO(text)
    heads = [Head(mark, _split(lines, mark)) for mark in (hint[1] if hint else _SEPARATORS)]
    if text.strip() and not any(head.rows for head in heads):
        raise DataError(
            f"One of the first cells is longer than the limit of {csv.field_size_limit():,} "
            "characters. Shorten it, or close the quotation mark that opens it."
        )
    return max(heads, key=_regularity)


def read_delimited(path: Path) -> list[TextColumn]:
    """Every line of the file, titles and header included, so that row numbers are the file's."""
    head = read_head(path, encoding := _encoding(path))
    if head.separator == " " or all(len(row) < 2 for row in head.rows):
        with _open(path, encoding) as file:
            if columns := read_fixed_width(file):
                return columns
    width = max(map(len, head.rows), default=0)
    if not width:
        return []
    limits.check_shape(1, width)
    parts: list[list[tuple[np.ndarray, list[str]]]] = [[] for _ in range(width)]
    rows = 0
    with (
        _open(path, encoding) as file,
        pd.read_csv(
            file,
            sep=head.separator,
            header=None,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=_CHUNK_CELLS // width,
        ) as chunks,
    ):
        for chunk in chunks:
            rows += len(chunk)
            limits.check_shape(rows, width)
            for column, cells in zip(parts, chunk.to_numpy().T, strict=True):
                codes, labels = pd.factorize(cells)
                column.append((codes.astype(np.min_scalar_type(-len(labels))), labels.tolist()))
    return [TextColumn.from_parts(parts.pop(0)) for _ in range(width)]


def _encoding(path: Path) -> str:
    content = gzip.decompress(path.read_bytes()) if is_gzip(path) else path.read_bytes()
    # A table has too little prose to judge by, so take the first of these that decodes all of it.
    match = from_bytes(
        content, steps=1, chunk_size=1, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if match is None:
        raise DataError(
            "The file is not text, an Excel workbook, Parquet, SPSS, Stata or R data. "
            "From a spreadsheet, save it as .xlsx or as “CSV UTF-8”."
        )
    return match.encoding


def _open(path: Path, encoding: str) -> TextIO:
    if is_gzip(path):
        return gzip.open(path, "rt", encoding=encoding, errors="replace")
    return path.open(encoding=encoding, errors="replace")


def _split(lines: TextIO, separator: str) -> list[list[str]]:
    lines.seek(0)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return list(islice(reader, _HEAD_ROWS))
    except csv.Error:  # a field of over 128 KB: not this separator
        return []


def _regularity(head: Head) -> tuple[bool, int, int]:
    """How table-like a split is: how many rows share its commonest width, then that width."""
    widths = Counter(len(row) for row in head.rows if len(row) > 1)
    width, rows = max(widths.items(), key=lambda pair: pair[1], default=(0, 0))
    # Spaces occur inside names, so they separate only when nothing else does.
    return head.separator != " " and 2 * widths.total() > sum(map(bool, head.rows)), rows, width


def explain(error: pd.errors.ParserError) -> DataError:
    """Reword the parser's two complaints."""
    if extra := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
        return DataError(
            f"Row {extra[2]} has {extra[3]} cells, where the rows above have {extra[1]}. "
            "Put quotes around any value that contains the separator."
        )
    if quote := re.search(r"EOF inside string starting at row (\d+)", str(error)):
        return DataError(f"A quotation mark opens in row {int(quote[1]) + 1} and never closes.")
    return DataError("The file could not be read as CSV. Save it again as CSV or .xlsx.")
