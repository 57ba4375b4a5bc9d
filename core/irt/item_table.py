"""Item parameters as a tidy table, in slope-intercept and difficulty form."""

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask
from ..prepare.columns import label_text
from ..significance import Z95
from .blocks import ItemBlocks
from .coding import MOST_OPTIONS, Coding
from .estimate import Estimate
from .factors.estimate import FactorEstimate

_DIVIDED_BY_SLOPE = ("difficulty", "location", "threshold")
FLAT_NOTE = "The slope cannot be told from zero, so a position on the scale would mean nothing."
_NOTES = pd.array(["", FLAT_NOTE], "str")


def item_table(
    fitted: Estimate, coding: Coding, flat: Mask, covariance: Floats | None = None
) -> pd.DataFrame:
    """A row per item, threshold or option; with `covariance`, delta-method `_se` columns too."""
    columns = _report(fitted, fitted.params)
    rows = ~np.isnan(columns["intercept"])
    if covariance is not None:
        errors = _delta_method(fitted, covariance)
        columns = {
            label: value
            for name in columns
            for label, value in [(name, columns[name]), (f"{name}_se", errors[name])]
        }
    for name in columns:
        if name.startswith(_DIVIDED_BY_SLOPE):
            columns[name] = np.where(flat[:, None], np.nan, columns[name])

    item, category = np.nonzero(rows)
    labels = {"item": coding.responses.items.take(item)}
    if fitted.blocks.mixed:
        labels["model"] = fitted.blocks.names[item].tolist()
    if coding.responses.kind == "nominal":
        labels["option"] = coding.labels[rows].tolist()
    elif fitted.blocks.blocks[0].model.reads_options:
        labels |= {"option": coding.labels[rows].tolist(), "key": category == 0}
    elif coding.design.width > 2:
        labels["category"] = coding.labels[rows].astype(float)
    values = {name: column[rows] for name, column in columns.items()}
    return pd.DataFrame(labels | values | {"note": _NOTES.take(1 * flat[item])}, copy=False)


def by_item(items: pd.DataFrame) -> pd.DataFrame:
    """An item table with a row an item. What varies within an item gets a column for each
    category or option, named for its label (or its place, if the labels are free text)."""
    label = next((name for name in ("category", "option") if name in items), None)
    if label is None:
        return items.set_index("item")
    if "key" in items:
        items = items.assign(key=items["option"].where(items["key"]))
    if items[label].nunique() > MOST_OPTIONS:
        items = items.assign(**{label: items.groupby("item").cumcount() + 1})
    rows = items.drop(columns=label).groupby("item", sort=False)
    wide = rows.first()
    varying = [name for name in wide if rows[name].nunique().max() > 1]
    spread = items.pivot(index="item", columns=label, values=varying)
    spread.columns = [f"{name}_{label_text(value)}" for name, value in spread.columns]
    return wide.drop(columns=[*varying, "note"]).join(spread).assign(note=wide["note"])


def flat_items(fitted: Estimate, covariance: Floats) -> Mask:
    """Items whose 95% interval for the slope holds zero, where the table divides by it."""
    params = fitted.params
    divides = not set(_DIVIDED_BY_SLOPE).isdisjoint(_report(fitted, params))
    if not divides:
        return np.zeros(len(params), bool)
    slope, variance = map(fitted.blocks.first_slopes, (params, covariance.diagonal(0, 1, 2)))
    return (slope**2 < Z95**2 * variance) & (fitted.blocks.first_slopes(fitted.parameters.free) > 0)


def _report(fitted: Estimate, params: Floats) -> dict[str, Floats]:
    if fitted.blocks.mixed:
        return _mixed_report(fitted.blocks, params)
    [block] = fitted.blocks.blocks
    columns = block.curves.report(params[:, block.columns], block.present)
    if not isinstance(fitted, FactorEstimate):
        return columns
    shape, names = block.present.shape, enumerate(fitted.structure.names)
    slopes = {f"slope_{name}": np.broadcast_to(params[:, k, None], shape) for k, name in names}
    return slopes | {name: columns[name] for name in ("intercept", "guessing") if name in columns}


def _mixed_report(blocks: ItemBlocks, params: Floats) -> dict[str, Floats]:
    """An item has NaN in the columns that only other models have."""
    columns: dict[str, Floats] = {}
    for b in blocks.blocks:
        for name, own in b.curves.report(params[b.items, b.columns], b.present).items():
            whole = columns.setdefault(name, np.full(blocks.present.shape, np.nan))
            whole[b.items, : own.shape[1]] = own
    return columns


def _delta_method(fitted: Estimate, covariance: Floats) -> dict[str, Floats]:
    step, base = 1e-7, _report(fitted, fitted.params)
    nudged = [_report(fitted, fitted.params + h) for h in step * np.eye(fitted.params.shape[1])]
    errors = {}
    for name, column in base.items():
        by = np.stack([(other[name] - column) / step for other in nudged], -1)
        errors[name] = np.sqrt(np.maximum(((by @ covariance) * by).sum(-1), 0))
    return errors
