"""The Times tab of Items: how long does each item take, and does anyone guess rapidly?"""

from ... import core
from .. import export
from ..blocks import Action, Link
from ..charts import times as charts
from ..view import View
from ..wording import times as wording
from ..wording.terms import TEST

_ALL = "*"


def draw(view: View, _: core.ItemReview) -> None:
    applied = view.analysis.choices.rapid
    r = view.under(rapid=None) if applied else view.r  # with what was set aside
    usual = applied or view.compute(core.response_times, r, doing="Reading the times").percent
    with view.group("row"):
        tip, items = wording.THRESHOLD, {_ALL: "All items"} | {i: str(i) for i in r.items}
        share = view.number("Rapid below (%)", 1, 99, "under", usual, help=tip, width=150)
        item = view.select("Item", items, "item", width=260)
        times = view.compute(core.response_times, r, share, doing="Reading the times")
        if share == applied:
            view.add(Action("Put the rapid responses back", {"rapid": None}))
        elif times.n_rapid:
            is_advised = times.verdict == "guessing"
            view.add(Action(wording.set_aside(share), {"rapid": share}, primary=is_advised))
    aside = "They are set aside everywhere but on this tab." * (share == applied)
    view.lead(wording.sentence(times, r.kind == "binary"), aside)
    curve = view.remember(core.ResponseTimes.curve, times, None if item == _ALL else item)
    is_test = r.kind == "binary" and view.terms == TEST
    score = "Share right" if is_test else "Mean score, from 0 to 1"
    with view.grid(2, 340):
        view.chart(charts.spread_chart, curve, share, alt="How long responses take")
        view.chart(charts.accuracy_chart, curve, share, score, alt="The score against the time")
    view.chart(charts.item_chart, times.items, alt="Each item's times")
    view.table(times.items, "item_times", wording.COLUMNS, digits=1)
    with view.group("row"):
        view.csv("Score against time", curve, "score_by_time")
        view.download("Each person", lambda: export.to_csv(times.people), "person_times.csv")
        view.add(Link("compare", "See whether times help to predict responses"))
    view.ledger(core.Ledger(times.ledger.entries[len(r.ledger) :]))
