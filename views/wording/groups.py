"""What the Groups page says about differences, change and treatments."""

import pandas as pd
import scipy

from ... import core
from ...core.errors import listed
from ..blocks import Column
from ..text import agreeing, capital, count, interval, magnitude, named, number, percent, shorten

METHOD = r"""
All groups and waves share one set of item parameters, and differ in the mean and SD of the trait.
The first has mean 0 and SD 1. Differences are parameters of that model, never means of people's
scores, which are shrunk. Intervals are 95%, and allow for survey weights and for `cluster_id`.

**Waves** are correlated factors, so people who drop out still inform the later means through their
earlier responses. **A treatment's effect** is the difference in means, in SDs of the control group,
given the first wave if there is one. **Each item's effect** is shrunk towards the others.

**Likelihood-ratio DIF** frees one item's parameters between two groups. The worst item is freed and
the rest are tested again, until the anchors are clean. Sizes are differences in expected score.

**Mantel-Haenszel** needs no model: it compares groups within strata of a score that leaves out the
flagged items. For two scores, delta is −2.35 times the log odds ratio: class C needs a size of 1.5
that is clearly above 1, and B a size of 1. For more scores, Mantel's test goes with the
standardised mean difference (SMD): C above 0.25, B above 0.17. Both need a Holm-adjusted p under
0.025.
"""

_SIZES = {size: size for size in ("", "small", "moderate", "large")}
_SIZES["negligible"] = "slight or unclear"
COLUMNS: dict[str, str | Column | None] = {
    "n": "People",
    "mean_se": "SE",
    "sd_se": "SE of the SD",
    "adjusted": "Given the first wave",
    "sum_estimate": "On the sum score",
    "sum_se": None,
    "sum_low": "Its 95% low",
    "sum_high": "Its 95% high",
    "n_control": "Controls",
    "n_treated": "Treated",
    "raw": "Unshrunk",
    "raw_se": "Its SE",
    "n_before": "At the wave before",
    "n_left": "Left",
    "gap": "Leavers less stayers",
    "size_class": Column("Size", labels=_SIZES),
    "signed": "Points gained",
    "unsigned": "Points apart",
    "size": "In item SDs",
}


def _interval(row: pd.Series, *, of_size: bool = False) -> str:
    """That `of_size` goes with "falls by" or "below", which carry the sign."""
    ends = row[["low", "high"]]
    return interval(*sorted(ends.abs() if of_size else ends))


def _is_clear(row: pd.Series) -> bool:
    return bool(row["low"] > 0 or row["high"] < 0)


def _level(name: object) -> str:
    return shorten(name, 40)


def _group(name: object) -> str:
    """A code is called a group, and a word speaks for itself."""
    return _level(name) if str(name).isalpha() and len(str(name)) > 2 else f"group {_level(name)}"


def difference(groups: pd.DataFrame, covariate: str) -> tuple[str, str]:
    first, other = groups.iloc[0], groups.iloc[-1]
    detail = "The comparison assumes that the items work alike in every group, which DIF checks."
    if len(groups) > 2:
        low, high = (groups.loc[place] for place in groups["mean"].agg(["idxmin", "idxmax"]))
        others, base = groups.iloc[1:], _group(first["group"])
        bound = scipy.special.ndtri(1 - 0.025 / len(others))  # Bonferroni
        clear = others["group"][others["mean"].abs() > bound * others["mean_se"]]
        who = listed(map(_group, clear), 3)
        verdict = f"{who or 'no group'} clearly {'differ' if len(clear) > 1 else 'differs'}"
        return (
            f"By {covariate}, {verdict} from {base}. In its SDs, the {len(groups)} means run from "
            f"{number(low['mean'])} ({_level(low['group'])}) to {number(high['mean'])} "
            f"({_level(high['group'])})."
        ), f"That allows for {len(others)} comparisons. {detail}"
    one, two = (_group(row["group"]) for row in (other, first))
    if not _is_clear(other):
        size = f"{number(other['mean'], signed=True)} SD, {_interval(other)}"
        return f"By {covariate}, {one} does not clearly differ from {two} ({size}).", detail
    side = f"{magnitude(other['mean'])} SD {'above' if other['mean'] > 0 else 'below'}"
    return f"By {covariate}, {one} is {side} {two} ({_interval(other, of_size=True)}).", detail


def regression(coefficients: pd.DataFrame) -> tuple[str, str]:
    clear = coefficients[coefficients["p"] < 0.05 / len(coefficients)].sort_values("p")
    detail = "Each term allows for the others. " * (len(coefficients) > 1)
    detail += "Predicting is not causing."
    if clear.empty:
        some = agreeing(tuple(coefficients["term"]), "does", "do")
        return f"{some} not clearly predict the trait.", detail
    top = clear.iloc[0]
    size = f"{number(top['estimate'], 3, signed=True)} SD for one unit (SE {number(top['se'], 3)})"
    subject = agreeing(tuple(clear["term"]), "predicts", "predict")
    return f"{subject} the trait{f', most clearly {top.term}' * (len(clear) > 1)}: {size}.", detail


def change(result: core.Change) -> tuple[str, str]:
    first, last = result.waves.iloc[0], result.waves.iloc[-1]
    span = f"From wave {_level(first['wave'])} to wave {_level(last['wave'])}, the mean"
    size = f"{number(last['mean'], signed=True)} SD, {_interval(last)}"
    sentence = f"{span} does not clearly change ({size})."
    if _is_clear(last):
        moved = f"{'rises' if last['mean'] > 0 else 'falls'} by {magnitude(last['mean'])} SD"
        sentence = f"{span} {moved} ({_interval(last, of_size=True)})."
    assumes = " This assumes that those who left changed like similar people who stayed."
    assumes *= bool(last["n"] < 0.9 * first["n"])
    r = number(result.correlations.iloc[0, -1])
    return (
        sentence,
        f"{first['n']:,} and {last['n']:,} people took part. The two waves correlate {r}.{assumes}",
    )


def dropout(waves: pd.DataFrame) -> str:
    rows = waves[waves["n_left"] > 0]
    if rows.empty:
        return "Nobody dropped out."
    worst = rows.loc[rows["n_left"].idxmax()]
    text = (
        f"The largest loss is at wave {_level(worst['wave'])}, which {percent(worst['share_left'])}"
    )
    text += " of those at the wave before missed."
    if abs(worst["gap"]) > 2 * worst["gap_se"]:
        side = "higher" if worst["gap"] > 0 else "lower"
        text += f" They had scored {magnitude(worst['gap'])} SD {side}, which the means allow for."
    return text


def changes(rows: pd.DataFrame) -> str:
    reliable = int(rows["reliable"].sum())
    return f"{reliable:,} of {count(len(rows), 'change')} from the first wave are beyond error."


def drift(items: pd.DataFrame) -> str:
    if flagged := tuple(items["item"][items["flagged"]].unique()):
        return (
            f"{agreeing(flagged, 'moves', 'move')} more or less than the trait does over the waves."
        )
    return "No item clearly drifts, so the waves are on one scale."


def effect(result: core.Change | core.TreatmentEffect, wave: object) -> tuple[str, str]:
    row = at_wave(result.effects, wave).iloc[0]
    when = "" if wave is None else f" at wave {_level(wave)}"
    size = f"{number(row['estimate'], signed=True)} control SDs, {_interval(row)}"
    sentence = f"The treatment has no clear effect{when} ({size})."
    if _is_clear(row):
        side = "higher" if row["estimate"] > 0 else "lower"
        gap = f"{magnitude(row['estimate'])} control SDs {side}"
        sentence = f"The treated are {gap}{when} ({_interval(row, of_size=True)})."
    notes = [
        "The estimate allows for the first wave." * bool(row["adjusted"]),
        f"The sum score gives {number(row['sum_estimate'], signed=True)}.",
        f"Intervals allow for {count(result.n_clusters, 'cluster')}." * bool(result.n_clusters),
        "It is the treatment's effect if treatment was assigned at random.",
    ]
    return sentence, " ".join(filter(None, notes))


def item_effects(result: core.Change | core.TreatmentEffect, wave: object) -> str:
    items, spread = at_wave(result.item_effects, wave), at_wave(result.item_spread, wave).iloc[0]
    typical = f"The typical item's effect is {number(spread['typical'], signed=True)}"
    if odd := tuple(items["item"][items["stands_out"]]):
        subject = agreeing(odd, "stands", "stand")
        return f"{subject} out, so part of the effect is on items and not the trait. {typical}."
    if spread["p"] < 0.05:
        differ = f"The items' effects differ (SD {number(spread['sd'])})"
        return f"{differ}, but no one item stands out. {typical}."
    return f"The items moved alike, as they do when the trait itself moves. {typical}."


def at_wave(rows: pd.DataFrame, wave: object) -> pd.DataFrame:
    return (rows if wave is None else rows[rows["wave"] == wave]).drop(columns="wave")


def invariance(result: core.Invariance) -> tuple[str, str]:
    groups = f"{result.covariate} {_level(result.focal)} and {_level(result.reference)}"
    every, without = (row for _, row in result.differences.iterrows())
    gap = f"{capital(_group(result.focal))} differs by {number(every['estimate'], signed=True)} SD"
    if not result.flagged:
        none = f"None of the {count(len(result.items), 'item')} clearly works differently"
        return f"{none} for {groups}.", f"{gap} ({_interval(every)}), which is not DIF."
    works = "works" if len(result.flagged) == 1 else "work"
    return (
        f"{named(result.flagged, 5)} {works} differently for {groups}.",
        f"{gap} with every item, and by {number(without['estimate'], signed=True)} without "
        f"{'it' if len(result.flagged) == 1 else 'those'} "
        f"({_interval(without)}). At the same level of the trait, its total differs by "
        f"{number(result.scale_signed, signed=True)} points.",
    )


def worst_first(result: core.Invariance) -> pd.DataFrame:
    return result.items.sort_values(["flagged", "size"], ascending=False, kind="stable")
