"""What a category is worth, and each person's sum, as the diagnostics of a fit count them."""

import numpy as np

from ..arrays import Floats, Ints
from ..irt.fit import Fit
from ..significance import Z95, wilson_interval


def category_ranks(fit: Fit) -> Ints:
    """Items x categories: 0, 1, 2, ... for scores; 1 for the key and 0 for the other options."""
    present = fit.design.present
    category = np.arange(present.shape[1])
    return present * ((category == 0).astype(np.intp) if fit.traits.reads_options else category)


def category_values(fit: Fit) -> Floats:
    """Items x categories: each one's score in the table's own units, and 0 where there is none."""
    if fit.traits.reads_options:
        r = fit.responses
        starts, values = r.categories.starts, r.values[r.categories.code]
        wrong, right = values[starts[:-1], None], values[starts[1:] - 1, None]
        return np.where(category_ranks(fit), right, wrong) * fit.design.present
    return np.where(fit.design.present, fit.labels, 0).astype(float)


def by_rank(fit: Fit, by_category: Floats) -> Floats:
    """Add up the wrong options of an items x categories x ... array, if it has options."""
    if not fit.traits.reads_options:
        return by_category
    return np.stack([by_category[:, 1:].sum(1), by_category[:, 0]], 1)


def rises(fit: Fit) -> Floats:
    """How far each item's expected rank rises from one SD below zero to one above."""
    return np.vecmat(category_ranks(fit), fit.probabilities(np.array([-fit.sd, fit.sd]))) @ [-1, 1]


def person_sums(fit: Fit, worth: np.ndarray) -> np.ndarray:
    """Each person's sum of an items x categories array over the categories they chose."""
    design, sums = fit.design, []
    for people in design.blocks():
        starts = design.starts[people.start : people.stop + 1]
        chosen = worth.take(design.slots(slice(starts[0], starts[-1])))
        sums.append(np.add.reduceat(chosen, starts[:-1] - starts[0]))
    return np.concatenate(sums)


def mean_scores(share: Floats, values: Floats, n: Floats) -> dict[str, Floats]:
    """`value`, `low` and `high` from shares (categories x sets) and each set's size.

    The 95% interval is Wilson's for two scores. For more it is the normal one, with one more person
    split between the end scores so that a set in full agreement still has a width.
    """
    mean, lowest, span = values @ share, values.min(), np.ptp(values) or 1.0
    if len(set(values)) <= 2:
        scaled = wilson_interval(np.clip((mean - lowest) / span, 0, 1), n)
        low, high = lowest + span * np.array(scaled)
    else:
        variance = np.maximum(values**2 @ share - mean**2, 0) + span**2 / 4 / n
        half = Z95 * np.sqrt(variance / n)
        low, high = np.clip([mean - half, mean + half], lowest, lowest + span)
    return {"value": mean, "low": low, "high": high}
