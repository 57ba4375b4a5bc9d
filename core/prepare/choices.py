"""The choices that decide which responses are analysed and how they are scored."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from fnmatch import translate
from itertools import chain
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ..errors import DataError, listed
from .columns import BLANK, NO_VALUE, as_numbers, label_text, padded

_MOST_PATTERNS = 100
Sets = tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(frozen=True)
class Choices:
    """Labels are held as sorted text, so equal choices compare and hash equal.

    `key` and `where` may be given as mappings to a label or a list of labels. In `items`, `drop`,
    `reverse`, `ends` and `scales`, "*" is any text, as in "A*", unless an item has that name.

    wave      the wave to analyse, by default the earliest; "all" gives a row a person and wave
    items     the items to keep; by default all
    drop      items to leave out
    reverse   items whose scale is turned round
    ends      the lowest and highest score of the items' scale, as (1, 6), "1..6" or a
              mapping from item to its own; by default those of the whole table
    key       each item's correct options; other items stay as recorded
    missing   codes in `resp` or `text` that mean no response
    blanks    whether a blank response is "missing" or "wrong"
    where     for each named column, the values to keep ("" is blank)
    split_by  a column that tells apart different people who share an id
    facets    columns that, like `rater`, keep a person's ratings of one item apart; by default
              those that do, and ["rater"] for none
    scales    each scale's items, by name, or "one"; by default they are found from the responses
    rapid     set aside responses that took under this percentage of their item's median `rt`
    """

    wave: str | None = None
    items: tuple[str, ...] | None = None
    drop: tuple[str, ...] = ()
    reverse: tuple[str, ...] = ()
    key: Sets = ()
    missing: tuple[str, ...] = ()
    blanks: Literal["missing", "wrong"] = "missing"
    where: Sets = ()
    split_by: str | None = None
    facets: tuple[str, ...] = ()
    ends: Sets = ()
    scales: Sets | Literal["one"] = ()
    rapid: int | None = None

    def __post_init__(self) -> None:
        if str(self.blanks) not in ("missing", "wrong"):
            raise DataError(f'Blanks count as "missing" or "wrong", not "{self.blanks!s:.80}".')
        tidy: dict[str, Any]
        tidy = {"key": _sets, "where": _where, "ends": _ends, "wave": _wave, "split_by": label_text}
        tidy |= {"scales": _scales, "rapid": _percent}
        for field in fields(self):
            if field.name != "blanks":
                given, convert = getattr(self, field.name), tidy.get(field.name, _labels)
                try:
                    value = field.default if given is None else convert(given)
                except DataError:
                    raise
                except (TypeError, ValueError) as error:
                    raise DataError(f"{field.name} cannot be {given!a:.80}.") from error
                object.__setattr__(self, field.name, value)

    def changed(self, **choices: Any) -> Self:
        """With some choices replaced."""
        if unknown := [name for name in choices if name not in vars(self)]:
            raise DataError(f"No choice is named {listed(unknown)}. Use {', '.join(vars(self))}.")
        return replace(self, **choices)

    def resolved(self, items: Iterable[object]) -> Self:
        """With each pattern replaced by the items that it matches, if there are any."""
        lists = {name: getattr(self, name) for name in ("items", "drop", "reverse")}
        scales = {} if self.scales == "one" else dict(self.scales)
        named = (*lists.values(), *scales.values())
        given = {*dict(self.ends), *(name for names in named for name in names or ())}
        if not (patterns := {name for name in given if "*" in name}):
            return self
        names = [label_text(item) for item in items]
        if len(patterns := patterns.difference(names)) > _MOST_PATTERNS:
            raise DataError(f"Items can be chosen by up to {_MOST_PATTERNS} patterns.")
        matched = {name: [name] for name in given}
        for pattern in patterns:
            fits = re.compile(translate(re.sub(r"[?[]", r"[\g<0>]", pattern))).match
            matched[pattern] = list(filter(fits, names)) or [pattern]
        # An item's own ends come last, after those of ever longer patterns.
        ends = sorted(self.ends, key=lambda pair: (pair[0] not in patterns, len(pair[0])))
        return self.changed(
            **{key: old and chain(*(matched[n] for n in old)) for key, old in lists.items()},
            ends={item: pair for name, pair in ends for item in matched[name]},
            scales={k: chain(*(matched[n] for n in v)) for k, v in scales.items()} or self.scales,
        )


def _labels(given: Any) -> tuple[str, ...]:
    many = isinstance(given, Iterable) and not isinstance(given, str)
    labels = {label_text(label) for label in (given if many else [given])}
    "".join(labels).encode()  # refuses half a character, which Arrow cannot hold
    return tuple(sorted(sorted(labels), key=padded))


def _sets(given: Any) -> Sets:
    pairs = given if isinstance(given, Mapping) else dict(given)
    sets = {label_text(name): _labels(labels) for name, labels in pairs.items()}
    return tuple((name, sets[name]) for name in _labels(sets))


def _scales(given: Any) -> Sets | Literal["one"]:
    if isinstance(given, str):
        if given != "one":
            raise DataError(f'Scales are "one", or names with their items, not "{given[:80]}".')
        return "one"
    check_scales(dict(scales := _sets(given)))
    return scales


def check_scales(scales: Mapping[Any, Sequence[Any]]) -> None:
    if not all(str(name).strip() and len(items) for name, items in scales.items()):
        raise DataError("Every scale needs a name and at least one item.")
    named = pd.Index([item for items in scales.values() for item in dict.fromkeys(items)])
    if named.has_duplicates:
        raise DataError(f"In more than one scale: {listed(named[named.duplicated()].unique())}.")


def _percent(given: Any) -> int:
    if not re.fullmatch(r"[1-9][0-9]?", text := label_text(given).strip().removesuffix("%")):
        raise DataError(f"rapid is a whole percentage from 1 to 99, such as 10, not {text[:20]}.")
    return int(text)


def _where(given: Any) -> Sets:
    return _sets({n: ["" if v in NO_VALUE else v for v in values] for n, values in _sets(given)})


def _wave(given: Any) -> str:
    (label,) = _labels(given)
    return BLANK if label in NO_VALUE else label


def _ends(given: Any) -> Sets:
    if isinstance(given, str):
        given = dict(pair for part in given.split(";") if part.strip() for pair in _typed(part))
    elif not isinstance(given, Mapping) and not all(isinstance(p, tuple | list) for p in given):
        given = {"*": given}
    ends = _sets(given)
    for _, pair in ends:
        if len(pair) != 2 or not np.ptp(as_numbers(pd.Index(pair))) > 0:
            raise DataError("A scale's ends are two different numbers, such as 1..6.")
    return tuple((name, tuple(sorted(pair, key=float))) for name, pair in ends)


def _typed(text: str) -> list[tuple[str, list[str]]]:
    """Each item's ends from "1..6", "1-6", "-3 to 3" or "Q1,Q2=1..6"."""
    names, _, span = text.rpartition("=")
    ends = re.split(r"\s*(?:\.{2,}|to|[,–]|(?<=[\d\s])-(?=\s*\d))\s*", span.strip(), maxsplit=1)
    return [(name.strip(), ends) for name in (names or "*").split(",")]


def spell_ends(ends: Sets) -> str:
    """As text that `Choices` reads back, such as "1..6; Q7,Q8=0..10"."""
    items: dict[str, list[str]] = {}
    for name, pair in ends:
        items.setdefault("..".join(pair), []).append(name)
    parts = (f"{','.join(names)}={span}" for span, names in items.items())
    return "; ".join(part.removeprefix("*=") for part in parts)
