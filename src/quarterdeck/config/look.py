"""How the screen and the commands' output look."""

from typing import Annotated, Literal

from msgspec import Meta

from quarterdeck.config.section import Section, checked_by
from quarterdeck.model.keys import keys_in
from quarterdeck.model.look import Characters, Colours

Keys = Annotated[
    str | tuple[str, ...],
    Meta(description="The action's key or keys, in place of its own"),
    checked_by(keys_in),
]


class LookSettings(Section, frozen=True):
    colours: Annotated[
        Literal["auto", Colours],
        Meta(description="With auto, NO_COLOR, TERM, COLORTERM and COLORFGBG decide"),
    ] = "auto"
    characters: Annotated[
        Literal["auto", Characters],
        Meta(description="With simple, marks and borders are ASCII; with ascii, all text is"),
    ] = "auto"
    mouse: Annotated[
        bool, Meta(description="The screen takes the mouse; if not, your terminal keeps it")
    ] = True
