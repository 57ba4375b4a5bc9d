"""Do the items in the middle of the scale rise and then fall?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import spans
from ..classical.complete_cases import CompleteCases, complete_cases
from ..classical.curves import ItemCurves
from ..classical.keying import leading_signs
from ..classical.moments import BLOCK_CELLS
from ..classical.peaks import PeakScreen, peak_tests
from ..classical.score_groups import MatchingScore
from ..errors import DataError, Unsuitable
from ..prepare.columns import as_text
from ..responses import Responses


@dataclass(frozen=True)
class MiddleItems(PeakScreen):
    """The ``middle`` items against the score on the ``ends``, with ``reverse`` reversed.

    ``items`` has the quadratic fit of each middle item; ``end_scores`` counts people by score.
    """

    order: tuple[str, ...]
    middle: tuple[str, ...]
    ends: tuple[str, ...]
    reverse: tuple[str, ...]
    end_scores: pd.DataFrame


def middle_items(
    responses: Responses, order: Sequence[str] | None = None, middle: Sequence[str] | None = None
) -> MiddleItems:
    """Score people on the end items, and regress the others on that score and its square.

    By default the order is that of the first axis of a correspondence analysis, and the middle is
    its two central items. It reads agreement as recorded, whatever was reversed. Items left out of
    a given ``order`` take no part. The ends are keyed by the signs of their first principal
    component, so that the last one counts positively. Complete cases only. See ``peak_tests``
    for the verdicts and the R counterpart.
    """
    cases = complete_cases(responses)
    turned = as_text(cases.items).isin(responses.reversed)
    rows = _correspondence_order(cases, turned) if order is None else cases.positions(order)
    if middle is None:
        start = (len(rows) - 1) // 2
        chosen = rows[start : start + (2 if len(rows) > 3 else 1)]
    else:
        chosen = cases.positions(middle)
    if not np.isin(chosen, rows).all():
        raise DataError("Every middle item must also be in the order.")
    inner, ends = rows[np.isin(rows, chosen)], rows[~np.isin(rows, chosen)]
    if len(ends) < 2 or not len(inner):
        raise Unsuitable("This needs at least one middle item and two end items that vary.")

    signs = _signs(cases, ends)
    reverse = ends[signs != signs[-1]]
    opposed = len({*((signs > 0) ^ turned[ends])}) > 1
    groups = MatchingScore.of(cases, ends, reverse).groups(inner).turned(turned[inner])
    return MiddleItems(
        order=tuple(cases.items[rows]),
        middle=tuple(cases.items[inner]),
        ends=tuple(cases.items[ends]),
        reverse=tuple(cases.items[reverse]),
        # Ends that point the same way suggest rising items, so a peak then needs more evidence.
        items=peak_tests(groups, 0.05 if opposed else 0.01),
        curves=ItemCurves(cases.n, groups, cases.ledger),
        end_scores=pd.DataFrame({"score": groups.scores[0], "people": groups.n[0].astype(int)}),
        ledger=cases.ledger,
    )


def _signs(cases: CompleteCases, rows: np.ndarray) -> np.ndarray:
    covariance = cases.covariance[np.ix_(rows, rows)]
    sd = np.sqrt(np.diag(covariance))
    return leading_signs(covariance / np.outer(sd, sd))


def _correspondence_order(cases: CompleteCases, turned: np.ndarray) -> np.ndarray:
    """Items by their place on the first axis, which recovers the order of single-peaked items."""
    k = len(cases.items)
    shared, disagreed = np.zeros((k, k)), np.where(turned, cases.highest, cases.lowest)
    for people in spans(cases.n, BLOCK_CELLS // k):
        agreement = np.abs(cases.values.take(cases.codes[:, people]) - disagreed[:, None])
        weighted = agreement / np.sqrt(np.maximum(agreement.sum(0), 1e-12))
        shared += weighted @ weighted.T
    mass = np.sqrt(shared.sum(0))
    trivial = np.outer(mass, mass) / (mass @ mass)
    axis = np.linalg.eigh(shared / np.outer(mass, mass) - trivial)[1][:, -1] / mass
    axis = (axis / axis[np.abs(axis).argmax()]).round(9)
    order = np.argsort(axis, kind="stable")
    # An axis has no direction: start from the end that the suggested key would reverse.
    signs = _signs(cases, order) * np.where(turned[order], -1, 1)
    return order if signs[0] <= signs[-1] else order[::-1]
