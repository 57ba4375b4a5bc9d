"""Fetch the catalogue: in the background for the app, and at once for a name that is not in it."""

import time
from contextlib import suppress
from contextvars import Context, copy_context
from difflib import get_close_matches
from multiprocessing.pool import ThreadPool

from filelock import FileLock, Timeout

from .. import examples, settings
from . import background, catalogue, errors
from .catalogue_files import MAIN, OPTIONAL

FRESH_FOR = 24 * 3600
IN_DOUBT_FOR = 3600  # if it lacks a name or a file; so made-up names cannot fetch without end
_AT_ONCE = 6


def refresh(max_age: float = FRESH_FOR, *, patient: bool = True) -> None:
    """Fetch the catalogue unless the stored one is younger. A failure leaves the old one."""
    if _younger_than(max_age):
        return
    from . import http  # importing requests would slow every start

    lock = FileLock(settings.folder("locks") / "catalogue", blocking=patient)
    with suppress(Timeout), lock, http.patience(patient):
        if not _younger_than(max_age):
            catalogue.save(_download())


def in_background() -> background.Attempt:
    """Start a refresh if one is due, and return at once."""
    if _younger_than(FRESH_FOR):
        return background.Attempt()
    return background.start(catalogue.path(), "The catalogue", refresh)


def suggestion(name: str) -> str:
    """A question that offers the nearest public name, if any is near."""
    known = [*examples.every(), *catalogue.rows().index]
    near = [] if name.lower() in known else get_close_matches(name.lower(), known, 1, 0.8)
    return f" Did you mean {near[0]}?" if near else ""


def _younger_than(seconds: float) -> bool:
    saved = catalogue.saved_at()
    if seconds == FRESH_FOR and not catalogue.is_whole():
        seconds = IN_DOUBT_FOR
    return saved is not None and time.time() - saved < seconds


def _download() -> dict[str, bytes | None]:
    """The files that exist. An optional one that fails is None, and stops nothing."""
    from . import http

    base, texts = settings.current().catalogue_url, dict[str, bytes | None]()
    try:
        texts[MAIN] = http.get_bytes(f"{base}/{MAIN}")
    except errors.NotFound:
        moved = "The IRW's catalogue has moved. Set ITEMLENS_CATALOGUE_URL."
        raise errors.WarehouseError(moved) from None

    def get(name: str) -> None:
        with suppress(errors.NotFound):
            try:
                texts[name] = http.get_bytes(f"{base}/{name}")
            except errors.WarehouseError:
                texts[name] = None

    with ThreadPool(_AT_ONCE) as pool:  # unlike an executor's, its threads do not delay the exit
        pool.starmap(Context.run, [(copy_context(), get, name) for name in OPTIONAL], 1)
    return texts
