"""From a name and a version to a table on Redivis, or to the reason that there is none."""

import math
import re
from contextlib import suppress
from dataclasses import replace

from ..analysis import split_release
from ..store import TableInfo
from . import catalogue, errors, history, redivis, refresh
from .redivis import RemoteTable

# A link names its shard, and must not lead the host's token to any other dataset.
_SHARD = re.compile(r"(item_response_warehouse|irw_nominal)(_[0-9]+)?")
_READS = "ItemLens reads only the IRW's main and nominal tables."


def describe(name: str, version: str = "") -> tuple[TableInfo, RemoteTable]:
    """What the catalogue and Redivis say of a table, without downloading it.

    A release with its shard needs no catalogue. If the stored one leads nowhere, it may be old.
    """
    shard, tag = split_release(version)
    tried, trouble = set(), None
    for in_doubt in (False, True):
        needed = not shard and (in_doubt or catalogue.saved_at() is None)
        max_age = refresh.IN_DOUBT_FOR if in_doubt else refresh.FRESH_FOR if tag else math.inf
        try:
            if trouble is None:
                refresh.refresh(max_age, patient=needed)
        except errors.WarehouseError as error:
            trouble = error
        for place, info in _places(name, shard, tag):
            if (place, info.name.lower()) not in tried:
                tried.add((place, info.name.lower()))
                with suppress(errors.NotFound):
                    table = redivis.describe(place, info.name, tag)
                    return replace(info, version=table.version), table
    raise trouble if trouble and not tried else errors.NotFound(_absence(name, version))


def _places(name: str, shard: str, tag: str) -> list[tuple[str, TableInfo]]:
    """The shards to ask, likeliest first, each with the table to ask for."""
    entry = catalogue.entry(name)
    if not tag:
        entries = (entry, history.successor(name))
        return [(each.shard, each.info) for each in entries if each and each.shard]
    if shard:
        return [(shard, entry.info)] if _SHARD.fullmatch(shard) or shard in _shards() else []
    # A tag alone was the table's in the shard that held it then, which it may since have left.
    return [(place, entry.info) for place in filter(None, [entry.shard, *_shards()])]


def _shards() -> list[str]:
    return sorted(set(catalogue.rows()["dataset"]))


def _absence(name: str, version: str) -> str:
    entry, (shard, tag) = catalogue.entry(name), split_release(version)
    name, fate = entry.info.name, history.fate(name)
    if entry.kind:
        return f"{name} is one of the IRW's {entry.kind}. {_READS}"
    if name.lower().endswith("__items"):
        return f"{name} is item wording, which ItemLens shows with the table {name[:-7]}."
    if shard and not _SHARD.fullmatch(shard) and shard not in _shards():
        return f"{shard} is not a shard of main or nominal tables. {_READS}"
    if tag:
        absent = f"Release {tag} of {shard or 'the IRW'} has no table named {name}."
        return f"{absent}{refresh.suggestion(name)} {fate}".strip()
    if entry.shard:
        return fate or f"{name} is in the IRW's catalogue, but has been withdrawn from Redivis."
    return fate or f"No example and no table of the IRW is named {name}.{refresh.suggestion(name)}"
