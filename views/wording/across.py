"""What is said about many tables' comparisons."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from ... import core
from ...core.errors import listed
from ...data.settings import MEGABYTE
from ...data.sweeps.findings import Findings
from ...data.sweeps.outcomes import Outcome
from ...data.sweeps.plan import Plan, Sweep
from ...data.sweeps.records import Record
from ..blocks import Column
from ..text import agreeing, capital, count, number
from ..theme import MODEL_NAMES
from . import compare, compare_settings, overview, predictors
from .predictors import THIRDS, imv, measure, name, needs_key, size, step

KINDS = {
    "options": "Multiple choice",
    "binary": "Scored 0 or 1",
    "ordered": "Rating scales",
    "continuous": "Continuous",
}
KINDS |= {f"{kind}_traits": f"{words}, several traits" for kind, words in KINDS.items()}
KINDS["nominal"] = "Options with no key"
AGAINST = {"persons": "People in a draw", "items": "Items", "correct": "Mean score"}
FLOORS_HELP = (
    "Set aside tables with fewer than 1,000 people or 10 items, before or after cleaning. "
    "The floors never apply to tables picked by hand."
)

PURPOSE = (
    "Run the same comparison on many tables, to see which model predicts best across them and what "
    "a wrong answer is worth."
)
READING = (
    "Bars are ±2 standard errors, sampling of people included. A cross is off the scale. "
    "Click a dot to pick out its table."
)
WINS_COLUMNS = {"simplest": "Simplest adequate on", "best": "Best on"}

_OUTCOMES = {"options": ["score", "option", "wrong"], "binary": ["score"], "ordered": ["option"]}
_OUTCOMES |= {"continuous": ["density"], "nominal": ["option"]}
_NOUNS = {"options": "multiple-choice", "binary": "dichotomous", "ordered": "rating-scale"}
_NOUNS["nominal"] = "keyless"
_TRENDS = {"persons": "people", "items": "items", "correct": "mean score"}

METHOD = f"""
Each table is compared on its own, exactly as on the Compare page, so its numbers depend on its
data, the settings and the seed, and never on the other tables. Nothing is pooled: a sentence counts
tables or gives their median. A gain is *clear* when it is more than two standard errors above zero.

First each table is given its suggested key, and one with distinct traits is compared scale by scale
as well as whole. Each scale then counts as a table. A run of the study does neither.

Each result is stored as it finishes. A sweep that is stopped carries on from there, and one that is
run again redoes only the tables that have changed.
{compare.METHOD}"""


def outcomes(kind: str) -> dict[str, str]:
    """What is predicted on a kind of table, the study's first figure first."""
    return predictors.outcomes(_OUTCOMES[kind.removesuffix("_traits")])


def title(record: Record) -> str:
    names = record.sweep.tables
    how = settings(record.sweep) + ", unfinished" * (not record.finished)
    return f"{record.made}: {count(len(names), 'table')} ({listed(names, 2)}); {how}"


def settings(sweep: Sweep) -> str:
    first = next(iter(sweep.tables.values()))
    study = ["the study's procedure"] * compare_settings.is_the_study(first)
    return ", ".join(study + compare_settings.settings(first))


def headline(findings: Findings, kind: str, chosen: core.Contrasts) -> tuple[str, str]:
    """The featured gain over the tables of one kind, and the model most often called for."""
    assert findings.across
    found = findings.across
    outcome, predicting = next(iter(outcomes(kind).items()))
    table = found.study_table(kind, chosen)
    rows = found.gains(kind, outcome, [(chosen.baseline, chosen.featured)]).dropna(subset="imv")
    verdict = verdicts_sentence(found, kind, chosen)
    if rows.empty:
        return verdict, f"No table ran both of {step(chosen.baseline, chosen.featured)}."
    versus = ""
    if chosen.yardstick and chosen.baseline == chosen.yardstick[1]:
        yardstick = table["yardstick"][table["imv"].notna()].dropna()
        if len(yardstick):
            versus = f" against {imv(yardstick.median())} for {step(*chosen.yardstick)}"
    scores = kind.removesuffix("_traits")
    clear, typical = rows[rows["low"] > 0], rows["imv"].median()
    among = count(len(rows), f"{_NOUNS.get(scores, scores)} table")
    sentence = (
        f"{capital(name(chosen.featured))} predicts {predicting} clearly better than "
        f"{name(chosen.baseline)} on {len(clear):,} of {among}"
        f"{' with several traits' * (scores != kind)}, with a median {measure(outcome)} of "
        f"{imv(typical)}{versus}."
    )
    against = [label for label, outcome in findings.outcomes.items() if outcome.against]
    if unkeyed := tuple(rows["table"][rows["table"].isin(against)]):
        caveat = (
            f"{agreeing(unkeyed, 'has', 'have')} items that run against the rest, which inflates "
            "any gain over the sum score or a common slope."
        )
        if needs_key(chosen.baseline):  # so its size says little
            return f"{sentence} But {caveat}", verdict
        verdict += f" {caveat}"
    worth = (clear["imv"] >= core.WORTHWHILE_GAIN).sum()
    practice = f"That median is {size(typical)}. " * (2 * len(clear) > len(rows))
    practice += (
        f"The gain is both clear and worth having ({core.WORTHWHILE_GAIN} or more) on "
        f"{count(worth, 'table') if worth else 'no table'}."
    )
    return sentence, f"{practice} {verdict}"


def verdicts_sentence(found: core.Across, kind: str, chosen: core.Contrasts) -> str:
    table = found.study_table(kind, chosen)
    wins = found.wins[found.wins["kind"] == kind]
    most = wins[wins["simplest"] == wins["simplest"].max()]
    verdict, unsettled = "", int((~table["settled"]).sum())
    if unsettled < len(table):
        verdict = (
            f"The simplest model that cannot be told from the best is most often "
            f"{listed(map(name, most['model']), 16)} ({most['simplest'].iloc[0]:,} of "
            f"{len(table):,}{' each' if len(most) > 1 else ''}). "
        )
    if unsettled:
        verdict += f"On {count(unsettled, 'table')} there are too few people to name a model."
    return verdict.strip()


def so_far(found: Findings) -> str:
    """What goes before the headline of a sweep that is running, or was stopped."""
    done, total = len(found.outcomes), len(found.sweep.tables)
    return "" if found.finished else f"So far, from {done:,} of {count(total, 'table')}: "


def prepared(outcomes: Mapping[str, Outcome]) -> str:
    """Which tables were keyed, and which were split into scales."""
    keyed = [label for label, o in outcomes.items() if o.preparation.reverse]
    split = [f"{label} ({len(o.scales)})" for label, o in outcomes.items() if o.scales]
    done = {"With the suggested key": keyed, "Scale by scale, each counted as a table": split}
    return " ".join(f"{how}: {listed(names, 4)}." for how, names in done.items() if names)


def matches(refs: Sequence[str], among: int) -> str:
    if not refs:
        return "No table matches. Try fewer words or wider filters."
    return f"{len(refs):,} of {count(among, 'table')}: {listed(refs, 6)}."


def standing(sweep: Sweep, outcomes: Mapping[str, Outcome]) -> str:
    """How many tables are compared, set aside and still to do."""
    if not outcomes:
        return f"{count(len(sweep.tables), 'table')} to run."
    compared = sum(outcome.comparison is not None for outcome in outcomes.values())
    parts = {
        "compared": compared,
        "set aside": len(outcomes) - compared,
        "to run": len(sweep.tables) - len(outcomes),
    }
    counts = ", ".join(f"{n:,} {state}" for state, n in parts.items() if n)
    return f"{count(len(sweep.tables), 'table')}: {counts}."


def too_many(most: int) -> str:
    return (
        f"A sweep started here takes at most {count(most, 'table')}. Narrow the choice, or run "
        "itemlens compare, which has no limit: its results show up here."
    )


def thinned(most: int) -> str:
    return f"A figure draws at most {most} tables, evenly spaced. The sentences and CSV have all."


def download(plan: Plan) -> str:
    if not plan.downloads:
        return "Nothing needs downloading."
    megabytes = plan.download_bytes / MEGABYTE
    amount = f"{megabytes / 1000:,.1f} GB" if megabytes >= 1000 else f"{math.ceil(megabytes)} MB"
    about = f", about {amount}" if megabytes else ""
    return f"{plan.downloads:,} will be downloaded{about}."


def progress(done: int, total: int, seconds_left: float | None) -> str:
    words = f"{done:,} of {count(total, 'table')}"
    if seconds_left is None or done == total:
        return words
    if seconds_left < 90:
        return f"{words}, about {5 * math.ceil(seconds_left / 5)} s left"
    if seconds_left < 5400:
        return f"{words}, about {seconds_left / 60:.0f} min left"
    return f"{words}, about {seconds_left / 3600:.1f} h left"


def set_aside(outcomes: Mapping[str, Outcome]) -> pd.DataFrame:
    """A row for each table without a comparison, the commonest reason first."""
    parts = (part for label, outcome in outcomes.items() for part in outcome.named(label).items())
    rows = [(o.reason, label, o.detail) for label, o in parts if o.comparison is None]
    frame = pd.DataFrame(rows, columns=["reason", "table", "detail"])
    order = frame.assign(n=-frame.groupby("reason")["table"].transform("size"))
    return frame.loc[order.sort_values(["n", "reason"], kind="stable").index]


def reasons(aside: pd.DataFrame) -> list[str]:
    groups = aside.groupby("reason", sort=False)["table"]
    return [f"{reason} ({len(names):,}): {listed(names, 8)}" for reason, names in groups]


def cautions(outcomes: Mapping[str, Outcome], by_table: bool = False) -> list[str]:
    """What would mislead if the figures were read as they are.

    `by_table` spells out each table's suspects and major ledger steps, for a reader with no page.
    """
    compared = {label: o for label, o in outcomes.items() if o.comparison}
    turned = [label for label, o in compared.items() if o.against]
    fits = {label: o.comparison.fits for label, o in outcomes.items() if o.comparison}
    stalled = [label for label in fits if fits[label]["not_converged"].any()]
    notes = {
        "some items run against the rest, which penalises the sum score and a common slope": turned,
        "some fits did not converge": stalled,
    }
    lines = []
    if by_table:
        for label, o in compared.items():
            flags = (f"{flag.title}. {flag.text}" for flag in map(overview.suspect, o.suspects))
            lines += [f"{label}: {line}" for line in (*flags, *o.steps)]
    else:
        doubtful = [label for label, o in compared.items() if o.suspects]
        thinned = [label for label, o in compared.items() if o.steps]
        notes["Overview finds signs that the data need preparing"] = doubtful
        notes["over a tenth of the responses were set aside first, as Overview explains"] = thinned
    return lines + [f"In {listed(names, 4)}, {note}." for note, names in notes.items() if names]


def study_columns(kind: str, chosen: core.Contrasts) -> dict[str, str | Column | None]:
    """The headings of `Across.study_table`."""
    return {
        "persons": Column("People", digits=0),
        "yardstick": step(*chosen.yardstick) if chosen.yardstick else "",
        "imv": step(chosen.baseline, chosen.featured),
        **dict.fromkeys(("se", "se_people", "correct")),  # in the CSV: they hid the verdict
        "of_yardstick": Column("÷ yardstick", percent=True),
        "wrong": "Wrong answer",
        "settled": "Enough people",
        **{name: Column(capital(name), labels=MODEL_NAMES) for name in ("simplest", "best")},
    }


def thirds_sentence(rows: pd.DataFrame, predicting: str) -> str:
    """In which third of ability the gain peaks, counted over tables."""
    rows = rows.dropna(subset="imv")
    if rows.empty:
        return "No table has this pair of models."
    peaks = rows.loc[rows.groupby("table")["imv"].idxmax(), "group"].value_counts()
    places = [f"the {THIRDS[third]} third on {n:,}" for third, n in peaks.items()]
    among = count(int(peaks.sum()), "table")
    ends = rows.groupby("table").agg({"low": "max", "high": "min"})
    clear = (ends["low"] > ends["high"]).sum()
    return (
        f"In predicting {predicting}, the gain peaks in {listed(places)} of {among}. The thirds "
        f"clearly differ on {f'{clear:,}' if clear else 'none'}."
    )


def trends_sentence(rows: pd.DataFrame) -> str:
    known = {_TRENDS[c]: rho for c, rho in core.trends(rows).items() if not math.isnan(rho)}
    if not known:
        return "A trend needs at least five tables that differ."
    figures = listed(f"{number(rho, signed=True)} with {what}" for what, rho in known.items())
    return f"Over {count(len(rows), 'table')}, the gain's rank correlation is {figures}."
