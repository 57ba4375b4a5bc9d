"""Hand a clean long CSV straight to the store, in bounded memory.

The copy is kept only if reading cell by cell would have given the same table: each check here
rules out one step of that reading.
"""

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ...core.prepare.columns import NO_VALUE
from .. import store
from ..coding import LabelCoder
from . import delimited, formats, limits, names
from .cell_text import MARKS, SPELLED_MARKS, loose, tidy, words
from .id_columns import may_be_wave, may_identify
from .reshape import stored_name
from .role_guess import long_roles_by_name
from .spreadsheet import SAMPLE

_PLAIN = r"^[A-Za-z0-9]([ -~]*[A-Za-z0-9])?$"
_SCORE = r"^-?[0-9]+(\.[0-9]+)?$"


def stream(path: Path, target: Path, info: store.TableInfo) -> bool:
    """Store the file at `target` as it is, unless it needs any tidying."""
    if not _has_plain_header(path):
        return False
    try:
        store.build(target, path, info, check=_check)
    except store.Malformed:
        return False
    return True


def _check(columns: dict[str, LabelCoder], has_repeats: Callable[[], bool]) -> None:
    if not _is_clean(columns):
        raise store.Malformed("The file needs tidying.")
    samples = {name: column.labels[:SAMPLE].to_pylist() for name, column in columns.items()}
    waves = "wave" not in columns and any(may_be_wave(*pair) for pair in samples.items())
    if (waves or any(map(names.name_test("id", samples["id"]), samples["id"]))) and has_repeats():
        raise store.Malformed("The file may hold waves or namesakes.")


def _has_plain_header(path: Path) -> bool:
    """Whether the first line names the columns as they would be stored."""
    with formats.readable(path):
        if formats.format_of(path) != "text" or delimited.is_gzip(path) != (path.suffix == ".gz"):
            return False
        head = delimited.read_head(path)
        header = head.rows[0] if head.rows else []
        distinct = len({tidy(name) for name in header if name} & set(header)) == len(header)
        if head.separator != "," or not distinct or not names.is_irw_header(header):
            return False
        if delimited.is_gzip(path):
            limits.check_gzip(path, limits.MAX_UNPACKED_BYTES, whole=False)
    return all(stored_name(name, role) == name for name, role in long_roles_by_name(header).items())


def _is_clean(columns: dict[str, LabelCoder]) -> bool:
    ids, items = columns["id"], columns["item"]
    if ids.has_blanks or items.has_blanks or set(ids.labels[:SAMPLE].to_pylist()) <= set(NO_VALUE):
        return False
    if pc.any(pc.match_substring_regex(ids.labels, f"^({names.KEY_PERSON.pattern})$")).as_py():
        return False
    for name, role in long_roles_by_name(list(columns)).items():
        labels = columns[name].labels
        sample = labels[:SAMPLE].to_pylist()
        # Labels are in order of appearance, so these include any that only an outer row has.
        outer = sample[:2] + labels[-1:].to_pylist()
        if (
            not (_are_scores(labels) if role == "resp" else _are_tidy(labels, role))
            or any(names.SUMMARY_ROW.fullmatch(words(label)) for label in outer)
            or (role == "covariate" and may_identify(name, sample, len(labels), len(ids.labels)))
        ):
            return False
    return True


def _unlike(labels: pa.Array, pattern: str) -> list[str]:
    odd: list[str] = labels.filter(pc.invert(pc.match_substring_regex(labels, pattern))).to_pylist()
    return odd


def _are_scores(labels: pa.Array) -> bool:
    odd = _unlike(labels, _SCORE)
    return set(odd) <= set(NO_VALUE) and len(odd) < len(labels)


def _are_tidy(labels: pa.Array, role: str) -> bool:
    """Whether no label would be trimmed, blanked or respelled. `core` blanks NO_VALUE itself."""
    if pc.all(pc.ascii_is_decimal(labels), min_count=0).as_py():
        return True
    odd, lower = _unlike(labels, _PLAIN), pc.utf8_lower(labels)
    marks = labels.filter(pc.is_in(lower, pa.array(list(MARKS)))).to_pylist()
    if any(tidy(label) != label or not label.isprintable() for label in odd):
        return False
    if role == "text":
        return True
    if any(mark in SPELLED_MARKS and mark not in NO_VALUE for mark in marks):
        return False
    folded = len(set(map(loose, labels.to_pylist()))) if odd else pc.count_distinct(lower).as_py()
    return bool(folded == len(labels))
