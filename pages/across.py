"""Which model predicts best, across many tables?"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from .. import core
from ..data.sweeps import records
from ..data.sweeps.findings import Findings
from ..views import export
from ..views.blocks import Chart
from ..views.charts import across as charts
from ..views.citations import bibtex
from ..views.html import chart_svg
from ..views.text import capital
from ..views.theme import model_names
from ..views.wording import across as wording
from .parts import link, sweeping
from .parts.screen import show


@dataclass(frozen=True)
class Selection:
    """One kind of table, the models set against each other, and the table picked out, if any."""

    across: core.Across
    kind: str
    chosen: core.Contrasts
    picked: str
    suffix: str  # of its files' names, while the sweep is unfinished

    @property
    def pair(self) -> tuple[str, str]:
        return self.chosen.baseline, self.chosen.featured


def choose_view(found: Findings, across: core.Across) -> Selection:
    """Each kind of table keeps its own choices in the link, since its models differ."""
    kinds = {kind: f"{wording.KINDS[kind]} ({n:,})" for kind, n in across.kinds.items()}
    kind = next(iter(kinds))
    if len(kinds) > 1:
        kind = show.buttons("Kind of table", kinds, "kind", label_visibility="collapsed")
    models = model_names(across.ladder(kind))
    names = across.tables["table"][across.tables["kind"] == kind]
    with show.group("row"):
        usual = core.contrasts(list(models)).baseline
        baseline = show.select("Baseline", models, f"{kind}_baseline", usual, width=200)
        chosen = core.contrasts(list(models), baseline)
        del models[baseline]
        featured = show.select("Model", models, f"{kind}_model", chosen.featured, width=200)
        tables = {"": "None"} | {name: name for name in sorted(names)}
        picked = show.select("Pick out a table", tables, f"{kind}_table", width=280)
        exports(found)
    if picked:
        link.to("compare", f"Open the comparison of {picked}", analysis=found.analysis(picked))
    return Selection(across, kind, chosen.featuring(featured), picked, _suffix(found))


def _suffix(found: Findings) -> str:
    return "" if found.finished else "_so_far"


def figure(view: Selection, name: str, alt: str, build: Callable[..., Any], *args: Any) -> None:
    """A chart in which a click picks out a table."""
    option = f"{view.kind}_table"
    chart = Chart(build, (*args, view.picked), alt, pick=lambda point: {option: point.get("table")})
    saveable(chart, name + view.suffix)


def saveable(chart: Chart, name: str) -> None:
    with st.container(gap="xsmall"):
        show.add(chart)
        show.download("Figure (SVG)", lambda: chart_svg(chart), f"{name}.svg")


def gains(view: Selection) -> None:
    def panel(outcome: str, words: str) -> None:
        with st.container(gap="xsmall"):
            show.label(f"Predicting {words}")
            alt = f"Each table's IMVs in predicting {words}"
            arguments = view.across, view.kind, outcome, view.chosen
            figure(view, f"gains_{outcome}", alt, charts.gain_chart, *arguments)

    first, *others = wording.outcomes(view.kind).items()
    panel(*first)
    show.note(wording.READING)
    if others:
        with show.grid(len(others)):
            for other in others:
                panel(*other)


def who_gains(view: Selection) -> None:
    outcomes = wording.outcomes(view.kind)
    outcomes.pop("option" if "wrong" in outcomes else "", None)  # the sum of the other two
    with show.grid(len(outcomes)):
        for outcome, words in outcomes.items():
            rows = show.remember(core.Across.by_third, view.across, view.kind, outcome, view.pair)
            with st.container():
                show.text(wording.thirds_sentence(rows, words))
                if len(rows):
                    alt = f"IMV within thirds of θ, in predicting {words}"
                    figure(view, f"thirds_{outcome}", alt, charts.thirds_chart, rows)
    show.csv("CSV", view.across.thirds, f"imv_by_third{view.suffix}")


def trends(view: Selection) -> None:
    outcomes = {o: capital(words) for o, words in wording.outcomes(view.kind).items()}
    outcome = next(iter(outcomes))
    if len(outcomes) > 1:
        outcome = show.buttons("Predicting", outcomes, "outcome")
    rows = show.remember(core.Across.gains, view.across, view.kind, outcome, [view.pair])
    show.text(wording.trends_sentence(rows))
    if len(rows):
        with show.grid(3, 260):
            for against, words in wording.AGAINST.items():
                alt = f"The gain against: {words}"
                figure(view, f"gain_by_{against}", alt, charts.trend_chart, rows, against)


def winners(view: Selection) -> None:
    alt = "How often each model is the simplest that cannot be told from the best"
    show.text(wording.verdicts_sentence(view.across, view.kind, view.chosen))
    wins = view.across.wins[view.across.wins["kind"] == view.kind].drop(columns="kind")
    saveable(Chart(charts.wins_chart, (wins,), alt), f"verdicts{view.suffix}")
    show.table(wins, f"verdicts{view.suffix}", wording.WINS_COLUMNS)


def every_table(view: Selection) -> None:
    rows = show.remember(core.Across.study_table, view.across, view.kind, view.chosen)
    columns = wording.study_columns(view.kind, view.chosen)
    show.table(rows, f"tables{view.suffix}", columns, digits=5)


def set_aside(found: Findings) -> None:
    aside = wording.set_aside(found.outcomes)
    if len(aside):
        with st.expander(f"Set aside ({len(aside):,})", not found.across, icon=":material/block:"):
            for line in wording.reasons(aside):
                show.text(line)
            show.table(aside, "set_aside")


def exports(found: Findings) -> None:
    outcomes, name = found.outcomes, f"sweep{_suffix(found)}"
    with st.popover("Export", icon=":material/download:"):
        show.download("Numbers (CSV)", lambda: export.to_csv(found.rows(True)), f"{name}.csv")
        show.download("Citations (BibTeX)", lambda: bibtex(outcomes.values()), f"{name}.bib")
        show.download("Record (JSON)", lambda: records.write(found.sweep, outcomes), f"{name}.json")
        show.note("The record holds the versions, settings and seeds. To repeat the run:")
        st.code(f"itemlens compare --repeat {name}.json", language=None)
        show.note("Each figure has its own button, under it.")


TABS = {
    "gains": ("Gains", gains),
    "ability": ("Who gains", who_gains),
    "trends": ("Size, length and difficulty", trends),
    "verdicts": ("Verdicts", winners),
    "tables": ("Every table", every_table),
}


def results(found: Findings, across: core.Across, answer: Any) -> None:
    view = choose_view(found, across)
    with answer:
        sentence, detail = show.remember(wording.headline, found, view.kind, view.chosen)
        show.answer(wording.so_far(found) + sentence, detail)
    _, draw_tab = TABS[show.open_tab({tab: label for tab, (label, _) in TABS.items()})]
    with show.attempt():
        draw_tab(view)
    if across.kinds[view.kind] > charts.MOST_TABLES:
        show.note(wording.thinned(charts.MOST_TABLES))
    show.note(wording.prepared(found.outcomes), *wording.cautions(found.outcomes))


def draw() -> None:
    answer = st.container()
    found = sweeping.draw()
    if found and found.across:
        results(found, found.across, answer)
    else:
        with answer:
            show.answer(wording.PURPOSE)
    if found:
        set_aside(found)
    show.method(wording.METHOD, python=False)
