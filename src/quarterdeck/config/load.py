"""Reading settings files. They are read at each use, so a change needs no restart."""

import tomllib
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast

import msgspec

from quarterdeck.config.settings import Section
from quarterdeck.model.errors import Refused

MAX_BYTES = 4 * 1024 * 1024

S = TypeVar("S", bound=Section)


def load(path: Path, schema: type[S]) -> S:
    """The file's settings, or the defaults where there is no file."""
    if not path.exists():
        return schema()
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it must be a regular file of at most {MAX_BYTES >> 20} MiB")
        return cast(S, _parse(path.read_text(encoding="utf-8-sig"), schema))
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text; save it as UTF-8"
    except RecursionError:
        problem = "it is nested too deeply"
    except (OSError, ValueError, msgspec.ValidationError) as error:
        problem = str(error).replace("`$.", "`").replace("Object contains unknown field", "no key")
    raise Refused("bad_settings", f"Cannot use {path}: {problem}.")


@lru_cache(maxsize=8)
def _parse(text: str, schema: type) -> object:
    return msgspec.convert(tomllib.loads(text), schema)
