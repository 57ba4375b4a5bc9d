"""A model for each item, so that multiple-choice and partial credit items share one scale."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..errors import DataError, Unsuitable, listed
from ..prepare.columns import as_text, label_text
from ..responses import Responses
from .registry import IRT_MODELS, MIXED, Model, model_named

_FORMAT = "(?i)format|type|kind"  # a testlet or a domain may be called MC too
_MULTIPLE_CHOICE = re.compile(r"mcq?|(multiple|single)[ _-]?choice|selected[ _-]?response", re.I)


def multiple_choice_items(r: Responses) -> list[Any]:
    """The two-score items that can be guessed, where a table also has others; or else none.

    They are those that a format column calls "MC", else those with a key, else all with two scores.
    """
    sizes = r.categories.sizes
    if r.kind == "continuous":
        return []
    columns = (as_text(pd.Index(c)) for _, c in r.item_covariates.filter(regex=_FORMAT).items())
    signs = [np.asarray(text.str.fullmatch(_MULTIPLE_CHOICE), bool) for text in columns]
    signs += [as_text(r.items).isin(dict(r.choices.key))]
    if (sizes > 2).any() and r.values[0] == 0:
        signs.append((r.ends["high"] == 1).to_numpy())
    chosen = next((sign & (sizes == 2) for sign in signs if (sign & (sizes == 2)).any()), None)
    return [] if chosen is None or chosen[sizes > 1].all() else list(r.items[chosen])


def mixed_models(r: Responses, guessable: Collection[object] | None = None) -> dict[Any, str]:
    """The 3PL for the multiple-choice items, and generalised partial credit for the others."""
    guessable = multiple_choice_items(r) if guessable is None else guessable
    if not len(guessable):
        raise Unsuitable(
            "The mixed model needs multiple-choice items beside items of another format, and none "
            "are marked here. Name a model for each item, or choose one for all."
        )
    marked = as_text(r.items).isin([label_text(item) for item in guessable])
    return dict(zip(r.items, np.where(marked, "3pl", "gpcm").tolist(), strict=True))


def models_named(r: Responses, model: str | Mapping[Any, str]) -> Model | dict[str, Model]:
    """One for all, or by each item's name as text. An item whose scores do not vary needs none."""
    if isinstance(model, str):
        if model.strip().casefold() != MIXED.name:
            return model_named(model, IRT_MODELS)
        model = mixed_models(r)
    models = {label_text(item): model_named(name, IRT_MODELS) for item, name in model.items()}
    if unknown := sorted(models.keys() - set(as_text(r.items))):
        raise DataError(f"This table has no item {listed(unknown)}.")
    return models


def blocks_of(
    models: Model | Mapping[str, Model], items: pd.Index, sizes: Ints
) -> Model | dict[Model, Ints]:
    """The places of each model's items, or the one model of them all."""
    if isinstance(models, Model):
        return models
    names = as_text(items).tolist()
    if absent := [name for name in names if name not in models]:
        raise DataError(f"Give a model for every item. There is none for {listed(absent)}.")
    each = np.array([models[name].name for name in names])
    blocks: dict[Model, Ints] = {
        IRT_MODELS[name]: np.flatnonzero(each == name) for name in np.unique(each)
    }
    for model, places in blocks.items():
        if model.reads == "binary" and len(wide := places[sizes[places] > 2]):
            raise Unsuitable(
                f"The {model.label} model needs two scores an item, and there are more on "
                f"{listed(items[wide])}."
            )
    return blocks if len(blocks) > 1 else next(iter(blocks))


def family_of(models: Model | Mapping[str, Model]) -> Model:
    """The one model, or what holds of the mixture."""
    if isinstance(models, Model):
        return models
    first, *others = kinds = [*{model.name: model for model in models.values()}.values()] or [MIXED]
    if not others:
        return first
    if odd := sorted(model.label for model in kinds if model.reads in ("options", "scales")):
        raise Unsuitable(f"The {odd[0]} model is for all of a table's items, and mixes with none.")
    return replace(
        MIXED,
        common_slope=all(model.common_slope for model in kinds),
        guessing=any(model.guessing for model in kinds),
        peaked=any(model.peaked for model in kinds),
        fewest_items=max(model.fewest_items for model in kinds),
    )
