"""Item wording: fetched beside a table or stored with a file, and shown as text everywhere."""

import os
import threading
import time

import pandas as pd
import pyarrow as pa
import pytest
from itemlens.data import store, tables
from itemlens.data.irw import background, cache
from itemlens.data.store import ItemText
from itemlens.views.blocks import Chart
from itemlens.views.html import chart_svg

from itemlens import cli, page, report
from tests.pages.driver import Visit

MARKUP = '<img src=x onerror="alert(1)"> **I** ![a](http://127.0.0.1:9/a) $x$ \'] :red[like] it'
CAUTION = "mostly extracted by machine"


def wording_of(items, options=("a", "b")):
    rows = [(item, raw, n) for item in items for n, raw in enumerate(options)]
    frame = pd.DataFrame(rows, columns=["item", "resp_raw", "resp"])
    said = f"{MARKUP} " + frame["item"]
    return frame.assign(item_text=said, option_text="<b>Label</b> " + frame["resp_raw"])


@pytest.fixture
def worded(irw, monkeypatch):
    """The table `sim_1`, with wording in markup."""
    monkeypatch.setattr(background, "RETRY_AFTER", 0)
    rows = tables.rows("lsat7_mirt")
    irw.publish("sim_1", rows)
    irw.publish_text("sim_1", wording_of(rows["item"].unique()))
    return irw


def fetched(name="sim_1"):
    return tables.item_text(tables.info(name), wait=60)


def aged(days):
    os.utime(cache.text_path("sim_1"), (0, time.time() - days * 24 * 3600))


def test_a_page_does_not_wait_for_the_wording_and_has_it_once_it_comes(worded):
    worded.fail("__items/rows", stall=(resume := threading.Event()))
    visit = Visit("items", table="sim_1")
    assert "item_wording" not in visit.result_tables[0]
    assert CAUTION not in visit.text
    resume.set()
    item = next(iter(fetched().items))
    table = visit.run().result_tables[0]
    assert list(table["item_wording"]) == [f"{MARKUP} {item}" for item in table["item"]]
    assert visit.text.count(CAUTION) == 1
    assert '"field": "item_wording"' in visit.app.get("vega_lite_chart")[0].proto.spec
    visit = Visit("items", table="sim_1", tab="curve", item=item)
    assert f"**{item}: {MARKUP} {item}**" in visit.text
    assert not any("<img" in source.replace("\\<", "") for source in visit.markdown)
    assert all("<img src" in label for label in visit.app.selectbox("view.item").options)


def test_a_report_and_the_terminal_give_the_wording_as_text_with_its_terms(worded, capsys):
    terms = {"licence": "CC BY-NC 4.0", "licence_url": "u", "attribution": "Made <up>."}
    worded.add_rows("itemtext_licences.csv", table=["SIM_1"], **terms)
    html = report("sim_1", chapters=["items"])
    assert "<td>&lt;img src=x onerror=" in html
    assert "<img src=x" not in html
    assert "Its licence is CC BY-NC 4.0 (u), not the table&#39;s. Made &lt;up&gt;." in html
    assert cli.main(["summary", "sim_1", "--chapter", "items"]) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert MARKUP[:30] in said
    assert CAUTION in said


def test_a_nominal_table_takes_its_twins_wording_and_labels_its_option_curves(irw):
    rows = tables.rows("sat12_mirt_nom")
    items = list(rows["item"].unique()[:6])
    irw.publish("sim_0_nom", rows[rows["item"].isin(items)])
    irw.publish_text("sim_0", wording_of(items, "12345"), shard="irw_text_3")
    assert fetched("sim_0_nom").values[items[0]]["2"] == "<b>Label</b> 2"
    visit = Visit("items", table="sim_0_nom", tab="options", item=items[0])
    options = visit.result_tables[0].query("option == '2'")
    assert list(options["option_wording"]) == ["<b>Label</b> 2"]
    chart = visit.app.get("vega_lite_chart")[0].proto
    assert "2: <b>Label</b> 2" in chart.spec
    [block] = (b for b in page("items", "sim_0_nom", tab="options").blocks if isinstance(b, Chart))
    assert ">2: &lt;b&gt;Label&lt;/b&gt; 2<" in chart_svg(block).replace(" (key)", "")
    drawn = pa.ipc.open_stream(chart.datasets[0].data.data).read_pandas()
    assert set(drawn["option_wording"]) - {""} == {f"<b>Label</b> {k}" for k in "12345"}


def test_rows_that_disagree_say_nothing_and_a_translation_follows_the_original(worded):
    rows = {
        "item": ["a", "a", "b", "b", "c"],
        "item_text": ["Eins", "Eins", "Two", "Another", "NA"],
        "item_text_translated": ["One", "One", None, None, None],
        "section_prompt": "How\noften?",
        "resp": [0, 0, 0, 1, None],
        "option_text": ["Red", "Blue", "No", "Yes", "Free"],
    }
    worded.publish_text("sim_1", pd.DataFrame(rows))
    found = fetched()
    assert found.items == {"a": "Eins [One]", "c": "How often?"}
    assert found.values == {"b": {"0": "No", "1": "Yes"}}
    assert "authors keep all rights" in found.terms


def test_wording_expires_and_goes_once_it_is_withdrawn(worded, monkeypatch):
    assert fetched()
    asked = len(worded.requests)
    assert fetched()
    assert len(worded.requests) == asked
    aged(2)
    worded.fail("__items", status=503, times=4)
    assert fetched(), "a failure leaves the copy"
    worded.publish_text("sim_1", None)
    assert not fetched()
    worded.publish_text("sim_1", wording_of(["a"]))
    aged(2)
    assert fetched()
    aged(8)
    monkeypatch.setenv("ITEMLENS_OFFLINE", "1")
    assert not fetched()
    assert not cache.text_path("sim_1").exists()


def test_wording_is_not_shown_without_its_terms_or_asked_for_where_none_is_listed(worded):
    worded.fail("itemtext_licences", status=503, times=4)
    assert not fetched()
    assert not fetched("sim_2")
    assert not worded.count("sim_2__items")


def test_a_files_own_labels_take_the_same_path_and_leave_a_reversed_items_scores(home):
    rows = tables.rows("psychtools_bfi").query("item in ['A1', 'A2', 'A3']")
    own = ItemText({"A1": "Am indifferent"}, {item: {"1": "Never"} for item in ("A1", "A2")})
    info = store.TableInfo("upload-1", "upload", "Mine", item_text=own)
    store.build(tables.private_path(info.name), rows, info)
    assert tables.item_text(tables.info(info.name)) == own
    said = str(page("overview", info.name, tab="wording", reverse=["A1"]))
    assert "  - A1: Am indifferent\n  - A2: (1: Never)\n" in said + "\n"
    assert CAUTION not in said


def test_scales_has_the_wording_with_no_code_of_its_own(home):
    rows = tables.rows("psychtools_bfi").query("item.str[0] in ['A', 'C', 'N']")
    own = ItemText({item: f"About {item}" for item in rows["item"].unique()}, terms="Our terms.")
    info = store.TableInfo("upload-1", "upload", "Mine", item_text=own)
    store.build(tables.private_path(info.name), rows, info)
    assert (
        '"field": "other_wording"'
        in Visit("scales", table=info.name).app.get("vega_lite_chart")[0].proto.spec
    )
    html = report(info.name, chapters=["scales"])
    assert "<td>About A1</td>" in html
    assert "Our terms." in html
