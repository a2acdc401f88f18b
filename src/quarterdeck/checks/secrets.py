"""Recognising a credential in a line of text."""

from itertools import chain

from quarterdeck.system.scrub_patterns import guessed, shaped


def secret_in(line: str, guess: bool) -> str | None:
    """What it seems to be, never its value. `guess` also goes by the name that a value is given."""
    return next((what for what, _ in chain(shaped(line), guessed(line) if guess else ())), None)
