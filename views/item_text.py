"""An item's wording and its values' labels, put into any table, chart or picker that names it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from json import dumps
from typing import Any

import pandas as pd

from .. import core
from ..core.prepare.columns import label_text
from ..data.store import ItemText
from .text import shorten

# The column that is added after each of these, and its heading.
HEADINGS = {
    **dict.fromkeys(("item_wording", "item_a_wording"), "Wording"),
    **dict.fromkeys(("other_wording", "item_b_wording"), "Its wording"),
    **{f"{name}_wording": "Label" for name in ("option", "resp", "category")},
}
_PARTS = ("layer", "concat", "hconcat", "vconcat")
ITEMS = ("item", "other", "item_a", "item_b")  # the columns that name an item


@dataclass(frozen=True)
class Wording:
    """A table's text as its responses now stand. `item` is the one that a view is about, if any."""

    text: ItemText = field(default_factory=ItemText)
    options: bool = False  # the labels are of options, not of scores
    kind: str = ""
    item: str | None = None

    def of(self, item: object) -> str:
        return self.text.items.get(label_text(item), "")

    def added(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with a column of wording after each column that has any."""
        for name in (*self._named(frame), *self._labelled(frame)) if self.text else ():
            if list(frame).count(name) == 1 and (words := self._words(frame, name)).ne("").any():
                frame = frame.copy(deep=False)
                frame.insert(frame.columns.get_loc(name) + 1, f"{name}_wording", words.array)
        return frame

    def extend(self, spec: dict[str, Any], frames: dict[str, pd.DataFrame]) -> None:
        """Put it into a chart's frames, into the tooltips that name an item, and into legends."""
        frames |= {name: self.added(frame) for name, frame in frames.items()}
        for encoding, frame in encodings(spec, frames.get):
            tips = encoding.get("tooltip", [])
            encoding["tooltip"] = list(_tooltips(tips if isinstance(tips, list) else [tips], frame))
            if not encoding["tooltip"]:
                del encoding["tooltip"]
            colour = encoding.get("color", {})
            name = colour.get("field", "") if colour.get("legend", {}) is not None else ""
            if self.item is not None and name not in ITEMS and f"{name}_wording" in frame:
                pairs = frame[[name, f"{name}_wording"]].drop_duplicates().to_numpy()
                names = {label_text(v): f"{v}: {shorten(words, 40)}" for v, words in pairs if words}
                self._name_legend(spec, frames.get, name, names)

    def _name_legend(self, spec: Any, frame_named: Any, name: str, names: dict[str, str]) -> None:
        """In every layer, since Vega-Lite merges only legends that agree."""
        labels = f"indexof({dumps(list(names))}, '' + datum.value)"
        legend = {
            "labelExpr": f"{labels} < 0 ? datum.label : {dumps(list(names.values()))}[{labels}]",
            "labelLimit": 200,
        }
        for encoding, _ in encodings(spec, frame_named):
            colour = encoding.get("color", {})
            if colour.get("field") == name and (own := colour.get("legend", {})) is not None:
                colour["legend"] = own | legend

    def _named(self, frame: pd.DataFrame) -> tuple[str, ...]:
        """The view has given the wording of the one item that it is about."""
        is_about_one = self.item and "item" in frame and set(map(str, frame["item"])) == {self.item}
        return () if is_about_one else ITEMS

    def _labelled(self, frame: pd.DataFrame) -> tuple[str, ...]:
        if not self.options:
            return "resp", "category"
        # Right-or-wrong scores have two categories, so more are a model's options.
        several = "category" in frame and frame["category"].nunique() > 2
        are_options = self.kind == "nominal" or (self.kind == "binary" and several)
        return ("option", "category") if are_options else ("option",)

    def _words(self, frame: pd.DataFrame, name: str) -> pd.Series:
        if name in ITEMS:
            words = list(map(self.of, frame[name]))
        else:
            items = frame["item"] if "item" in frame else [self.item] * len(frame)
            labels = (self.text.values.get(label_text(item), {}) for item in items)
            values = (label_text(value).removesuffix(" (key)") for value in frame[name])
            words = [own.get(value, "") for own, value in zip(labels, values, strict=True)]
        return pd.Series(words, dtype="category")


def for_responses(text: ItemText, r: core.Responses) -> Wording:
    """Only the items analysed. A reversed item's scores no longer mean what their labels say."""
    items, options = dict.fromkeys(map(label_text, r.items)), r.option is not None
    wording = {item: text.items[item] for item in items if item in text.items}
    kept = (item for item in items if item in text.values and (options or item not in r.reversed))
    own = ItemText(wording, {item: text.values[item] for item in kept}, text.terms)
    return Wording(own, options, r.kind)


def encodings(
    spec: Any, frame_named: Callable[[str], pd.DataFrame | None], frame: Any = None
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Every encoding in a specification, with the frame that it draws."""
    if (own := frame_named(spec.get("data", {}).get("name"))) is not None:
        frame = own
    if "encoding" in spec and frame is not None:
        yield spec["encoding"], frame
    parts = [part for key in _PARTS for part in spec.get(key, ())]
    for part in filter(None, [*parts, spec.get("spec")]):
        yield from encodings(part, frame_named, frame)


def _tooltips(tips: Iterable[dict[str, Any]], frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for tip in tips:
        yield tip
        if (name := f"{tip.get('field')}_wording") in frame:
            yield {"field": name, "type": "nominal", "title": HEADINGS[name].lower()}
