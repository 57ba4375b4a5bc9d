"""The steps from a long table to the fields of `Responses`, in order."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Mask, pointer, renumber, tally
from ..errors import DataError, listed
from .attempts import one_attempt
from .blanks import fill_absent
from .choices import Choices
from .chronology import row_times
from .columns import Coded, combine, encode, find, label_text, read_blanks
from .covariates import ITEM_PREFIXES, VARIES, covariates, names_people, varying_within
from .repeats import Deduplicated, deduplicate, further_facet, keep_one_attempt, repeats_ledger
from .scoring import Scores, score
from .selection import EVERY_WAVE, select, stack_waves
from .times import read_times, usable
from .wide import to_long

OPTION_COLUMNS = ("text", "resp_raw", "raw_resp")
FURTHER_RATINGS = "Further ratings kept for Rasch measures only"


def prepare(frame: pd.DataFrame, choices: Choices, *, wide: bool = False) -> dict[str, Any]:
    columns = _encode(frame, choices, wide)
    item, resp = columns.pop("item"), columns.pop("resp", None)
    choices = choices.resolved(item.text)
    keyed = {option for _, options in choices.key for option in options}
    columns, ledger = read_blanks(columns, dict.fromkeys(OPTION_COLUMNS, keyed))
    person = columns.pop("id")
    columns = {name: column for name, column in columns.items() if len(column.labels)}
    text = next((columns.pop(name) for name in OPTION_COLUMNS if name in columns), None)
    if choices.split_by is not None:
        person = combine(person, find(columns, choices.split_by))

    chosen = select(person, item, columns, choices)
    every_wave = chosen.wave == EVERY_WAVE and EVERY_WAVE not in chosen.waves and chosen.keep.any()
    occasion = {}  # the columns that say whose row it is, and when
    if every_wave and "wave" not in choices.facets:
        person, columns, chosen = stack_waves(person, columns, chosen)
        occasion = {name: columns.pop(name) for name in ("id", "wave")}
    elif "wave" not in choices.facets:
        columns.pop("wave", None)
    keep, asked, offered = chosen.keep, chosen.people, chosen.items
    scores = score(item, resp, text, chosen, choices)
    ledger += chosen.ledger + scores.ledger
    answered = keep & (scores.code >= 0)
    responses = int(np.count_nonzero(answered))
    # As recorded, so that a reversal or a key never changes which of two repeats stays.
    answers = [column.codes for column in (resp, text) if column is not None]
    wanted: list[Any] = [item.codes, scores.code]
    wanted += [scores.option.codes] if scores.option else []

    names = dict.fromkeys(["rater"] * ("rater" in columns) + list(choices.facets))
    facets = {name: find(columns, name).filled() for name in names}
    if timed := "rt" in frame and not (wide or facets):
        wanted.append(read_times(frame["rt"]))
    first_wanted = [np.arange(len(keep), dtype=np.int32)] if facets else wanted
    while True:
        columns = {name: column for name, column in columns.items() if name not in facets}
        keys = [person, item, *facets.values()]
        first = deduplicate(answered, keys, answers, columns, first_wanted)
        guessing = facets and not (choices.facets and "rater" in facets)
        if not guessing or (name := further_facet(first, columns, responses)) is None:
            break
        facets[name] = columns[name].filled()
    whole = int(first.per_person.sum())
    keep, cells = keep_one_attempt(
        keep, answered, scores.blank, keys, answers, columns, first_wanted, first
    )
    repeats = cells.repeats
    ledger += repeats_ledger(repeats, whole - int(cells.per_person.sum()), responses)

    ratings = None
    if facets:
        [rows] = cells.columns
        named = {"id": person, "item": item, **facets}
        ratings = pd.DataFrame({name: c.categorical(rows) for name, c in named.items()})
        ratings.insert(2, "resp", scores.values[scores.code[rows]])
        answered[:] = False
        answered[rows] = True
        times = [row_times(facets["wave"])[0]] if "wave" in facets else []
        answered = one_attempt(answered, answered, person, item, list(facets.values()), times)
        cells = deduplicate(answered, [person, item], answers, {}, wanted)
        further = len(ratings) - cells.per_person.sum()
        ledger = ledger.add(
            FURTHER_RATINGS,
            further,
            f"Other statistics take one rating of each item: {'the earliest, ' * bool(times)}by "
            f"the {listed(facets)} with most of the person's ratings. A hash settles ties.",
            share=further / max(responses, 1),
        )
    if choices.blanks == "wrong":
        chosen = replace(chosen, keep=keep)
        cells, filling = fill_absent(cells, scores, person, item, chosen, rated=bool(facets))
        ledger += filling

    rt = usable(np.asarray(cells.columns.pop())) if timed else None
    present, used = cells.per_person > 0, tally(cells.columns[0], len(item.labels)) > 0
    ledger = ledger.add(
        "Items left out", (offered & ~used).sum(), "No responses.", item.text[offered & ~used]
    ).add("People left out of N", (asked & ~present).sum(), "No responses, so no score.")
    columns = {name: c for name, c in columns.items() if not names_people(name)}
    person = replace(person, labels=person.labels.rename("id"))
    item = replace(item, labels=item.labels.rename("item"))
    of_people = covariates(person, present, columns, keep, ("cov_",))
    for name in ("treat", "cluster_id"):  # whose loss would change an analysis unseen
        if name in columns and name not in of_people:
            varying = varying_within(person, columns[name], keep)
            ledger = ledger.add(VARIES.format(name), varying, "So that column is not used.")
    if occasion:
        whose = covariates(person, present, occasion, keep, ("id", "wave"))
        wave = whose["wave"].cat.rename_categories(label_text)
        wave = wave.cat.set_categories(chosen.waves, ordered=True).cat.remove_unused_categories()
        of_people = of_people.assign(id=whose["id"], wave=wave)
    return _cells(cells, scores, used) | {
        "persons": person.labels[present],
        "items": item.labels[used],
        "person_covariates": of_people,
        "item_covariates": covariates(item, used, columns, keep, ITEM_PREFIXES),
        "rt": rt,
        "ratings": ratings,
        "waves": chosen.waves,
        "wave": chosen.wave,
        "repeats": repeats,
        "unanswered": person.labels[asked & ~present],
        "ledger": ledger,
        "scales": _scales(choices, item, used),
        "choices": choices,
        "reversed": scores.reversed,
    }


def _scales(choices: Choices, item: Coded, used: Mask) -> dict[str, list[Any]] | str | None:
    """The user's scales, without the items that are left out."""
    if choices.scales == "one":
        return "one"
    scales = {name: item.labels[item.named(items, "item") & used] for name, items in choices.scales}
    return {name: list(items) for name, items in scales.items() if len(items)} or None


def _cells(cells: Deduplicated, scores: Scores, used: Mask) -> dict[str, Any]:
    item, code, *option = cells.columns
    scored = tally(code, len(scores.values)) > 0
    return {
        "starts": pointer(cells.per_person[cells.per_person > 0]),
        "item": item if used.all() else renumber(used)[item],
        "code": code if scored.all() else renumber(scored)[code],
        "values": scores.values[scored],
        "option": option[0] if option else None,
        "options": scores.option.labels if scores.option else pd.Index([]),
    }


def _encode(frame: pd.DataFrame, choices: Choices, wide: bool) -> dict[str, Coded]:
    """The columns of the long table, or the reason that this is none."""
    if not isinstance(frame, pd.DataFrame):
        raise DataError(f"Give the table as a pandas DataFrame, not a {type(frame).__name__}.")
    if frame.columns.nlevels > 1:
        raise DataError("The columns have several levels. Give each column one name.")
    if frame.columns.hasnans:
        raise DataError("A column has no name. Give it one, or leave it out.")
    if (twice := frame.columns[frame.columns.astype(str).duplicated()]).size:
        raise DataError(f"More than one column is named {listed(twice.unique())}.")
    absent = [name for name in ("id", "item") if name not in frame]
    if not any(name in frame for name in ("resp", *OPTION_COLUMNS)):
        absent.append("resp")
    if absent and not wide:
        raise DataError(
            f"A long table needs the columns id, item and resp; this one lacks {listed(absent)}."
            + " With a column for each item, use from_wide." * ("item" in absent)
        )
    try:
        long = to_long(frame, choices) if wide else frame
        return {str(name): encode(long[name]) for name in long if name != "rt"}
    except (TypeError, UnicodeError) as error:
        raise DataError(f"Every cell must be a number, text or blank ({error}).") from error
