"""Which models a table can support, and why not the others."""

from collections.abc import Callable

import numpy as np

from ..errors import DataError, Unsuitable, listed
from ..responses import Responses
from .coding import MOST_OPTIONS
from .quadrature import MOST_POINTS
from .registry import IRT_MODELS, MODELS, Model

FEWEST_PERSONS = 10
MOST_ITEMS = 100_000


def suitable_models(r: Responses, among: dict[str, Model] = IRT_MODELS) -> list[str]:
    """The models worth fitting to this table.

    On two categories the ordered models are the Rasch model or the 2PL again, so they are not
    listed, though they can be fitted.
    """
    return [
        name
        for name, model in among.items()
        if obstacle(r, model) is None and not (model.polytomous_only and r.kind == "binary")
    ]


def check_model(
    r: Responses, model: Model, suitable: Callable[[Responses], list[str]] = suitable_models
) -> None:
    if reason := obstacle(r, model):
        others = [MODELS[name].label for name in suitable(r)]
        raise Unsuitable(reason + (f" Models that suit: {listed(others, 20)}." if others else ""))


def check_rising(model: Model) -> None:
    if model.peaked:
        raise Unsuitable(
            f"Under the {model.label} model agreement peaks, so the trait has no high end. "
            "Groups and waves are compared under a model that rises with the trait."
        )


def is_free_text(r: Responses) -> bool:
    """Whether some item of a nominal table has too many answers, or answers that seldom recur."""
    sizes = r.categories.sizes
    seldom_recur = 2 * sizes.sum() > r.n_responses
    return bool(sizes.max(initial=0) > (12 if seldom_recur else MOST_OPTIONS))


def obstacle(r: Responses, model: Model) -> str | None:
    """Why the model cannot be fitted, if it cannot."""
    is_model = any(model.formulas) or model.multidimensional
    subject = f"The {model.label} {'model' if is_model else 'baseline'}"
    varying = int((r.categories.sizes > 1).sum())
    if r.kind == "nominal" and is_free_text(r):
        return "These answers look like free text, and no model reads that."
    if r.kind == "nominal" and not model.keyless:
        return f"{subject} needs scores, and this table has options but no key."
    if r.kind == "continuous" and model.curves:
        return "These responses are continuous, and item response models need categories."
    if r.kind != "continuous" and model.reads == "continuous":
        return f"{subject} needs continuous scores; these are categories."
    if r.n_persons < FEWEST_PERSONS:
        return f"A model needs at least {FEWEST_PERSONS} people; this table has {r.n_persons}."
    if varying < model.fewest_items:
        return (
            f"{subject} is not identified with fewer than {model.fewest_items} "
            f"items whose scores vary; this table has {varying}."
        )
    if varying > MOST_ITEMS:
        return f"Models are limited to {MOST_ITEMS:,} items; this table has {varying:,}."
    if r.answered.max() < 2:
        return "Nobody answered more than one item, so no model is identified."
    if model.reads == "binary" and r.kind != "binary":
        return f"{subject} needs two scores an item; some items here have more."
    if model.reads_options and not (r.has_options or r.kind == "nominal"):
        return (
            f"{subject} needs the option each person chose (a text column) "
            "beside a right-or-wrong score."
        )
    return None


def check_points(points: int | None) -> None:
    if points is not None and not 11 <= points <= MOST_POINTS:
        raise DataError(f"The grid takes 11 to {MOST_POINTS} points, not {points}.")


def check_connected(r: Responses) -> None:
    if r.groups.max() > 0:
        firsts = r.items[np.unique(r.groups, return_index=True)[1]]
        raise Unsuitable(
            f"The items fall into {len(firsts):,} sets that share no people (those with "
            f"{listed(firsts)}), so no one scale links them. Choose the items of one set."
        )
