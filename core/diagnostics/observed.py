"""What people of each ability were seen to answer, beside the model's curves.

Each person is spread over the scale by their posterior. Placing them at their EAP instead would
make every item look steeper than it is, even under the true model.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Floats, Progress
from ..blas import one_blas_thread
from ..irt.fit import Fit
from ..prepare.columns import label_text
from ..significance import wilson_interval
from .scores import category_values, mean_scores

_BIN_SDS = 0.4
_FEWEST_PEOPLE = 3


@dataclass(frozen=True, eq=False)
class ObservedCurves:
    """`counts` is items x categories x grid points: the posterior weight of those who chose each.

    `squares` (items x points) adds up the squared weights, and `bin_squares` does so for `bins`
    (bins x points), the runs of grid points that are drawn as one.
    """

    fit: Fit
    counts: Floats
    squares: Floats
    bins: Floats
    bin_squares: Floats

    def shares(self, item: object) -> pd.DataFrame:
        """Theta, people, category, and the share choosing it with a 95% interval."""
        j = self.fit.position(item)
        places, share, effective = self._binned(j)
        low, high = wilson_interval(share, effective)
        parts = [
            places.assign(category=name, value=share[k], low=low[k], high=high[k])
            for k, name in enumerate(category_names(self.fit, j))
        ]
        return pd.concat(parts, ignore_index=True)

    def means(self, item: object) -> pd.DataFrame:
        """Theta, people, and their mean score with a 95% interval."""
        j = self.fit.position(item)
        places, share, effective = self._binned(j)
        values = category_values(self.fit)[j, : len(share)]
        return places.assign(**mean_scores(share, values, effective))

    def rmsd(self) -> tuple[Floats, Floats]:
        """Each item's root mean squared gap between observed and fitted shares, and chance's.

        The mean is over the abilities of those who answered, for the category with the largest
        gap. On two categories this is the RMSD of `TAM::IRT.itemfit`.
        """
        p = self.fit.probabilities(self.fit.quadrature[0])
        people = np.maximum(self.counts.sum(1, keepdims=True), 1e-300)
        total = people.sum(-1)
        gap = ((self.counts / people - p) ** 2 * people).sum(-1) / total
        chance = (p * (1 - p) * self.squares[:, None] / people).sum(-1) / total
        return np.sqrt(gap.max(1)), np.sqrt(chance.max(1))

    def _binned(self, j: int) -> tuple[pd.DataFrame, Floats, Floats]:
        counts = self.counts[j, : self.fit.design.sizes[j]]
        by_point = counts.sum(0)
        people = self.bins @ by_point
        kept = people >= min(_FEWEST_PEOPLE, people.max() / 2)
        bins, people = self.bins[kept], people[kept]
        theta = bins @ (by_point * self.fit.quadrature[0]) / people
        share = np.minimum(counts @ bins.T / people, 1)
        places = pd.DataFrame({"theta": theta, "people": people})
        return places, share, people**2 / self.bin_squares[j, kept]


def observed_curves(fit: Fit, progress: Progress = None) -> ObservedCurves:
    """Every item's observed shares along the ability scale, over the responses that were given."""
    # A copy has its own cache of indicators, so other threads can use the fit meanwhile.
    design, nodes = replace(fit.design), fit.quadrature[0]
    each = max(round(_BIN_SDS * fit.sd / (nodes[1] - nodes[0])), 1)
    run = (np.arange(len(nodes)) - len(nodes) // 2 + each // 2) // each
    bins = (np.unique(run)[:, None] == run).astype(float)

    counts = np.zeros((design.present.size, len(nodes)))
    squares = np.zeros((design.n_items, len(nodes) + len(bins)))
    chosen = design.indicators(None, np.float64)
    answered = design.indicators(np.zeros(design.width, np.intp), np.float64)
    with one_blas_thread():
        for people, posterior in zip(design.blocks(), fit.posteriors(design), strict=True):
            counts += next(chosen) @ posterior.T
            squares += next(answered) @ (np.vstack([posterior, bins @ posterior]) ** 2).T
            if progress:
                progress(people.stop / design.n_persons)
    by_point, by_bin = np.hsplit(squares, [len(nodes)])
    return ObservedCurves(fit, counts.reshape(*design.present.shape, -1), by_point, bins, by_bin)


def fitted_curves(
    fit: Fit, item: object, *, scale_of: Fit | None = None, categories: bool = True
) -> pd.DataFrame:
    """Model, theta and value: each category's probability, or else the expected score.

    With `scale_of`, theta is on that fit's scale, so that two models can be drawn together.
    """
    j, theta = fit.position(item), ability_axis(scale_of or fit)
    own = theta * (scale_factor(fit, scale_of) if scale_of else 1)
    p, curve = fit.probabilities(own, item), pd.DataFrame({"model": fit.model, "theta": theta})
    if not categories:
        return curve.assign(value=category_values(fit)[j] @ p)
    names = enumerate(category_names(fit, j))
    return pd.concat([curve.assign(category=c, value=p[k]) for k, c in names], ignore_index=True)


def ability_axis(fit: Fit) -> Floats:
    return np.linspace(-4, 4, 101) * fit.sd


def scale_factor(fit: Fit, scale_of: Fit) -> float:
    """What a unit of the other fit's ability is on this one's: single-peaked fits may mirror."""
    peaked = fit.traits.peaked or scale_of.traits.peaked
    sign = -1 if peaked and score_correlation(fit, scale_of) < 0 else 1
    return sign * fit.sd / scale_of.sd


def score_correlation(fit: Fit, other: Fit) -> float:
    """Between two fits' abilities, among the people that both score."""
    ours, theirs = (pd.Series(each.abilities, each.responses.persons) for each in (fit, other))
    return float(ours.corr(theirs)) if min(ours.std(), theirs.std()) > 1e-9 else np.nan


def category_names(fit: Fit, j: int) -> list[str]:
    names = [label_text(label) for label in fit.labels[j, : fit.design.sizes[j]]]
    names[0] += " (key)" * (fit.responses.has_options and fit.traits.reads_options)
    return names
