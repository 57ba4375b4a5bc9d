"""From a `Fit` to the estimates that the analyses of groups and change work on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import Ints, Progress, pointer
from ..estimate import GridEstimate
from ..fit import Fit, withheld
from ..item_table import item_table
from .estimate import GroupEstimate, estimate_groups
from .people import People, check_spread
from .reported import Reported


def of_groups(fit: Fit) -> GroupEstimate:
    assert isinstance(fit._estimate, Reported)
    return fit._estimate.inner


def over_waves(
    pooled: Fit, row: Ints, people: People, waves: Sequence[str], progress: Progress
) -> GroupEstimate:
    """The pooled fit's k-th person is row[k] = person x waves + wave; other rows are empty."""
    assert isinstance(pooled._estimate, GridEstimate)
    answered = np.zeros(len(people.group) * people.waves, np.intp)
    answered[row] = pooled.design.answered
    design = replace(pooled.design.take(np.argsort(row)), starts=pointer(answered))
    check_spread(design, people, waves)
    return estimate_groups(pooled._estimate, design, people, progress)


def items_on(pooled: Fit, fitted: GroupEstimate, mean: float, sd: float) -> pd.DataFrame:
    """The item table on the scale whose zero and unit are this mean and SD of z."""
    unit = fitted.population.sd
    params = fitted.blocks.rescale(fitted.params, unit * mean, unit * sd)
    return item_table(replace(fitted, params=params), pooled._coding, withheld(pooled))
