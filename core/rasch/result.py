"""What `measures` returns."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from ..errors import DataError, listed
from ..ledger import Ledger
from ..responses import position
from .agreement import Agreement
from .estimation import FacetFit
from .jml import score_probabilities, step_intercepts
from .residuals import bias_table, rating_table, unexpected_ratings

Sd = Literal["population", "sample"]


@dataclass(frozen=True, eq=False)
class Measures:
    """Many-facet Rasch measures, in logits.

    facets      per facet ("person", "item", "rater", ...), indexed by label: count,
                observed_average, fair_average, measure, se, real_se, infit, infit_z, outfit,
                outfit_z, status, and group if the facet falls into groups that nothing links;
                with anchors, also anchored, displacement and drifted
    separation  facet, extremes, error, sd; n, mean, observed_sd, rmse, true_sd, separation, strata,
                reliability
    chi_square  facet, extremes; chi_square, df, p
    thresholds  item (if the items' thresholds differ), resp; count, threshold, disordered
    agreement   None unless two raters ever rate the same thing
    penalised   the likelihood had no finite maximum, so a weak prior was added
    """

    model: Literal["dichotomous", "rsm", "pcm"]
    facets: dict[str, pd.DataFrame]
    separation: pd.DataFrame
    chi_square: pd.DataFrame
    thresholds: pd.DataFrame
    agreement: Agreement | None
    log_likelihood: float
    iterations: int
    converged: bool
    penalised: bool
    ledger: Ledger
    _fit: FacetFit = field(repr=False)

    @property
    def connected(self) -> bool:
        """Whether the design puts all the measures on one scale."""
        return not any("group" in table for table in self.facets.values())

    def groups(self) -> pd.DataFrame:
        """The groups that nothing links: facet, group, n, and the first of its elements."""
        rows = [
            (facet, group, len(labels), listed(labels, most=10))
            for facet, table in self.facets.items()
            if "group" in table
            for group, labels in table.groupby("group").groups.items()
        ]
        return pd.DataFrame(rows, columns=["facet", "group", "n", "elements"])

    def bias(self, facet: str = "rater", other: str = "item") -> pd.DataFrame:
        """Each pair of elements that meet, the clearest bias first. Positive is harsher.

        count, difference (observed less expected, a rating), bias (logits), se, z, p, p_holm, and
        biased: 0.5 logits or more, with a Holm-adjusted p under 0.05.
        """
        if len({facet, other} & (offered := self.facets.keys() - {"person"})) < 2:
            raise DataError(f"Bias takes two facets; this table has {listed(sorted(offered))}.")
        return bias_table(self._fit, facet, other)

    def unexpected(self, least: float = 3.0) -> pd.DataFrame:
        """Up to 1,000 responses whose standardised residual z is this large, the largest first."""
        return unexpected_ratings(self._fit, least)

    def answers(self, person: object) -> pd.DataFrame:
        """One person's ratings, each beside what was expected."""
        place = position(self.facets["person"].index, person)
        return rating_table(self._fit, np.arange(*self._fit.design.starts[place : place + 2]))

    def summary(self, extremes: bool = False, sd: Sd = "population") -> pd.DataFrame:
        """A row per facet, with each statistic's Real and Model value side by side."""
        rows = self.separation.set_index("facet")
        rows = rows[(rows["extremes"] == extremes) & (rows["sd"] == sd)]
        by_error = {error: rows[rows["error"] == error] for error in ("real", "model")}
        ranges = {
            f"{statistic}_{error}": table[statistic]
            for statistic in ("rmse", "true_sd", "separation", "strata", "reliability")
            for error, table in by_error.items()
        }
        test = self.chi_square[self.chi_square["extremes"] == extremes].set_index("facet")
        described = by_error["model"][["n", "mean", "observed_sd"]]
        return described.assign(**ranges).join(test.drop(columns="extremes"))

    def scale(self, item: object = None) -> pd.DataFrame:
        """The rows of `thresholds` that apply to an item; by default the first that has any."""
        if "item" not in self.thresholds:
            return self.thresholds
        items = self.thresholds["item"]
        rows = self.thresholds[items == (items.iloc[0] if item is None else item)]
        if rows.empty:
            raise DataError(f"No thresholds were estimated for an item called {item}.")
        return rows

    def category_curves(self, item: object = None, points: int = 121) -> pd.DataFrame:
        """location, resp, probability; location is the person's measure less all the others."""
        scale = self.scale(item)
        steps = scale["threshold"].to_numpy()[1:, None]
        location = np.linspace(-1, 1, points) * (np.abs(steps).max() + 3)
        intercepts = step_intercepts(steps, np.ones(steps.shape, bool))
        probability = score_probabilities(location, intercepts, np.zeros(points, np.intp))[0]
        curves = pd.DataFrame(probability.T, pd.Index(location, name="location"), scale["resp"])
        return curves.unstack().swaplevel().reset_index(name="probability")
