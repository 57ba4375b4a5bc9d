"""`itemlens report`: one HTML file with the findings, the decisions and the evidence."""

import argparse
import sys
from pathlib import Path

from ..views import svg
from ..views.sections import CHAPTERS
from . import options, outputs, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_table(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the file to write (default: standard output)",
    )
    parser.add_argument(
        "--chapter",
        action="append",
        choices=CHAPTERS,
        help="include only this chapter (repeatable)",
    )
    parser.add_argument("--with-ids", action="store_true", help="name people and raters")
    options.add_model_settings(parser)


def run(args: argparse.Namespace) -> None:
    svg.start()  # on another core, while this one imports and reads
    from ..views.report import report  # Altair would slow --help

    outputs.check(args.output, ".html", ".htm")
    analysis = options.pinned(args)
    with terminal.progress("Writing the report") as progress:
        html = report(analysis, only=args.chapter or (), with_ids=args.with_ids, progress=progress)
    if not args.output:
        sys.stdout.buffer.write(html.encode())
        return
    outputs.write(args.output, html)
    terminal.note(f"Wrote {args.output}")
