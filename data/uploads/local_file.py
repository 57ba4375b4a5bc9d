"""Open a file on this machine as a table: the way in for every command."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from ...core import Choices
from ...core.prepare.pipeline import OPTION_COLUMNS
from .. import store, tables
from ..analysis import Analysis
from ..irw import cache
from . import formats, keys
from .cell_text import declared
from .draft import make_draft
from .layout import Reading, lay_out
from .read_file import read_path
from .streaming import stream

FIRST_ROW, NO_KEY = "first-row", "none"


def open_file(
    path: Path, *, key: str | Mapping[str, str] | None = None, sheet: str | None = None, **said: Any
) -> Analysis:
    """Copy a file into the store, and return the Analysis that scores it.

    `key` is a key, the path of a key file, "first-row", "none" for unordered options, or ordered
    words such as "No<Maybe<Yes", with ";" between several scales. The other keywords are
    `Reading`'s, in which `items` and `drop` name items or columns of the file.
    """
    reading = _with_key(Reading(**said), key)
    target, info = _copy_of(path)
    if not (key or sheet or reading.roles) and (store.intact(target) or stream(path, target, info)):
        choices = Choices(missing=_declared(info.name, reading), blanks=reading.blanks)
    else:
        target, info = _copy_of(path, sheet, reading)
        received = read_path(path, sheet)
        table = received.sheet(sheet)
        reading = replace(_by_question(reading, table.questions), key_sheet=received.key(sheet))
        draft = make_draft(lay_out(table, reading), reading)
        draft.build(target, info)
        choices = draft.choices
    cache.trim(keep=target)
    return Analysis(info.name, choices=choices.changed(items=reading.items, drop=reading.drop))


def _by_question(reading: Reading, questions: Mapping[str, str]) -> Reading:
    """With each column of a quiz export named as the item into which it was merged."""
    return replace(
        reading,
        roles={questions.get(name, name): role for name, role in reading.roles.items()},
        items=reading.items and [questions.get(name, name) for name in reading.items],
        drop=[questions.get(name, name) for name in reading.drop],
    )


def _copy_of(path: Path, *reading: object) -> tuple[Path, store.TableInfo]:
    """Where this version of the file is kept: as it is, or as read in some way."""
    with formats.readable(path):
        status = path.stat()
    version = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    identity = ascii((store.FORMAT, path.resolve(), version, reading))
    name = f"file-{hashlib.sha256(identity.encode()).hexdigest()[:32]}"
    return tables.private_path(name), store.TableInfo(name, "file", _title(path))


def _declared(name: str, reading: Reading) -> tuple[str, ...]:
    """The missing codes, as the stored table spells them."""
    columns = {"resp", *OPTION_COLUMNS} & set(tables.info(name).columns) if reading.missing else ()
    labels = (store.labels(tables.private_path(name), column).to_pylist() for column in columns)
    return tuple(declared(chain(*labels), reading.missing))


def _title(path: Path) -> str:
    # A name in another encoding holds lone surrogates, which cannot be stored or printed.
    return path.name.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def _with_key(reading: Reading, key: str | Mapping[str, str] | None) -> Reading:
    if not key or not isinstance(key, str):
        return replace(reading, key=key or None)
    if key == NO_KEY:
        return replace(reading, unordered=True)
    if key == FIRST_ROW:
        return replace(reading, key_row=True)
    if re.fullmatch(r"[^<=]+(<[^<=]+)+", key) and not re.search(r",\s*<", key):
        orders = key.split(";") if all("<" in part for part in key.split(";")) else [key]
        return replace(reading, scales=[[x.strip() for x in order.split("<")] for order in orders])
    return replace(reading, key=keys.key_source(key))
