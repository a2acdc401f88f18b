"""Output for a terminal that shows little beyond ASCII."""

import codecs
import os
import sys
from functools import cache

from quarterdeck.config.glance import glance
from quarterdeck.model.look import Characters, Look, spelt
from quarterdeck.system.paths import Home


@cache
def characters() -> Characters:
    return Look.of(glance(Home.from_environment().config_file, "look"), os.environ).characters


def marks(text: str) -> str:
    """For tables and headlines, which are for reading even when they go through a pipe."""
    return text if characters() == "unicode" else spelt(text, "simple")


def fit_terminal() -> None:
    """A pipe or a file is left alone: a diff or a value must arrive as it is."""
    terminals = [stream for stream in (sys.stdout, sys.stderr) if stream.isatty()]
    if terminals and characters() != "unicode":
        codecs.register_error("spelt", _respell)
        for stream in terminals:
            stream.reconfigure(encoding="ascii", errors="spelt")  # type: ignore[union-attr]


def _respell(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = spelt(error.object[error.start : error.end], characters())
    return text.encode(errors="backslashreplace"), error.end
