"""What credentials look like."""

import re
from collections.abc import Iterator

_LONGEST = 8200
_KEY_HEAD = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-{0,5}"
_KEY_BODY = r"(?:(?!--)[^\"';]){0,8000}+"
_SHAPES = {
    "a private key": rf"{_KEY_HEAD}(?:{_KEY_BODY}-----END[A-Z ]*-----|(?:\s+[\w+/=]{{16,}})*)",
    "an AWS access key": r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,}",
    "a GitLab token": r"glpat-[\w-]{20,}",
    "a Slack token": r"xox[abprs]-\d[\w-]{20,}",
    "a Stripe key": r"[sr]k_live_\w{20,}",
    "a Google API key": r"AIza[\w-]{35,}",
    "a package registry's token": r"npm_[A-Za-z0-9]{36,}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{34,}",
    "a model provider's API key": r"sk-(?=[\w-]{0,31}\d)(?:ant-|proj-)[\w-]{32,}"
    r"|sk-[A-Za-z0-9]{32,}",
}
_KNOWN = re.compile(
    r"(?<![A-Za-z0-9])(?:" + "|".join(f"({shape})" for shape in _SHAPES.values()) + ")"
)
# Plain substrings are found much faster than the shapes, and most text has none.
_HINTS = r"-----B|A[KS]IA|gh[pousr]_|github_pat_|glpat|xox|[sr]k_live|AIza|npm_|pypi-|hf_|sk-"
_HINT = re.compile(_HINTS)
_NAME_HINT = re.compile("passw|secret|token|key")
_NAMED = (
    r"(?:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key)"
    r"""["']?\s{0,4}(?::=|[:=])\s{0,4}"""
)
_IN_URL = re.compile(r"://[^/\s:@]{1,64}:([^/\s@]{6,128})@(?!localhost|127\.)")
_ASSIGNED = re.compile(
    _NAMED + r"""(?:["']([^\s"']{8,200})["']|([\w+/=-]{16,200})\s*$)|bearer ([\w.+/=-]{16,})""",
    re.IGNORECASE | re.MULTILINE,
)
_PLACEHOLDER = re.compile(
    r"example|sample|dummy|fake|test|change|your|placeholder|password|secret|token|xxx|12345"
    r"|[$<{%*]|://|^[a-z]+\d*([_.-][a-z]+\d*)+$",
    re.IGNORECASE,
)
_BEGUN = re.compile(
    rf"{_KEY_HEAD}{_KEY_BODY}(?:-{{2,5}}|-----E[A-Z ]*-{{0,4}})?\Z"
    rf"|(?<![A-Za-z0-9])(?:{_HINTS})[\w-]{{0,400}}\Z|://[^/\s@]{{0,200}}\Z"
    rf"|(?i:{_NAMED}|bearer )\S{{0,2000}}+\Z"
)

Found = tuple[str, tuple[int, int]]  # what it seems to be, and where


def shaped(text: str) -> Iterator[Found]:
    """Credentials that their issuers make recognisable."""
    if _HINT.search(text):
        for found in _KNOWN.finditer(text):
            if not re.search("EXAMPLE|[xX0]{12}", found[0][:48]):
                yield list(_SHAPES)[(found.lastindex or 1) - 1], found.span()


def guessed(text: str) -> Iterator[Found]:
    """Values that look random and stand where a credential would."""
    for what, pattern, likely in (
        ("a password in a URL", _IN_URL, "://" in text),
        ("a password or key", _ASSIGNED, _names_one(text)),
    ):
        for found in pattern.finditer(text) if likely else ():
            if looks_random(found[group := found.lastindex or 1]):
                yield what, found.span(group)


def begun_at(text: str) -> int:
    """Where the text ends in what more text could make a credential. Otherwise its length."""
    likely = _HINT.search(text) or "://" in text or _names_one(text)
    found = likely and _BEGUN.search(text, max(0, len(text) - _LONGEST))
    return found.start() if found else len(text)


def looks_random(value: str) -> bool:
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return mixed and len(set(value)) >= 6 and not _PLACEHOLDER.search(value)


def _names_one(text: str) -> bool:
    lower = text.lower()
    return "bearer " in lower or (("=" in text or ":" in text) and bool(_NAME_HINT.search(lower)))
