"""Keys, values and types as people read them."""

import re
from decimal import Decimal
from enum import Enum
from typing import Any

import msgspec
from msgspec import inspect as kinds

from quarterdeck.config.shape import Key

_SHORT = 24  # longer text is not repeated in a message: it may be a key in the wrong place
_NO_REAL_LIMIT = 1 << 32


def dotted(key: Key) -> str:
    return ".".join(name if re.fullmatch(r"[\w-]+", name, re.A) else written(name) for name in key)


def written(value: Any) -> str:
    """As TOML, on one line. No value gives no text."""
    match value := msgspec.to_builtins(value):
        case None:
            return ""
        case dict():
            pairs = (f"{dotted((k,))} = {written(v)}" for k, v in value.items() if v is not None)
            return f"{{{', '.join(pairs)}}}"
        case list() | tuple():
            return f"[{', '.join(map(written, value))}]"
        case float():
            return repr(value).removesuffix(".0")
    return msgspec.json.encode(value).decode().replace("\x7f", "\\u007f")


def takes(annotation: Any) -> str:
    return _described(kinds.type_info(annotation))


def found(value: object) -> str:
    match value:
        case str():
            return f"the text {written(value)}" if len(value) <= _SHORT else "that text"
        case float():
            return repr(value)
        case int():
            return written(value) if abs(value) < 10**_SHORT else "so large a number"
        case list():
            return "that list" if value else "an empty list"
        case dict():
            return "a table"
    return "a date or a time"


def listing(words: list[str], last: str = "or") -> str:
    return f" {last} ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _described(kind: kinds.Type, many: bool = False) -> str:
    def noun(name: str) -> str:
        return f"{name}s" if many else f"a {name}"

    match kind:
        case kinds.Metadata():
            return _title(kind) or _described(kind.type, many)
        case kinds.UnionType():
            real = (each for each in kind.types if not isinstance(each, kinds.NoneType))
            return " or ".join(_described(each, many) for each in real)
        case kinds.BoolType():
            return "true or false"
        case kinds.IntType():
            return noun("whole number") + _range(kind)
        case kinds.FloatType():
            return noun("number") + _range(kind)
        case kinds.DecimalType():
            return noun("number")
        case kinds.StrType():
            limit = f" of at most {kind.max_length:,} characters" if kind.max_length else ""
            form = f" that matches {kind.pattern}" if kind.pattern else ""
            return (
                ("non-empty " if kind.min_length else "")
                + ("texts" if many else "text")
                + (limit + form)
            )
        case kinds.LiteralType():
            return listing([written(value) for value in kind.values])
        case kinds.EnumType():
            members: list[Enum] = list(kind.cls)
            return listing([written(member.value) for member in members])
        case kinds.CollectionType():
            most = f"at most {kind.max_length:,} " if kind.max_length else ""
            name = "non-empty list" if kind.min_length else "list"
            if isinstance(item := kind.item_type, kinds.Metadata) and _title(item):
                return f"{noun(name)} of {most}texts (each {_title(item)})"
            return f"{noun(name)} of {most}{_described(item, True)}"
        case kinds.TupleType():
            return f"{noun('list')} of {listing(list(map(_described, kind.item_types)), 'and')}"
        case kinds.StructType() | kinds.DictType():
            return noun("table")
    return noun("value")


def _title(kind: kinds.Metadata) -> str:
    return str((kind.extra_json_schema or {}).get("title", ""))


def _range(kind: kinds.IntType | kinds.FloatType) -> str:
    most = kind.le if kind.le is not None and kind.le < _NO_REAL_LIMIT else None
    if kind.ge is not None and most is not None:
        return f" from {_number(kind.ge)} to {_number(most)}"
    limits = (("from", kind.ge), ("above", kind.gt), ("up to", most), ("below", kind.lt))
    said = (f" {word} {_number(limit)}" for word, limit in limits if limit is not None)
    return " and".join(said)


def _number(limit: float) -> str:
    return f"{Decimal(str(limit)).normalize():,f}"
