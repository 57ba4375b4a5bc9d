"""A row a person: the mark, the model's score with its interval, and the result at a cut score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy

from ..arrays import Floats, Mask, Progress, stage
from ..diagnostics.residuals import ERRATIC_INFIT_Z, person_fit
from ..diagnostics.score_table import opposed_items
from ..diagnostics.scores import category_values
from ..errors import DataError, Unsuitable
from ..irt.calibration import Calibration
from ..irt.fit import Fit
from ..ledger import Ledger
from ..rasch.result import Measures
from ..responses import Responses
from ..significance import Z95
from .scoring import ScaleModel, Scoring, scoring
from .sums import Sums, sums

Method = Literal["eap", "wle"]
CutOn = Literal["score", "percent", "theta"]

_LEAST_RELIABLE = 0.2


@dataclass(frozen=True)
class Decisions:
    """`accuracy` is the share of people expected to be on the side of the cut where they truly
    belong. It and `n_close` need a model; `theta` is the cut on its scale."""

    cut: float
    on: CutOn
    n_passed: int
    n_close: int | None = None
    accuracy: float = np.nan
    theta: float = np.nan


@dataclass(frozen=True, eq=False)
class ScaleMarks:
    """`table` has the people with a response on the scale. Marks are `comparable` if people took
    the same items; `test` says that percent is of the whole test, whose marks run from `lowest` to
    `highest`."""

    table: pd.DataFrame
    lowest: float
    highest: float
    comparable: bool
    test: bool
    reliability: float
    decisions: Decisions | None
    ledger: Ledger


@dataclass(frozen=True, eq=False)
class MarkSheet:
    """`table` is what `marks` returns."""

    table: pd.DataFrame
    scales: dict[str, ScaleMarks]


@dataclass(frozen=True, eq=False)
class _Abilities:
    """By position in `persons`. `posterior` is the mean and SD, whatever is reported."""

    columns: pd.DataFrame
    posterior: Floats
    mean: float
    sd: float
    reliability: float


def marks(
    r: Responses,
    model: str | Mapping[Any, str] | None = None,
    *,
    scales: Mapping[str, Sequence[Any]] | None = None,
    calibration: Calibration | None = None,
    anchors: Calibration | None = None,
    reference: Responses | None = None,
    method: Method = "eap",
    reporting: tuple[float, float] | None = None,
    cut: float | None = None,
    cut_on: CutOn | None = None,
    progress: Progress = None,
) -> pd.DataFrame:
    """id, score, answered, out_of, percent, percentile, theta, se, low, high and misfits.

    With several scales, each has these columns, ending in _NAME. `scoring` explains the first
    keywords, and `mark_sheet` the others.
    """
    models = scoring(
        r,
        model,
        scales=scales,
        calibration=calibration,
        anchors=anchors,
        reference=reference,
        progress=stage(progress, 0, 2),
    )
    return mark_sheet(models, method, reporting, cut, cut_on, stage(progress, 1, 2)).table


def mark_sheet(
    models: Scoring,
    method: Method = "eap",
    reporting: tuple[float, float] | None = None,
    cut: float | None = None,
    cut_on: CutOn | None = None,
    progress: Progress = None,
) -> MarkSheet:
    """`method` is the posterior mean or Warm's estimate. `reporting` is the population's mean and
    SD on a scale of your choice, which adds `scaled` with its SE and interval.

    A `cut` adds `passed` and `too_close`. It is on the score, or else on theta (as reported) where
    people took different items.
    """
    if reporting and not (np.isfinite(reporting).all() and reporting[1] > 0):
        raise DataError("A reporting scale is a mean and a positive SD, such as 500 and 100.")
    if cut is not None and not np.isfinite(cut):
        raise DataError("A cut score is a finite number.")
    scales, r = {}, models.responses
    for done, (name, scale) in enumerate(models.scales.items()):
        part = stage(progress, done, len(models.scales))
        scales[name] = _marked(scale, method, reporting, cut, cut_on, part)
    parts = [each.table.set_index("id") for each in scales.values()]
    everyone = r.persons.append(r.unanswered) if len(r.unanswered) else r.persons
    parts = [part if len(part) == len(everyone) else _padded(part, everyone) for part in parts]
    if list(scales) != [""]:
        whole: Any = sum(part[["score", "answered"]].fillna(0) for part in parts)
        parts = [part.add_suffix(f"_{name}") for name, part in zip(scales, parts, strict=True)]
        parts.insert(0, whole.assign(score=whole["score"].where(whole["answered"] > 0)))
    return MarkSheet(pd.concat(parts, axis=1).rename_axis("id").reset_index(), scales)


def _padded(table: pd.DataFrame, everyone: pd.Index) -> pd.DataFrame:
    """Someone with no response has no mark, which is not a mark of zero."""
    table = table.astype(dict.fromkeys(table.select_dtypes(bool), "boolean")).reindex(everyone)
    return table.assign(answered=table["answered"].fillna(0).astype(int))


def _marked(
    scale: ScaleModel,
    method: Method,
    reporting: tuple[float, float] | None,
    cut: float | None,
    cut_on: CutOn | None,
    progress: Progress,
) -> ScaleMarks:
    r, fitted = scale.responses, scale.fit
    total = sums(r, None if scale.reference else scale.given)
    table, abilities = total.table, None
    if isinstance(fitted, Measures):
        abilities = _measured(r, fitted)
        fair = fitted.facets["person"]["fair_average"].reindex(r.persons).to_numpy() * r.n_items
        table.insert(1, "adjusted", fair)
        table["out_of"] = total.highest
        table["percent"] = 100 * (fair - total.lowest) / (total.highest - total.lowest)
    elif fitted:
        abilities = _estimated(scale, fitted, method, progress)
    comparable = total.same_items or isinstance(fitted, Measures)
    ranked = table["percent"] if comparable or not abilities else abilities.columns["theta"]
    table["percentile"] = 100 * (ranked.round(9).rank() - 0.5) / ranked.count()
    centre, unit = 0.0, 1.0
    if abilities:
        theta, se = abilities.columns["theta"], abilities.columns["se"]
        table = table.assign(theta=theta, se=se, low=theta - Z95 * se, high=theta + Z95 * se)
        if reporting:
            unit = reporting[1] / abilities.sd
            centre = reporting[0] - unit * abilities.mean
            table["scaled"], table["scaled_se"] = centre + unit * theta, unit * se
            table[["scaled_low", "scaled_high"]] = centre + unit * table[["low", "high"]]
        table["misfits"] = abilities.columns["misfits"]

    decisions = None
    if cut is not None:
        on = cut_on or ("score" if comparable else "theta")
        if on == "theta" and not abilities:
            raise Unsuitable(f"A cut on the model's score needs a model. {scale.reason}")
        if on == "score" and not comparable:
            raise Unsuitable("People took different items, so put the cut on the model's score.")
        if on == "theta":
            theta_cut = (cut - centre) / unit
            table["passed"] = table["theta"] >= theta_cut
        else:
            share = _as_share(cut, on, total)
            table["passed"] = table["percent"] >= 100 * share - 1e-9
            mark = total.lowest + share * (total.highest - total.lowest)
            theta_cut = _ability_at(mark, scale, table)
        decisions = Decisions(cut, on, int(table["passed"].sum()))
        # Where ability's SD is estimated near zero, every interval collapses with it.
        collapsed = abilities and not scale.given and not abilities.reliability >= _LEAST_RELIABLE
        if abilities and not collapsed and not np.isnan(theta_cut):
            table["too_close"], accuracy = _at_the_cut(table, abilities.posterior, theta_cut)
            n_close = int(table["too_close"].sum())
            decisions = replace(decisions, n_close=n_close, accuracy=accuracy, theta=theta_cut)
    if r.kind == "continuous" and not abilities:
        table = table.drop(columns=["out_of", "percent"])  # the ends of such a scale are unknown
    table.insert(0, "id", r.persons)
    reliability = abilities.reliability if abilities else np.nan
    ledger = fitted.ledger if fitted else r.ledger
    return ScaleMarks(
        table, total.lowest, total.highest, comparable, total.test, reliability, decisions, ledger
    )


def _estimated(scale: ScaleModel, fitted: Fit, method: Method, progress: Progress) -> _Abilities:
    scores = fitted.scores if method == "eap" else fitted.warm_scores(stage(progress, 0, 2))
    r, n = scale.responses, fitted.n_persons
    misfits = person_fit(fitted, stage(progress, 1, 2)).persons["misfits"]
    columns = scores[["theta", "se"]][:n].assign(misfits=misfits)
    posterior = fitted.scores[["theta", "se"]][:n]
    if n < r.n_persons:
        places, rows = r.persons.get_indexer(fitted.responses.persons), range(r.n_persons)
        columns, posterior = (part.set_axis(places).reindex(rows) for part in (columns, posterior))
        columns["misfits"] = columns["misfits"].eq(True)
    sd = scale.given.sd if scale.given else fitted.sd
    return _Abilities(columns, posterior.to_numpy().T, 0.0, sd, fitted.marginal_reliability)


def _measured(r: Responses, result: Measures) -> _Abilities:
    people = result.facets["person"].reindex(r.persons).reset_index(drop=True)
    theta, se, row = people["measure"], people["real_se"], result.summary().loc["person"]
    columns = pd.DataFrame(
        {"theta": theta, "se": se, "misfits": people["infit_z"] > ERRATIC_INFIT_Z}
    )
    sd = max(np.nan_to_num(row["true_sd_real"]), 0.01)
    kept = sd**2 / (sd**2 + se**2)
    posterior = np.array([row["mean"] + kept * (theta - row["mean"]), se * np.sqrt(kept)])
    spread = theta.std(ddof=0) or 1.0
    return _Abilities(columns, posterior, theta.mean(), spread, row["reliability_real"])


def _as_share(cut: float, on: CutOn, total: Sums) -> float:
    low, high, what = (0, 100, on) if on == "percent" else (total.lowest, total.highest, "mark")
    if not low <= cut <= high or low == high:
        span = f"{low:g} to {high:g}"
        raise DataError(f"A cut of {cut:g} is outside the range of the {what}, {span}.")
    return (cut - low) / (high - low)


def _at_the_cut(table: pd.DataFrame, posterior: Floats, theta: float) -> tuple[Mask, float]:
    """Whose interval reaches the other side, and the mean chance of being on the right one."""
    sure = np.where(table["passed"], table["low"] > theta, table["high"] < theta)
    above = scipy.special.ndtr((posterior[0] - theta) / posterior[1])
    return ~sure, float(np.nanmean(np.where(table["passed"], above, 1 - above)))


def _ability_at(mark: float, scale: ScaleModel, table: pd.DataFrame) -> float:
    """Where the expected mark is this one; with whole marks, halfway down to the one below."""
    r, fitted = scale.responses, scale.fit
    if isinstance(fitted, Measures):
        known = table[["adjusted", "theta"]].dropna().sort_values("adjusted")
        return float(np.interp(mark, known["adjusted"], known["theta"], -np.inf, np.inf))
    if fitted is None or fitted.traits.peaked or opposed_items(fitted):
        return np.nan
    if (r.values % 1 == 0).all():
        mark = np.ceil(mark - 1e-9) - 0.5
    theta = np.linspace(-8, 8, 641) * max(fitted.sd, 1)
    curve = np.einsum("jkq,jk->q", fitted.probabilities(theta), category_values(fitted))
    curve += r.means[~r.items.isin(fitted.responses.items)].sum()
    lowest = curve[:320].argmin()  # an item that falls can turn the curve up at its far end
    curve, theta = np.maximum.accumulate(curve[lowest:]), theta[lowest:]
    return float(np.interp(mark, curve, theta, -np.inf, np.inf))
