"""The field's words for the table at hand: a questionnaire has no ability and no hard items."""

from typing import NamedTuple

import numpy as np

from ... import core
from ...data import examples
from ...data.irw import catalogue
from ...data.store import TableInfo


class Terms(NamedTuple):
    trait: str
    mean: str  # an item's mean response, scaled to 0-1
    mean_ends: str
    place: str  # an item's place on the trait's scale
    higher: str  # what a higher measure means
    easy: str
    hard: str
    test: str
    mark: str  # a person's sum


TEST = Terms(
    "ability", "difficulty", "0 is hard, 1 is easy", "difficulty",
    "more able for a person, harder for an item", "easy", "hard", "test", "mark",
)  # fmt: skip
QUESTIONNAIRE = Terms(
    "trait level", "endorsement", "0 is the lowest response, 1 the highest", "location",
    "more of the trait for a person, less endorsed for an item", "more endorsed", "less endorsed",
    "scale", "sum score",
)  # fmt: skip
# Scores of 0 and 1 may be right answers or agreements, and these words suit both.
NEUTRAL = QUESTIONNAIRE._replace(
    mean="mean score", higher="more of the trait for a person, lower scores for an item",
    easy="higher-scoring", hard="lower-scoring",
)  # fmt: skip


def terms_for(r: core.Responses, construct: str) -> Terms:
    """A key or raters mark a test. Most items having three categories, a fifth being reversed or
    needing it, or single-peaked items mark a questionnaire. Any other table is a test only if its
    `construct_type` is cognitive, or its blanks are scored wrong."""
    if r.kind == "nominal":
        return NEUTRAL
    if r.has_options or r.ratings is not None:
        return TEST
    if r.kind == "continuous" or np.median(r.categories.sizes) > 2:
        return QUESTIONNAIRE
    total = core.judge_total(r)
    turned = {*r.reversed, *(total.key.reverse if total.key else ())}
    if total.keyless or len(turned) > r.n_items / 5:
        return QUESTIONNAIRE
    return TEST if r.choices.blanks == "wrong" or "Cognitive" in construct else NEUTRAL


def construct_type(info: TableInfo) -> str:
    """The catalogue's tag, such as Personality; empty for a user's own table."""
    if info.origin == "example":
        return examples.every()[info.name].subject
    rows = catalogue.rows() if info.origin == "irw" else None
    return "" if rows is None else str(rows["subject"].get(info.name.lower(), ""))
