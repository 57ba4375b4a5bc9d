"""Look for the faults of preparation that most often spoil an item analysis."""

from dataclasses import dataclass

import numpy as np

from ..arrays import runs
from ..prepare.columns import as_text
from ..responses import Responses
from ..timing import no_times, response_times
from .patterns import unscored_options, zero_spike
from .suspect import Suspect
from .totals import rounded_means, stored_totals
from .value_counts import ValueCounts, missing_codes, mixed_scales

_SAMPLE_CELLS = 1_000_000
_SAMPLE_PEOPLE = 3_000


@dataclass(frozen=True)
class Screening:
    suspects: tuple[Suspect, ...]


def screen(responses: Responses) -> Screening:
    """Flag missing codes, stored totals, unscored options, mixed scales, a zero spike and repeats.

    With response times, it flags rapid guessing too.
    Nothing is changed. Counts use every response; the checks that need correlations use up to
    3,000 people, evenly spaced in order of id. These are rules of thumb, with no R counterpart.
    """
    if not responses.n_responses:
        return Screening(())
    if responses.kind == "nominal":
        return Screening(tuple(_repeats(responses)))
    names = as_text(responses.items)
    sample = _sample(responses)
    totals = stored_totals(sample, names, continuous=responses.kind == "continuous")
    totals = totals or rounded_means(sample, names)
    is_item, used = ~names.isin([suspect.items[0] for suspect in totals]), responses.categories
    counts = ValueCounts(used.item, responses.values[used.code], used.count)
    counts = counts.where(is_item[used.item])
    codes = missing_codes(counts, names)
    coded = [value for suspect in codes for value in suspect.values]
    counts = counts.where(~np.isin(counts.resp, coded))
    sample[np.isin(sample, coded)] = np.nan
    unscaled = unscored_options(sample[:, is_item]) or mixed_scales(counts, names)
    found = [*_repeats(responses), *totals, *codes, *unscaled, *zero_spike(responses)]
    return Screening((*found, *_rapid_guessing(responses)))


def _repeats(r: Responses) -> list[Suspect]:
    again, count = r.repeats, r.repeats.exact + r.repeats.conflicting
    found = Suspect("repeats", (), count, (again.conflicting,), (), again.told_apart_by, again.kept)
    return [found] if count else []


def _rapid_guessing(r: Responses) -> list[Suspect]:
    if r.kind != "binary" or r.choices.rapid or no_times(r):
        return []
    times = response_times(r)
    values = (times.percent, times.rapid_mean, times.expected_mean)
    return [Suspect("rapid", count=times.n_rapid, values=values)] * (times.verdict == "guessing")


def _sample(r: Responses) -> np.ndarray:
    """People x items, with a column for every item whether or not the sample took it."""
    size = min(_SAMPLE_PEOPLE, max(_SAMPLE_CELLS // r.n_items, 50))
    people = np.arange(0, r.n_persons, -(-r.n_persons // size))
    answered = r.answered[people]
    cells, sample = runs(r.starts[people], answered), np.full((len(people), r.n_items), np.nan)
    sample[np.repeat(np.arange(len(people)), answered), r.item[cells]] = r.values[r.code[cells]]
    return sample
