"""The groups that item names, covariates and Q-matrices suggest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from os.path import commonprefix

import numpy as np
import pandas as pd

from ..responses import Responses
from .clusters import renumbered

_TESTLET = re.compile("testlet|family|passage|stimulus|bundle", re.IGNORECASE)
# Words, camelCase parts and numbers: "bfi_Extra12r" is bfi, Extra, 12, r.
_PART = re.compile(r"\d+|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")


@dataclass(frozen=True, eq=False)
class Labelling:
    """``member`` is each item's place in ``names``, or -1. ``source`` is "names" or a column."""

    source: str
    names: list[str]
    member: np.ndarray

    @property
    def testlets(self) -> bool:
        return bool(_TESTLET.search(self.source))


def labellings(responses: Responses) -> list[Labelling]:
    """Each different way to put most of the items into two or more groups, covariates first."""
    found: dict[bytes, Labelling] = {}
    items = list(map(str, responses.items.tolist()))
    columns = sorted(_columns(responses), key=lambda column: not _TESTLET.search(column[0]))
    for source, labels in [*columns, *(("names", stems) for stems in _stems(items))]:
        if len(set(labels)) < 2:
            continue
        codes, names = pd.factorize(np.array(labels, object))
        member = renumbered(codes, 2)
        used = np.unique(codes[member >= 0])
        if 2 <= len(used) <= len(codes) / 2 and (member >= 0).mean() >= 2 / 3:
            labelling = Labelling(source, list(map(str, names[used])), member)
            found.setdefault(member.tobytes(), labelling)
    return list(found.values())


def _columns(responses: Responses) -> Iterator[tuple[str, list[str | None]]]:
    """Item covariates; and a Q-matrix as one, giving each item its skill if it has only one."""
    skills = {}
    for name, column in responses.item_covariates.items():
        texts = [*map(str, column.array.categories.tolist()), None]
        labels = [texts[code] for code in column.array.codes]
        if name.lower().startswith("qmatrix"):
            skill = name[len("qmatrix") :].strip("_") or name
            skills[skill] = [label not in (None, "0", "0.0", "False", "FALSE") for label in labels]
        else:
            short = name.removeprefix("itemcov_")
            yield name, [f"{short} {x}" if x and x[0].isdigit() else x for x in labels]
    if skills:
        names, needs = list(skills), np.array(list(skills.values())).T
        yield "Q-matrix", [names[row.argmax()] if row.sum() == 1 else None for row in needs]


def _stems(items: list[str]) -> Iterator[list[str | None]]:
    """What precedes a name's last number, each of its first four parts, and its last part."""
    parts = [_PART.findall(name) for name in items]
    stems = [re.sub(r"[\W_]*\d+\D*$", "", name) for name in items]
    shared = re.sub(r"[^\W_]*$", "", commonprefix(stems))  # noqa: RUF071 (not paths)
    yield [stem.removeprefix(shared) or None for stem in stems]
    for place in (0, 1, 2, 3, -1):
        chosen = [part[place] if len(part) > max(place, 0) else None for part in parts]
        yield [None if part is None or part.isdigit() else part for part in chosen]


def name_clusters(member: np.ndarray, candidates: list[Labelling]) -> tuple[list[str], str | None]:
    """Name clusters after the labelling that matches most of them; "" for those it does not.

    A label matches if it holds over two thirds of the cluster, and the cluster of the label.
    """
    inside = member[:, None] == np.arange(member.max() + 1)
    best: tuple[int, list[str], str | None] = (0, [""] * inside.shape[1], None)
    for labelling in candidates:
        labelled = labelling.member[:, None] == np.arange(len(labelling.names))
        shared = inside.T.astype(int) @ labelled
        matches = 3 * shared > 2 * np.maximum.outer(inside.sum(0), labelled.sum(0))
        if (shared * matches).sum() > best[0]:
            names = [labelling.names[row.argmax()] if row.any() else "" for row in matches]
            best = ((shared * matches).sum(), names, labelling.source)
    return best[1:]
