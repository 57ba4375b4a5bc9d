"""One table's comparison of models: its gains, its key, and its method."""

from collections.abc import Sequence

import pandas as pd

from ... import core
from ..blocks import Column
from ..text import count, named
from .predictors import imv, measure, name, outcomes, step

COLUMNS: dict[str, str | Column] = {
    "se": "SE over draws",
    "low": "Low",
    "high": "High",
    "bits_se": "SE of bits",
    "meaning": "What it is",
    "count": Column("Responses in a draw", digits=0),
    "refitted": "Refitted with priors",
    "gain": "Gain over one fewer",
}
METHOD = r"""
**Cross-validation.** Each draw takes up to 3,000 people and deals their responses into folds. Every
model is fitted with one fold hidden and then predicts it, so all models meet the same responses.

**IMV.** The InterModel Vigorish (Domingue et al., 2024) turns a model's mean held-out
log-likelihood $\ell$ into the weight $w$ of an equally predictable coin,
$w \ln w + (1 - w) \ln (1 - w) = \ell$. Then A → B is $(w_B - w_A) / w_A$. The **yardstick** is the
step from a common slope to free slopes (Rasch → 2PL), which most analysts think worth taking.

**Options and categories** are scored by $\omega_c$ (Kanopka, 2023), a weighted mean of binary IMVs
over every pair of an item's options. A model that knows only right and wrong shares out P(wrong) by
the distractors' popularity in training. *Which wrong answer* uses wrong responses alone. The three
outcomes are different bets, so compare models within one, not sizes between them.

**Uncertainty.** `se` is the spread over draws, as in the study. Where draws share people it is too
small, so the bars and the verdict use `se_people`, which includes sampling people. The verdict is
the simplest model that you can score people with and that the paired difference cannot tell from
the best such model. It says *use* only if no other could gain 0.005 or more over it, which is about
the yardstick on a typical test; otherwise there are too few people to say. 0.02 is large.

**Several traits.** Subscale sums and correlated scales use your own scales as they are given, or
else find them anew in each fold's training responses. Exploratory factors need no scales.

**Continuous scores** are predicted as normal distributions. There is no coin, so the gain is the
ratio of two models' geometric mean densities, less one. It stands in the IMV's column.

**The study** is *What Is a Wrong Answer Worth?* (Rivadeneira Quintero et al., 2026). It predicts at
the EAP from unpenalised fits, which can pick the wrong winner on short or small tables. By default
ItemLens averages over the posterior and puts weak priors on the items.
"""


def reading(chosen: core.Contrasts, outcome: str) -> str:
    """How to read the charts of gains."""
    grey = chosen.yardstick and chosen.yardstick[0] != chosen.baseline
    yardstick = f" The grey yardstick is {step(*chosen.yardstick)}." if grey else ""  # type: ignore[misc]
    return (
        f"The {measure(outcome)} is how much more a bet on hidden responses wins with a model than "
        f"with {name(chosen.baseline)}: right of the dashed line is better.{yardstick} Bars are ±2 "
        "standard errors, sampling of people included."
    )


def gains_table(result: core.Comparison, chosen: core.Contrasts) -> pd.DataFrame:
    """The figures behind the charts of gains."""
    present = outcomes(result.pairs["outcome"])
    rows = pd.concat([core.gains(result.pairs, outcome, chosen.pairs) for outcome in present])
    return rows[["outcome", "baseline", "model", "imv", "se", "se_people", "bits", "folds_won"]]


def both_ways(result: core.Comparison) -> tuple[str, str] | None:
    """A common-slope model among those run, and the model to measure it against."""
    common = next((name for name in result.models if core.RUNGS[name].common_slope), None)
    others = [model for model in reversed(result.models) if model != common]
    return core.contrasts(result.models).yardstick or (common and (common, others[0])) or None


def key_warning(items: Sequence[str]) -> str:
    return (
        f"{count(len(items), 'item runs', 'items run')} against the rest ({named(items, 5)}). "
        "That blurs the sum score and breaks models with a common slope, so as recorded they look "
        "worse than they are."
    )


def key_sentence(recorded: core.Comparison, keyed: core.Comparison, pair: tuple[str, str]) -> str:
    before, after = (core.gain(result, result.outcome, pair)["imv"] for result in (recorded, keyed))
    return (
        f"The IMV of {name(pair[1])} over {name(pair[0])} is {imv(before)} as recorded, and "
        f"{imv(after)} with the suggested key."
    )
