"""Changing one key of a settings file, and leaving the rest as it was written."""

import codecs
import os
import re
import shutil
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from quarterdeck.config import words
from quarterdeck.config.load import MAX_BYTES, parse, read, refuse
from quarterdeck.config.settings import Section, Settings
from quarterdeck.config.shape import Key, Shape, shape_of
from quarterdeck.model.errors import Refused

MAX_DEPTH = 16


def change(file: str, schema: type[Section], name: str, typed: str | None) -> None:
    """With nothing typed the key is removed. A change that would be a mistake is refused."""
    import tomlkit  # slow to import, and only edits need it

    before, key = read(file, schema), _key(name)
    refuse((each for each in before.problems if not each.key), "Mend that in an editor first.")
    shapes = _shapes_along(key, shape_of(schema))
    try:
        is_new = typed is not None and key[0] not in tomllib.loads(before.text)
        document = tomlkit.parse(_uncommented(before.text, key) if is_new else before.text)
        if typed is not None:
            _put(document, key, shapes, _value(typed, shapes[-1]))
        elif not _remove(document, key):
            if shapes[-1]:
                return
            raise Refused("bad_setting", f"`{name}` is not a setting, and is not in {file}.")
        text = tomlkit.dumps(document)
    except (tomlkit.exceptions.TOMLKitError, ValueError) as error:
        raise Refused("bad_setting", f"Cannot change `{name}` in {file}: {error}.") from None
    if len(text.encode()) > MAX_BYTES:
        raise Refused("bad_setting", f"{file} would be larger than {MAX_BYTES >> 20} MiB.")
    after, own = parse(text, file, schema).problems, f"{words.dotted(key)}."
    # Removing an array's entry renumbers the mistakes of those after it.
    if typed is not None or len(after) > len(before.problems):
        for problem in after:
            if problem not in before.problems or own.startswith(f"{problem.key}."):
                raise Refused("bad_setting", f"Nothing was changed: {problem.cause}.")
    write_text(file, text)


def write_text(file: str, text: str) -> None:
    """All at once, through a link, and with the mode, mark and line ends that the file has."""
    path = Path(os.path.realpath(file))
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        old = path.read_bytes() if (exists := path.exists()) else b""
        if exists and not os.access(path, os.W_OK):
            raise Refused("cannot_write", f"Cannot write {file}: it is read-only.")
        encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
        with open(draft, "x", encoding=encoding, newline="\r\n" if b"\r\n" in old else "\n") as new:
            if exists:
                shutil.copymode(path, draft)
            new.write(text)
            new.flush()
            os.fsync(new.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise Refused("cannot_write", f"Cannot write {file}: {error.strerror}.") from None


def _uncommented(text: str, key: Key) -> str:
    """The template's line is the place: at the end, a header uncommented later would take it."""
    shape = shape_of(Settings).fields.get(key[0])
    if len(key) > 1 or not shape or shape.children:
        return text
    line = f"\n# {key[0]} = {words.written(shape.default) or '...'}\n"
    if re.search(r"""(?m)^\s*\[|'''|\"{3}""", text.partition(line)[0]):
        return text
    return text.replace(line, f"\n{key[0]} = 0\n", 1)


def _key(name: str) -> Key:
    key: list[str] = []
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        table = tomllib.loads(f"{name} = 0" if name.isprintable() and "=" not in name else "")
        while isinstance(table, dict) and table:
            [(part, table)] = table.items()
            key.append(part)
    if not 0 < len(key) <= MAX_DEPTH:
        examples = 'rounds, terminal.core, checks.1.timeout or projects."/srv/shop".rounds'
        raise Refused("bad_setting", f"{name[:80]!r} is not a key. Keys look like {examples}.")
    return tuple(key)


def _shapes_along(key: Key, root: Shape) -> list[Shape | None]:
    shapes: list[Shape | None] = [root]
    for part in key:
        shape = shapes[-1]
        shapes.append(shape and (shape.named or shape.listed or shape.fields.get(part)))
    return shapes[1:]


def _value(typed: str, shape: Shape | None) -> Any:
    """TOML where it is, but text needs no quotes."""
    try:
        [value] = tomllib.loads(f"value = {typed}").values()
    except (ValueError, RecursionError):
        return typed
    if shape and not _fits(value, shape) and _fits(typed, shape) and typed[:1] not in "[{\"'":
        return typed
    return value


def _fits(value: Any, shape: Shape) -> bool:
    try:
        msgspec.convert(value, shape.annotation)
    except msgspec.ValidationError:
        return False
    return True


def _put(holder: Any, key: Key, shapes: list[Shape | None], value: Any) -> None:
    part, place = key[0], _place(holder, key[0])
    if isinstance(holder, list) and place == len(holder):
        holder.append(_nested(key[1:], shapes, value))
    elif place is None:
        raise ValueError(f"the entries there are numbered, and the next is {len(holder) + 1}")
    elif len(key) > 1 and isinstance(inner := _get(holder, place), MutableMapping | list):
        _put(inner, key[1:], shapes[1:], value)
    else:
        holder[place if isinstance(holder, list) else part] = _nested(key[1:], shapes, value)


def _nested(rest: Key, shapes: list[Shape | None], value: Any) -> Any:
    """The value within the tables that do not exist yet."""
    if not rest:
        return value
    inner = _nested(rest[1:], shapes[1:], value)
    if not (shapes[0] and shapes[0].listed):
        return {rest[0]: inner}
    if rest[0] != "1":
        raise ValueError("the entries there are numbered, and the next is 1")
    return [inner]


def _remove(holder: Any, key: Key) -> bool:
    if not isinstance(holder, MutableMapping | list):
        return False
    if (place := _place(holder, key[0])) is None or (inner := _get(holder, place)) is None:
        return False
    if len(key) > 1:
        return _remove(inner, key[1:])
    del holder[place]  # type: ignore[arg-type]
    return True


def _place(holder: Any, part: str) -> int | str | None:
    if not isinstance(holder, list):
        return part
    return next((at for at in range(len(holder) + 1) if part == str(at + 1)), None)


def _get(holder: Any, place: int | str) -> Any:
    try:
        return holder[place]
    except LookupError:
        return None
