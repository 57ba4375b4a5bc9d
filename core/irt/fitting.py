"""Fitting one model to one table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ..arrays import Progress, stage
from ..blas import one_blas_thread
from ..errors import DataError, Unsuitable, listed
from ..prepare.columns import as_text
from ..responses import Responses
from . import anchoring
from .calibration import Calibration
from .coding import code
from .dual_scaling import start_stats
from .estimate import EXACT, GridEstimate, estimate
from .factors.estimate import FactorEstimate, estimate_factors
from .factors.structure import Factors, check_items, factors_named, structure_of
from .fit import Fit
from .flexible import FLEXIBLE_EXACT, with_flexible_ability
from .formats import blocks_of, family_of, models_named
from .groups.estimate import START, estimate_groups
from .groups.people import CLUSTER, check_cluster, check_spread, cluster_in, described, people_of
from .groups.reported import Reported
from .registry import as_flexible
from .rescoring import rescored
from .starts import StartStats
from .suitability import check_connected, check_model, check_points, check_rising
from .summary import summarise

_AMPLE = 500  # responses an item, with which a mixed format needs no priors on its slopes
_WIDE = 10  # items a person


def fit(
    r: Responses,
    model: str | Mapping[Any, str],
    *,
    anchors: Calibration | None = None,
    factors: Factors = 1,
    general: bool = False,
    group: str | None = None,
    predictors: str | Sequence[str] = (),
    weights: str | None = None,
    cluster: str | None = CLUSTER,
    points: int | None = None,
    priors: Literal["weak", "none"] | None = None,
    progress: Progress = None,
) -> Fit:
    """Fit a model to the observed cells; the counterpart of R's `mirt(data, factors, itemtype)`.

    Two scores an item: "rasch", "2pl", "3pl", and "ideal" (single-peaked).
    Ordered scores: "rsm", "pcm", "gpcm", "graded", and "ggum" (single-peaked).
    The options chosen: "nominal", "nested" and "nested3pl". "nominal" needs no key.
    Case does not matter, and aliases such as "1PL", "GRM" and "NRM" work too. A dict gives each
    item its own model, and "mixed" means `mixed_models(r)`.

    `anchors` holds a calibration's items at their parameters, and frees ability's mean and SD.

    "2pl", "3pl", "gpcm" and "graded" take up to 20 `factors`: a number, which are explored and
    rotated by oblimin, or correlated scales as {name: items}. With `general`, the scales are
    uncorrelated, and every item loads on a general factor too (a bifactor or testlet model).
    As in comparisons, "graded:5" means five factors, and "graded:scales" the scales that are found.
    "graded:flexible" estimates the shape of the ability distribution, which is otherwise normal.

    `group` names a covariate whose groups have their own means and SDs, `predictors` those that
    ability is regressed on, and `weights` survey weights. The standard errors of such a fit are a
    sandwich where there are weights, or a covariate `cluster`.

    `points` fixes one factor's grid on [-6, 6]; by default it is as fine as the test needs. The fit
    is plain maximum likelihood, except that guessing and bifactor models, and free slopes on over
    ten items a person, have weak priors unless `priors="none"`, and that a fit with no finite
    maximum is repeated with them. Guessing itself always has a prior, and a mixed format with 500
    responses an item has that one alone.
    """
    model, _, form = (model, "", "") if isinstance(model, Mapping) else str(model).partition(":")
    check_points(points)
    table, predictors = r, [predictors] if isinstance(predictors, str) else predictors
    if grouped := bool(group or predictors or weights):
        if form or general or factors != 1 or anchors or points:
            raise Unsuitable(
                "Groups, predictors and weights take one factor, without anchors or points. "
                "Fit each scale by itself."
            )
        r = described(r, group, predictors, weights)
    if anchors is not None:
        if form or general or factors != 1:
            raise Unsuitable("Anchors hold one factor. Fit each scale by itself.")
        return _fit_anchored(r, model, anchors, points, priors, progress)
    family = family_of(models := models_named(r, model))
    check_model(r, family)
    if group or predictors:
        check_rising(family)
    if priors not in (None, "weak", "none"):
        raise DataError(f'priors is "weak" or "none", not "{priors}".')
    if flexible := form.strip().casefold() == "flexible":
        if not family.takes_flexible_ability or general or factors != 1 or points:
            raise Unsuitable(
                "A flexible ability takes one rising model with free slopes, one factor and no "
                "points."
            )
    elif form:
        factors = factors_named(r, form)
    check_items(r.items, factors, general)
    coding = code(r, family.reads)
    if coding.responses is not r:
        check_model(coding.responses, family)
    members = blocks_of(models, coding.responses.items, coding.design.sizes)
    structure = structure_of(coding.responses, family, factors, general)
    if structure and points:
        raise DataError("points sets the grid of one factor; several factors have no grid.")
    check_connected(coding.responses)
    design = coding.design
    ample = not family.curves and len(design.item) >= _AMPLE * design.n_items
    # Among so many slopes, each from so few people, some are all but sure to run away.
    wide = not family.common_slope and design.n_items > _WIDE * design.n_persons
    by_default = (family.guessing and not ample) or general or wide
    weak = priors == "weak" or (priors is None and by_default)
    fitted: GridEstimate | FactorEstimate
    with one_blas_thread():
        stats = start_stats(coding, design, family.reads_options)
        if structure:
            fitted = estimate_factors(
                family, design, structure, stats, weak_priors=weak, exact=True, progress=progress
            )
        else:
            [fitted] = estimate(
                members,
                [design.patterns()],
                coding.scales,
                [stats],
                weak_priors=weak,
                points=points,
                control=START if grouped else EXACT,
                progress=stage(progress, 0, 10) if grouped else progress,
            )
        if flexible and isinstance(fitted, GridEstimate):
            at_end = progress and (lambda _: progress(1))
            [fitted] = with_flexible_ability([fitted], [design], FLEXIBLE_EXACT, at_end)
            family = as_flexible(family)
        if grouped and isinstance(fitted, GridEstimate):
            covariates, cluster = coding.responses.person_covariates, cluster_in(r, cluster)
            people = people_of(covariates, group, predictors, weights, cluster)
            coding = replace(coding, responses=check_cluster(coding.responses, people, cluster))
            check_spread(design, people)
            later = stage(progress, 1, 10, 9)
            fitted = Reported.of(estimate_groups(fitted, design, people, later))
        return summarise(table, family, coding, fitted, weak, progress)


def apply_calibration(r: Responses, calibration: Calibration) -> dict[str, Fit]:
    """For each of its scales, a Fit of these responses in which nothing is estimated."""
    if unknown := [name for name in as_text(r.items) if name not in calibration.by_name]:
        raise DataError(
            f"The calibration has no item {listed(unknown)}. Leave such items out, or calibrate "
            "them with the others as anchors."
        )
    scales, r, fits = calibration.scales_in(r), rescored(r, calibration), {}
    for name, items in scales.items():
        own, table = calibration.of_scale(name), r if len(items) == r.n_items else r.only(items)
        family, coding, blocks, held = anchoring.with_calibration(table, own, None)
        with one_blas_thread():
            fitted = anchoring.as_calibrated(blocks, coding, held, own.sd)
            fits[name] = replace(summarise(table, family, coding, fitted, False), _anchors=own)
    return fits


def _fit_anchored(
    r: Responses,
    model: str | Mapping[Any, str],
    anchors: Calibration,
    points: int | None,
    priors: str | None,
    progress: Progress,
) -> Fit:
    name, *others = scales = anchors.scales_in(r)
    if others:
        raise Unsuitable(f"These items are on the scales {listed(scales)}. Fit each by itself.")
    r, anchors = rescored(r, anchors), anchors.of_scale(name)
    family, coding, blocks, held = anchoring.with_calibration(r, anchors, model)
    weak = priors == "weak" or (priors is None and family.guessing)
    with one_blas_thread():
        stats = StartStats.of(coding.design, options=family.reads_options)
        fitted = anchoring.estimate_anchored(
            blocks,
            coding,
            anchoring.starting_values(blocks, stats, held, anchors.sd),
            ~np.isnan(held[:, 0]),
            anchoring.Anchored(anchors.sd, free=True),
            weak_priors=weak,
            points=points,
            progress=progress,
        )
        return replace(summarise(r, family, coding, fitted, weak, progress), _anchors=anchors)
