"""Reading tianshu-mcp's acceptance file as a project's settings."""

import json
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import json5
import msgspec
from msgspec import Meta, Struct

from quarterdeck.config.settings import Argv, CheckSettings, ProjectSettings
from quarterdeck.model.errors import Refused
from quarterdeck.model.text import one_line

ACCEPTANCE_FILE = ".tianshu-mcp/acceptance.json"
MAX_BYTES = 64 * 1024  # json5 reads slowly

_WORD = re.compile(r""""([^"]*)"|'([^']*)'|(\S+)""")


class _Check(Struct, rename="camel"):
    cmd: Annotated[str, Meta(pattern=r"\S")] | Argv
    name: str | None = None
    timeout_ms: Annotated[float, Meta(ge=1, le=7 * 86_400_000)] = 300_000
    optional: bool = False


class _File(Struct, rename="camel"):
    checks: tuple[_Check, ...] | None = None
    require_changes: bool | None = None
    verify_concurrency: float | None = None


def read_acceptance(folder: str) -> ProjectSettings | None:
    path = Path(folder, ACCEPTANCE_FILE)
    try:
        if not path.exists():
            return None
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it must be a regular file of at most {MAX_BYTES >> 10} KiB")
        document = _parse(path.read_text(encoding="utf-8-sig"))
        file = msgspec.convert(document, _File)
        _refuse_misspelt(document, _File)
        for check in document.get("checks") or ():
            _refuse_misspelt(check, _Check)
        return _settings(file)
    except UnicodeError:
        problem = "it is not UTF-8 text; save it as UTF-8"
    except RecursionError:
        problem = "it is nested too deeply"
    except (OSError, ValueError, msgspec.ValidationError) as error:
        problem = str(error).replace("`$.", "`").replace("<string>:", "line ")
    raise Refused("bad_settings", f"Cannot use {path}: {problem}.")


def _parse(text: str) -> Any:
    document = json5.loads(text, allow_duplicate_keys=False, parse_constant=str)
    # json5 leaves an escaped surrogate pair as two halves, which could not be encoded.
    return msgspec.json.decode(json.dumps(document))


def _refuse_misspelt(written: dict[str, object], schema: type[Struct]) -> None:
    """Other keys, such as `visual`, are tianshu-mcp's business, but a slip could drop a check."""
    known = [field.encode_name for field in msgspec.structs.fields(schema)]
    for key in written:
        if key not in known and (meant := get_close_matches(key.lower(), known, 1, 0.75)):
            raise ValueError(f"there is no key `{key}`; write `{meant[0]}`")


def _settings(file: _File) -> ProjectSettings:
    checks = [
        CheckSettings(_words(c.cmd), one_line(c.name or ""), c.timeout_ms / 1000, c.optional)
        for c in file.checks or ()
    ]
    concurrency = file.verify_concurrency
    return ProjectSettings(
        checks=None if file.checks is None else tuple(checks),
        check_concurrency=None if concurrency is None else min(max(int(concurrency), 1), 4),
        require_changes=file.require_changes,
    )


def _words(command: str | tuple[str, ...]) -> tuple[str, ...]:
    """As tianshu-mcp splits a string: quotes group a whole word, and a backslash is a letter."""
    if not isinstance(command, str):
        return command
    words = _WORD.findall(command)
    for *_, bare in words:
        if re.fullmatch(r"\d?[&|;<>]+\d?", bare):
            raise ValueError(f"`{command}` uses `{bare}`, but commands run without a shell")
    return tuple("".join(parts) for parts in words)
