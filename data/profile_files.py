"""Expert profiles as users give them: a file with a row for each option, and typed edits.

A file's cells are stored under their digest, so that a link can name them. Those for an upload are
in its folder, and go with it.
"""

import hashlib
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..core.errors import DataError
from ..core.prepare.columns import label_text
from . import files, settings, tables
from .uploads import saved
from .uploads.cell_text import number
from .uploads.keys import key_rows
from .uploads.read_file import read_key_file

MOST_MEGABYTES = 20
_LABELS = ("item", "option")
# Our own CSV puts an apostrophe before text that a spreadsheet would run as a formula.
_GUARD = re.compile(r"^'(?=[-=+@])")


@dataclass(frozen=True, eq=False)
class ProfileFile:
    name: str
    cells: pd.DataFrame


def read_profiles(file: bytes | str) -> pd.DataFrame:
    """The cells of a CSV or Excel file, given by its content or its path, as text."""
    read = read_key_file(file) if isinstance(file, bytes) else key_rows(Path(file))
    rows = [[_GUARD.sub("", cell) for cell in row] for row in read]
    top = next((n for n, row in enumerate(rows) if "item" in map(str.lower, row)), None)
    if top is None:
        raise DataError("The file needs a header row that names item, option, master and novice.")
    labels = [name.lower() in _LABELS for name in rows[top]]
    cells = [
        [cell if label else number(cell) or cell for cell, label in zip(row, labels, strict=True)]
        for row in rows[top + 1 :]
    ]
    return pd.DataFrame(cells, columns=rows[top])


def store_profiles(table: str, name: str, cells: pd.DataFrame) -> str:
    """Keep a file's cells, and give the digest by which `stored_profiles` finds them."""
    record = {"name": name, "columns": list(cells), "rows": cells.fillna("").to_numpy().tolist()}
    content = json.dumps(record).encode()
    if len(content) > MOST_MEGABYTES * settings.MEGABYTE:
        raise DataError(f"A file of profiles can hold up to {MOST_MEGABYTES} MB of text.")
    digest = hashlib.sha256(content).hexdigest()[:32]
    saved.remove_expired()
    saved.check_room(len(content))
    files.write_record(_path(table, digest), record)
    return digest


def stored_profiles(table: str, digest: str) -> ProfileFile:
    fields = {"name": str, "columns": list, "rows": list}
    is_digest = re.fullmatch("[0-9a-f]{32}", digest)
    if not (is_digest and (record := files.read_record(_path(table, digest), **fields))):
        raise DataError(
            "This link's file of profiles is not on this server. Under “Skills, rule and a file of "
            "profiles”, upload the file or use prefilled profiles."
        )
    return ProfileFile(record["name"], pd.DataFrame(record["rows"], columns=record["columns"]))


def _path(table: str, digest: str) -> Path:
    is_upload = table.startswith("upload-")
    folder = tables.private_path(table).parent if is_upload else settings.folder("uploads")
    return folder / f"profiles-{digest}.json"


def with_skills_renamed(cells: pd.DataFrame, pairs: Sequence[tuple[str, ...]]) -> pd.DataFrame:
    """The file's cells with each column of weights under its skill's new name."""
    names = {column.lower(): skill for column, skill in pairs}
    return cells.rename(columns=lambda column: names.get(column.strip().lower(), column))


def with_edits(sheet: pd.DataFrame, edits: Sequence[tuple[str, ...]]) -> pd.DataFrame:
    """The sheet with each edit made: item, option (blank for all), column, number."""
    sheet = sheet.copy()
    items, options = (sheet[name].map(label_text) for name in ("item", "option"))
    for item, option, column, text in edits:
        if column in ("item", "option"):
            raise DataError("The link's edits can change counts and weights only.")
        rows = (items == item) & ((options == option) | (not option))
        sheet.loc[rows, column] = to_number(text)
    return sheet


def to_number(text: str) -> float:
    """A cell's number; NaN if it is blank."""
    try:
        return float(text) if text else math.nan
    except ValueError:
        raise DataError(f"The link has “{text[:40]}” where a number belongs.") from None
