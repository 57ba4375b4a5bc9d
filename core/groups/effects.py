"""The effect of a treatment: on the trait, on the sum score and on each item."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Mask, Progress, monotone, stage, sums_by
from ..blas import one_blas_thread
from ..errors import Unsuitable, listed
from ..irt.fit import Fit
from ..irt.groups.estimate import GroupEstimate
from ..irt.groups.fits import of_groups
from ..irt.groups.people import CLUSTER, FEWEST_PEOPLE, People, covariate, levels_of
from ..irt.groups.population import Groups
from ..irt.groups.reported import groups_table, with_interval
from ..irt.groups.split import Split
from ..ledger import Ledger
from ..prepare.columns import label_text
from ..prepare.covariates import VARIES
from ..responses import Responses
from ..significance import holm
from .item_shifts import FEWEST_ITEMS, SMALLEST_SHIFT, Shifts, outliers, shrunk
from .two_groups import MOST_LEVELS, TABLE_LEVEL, ModelName, TwoGroups, fit_two, two_groups

TREAT = "treat"
_CONTROL = re.compile(r"^(0|c|no|none|false)$|contr|ctrl|placebo|compar|wait|usual|untreat|sham")
_INTERVAL = ["estimate", "se", "low", "high"]
_SUMS = [f"sum_{name}" for name in _INTERVAL]
COLUMNS = {
    "effects": ["wave", *_INTERVAL, "p", "adjusted", *_SUMS, "n_control", "n_treated"],
    "item_effects": ["wave", "item", *_INTERVAL, "raw", "raw_se", "stands_out"],
    "item_spread": ["wave", "sd", "p", "typical"],
}


@dataclass(frozen=True, eq=False)
class TreatmentEffect:
    """Effects are the treated less the controls, in the controls' SDs; `sum_` is the sum score.

    An item's effect is the change of ability that would move it as far as the treatment did: `raw`,
    and shrunk toward the others'. `item_spread` has the SD of the items' true effects, the p of an
    SD of zero, and the `typical` (median) item's effect.
    """

    fit: Fit = field(repr=False)
    control: str
    treated: str
    n_clusters: int
    groups: pd.DataFrame
    effects: pd.DataFrame
    item_effects: pd.DataFrame
    item_spread: pd.DataFrame
    ledger: Ledger


def treatment_effect(
    r: Responses,
    model: ModelName,
    *,
    treat: str = TREAT,
    control: object = None,
    treated: object = None,
    weights: str | None = None,
    cluster: str | None = CLUSTER,
    progress: Progress = None,
) -> TreatmentEffect:
    """The difference in ability between two arms, at one wave. For several waves, see `change`."""
    if {"id", "wave"} <= set(r.person_covariates) and r.person_covariates["wave"].nunique() > 1:
        raise Unsuitable("These responses are of several waves. Choose one, or analyse the change.")
    arms, progress = arms_of(r, treat, control, treated), monotone(progress)
    fit = fit_two(r, model, treat, arms, weights, cluster, stage(progress, 0, 3))
    fitted, rows = of_groups(fit), np.arange(fit.n_persons)
    check_clusters(fit.responses, fitted.people, cluster)
    with one_blas_thread():
        split, shifts = split_by(fitted, fitted.people.group, stage(progress, 1, 3, 2))
        tables, groups = effect_tables(fit, split, shifts, rows, [None]), groups_table(split)
    return TreatmentEffect(
        fit=fit,
        control=arms.reference,
        treated=arms.focal,
        n_clusters=fitted.people.n_clusters,
        groups=groups,
        ledger=noting_size(fit.ledger, shifts),
        **tables,
    )


def arms_of(r: Responses, treat: str, control: object, treated: object) -> TwoGroups:
    """The control is a value that reads as one, or the first; the largest other is treated."""
    check_constant(r, treat)
    codes, levels = levels_of(covariate(r, treat))
    if len(levels) > MOST_LEVELS:
        raise Unsuitable(f"{treat} has {len(levels):,} different values, so it does not name arms.")
    sizes = np.bincount(codes[codes >= 0])
    if (sizes >= FEWEST_PEOPLE).sum() < 2:
        found = listed(f"{level} has {size:,}" for level, size in zip(levels, sizes, strict=True))
        raise Unsuitable(f"{treat} does not give two arms of {FEWEST_PEOPLE} people: {found}.")
    if control is None:
        others = [level for level in levels if treated is None or level != label_text(treated)]
        control = next((name for name in others if _CONTROL.search(name.casefold())), others[0])
    return two_groups(r, treat, treated, control)


def check_constant(r: Responses, treat: str) -> None:
    table = r.person_covariates
    by_wave = {"id", treat} <= set(table) and table.groupby(table["id"])[treat].nunique().max() > 1
    if by_wave or any(step.what == VARIES.format(treat) for step in r.ledger):
        raise Unsuitable(
            f"{treat} varies within a person, so there is no treated arm to set against a control "
            "arm. Give each person one value (the arm they were assigned to), or leave it out."
        )


def check_clusters(r: Responses, people: People, cluster: str | None) -> None:
    named = cluster in r.person_covariates and r.person_covariates[cluster].nunique() > 1
    if named and people.cluster is None and len(people.names) > 1:
        raise Unsuitable(
            f"One arm lies within a single {cluster}, so the treatment's effect cannot be told "
            "from that cluster's own level."
        )


def split_by(fitted: GroupEstimate, classes: Ints, progress: Progress) -> tuple[Split, Any]:
    """With the items' shifts, unless they are too many."""
    try:
        split = Split(fitted, classes, progress=progress)
    except Unsuitable:
        return Split(fitted, progress=progress), None
    return split, Shifts(split)


def noting_size(ledger: Ledger, shifts: Shifts | None) -> Ledger:
    why = "There are too many items to estimate each one's own effect or drift."
    return ledger.add("Analyses by item left out", shifts is None, why)


def class_of(wave: Any, arm: Any, people: People) -> Any:
    """Items may differ by arm; with several waves, by arm and wave after the first."""
    return arm if people.waves == 1 else (wave > 0) * (1 + (wave - 1) * len(people.names) + arm)


def attendance(row: Ints, people: People) -> Mask:
    """People x waves: who has responses."""
    rows = np.bincount(row, minlength=len(people.group) * people.waves)
    return rows.reshape(-1, people.waves) > 0


def items_given(r: Responses, wave: Ints) -> Mask:
    """Waves x items, from the wave of each of the table's people."""
    given = np.zeros((wave.max() + 1, r.n_items), bool)
    given[np.repeat(wave.astype(np.int8), r.answered), r.item] = True
    return given


def effect_tables(
    fit: Fit, split: Split, shifts: Shifts | None, row: Ints, waves: Sequence[str | None]
) -> dict[str, pd.DataFrame]:
    """The fit's k-th person is row[k] = person x waves + wave of the split's design."""
    people = split.fitted.people
    came = attendance(row, people)
    adjusted = ((came & came[:, :1]).sum(0) >= FEWEST_PEOPLE) & (np.arange(len(waves)) > 0)

    def effect(at: Groups) -> Floats:
        """The gap, less what the gap at the first wave predicts of it within the arms."""
        gap, with_first = at.means[1] - at.means[0], at.shares @ at.covariances[:, 0]
        return (gap - adjusted * with_first / with_first[0] * gap[0]) / at.sds[0]

    sums = _sums(fit, row, came.shape)
    of_sums = [_sum_effect(sums[:, [w, 0][: 1 + adjusted[w]]], people) for w in range(len(waves))]
    n = np.eye(2, dtype=int)[people.group].T @ came
    columns = {"wave": waves, "adjusted": adjusted, "n_control": n[0], "n_treated": n[1]}
    columns |= with_interval(*split.with_errors(effect), people.df)
    estimate, se = np.transpose(of_sums)
    columns |= {f"sum_{k}": v for k, v in with_interval(estimate, se, people.df).items()}

    by_item, spreads = [], []
    for w in range(len(waves) > 1, len(waves)) if shifts else ():
        assert shifts
        items, apart = shifts.between(class_of(w, 0, people), class_of(w, 1, people))
        if items.sum() < FEWEST_ITEMS:
            continue
        raw, by = split.slopes_of(
            lambda at, w=w, own=apart @ shifts.x: effect(at)[w] + own / at.sds[0, w],  # type: ignore[misc]
            shifts.x,
        )
        covariance = shifts.covariance(by + apart / split.population(shifts.x).sds[0, w])
        estimate, se, sd, p = shrunk(raw, covariance, people.df)
        gap, _, p_own = outliers(raw, covariance, people.df, len(raw))
        own = {"raw": raw, "raw_se": np.sqrt(covariance.diagonal())}
        own["stands_out"] = (holm(p_own) < TABLE_LEVEL) & (np.abs(gap) >= SMALLEST_SHIFT)
        named = {"wave": waves[w], "item": fit.responses.items[items]}
        by_item.append(pd.DataFrame(named | with_interval(estimate, se, people.df) | own))
        spreads.append((waves[w], sd, p, np.median(estimate)))
    tables = (columns, pd.concat(by_item, ignore_index=True) if by_item else [], spreads)
    return {
        name: pd.DataFrame(table, columns=names)
        for (name, names), table in zip(COLUMNS.items(), tables, strict=True)
    }


def _sums(fit: Fit, row: Ints, shape: tuple[int, ...]) -> Floats:
    """People x waves: the sum score of those who answered every item given at that wave."""
    r, wave = fit.responses, row % shape[1]
    given, sums = items_given(r, wave), np.full(shape, np.nan)
    sums.flat[row] = np.where(r.answered == given.sum(1)[wave], r.totals, np.nan)
    return sums


def _sum_effect(sums: Floats, people: People) -> tuple[float, float]:
    """The regression of the first column on the arm and any second, over the controls' SD; and its
    SE, from each person's influence on both."""
    has = ~np.isnan(sums).any(1)
    y, arm, weight = sums[has, 0], people.group[has], people.weight(slice(None))[has]
    controls = weight * (arm == 0)
    fewest = np.bincount(arm[weight > 0], minlength=2).min()
    if fewest < FEWEST_PEOPLE or not np.ptp(y[controls > 0]):
        return np.nan, np.nan
    controls /= controls.sum()
    squares = (y - controls @ y) ** 2 / (1 - controls @ controls)
    variance, x = controls @ squares, np.column_stack([arm, np.ones(len(y)), sums[has, 1:]])
    solver = np.linalg.pinv(x.T * weight @ x) @ (x.T * weight)
    coefficients = solver @ y
    estimate = coefficients[0] / np.sqrt(variance)
    influence = solver[0] * (y - x @ coefficients) / np.sqrt(variance)
    influence -= estimate * controls * (squares / variance - 1) / 2
    influence /= np.sqrt(1 - people.leverage[has])
    if people.cluster is not None:
        influence = sums_by(people.cluster[has], influence)
    return float(estimate), float(np.linalg.norm(influence))
