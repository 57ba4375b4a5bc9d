"""Multiple choice: who picks each option, and whether another should be the key."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import sums_of_each
from ..categories import rank_categories
from ..errors import Unsuitable
from ..ledger import Ledger
from ..responses import Responses, once_per_table
from ..rest_score import centred_blocks
from ..significance import (
    Z95,
    correlation_from_sums,
    correlation_interval,
    critical_z,
    fisher_z,
    ratio,
    wilson_interval,
)
from .complete_cases import complete_cases
from .keying import FALSE_ALARMS
from .score_groups import MatchingScore, pool

NO_OPTION = "(no answer)"
FEWEST_CHOOSERS = 5
MOST_CURVES = 12


@dataclass(frozen=True)
class OptionAnalysis:
    """``options`` has a row per item and option; ``miskeys`` a row per item with a better key."""

    options: pd.DataFrame
    miskeys: pd.DataFrame
    ledger: Ledger


def option_shares(r: Responses) -> pd.DataFrame:
    """A row for each option that each item uses: item, option, count and share. It needs no key."""
    if r.option is None:
        raise Unsuitable("This table does not record the options chosen.")
    chosen = r.option >= 0
    used = rank_categories(r.item[chosen], r.option[chosen], r.n_items, len(r.options))
    rows = {"item": r.items[used.item], "option": r.options[used.code], "count": used.count}
    return pd.DataFrame(rows | {"share": used.count / used.answered[used.item]})


@once_per_table
def option_analysis(responses: Responses) -> OptionAnalysis:
    """Each option's share, mean rest score and option-rest (point-biserial) correlation.

    ``mean_rest`` uses complete cases. The share and the correlation use everyone who answered the
    item, with the centred score on the other items they answered. An item is a likely
    miskey when a wrong option, chosen by five or more, correlates above zero at the 1% level
    (Bonferroni-adjusted over items), while the key correlates significantly less, and under half.
    R counterpart: ``cor`` of each option's indicator with the rest score.
    """
    if not responses.has_options or responses.option is None:
        raise Unsuitable("This needs the options that people chose, as well as their scores.")
    k, means = responses.n_items, responses.means
    used = rank_categories(responses.item, responses.option + 1, k, len(responses.options) + 1)
    varies = responses.categories.sizes > 1
    sums = np.zeros((6, len(used.item)))
    for cells, scores in centred_blocks(responses):
        row = used.starts.take(responses.item[cells]) + used.rank[cells]
        rest, whole = scores.rest(), scores.others == k - 1
        score = responses.values.take(responses.code[cells])
        parts = [score, scores.others > 0, rest, rest**2, whole, whole * rest]
        sums += sums_of_each(row, parts, len(used.item))
    score, chose, rest, squares, whole, whole_rest = sums

    def in_item(part: np.ndarray) -> np.ndarray:
        return np.bincount(used.item, part)[used.item]

    n = in_item(chose)
    r = correlation_from_sums(n, chose, chose, in_item(rest), in_item(squares), rest)
    low, high = correlation_interval(r, n)
    expected_rest = (means[varies].sum() - means * varies)[used.item]
    options = pd.DataFrame(
        {
            "item": responses.items[used.item],
            "option": _labels(responses.options)[used.code],
            "key": score / used.count > (responses.values[0] + max(responses.values[-1], 1)) / 2,
            "people": used.count,
            "share": used.count / used.answered[used.item],
            "mean_rest": expected_rest + (k - 1) * ratio(whole_rest, whole),
            "option_rest": r,
            "low": low,
            "high": high,
        }
    )
    clear = fisher_z(r, n) > critical_z(FALSE_ALARMS, k)
    rivals = clear & (used.count >= FEWEST_CHOOSERS) & (used.code > 0)
    miskeys = _miskeys(options.assign(rival=rivals, answered=n))
    return OptionAnalysis(options, miskeys, responses.ledger)


def option_curves(responses: Responses, item: str, groups: int = 10) -> pd.DataFrame:
    """The share choosing each option in rest-score groups, with Wilson intervals.

    Complete cases only. Of an item with over 12 options, the 12 most chosen are returned.
    """
    cases = complete_cases(responses)
    if cases.option is None:
        raise Unsuitable("This needs the options that people chose, as well as their scores.")
    (row,) = cases.positions([item])
    matching = MatchingScore.of(cases)
    levels = matching.rest_levels(row, matching.levels, cases.codes[row])
    starts = pool(np.bincount(levels), max(cases.n // groups, 10))
    group = np.searchsorted(starts, levels, side="right") - 1
    people = np.bincount(group)
    chosen = cases.option[row].astype(np.intp) + 1
    popularity = np.bincount(chosen)
    shown = np.sort(np.argsort(-popularity, kind="stable")[:MOST_CURVES])
    shown = shown[popularity[shown] > 0]
    share = np.array([np.bincount(group, chosen == option) for option in shown]) / people
    low, high = wilson_interval(share, people)
    score = np.bincount(group, matching.scores_for(row)[levels]) / people
    curves = pd.DataFrame({"option": _labels(cases.options)[shown]})
    curves = curves.merge(pd.DataFrame({"score": score, "people": people}), "cross")
    return curves.assign(share=share.ravel(), low=low.ravel(), high=high.ravel())


def _labels(options: pd.Index) -> np.ndarray:
    return np.array([NO_OPTION, *options], dtype=object)


def _miskeys(options: pd.DataFrame) -> pd.DataFrame:
    ranked = options.sort_values("option_rest", ascending=False, kind="stable")
    best = ranked[ranked.rival & ~ranked.key].drop_duplicates("item")
    keys = ranked[ranked.key].drop_duplicates("item")
    names = {"option_x": "better", "option_rest_x": "better_r"}
    names |= {"option_y": "key", "option_rest_y": "key_r"}
    both = best.merge(keys, "left", "item").rename(columns=names)
    miskeys = both[["item", "key", "key_r", "better", "better_r"]]
    # On a hard item a near miss can outdo a sound key, so the key itself must be failing.
    n = best.answered.to_numpy()
    gap = (fisher_z(miskeys.better_r, n) - fisher_z(miskeys.key_r, n)) / np.sqrt(2)
    sound = (miskeys.key_r >= miskeys.better_r / 2) | (gap < Z95)
    return miskeys[~sound].reset_index(drop=True)
