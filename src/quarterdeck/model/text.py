"""Making foreign text safe to show, and small formats that every front end shares."""

import re

_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))"
_CONTROL = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069"
# Python calls these printable, and they take no room or look like a space.
_UNSEEN = (
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    r"\U000e0100-\U000e01ef]"
)


def plain(text: str) -> str:
    """Drop escape sequences and control characters, keeping newlines and tabs."""
    return re.sub(f"{_ESCAPE_SEQUENCE}|[{_CONTROL}]", "", text)


def visible(text: str) -> str:
    """Spell out whatever would not show, for text that the operator must judge in full."""
    text = re.sub(_UNSEEN, lambda found: ascii(found[0])[1:-1], text)
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def lines_of(text: str) -> list[str]:
    """Unlike `splitlines`, it keeps a carriage return and the like for `visible` to show."""
    return text.removesuffix("\n").split("\n") if text else []


def one_line(text: str, width: int = 80) -> str:
    """The first line that says anything, cut to `width` characters."""
    line = " ".join(plain(text.lstrip().partition("\n")[0]).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def cells(text: str) -> int:
    """The columns that it takes in a terminal."""
    if text.isascii():
        return len(text)
    from unicodedata import category, east_asian_width

    spacing = (each for each in text if category(each) not in ("Mn", "Me", "Cf"))
    return sum(2 if east_asian_width(each) in "WF" else 1 for each in spacing)


def padded(text: str, width: int) -> str:
    """`str.ljust`, in columns."""
    return text + " " * (width - cells(text))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}"
    if minutes:
        return f"{minutes}m{rest:02}"
    return f"{seconds:.1f}s" if seconds < 10 else f"{rest}s"


def size(number: int) -> str:
    for unit, scale in (("GB", 1 << 30), ("MB", 1 << 20)):
        if number >= scale:
            return f"{number / scale:,.1f} {unit}"
    return f"{number >> 10} kB"
