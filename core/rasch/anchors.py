"""Measures that are held at given values, so that a new panel or form stays on an old ruler."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError, listed
from ..prepare.columns import as_text, label_text
from .design import Design

Anchors = Mapping[str, Mapping[Any, float] | pd.Series]

_FURTHEST = 30.0  # logits


def anchor_values(design: Design, anchors: Anchors) -> tuple[dict[str, np.ndarray], list[str]]:
    """Per facet but persons: each element's anchor, or NaN; and the anchors not in the design."""
    values = {facet: np.full(len(design.labels[facet]), np.nan) for facet in design.elements}
    if set(anchors) - values.keys():
        raise DataError(
            f"Anchors are given by facet, for {listed(values)}, as in {{'item': {{'q1': 0.5}}}}."
        )
    absent: list[str] = []
    for facet, given in anchors.items():
        try:
            measures = {label_text(name): float(value) for name, value in dict(given).items()}
        except (TypeError, ValueError) as error:
            raise DataError(f"The anchors of {facet} must be names with their measures.") from error
        if far := [name for name, value in measures.items() if abs(value) > _FURTHEST]:
            raise DataError(f"An anchor is in logits, within ±{_FURTHEST:g}: see {listed(far)}.")
        names = as_text(design.labels[facet])
        values[facet] = np.array([measures.get(name, np.nan) for name in names])
        absent += [name for name in measures if name not in names]
        if measures and np.isnan(values[facet]).all():
            raise DataError(f"No {facet} in this table is named {listed(measures)}.")
    return values, absent
