"""The arguments of a public function, checked against its annotations on the way in."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, partial, wraps
from itertools import chain
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from .errors import DataError, Unsuitable, listed
from .irt.fit import Fit
from .ledger import Ledger
from .responses import Responses

_LISTS = (list, tuple, Sequence, Iterable)
# A frame's labels may be numbers.
_WIDER: dict[Any, Any] = {float: Real, str: str | Real, bool: bool | np.bool_, object: Hashable}
_WORDS: dict[Any, str] = {
    bool: "True or False",
    int: "a whole number from 0 up",
    float: "a number",
    str: "a name",
    object: "a name",
    dict: "a dict",
    Mapping: "a dict",
    Callable: "a function",
    np.ndarray: "an array of numbers",
    pd.DataFrame: "a DataFrame",
    Responses: "a DataFrame or the result of load()",
}
# Any other function refuses a nominal table, and so will one that is added later.
_WITHOUT_SCORES = {
    *("only", "missingness", "screen", "option_shares", "fit", "suitable_models", "compare"),
    *("comparable_models", "comparable_rungs", "ladder", "information_criteria", "position"),
    *("probabilities", "information", "posteriors", "standard_errors", "warm_scores"),
    *("observed_curves", "fitted_curves"),
}
_hints = cache(partial(get_type_hints, include_extras=True))


class _Mismatch(Exception):
    """Holds the value, or the part of one, that does not fit."""


def checked(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, taking a DataFrame for Responses, and raising DataError for a wrong argument."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        try:
            given = signature.bind(*args, **keywords)
        except TypeError as error:
            names = ", ".join(signature.parameters)
            raise DataError(f"{function.__name__}({names}): {error}.") from None
        for name, value in given.arguments.items():
            hint = _hints(function).get(name, Any)
            if signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL:
                hint = Sequence[hint]  # type: ignore[valid-type]
            try:
                given.arguments[name] = _as(value, hint)
            except _Mismatch as mismatch:
                wrong = mismatch.args[0]
                got = _given(value) if wrong is value else f"one that holds {_given(wrong)}"
                message = f"{function.__name__}: {name} takes {_wanted(hint)}, not {got}."
                raise DataError(message) from None
            if function.__name__ not in _WITHOUT_SCORES:
                _check_scored(given.arguments[name])
        return function(*given.args, **given.kwargs)

    return call


def _check_scored(value: Any) -> None:
    """Of a table, or of the table behind a fit."""
    table = value.responses if isinstance(value, Fit) else value
    if isinstance(table, Responses) and table.kind == "nominal":
        raise Unsuitable(
            "This needs scores, and the table has options but no key. Give it a key, or fit the "
            "nominal model, which needs none."
        )


def check_methods(kind: Any) -> None:
    """Of Responses and Ledger only `only` is for users: the rest run in inner loops."""
    for name, method in list(vars(kind).items()):
        is_for_users = name == "only" if kind in (Responses, Ledger) else name[0] != "_"
        if inspect.isfunction(method) and is_for_users:
            setattr(kind, name, checked(method))


def _as(value: Any, hint: Any) -> Any:
    """The value as the annotation has it.

    An `int` is a count or a seed, an `object` is a label, and `Annotated` names a frame's columns.
    """
    if type(value) is hint is not int:
        return value
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        if str in parts and isinstance(value, Real) and set(parts) != {str, NoneType}:
            parts = tuple(part for part in parts if part is not str)  # that str is no label
        for part in sorted(parts, key=_converts):
            try:
                return _as(value, part)
            except _Mismatch as mismatch:
                value_or_part = mismatch.args[0]
        raise _Mismatch(value_or_part)
    if kind is Literal:
        if isinstance(value, str) and value.lower() in parts:
            return value.lower()
    elif kind is Annotated:
        if isinstance(value, pd.DataFrame) and set(parts[1:]) <= set(value.columns):
            return value
    elif kind in _LISTS:
        if isinstance(value, Iterable) and not isinstance(value, str | pd.DataFrame):
            values = [_as(part, parts[0]) for part in value]
            if kind is not tuple or ... in parts or len(values) == len(parts):
                return tuple(values) if kind is tuple or isinstance(value, tuple) else values
    elif kind in (dict, Mapping):
        if isinstance(value, Mapping):
            return {key: _as(part, parts[1]) for key, part in value.items()}
    elif kind is Responses and isinstance(value, pd.DataFrame):
        return Responses.from_frame(value)
    elif kind is int:
        if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0:
            return int(value)
    elif kind is np.ndarray and not isinstance(value, np.ndarray):
        return np.array(_as(value, Sequence[Sequence[float] | float]))
    elif kind is Any or isinstance(value, _WIDER.get(kind, kind)):
        return value
    raise _Mismatch(value)


def _converts(hint: Any) -> bool:
    """These are tried last in a union, so that a value that fits as it is stays as it is."""
    return (get_origin(hint) or hint) in (*_LISTS, np.ndarray, Responses)


def _wanted(hint: Any) -> str:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        each = (_wanted(part).split(" or ") for part in parts if part is not NoneType)
        return " or ".join(dict.fromkeys(chain.from_iterable(each)))
    if kind is Literal:
        return " or ".join(f'"{word}"' for word in parts)
    if kind is Annotated:
        return f"a DataFrame with the columns {listed(parts[1:])}"
    if kind is tuple and ... not in parts:
        return f"a tuple of {len(parts)}"
    if kind in _LISTS:
        return "a list of names" if parts[0] is str else "a list"
    return _WORDS.get(kind) or f"a {kind.__name__}"


def _given(value: object) -> str:
    is_plain = isinstance(value, str | Real | None)
    return f"{value!r:.60}" if is_plain else f"a value of type {type(value).__name__}"
