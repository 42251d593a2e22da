"""Frozen dataclasses to plain data and back, checked against their type annotations.

Recipes (TOML) and saved models (JSON and arrays) both go through here. An abstract class stands
for any of its subclasses, told apart by their `kind`.
"""

from collections.abc import Iterator
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from utterkin.foundations.errors import UsageError

Value = TypeVar("Value")


@dataclass(frozen=True)
class Between:
    """The range of a number, both ends included: `Annotated[int, Between(1, 8)]`."""

    low: float
    high: float


def to_plain(value: Any) -> Any:
    """Dictionaries, lists, scalars and arrays. Fields that are None by default are left out."""
    if is_dataclass(value):
        plain = {"kind": value.kind} if hasattr(value, "kind") else {}
        for field in fields(value):
            content = getattr(value, field.name)
            if content is not None or field.default is not None:
                plain[field.name] = to_plain(content)
        return plain
    if isinstance(value, tuple | list):
        return [to_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def from_plain(cls: type[Value], plain: Any, where: str) -> Value:
    """The inverse of `to_plain`. A wrong key or value is named, with what is allowed."""
    value: Value = _build(cls, plain, where)
    return value


def _build(hint: Any, plain: Any, where: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)

    def expect(condition: bool, allowed: str) -> None:
        if not condition:
            raise UsageError(f"{where} must be {allowed}, not {plain!r:.60}.")

    if origin is Annotated:
        number, span = _build(arguments[0], plain, where), arguments[1]
        expect(span.low <= number <= span.high, f"from {span.low:g} to {span.high:g}")
        return number
    if origin in (Union, UnionType):
        (only,) = (argument for argument in arguments if argument is not NoneType)
        return None if plain is None else _build(only, plain, where)
    if origin is Literal:
        expect(isinstance(plain, str) and plain in arguments, f"one of {', '.join(arguments)}")
        return plain
    if origin is tuple:
        expect(isinstance(plain, list), "a list")
        return tuple(_build(arguments[0], item, f"{where}[{i}]") for i, item in enumerate(plain))
    if hint is float:
        expect(type(plain) in (int, float) and abs(plain) < 1e300, "a number")
        return float(plain)
    if hint in _SCALARS:
        expect(type(plain) is hint, _SCALARS[hint])
        return plain
    if not (isinstance(hint, type) and is_dataclass(hint)):
        expect(isinstance(plain, np.ndarray), "an array")
        return plain
    expect(isinstance(plain, dict), "a table of settings")
    return _build_dataclass(hint, dict(plain), where)


_SCALARS = {bool: "true or false", int: "a whole number", str: "text"}


def _build_dataclass(cls: Any, plain: dict[str, Any], where: str) -> Any:
    if kinds := {each.kind: each for each in _family(cls) if "kind" in vars(each)}:
        if (kind := plain.pop("kind", None)) is None:
            raise UsageError(f"{where} lacks the key 'kind', which is one of {', '.join(kinds)}.")
        if not isinstance(kind, str) or kind not in kinds:
            raise UsageError(f"{where}.kind must be one of {', '.join(kinds)}, not {kind!r:.60}.")
        cls = kinds[kind]
    known = {field.name: field for field in fields(cls)}
    for key in plain.keys() - known.keys():
        raise UsageError(
            f"{where} has no key {key!r:.60}. It allows: {', '.join(known) or 'none'}."
        )
    for name, field in known.items():
        if name not in plain and field.default is MISSING and field.default_factory is MISSING:
            raise UsageError(f"{where} lacks the key {name!r}.")
    hints = _hints(cls)
    return cls(**{key: _build(hints[key], item, f"{where}.{key}") for key, item in plain.items()})


def _family(cls: Any) -> Iterator[Any]:
    yield cls
    for child in cls.__subclasses__():
        yield from _family(child)


@cache
def _hints(cls: type) -> dict[str, Any]:
    return get_type_hints(cls, include_extras=True)
