"""The model that scores people on each scale: fitted here, taken from a calibration, or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Progress, stage
from ..diagnostics.scores import category_values
from ..errors import DataError, ItemLensError, Unsuitable, listed
from ..groups.two_groups import ModelName
from ..irt.calibration import Calibration
from ..irt.fit import Fit
from ..irt.fitting import apply_calibration, fit
from ..irt.registry import IRT_MODELS, Model
from ..irt.suitability import suitable_models
from ..prepare.columns import as_text, label_text
from ..rasch.many_facet import measures
from ..rasch.result import Measures
from ..responses import Responses, position
from ..scales.total import judge_total

# Responses an item from which estimating slopes costs the scores next to nothing.
FEWEST_FOR_SLOPES = {"binary": 200, "ordered": 100}
_FEWEST_FOR_SPREAD = 30  # people, to have their own mean and SD as the prior of their scores
_FEWEST_SHARED = 3  # items, to link two waves or groups


def default_model(r: Responses) -> str:
    """The 2PL or the graded model; in a small sample the Rasch or the partial credit model.

    A common slope is not chosen where over a tenth of the items run against the rest. Peaked items
    get a peaked model.
    """
    suits, total = suitable_models(r), judge_total(r)
    reads = "binary" if r.kind == "binary" else "ordered"
    free, common = (min(_plain(reads, c), key=lambda m: m.lead).name for c in (False, True))
    opposed = total.key and len(total.key.reverse) > r.n_items / 10
    few = suits and np.median(r.categories.answered) < FEWEST_FOR_SLOPES[reads]
    usual = [common, free] if few and not opposed else [free, common]
    if total.keyless:
        usual = [name for name in suits if IRT_MODELS[name].peaked] + usual
    return next((name for name in usual if name in suits), common)


def _plain(reads: str, common_slope: bool) -> list[Model]:
    """The models of such responses that have no guessing and no peak, the simplest first."""
    alike = [m for m in IRT_MODELS.values() if m.reads == reads and m.common_slope == common_slope]
    return sorted((m for m in alike if not (m.guessing or m.peaked)), key=lambda m: m.rank)


@dataclass(frozen=True, eq=False)
class ScaleModel:
    """`given` is the calibration, if any, that sets the scale; or a `reference` sets it. `reason`
    says why there is no `fit`, or why the reference could not be used."""

    responses: Responses
    fit: Fit | Measures | None
    reason: str = ""
    given: Calibration | None = None
    reference: Responses | None = None

    def linked(self, progress: Progress = None) -> Fit:
        """With the calibration as anchors: for these people's mean and SD, and for `drift`."""
        if not (self.given and isinstance(self.fit, Fit)):
            raise Unsuitable("There is no calibration to link to.")
        if self.fit.steps:
            return self.fit
        r = self.fit.responses
        return fit(r, _like(self.given, r), anchors=self.given, progress=progress)


@dataclass(frozen=True, eq=False)
class Scoring:
    """`scales` by name; a table that is scored whole has the one scale ""."""

    responses: Responses
    scales: dict[str, ScaleModel]

    def calibration(self) -> Calibration:
        """Of every scale, in one."""
        parts = {}
        for name, scale in self.scales.items():
            if not isinstance(scale.fit, Fit):
                why = "Raters are adjusted for by Rasch measures: anchor those on Measures."
                raise Unsuitable(f"There is no calibration to save. {scale.reason or why}")
            parts[name] = scale.fit.calibration
        return Calibration.joined(parts)

    def answers(self, person: object, scale: str | None = None) -> pd.DataFrame:
        """One person's responses: item, any option and key, resp, and from the model its expected
        value, its probability and the standardised residual z. By default on the first scale."""
        if scale is not None and scale not in self.scales:
            raise DataError(f"There is no scale {listed([scale])}.")
        own = self.scales[next(iter(self.scales)) if scale is None else scale]
        if isinstance(own.fit, Measures):
            return own.fit.answers(person).drop(columns="id")
        r = own.responses
        place = position(r.persons, person)
        cells = slice(*r.starts[place : place + 2])
        table = pd.DataFrame({"item": r.items[r.item[cells]]})
        if r.option is not None and (keys := _keys(own)):
            key = as_text(pd.Index(table["item"])).map(lambda item: "/".join(keys.get(item, ())))
            options = np.array([*as_text(r.options), ""])[r.option[cells]]
            table = table.assign(option=np.where(key != "", options, ""), key=key)
        table["resp"] = r.values[r.code[cells]]
        if own.fit is None or r.persons[place] not in own.fit.responses.persons:
            return table
        return table.merge(_expected(own.fit, r.persons[place]), "left", "item")


def scoring(
    r: Responses,
    model: ModelName | None = None,
    *,
    scales: Mapping[str, Sequence[Any]] | None = None,
    calibration: Calibration | None = None,
    anchors: Calibration | None = None,
    reference: Responses | None = None,
    progress: Progress = None,
) -> Scoring:
    """Fit `model` (by default `default_model`, or with raters Rasch measures) to each scale.

    `scales` are by default those chosen for `r`. With a `calibration` nothing is fitted; with
    `anchors`, only the other items and the population. A `reference`, such as the first wave, is
    fitted first and gives the anchors, so that the waves or groups of a table share one scale.
    """
    if not r.n_responses:
        raise Unsuitable("This table has no responses to score.")
    if calibration and (anchors or model):
        raise DataError("A calibration has its own models and takes no anchors. Give one of them.")
    if calibration:
        fits = apply_calibration(r, calibration).items()
        return Scoring(
            r, {name: ScaleModel(f.table, f, given=calibration.of_scale(name)) for name, f in fits}
        )
    if anchors and len(anchors.sds) > 1:
        scales = anchors.scales_in(r)
        if unknown := [item for item in as_text(r.items) if item not in anchors.by_name]:
            raise DataError(f"The scale of {listed(unknown)} is unknown. Link one scale at a time.")
    elif anchors:
        scales = {}
    elif scales is None:
        scales = r.scales if isinstance(r.scales, dict) else {}
    elif not all(map(len, scales.values())):
        raise DataError("Every scale needs at least one item.")
    tables = {name: r.only(items) for name, items in scales.items()} or {"": r}
    models = {}
    for done, (name, table) in enumerate(tables.items()):
        own, part = _among(model, table) if scales else model, stage(progress, done, len(tables))
        if anchors:
            given = anchors.of_scale(name) if scales else anchors
            linked = fit(table, own or _like(given, table), anchors=given, progress=part)
            models[name] = ScaleModel(linked.table, linked, given=given)
        elif reference:
            models[name] = _on_reference(reference, table, own, part)
        else:
            models[name] = _fitted(table, own, part)
    return Scoring(r, models)


def _among(model: ModelName | None, r: Responses) -> ModelName | None:
    """Of a model for each item, those of these items."""
    if not isinstance(model, Mapping):
        return model
    names = set(as_text(r.items))
    return {item: each for item, each in model.items() if label_text(item) in names}


def _on_reference(
    reference: Responses, r: Responses, model: ModelName | None, progress: Progress
) -> ScaleModel:
    """Anchored at the reference's items, and at its raters; or failing that, by itself."""
    shared, why = r.items[r.items.isin(reference.items)], "too few items are shared"
    try:
        if len(shared) >= min(_FEWEST_SHARED, r.n_items):
            base = reference if len(shared) == reference.n_items else reference.only(shared)
            first = _fitted(base, _among(model, base), stage(progress, 0, 2))
            if first.fit:
                linked = _anchored(first.fit, r, model, stage(progress, 1, 2))
                return replace(linked, reference=base)
            why = "no model suits them"
    except ItemLensError as error:
        why = str(error).rstrip(".")
    alone = _fitted(r, model, progress)
    apart = f"These scores are not on the scale of the table's other people ({why})."
    return replace(alone, reason=apart) if alone.fit else alone


def _anchored(
    first: Fit | Measures, r: Responses, model: ModelName | None, progress: Progress
) -> ScaleModel:
    if isinstance(first, Measures):
        assert r.ratings is not None
        held = {
            facet: table["measure"][table.index.isin(r.ratings[facet])].dropna()
            for facet, table in first.facets.items()
            if facet in ("item", "rater")
        }
        return ScaleModel(r, measures(r, progress=progress, anchors=held))
    given = first.calibration
    if r.n_persons < _FEWEST_FOR_SPREAD and r.items.isin(first.table.items).all():
        [linked] = apply_calibration(r, given).values()
    else:
        # An item with a score that the reference never had is estimated afresh.
        seen = r.value_counts.groupby("item")["resp"].agg(set).rename(label_text)
        ordered = not first.traits.reads_options
        whole = [
            i.name
            for i in given.items
            if i.model and not (ordered and seen[i.name] - {*i.categories})
        ]
        anchors = given.only(whole) if len(whole) >= _FEWEST_SHARED else given
        plain = model.partition(":")[0] if isinstance(model, str) else model  # anchors take no form
        linked = fit(r, plain or _like(given, r), anchors=anchors, progress=progress)
    return ScaleModel(r, linked, given=given)


def _fitted(r: Responses, model: ModelName | None, progress: Progress) -> ScaleModel:
    if model:
        return ScaleModel(r, fit(r, model, progress=progress))
    try:
        if r.ratings is not None:
            return ScaleModel(r, measures(r, progress=progress))
        return ScaleModel(r, fit(r, default_model(r), progress=progress))
    except Unsuitable as reason:
        return ScaleModel(r, None, str(reason))


def _like(anchors: Calibration, r: Responses) -> dict[Any, str]:
    """For each new item, the commonest model of the anchors with as many scores."""
    models = pd.Series({item.name: item.model for item in anchors.items}).dropna()
    is_wide = np.array([len(anchors.by_name[name].categories) > 2 for name in models.index])
    usual = IRT_MODELS[models.mode()[0]]
    if usual.reads in ("options", "scales"):
        return dict.fromkeys(r.items, usual.name)
    narrow = models[~is_wide].mode().get(0, usual.name)
    wide = models[is_wide].mode().get(0, _plain("ordered", usual.common_slope)[0].name)
    return dict(zip(r.items, np.where(r.categories.sizes > 2, wide, narrow).tolist(), strict=True))


def _keys(scale: ScaleModel) -> dict[str, tuple[str, ...]]:
    stated = dict(scale.responses.choices.key)
    return scale.fit.calibration.key if isinstance(scale.fit, Fit) else stated


def _expected(fitted: Fit, person: object) -> pd.DataFrame:
    """At the person's EAP."""
    design, place = fitted.design, position(fitted.responses.persons, person)
    cells = slice(*design.starts[place : place + 2])
    item, chosen = design.item[cells], (np.arange(cells.stop - cells.start), design.category[cells])
    p = fitted.probabilities(fitted.abilities[[place]])[item, :, 0] * design.present[item]
    values = category_values(fitted)[item]
    mean = np.vecdot(p, values)
    sd = np.sqrt(np.maximum(np.vecdot(p, values**2) - mean**2, 1e-12))
    columns = {"expected": mean, "probability": p[chosen], "z": (values[chosen] - mean) / sd}
    return pd.DataFrame({"item": fitted.responses.items[item]} | columns)
