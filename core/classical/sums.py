"""How responses and sum scores are distributed, and how the score depends on the items taken."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import Unsuitable
from ..ledger import Ledger
from ..responses import Responses
from .complete_cases import complete_cases, enough_complete

MOST_FREQUENCIES = 25


@dataclass(frozen=True)
class SumScores:
    """The sum scores of the ``n`` people who answered every item.

    ``possible`` adds up the ends of the items' scales; ``floor`` and ``ceiling`` are the
    shares of people there. ``distribution`` counts people by ``score``, ``step`` apart.
    """

    n: int
    mean: float
    sd: float
    lowest: float
    highest: float
    possible: tuple[float, float]
    floor: float
    ceiling: float
    step: float
    distribution: pd.DataFrame
    ledger: Ledger


@dataclass(frozen=True)
class EasyAndHard:
    """Scores on the easier and the harder half of the items.

    ``joint`` counts people by both scores; ``hard_given_easy`` has the mean hard score at each
    easy score. ``higher_on_easy`` is a share of people.
    """

    n: int
    easy: tuple[str, ...]
    hard: tuple[str, ...]
    mean_easy: float
    mean_hard: float
    higher_on_easy: float
    joint: pd.DataFrame
    hard_given_easy: pd.DataFrame
    ledger: Ledger


def response_frequencies(responses: Responses) -> pd.DataFrame:
    """Each response's share of those who answered the item, and the share of people ``missing``."""
    used = responses.value_counts
    if used.resp.nunique() > MOST_FREQUENCIES:
        raise Unsuitable(
            f"Frequencies are listed for up to {MOST_FREQUENCIES} different responses."
        )
    counts = used.pivot(index="item", columns="resp", values="count").loc[responses.items].fillna(0)
    answered = counts.sum(axis=1)
    shares = counts.div(answered, axis=0).rename(columns="{:.10g}".format)
    return shares.assign(missing=1 - answered / responses.n_persons).rename_axis(index="item")


def sum_scores(responses: Responses) -> SumScores:
    """Describe the sum over all the items, constant ones too, on complete cases. R: ``rowSums``.

    If it is the constant items that leave too few complete cases, the sum is over the others.
    """
    cases = complete_cases(responses)
    summed = responses if enough_complete(responses) else responses.varying()
    complete, (low, high) = summed.complete(), summed.ends.sum()
    scores = complete.totals
    levels, grid = cases.on_grid(scores, 200)
    people = np.bincount(levels, minlength=len(grid))
    return SumScores(
        n=complete.n_persons,
        mean=float(scores.mean()),
        sd=float(scores.std(ddof=1)),
        lowest=float(scores.min()),
        highest=float(scores.max()),
        possible=(low, high),
        floor=float(np.isclose(scores, low, rtol=1e-12).mean()),
        ceiling=float(np.isclose(scores, high, rtol=1e-12).mean()),
        step=float(grid[1] - grid[0]) if len(grid) > 1 else 1.0,
        distribution=pd.DataFrame({"score": grid, "people": people}),
        ledger=complete.ledger,
    )


def easy_and_hard(responses: Responses) -> EasyAndHard:
    """Score complete cases on the half of the items with the highest means, and on the lowest.

    With an odd number of items the middle one is in neither half. Items with different ends are
    first stretched to the median ones, or a hard essay would pass for an easy item.
    """
    cases = complete_cases(responses)
    low, high = responses.ends.loc[cases.items].to_numpy().T
    stretch = np.median(high - low) / (high - low)
    shift = np.median(low) - stretch * low
    order = np.argsort(-(shift + stretch * cases.means), kind="stable")
    half = len(order) // 2
    easy, hard = (
        sum((shift[row] + stretch[row] * cases.score([row]) for row in rows), np.zeros(cases.n))
        for rows in (order[:half], order[-half:])
    )
    moved = cases.items[(stretch != 1) | (shift != 0)]
    why = "Their ends differ from the median item's, and the halves must be comparable."
    (easy_level, easy_grid), (hard_level, hard_grid) = (cases.on_grid(s, 50) for s in (easy, hard))
    cells, people = np.unique(easy_level * len(hard_grid) + hard_level, return_counts=True)
    row, column = np.divmod(cells, len(hard_grid))
    given = pd.DataFrame({"easy": easy_grid[easy_level], "hard": hard}).groupby("easy").hard
    return EasyAndHard(
        n=cases.n,
        easy=tuple(cases.items[order[:half]]),
        hard=tuple(cases.items[order[-half:]]),
        mean_easy=float(easy.mean()),
        mean_hard=float(hard.mean()),
        higher_on_easy=float((easy > hard).mean()),
        joint=pd.DataFrame({"easy": easy_grid[row], "hard": hard_grid[column], "people": people}),
        hard_given_easy=given.agg(people="size", hard="mean", se="sem").reset_index(),
        ledger=cases.ledger.add("Items rescaled for the halves", len(moved), why, moved),
    )
