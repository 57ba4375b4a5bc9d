"""Likelihood-ratio DIF (Thissen, Steinberg and Wainer, 1993), against purified anchors."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Progress, monotone, stage
from ..blas import one_blas_thread
from ..diagnostics.dif import SMD_LIMITS
from ..diagnostics.scores import category_values
from ..irt.fit import Fit
from ..irt.groups.fits import of_groups
from ..irt.groups.people import CLUSTER, FEWEST_PEOPLE
from ..irt.groups.ratio_tests import RatioTests
from ..irt.groups.reported import with_interval
from ..irt.groups.split import Split
from ..ledger import Ledger
from ..responses import Responses
from ..significance import holm
from .two_groups import TABLE_LEVEL, ModelName, fewest_anchors, fit_two, two_groups

SIZE_LIMITS = (0.1, *SMD_LIMITS)
_CLASSES = np.array(["negligible", "small", "moderate", "large"])
_SHOWN = np.linspace(-3.5, 3.5, 57)


@dataclass(frozen=True, eq=False)
class Invariance:
    """`signed` is the focal group's expected score less the reference's at equal ability, averaged
    over the focal group, and `unsigned` the mean of its absolute value; both are in points. `size`
    is `unsigned` in SDs of the score. The scale's are the total's, from the flagged items.

    `differences` is the focal group's mean less the reference's, in the reference's SDs.
    """

    fit: Fit = field(repr=False)
    covariate: str
    reference: str
    focal: str
    n_reference: int
    n_focal: int
    flagged: list[Any]
    anchors: list[Any]
    items: pd.DataFrame
    scale_signed: float
    scale_unsigned: float
    scale_size: float
    differences: pd.DataFrame
    ledger: Ledger
    _expected: Floats = field(repr=False)  # the items and then the scale x groups x abilities

    def curves(self, item: object = None) -> pd.DataFrame:
        """group, theta (in the reference's SDs) and `expected` score on an item or the scale."""
        expected = self._expected[-1 if item is None else self.fit.position(item)]
        groups = np.repeat([self.reference, self.focal], len(_SHOWN))
        return pd.DataFrame(
            {"group": groups, "theta": np.tile(_SHOWN, 2), "expected": expected.ravel()}
        )


def invariance(
    r: Responses,
    model: ModelName,
    covariate: str,
    *,
    focal: object = None,
    reference: object = None,
    purify: bool = True,
    weights: str | None = None,
    cluster: str | None = CLUSTER,
    progress: Progress = None,
) -> Invariance:
    """Test each item for DIF between two groups, which are picked as in `dif`.

    An item's chi-square is the likelihood ratio when its parameters may differ between the groups
    and the anchors' may not. With `purify`, the worst item leaves the anchors, and the rest are
    tested again until none has DIF; without, all other items are anchors, as in R's `mirt::DIF`.
    """
    groups, progress = two_groups(r, covariate, focal, reference), monotone(progress)
    fit = fit_two(r, model, covariate, groups, weights, cluster, stage(progress, 0, 10))
    inner, labels = of_groups(fit), fit.responses.items
    with one_blas_thread():
        split = Split(inner, inner.people.group, whole=True, progress=stage(progress, 1, 10))
        tests = RatioTests(split, category_values(fit))
        fewest = fewest_anchors(len(tests.tested))
        freed = tests.purified(TABLE_LEVEL, SIZE_LIMITS[0], fewest) if purify else tests.shared
        statistics, models = np.full((len(labels), 3), np.nan), [freed.x] * len(labels)
        for j in tests.tested:
            less, more = tests.either_way(freed, j)
            statistics[j], models[j] = tests.ratio(less, more, j), more.x
            if progress:
                progress(0.3 + 0.7 * j / len(labels))
        chi_square, df, p = statistics.T
        signed, unsigned, size = np.where(np.isnan(p), np.nan, tests.sizes(models))
        flagged = (holm(p) < TABLE_LEVEL) & (size >= SIZE_LIMITS[0])
        # With every item flagged, nothing is left to link the groups.
        linked = 1 if not flagged.any() or (np.isfinite(p) & ~flagged).any() else np.nan
        final = tests.freeing(flagged & (linked == 1), freed)
        scale = (linked * tests.sizes([final.x], total=True)).tolist()
        curves, of_scale = (tests.expected(each, 0, _SHOWN) for each in (models, [final.x]))
        gap, se = np.transpose([tests.difference(each) for each in (tests.shared, final)])

    anchor = ~tests.free(freed)
    columns = {
        "item": labels,
        "flagged": flagged,
        "size_class": np.where(np.isnan(p), "", _CLASSES[np.digitize(size, SIZE_LIMITS) * flagged]),
        "signed": signed,
        "unsigned": unsigned,
        "size": size,
        "chi_square": chi_square,
        "df": np.nan_to_num(df).astype(int),
        "p": p,
        "p_holm": holm(p),
        "anchor": anchor,
    }
    ledger = fit.ledger.add(
        "Items not tested for DIF",
        np.isnan(p).sum(),
        f"Under {FEWEST_PEOPLE} people of one group answered them, or no other item links the two.",
        labels[np.isnan(p)],
    ).add(
        "Anchors that have DIF themselves",
        (anchor & flagged).sum() * purify,
        "Too few items work alike to tell which ones differ, so no common scale is sure.",
        labels[anchor & flagged],
    )
    sizes, rows = np.bincount(inner.people.group), {"items": ["all", "without flagged"]}
    return Invariance(
        fit=fit,
        covariate=covariate,
        reference=groups.reference,
        focal=groups.focal,
        n_reference=int(sizes[0]),
        n_focal=int(sizes[1]),
        flagged=list(labels[flagged]),
        anchors=list(labels[anchor]),
        items=pd.DataFrame(columns),
        scale_signed=scale[0],
        scale_unsigned=scale[1],
        scale_size=scale[2],
        differences=pd.DataFrame(
            rows | with_interval(gap * [1, linked], se * [1, linked], inner.people.df)
        ),
        ledger=ledger,
        _expected=np.concatenate([curves, linked * of_scale.sum(0, keepdims=True)]),
    )
