"""What the Scores page says about marks, cut scores and calibrations."""

from contextlib import suppress
from math import isnan

import numpy as np
import pandas as pd

from ... import core
from ...core.errors import listed
from ...core.prepare.columns import as_text
from ..blocks import Column
from ..headings import Headings
from ..text import agreeing, capital, count, number, percent, shorten
from .measures import disconnected
from .total import caveat, high_score, unkeyed

METHOD = r"""
The **mark** adds up a person's scores. On a right-or-wrong test the **percent** is of the whole
test, so an unanswered item earns nothing. On rating scales and in booklets it is of the range of
the items that were answered. The **percentile** is the share of these people who are lower, plus
half of those who tie.

The model's score **θ** is the posterior mean (EAP), which is shrunk toward the population's mean,
or Warm's (1989) weighted likelihood estimate, which is not. The interval is ±1.96 SE. A **reporting
scale** gives the population the mean and SD that you choose. A pattern is **unusual** where person
fit (Snijders' $l_z^*$) has p < 0.01, or infit's z is over 3.09, as 1% are by chance.

With **raters**, θ is the many-facet Rasch measure, and the adjusted mark is the one expected from a
rater of average severity.

A person **passes** at or above the cut. They are **too close to call** if their interval reaches
the θ at which that mark is expected. **Accuracy** is the mean posterior probability of truly being
on the side that one is put on.

A **calibration** holds the items' parameters, keys and reversals, and scores new people on the old
scale. As **anchors** its items stay fixed while new items and the new group's mean and SD are
estimated. An anchor has **drifted** if a score test rejects it (Holm-adjusted, allowing for the
calibration's own error) and its expected score has moved by 4% of its range.
"""
ESTIMATES = {"eap": "EAP", "wle": "Warm's"}
ESTIMATE_HELP = "The EAP is shrunk toward the group's mean. Warm's estimate is not."
REPORTING = {"theta": "θ", "50,10": "T score (50, 10)", "100,15": "IQ style (100, 15)"}
REPORTING |= {"500,100": "500, 100", "own": "Another mean and SD"}
EXPLANATIONS = {
    "Reliability": "The share of the variance in the model's scores that is not error.",
    "Too close": "Their 95% interval reaches the cut: another test could go the other way.",
    "Accuracy": "The share of people expected to be on the side of the cut where they belong.",
    "Unusual": "People who score on the items where few do, and not where most do. 1% is usual.",
}
ANSWER_COLUMNS: Headings = {"option": "Chose", "resp": "Score"}
DRIFT_COLUMNS: Headings = {
    **dict.fromkeys(("people", "chi_square", "df", "p")),
    "shift": Column("Mean change", percent=True),
    "gap": Column("Typical change", percent=True),
}


def reporting_of(text: str) -> tuple[float, float]:
    try:
        mean, sd = map(float, text.replace(",", " ").split())
    except ValueError as error:
        raise core.DataError("Write a reporting scale as its mean and SD: 500,100.") from error
    return mean, sd


def cut_of(text: str) -> tuple[float | None, bool]:
    """The number, and whether it is a percent."""
    typed = text.strip().replace("−", "-")
    try:
        value = float(typed.removesuffix("%").replace(",", ".")) if typed else None
    except ValueError as error:
        raise core.DataError(
            f"A cut is a number, such as 12 or 60%: not {listed([text])}."
        ) from error
    return value, typed.endswith("%")


def columns(table: pd.DataFrame, scales: list[str], shown: str, mark: str) -> Headings:
    """One scale in full, and of the others only the percent. The CSV has everything."""
    own: dict[str, str | Column] = {
        "score": Column("Mark", 1) if "adjusted" in table else capital(mark),
        "adjusted": Column("Adjusted mark", 1),
        "answered": "Answered",
        "out_of": "Out of",
        "percent": Column("Percent", 0),
        "percentile": Column("Percentile", 1),
        "passed": "Passed",
        "too_close": "Too close",
        "misfits": "Unusual",
    }
    end = f"_{shown}" * (scales != [""])
    for name in ("score", "out_of"):
        halves = 2 * table.get(f"{name}{end}", pd.Series()).dropna()
        if isinstance(heading := own[name], str) and (halves % 2).any() and not (halves % 1).any():
            own[name] = Column(heading, 1)
    if f"scaled{end}" in table:
        digits = 0 if table[f"scaled_se{end}"].median() >= 3 else 1
        names = {"scaled": "Scaled", "scaled_low": "95% low", "scaled_high": "95% high"}
        own |= {name: Column(heading, digits) for name, heading in names.items()}
    else:
        own |= {"theta": "θ", "se": "SE", "low": "95% low", "high": "95% high"}
    visible: dict[str, str | Column] = {"id": "Person"}
    visible |= {f"{name}{end}": heading for name, heading in own.items()}
    return {name: visible.get(name) for name in table}


def headline(scale: core.ScaleModel, marks: core.ScaleMarks, mark: str) -> tuple[str, str]:
    """The answer and a quieter line. Marks that mean little give way to the reason."""
    said, fit = _marks_sentence(marks, mark, scale.responses.n_items), scale.fit
    if scale.given and not scale.reference:  # a calibration has settled the scale and its key
        return said, source(scale)
    r = scale.reference or scale.responses
    total, slopes = core.judge_total(r), None
    turned = total.key.reverse if total.key else ()
    if turned and isinstance(fit, core.Fit) and fit.traits.free_slopes:
        slopes = fit.parameters["slope"]
    high = high_score(r, total, slopes)
    if total.keyless:
        placed = isinstance(fit, core.Fit) and fit.traits.peaked
        advice = "Read θ, each person's position among the items." if placed else "See Unfolding."
        return f"{caveat(total)} {advice}", f"{source(scale)} With that caveat: {said}"
    if turned and total.problem == "borderline":
        return unkeyed(f"{mark}s", turned, f"{said} {source(scale)} {caveat(total)}")
    if total.problem and not (total.problem == "raters" and isinstance(fit, core.Measures)):
        return caveat(total), f"With that caveat: {said} {source(scale)}"
    if turned:
        return unkeyed(f"{mark}s", turned, f"{said} {source(scale)} {high}")
    return said, " ".join(filter(None, [high, _maxima(r, marks), source(scale)]))


def _maxima(r: core.Responses, marks: core.ScaleMarks) -> str:
    """Nobody may have had full marks for an essay, and then every percent is too high."""
    unstated = ~as_text(r.items).isin([*dict(r.choices.ends)])
    if not (marks.test and (r.ends["high"][unstated] > 1).any()):
        return ""
    return "Each item's maximum is taken from the responses: state any that nobody reached."


def _marks_sentence(marks: core.ScaleMarks, mark: str, n_items: int) -> str:
    table, decisions = marks.table, marks.decisions
    if decisions:
        passing = f"{decisions.n_passed:,} of {count(len(table), 'person')}"
        share = percent(decisions.n_passed / len(table))
        sentence = f"{passing} ({share}) {'passes' if decisions.n_passed == 1 else 'pass'}"
        sentence += f" at {_cut(marks, mark)}"
        if decisions.n_close is None:
            return f"{sentence}."
        return (
            f"{sentence}; {decisions.n_close:,} of the {len(table):,} "
            f"{'is' if decisions.n_close == 1 else 'are'} too close to call."
        )
    if not marks.comparable and "theta" in table:
        column = "scaled" if "scaled" in table else "theta"
        low, middle, high = table[column].quantile([0.25, 0.5, 0.75])
        return (
            f"People took different items, so compare the model's scores and not the {mark}s: the "
            f"median is {number(middle)}, and the middle half run from {number(low)} to "
            f"{number(high)}."
        )
    column = "adjusted" if "adjusted" in table else "score"
    who = count(len(table), "person")
    most = table["answered"].max()
    if not marks.test and column == "score" and (table["answered"] < most).any():
        table = table[table["answered"] == most]  # a gap would count as zero
        items = "every item" if most == n_items else count(most, "item")
        who = f"the {count(len(table), 'person')} who answered {items}"
    low, middle, high = map(_mark, table[column].quantile([0, 0.5, 1]))
    out_of = (
        f" out of {_mark(table['out_of'].max())}" if "out_of" in table and marks.comparable else ""
    )
    if len(marks.table) == 1:
        return f"This person's {mark} is {middle}{out_of}."
    kind = "Adjusted for who rated them, the marks" if column == "adjusted" else f"The {mark}s"
    if low == high:
        return f"{kind} of {who} are all {low}{out_of}."
    return f"{kind} of {who} run from {low} to {high}{out_of}, with a median of {middle}."


def _mark(value: float) -> str:
    return number(value, 1).removesuffix(".0")


def _cut(marks: core.ScaleMarks, mark: str) -> str:
    assert marks.decisions
    cut, on = f"{marks.decisions.cut:,.10g}".replace("-", "−"), marks.decisions.on
    if on == "theta":
        return f"a scaled score of {cut}" if "scaled" in marks.table else f"θ = {cut}"
    kind = "an adjusted mark" if "adjusted" in marks.table else f"a {mark}"
    return f"{cut}%" if on == "percent" else f"{kind} of {cut}"


def source(scale: core.ScaleModel) -> str:
    """Where the model's scores come from."""
    if scale.fit is None:
        return f"No model's scores go with them. {scale.reason}"
    where = "on the calibration's scale" if scale.given else "fitted to these people"
    if scale.reference:
        wave = scale.reference.wave
        where = f"on the scale of everyone {f'at wave {wave}' if wave else 'in the table'}"
    if isinstance(scale.fit, core.Measures):
        where = f", {where}" * bool(scale.reference)
        return f"θ is the Rasch measure, in logits, from every rating{where}."
    unit = "logits" if scale.fit.traits.common_slope else "SDs"
    return f"θ is in {unit}, from {scale.fit.traits.phrase} {where}."


def cautions(scale: core.ScaleModel, names: bool = True) -> list[str]:
    """Why these marks may mislead. A calibration has settled the scale and its key already."""
    found = []
    if isinstance(scale.fit, core.Measures) and not scale.fit.connected:
        found.append(disconnected(scale.fit) if names else "The design is disconnected.")
    found += [scale.reason] * bool(scale.fit and scale.reason)
    if scale.given and not scale.reference:
        return found
    if isinstance(scale.fit, core.Fit) and not scale.given and scale.fit.marginal_reliability < 0.5:
        found.append(
            f"Most of the difference between these people may be chance (reliability "
            f"{number(scale.fit.marginal_reliability)}), so θ is pulled far toward the mean, and "
            "its intervals are too narrow for people at the ends. Warm's estimate is not pulled."
        )
    if doubted := miskeys(scale.responses):
        found.append(f"{agreeing(doubted, 'is', 'are')} likely miskeyed, which would change marks.")
    return found


def miskeys(r: core.Responses) -> tuple[str, ...]:
    with suppress(core.Unsuitable):
        return tuple(core.option_analysis(r).miskeys["item"]) if r.has_options else ()
    return ()


def figures(marks: core.ScaleMarks) -> dict[str, str]:
    table, decisions, shown = marks.table, marks.decisions, {}
    if decisions:
        shown["Pass rate"] = percent(decisions.n_passed / len(table))
        if decisions.n_close is not None:
            shown["Too close"] = f"{decisions.n_close:,}"
            shown["Accuracy"] = percent(decisions.accuracy)
    elif "percent" in table:
        shown["Mean percent"] = percent(table["percent"].mean() / 100)
    if "theta" in table:
        if len(table) >= 10 and not isnan(marks.reliability):
            shown["Reliability"] = number(marks.reliability)
        shown["Unusual"] = f"{table['misfits'].sum():,}"
    return shown


def table_note(marks: core.ScaleMarks, r: core.Responses, mark: str) -> str:
    if r.density == 1 or "percent" not in marks.table or "adjusted" in marks.table:
        return ""
    if marks.test:
        return f"An unanswered item adds nothing to the {mark} and percent. θ leaves it out."
    return (
        "The percent is of the items that each person answered, and the chart prorates their sum."
    )


def person_sentence(
    marks: core.ScaleMarks, person: object, answers: pd.DataFrame, mark: str
) -> tuple[str, str]:
    [row] = marks.table[marks.table["id"].astype(str) == str(person)].to_dict("records")
    name = "Person " * str(person).isdigit() + shorten(person, 40)
    out_of = f" out of {_mark(row['out_of'])}" if "out_of" in row else ""
    out_of += f" ({_mark(row['adjusted'])} adjusted for the raters)" if "adjusted" in row else ""
    sentence = (
        f"{name} has a {mark} of {_mark(row['score'])}{out_of}, at percentile "
        f"{number(np.clip(row['percentile'], 1, 99), 0)}."
    )
    if "z" not in answers:
        return sentence, ""
    odd = answers[answers["z"].abs() >= 2].sort_values("z", key=abs, ascending=False)
    sides = {"above": odd["item"][odd["z"] > 0], "below": odd["item"][odd["z"] < 0]}
    parts = [
        f"{way} expectation on {listed(on.unique(), 4)}" for way, on in sides.items() if len(on)
    ]
    surprise = f"They are well {', and '.join(parts)}." if parts else ""
    pattern = f"The pattern as a whole is {'unusual' if row['misfits'] else 'ordinary'}."
    return sentence, f"{pattern} {surprise}".strip()


def cohort_sentence(linked: core.Fit, sd: float) -> str:
    [row] = linked.groups.to_dict("records")
    shift, se = row["mean"] / sd, row["mean_se"] / sd
    where = f"{number(abs(shift))} SDs {'above' if shift > 0 else 'below'}"
    return (
        f"These people are on average {where if round(shift, 2) else 'level with'} those who set "
        f"the scale (SE {number(se)}), with {number(row['sd'] / sd)} times their SD."
    )


def drift_sentence(drift: pd.DataFrame) -> str:
    moved = drift[drift["drifted"]]
    if moved.empty:
        return f"None of the {count(len(drift), 'calibrated item')} has clearly drifted."
    first = moved.iloc[0]
    way = "higher" if first["shift"] > 0 else "lower"
    change = f"scores {percent(abs(first['shift']))} of its range {way} than it did"
    if abs(first["shift"]) < first["gap"] / 2:
        change = "has another slope than it had"
    return (
        f"{agreeing(tuple(moved['item']), 'has', 'have')} drifted: at the same θ, "
        f"{shorten(first['item'], 30)} {change}."
    )
