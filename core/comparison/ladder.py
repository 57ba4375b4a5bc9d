"""Which rungs a comparison may use, and which it uses by default."""

from collections.abc import Sequence

import numpy as np

from ..errors import DataError, Unsuitable
from ..irt.coding import chosen_options, code
from ..irt.registry import MODELS, Model
from ..irt.starts import StartStats
from ..irt.suitability import check_connected, check_model, suitable_models
from ..responses import Responses
from ..scales.total import has_constant_sum, judge_total
from .cleaning import clean_options, draw_people, is_sparse
from .imv import MOST_PAIRS, count_pairs
from .rungs import RUNGS, Rung, reads_options, rung_named, simplicity

_SAMPLE = 3_000  # people
_SHAPE_PEOPLE, _SHAPE_ITEMS = 500, 15

PREDICTORS = {name: rung.label for name, rung in RUNGS.items() if not rung.form}
STUDY_MODELS = tuple(name for name in PREDICTORS if MODELS[name].in_study)


def comparable_models(r: Responses) -> list[str]:
    """Every model that suits the table, simplest first, without its other forms."""
    names = sorted(suitable_models(r, MODELS), key=simplicity)
    if r.has_options and any(map(reads_options, names)) and not _is_multiple_choice(r):
        return [name for name in names if not reads_options(name)]
    return names


def comparable_rungs(r: Responses) -> list[str]:
    """Those models, and each form of them that suits the table."""
    models = comparable_models(r)
    return [name for name, rung in RUNGS.items() if rung.base.name in models and suits(r, rung)]


def ladder(r: Responses) -> list[str]:
    """The default comparison: the rising models that suit, and what the table's structure asks for.

    Unfolding models join where items are peaked, and the ideal point model where they pull two
    ways. Distinct traits bring subscale sums, correlated scales and as many exploratory factors.
    Response times bring the sum score with times. One trait, measured well enough to show its
    shape, brings the leading model with a flexible ability.
    """
    if not (names := comparable_models(r)) or r.kind == "nominal":
        return names
    total = judge_total(r)
    if total.problem != "peaked":
        unfolds = "ideal" in names and not r.has_options and _pulls_two_ways(r)
        names = [n for n in names if not MODELS[n].peaked or (unfolds and n == "ideal")]
    if "sumscore" in names and suits(r, timed := RUNGS["sumscore:times"]):
        names.insert(names.index("sumscore") + 1, timed.name)
    if len(total.scales) > 1 and (model := factor_model(r)):
        forms = ("sumscore:scales", f"{model.name}:scales", f"{model.name}:{len(total.scales)}")
        names += [name for name in forms if name in RUNGS and suits(r, RUNGS[name])]
    elif not total.problem and _shows_its_shape(r):
        able = [name for name in names if MODELS.get(name) and MODELS[name].takes_flexible_ability]
        names += [f"{name}:flexible" for name in sorted(able, key=lambda n: MODELS[n].lead)[:1]]
    return sorted(names, key=simplicity)


def factor_model(r: Responses) -> Model | None:
    """The usual model for several factors: the 2PL, or its counterpart for other scores."""
    able = [MODELS[name] for name in suitable_models(r, MODELS) if MODELS[name].multidimensional]
    return min(able, key=lambda model: model.lead, default=None)


def study_models(r: Responses) -> tuple[str, ...]:
    """The study's four; without options, only its yardstick can be run."""
    return tuple(name for name in STUDY_MODELS if r.has_options or not reads_options(name))


def suits(r: Responses, rung: Rung) -> bool:
    """Whether a table that suits the model can take its form too."""
    try:
        if rung.form:
            rung.form.check(r, rung.base)
    except Unsuitable:
        return False
    return True


def check_models(r: Responses, names: Sequence[str]) -> tuple[str, ...]:
    """The rungs under their own names, if they are several and all suit the table."""
    rungs = [rung_named(name) for name in ([names] if isinstance(names, str) else names)]
    for rung in rungs or [RUNGS["means"]]:
        check_model(r, rung.base, comparable_models)
        if rung.form:
            rung.form.check(r, rung.base)
    models = tuple(rung.name for rung in rungs)
    if len(models) < 2 or len(set(models)) < len(models):
        raise DataError("A comparison needs two or more different models.")
    return models


def check_design(r: Responses) -> None:
    """Refuse a table on which held-out prediction would not mean what it seems to."""
    check_connected(r.varying())
    if r.kind != "nominal" and has_constant_sum(r):
        raise Unsuitable(
            "Everyone's responses add up to the same total, as ranks and forced choices do, so the "
            "visible ones give a hidden one away and no comparison is fair. Unfolding suits such "
            "tables."
        )


def _sample(r: Responses) -> Responses:
    return draw_people(r, _SAMPLE, np.random.default_rng(0))[0]


def _shows_its_shape(r: Responses) -> bool:
    return int((r.answered >= _SHAPE_ITEMS).sum()) >= _SHAPE_PEOPLE


def _is_multiple_choice(r: Responses) -> bool:
    try:
        clean = clean_options(_sample(r), study=False)
    except Unsuitable:
        return False
    if clean.n_items < MODELS["nested"].fewest_items:
        return False
    # A sparse table that is too wide is cut to its dense block.
    return is_sparse(r) or count_pairs(chosen_options(clean)[0].sizes) <= MOST_PAIRS


def _pulls_two_ways(r: Responses) -> bool:
    sample = _sample(r).varying()
    if sample.n_items < MODELS["ideal"].fewest_items or sample.density < 0.5:
        return False
    loadings = StartStats.of(code(sample, "binary").design).components[:, 0]
    return bool(min(np.mean(loadings < -0.3), np.mean(loadings > 0.3)) >= 0.2)
