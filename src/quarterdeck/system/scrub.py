"""Taking secrets out of text: the values that this process was given, and what looks like one."""

import logging
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import astuple, replace

from quarterdeck.system.environment import URL_PASSWORD, Environment, is_secret_name
from quarterdeck.system.scrub_patterns import begun_at, guessed, looks_random, shaped

T = TypeVar("T")
Span = tuple[int, int]

MARK = "[secret removed]"
# The fields of records that hold prose. A path, an id or a command line has to stay exact.
FOREIGN = frozenset({"message", "answer", "output", "failures", "detail"})
PROSE = FOREIGN | {
    *("summary", "options", "command", "title", "text", "brief", "feedback", "remarks"),
    *("tests", "risks"),
}

_PLAIN = {str, int, float, bool}
_HEAD = 4  # a value is looked for by this many characters, so a stream may show one fewer
_MAX_HEADS = 2000
_CONTEXT = 48  # of a stream, enough to hold the name that a value is given
_NOT_SECRET = re.compile(
    r"[a-z]{0,7}|\d{0,7}|.{0,5}|~?(/[\w.-]{1,24})+/?|\w+://[^@?]*|\$\{?\w+\}?"
    r"|postgres|password|changeme|localhost|disabled|required|development|production",
    re.IGNORECASE,
)
# Such as AUTH_PROVIDER=firebase: it says something of a secret, and is none.
_ABOUT_ONE = re.compile(
    r"_(PROVIDER|BACKEND|MODE|TYPE|METHOD|SCHEME|ALGORITHM|NAME|USER(NAME)?|FILE|PATH|DIR|SOCK"
    r"|UR[LI]|DOMAIN|HOST|HEADER|PREFIX|ISSUER|AUDIENCE|SCOPES?|LIMIT|TTL|EXPIRY|EXPIRES_IN)$",
    re.IGNORECASE,
)
_RELATIVE_PATH = re.compile(r"\.\.?/.*|[\w/-]+\.(json|pem|key|p12|txt|ya?ml)")
# Names of models, regions and hosts mix letters and digits too, but in short runs.
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?: #.*)?$)""",
    re.MULTILINE,
)

_known: dict[str, frozenset[str]] = {}  # by head. Replaced and never changed: threads read it


def learn(env: Environment) -> None:
    """Remember the values of secret-named variables, and the passwords in URLs."""
    for name, value in env.items():
        for password in URL_PASSWORD.findall(value) if "@" in value else ():
            _remember(password)
        if is_secret_name(name) and (
            _has_random_run(value)
            or not (_ABOUT_ONE.search(name) or _RELATIVE_PATH.fullmatch(value))
        ):
            _remember(value)


def learn_env_file(text: str) -> None:
    """There, a value that looks random is a secret whatever its name."""
    for name, *forms in _ASSIGNMENT.findall(text):
        learn({name: (value := "".join(forms).strip())})
        if " " not in value and _has_random_run(value):
            _remember(value)


def scrub(text: str) -> str:
    return _without(text, _spans(text), 0, len(text))


def scrubbed(record: T, fields: frozenset[str] = PROSE) -> T:
    """With those fields scrubbed at any depth. What needs no change stays the same object."""
    return cast(T, _walk(record, fields, False))


class Stream:
    """Scrubs text that comes in pieces, holding back only what may be the start of a secret."""

    def __init__(self) -> None:
        self._shown = self._held = ""

    def feed(self, piece: str, last: bool = False) -> str:
        text, start = self._shown + self._held + piece, len(self._shown)
        spans = _spans(text)
        end = len(text) if last else min(begun_at(text), _known_begun_at(text))
        end = max(start, min([end, *(first for first, after in spans if first < end < after)]))
        self._shown, self._held = text[max(0, end - _CONTEXT) : end], text[end:]
        return _without(text, spans, start, end)


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return scrub(super().format(record))


def _has_random_run(value: str) -> bool:
    return any(map(looks_random, _LONG_RUN.findall(value)))


def _remember(value: str) -> None:
    global _known
    value = value.strip()
    others = _known.get(head := value[:_HEAD], frozenset())
    if value not in others and not _NOT_SECRET.fullmatch(value):
        _known = dict(list(_known.items())[-_MAX_HEADS:]) | {head: others | {value}}


def _candidates(text: str) -> Iterator[tuple[int, str]]:
    """Each place where a known value may start."""
    known = _known
    for head in filter(text.__contains__, known):
        at, values = text.find(head), known[head]
        while at >= 0:
            yield from ((at, value) for value in values)
            at = text.find(head, at + 1)


def _known_begun_at(text: str) -> int:
    begun = (
        at
        for at, value in _candidates(text)
        if len(text) - at < len(value) and value.startswith(text[at:])
    )
    return min(begun, default=len(text))


def _spans(text: str) -> list[Span]:
    spans = [span for _, span in chain(shaped(text), guessed(text))]
    for at, value in _candidates(text):
        if text.startswith(value, at):
            spans.append((at, at + len(value)))
        elif (cut := text.find("…", at, at + len(value))) > 0 and value.startswith(text[at:cut]):
            spans.append((at, cut))  # a summary ends in the midst of it
    return sorted(spans)


def _without(text: str, spans: list[Span], start: int, end: int) -> str:
    parts: list[str] = []
    for first, after in spans:
        if after > start and first < end:
            if first >= start or not parts:
                parts += (text[start:first], MARK)
            start = after
    return "".join((*parts, text[start:end])) if parts else text[start:end]


def _walk(value: Any, fields: frozenset[str], prose: bool) -> Any:
    if isinstance(value, str):
        return clean if prose and (clean := scrub(value)) != value else value
    if isinstance(value, (tuple, list)):
        items = [_walk(item, fields, prose) for item in value]
        same = all(new is old for new, old in zip(items, value, strict=True))
        return value if same else type(value)(items)
    if not isinstance(value, Struct):
        return value
    changes = {}
    for name, old in zip(value.__struct_fields__, astuple(value), strict=True):
        worth = old and (name in fields or type(old) not in _PLAIN)
        if worth and (new := _walk(old, fields, name in fields)) is not old:
            changes[name] = new
    return replace(value, **changes) if changes else value
