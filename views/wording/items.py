"""What the Items page says, and the tables it shows."""

from math import floor, isnan, log10
from typing import Any

import pandas as pd

from ... import core
from ...core.errors import listed
from ...core.significance import Z95
from ..blocks import Column, Finding
from ..text import agreeing, capital, count, item_name, number, percent
from .findings import FEW_PEOPLE
from .reliability import complete_cases

METHOD = r"""
**Difficulty**, or a questionnaire's **endorsement**,
is the mean response scaled to 0-1: for a right-or-wrong item, the share correct, so
a high value is an easy item. **Item-rest r** correlates an item with the sum of the others, pair
by pair, with Fisher's 95% interval. **H** is the item's covariance with the others over the
largest that their margins allow (Mokken, 1971).

**Intercept and slope** are those of $\operatorname{logit} E(x) = b_0 + b_1 (r - \bar r)$, where $r$
is the score; ordered and continuous responses are first scaled to 0-1. Curves, H and these fits
use the people who answered every item. Thin scores are pooled for display, never for a fit. The
sum score contains the item, which forces every curve up at its ends; the rest score does not.

**Monotonicity** compares rest-score groups (Molenaar and Sijtsma, 2000). A drop of more than 0.03
is a violation, and a crit above 80 is serious.

**A likely miskey** is an item where a wrong option clearly rises with the rest score while the key
correlates significantly less, and under half as much. Read the item before you change its key.
"""

COLUMNS: dict[str, str | Column] = {
    "why": Column("Why it is flagged", wide=True),
    "mean_rest": "Mean rest score",
    "option_rest": "Option-rest r",
    "crit": Column("Crit", digits=0),
}
SHAPES = {shape: capital(shape) for shape in ("logistic", "straight", "quadratic", "kernel")}
SCORES = {"rest": "Rest score", "sum": "Sum score", "anchors": "Anchor score"}
_MOST_LINES = 8


def headline(review: core.ItemReview, table: pd.DataFrame) -> tuple[str, str]:
    """The answer, and a quieter line. `table` is the `review_table`."""
    detail = list(review.undefined)
    if review.adjusted:
        detail = [
            "People took different items, so item-rest uses whichever others each person answered. "
            "Checks that need a sum score are left out: the Models page has their counterparts."
        ]
    flagged = table[table.why != ""]
    if flagged.empty:
        if (people := int(table["n"].max())) < FEW_PEOPLE:
            detail.append(f"With {count(people, 'person')}, only a gross fault would show.")
        return f"None of the {len(table):,} items is flagged.", " ".join(detail)
    first = flagged.iloc[0]
    worst = _reason(review.flags.loc[first["item"]].idxmax(), review.items.loc[first.name])
    name = item_name(first["item"])
    if len(flagged) == 1:
        return f"1 of the {len(table):,} items is flagged: {name} {worst}.", " ".join(detail)
    share = "All" if len(flagged) == len(table) else f"{len(flagged):,} of the"
    sentence = f"{share} {len(table):,} items are flagged. Start with {name}, which {worst}."
    return sentence, " ".join(detail)


def review_table(review: core.ItemReview) -> pd.DataFrame:
    """The review with its flags in words, the most serious first."""
    flags = review.flags.reset_index(drop=True)
    table = review.items.drop(columns="better_key", errors="ignore")
    why = pd.Series("", table.index)
    for row in flags.index[flags.any(axis=1)]:
        why[row] = _reasons(review, row)
    worst_first = flags.sort_values(list(flags), ascending=False, kind="stable").index
    return table.assign(why=why).loc[worst_first]


def flag_lines(review: core.ItemReview, ranked: pd.DataFrame) -> list[Finding]:
    """The flagged items and why, with those flagged for the same reasons on one line."""
    lines = [
        (listed(rows.item), f"{_reasons(review, rows.index[0], many=len(rows) > 1)}.")
        for _, rows in ranked[ranked.why != ""].groupby("why", sort=False)
    ]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [("The rest", "See the table.")]
    return [Finding(*line, status=None) for line in lines]


def _reasons(review: core.ItemReview, row: int, *, many: bool = False) -> str:
    flags = review.flags.columns[review.flags.iloc[row]]
    return capital("; ".join(_reason(flag, review.items.iloc[row], many=many) for flag in flags))


def _reason(flag: str, item: Any, *, many: bool = False) -> str:
    """What one item does, or `many`."""
    s, is_a = ("", "are each a") if many else ("s", "is a")
    better = item.get("better_key")
    return {
        "miskey": f"{is_a} likely miskey: option {better} works better than the key",
        "reverse": f"run{s} against the rest and probably need{s} reversing",
        "peaked": f"rise{s} and then fall{s}, so no key can fix {'them' if many else 'it'}",
        "falls": f"fall{s} in places as the score rises",
        "weak": f"barely tell{s} low scorers from high",
        "lowers_alpha": f"hold{s} alpha down from {number(item.alpha_if_dropped)}",
        "lopsided": f"get{s} the same response from almost everyone",
    }[flag]


def change_sentence(before: core.ItemReview, after: core.ItemReview) -> str:
    sizes = [count(len(review.items), "item") for review in (before, after)]
    if isnan(before.alpha + after.alpha):
        return f"Before your changes: {sizes[0]}. After: {sizes[1]}."
    return (
        f"Your changes take alpha from {number(before.alpha, 3)} ({sizes[0]}) to "
        f"{number(after.alpha, 3)} ({sizes[1]})."
    )


def change_table(before: core.ItemReview, after: core.ItemReview) -> pd.DataFrame:
    """Each item's item-rest correlation before and after; a dropped item has no after."""
    now = after.items.set_index("item").item_rest.rename("after")
    return before.items[["item"]].assign(before=before.items.item_rest).join(now, on="item")


def response_title(responses: core.Responses) -> str:
    """What the height of an item curve is."""
    if responses.has_options:
        return "Proportion correct"
    zero_one = responses.values[:3].tolist() == [0, 1]
    return "Proportion scoring 1" if zero_one else "Mean response"


def digits_for(se: float) -> int:
    """Two decimals, or as many as the standard error needs: a long scale has tiny slopes."""
    return max(2, -floor(log10(se))) if se > 1e-9 else 2


def curve_sentence(
    curves: core.ItemCurves, item: str, shapes: list[str], titles: tuple[str, str]
) -> tuple[str, str]:
    """`titles` are those of the score and of the curve's height."""
    one, name, (score, height) = curves.of(item), item_name(item), map(str.lower, titles)
    fit, basis = one.logistic.iloc[0], complete_cases(curves.n)
    if isnan(fit.slope):
        return f"The score separates {name} perfectly, so it has no finite logistic slope.", basis
    sentence = f"On {name}, the {height} does not clearly rise or fall with the {score}."
    if abs(fit.slope) > Z95 * fit.slope_se:
        low, high = map(number, one.fitted()["mean"].iloc[[0, -1]])
        way = "rises" if fit.slope > 0 else "falls"
        sentence = f"On {name}, the fitted {height} {way} from {low} to {high} with the {score}."
    slope, se = (number(x, digits_for(fit.slope_se)) for x in (fit.slope, fit.slope_se))
    detail = (
        f"The logistic fit has intercept {number(fit.intercept)} and slope {slope} (SE {se}), in "
        "log odds per point from the mean score."
    )
    line = one.fitted("straight").iloc[[0, -1]]
    if "straight" in shapes and line["mean"].notna().all():
        ends = [
            f"{number(y)} at a score of {x:,.6g}"
            for x, y in zip(line.score, line["mean"], strict=True)
        ]
        detail += f" The straight line predicts {listed(ends)}."
    return sentence, f"{detail} {basis}"


def spread_of_items(curves: core.ItemCurves) -> list[str]:
    """Up to five items, evenly spaced from the easiest to the hardest."""
    ranked = curves.logistic.sort_values("difficulty", ascending=False, kind="stable").item.tolist()
    return evenly_spaced(ranked, 5)


def evenly_spaced(ranked: list[str], most: int) -> list[str]:
    gap = (len(ranked) - 1) / (most - 1)
    return list(dict.fromkeys(ranked[round(step * gap)] for step in range(most)))


def family_sentence(curves: core.ItemCurves, most: int) -> tuple[str, str]:
    fits = curves.logistic
    basis = complete_cases(curves.n) + f" Only {most} of the items are drawn." * (len(fits) > most)
    if len(known := fits.dropna(subset="slope")) < len(fits):
        basis = (
            f"{count(len(fits) - len(known), 'item has', 'items have')} no finite slope. {basis}"
        )
    others = tuple(known["item"][known.slope <= Z95 * known.slope_se])
    if len(others) == len(known):
        return "No curve clearly rises with the score.", basis
    if not others:
        return f"All {count(len(known), 'curve')} rise with the score, taken end to end.", basis
    subject = agreeing(others, "does", "do")
    return f"{subject} not clearly rise with the score. The other items do.", basis


def logistic_sentence(curves: core.ItemCurves) -> tuple[str, str]:
    fits = curves.logistic.dropna().sort_values("slope", kind="stable")
    if len(fits) < 3:
        return "Fewer than three items have a finite logistic fit.", ""
    digits = digits_for(fits.slope_se.median())
    flat, steep = (
        f"{number(row.slope, digits)} ({item_name(row.item)})"
        for row in fits.iloc[[0, -1]].itertuples()
    )
    return (
        f"Slopes run from {flat} to {steep}.",
        f"The intercepts correlate {number(curves.intercepts_track_difficulty)} with the log odds "
        f"of the items' means. {complete_cases(curves.n)}",
    )


def monotonicity_sentence(result: core.Mokken) -> tuple[str, str]:
    checks, scalability = result.items, f"The scale's H is {number(result.h)}."
    if checks.crit.isna().all():
        return (
            f"Monotonicity cannot be checked: {count(result.n, 'person')} do not make two "
            f"rest-score groups of {result.group_size}."
        ), scalability
    verdict = "No item has a serious violation of monotonicity."
    if serious := tuple(checks.item[result.falls]):
        verdict = f"{agreeing(serious, 'falls', 'fall')} seriously as the rest score rises."
    groups = f"Rest-score groups hold at least {count(result.group_size, 'person')}."
    return verdict, f"{scalability} {groups} {complete_cases(result.n)}"


def options_of(analysis: core.OptionAnalysis, item: str) -> pd.DataFrame:
    return analysis.options[analysis.options.item == item].drop(columns="item")


def option_sentence(analysis: core.OptionAnalysis, item: str) -> str:
    name = item_name(item, "Item")
    for miskey in analysis.miskeys[analysis.miskeys.item == item].itertuples():
        recorded = "nobody chose the key"
        if not pd.isna(miskey.key):
            recorded = f"the key, {miskey.key}, correlates {number(miskey.key_r)}"
        return (
            f"{name} is a likely miskey: option {miskey.better} correlates "
            f"{number(miskey.better_r)} with the rest score, while {recorded}."
        )
    keys = analysis.options[(analysis.options.item == item) & analysis.options.key]
    if keys.empty:
        return f"Nobody chose a correct option on {name}."
    return (
        f"{percent(keys.share.sum())} chose the key of {name} ({listed(keys.option)}), which "
        f"correlates {number(keys.option_rest.max())} with the rest score."
    )
