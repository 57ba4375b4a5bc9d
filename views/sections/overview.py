"""What is in this table, and does anything look wrong?"""

from functools import partial

from ... import core
from .. import charts, export
from ..blocks import Finding, Link, Steps
from ..text import count, number
from ..view import Tab, View
from ..wording import findings as findings_wording
from ..wording import overview as wording
from ..wording.choices import LEDGER
from .total import (
    SPOILERS,
    answer,
    described,
    judged,
    offer_key,
    rated,
    scale_by_scale,
    scale_table,
    suspects,
)

_MOST_WORDED = 200


def draw(view: View) -> None:
    r = view.r
    if not r.n_responses:
        view.add(Steps(r.ledger))
        raise core.Unsuitable("This table has no responses under these choices.")
    scales, info = judged(view).scales, view.subject.info
    if scales and not view.picks:
        view.answer(wording.shape(r, len(scales)), wording.credit(info))
        suspects(view)
        scale_table(view, described(view, scales, factors=False))
        offer_key(view)
    scale_by_scale(view, _draw_scale)


def _draw_scale(view: View) -> None:
    tabs = {
        "findings": Tab("Findings", _findings, report=True),
        "values": Tab("Value counts", _values),
    }
    opening = partial(_opening, view)
    view.tabs(tabs | table_tabs(view), opening=opening, caution=partial(suspects, view, SPOILERS))
    if view.picks:
        view.note(wording.credit(view.subject.info))
    view.method(wording.METHOD)


def _opening(view: View) -> None:
    whole = view.whole
    findings = view.compute(core.findings, view.r, doing="Checking the items")
    headline = rated(view, *findings_wording.alpha_sentence(findings))
    if view.subject.scale and not view.picks:  # the table as a whole has been described
        answer(view, *headline, allows=["raters"])
        return
    shape = wording.shape(whole, len(judged(view, whole).scales))
    answer(view, *headline, opening=shape, praises=True, allows=["raters"])
    if not view.picks:
        view.note(wording.credit(view.subject.info))
    suspects(view)
    offer_key(view)


def table_tabs(view: View) -> dict[str, Tab]:
    """Those that need no scores."""
    return {
        "missing": Tab("Missing", _missing),
        **({"wording": Tab("Wording", _wording)} if view.picks and view.wording.text else {}),
        "ledger": Tab(f"Left out or recoded ({len(view.r.ledger)})", _ledger),
        "source": Tab("Source", _source),
    }


def _findings(view: View) -> None:
    findings = view.compute(core.findings, view.r)
    view.script.prints_attribute(findings, "alpha")
    with view.grid(2, 340):
        with view.group():
            view.add(*view.remember(findings_wording.sentences, findings).values())
        if view.has_charts:
            with view.group(), view.attempt(""):
                if view.live:
                    adjusted = ", adjusted for the raters" * (judged(view).problem == "raters")
                    view.add(Link("scores", f"See each person's {view.terms.mark}{adjusted}"))
                scores = view.compute(core.sum_scores, view.r, doing="Adding up scores")
                figures = {"Alpha": findings.alpha, "Mean": scores.mean, "SD": scores.sd}
                view.figures({label: number(figure) for label, figure in figures.items()})
                view.chart(
                    charts.reliability.sum_score_chart,
                    scores,
                    alt="How many people have each sum score",
                    note=f"Sum scores of the {count(scores.n, 'person')} who answered every item.",
                )


def _values(view: View) -> None:
    view.lead(view.remember(wording.values_sentence, view.r))
    view.chart(charts.overview.value_count_chart, view.r, alt="How often each score is given")
    view.table(view.remember(wording.value_table, view.r), "value-counts")


def _missing(view: View) -> None:
    empty = view.compute(core.missingness, view.r, doing="Counting empty cells")
    view.lead(wording.missing(empty))
    if empty.share:
        with view.grid(2, 340):
            view.chart(charts.overview.missing_chart, empty, alt="The share missing on each item")
            view.chart(charts.overview.answered_chart, empty, alt="How many items people answered")
    view.table(empty.items, "missing")


def _wording(view: View) -> None:
    text = view.wording.text
    shown = [item for item in map(str, view.r.items) if item in text.items or item in text.values]
    view.lead(f"There is wording for {len(shown):,} of {count(view.r.n_items, 'item')}.")
    view.credit_wording()
    for item in shown[:_MOST_WORDED]:
        labels = "; ".join(map(": ".join, text.values.get(item, {}).items()))
        words = filter(None, [text.items.get(item), labels and f"({labels})"])
        view.add(Finding(item, " ".join(words), status=None))
    if len(shown) > _MOST_WORDED:
        view.note(f"These are the first {_MOST_WORDED}. The tables of items have the rest.")


def _ledger(view: View) -> None:
    if view.r.ledger:
        steps = count(len(view.r.ledger), "step")
        view.lead(
            f"Between the stored table and these responses, {steps} left out or recoded data."
        )
        view.table(view.remember(getattr, view.r.ledger, "frame"), "ledger", LEDGER)
    else:
        view.lead("Nothing was left out or recoded: the table is analysed exactly as it is stored.")


def _source(view: View) -> None:
    info = view.subject.info
    lines = wording.source(info)
    view.lead(lines.pop("Table"))
    view.add(*(Finding(*line, status=None) for line in lines.items()))
    r = view.whole
    with view.group("row"):
        view.download("These responses (CSV)", lambda: export.to_csv(r.long), "responses.csv")
        if info.bibtex:
            view.download("BibTeX", lambda: info.bibtex, f"{info.name}.bib")
    if info.origin == "upload":
        view.add(Link("upload", "Who can see an upload, and how to delete it"))
