"""What a cell means, whichever way it was typed."""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import product

# "None" and "T" are absent on purpose: they are options on real tests.
MARKS = frozenset(
    {"na", "n/a", "n.a.", "<na>", "nan", "null", ".", "-", "--", "\u2013", "\u2014"}
    | {"#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#name?", "#num!"}
)
# In any letter case, but Na, Nan and Null are names, or options.
SPELLED_MARKS = frozenset(
    "".join(letters) for mark in MARKS for letters in product(*zip(mark, mark.upper(), strict=True))
) - {"Na", "Nan", "Null"}
# Words for no answer. They are read so only among scores, since on a test they can be options.
NO_ANSWER = re.compile(
    r"(n/?a\W+)?(not applicable|does(n.?t| not) apply)(\W+n/?a\W?)?|(i )?do(n.?t| not) know|i?dk"
    r"|(i )?(prefer|would rather|rather) not( to)? (say|answer)|refused|declined?( to answer)?"
    r"|(no|not) (answer(ed)?|response|attempt(ed)?|reached|administered|(yet )?graded)|unanswered"
    r"|(requires|needs) grading|can.?(no)?t (say|judge)|missing|skipped|omit(ted)?|blank|\?+",
    re.IGNORECASE,
)
# These can also be a level of a worded scale.
NO_SCORE = re.compile(r"abs(ent)?|excused|not sure|unsure|no opinion", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d{1,2})?", re.ASCII)
_LABELLED = re.compile(
    r"[(\[]?([+-]?\d{1,3})(?: ?[-\u2013=:.)\]] ?\(?(?=[^\W\d])| \(?(?=[A-Z])| \((?=[a-z]))\D+"
    r"|[^\W\d]\D* ?(?:[(\[\n]|= ?)([+-]?\d{1,3})[)\]]?|([\d.,]+)(?: / [\d.,]+| ?%)"
    r"|(\d\d?) = (?=.*[^\W\d]{3}).+"
)
_INVISIBLE = dict.fromkeys(map(ord, "\x00\u200b\u200e\u200f\ufeff"))


def cell_text(value: object) -> str:
    """A typed cell (Excel, Parquet, SPSS) as the text that its program shows."""
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e21 else f"{value:.15g}"
    if isinstance(value, dt.datetime) and value.time() == dt.time():
        return value.date().isoformat()
    return str(value)


def tidy(cell: str) -> str:
    """Remove the differences that nobody can see: outer spaces, no-break spaces, split accents."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", cell).translate(_INVISIBLE).replace("\xa0", " ")
    return cell.strip()


def loose(cell: str) -> str:
    """The form shared by spellings that differ only in case, letter width or a final full stop."""
    if not cell.isascii():
        # NFKC alone would also make one option of "x²" and "x2".
        cell = "".join(
            unicodedata.normalize("NFKC", c) if unicodedata.east_asian_width(c) == "F" else c
            for c in cell.replace("\u2019", "'").replace("\u2212", "-").replace("\u2013", "-")
        )
    return cell.casefold().removesuffix(".") or cell


def number(cell: str) -> str | None:
    """The one spelling of a number ("1.0", "1e0" and "+1" are "1"; "2,5" is "2.5"), or None."""
    cell = loose(cell)
    return cell_text(float(cell.replace(",", "."))) if _NUMBER.fullmatch(cell) else None


def score(cell: str) -> str | None:
    """The number that a cell is or carries: "1 - Not at all", "Agree (4)", "0.5 / 1", "5%"."""
    found = len(cell) > 1 and not cell.isdecimal() and _LABELLED.fullmatch(cell)
    return number(found[found.lastindex or 0] if found else cell)


def plain(cell: str) -> str:
    """The form in which a typed code or key is matched to a cell."""
    return number(cell) or loose(cell)


def words(name: str) -> str:
    """A column name as lower-case words: "StudentID" and "student_id" are "student id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|%", loose(spaced)))


def declared(labels: Iterable[str], codes: Sequence[str]) -> list[str]:
    """Those of `labels` that the missing `codes` name, in any spelling."""
    wanted = set(map(plain, codes))
    return [label for label in labels if plain(label) in wanted] if wanted else []
