"""Fits in which some items keep a calibration's parameters (Kim, 2006)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..arrays import Floats, Mask, Progress, monotone
from ..errors import Unsuitable
from ..prepare.columns import as_text
from ..responses import Responses
from .blocks import ItemBlocks
from .calibration import CalibratedItem, Calibration, categories_of, described
from .coding import Coding, code
from .covariance import assemble, check_size, inverse
from .design import Design
from .em import Update, em
from .estimate import EXACT, GridEstimate, peak_information, with_priors_if_needed
from .formats import blocks_of, family_of, models_named
from .marginal import MarginalModel
from .parameters import Parameters
from .population import ItemStep, OneFactor
from .quadrature import Grid, Quadrature, points_needed
from .registry import IRT_MODELS, Model
from .rescoring import coded_like
from .starts import StartStats
from .suitability import check_model

_NARROWEST = 0.02  # of ability's SD: a class can be so alike that its estimate would be zero


@dataclass(frozen=True)
class Anchored(OneFactor):
    """Ability is N(mean, sd^2), and both are free."""

    @property
    def values(self) -> Floats:
        return np.array([self.mean, self.sd])

    def at(self, values: Floats) -> Self:
        return replace(self, mean=float(values[0]), sd=max(float(values[1]), _NARROWEST))

    def ways(self, blocks: ItemBlocks, params: Floats) -> Floats:
        """(J, P, 2): the change of item parameters that acts like one of the mean, or of the SD."""
        shift = params @ blocks.carries
        return np.stack([shift, (params * blocks.slopes - self.mean * shift) / self.sd], -1)

    def m_step(self, items: ItemStep) -> tuple[Floats, Floats, Update]:
        """A Newton step that allows for how the free items respond (a Schur complement), and then
        EM's own move of the mean and variance to those of the posteriors."""
        parameters, ways = items.parameters, self.ways(items.blocks, items.params)
        flat = ways.reshape(-1, 2)
        gradient = (items.gradient - parameters.prior_gradient(items.params)).ravel() @ flat
        cross = (items.information - parameters.precision) @ ways
        response = np.stack(
            [parameters.solve(cross[..., k], items.information) for k in (0, 1)], -1
        )
        cross = cross.reshape(-1, 2).T
        information = cross @ (flat - response.reshape(-1, 2)) + np.eye(2)
        change = np.linalg.solve(information, gradient - cross @ items.step.ravel())
        change /= max(2 * np.abs(change).max() / max(self.sd, 0.2), 1)
        step, (mean, sd) = items.step - response @ change, self.values + change
        shift, stretch = self.sd * gradient / items.people
        spread = np.sqrt(np.clip(1 + stretch - shift**2, 0.25, 4))
        target = np.array([mean + sd * np.clip(shift, -1, 1), max(sd * spread, _NARROWEST)])
        if self.sd <= _NARROWEST and gradient[1] < 0:
            gradient[1] = 0
        return step, items.params + step, Update(gradient, change, target, information.diagonal())


def with_calibration(
    r: Responses, calibration: Calibration, model: str | Mapping[Any, str] | None
) -> tuple[Model, Coding, ItemBlocks, Floats]:
    """The calibrated items, and with a `model` the others too, and each one's held parameters."""
    known = calibration.by_name
    items = {name: known[name] for name in as_text(r.items) if name in known and known[name].model}
    named = {} if model is None else models_named(r, model)
    models = dict.fromkeys(as_text(r.items), named) if isinstance(named, Model) else named
    models |= {name: IRT_MODELS[str(item.model)] for name, item in items.items()}
    family, others = family_of(models), ~as_text(r.items).isin(items)
    if model is not None:
        check_model(r, replace(family, fewest_items=1))
    if model is not None and (others & (r.categories.sizes > 1)).any():
        own = code(new := r.take(items=others), family.reads)
        scored = described(new)
        for place, name in enumerate(as_text(own.responses.items)):
            items[name] = replace(scored[name], categories=categories_of(own, place, family))
    left_out = r.items[~as_text(r.items).isin(items)]
    why = "They have no parameters." if model is None else "Everyone has the same score."
    r = r.noting("Items left out of the model", len(left_out), why, left_out)
    coding = coded_like(r, items, family.reads_options)
    used = coding.responses.items
    blocks = ItemBlocks(blocks_of(models, used, coding.design.sizes), coding.design.present)
    return family, coding, blocks, _held(blocks, [items[name] for name in as_text(used)])


def _held(blocks: ItemBlocks, items: list[CalibratedItem]) -> Floats:
    """(J, P): the parameters of the items that have them, and NaN for the others."""
    held = np.zeros((len(items), len(blocks.slopes)))
    for block in blocks.blocks:
        own = [items[j] for j in np.arange(len(items))[block.items]]
        names = {name for item in own for name in item.parameters}
        columns = {name: np.full(block.present.shape, np.nan) for name in names}
        for row, item in enumerate(own):
            for name, values in item.parameters.items():
                columns[name][row, : len(values)] = np.array(values, float)
        if names:
            params = block.curves.from_report(columns)
            held[block.items, block.columns] = np.where(block.curves.free(block.present), params, 0)
    held[[not item.parameters for item in items]] = np.nan
    return held


def as_calibrated(blocks: ItemBlocks, coding: Coding, held: Floats, sd: float) -> GridEstimate:
    """Nothing is estimated: the items and the population are the calibration's."""
    population, none = OneFactor(sd), np.zeros(len(held), bool)
    parameters = Parameters(blocks, coding.scales, False, held=~none)
    return GridEstimate(
        blocks=blocks,
        parameters=parameters,
        params=held,
        population=population,
        unseen=np.zeros(blocks.present.shape, bool),
        trace=(),
        steps=0,
        converged=True,
        runaway=none,
        grid=Grid.even(_points(blocks, coding.design, held, population)).normalised(),
        information=parameters.ridge,
    )


def estimate_anchored(
    blocks: ItemBlocks,
    coding: Coding,
    start: Floats,
    anchors: Mask,
    population: Anchored,
    *,
    weak_priors: bool,
    points: int | None = None,
    progress: Progress = None,
) -> GridEstimate:
    """The `anchors` stay at their values in `start`."""
    design, progress = coding.design, monotone(progress)
    unseen = design.unseen & ~anchors[:, None]

    def maximise(weak_priors: bool) -> GridEstimate:
        parameters = Parameters(blocks, coding.scales, weak_priors, held=anchors)
        at, size, steps = (start, population), 0, 0
        while size < (size := points or _points(blocks, design, *at)):
            quadrature = Quadrature(blocks, design, unseen, size, progress=progress)
            model = MarginalModel(parameters, population, quadrature)
            run = em(model, model.pack(*at), EXACT, progress)
            at, steps = model.unpack(run.values), steps + len(run.trace)
            used = size
            if not run.converged:
                break
        return GridEstimate(
            blocks=blocks,
            parameters=parameters,
            params=np.where(anchors[:, None], start, at[0]),
            population=at[1],
            unseen=unseen,
            trace=run.trace,
            steps=steps,
            converged=run.converged,
            runaway=model.runaway(run.values, EXACT.steepest) & ~anchors,
            grid=Grid.even(used).normalised(),
            information=model.last.information,
        )

    return with_priors_if_needed(maximise, weak_priors)


def starting_values(blocks: ItemBlocks, stats: StartStats, held: Floats, sd: float) -> Floats:
    """The usual ones for the free items, turned to point the anchors' way."""
    start, anchors = blocks.starts(stats)[0], ~np.isnan(held[:, 0])
    agreement = np.vdot((start * blocks.slopes)[anchors], held[anchors])
    start = blocks.rescale(start, 0, np.copysign(1 / sd, agreement))
    parameters = Parameters(blocks, np.zeros(len(held), np.intp), False)
    return np.where(anchors[:, None], held, np.where(parameters.free, start, parameters.fixed))


def _points(blocks: ItemBlocks, design: Design, params: Floats, population: OneFactor) -> int:
    return points_needed(peak_information(blocks, design, params, population), EXACT.fewest_points)


def person_gradients(fitted: GridEstimate, design: Design) -> Iterator[tuple[Floats, Floats]]:
    """Block by block, each person's gradient of their marginal log-likelihood: by the item
    parameters (J, P, people), and by the population's mean and SD (2, people)."""
    p, z = np.exp(fitted.log_probabilities()), fitted.grid.nodes
    by = fitted.blocks.derivatives(fitted.params, fitted.theta, p, slice(None))
    by = np.nan_to_num(by) * design.present[:, None, :, None]
    own = np.array([z, z**2 - 1]) / fitted.population.sd
    for block, chosen in zip(fitted.posteriors(design), design.indicators(), strict=True):
        chosen = chosen if isinstance(chosen, np.ndarray) else chosen.toarray()
        each = (by.reshape(-1, len(z)) @ block.posterior).reshape(*by.shape[:3], -1)
        chosen = chosen.reshape(*design.present.shape, -1)
        yield np.einsum("jpkn,jkn->jpn", each, chosen), own @ block.posterior


def anchored_covariance(fitted: GridEstimate, design: Design) -> tuple[Floats, Floats]:
    """Each item's block (J, P, P) of the inverse cross-product information, and the standard errors
    of the mean and the SD. The anchors count as known."""
    if not fitted.population.free:
        raise Unsuitable("Nothing was estimated from these responses, so there are no errors.")
    check_size(size := fitted.n_parameters)
    index, information = fitted.parameters.index, np.zeros((size, size))
    for by_item, by_population in person_gradients(fitted, design):
        gradients = np.zeros((size + 1, by_item.shape[-1]))
        np.add.at(gradients, index, by_item)
        gradients[-3:-1] = by_population
        information += gradients[:-1] @ gradients[:-1].T
    whole = inverse(information + assemble(fitted.parameters.precision, index, size))
    return whole[index[:, :, None], index[:, None]], np.sqrt(whole.diagonal()[-3:-1])
