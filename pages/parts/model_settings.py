"""The controls of the Analysis that belong to one page: grid, facets, scales and comparisons."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from ... import core
from ...core.comparison.by_group import grouping
from ...core.errors import listed
from ...core.irt.suitability import MOST_POINTS
from ...data import comparisons, settings
from ...data.analysis import Analysis
from ...views.text import escape
from ...views.theme import MODEL_NAMES
from ...views.view import View
from ...views.wording import compare_settings as wording
from . import calibration_file, controls, link, widgets

Change = Callable[..., None]

_USUAL: dict[str, Any] = {"models": (), "seed": 0} | dict.fromkeys(
    ("preset", "draws", "folds", "holdout", "predict", "block", "points", "group_by")
)
_STUDY = {name: _USUAL[name] for name in wording.STUDY_FIXES} | {"preset": "study"}


def points(view: View) -> None:
    about = "Quadrature points. If empty, as many as the test needs. 61 matches R's mirt."
    look: Any = {"placeholder": "Automatic", "help": about, "width": 150}
    now = view.analysis.points
    controls.field("points", now, st.number_input, "Grid points", 11, MOST_POINTS, **look)


def calibration(_: View) -> None:
    calibration_file.draw()


def facets(view: View) -> None:
    ratings = view.r.ratings
    used = [] if ratings is None else list(ratings.columns[3:])
    raters = ["rater"] * ("rater" in used)  # named alone, they stop any facet being found
    offered = dict.fromkeys([*used, *controls.outline_of(view.subject).groups])
    if columns := [name for name in offered if name != "rater"]:
        widgets.bound(
            st.multiselect,
            "Further facets",
            columns,
            key="facets",
            value=[name for name in used if name != "rater"],
            write=lambda chosen: link.change(facets=chosen or raters),
            placeholder="Further facets, such as the task",
            label_visibility="collapsed",
            width=280,
        )


def scale_names(view: View, scales: Mapping[str, Sequence[str]]) -> None:
    def rename(old: str, typed: str) -> None:
        if (new := typed.strip()[:80]) and new not in scales:
            link.set_view(subscale=None)
            link.change(scales={new if name == old else name: scales[name] for name in scales})

    with st.grid(5, min_column_width=150):
        for name, items in scales.items() if len(scales) > 1 else ():
            label = escape(f"Name of {listed(items, 1)}")
            write = partial(rename, name)
            widgets.bound(st.text_input, label, key=f"scale.{name}", value=name, write=write)


def comparison(view: View) -> None:
    analysis, r = comparisons.plain(view.analysis), view.r
    offered = view.compute(core.comparable_rungs, r)
    usual = core.study_models(r) if analysis.preset else view.compute(core.ladder, r)
    draw(analysis, link.change, offered, usual)
    if not any(core.RUNGS[name].groups_differ for name in analysis.models):
        return
    if names := [name for name in view.compute(core.person_groupings, r) if name != "id"]:
        value = analysis.group_by if analysis.group_by in names else grouping(r)
        about = wording.HELP["group_by"]
        controls.field("group_by", value, st.selectbox, "Groups by", names, help=about, width=260)


def draw(analysis: Analysis, change: Change, offered: Sequence[str], usual: Sequence[str]) -> None:
    """The preset's switch, and the rest folded. `change` is given the fields that the user alters.

    `usual` are the models that run when the analysis names none, if that is known.
    """

    def switch(on: bool) -> None:
        change(**_STUDY if on else {"preset": None})

    with st.container(horizontal=True, vertical_alignment="top", gap="medium"):
        label = f"Settings: {' · '.join(wording.settings(analysis, usual))}"
        fold = widgets.fold(escape(label), "science", "fold")
        is_on = wording.is_the_study(analysis)
        _setting("preset", is_on, switch, st.toggle, wording.STUDY, width="content")
    if fold.open:
        with fold:
            _controls(analysis, change, offered, usual)


def _controls(
    analysis: Analysis, change: Change, offered: Sequence[str], usual: Sequence[str]
) -> None:
    def number(name: str, least: int, most: int) -> None:
        def write(value: int) -> None:
            change(**{name: _USUAL[name] if value == default else value})

        default = comparisons.defaults(analysis.models or usual)[name]
        value = getattr(analysis, name) or default
        _setting(name, value, write, st.number_input, name.capitalize(), least, most)

    def one_of(name: str, label: str, options: Mapping[Any, str]) -> None:
        values = {text: value for value, text in options.items()}
        now = options[getattr(comparisons.plain(analysis), name)]
        _setting(name, now, lambda to: change(**{name: values[to]}), st.selectbox, label, [*values])

    def pick(models: list[str]) -> None:
        ordered = [model for model in known if model in models]
        change(models=() if ordered == list(usual) else tuple(ordered))

    known = [name for name in core.RUNGS if name in {*offered, *usual, *analysis.models}]
    look = {"format_func": MODEL_NAMES.__getitem__, "placeholder": "Those that suit each table"}
    _setting("models", [*(analysis.models or usual)], pick, st.multiselect, "Models", known, **look)
    with st.grid(3, min_column_width=180):
        number("draws", 1, settings.current().max_draws)
        number("folds", 2, 20)
        number("seed", 0, 2**32 - 1)
        for name, (label, options) in wording.OPTIONS.items():
            one_of(name, label, options)
    changed = any(getattr(analysis, name) != value for name, value in _USUAL.items())
    st.button("Back to the defaults", on_click=change, kwargs=_USUAL, disabled=not changed)


def _setting(name: str, value: Any, write: Change, *widget: Any, **more: Any) -> None:
    about = wording.HELP[name]
    widgets.bound(*widget, key=f"setting.{name}", value=value, write=write, help=about, **more)
