"""Numbers and names as they are written in sentences, and the one Markdown escape."""

import math
import re
from collections.abc import Iterable, Sequence

from ..core.errors import listed
from ..core.names import shorten as shorten

UNDEFINED = "—"

_MARKUP = re.compile(r"[\\`*_\[\]<>#$~|&]|^[-+=](?=[-+= ]|$)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
# Emoji codes, icons, bare links and arrows are found after backslashes have been read, so these
# are split by an invisible word joiner instead.
_FOUND_LATER = re.compile(
    r"(?<=:)(?=[^\s\d]|\d\w*:)|(?<=@)(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[->=])", re.I
)


def escape(text: object) -> str:
    """Markdown that shows `text` literally, on one line."""
    line = _FOUND_LATER.sub("\u2060", " ".join(str(text).split()))
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))


def number(value: float | None, digits: int = 2, *, signed: bool = False) -> str:
    """1,234.57, with a true minus sign, no negative zero, and a dash when undefined."""
    if value is None or math.isnan(value):
        return UNDEFINED
    sign = "+" if signed and round(value, digits) else ""
    return f"{value:{sign}z,.{digits}f}".replace("-", "−").replace("inf", "∞")


def magnitude(value: float) -> str:
    """For "0.26 SD above": without its sign, and never rounded to nothing."""
    digits = 2 if round(value, 2) or not value else math.ceil(-math.log10(abs(value)))
    return number(abs(value), digits)


def percent(share: float | None, digits: int = 0) -> str:
    """A share between 0 and 1 as 42%. Only nothing is 0%, and only everything is 100%."""
    if share is None or math.isnan(share):
        return UNDEFINED
    step = 10.0**-digits
    if 0 < 100 * share <= step / 2:
        return f"<{number(step, digits)}%"
    if 100 - step / 2 <= 100 * share < 100:
        return f">{number(100 - step, digits)}%"
    return f"{number(100 * share, digits)}%"


def count(n: int, noun: str, plural: str | None = None) -> str:
    """1 item, 2,800 items; `count(n, "person")` knows about people."""
    plural = plural or ("people" if noun == "person" else f"{noun}s")
    return f"{n:,} {noun if n == 1 else plural}"


def capital(words: str) -> str:
    """With a capital first letter. `str.capitalize` would also turn 3PL into 3pl."""
    return words[:1].upper() + words[1:]


def item_name(item: object, noun: str = "item") -> str:
    """One item in a sentence. A bare 7 would read as a count."""
    return f"{noun} " * str(item).isdigit() + shorten(item, 80)


def named(items: Iterable[object], most: int = 12) -> str:
    """As `listed`, with each name cut shorter."""
    return listed((shorten(item, 30) for item in items), most)


def agreeing(items: Sequence[object], one: str, many: str) -> str:
    """The items as the subject of a verb that agrees with them."""
    noun, verb = ("Item ", one) if len(items) == 1 else ("Items ", many)
    return f"{noun * all(str(item).isdigit() for item in items)}{listed(items)} {verb}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else "p > 0.999" if p > 0.999 else f"p = {p:.3f}"


def interval(low: float, high: float) -> str:
    """With a third decimal where two would make both ends the same, or one of them zero."""
    digits = 2 + (
        number(low) == number(high) or (low * high > 0 and "0.00" in map(number, (low, high)))
    )
    return f"95% interval {number(low, digits)} to {number(high, digits)}"
