"""The result of a comparison: draws averaged, with their uncertainty and a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..irt.summary import RAN_AWAY
from ..ledger import Ledger
from .draw import Draw, ability_model
from .scoring import VIEWS
from .settings import Settings
from .verdict import Verdict, heeding_the_score, verdict


@dataclass(frozen=True, eq=False)
class Comparison:
    """Held-out gains of each model over each other, as means over the draws.

    Outcomes are `score` (right or wrong), `option` (omega-c over options or categories) and
    `wrong` (omega-c over wrong options). `se` is the SD over draws / sqrt(draws); `se_people`
    also covers the sampling of people. Log-likelihoods and bits are per held-out response, so
    score + wrong = option.

    pairs           every ordered pair: imv, se, se_people, bits, bits_se, folds_won, folds
    verdicts        per outcome, the fields of `Verdict`
    by_ability      `pairs` within thirds and deciles of `ability_model`'s abilities
    calibration     predicted against observed, in bins
    fits            per model, how many fits there were, did not converge, or needed priors
    """

    models: tuple[str, ...]
    preset: str | None
    holdout: str
    predict: str
    block: str
    draws: int
    folds: int
    seed: int
    persons: float
    items: int
    correct: float
    outcome: str
    ability_model: str
    pairs: pd.DataFrame = field(repr=False)
    verdicts: pd.DataFrame = field(repr=False)
    log_likelihood: pd.DataFrame = field(repr=False)
    by_ability: pd.DataFrame = field(repr=False)
    by_item: pd.DataFrame = field(repr=False)
    calibration: pd.DataFrame = field(repr=False)
    fits: pd.DataFrame = field(repr=False)
    ledger: Ledger = field(repr=False)
    planned: int = 0  # draws, once it is finished
    people: float = 0  # in all the draws together
    people_differ: bool = False  # by an F test of their mean responses
    group_by: str = ""  # the covariate of any rungs with groups

    @property
    def verdict(self) -> Verdict:
        """On the leading `outcome`."""
        return Verdict(*self.verdicts.set_index("outcome").loc[self.outcome])

    _shown = ("models", "draws", "folds", "imv", "verdicts", "log_likelihood", "fits", "ledger")

    @property
    def imv(self) -> pd.DataFrame:
        """A row per outcome and pair of models, with the earlier model as baseline."""
        place = {name: k for k, name in enumerate(self.models)}
        forward = self.pairs["baseline"].map(place) < self.pairs["model"].map(place)
        columns = ["outcome", "baseline", "model", "imv", "se", "se_people"]
        return self.pairs.loc[forward, columns].reset_index(drop=True)


def summarise(draws: Sequence[Draw], settings: Settings, among: int, differ: bool) -> Comparison:
    """The draws were taken from `among` people, who may clearly `differ`."""
    models, outcomes = settings.models, tuple(draws[0].scores)

    def gather(part: str) -> Floats:
        """Draws x outcomes x whatever shape the part has."""
        return np.array([[getattr(d.scores[o], part) for o in outcomes] for d in draws])

    gain, se, se_people = _spread(gather("imv"))
    log_likelihood = gather("log_likelihood")
    bits, _, bits_se = _spread(_differences(log_likelihood) / np.log(2))
    fold_gains = _differences(np.hstack([[d.scores[o].by_fold for o in outcomes] for d in draws]))
    figures = {"imv": gain, "se": se, "se_people": se_people, "bits": bits}
    overall = {name: figure[:, 0] for name, figure in figures.items()} | {
        "bits_se": bits_se[:, 0],
        "folds_won": (fold_gains > 1e-9).sum(1),
        "folds": np.full(gain[:, 0].shape, fold_gains.shape[1]),
    }
    groups, group = zip(*VIEWS[1:], strict=True)
    by_ability = {name: figure[:, 1:].swapaxes(0, 1) for name, figure in figures.items()}
    fits = np.sum([draw.fits for draw in draws], 0)
    persons = float(np.mean([draw.persons for draw in draws]))
    share = min(settings.persons / among, 1)
    people = persons * (1 - (1 - share) ** len(draws)) / share
    verdicts = {
        outcome: verdict(models, gain[k, 0], se_people[k, 0], people, differ)
        for k, outcome in enumerate(outcomes)
    }
    if "wrong" in outcomes:
        verdicts["option"] = heeding_the_score(verdicts["option"], verdicts["score"])
    return Comparison(
        models=models,
        preset=settings.preset,
        holdout=settings.holdout,
        group_by=settings.group_by,
        predict=settings.predict,
        block=settings.block or "whole",
        draws=len(draws),
        folds=settings.folds,
        seed=settings.seed,
        persons=persons,
        items=len(draws[0].items),
        correct=float(np.mean([draw.correct for draw in draws])),
        outcome="option" if "option" in outcomes else outcomes[0],
        ability_model=ability_model(models),
        pairs=_tidy({}, outcomes, models, overall),
        verdicts=pd.DataFrame(
            [(outcome, *found) for outcome, found in verdicts.items()],
            columns=["outcome", *Verdict._fields],
        ),
        log_likelihood=pd.DataFrame(
            {
                "outcome": np.repeat(outcomes, len(models)),
                "model": np.tile(models, len(outcomes)),
                "log_likelihood": log_likelihood[:, :, 0, 0].mean(0).ravel(),
            }
        ),
        by_ability=_tidy(
            {"groups": pd.Index(groups), "group": pd.Index(group)}, outcomes, models, by_ability
        ),
        by_item=_by_item(draws, outcomes, models),
        calibration=_calibration(draws, models),
        fits=pd.DataFrame({"model": models} | dict(zip(_FIT_COLUMNS, fits.T, strict=True))),
        ledger=_ledger(draws, fits, models),
        planned=settings.draws,
        people=people,
        people_differ=differ,
    )


_FIT_COLUMNS = ("fits", "not_converged", "refitted")


def _mean(values: Floats) -> Floats:
    """Over draws, skipping those in which the figure is undefined."""
    defined = (~np.isnan(values)).sum(0)
    return np.nansum(values, 0) / np.where(defined, defined, np.nan)


def _spread(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Mean, se and se_people from draws x outcomes x views x replicates x baseline x model.

    A person is in the same jackknife group in every draw, so the jackknife of the mean over draws
    is right whether draws share everyone or no one.
    """
    mean, whole = _mean(values), values[:, :, :, 0]
    defined = (~np.isnan(whole)).sum(0)
    se = np.sqrt(_mean((whole - mean[:, :, 0]) ** 2) / np.where(defined > 1, defined - 1, np.nan))
    replicates = mean[:, :, 1:]
    jackknife = np.sqrt((replicates.shape[2] - 1) * replicates.var(2))
    # Rounding turns the noise between two equal predictions into an exact tie.
    return mean[:, :, 0].round(12) + 0.0, se.round(12), np.fmax(jackknife, se).round(12)


def _differences(by_model: Floats) -> Floats:
    return by_model[..., None, :] - by_model[..., None]


def _tidy(
    leading: dict[str, pd.Index],
    outcomes: tuple[str, ...],
    models: tuple[str, ...],
    figures: dict[str, np.ndarray],
) -> pd.DataFrame:
    """A row per ordered pair of models from arrays of ([leading,] outcome, baseline, model)."""
    shape = next(iter(figures.values())).shape
    rows = np.broadcast_to(~np.eye(len(models), dtype=bool), shape)
    *first, outcome, baseline, model = np.nonzero(rows)
    names = pd.Index(models)
    columns = {name: labels.take(first[0]) for name, labels in leading.items()}
    columns |= {
        "outcome": pd.Index(outcomes).take(outcome),
        "baseline": names.take(baseline),
        "model": names.take(model),
    }
    return pd.DataFrame(columns | {name: figure[rows] for name, figure in figures.items()})


def _by_item(
    draws: Sequence[Draw], outcomes: tuple[str, ...], models: tuple[str, ...]
) -> pd.DataFrame:
    items = draws[0].items.append([draw.items for draw in draws[1:]]).unique()
    gains = np.full((len(draws), len(items), len(outcomes), len(models), len(models)), np.nan)
    for k, draw in enumerate(draws):
        gains[k, items.get_indexer(draw.items)] = np.stack(
            [draw.scores[outcome].by_item for outcome in outcomes], 1
        )
    return _tidy({"item": items}, outcomes, models, {"imv": _mean(gains).round(12)})


def _calibration(draws: Sequence[Draw], models: tuple[str, ...]) -> pd.DataFrame:
    count, predicted, observed = np.sum([draw.calibration for draw in draws], 0).transpose(2, 0, 1)
    used = count > 0
    return pd.DataFrame(
        {
            "model": pd.Index(models).take(np.nonzero(used)[0]),
            "predicted": predicted[used] / count[used],
            "observed": observed[used] / count[used],
            "count": count[used] / len(draws),  # in one draw, since draws may share people
        }
    )


def _ledger(draws: Sequence[Draw], fits: np.ndarray, models: tuple[str, ...]) -> Ledger:
    """The first draw's cleaning, then what happened in any fit."""
    _, stalled, refitted = fits.T
    return (
        draws[0]
        .ledger.add(
            "Categories absent from a training fold",
            sum(draw.unseen for draw in draws),
            "Each counts as half a response, so that no prediction is zero.",
        )
        .add(
            "Fits repeated with weak priors",
            refitted.sum(),
            RAN_AWAY,
            np.compress(refitted, models),
        )
        .add(
            "Fits that did not converge",
            stalled.sum(),
            "Their predictions are used as they stand.",
            np.compress(stalled, models),
        )
    )
