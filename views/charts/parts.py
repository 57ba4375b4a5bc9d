"""Pieces that many charts share. Data come in long form, under column names of our own."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .. import theme

Chart = alt.TopLevelMixin

LEGEND = alt.Legend(orient="top", symbolOpacity=1, labelLimit=200)
WIDE_LEGEND = alt.Legend(orient="top", symbolOpacity=1, labelLimit=300)
PEOPLE = alt.Size("people:Q", scale=alt.Scale(range=[12, 260]), legend=None)
DASHED: Any = {"color": theme.MUTED, "strokeDash": [4, 3]}
MOST_ROWS = 60

_ONE_ROW = pd.DataFrame({"line": [0]})
_ROW_HEIGHT = 22
_FEW_ROWS = 12
_TALLEST = 2400

# Altair otherwise checks each piece against the schema as it is made, which takes most of a
# chart's time. The tests validate whole charts. Give channels as alt.X("a:Q") and the like, since
# Altair indexes its whole schema anew for each that is given as text.
alt.utils.schemapi.disable_debug_mode()


class _Layers(alt.LayerChart):
    """Altair's own copies each layer whole two or three times, whenever it is made, changed or
    written out, to lift their data, heights and selections. That is half of a chart's time."""

    def __init__(self, **properties: Any) -> None:
        alt.TopLevelLayerSpec.__init__(self, **properties)


def layered(*layers: Any, height: Any = alt.Undefined, pick: str = "") -> alt.LayerChart:
    """With `pick`, a click on a mark of the last layer selects its value in that column."""
    chart = _Layers(layer=list(layers), height=height)
    if pick:
        layers[-1].name, select = "picked", {"type": "point", "fields": [pick]}
        chart.params = [alt.TopLevelSelectionParameter("pick", select, views=["picked"])]
    return chart


def row_axis(widest: int = 260) -> alt.Axis:
    return alt.Axis(
        labelLimit=widest, labelOverlap=True, labelFlush=False, grid=True, ticks=False, domain=False
    )


def rows_height(rows: int) -> alt.Step:
    """The height of a chart with one labelled row for each of `rows` things."""
    return alt.Step(min(_ROW_HEIGHT, _TALLEST / max(rows, 1)))


def first_rows(
    frame: pd.DataFrame, title: str, which: str = "first", most: int = MOST_ROWS
) -> tuple[pd.DataFrame, str]:
    """As many rows as a chart has room for, and a title that says if others are left out."""
    return frame.head(most), f"{title} (the {which} {most})" if len(frame) > most else title


def colour(
    field: str,
    names: Iterable[Any],
    colours: Sequence[str] = theme.CATEGORIES,
    legend: alt.Legend | None = LEGEND,
) -> alt.Color:
    """Colour by a column: the distinct `names`, in their order, take the `colours`."""
    scale = alt.Scale(domain=list(dict.fromkeys(names)), range=list(colours))
    return alt.Color(f"{field}:N", scale=scale, title=None, legend=legend)


def model_colour(models: Iterable[str], *, legend: bool = True) -> alt.Color:
    """Colour by the `model` column, of keys such as "2pl"; the legend gives their names."""
    colours = {model: theme.MODEL_COLOURS[model] for model in models}
    labels = json.dumps({model: theme.MODEL_NAMES[model] for model in colours})
    names = alt.Legend(labelExpr=f"{labels}[datum.value]", orient="top", labelLimit=170)
    return colour("model", colours, list(colours.values()), names if legend else None)


def either(test: str, if_true: Any, if_false: Any) -> Any:
    """One of two values for a channel, by a Vega expression such as `datum.key`."""
    return alt.condition(test, alt.value(if_true), alt.value(if_false))


def diagonal(reach: list[float], x: alt.X, y: alt.Y) -> alt.Chart:
    """The dashed line on which x equals y."""
    line = pd.DataFrame({axis.shorthand.split(":")[0]: reach for axis in (x, y)})
    return alt.Chart(line).mark_line(**DASHED).encode(x=x, y=y)


def rule(*, x: float | None = None, y: float | None = None) -> alt.Chart:
    """A dashed reference line across the chart."""
    at: dict[str, Any] = {"x": alt.XDatum(x)} if y is None else {"y": alt.YDatum(y)}
    return alt.Chart(_ONE_ROW).mark_rule(**DASHED).encode(**at)


def tooltips(frame: pd.DataFrame, digits: int = 3) -> list[alt.Tooltip]:
    """A tooltip line for each column, with fractions rounded."""
    number: Any = {"type": "quantitative", "format": f",.{digits}~f"}
    kinds = {c: number if t.kind in "fiu" else {"type": "nominal"} for c, t in frame.dtypes.items()}
    return [alt.Tooltip(field=c, title=c.replace("_", " "), **kind) for c, kind in kinds.items()]


def dots(
    frame: pd.DataFrame,
    label: str,
    value: str,
    title: str,
    colour: alt.Color | None = None,
    *,
    interval: Sequence[str] = ("low", "high"),
    reference: float | None = None,
    label_title: str | None = None,
    pick: bool = False,
) -> alt.LayerChart:
    """A dot for each row, in the frame's order, with a bar if the frame has the `interval`.

    With `pick`, a click on a dot selects its label.
    """
    base = alt.Chart(frame).encode(
        y=alt.Y(f"{label}:N", sort=None, title=label_title, axis=row_axis(220)),
        color=alt.ColorValue(theme.ACCENT) if colour is None else colour,
        tooltip=tooltips(frame),
    )
    rows = frame[label].nunique()
    side = "top" if rows > _FEW_ROWS else "bottom"  # the foot of a long list is off the screen
    x: Any = {"title": title, "scale": {"zero": False, "padding": 12}, "axis": {"orient": side}}
    layers = [] if reference is None else [rule(x=reference)]
    if interval[0] in frame:
        bars = base.mark_rule(strokeWidth=2, opacity=0.6)
        layers.append(bars.encode(x=alt.X(f"{interval[0]}:Q", **x), x2=alt.X2(f"{interval[1]}:Q")))
    points = base.mark_circle(size=70, opacity=1, cursor="pointer" if pick else "default")
    layers.append(points.encode(x=alt.X(f"{value}:Q", **x)))
    return layered(*layers, height=rows_height(rows), pick=label * pick)


def paired_dots(
    frame: pd.DataFrame, label: str, names: dict[str, str], title: str, reference: float | None = 0
) -> alt.LayerChart:
    """Two columns of each row, joined by a bar. `names` gives each its name in the legend."""
    pairs = frame.rename(columns=names)
    ends = tuple(names.values())
    long = pd.concat(pairs.assign(which=name, value=pairs[name]) for name in ends)
    colours = colour("which", ends, (theme.MUTED, theme.ACCENT))
    chart = dots(long, label, "value", title, colours, interval=ends, reference=reference)
    chart.layer[-2].encoding.color = alt.value(theme.MUTED)
    return chart


def interval_dots(
    frame: pd.DataFrame, x: alt.X, y: alt.Y, colour: Any = None, *, band: bool = False, **look: Any
) -> list[alt.Chart]:
    """Two layers: a bar or a band from `low` to `high`, and a dot for each row.

    `look` is for `mark_circle`. Without a `size` there, a dot's area shows its `people`.
    """
    base = alt.Chart(frame).encode(x=x, color=colour or alt.ColorValue(theme.ACCENT))
    interval = base.mark_area(opacity=0.13) if band else base.mark_rule(opacity=0.4)
    points = base.mark_circle(opacity=0.9, **look)
    if "size" not in look:
        points = points.encode(size=PEOPLE)
    return [
        interval.encode(y=alt.Y("low:Q"), y2=alt.Y2("high:Q")),
        points.encode(y=y, tooltip=tooltips(frame)),
    ]


def banded_line(
    frame: pd.DataFrame, x: alt.X, y: alt.Y, colour: Any = None, **look: Any
) -> list[alt.Chart]:
    """Three layers: `interval_dots` with a band, and between them a line through the dots."""
    band, points = interval_dots(frame, x, y, colour, band=True, **look)
    return [band, alt.Chart(frame).mark_line().encode(x, y, color=band.encoding.color), points]


def family(lines: pd.DataFrame, x: alt.X, y: alt.Y, marked: Sequence[str], height: int) -> Chart:
    """A grey line for each `item`, behind the `marked` ones in colour."""
    lines = lines.astype({"item": "category"})
    grey = alt.Chart(lines).mark_line(color=theme.MUTED, opacity=0.3, strokeWidth=1.2)
    bold = alt.Chart(lines[lines["item"].isin(marked)]).mark_line(strokeWidth=2.8)
    tip = [alt.Tooltip("item:N")]
    layers = grey.encode(tooltip=tip), bold.encode(color=colour("item", marked), tooltip=tip)
    return layered(*layers, height=height).encode(x=x, y=y, detail=alt.Detail("item:N"))


def histogram(frame: pd.DataFrame, height: str, title: str, at: str = "", width: float = 0) -> Any:
    """Bars that run `from` and `to`, or else of one `width` and centred on the column `at`."""
    edges = {"from": frame[at] - width / 2, "to": frame[at] + width / 2} if at else {}
    scale = alt.Scale(zero=False, nice=False, padding=8)
    bars = alt.Chart(frame.assign(**edges), height=260).mark_bar(color=theme.ACCENT)
    return bars.encode(
        x=alt.X("from:Q", title=title, scale=scale, axis=alt.Axis(grid=False)),
        x2=alt.X2("to:Q"),
        y=alt.Y(f"{height}:Q", title=height.capitalize()).axis(tickMinStep=1),
        y2=alt.Y2Datum(0),
        tooltip=tooltips(frame),
    )


def matrix_cells(matrix: pd.DataFrame, value: str) -> pd.DataFrame:
    """An item-by-item matrix as `row`, `column` and value, with a blank diagonal."""
    names = pd.CategoricalIndex(matrix.index.astype(str))
    cells = pd.MultiIndex.from_product([names, names], names=["row", "column"]).to_frame(False)
    cells[value] = np.where(np.eye(len(matrix)), np.nan, matrix).ravel()
    return cells


def heat_map(
    frame: pd.DataFrame,
    x: str,
    y: str,
    value: str,
    title: str,
    domain: tuple[float, float] | None = None,
    titles: tuple[str | None, str | None] = (None, None),
) -> alt.Chart:
    """A cell for each row, both axes in the frame's order.

    The colours diverge from zero, as far as the values reach, unless the `domain` starts there.
    """
    if domain is None:
        reach = float(frame[value].abs().fillna(0).to_numpy().max(initial=0)) or 1.0
        domain = (-reach, reach)
    colours = list(theme.DIVERGING if domain[0] else theme.SEQUENTIAL)
    scale = alt.Scale(range=colours, domain=list(domain), interpolate="rgb", clamp=True)
    axis = alt.Axis(labelLimit=120, labelOverlap=True, labelFlush=False, ticks=False, domain=False)
    cells = alt.Chart(frame, height=alt.Step(min(26, 560 / max(frame[y].nunique(), 1))))
    return cells.mark_rect().encode(
        x=alt.X(f"{x}:N", sort=list(frame[x].drop_duplicates()), title=titles[0], axis=axis),
        y=alt.Y(f"{y}:N", sort=list(frame[y].drop_duplicates()), title=titles[1], axis=axis),
        color=alt.Color(f"{value}:Q", scale=scale, title=title),
        tooltip=tooltips(frame),
    )
