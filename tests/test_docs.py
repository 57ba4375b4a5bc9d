"""The manual's examples run, its names exist, and its links lead somewhere."""

import argparse
import contextlib
import re
import shlex
import shutil
from dataclasses import fields
from importlib.util import find_spec
from urllib.parse import parse_qsl

import pytest
from itemlens.commands import options
from itemlens.data import settings
from itemlens.data.analysis import Analysis
from itemlens.views.sections import SECTIONS

import itemlens
from itemlens import cli, core
from tests.reference import ROOT

MANUAL = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
EVERYTHING = "\n".join(MANUAL.values())
TOUR = MANUAL["docs/tour.md"]
AT_HAND = {"docs/quiz.csv", *(p.name.split(".")[0] for p in ROOT.glob("data/examples/*.csv.gz"))}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Examples write their files here, and find the sample quiz as they would in a checkout."""
    (tmp_path / "docs").mkdir()
    shutil.copy(ROOT / "docs/quiz.csv", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


@pytest.mark.parametrize("page", [page for page in MANUAL if blocks(MANUAL[page], "python")])
def test_python_examples_run(page, folder):
    scope = {}
    for block in blocks(MANUAL[page], "python"):
        exec(compile(block, page, "exec"), scope)
    assert "core" in scope


def commands_at_hand():
    """Commands that need no network and no file of the reader's."""
    for line in "".join(blocks(EVERYTHING, "(?:sh)?")).replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True) if line.startswith("itemlens ") else []
        if len(words) > 2 and words[1] != "fetch" and words[2] in AT_HAND:
            yield words[1 : words.index(">")] if ">" in words else words[1:]


@pytest.mark.parametrize("words", list(commands_at_hand()), ids=" ".join)
def test_commands_run(words, folder):
    quicker = ["--draws=1"] * (words[0] in ("compare", "report"))
    quicker += ["--jobs=1"] * (words[0] == "compare")
    assert cli.main([*words, *quicker]) == 0


def test_every_choice_is_the_same_in_a_command_a_link_and_the_library():
    rows = re.findall(r"\| `(--.*?)` \| `(.*?)` \| `(.*?)` \|", MANUAL["docs/choices.md"])
    assert {link.split("=")[0] for _, link, _ in rows} == {f.name for f in fields(core.Choices)}
    parser = argparse.ArgumentParser()
    options.add_table(parser)
    for option, link, keyword in rows:
        expected = Analysis.from_query(dict(parse_qsl(f"table=t&{link}"))).choices
        assert core.Choices().changed(**eval(f"dict({keyword})")) == expected
        typed = parser.parse_args(["sat12_mirt_nom", *option.split()])
        assert options.analysis(typed).choices == expected


def test_the_options_functions_and_settings_that_it_names_exist(capsys):
    for command in [*cli.COMMANDS, "cache clear"]:
        with contextlib.suppress(SystemExit):
            cli.main([*command.split(), "--help"])
    known = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
    streamlits = {"--server"}
    assert set(re.findall(r"`(--[\w-]+)", EVERYTHING)) - streamlits <= known

    listed = re.search(r"Functions of `core`(.*?)\n\n", MANUAL["docs/library.md"], re.S)[1]
    names = re.findall(r"\bcore\.(\w+)", EVERYTHING) + re.findall(r"`(\w+)`", listed)
    assert [name for name in names if not hasattr(core, name)] == []

    variables = {settings.variable(setting.name) for setting in fields(settings.Settings)}
    assert set(re.findall(r"ITEMLENS_\w+", EVERYTHING)) == variables
    for module in re.findall(r"python -m ([\w.]+)", EVERYTHING):
        assert find_spec(module)


def test_the_first_hours_steps_show_the_figures_that_it_gives(folder):
    steps = re.findall(r"localhost:8501/(\w+)\?(.*?)\)(.*?)\n(?:\d\.|\n|\|)", TOUR, re.S)
    checked = []
    for name, link, step in steps:
        assert name in SECTIONS
        if figures := re.findall(r"\d\.\d\d", step):
            query = dict(parse_qsl(link))
            shown = str(itemlens.page(name, query.pop("table"), **query))
            checked += [figure in shown for figure in figures]
    assert checked == [True] * 3

    review = core.review_items(itemlens.load("docs/quiz.csv")).flags.any(axis=1)
    assert set(review.index[review]) == {"Q7", "Q11"}
    for choices in ({}, {"key": {"Q7": "B"}, "drop": "Q11"}):
        assert f" {core.reliability(itemlens.load('docs/quiz.csv', **choices)).alpha:.2f}" in TOUR


def test_the_buttons_and_tabs_that_the_first_hour_names_are_in_the_app():
    sources = [*ROOT.glob("pages/**/*.py"), *ROOT.glob("views/**/*.py")]
    source = "".join(path.read_text("utf-8") for path in sources)
    labels = re.findall(r"\*\*(.+?)\*\*", " ".join(TOUR.split()))
    assert len(labels) > 20
    assert [label for label in labels if f'"{label}' not in source] == []


@pytest.mark.parametrize("page", MANUAL)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", MANUAL[page]):
        file = (ROOT / page).parent / target if target else ROOT / page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page_and_the_manual_every_model():
    assert [page for page in MANUAL if page not in MANUAL["README.md"]] == ["README.md"]
    methods = MANUAL["docs/methods/models.md"] + MANUAL["docs/methods/comparisons.md"]
    assert [model for model in core.PREDICTORS if f"`{model}`" not in methods] == []


def test_every_work_that_the_manual_cites_is_in_the_references():
    def cited(text):
        author_year = r"([A-Z]\w+)(?:'s|'| et al\.)?(?:, | \()((?:19|20)\d\d)[);,]"
        return set(re.findall(author_year, " ".join(text.split())))

    assert len(cited(EVERYTHING)) > 40
    assert cited(EVERYTHING) - cited(MANUAL["docs/methods/references.md"]) == set()
