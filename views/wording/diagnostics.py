"""What the Models page says about misfit: of items, of people, of pairs and between groups."""

import numpy as np
import pandas as pd

from ... import core
from ...core.diagnostics.residuals import FEWEST_RESPONSES, LEVEL
from ...core.errors import listed
from ..text import agreeing, count, number, percent

MATCHES = {"score": "Sum score", "ability": "θ"}
CLASSES = {"A": "A: small or unsure", "B": "B: moderate", "C": "C: large"}
VERDICTS = {"fits": "Within chance", "slight": "Slight", "misfits": "Misfits"}
COLUMNS = {
    "rmsd_chance": "RMSD by chance",
    "s_x2": "S-X²",
    "infit_z": None,
    "outfit_z": None,
    "lz_star": "lz*",
    "item_a": "Item",
    "item_b": "With",
    "excess": "Above the mean",
    "ets_class": "Class",
    "delta": "MH delta",
    "smd_low": "SMD low",
    "smd_high": "SMD high",
    "n_reference": "Reference n",
    "n_focal": "Focal n",
}


def item_fit_table(result: core.ItemFit) -> pd.DataFrame:
    """The worst first."""
    rank = {verdict: place for place, verdict in enumerate(VERDICTS)}
    table = result.items.sort_values("rmsd", ascending=False)
    return table.sort_values("verdict", key=lambda v: -v.map(rank), kind="stable")


def item_fit_sentence(result: core.ItemFit) -> tuple[str, str]:
    table, notes = item_fit_table(result), []
    bad, slight = (tuple(table["item"][table["verdict"] == v]) for v in ("misfits", "slight"))
    sentence = f"None of the {count(len(table), 'item')} clearly misfits by a margin that matters."
    if bad:
        verb, worst = "misfits" if len(bad) == 1 else "misfit", number(table["rmsd"].iloc[0])
        sentence = f"{len(bad):,} of {count(len(table), 'item')} {verb}: {listed(bad)}."
        notes += [
            f"The observed proportions of {listed(bad[:1])} are typically {worst} off its curve."
        ]
    if slight:
        notes += [f"{agreeing(slight, 'departs', 'depart')} detectably, but by under 0.05."]
    if table["s_x2"].isna().all():
        why = next(entry.why for entry in result.ledger if entry.what == "Items without S-X²")
        notes += [f"There is no S-X² here. {why}"]
    return sentence, " ".join(notes)


def person_fit_table(result: core.PersonFit) -> pd.DataFrame:
    """Those who misfit first, then the least likely patterns."""
    persons = result.persons
    return persons.iloc[np.lexsort([persons["p"], ~persons["misfits"]])]


def person_fit_sentence(result: core.PersonFit) -> str:
    if not result.n_tested:
        return (
            f"No pattern can be tested: that takes {FEWEST_RESPONSES} responses from a person, to "
            "items that differ from each other."
        )
    return (
        f"{result.n_misfitting:,} of {count(result.n_tested, 'person')} "
        f"({percent(result.n_misfitting / result.n_tested, 1)}) gave answers that are unlikely at "
        f"their own θ, where chance alone would flag about {percent(LEVEL)}."
    )


def dependence_sentence(result: core.Dependence) -> tuple[str, str]:
    pairs, top = result.pairs, result.pairs.iloc[0]
    largest = (
        f"The largest Q3 is {number(top['q3'])}, for {listed(top[['item_a', 'item_b']])}; "
        f"the mean is {number(result.mean)}."
    )
    if found := int(pairs["dependent"].sum()):
        return (
            f"{found:,} of {count(len(pairs), 'pair')} of items share{'s' * (found == 1)} more "
            f"than θ explains, which makes scores look too precise."
        ), largest
    return "No pair of items clearly shares more than θ explains.", largest


def dif_size(result: core.Dif) -> str:
    """The column that gives every item's DIF on one scale."""
    tested = result.items.dropna(subset="p")
    return "delta" if len(tested) and tested["delta"].notna().all() else "smd"


def dif_table(result: core.Dif) -> pd.DataFrame:
    """The largest first, without the columns that apply to no item."""
    table = result.items.sort_values(dif_size(result), key=abs, ascending=False)
    table = table.sort_values("ets_class", ascending=False, kind="stable")
    two_scores = ["delta", "delta_low", "delta_high", "odds_ratio"]
    return table if table["delta"].notna().any() else table.drop(columns=two_scores)


def dif_sentence(result: core.Dif) -> str:
    table = dif_table(result).dropna(subset="p")
    focal, reference = (
        f"{name} ({count(n, 'person')})"
        for name, n in [(result.focal, result.n_focal), (result.reference, result.n_reference)]
    )
    opening = f"Comparing {result.covariate} {focal} with {reference}"
    if table.empty:
        return f"{opening}, no item can be tested: no matched people differ in their answers."
    flagged = table[table["ets_class"] != "A"]
    if flagged.empty:
        sentence = f"{opening}, none of {count(len(table), 'item')} shows clear DIF."
    else:
        sentence = (
            f"{opening}, {len(flagged):,} of {count(len(table), 'item')} "
            f"{'shows' if len(flagged) == 1 else 'show'} DIF "
            f"({(flagged['ets_class'] == 'C').sum() or 'none'} large)."
        )
        lower = flagged[dif_size(result)] < 0
        items = {"lower": flagged["item"][lower], "higher": flagged["item"][~lower]}
        sides = [f"{side} on {listed(own)}" for side, own in items.items() if len(own)]
        sentence += f" At the same level, group {result.focal} scores {', and '.join(sides)}."
    if hinted := ((table["ets_class"] == "A") & (table["unadjusted_class"] != "A")).sum():
        more = f"{hinted:,}" if flagged.empty else f"{hinted:,} more"
        sentence += f" Without allowing for {len(table):,} tests, {more} would be flagged."
    return sentence


def impact_note(result: core.Dif) -> str:
    side = "higher" if result.impact > 0 else "lower"
    return (
        f"Overall, group {result.focal} scores {number(abs(result.impact))} SD {side}. That is not "
        f"DIF: people are compared only with others of the same {MATCHES[result.match].lower()}. "
        f"Below zero in the chart, group {result.focal} scores lower; the grey band is negligible."
    )
