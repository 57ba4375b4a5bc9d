"""Each model's predictions of the cells that a fold hid."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats, Progress, spans
from ..irt.coding import Coding
from ..irt.design import Design
from ..irt.prediction import HeldOut, Prediction, averaged, regress_on_score
from ..irt.registry import Reads
from ..profiles.latent_class import ProfileFit
from . import baselines
from .folds import Fold
from .rungs import RUNGS
from .settings import Settings
from .subscales import keys_of, scales_of
from .times import TimedScores
from .training import FoldFits, Training, coding_for

_ENTRIES_AT_ONCE = 1 << 22  # folds x people x items x categories, in one batch


def fold_predictors(
    codings: Mapping[Reads, Coding],
    folds: Sequence[Fold],
    settings: Settings,
    progress: Progress = None,
) -> list["FoldPredictor"]:
    entries = max(c.design.present.size * c.design.n_persons for c in codings.values())
    batches = [
        FoldFits([Training(codings, fold) for fold in folds[batch]], settings, progress)
        for batch in spans(len(folds), max(_ENTRIES_AT_ONCE // entries, 1))
    ]
    return [FoldPredictor(fits, k) for fits in batches for k in range(len(fits.folds))]


class FoldPredictor:
    """One fold of a batch. The outcome is the option if the codings have options, else the score.

    Nothing here reads a hidden response: designs are built from the visible cells only.
    """

    def __init__(self, fits: FoldFits, number: int) -> None:
        self._fits, self._number, self._training = fits, number, fits.folds[number]
        self.codings, self.fold, self.settings = fits.codings, self._training.fold, fits.settings
        self._designs, self._rest = self._training.designs, self._training.rest
        self._keyless = self.codings["ordered"].responses.kind == "nominal"
        self._of_key: dict[HeldOut, Prediction] = {}
        self._wrong_shares: dict[HeldOut, Floats] = {}
        self._regressions: dict[str, tuple[Any, Callable[[Floats, HeldOut], Floats]]] = {}

    def predict(self, name: str, hidden: HeldOut) -> Prediction:
        if name == "profile":
            return self._by_profile(hidden)
        if name == "bands":
            key = self._of_key.pop(hidden, None) or self._by_model("2pl", hidden)
            return self._with_options(key, self._band_shares(hidden))
        found = (self._by_model if RUNGS[name].curves else self._by_score)(name, hidden)
        if "options" not in self.codings or coding_for(name) == "options" or self._keyless:
            return found
        if hidden not in self._wrong_shares:
            shares = baselines.shares(self._designs["options"], first=1)
            self._wrong_shares[hidden] = hidden.of_items(shares)
        return self._with_options(found, self._wrong_shares[hidden])

    def record(self, name: str) -> tuple[int, bool, bool]:
        """One fit, whether it failed to converge, and whether it needed priors it was not given."""
        if RUNGS[name].curves:
            fitted = self._fits.of(name)[self._number]
            return 1, not fitted.converged, self.settings.study and fitted.weak_priors
        return 1, name == "profile" and not self._profile.converged, False

    @property
    def unseen(self) -> int:
        """How many of the outcome's categories occur only in hidden cells."""
        return int(self._designs.get("options", self._designs["ordered"]).unseen.sum())

    def _by_model(self, name: str, hidden: HeldOut) -> Prediction:
        reads, at_eap = coding_for(name), self.settings.predict == "eap"
        fitted = self._fits.of(name)[self._number]
        found = fitted.predict(self._visible(reads, hidden), hidden, at_eap)
        if reads == "scales":
            return replace(found, p=self._on_own_categories(found.p, hidden))
        if name == "2pl" and "bands" in self.settings.models:
            self._of_key[hidden] = found
        return found

    def _by_score(self, name: str, hidden: HeldOut) -> Prediction:
        visible = self._visible("ordered", hidden)
        ability = self._rest.of_people(visible)
        if name == "means":
            return Prediction(hidden.of_items(baselines.shares(self._rest.training)), ability)
        if name not in self._regressions:
            sums: Any = self._subscales() if RUNGS[name].several_traits else self._rest
            if RUNGS[name].timed:
                sums = TimedScores(sums, self.codings["ordered"].responses, self.fold.training)
            regression = regress_on_score(sums.training, sums.of_training_cells())
            self._regressions[name] = sums, regression
        sums, regression = self._regressions[name]
        return Prediction(regression(sums.of_hidden_cells(visible, hidden), hidden), ability)

    def _subscales(self) -> baselines.RestScores | baselines.SubscaleScores:
        if not (scales := scales_of(r := self._training.responses)):
            return self._rest
        keys = keys_of(r, scales, self.codings["ordered"].responses.items)
        return baselines.SubscaleScores(self._designs["ordered"], keys)

    def _by_profile(self, hidden: HeldOut) -> Prediction:
        visible = self._visible("options", hidden)
        posterior = self._profile.posterior.T
        if hidden.visible is not None:
            posterior = self._profile.score(baselines.option_columns(visible)).T
        posterior = posterior.astype(np.float32)
        table = np.zeros((*visible.present.shape, len(posterior)))
        table[visible.present] = self._profile.probabilities.T
        level = -np.arange(len(posterior)) @ posterior
        return Prediction(averaged(table, posterior, visible, hidden), level)

    def _band_shares(self, hidden: HeldOut) -> Floats:
        score = self._rest.of_people(self._visible("ordered", hidden))
        rest = self._rest.of_training_cells()
        return baselines.shares_by_band(self._designs["options"], rest, hidden, score)

    @staticmethod
    def _with_options(found: Prediction, wrong_shares: Floats) -> Prediction:
        p = np.empty((1 + len(wrong_shares), found.p.shape[1]), np.float32)
        p[0] = found.p[1]
        np.multiply(found.p[0], wrong_shares, out=p[1:])
        return Prediction(p, found.ability)

    def _on_own_categories(self, p: Floats, hidden: HeldOut) -> Floats:
        """A rating scale also predicts categories that an item never uses; leave those out."""
        own, scale = self.codings["ordered"], self.codings["scales"]
        if own.design is scale.design:
            return p
        place = (own.labels[:, :, None] == scale.labels[:, None]).argmax(-1)
        p = np.take_along_axis(p, place.T.take(hidden.item, 1), 0)
        p *= own.design.present.T.take(hidden.item, 1)
        return p / p.sum(0)

    def _visible(self, reads: Reads, hidden: HeldOut) -> Design:
        if hidden.visible is None:
            return self._designs[reads]
        return self.codings[reads].design.only(hidden.visible)

    @property
    def _profile(self) -> ProfileFit:
        return self._fits.profiles[self._number]
