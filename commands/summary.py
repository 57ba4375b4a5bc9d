"""`itemlens summary`: a table's size, its alpha, the findings, and what was left out."""

import argparse
import json
import math
from typing import Any

from .. import core
from ..core.rasch.reliability import has_raters
from ..data.analysis import split_release
from ..data.work.session import Session
from ..views import plain, sections
from ..views.blocks import Finding, Steps
from ..views.chapter import Printout
from ..views.text import count, percent
from ..views.view import Subject
from ..views.wording import findings as wording
from ..views.wording import overview, raters
from ..views.wording.total import caveat
from . import options
from .terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument(
        "--chapter",
        action="append",
        choices=sections.CHAPTERS,
        help="print this chapter of the report too, without its charts (repeatable)",
    )
    options.add_table(parser)


def run(args: argparse.Namespace) -> None:
    if args.chapter and args.format == "json":
        raise core.DataError("Chapters are printed as text. Leave out --format json.")
    subject = Subject.of(session := Session(), options.pinned(args))
    if args.format == "json":
        say(json.dumps(_summary(session, subject), indent=2, allow_nan=False))
        return
    info, r, view = subject.info, subject.responses, Printout(session, subject)
    name = _name(subject) + (f" ({info.version.replace(':', ' ')})" if info.version else "")
    sizes = {"person": r.n_persons, "item": r.n_items, "response": r.n_responses}
    counted = ", ".join(count(n, noun) for noun, n in sizes.items())
    say(f"{name}\n{counted} ({r.kind}, {percent(r.density)} of cells answered)\n")
    with view.attempt():
        sections.draw("overview", view)
        view.add(Steps(_ledger(session, r)))
    about = {"Notes from the IRW": " ".join(info.notes), "Cite": info.citation}
    about["Found via"] = info.via
    view.add(*(Finding(*line, status=None) for line in about.items() if line[1]))
    say(plain.render(view.blocks))
    for chapter in args.chapter or ():
        view = Printout(session, subject, follows=True)
        with view.attempt():
            sections.draw(chapter, view)
        title = sections.CHAPTERS[chapter]
        say(f"\n{title}\n{'=' * len(title)}\n\n{plain.render(view.blocks)}")


def _summary(session: Session, subject: Subject) -> dict[str, Any]:
    info, r = subject.info, subject.responses
    about = _without_scores(r) if r.kind == "nominal" else _of_scores(session, r)
    shard, tag = split_release(info.version)
    suspects = map(overview.suspect, session.compute(core.screen, r).suspects)
    return {
        "table": _name(subject),
        "version": tag or info.version or None,
        "shard": shard or None,
        "irw_version": info.irw_version or None,
        "notices": info.notices,
        "persons": r.n_persons,
        "items": r.n_items,
        "responses": r.n_responses,
        "density": r.density,
        "kind": r.kind,
        **about,
        "suspects": [{"title": s.title, "text": s.text} for s in suspects],
        "notes": list(info.notes),
        "ledger": [
            {"what": step.what, "count": step.count, "why": step.why, "names": step.names}
            for step in _ledger(session, r)
        ],
        "citation": info.citation or None,
        "licence": info.licence or None,
    }


def _ledger(session: Session, r: core.Responses) -> core.Ledger:
    """What was left out of the table, and then of its alpha."""
    key = None if r.kind == "nominal" else session.compute(core.judge_total, r).key
    return (key or r).ledger


def _of_scores(session: Session, r: core.Responses) -> dict[str, Any]:
    findings = session.compute(core.findings, r)
    total = session.compute(core.judge_total, r)
    headline = raters.reliability(r)[0] if has_raters(r) else wording.headline(findings)
    return {
        **_alphas(session, r, list(r.items)),
        "scales": [
            {"name": name, "items": [str(item) for item in items], **_alphas(session, r, items)}
            for name, items in (total.scales or {"All items": list(r.items)}).items()
        ],
        "headline": headline + (f" {caveat(total)}" if total.problem else ""),
        "findings": [
            {"topic": topic, "status": s.status, "title": s.title, "text": s.text}
            for topic, s in wording.sentences(findings).items()
        ],
    }


def _without_scores(r: core.Responses) -> dict[str, Any]:
    alphas = {"alpha": None, "suggested_reverse": (), "alpha_with_suggested_key": None}
    return {**alphas, "scales": [], "headline": overview.shape(r), "findings": []}


def _alphas(session: Session, r: core.Responses, items: list[str]) -> dict[str, Any]:
    scale = r if len(items) == r.n_items else session.compute(core.Responses.only, r, items)
    key = session.compute(core.judge_total, scale).key
    return {
        "alpha": key and _finite(key.alpha_before),
        "suggested_reverse": [str(item) for item in key.reverse] if key else [],
        "alpha_with_suggested_key": _finite(key.alpha_after) if key and key.reverse else None,
    }


def _name(subject: Subject) -> str:
    return subject.info.title if subject.info.origin == "file" else subject.info.name


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
