"""Which items run against the rest."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from ..arrays import pointer, runs
from ..eigen import leading_eigen
from ..ledger import Ledger
from ..responses import Responses, once_per_table
from ..significance import Z95, critical_z, fisher_z
from .alpha import alpha_of, item_rest
from .moments import Moments, pairwise_moments

WEAKEST_R = 0.1
FALSE_ALARMS = 0.01
TRACY_WIDOM_99 = 2.02


@dataclass(frozen=True)
class SuggestedKey:
    """A proposal only: pass ``reverse`` to ``Responses.from_long`` to apply it.

    ``items`` has each item's ``verdict`` (keep, reverse or undecided) and its item-rest
    correlation ``before`` and ``after``. Undecided items stay as recorded.
    """

    reverse: tuple[str, ...]
    undecided: tuple[str, ...]
    alpha_before: float
    alpha_after: float
    items: pd.DataFrame
    ledger: Ledger

    @property
    def mirror(self) -> tuple[str, ...]:
        """The other side: reversing these instead gives the same scale, upside down."""
        return tuple(self.items["item"].array[self.items["verdict"].array == "keep"])

    @property
    def unclear(self) -> bool:
        """Whether most items relate too weakly to the rest to show which way they point."""
        return not self.reverse and len(self.undecided) > len(self.items) / 2


def suggest_key(responses: Responses) -> SuggestedKey:
    """Find the items to reverse, by a rule that ignores the order of the columns.

    Items take the sign of their loading on the first principal component, and the smaller side
    is the one to reverse. An item is undecided if its correlation with the keyed rest is under
    0.1 or not significant. Nothing is reversed unless the component stands clear of noise and
    some item opposes the rest at the 1% level, Bonferroni-adjusted. Multiple-choice items are
    never reversed: see ``option_analysis``. Correlations are pairwise. The nearest R
    counterpart, ``psych::alpha(check.keys = TRUE)``, reverses every negative loading.
    """
    moments = pairwise_moments(responses)
    direction = item_directions(moments)[0]
    return key_from(moments, direction.clip(0) if responses.has_options else direction)


def key_from(moments: Moments, direction: np.ndarray) -> SuggestedKey:
    """The key in which each item is kept (+1), reversed (-1) or undecided (0)."""
    signs = np.where(direction < 0, -1, 1)
    keyed, names = moments.covariance * np.outer(signs, signs), moments.items.tolist()
    items = {
        "item": moments.items,
        "verdict": np.array(["reverse", "undecided", "keep"])[direction + 1],
        "before": item_rest(moments.covariance),
        "after": item_rest(keyed),
    }
    return SuggestedKey(
        reverse=tuple(compress(names, direction < 0)),
        undecided=tuple(compress(names, direction == 0)),
        alpha_before=alpha_of(moments.covariance),
        alpha_after=alpha_of(keyed),
        items=pd.DataFrame(items),
        ledger=moments.ledger,
    )


@once_per_table
def item_directions(moments: Moments) -> tuple[np.ndarray, np.ndarray]:
    """+1, -1 or 0 (undecided) for each item, and its correlation with the keyed rest."""
    k, n = len(moments.means), moments.n_persons
    answered = np.diag(moments.pairs)
    # As if missing responses sat at the item's mean: a pair that few people share counts little.
    overlap = moments.pairs / np.sqrt(np.outer(answered, answered))
    correlation = np.nan_to_num(moments.correlation) * overlap
    signs = leading_signs(correlation)
    r = np.nan_to_num(item_rest(correlation * np.outer(signs, signs)))
    z = fisher_z(r, n)
    r = np.clip(r * np.sqrt(n / answered), -1, 1)
    decided = (z > Z95) & (r >= WEAKEST_R)

    # The larger side stays as it is; in a tie, the side that people score higher on.
    if (signs[decided].sum() or signs[decided] @ moments.means[decided]) < 0:
        signs = -signs
    # Signs chosen to fit pure noise would look significant, so the component must be real.
    real = leading_eigen(correlation)[0][0] > noise_ceiling(n, k)
    if not (real and (decided & (signs < 0) & (z > critical_z(FALSE_ALARMS, k))).any()):
        decided &= signs > 0
    return np.where(decided, signs, 0), r


def directions_within(responses: Responses, rows: np.ndarray) -> np.ndarray:
    """The directions that some of the varying items would have as a table of their own."""
    moments, block = pairwise_moments(responses), np.ix_(rows, rows)
    inside = np.zeros(responses.n_items, bool)
    inside[np.flatnonzero(responses.categories.sizes > 1)[rows]] = True
    # Only someone who missed so many items can have missed them all.
    few = np.flatnonzero(responses.answered <= responses.n_items - len(rows))
    counts = responses.answered[few]
    met = inside[responses.item[runs(responses.starts[few], counts)]]
    absent = (~np.logical_or.reduceat(met, pointer(counts)[:-1])).sum()
    alone = replace(
        moments,
        n_persons=responses.n_persons - absent,
        pairs=moments.pairs[block],
        means=moments.means[rows],
        correlation=moments.correlation[block],
    )
    return item_directions(alone)[0]


def leading_signs(correlation: np.ndarray) -> np.ndarray:
    """Signs of the first eigenvector: most are positive, or in a tie the heavier side is."""
    loadings = leading_eigen(correlation)[1][:, 0].round(9)
    votes = np.sign(loadings).sum(), loadings.sum().round(6), loadings[loadings != 0][0]
    side = next(vote for vote in votes if vote)
    return np.where(loadings * side < 0, -1, 1)


def noise_ceiling(n: int, k: int) -> float:
    """The largest eigenvalue that independent items reach one time in 100 (Johnstone, 2001)."""
    edge = np.sqrt(n - 1) + np.sqrt(k)
    scale = edge * (1 / np.sqrt(n - 1) + 1 / np.sqrt(k)) ** (1 / 3)
    return float((edge**2 + TRACY_WIDOM_99 * scale) / n)
