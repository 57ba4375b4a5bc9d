"""Which items the model describes badly: a test, a size and the mean squares, side by side."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Progress, stage
from ..irt.fit import Fit
from ..ledger import Ledger
from ..significance import holm
from .observed import ObservedCurves, observed_curves
from .residuals import item_mean_squares
from .s_x2 import s_x2

LEVEL = 0.05
NOTABLE_RMSD = 0.05
TIMES_CHANCE = 2.0


@dataclass(frozen=True, eq=False)
class ItemFit:
    """`items` has a row per item."""

    items: pd.DataFrame
    observed: ObservedCurves
    ledger: Ledger


def item_fit(fit: Fit, progress: Progress = None) -> ItemFit:
    """S-X2, RMSD, infit and outfit, with a verdict that heeds both the evidence and the size.

    Misfit is detected where S-X2's Holm-adjusted p is under 0.05, or where the RMSD is twice what
    chance gives. The verdict is then "misfits" if the RMSD is at least 0.05, and else "slight".
    """
    observed = observed_curves(fit, stage(progress, 0, 3))
    rmsd, chance = observed.rmsd()
    test, ledger = s_x2(fit, stage(progress, 1, 3))
    adjusted = holm(test["p"])
    detected = (adjusted < LEVEL) | (rmsd > TIMES_CHANCE * chance)
    columns = {
        "item": fit.responses.items,
        "n": fit.design.totals.sum(1),
        "verdict": np.select([~detected, rmsd < NOTABLE_RMSD], ["fits", "slight"], "misfits"),
        "rmsd": rmsd,
        "rmsd_chance": chance,
        **test,
        "p_holm": adjusted,
    }
    items = pd.DataFrame(columns | item_mean_squares(fit, stage(progress, 2, 3)))
    return ItemFit(items, observed, fit.ledger + ledger)
