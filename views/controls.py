"""Controls: each reads its value from the view's options, and adds the block that can change it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from ..core.errors import DataError, listed
from .blocks import Block, Choice

T = TypeVar("T")
N = TypeVar("N", int, float)


class Controls:
    """The values on offer are given as they are, or as a mapping from value to label."""

    options: Mapping[str, Sequence[str]]

    def add(self, *blocks: Block) -> None:
        raise NotImplementedError

    def worded(self, label: str, labels: dict[T, str], picked: T | None = None) -> dict[T, str]:
        """A list's labels as they are shown. `picked` is the one that was chosen from it."""
        return labels

    def unavailable(self, name: str, asked: str, outcome: str, kept: Sequence[str] = ()) -> None:
        """Deal with an option that names no value on offer. `kept` are its values that do."""
        raise DataError(f"{name} cannot be “{asked[:80]}” here.")

    def select(
        self, label: str, values: Iterable[T], name: str, default: T | None = None, **style: Any
    ) -> T:
        """One of a list. The default is the first."""
        return self._one_of("select", label, values, name, default, style)

    def buttons(
        self, label: str, values: Iterable[T], name: str, default: T | None = None, **style: Any
    ) -> T:
        """One of a few."""
        return self._one_of("buttons", label, values, name, default, style)

    def open_tab(self, labels: Mapping[str, str], name: str = "tab") -> str:
        """A row of tabs. Add only the open one's content, below."""
        return self._one_of("tabs", "", labels, name, None, {})

    def several(
        self, label: str, values: Iterable[T], name: str, default: Sequence[T] = (), **style: Any
    ) -> list[T]:
        labels, chosen = _labels(values), list(default)
        if name in self.options:
            known = {str(value): value for value in labels}
            asked = list(dict.fromkeys(filter(None, self.options[name])))
            chosen = [known[text] for text in asked if text in known][: style.get("max_selections")]
            if left := set(asked).difference(map(str, chosen)):
                outcome = "Showing the rest." if chosen else "Showing the default instead."
                self.unavailable(name, listed(sorted(left)), outcome, [*map(str, chosen)])
                chosen = chosen or list(default)
        labels = self.worded(label, labels)
        self.add(Choice("several", label, name, chosen, list(default), labels, style=style))
        return chosen

    def slider(self, label: str, low: N, high: N, name: str, default: N, **style: Any) -> N:
        return self._within("slider", label, low, high, name, default, style)

    def number(self, label: str, low: N, high: N, name: str, default: N, **style: Any) -> N:
        return self._within("number", label, low, high, name, default, style)

    def toggle(self, label: str, name: str, default: bool = False, **style: Any) -> bool:
        value = self.read(name, {"1": True, "0": False}.__getitem__, default)
        self.add(Choice("toggle", label, name, value, default, style=style))
        return value

    def field(self, label: str, name: str, **style: Any) -> str:
        value = self.read(name, str, "")
        self.add(Choice("field", label, name, value, "", style=style))
        return value

    def _one_of(
        self, kind: Any, label: str, values: Iterable[T], name: str, default: T | None, style: Any
    ) -> T:
        labels = _labels(values)
        start = next(iter(labels)) if default is None else default
        value = self.read(name, {str(v): v for v in labels}.__getitem__, start, labels[start])
        # Even the default goes into the link, since it can change with the data: the hardest item.
        unwritten = start if kind == "tabs" else None
        labels = self.worded(label, labels, value) if kind == "select" else labels
        self.add(Choice(kind, label, name, value, unwritten, labels, style=style))
        return value

    def _within(
        self, kind: Any, label: str, low: N, high: N, name: str, default: N, style: Any
    ) -> N:
        def parse(text: str) -> N:
            if not low <= (value := type(default)(text)) <= high:
                raise ValueError(text)
            return value

        shown = f"{default:,} (it can be from {low:,} to {high:,})"
        value = self.read(name, parse, default, shown)
        self.add(Choice(kind, label, name, value, default, limits=(low, high), style=style))
        return value

    def read(
        self, name: str, parse: Callable[[str], T], default: T, shown: str = "the default"
    ) -> T:
        """An option's value. `shown` names the default, if the link's value will not do."""
        for text in self.options.get(name, ())[-1:]:
            try:
                return parse(text)
            except (KeyError, ValueError):
                self.unavailable(name, text, f"Showing {shown} instead.")
        return default


def spell(value: Any) -> list[str]:
    """A control's value as the link holds it."""
    if isinstance(value, list | tuple):
        return [str(part) for part in value] or [""]
    if isinstance(value, bool):
        return [str(int(value))]
    return [str(round(value, 10) if isinstance(value, float) else value)]


def _labels(values: Iterable[T]) -> dict[T, str]:
    return dict(values) if isinstance(values, Mapping) else {v: str(v) for v in values}
