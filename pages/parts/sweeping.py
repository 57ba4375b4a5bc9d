"""The top of Across tables: choosing a sweep's tables and settings, and running it."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from ... import core
from ...data import examples, link_text, listing, settings
from ...data.analysis import Analysis
from ...data.sweeps import findings, outcomes, plan, records
from ...data.sweeps.findings import Findings
from ...data.sweeps.plan import Plan, Sweep
from ...data.sweeps.running import Status
from ...views.text import count
from ...views.wording import across as wording
from . import filters, link, model_settings, widgets
from .screen import show

_PREFIX = "sweep_"  # the settings' names in the link, apart from those of the open table
_FOLD, _SHUT = "sweep.fold", "sweep.shut"
_MOST_REMEMBERED = 1_000

# The latest run of each sweep, for all visitors. A new token makes it a new job, not a cached one.
_runs: dict[str, str] = {}


def draw() -> Findings | None:
    """Draw the choice of a sweep and its state, and return what it has found so far.

    The choice folds away for the results: on Run, or when a visitor arrives at some.
    """
    arriving = _FOLD not in st.session_state
    if arriving or _SHUT in st.session_state:  # a fold's state cannot be set once it is drawn
        st.session_state[_FOLD] = not st.session_state.pop(_SHUT, False)
    with widgets.fold("Tables and settings", "tune", _FOLD):
        chosen = _choose()
    with st.container():  # always there, so that what follows keeps its place as tables finish
        found = _follow(*chosen) if chosen else None
    if arriving and found and found.across and not show.link_refused:
        st.session_state[_SHUT] = True
        st.rerun()
    return found


def _choose() -> tuple[Sweep, str] | None:
    """The sweep and the name of its record."""
    posted = records.posted()
    sources = {"hand": "By hand", "filters": "By filters"}
    sources |= {"command": "Earlier sweeps"} if posted else {}
    source = show.buttons("Choose tables", sources, "from", label_visibility="collapsed")
    if source == "command":
        read = {p.stem: found for p in posted if (found := show.remember(_read, p, posted[p]))}
        if not read:
            raise core.DataError("The records of earlier sweeps are damaged. Run them again.")
        titles = {name: wording.title(record) for name, record in read.items()}
        name = show.select("Sweep", titles, "run")
        return read[name].sweep, name
    like = _settings()
    refs, floors = (_by_hand(), False) if source == "hand" else _by_filters(like.preset == "study")
    model_settings.draw(like, _change, list(core.RUNGS), ())
    if not refs:
        return None
    sweep = show.remember(plan.of_listed, refs, like, floors)
    return sweep, show.remember(records.name_of, sweep)


def _follow(sweep: Sweep, name: str) -> Findings:
    run = _run, sweep, name, _runs.get(name, "")
    latest = None
    if st.session_state.pop("sweep.start", None) == name or show.session.under_way(*run):
        with show.attempt():
            latest, done = show.session.watch(*run, doing="Sweeping", lane="batch")
            if not done and latest:
                return latest
            if not done:
                return findings.gather(sweep, {})
    stamp = outcomes.stamp(show.remember(plan.file_names, sweep))
    listed = [(path, time) for path, time in records.posted().items() if path.stem == name]
    surveyed, stored = show.compute(_stored, sweep, listed, stamp, doing="Reading the results")
    # If the store is full, only the run itself knows how it went.
    found = latest if latest and len(stored.outcomes) < len(sweep.tables) else stored
    _offer(name, surveyed, found)
    return found


def _offer(name: str, surveyed: Plan, found: Findings) -> None:
    def start() -> None:
        if len(_runs) >= _MOST_REMEMBERED:
            del _runs[next(iter(_runs))]
        _runs[name] = secrets.token_hex(8)
        st.session_state.update({"sweep.start": name, _FOLD: False})

    sweep = found.sweep
    left = len(sweep.tables) - len(surveyed.known)
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(sweep.tables) > (most := settings.current().max_sweep_tables):
            if left:
                show.warning(wording.too_many(most))
        elif left:
            again = len(found.outcomes) == len(sweep.tables)
            label = f"Try {count(left, 'table')} again" if again else f"Run {count(left, 'table')}"
            kind = "secondary" if again else "primary"
            st.button(label, type=kind, icon=":material/play_arrow:", on_click=start)  # type: ignore[arg-type]
        elif surveyed.may_change:
            st.button("Check for newer data", icon=":material/refresh:", on_click=start)
        download = f" {wording.download(surveyed)}" if left else ""
        how = f"Settings: {wording.settings(sweep)}."
        show.note(f"{wording.standing(sweep, found.outcomes)}{download} {how}")


def _by_hand() -> tuple[str, ...]:
    awaited, usual = filters.connection(), tuple(examples.every())
    asked = link.view().get("pick")
    refs = tuple(dict.fromkeys(link_text.read_labels("pick", asked[-1]))) if asked else usual

    def write(picked: list[str]) -> None:
        link.set_view(pick=None if tuple(picked) == usual else link_text.write_labels(picked))

    widgets.bound(
        st.multiselect,
        "Tables",
        list(dict.fromkeys([*listing.current().tables["ref"], *refs])),
        key="view.pick",
        value=list(refs),
        write=write,
        placeholder="Type a table's name",
        select_all=False,
        label_visibility="collapsed",
    )
    return () if awaited and not set(refs) <= set(usual) else refs


def _by_filters(study: bool) -> tuple[tuple[str, ...], bool]:
    """The matching tables, and whether the study's floors apply."""
    found, everything = filters.draw()
    refs = tuple(sorted(found["ref"]))
    asked = {name: link.view().get(name) for name in filters.NAMES}
    # A sweep downloads its tables, which would take them out of a filter on where they are.
    held = st.session_state.get("sweep.held")
    if asked["place"] and held and held[0] == asked:
        refs = held[1]
    st.session_state["sweep.held"] = (asked, refs)
    with st.container(horizontal=True, vertical_alignment="center"):
        show.note(wording.matches(refs, len(everything.tables)))
        floors = show.toggle("The study's floors", "floors", study, help=wording.FLOORS_HELP)
    return refs, floors


def _settings() -> Analysis:
    """The model settings in the link, on a table that is only a placeholder."""
    given = {
        k.removeprefix(_PREFIX): v[-1] for k, v in link.view().items() if k.startswith(_PREFIX)
    }
    read = Analysis.from_query(given | {"table": "any"})
    return Analysis("any", **read.model_settings)


def _change(**changes: Any) -> None:
    before = _settings()
    query = dict.fromkeys(before.to_query()) | replace(before, **changes).to_query()
    link.set_view(**{_PREFIX + k: v for k, v in query.items() if k not in ("table", "v")})


def _read(path: Path, _stamp: int) -> records.Record | None:
    try:
        return records.read(path)
    except core.DataError:  # one damaged record must not hide the rest
        return None


def _stored(
    sweep: Sweep, listed: list[tuple[Path, int]], _stamp: list[int]
) -> tuple[Plan, Findings]:
    """A failure is not a result, so its reason is kept in the sweep's record."""
    surveyed, record = plan.survey(sweep), _read(*listed[0]) if listed else None
    return surveyed, findings.gather(sweep, (record.set_aside if record else {}) | surveyed.known)


def _run(
    sweep: Sweep,
    name: str,
    _token: str,
    progress: Callable[..., None],
    publish: Callable[[Findings], None],
) -> Findings:
    def report(status: Status) -> None:
        so_far = wording.progress(len(status.outcomes), status.total, status.seconds_left)
        progress(status.share, so_far)

    return findings.run_on_threads(sweep, report, publish, name)
