"""What a user types for a table, in the command or the library: a name, a link or a file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import core
from ..core.errors import DataError
from . import tables
from .analysis import NAME, Analysis, query_of

_FILE_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".dat", ".gz", ".xlsx", ".xls", ".ods"),
    *(".parquet", ".sav", ".dta", ".rds", ".rda", ".rdata"),
)
_READ_WITH_FILE = ("missing", "blanks", "items", "drop")


def resolve(
    source: str | Analysis,
    *,
    key: Any = None,
    sheet: str | None = None,
    roles: Mapping[str, str] | None = None,
    **choices: Any,
) -> Analysis:
    """The Analysis for NAME, NAME@VERSION, a link from the app, a path or an earlier Analysis.

    `key` is text as --key takes it, or a mapping; it corrects the table's own. `choices` are other
    fields of `core.Choices`, and override a link's. A link is only read, never visited. A file
    enters the store now; a table of the IRW is downloaded only if a key's text needs its items.
    """
    if not (isinstance(sheet, str | None) and isinstance(roles, Mapping | None)):
        raise DataError('sheet takes a name, and roles a dict such as {"Age": "covariate"}.')
    key = os.fspath(key) if isinstance(key, os.PathLike) else key
    key = key if isinstance(key, str) else dict(core.Choices(key=key).key)
    given = core.Choices().changed(**choices)
    choices = {name: getattr(given, name) for name in choices}
    if not given.missing:
        choices.pop("missing", None)
    if isinstance(source, Analysis):
        analysis = _keyed(source, key, sheet or roles)
    elif "table" in (query := query_of(source)):
        analysis = _keyed(Analysis.from_query(query), key, sheet or roles)
    elif _is_name(source):
        analysis = _keyed(Analysis.named(source), key, sheet or roles)
    else:
        from .uploads.local_file import open_file  # its readers are slow to import

        path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's raises on "~draft.csv")
        cells = key if isinstance(key, str) else {item: "/".join(key[item]) for item in key}
        reading = {name: choices.pop(name) for name in _READ_WITH_FILE if name in choices}
        analysis = open_file(path, key=cells, sheet=sheet or None, roles=roles or {}, **reading)
        given = analysis.choices  # now spelled as in the file
    if given.drop and tables.is_private(analysis.table):  # a total is left out already
        choices["drop"] = set(given.drop) - set(tables.info(analysis.table).non_items)
    return analysis.choose(**choices)


def _keyed(analysis: Analysis, key: Any, for_a_file: object) -> Analysis:
    """A stored table's analysis, with its key corrected."""
    if for_a_file or key in ("first-row", "none"):
        raise DataError(
            "A sheet, column roles and the keys first-row and none apply only to files."
        )
    if isinstance(key, str):
        from .uploads.keys import key_source, match_key

        outline = core.outline(tables.rows(analysis.table, analysis.version))
        order = tables.info(analysis.table, analysis.version).item_order
        key = match_key(key_source(key), order or outline.items, outline.options)
    return analysis.choose(key=dict(analysis.choices.key) | key)


def _is_name(text: str) -> bool:
    if "://" in text or "\0" in text:
        raise DataError("This address names no table. Copy a link from the app's Share button.")
    fits = NAME.fullmatch(text.partition("@")[0]) and not text.lower().endswith(_FILE_SUFFIXES)
    return bool(fits) and not Path(text).is_file()
