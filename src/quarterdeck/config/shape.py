"""The declarations as a tree, which the reader, the editor and every listing walk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec
from msgspec import Meta
from msgspec.structs import FieldInfo

from quarterdeck.config.settings import ProjectSettings, Section, Settings

Key = tuple[str, ...]  # an entry of an array of tables goes by its number, from 1
ANY_NAME, ANY_NUMBER = "NAME", "N"


@dataclass(frozen=True)
class Shape:
    """What one key may hold. With no `fields`, `named` or `listed`, it is a plain value."""

    annotation: Any
    help: str = ""
    default: Any = None
    required: bool = False
    critical: bool = False
    per_project: bool = False
    global_only: bool = False  # in a project's table, where it is known only to be reported
    check: Callable[[Any], object] | None = None
    fields: dict[str, "Shape"] = field(default_factory=dict)
    named: "Shape | None" = None  # the entries of a table whose keys the user chooses
    listed: "Shape | None" = None  # the entries of an array of tables

    @property
    def children(self) -> dict[str, "Shape"]:
        if self.named:
            return {ANY_NAME: self.named}
        return {ANY_NUMBER: self.listed} if self.listed else self.fields

    @property
    def guards(self) -> bool:
        """Something critical lies here or below."""
        return any(shape.critical for _, shape in self.walk())

    def walk(self, key: Key = ()) -> Iterator[tuple[Key, "Shape"]]:
        yield key, self
        for name, child in self.children.items():
            yield from child.walk((*key, name))


@cache
def shape_of(schema: type[Section]) -> Shape:
    return _shape(schema, False, False)


def _shape(annotation: Any, critical: bool, per_project: bool) -> Shape:
    members, metas = _unpacked(annotation)
    marks = {name: mark for meta in metas for name, mark in (meta.extra or {}).items()}
    critical, per_project = critical or "critical" in marks, per_project or "per_project" in marks
    shape = Shape(
        annotation,
        next((meta.description for meta in reversed(metas) if meta.description), ""),
        critical=critical,
        per_project=per_project,
        check=marks.get("check"),
    )
    for member in members:
        origin, arguments = get_origin(member), get_args(member)
        if origin is dict:
            return replace(shape, named=_shape(arguments[1], critical, per_project))
        if origin in (tuple, list) and (item := _shape(arguments[0], critical, per_project)).fields:
            return replace(shape, listed=item)
        if origin is None and isinstance(member, type) and issubclass(member, msgspec.Struct):
            declared = msgspec.structs.fields(member)
            fields = {each.encode_name: _field(each, critical, per_project) for each in declared}
            inherited = _from_settings() if member is ProjectSettings else {}
            return replace(shape, fields=inherited | fields)
    return shape


def _field(declared: FieldInfo, critical: bool = False, per_project: bool = False) -> Shape:
    default = None if declared.default is msgspec.NODEFAULT else declared.default
    if declared.default_factory is not msgspec.NODEFAULT:
        default = declared.default_factory()
    shape = _shape(declared.type, critical, per_project)
    return replace(shape, default=default, required=declared.required)


def _from_settings() -> dict[str, Shape]:
    declared = (each for each in msgspec.structs.fields(Settings) if each.name != "projects")
    shapes = {each.encode_name: _in_project(_field(each)) for each in declared}
    return shapes | {"projects": Shape(Any, global_only=True)}


def _in_project(shape: Shape) -> Shape:
    return replace(
        shape,
        global_only=not any(each.per_project for _, each in shape.walk()),
        fields={name: _in_project(each) for name, each in shape.fields.items()},
        named=shape.named and _in_project(shape.named),
        listed=shape.listed and _in_project(shape.listed),
    )


def _unpacked(annotation: Any) -> tuple[list[Any], list[Meta]]:
    """The types of a union, and every Meta on it or on them."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        members, metas = _unpacked(arguments[0])
        return members, [*metas, *(each for each in arguments[1:] if isinstance(each, Meta))]
    if origin in (Union, UnionType):
        parts = [_unpacked(each) for each in arguments]
        return [m for members, _ in parts for m in members], [m for _, ms in parts for m in ms]
    return [annotation], []
