"""What expert profiles say, in sentences."""

from collections.abc import Sequence

import pandas as pd

from ... import core
from ...core.errors import listed
from ..text import count, named, percent, shorten

RULES = {
    "compensatory": "Skills add up: a strong one makes up for a weak one.",
    "conjunctive": "Every skill is needed: the weakest decides.",
    "disjunctive": "Any skill will do: the strongest decides.",
}

METHOD = r"""
**The table.** Experts say how often a master and a novice would choose each option. A skill with
$n$ levels gets the normal quantiles of $(2k - 1) / 2n$, highest first. These are weighted and
combined by the rule (their sum, minimum or maximum), then scaled to a number $w$ from 0 to 1 over
the rows. A row's Dirichlet parameters are $w \cdot \text{master} + (1 - w) \cdot \text{novice}$,
and its probabilities are those divided by their sum. Larger counts mean surer experts.

**Scoring.** Each person has one unknown combination of skill levels. EM alternates between each
person's probabilities of these and each item's table, whose posterior is the prior plus the
expected counts. An item does not depend on a skill of weight 0. Missing responses are skipped.
People's probabilities are averaged over tables drawn from that posterior (Gibbs sampling), since
one fitted table is overconfident in a small sample. In those draws a middle level is pulled
towards the line between master and novice. Prefilled profiles use the responses twice, so with them
the likelihood is raised to the power $n / (n + 40)$, for $n$ responses an item.
Prefilled profiles are the choices of the top and bottom thirds of scorers, each counted as 50
people at most, plus 0.5 for every option.

Source: Almond's *CPTtools*, `calcDDTable`.
"""


def table_headline(probabilities: pd.DataFrame, n_skills: int) -> str:
    """The option that best marks a master, from the table's first and last rows."""
    top, bottom = probabilities.iloc[0, n_skills:], probabilities.iloc[-1, n_skills:]
    gain = (top - bottom).astype(float)
    if gain.max() < 1e-9:
        return (
            "The highest and lowest skill levels choose alike, so this item cannot tell them apart."
        )
    best = gain.idxmax()
    return (
        f"Option {shorten(best, 40)} best marks a master: its probability is {percent(top[best])} "
        f"at the highest skill levels and {percent(bottom[best])} at the lowest."
    )


def zeros(options: Sequence[object], master: Sequence[float]) -> str:
    """What a zero in the master profile does; empty if there is none."""
    never = [shorten(option, 30) for option, n in zip(options, master, strict=True) if n == 0]
    if not never:
        return ""
    which = f"option {never[0]}" if len(never) == 1 else f"options {listed(never)}"
    return (
        f"The master profile is 0 for {which}: a master never chooses so. One such answer rules "
        "mastery out, whatever else the person does. Enter 0.5 to make it only unlikely."
    )


def cautions(result: core.ProfileScores) -> list[str]:
    """What must be known before the scores are trusted."""
    found, sheet = [], result.profiles
    if len(items := sheet.loc[sheet["master"] == 0, "item"].unique()):
        found.append(
            f"The master profile has a 0 in {named(items, 5)}. "
            "Anyone who chose such an option has no chance of mastery."
        )
    if result.disordered:
        found.append(
            f"The responses put the levels of {listed(result.disordered)} in another order than "
            "the profiles do, so the levels' names may mislead. Check the profiles, or use fewer "
            "levels."
        )
    own_weights = sheet.iloc[:, 4:]
    alike = own_weights.empty or len(own_weights.drop_duplicates()) == 1
    if alike and result.levels["skill"].nunique() > 1:
        found.append(
            "Every item weighs the skills in the same way, so the responses can hardly tell the "
            "skills apart. Give items their own weights, below or in the file."
        )
    if not result.converged:
        found.append("The updating did not converge. Treat the result as approximate.")
    return found


def scores_headline(result: core.ProfileScores) -> str:
    """Where people stand on the first skill, and how surely."""
    levels = result.levels[result.levels["skill"] == result.levels["skill"].iloc[0]]
    n = levels["persons"].sum()
    shares = [f"{percent(row.persons / n)} {shorten(row.level, 20)}" for row in levels.itertuples()]
    sure = (levels["persons"] * levels["certainty"]).sum() / n
    several = result.levels["skill"].nunique() > 1
    skill = f" in {shorten(levels['skill'].iloc[0], 30)}" if several else ""
    return (
        f"The responses place {count(n, 'person')}{skill} as {listed(shares, 6)}, with "
        f"{percent(sure)} certainty on average."
    )


def moved(result: core.ProfileScores) -> str:
    shifts = result.shifts
    return (
        f"Updating moved {percent(shifts.mean())} of an item's prior probability on average, and "
        f"most in {shorten(shifts.idxmax(), 40)} ({percent(shifts.max())})."
    )
