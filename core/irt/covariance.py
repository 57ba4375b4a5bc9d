"""The sampling covariance of the parameters, from the observed marginal information.

By Louis' (1982) identity the information is what it would be with abilities known, less the
posterior variance of the score. It equals Oakes' (1999) form, which mirt uses.
"""

import numpy as np
import scipy

from ..arrays import Floats, Ints, Progress
from ..errors import Unsuitable
from .design import UNSEEN_COUNT, Design
from .estimate import Estimate, GridEstimate
from .quadrature import Grid, expected_counts

MOST_PARAMETERS = 3_000
_NEGLIGIBLE = 1e-7  # posterior weight


def check_size(n_parameters: int) -> None:
    if n_parameters > MOST_PARAMETERS:
        raise Unsuitable(
            f"Standard errors are limited to {MOST_PARAMETERS:,} parameters; "
            f"this fit has {n_parameters:,}. Choose fewer items."
        )


def assemble(by_item: Floats, index: Ints, size: int) -> Floats:
    """One (size, size) matrix from each item's (P, P) block; an index of -1 is left out."""
    whole = np.zeros((size + 1, size + 1))
    np.add.at(whole, (index[:, :, None], index[:, None]), by_item)
    return whole[:-1, :-1]


def inverse(information: Floats) -> Floats:
    """All NaN if singular. A last row and column of zeros serve the index -1."""
    try:
        root = np.linalg.inv(np.linalg.cholesky(information))
    except np.linalg.LinAlgError:
        root = np.full(information.shape, np.nan)
    return np.pad(root.T @ root, (0, 1))


def covariance(fitted: GridEstimate, design: Design, progress: Progress) -> tuple[Floats, float]:
    """Each item's block (J, P, P) of the inverse information, and the standard error of the SD."""
    population, own = fitted.population, fitted.parameters.index
    check_size(size := int(own.max()) + 1 + population.free)
    # A free SD is the last parameter. It enters as a factor on all the fixed slopes, now at one.
    index = np.where(fitted.parameters.fixed != 0, size - 1, own)
    known = with_abilities_known(fitted, design, fitted.grid, fitted.theta, progress)
    information = assemble(known + fitted.parameters.precision, index, size)
    information[-1, -1] += population.precision * population.sd**2
    whole = inverse(information - _score_variance(fitted, design, index, progress))
    sd_se = population.sd * np.sqrt(whole[-2, -2]) if population.free else np.nan
    return whole[own[:, :, None], own[:, None]], float(sd_se)


def with_abilities_known(
    fitted: Estimate, design: Design, grid: Grid, theta: Floats, progress: Progress
) -> Floats:
    """(J, P, P): minus the Hessian of sum(counts log p), by central differences of its gradient."""
    blocks, params = fitted.blocks, fitted.params
    log_p = blocks.log_probabilities(params, theta)
    counts = expected_counts([design], log_p, blocks.kin, grid, np.float64, progress)[1]
    counts[fitted.unseen] += UNSEEN_COUNT * grid.weights

    def gradient(params: Floats) -> Floats:
        log_p = blocks.log_probabilities(params, theta)
        return blocks.gradient_and_information(params, theta, log_p, counts)[0]

    step = 1e-6
    nudges = step * np.eye(len(blocks.slopes))
    columns = [gradient(params - h) - gradient(params + h) for h in nudges]
    return np.stack(columns, -1) / (2 * step)


def _score_variance(
    fitted: GridEstimate, design: Design, index: Ints, progress: Progress
) -> Floats:
    size, p = int(index.max()) + 1, np.exp(fitted.log_probabilities())
    by = fitted.blocks.derivatives(fitted.params, fitted.theta, p, slice(None))
    item, slot, category = np.nonzero((index >= 0)[:, :, None] & design.present[:, None])
    where = (index[item, slot], item * design.width + category)
    scores = [
        scipy.sparse.csr_array((values, where), shape=(size, design.present.size))
        for values in by[item, slot, category].T
    ]
    variance = np.zeros((size, size))
    blocks, chosen_by_block = fitted.posteriors(design), design.indicators(None, np.float64)
    for people, block, chosen in zip(design.blocks(), blocks, chosen_by_block, strict=True):
        chosen = chosen.T.toarray() if scipy.sparse.issparse(chosen) else chosen.T.copy()
        mean = np.zeros((len(chosen), size))
        for weight, score in zip(block.posterior, scores, strict=True):
            near = np.flatnonzero(weight > _NEGLIGIBLE)
            root = np.sqrt(weight[near])[:, None]
            spread = (chosen[near] @ score.T) * root
            variance += spread.T @ spread
            mean[near] += spread * root
            if progress:
                progress(people.start / design.n_persons)
        variance -= mean.T @ mean
    return variance
