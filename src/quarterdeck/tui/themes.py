"""The themes, and the filters that fit what is drawn to a terminal that shows less."""

from functools import lru_cache

from rich.color import Color, ColorSystem
from rich.segment import Segment
from rich.style import Style
from textual.color import Color as ThemeColor
from textual.filter import LineFilter
from textual.theme import Theme

from quarterdeck.model.look import Characters, Colours, Look, spelt

DARK = Theme(
    name="quarterdeck",
    primary="#5fafff",
    secondary="#8a8a8a",
    accent="#af87ff",
    success="#87d787",
    warning="#ffaf5f",
    error="#ff6f6f",
    foreground="#dadada",
    background="#121212",
    surface="#262626",
    panel="#3a3a3a",
    variables={
        "current-border": "round",
        "field": "#3a3a3a",
        "added": "#14301c",
        "removed": "#3a181c",
        "code-comment": "#9e9e9e",
        "code-keyword": "#c3a6ff",
        "code-string": "#d7d787",
        "code-name": "#87d7d7",
    },
)
LIGHT = Theme(
    name="quarterdeck-light",
    dark=False,
    primary="#005faf",
    secondary="#626262",
    accent="#5f00af",
    success="#005f00",
    warning="#875f00",
    error="#af0000",
    foreground="#1c1c1c",
    background="#ffffff",
    surface="#eeeeee",
    panel="#dadada",
    variables={
        "current-border": "round",
        "field": "#dadada",
        "added": "#d7ffd7",
        "removed": "#ffd7d7",
        "code-comment": "#626262",
        "code-keyword": "#5f00af",
        "code-string": "#5f5f00",
        "code-name": "#005f5f",
    },
)
_OWN, _GREY = "ansi_default", "ansi_bright_black"
# On the terminal's own background, which may be light or dark. `FewColours` replaces the grey.
PLAIN = Theme(
    name="quarterdeck-plain",
    ansi=True,
    primary="ansi_cyan",
    secondary=_GREY,
    accent="ansi_magenta",
    success="ansi_green",
    warning="ansi_yellow",
    error="ansi_red",
    foreground=_OWN,
    background=_OWN,
    surface=_OWN,
    boost=_OWN,
    variables={
        "current-border": "double",
        "panel": _GREY,
        **dict.fromkeys(("field", "added", "removed", "ansi-background", "ansi-foreground"), _OWN),
        "code-comment": _GREY,
        "code-keyword": "ansi_magenta",
        "code-string": "ansi_yellow",
        "code-name": "ansi_cyan",
        "input-cursor-text-style": "reverse",
        "input-selection-background": _GREY,
    },
)
THEMES: dict[Colours, Theme] = {"dark": DARK, "light": LIGHT, "16": PLAIN, "none": PLAIN}

_GREY_NUMBER, _BLACK_AND_WHITE = 8, (0, 7, 15)
_DEFAULT = Color.default()


class FewColours(LineFilter):
    """Grey is unreadable in many palettes, so grey text is dim, and text on grey is reversed."""

    def __init__(self, coloured: bool) -> None:
        super().__init__()
        self._coloured = coloured
        self._style = lru_cache(1024)(self._reduced)

    def apply(self, segments: list[Segment], background: ThemeColor) -> list[Segment]:
        return [Segment(text, style and self._style(style), c) for text, style, c in segments]

    def _reduced(self, style: Style) -> Style:
        ink, paper = style.color or _DEFAULT, style.bgcolor or _DEFAULT
        if paper.number == _GREY_NUMBER:
            return style + Style(color=_DEFAULT, bgcolor=_DEFAULT, reverse=True, dim=False)
        exact = ink.system is ColorSystem.STANDARD
        ink, paper = (each.downgrade(ColorSystem.STANDARD) for each in (ink, paper))
        if ink.number == _GREY_NUMBER:
            style, ink = style + Style(dim=True), _DEFAULT
        elif ink.number in _BLACK_AND_WHITE and paper.is_default and not exact:
            ink = _DEFAULT  # one of them is the background
        if not self._coloured:
            ink = paper = _DEFAULT
        return style + Style.from_color(ink, paper)


class Respell(LineFilter):
    def __init__(self, characters: Characters) -> None:
        super().__init__()
        self.characters = characters

    def apply(self, segments: list[Segment], background: ThemeColor) -> list[Segment]:
        return [Segment(spelt(text, self.characters), style, c) for text, style, c in segments]


def filters_for(look: Look) -> list[LineFilter]:
    filters: list[LineFilter] = []
    if THEMES[look.colours] is PLAIN:
        filters.append(FewColours(look.colours == "16"))
    if look.characters != "unicode":
        filters.append(Respell(look.characters))
    return filters
