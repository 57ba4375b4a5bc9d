"""How sentences name models, outcomes and gains."""

import math
from collections.abc import Iterable

from ...core import LARGE_GAIN, RUNGS, WORTHWHILE_GAIN
from ..text import number
from ..theme import MODEL_NAMES

_PREDICTING = {
    "score": "right or wrong",
    "option": "the option chosen",
    "wrong": "which wrong answer",
    "density": "the responses",
}
MEANINGS = {name: model.meaning for name, model in RUNGS.items()}
THIRDS = {1: "bottom", 2: "middle", 3: "top"}


def name(model: str) -> str:
    """A model as a sentence names it."""
    return RUNGS[model].phrase


def step(baseline: str, model: str) -> str:
    return f"{MODEL_NAMES[baseline]} → {MODEL_NAMES[model]}"


def imv(value: float) -> str:
    """Two significant digits, in at most five places."""
    if abs(value) < 5e-6:
        return "0"
    size = math.floor(math.log10(abs(float(f"{value:.2g}")))) if math.isfinite(value) else 0
    return number(value, min(max(1 - size, 2), 5))


def size(gain: float) -> str:
    """How much a gain matters in practice, whether or not it is clear of zero."""
    if gain < WORTHWHILE_GAIN:
        return "too small to matter in practice"
    return "worth having" if gain < LARGE_GAIN else "large"


def needs_key(*models: str) -> bool:
    """Whether items that run against the rest spoil any of these. Subscale sums key themselves."""
    rungs = [RUNGS[model] for model in models if not RUNGS[model].several_traits]
    return any(rung.common_slope or rung.base.name == "sumscore" for rung in rungs)


def measure(outcome: str) -> str:
    """What a gain on this outcome is called."""
    return "gain in density" if outcome == "density" else "IMV"


def outcomes(present: Iterable[str]) -> dict[str, str]:
    """The outcomes in a column, each with what it predicts."""
    found = set(present)
    if found == {"option"}:
        return {"option": "the category chosen"}
    if found == {"score"}:  # without options, nothing says that a 1 is a right answer
        return {"score": "the responses"}
    if found == {"score", "option"}:  # agree or disagree, pooled and then averaged over items
        return {"score": "all responses", "option": "each item's responses"}
    return {outcome: words for outcome, words in _PREDICTING.items() if outcome in found}
