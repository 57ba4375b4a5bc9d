"""Cross-validating several models on shared folds."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, count

import numpy as np
import pandas as pd

from ..arrays import Ints, Progress, monotone, scramble, spans
from ..blas import one_blas_thread
from ..errors import DataError, Unsuitable
from ..irt.coding import with_options
from ..responses import Responses
from . import cleaning
from .by_group import grouping
from .comparison import Comparison, summarise
from .draw import Draw, outcomes_of, run_draws
from .folds import Fold, cell_folds, deal, given_folds, people_folds
from .imv import MOST_PAIRS
from .ladder import check_design, check_models, ladder, study_models
from .rungs import RUNGS, reads_options
from .scoring import JACKKNIFE_GROUPS
from .settings import Block, Holdout, Predict, Preset, Settings
from .verdict import people_differ

STUDY_POINTS = 61
_FEWEST_PER_ITEM = 20  # responses in a draw, for a sparse table to be fitted whole
_PERSONS = 3000
_MOST_THREADS = 4
_CELLS_AT_ONCE = 3_000_000  # in the draws under way, which then take about 1 GB
# On a small table a fit is mostly Python's overhead, which draws of the same people can share.
_MOST_TOGETHER, _CELLS_TOGETHER = 4, 150_000
_THREADS_FROM = 50_000  # responses; under that, threads only take turns and delay the first draw


def compare(
    r: Responses,
    models: Sequence[str] | None = None,
    *,
    draws: int | None = None,
    folds: int | pd.DataFrame = 5,
    seed: int = 0,
    preset: Preset | None = None,
    holdout: Holdout = "cells",
    predict: Predict | None = None,
    block: Block | None = None,
    points: int | None = None,
    persons: int = _PERSONS,
    group_by: str | None = None,
    jobs: int | None = None,
    progress: Progress = None,
    on_draw: Callable[[Comparison], None] | None = None,
) -> Comparison:
    """Compare models by how well they predict held-out responses.

    There are 10 draws, or 2 with "ggum" or several traits, as in "graded:scales" or "graded:5".
    Each draw takes up to `persons` people and deals their cells (or, with `holdout="people"`,
    the people) into folds. `folds` may be a frame of id, item and fold: then exactly those cells
    and folds are used, in one draw. By default models have weak priors and predict over the
    posterior. `preset="study"` is the procedure of "What Is a Wrong Answer Worth?": no priors,
    prediction at the EAP, 61 points, its cleaning and its dense block.

    "2pl:dif" against "2pl:groups" asks whether the groups of the covariate `group_by` need their
    own item parameters.

    The numbers depend on the responses, the settings and the seed, never on `jobs` (threads).
    `on_draw` gets the comparison so far as each draw but the last finishes.
    """
    study = preset == "study"
    listed_folds = folds if isinstance(folds, pd.DataFrame) else None
    settings = Settings(
        models=(),
        draws=1 if draws is None or listed_folds is not None else draws,
        folds=folds if listed_folds is None else 2,
        seed=seed,
        preset=preset,
        holdout=holdout,
        predict=predict or ("eap" if study else "posterior"),
        block=block,
        points=points or (STUDY_POINTS if study else None),
        persons=persons,
    )
    # Items outside the block have no say in which models suit.
    used, chosen = _choose_block(r, settings) if listed_folds is None else (r, settings)
    if study and r.kind == "nominal":
        raise Unsuitable("The study's procedure needs a key, and this table has none.")
    if models is None:
        models = study_models(used) if study else ladder(used)
    settings = replace(settings, models=check_models(used, models))
    if any(RUNGS[name].groups_differ for name in settings.models):
        settings = replace(settings, group_by=grouping(used, group_by))
    if draws is None and listed_folds is None:
        settings = replace(settings, draws=default_draws(settings.models))
    outcomes = outcomes_of(used, settings.models)
    if "wrong" in outcomes:
        r = with_options(r)
        used, chosen = _choose_block(r, settings) if listed_folds is None else (r, settings)
    r, settings = used, replace(settings, block=chosen.block)
    check_design(r)

    everyone = None  # cleaned once, if every draw has them all
    if listed_folds is None and r.n_persons <= persons:
        everyone = _cleaned(r, np.arange(r.n_persons), settings)
    elif listed_folds is not None:
        listed = _listed_sample(r, listed_folds, settings)
        settings = replace(settings, folds=len(listed[1][0]), block="whole")

    fits, done = settings.draws * settings.folds * len(settings.models), count(1)
    progress = monotone(progress)

    def tick(finished: int) -> None:
        if progress:
            progress(finished and min(next(done) / fits, 1))

    def run(numbers: range) -> list[Draw]:
        sample = _sample(r, settings, numbers, everyone) if listed_folds is None else listed
        return run_draws(*sample, outcomes, settings, tick)

    together = min(max(_CELLS_TOGETHER // r.n_responses, 1), _MOST_TOGETHER) if everyone else 1
    batches = [range(settings.draws)[span] for span in spans(settings.draws, together)]
    finished: list[Draw] = []
    differ = people_differ(cleaning.draw_people(r, persons, np.random.default_rng(seed))[0])
    with one_blas_thread():
        for draw in chain.from_iterable(_in_order(run, batches, jobs or default_threads(r))):
            finished.append(draw)
            if on_draw and len(finished) < settings.draws:
                on_draw(summarise(finished, settings, r.n_persons, differ))
    return summarise(finished, settings, r.n_persons, differ)


def default_draws(models: Sequence[str]) -> int:
    """Fewer where a model takes longer than all the usual ones together."""
    rungs = [RUNGS[name] for name in models]
    return 2 if any(g.several_traits or (g.peaked and g.reads != "binary") for g in rungs) else 10


Cleaned = tuple[Responses, Ints]
Sample = tuple[Responses, list[list[Fold]], Ints]  # cleaned cells, draws' folds, jackknife groups


def _choose_block(r: Responses, settings: Settings) -> tuple[Responses, Settings]:
    block = settings.block
    if block is None and cleaning.is_sparse(r):
        per_item = r.density * min(r.n_persons, settings.persons)
        width = max(len(r.values), min(len(r.options), 5) * r.has_options)
        width = 2 if r.kind == "continuous" else width
        too_wide = r.n_items * width * (width - 1) / 2 > MOST_PAIRS
        too_thin = per_item < _FEWEST_PER_ITEM and r.n_persons > settings.persons
        block = "dense" if settings.study or too_wide or too_thin else None
    r = cleaning.dense_block(r) if block == "dense" else r
    return r, replace(settings, block=block or "whole")


def _sample(r: Responses, settings: Settings, numbers: range, everyone: Cleaned | None) -> Sample:
    rngs = [np.random.default_rng([settings.seed, number]) for number in numbers]
    folds, persons = settings.folds, settings.persons
    clean, groups = everyone or _cleaned(*cleaning.draw_people(r, persons, *rngs), settings)
    if settings.holdout == "people":
        return clean, [people_folds(clean, folds, rng) for rng in rngs], groups
    return clean, [cell_folds(clean, deal(clean.n_responses, folds, rng)) for rng in rngs], groups


def _cleaned(drawn: Responses, places: Ints, settings: Settings) -> Cleaned:
    if any(map(reads_options, settings.models)):
        clean = cleaning.clean_options(drawn, settings.study)
    else:
        clean = drawn.varying()
    check_models(clean, settings.models)
    if clean.n_persons < drawn.n_persons:
        places = places[drawn.persons.get_indexer(clean.persons)]
    return clean, _groups(places)


def _listed_sample(r: Responses, frame: pd.DataFrame, settings: Settings) -> Sample:
    if settings.holdout == "people":
        raise DataError("A frame of folds holds out cells; it cannot hold out people too.")
    if any(map(reads_options, settings.models)):
        r = cleaning.pool_rare_options(r, drop_rare_pools=False)
    fold = given_folds(r, frame)
    listed = r.take(cells=fold >= 0).noting(
        "Responses left out", (fold < 0).sum(), "The folds do not list them."
    )
    fold = fold[fold >= 0][(listed.categories.sizes > 1)[listed.item]]
    listed = listed.varying()
    check_models(listed, settings.models)
    return listed, [cell_folds(listed, fold)], _groups(np.arange(listed.n_persons))


def _groups(places: Ints) -> Ints:
    return (scramble(places) % JACKKNIFE_GROUPS).astype(np.intp)


def default_threads(r: Responses) -> int:
    if r.n_responses < _THREADS_FROM:
        return 1
    room = int(_CELLS_AT_ONCE / (r.n_responses * min(_PERSONS / r.n_persons, 1)))
    return min(os.cpu_count() or 1, _MOST_THREADS, max(room, 1))


def _in_order(
    run: Callable[[range], list[Draw]], batches: list[range], threads: int
) -> Iterator[list[Draw]]:
    if min(threads, len(batches)) == 1:
        yield from map(run, batches)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(run, batches)
