"""`itemlens doctor`: check that the store works, and that the live IRW behaves as assumed."""

import argparse
import shutil

from ..core.errors import ItemLensError
from ..data import examples, files, settings, store
from ..data.irw import catalogue, errors, http, lookup, redivis, refresh
from ..data.irw.catalogue_files import NOMINAL
from ..data.irw.transfer import Transfer
from .terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It fetches the catalogue and one very small table."


def run(_: argparse.Namespace) -> int:
    """Each check needs those before it, so the first failure ends them. No table is kept."""
    checks = {"store": _store, "catalogue": _catalogue, "download": _download, "token": _token}
    failed = False
    for name, check in checks.items():
        status = "skipped"
        if failed:
            detail = "An earlier check failed."
        elif name != "store" and settings.current().offline:
            detail = "ITEMLENS_OFFLINE is set."
        elif name == "token" and not http.token():
            detail = f"{http.TOKEN_VARIABLE} is not set; tables over 100 MB may need it."
        else:
            try:
                status, detail = "ok", check()
            except ItemLensError as error:
                status, detail, failed = "failed", str(error), True
        say(f"{status:8} {name:10} {detail}")
    return int(failed)


def _store() -> str:
    rows = store.read(examples.stored(next(iter(examples.every()))))
    with files.workspace() as folder:
        store.build(folder / "copy.duckdb", rows, store.TableInfo("copy", "file", "copy"))
    free = shutil.disk_usage(settings.folder()).free / 1e9
    return f"{settings.folder()} can be written and read, with {free:,.1f} GB free."


def _catalogue() -> str:
    refresh.refresh(max_age=0)
    tables = catalogue.rows()
    nominal = (tables["dataset"] == NOMINAL).sum()
    return f"{len(tables) - nominal:,} main and {nominal:,} nominal tables."


def _download() -> str:
    info, table = _small_table()
    with files.workspace() as folder:
        Transfer(table, info, folder / "table.duckdb").as_csv()
    return f"{table.name} {table.version} came whole ({table.rows:,} rows)."


def _token() -> str:
    info, table = _small_table()
    with files.workspace() as folder:
        Transfer(table, info, folder / "table.duckdb").in_session(signed=True)
    return f"{table.name} came whole through a read session, as large tables do."


def _small_table() -> tuple[store.TableInfo, redivis.RemoteTable]:
    """One of the smallest tables; a few are tried, since any of them may have been withdrawn."""
    tables = catalogue.rows()
    for name in tables[tables["responses"] >= 100].nsmallest(5, "responses")["name"]:
        try:
            return lookup.describe(name)
        except errors.NotFound:
            continue
    raise errors.WarehouseError("Redivis knows none of five tables in the catalogue.")
