"""A fitted model, and all that other code may ask of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Progress
from ..blas import one_blas_thread
from ..errors import DataError, Unsuitable
from ..ledger import Ledger
from ..prepare.columns import as_text
from ..responses import Responses
from . import anchoring
from .calibration import Calibration, calibration_of
from .coding import Coding
from .covariance import covariance
from .design import Design
from .drift import drift_table
from .estimate import GridEstimate
from .factors.covariance import factor_covariance
from .factors.estimate import FactorEstimate, standardised
from .groups.people import EVERYONE
from .groups.reported import Reported, plausible_values
from .item_table import by_item, flat_items, item_table
from .registry import Model
from .warm import warm_estimates

_MOST_DRAWS = 100


@dataclass(frozen=True, eq=False)
class StandardErrors:
    items: pd.DataFrame  # the fit's item table, with an `_se` column after each parameter
    latent_variance_se: float  # NaN where the variance is fixed at one
    factor_correlations: pd.DataFrame  # their SEs; zero where a correlation is fixed
    ledger: Ledger


@dataclass(frozen=True, eq=False)
class Fit:
    """A model fitted by marginal maximum likelihood.

    `items` has a row per item, threshold or option. `scores` has id, theta (the EAP) and se; with
    several `factors`, theta_NAME and se_NAME for each, and `marginal_reliability` is then missing
    (see `reliabilities`). `trace` is the log-likelihood plus log prior at each accepted step.
    """

    model: str
    factors: tuple[str, ...]
    log_likelihood: float
    converged: bool
    steps: int
    points: int
    weak_priors: bool
    n_parameters: int
    n_persons: int
    latent_variance: float
    items: pd.DataFrame = field(repr=False)
    scores: pd.DataFrame = field(repr=False)
    trace: tuple[float, ...] = field(repr=False)
    ledger: Ledger = field(repr=False)
    _reliabilities: Floats = field(repr=False)
    _traits: Model = field(repr=False)
    _table: Responses = field(repr=False)
    _coding: Coding = field(repr=False)
    _estimate: GridEstimate | FactorEstimate = field(repr=False)
    _anchors: Calibration | None = field(default=None, repr=False)

    _shown = ("model", "log_likelihood", "converged", "parameters", "reliabilities", "ledger")

    @property
    def traits(self) -> Model:
        return self._traits

    @property
    def table(self) -> Responses:
        """The responses that were given, with any calibration's keys and reversals."""
        return self._table

    @cached_property
    def calibration(self) -> Calibration:
        """What it takes to score other people. With anchors it is on their scale."""
        if self._table.kind == "nominal":
            raise Unsuitable("A calibration needs a key, and this table has none.")
        return calibration_of(self._table, self._coding, self._one_factor(), self._anchors)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """group, n, mean, sd and mean_se of ability. With groups, also the mean's 95% interval
        (low, high) and sd_se, all in SDs of the first group and with any predictors at zero."""
        fitted, mean_se = self._one_factor(), np.nan
        if isinstance(fitted, Reported):
            with one_blas_thread():
                return fitted.groups
        if isinstance(fitted.population, anchoring.Anchored):
            mean_se = anchoring.anchored_covariance(fitted, self.design)[1][0]
        row = (EVERYONE, self.n_persons, fitted.population.mean, self.sd, mean_se)
        return pd.DataFrame([row], columns=["group", "n", "mean", "sd", "mean_se"])

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """term, estimate, se, low, high and p: the regression of ability, in its residual SDs."""
        if not isinstance(self._estimate, Reported):
            return pd.DataFrame(columns=["term", "estimate", "se", "low", "high", "p"])
        with one_blas_thread():
            return self._estimate.coefficients

    def plausible_values(self, draws: int = 5, seed: int = 0) -> pd.DataFrame:
        """id, pv1, pv2, ...: draws from each person's posterior, given the fit's covariates."""
        if not 1 <= draws <= _MOST_DRAWS:
            raise DataError(f"draws is from 1 to {_MOST_DRAWS}, not {draws:,}.")
        with one_blas_thread():
            drawn = plausible_values(self._one_factor(), self.design, draws, seed)
        self.design.forget_indicators()
        columns = [f"pv{k + 1}" for k in range(draws)]
        return self.scores[["id"]].join(pd.DataFrame(drawn, columns=columns))

    def drift(self, progress: Progress = None) -> pd.DataFrame:
        """A row for each anchor: people, shift, gap, chi_square, df, p, p_holm and drifted.

        `shift` is the mean rise of its expected score since the calibration, as a share of its
        range, and `gap` the root mean square. It has drifted if the gap is 0.04 or more and a score
        test rejects it, with Holm's correction and allowing for the calibration's own error.
        """
        fitted = self._one_factor()
        if not (self._anchors and isinstance(fitted.population, anchoring.Anchored)):
            raise Unsuitable("Drift is of anchors: fit with `anchors=`.")
        then = [self._anchors.by_name.get(name) for name in as_text(self.responses.items)]
        people = np.array([item.people if item else 0 for item in then])
        with one_blas_thread():
            return drift_table(fitted, self._coding, people, progress)

    def warm_scores(self, progress: Progress = None) -> pd.DataFrame:
        """`scores` with Warm's weighted likelihood estimates, which are not shrunk to the mean."""
        if self.traits.peaked:
            raise Unsuitable("Under a single-peaked model only the EAP places everyone.")
        with one_blas_thread():
            theta, se = warm_estimates(self._one_factor(), self.design, progress)
        return scores_by_id(self._table, self.responses, self.factors, theta[:, None], se[:, None])

    @property
    def parameters(self) -> pd.DataFrame:
        """`items` with one row an item."""
        return by_item(self.items)

    @cached_property
    def loadings(self) -> pd.DataFrame:
        """Items x factors: the slopes standardised, as a / sqrt(1.702^2 + a' Phi a)."""
        if self.traits.peaked or self.traits.reads_options:
            raise Unsuitable(f"The {self.traits.label} model has no loadings: see its slopes.")
        slopes = self._estimate.params[:, : len(self.factors)] * self._estimate.population.sd
        if (blocks := self._estimate.blocks).mixed:
            slopes = blocks.first_slopes(self._estimate.params)[:, None] * self.sd
        loadings = standardised(slopes, self._estimate.population.correlations)
        return pd.DataFrame(loadings, self.responses.items.rename("item"), self.factors)

    @cached_property
    def factor_correlations(self) -> pd.DataFrame:
        names = pd.Index(self.factors, name="factor")
        return pd.DataFrame(self._estimate.population.correlations, names, self.factors)

    @property
    def reliabilities(self) -> pd.Series:
        return pd.Series(self._reliabilities, self.factors)

    @property
    def marginal_reliability(self) -> float:
        return float(self._reliabilities.item()) if len(self.factors) == 1 else np.nan

    @property
    def responses(self) -> Responses:
        """The responses that were fitted: constant items are left out."""
        return self._coding.responses

    @property
    def design(self) -> Design:
        """The same cells, with each item's categories numbered from zero."""
        return self._coding.design

    @property
    def labels(self) -> np.ndarray:
        """Items x categories: the table's own scores, or its options with the key first."""
        return self._coding.labels

    @property
    def sd(self) -> float:
        """The SD of ability: in logits where the slope is common, else one."""
        return self._one_factor().population.sd

    @property
    def abilities(self) -> Floats:
        """The EAPs of the people in `responses`."""
        self._one_factor()
        return self.scores["theta"].to_numpy()[: self.n_persons]

    @property
    def quadrature(self) -> tuple[Floats, Floats]:
        """The abilities that the fit integrates over, and the population's share at each."""
        return self._one_factor().theta, self._one_factor().grid.weights

    @property
    def own_parameters(self) -> Ints:
        """How many free parameters each item has to itself."""
        parameters = self._estimate.parameters
        return (parameters.free & (parameters.ties < 0)).sum(1)

    @property
    def aic(self) -> float:
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return float(np.log(self.n_persons) * self.n_parameters - 2 * self.log_likelihood)

    def position(self, item: object) -> int:
        if item not in self.responses.items:
            raise DataError(f"{item} is not among the items of this fit.")
        return int(self.responses.items.get_loc(item))

    def probabilities(self, theta: Floats, item: object = None) -> Floats:
        """Items x categories x abilities, laid out like `labels`; or one item's part of that.

        `theta` is on the scale of `scores`: one row for all items, or a row per item.
        """
        fitted, theta = self._one_factor(), self._abilities_given(theta)
        if item is None:
            return np.exp(fitted.blocks.log_probabilities(fitted.params, theta))
        if fitted.blocks.mixed:
            return self.probabilities(theta)[self.position(item)]
        row, curves = [self.position(item)], fitted.blocks.blocks[0].curves
        return np.exp(
            curves.log_probabilities(fitted.params[row], self.design.present[row], theta)
        )[0]

    def derivatives(self) -> tuple[Floats, Ints]:
        """Of the probabilities at `quadrature` by the parameters (items x slots x categories x
        points), and which of the `n_parameters` each slot holds, or -1."""
        if isinstance(fitted := self._one_factor(), Reported):
            raise Unsuitable("This needs a fit without groups, predictors or weights.")
        p, index = np.exp(fitted.log_probabilities()), fitted.parameters.index
        by = fitted.blocks.derivatives(fitted.params, fitted.theta, p, slice(None))
        if isinstance(population := fitted.population, anchoring.Anchored):
            ways = population.ways(fitted.blocks, fitted.params)
        else:  # a free SD acts as a factor on every slope
            ways = (fitted.params * fitted.blocks.slopes)[..., None][..., : int(population.free)]
        by = np.concatenate([by, np.einsum("jpw,jpkq->jwkq", ways, by)], 1)
        last = np.arange(self.n_parameters - ways.shape[-1], self.n_parameters)
        index = np.hstack([index, np.tile(last, (len(index), 1))])
        return by * (p * self.design.present[..., None])[:, None], index

    def posteriors(self, design: Design) -> Iterator[Floats]:
        """For each of the design's blocks of people: points of `quadrature` x people."""
        return (block.posterior for block in self._one_factor().posteriors(design))

    def information(self, theta: Floats) -> Floats:
        """Items x abilities: Fisher information."""
        fitted = self._one_factor()
        return fitted.blocks.item_information(fitted.params, self._abilities_given(theta))

    def standard_errors(self, progress: Progress = None) -> StandardErrors:
        """From the observed marginal information, with any priors' curvature included."""
        fitted, sd_se = self._estimate, np.nan
        correlation_se: Floats = np.zeros((1, 1))
        with one_blas_thread():
            if isinstance(fitted, FactorEstimate):
                blocks, correlation_se = factor_covariance(fitted, self.design, progress)
            elif isinstance(fitted, Reported):
                blocks, sd_se = fitted.item_covariance()
            elif fitted.parameters.held.any():
                blocks, (_, sd_se) = anchoring.anchored_covariance(fitted, self.design)
            else:
                blocks, sd_se = covariance(fitted, self.design, progress)
        self.design.forget_indicators()
        flat = flat_items(fitted, blocks) | withheld(self)
        ledger = Ledger().add(
            "Parameters without a standard error",
            self.n_parameters * int(np.isnan(blocks).any()),
            "The information matrix is singular: these data do not pin the model down.",
        )
        return StandardErrors(
            item_table(fitted, self._coding, flat, blocks),
            2 * fitted.population.sd * sd_se,
            pd.DataFrame(correlation_se, self.factors, self.factors),
            ledger,
        )

    def _abilities_given(self, theta: Floats) -> Floats:
        if not theta.size or theta.shape[:-1] not in [(), (self.design.n_items,)]:
            raise DataError("theta lists one or more abilities, or has such a list for each item.")
        return np.atleast_1d(np.asarray(theta, float))

    def _one_factor(self) -> GridEstimate:
        if isinstance(self._estimate, FactorEstimate):
            raise Unsuitable(
                f"This needs a model with one factor, and this fit has {len(self.factors)}. "
                "Fit each scale by itself."
            )
        return self._estimate


def withheld(result: Fit) -> np.ndarray:
    """Which items have no position in its table."""
    return result.responses.items.isin(result.items["item"][result.items["note"] != ""])


def scores_by_id(
    r: Responses, used: Responses, names: tuple[str, ...], theta: Floats, se: Floats
) -> pd.DataFrame:
    """People with nothing to go on come last, with no score."""
    ids = used.persons
    if used.n_persons < r.n_persons:
        ids = ids.append(r.persons.difference(ids, sort=False))
    if len(r.unanswered):
        ids = ids.append(r.unanswered)
    columns, none = {"id": ids}, np.full(len(ids) - len(theta), np.nan)
    for name, mean, sd in zip(names, theta.T, se.T, strict=True):
        end = f"_{name}" * (len(names) > 1)
        columns |= {f"theta{end}": np.append(mean, none), f"se{end}": np.append(sd, none)}
    return pd.DataFrame(columns, copy=False)
