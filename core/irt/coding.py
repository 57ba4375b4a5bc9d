"""Responses as each kind of model reads them: numbered categories that keep their labels."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Ints, narrow, spans
from ..categories import Categories, rank_categories
from ..errors import Unsuitable, listed
from ..prepare.columns import as_text, label_text
from ..responses import Responses
from .design import Design
from .registry import Reads

MOST_CATEGORIES = 21
MOST_OPTIONS = 60


@dataclass(frozen=True, eq=False)
class Coding:
    """`labels` is items x categories. Options have the key first; scores go from low to high."""

    responses: Responses
    design: Design
    labels: np.ndarray
    scales: Ints


def code(r: Responses, reads: Reads) -> Coding:
    """Constant items are left out, and for options so are responses with no option recorded."""
    if reads == "options" or r.kind == "nominal":
        return _code_options(with_options(r).varying())
    r = r.varying()
    used = r.categories
    if (wide := used.sizes > MOST_CATEGORIES).any():
        raise Unsuitable(
            f"{listed(r.items[wide])}: more than {MOST_CATEGORIES} different scores is too many "
            "to treat as categories. Leave such items out."
        )
    r = _note_unused(r) if r.kind == "ordered" else r
    if reads == "scales":
        return _code_scales(r)
    place = np.arange(len(used.item)) - used.starts[used.item]
    return _coding(r, used, place, r.values[used.code], np.zeros(r.n_items, np.intp))


def with_options(r: Responses) -> Responses:
    assert r.option is not None
    recorded = r.option >= 0
    return r.take(cells=recorded).noting(
        "Responses left out", len(recorded) - recorded.sum(), "No option was recorded."
    )


def chosen_options(r: Responses) -> tuple[Categories, np.ndarray]:
    """Each item's options in use, and which of them score as right.

    With no key the commonest stands in its place, as the one that the others are set against.
    """
    assert r.option is not None
    used = rank_categories(r.item, r.option, r.n_items, len(r.options))
    if r.kind == "nominal":
        commonest = np.lexsort((-used.count, used.item))[used.starts[:-1]]
        return used, np.isin(np.arange(len(used.item)), commonest)
    right = np.zeros(len(used.item), np.int64)
    top = r.categories.code[r.categories.starts[1:] - 1]
    # An item that everyone got wrong has a top score, but no key.
    top = np.where(top == 0, len(r.values) if len(r.values) > 1 else 0, top)
    for span in spans(r.n_responses):
        item = r.item[span].astype(np.intp)
        pair = used.starts[item] + used.rank[span]
        right += np.bincount(pair[r.code[span] == top[item]], minlength=len(right))
    if (both := (right > 0) & (right < used.count)).any():
        raise Unsuitable(
            f"In {listed(r.items[np.unique(used.item[both])])} the same option is scored both "
            "right and wrong, so the options do not mean one thing."
        )
    return used, right > 0


def _code_options(r: Responses) -> Coding:
    used, is_key = chosen_options(r)
    if (wide := used.sizes > MOST_OPTIONS).any():
        raise Unsuitable(
            f"{listed(r.items[wide])}: more than {MOST_OPTIONS} different answers looks like "
            "free text and not multiple choice."
        )
    wrong_so_far = np.cumsum(~is_key)
    before = np.append(0, wrong_so_far)[used.starts[:-1]]
    place = np.where(is_key, 0, wrong_so_far - before[used.item])
    labels = r.options.to_numpy(object)[used.code]
    merged = np.flatnonzero(np.bincount(used.item[is_key], minlength=r.n_items) > 1)
    for item in merged:
        keys = is_key & (used.item == item)
        labels[keys] = " or ".join(as_text(r.options[used.code[keys]]))
    r = r.noting(
        "Items whose correct options were merged",
        len(merged),
        "Option models take one key.",
        (r.items[item] for item in merged),
    )
    return _coding(r, used, place, labels, np.zeros(r.n_items, np.intp))


def _code_scales(r: Responses) -> Coding:
    """Items share a scale if theirs has the same ends. Among those, an item joins the commonest
    set of scores that holds its own."""
    used = r.categories
    own = [tuple(codes.tolist()) for codes in np.split(used.code, used.starts[1:-1])]
    alike = len(set(own)) == 1
    ends = [()] * r.n_items if alike else [*map(tuple, r.ends.to_numpy().tolist())]
    counts = Counter(zip(ends, own, strict=True))
    common = sorted(counts, key=lambda key: (-len(key[1]), -counts[key], key))
    widest = {
        key: max(
            (other for other in common if other[0] == key[0] and set(key[1]) <= set(other[1])),
            key=counts.__getitem__,
        )
        for key in common
    }
    # A set that is itself part of a commoner one follows it.
    chosen = [widest[widest[key]][1] for key in zip(ends, own, strict=True)]
    place = np.concatenate([np.searchsorted(s, c) for s, c in zip(chosen, own, strict=True)])
    sizes = np.array([len(scale) for scale in chosen])
    labels = np.full((r.n_items, sizes.max()), None)
    labels[np.arange(sizes.max()) < sizes[:, None]] = r.values[np.concatenate(chosen)]
    design = Design(r.starts, r.item, per_cell(r, used, place), sizes)
    return Coding(r, design, labels, pd.factorize(pd.Series(chosen))[0])


def _coding(r: Responses, used: Categories, place: Ints, names: np.ndarray, scales: Ints) -> Coding:
    sizes = np.zeros(r.n_items, np.intp)
    np.maximum.at(sizes, used.item, place + 1)
    labels = np.full((r.n_items, sizes.max(initial=0)), None)
    labels[used.item, place] = names
    return Coding(r, Design(r.starts, r.item, per_cell(r, used, place), sizes), labels, scales)


def per_cell(r: Responses, used: Categories, place: Ints) -> Ints:
    """From a number for each pair in `used` to one for each cell."""
    if np.array_equal(place, np.arange(len(place)) - used.starts[used.item]):
        return used.rank
    place = narrow(place)
    parts = [place[used.starts[r.item[s]] + used.rank[s]] for s in spans(r.n_responses)]
    return np.concatenate(parts)


def _note_unused(r: Responses) -> Responses:
    """List the scores that most items use and some item does not."""
    used = r.categories
    has = np.zeros((r.n_items, len(r.values)), bool)
    has[used.item, used.code] = True
    item, score = np.nonzero(~has & (2 * has.sum(0) > r.n_items))
    return r.noting(
        "Categories an item never uses",
        len(item),
        "Only the rating scale model, whose steps are shared, gives them a threshold.",
        [f"{r.items[j]}: {label_text(r.values[k])}" for j, k in zip(item, score, strict=True)],
    )
