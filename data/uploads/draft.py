"""Check that a laid-out file can be scored, and settle its key and missing codes."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...core import Choices, DataError
from ...core.errors import listed
from .. import store
from ..store import ItemText
from . import keys, names, people, recoding
from .cell_text import MARKS, declared, number
from .layout import Layout, Reading
from .reshape import long_table
from .roles import having
from .spreadsheet import TextColumn
from .word_scales import WordScale


@dataclass(frozen=True, eq=False)
class Draft:
    """A file that is ready to store: each row's person and attempt, and how to score it."""

    layout: Layout
    ids: TextColumn
    attempts: TextColumn | None
    choices: Choices
    scales: list[WordScale]

    def build(self, path: Path, info: store.TableInfo) -> None:
        layout = self.layout
        frame, ledger = long_table(layout, self.ids, self.attempts, self.choices.blanks == "wrong")
        info = replace(
            info, steps=ledger.entries, choices=self.choices, item_text=self._item_text()
        )
        if not layout.long:
            others = tuple(name for name, role in layout.roles.items() if role != "item")
            info = replace(info, item_order=tuple(frame["item"].cat.categories), non_items=others)
        store.build(path, frame, info)

    def _item_text(self) -> ItemText:
        """The wording and the labels of values that the file carries."""
        layout, sheet = self.layout, self.layout.sheet
        if layout.long:
            shared = sheet.value_labels.get(layout.response_columns[-1])
            values = dict.fromkeys(layout.items, shared) if shared else {}
        else:
            values = {i: v for i, n in layout.chosen.items() if (v := sheet.value_labels.get(n))}
        for scale in self.scales if len(layout.response_columns) == 1 or not layout.long else ():
            words = dict(zip(scale.scores.values(), scale.order, strict=True))
            values |= dict.fromkeys(scale.items, words)
        asked = sheet.value_labels.get(having(layout.roles, "item")[0], {})
        asked = asked if layout.long else sheet.wording
        wording = {item: asked[item] for item in layout.items if item in asked} if asked else {}
        return ItemText(wording, {item: dict(labels) for item, labels in values.items()})

    def digest(self) -> bytes:
        """Of the file's cells and the way that they were read."""
        reading = (self.layout.roles, self.choices, self._item_text())
        checksum = hashlib.sha256(ascii(reading).encode())
        for column in self.layout.sheet.columns.values():
            checksum.update(ascii(column.labels).encode() + column.codes.tobytes())
        return checksum.digest()


def make_draft(layout: Layout, reading: Reading) -> Draft:
    """Raises a DataError that says which cell or choice is in the way."""
    layout.check()
    layout = _respelled(layout, reading)
    if not layout.values:
        raise DataError(f"The file has no responses in {listed(layout.response_columns)}.")
    layout = replace(layout, missing=declared(layout.values, reading.missing))
    layout = _without_strays(layout, reading)
    key = _key(layout, reading)
    scales = [
        replace(scale, items=items)
        for scale in layout.word_scales(reading.scales)
        if scale.order and (items := tuple(item for item in scale.items if item not in key))
    ]
    if not key and (reading.unordered or (layout.names_options and not scales)):
        if reading.blanks == "wrong":
            raise DataError("Blanks can be scored wrong only with an answer key. Give one.")
        layout, scales = replace(layout, unordered=True), []
    else:
        layout = _without_unscorable(_scored(layout, scales, key), key, reading)

    roles, attempts = layout.roles, None
    ids, sheet = people.identify(layout.sheet, roles)
    ignored, kept = tuple(having(roles, "ignore")), tuple(having(roles, "covariate"))
    if not layout.long:
        items = tuple(layout.items) if ignored or kept else ()
        why = "To take or leave a column, change its role (on the command line, --role)."
        sheet = sheet.noting("Columns read as items", len(items), why, items)
        sheet = sheet.noting("Columns read as covariates", len(kept), "They are not items.", kept)
        attempts, sheet = people.number_attempts(ids, sheet, roles)
    sheet = sheet.noting("Columns ignored", len(ignored), "They are not stored.", ignored)
    choices = Choices().changed(
        key=key,
        missing=layout.missing,
        blanks=reading.blanks,
        ends=_ends(layout, scales, bool(key)),
    )
    return Draft(replace(layout, sheet=sheet), ids, attempts, choices, scales)


def _respelled(layout: Layout, reading: Reading) -> Layout:
    sheet, roles = layout.sheet, layout.roles
    if layout.long:
        person, item = having(roles, "id")[0], having(roles, "item")[0]
        sheet = recoding.mend_names(recoding.mend_names(sheet, item, person), person, item)
    for name in (name for name in roles if roles[name] in ("wave", "rater", "covariate", "key")):
        sheet = recoding.mend_names(sheet, name)
    sheet = recoding.use_labels(sheet, having(roles, "covariate") + having(roles, "rater"))
    real = (set(layout.key_cells.values()) - {"-"}).union(*reading.scales)
    return replace(layout, sheet=recoding.spell_responses(sheet, layout.scored_columns, real))


def _scored(layout: Layout, scales: list[WordScale], key: keys.Key) -> Layout:
    """With numbers for the words and labelled numbers of the items that have no key."""
    columns = layout.scored_columns
    unkeyed = [name for name in columns if not (key and (layout.long or name in key))]
    sheet = recoding.blank_non_answers(layout.sheet, unkeyed, scales, layout.missing)
    scores = {score for scale in scales for score in scale.scores.values()}
    if clash := scores.intersection(layout.missing):  # or "No" would go with the code 0
        sheet = sheet.blanking(dict.fromkeys(columns, clash), "Declared missing codes.")
    missing = [code for code in layout.missing if code not in clash]
    for scale in scales:
        scored = recoding.score_words(
            sheet, columns if layout.long else scale.items, scale, missing
        )
        if layout.long:
            rows = layout.column("item").blanking(set(scale.items)).codes == 0
            column = sheet.columns[columns[0]].overlaid(scored.columns[columns[0]], rows)
            scored = replace(scored, columns=scored.columns | {columns[0]: column})
        sheet = scored
    return replace(layout, sheet=recoding.read_labelled(sheet, unkeyed, missing), missing=missing)


def _ends(layout: Layout, scales: list[WordScale], keyed: bool) -> keys.Key:
    """Each scale's ends, and the points that a header allows, whether or not anyone got them."""
    ends = {} if layout.long or keyed else _points(layout)
    for scale in scales:
        low, *_, high = scale.scores.values()
        ends |= dict.fromkeys(scale.items, (low, high))
    ends = {item: ends[item] for item in layout.items if item in ends} if ends else {}
    shared = set(ends.values())
    return {"*": shared.pop()} if len(shared) == 1 and len(ends) == len(layout.items) else {**ends}


def _points(layout: Layout) -> keys.Key:
    """From 0 to the maximum in a header. Items all "out of 5" that start at 1 are ratings."""
    worth, lowest = {}, set()
    for item in layout.items:
        if most := names.worth(item):
            cells = layout.sheet.columns[item].values.keys() - layout.missing
            scores = [float(score) for score in map(number, cells) if score]
            if scores and min(scores) >= 0 and max(scores) <= most:
                worth[item] = f"{most:g}"
                lowest.add(min(scores))
    ratings = len(worth) == len(layout.items) and len({*worth.values()}) == 1 == min(lowest)
    return {item: ("1" if ratings else "0", most) for item, most in worth.items()}


def _key(layout: Layout, reading: Reading) -> keys.Key:
    """The file's own key, corrected by the one that the user gives."""
    if layout.long:
        options, in_order = layout.sheet.columns[layout.response_columns[-1]].values, []
    else:
        options, in_order = layout.values, layout.worded
    key: keys.Key = {}
    for source in (layout.key_cells or reading.key_sheet or _key_column(layout), reading.key):
        if source:
            key |= keys.match_key(source, layout.items, options, in_order)
    return key


def _without_strays(layout: Layout, reading: Reading) -> Layout:
    """Among lettered options, a few columns of words are items only if the key covers them."""
    usual = {
        n: max(v, key=v.__getitem__) for n in layout.worded if (v := layout.sheet.columns[n].values)
    }
    strays = [name for name in usual if len(usual[name]) > 1 and name not in reading.roles]
    if layout.long or not 0 < len(strays) < len(usual) / 4:
        return layout
    with suppress(DataError):  # the key may fit once they are gone
        key = _key(layout, reading)
        strays = [name for name in strays if name not in key]
    return replace(layout, roles=layout.roles | dict.fromkeys(strays, "ignore"))


def _key_column(layout: Layout) -> dict[str, str]:
    if not (layout.long and having(layout.roles, "key")) or len(layout.response_columns) > 1:
        return {}
    pairs = pd.DataFrame({role: layout.column(role).categorical() for role in ("item", "key")})
    pairs = pairs.dropna().drop_duplicates()
    if len(twice := pairs["item"][pairs["item"].duplicated()]):
        raise DataError(f"The key column gives more than one key for {listed(twice.unique())}.")
    return dict(zip(pairs["item"], pairs["key"], strict=True))


def _without_unscorable(layout: Layout, key: keys.Key, reading: Reading) -> Layout:
    """Every response to a wanted item without a key must be a number or a declared missing code."""
    sheet, worded, roles = layout.sheet, layout.worded, dict(layout.roles)
    unkeyed = [name for name in layout.scored_columns if layout.long or name not in key]
    if layout.long and key:
        sheet = sheet.without(np.flatnonzero(layout.column("item").blanking(key).codes == 0))
    picked = Choices().changed(items=reading.items, drop=reading.drop).resolved(unkeyed)
    for name in unkeyed:
        odd = [x for x in sheet.columns[name].values if not number(x) and x not in layout.missing]
        odd = odd if name in worded else [x for x in odd if x.lower() not in MARKS]
        if not odd:
            continue
        if not layout.long and (name in picked.drop or name not in (picked.items or [name])):
            roles[name] = "ignore"
        elif name in worded:
            raise DataError(
                f"{listed(n for n in unkeyed if n in worded)}: the responses are options or words "
                f"({listed(sorted(odd), 6)}), not scores. Give the answer key or the order of the "
                "words, or if a column is no item, change its role (on the command line, "
                '--key ABDC, --key "Never<Sometimes<Often" or --role COLUMN=covariate). '
                "If no option is right or higher, say so (--key none)."
            )
        else:
            raise DataError(
                f"{sheet.where(name, odd[0])} has “{odd[0][:80]}” where a score should be. Correct "
                "it, declare it a missing code or give it a place among ordered words; or if the "
                "column is no item, change its role "
                "(on the command line, --missing, --key or --role)."
            )
    return layout if roles == layout.roles else replace(layout, roles=roles)
