"""The user's settings as a running daemon holds them."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from quarterdeck.config.edit import write_text
from quarterdeck.config.load import Reading, read
from quarterdeck.config.reference import template
from quarterdeck.config.settings import Settings
from quarterdeck.config.shape import shape_of
from quarterdeck.model.errors import Refused


class Keeper:
    def __init__(self, file: str, state: str) -> None:
        self.file = file
        # On disk, or a restart with a broken file would run the queue with no rules or budget.
        self._copy = os.path.join(state, "last-good-config.toml")
        self._last_good = read(self._copy, Settings)

    def write_template(self) -> None:
        with suppress(OSError):  # there is a file already, or nowhere to put one
            Path(self.file).parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(self.file):
                with open(self.file, "x", encoding="utf-8") as file:
                    file.write(template())

    def reading(self) -> Reading[Settings]:
        reading = read(self.file, Settings)
        if not reading.blocked and reading.text != self._last_good.text:
            self._last_good = reading
            try:
                write_text(self._copy, reading.text)
            except Refused:
                logging.getLogger(__name__).exception("Cannot keep the settings")
        return reading

    def in_force(self, reading: Reading[Settings]) -> Settings:
        """While something critical is wrong, all that is critical stays as it last was."""
        if not reading.blocked:
            return reading.settings
        good = self._last_good.settings
        if not reading.values:
            return good
        guarded = (name for name, shape in shape_of(Settings).fields.items() if shape.guards)
        return replace(reading.settings, **{name: getattr(good, name) for name in guarded})
