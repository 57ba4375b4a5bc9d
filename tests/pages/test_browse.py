import threading

import pytest
from itemlens.data import examples
from itemlens.data.irw import refresh

from itemlens import cli
from tests import standin_catalogue
from tests.standin import QUOTA


def listed(visitor):
    return list(visitor.tables[0]["name"])


def test_offline_it_opens_on_the_examples_and_says_so(visit, home):
    visitor = visit("browse")
    assert visitor.answer.startswith("ItemLens tells you")
    assert "Offline" in visitor.text
    assert listed(visitor) == list(examples.every())
    assert "Condon" in visitor.text


def test_one_click_opens_an_example(visit):
    visitor = visit("browse").click("Measure the raters")
    assert visitor.query["table"] == "ratings1_sirt"


def test_the_first_example_opens_on_its_comparison_with_the_default_settings(visit):
    visitor = visit("browse").click("Compare the models")
    assert visitor.text.startswith("Compare")
    assert "wrong answer" in visitor.answer.lower()
    assert "From 10 draws" in visitor.text


def test_filters_come_from_the_link_and_go_to_it(visit, irw):
    refresh.refresh()
    visitor = visit("browse", q="sim_1", n_items="1..100000", card="sim_1")
    assert "Made up, twice." in visitor.text
    assert listed(visitor.set("response", ["options"])) == ["sim_10_nom"]
    assert visitor.query["response"] == "options"
    assert len(listed(visitor.click("Clear"))) == 44 + len(examples.every())


@pytest.mark.parametrize(
    "query", [{"n_people": "nan"}, {"density": "5..1"}, {"sample": "Martians"}]
)
def test_a_bad_filter_in_a_link_is_reported(visit, query):
    assert visit("browse", query).app.warning


def test_nothing_matches(visit):
    assert "No table matches" in visit("browse", q="**[x](y)**").text


def test_a_failed_fetch_is_one_line(visit, irw):
    irw.fail("/metadata.csv", status=503, times=99)
    refresh.in_background().wait(60)
    visitor = visit("browse")
    assert "HTTP 503). Try later. Showing the examples" in visitor.text
    assert not visitor.errors


def test_a_large_catalogue_sends_little(visit, irw):
    irw.catalogue = standin_catalogue.generated(20_000)
    refresh.refresh()
    visitor = visit("browse")
    assert "22,000 tables of the IRW" in visitor.text
    assert visitor.bytes_sent < 300_000


def test_a_refused_download_leaves_the_list_in_view(visit, irw):
    refresh.refresh()
    irw.fail("/rows", status=400, description=QUOTA)
    visitor = visit("browse", card="sim_7").click("Open this table")
    assert "quota is spent" in visitor.errors[0]
    assert "sim_7" in listed(visitor)
    assert visitor.click("Open this table").query["version"] == "v1.0"


def test_sorting_takes_in_every_match_and_a_description_is_whole(visit, irw, capsys):
    irw.catalogue = standin_catalogue.generated(400)
    long = "A long description. " * 30 + "Its end."
    largest = {"n_participants": 10**7, "n_items": 5, "dataset": "item_response_warehouse"}
    irw.add_rows("metadata.csv", table=["z_last"], **largest)
    irw.add_rows("biblio.csv", table=["z_last"], Description=long)
    refresh.refresh()
    assert "z_last" not in listed(visit("browse"))
    visitor = visit("browse").set("sort", "-persons")
    assert listed(visitor)[0] == "z_last"
    assert long in visitor.text
    assert listed(visit("browse", sort="-density"))[0] != "z_last", "its density is not known"
    assert cli.main(["tables", "--sort=-persons", "--limit", "1"]) == 0
    assert long in capsys.readouterr().out


def test_across_tables_fetches_the_catalogue_itself(visit, irw):
    irw.fail("/metadata.csv", stall=(resume := threading.Event()))
    visitor = visit("across", pick="sim_1,lsat7_mirt")
    assert "Fetching the IRW's catalogue" in visitor.text
    assert not visitor.errors
    resume.set()
    refresh.in_background().wait(60)
    assert "sim_2" in visitor.run().app.multiselect("view.pick").options
    assert "Run 2 tables" in [button.label for button in visitor.app.button]
