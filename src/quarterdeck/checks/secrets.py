"""Recognising a credential in a line of text."""

import re

_SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    "an AWS access key": r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{40}",
    "a GitLab token": r"glpat-[\w-]{20}",
    "a Slack token": r"xox[abprs]-\d[\w-]{20}",
    "a Stripe key": r"[sr]k_live_\w{20}",
    "a Google API key": r"AIza[\w-]{35}",
    "a package registry's token": r"npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40}|hf_[A-Za-z0-9]{34}",
    "a model provider's API key": r"sk-(?=[\w-]{0,31}\d)(?:ant-|proj-)[\w-]{32}|sk-[A-Za-z0-9]{32}",
}
_KNOWN = re.compile(
    r"(?<![A-Za-z0-9])(?:" + "|".join(f"({shape})" for shape in _SHAPES.values()) + ")"
)
# Plain substrings are found much faster than the shapes, and most lines have none.
_HINT = re.compile(r"-----B|A[KS]IA|gh[pousr]_|_pat_|glpat|xox|k_live|AIza|npm_|pypi-|hf_|sk-")
_IN_URL = re.compile(r"://[^/\s:@]{1,64}:([^/\s@]{6,128})@(?!localhost|127\.)")
_ASSIGNED = re.compile(
    r"(?:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key)"
    r"""["']?\s{0,4}(?::=|[:=])\s{0,4}(?:["']([^\s"']{8,200})["']|([\w+/=-]{16,200})\s*$)""",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"example|sample|dummy|fake|test|change|your|placeholder|password|secret|token|xxx|12345"
    r"|[$<{%*]|://|^[a-z]+\d*([_.-][a-z]+\d*)+$",
    re.IGNORECASE,
)


def secret_in(line: str, guess: bool) -> str | None:
    """What it seems to be, never its value. `guess` also goes by the name that a value is given."""
    if _HINT.search(line):
        for known in _KNOWN.finditer(line):
            if not re.search("EXAMPLE|[xX0]{12}", known[0]):
                return list(_SHAPES)[(known.lastindex or 1) - 1]
    if not guess:
        return None
    if any(_random(value) for value in _IN_URL.findall(line)):
        return "a password in a URL"
    if any(_random(quoted or bare) for quoted, bare in _ASSIGNED.findall(line)):
        return "a password or key"
    return None


def _random(value: str) -> bool:
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return mixed and len(set(value)) >= 6 and not _PLACEHOLDER.search(value)
