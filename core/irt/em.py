"""The one EM loop, with Anderson acceleration. A model supplies its E-step and its M-step.

On a small table a step is mostly Python's overhead, so the loop takes a batch of runs at once, such
as a draw's folds. Each has its own steps and its own end, and none depends on the others.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from ..arrays import Floats, Ints, Mask, Progress

_LONGEST_LEAP = 2.0
_FASTEST_FALL = 0.2
_MEMORY = 8  # steps


@dataclass(frozen=True)
class Control:
    """How finely to work."""

    tolerance: float  # the gain in log-likelihood, per person, that may be left untaken
    dtype: type = np.float64
    fewest_points: int = 61
    steps: int = 500
    steepest: float = 20.0  # a slope beyond this, or an intercept four times it, has run away
    slack: float = 0.0  # the fall in the objective, per person, that a step may cause
    to_predict: bool = False  # nothing but predictions will be asked of the fit
    ahead: bool = False  # judge the gain left after the last leap, by how fast gains are falling
    per_item: float = 0.0  # the gain that each item beyond the number of people may leave

    def for_table(self, people: float, items: int) -> "Control":
        """A tolerance for each person would ask ever more of each item as they grow in number."""
        surplus = self.per_item * (items / people - 1)
        if surplus <= self.tolerance:
            return self
        return replace(self, tolerance=surplus, slack=surplus * (self.dtype is np.float32))


class Update(NamedTuple):
    """An M-step. Each array is laid out like the model's values."""

    gradient: Floats
    step: Floats  # EM's own, which raises the objective if it is taken short enough
    target: Floats  # the values after that step and any parameter expansion
    information: Floats  # roughly, about each value: it puts their steps on one scale

    @classmethod
    def exact(cls, values: Floats, target: Floats, information: Floats) -> "Update":
        """Of an M-step in closed form."""
        return cls(information * (target - values), target - values, target, information)


class Marginal(Protocol):
    """A model with latent variables, whose parameters are one array of values."""

    people: float

    def e_step(self, values: Floats) -> tuple[float, Any]:
        """The objective (log-likelihood plus log prior), and whatever the M-step needs."""

    def m_step(self, values: Floats, expected: Any) -> Update: ...

    def overshot(self, expected: Any) -> None:
        """Told when a move lowered the objective, so that later steps can be shorter."""
        return

    def ran_away(self, values: Floats, steepest: float) -> bool:
        return False


class Batch(Protocol):
    """Like `Marginal`, with a first axis for the runs."""

    people: Floats

    def e_step(self, values: Floats) -> tuple[Floats, Any]: ...

    def m_step(self, values: Floats, expected: Any) -> Update: ...

    def overshot_in(self, runs: Ints, expected: Any) -> None:
        """The runs are numbered as in the whole batch."""

    def ran_away(self, values: Floats, steepest: float) -> Mask: ...

    def only(self, runs: Ints) -> Self:
        """The same model, for those of the whole batch's runs that are still going."""


@dataclass(frozen=True, eq=False)
class Run:
    """Where EM ended. `trace` holds the objective at each accepted step."""

    values: Floats
    trace: tuple[float, ...]
    converged: bool


def em(model: Marginal, values: Floats, control: Control, progress: Progress = None) -> Run:
    """Raise the objective until a further step would gain under the tolerance."""
    return em_each([model], values[None], control, progress)[0]


def em_each(
    models: Sequence[Marginal], values: Floats, control: Control, progress: Progress = None
) -> list[Run]:
    """`em` for each model, from its row of `values`."""
    return em_together(_Each(dict(enumerate(models))), values, control, progress)


def em_together(
    model: Batch, values: Floats, control: Control, progress: Progress = None
) -> list[Run]:
    """A run of `em` from each row of `values`."""
    runs: dict[int, Run] = {}
    going, accelerator = np.arange(len(values)), Anderson(*values.shape)
    objective, expected = model.e_step(values)
    trace, previous = objective[:, None], np.zeros(len(values))
    rounding = 2 * float(np.finfo(control.dtype).eps) * np.abs(objective) + 1e-9
    rounding += control.slack * model.people
    stalled = np.zeros(len(values), bool)
    while True:
        update = model.m_step(values, expected)
        moves = _moves(values, update, accelerator)
        # EM's own step understates the distance left, so the leap must be small as well.
        gain = np.matvec(moves, update.gradient).max(1) / model.people
        left = gain
        if control.ahead and trace.shape[1] > 1:
            left = gain * (gain / np.maximum(previous, 1e-300)).clip(_FASTEST_FALL, 1)
        close, level = (left < control.tolerance) & ~stalled, _level(trace, control, model.people)
        ended = close | level | stalled | model.ran_away(values, control.steepest)
        ended |= trace.shape[1] > control.steps
        stepped, previous = model, gain
        if ended.any():
            for k in np.flatnonzero(ended):
                last = values[k] + moves[k, 0] if close[k] else values[k]
                runs[going[k]] = Run(last, tuple(trace[k].tolist()), bool(close[k] | level[k]))
            if ended.all():
                return [runs[k] for k in range(len(runs))]
            going, values, moves, trace, previous, rounding = (
                each[~ended] for each in (going, values, moves, trace, previous, rounding)
            )
            model = model.only(going)
            accelerator.keep(~ended)
        if progress:
            progress(min(max(float(np.log(previous.max()) / np.log(control.tolerance)), 0), 1))

        move, floor = moves[:, 0], trace[:, -1] - rounding
        objective, found = model.e_step(values + move)
        if (stalled := ~(objective >= floor)).any():
            accelerator.forget(stalled)
            stepped.overshot_in(going[stalled], expected)
            for safer in _safer(moves):
                move = np.where(stalled[:, None], safer, move)
                objective, found = model.e_step(values + move)
                if not (stalled := ~(objective >= floor)).any():
                    break
            else:
                move = np.where(stalled[:, None], 0, move)
                objective, found = model.e_step(values + move)
        values, expected = values + move, found
        trace = np.concatenate([trace, objective[:, None]], 1)


def _moves(values: Floats, update: Update, accelerator: "Anderson") -> Floats:
    """Runs x 3 x values: the accelerated leap, the plain update, and EM's own step."""
    moves = np.empty((len(values), 3, values.shape[1]))
    plain = moves[:, 1] = update.target - values
    leap = accelerator.extrapolate(update.target, plain, np.sqrt(abs(update.information))) - values
    leap = np.where(np.vecdot(update.gradient, leap)[:, None] > 0, leap, plain)  # not to a saddle
    moves[:, 0] = leap / np.maximum(np.abs(leap).max(1, keepdims=True) / _LONGEST_LEAP, 1)
    moves[:, 2] = update.step
    return moves


def _safer(moves: Floats) -> Iterator[Floats]:
    """Ever more cautious moves, to try until one does not lower the objective."""
    if np.abs(moves[:, 0] - moves[:, 1]).max() > 1e-12:
        yield moves[:, 1]
    for halvings in range(12):
        yield moves[:, 2] / 2**halvings


def _level(trace: Floats, control: Control, people: Floats) -> Mask:
    """An approximate gradient need never vanish, so then a level objective ends a run too."""
    if not control.slack or trace.shape[1] <= 8:
        return np.zeros(len(trace), bool)
    return trace[:, -8:].max(1) - trace[:, :-8].max(1) < 8 * control.tolerance * people


class Anderson:
    """Acceleration of fixed-point iterations x -> g(x) (Walker and Ni, 2011), one in each row.

    With steps f = g(x) - x, and the changes dF and dG between the last few steps and targets, the
    next point is g - c dG, where c minimises |weight (f - c dF)|.
    """

    def __init__(self, runs: int, size: int) -> None:
        self._changes = np.zeros((2, runs, _MEMORY, size))  # dF and dG; a row of zeros has no say
        self._last, self._steps = np.zeros((2, runs, size)), 0
        self._fresh = np.ones(runs, bool)

    def extrapolate(self, target: Floats, step: Floats, weight: Floats) -> Floats:
        last, self._last, held = self._last, np.array([step, target]), min(self._steps, _MEMORY)
        if held:
            change = (self._last - last) * ~self._fresh[:, None]
            self._changes[:, :, (self._steps - 1) % _MEMORY] = change
        self._steps, self._fresh[:] = self._steps + 1, False
        if not held:
            return target
        of_steps, of_targets = self._changes[:, :, :held]
        weighted = of_steps * weight[:, None]
        gram = weighted @ weighted.mT
        diagonal = gram.reshape(len(gram), -1)[:, :: held + 1]
        diagonal += 1e-8 * diagonal + 1e-300
        mix = np.linalg.solve(gram, weighted @ (step * weight)[..., None])
        return target - (mix.mT @ of_targets)[:, 0]

    def forget(self, runs: Mask) -> None:
        self._changes[:, runs], self._fresh[runs] = 0, True

    def keep(self, runs: Mask) -> None:
        self._changes, self._last = self._changes[:, runs], self._last[:, runs]
        self._fresh = self._fresh[runs]


class _Each:
    """Separate models as a batch. They share only the loop's own work."""

    def __init__(self, models: Mapping[int, Marginal]) -> None:
        self._models, self.people = models, np.array([m.people for m in models.values()])

    def e_step(self, values: Floats) -> tuple[Floats, dict[int, Any]]:
        found = [m.e_step(own) for m, own in zip(self._models.values(), values, strict=True)]
        objective, expected = zip(*found, strict=True)
        return np.array(objective), dict(zip(self._models, expected, strict=True))

    def m_step(self, values: Floats, expected: dict[int, Any]) -> Update:
        each = zip(self._models.items(), values, strict=True)
        updates = [m.m_step(own, expected[k]) for (k, m), own in each]
        return Update(*np.array(updates).swapaxes(0, 1))

    def overshot_in(self, runs: Ints, expected: dict[int, Any]) -> None:
        for k in runs:
            self._models[k].overshot(expected[k])

    def ran_away(self, values: Floats, steepest: float) -> Mask:
        each = zip(self._models.values(), values, strict=True)
        return np.array([m.ran_away(own, steepest) for m, own in each])

    def only(self, runs: Ints) -> "_Each":
        return _Each({k: self._models[k] for k in runs})
