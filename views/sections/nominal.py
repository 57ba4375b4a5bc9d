"""A table of options with no right answer: what is chosen, and what the nominal model says."""

import numpy as np

from ... import core
from ...core.errors import listed
from ...core.irt.suitability import is_free_text
from .. import charts
from ..blocks import Action, Editor, Link
from ..text import number, percent, shorten
from ..view import Tab, View
from ..wording import overview as overview_wording
from ..wording.models import COLUMNS, theta_sentence, theta_title
from . import compare, overview
from .shared import standard_errors
from .total import suspects

METHOD = r"""
**No key.** The responses are options with no order and no right answer, so there is no sum score.

**The nominal model** (Bock, 1972) gives each option a slope $a$ and an intercept $d$, and a person
at $\theta$ chooses it with probability proportional to $e^{a\theta + d}$. Within an item only
differences count, so one option's are fixed at zero. $\theta$ is standard normal. Nothing says
which end is high: it is the end toward which the items' commonest options lean. The fit starts from
multiple correspondence analysis.
"""


def draw(name: str, view: View) -> None:
    """The section of this name, as far as it can be had without scores."""
    if name in _SECTIONS and (name == "overview" or not is_free_text(view.r)):
        _SECTIONS[name](view)
        return
    holds = overview_wording.unscored(view.r)
    with view.attempt():
        raise core.Unsuitable(f"This needs scores, and the table holds {holds} with no key.")
    _ways_on(view)


def _ways_on(view: View) -> None:
    if view.picks and not is_free_text(view.r):
        with view.group("row"):
            view.add(Link("models", "Fit the nominal model"), Link("compare", "See if it predicts"))
        view.add(Action("Give an answer key"))


def _overview(view: View) -> None:
    def opening() -> None:
        view.answer(overview_wording.shape(view.r), overview_wording.credit(view.subject.info))
        suspects(view)
        _ways_on(view)

    shares = {} if is_free_text(view.r) else {"values": Tab("Options", _shares, report=True)}
    view.tabs(shares | overview.table_tabs(view), opening=opening)
    view.method(METHOD)


def _shares(view: View) -> None:
    shares = view.compute(core.option_shares, view.r, doing="Counting the options")
    top = shares.loc[shares["share"].idxmax()]
    view.text(
        f"The most popular option is {shorten(top['option'])} of {shorten(top['item'])}, chosen "
        f"by {percent(top['share'])}."
    )
    view.chart(charts.overview.option_share_chart, shares, alt="How often each option is chosen")
    view.table(shares, "option_shares", reported=0)


def _models(view: View) -> None:
    view.add(Editor("points"))
    doing = "Fitting the nominal model"
    fit = view.compute(core.fit, view.r, "nominal", points=view.analysis.points, doing=doing)
    sentence = (
        "The nominal model places people on one dimension, with a marginal reliability of "
        f"{number(fit.marginal_reliability)}."
    )
    view.warning("The fit did not converge, so read its estimates as rough." * (not fit.converged))
    tabs = {
        "parameters": Tab("Parameters", _parameters, report=True),
        "curves": Tab("Curves", _curves),
        "scores": Tab("Scores", _scores),
    }
    view.tabs(tabs, fit, opening=lambda: view.answer(sentence, view.remember(_ends, fit)))
    view.add(Link("compare", "See whether it predicts better than the options' shares alone"))
    view.ledger(fit.ledger)
    view.method(METHOD)


def _ends(fit: core.Fit) -> str:
    """The options whose chance changes most from one SD below the mean to one above."""
    below, above = fit.probabilities(np.array([-1.0, 1.0])).transpose(2, 0, 1)
    rise = (above - below) * fit.design.present
    order = rise.ravel().argsort(kind="stable")
    items = fit.responses.items.repeat(rise.shape[1])
    ends = (*order[:-4:-1], *order[:3])
    names = [f"{shorten(fit.labels.flat[k], 20)} of {shorten(items[k], 20)}" for k in ends]
    return f"People high on it choose {listed(names[:3])}; people low on it, {listed(names[3:])}."


def _parameters(view: View, fit: core.Fit) -> None:
    wanted = view.toggle("Standard errors", "se", fit.n_parameters <= 200)
    items = standard_errors(view, fit).items if wanted else fit.items
    view.text("The further apart an item's options lie, the more it says about the dimension.")
    view.chart(charts.models.parameter_chart, fit.items, "slope", alt="Each option's slope")
    view.table(items, "nominal_parameters", {**COLUMNS, "note": None}, digits=2)


def _curves(view: View, fit: core.Fit) -> None:
    observed = view.compute(core.observed_curves, fit, doing="Tracing the observed proportions")
    item = view.select("Item", fit.responses.items, "item", width=260)
    view.lead("Lines are the model's chances of each option, and dots the shares observed.")
    alt, trait = f"The curves of {item}", theta_title(fit, view.terms)
    view.chart(charts.models.curve_chart, observed, item, True, trait, alt=alt)
    shares = view.remember(core.ObservedCurves.shares, observed, item)
    view.table(shares, "observed", COLUMNS, digits=2)


def _scores(view: View, fit: core.Fit) -> None:
    view.lead(view.remember(theta_sentence, fit))
    view.table(fit.scores, "nominal_scores", of_people=True)


_SECTIONS = {"overview": _overview, "models": _models, "compare": compare.draw}
SUITED = tuple(_SECTIONS)
