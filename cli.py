"""The `itemlens` command. Each subcommand is a module of `commands/`, imported only to run it."""

import argparse
import gc
import importlib
import io
import os
import re
import sys
from collections.abc import Callable, Sequence

COMMANDS = {
    "serve": "start the dashboard (the default)",
    "summary": "size, reliability and findings of a table",
    "scores": "everyone's mark and score, as CSV",
    "compare": "compare models by cross-validation, on one table or many",
    "report": "write a self-contained HTML report",
    "tables": "search the examples and the IRW's catalogue",
    "fetch": "download tables of the IRW for use offline",
    "cache": "list or clear the downloaded tables",
    "doctor": "check the store and the connection to the IRW",
}


def command() -> int:
    """`main`, as a whole process.

    Nearly all of its objects are the libraries' and live for good, so collecting them often, and
    again at the exit, would take a quarter of a short command's time.
    """

    def imported() -> None:
        gc.freeze()
        gc.set_threshold(20_000)

    gc.set_threshold(0)
    status = main(imported=imported)
    gc.freeze()
    return status


def main(
    arguments: Sequence[str] | None = None, imported: Callable[[], None] = lambda: None
) -> int:
    """Run a command. The status is 0 for success, 1 for a refusal and 2 for bad usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows cannot otherwise take a label, nor any stream an undecodable file name.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help")):
        words.insert(0, "serve")
    try:
        args = _parser(words[0]).parse_args(_join_negatives(words))
        imported()
        return _run(args)
    except KeyboardInterrupt:
        return 130


def _join_negatives(words: list[str]) -> list[str]:
    """`--missing -9,99` as `--missing=-9,99`, since argparse would take the value for an option."""
    joined = words[:1]
    for word in words[1:]:
        if re.match(r"-\d", word) and re.fullmatch(r"--[\w-]+", joined[-1]):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="itemlens",
        description="Item analysis and model comparison for the Item Response Warehouse (IRW).",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = importlib.import_module(f"itemlens.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _run(args: argparse.Namespace) -> int:
    from itemlens.commands.terminal import note
    from itemlens.core.errors import ItemLensError

    try:
        try:
            return args.run(args) or 0
        finally:
            _flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        return 141
    except ItemLensError as error:
        note(f"itemlens: {error}")
    except UnicodeEncodeError as error:  # the shell passed bytes, which Arrow takes for no label
        note(f"itemlens: {error.object[:80]!a} is not UTF-8 text. Check the terminal's encoding.")
    except OSError as error:  # such as a full disk under standard output
        note(
            f"itemlens: {error.strerror or error}: {error.filename or 'the output is incomplete'}."
        )
    return 1


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:  # or Python would try again as it exits, and print the exception
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


if __name__ == "__main__":
    sys.exit(command())
