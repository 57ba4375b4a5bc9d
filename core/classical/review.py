"""One row per item: the figures that decide whether it stays."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import sums_of_each
from ..errors import Unsuitable
from ..ledger import Ledger
from ..responses import Responses
from ..rest_score import centred_blocks
from ..scales.total import judge_total
from ..significance import correlation_from_sums, correlation_interval, root, wilson_interval
from .alpha import alpha_from_sums, reliability, sums_without
from .curves import item_curves
from .keying import suggest_key
from .mokken import mokken
from .moments import pairwise_moments, varying_items
from .options import option_analysis
from .peaks import screen_peaks

WEAK_R, SOUND_R = 0.15, 0.3
ALPHA_GAIN = 0.01
LOPSIDED, SURELY_LOPSIDED = 0.95, 0.9
FLAGS = ("miskey", "reverse", "peaked", "falls", "weak", "lowers_alpha", "lopsided")


@dataclass(frozen=True)
class ItemReview:
    """``items`` has the statistics, and ``flags`` a true-or-false column per concern, worst first.

    ``undefined`` gives the reasons for empty columns. If ``adjusted``, not every pair of items was
    taken together, and item-rest uses the centred score on whichever other items a person answered.
    """

    items: pd.DataFrame
    flags: pd.DataFrame
    alpha: float
    adjusted: bool
    undefined: tuple[str, ...]
    ledger: Ledger


def review_items(responses: Responses) -> ItemReview:
    """Difficulty, item-rest, alpha if dropped, Mokken's H and the logistic fit on the sum score.

    ``difficulty`` is the mean response scaled to 0-1: for a 0/1 item, the share correct. H and the
    logistic fit use complete cases, the rest everyone who answered. Flags heed their intervals:

    weak          item-rest under the suggested key is below 0.15, and either its 95% interval ends
                  below 0.3, or the commonest option is a wrong one that reaches 0.15
    lowers_alpha  dropping it adds 0.01, and would add something at the top of that interval;
                  its item-rest is below the median
    lopsided      95% give one response, and surely 90%
    falls         a significant violation of monotonicity takes crit above 80, and most items go
                  with the rest
    """
    varying = varying_items(responses)
    table = _margins(varying)
    flags = pd.DataFrame(False, table.index, FLAGS)
    undefined, alpha, ledger = [], np.nan, varying.ledger
    keyed_rest = pd.Series(np.nan, table.index)
    rekey = unclear = False
    try:
        scale, key = reliability(responses), suggest_key(responses)
        alpha, rekey, unclear = scale.alpha, bool(key.reverse), key.unclear
        undefined += [scale.undefined["alpha"]] if np.isnan(alpha) else []
        table["item_rest"] = scale.items.item_rest.to_numpy()
        table["alpha_if_dropped"] = scale.if_dropped.alpha.to_numpy()
        keyed_rest[:] = key.items.after.to_numpy()
        if rekey and not judge_total(responses).keyless:
            flags["reverse"] = table.index.isin(key.reverse)
    except Unsuitable as reason:
        undefined.append(str(reason))
    if adjusted := bool(table.item_rest.isna().all() and varying.density < 1):
        table["item_rest"] = centred_item_rest(varying)
        keyed_rest[:] = np.nan if rekey else table.item_rest
    table["low"], table["high"] = correlation_interval(table.item_rest.to_numpy(), table.n.values)

    try:
        scalability = mokken(responses)
        checks, ledger = scalability.items.set_index("item"), scalability.ledger
        table["h"] = checks.h
        fits = item_curves(responses, "sum").logistic.set_index("item")
        table["intercept"], table["slope"] = fits.intercept, fits.slope
        falling = scalability.items.item[scalability.falls]
        # Until the key is applied, the sum score and alpha say little about the other items.
        flags["falls"] = table.index.isin(falling) & (not (rekey or unclear))
    except Unsuitable as reason:
        undefined.append(str(reason))
    with suppress(Unsuitable):
        flags["peaked"] = table.index.isin(screen_peaks(responses).peaked)
    n = table.n.to_numpy()
    clear = correlation_interval(keyed_rest.to_numpy(), n)[1] < SOUND_R
    if responses.has_options:
        analysis = option_analysis(responses)
        table["better_key"] = analysis.miskeys.set_index("item").better
        flags["miskey"] = table.better_key.notna()
        keys, wrong = (analysis.options[analysis.options.key == side] for side in (True, False))
        wrong = wrong.sort_values("share", kind="stable").drop_duplicates("item", keep="last")
        pairs = wrong.merge(keys, on="item", suffixes=("", "_key"))
        outdone = (pairs.share > pairs.share_key) & (pairs.option_rest >= WEAK_R)
        clear |= table.index.isin(pairs["item"][outdone])
    flags["weak"] = (keyed_rest < WEAK_R) & clear
    if not (rekey or np.isnan(alpha)):
        lowers = table.alpha_if_dropped > _alpha_at(responses, table.high.to_numpy())
        lowers &= table.item_rest < table.item_rest.median()  # a long item does so by weight alone
        flags["lowers_alpha"] = (table.alpha_if_dropped - alpha >= ALPHA_GAIN) & lowers
    share = table.pop("commonest").to_numpy()
    flags["lopsided"] = (share >= LOPSIDED) & (wilson_interval(share, n)[0] >= SURELY_LOPSIDED)
    return ItemReview(
        table.reset_index(), flags, alpha, adjusted, tuple(dict.fromkeys(undefined)), ledger
    )


def _alpha_at(responses: Responses, item_rest: np.ndarray) -> np.ndarray:
    """Alpha if each item in turn had this correlation with the rest."""
    covariance = pairwise_moments(responses).covariance
    own, rest = covariance.diagonal(), sums_without(covariance)
    return alpha_from_sums(len(own), rest + own + 2 * item_rest * root(own * rest), own.sum())


def centred_item_rest(responses: Responses) -> np.ndarray:
    """Item-rest for an incomplete design: each item's correlation with the centred rest score."""
    sums = np.zeros((6, responses.n_items))
    for cells, scores in centred_blocks(responses):
        has_rest, rest = scores.others > 0, scores.rest()
        x = scores.deviation * has_rest
        parts = [has_rest, x, x * x, rest, rest**2, x * rest]
        sums += sums_of_each(responses.item[cells], parts, responses.n_items)
    return correlation_from_sums(*sums)


def _margins(responses: Responses) -> pd.DataFrame:
    used, means = responses.categories, responses.means
    lowest, highest = responses.ends.to_numpy().T
    columns = {
        "n": used.answered,
        "mean": means,
        "difficulty": (means - lowest) / (highest - lowest),
        "commonest": np.maximum.reduceat(used.count, used.starts[:-1]) / used.answered,
    }
    later = ["item_rest", "low", "high", "alpha_if_dropped", "h", "intercept", "slope"]
    return pd.DataFrame(columns | dict.fromkeys(later, np.nan), responses.items.rename("item"))
