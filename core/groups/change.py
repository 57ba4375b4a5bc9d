"""Change over waves: one ability a wave, correlated, with item parameters that stay the same."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import scipy

from ..arrays import Floats, Ints, Mask, Progress, monotone, stage
from ..blas import one_blas_thread
from ..errors import DataError, Unsuitable, listed
from ..irt.fit import Fit
from ..irt.fitting import fit
from ..irt.groups.fits import items_on, over_waves
from ..irt.groups.people import (
    CLUSTER,
    FEWEST_PEOPLE,
    check_cluster,
    described,
    levels_of,
    people_of,
    without,
)
from ..irt.groups.population import Groups
from ..irt.groups.reported import means_columns
from ..irt.groups.split import Split
from ..irt.suitability import check_rising
from ..ledger import Ledger
from ..prepare.columns import label_text
from ..responses import Responses
from ..significance import Z95, holm
from .effects import (
    COLUMNS,
    TREAT,
    arms_of,
    attendance,
    check_clusters,
    check_constant,
    class_of,
    effect_tables,
    items_given,
    noting_size,
    split_by,
)
from .item_shifts import FEWEST_ITEMS, SMALLEST_SHIFT, Shifts, outliers
from .two_groups import TABLE_LEVEL, ModelName, only_two

MOST_WAVES = 8


@dataclass(frozen=True, eq=False)
class Change:
    """Everything is on the scale where the first wave has mean 0 and SD 1, but for the effects.

    `waves` and `paths` (by arm) are of everyone, as if nobody had dropped out. In `dropout`, `gap`
    is the leavers' ability less the stayers' at the wave before. `changes` and `drift` are from the
    first wave. Without a treatment the tables of effects are empty; see `TreatmentEffect`.
    """

    model: str
    log_likelihood: float
    converged: bool
    n_parameters: int
    n_persons: int
    control: str | None
    treated: str | None
    n_clusters: int
    waves: pd.DataFrame
    correlations: pd.DataFrame
    paths: pd.DataFrame
    dropout: pd.DataFrame
    drift: pd.DataFrame
    effects: pd.DataFrame
    item_effects: pd.DataFrame
    item_spread: pd.DataFrame
    items: pd.DataFrame = field(repr=False)
    scores: pd.DataFrame = field(repr=False)
    changes: pd.DataFrame = field(repr=False)
    ledger: Ledger = field(repr=False)

    _shown = ("model", "converged", "waves", "correlations", "effects", "ledger")


def change(
    r: Responses,
    model: ModelName,
    *,
    waves: Sequence[object] | None = None,
    treat: str | None = TREAT,
    control: object = None,
    treated: object = None,
    weights: str | None = None,
    cluster: str | None = CLUSTER,
    progress: Progress = None,
) -> Change:
    """Up to eight `waves` on one scale, for responses loaded with `wave="all"`.

    With a covariate `treat`, each arm has its own means and covariances, and the effect at a later
    wave is adjusted for the first. Drop-out may depend on earlier responses (missing at random).
    """
    if not {"id", "wave"} <= set(r.person_covariates):
        raise Unsuitable(
            'Change needs every wave: load the table with wave="all".'
            if len(r.waves) > 1
            else "Change needs a wave column with two or more waves."
        )
    if treat:
        check_constant(r, treat)
    if treat == TREAT and treat not in r.person_covariates:
        treat = None
    r, progress = _by_person(r, treat, weights, cluster), monotone(progress)
    if treat:
        r = only_two(r, treat, arms := arms_of(r, treat, control, treated))
        r = without(r, arms.member < 0, "Rows of neither arm", f"{treat} is blank or other.")
    r = _chosen_waves(described(r, None, (), weights), waves, treat)
    pooled = fit(r, model, progress=stage(progress, 0, 10))
    check_rising(pooled.traits)
    if len(pooled.factors) > 1:
        raise Unsuitable("Change is of one factor. Analyse each scale by itself.")

    r, table = pooled.responses, pooled.responses.person_covariates
    person, (wave, names) = levels_of(table["id"])[0], levels_of(table["wave"])
    each = table.iloc[np.unique(person, return_index=True)[1]]
    people = people_of(each, treat, (), weights, cluster, len(names))
    row = person * len(names) + wave
    check_clusters(r, people, cluster)
    with one_blas_thread():
        fitted = over_waves(pooled, row, people, list(names), stage(progress, 1, 10, 4))
        log_likelihood, z, covariance = fitted.abilities()
        classes = class_of(np.arange(len(names)), people.group[:, None], people).ravel()
        split, shifts = split_by(fitted, classes, stage(progress, 5, 10, 5))
    tables = {name: pd.DataFrame(columns=columns) for name, columns in COLUMNS.items()}
    if treat:
        tables = effect_tables(pooled, split, shifts, row, list(names))

    came = attendance(row, people)
    mean, spread = _pooled(fitted.population)
    sd = np.sqrt(spread.diagonal())
    together = came.T @ came.astype(float) >= FEWEST_PEOPLE
    correlations = np.where(together, spread / sd / sd[:, None], np.nan)
    theta, covariance = (z - mean[0]) / sd[0], covariance / spread[0, 0]
    ledger = pooled.ledger + check_cluster(replace(r, ledger=Ledger()), people, cluster).ledger
    return Change(
        model=pooled.model,
        log_likelihood=log_likelihood,
        converged=fitted.converged,
        n_parameters=fitted.n_parameters,
        n_persons=len(each),
        control=people.names[0] if treat else None,
        treated=people.names[1] if treat else None,
        n_clusters=people.n_clusters,
        correlations=pd.DataFrame(correlations, names.rename("wave"), names),
        dropout=_dropout(theta, came, people.group, people.names, names),
        drift=_drift(pooled, shifts, names, sd[0]),
        items=items_on(pooled, fitted, mean[0], sd[0]),
        ledger=noting_size(ledger, shifts).add(
            "Fits of the waves that did not converge",
            not fitted.converged,
            "Read the estimates as rough.",
        ),
        **_means(split, came, names),
        **_persons(np.asarray(each["id"]), theta, covariance, came, names),
        **tables,
    )


def _by_person(r: Responses, *covariates: str | None) -> Responses:
    """With each of these covariates at a person's earliest value in all their rows."""
    table = r.person_covariates
    names = [name for name in dict.fromkeys(covariates) if name in table]
    by_person = table.sort_values("wave", kind="stable").groupby(table["id"], observed=True)
    first = {str(name): by_person[name].transform("first") for name in names}
    return replace(r, person_covariates=table.assign(**first))


def _chosen_waves(r: Responses, wanted: Sequence[object] | None, treat: str | None) -> Responses:
    wave, names = levels_of(r.person_covariates["wave"])
    arm = levels_of(r.person_covariates[treat])[0] if treat else 0 * wave
    small = pd.crosstab(wave, arm).min(axis=1).to_numpy() < FEWEST_PEOPLE
    need = f"A wave needs {FEWEST_PEOPLE} people{' in each arm' * bool(treat)}"
    if wanted is None:
        chosen = ~small
        r = without(r, small[wave], "Rows of waves too small", f"{need}.", names[small])
    else:
        if unknown := [name for name in map(label_text, wanted) if name not in names]:
            raise DataError(
                f"There is no wave {listed(unknown)}. The waves are {listed(names, 12)}."
            )
        chosen = names.isin([label_text(name) for name in wanted])
        why = f"By choice: only waves {listed(names[chosen], MOST_WAVES)}."
        r = r.take(persons=chosen[wave]).noting("Rows of other waves", (~chosen[wave]).sum(), why)
    if (chosen & small).any() or (chosen.sum() < 2 and small.any()):
        raise Unsuitable(f"{need}, and these have fewer: {listed(names[small])}.")
    if chosen.sum() < 2:
        raise Unsuitable("Change needs two or more waves.")
    if chosen.sum() > MOST_WAVES:
        raise Unsuitable(
            f"There are {chosen.sum():,} waves ({listed(names[chosen])}), and change takes up to "
            f"{MOST_WAVES}. Choose which."
        )
    _check_linked(r.varying())
    return r


def _check_linked(r: Responses) -> None:
    wave, names = levels_of(r.person_covariates["wave"])
    given = items_given(r, wave)
    part = scipy.sparse.csgraph.connected_components(given @ given.T)[1]
    if part.any():
        raise Unsuitable(
            f"No item of wave {listed(names[part == 0])} is also given at wave "
            f"{listed(names[part > 0])}, so a change in the people cannot be told from a change in "
            "the test. If items were renamed between waves, give them the same names."
        )


def _pooled(population: Groups) -> tuple[Floats, Floats]:
    """The means and covariance of z over both arms."""
    mean = population.shares @ population.means
    apart = population.means - mean
    within = np.tensordot(population.shares, population.covariances, 1)
    return mean, within + apart.T * population.shares @ apart


def _means(split: Split, came: Mask, names: pd.Index) -> dict[str, pd.DataFrame]:
    people = split.fitted.people

    def standardised(at: Groups) -> Floats:
        """Means and SDs x everyone and then the arms x waves."""
        mean, spread = _pooled(at)
        sd = np.sqrt(spread.diagonal())
        return np.array([[mean, *at.means] - mean[0], [sd, *at.sds]]) / sd[0]

    (mean, sd), (se, _) = split.with_errors(standardised)
    n = np.eye(len(people.names), dtype=int)[people.group].T @ came
    paths = {"arm": np.repeat(people.names, len(names)), "wave": np.tile(names, len(n))}
    by_arm = means_columns(mean[1:].ravel(), sd[1:].ravel(), se[1:].ravel(), people.df)
    paths |= {"n": n.ravel()} | by_arm
    waves = {"wave": names, "n": n.sum(0)} | means_columns(mean[0], sd[0], se[0], people.df)
    return {"waves": pd.DataFrame(waves), "paths": pd.DataFrame(paths)}


def _persons(
    ids: np.ndarray, theta: Floats, covariance: Floats, came: Mask, names: pd.Index
) -> dict[str, pd.DataFrame]:
    def table(shown: Mask, **columns: np.ndarray) -> pd.DataFrame:
        person, wave = np.nonzero(shown)
        own = {name: column[shown] for name, column in columns.items()}
        return pd.DataFrame({"id": ids[person], "wave": names[wave]} | own)

    variance, gain = covariance.diagonal(0, 1, 2), theta - theta[:, :1]
    se = np.sqrt(np.maximum(variance + variance[:, :1] - 2 * covariance[:, 0], 0))
    again = came & came[:, :1] & (np.arange(len(names)) > 0)
    return {
        "scores": table(came, theta=theta, se=np.sqrt(variance)),
        "changes": table(again, change=gain, se=se, reliable=np.abs(gain) > Z95 * se),
    }


def _dropout(
    theta: Floats, came: Mask, arm: Ints, arms: Sequence[str], names: pd.Index
) -> pd.DataFrame:
    rows = []
    for number, w in np.ndindex(len(arms), len(names) - 1):
        before = came[:, w] & (arm == number)
        left, stayed = theta[before & ~came[:, w + 1], w], theta[before & came[:, w + 1], w]
        gap = se = np.nan
        if min(len(left), len(stayed)) > 1:
            gap = left.mean() - stayed.mean()
            se = np.sqrt(sum(x.var(ddof=1) / len(x) for x in (left, stayed)))
        rows.append((arms[number], names[w + 1], before.sum(), len(left), gap, se))
    table = pd.DataFrame(rows, columns=["arm", "wave", "n_before", "n_left", "gap", "gap_se"])
    table.insert(4, "share_left", table["n_left"] / table["n_before"])
    return table


def _drift(pooled: Fit, shifts: Shifts | None, names: pd.Index, unit: float) -> pd.DataFrame:
    """Each item's shift since the first wave, beyond the anchors', in the first arm."""
    rows: list[tuple[object, ...]] = []
    for w in range(1, len(names)) if shifts else ():
        assert shifts
        people = shifts.split.fitted.people
        items, by = shifts.between(0, class_of(w, 0, people))
        if len(by) >= FEWEST_ITEMS:
            by, tests = by / unit, len(by) * (len(names) - 1)
            found = outliers(by @ shifts.x, shifts.covariance(by), people.df, tests)
            rows += zip(pooled.responses.items[items], [names[w]] * len(by), *found, strict=True)
    table = pd.DataFrame(rows, columns=["item", "wave", "shift", "se", "p"])
    adjusted = holm(table["p"].to_numpy(float))
    flagged = (adjusted < TABLE_LEVEL) & (table["shift"].abs() >= SMALLEST_SHIFT)
    return table.assign(p_holm=adjusted, flagged=flagged)
