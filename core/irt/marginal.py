"""An item response model as EM sees it: item blocks, parameters, a population and an integrator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, cast

import numpy as np

from ..arrays import Floats, Mask, PerRun
from .blocks import ItemBlocks
from .em import Update
from .parameters import Parameters
from .population import ItemStep, OneFactor, SeveralFactors

Population = TypeVar("Population", bound=OneFactor | SeveralFactors)


@dataclass(frozen=True, eq=False)
class Expectation:
    """An E-step. `by_item` is each item's expected log-likelihood at other parameters."""

    log_likelihood: PerRun
    gradient_and_information: Callable[[], tuple[Floats, Floats]]  # (J, P) and (J, P, P)
    by_item: Callable[[Floats], Floats] | None = None
    people: Any = None  # what the population's own M-step needs, if anything


class Integrator(Protocol):
    """A way to average over each person's ability."""

    @property
    def blocks(self) -> ItemBlocks: ...

    @property
    def people(self) -> PerRun: ...

    def expect(self, params: Floats, population: Any) -> Expectation: ...


class MarginalModel(Generic[Population]):
    """Its values are the item parameters (J, P), flattened, and then the population's. In a batch,
    every array has a first axis for the runs."""

    def __init__(self, parameters: Parameters, population: Population, integrator: Integrator):
        self.parameters, self.population, self.integrator = parameters, population, integrator
        self.blocks, self.people = integrator.blocks, integrator.people
        self.damping: Floats = np.ones((*np.shape(self.people), len(parameters.free), 1, 1))
        self.last: ItemStep

    def pack(self, params: Floats, population: Population) -> Floats:
        return _joined(params, population.values)

    def unpack(self, values: Floats) -> tuple[Floats, Population]:
        free = self.parameters.free
        population = cast(Population, self.population.at(values[..., free.size :]))
        return values[..., : free.size].reshape(values.shape[:-1] + free.shape), population

    def e_step(self, values: Floats) -> tuple[PerRun, Expectation]:
        params, population = self.unpack(values)
        expected = self.integrator.expect(params, population)
        log_prior = self.parameters.log_prior(params).sum(-1) + population.log_prior
        return expected.log_likelihood + log_prior, expected

    def m_step(self, values: Floats, expected: Expectation) -> Update:
        """One Fisher-scoring step for the items, and then the population's."""
        (params, population), parameters = self.unpack(values), self.parameters
        gradient, information = expected.gradient_and_information()
        gradient += parameters.prior_gradient(params)
        information += parameters.precision
        step = parameters.newton_step(gradient, information * self.damping)
        self.last = ItemStep(
            self.blocks,
            parameters,
            self.people,
            params,
            gradient,
            information,
            step,
            expected.people,
        )
        step, target, own = population.m_step(self.last)
        by_item = np.array([gradient, step, target, information.diagonal(0, -2, -1)])
        return Update(*_joined(by_item, np.array(own)))

    def overshot(self, expected: Expectation) -> None:
        """Shorten the steps of items that overshot. Expected information can be far under the real
        curvature, as it is for a rare option or an item that the model fits badly."""
        if expected.by_item is None or self.parameters.tied:
            return
        last = self.last
        before, after = (
            expected.by_item(params) + self.parameters.log_prior(params)
            for params in (last.params, last.params + last.step)
        )
        promised = (last.gradient * last.step).sum(-1)
        over = ((after - before < 0.15 * promised) & (promised > 1e-9))[..., None, None]
        self.damping = np.where(over, 2 * self.damping, np.maximum(0.9 * self.damping, 1))

    def runaway(self, values: Floats, steepest: float) -> Mask:
        """Items with a slope beyond `steepest` per SD of ability, or an intercept four times it."""
        params, population = self.unpack(values)
        scale = np.where(self.blocks.slopes, np.asarray(population.sd)[..., None, None], 0.25)
        return np.asarray((np.abs(params * scale) > steepest).any(-1))

    def ran_away(self, values: Floats, steepest: float) -> PerRun:
        return self.runaway(values, steepest).any(-1)


def _joined(by_item: Floats, own: Floats) -> Floats:
    return np.concatenate([by_item.reshape(*by_item.shape[:-2], -1), own], -1)
