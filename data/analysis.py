"""The Analysis: every choice that changes a number. It is also the link and the cache key."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, get_args
from urllib.parse import parse_qsl, urlencode

from ..core import Choices
from ..core.comparison.rungs import rung_named
from ..core.comparison.settings import Block, Holdout, Predict, Preset
from ..core.errors import DataError, listed
from . import link_text, settings

LINK_FORMAT = "1"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,127}")
RELEASE = re.compile(r"(?:([A-Za-z0-9_]{1,64}):)?(v[0-9]{1,6}\.[0-9]{1,6})")  # shard and tag

_KINDS = {"preset": Preset, "holdout": Holdout, "predict": Predict, "block": Block}
WORDS = {name: get_args(kind) for name, kind in _KINDS.items()}
_RANGES = {"folds": (2, 20), "points": (11, 401), "seed": (0, 2**32 - 1)}
_LISTS = ("items", "drop", "reverse", "missing", "facets")
_SETS = ("key", "where", "ends", "scales")
CHOICES = tuple(f.name for f in fields(Choices))


@dataclass(frozen=True)
class Analysis:
    """A table, what is done to it, and the model settings. None or empty means the default.

    `version` is "example", "latest", or a release of the IRW such as "irw_nominal:v5.0", whose
    shard may be left out. Left empty, it means the example of that name if there is one, and
    otherwise the latest release.
    """

    table: str
    version: str = ""
    choices: Choices = field(default_factory=Choices)
    models: tuple[str, ...] = ()
    preset: Preset | None = None
    draws: int | None = None
    folds: int | None = None
    holdout: Holdout | None = None
    predict: Predict | None = None
    block: Block | None = None
    points: int | None = None
    group_by: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_table(self.table, self.version)
        given: Any = self.models  # a script may write them as a link does
        if isinstance(given, str) or not isinstance(given, Iterable):
            given = str(given or "").replace(",", " ").split()
        tidy: dict[str, Any] = {"models": tuple(dict.fromkeys(rung_named(m).name for m in given))}
        for name, words in WORDS.items():
            if (value := getattr(self, name)) is not None and str(value) not in words:
                raise DataError(f"{name} must be {' or '.join(words)}, not {listed([value])}.")
        for name, (low, high) in (_RANGES | {"draws": (1, settings.current().max_draws)}).items():
            if (value := getattr(self, name)) is None:
                continue
            if not (re.fullmatch("[0-9]{1,12}", str(value)) and low <= int(value) <= high):
                raise DataError(
                    f"{name} must be a whole number from {low} to {high:,}, not {listed([value])}."
                )
            tidy[name] = int(value)
        tidy["group_by"] = None if self.group_by is None else str(self.group_by)
        vars(self).update(tidy)

    @classmethod
    def named(cls, ref: str) -> "Analysis":
        """The default analysis of NAME or NAME@VERSION."""
        name, _, version = ref.partition("@")
        return cls(name, version)

    def choose(self, **choices: Any) -> "Analysis":
        """The same analysis with some of its `Choices` changed."""
        return replace(self, choices=self.choices.changed(**choices))

    @property
    def data(self) -> "Analysis":
        """Only what decides the responses, as a cache key for work that no model setting alters."""
        return Analysis(self.table, self.version, self.choices)

    @property
    def model_settings(self) -> dict[str, Any]:
        """The keywords for `core.compare`: the settings that were given, and the seed."""
        values = {name: getattr(self, name) for name in MODEL_SETTINGS}
        return {name: value for name, value in values.items() if value not in (None, ())}

    def to_query(self) -> dict[str, str]:
        """The link's parameters: the table, whatever differs from the default, and the format."""
        values, defaults = self._flat(), Analysis(self.table)._flat()
        changed = {k: _write(k, value) for k, value in values.items() if value != defaults[k]}
        shard, tag = split_release(self.version)
        release = {"version": tag, "shard": shard} if shard else {}
        return {"table": self.table, **release, **(changed | release), "v": LINK_FORMAT}

    @property
    def link(self) -> str:
        """`to_query()` as the text that follows the "?" of an address."""
        return urlencode(self.to_query(), safe=",:/*")

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> "Analysis":
        """Read a link's parameters. Those not in PARAMETERS are the page's, and are ignored."""
        if query.get("v", LINK_FORMAT) != LINK_FORMAT:
            raise DataError("This link was made by another version of ItemLens.")
        if not query.get("table"):
            raise DataError("This link names no table.")
        values = {key: _read(key, query[key]) for key in PARAMETERS[:-1] if key in query}
        if (shard := values.pop("shard", "")) and RELEASE.fullmatch(values.get("version", "")):
            values["version"] = f"{shard}:{values['version']}"
        choices = Choices(**{key: values.pop(key) for key in CHOICES if key in values})
        return cls(**values, choices=choices)

    def _flat(self) -> dict[str, Any]:
        values = vars(self) | vars(self.choices)
        return {key: values[key] for key in PARAMETERS[1:-2]}


MODEL_SETTINGS = tuple(f.name for f in fields(Analysis)[3:])
PARAMETERS = ("table", "version", *CHOICES, *MODEL_SETTINGS, "shard", "v")


def query_of(link: str) -> dict[str, str]:
    """The parameters of an address, or of the text that follows its "?"."""
    query = link.strip().rpartition("?")[2].partition("#")[0]
    return dict(parse_qsl(query, keep_blank_values=True))


def check_table(name: str, version: str) -> None:
    """Refuse what cannot be a table's name or version, before it reaches a path or an address."""
    if not NAME.fullmatch(name):
        raise DataError(f'"{name[:80]}" is not the name of a table.')
    if version not in ("", "example", "latest") and not RELEASE.fullmatch(version):
        raise DataError(f'A version is "example", "latest" or like "v75.0", not "{version[:80]}".')


def split_release(version: str) -> tuple[str, str]:
    """A release's shard and tag. Either is empty if the version does not say."""
    found = RELEASE.fullmatch(version)
    return (found[1] or "", found[2]) if found else ("", "")


def is_release(version: str, asked: str) -> bool:
    """Whether `version` is the release asked for, with its shard or without."""
    return asked in (version, split_release(version)[1])


def tag_order(version: str) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", split_release(version)[1])]


def _write(key: str, value: Any) -> str:
    if key in _SETS and value != "one":
        return link_text.write_sets(value)
    if isinstance(value, tuple):
        return link_text.write_labels(value)
    return str(value)


def _read(key: str, text: str) -> Any:
    if len(text) > link_text.LONGEST:
        raise DataError(f"The link's {key} is too long.")
    if key in _SETS and (key, text) != ("scales", "one"):
        return link_text.read_sets(key, text)
    if key in (*_LISTS, "models"):
        return link_text.read_labels(key, text)
    return text[:80] if key == "blanks" else text
