"""Finished results, kept as zips of JSON and Arrow tables so that they outlive the process.

A file holds the names of fields and never of modules or classes. The reader says which dataclass
it expects, and that class's annotations are the schema. Reading runs no stored code.
"""

import hashlib
import json
import time
import zipfile
from contextlib import suppress
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from ..core.errors import DataError
from . import files, settings

T = TypeVar("T")

# Raise it when a comparison's numbers change, so that none stored earlier is shown again.
# tests/data_layer/test_results.py fails if they change and it does not.
VERSION = 8


def file_name(*subject: str) -> str:
    """The name of this version's result for a subject."""
    key = "\n".join([str(VERSION), *subject])
    return f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.zip"


def load(path: Path, kind: type[T]) -> T | None:
    """The result saved there, or None if it is absent or damaged: it is then computed again."""
    try:
        result = read(path, kind)
    except Exception:  # zipfile, Arrow and JSON raise a dozen kinds, by where the damage falls
        return None
    files.mark_used(path)
    return result


def save(path: Path, result: object) -> None:
    """Store a result if there is room: a full disk must not cost the user a finished one."""
    with suppress(DataError):
        with files.publishing(path) as draft:
            write(draft, result)
        _trim_each(int(time.monotonic() / 10), settings.current())


def stored() -> list[Path]:
    """Every result file."""
    uploaded = settings.folder("uploads").glob("*/results/*.zip")
    return [*settings.folder("results").glob("*/*.zip"), *uploaded]


@lru_cache(maxsize=1)
def _trim_each(_period: int, limits: settings.Settings) -> None:
    """Once a period and not once a result, or a long sweep would slow down as it goes."""
    files.trim(stored(), limits.results_mb * settings.MEGABYTE)


def write(path: Path, result: object) -> None:
    """Fields may be scalars, tuples, dicts by text, frames, and other such dataclasses."""

    def encode(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, pd.DataFrame):
            return {f.name: getattr(value, f.name) for f in fields(value) if f.init}
        name, table = f"{len(archive.filelist)}.arrow", pa.Table.from_pandas(value, nthreads=1)
        with archive.open(name, "w") as file, pa.ipc.new_stream(file, table.schema) as writer:
            writer.write(table)
        return name

    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("result.json", json.dumps(result, default=encode))


def read(path: Path, kind: type[T]) -> T:
    def frame(name: str) -> pd.DataFrame:
        return pa.ipc.open_stream(archive.read(name)).read_pandas(use_threads=False)

    with zipfile.ZipFile(path) as archive:
        result: T = files.decode(json.loads(archive.read("result.json")), kind, frame)
        return result
