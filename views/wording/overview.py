"""What the Overview says about a table, and about what looks wrong with it."""

from typing import Any

import pandas as pd

from ... import core
from ...core.errors import listed
from ...core.irt.suitability import is_free_text
from ...core.prepare.columns import label_text
from ...data.store import TableInfo
from ..blocks import Finding
from ..text import count, named, percent, shorten
from . import times

METHOD = """
**Alpha** uses pairwise covariances of the items as recorded; the Reliability page has the details.
**Sum scores** use the people who answered every item. A missing response is never read as zero.

**Suspects** are rules of thumb, and nothing is changed until you click.

- *Missing code*: a customary code (99, −9, 999) or very rare value that a gap parts from the scale,
  or a 0 under a 1–5 scale that is far rarer than the scale's own tail implies.
- *Stored total*: an item that equals the sum or mean of others for 95% of up to 3,000 people,
  or their mean rounded to a whole score for 98%.
- *Unscored options*: "chose the most popular option" hangs together across items better than the
  recorded numbers do.
- *Mixed scales*: some items have a well-used end where others go on, or a range five times as wide.
- *Spike at zero*: at least 5% of people have the lowest score on every item, and a trough parts
  them from the rest.
- *Repeats*: a person has more than one row for an item. One is kept, and none is averaged.
"""

_MOST_SCORES = 20


def shape(responses: core.Responses, scales: int = 0) -> str:
    """Who answered what, in a sentence."""
    if not responses.n_responses:
        return "This table has no responses."
    people = count(responses.n_persons, "person")
    answered = "each answered some of" if responses.density < 0.5 else "answered"
    parts = f", in {count(scales, 'separate scale')}" if scales else ""
    if responses.kind == "nominal":
        return (
            f"{people} {answered} {count(responses.n_items, 'item')} with {unscored(responses)}. "
            "No key says which are right, so there are no scores."
        )
    if responses.has_options:
        return f"{people} {answered} {count(responses.n_items, 'multiple-choice item')}{parts}."
    values = responses.values
    scores = _span(values[[0, -1]]) if len(values) > 2 else _span(values).replace(" to ", " or ")
    return f"{people} {answered} {count(responses.n_items, 'item')} scored {scores}{parts}."


def unscored(r: core.Responses) -> str:
    return "free text" if is_free_text(r) else "unordered options"


def missing(result: core.Missingness) -> str:
    if not result.share:
        return "Nothing is missing: everyone answered every item."
    worst = result.items.loc[result.items["missing"].idxmax()]
    return (
        f"{percent(result.share, 1)} of the cells are empty, most of all on "
        f"{shorten(worst['item'])} ({percent(worst['share_missing'], 1)}). "
        f"{count(result.complete, 'person') if result.complete else 'Nobody'} answered every item."
    )


def values_sentence(responses: core.Responses) -> str:
    counts = responses.value_counts.groupby("resp")["count"].sum()
    if not 1 < len(counts) <= _MOST_SCORES:
        return f"The responses take {count(len(counts), 'different value')}."
    ranked = counts.sort_values(kind="stable") / counts.sum()
    rarest, commonest = (f"{_span([x])} ({percent(ranked.loc[x])})" for x in ranked.index[[0, -1]])
    return f"The commonest score is {commonest}, and the rarest is {rarest}."


def value_table(responses: core.Responses) -> pd.DataFrame:
    """A row for each item and a column for each score; with many scores, a row for each pair."""
    counts = responses.value_counts
    if len(responses.values) > _MOST_SCORES:
        return counts
    wide = counts.pivot(index="item", columns="resp", values="count").reindex(responses.items)
    wide.columns = pd.Index([f"resp {label_text(value)}" for value in wide.columns])
    return wide.fillna(0).astype(int).reset_index()


def credit(info: TableInfo) -> str:
    """The source and licence, in one line."""
    source = f"{info.source}, {release(info)}" if info.origin == "irw" else info.source
    parts = {"Source": source, "Found via": info.via, "Licence": info.licence}
    return " · ".join(f"{k}: {shorten(text, 140).rstrip('.')}" for k, text in parts.items() if text)


def release(info: TableInfo) -> str:
    """A tag counts within one shard, and only the IRW's own number can be cited."""
    tag = info.version.replace(":", " ")
    return f"IRW version {info.irw_version} ({tag})" if info.irw_version else tag


def source(info: TableInfo) -> dict[str, str]:
    """Where the table came from, as labelled lines."""
    origin = {
        "example": "An example that ships with ItemLens, not the IRW's own copy.",
        "irw": f"The Item Response Warehouse: {info.name}, {release(info)}.",
        "upload": "An upload. Anyone who has this page's link can see it.",
        "file": "A file opened by the itemlens command.",
    }
    lines = {
        "Table": origin[info.origin],
        "Changes": " ".join(info.notices),
        "About": info.description,
        "Source": info.source,
        "Cite": info.citation,
        "Found via": info.via,
        "DOI": info.doi,
        "Licence": info.licence,
        "Data notes": " ".join(info.notes),
    }
    return {label: text for label, text in lines.items() if text}


def suspect(found: core.Suspect, choices: core.Choices | None = None) -> Finding:
    """The wording of a suspect, and its fixes as changes to `choices`."""
    choices = choices or core.Choices()
    items = named(found.items, 5)
    drop = {f"Drop {shorten(items, 40)}": {"drop": (*choices.drop, *found.items)}}
    match found.kind:
        case "missing code":
            return _missing_code(found, choices, items)
        case "total" | "mean":
            how = "sum" if found.kind == "total" else "mean"
            text = (
                f"It equals the {how} of {count(len(found.others), 'other item')} "
                f"({listed(found.others, 4)}), so as an item it distorts alpha."
            )
            return Finding(f"{items} looks like a {found.kind}, not an item", text, drop)
        case "unscored":
            text = (
                f"The values {_span(found.usual)} behave like the numbers of options, not like a "
                "rating scale. If they are, nothing here means much until an answer key is given."
            )
            return Finding("The responses look unscored", text, {"Give the answer key": {}})
        case "mixed scales":
            text = (
                f"Scores run from {_span(found.values)} on {items}, and from "
                f"{_span(found.usual)} on the other {count(found.count, 'item')}. "
                "A sum gives a longer scale more weight."
            )
            return Finding("The items are on different scales", text, drop)
        case "zero spike":
            return _zero_spike(found, choices)
        case "rapid":
            return times.suspect(found)
        case "repeats":
            return _repeats(found)


def _missing_code(found: core.Suspect, choices: core.Choices, items: str) -> Finding:
    codes = [label_text(value) for value in found.values]
    which = listed(codes)
    looks = "looks like a missing code" if len(codes) == 1 else "look like missing codes"
    text = (
        f"Other scores run from {_span(found.usual)}, but {count(found.count, 'response')} on "
        f"{items} {'is' if found.count == 1 else 'are'} scored {which}."
    )
    fixes = {}
    if found.others:
        text += f" Leave out {listed(found.others)}, where it is a real score, to declare it."
    elif set(choices.reverse).issuperset(found.items):
        text += " Undo the reversal to see the code as it was recorded."
    else:
        fixes = {f"Treat {which} as missing": {"missing": (*choices.missing, *codes)}}
    return Finding(f"{which} {looks}", text, fixes)


def _zero_spike(found: core.Suspect, choices: core.Choices) -> Finding:
    title = "There is a spike at the lowest score"
    text = (
        f"{count(found.count, 'person')} scored {_span(found.values)} on every item, "
        "far more than scored just above."
    )
    if choices.blanks == "wrong":
        fix = {"Treat blanks as not administered": {"blanks": "missing"}}
        return Finding(title, f"{text} Blanks are being scored wrong, by choice.", fix)
    cause = "they may have been scored wrong before the table was made"
    return Finding(title, f"{text} Blanks are left out here, but {cause}.")


def _repeats(found: core.Suspect) -> Finding:
    conflicting = int(found.values[0])
    text = (
        f"A person and item recur in {count(found.count, 'row')}: "
        f"{found.count - conflicting:,} with the same response and {conflicting:,} with another. "
        f"{found.kept or 'One'} is kept, and none is averaged."
    )
    retakes = found.kept.startswith("The earliest")
    if found.others and not retakes:
        text += f" They differ in {listed(found.others)}, so they may be different people."
    fixes = {f"Tell them apart by {shorten(c, 30)}": {"split_by": c} for c in found.others[:3]}
    title = "Some people answered again" if retakes else "Some ids are repeated"
    return Finding(title, text, fixes)


def _span(ends: Any) -> str:
    return " to ".join(f"{value:g}".replace("-", "−") for value in ends)
