"""The one key that a terminal's program does not get."""

import re
import string
from typing import NamedTuple

from quarterdeck.model.errors import Refused
from quarterdeck.model.terminal import Key, Modifier

# Every terminal can send these with Ctrl, and tells them from Backspace, Tab, Enter and Esc.
_CHARACTERS = {c: c for c in string.ascii_lowercase + "]\\" if c not in "hijm"} | {"space": " "}


class Chord(NamedTuple):
    label: str = "ctrl+]"
    key: Key = Key("]", Modifier.CTRL)

    @classmethod
    def parse(cls, setting: str) -> "Chord":
        held, _, name = setting.lower().partition("+")
        if held != "ctrl" or name not in _CHARACTERS:
            raise Refused(
                "bad_settings",
                f"it cannot be {setting[:40]!r}. It takes "
                "ctrl+], ctrl+\\, ctrl+space, or ctrl+ a letter other than h, i, j and m.",
            )
        return cls(setting.lower(), Key(_CHARACTERS[name], Modifier.CTRL))

    @property
    def pattern(self) -> re.Pattern[bytes]:
        """What a terminal sends for it, plainly or by the kitty protocol with any lock key on."""
        code = ord(self.key.name)
        kitty = rb"\x1b\[%d(?::\d*)*;(?:5|69|133|197)(?::1)?u" % code
        return re.compile(re.escape(bytes([code & 31])) + b"|" + kitty)
