"""Expert profiles put to work: update them with the responses, and score each person."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Progress, stage
from ..errors import DataError, Unsuitable
from ..ledger import Ledger
from ..responses import Responses
from .dirichlet import (
    Numbers,
    Skills,
    interpolate,
    level_numbers,
    mastery,
    read_numbers,
    skill_profiles,
)
from .gibbs import Line, averaged_posterior, prior_strength, tempered
from .latent_class import LEVELS, Tables, fit_profiles, item_shares
from .sheet import OptionIndicators, check_sheet, item_numbers

MAX_SCORED_PROFILES = 256
MAX_POSTERIOR = 50_000_000  # persons x skill profiles
MAX_TABLE = 2_000_000  # options x skill profiles
RESERVED = ("item", "option", "master", "novice", "prior", "posterior")


@dataclass(frozen=True, eq=False)
class ProfileScores:
    """The updated tables and everyone's skill levels.

    persons   indexed by id: for each skill its likeliest level, then "skill: level" probabilities
    levels    skill, level; share of people, how many have it as their likeliest level, and their
              mean probability of it (certainty)
    tables    item, a column per skill, option; prior and posterior probabilities, and the
              Dirichlet parameters prior_count and posterior_count
    profiles  the sheet that was used: item, option, master, novice

    ``disordered`` names the skills whose levels the responses have put in another order.
    """

    persons: pd.DataFrame
    levels: pd.DataFrame
    tables: pd.DataFrame
    profiles: pd.DataFrame
    log_likelihood: float
    converged: bool
    disordered: tuple[str, ...]
    ledger: Ledger

    @property
    def shifts(self) -> pd.Series:
        """The probability that the responses moved in each item, averaged over skill profiles."""
        moved = (self.tables["posterior"] - self.tables["prior"]).abs() / 2
        by_item = self.tables.assign(moved=moved).groupby("item", sort=False)
        return (by_item["moved"].sum() / by_item["prior"].sum()).rename("shift")


def score_profiles(
    responses: Responses,
    profiles: pd.DataFrame | None = None,
    skills: Skills | None = None,
    weights: Numbers = 1.0,
    rule: str = "compensatory",
    seed: int = 0,
    progress: Progress = None,
) -> ProfileScores:
    """Update each item's DiBello-Dirichlet prior by EM, and give each person's skill levels.

    ``profiles`` has a row per option: item, option, master and optionally novice; by default it is
    `prefill_profiles`. A column named after a skill gives each item its own weight in place of
    ``weights``, and an item does not depend on a skill of weight 0. ``skills`` is by default one
    skill with three levels. Missing responses drop out of the likelihood. People's probabilities
    allow for the uncertainty of the updated tables, by sampling from ``seed``.
    """
    skills = {"Skill": LEVELS} if skills is None else skills
    rows = skill_profiles(skills)
    if taken := [name for name in skills if str(name).strip().lower() in RESERVED]:
        raise DataError(f"A skill cannot be called “{taken[0]}” here: a column has that name.")
    default_weights = read_numbers(weights, list(skills), "weights", "skill")
    chosen = OptionIndicators.of(responses)
    if profiles is None:
        sheet, indicators, ledger = chosen.prefilled(), chosen.indicators, chosen.ledger
    else:
        sheet = check_sheet(profiles, list(skills), chosen.labels)
        indicators, ledger = chosen.arranged_as(sheet)
    most = min(MAX_SCORED_PROFILES, MAX_POSTERIOR // responses.n_persons, MAX_TABLE // len(sheet))
    if len(rows) > most:
        raise Unsuitable(
            f"These skills make {len(rows):,} combinations of levels, and this table can be scored "
            f"on {most:,} at most."
        )

    item = item_numbers(sheet)
    weight, tied = _item_mastery(sheet, skills, default_weights, rule)
    ends = sheet[["master", "novice"]].to_numpy().T
    prior = interpolate(weight, *ends)
    fit = fit_profiles(Tables(indicators, item, prior, tied), progress=stage(progress, 0, 3))
    strength = prior_strength(ends, item)
    line = Line(weight, ends / np.minimum(strength, 1))
    model = Tables(indicators, item, interpolate(weight, *line.ends), tied)
    posterior, trust = averaged_posterior(model, line, fit, seed, stage(progress, 1, 3, length=2))
    prefilled = 1.0 if profiles is None else chosen.share_prefilled(sheet)
    vagueness = float(np.mean(1 / np.maximum(strength, 1)))
    posterior = tempered(posterior, indicators.nnz / (item.max() + 1), prefilled, vagueness, trust)

    if not prior.all():
        ruled_out = (indicators @ (prior == 0).T.astype(float)).all(axis=1)
        ledger = ledger.add(
            "People who fit no skill profile",
            ruled_out.sum(),
            "Zeros in the profiles rule out every one, so those they contradict least are used.",
        )
    ledger = ledger.add(
        "People with no response to a profiled item",
        (np.diff(indicators.indptr) == 0).sum(),
        "Their probabilities are the shares of the whole group.",
    ).add("Fits that did not converge", not fit.converged, "Treat the result as approximate.")

    column, row = np.divmod(np.arange(prior.size), len(rows))
    order = np.lexsort((row, item[column]))
    column, row = column[order], row[order]
    tables = pd.DataFrame(
        {
            "item": sheet["item"].array[column],
            **{name: rows[name].array[row] for name in skills},
            "option": sheet["option"].array[column],
            "prior": item_shares(prior, item)[row, column],
            "posterior": fit.probabilities[row, column],
            "prior_count": prior[row, column],
            "posterior_count": fit.parameters[row, column],
        }
    )
    persons, levels = _by_skill(posterior, skills, responses.persons)
    disordered = _disordered(item_shares(prior, item), fit.probabilities, weight, skills)
    return ProfileScores(
        persons, levels, tables, sheet, fit.log_likelihood, fit.converged, disordered, ledger
    )


def _disordered(
    prior: np.ndarray, posterior: np.ndarray, weight: np.ndarray, skills: Skills
) -> tuple[str, ...]:
    """The skills with a level that was more like the master than its neighbour, and now is less."""
    towards_master = ((weight - weight.mean(axis=0)) * prior).sum(axis=0)
    names = []
    for skill, level in zip(skills, level_numbers(skills), strict=True):
        before, after = (
            np.diff(np.bincount(level, p @ towards_master)) for p in (prior, posterior)
        )
        if (before * after < -1e-9).any():
            names.append(skill)
    return tuple(names)


def _item_mastery(
    sheet: pd.DataFrame, skills: Skills, default: np.ndarray, rule: str
) -> tuple[np.ndarray, np.ndarray]:
    """Both (profiles, columns): the master's weight, and a number shared by the profiles that
    differ only in skills on which the item does not depend."""
    given = sheet.reindex(columns=list(skills)).to_numpy(float)
    distinct, first, which = np.unique(
        np.where(np.isnan(given), default, given), axis=0, return_index=True, return_inverse=True
    )
    levels = level_numbers(skills)
    weight, tied = [], []
    for weights, row in zip(distinct, first, strict=True):
        try:
            weight.append(mastery(skills, weights, rule, only_weighted=True))
        except DataError as error:
            if np.isnan(given[row]).all():
                raise
            raise DataError(f"Item {sheet['item'].iloc[row]}: {error}") from None
        tied.append(np.unique(levels[weights != 0], axis=1, return_inverse=True)[1].ravel())
    return np.array(weight)[which.ravel()].T, np.array(tied)[which.ravel()].T


def _by_skill(
    posterior: np.ndarray, skills: Skills, ids: pd.Index
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Sum the posterior over the other skills."""
    likeliest, probabilities, levels = {}, {}, []
    for (skill, names), number in zip(skills.items(), level_numbers(skills), strict=True):
        margin = posterior @ np.eye(len(names))[number]
        best = margin.argmax(axis=1)
        likeliest[skill] = pd.Categorical.from_codes(best, pd.Index(list(names), dtype=object))
        for k, name in enumerate(names):
            probabilities[f"{skill}: {name}"] = margin[:, k]
            sure = margin[best == k, k]
            certainty = sure.mean() if len(sure) else np.nan
            levels.append((skill, name, margin[:, k].mean(), len(sure), certainty))
    return (
        pd.DataFrame(likeliest | probabilities, index=ids),
        pd.DataFrame(levels, columns=["skill", "level", "share", "persons", "certainty"]),
    )
