"""Correlations between the normal variables that ordered responses are taken to cut up."""

from itertools import combinations_with_replacement
from statistics import NormalDist

import numpy as np
import pandas as pd
import scipy

from ..arrays import pointer, spans
from ..blas import one_blas_thread
from ..classical.moments import BLOCK_CELLS, pairwise_moments
from ..errors import Unsuitable
from ..responses import Responses, once_per_table

MOST_CATEGORIES = 11  # of one item; with more it is continuous
MAX_CATEGORIES = 6000  # of all the items together
LARGEST = 0.999
TERMS = 24


def polychoric(responses: Responses) -> pd.DataFrame:
    """Two-step polychoric (for binary items, tetrachoric) correlations, items by items.

    Thresholds come from everyone who answered an item, and each correlation maximises the
    likelihood of the people who answered both. Two continuous items get Pearson's correlation, and
    a mixed pair the polyserial. A correlation is missing where either item is constant among those
    people. R counterpart: ``lavaan::lavCor(ordered = TRUE, missing = "pairwise")``.
    """
    varying = responses.varying()
    sizes = varying.categories.sizes * _is_ordinal(varying)
    if sizes.sum() > MAX_CATEGORIES:
        raise Unsuitable(
            f"Polychoric correlations are found for up to {MAX_CATEGORIES:,} categories in all; "
            f"these items have {sizes.sum():,}. Choose fewer items."
        )
    with one_blas_thread():
        correlation = latent_correlation(responses).copy()
        counts = _cross_tabulate(varying, sizes)
    cuts, firsts = _thresholds(varying), pointer(sizes)

    # Pairs whose tables have one shape are solved together.
    for rows, columns in combinations_with_replacement(np.unique(sizes[sizes > 0]), 2):
        wanted = np.outer(sizes == rows, sizes == columns) & np.isfinite(correlation)
        pairs = np.argwhere(np.triu(wanted, 1) if rows == columns else wanted)
        for span in spans(len(pairs), (1 << 17) // (rows * columns)):
            i, j = pairs[span].T
            down, across = firsts[i, None] + np.arange(rows), firsts[j, None] + np.arange(columns)
            tables = counts[down[:, :, None], across[:, None, :]].astype(float)
            h = cuts[varying.categories.starts[i, None] + np.arange(rows - 1)]
            k = cuts[varying.categories.starts[j, None] + np.arange(columns - 1)]
            correlation[i, j] = correlation[j, i] = _maximise(tables, h, k, correlation[i, j])
    frame = pd.DataFrame(correlation, varying.items, varying.items)
    return frame.reindex(index=responses.items.rename("item"), columns=responses.items)


@once_per_table
def latent_correlation(responses: Responses) -> np.ndarray:
    """The correlations of normal variables that would give the items their Pearson correlations.

    An item is a step function of its normal variable. With b its coefficients on the normalised
    Hermite polynomials, r = sum over n of b_in b_jn rho^n, which is solved for rho. This estimates
    what the polychoric does without another pass over the people, and is the polyserial
    correlation where one item is continuous.
    """
    pearson = pairwise_moments(responses).correlation
    b = hermite_coefficients(responses)
    i, j = np.triu_indices(len(pearson), 1)
    latent = pearson.copy()
    for span in spans(len(i), 1 << 13):
        terms, r = b[:, i[span]] * b[:, j[span]], pearson[i[span], j[span]]
        # The series is cut short, which shows only near 1: there Pearson's r is the lower bound.
        rho = np.clip(r / terms[0], -0.9, 0.9)
        for _ in range(5):
            value, slope = terms[-1], np.zeros(len(r))
            for term in (*terms[-2::-1], -r):
                value, slope = value * rho + term, slope * rho + value
            rho = np.clip(rho - np.clip(value / np.maximum(slope, 1e-9), -0.3, 0.3), -0.97, 0.97)
        rho = np.where(np.abs(rho) > np.abs(r), rho, r)
        latent[i[span], j[span]] = latent[j[span], i[span]] = rho
    return latent


@once_per_table
def hermite_coefficients(responses: Responses) -> np.ndarray:
    """Terms x items. For steps d at thresholds t, b_n = sum d phi(t) He_n-1(t) / sqrt(n!) / SD.

    The first is the item's correlation with its own normal variable.
    """
    varying = responses.varying()
    used, ordinal, cuts = varying.categories, _is_ordinal(varying), _thresholds(varying)
    at = np.flatnonzero(np.isfinite(cuts))
    cuts, owner = cuts[at], used.item[at]
    heights = np.diff(varying.values[used.code])[at] * np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi)
    b = np.zeros((TERMS, varying.n_items))
    before, hermite = np.zeros(len(cuts)), np.ones(len(cuts))
    for n in range(1, TERMS + 1):
        b[n - 1] = np.bincount(owner, heights * hermite, varying.n_items) / np.sqrt(n)
        before, hermite = hermite, (cuts * hermite - np.sqrt(n - 1) * before) / np.sqrt(n)
    moments = pairwise_moments(responses)
    variance = np.diag(moments.covariance) * (1 - 1 / np.diag(moments.pairs))
    b /= np.sqrt(np.where(variance > 0, variance, 1))
    b[0, ~ordinal] = 1
    return b


def _is_ordinal(responses: Responses) -> np.ndarray:
    """In a small sample of continuous responses, an item has few values only for want of people."""
    used = responses.categories
    recur = used.answered >= 4 * used.sizes
    return (used.sizes <= MOST_CATEGORIES) & (recur | (responses.kind != "continuous"))


def _thresholds(responses: Responses) -> np.ndarray:
    """The upper threshold of each of ``categories``; infinite at the top, or if continuous."""
    used = responses.categories
    below = pointer(used.count)
    shares = (below[1:] - below[used.starts[used.item]]) / used.answered[used.item]
    inner = (shares < 1) & _is_ordinal(responses)[used.item]
    cuts = np.full(len(shares), np.inf)
    cuts[inner] = list(map(NormalDist().inv_cdf, shares[inner].tolist()))
    return cuts


def _cross_tabulate(responses: Responses, sizes: np.ndarray) -> np.ndarray:
    """How many people have each pair of categories, of the items whose size is not zero."""
    firsts, ranks, start = pointer(sizes), responses.categories.rank, 0
    counts = np.zeros((firsts[-1], firsts[-1]), np.int32)
    for block in responses.blocks(BLOCK_CELLS):
        kept = sizes[block.item] > 0
        category = firsts[block.item] + ranks[start : start + block.n_responses]
        chosen = np.zeros((block.n_persons, firsts[-1]), np.float32)
        chosen[block.person[kept], category[kept]] = 1
        np.add(counts, chosen.T @ chosen, out=counts, casting="unsafe")
        start += block.n_responses
    return counts


def _maximise(tables: np.ndarray, h: np.ndarray, k: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Each table's likeliest correlation, by secant steps on the score, kept within a bracket."""
    if tables.shape[1:] == (2, 2):
        tables = _fill_empty_cell(tables)
    rho = np.clip(start, -0.95, 0.95)
    low, high = np.full(len(rho), -LARGEST), np.full(len(rho), LARGEST)
    last_rho, last_score = np.full((2, len(rho)), np.nan)
    todo = np.arange(len(rho))
    for _ in range(60):
        n, now = tables[todo], rho[todo]
        p, slope = _cell_probabilities(h[todo], k[todo], now)
        # Where rounding has lost a far corner's probability, its people still pull rho inward.
        inward = -np.sign(now)[:, None, None] * 1e3
        relative = np.where(p > 1e-14, slope / np.maximum(p, 1e-14), inward)
        score = (n * relative).sum((1, 2))
        secant = (last_score[todo] - score) / (now - last_rho[todo])
        information = np.where(secant > 0, secant, (n * relative**2).sum((1, 2)) + 1e-12)
        low[todo[score > 0]], high[todo[score < 0]] = now[score > 0], now[score < 0]
        trial = now + score / information
        inside = (low[todo] <= trial) & (trial <= high[todo])
        rho[todo] = np.where(inside, trial, (low[todo] + high[todo]) / 2)
        last_rho[todo], last_score[todo] = now, score
        if not len(todo := todo[np.abs(rho[todo] - now) > 1e-6]):
            break
    return rho


def _fill_empty_cell(tables: np.ndarray) -> np.ndarray:
    """Move half a person into a 2 x 2 table's empty cell, which would otherwise mean rho = +/-1.

    The margins stay. At most half the count expected by chance moves, so that the sign does too.
    """
    chance = tables.sum(2)[:, :, None] * tables.sum(1)[:, None] / tables.sum((1, 2), keepdims=True)
    pattern = np.array([[1, -1], [-1, 1]])
    moves = np.minimum(chance / 2, 0.5) * (tables == 0) * pattern
    return tables + (moves.max((1, 2)) + moves.min((1, 2)))[:, None, None] * pattern


def _cell_probabilities(h: np.ndarray, k: np.ndarray, rho: np.ndarray) -> np.ndarray:
    """Bivariate normal probabilities of the cells, and their derivatives in rho.

    With s = sqrt(1 - rho^2) and T Owen's function, the distribution function at a corner is
    (Phi(h) + Phi(k) - [hk < 0]) / 2 - T(h, (k - rho h) / hs) - T(k, (h - rho k) / ks), and its
    derivative in rho is the density there.
    """
    h, k = np.where(h == 0, 1e-12, h)[:, :, None], np.where(k == 0, 1e-12, k)[:, None, :]
    rho = rho[:, None, None]
    s, left, below = np.sqrt(1 - rho**2), scipy.special.ndtr(h), scipy.special.ndtr(k)
    corners = np.zeros((2, len(rho), h.shape[1] + 2, k.shape[2] + 2))
    corners[0, :, 1:-1, 1:-1] = (
        (left + below - (h * k < 0)) / 2
        - scipy.special.owens_t(h, (k - rho * h) / (h * s))
        - scipy.special.owens_t(k, (h - rho * k) / (k * s))
    )
    corners[0, :, 1:-1, -1:], corners[0, :, -1:, 1:-1], corners[0, :, -1, -1] = left, below, 1
    corners[1, :, 1:-1, 1:-1] = np.exp(-(h**2 + ((k - rho * h) / s) ** 2) / 2) / (2 * np.pi * s)
    return np.diff(np.diff(corners, axis=2), axis=3)
