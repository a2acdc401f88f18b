"""From the outer terminal's bytes to Textual's events, and from those to keys for a program."""

import codecs
import re
import string
from collections.abc import Callable, Iterable

from textual import events
from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.keys import _character_to_key
from textual.message import Message

from quarterdeck.model.terminal import Key, Modifier
from quarterdeck.tui.terminal.output import RECEIPT

ESC = "\x1b"
ESCAPE_SECONDS = 0.01  # a lone ESC is the key after this long
SEQUENCE_SECONDS = 0.25  # a slow link may split a sequence
PASTE_SECONDS = 5.0  # a paste whose end never comes must not take the keyboard for good

_UNFINISHED = re.compile(r"\x1b(\[[0-?]*[ -/]*|O)?\Z")
_MODIFIERS = {name.lower(): bit for name, bit in Modifier.__members__.items()}
_KEYPAD = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "decimal": "."}
_CHARACTERS = _KEYPAD | {_character_to_key(each): each for each in string.punctuation + " "}


class _Parser(XTermParser):
    """Textual drops or renames many Alt chords. Here their character is what was sent."""

    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[events.Key]:
        if len(sequence) == 1 and sequence.isalnum() and not alt:
            return [events.Key(sequence, sequence)]
        parse = super()._sequence_to_key_events
        if len(sequence) == 2 and sequence[1] not in "[O":
            keys = list(parse(sequence)) or list(parse(sequence[1], alt=True))
            return [events.Key(key.key, sequence) for key in keys[:1]]
        if alt:
            return [events.Key(key.key, ESC + sequence) for key in parse(sequence, alt)]
        return parse(sequence)

    def parse_whole(self, text: str) -> list[Message]:
        messages = list(self.feed(text)) if text else []
        if self._timeout_time is not None:
            self._timeout_time = 0
            messages += self.tick()
        return messages


class Keyboard:
    """Gives Textual's parser whole sequences only, and no pastes: it finds keys inside those."""

    def __init__(self, on_receipt: Callable[[], None] = lambda: None) -> None:
        self._on_receipt = on_receipt
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._parser = _Parser()
        self._held = ""
        self._pasted: list[str] | None = None

    @property
    def patience(self) -> float | None:
        """How long to wait for more before `give_up`; None when nothing is unfinished."""
        if self._pasted is not None:
            return PASTE_SECONDS
        if self._held:
            return ESCAPE_SECONDS if self._held == ESC else SEQUENCE_SECONDS
        return None

    def feed(self, data: bytes) -> list[Message]:
        text, self._held = self._held + self._decode(data), ""
        if len(text) == 1 and text.isprintable() and self._pasted is None:  # most keys
            return list(self._parser._sequence_to_key_events(text))
        for _ in range(text.count(RECEIPT)):
            self._on_receipt()
        text = text.replace(RECEIPT, "")
        if unfinished := _UNFINISHED.search(text):
            text, self._held = text[: unfinished.start()], unfinished[0]
        messages: list[Message] = []
        while text:
            if self._pasted is None:
                keys, started, text = text.partition(BRACKETED_PASTE_START)
                messages += self._parser.parse_whole(keys)
                self._pasted = [] if started else None
            else:
                piece, ended, text = text.partition(BRACKETED_PASTE_END)
                self._pasted.append(piece)
                if ended:
                    messages.append(self._end_paste())
        return messages

    def give_up(self) -> list[Message]:
        held, self._held = self._held, ""
        return self._parser.parse_whole(held) if self._pasted is None else [self._end_paste()]

    def _end_paste(self) -> events.Paste:
        text, self._pasted = "".join(self._pasted or ()), None
        return events.Paste(text.replace("\0", ""))


def key_of(event: events.Key) -> Key:
    character = event.character or ""
    if len(character) == 2 and character[0] == ESC:
        return _key_sending(character[1], Modifier.ALT)
    if len(character) == 1 and event.key not in ("shift+space", "shift+enter"):
        return _key_sending(character, 0)
    *held, name = event.key.split("+")
    modifiers = sum(_MODIFIERS.get(modifier, 0) for modifier in held)
    return Key(_CHARACTERS.get(name, name), modifiers)


def _key_sending(character: str, modifiers: int) -> Key:
    """The key for which a terminal with no extended protocol sends that character."""
    names = {"\r": "enter", "\t": "tab", ESC: "escape", "\x7f": "backspace"}
    if character >= " " or character in names:
        return Key(names.get(character, character), modifiers)
    base = " " if character == "\0" else chr(ord(character) + 64).lower()
    return Key(base, modifiers | Modifier.CTRL)
