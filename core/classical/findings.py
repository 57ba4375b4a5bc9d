"""Whether the sum score is enough: five assumptions, each checked against the data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ..errors import Unsuitable
from ..ledger import Ledger
from ..rasch.reliability import has_raters
from ..responses import Responses
from ..scales.find import find_scales
from ..scales.total import judge_total
from ..significance import correlation_interval
from ..unfolding.middle import middle_items
from .alpha import why_undefined
from .factor import one_factor
from .keying import WEAKEST_R, SuggestedKey, suggest_key
from .moments import pairwise_moments, varying_items
from .options import option_analysis
from .peaks import screen_peaks

Status = Literal["problem", "caution", "unknown", "fine"]
RANK: tuple[Status, ...] = ("problem", "caution", "unknown", "fine")


@dataclass(frozen=True)
class Check:
    """One assumption. ``result`` names what was found, in ``items`` and by the ``evidence``."""

    topic: str
    status: Status
    result: str
    items: tuple[str, ...] = ()
    evidence: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Findings:
    """Alpha, the suggested key, and the ``checks``, worst first."""

    alpha: float
    alpha_undefined: str | None
    key: SuggestedKey | None
    checks: tuple[Check, ...]
    ledger: Ledger


Outcome = tuple[Status, str, tuple[str, ...], dict[str, Any]]


def findings(responses: Responses) -> Findings:
    """Check the design, keying, curves, dimensions and errors. Never refuses a table."""
    tests: dict[str, Callable[[Responses], Outcome]] = {
        "design": _design,
        "keying": _keying,
        "curves": _curves,
        "dimensions": _dimensions,
        "errors": _errors,
    }
    checks = []
    for topic, test in tests.items():
        try:
            checks.append(Check(topic, *test(responses)))
        except Unsuitable as reason:
            checks.append(Check(topic, "unknown", "unknown", (), {"reason": str(reason)}))
    ranked = tuple(sorted(checks, key=lambda check: RANK.index(check.status)))
    try:
        key = _key(responses)
    except Unsuitable as reason:
        return Findings(np.nan, str(reason), None, ranked, responses.ledger)
    why = why_undefined(pairwise_moments(responses)) if np.isnan(key.alpha_before) else None
    return Findings(key.alpha_before, why, key, ranked, key.ledger)


def _key(responses: Responses) -> SuggestedKey:
    """Within scales. Where there is none, `suggest_key` says why."""
    return judge_total(responses).key or suggest_key(responses)


def _design(responses: Responses) -> Outcome:
    if not responses.n_responses:
        raise Unsuitable("The table has no responses.")
    complete = int((responses.answered == responses.n_items).sum())
    evidence = {
        "complete": complete,
        "persons": responses.n_persons,
        "items": responses.n_items,
        "median": float(np.median(responses.answered)),
    }
    if complete == responses.n_persons:
        return "fine", "complete", (), evidence
    if responses.groups.max() > 0:
        return "problem", "unlinked", (), evidence | {"sets": int(responses.groups.max()) + 1}
    if responses.density < 0.75:
        return "problem", "different_items", (), evidence
    return ("fine" if complete >= 0.95 * responses.n_persons else "caution"), "gaps", (), evidence


def _keying(responses: Responses) -> Outcome:
    varying_items(responses)
    if responses.has_options and len(miskeys := option_analysis(responses).miskeys):
        return "problem", "miskey", tuple(miskeys.item), {"better": tuple(miskeys.better)}
    if judge_total(responses).keyless:
        raise Unsuitable("These items do not rise with one score, so no key suits them.")
    key = _key(responses)
    if key.reverse:
        evidence = {"before": key.alpha_before, "after": key.alpha_after}
        return "problem", "reversed", key.reverse, evidence | {"undecided": key.undecided}
    if key.unclear:
        raise Unsuitable("Most items relate too weakly to the rest to show which way they point.")
    return "fine", "alike", (), {"undecided": key.undecided, "people": responses.n_persons}


def _curves(responses: Responses) -> Outcome:
    screen = screen_peaks(responses)
    if screen.peaked:
        return "problem", "peaked", screen.peaked, {}
    if judge_total(responses).problem == "may peak":
        return "caution", "may peak", middle_items(responses).peaked, {}
    key = _key(responses)
    # In a small sample an item can be undecided only for want of people: that is not flatness.
    if key.undecided:
        r, n = key.items["after"].to_numpy(), np.diag(pairwise_moments(responses).pairs)
        flat = (r < WEAKEST_R) & (correlation_interval(r, n)[1] < 0.3)
        if (flat := flat & (key.items["verdict"] == "undecided")).any():
            return "caution", "flat", tuple(key.items["item"][flat]), {}
    evidence = {"keyed": bool(key.reverse), "undecided": key.undecided, "people": screen.curves.n}
    return "fine", "rise", (), evidence


def _dimensions(responses: Responses) -> Outcome:
    varying_items(responses)
    found = find_scales(responses)
    doubtful = found.reason in ("borderline", "unrelated")
    status: Status = "caution" if doubtful else "unknown" if found.reason else "fine"
    if found.verdict in ("distinct", "unfolding"):
        status = "problem"
    return status, found.verdict, (), {"found": found}


def _errors(responses: Responses) -> Outcome:
    if has_raters(responses):
        return "caution", "raters", (), {}
    if judge_total(responses).keyless:
        raise Unsuitable("No common factor suits these items, so shared errors cannot show.")
    factor = one_factor(responses)
    if len(factor.loadings) < 4:
        raise Unsuitable("One factor fits any three items, so shared errors cannot show.")
    pairs = factor.dependent_pairs
    if pairs.empty:
        return "fine", "independent", (), {"people": responses.n_persons}
    evidence = {"pairs": len(pairs), "residual_r": abs(float(pairs.residual_r[0]))}
    return "caution", "dependent", (pairs.item[0], pairs.other[0]), evidence
