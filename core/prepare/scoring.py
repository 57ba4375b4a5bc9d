"""Turning what was recorded into scores: missing codes, answer keys, blanks and reversal."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Mask, narrow
from ..categories import rank_categories
from ..errors import DataError, listed
from ..ledger import Ledger
from .choices import Choices
from .columns import Coded, as_numbers
from .ends import scale_ends
from .selection import Selection

_NO_SCORE = ["", "na", "n/a", "nan", "null", "#n/a"]
Ends = dict[str, tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Scores:
    """`values[code]` is each row's score; the code -1 is no response.

    Where blanks are scored wrong, `blank` marks them and `wrong` is their code. `lists_blanks`
    then says whether the table has any row with a blank response.
    """

    code: Ints
    values: Floats
    option: Coded | None
    ledger: Ledger
    reversed: Ends
    blank: Mask | None = None
    wrong: int = 0
    lists_blanks: bool = False


def score(
    item: Coded, resp: Coded | None, text: Coded | None, chosen: Selection, choices: Choices
) -> Scores:
    """Score every row, so that a scale's ends do not depend on who is kept.

    Only the `chosen` rows are checked, and counted in the ledger.
    """
    keep = chosen.keep
    option = resp if text is None and choices.key else text
    keyed = item.rows(item.named(dict(choices.key), "item")) if choices.key else np.False_
    declared: Mask = np.zeros(len(keep), bool)
    for column in (resp, text):
        if column is not None and choices.missing:
            declared |= column.rows(_is_code(column, choices.missing))
    lost = int(np.count_nonzero(declared & keep)) if choices.missing else 0
    share = lost / max(int(np.count_nonzero(keep)), 1)
    ledger = Ledger().add(
        "Responses set to missing", lost, "Declared missing codes.", choices.missing, share
    )
    keep = keep & ~declared

    if text is not None and not choices.key and (resp is None or _is_blank(resp).all()):
        return _unscored(text, declared, keep, ledger, choices)
    code, values = _read_numbers(resp, item, keep & ~keyed)
    if option is not None and choices.key:
        answered = keyed & (option.codes >= 0)
        if option is resp:
            in_key = option.text.isin([label for _, labels in choices.key for label in labels])
            answered &= ~option.rows(_is_blank(option) & ~in_key)
        correct = _is_correct(item, option, choices)
        if answered.any() and not (correct & answered).any():
            raise DataError(
                "Nobody chose any option in the answer key. "
                f"The options in this table are {listed(option.text, 10)}."
            )
        code[keyed] = -1
        wrong_and_right = np.searchsorted(values, [0, 1]).astype(code.dtype)
        code[answered] = wrong_and_right[correct[answered].view(np.int8)]
        ledger = ledger.add(
            "Items scored with the answer key",
            len(choices.key),
            "A keyed option scores 1 and any other 0.",
            dict(choices.key),
        )
    code[declared] = -1

    turned: Ends = {}
    if choices.reverse:
        code, values, reversing, turned = _reverse(item, code, values, chosen.items, choices)
        ledger += reversing
    blank = keep & (code < 0)
    if choices.blanks != "wrong":
        ledger = ledger.add("Blank responses left out", blank.sum(), "Missing is never zero.")
        return Scores(code, values, option, ledger, turned)
    recorded = code >= 0 if chosen.items.all() else (code >= 0) & item.rows(chosen.items)
    seen = code[recorded]
    # Where every recorded answer is right, the lowest score seen is not the wrong one.
    floor = values[seen.min()] if len(seen) and (values[[seen.min(), seen.max()]] != 1).any() else 0
    wrong, lists_blanks = int(np.searchsorted(values, floor)), ((code < 0) & ~declared).any()
    code[blank] = wrong
    why = f"Chosen rule: a blank scores {floor:g}."
    ledger = ledger.add("Blank responses scored wrong", blank.sum(), why)
    return Scores(code, values, option, ledger, turned, blank, wrong, bool(lists_blanks))


def _unscored(text: Coded, declared: Mask, keep: Mask, ledger: Ledger, choices: Choices) -> Scores:
    """Options with no key. Each has a code of its own, and no value."""
    if choices.reverse or choices.blanks == "wrong":
        raise DataError(
            "This table has options but no scores, so nothing can be reversed or scored wrong. "
            "Give an answer key first."
        )
    code = narrow(np.where(declared, -1, text.codes))
    blank = int(np.count_nonzero(keep & (code < 0)))
    ledger = ledger.add("Blank responses left out", blank, "Missing is never zero.")
    return Scores(code, np.full(len(text.labels), np.nan), text, ledger, {})


def _is_blank(column: Coded) -> Mask:
    return column.text.str.strip().str.lower().isin(_NO_SCORE)


def _is_code(column: Coded, codes: tuple[str, ...]) -> Mask:
    numeric = np.isin(as_numbers(column.labels), as_numbers(pd.Index(codes)))
    return numeric | column.text.isin(codes)


def _read_numbers(resp: Coded | None, item: Coded, rows: Mask) -> tuple[Ints, Floats]:
    """The recorded scores, coded over their distinct values plus 0 and 1."""
    if resp is None:
        if len(unkeyed := item.text[item.present(rows)]):
            raise DataError(
                f"This table has chosen options but no scores. Give a key for {listed(unkeyed)}."
            )
        return np.full(len(rows), -1, np.int8), np.array([0.0, 1.0])
    numbers = as_numbers(resp.labels)
    unread = np.isnan(numbers)
    if unread.any() and (bad := rows & resp.rows(unread & ~_is_blank(resp))).any():
        raise DataError(
            f"resp holds {listed(resp.text[np.unique(resp.codes[bad])])} where a number should "
            f"be, for {listed(item.text[item.present(bad)])}. "
            "Give an answer key if these are chosen options, or declare them missing codes."
        )
    values = np.union1d(numbers[~unread], [0, 1])
    lookup = np.where(unread, -1, np.searchsorted(values, numbers))
    return narrow(np.append(lookup, [len(values), -1]))[resp.codes], values


def _is_correct(item: Coded, option: Coded, choices: Choices) -> Mask:
    keys = pd.Index(sorted({label for _, labels in choices.key for label in labels}))
    # The last row and column catch blanks, and options that are nobody's key.
    correct = np.zeros((len(item.labels) + 1, len(keys) + 1), bool)
    for name, labels in choices.key:
        correct[item.text.get_loc(name), keys.get_indexer(labels)] = True
    return correct[item.codes, narrow(np.append(keys.get_indexer(option.text), -1))[option.codes]]


def _reverse(
    item: Coded, code: Ints, values: Floats, offered: Mask, choices: Choices
) -> tuple[Ints, Floats, Ledger, Ends]:
    """Replace the reversed items' scores by low + high - score, with the ends of their scale."""
    turned = item.named(choices.reverse, "item") & offered
    item.named(dict(choices.ends), "item")
    rows = (code >= 0) & (item.codes >= 0)
    if not turned.any() or not rows.any():
        return code, values, Ledger(), {}
    owner = item.codes[rows]
    used = rank_categories(owner, code[rows], len(turned), len(values))
    counts = pd.DataFrame({"item": used.item, "resp": values[used.code], "count": used.count})
    ends = _stated(scale_ends(counts), counts[turned[used.item]], item.text, dict(choices.ends))
    pivot = ends.sum(axis=1).loc[used.item].to_numpy()
    scores = np.where(turned[used.item], (pivot - counts["resp"]).round(12), counts["resp"])
    values = np.union1d(scores, [0, 1])
    lookup = narrow(np.append(np.searchsorted(values, scores), len(values)))
    code = np.full(len(code), -1, lookup.dtype)
    code[rows] = lookup[used.starts.astype(np.int32)[owner] + used.rank]
    ledger, spans = Ledger(), Ends()
    for (low, high), places in ends[turned[ends.index]].groupby(["low", "high"]).groups.items():
        why = f"By choice: {low:g} + {high:g} - resp, for a scale from {low:g} to {high:g}."
        ledger = ledger.add("Items reversed", len(places), why, item.text[places])
        spans |= dict.fromkeys(item.text[places], (float(low), float(high)))
    return code, values, ledger, spans


def _stated(
    ends: pd.DataFrame, counts: pd.DataFrame, names: pd.Index, stated: dict[str, tuple[str, ...]]
) -> pd.DataFrame:
    """`ends`, with those that the user states for the items in `counts`."""
    for place, scores in counts.groupby("item")["resp"] if stated else ():
        if given := stated.get(names[place]):
            low, high = map(float, given)
            if len(outside := scores[~scores.between(low, high)]):
                raise DataError(
                    f"{names[place]} has the score {outside.iloc[0]:g}, outside its scale of "
                    f"{low:g} to {high:g}. Declare it a missing code, or correct the scale's ends."
                )
            ends.loc[place] = low, high
    return ends
