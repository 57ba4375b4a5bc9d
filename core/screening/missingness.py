"""Who answered what."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..responses import Responses


@dataclass(frozen=True, eq=False)
class Missingness:
    """`items` has item, answered, missing and share_missing; `people` has answered and people."""

    share: float
    complete: int
    items: pd.DataFrame
    people: pd.DataFrame


def missingness(responses: Responses) -> Missingness:
    """Count the empty cells of the people x items table, by item and by person.

    A cell is missing whether it was left blank or never given. Ids with no response at all are
    not counted. In R: `colSums(is.na(x))` and `rowSums(!is.na(x))`.
    """
    answered, people = responses.categories.answered, responses.n_persons
    by_person = np.bincount(responses.answered, minlength=responses.n_items + 1)
    lengths = np.flatnonzero(by_person)
    items = {"item": responses.items, "answered": answered, "missing": people - answered}
    return Missingness(
        share=1 - responses.density,
        complete=int(by_person[-1]),
        items=pd.DataFrame(items | {"share_missing": (people - answered) / max(people, 1)}),
        people=pd.DataFrame({"answered": lengths, "people": by_person[lengths]}),
    )
