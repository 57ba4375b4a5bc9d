"""From an estimate to a Fit: scores, reliability, the item table and the ledger."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Floats, Mask, Progress
from ..ledger import Ledger
from ..responses import Responses
from .coding import Coding
from .estimate import Estimate, GridEstimate
from .factors.estimate import FactorEstimate
from .fit import Fit, scores_by_id
from .item_table import flat_items, item_table
from .parameters import WEAK_PRIORS
from .registry import Model

_STEEP = 6.0
RAN_AWAY = f"Slopes ran away: the likelihood has no finite maximum. The priors are {WEAK_PRIORS}."


def summarise(
    r: Responses,
    family: Model,
    coding: Coding,
    fitted: GridEstimate | FactorEstimate,
    weak: bool,
    progress: Progress = None,
) -> Fit:
    design = coding.design
    names: tuple[str, ...] = ("F1",)
    if isinstance(fitted, FactorEstimate):
        assert fitted.people
        names, (log_likelihood, theta, se) = fitted.structure.names, fitted.people
    else:
        log_likelihood, theta, se = fitted.abilities(design, progress)
    design.forget_indicators()

    spread = theta.var(0, ddof=min(len(theta) - 1, 1))
    reliabilities = spread / (spread + np.mean(se**2, 0))
    flat = np.zeros(design.n_items, bool)
    if isinstance(fitted, GridEstimate) and not family.common_slope:
        flat = flat_items(fitted, _rough_covariance(fitted, reliabilities[0]))
    return Fit(
        model=family.name,
        factors=names,
        log_likelihood=log_likelihood,
        converged=fitted.converged,
        steps=fitted.steps,
        points=fitted.points,
        weak_priors=fitted.parameters.weak_priors,
        n_parameters=fitted.n_parameters,
        n_persons=design.n_persons,
        latent_variance=fitted.population.sd**2,
        items=item_table(fitted, coding, flat),
        scores=scores_by_id(r, coding.responses, names, theta, se),
        trace=fitted.trace,
        ledger=_ledger(coding, fitted, weak, r.n_persons),
        _reliabilities=reliabilities,
        _traits=family,
        _table=r,
        _coding=coding,
        _estimate=fitted,
    )


def _rough_covariance(fitted: GridEstimate, reliability: float) -> Floats:
    """The M-step's, widened for unknown abilities: exact for a slope of zero."""
    steady = fitted.information * fitted.parameters.free_pairs + fitted.parameters.ridge
    return np.linalg.inv(steady) / max(reliability, 1e-6)


def _ledger(coding: Coding, fitted: Estimate, asked_for_priors: bool, persons: int) -> Ledger:
    r, model = coding.responses, fitted.blocks.blocks[0].model
    slopes = fitted.params[:, fitted.blocks.slopes] * fitted.population.sd
    steep = (np.abs(slopes) > _STEEP).any(1) & ~fitted.runaway
    alone = fitted.blocks.pattern.sum(1) == 0
    forced = fitted.parameters.weak_priors and not asked_for_priors

    def named(items: Mask) -> Iterable[object]:
        return r.items[items] if items.any() else ()  # pandas is slow even to select nothing

    return (
        r.ledger.add("People without a score", persons - r.n_persons, "No usable response is left.")
        .add(
            "Items in no scale",
            alone.sum(),
            "They stay in the likelihood, as unrelated to every other item.",
            named(alone),
        )
        .add(
            "People with a perfect or zero score",
            0 if r.kind == "nominal" else _extremes(coding, model.reads_options),
            "They stay in the fit; the distribution of θ keeps their estimates finite.",
        )
        .add(
            "Refitted with weak priors",
            forced * max(fitted.runaway.sum(), 1),
            RAN_AWAY,
            named(fitted.runaway),
        )
        .add(
            "Items with a very steep slope",
            steep.sum(),
            f"A slope beyond {_STEEP:g} is weakly determined, and may mean near-duplicate items.",
            named(steep),
        )
        .add("Fits that did not converge", not fitted.converged, "Read the estimates as rough.")
    )


def _extremes(coding: Coding, options: bool) -> int:
    design, count = coding.design, 0
    for _, cells, edges in design.cells_by_block():
        category = design.category[cells]
        low = category == 0
        high = ~low if options else category == (design.sizes - 1).take(design.item[cells])
        count += (np.logical_and.reduceat(low, edges) | np.logical_and.reduceat(high, edges)).sum()
    return count
