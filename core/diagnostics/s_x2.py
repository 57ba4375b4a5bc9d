"""Orlando and Thissen's (2000) S-X2: observed against expected responses at each sum score."""

import numpy as np
import scipy

from ..arrays import Floats, Ints, Progress
from ..irt.fit import Fit
from ..ledger import Ledger
from .booklets import ENOUGH_PEOPLE, Booklet, booklets
from .cells import tabulate
from .score_table import without_each
from .scores import by_rank, category_ranks, person_sums

MOST_STEPS = 600
SMALLEST_EXPECTED = 1.0


def s_x2(fit: Fit, progress: Progress = None) -> tuple[dict[str, Floats], Ledger]:
    """The sum of (O - E)^2 / E over sum scores and categories (Kang and Chen, 2008).

    It uses the people who answered every item, or adds up over booklets. The degrees of freedom are
    the free cells less the item's own parameters. With options, the score is the number right.
    It returns the columns s_x2, df and p, and the ledger.
    R: `mirt::itemfit(na.rm = TRUE)`, which merges thin cells by another rule.
    """
    design = fit.design
    ranks, found = category_ranks(fit), booklets(fit)
    used = [booklet for booklet in found if ranks[booklet.items].max(1).sum() <= MOST_STEPS]
    statistic, cells, widest = np.zeros((3, design.n_items))
    totals = person_sums(fit, ranks)
    for done, booklet in enumerate(used, 1):
        observed, expected = merge_scores(*score_tables(fit, booklet, totals))
        filled, items = expected > 0, booklet.items
        free = np.maximum(filled.sum(2) - 1, 0)
        statistic[items] += ((observed - expected) ** 2 / np.where(filled, expected, 1)).sum((1, 2))
        cells[items] += free.sum(1)
        widest[items] = np.maximum(widest[items], free.max(1))
        if progress:
            progress(done / len(used))
    own = fit.own_parameters
    if fit.traits.reads_options:
        # An option too rare to keep a cell anywhere cannot bend the table with its two parameters.
        own = own - 2 * (design.sizes - 1 - widest.astype(np.intp))
    df = np.where(cells > 0, cells - own, 0)
    statistic, df = np.where(df < 1, np.nan, [statistic, df])

    people = sum(len(booklet.people) for booklet in used)
    why = "Too few sum scores have enough people to leave a degree of freedom."
    if not found:
        why = f"It compares sum scores, and no set of items was answered by {ENOUGH_PEOPLE} people."
    elif not used:
        why = f"It is limited to sum scores of {MOST_STEPS} steps."
    lacking = fit.responses.items[np.isnan(df)]
    ledger = Ledger().add("Items without S-X²", len(lacking), why, lacking)
    why = "They did not answer a whole test or booklet."
    ledger = ledger.add("People left out of S-X²", people and design.n_persons - people, why)
    return {"s_x2": statistic, "df": df, "p": scipy.special.chdtrc(df, statistic)}, ledger


def score_tables(fit: Fit, booklet: Booklet, totals: Ints) -> tuple[Floats, Floats]:
    """Observed and expected counts, items x sum scores x categories.

    The lowest and highest scores say nothing and are emptied. Scores so extreme that they rule
    out one of an item's categories join the nearest that does not.
    """
    design, (theta, weights) = fit.design, fit.quadrature
    ranks = category_ranks(fit)[booklet.items]
    p = (fit.probabilities(theta) * design.present[..., None])[booklet.items]
    tops, scored = ranks.max(1), by_rank(fit, p)
    highest = tops.sum()
    counts = tabulate(design, booklet.people, totals, highest + 1)[booklet.items]
    counts[:, [0, -1]] = 0

    steps = np.minimum(np.arange(scored.shape[1]), tops[:, None])
    joint = np.zeros(counts.shape)
    for j, rest in enumerate(without_each(weights[None], scored, steps)):
        score = np.arange(len(rest))[:, None] + ranks[j]
        joint[j, score, np.arange(design.width)] = rest @ p[j].T
    share = joint / np.maximum(joint.sum(-1, keepdims=True), 1e-300)
    tables = np.stack([counts, share * counts.sum(-1, keepdims=True)])

    edge = np.minimum(tops, highest // 2)[:, None]
    row = np.clip(np.arange(highest + 1), edge, highest - edge)
    observed, expected = _add_up(tables.transpose(0, 3, 1, 2), row).transpose(0, 2, 3, 1)
    return observed, expected


def merge_scores(observed: Floats, expected: Floats) -> tuple[Floats, Floats]:
    """Going up, join sum scores until one response is expected in the commonest category and one
    outside it. Then join each row's neighbouring categories until each expects one."""
    rows = _sweep(expected)
    tables = _add_up(np.stack([observed, expected]).transpose(0, 3, 1, 2), rows)
    tables = tables.transpose(0, 2, 3, 1)
    flat = tables.reshape(2, -1, tables.shape[-1])
    observed, expected = _add_up(flat, _sweep(flat[1][..., None])).reshape(tables.shape)
    return observed, expected


def _sweep(expected: Floats) -> Ints:
    """Group the steps of each (tables x steps x cells) table; a thin remainder joins the last."""
    group = np.zeros(expected.shape[:2], np.intp)
    closed, running = np.zeros(len(expected), np.intp), np.zeros_like(expected[:, 0])
    for step in range(expected.shape[1]):
        group[:, step] = closed
        running += expected[:, step]
        least = running.max(1)
        if running.shape[1] > 1:
            least = np.minimum(least, running.sum(1) - least)
        full = least >= SMALLEST_EXPECTED
        closed += full
        running[full] = 0
    return np.minimum(group, np.maximum(closed - 1, 0)[:, None])


def _add_up(tables: Floats, group: Ints) -> Floats:
    """Move what is at [..., i, s] to [..., i, group[i, s]], adding."""
    target = (group + group.shape[1] * np.arange(len(group))[:, None]).ravel()
    sums = [np.bincount(target, part, group.size) for part in tables.reshape(-1, group.size)]
    return np.reshape(sums, tables.shape)
