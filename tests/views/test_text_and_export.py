import csv
import io

import altair as alt
import numpy as np
import pandas as pd
import pytest
from itemlens.core.errors import listed
from itemlens.views import export, text, theme
from itemlens.views.charts import parts
from itemlens.views.charts.spec import to_spec


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (text.number(1234.567), "1,234.57"),
        (text.number(-0.001), "0.00"),
        (text.number(-0.25), "−0.25"),
        (text.number(0.25, signed=True), "+0.25"),
        (text.number(float("nan")), "—"),
        (text.number(float("inf")), "∞"),
        (text.percent(0.424), "42%"),
        (text.percent(0.001), "<1%"),
        (text.percent(0.9999), ">99%"),
        (text.percent(1), "100%"),
        (text.count(1, "person"), "1 person"),
        (text.count(2800, "person"), "2,800 people"),
        (listed("AB"), "A and B"),
        (listed("ABCDEFG", 2), "A, B and 5 more"),
        (text.escape("Alpha is 0.85 (95%: 0.8 to 0.9)."), "Alpha is 0.85 (95%: 0.8 to 0.9)."),
        (text.escape("1. *a*\n# b"), r"1\. \*a\* \# b"),
    ],
)
def test_wording_of_numbers_and_names(written, expected):
    assert written == expected


def test_csv_neutralises_formulas_and_keeps_numbers_whole():
    labels = ["=1+1", "+cmd|x", "@SUM(A1)", " =A1", "-2+3", "\tx", "-1", "-", "007", None]
    frame = pd.DataFrame(
        {"=head": pd.Categorical(labels), "value": -1 / 3}, index=pd.Index(labels, name="item")
    )
    header, *rows = csv.reader(io.StringIO(export.to_csv(frame)))
    expected = [*(f"'{label}" for label in labels[:6]), "-1", "-", "007", ""]
    assert header == ["item", "'=head", "value"]
    assert [row[0] for row in rows] == [row[1] for row in rows] == expected
    assert {float(row[2]) for row in rows} == {-1 / 3}


def test_every_model_has_a_name_and_a_colour_of_its_own():
    assert theme.MODEL_NAMES.keys() == theme.MODEL_COLOURS.keys()
    assert len(set(theme.MODEL_COLOURS.values())) == len(theme.MODEL_COLOURS)


def test_shared_charts_are_valid_and_pass_their_data_once():
    frame = pd.DataFrame(
        {"model": ["rasch", "2pl"], "gain": [0.1, np.nan], "low": 0.0, "high": 0.2}
    )
    colour = parts.model_colour(frame["model"])
    dots = parts.dots(frame, "model", "gain", "IMV", colour, reference=0, pick=True)
    cells = parts.heat_map(frame, "model", "model", "gain", "IMV")
    for chart, sizes in [(dots, [1, 2]), (cells, [2])]:
        spec = to_spec(chart, lambda data: [{}] * len(data))
        assert sorted(map(len, spec["datasets"].values())) == sizes
        alt.Root.validate(spec)
