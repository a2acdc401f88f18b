"""What a terminal can show, and how our marks are spelt where it shows little."""

import sys
from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from quarterdeck.model.text import cells

Colours = Literal["dark", "light", "16", "none"]
# With "simple" our marks and borders are ASCII. With "ascii" all other text is too.
Characters = Literal["unicode", "simple", "ascii"]

_SPELLINGS = {
    ".": "·┈",
    "*": "▶•●",
    "%": "◆",
    "@": "↻",
    "+": "✓±╭╮╰╯┌┐└┘├┤┬┴┼▛▜▙▟",
    "x": "✗",
    "^": "▲↑",
    "v": "↓",
    "-": "−–—─╍▀▔▂▃",
    "=": "‖━═≡▄▅",
    "|": "│┃║▎▐▊▉▋▍",
    ">": "▌▸›»→↳↪",
    "<": "←␍⏎",
    "_": "▁▏",
    "#": "▆▇█╔╗╚╝",
    "~": "…",
    "L": "◧",
    "R": "◨",
    '"': "“”",
    "'": "‘’",
}
# Each takes one cell, as the mark did, so nothing moves.
_MARKS = {ord(mark): plain for plain, marks in _SPELLINGS.items() for mark in marks}

_COLOURLESS = ("dumb", "vt52", "vt100", "vt102", "vt220", "vt320")
_FEW_GLYPHS = ("linux", "cons25", *_COLOURLESS[1:])
_MANY_COLOURS = ("256col", "direct", "kitty", "alacritty", "foot", "wezterm", "ghostty")


class Look(NamedTuple):
    colours: Colours = "dark"
    characters: Characters = "unicode"
    mouse: bool = True

    @classmethod
    def of(cls, table: Mapping[str, object], env: Mapping[str, str]) -> "Look":
        """From the [look] table as it is written. What that leaves open, the terminal decides."""
        colours = (each for each in get_args(Colours) if each == table.get("colours"))
        characters = (each for each in get_args(Characters) if each == table.get("characters"))
        return cls(
            next(colours, _colours(env)),
            next(characters, _characters(env)),
            table.get("mouse") is not False,
        )


def spelt(text: str, characters: Characters) -> str:
    """In as many cells as before."""
    if characters == "unicode" or text.isascii():
        return text
    text = text.translate(_MARKS)
    if characters == "simple" or text.isascii():
        return text
    return "".join(each if each.isascii() else "?" * cells(each) for each in text)


def _colours(env: Mapping[str, str]) -> Colours:
    term = env.get("TERM", "")
    if env.get("NO_COLOR") or term in _COLOURLESS:
        return "none"
    if env.get("COLORTERM") in ("truecolor", "24bit") or any(t in term for t in _MANY_COLOURS):
        return "light" if env.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15") else "dark"
    return "16"


def _characters(env: Mapping[str, str]) -> Characters:
    # Python sets LC_CTYPE to C.UTF-8 by itself when the locale is C (PEP 538).
    coerced = sys.flags.utf8_mode and env.get("LC_CTYPE") == "C.UTF-8"
    locale = env.get("LC_ALL") or (None if coerced else env.get("LC_CTYPE")) or env.get("LANG", "")
    # A name with no encoding, such as en_IN, can be UTF-8 as well.
    encoding = locale.partition(".")[2].lower().replace("-", "")
    if locale in ("C", "POSIX") or (encoding and not encoding.startswith("utf8")):
        return "ascii"
    return "simple" if env.get("TERM") in _FEW_GLYPHS else "unicode"
