"""ItemLens as a library: `from itemlens import core, load, page, report`.

The wheel installs this file as `itemlens/__init__.py`. In a checkout it is the package too.
"""

import os
from collections.abc import Collection
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakKeyDictionary

import pandas as pd

__path__ = [str(Path(__file__).parent)]

from itemlens import core

if TYPE_CHECKING:
    from itemlens.data.analysis import Analysis
    from itemlens.views.notebook import Html, Page
    from itemlens.views.view import Subject

__all__ = ["core", "load", "page", "report"]

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_READING = ("sheet", "roles", *(choice.name for choice in fields(core.Choices)))
_origins: "WeakKeyDictionary[core.Responses, Analysis]" = WeakKeyDictionary()


def load(source: Source, **choices: Any) -> core.Responses:
    """The responses of an example, a table of the IRW, a link from the app, a file or a DataFrame.

    A DataFrame is long if it has the columns `id` and `item`, and otherwise wide. The keywords are
    the fields of `core.Choices`, and override those of a link. Except for a DataFrame, `key` may
    also be text as the command's --key takes it, and `sheet` and `roles` say how to read a file.
    """
    if isinstance(source, pd.DataFrame):
        return core.Responses.from_frame(source, **choices)
    from itemlens.data import tables

    analysis = _analysis(source, **choices)
    _origins[responses := tables.load(analysis)] = analysis
    return responses


def page(name: str, source: Source | core.Responses | None = None, **options: Any) -> "Page":
    """A page of the app, with its `.answer`, its Altair `.charts` and its `.tables`.

    The keywords are those of the page's link, such as `tab`, and those of `load`.
    """
    from itemlens.views import notebook

    subject = None if source is None else _subject(source, options)
    return notebook.page(str(name).lower(), subject, options)


def report(
    source: Source | core.Responses,
    path: str | os.PathLike[str] | None = None,
    *,
    chapters: Collection[str] | str = (),
    with_ids: bool = False,
    **settings: Any,
) -> "Html":
    """The HTML report, also written to `path`. The keywords are `load`'s and `compare`'s."""
    from itemlens.commands import outputs
    from itemlens.views import notebook, report

    subject = _subject(source, settings)
    core.Choices().changed(**settings)  # refuses what is left
    if not isinstance(path, str | os.PathLike | None):
        raise core.DataError(f"path takes a file's name; this is of type {type(path).__name__}.")
    if path:
        outputs.check(Path(path), ".html", ".htm")
    several = chapters if pd.api.types.is_list_like(chapters) else [chapters] if chapters else []
    html = report.report(subject, only=list(map(str, several)), with_ids=with_ids)
    if path:
        outputs.write(Path(path), html)
    return notebook.Html(html)


def _analysis(source: Any, **choices: Any) -> "Analysis":
    from itemlens.data import sources

    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise core.DataError(f"Give a name, link, path or DataFrame; this is of type {kind}.")
    return sources.resolve(os.fspath(source), **choices)


def _subject(source: Source | core.Responses, keywords: dict[str, Any]) -> "Analysis | Subject":
    """Takes out of `keywords` those that belong to the Analysis."""
    from itemlens.data import sources
    from itemlens.data.analysis import MODEL_SETTINGS, Analysis
    from itemlens.data.store import TableInfo
    from itemlens.views.view import Subject

    settings = {name: keywords.pop(name) for name in MODEL_SETTINGS if name in keywords}
    choices = {name: keywords.pop(name) for name in _READING if name in keywords}
    if isinstance(source, pd.DataFrame):
        source, choices = load(source, **choices), {}
    if not isinstance(source, core.Responses):
        analysis = _analysis(source, **choices)
    elif source in _origins:
        analysis = sources.resolve(_origins[source], **choices)
    elif choices:
        raise core.DataError(f"These responses are already prepared. Give {min(choices)} to load.")
    else:
        info = TableInfo("responses", "file", "Your responses")
        return Subject(Analysis(info.name, **settings), info, source, stored=False)
    return replace(analysis, **settings)
