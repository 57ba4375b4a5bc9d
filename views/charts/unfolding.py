"""Charts of single-peaked items and of the MUDFOLD scale."""

from ... import core
from .. import theme
from ..wording import unfolding as wording
from .items import MOST_CURVES, family_chart
from .parts import MOST_ROWS, Chart, colour, dots, heat_map, histogram, matrix_cells, model_colour


def squares_chart(screen: core.PeakScreen) -> Chart:
    """Each item's squared term, the most clearly negative first."""
    fits = screen.items.dropna(subset="square").sort_values("z").head(MOST_ROWS)
    names = {True: "Consistent with unfolding", False: "Not clearly"}
    rows = fits[["item", "square", "low", "high", "p_adjusted"]]
    shown = rows.assign(curve=fits.peaked.map(names))
    colours = colour("curve", names.values(), (theme.WARNING, theme.ACCENT))
    title = "Squared term, with 95% interval"
    return dots(shown, "item", "square", title, colours, reference=0)


def adjacency_chart(result: core.Mudfold) -> Chart:
    cells = matrix_cells(result.adjacency, "share")
    titles = "Among those who endorse", "The share who also endorse"
    return heat_map(cells, "column", "row", "share", "Share", (0, 1), titles=titles)


def position_chart(result: core.Mudfold) -> Chart:
    title = "Position: the mean rank of the items endorsed"
    return histogram(result.position_counts(), "people", title, "position", 0.44)


def peaks_chart(result: core.PeakedCurves, highlighted: list[str], title: str) -> Chart:
    shown = list(dict.fromkeys([*highlighted, *result.items.item]))[:MOST_CURVES]
    curves = result.curves[result.curves.item.isin(shown)]
    return family_chart(curves, highlighted, ("Position on the scale (θ)", title))


def gain_chart(comparison: core.Comparison) -> Chart:
    """The IMV overall, with two standard errors either side, and for the items that gain most."""
    gains = wording.gains(comparison).head(MOST_ROWS)
    shown = gains[["item", "imv"]].assign(
        low=gains.imv - 2 * gains.se_people, high=gains.imv + 2 * gains.se_people
    )
    colours = model_colour(comparison.models, legend=False)
    shown["model"] = shown.imv.gt(0).map(dict(zip((False, True), comparison.models, strict=True)))
    title = "IMV: left favours the rising model, right the unfolding one"
    return dots(shown, "item", "imv", title, colours, reference=0)
