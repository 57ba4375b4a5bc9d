"""Array types, and counting that never widens a whole column of codes to 64 bits."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
PerRun = Any  # a number; or, for fits that run as one batch, an array with one for each
# Told the share done; it may raise to cancel the work.
Progress = Callable[[float], None] | None

BLOCK = 1 << 21
SPARSE_BELOW = 0.08  # the density at which sparse products overtake dense ones

# Until a large block has been freed, glibc hands working arrays back to the system, and each EM
# step pays for their pages again. This one is never touched, so it takes no memory.
np.empty(BLOCK)


def stage(progress: Progress, number: int, stages: int, length: int = 1) -> Progress:
    """The progress of `length` of so many equal stages, from the one numbered (from 0)."""
    return progress and (lambda share: progress((number + length * share) / stages))


def monotone(progress: Progress) -> Progress:
    """Reports the greatest share so far, so an inner loop can pass 0 to allow cancelling."""
    done = 0.0

    def report(share: float) -> None:
        nonlocal done
        assert progress
        progress(done := max(done, share))

    return progress and report


def spans(length: int, size: int = BLOCK) -> Iterator[slice]:
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def narrow(codes: Ints) -> Ints:
    """Codes (-1 for blank) in the smallest signed type that holds them."""
    return codes.astype(np.min_scalar_type(-int(codes.max(initial=0)) - 2), copy=False)


def tally(codes: Ints, size: int, where: Mask | None = None) -> Ints:
    """How often each of 0 .. size - 1 occurs, among the places marked by `where`."""
    counts = np.zeros(size, np.int64)
    for span in spans(len(codes), max(BLOCK, size)):
        part = codes[span] if where is None else codes[span][where[span]]
        counts += np.bincount(part, minlength=size)
    return counts


def renumber(kept: Mask) -> Ints:
    """A lookup from old to new codes; what is dropped, and the blank code -1, map to -1."""
    return narrow(np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1))


def sums_by(groups: Ints, weights: Floats | None, size: int = 0) -> Floats:
    """The sum of the weights in each of the groups 0, 1, ... (at least `size` of them)."""
    return np.bincount(groups, weights, size).astype(np.float64, copy=False)


def sums_of_each(groups: Ints, terms: Iterable[np.ndarray | None], size: int = 0) -> Floats:
    """Terms x groups: `sums_by` for each term. None counts the group's members."""
    groups = groups.astype(np.intp, copy=False)
    return np.array([np.bincount(groups, term, size) for term in terms], float)


def joint_key(first: Ints, *others: Ints) -> Ints:
    """One integer for each row of codes, which sorts as the rows do. No code may be blank."""
    key = first.astype(np.int64) - first.min()
    for codes in others:
        if key.max() >= 1 << 31:
            key = np.unique(key, return_inverse=True)[1]
        key = key * (int(codes.max()) + 1) + codes
    return key


def distinct_rows(*columns: Ints) -> tuple[Ints, Ints]:
    """Each row's number among the distinct rows of these codes, sorted; and one row of each."""
    key = joint_key(*columns)
    if key.max() > 4 * len(key):
        number = pd.factorize(key, sort=True)[0]
    else:  # a table of the keys is faster than hashing them
        number = (np.cumsum(np.bincount(key) > 0) - 1)[key]
    example = np.empty(number.max() + 1, np.intp)
    example[number] = np.arange(len(number))
    return number, example


def pointer(counts: Ints) -> Ints:
    """Where each run starts, and the last one ends, given the runs' lengths."""
    return np.concatenate([[0], np.cumsum(counts)])


def runs(firsts: Ints, counts: Ints) -> Ints:
    """first, first + 1, ... for each run in turn."""
    starts = pointer(counts)
    return np.repeat(firsts - starts[:-1], counts) + np.arange(starts[-1])


def as_matrices(values: Floats, item: Ints, starts: Ints, n_items: int, density: float) -> Any:
    """People x items, from runs of cells: their values, and ones. See `add_pair_sums`."""
    shape = (len(starts) - 1, n_items)
    if density < SPARSE_BELOW:
        cells = values, np.ones_like(values)
        return [scipy.sparse.csr_array((x, item, starts), shape) for x in cells]
    if len(values) == shape[0] * n_items:
        return values.reshape(shape), np.ones((shape[0], 1), values.dtype)
    places = np.repeat(np.arange(shape[0]) * n_items, np.diff(starts)) + item
    x, seen = np.zeros((2, *shape), values.dtype)
    x.ravel()[places], seen.ravel()[places] = values, 1
    return x, seen


def add_pair_sums(sums: Floats, x: Any, seen: Any) -> None:
    """Add, for each pair of columns (i, j), the count and the sums of x_i, x_i^2 and x_i x_j.

    `x` is zero where it is not `seen`. Both may be sparse, and with no gaps `seen` is one column.
    """
    factors = (seen, seen), (x, seen), (x * x, seen), (x, x)
    for total, (left, right) in zip(sums, factors, strict=True):
        product = left.T @ right
        total += product if isinstance(product, np.ndarray) else product.toarray()


def scramble(*codes: Ints) -> NDArray[np.uint64]:
    """A fixed hash (SplitMix64) of each row of codes, to break ties without using row order."""
    state = np.zeros(len(codes[0]), np.uint64)
    for column in codes:
        state = state + column.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
        state ^= state >> 31
    return state
