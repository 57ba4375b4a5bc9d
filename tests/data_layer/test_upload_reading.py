"""Files as people save them give the table that a clean file gives, or a message."""

import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from itemlens.core import DataError
from itemlens.data import tables
from itemlens.data.uploads import keys, limits, local_file, reshape
from itemlens.data.uploads.layout import Reading, lay_out
from itemlens.data.uploads.local_file import open_file
from itemlens.data.uploads.read_file import read_path

from tests.reference import TABLES, locate, responses, table

WIDE = "id,q1,q2,q3\n007,1,0,1\n7,0,0,1\nAnn,1,,0\nBo,1,1,1\n"
LONG = "id,item,resp\n" + "".join(
    f"{row[0]},q{n},{row[n]}\n"
    for row in (line.split(",") for line in WIDE.splitlines()[1:])
    for n in (1, 2, 3)
)
SCORES = {"007": [1, 0, 1], "7": [0, 0, 1], "Ann": [1, None, 0], "Bo": [1, 1, 1]}
OPTIONS = "id,q1,q2,q3\n007,T,B,None\n7,F,B,None\nAnn,T,,Some\nBo,T,C,None\n"


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def rows(text):
    return [line.split(",") for line in text.splitlines()]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append([int(c) if c in ("0", "1", "7") else c or None for c in row])
    book.save(path)
    return path


def load(path, **given):
    return tables.load(open_file(path, **given))


def scores(r):
    matrix = np.where(np.isnan(r.matrix()), None, r.matrix())
    return dict(zip(r.persons, matrix.tolist(), strict=True))


def ledger(r):
    return {entry.what: entry for entry in r.ledger}


SAME = {
    "clean": lambda t: t,
    "byte-order mark": lambda t: "\ufeff" + t,
    "windows": lambda t: t.replace("\n", "\r\n"),
    "old mac": lambda t: t.replace("\n", "\r"),
    "semicolons": lambda t: t.replace(",", ";"),
    "tabs": lambda t: t.replace(",", "\t"),
    "sep line": lambda t: "sep=;\n" + t.replace(",", ";"),
    "spaces": lambda t: t.replace(",", " ,\xa0"),
    "title": lambda t: "Spring quiz,,\n\n# Exported: Monday, 9:00\n" + t,
    "group names": lambda t: "Who,Answers,\n" + t,
    "empty rows": lambda t: t.replace("\nAnn", "\n\n  \n,,\nAnn", 1) + ",,\n\n",
    "trailing separator": lambda t: t.replace("\n", ",\n"),
    "omitted last blank": lambda t: t.replace(",\n", "\n"),
    "total row": lambda t: t + "Total,,3\n",
    "decimal points": lambda t: t.replace(",1\n", ",1.0\n"),
    "decimal commas": lambda t: t.replace(",", ";").replace(";1\n", ";1,0\n"),
    "NA": lambda t: t.replace(",,", ",NA,").replace(",\n", ",#N/A\n"),
    "remarks": lambda t: t.replace("\n", ",checked\n").replace("checked", "Remarks", 1),
    "upper-case header": lambda t: t.replace("id,", "ID,").replace("item,resp", "Item,RESP"),
    "other names": lambda t: t.replace("id,", "StudentID,").replace("item,resp", "question,score"),
}


@pytest.mark.parametrize("text", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize("change", SAME)
def test_ways_of_saving_give_the_same_scores(write, text, change):
    r = load(write(SAME[change](text)))
    assert (scores(r), list(r.items)) == (SCORES, ["q1", "q2", "q3"])


@pytest.mark.parametrize("text", [WIDE, LONG], ids=["wide", "long"])
def test_every_format_gives_the_same_scores(write, tmp_path, text):
    frame = pd.read_csv(write(text), dtype={"id": str}).rename(columns={"id": "student"})
    frame.to_parquet(tmp_path / "data.parquet")
    pyreadstat.write_sav(frame, tmp_path / "data.sav")
    write(gzip.compress(text.encode()), "data.csv.gz")
    write(text.replace(",", "\t"), "really_text.xls")
    workbook(
        tmp_path / "data.xlsx", Notes=[["Read me"]], Data=[[], *[["", *r] for r in rows(text)]]
    )
    for name in ["data.parquet", "data.sav", "data.csv.gz", "really_text.xls", "data.xlsx"]:
        assert scores(load(tmp_path / name)) == SCORES, name


@pytest.mark.parametrize("name", [name for name in TABLES if name != "vocabulary_iq_nom"])
def test_real_tables_read_as_the_library_reads_them_long_or_wide(write, name):
    expected = responses(name)
    wide = pd.DataFrame(expected.matrix(), expected.persons, expected.items)
    for path in (locate(f"{name}.csv.gz"), write(wide.to_csv())):
        r = load(path)
        pd.testing.assert_frame_equal(
            pd.DataFrame(r.matrix(), r.persons, r.items), wide, check_names=False
        )


def test_codes_that_spss_declares_missing_are_blank_and_counted(tmp_path):
    frame = pd.DataFrame({"id": [1, 2, 3], "q1": [1.0, 9, 2], "q2": [9.0, 3, 1]})
    pyreadstat.write_sav(frame, tmp_path / "data.sav", missing_ranges={"q1": [9]})
    r = load(tmp_path / "data.sav")
    assert scores(r) == {"1": [1, 9], "2": [None, 3], "3": [2, 1]}
    assert ledger(r)["Cells read as blank"].count == 1


@pytest.mark.parametrize(
    "key", ["T,C,None", "t c none", "T\nC\nNone", "q3=None, q1=T; q2=C", "q1\tT\nq2\tC\nq3\tNone"]
)
def test_a_typed_key_scores_options_that_stay_text(write, key):
    r = load(write(OPTIONS), key=key)
    assert scores(r) == SCORES
    assert set(r.options) == {"T", "F", "B", "C", "None", "Some"}


@pytest.mark.parametrize(
    "key",
    [
        "item,key\nq2,C\nq1,T\nq3,None\n",
        "q1,q2,q3\nT,C,None\n",
        "Question,Topic,Correct answer\n1,Cells,T\n2,Atoms,C\n3,Atoms,None\n",
        "Key\nT\nC\nNone\n",
    ],
)
def test_a_key_file_in_any_layout(write, key):
    assert scores(load(write(OPTIONS), key=str(write(key, "key.csv")))) == SCORES


def test_a_key_inside_the_file(write, tmp_path):
    for label, key in [("KEY", None), ("Answer key", None), ("", None), ("999", "first-row")]:
        text = OPTIONS.replace("\n", f"\n{label},T,C,None\n", 1)
        assert scores(load(write(text), key=key)) == SCORES
    assert scores(load(write(OPTIONS + "Key,T,C,None\n"))) == SCORES
    book = workbook(tmp_path / "b.xlsx", Key=rows("q1,q2,q3\nT,C,None"), Class=rows(OPTIONS))
    assert scores(load(book)) == SCORES


@pytest.mark.parametrize("key", ["AB/CD", "A(BC)D", "a, b or c, d", "A BC D", "q1=A q2=B,C q3=D"])
def test_two_options_can_both_be_correct(key):
    expected = {"q1": ("A",), "q2": ("B", "C"), "q3": ("D",)}
    assert keys.match_key(keys.key_source(key), ["q1", "q2", "q3"], "ABCD") == expected


def test_a_key_row_above_scores_is_set_aside(write):
    assert scores(load(write(WIDE.replace("\n", "\nKEY,A,C,B\n", 1)))) == SCORES


def test_a_given_key_corrects_the_files_own(write):
    path = write(OPTIONS.replace("\n", "\nKEY,T,B,None\n", 1))
    assert scores(load(path, key="q2=C")) == SCORES


def test_a_long_file_may_mix_options_with_marks(write):
    path = write("id,item,answer\na,q1,A\na,q2,B\na,q3,2\nb,q1,C\nb,q2,B\nb,q3,0\n")
    assert scores(load(path, key="AB-")) == {"a": [1, 1, 2], "b": [0, 1, 0]}
    with pytest.raises(DataError, match="Give the answer key"):
        open_file(path, key="q1=A")


def test_a_key_reads_back_as_the_controls_spell_it():
    key = {"a=b": ("3",), "Item 2": ("x = 2", "y"), "Item.32": ("1",)}
    options = ["1", "3", "y", "x = 2"]
    assert keys.match_key(keys.spell_key(key, list(key)), list(key), options) == key
    assert keys.match_key("Item.32=3", list(key), options) == {"Item.32": ("3",)}


def test_an_option_with_a_slash_is_one_option():
    options = {"1/2": 40, "1": 30, "2": 30}
    assert keys.match_key("1/2,2", ["a", "b"], options) == {"a": ("1/2",), "b": ("2",)}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from("ABCDE"), min_size=2, max_size=30),
    st.sampled_from(["", " ", ",", "\n"]),
)
def test_any_key_reads_back_in_order(answers, mark):
    items = [f"Q{n}" for n in range(len(answers))]
    key = keys.match_key(mark.join(answers), items, "ABCDE")
    assert key == {item: (answer,) for item, answer in zip(items, answers, strict=True)}


def test_numbered_options_and_scored_items_beside_lettered_ones(write):
    numbered = load(write("id,q1,q2\na,3,1\nb,2,1.0\nc,3,4\n"), key="31")
    assert scores(numbered) == {"a": [1, 1], "b": [0, 1], "c": [1, 0]}
    assert numbered.has_options
    mixed = load(write("id,q1,q2,q3\na,A,b,2\nb,C,B,0\nc,a,D,1\n"), key="AB")
    assert scores(mixed) == {"a": [1, 1, 2], "b": [0, 1, 0], "c": [1, 0, 1]}


def test_words_are_scored_in_the_order_given(write):
    path = write("id,a1,a2\nx,Never,often\ny,Often,Sometimes\n")
    assert scores(load(path, key="Never<Sometimes<Often")) == {"x": [1, 3], "y": [3, 2]}


def test_a_blank_can_be_scored_wrong_later(write):
    analysis = open_file(write(OPTIONS), key="T,C,None")
    r = tables.load(analysis.choose(blanks="wrong"))
    assert scores(r)["Ann"] == [1, 0, 0]
    assert ledger(r)["Blank responses scored wrong"].count == 1


def test_the_blanks_of_a_large_sparse_bank_are_not_stored(write, monkeypatch):
    monkeypatch.setattr(reshape, "_BANK_CELLS", 10)
    path = write("id,q1,q2,q3,q4,q5\na,,,,,1\nb,0,,,,\nc,,,1,,\n")
    r = load(path)
    assert scores(r) == {"a": [None, None, 1], "b": [0, None, None], "c": [None, 1, None]}
    assert ledger(r)["Blank cells not stored"].count == 12


def test_na_is_missing_and_items_left_empty_are_named(write):
    r = load(write("id,item,resp\na,q1,1\na,q2,NA\nb,q1,0\nb,q2,NA\nc,q1,NA\n"))
    assert ledger(r)["Blank responses left out"].count == 3
    assert ledger(r)["Items left out"].names == ("q2",)


def test_sizes_come_from_the_observed_responses(write):
    lines = [f"p{p},q{i},{1 if p == i else ''}" for p in range(4) for i in range(4)]
    r = load(write("\n".join(["id,item,resp", *lines])))
    assert (r.n_responses, r.density) == (4, 0.25)


def test_ids_names_and_totals_are_not_items(write):
    frame = table("lsat7_mirt").pivot(index="id", columns="item", values="resp").head(40)
    items = list(frame)
    frame = frame.assign(
        Total=frame.sum(axis=1), seat=range(40), Schüler=[f"Kind {n}" for n in range(40)],
        Age=[11, 12] * 20, house=["red", "blue"] * 20, Grade=[0, 1] * 20,
    )  # fmt: skip
    roles = lay_out(read_path(write(frame.to_csv())).sheet(), Reading()).roles
    assert roles == dict.fromkeys(items, "item") | {
        "id": "id", "Total": "ignore", "seat": "ignore", "Schüler": "ignore",
        "Age": "covariate", "house": "covariate", "Grade": "covariate",
    }  # fmt: skip
    r = load(write(frame.to_csv()), roles={"Grade": "item", "Age": "ignore"})
    assert (list(r.items), list(r.person_covariates)) == (["Grade", *items], ["house"])


def test_a_file_without_header_or_ids(write):
    r = load(write("1,0,1\n0,0,1\n1,1,0\n"))
    assert scores(r) == {"1": [1, 0, 1], "2": [0, 0, 1], "3": [1, 1, 0]}


def test_a_survey_tools_extra_header_rows_are_skipped(write):
    body = "".join(f"R_{n},{n % 3},{n % 2}\n" for n in range(12))
    top = 'ResponseId,Q1,Q2\nResponse ID,I like tea,I like coffee\n{"Id":0},{"Id":1},{"Id":2}\n'
    r = load(write(top + body))
    assert (r.n_persons, r.n_items) == (12, 2)


def people(row, count=36):
    return "".join(row(n) + "\n" for n in range(count))


def bits(n, mark=","):
    return mark.join(f"{n % 8:03b}")


@pytest.mark.parametrize(
    "text",
    [
        "id,q1,q2,q3\nPoints Possible,1,1,1\n" + people(lambda n: f"{n},{bits(n)}"),
        "id,q1,q2,q3\n" + people(lambda n: f"{n},{bits(n)}") + ",0.44,0.5,0.52\n",
        "id,q1,q2,q3\n" + people(lambda n: f"{n},{bits(n)}" + "\nid,q1,q2,q3" * (n == 9)),
        "id,last,q1,q2,q3\n" + people(lambda n: f"{n},{'Key' if n == 1 else 'Li'},{bits(n)}"),
        "name,subject,q1,q2,q3\n" + people(lambda n: f"n{n},{'ab'[n % 2]},{bits(n)}"),
        "Nr,Geschlecht,Alter,F1,F2,F3\n"
        + people(lambda n: f"{n},{1 + n % 2},{9 + n % 3},{bits(n)}"),
        "id,q1,q2,q3,q1_time,q2_time\n" + people(lambda n: f"{n},{bits(n)},{n}.5,{n}.25"),
        "id,time,q1,q2,q3\n" + people(lambda n: f"{n},2,0,0,0\n{n},1,{bits(n)}"),
        "kind,aufgabe,punkte,klasse\n"
        + people(lambda n: "\n".join(f"{n},{i},{bits(n, '')[i]},{n % 2}" for i in range(3))),
        people(lambda n: f"s{n},{bits(n)}"),
    ],
    ids=range(10),
)
def test_only_people_and_items_are_analysed(write, text):
    r = load(write(text))
    assert sorted(r.matrix().tolist()) == sorted([*map(int, bits(n, ""))] for n in range(36))


@pytest.mark.parametrize("header", ["id,answers\n", ""])
def test_a_scanners_answer_string_becomes_items(write, header):
    text = header + "a,ABCDABCDAB\nb,ABCD.BCDDD\nc,DBCDABCDAB\n"
    assert load(write(text), key="ABCDABCDAB").totals.tolist() == [10, 7, 9]
    if header:
        with pytest.raises(DataError, match="Row 4, column “answers”, has 9 answers"):
            open_file(write(text.replace("c,D", "c, ")), key="ABCDABCDAB")


def test_questions_as_column_names_are_items(write):
    text = "Timestamp,What is 2+2?,Capital of France?\n9:01,4,Paris\n9:02,5,Paris\n9:03,5,Rome\n"
    assert load(write(text), key="4, Paris").totals.tolist() == [2, 1, 0]


def test_a_slip_in_a_long_files_item_name_is_mended_but_real_twins_are_not(write):
    assert scores(load(write(LONG.replace("Bo,q1", "Bo,Q1")))) == SCORES
    assert list(load(write(LONG + "Bo,Q1,0\n")).items) == ["Q1", "q1", "q2", "q3"]


@pytest.mark.parametrize(
    ("content", "key", "message"),
    [
        ("", None, "empty"),
        ("id,q1,q2\n", None, "no rows of data"),
        (WIDE.replace("Bo,1", "Bo,about 1"), None, "Row 5, column “q1”, has “about 1”"),
        (WIDE.replace("Bo,", "Bo, Jr,"), None, "Row 5 has “1” in column 5"),
        (WIDE.replace("Bo,", '"Bo,'), None, "opens in row 5 and never closes"),
        (WIDE.replace("Bo,1", 'Bo,"1,234"'), None, "thousands or decimals"),
        (b"\x89PNG\r\n\x1a\n\x00\x81\x8d\x90", None, "CSV UTF-8"),
        ("id,q1,q2\n" + "x" * 300_000 + ",1,0\nb,0,1\n", None, "longer than the limit"),
        (gzip.compress(WIDE.encode(), mtime=0)[:-12], None, "cut short"),
        (b"PK\x03\x04 cut", None, "cut short"),
        (b"PAR1 cut", None, "cut short"),
        (b"$FL2 cut", None, "cut short"),
        (b"\xd0\xcf\x11\xe0 locked", None, "password"),
        ("id,item\na,q1\nb,q1\n", None, "no column is named resp"),
        (OPTIONS, None, "Give the answer key"),
        (OPTIONS, "T,C", "2 answers, for 3 items"),
        (OPTIONS, "T,C,Nine", "Nine, which nobody chose"),
        (OPTIONS, "q1=T,q9=C", "q9"),
        (OPTIONS, "absent.csv", "no key file"),
    ],
)
def test_what_cannot_be_read_says_why(write, content, key, message):
    with pytest.raises(DataError, match=message):
        open_file(write(content), key=key)


def test_a_declared_code_may_be_a_word(write):
    path = write(WIDE.replace(",,", ",Absent,"))
    assert scores(load(path, missing=["absent"])) == SCORES


@pytest.mark.parametrize(
    ("change", "streamed"),
    [
        (lambda t: t, True),
        (lambda t: t.replace("Bo,q3", "Bo ,q3"), False),
        (lambda t: t.replace("Bo,q3", "Bo,Q3"), False),
        (lambda t: t.replace(",\n", ",#REF!\n"), False),
        (lambda t: t.replace(",\n", "\n"), False),
        (lambda t: t.replace(",\n", ",NA\n"), True),
        (lambda t: t + "Total,,8\n", False),
    ],
)
def test_only_a_clean_long_file_goes_straight_to_the_store(write, monkeypatch, change, streamed):
    read = []
    monkeypatch.setattr(local_file, "read_path", lambda *a: read.append(a) or read_path(*a))
    assert scores(load(write(change(LONG)))) == SCORES
    assert bool(read) != streamed


def test_bombs_are_refused(write, tmp_path):
    endless = b"id,item,resp\n" + b"1,1,1\n" * 7_000_000
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", endless)
    for path in (write(gzip.compress(endless), "bomb.csv.gz"), tmp_path / "bomb.xlsx"):
        with pytest.raises(DataError, match="250 times its size"):
            open_file(path)


def test_a_stray_cell_far_out_in_a_sheet_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "id", 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(DataError, match="1,048,576 rows by 16,384 columns"):
        open_file(tmp_path / "far.xlsx")


def test_too_many_columns_or_cells_are_refused(write, monkeypatch):
    with pytest.raises(DataError, match="20,001 columns"):
        open_file(write("1," * 20_000 + "1\n"))
    monkeypatch.setattr(limits, "MAX_RESPONSES", 11)
    with pytest.raises(DataError, match="limit of 11 responses"):
        open_file(write(WIDE))
