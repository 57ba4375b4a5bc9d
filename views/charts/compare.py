"""Charts of one table's comparison of models."""

import altair as alt
import pandas as pd

from ... import core
from .. import theme
from ..text import capital
from ..wording import compare_details as details
from ..wording import predictors
from .parts import WIDE_LEGEND, Chart, colour, layered, model_colour, row_axis, rows_height, rule

MOST_ITEMS = 120
IMV_AXIS = alt.Axis(format="~f", tickCount=4, labelFlush=False)

_ROW = 30
_OWN_COLOUR = alt.Color("colour:N", scale=None)
_FAR = 6  # a model this many times further behind than the next would flatten the rest
_TIPS = {"imv": "IMV", "low": "Low", "high": "High", "bits": "Bits a response"}


def axis_title(outcome: str) -> str:
    plain = outcome in ("score", "density")
    return capital(predictors.measure(outcome)) if plain else "IMV (omega-c)"


def pair_title(rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    return f"{axis_title(first['outcome'])}, {predictors.step(first['baseline'], first['model'])}"


def tips(rows: pd.DataFrame, **labels: str) -> list[alt.Tooltip]:
    """The named columns as they are, and then the gain to five places."""
    numbers = [alt.Tooltip(f"{c}:Q", title=t, format=".5f") for c, t in _TIPS.items() if c in rows]
    return [*(alt.Tooltip(f"{c}:N", title=title) for c, title in labels.items()), *numbers]


def labelled(rows: pd.DataFrame, chosen: core.Contrasts) -> pd.DataFrame:
    """Rows of pairs with `step` (A → B), a short `label`, and `colour`: grey for the yardstick."""
    pairs = list(zip(rows["baseline"], rows["model"], strict=True))
    grey = [pair == chosen.yardstick and pair[0] != chosen.baseline for pair in pairs]
    steps = pd.Series([predictors.step(*pair) for pair in pairs], rows.index, dtype="str")
    return rows.assign(
        step=steps,
        label=rows["model"].map(theme.MODEL_NAMES).mask(grey, steps),
        colour=rows["model"].map(theme.MODEL_COLOURS).mask(grey, theme.MUTED),
    )


def gain_chart(result: core.Comparison, outcome: str, chosen: core.Contrasts) -> Chart:
    """Each challenger's IMV over the baseline, under the yardstick."""
    rows = labelled(core.gains(result.pairs, outcome, chosen.pairs), chosen)
    return _dots(rows, f"{axis_title(outcome)} over {predictors.name(chosen.baseline)}")


def ladder_chart(result: core.Comparison, outcome: str) -> Chart:
    """Every model against the best. One far behind is drawn at the edge, with its value."""
    rows = details.standings(result, outcome)
    rows = labelled(rows, core.Contrasts("", (), "", None))
    behind = rows["low"].fillna(rows["imv"]).sort_values()
    if len(rows) > 2 and behind.iloc[0] < _FAR * behind.iloc[1] < 0:
        far = behind.index[0]
        rows.loc[far, "label"] += " (off the scale)"
        rows["at"] = rows["imv"].mask(rows.index == far, 1.4 * behind.iloc[1])
        rows.loc[far, ["low", "high"]] = float("nan")
    best = theme.MODEL_NAMES[rows["baseline"].iloc[0]]
    return _dots(rows, f"{axis_title(outcome)} against the best, {best}")


def key_chart(recorded: core.Comparison, keyed: core.Comparison, pair: tuple[str, str]) -> Chart:
    """What a common slope costs as recorded, and with the suggested key."""
    rows = pd.concat([core.gains(c.pairs, c.outcome, [pair]) for c in (recorded, keyed)])
    rows = rows.assign(
        label=["As recorded", "With the key"],
        colour=[theme.WARNING, theme.GOOD],
        step=predictors.step(*pair),
    )
    return _dots(rows.reset_index(drop=True), f"IMV, {predictors.step(*pair)}")


def ability_chart(rows: pd.DataFrame, groups: str, chosen: core.Contrasts, trait: str) -> Chart:
    """A line for each pair over the ability groups."""
    rows = labelled(rows, chosen)
    if groups == "thirds":
        rows = rows.assign(group=rows["group"].map(predictors.THIRDS).str.capitalize())
    title = f"Third of {trait}" if groups == "thirds" else f"Decile of {trait}, lowest first"
    base = alt.Chart(rows).encode(
        x=alt.X("group:O", sort=None, title=title, axis=alt.Axis(labelAngle=0)),
        xOffset=alt.XOffset("step:N", sort=None, scale=alt.Scale(paddingOuter=4)),
        color=step_colour(rows),
        tooltip=tips(rows, step="Pair", group="Group"),
    )
    y_title = axis_title(rows["outcome"].iloc[0])
    y = alt.Y("imv:Q", title=y_title, axis=IMV_AXIS)
    bars = base.mark_rule(opacity=0.6).encode(y=alt.Y("low:Q", title=y_title), y2=alt.Y2("high:Q"))
    marks = [base.mark_line().encode(y=y), base.mark_circle(size=60, opacity=1).encode(y=y)]
    return layered(rule(y=0), bars, *marks, height=400)


def step_colour(rows: pd.DataFrame) -> alt.Color:
    """Colour by the `step` of labelled rows, with a legend."""
    colours = dict(zip(rows["step"], rows["colour"], strict=True))
    return colour("step", colours, list(colours.values()), WIDE_LEGEND)


def bits_chart(result: core.Comparison, chosen: core.Contrasts) -> Chart:
    """Bits saved a response, stacked by what is predicted."""
    rows = labelled(details.bits_table(result, chosen), chosen)
    parts = {o: capital(w) for o, w in predictors.outcomes(rows["outcome"]).items()}
    rows = rows.assign(part=rows["outcome"].map(parts))
    x = alt.X("bits:Q", title="Bits saved a response", axis=IMV_AXIS)
    return _bars(rows, x, colour("part", parts.values()), 0, part="Predicting")


def item_chart(rows: pd.DataFrame) -> Chart:
    """One pair's IMV on each item, the largest first; of very many, those at the two ends."""
    rows = rows.dropna(subset="imv").sort_values("imv", ascending=False)
    if len(rows) > MOST_ITEMS:
        rows = pd.concat([rows.head(MOST_ITEMS // 2), rows.tail(MOST_ITEMS // 2)])
    title, hue = pair_title(rows), theme.MODEL_COLOURS[rows["model"].iloc[0]]
    rows = rows[["item", "imv"]]
    dots = alt.Chart(rows).mark_circle(size=70, opacity=1, color=hue)
    dots = dots.encode(
        x=alt.X("imv:Q", title=title, axis=IMV_AXIS, scale=alt.Scale(padding=12)),
        y=alt.Y("item:N", sort=None, title=None, axis=row_axis()),
        tooltip=tips(rows, item="Item"),
    )
    return layered(rule(x=0), dots, height=rows_height(len(rows)))


def calibration_chart(result: core.Comparison, models: list[str]) -> Chart:
    """Observed less predicted, by the prediction: a calibrated model stays on the line."""
    rows = result.calibration[result.calibration["model"].isin(models)]
    rows = core.calibration_gaps(rows).assign(name=rows["model"].map(theme.MODEL_NAMES))
    base = alt.Chart(rows).encode(
        x=alt.X("predicted:Q", title="Predicted probability", scale=alt.Scale(domain=[0, 1])),
        y=alt.Y("gap:Q", title="Observed less predicted", axis=alt.Axis(format="+.0%")),
        color=model_colour(models),
        tooltip=[
            alt.Tooltip("name:N", title="Model"),
            alt.Tooltip("predicted:Q", title="Predicted", format=".1%"),
            alt.Tooltip("observed:Q", title="Observed", format=".1%"),
            alt.Tooltip("count:Q", title="Responses", format=",.0f"),
        ],
    )
    size = alt.Size("count:Q", legend=None, scale=alt.Scale(range=[10, 160]))
    dots = base.mark_circle(opacity=0.9).encode(size=size)
    return layered(rule(y=0), base.mark_line(strokeWidth=1.5), dots, height=340)


def folds_chart(result: core.Comparison, outcome: str, chosen: core.Contrasts) -> Chart:
    rows = labelled(core.gains(result.pairs, outcome, chosen.pairs), chosen)
    folds = int(rows["folds"].max())
    x = alt.X("folds_won:Q", title=f"Folds won, of {folds}", scale=alt.Scale(domain=[0, folds]))
    return _bars(rows, x, _OWN_COLOUR, folds / 2, folds_won="Folds won")


def factors_chart(rows: pd.DataFrame) -> Chart:
    """What each factor adds to those before it. The ones past the collapse are grey."""
    enough = rows["factors"][rows["enough"]].min()
    rows = rows.dropna(subset="gain")
    rows = rows.assign(
        low=rows["gain"] - 2 * rows["se"],
        high=rows["gain"] + 2 * rows["se"],
        colour=(rows["factors"] > enough).map({False: theme.ACCENT, True: theme.MUTED}),
        text=[predictors.imv(gain) for gain in rows["gain"]],
    )
    title = "Held-out gain over one factor fewer"
    base = alt.Chart(rows).encode(
        x=alt.X("factors:O", title="Factors", axis=alt.Axis(labelAngle=0)),
        tooltip=[
            alt.Tooltip("factors:O", title="Factors"),
            alt.Tooltip("gain:Q", title="Gain", format=".4f"),
            alt.Tooltip("log_likelihood:Q", title="Log-likelihood", format=".4f"),
        ],
    )
    gain, low, high = (alt.Y(f"{name}:Q", title=title) for name in ("gain", "low", "high"))
    layers = [
        base.mark_bar(width=alt.RelativeBandSize(0.6)).encode(gain.axis(IMV_AXIS), _OWN_COLOUR),
        base.mark_rule(color=theme.INK).encode(low, alt.Y2("high:Q")),
        base.mark_text(dy=-9, color=theme.INK).encode(high, alt.Text("text:N")),
    ]
    return layered(rule(y=0), *layers, height=340)


def _bars(rows: pd.DataFrame, x: alt.X, colours: alt.Color, line: float, **labels: str) -> Chart:
    """A bar for each labelled row."""
    y = alt.Y("step:N", sort=None, title=None, axis=alt.Axis(labelLimit=260, ticks=False))
    bars = alt.Chart(rows).mark_bar(height=16)
    bars = bars.encode(x, y, colours, tooltip=tips(rows, step="Pair", **labels))
    return layered(bars, rule(x=line), height=alt.Step(_ROW))


def _dots(rows: pd.DataFrame, title: str) -> Chart:
    """A dot, a bar and the value in figures for each labelled row."""
    rows = rows.assign(at=rows.get("at", rows["imv"]), text=[*map(predictors.imv, rows["imv"])])
    y = alt.Y("label:N", scale=alt.Scale(domain=list(rows["label"])), title=None, axis=row_axis())
    base = alt.Chart(rows).encode(y=y, tooltip=tips(rows, step="Pair"))
    x = alt.X("at:Q", title=title, axis=IMV_AXIS, scale=alt.Scale(padding=20, nice=False))
    bars = base.mark_rule(strokeWidth=2.5, opacity=0.7, invalid="break-paths-show-domains")
    layers = [
        rule(x=0),
        bars.encode(x=alt.X("low:Q", title=title), x2=alt.X2("high:Q"), color=_OWN_COLOUR),
        base.mark_circle(size=90, opacity=1).encode(x=x, color=_OWN_COLOUR),
        base.mark_text(dy=-11, fontSize=11, color=theme.INK).encode(x=x, text=alt.Text("text:N")),
    ]
    return layered(*layers, height=alt.Step(_ROW + 6))
