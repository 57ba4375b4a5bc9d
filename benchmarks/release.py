"""Today's time over that of release 0.1.0, for fits, comparisons, commands and first views.

git worktree add ../release 5bc17ae
python -m benchmarks.release ../release [library | commands | pages | cold]
"""

import asyncio
import itertools
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.clicks import COLD_LINK, cold_journey
from benchmarks.harness import best_time, report
from benchmarks.simulate import simulate
from benchmarks.visitors import visit
from itemlens import core
from tests.browser.driver import ROOT, launch, serving
from tests.reference import table

ONE_TRAIT = ("4thgrade_math_sirt", "sat12_mirt_nom", "verbagg_lme4", "psychtools_sai")


def side_by_side(name, old, new, turns):
    """The best of several turns each, so that a slow spell hits both."""
    seconds = [[best_time(work, 1) for work in (old, new)] for _ in range(turns)]
    then, now = map(min, zip(*seconds, strict=True))
    return {"job": name, "release s": then, "now s": now, "ratio": now / then}


def library(release):
    sys.path.insert(0, str(release))  # there the package was called `core`
    old, rows = import_module("core"), []

    def both(name, frame, work, turns):
        pairs = [(package, package.Responses.from_long(frame)) for package in (old, core)]
        jobs = [lambda package=package, r=r: work(package, replace(r)) for package, r in pairs]
        rows.append(side_by_side(name, *jobs, turns))

    for model in old.irt.models.FAMILIES:
        frames = {
            "3,000 x 45": simulate(model, 3000, 45, seed=201).sample(frac=0.8, random_state=0),
            "900 x 16": simulate(model, 900, 16, seed=204),
            "300 x 8": simulate(model, 300, 8, seed=202),
        }
        for size, frame in frames.items():
            both(f"{model}, {size}", frame, lambda c, r, model=model: c.fit(r, model), 9)
    for name in ONE_TRAIT:
        both(f"Overview, {name}", table(name), lambda c, r: (c.findings(r), c.screen(r)), 9)
    for name, settings in (*((n, {}) for n in ONE_TRAIT), ("sat12_mirt_nom", {"preset": "study"})):
        compare = partial(lambda c, r, **given: c.compare(r, draws=1, jobs=1, **given), **settings)
        both(f"compare, {name} {settings or ''}", table(name), compare, 3)
    report("The library, one core", rows)


def commands(release):
    def both(name, turns, *words):
        def run(root):
            with tempfile.TemporaryDirectory() as home:
                command = [sys.executable, root / "cli.py", *words]
                fresh = os.environ | {"ITEMLENS_HOME": home}
                subprocess.run(command, env=fresh, capture_output=True, check=True)

        return side_by_side(name, partial(run, release), partial(run, ROOT), turns)

    rows = []
    for name in ("4thgrade_math_sirt", "psychtools_bfi"):
        rows.append(both(f"summary {name}", 5, "summary", name))
        rows.append(both(f"report {name}", 3, "report", name))
    with tempfile.TemporaryDirectory() as folder:
        for persons in (200, 30_000):
            long = simulate("graded", persons, 40, seed=203)
            wide = long.pivot(index="id", columns="item", values="resp").reset_index()
            for form, frame in (("long", long), ("wide", wide)):
                frame.to_csv(path := Path(folder, f"{form}.csv"), index=False)
                rows.append(both(f"summary of a {form} CSV, {persons:,} x 40", 5, "summary", path))
    report("Whole commands, from an empty store", rows)


def server_command(root):
    return [sys.executable, str(root / "cli.py"), "--no-browser", "--port"]


def pages(release):
    """An unused missing code makes each view new to the cache, on a server that has warmed up."""

    def first_view(server, link):
        asyncio.run(visit(server, f"{link}&missing={next(codes)}"))

    codes, rows = itertools.count(90), []
    with ExitStack() as stack:
        servers = []
        for root in (release, ROOT):
            home = stack.enter_context(tempfile.TemporaryDirectory())
            servers.append(stack.enter_context(serving(server_command(root), ITEMLENS_HOME=home)))
        for page in ("overview", "reliability", "items", "models", "measures"):
            for name in ONE_TRAIT:
                views = [partial(first_view, each, f"/{page}?table={name}") for each in servers]
                rows.append(side_by_side(f"{page}, {name}", *views, 7))
    report("First views", rows)


def cold(release):
    with sync_playwright() as playwright, launch(playwright) as browser:
        runs = [
            {"version": version} | cold_journey(browser, command=server_command(root), cwd=root)
            for _ in range(7)
            for version, root in (("release", release), ("now", ROOT))
        ]
    medians = pd.DataFrame(runs).groupby("version", sort=False).median().reset_index()
    report(f"A cold start and {COLD_LINK} in Chromium, the median of 7", medians)


if __name__ == "__main__":
    os.environ["ITEMLENS_OFFLINE"] = "1"
    parts = {part.__name__: part for part in (library, commands, pages, cold)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]).resolve())
