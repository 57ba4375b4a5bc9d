"""Which elements have a finite estimate, and how each response is scored for estimation."""

from dataclasses import dataclass

import numpy as np

from ..arrays import sums_of_each
from ..errors import Unsuitable
from .design import Design, sum_rows

MEASURED, MINIMUM, MAXIMUM, UNMEASURABLE = range(4)
STATUS = ("measured", "minimum", "maximum", "unmeasurable")


@dataclass(frozen=True, slots=True)
class Scoring:
    """The ratings that enter estimation and their scores 0, 1, ...

    A scale is a set of thresholds: one an item in the partial credit model, and one for all the
    items with the same ends in the rating scale model.
    """

    item_scale: np.ndarray  # (items,) the scale each item is rated on
    scale: np.ndarray  # (conditions,) that of each condition
    used: np.ndarray  # (scales, categories) whether the scale has that category
    status: dict[str, np.ndarray]  # per facet, an index into STATUS for each element
    active: np.ndarray  # (conditions,) whether all its elements are estimated
    counts: np.ndarray  # (conditions, categories) ratings that enter estimation

    @property
    def top(self) -> np.ndarray:
        """Each scale's highest score."""
        return _top(self.used)

    @property
    def has_step(self) -> np.ndarray:
        return np.arange(self.top.max())[:, None] < self.top

    @property
    def scores(self) -> np.ndarray:
        """(conditions, categories): the score of each category."""
        return _ranks(self.used)[self.scale]


def score_design(design: Design, item_scale: np.ndarray, anchors: dict[str, np.ndarray]) -> Scoring:
    """Set extreme elements aside until none is left.

    Setting aside a perfect person can empty a category or leave an item that everyone passed, so
    the search repeats. A category that no remaining rating uses is closed up. An anchored element
    is never extreme.
    """
    scale, n_scales = item_scale[design.elements["item"]], int(item_scale.max()) + 1
    status = {name: np.zeros(len(labels), np.int8) for name, labels in design.labels.items()}
    active = np.ones(design.n_conditions, bool)
    counts = design.counts.copy()
    used = recorded = sum_rows(counts, scale, n_scales) > 0

    def categories_left() -> np.ndarray:
        left = _open_constant_scales(sum_rows(counts, scale, n_scales) > 0, recorded)
        return np.where(left.any(axis=1, keepdims=True), left, used)

    while counts.any():
        used = categories_left()
        scores = _ranks(used)[scale] * active[:, None]
        top = np.broadcast_to((_top(used)[scale] * active)[:, None], scores.shape)

        leaving = _mark(status["person"], *design.person_sums(scores, top))
        counts -= design.count(leaving) * active[:, None]
        if not counts.any() or not np.array_equal(used, categories_left()):
            continue

        totals = (counts * scores).sum(axis=1), (counts * top).sum(axis=1)
        still_active = active.copy()
        for name, element in design.elements.items():
            score, possible = sums_of_each(element, totals, len(status[name]))
            gone = _mark(status[name], np.where(np.isnan(anchors[name]), score, -1), possible)
            still_active &= ~gone[element]
        if np.array_equal(still_active, active):
            return Scoring(item_scale, scale, used, status, active, counts)
        active = still_active
        counts[~active] = 0
    raise Unsuitable(
        "No Rasch measure can be estimated here: once the lowest and highest possible scores are "
        "set aside, no responses are left to compare."
    )


def _mark(status: np.ndarray, score: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """Record the newly extreme elements in ``status`` and return which they are."""
    found = np.select(
        [possible == 0, score == 0, score == possible], [UNMEASURABLE, MINIMUM, MAXIMUM], MEASURED
    )
    leaving = (status == MEASURED) & (found != MEASURED)
    status[leaving] = found[leaving]
    return leaving


def _open_constant_scales(used: np.ndarray, recorded: np.ndarray) -> np.ndarray:
    """Make a scale that is stuck at one end dichotomous, so that its item counts as extreme.

    The ends are the item's own if it ever varied, else the table's. A scale stuck in the middle
    keeps its one category, and its item cannot be measured.
    """
    possible = np.where(recorded.sum(axis=1, keepdims=True) > 1, recorded, recorded.any(axis=0))
    rank, only = _ranks(possible), used.argmax(axis=1)
    stuck, top = np.take_along_axis(rank, only[:, None], axis=1), _top(possible)[:, None]
    neighbour = ((stuck == 0) & (rank == 1)) | ((stuck == top) & (rank == top - 1))
    return used | (neighbour & possible & (used.sum(axis=1, keepdims=True) == 1))


def _ranks(used: np.ndarray) -> np.ndarray:
    """An unused category scores as the next used one below it, or 0."""
    return np.maximum(used.cumsum(axis=1) - 1, 0)


def _top(used: np.ndarray) -> np.ndarray:
    return np.maximum(used.sum(axis=1) - 1, 0)
