"""The IRW's item text, fetched beside a table. It can be withdrawn, so a copy expires."""

from contextlib import suppress
from dataclasses import asdict
from urllib.parse import urljoin

import pandas as pd
import pyarrow as pa

from ...core.prepare.pipeline import OPTION_COLUMNS
from .. import files, settings
from ..store import ItemText, TableInfo
from . import allowance, background, cache, catalogue, catalogue_files, errors

FRESH_FOR = 24 * 3600
_MOST_BYTES = 20_000_000
_LONGEST = 2000  # characters of one wording
_SHARDS = ("irw_text", "irw_text_2", "irw_text_3")
_LICENCES = "../itemtext/itemtext_licences.csv"
_CAUTION = (
    "The wording is the IRW's item text. It was mostly extracted by machine and may be wrong or "
    "matched to the wrong item, so check it against the source."
)
_NO_LICENCE = "The table's licence does not cover it, and its authors keep all rights."


def stored(info: TableInfo, wait: float = 0) -> ItemText:
    """The copy in hand. A fetch that is due is given until `wait` seconds after its start."""
    in_background(info).wait(wait)
    record = _record(info) if _is_listed(info) else None
    return ItemText(record["items"], record["values"], record["terms"]) if record else ItemText()


def in_background(info: TableInfo) -> background.Attempt:
    """Start a fetch if one is due, and return at once."""
    path = cache.text_path(info.name)
    if settings.current().offline or cache.age(path) < FRESH_FOR or not _is_listed(info):
        return background.Attempt()
    return background.start(path, f"The wording of {info.name}", lambda: fetch(info))


def fetch(info: TableInfo) -> ItemText:
    """Ask now, and keep the answer, even if it is that there is none."""
    found = _download(info.name) if _is_listed(info) else None
    text = _read(found[1], info, _terms(found[0])) if found else ItemText()
    files.write_record(cache.text_path(info.name), asdict(text))
    return text


def _record(info: TableInfo) -> dict | None:
    cache.expire(path := cache.text_path(info.name))
    if cache.age(path) > cache.TEXT_KEPT_FOR:  # a store that cannot be written still holds it
        return None
    return files.read_record(path, items=dict, values=dict, terms=str)


def _owners(name: str) -> list[str]:
    """The tables under which the text may be kept: a nominal one shares its twin's."""
    return list(dict.fromkeys([name, name.removesuffix("_nom")]))


def _is_listed(info: TableInfo) -> bool:
    return any(catalogue.entry(name).worded for name in _owners(info.name))


def _download(name: str) -> tuple[str, pd.DataFrame] | None:
    """Whose text it is, and its rows. No list says which shard holds it, so the newest is tried."""
    from . import http, redivis  # importing requests would slow every command's start

    known = {*_SHARDS, *(shard for shard in catalogue.releases() if shard.startswith("irw_text"))}
    for owner in _owners(name):
        for shard in sorted(known, key=lambda shard: (len(shard), shard), reverse=True):
            with suppress(errors.NotFound):
                table = redivis.describe(shard, f"{owner.lower()}__items")
                if table.size > _MOST_BYTES:
                    raise errors.TooLarge(f"It is over {_MOST_BYTES // settings.MEGABYTE} MB.")
                if not table.rows:
                    return None
                batches = http.unsigned_first(lambda signed: redivis.read(table, signed))  # noqa: B023
                allowance.spend(table.size)
                return owner, pa.Table.from_batches(batches).to_pandas()
    return None


def _terms(name: str) -> str:
    from . import http

    try:
        listed = http.get_bytes(urljoin(f"{settings.current().catalogue_url}/", _LICENCES))
        licences = catalogue_files.parse("itemtext_licences.csv", listed).fillna("")
    except errors.NotFound:
        return f"{_CAUTION} The table's licence does not cover it, and its own could not be found."
    if name.lower() not in licences.index:
        return f"{_CAUTION} {_NO_LICENCE}"
    own = licences.loc[[name.lower()]].iloc[0]
    licence = f"Its licence is {own.get('licence')} ({own.get('licence_url')}), not the table's."
    return " ".join(filter(None, [_CAUTION, licence, own.get("attribution"), own.get("changes")]))


def _read(rows: pd.DataFrame, info: TableInfo, terms: str) -> ItemText:
    """From a row for each item and option. Where its rows disagree, nothing is said."""

    def column(*names: str) -> pd.Series:
        given = rows.reindex(columns=list(names)).astype("str").apply(_tidy)
        return given.bfill(axis="columns").iloc[:, 0]

    def translated(*names: str) -> pd.Series:
        own, english = column(*names), column(*(f"{name}_translated" for name in names))
        both = (own + " [" + english + "]").where(own != english)
        return both.fillna(own).fillna(english).str.slice(0, _LONGEST)

    def agreed(text: pd.Series, *keys: pd.Series) -> pd.Series:
        distinct = pd.concat([*keys, text], axis="columns", ignore_index=True).dropna()
        distinct = distinct.drop_duplicates().set_index(list(range(len(keys))))[len(keys)]
        return distinct[~distinct.index.duplicated(keep=False)].sort_index()

    item = column("item")
    has_options = not set(OPTION_COLUMNS).isdisjoint(info.columns)
    value = column("resp_raw", "raw_resp") if has_options else column("resp")
    values: dict[str, dict[str, str]] = {}
    options = agreed(translated("option_text"), item, value.str.removesuffix(".0"))
    for (name, code), label in options.items():
        values.setdefault(name, {})[code] = label
    wording = agreed(translated("item_text", "section_prompt"), item)
    return ItemText(wording.to_dict(), values, terms)


def _tidy(cells: pd.Series) -> pd.Series:
    text = cells.str.replace(r"\s+", " ", regex=True).str.strip()
    return text.mask(text.isin(["", "NA"]))
