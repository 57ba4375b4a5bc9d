"""`itemlens compare`: which model predicts best, on one table or on many."""

import argparse
import json
import os
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import core
from ..core.errors import listed
from ..data import comparisons, results, tables
from ..data.irw import refresh
from ..data.sweeps import findings, outcomes, plan, pools, records, running
from ..data.sweeps.findings import Findings
from ..data.sweeps.outcomes import Outcome
from ..data.sweeps.plan import Sweep
from ..data.work.session import Session
from ..views import blocks, citations, export, plain, sections
from ..views.chapter import Printout
from ..views.view import Subject
from ..views.wording import across as many
from . import options, outputs, terminal
from .terminal import note, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "csv", "json"), default="text")
    options.add_model_settings(parser)
    add = parser.add_argument_group("running").add_argument
    jobs = "threads over one table's draws, or processes over several tables (default: each core)"
    add("--jobs", type=options.positive, metavar="N", help=jobs)
    add("--scheduler", metavar="ADDRESS", help="run the tables on this Dask cluster")
    add("--floors", action="store_true", help="set aside tables under 1,000 people or 10 items")
    prepare = "key each table and compare its scales too (default: for several tables)"
    add("--prepare", action=argparse.BooleanOptionalAction, help=prepare)
    add("--dry-run", action="store_true", help="say what would be downloaded and run, and stop")
    add("--record", type=Path, metavar="FILE", help="write the versions, settings and seeds")
    add("--repeat", type=Path, metavar="FILE", help="repeat the run that this record describes")
    add("--bibtex", type=Path, metavar="FILE", help="write the references for data and methods")
    options.add_table(parser, many=True)


def run(args: argparse.Namespace) -> int:
    """The status is 1 if a table failed or none was compared. Setting one aside is no failure."""
    outputs.check(args.record, ".json")
    outputs.check(args.bibtex, ".bib")
    record = _record(args)
    sweep, unread = (record.sweep, {}) if record else _sweep(args)
    as_sweep = args.scheduler or args.dry_run or sweep.floors or sweep.prepare
    if len(sweep.tables) + len(unread) == 1 and not as_sweep:
        found = _one_table(sweep, args)
    else:
        surveyed = _survey(sweep)
        if args.dry_run:
            return 0
        found = _many_tables(sweep, surveyed, args)
    aside = many.set_aside(found.outcomes | unread)
    if args.format != "text":
        imv = replace(found, outcomes=found.outcomes | unread).rows()
        rows = imv.astype(object).where(imv.notna(), None).to_dict("records")
        sys.stdout.write(export.to_csv(imv) if args.format == "csv" else json.dumps(rows) + "\n")
    for reason, group in aside.groupby("reason", sort=False):
        note(f"Set aside. {reason}:")
        for label, detail in zip(group["table"], group["detail"], strict=True):
            note(f"  {label}" if detail == f"{reason}." else f"  {label}: {detail}")
    if record:
        _check_repeat(record, found)
    if args.record:
        outputs.write(args.record, records.write(sweep, found.outcomes))
    if args.bibtex:
        outputs.write(args.bibtex, citations.bibtex(found.outcomes.values()))
    return int(not found.across or bool(unread) or any(o.failed for o in found.outcomes.values()))


def _record(args: argparse.Namespace) -> records.Record | None:
    if not args.repeat:
        if not args.tables:
            raise core.DataError("Name a table or a file, or give a record to --repeat.")
        return None
    blank = argparse.ArgumentParser()
    options.add_model_settings(blank)
    options.add_table(blank, many=True)
    flags = args.floors or args.prepare is not None
    if flags or any(getattr(args, k) != v for k, v in vars(blank.parse_args([])).items()):
        raise core.DataError("--repeat takes its tables and settings from the record alone.")
    return records.reopened(records.read(args.repeat))


def _sweep(args: argparse.Namespace) -> tuple[Sweep, dict[str, Outcome]]:
    """The tables under the names they were given, and those that could not even be opened."""
    # Bad settings are refused once, and not for each table in turn.
    bare = argparse.Namespace(**vars(args) | dict.fromkeys(("key", "sheet", "role")))
    Sweep({"any": options.analysis(bare, "any")})
    texts, analyses, unread = list(dict.fromkeys(args.tables)), {}, {}
    for text in texts:
        try:
            analysis = options.analysis(args, text)
        except core.ItemLensError as error:
            if len(texts) == 1:
                raise
            unread[text] = outcomes.set_aside(error)
        else:
            label = analysis.table if "table=" in text else text
            analyses[analysis.link if label in analyses else label] = analysis
    prepare = len(texts) > 1 and not args.preset if args.prepare is None else args.prepare
    return Sweep(analyses, args.floors, prepare), unread


def _one_table(sweep: Sweep, args: argparse.Namespace) -> Findings:
    [(label, analysis)] = sweep.tables.items()
    with terminal.progress(f"Fetching {label}") as progress:
        analysis = tables.pin(analysis, progress)
    subject = Subject.of(session := Session(), comparisons.plain(analysis))
    with terminal.progress(f"Comparing models on {label}") as progress:
        result = comparisons.run(analysis, subject.responses, jobs=args.jobs, progress=progress)
    _print_one(session, subject, args.format)
    outcome = outcomes.finished(subject.info, subject.responses, result)
    return findings.gather(sweep, {label: outcome})


def _survey(sweep: Sweep) -> plan.Plan:
    if any(plan.origin(analysis) == "irw" for analysis in sweep.tables.values()):
        with suppress(core.ItemLensError):  # each table that needs the network will say so
            refresh.refresh()
    surveyed = plan.survey(sweep)
    if sweep.tables:
        note(f"{many.standing(sweep, surveyed.known)} {many.download(surveyed)}")
    return surveyed


def _many_tables(sweep: Sweep, surveyed: plan.Plan, args: argparse.Namespace) -> Findings:
    def report(status: running.Status) -> None:
        if status.label is not None:
            state = "compared" if status.outcomes[status.label].comparison else "set aside"
            so_far = many.progress(len(status.outcomes), status.total, status.seconds_left)
            note(f"{status.label}: {state} ({so_far})")

    jobs = min(args.jobs or os.cpu_count() or 1, max(len(sweep.tables), 1))
    opener = partial(pools.processes if jobs > 1 else pools.threads, jobs)
    if args.scheduler:
        opener = partial(pools.cluster, args.scheduler)
    records.post(sweep, {})  # so that the page can follow it
    found = findings.gather(sweep, running.run(sweep, opener, report, surveyed))
    if prepared := many.prepared(found.outcomes):
        (say if args.format == "text" else note)(plain.wrap(prepared) + "\n")
    if found.across and args.format == "text":
        _print_many(found, found.across)
    for caution in many.cautions(found.outcomes, by_table=True):
        note(caution)
    if name := records.post(sweep, found.outcomes):
        note(f"The figures are in the app, at /across?from=command&run={name}")
    return found


def _print_one(session: Session, subject: Subject, output: str) -> None:
    """The Compare section. Beside CSV or JSON, only what a reader must know of the data."""
    view = Printout(session, subject)
    sections.draw("compare", view)
    if output == "text":
        say(plain.render(view.blocks))
    elif cautions := [block for block in blocks.flat(view.blocks) if blocks.is_caution(block)]:
        note(plain.render(cautions))


def _print_many(findings: Findings, found: core.Across) -> None:
    for kind in found.kinds:
        chosen = core.contrasts(found.ladder(kind))
        say(plain.wrap(" ".join(many.headline(findings, kind, chosen))) + "\n")
        rows = found.study_table(kind, chosen).drop(columns=["se", "block", "not_converged"])
        terminal.say_table(rows, many.study_columns(kind, chosen), digits=5)
        say()


def _check_repeat(record: records.Record, found: Findings) -> None:
    changed = [
        label
        for label, outcome in found.outcomes.items()
        if outcome.content and record.digests[label] not in ("", outcome.content)
    ]
    if changed:
        note(f"The rows differ from the record's, so the numbers may too: {listed(changed)}.")
    if record.engine != results.VERSION:
        note("The record was made by another version of ItemLens, so the numbers may differ.")
