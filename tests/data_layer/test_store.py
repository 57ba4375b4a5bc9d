import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from itemlens.data import coding, examples, listing, settings, store, tables
from itemlens.data.analysis import Analysis
from itemlens.data.irw.errors import NotFound

from itemlens import core

INFO = store.TableInfo("t", "file", "A table")
TINY = pd.DataFrame({"id": ["007", "7"], "item": ["a", "a"], "resp": ["1", "0"]})


def as_lists(frame):
    return {name: [None if pd.isna(v) else v for v in frame[name]] for name in frame}


cell = st.sampled_from([None, "007", "7", "T", "None", "NA", " é ", 'a,"b"\nc'])


@given(st.lists(st.tuples(cell, cell, cell), max_size=40))
def test_a_csv_comes_back_as_the_text_it_held(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("store")
    frame = pd.DataFrame(rows, columns=["item", "id", 'x"; DROP TABLE cells'], dtype="str")
    frame.to_csv(folder / "t.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(coding, "ROWS_PER_STRETCH", 4)
        store.build(folder / "t.duckdb", folder / "t.csv", INFO)
        coded = store.build(folder / "coded.duckdb", frame.astype("category"), INFO)
    store.forget()
    assert as_lists(store.read(folder / "t.duckdb")) == as_lists(frame)
    assert coded.digest == store.info(folder / "t.duckdb").digest


@pytest.mark.parametrize("odd", ["9", "0", "007", "-1", "0x7", "7 ", "٧", "9" * 19, None])
def test_ids_coded_as_integers_stay_the_text_they_were(tmp_path, monkeypatch, odd):
    monkeypatch.setattr(coding, "ROWS_PER_STRETCH", 2)
    monkeypatch.setattr(coding, "MANY_LABELS", 0)
    ids = ["7", "8"] * 10 + [odd] + ["7", "10"] * 10
    store.build(tmp_path / "t.duckdb", pd.DataFrame({"id": ids, "item": "a"}), INFO)
    assert as_lists(store.read(tmp_path / "t.duckdb"))["id"] == ids


@pytest.mark.parametrize("n", [126, 127, 128, 129, 32_767, 32_769])
def test_codes_do_not_overflow_their_type(tmp_path, n):
    frame = pd.DataFrame({"id": [str(k) for k in range(n)], "item": "a"})
    store.build(tmp_path / "t.duckdb", frame, INFO)
    assert list(store.read(tmp_path / "t.duckdb")["id"]) == list(frame["id"])


@pytest.mark.parametrize(
    ("typed", "read"),
    [(["1.50", "NA"], [1.5, None]), ([2, 3], [2, 3]), (["1:05", "0.25"], ["1:05", "0.25"])],
)
def test_response_times_are_kept_and_read_only_on_request(tmp_path, typed, read):
    timed = TINY.assign(rt=typed)[["id", "rt", "item", "resp"]]
    assert "rt" in store.build(tmp_path / "t.duckdb", timed, INFO).columns
    assert as_lists(store.read(tmp_path / "t.duckdb")) == as_lists(TINY)
    assert as_lists(store.read(tmp_path / "t.duckdb", rt=True)) == as_lists(TINY.assign(rt=read))


def test_the_order_of_items_and_the_first_choices_come_back(tmp_path):
    choices = core.Choices(key={"a": ["B", "C"]}, missing=["9"], ends=(1, 5), blanks="wrong")
    built = store.build(
        tmp_path / "t.duckdb", TINY, replace(INFO, item_order=("b", "a"), choices=choices)
    )
    assert store.info(tmp_path / "t.duckdb") == built
    assert (built.item_order, built.choices) == (("b", "a"), choices)


@pytest.mark.parametrize(("items", "order"), [("zazaza", ("z", "a")), ("zzzaaa", ())])
def test_an_upload_of_format_1_has_the_order_of_its_columns(tmp_path, monkeypatch, items, order):
    monkeypatch.setattr(store, "FORMAT", 1)
    frame = pd.DataFrame({"id": list("112233"), "item": list(items)})
    store.build(tmp_path / "t.duckdb", frame, replace(INFO, origin="upload"))
    later = (tmp_path / "t.duckdb").rename(tmp_path / "later.duckdb")  # so that it is read afresh
    assert store.info(later).item_order == order


def test_rows_kept_in_memory_follow_the_file_and_not_their_readers(tmp_path):
    store.build(path := tmp_path / "t.duckdb", TINY, INFO)
    changed = store.read(path)
    changed.loc[0, "resp"] = "0"
    del changed["id"]
    assert as_lists(store.read(path)) == as_lists(TINY)
    store.build(path, TINY[::-1], INFO)
    assert as_lists(store.read(path)) == as_lists(TINY[::-1])


def test_the_description_that_is_read_is_the_one_that_was_built(tmp_path):
    choices = core.Choices(key={"a": ["1", "2"]}, ends=(0, 1), scales="one", items=["a"])
    text = store.ItemText({"a": "Why?"}, {"a": {"1": "Yes"}})
    steps = core.Ledger().add("Rows skipped", 2, "Titles.", ["row 1"]).entries
    info = replace(INFO, choices=choices, item_text=text, steps=steps, notes=("A note",))
    built = store.build(tmp_path / "t.duckdb", TINY, info)
    assert store.info((tmp_path / "t.duckdb").rename(tmp_path / "later.duckdb")) == built


def test_the_digest_follows_every_response_and_label(tmp_path):
    def digest(frame, info=INFO):
        return store.build(tmp_path / "t.duckdb", frame, info).digest

    others = [
        TINY.assign(resp=["0", "1"]),
        TINY.assign(resp=["1", "1"]),
        TINY.assign(id=["00", "77"]),
    ]
    uploads = [digest(TINY, replace(INFO, origin="upload", name=name)) for name in "ab"]
    assert digest(TINY) == digest(TINY.copy())
    assert len({digest(TINY), *map(digest, others), *uploads}) == 6


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (b"id,resp\n1,1\n", "no column named item"),
        (b"id,item,resp,resp\n1,a,1,0\n", "more than one column named resp"),
        (b"id,item,resp\n1,a,1\n2,a\n", "could not be read"),
        (b"id,item,resp\n1,\xe9,1\n", "could not be read"),
        (b"", "could not be read"),
    ],
)
def test_a_bad_source_leaves_the_old_table(home, tmp_path, text, reason):
    store.build(tmp_path / "t.duckdb", TINY, INFO)
    (tmp_path / "t.csv").write_bytes(text)
    with pytest.raises(core.DataError, match=reason):
        store.build(tmp_path / "t.duckdb", tmp_path / "t.csv", INFO)
    assert as_lists(store.read(tmp_path / "t.duckdb")) == as_lists(TINY)
    assert not list(home.glob("work/*/"))


def test_a_full_disk_is_a_message(home, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(core.DataError, match="No space left"):
        store.build(tmp_path / "t.duckdb", TINY, INFO)
    assert not (tmp_path / "t.duckdb").exists()


@pytest.mark.parametrize("name", examples.every())
def test_an_example_is_what_it_says(name):
    example = examples.every()[name]
    frame = pd.read_csv(Path(examples.__file__).with_name(f"{name}.csv.gz"), dtype="str")
    frame = frame.astype({"rt": float}) if "rt" in frame else frame
    assert as_lists(tables.rows(name, rt=True)) == as_lists(frame)
    assert replace(tables.info(name), digest="", rows=0) == example.info
    assert example.responses == frame["resp"].count()
    assert example.categories == frame["text" if "text" in frame else "resp"].nunique()
    assert name.startswith("simulated") or (example.info.citation and example.info.bibtex)


def test_visitors_may_all_be_the_first_to_open_an_example(home):
    with ThreadPoolExecutor(6) as pool:
        loaded = list(pool.map(tables.load, [Analysis("lsat7_mirt")] * 6))
    assert {responses.n_responses for responses in loaded} == {5000}


def test_a_damaged_upload_is_reported_and_never_deleted(home):
    path = tables.private_path("upload-1")
    path.parent.mkdir()
    path.write_bytes(b"not a database")
    with pytest.raises(store.Damaged):
        tables.info("upload-1")
    assert path.exists()


def test_a_damaged_example_is_rebuilt(home):
    examples.stored("lsat7_mirt").write_bytes(b"not a database")
    assert tables.load(Analysis("lsat7_mirt")).n_persons == 1000


def test_an_upload_stops_opening_when_it_expires(home, monkeypatch):
    path = tables.private_path("upload-1")
    store.build(path, TINY, replace(INFO, origin="upload", name="upload-1"))
    os.utime(path, (0, 0))
    assert tables.info("upload-1").rows == 2
    monkeypatch.setenv("ITEMLENS_UPLOAD_DAYS", "7")
    with pytest.raises(NotFound):
        tables.info("upload-1")


def test_a_store_of_format_1_opens(home):
    shutil.unpack_archive(Path(__file__).parents[1] / "data" / "store-format-1.zip", home)
    upload = Analysis("upload-" + "0" * 32)
    responses = tables.load(upload)
    assert list(responses.persons) == ["007", "7"]
    assert [entry.what for entry in responses.ledger] == ["Empty rows skipped"]
    assert tables.load(Analysis("sim_1", "v1.0")).n_persons == 40
    assert listing.describe("sim_1").doi == "10.0000/sim.1"


def test_a_later_format_is_refused(home, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store, "FORMAT", 3)
        store.build(tmp_path / "t.duckdb", TINY, INFO)
    with pytest.raises(core.DataError, match="format 3"):
        store.read((tmp_path / "t.duckdb").rename(tmp_path / "later.duckdb"))


@pytest.mark.parametrize(
    ("name", "text"),
    [("OFFLINE", "ture"), ("CACHE_MB", "5GB"), ("WORKERS", "0"), ("REDIVIS_URL", "redivis")],
)
def test_a_mistyped_setting_is_named(monkeypatch, name, text):
    monkeypatch.setenv(f"ITEMLENS_{name}", text)
    with pytest.raises(core.DataError, match=f"ITEMLENS_{name}"):
        settings.current()
