"""Several fits of one model on one factor, such as a draw's folds, as batches of EM runs."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats, Ints, Mask, Progress
from .em import Control, Run, Update, em_together
from .marginal import Expectation, MarginalModel
from .parameters import Parameters
from .population import OneFactor
from .quadrature import Quadrature, SumsByRun

_ENTRIES_AT_ONCE = 1 << 16  # of the runs' curves: with more, the cache matters more than overhead


@dataclass(frozen=True, eq=False)
class Start:
    quadrature: Quadrature
    params: Floats
    population: OneFactor
    steps: int = 0  # taken so far


@dataclass(frozen=True, eq=False, kw_only=True)
class Found(Start):
    run: Run
    runaway: Mask
    information: Floats  # the last M-step's


def maximise_each(
    parameters: Parameters, starts: Sequence[Start], control: Control, progress: Progress = None
) -> list[Found]:
    """EM from each start. Those with the same grid go together, which changes no result."""
    alike, found, design = defaultdict(list), {}, starts[0].quadrature.design
    control = control.for_table(design.people, design.n_items)
    for k, start in enumerate(starts):
        grid = start.quadrature
        room = max(_ENTRIES_AT_ONCE // (grid.blocks.present.size * grid.points), 1)
        key = grid.points, grid.interpolates, start.population.counterweight
        alike[k if grid.in_logits else (key, k // room)].append(k)
    for members in alike.values():
        model = _Runs(parameters, [starts[k] for k in members])
        values = np.array([model.pack(starts[k].params, starts[k].population) for k in members])
        runs = em_together(model, values, control, progress)
        runaway = model.runaway(np.array([run.values for run in runs]), control.steepest)
        for row, (k, run) in enumerate(zip(members, runs, strict=True)):
            found[k] = Found(
                starts[k].quadrature,
                *model.unpack(run.values),
                steps=starts[k].steps + len(run.trace),
                run=run,
                runaway=runaway[row],
                information=model.information[row],
            )
    return [found[k] for k in range(len(starts))]


class _Quadratures:
    def __init__(self, each: Sequence[Quadrature]) -> None:
        self.each, self.blocks = each, each[0].blocks
        self.people = np.array([one.people for one in each])
        self._designs, self._unseen = [q.design for q in each], np.array([q.unseen for q in each])
        self._sums: SumsByRun = {}
        self._tried: Floats | float = np.nan

    def turn_to(self, values: Floats) -> None:
        """When one run must try a shorter step, the others' sums over people still hold."""
        same, self._tried = (values == self._tried).all(1), values
        self._sums = {run: sums for run, sums in self._sums.items() if same[run]}

    def expect(self, params: Floats, population: OneFactor) -> Expectation:
        return self.each[0].expect_in(self._designs, self._unseen, params, population, self._sums)


class _Runs(MarginalModel[OneFactor]):
    """Copies for fewer runs share the whole batch's `information` and dampings."""

    integrator: _Quadratures

    def __init__(self, parameters: Parameters, starts: Sequence[Start]) -> None:
        self._quadratures = [start.quadrature for start in starts]
        super().__init__(parameters, starts[0].population, _Quadratures(self._quadratures))
        self._runs: Ints = np.arange(len(starts))
        self._dampings = self.damping
        self.information = np.empty((len(starts), *parameters.precision.shape))

    def only(self, runs: Ints) -> Self:
        fewer = copy(self)
        fewer.integrator = _Quadratures([self._quadratures[k] for k in runs])
        fewer._runs, fewer.people = runs, fewer.integrator.people
        return fewer

    def e_step(self, values: Floats) -> tuple[Floats, Expectation]:
        self.integrator.turn_to(values)
        return super().e_step(values)

    def m_step(self, values: Floats, expected: Expectation) -> Update:
        self.damping = self._dampings[self._runs]
        update = super().m_step(values, expected)
        self.information[self._runs] = self.last.information
        return update

    def overshot_in(self, runs: Ints, expected: Expectation) -> None:
        self.overshot(expected)
        self._dampings[runs] = self.damping[self._runs.searchsorted(runs)]
