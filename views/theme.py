"""The colours of every chart. Each can be read on the light and on the dark background."""

from collections.abc import Iterable

from ..core import RUNGS
from ..core.irt.registry import MIXED
from .text import capital

INK = "currentColor"  # the page's own text colour, for labels and outlines
ACCENT = "#2B7BBA"
MUTED = "#8A929E"
WARNING = "#D55E00"
GOOD = "#009E73"

# From the colour-blind-safe palettes of Okabe and Ito and of Paul Tol.
CATEGORIES = (
    ACCENT,
    "#E69F00",
    GOOD,
    "#CC79A7",
    "#56B4E9",
    WARNING,
    "#8866CC",
    "#999933",
    "#AA4466",
    MUTED,
)
# Weak values fade into the background, whichever it is.
SEQUENTIAL = ("rgba(43,123,186,0.08)", "rgba(43,123,186,0.55)", "rgb(27,105,170)")
DIVERGING = ("rgb(200,80,0)", "rgba(213,94,0,0.55)", "rgba(138,146,158,0.08)", *SEQUENTIAL[1:])

MODEL_COLOURS = {name: rung.colour for name, rung in RUNGS.items()} | {MIXED.name: MIXED.colour}
MODEL_NAMES = {name: capital(rung.label) for name, rung in RUNGS.items()}
MODEL_NAMES[MIXED.name] = "3PL + partial credit"


def model_names(models: Iterable[str]) -> dict[str, str]:
    return {model: MODEL_NAMES[model] for model in models}
