"""Finding an "item" that is really the sum or mean of other items."""

import re
from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask
from .suspect import Suspect

Summary = Literal["total", "mean"]

_MOST_CANDIDATES = 40
_MOST_REGRESSORS = 400
_FEWEST_PEOPLE = 8
_ROUNDING = 0.051  # a mean saved with one decimal


def stored_totals(scores: Floats, names: pd.Index, *, continuous: bool) -> list[Suspect]:
    """Items that equal a sum or mean of two or more others for 95% of the people in `scores`."""
    ordered = np.sort(scores, axis=0)
    variety = 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0)
    answered = ~np.isnan(scores)
    enough = (answered.sum(axis=0) >= _FEWEST_PEOPLE) & (variety > 2)
    if scores.shape[1] < 3 or not enough.any():
        return []
    # A total takes more values than its parts, unless they are all continuous.
    stands_out = variety >= 1.4 * np.quantile(variety[variety > 1], 0.4, method="lower")
    candidates = np.flatnonzero(enough & (stands_out | continuous))
    candidates = candidates[np.argsort(-variety[candidates], kind="stable")][:_MOST_CANDIDATES]
    if not len(candidates):
        return []
    plain = np.ones(len(names), bool) if continuous else ~stands_out
    stems = pd.factorize(np.array([re.sub(r"[\W_]*\d.*", "", name) for name in names], object))[0]
    filled = np.nan_to_num(scores)

    found = []
    for item in np.sort(candidates):
        rows = answered[:, item]
        total, parts, present = scores[rows, item], filled[rows], answered[rows]
        others = np.arange(len(names)) != item
        for chosen in _groupings(others, plain, stems):
            if kind := _matches(total, parts[:, chosen], present[:, chosen]):
                break
        else:
            kind, chosen = _by_regression(total, parts, present, others & plain, continuous)
        if kind:
            found.append(Suspect(kind, (names[item],), others=tuple(names[chosen])))
    return found


def rounded_means(scores: Floats, names: pd.Index) -> list[Suspect]:
    """Items that are the mean of all the others, or of a few, rounded to a whole score."""
    scores = scores[:, :_MOST_REGRESSORS]
    seen, filled = 1.0 * ~np.isnan(scores), np.nan_to_num(scores)
    if scores.shape[1] < 3 or len(scores) < _FEWEST_PEOPLE or np.ptp(filled) < 3:
        return []
    centred = (filled - filled.sum(axis=0) / seen.sum(axis=0).clip(1)) * seen
    squares = centred.T @ centred
    # Row i of the inverse is, but for a factor, the regression of item i on the others.
    inverse = np.linalg.inv(squares + 1e-3 * np.eye(len(squares)))
    unexplained = 1 / (np.diag(inverse) * np.diag(squares)).clip(1e-12)

    def agreement(item: int, parts: Mask) -> Mask:
        """Who is within half a point of the parts' mean, of those off the item's usual score."""
        count = seen @ parts
        rows = (count > 0) & (np.abs(centred[:, item]) > 0.5)
        near: Mask = np.abs(filled[:, item] - filled @ parts / count.clip(1)) < 0.501
        return near[rows]

    found, places = [], np.arange(len(squares))
    for item in np.sort(np.argsort(unexplained, kind="stable")[:10]):
        others, weights = places != item, -inverse[item]
        for parts in (others, others & (weights > weights[others].max() / 2)):
            near = agreement(item, parts)
            if parts.sum() > 1 and len(near) >= 12 and near.mean() >= 0.98:
                # The parts come as near to each other only by chance, which must be slight.
                own = [agreement(n, parts & (places != n)) for n in places[parts][:5]]
                if max(np.concatenate([*own, [True]]).mean(), 0.5) ** len(near) < 1e-5:
                    found.append(
                        Suspect("mean", (names[item],), others=tuple(names[places[parts]]))
                    )
                    break
    return found


def _groupings(others: Mask, plain: Mask, stems: np.ndarray) -> Iterator[Mask]:
    """The likely sets of parts, which can be checked even with fewer people than items."""
    yield others & plain
    yield others
    sizes = np.bincount(stems)
    for stem in np.argsort(-sizes, kind="stable")[: min(30, (sizes > 1).sum())]:
        yield others & plain & (stems == stem)


def _matches(total: Floats, parts: Floats, present: Mask) -> Summary | None:
    if parts.shape[1] < 2:
        return None
    sums = parts.sum(axis=1)
    if _agree(total, sums):
        return "total"
    return "mean" if _agree(total, sums / np.maximum(present.sum(axis=1), 1)) else None


def _agree(total: Floats, expected: Floats) -> bool:
    """Whether 95% of the people agree, not counting those at the commonest score, such as 0."""
    values, counts = np.unique(total, return_counts=True)
    close = np.abs(total - expected) <= min(_ROUNDING, total.std() / 4)
    return bool(close.mean() >= 0.95 and close[total != values[counts.argmax()]].mean() >= 0.9)


def _by_regression(
    total: Floats, parts: Floats, present: Mask, usable: Mask, continuous: bool
) -> tuple[Summary | None, Mask]:
    """Find the parts, reversed ones too, as the items whose weights are equal in size."""
    usable = usable & (present.mean(axis=0) > 0.5)
    rows = present[:, usable].all(axis=1)
    if not 2 <= usable.sum() <= min(_MOST_REGRESSORS, rows.sum() / 1.5):
        return None, usable
    x, y = parts[np.ix_(rows, usable)], total[rows]
    if np.ptp(y) == 0:
        return None, usable
    centred = x - x.mean(axis=0)
    weights = np.zeros(len(usable))
    weights[usable] = np.linalg.solve(
        centred.T @ centred + 1e-6 * np.eye(x.shape[1]), centred.T @ y
    )
    chosen = np.abs(weights) > np.abs(weights).max() / 2
    signs = np.sign(weights[chosen])
    # Among continuous items, "a = total - b" would fit as well as "total = a + b".
    if chosen.sum() < 2 or (signs < 0).all() or (continuous and (signs < 0).any()):
        return None, usable
    signed = parts[np.ix_(rows, chosen)] @ signs
    sums: dict[Summary, Floats] = {"total": signed, "mean": signed / chosen.sum()}
    for kind, expected in sums.items():
        if _agree(y, expected + np.median(y - expected)):
            return kind, chosen
    return None, usable
