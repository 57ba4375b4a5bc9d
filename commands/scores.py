"""`itemlens scores`: CSV with a row a person. What it found goes to standard error."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import core
from ..core.prepare.pipeline import FURTHER_RATINGS
from ..data import linking, tables
from ..data.analysis import Analysis, query_of
from ..data.calibrations import open_calibration
from ..views import export
from ..views.wording import scores as wording
from ..views.wording import total as total_wording
from ..views.wording.terms import construct_type, terms_for
from . import options, outputs
from .terminal import note, progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_table(parser)
    add = parser.add_argument_group("scoring").add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="the CSV (default: standard output)")
    add("--model", help='such as 2pl, graded or "mixed" (default: what suits the sample)')
    add("--estimate", choices=wording.ESTIMATES, default="eap", help="wle is Warm's estimate")
    add("--reporting", metavar="MEAN,SD", help="add a scaled score, as in 500,100")
    add("--cut", metavar="N", default="", help="the lowest passing mark, or a percent as in 60%%")
    add("--cut-on", choices=("score", "percent", "theta"), help="theta is scaled, with --reporting")
    add("--person", metavar="ID", help="print this person's answers against what was expected")
    add = parser.add_argument_group("calibrations").add_argument
    add("--save-calibration", type=Path, metavar="FILE", help="write the calibration, as JSON")
    add("--calibration", type=Path, metavar="FILE", help="score with it, and fit nothing")
    add("--anchors", type=Path, metavar="FILE", help="keep its items fixed, and fit the others")
    add("--free", **options.names("ITEM"), help="anchors to estimate again")


def run(args: argparse.Namespace) -> None:
    outputs.check(args.output, ".csv")
    outputs.check(args.save_calibration, ".json")
    for what, path in (("responses", args.table), ("key", args.key)):
        with suppress(OSError):  # either may be no file
            if args.output and path and args.output.samefile(path):
                raise core.DataError(f"{path} holds the {what}, so it will not be overwritten.")
    reporting = wording.reporting_of(args.reporting) if args.reporting else None
    cut, is_percent = wording.cut_of(args.cut)
    calibration, anchors = (
        path and open_calibration(path) for path in (args.calibration, args.anchors)
    )
    if args.free:
        if not anchors:
            raise core.DataError("--free names some of the --anchors. Give those too.")
        anchors.only(args.free)  # refuses a name that it lacks
        anchors = anchors.only(
            [i.name for i in anchors.items if i.model and i.name not in args.free]
        )

    given = calibration or anchors
    r = tables.load(analysis := _analysis(args, given))
    settings: dict[str, Any] = {"calibration": calibration, "anchors": anchors}
    if not given:
        base = linking.reference(analysis, r, tables.load)
        scales = linking.scales_of(r, core.judge_total(base or r).scales)
        settings = {"reference": base, "scales": scales}
    with progress("Fitting") as report:
        models = core.scoring(r, args.model, **settings, progress=report)
    saved = models.calibration() if args.save_calibration else None
    with progress("Scoring") as report:
        on: Any = "percent" if is_percent else args.cut_on
        sheet = core.mark_sheet(models, args.estimate, reporting, cut, on, report)
    mark = terms_for(r, construct_type(tables.info(analysis.table, analysis.version))).mark
    _notes(models, sheet, mark, tests_drift=bool(anchors))

    table = sheet.table if args.person is None else models.answers(args.person)
    if args.output:
        outputs.write(args.output, export.csv_parts(table))
        note(f"Wrote {args.output}")
    else:
        sys.stdout.writelines(export.csv_parts(table))
    if saved:
        outputs.write(args.save_calibration, saved.to_json())
        note(f"Wrote {args.save_calibration}")


def _analysis(args: argparse.Namespace, given: core.Calibration | None) -> Analysis:
    """A calibration brings its rules for blanks and missing codes, a key, and words' order."""
    if not given:
        return options.pinned(args)
    args.blanks = args.blanks or given.blanks
    query = query_of(args.table)
    linked = Analysis.from_query(query).choices.missing if "table" in query else ()
    args.missing = [*(args.missing or linked), *given.missing]
    if args.key or not Path(args.table).is_file():
        return options.pinned(args)
    try:
        return options.pinned(args)
    except core.DataError:  # the responses are not yet scores
        args.key = str(args.calibration or args.anchors)
        return options.pinned(args)


def _notes(models: core.Scoring, sheet: core.MarkSheet, mark: str, *, tests_drift: bool) -> None:
    said = dict[str, None]()
    for name, scale in models.scales.items():
        marks, lead = sheet.scales[name], total_wording.of_scale(name)
        lines = [lead + " ".join(wording.headline(scale, marks, mark))]
        if (decisions := marks.decisions) and decisions.n_close is not None:
            lines.append(f"{lead}The classification accuracy is {decisions.accuracy:.0%}.")
        lines += [lead + line for line in wording.cautions(scale)]
        if tests_drift and isinstance(scale.fit, core.Fit) and scale.given:
            lines.append(lead + wording.cohort_sentence(scale.fit, scale.given.sd))
            lines.append(lead + wording.drift_sentence(scale.fit.drift()))
        moot = FURTHER_RATINGS * isinstance(scale.fit, core.Measures)
        said |= dict.fromkeys([*lines, *(str(s) for s in marks.ledger.major if s.what != moot)])
    for line in said:
        note(line)
