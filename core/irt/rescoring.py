"""New responses, scored as a calibration's were and numbered by its categories."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, narrow, spans
from ..categories import Categories, rank_categories
from ..errors import DataError, Unsuitable, listed
from ..ledger import Ledger
from ..prepare.columns import as_numbers, as_text, label_text
from ..responses import Responses
from .coding import Coding, per_cell, with_options
from .design import Design

if TYPE_CHECKING:
    from .calibration import CalibratedItem, Calibration

_SAID = 1.0  # as a step's share, it puts the step beside the headline


def read_frame(frame: pd.DataFrame, calibration: "Calibration") -> Responses:
    """A DataFrame of scores, or of options or words that need the calibration's key or labels."""
    is_long = {"id", "item", "resp"} <= set(frame)
    if any(item.labels for item in calibration.items):
        frame = _words_scored(frame, is_long, calibration)
    if is_long or {"id", "item"} <= set(frame):
        answers = frame["resp"] if is_long else pd.Series("option", frame.index)
        worded = frame["item"][_is_word(answers)].unique()
    else:
        worded = [name for name in frame if _is_word(frame[name]).any()]
    key = {
        name: calibration.key[name] for name in map(label_text, worded) if name in calibration.key
    }
    return Responses.from_frame(
        frame, key=key, missing=calibration.missing, blanks=calibration.blanks
    )


def _words_scored(frame: pd.DataFrame, is_long: bool, calibration: "Calibration") -> pd.DataFrame:
    def scored(cells: pd.Series) -> pd.Series:
        item = calibration.by_name.get(label_text(cells.name))
        if not (item and item.labels and _is_word(cells).any()):
            return cells
        scores = cells.astype(str).str.strip().str.casefold().map(_scores_by_words(item.labels))
        return scores.astype(object).fillna(cells.astype(object))

    if not is_long:
        return frame.apply(scored)
    by_item = frame["resp"].astype(object).groupby(frame["item"].to_numpy(), dropna=False)
    return frame.assign(resp=by_item.transform(scored))


def _scores_by_words(labels: Mapping[str, str]) -> dict[str, float]:
    scores = as_numbers(pd.Index(list(labels), dtype=str))
    return {x.casefold(): n for x, n in zip(labels.values(), scores, strict=True) if n == n}


def _by_words(item: "CalibratedItem", labels: Mapping[str, str], recorded: Floats) -> Floats:
    """The scores that the calibration gave to the same words, which a new file may number anew."""
    scores = _scores_by_words(item.labels)
    words = [labels.get(label_text(x), label_text(x)) for x in recorded]
    placed = np.array([scores.get(x.casefold(), np.nan) for x in words])
    known = ~np.isnan(placed)
    if (placed[known] == recorded[known]).all():
        return recorded
    if not known.all():
        raise DataError(
            f"{item.name} has the answer {listed(np.array(words)[~known])}, and in the calibration "
            f"its answers are {listed(item.labels.values(), 12)}."
        )
    return placed


def _is_word(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        return pd.Series(False, cells.index)
    labels = pd.Series(cells.dropna().unique().tolist(), dtype=object)
    return cells.isin(labels[pd.to_numeric(labels, errors="coerce").isna() & (labels != "")])


def option_counts(r: Responses) -> pd.DataFrame:
    """item, option (as text), resp and count, for each that occur together."""
    used, option, code = _pairs(r)
    chosen = option >= 0
    columns = {"item": as_text(r.items)[used.item[chosen]]}
    columns["option"] = as_text(r.options)[option[chosen]]
    return pd.DataFrame(columns | {"resp": r.values[code[chosen]], "count": used.count[chosen]})


def rescored(r: Responses, calibration: "Calibration") -> Responses:
    """With the calibration's keys, words and reversals, in place of any that its items have."""
    names, known = as_text(r.items), calibration.by_name
    items = {j: known[name] for j, name in enumerate(names) if name in known}
    if r.option is None and any(item.key for item in items.values()):
        r = _with_scores_as_options(r, items)
    used, option, code = _pairs(r)
    before, labels = r.values[code], np.array([*as_text(r.options), None], object)[option]
    after, stated, rekeyed, strange = before.copy(), dict(r.choices.key), [], []
    renumbered = {}
    for j, item in items.items():
        rows = slice(*used.starts[j : j + 2])
        ends = r.reversed.get(item.name)
        recorded = sum(ends) - before[rows] if ends else before[rows]
        if item.key:
            is_raw = item.name not in stated and [*labels[rows]] == [*map(label_text, recorded)]
            scored, unknown = _keyed(item, labels[rows], recorded * (not is_raw), used.count[rows])
            strange += [f"{item.name}: {label}" for label in labels[rows][unknown]]
            rekeyed += [item.name] * (not is_raw and bool((scored != recorded).any()))
            recorded = scored
        elif item.labels and item.name in r.labels:
            scored = _by_words(item, r.labels[item.name], recorded)
            if (scored != recorded).any():
                recorded, renumbered[item.name] = scored, item.labels
        after[rows] = (sum(item.ends) - recorded).round(12) if item.reversed else recorded

    turned = {item.name: item.ends for item in items.values() if item.reversed}
    kept = {name: ends for name, ends in r.reversed.items() if name not in known}
    newly = turned.keys() - r.reversed.keys()
    undone = r.reversed.keys() - turned.keys() - kept.keys()
    ledger = (
        Ledger()
        .add("Items reversed", len(newly), "As in the calibration.", sorted(newly))
        .add("Words scored anew", len(renumbered), "As in the calibration.", list(renumbered))
        .add("Reversals undone", len(undone), "The calibration has none.", sorted(undone), _SAID)
        .add("Items rekeyed", len(rekeyed), "The calibration has another key.", rekeyed, _SAID)
        .add(
            "Unknown options", len(strange), "Nobody in the calibration chose them.", strange, _SAID
        )
        .add(
            "Blanks left missing",
            (calibration.blanks != r.choices.blanks == "missing")
            * (r.n_persons * r.n_items - r.n_responses),
            "The calibration counted blanks as wrong: choose that here too.",
            share=_SAID,
        )
    )
    keys = stated | {item.name: item.key for item in items.values() if item.key}
    choices = r.choices.changed(key=keys)
    r = replace(r, reversed=kept | turned, choices=choices, ledger=r.ledger + ledger)
    r = replace(r, labels=r.labels | renumbered)
    if np.array_equal(before, after):
        return r
    values, place = np.unique(after, return_inverse=True)
    return replace(r, values=values, code=per_cell(r, used, place))


def _pairs(r: Responses) -> tuple[Categories, Ints, Ints]:
    """Each item's distinct answers, with the option (or -1) and the score's code of each."""
    if r.option is None:
        return r.categories, np.full(len(r.categories.code), -1), r.categories.code
    n, parts = len(r.values), spans(r.n_responses)
    both = np.concatenate(
        [narrow((r.option[s].astype(np.intp) + 1) * n + r.code[s]) for s in parts]
    )
    used = rank_categories(r.item, both, r.n_items, (len(r.options) + 1) * n)
    return used, used.code // n - 1, used.code % n


def _with_scores_as_options(r: Responses, items: Mapping[int, "CalibratedItem"]) -> Responses:
    """Where resp is not 0 or 1 on keyed items, or their options are, it is the option chosen."""
    keyed = [j for j, item in items.items() if item.key]
    recorded = r.values[r.categories.code[np.isin(r.categories.item, keyed)]]
    options = {label for j in keyed for label in (*items[j].key, *items[j].wrong_options)}
    if np.isin(recorded, [0, 1]).all() and not options <= {"0", "1"}:
        return r
    return replace(r, option=r.code, options=pd.Index([label_text(x) for x in r.values]))


def _keyed(
    item: "CalibratedItem", options: np.ndarray, recorded: Floats, count: Ints
) -> tuple[Floats, np.ndarray]:
    """The score of each answer, and which options are unknown: these keep their score."""
    chosen = pd.Index(options, dtype=object)
    right, known = chosen.isin(item.key), chosen.isin(item.key + item.wrong_options)
    unknown = ~known & chosen.notna()
    if count[unknown].sum() > max(count.sum() / 2, 9):
        raise DataError(
            f"Most answers to {item.name} ({listed(options[unknown])}) are not among its options "
            f"in the calibration ({listed(sorted(item.key + item.wrong_options), 10)})."
        )
    return np.where(known, right, recorded), unknown


def coded_like(r: Responses, items: Mapping[str, "CalibratedItem"], options: bool) -> Coding:
    """The responses to these items, in their categories. A score within an item's scale that has
    no category joins the nearest, and an unknown option is left out."""
    if options:
        if r.option is None:
            raise Unsuitable(
                "This calibration needs the option each person chose, and not a score."
            )
        r = with_options(r)
    r = r.take(items=np.asarray(as_text(r.items).isin(items)))
    own = [items[name] for name in as_text(r.items)]
    used = rank_categories(r.item, r.option, r.n_items, len(r.options)) if options else r.categories  # type: ignore[arg-type]
    place, outside, merged = np.empty(len(used.item), np.intp), [], []
    for j, item in enumerate(own):
        rows = slice(*used.starts[j : j + 2])
        if options:
            chosen = as_text(r.options)[used.code[rows]]
            place[rows] = np.where(
                chosen.isin(item.key), 0, pd.Index(item.categories).get_indexer(chosen)
            )
            continue
        scores = r.values[used.code[rows]]
        gap = np.abs(scores[:, None] - item.categories)
        place[rows], new = gap.argmin(1), gap.min(1) > 1e-9
        off = (scores < item.ends[0]) | (scores > item.ends[1])
        recorded = sum(item.ends) - scores if item.reversed else scores
        outside += [f"{item.name}: {label_text(x)}" for x in recorded[new & off]]
        merged += [f"{item.name}: {label_text(x)}" for x in recorded[new & ~off]]
    if outside:
        raise DataError(
            f"These responses are outside their scale in the calibration: {listed(outside)}. "
            "Correct them, or declare them missing codes."
        )
    category = per_cell(r, used, place)
    if (unplaced := place < 0).any():
        lost = category < 0
        why = "Their options have no parameters in the calibration."
        r = r.take(cells=~lost).noting("Responses left out", used.count[unplaced].sum(), why)
        return coded_like(r, items, options)
    why = "Nobody in the calibration gave them, so each counts as the nearest score."
    r = replace(
        r, ledger=r.ledger.add("Scores without parameters", len(merged), why, merged, _SAID)
    )
    sizes = np.array([len(item.categories) for item in own])
    labels = np.full((len(own), sizes.max()), None)
    for row, item in zip(labels, own, strict=True):
        row[: len(item.categories)] = item.categories
    scales = pd.factorize(pd.Series([(item.ends, item.categories) for item in own]))[0]
    return Coding(r, Design(r.starts, r.item, category, sizes), labels, scales)
