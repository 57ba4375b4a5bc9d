"""Thirty visitors, and then heavy ones, on one server on loopback. Fails if it misses a target."""

import asyncio
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

import psutil
from itemlens.data import examples
from itemlens.pages.parts.menu import PAGES

from benchmarks.harness import report
from benchmarks.simulate import simulate
from benchmarks.visitors import linger, session, view, visit
from tests.browser.driver import serving
from tests.odd_tables import stored

VISITORS = 30
PAGES_EACH = 4
LIGHT = ("/overview", "/reliability", "/items")


async def crowd(server, routes):
    start = time.perf_counter()
    visits = await asyncio.gather(*(visit(server, *links) for links in routes))
    return [seen for views in visits for seen in views], time.perf_counter() - start


async def one_link(server, log):
    views, seconds = await crowd(server, [["/compare?table=psychtools_ability_nom"]] * VISITORS)
    assert all(seen.charts and not seen.errors for seen in views)
    return [
        (
            "computations for one Compare link",
            log.read_text().count("Computed itemlens.data.comparisons"),
            1,
        ),
        ("seconds until all have it", seconds, None),
    ]


async def mixed(server):
    rng = random.Random(0)
    pages = [page for page, entry in PAGES.items() if entry.example]
    links = [f"/{page}?table={table}" for page in pages for table in examples.every()]
    views, seconds = await crowd(server, [rng.sample(links, PAGES_EACH) for _ in range(VISITORS)])
    return [
        (
            f"errors in {len(views)} views of mixed pages and tables",
            sum(v.errors for v in views),
            0,
        ),
        ("seconds until all have finished", seconds, None),
    ]


async def beside_a_comparison(server, table):
    async def click(socket, link):
        return statistics.median([(await view(socket, link)).seconds for _ in range(15)])

    links = [f"{page}?table=4thgrade_math_sirt" for page in LIGHT]
    async with session(server) as socket:
        idle = [await click(socket, link) for link in links]
        heavy = asyncio.create_task(visit(server, f"/compare?table={table}&draws=100"))
        await asyncio.sleep(3)
        busy = [await click(socket, link) for link in links]
    assert not heavy.done(), "the comparison ended too soon to be in the way"
    heavy.cancel()
    pairs = zip(LIGHT, busy, idle, strict=True)
    return [(f"{page} during a comparison, times its idle time", b / i, 3) for page, b, i in pairs]


async def timed(server, link):
    [seen] = await visit(server, link)
    assert seen.charts
    assert not seen.errors
    return seen.seconds


async def superseded(server, table):
    """One visitor asks for 100 draws, then 50, then 1."""
    link = f"/compare?table={table}"
    alone = await timed(server, f"{link}&draws=1&seed=1")
    async with session(server) as socket:
        for draws in (100, 50):
            await linger(socket, f"{link}&draws={draws}&seed=2", 3)
        last = await view(socket, f"{link}&draws=1&seed=2")
    return [
        ("seconds for one draw", alone, None),
        ("  more, after asking for 100 and for 50", last.seconds - alone, 3),
    ]


async def beside(server, heavy, link, seconds):
    """The time to see `link` when other tabs have had the `heavy` ones open for `seconds`."""
    others = [asyncio.create_task(visit(server, each)) for each in heavy]
    try:
        await asyncio.sleep(seconds)
        assert not all(other.done() for other in others), "nothing was left in the way"
        return await timed(server, link)
    finally:
        for other in others:
            other.cancel()


async def two_heavy_visitors(server, table):
    heavy = [f"/compare?table={table}&draws=100&folds=20&points=401&seed={n}" for n in (1, 2)]
    seconds = await beside(server, heavy, "/compare?table=lsat7_mirt&seed=1", 40)
    await asyncio.sleep(3)
    cpu = psutil.Process(server.pid).cpu_percent
    return [
        ("seconds for a small comparison beside two heavy ones", seconds, 5),
        ("CPU % three seconds after those tabs close", await asyncio.to_thread(cpu, 1), 10),
    ]


async def four_wide_fits(server, table):
    heavy = [f"/models?table={table}&model={m}" for m in ("rasch", "2pl", "3pl", "ideal")]
    seconds = await beside(server, heavy, "/overview?table=verbagg_lme4&blanks=wrong", 1)
    return [("seconds for Overview beside four fits of 20 x 8,000", seconds, 5)]


def peak_memory(server):
    peak = Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]
    return "the server's peak memory, MB", int(peak) / 1024, 1500


async def measure(server, log, large, wide):
    return [
        *await one_link(server, log),
        *await mixed(server),
        *await beside_a_comparison(server, large),
        *await superseded(server, large),
        *await two_heavy_visitors(server, large),
        *await four_wide_fits(server, wide),
        peak_memory(server),
    ]


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(ITEMLENS_OFFLINE="1", ITEMLENS_HOME=home)
        large = stored("large", simulate("nested", 10_000, 60))
        wide, log = stored("wide", simulate("2pl", 20, 8_000)), Path(home, "log")
        with log.open("w") as errors, serving(stderr=errors) as server:
            rows = asyncio.run(measure(server, log, large, wide))
    report("Load", [dict(zip(("what", "measured", "at most"), row, strict=True)) for row in rows])
    if missed := [what for what, measured, most in rows if most is not None and measured > most]:
        raise SystemExit(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
