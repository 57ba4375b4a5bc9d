"""The options that several commands share, and the Analysis they add up to."""

import argparse
import csv
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..core import PREDICTORS
from ..data import sources, tables
from ..data.analysis import CHOICES, MODEL_SETTINGS, WORDS, Analysis
from . import terminal

TABLE_HELP = "an example, a table of the IRW (NAME or NAME@v75.0), a link from the app, or a file"
_KEY_HELP = (
    'the answer key: "ABDC", "A,B/C,D", "q1=A,q2=B/C" or a key file; for a file also '
    '"first-row", "none" for unordered options, or ordered words such as "No<Maybe<Yes; Low<High"'
)
_ENDS_HELP = "the ends of the reversed items' scale, such as 1..6 (default: as in the responses)"
_SCALES_HELP = 'a scale and its items (repeatable), or "one" (default: found from the responses)'


def add_table(parser: argparse.ArgumentParser, *, many: bool = False) -> None:
    """Add TABLE_OR_FILE (`args.table`, or with `many` `args.tables`) and the choices about data."""
    if many:
        parser.add_argument("tables", nargs="*", metavar="TABLE_OR_FILE", help=TABLE_HELP)
    else:
        parser.add_argument("table", metavar="TABLE_OR_FILE", help=TABLE_HELP)
    add = parser.add_argument_group("reading a file").add_argument
    add("--sheet", metavar="NAME", help="the workbook's sheet, or the R file's object")
    add("--role", **_pairs("COLUMN=ROLE"), help="correct a column's guessed role (repeatable)")
    add = parser.add_argument_group("choosing the responses").add_argument
    add("--key", help=_KEY_HELP)
    add("--wave", help="the wave to analyse, or all (default: the earliest)")
    add("--items", **names("ITEM"), help="keep only these items")
    add("--drop", **names("ITEM"), help="leave these items out")
    add("--reverse", **names("ITEM"), help="turn these items' scales round")
    add("--ends", action="append", metavar="[ITEM,...=]LOW..HIGH", help=_ENDS_HELP)
    add("--missing", **names("CODE"), help="codes that mean no response, as in --missing=-9,99")
    add("--blanks", choices=("missing", "wrong"), help="what a blank is (default: missing)")
    add("--where", **_pairs("COLUMN=A,B"), help="keep rows with these values (repeatable)")
    add("--split-by", metavar="COLUMN", help="a column that tells apart people who share an id")
    add("--facets", **names("COLUMN"), help="columns that, like rater, keep ratings apart")
    add("--rapid", metavar="PERCENT", help="set aside responses under this %% of the median time")
    add("--scales", action="append", metavar="NAME=ITEM,...", help=_SCALES_HELP)


def add_model_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("comparing models").add_argument
    models = f"{', '.join(PREDICTORS)}; or with several traits, as in graded:scales or 2pl:3"
    add("--models", **names("MODEL"), help=f"{models} (default: what suits)")
    add("--preset", choices=WORDS["preset"], help="follow the wrong-answer study exactly")
    add("--draws", type=int, metavar="N", help="how many samples of people")
    add("--folds", type=int, metavar="N", help="folds in each draw")
    add("--holdout", choices=WORDS["holdout"], help="what a fold hides")
    add("--predict", choices=WORDS["predict"], help="the ability that predictions use")
    add("--block", choices=WORDS["block"], help="a sparse table's dense block, or all of it")
    add("--points", type=int, metavar="N", help="quadrature points")
    add("--group-by", metavar="COLUMN", help="the covariate of 2pl:groups, 2pl:dif and the like")
    add("--seed", type=int, metavar="N", help="the seed of every random step (default: 0)")


def analysis(args: argparse.Namespace, table: str | None = None) -> Analysis:
    """The Analysis for `table` (by default `args.table`). Options override what a link says.

    A file is read into the store now. A table of the IRW is not downloaded unless `--key` is given.
    """
    given = {name: value for name, value in vars(args).items() if value is not None}
    choices = {name: given[name] for name in (*CHOICES, "sheet") if name in given}
    if args.ends:
        choices["ends"] = ";".join(args.ends)
    if args.scales:
        pairs = (part.partition("=")[::2] for text in args.scales for part in text.split(";"))
        choices["scales"] = "one" if args.scales == ["one"] else _gathered(pairs)
    if args.where:
        choices["where"] = _gathered(args.where, blank=[""])
    settings = {name: given[name] for name in MODEL_SETTINGS if name in given}
    opened = sources.resolve(table or args.table, roles=dict(args.role or ()), **choices)
    return replace(opened, **settings)


def pinned(args: argparse.Namespace) -> Analysis:
    """`analysis`, with its table downloaded if need be and its version fixed."""
    chosen = analysis(args)
    with terminal.progress(f"Fetching {chosen.table}") as progress:
        return tables.pin(chosen, progress)


def positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def names(what: str) -> dict[str, Any]:
    return {"type": _split, "action": "extend", "metavar": f"{what},..."}


def _pairs(form: str) -> dict[str, Any]:
    def pair(text: str) -> tuple[str, str]:
        name, equals, value = text.partition("=")
        if not equals:
            raise argparse.ArgumentTypeError(f"write it as {form}")
        return name.strip(), value.strip()

    return {"type": pair, "action": "append", "metavar": form}


def _gathered(pairs: Iterable[tuple[str, str]], blank: Iterable[str] = ()) -> dict[str, list[str]]:
    """Each name's labels, from every time that it was given."""
    labels: dict[str, list[str]] = {}
    for name, text in pairs:
        labels.setdefault(name.strip(), []).extend(_split(text) or blank)
    return labels


def _split(text: str) -> list[str]:
    """A comma-separated list, in which a label that holds a comma is quoted as in CSV."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [label.strip() for row in rows for label in row if label.strip()]
