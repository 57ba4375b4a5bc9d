"""Infit and outfit mean squares, with their Wilson-Hilferty z values.

Every statistic is a function of six sums, so a large table can be tallied block by block:
add up ``residual_terms`` by element over the blocks, then call ``mean_squares`` once.
"""

import numpy as np

# Keeps a squared standardised residual finite when a probability underflows to 0 or 1.
SMALLEST_VARIANCE = 1e-100


def score_moments(probability: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Expectation E, variance W and fourth central moment C of a score 0, 1, ...

    ``probability`` has shape (categories, responses); each result has shape (responses,).
    """
    scores = np.arange(len(probability), dtype=float)
    expected = scores @ probability
    squared = (scores[:, None] - expected) ** 2
    weighted = probability * squared
    return expected, weighted.sum(axis=0), (weighted * squared).sum(axis=0)


def residual_terms(score: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """What each response adds to the six sums; shape (6, responses).

    The rows are 1, W, (x - E)^2, (x - E)^2 / W, C - W^2 and C / W^2 - 1.
    """
    expected, variance, fourth = score_moments(probability)
    variance = np.maximum(variance, SMALLEST_VARIANCE)
    squared = (score - expected) ** 2
    spread = fourth - variance**2
    return np.stack(
        [np.ones(len(score)), variance, squared, squared / variance, spread, spread / variance**2]
    )


def wilson_hilferty(mean_square: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """z = (MS^(1/3) - 1) 3 / q + q / 3, with q^2 the mean square's variance under the model.

    Missing where q is 0, as when every response is a toss of a fair coin.
    """
    q = np.sqrt(np.where(variance > 1e-12, variance, np.nan))
    return (np.cbrt(mean_square) - 1) * 3 / q + q / 3


def mean_squares(sums: np.ndarray) -> dict[str, np.ndarray]:
    """The columns ``infit``, ``infit_z``, ``outfit`` and ``outfit_z`` from the six sums.

    Infit is sum (x - E)^2 / sum W, with q^2 = sum(C - W^2) / (sum W)^2. Outfit is the mean of
    (x - E)^2 / W, with q^2 = sum(C / W^2) / n^2 - 1 / n (Wright and Masters, 1982). Only observed
    responses count, none is trimmed, and an element with none is missing.
    R: ``TAM::tam.jml.fit``, which trims large residuals in outfit.
    """
    n, information, squared, standardised, infit_spread, outfit_spread = np.where(
        sums[0] > 0, sums, np.nan
    )
    infit, outfit = squared / information, standardised / n
    return {
        "infit": infit,
        "infit_z": wilson_hilferty(infit, infit_spread / information**2),
        "outfit": outfit,
        "outfit_z": wilson_hilferty(outfit, outfit_spread / n**2),
    }
