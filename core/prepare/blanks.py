"""Scoring as wrong the blanks that a long table leaves out altogether."""

from dataclasses import replace

import numpy as np

from ..arrays import narrow, spans
from ..ledger import Ledger
from .columns import Coded
from .repeats import Deduplicated
from .scoring import Scores
from .selection import Selection

_SPARSEST = 0.25


def fill_absent(
    cells: Deduplicated, scores: Scores, person: Coded, item: Coded, rows: Selection, *, rated: bool
) -> tuple[Deduplicated, Ledger]:
    """Score wrong each cell that has no row, unless the table shows that it was never given."""
    keep, asked, offered = rows.keep, rows.people, rows.items
    size = int(asked.sum()) * int(offered.sum())
    if cells.per_person.sum() == size:
        return cells, Ledger()
    if np.count_nonzero(keep) < _SPARSEST * size:
        absent = size - int(np.count_nonzero(keep))
        why = "Most cells have none, so people were given different items. They are not wrong."
        return cells, Ledger().add("Cells without a row left out", absent, why, share=absent / size)

    row, column = np.cumsum(asked) - 1, np.cumsum(offered) - 1
    given = np.zeros((asked.sum(), offered.sum()), bool)
    for span in spans(len(keep)):
        given[row[person.codes[span][keep[span]]], column[item.codes[span][keep[span]]]] = True
    absent = size - int(np.count_nonzero(given))
    if rated or scores.lists_blanks or not absent:
        why = "The table has rows for its blanks" if scores.lists_blanks else "These are ratings"
        why += ", so a cell without one was not given, and is not wrong."
        return cells, Ledger().add("Cells without a row left out", absent, why)

    scored = np.zeros(given.shape, bool)
    owner = np.repeat(narrow(row[asked]), cells.per_person[asked])
    scored[owner, narrow(column)[cells.columns[0]]] = True
    filled = scored | ~given
    columns = [
        np.broadcast_to(np.flatnonzero(offered).astype(item.codes.dtype), given.shape)[filled]
    ]
    for recorded, blank in zip(cells.columns[1:], (scores.wrong, -1, -1), strict=False):
        columns.append(np.full(len(columns[0]), blank, recorded.dtype))
        columns[-1][scored[filled]] = recorded
    per_person = np.zeros_like(cells.per_person)
    per_person[asked] = filled.sum(axis=1)
    why = f"Chosen rule: a blank scores {scores.values[scores.wrong]:g}. These have no row."
    ledger = Ledger().add("Blank responses scored wrong", absent, why)
    return replace(cells, columns=columns, per_person=per_person), ledger
