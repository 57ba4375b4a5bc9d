"""Where a model fails: for items, for people, and for pairs of items."""

from ... import core
from ..charts import diagnostics as charts
from ..view import View
from ..wording import diagnostics as wording
from ..wording.diagnostics import COLUMNS
from ..wording.models import curve_note, theta_title
from .shared import open_item


def item_fit(view: View, fit: core.Fit, _: core.Fit | None) -> None:
    result = view.compute(core.item_fit, fit, doing="Checking each item")
    ranked = view.remember(wording.item_fit_table, result)
    view.lead(*view.remember(wording.item_fit_sentence, result))
    with view.grid(2):
        view.chart(charts.item_fit_chart, result, alt="Each item's RMSD", pick=open_item)
        with view.group():
            item = view.select("Item", ranked["item"], "item")
            alt, trait = f"The curves of {item}", theta_title(fit, view.terms)
            view.chart(
                charts.misfit_chart, result, item, trait, alt=alt, note=curve_note(fit, None)
            )
    view.table(ranked, "item_fit", COLUMNS)
    view.ledger(result.ledger)


def person_fit(view: View, fit: core.Fit, _: core.Fit | None) -> None:
    result = view.compute(core.person_fit, fit, doing="Checking each person")
    view.lead(wording.person_fit_sentence(result))
    if result.n_tested:
        view.chart(charts.person_fit_chart, result, alt="The distribution of person fit")
    if view.names_people:
        ranked = view.compute(wording.person_fit_table, result, doing="Ranking the people")
        view.table(ranked, "person_fit", COLUMNS | {"infit_z": "Infit z"}, of_people=True)
    view.ledger(result.ledger)


def dependence(view: View, fit: core.Fit, _: core.Fit | None) -> None:
    result = view.compute(core.local_dependence, fit, doing="Correlating the residuals")
    view.lead(*wording.dependence_sentence(result))
    note = f"The map has the {charts.MOST_ROWS} items in the most dependent pairs."
    note *= len(result.items) > charts.MOST_ROWS
    view.chart(charts.q3_chart, result, alt="Q3 for each pair of items", note=note)
    view.table(result.pairs, "q3", COLUMNS, reported=10)
    view.ledger(result.ledger)
