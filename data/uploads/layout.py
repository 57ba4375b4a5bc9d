"""How a file is laid out: long or wide, each column's role, and its key row."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from ...core import DataError
from ...core.prepare.attempts import is_attempt
from ...core.prepare.columns import natural_order
from ...core.prepare.pipeline import OPTION_COLUMNS
from . import key_row, keys, names, recoding
from .cell_text import SPELLED_MARKS, declared, loose, number, score
from .role_guess import guess_roles
from .roles import Roles, check_roles, having, is_long
from .spreadsheet import Sheet, TextColumn, combinations
from .word_scales import WordScale, word_scales


@dataclass(frozen=True)
class Reading:
    """What the user says about a file. Whatever is left out is guessed.

    `key` is pasted text, the rows of a key file or each item's cell, and corrects the file's own:
    `key_sheet`, or a key row (`key_row` says that the first row is one, labelled or not).
    Each of `scales` orders words, lowest first. `missing` codes mean no response. `items` and
    `drop` are as in `Choices`: they make a column an item, or keep it from stopping the rest.
    """

    roles: Mapping[str, str] = field(default_factory=dict)
    key: str | keys.Rows | Mapping[str, str] | None = None
    key_sheet: keys.Rows | None = None
    key_row: bool = False
    unordered: bool = False  # the responses are options, and none is right
    scales: Sequence[Sequence[str]] = ()
    items: Sequence[str] | None = None
    drop: Sequence[str] = ()
    missing: Sequence[str] = ()
    blanks: Literal["missing", "wrong"] = "missing"

    def __post_init__(self) -> None:
        if isinstance(self.key, keys.CalibrationKey) and not self.scales:
            object.__setattr__(self, "scales", self.key.scales)


@dataclass(frozen=True, eq=False)
class Layout:
    """A file's rows of responses, what each column is, and the key row that was taken out."""

    sheet: Sheet
    roles: Roles
    key_cells: dict[str, str]
    missing: Sequence[str] = ()
    unordered: bool = False

    @property
    def names_options(self) -> bool:
        """Whether the one column of responses is said to hold options, even if they are numbers."""
        name, *others = self.response_columns
        return (
            not others and self.roles[name] == "text" and name.lower() in ("resp", *OPTION_COLUMNS)
        )

    @property
    def long(self) -> bool:
        return is_long(self.roles)

    @property
    def response_columns(self) -> list[str]:
        if self.long:
            return having(self.roles, "resp") + having(self.roles, "text")
        return having(self.roles, "item")

    @property
    def scored_columns(self) -> list[str]:
        """Beside its score, an option is only a label, and "." may be a real one."""
        return self.response_columns[:1] if self.long else self.response_columns

    def column(self, role: str) -> TextColumn:
        return self.sheet.having(self.roles, role)[0]

    @cached_property
    def values(self) -> Counter[str]:
        """How often each response occurs."""
        return self.sheet.counts({*self.response_columns, *having(self.roles, "option")})

    @property
    def chosen(self) -> dict[str, str]:
        """In a wide file, the column that has what people chose on each item."""
        pairs = ((item, names.options_of(item)) for item in self.items)
        return {item: name if self.roles.get(name) == "option" else item for item, name in pairs}

    @cached_property
    def worded(self) -> list[str]:
        """The response columns that hold options or words, not scores."""
        if self.unordered:
            return self.response_columns
        real = (self.sheet.columns[n].without_missing(self.missing) for n in self.response_columns)
        pairs = zip(self.response_columns, real, strict=True)
        return [name for name, column in pairs if column.filled and not column.is_numeric]

    def word_scales(self, given: Sequence[Sequence[str]] = ()) -> list[WordScale]:
        """The items whose responses are words, by their scale. A long file's options are not."""
        name = self.scored_columns[0]
        if self.long and all(map(score, self.sheet.columns[name].without_marks.sample)):
            return []
        own = {} if self.long else {item: self.sheet.columns[item].values for item in self.items}
        marks = SPELLED_MARKS.union(
            *(self.sheet.columns[n].non_answers for n in self.scored_columns)
        )
        levels = {loose(word) for order in given for word in order}
        void = {*declared(self.values, self.missing), *(x for x in marks if loose(x) not in levels)}
        answers = {
            item: {label: count for label, count in counts.items() if label not in void}
            for item, counts in (own or self.options_by_item(name)).items()
        }
        return word_scales(answers, given)

    @property
    def items(self) -> list[str]:
        """The items in the order that a key follows: a wide file's own, else by name."""
        if not self.long:
            return having(self.roles, "item")
        items = pd.Index(list(self.column("item").values), dtype=str)
        return list(items[natural_order(items)])

    def options_by_item(self, name: str) -> dict[str, dict[str, int]]:
        """How often each item's options were chosen: in a long file, those in column `name`."""
        if not self.long:
            return {item: self.sheet.columns[n].values for item, n in self.chosen.items()}
        item, option = self.column("item"), self.sheet.columns[name]
        pairs = pd.DataFrame({"item": item.codes, "option": option.codes})
        counts: dict[str, dict[str, int]] = {label: {} for label in item.values}
        for what, which, times in pairs[pairs.all(axis=1)].value_counts().reset_index().to_numpy():
            counts[item.labels[what]][option.labels[which]] = times
        return counts

    def check(self) -> None:
        """Refuse a layout from which no table can be made."""
        check_roles(self.roles)
        for name in having(self.roles, "id") + having(self.roles, "item") if self.long else ():
            if not self.sheet.columns[name].filled:
                raise DataError(f"The column “{name}” is empty, and a long file needs it.")


def lay_out(sheet: Sheet, reading: Reading) -> Layout:
    """Take out the key row, if there is one, and give every column a role."""
    rows = [] if names.is_irw_header(sheet.columns) else key_row.labelled_rows(sheet)
    rows = rows or [0] * reading.key_row
    body = key_row.without_key(sheet, rows)
    keyed = bool(rows or reading.key or reading.key_sheet)
    roles = guess_roles(body, reading.roles, reading.missing, reading.scales, keyed)
    if is_long(roles):
        return _long_layout(Layout(_blank_labels(sheet, roles), roles, {}, reading.missing))
    named = [*(reading.items or ()), *(reading.key if isinstance(reading.key, Mapping) else ())]
    roles |= {name: "item" for name in named if roles.get(name) in ("covariate", "ignore")}
    roles |= reading.roles
    body, rows = (body, rows) if len(body) else (sheet, [])
    layout = Layout(_blank_labels(body, roles), roles, {}, reading.missing)
    if rows:
        cells = key_row.key_cells(sheet, rows, layout.chosen)
        return _with_key(layout, cells, sheet.rows[rows[0]])
    if len(sheet) > 1 and not reading.scales and _first_row_is_nobody(layout):
        return lay_out(sheet, replace(reading, key_row=True))
    return layout


def _blank_labels(sheet: Sheet, roles: Roles) -> Sheet:
    labels = [
        name for name in roles if roles[name] not in ("item", "resp", "text", "option", "ignore")
    ]
    return recoding.blank_marks(sheet, labels)


def _long_layout(layout: Layout) -> Layout:
    """In a long file the key is a person named KEY."""
    if not (having(layout.roles, "id") and having(layout.roles, "item")):
        return layout
    layout = _chosen_options(layout)
    ids, item, sheet = layout.column("id"), layout.column("item"), layout.sheet
    rows = [row for x in filter(names.KEY_PERSON.fullmatch, ids.values) for row in ids.rows_of(x)]
    if not 0 < len(rows) < len(sheet):
        return layout
    key = {item[row]: sheet.columns[layout.response_columns[-1]][row] for row in rows if item[row]}
    return _with_key(replace(layout, sheet=sheet.without(rows)), key, sheet.rows[rows[0]])


def _chosen_options(layout: Layout) -> Layout:
    """Of a row for every option, marked checked or not, keep the chosen; failing that, a blank."""
    sheet, roles = layout.sheet, layout.roles
    boxes = [
        column
        for column in sheet.columns.values()
        if set(map(str.lower, column.sample)) == {"checked", "unchecked"}
    ]
    if not boxes or len(layout.response_columns) < 2:
        return layout
    whose = [n for n in roles if roles[n] in ("id", "item", "wave") or is_attempt(n)]
    cell = combinations([sheet.columns[name] for name in whose])
    chosen = np.isin(
        boxes[0].codes, [n for n, x in enumerate(boxes[0].labels) if loose(x) == "checked"]
    )
    keep = chosen | (~pd.Index(cell).duplicated() & (np.bincount(cell, chosen)[cell] == 0))
    name = layout.response_columns[-1]
    option = TextColumn(sheet.columns[name].codes * chosen, sheet.columns[name].labels)
    sheet = replace(sheet, columns=sheet.columns | {name: option}).without(np.flatnonzero(~keep))
    why = "The file has a row for every option."
    return replace(layout, sheet=sheet.noting("Rows of options not chosen", (~keep).sum(), why))


def _with_key(layout: Layout, key: dict[str, str], place: int) -> Layout:
    """The layout with the key that was in row `place`, unless there is nothing for it to score."""
    sheet = layout.sheet
    real = (sheet.columns[n].without_missing(layout.missing) for n in layout.scored_columns)
    scored = all(set(map(number, column.values)) <= {"0", "1", None} for column in real)
    if scored and not layout.worded and not any(map(number, key.values())):
        why = f"Row {place} has letters, but the responses are already scored."
        return replace(layout, sheet=sheet.noting("Key rows not used", 1, why))
    sheet = sheet.noting("Rows read as the answer key", 1, f"Row {place} of the file.")
    return replace(layout, sheet=sheet, key_cells=key)


def _first_row_is_nobody(layout: Layout) -> bool:
    """A first row that answers every item, and alone has no id, is a key without a label."""
    sheet = layout.sheet
    ids = sheet.having(layout.roles, "id")
    anonymous = not any(c[0] for c in ids) and any(c.filled == len(sheet) - 1 for c in ids)
    answered = anonymous and all(sheet.columns[name].without_marks[0] for name in layout.items)
    return answered and layout.worded == layout.items
