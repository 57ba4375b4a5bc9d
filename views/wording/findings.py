"""The findings about a table, in plain sentences."""

from dataclasses import replace
from math import isnan

from ... import core
from ...core.errors import listed
from ..blocks import Finding, Link
from ..text import agreeing, number
from .scales import verdict
from .total import against_the_rest

FEW_PEOPLE = 100
# Each question, with the page and the tab that show its evidence.
TOPICS = {
    "design": ("Did everyone take the same items?", "reliability", "scores"),
    "keying": ("Are the items keyed alike?", "reliability", "key"),
    "curves": ("Do all the curves rise?", "items", "family"),
    "dimensions": ("Is it one scale?", "scales", ""),
    "errors": ("Do the errors look independent?", "reliability", "testlets"),
}
_EVIDENCE = {
    "miskey": ("items", "options"),
    "flat": ("items", "curve"),
    "peaked": ("unfolding", "screen"),
    "may peak": ("unfolding", ""),
    "unlinked": ("measures", "groups"),
    "raters": ("measures", "raters"),
    "different_items": ("models", ""),
}


def headline(findings: core.Findings) -> str:
    return " ".join(alpha_sentence(findings)).strip()


def alpha_sentence(findings: core.Findings) -> tuple[str, str]:
    """Alpha as recorded and with any suggested key, and the reason if it is undefined."""
    if isnan(findings.alpha):
        return "Alpha is undefined.", findings.alpha_undefined or ""
    return keyed_alpha(findings.alpha, findings.key) or f"Alpha is {number(findings.alpha)}.", ""


def keyed_alpha(alpha: float, key: core.SuggestedKey | None) -> str:
    """Empty unless there is a key to suggest."""
    if not (key and key.reverse) or isnan(key.alpha_after):
        return ""
    which = listed(key.reverse) if len(key.reverse) <= 4 else f"{len(key.reverse):,} items"
    return (
        f"Alpha is {number(alpha)} as recorded, and {number(key.alpha_after)} with the suggested "
        f"key, which reverses {which}."
    )


def sentences(findings: core.Findings) -> dict[str, Finding]:
    """Every check by its topic, worst first."""
    said, last = {}, ""
    for check in findings.checks:
        said[check.topic] = found = sentence(check)
        if found.status == "unknown" and found.text == last:
            said[check.topic] = replace(found, text="Cannot tell, for the same reason.")
        last = found.text
    return said


def sentence(check: core.Check) -> Finding:
    title, *usual = TOPICS[check.topic]
    page, tab = _EVIDENCE.get(check.result, usual)
    query = {"tab": tab} if tab else {}
    if check.result in ("miskey", "flat"):
        query["item"] = check.items[0]
    if check.result == "unknown":
        text = f"Cannot tell. {check.evidence['reason']}"
    else:
        text = _WORDING[check.topic](check)
    return Finding(title, text, {}, check.status, Link(page, f"See it on {page.title()}", query))


def _yes(check: core.Check) -> str:
    """Finding no fault in a few people shows little."""
    people, keyed = check.evidence["people"], ", once keyed" * check.evidence.get("keyed", False)
    return f"Yes{keyed}{f', as far as {people} people can show' * (people < FEW_PEOPLE)}."


def _design(check: core.Check) -> str:
    found = check.evidence
    if check.result == "complete":
        return "Yes. Everyone answered every item."
    if check.result == "unlinked":
        return f"No. The items fall into {found['sets']} sets that share no people."
    if check.result == "different_items":
        return (
            f"No. The typical person answered {found['median']:,.0f} of the {found['items']:,} "
            "items, so sum scores cannot be compared. Use a model's scores."
        )
    opening = "Not quite." if 2 * found["complete"] > found["persons"] else "No. Only"
    return (
        f"{'Nearly.' if check.status == 'fine' else opening} {found['complete']:,} of "
        f"{found['persons']:,} people answered every item; sum-score statistics use only them."
    )


def _keying(check: core.Check) -> str:
    found = check.evidence
    if check.result == "miskey":
        fixes = [f"{i} (try {key})" for i, key in zip(check.items, found["better"], strict=True)]
        return f"No. A wrong option goes with high scores better than the key on {listed(fixes)}."
    if check.result == "alike":
        return f"{_yes(check)} No item clearly runs against the rest."
    gain = undecided = ""
    if found["undecided"]:
        undecided = f" The data cannot key {listed(found['undecided'])} either way."
    if not isnan(found["before"] + found["after"]):
        gain = f" Reversing takes alpha from {number(found['before'])} to {number(found['after'])}."
    return f"No. {against_the_rest(check.items)}.{gain}{undecided}"


def _curves(check: core.Check) -> str:
    if check.result == "peaked":
        subject = agreeing(check.items, "rises and then falls", "rise and then fall")
        return f"No. {subject}, which is consistent with unfolding. No key can fix that."
    if check.result == "may peak":
        subject = agreeing(check.items, "seems", "seem")
        return f"Perhaps not. {subject} to rise and then fall, which no key can fix."
    if check.result == "flat":
        return f"Not all. {agreeing(check.items, 'does', 'do')} not clearly rise with the rest."
    return f"{_yes(check)} No curve is clearly flat or turns over."


def _dimensions(check: core.Check) -> str:
    opening = {"fine": "Yes. ", "problem": "No. ", "unknown": "Cannot tell. "}.get(check.status, "")
    return opening + verdict(check.evidence["found"])


def _errors(check: core.Check) -> str:
    if check.result == "raters":
        return "No. A rater's severity and impression reach every item, and inflate alpha."
    if check.result == "independent":
        return f"{_yes(check)} No two items clearly share more than the common factor."
    found = check.evidence
    pair = f"{listed(check.items)} (residual r = {number(found['residual_r'])})"
    if found["pairs"] == 1:
        return f"Not quite. {pair} share more than the common factor, which can inflate alpha."
    return (
        f"No. {found['pairs']:,} pairs of items share more than the common factor, which can "
        f"inflate alpha; most of all {pair}."
    )


_WORDING = {
    "design": _design,
    "keying": _keying,
    "curves": _curves,
    "dimensions": _dimensions,
    "errors": _errors,
}
