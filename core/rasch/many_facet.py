"""Many-facet Rasch measurement, from the responses to the finished tables."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from ..arrays import Progress
from ..ledger import Ledger
from ..prepare.columns import label_text
from ..prepare.ends import scale_ends
from ..responses import Responses
from ..significance import critical_z
from .agreement import rater_agreement
from .anchors import Anchors, anchor_values
from .design import Design, sum_rows
from .elements import element_table, fit_sums, threshold_table
from .estimation import EXTREME_ADJUSTMENT, PRIOR_SD, FacetFit, calibrate, place_extremes
from .extremes import score_design
from .residuals import SMALLEST_BIAS, displacements
from .result import Measures
from .separation import facet_statistics


def measures(
    responses: Responses,
    model: Literal["rsm", "pcm"] | None = None,
    progress: Progress = None,
    *,
    anchors: Anchors | None = None,
) -> Measures:
    """Measure persons, items, raters and further facets by joint maximum likelihood.

    log(P(k) / P(k - 1)) = person - item - rater - ... - threshold k (Linacre, 1989). Items
    with the same lowest and highest score share thresholds in the rating scale model ("rsm", the
    default with raters); each has its own in the partial credit model ("pcm", the default
    without). Further facets are the further columns of ``responses.ratings``.

    Only observed ratings count. Every facet but persons is centred at zero, and there is no bias
    correction. Extreme scores stay out of estimation and are then measured 0.3 score points from
    the extreme. R: ``TAM::tam.jml(bias = FALSE)`` without the extreme persons.

    `anchors` holds elements at given measures, as {"rater": {"db01": 0.4}}. Their facet is then not
    centred, and its table says how far each anchor is displaced.
    """
    design = Design.of(responses)
    dichotomous = len(design.values) <= 2
    model = model or ("rsm" if "rater" in design.labels else "pcm")
    partial_credit = model == "pcm" and not dichotomous
    scale, scale_names = _scales(design, "dichotomous" if dichotomous else model)
    by_item = partial_credit or len(scale_names) > 1
    held, absent = anchor_values(design, anchors := anchors or {})
    fit = calibrate(design, score_design(design, scale, held), held, partial_credit, progress)

    sums = fit_sums(fit)
    errors = {facet: np.where(s[0] > 0, s[1], np.nan) ** -0.5 for facet, s in sums.items()}
    moves = {facet: displacements(fit, facet, errors[facet]) for facet in anchors}
    measure = {facet: values.copy() for facet, values in fit.measure.items()}
    for facet, (which, placed, se) in place_extremes(fit).items():
        measure[facet][which], errors[facet][which] = placed, se
    fit = replace(fit, measure=measure)

    facets = {facet: element_table(fit, facet, sums[facet], errors[facet]) for facet in sums}
    for facet, move in moves.items():
        facets[facet] = facets[facet].assign(**_drift(held[facet], move, facets[facet]["real_se"]))
    agreement = rater_agreement(fit)
    ledger = responses.ledger.add("Anchors not used", len(absent), "Not in this table.", absent)
    ledger = ledger.add(
        "Rating scales",
        len(scale_names) * (by_item and not partial_credit),
        "Only items with the same lowest and highest score share thresholds.",
        scale_names,
    ) + _ledger(fit, facets, scale_names if by_item else [])
    if agreement and agreement.twins is None:
        ledger = ledger.add(
            "Pairs of ratings not searched for raters who copy",
            agreement.pairs,
            "There are too many; the verdict rests on overall agreement.",
        )
    separation, chi_square = facet_statistics(facets)
    return Measures(
        model="dichotomous" if dichotomous else model,
        facets=facets,
        separation=separation,
        chi_square=chi_square,
        thresholds=threshold_table(fit, by_item),
        agreement=agreement,
        log_likelihood=fit.estimate.log_likelihood,
        iterations=fit.estimate.iterations,
        converged=fit.estimate.converged,
        penalised=fit.penalised,
        ledger=ledger,
        _fit=fit,
    )


def _drift(anchors: np.ndarray, move: np.ndarray, se: pd.Series) -> dict[str, np.ndarray]:
    anchored = ~np.isnan(anchors)
    least = np.maximum(SMALLEST_BIAS, critical_z(0.025, anchored.sum()) * se.to_numpy())
    move = np.where(anchored, move, np.nan)
    return {"anchored": anchored, "displacement": move, "drifted": np.abs(move) >= least}


def _scales(design: Design, model: str) -> tuple[np.ndarray, list[str]]:
    """The number of each item's set of thresholds, and the name of each set."""
    items = design.labels["item"]
    if model == "dichotomous":
        return np.zeros(len(items), np.intp), [""]
    if model == "pcm":
        return np.arange(len(items)), list(items)
    counts = sum_rows(design.counts, design.elements["item"], len(items))
    item, code = np.nonzero(counts)
    used = pd.DataFrame({"item": item, "resp": design.values[code], "count": counts[item, code]})
    ends, scale = np.unique(scale_ends(used, alone=True), axis=0, return_inverse=True)
    return scale, [f"the scale from {low:g} to {high:g}" for low, high in ends]


def _ledger(fit: FacetFit, facets: dict[str, pd.DataFrame], scale_names: list[str]) -> Ledger:
    ledger = Ledger()
    for facet, table in facets.items():
        elements = (
            f"{facet.title()}s" if facet in ("person", "item", "rater") else f"Levels of {facet}"
        )
        unmeasurable = (table["status"] == "unmeasurable").to_numpy()
        extreme = (table["status"] != "measured").to_numpy() & ~unmeasurable
        named = facet != "person"
        ledger = ledger.add(
            f"{elements} with an extreme score",
            extreme.sum(),
            f"Left out of estimation, then measured {EXTREME_ADJUSTMENT} score points from the "
            "extreme.",
            table.index[extreme] if named else (),
        ).add(
            f"{elements} without a measure",
            unmeasurable.sum(),
            "Their responses are constant, or shared only with extreme scores.",
            table.index[unmeasurable] if named else (),
        )

    scoring, values = fit.scoring, fit.design.values
    recorded = sum_rows(fit.design.counts, scoring.scale, len(scoring.used)) > 0
    below = scoring.used.cumsum(axis=1)
    between = (below > 0) & (below < below[:, -1:])
    closed = ~scoring.used & (recorded | (between & recorded.any(axis=0)))
    scale, category = np.nonzero(closed)
    names = [label_text(value) for value in values[category]]
    if scale_names:
        names = [f"{name} of {scale_names[s]}" for name, s in zip(names, scale, strict=True)]
    ledger = ledger.add(
        "Categories closed up", len(names), "No one uses them, extreme scores aside.", names
    )
    for facet, group in fit.groups.items():
        ledger = ledger.add(
            f"Unlinked groups in the {facet} facet",
            group.max(),
            "The data cannot compare them, so each group is centred on its own.",
        )
    ledger = ledger.add(
        "Refits with a weak prior",
        fit.penalised,
        "Some responses are predicted perfectly, so the likelihood has no finite maximum. Every "
        f"measure but the persons' has a normal prior with an SD of {PRIOR_SD:g} logits.",
    )
    failed = not fit.estimate.converged
    return ledger.add("Fits that did not converge", failed, "Treat the measures as approximate.")
