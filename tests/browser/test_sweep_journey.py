"""A researcher filters the catalogue, sweeps it, and takes away figure, numbers and citations."""

import json

import pandas as pd
from itemlens.data import examples

from tests import standin_catalogue
from tests.browser.driver import answer, serving, settle
from tests.standin import StandIn


def save(page, label):
    with page.expect_download() as saving:
        page.get_by_role("button", name=label).first.click()
    return saving.value.path()


def test_filter_sweep_and_export(browse, tmp_path):
    with (
        StandIn(standin_catalogue.generated(200), most_persons=120, most_items=5) as irw,
        serving(**irw.environment, ITEMLENS_HOME=str(tmp_path)) as server,
    ):
        page = browse(f"{server.url}/across?sweep_draws=1&sweep_folds=2")
        page.get_by_text("By filters").click()
        page.get_by_text(f"of {220 + len(examples.every())} tables").wait_for()
        page.get_by_placeholder("Search by name").fill("sim nom")
        page.get_by_text("20 will be downloaded, about").wait_for()
        settle(page).get_by_text("The study's procedure").click()
        page.get_by_text("Set aside (").wait_for()  # by the study's floors, until they are lifted
        settle(page).get_by_text("The study's floors").click()
        page.get_by_role("button", name="Run 20 tables").click()
        page.get_by_role("button", name="Check for newer data").wait_for(timeout=240_000)
        verdict = answer(settle(page))

        page.locator(".mark-symbol.role-mark path").first.click(force=True)
        page.get_by_role("link", name="Open the comparison of sim_").wait_for()
        figure = save(settle(page), "Figure (SVG)").read_text(encoding="utf-8")
        page.get_by_role("button", name="Export").click()
        numbers = pd.read_csv(save(page, "Numbers"))
        citations = save(page, "Citations").read_text(encoding="utf-8")
        record = json.loads(save(page, "Record").read_bytes())

        again = browse(page.url)
        assert answer(again) == verdict
        for tab in (page, again):  # after Run, and on arriving
            top = tab.get_by_role("heading", name="Across tables").bounding_box()["y"]
            assert tab.get_by_test_id("stVegaLiteChart").first.bounding_box()["y"] - top < 500
        assert irw.count("/rows") == 20

    compared = {table["label"] for table in record["tables"] if "as_run" in table}
    assert len(record["tables"]) == 20
    assert f"of {len(compared)} multiple-choice tables" in verdict
    assert set(numbers["table"][numbers["status"] == "compared"]) == compared
    assert numbers["table"].nunique() == 20
    assert all(f">{name}<" in figure and f"@misc{{{name}," in citations for name in compared)
