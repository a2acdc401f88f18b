"""Putting a project's values over the user's, and telling where each value comes from."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from quarterdeck.config import words
from quarterdeck.config.reference import is_projects_own
from quarterdeck.config.settings import ProjectSettings, Settings
from quarterdeck.config.shape import ANY_NAME, Key, Shape, shape_of
from quarterdeck.config.sieve import Table
from quarterdeck.model.settings import Scope, Setting, Source


class Layer(NamedTuple):
    source: Source
    file: str | None
    values: Table


def merged(layers: Sequence[Layer]) -> Table:
    """Later layers win. Tables merge key by key; a list is replaced whole."""
    values: Table = {}
    for layer in layers:
        values = _over(values, layer.values)
    return values


def overlaid(settings: Settings, project: Table) -> Settings:
    shapes = shape_of(Settings).fields
    changes = {
        name: msgspec.convert(
            _over(msgspec.to_builtins(getattr(settings, name)), value), shapes[name].annotation
        )
        for name, value in project.items()
        if name in shapes
    }
    return replace(settings, **changes) if changes else settings


def listed(layers: Sequence[Layer]) -> Iterator[Setting]:
    """Every setting with its value. `projects` shows as the layer that it is."""
    shapes = shape_of(Settings).fields | {
        name: shape
        for name, shape in shape_of(ProjectSettings).fields.items()
        if is_projects_own((name,))
    }
    for name, shape in sorted(shapes.items(), key=lambda item: _order(*item)):
        if name != "projects":
            yield from _listed((name,), shape, _within(layers, name))


def _order(name: str, shape: Shape) -> int:
    return 1 if is_projects_own((name,)) else 2 * bool(shape.children)


def _listed(
    key: Key, shape: Shape, layers: Sequence[Layer], entry: bool = False, pattern: bool = False
) -> Iterator[Setting]:
    """Of an entry that the user named, only what it sets is listed."""
    value: Any = layers[-1].values if layers else None
    if shape.fields and isinstance(value, dict | None):
        for name, field in shape.fields.items():
            if (within := _within(layers, name)) or not entry:
                yield from _listed((*key, name), field, within, entry, pattern)
    elif shape.named:
        for name in merged(layers):
            yield from _listed((*key, name), shape.named, _within(layers, name), True)
        yield from _listed((*key, ANY_NAME), shape.named, (), pattern=True)
    elif shape.listed:
        if not value:
            yield _setting(key, shape, layers, pattern)
        for number, each in enumerate(value or (), 1):
            own = [layers[-1]._replace(values=each)]
            yield from _listed((*key, str(number)), shape.listed, own)
        needed = {name: each for name, each in shape.listed.fields.items() if each.required}
        following = dataclasses.replace(shape.listed, fields=needed if len(needed) == 1 else {})
        yield from _listed((*key, str(len(value or ()) + 1)), following, (), pattern=True)
    else:
        yield _setting(key, shape, layers, pattern)


def _setting(key: Key, shape: Shape, layers: Sequence[Layer], pattern: bool) -> Setting:
    source, file, value = layers[-1] if layers else Layer("default", None, shape.default)
    scopes: tuple[Scope, ...] = ("global", "project") if shape.per_project else ("global",)
    return Setting(
        words.dotted(key),
        msgspec.to_builtins(value),
        words.written(value),
        source,
        file,
        shape.help,
        words.takes(shape.annotation),
        words.written(shape.default),
        ("project",) if is_projects_own(key) else scopes,
        words.dotted(key[:-1] if shape.required else key),
        pattern,
    )


def _within(layers: Sequence[Layer], name: str) -> list[Layer]:
    return [each._replace(values=each.values[name]) for each in layers if name in each.values]


def _over(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {name: _over(under.get(name), value) for name, value in over.items()}
