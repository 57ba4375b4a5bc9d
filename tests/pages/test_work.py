"""What becomes of a visitor's jobs when the page runs again."""

import time
from functools import wraps

import pytest
from itemlens.data import settings
from itemlens.data.analysis import Analysis
from itemlens.data.sweeps import records
from itemlens.data.sweeps.plan import Sweep
from itemlens.data.work import queue
from itemlens.pages.parts import work

from itemlens import core

LINK = {"table": "lsat7_mirt", "models": "rasch,2pl", "folds": "2", "seed": "512"}


@pytest.fixture
def endless(visit, monkeypatch):
    """Comparisons of more than one draw never end. Returns the heavy jobs under way."""
    compare = core.compare

    @wraps(compare)
    def slowed(r, *, progress, **given):
        while given["draws"] > 1:
            progress(0.5)
            time.sleep(0.005)
        return compare(r, **given)

    visit("compare", LINK, draws="1")
    monkeypatch.setattr(core, "compare", slowed)
    monkeypatch.setattr(work, "PATIENCE", 0.05)
    yield lambda: [job for job in queue.shared()._jobs.values() if job.lane == "heavy"]
    jobs = list(queue.shared()._jobs.values())
    queue.shared().stop()
    assert all(job.finished.wait(30) for job in jobs)  # or the next test would find them


def test_a_superseded_run_stops_unless_another_visitor_waits_for_it(visit, endless):
    first, second = (visit("compare", LINK, draws="100") for _ in range(2))
    [job] = endless()
    first.run()
    assert endless() == [job]
    first.app.query_params["draws"] = "1"
    assert first.run().charts
    assert not job.finished.wait(0.1)
    second.app.query_params["draws"] = "50"
    second.run()
    assert job.finished.wait(30)
    assert len(endless()) == 1


def test_cancel_stops_the_job_and_it_can_be_started_again(visit, endless):
    seen = visit("compare", LINK, draws="99")
    [job] = endless()
    assert "cancelled" in seen.click("Cancel").text
    assert job.finished.wait(30)
    seen.click("Start again")
    assert len(endless()) == 1


def test_a_damaged_record_hides_no_other_sweep(visit, home):
    (settings.folder("sweeps") / "cut.json").write_text('{"format": 1, "tab')
    assert "damaged" in visit("across", {"from": "command"}).errors[0]
    records.post(Sweep({"lsat7_mirt": Analysis("lsat7_mirt")}), {})
    seen = visit("across", {"from": "command"})
    assert not seen.errors
    assert "1 table" in seen.text
