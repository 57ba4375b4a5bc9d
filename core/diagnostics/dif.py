"""Differential item functioning: do two groups of equal ability answer an item differently?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import scipy

from ..arrays import Floats, Ints, Mask
from ..errors import Unsuitable
from ..groups.two_groups import FEWEST_PEOPLE, TABLE_LEVEL, fewest_anchors, two_groups
from ..irt.fit import Fit
from ..ledger import Ledger
from ..significance import Z95, critical_z, holm
from .cells import tabulate
from .mantel import common_log_odds, mantel_test
from .scores import by_rank, category_ranks, category_values, mean_scores, person_sums, rises

Match = Literal["score", "ability"]

LEVEL = 0.05
DELTA_PER_LOGIT = -2.35
DELTA_LIMITS = (1.0, 1.5)
SMD_LIMITS = (0.17, 0.25)
MOST_STRATA = 300
_STRATUM_SDS = 0.15
_MOSTLY_COMPLETE = 0.8
_CURVE_POINTS = 8
_MOST_REMOVED, _MOST_ROUNDS = 20, 4  # in purifying: each item removed costs a pass a round


@dataclass(frozen=True, eq=False)
class Dif:
    """In `items`, a negative delta or smd means that the focal group scores lower than its match.

    `counts` is groups (reference, focal) x items x strata x ranks, and `strata` is items x strata:
    their mean matching scores. `impact` is the focal group's mean EAP less the reference's, in SDs.
    """

    fit: Fit
    covariate: str
    reference: str
    focal: str
    n_reference: int
    n_focal: int
    match: Match
    impact: float
    items: pd.DataFrame
    counts: Floats
    strata: Floats
    ledger: Ledger

    def curves(self, item: object) -> pd.DataFrame:
        """Each group's mean score, with a 95% interval, in bands of the matching score."""
        j = self.fit.position(item)
        values = category_values(self.fit)[j, : self.fit.design.sizes[j]]
        values = values[1::-1] if self.fit.traits.reads_options else values
        counts = self.counts[:, j, :, : len(values)]
        people = counts.sum((0, 2))
        points = np.clip(counts.sum((1, 2)).min() // 15, 3, _CURVE_POINTS)
        band = ((np.cumsum(people) - people / 2) / max(people.sum(), 1) * points).astype(int)
        bands = band == np.unique(band)[:, None]
        parts = []
        for group, table in zip((self.reference, self.focal), counts, strict=True):
            held = bands[bands @ table.sum(1) > 0]
            n = held @ table.sum(1)
            at = held @ (table.sum(1) * self.strata[j]) / n
            means = mean_scores((held @ table).T / n, values, n)
            parts.append(pd.DataFrame({"group": group, "match": at, "people": n} | means))
        return pd.concat(parts, ignore_index=True)


def dif(
    fit: Fit,
    covariate: str,
    *,
    focal: object = None,
    reference: object = None,
    match: Match | None = None,
    purify: bool = True,
) -> Dif:
    """Mantel-Haenszel for items with two scores and Mantel's test for more, with ETS classes.

    People are matched on the sum score (complete cases), or on the fit's ability in strata 0.15 SD
    wide. Either is of the anchors and the item studied. With `purify`, items of class B or C are
    no anchors. `ets_class` rests on Holm-adjusted p-values. R: `mantelhaen.test` for each item.
    """
    design, match = fit.design, match or default_match(fit)
    reference, focal, member = two_groups(fit.responses, covariate, focal, reference)
    usable = (design.answered == design.n_items) | (match == "ability")
    members: list[Ints] = [np.flatnonzero(usable & (member == group)) for group in (0, 1)]
    if (fewest := min(map(len, members))) < FEWEST_PEOPLE:
        raise Unsuitable(
            f"Only {fewest} people in one of the groups answered every item, which is too few to "
            "match on the sum score. Match on ability instead."
        )
    removed: list[int] = []
    most = min(design.n_items - fewest_anchors(design.n_items), _MOST_REMOVED) * purify
    for _ in range(_MOST_ROUNDS):
        anchors = ~np.isin(np.arange(design.n_items), removed)
        counts, strata = _matched(fit, match, usable, members, anchors)
        items = _statistics(fit, counts).assign(anchor=anchors)
        worst = items["chi_square"][items["ets_class"].isin(["B", "C"])].nlargest(most).index
        if removed == (removed := sorted(worst)):
            break

    theta, untested = fit.abilities, items["item"][items["p"].isna()]
    why = f"{covariate} is blank or other."
    ledger = fit.ledger.add("People in neither group", (member < 0).sum(), why)
    why = "They missed an item, so they have no sum score."
    ledger = ledger.add("People left out of the matching", (~usable & (member >= 0)).sum(), why)
    why = "No matched people of the two groups differ in their answers."
    ledger = ledger.add("Items not tested for DIF", len(untested), why, untested)
    return Dif(
        fit=fit,
        covariate=covariate,
        reference=reference,
        focal=focal,
        n_reference=len(members[0]),
        n_focal=len(members[1]),
        match=match,
        impact=float(theta[members[1]].mean() - theta[members[0]].mean()) / fit.sd,
        items=items,
        counts=counts,
        strata=strata,
        ledger=ledger,
    )


def default_match(fit: Fit) -> Match:
    """The sum score, if four in five people have one and it follows the model's ability."""
    complete = fit.design.answered == fit.design.n_items
    if fit.traits.peaked or complete.mean() < _MOSTLY_COMPLETE:
        return "ability"
    rise = rises(fit)  # reversed items take from the sum what they should add
    return "score" if rise.sum() >= 0.9 * np.abs(rise).sum() else "ability"


def _matched(
    fit: Fit, match: Match, usable: Mask, members: list[Ints], anchors: Mask
) -> tuple[Floats, Floats]:
    """`counts` and `strata`, with each item matched on the anchors and itself."""
    items, found = np.arange(len(anchors)), []
    for studied in (anchors, *(items == j for j in items[~anchors])):
        stratum, strata = _strata(fit, match, usable, anchors | studied)
        tables = (tabulate(fit.design, people, stratum, len(strata)) for people in members)
        counts = np.stack([by_rank(fit, t.transpose(0, 2, 1)).transpose(0, 2, 1) for t in tables])
        found.append((studied, counts[:, studied], strata))
    size = max(len(each) for *_, each in found)
    counts, strata = np.zeros((2, len(items), size, counts.shape[3])), np.zeros((len(items), size))
    for studied, own, means in found:
        counts[:, studied, : len(means)], strata[studied, : len(means)] = own, means
    return counts, strata


def _strata(fit: Fit, match: Match, usable: Mask, items: Mask) -> tuple[Ints, Floats]:
    level: Ints
    if match == "ability":
        shown = fit.abilities
        if not items.all():
            posteriors = fit.posteriors(fit.design.only(items[fit.design.item]))
            shown = np.concatenate([fit.quadrature[0] @ block for block in posteriors])
        level = np.floor(shown.round(9) / (_STRATUM_SDS * fit.sd) + 0.5).astype(np.intp)
    else:
        level = person_sums(fit, category_ranks(fit) * items[:, None])
        worth = category_values(fit) * items[:, None]
        shown = fit.responses.totals if items.all() else person_sums(fit, worth)
    level = np.clip(level, level[usable].min(), level[usable].max())
    level = (level - level.min()) // (np.ptp(level) // MOST_STRATA + 1)
    people = np.bincount(level[usable])
    return level, np.bincount(level[usable], shown[usable]) / np.maximum(people, 1)


def _statistics(fit: Fit, counts: Floats) -> pd.DataFrame:
    binary = category_ranks(fit).max(1) == 1
    test = mantel_test(counts[0], counts[1], binary)
    log_odds, log_odds_se = np.where(binary, common_log_odds(*counts), np.nan)
    delta, delta_se = DELTA_PER_LOGIT * log_odds, abs(DELTA_PER_LOGIT) * log_odds_se
    p = scipy.special.chdtrc(1, test["chi_square"])

    by_delta = np.isfinite(delta)
    size = np.abs(np.where(by_delta, delta, test["smd"]))
    moderate, large = np.where(by_delta[:, None], DELTA_LIMITS, SMD_LIMITS).T
    surely_moderate = ~by_delta | (size - critical_z(LEVEL) * delta_se > moderate)

    def classes(p: Floats, level: float) -> np.ndarray:
        rules = [np.isnan(p), (p >= level) | (size < moderate), (size >= large) & surely_moderate]
        return np.select(rules, ["", "A", "C"], "B")

    adjusted = holm(p)
    columns = {
        "item": fit.responses.items,
        "ets_class": classes(adjusted, TABLE_LEVEL),
        "delta": delta,
        "delta_low": delta - Z95 * delta_se,
        "delta_high": delta + Z95 * delta_se,
        "odds_ratio": np.exp(log_odds),
        "smd": test["smd"],
        "smd_low": test["smd"] - Z95 * test["smd_se"],
        "smd_high": test["smd"] + Z95 * test["smd_se"],
        "chi_square": test["chi_square"],
        "p": p,
        "p_holm": adjusted,
        "unadjusted_class": classes(p, LEVEL),
        "n_reference": counts[0].sum((1, 2)).astype(int),
        "n_focal": counts[1].sum((1, 2)).astype(int),
    }
    return pd.DataFrame(columns)
