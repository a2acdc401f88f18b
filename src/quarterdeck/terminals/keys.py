"""Keys and pastes as the bytes that a program has asked for: xterm's encoding, or kitty's."""

import re

from quarterdeck.model.terminal import Key, Mode, Modifier
from quarterdeck.terminals.core import Core

ESC, CSI, SS3 = "\x1b", "\x1b[", "\x1bO"
_DISAMBIGUATE, _REPORT_ALL_KEYS, _REPORT_TEXT = 1, 8, 16  # kitty's flags

_CURSOR_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_LETTER_KEYS = _CURSOR_KEYS | {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
_TILDE_KEYS = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6} | {
    f"f{number}": code for number, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24), start=5)
}
_CONTROL_KEYS = {"enter": "\r", "tab": "\t", "escape": ESC, "backspace": "\x7f"}
_WITH_CTRL = dict(zip(" 2345678/-?\x7f", "\0\0\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x1f\x7f\b", strict=True))
_NOT_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def encode_key(key: Key, core: Core) -> bytes:
    """Empty for a key that sends nothing, such as Shift alone."""
    name, modifiers, flags = key.name, key.modifiers, core.kitty_flags()
    if len(name) == 1 and name.isprintable() and not (modifiers or flags & _REPORT_ALL_KEYS):
        return name.encode()
    kitty = bool(flags & (_DISAMBIGUATE | _REPORT_ALL_KEYS))
    if function := re.fullmatch(r"f(1[3-9]|2[0-4])", name):  # xterm's names for Shift+F1 and on
        name, modifiers = f"f{int(function[1]) - 12}", modifiers | Modifier.SHIFT
    suffix = f";{modifiers + 1}" if modifiers else ""
    if name in _TILDE_KEYS or (kitty and name == "f3"):
        sequence = f"{CSI}{_TILDE_KEYS.get(name, 13)}{suffix}~"
    elif letter := _LETTER_KEYS.get(name):
        application = name not in _CURSOR_KEYS or core.mode(Mode.APPLICATION_CURSOR_KEYS)
        bare = SS3 if application and not kitty else CSI
        sequence = (f"{CSI}1{suffix}" if modifiers else bare) + letter
    elif len(character := _CONTROL_KEYS.get(name, name)) != 1:
        sequence = ""
    elif kitty:
        sequence = _kitty(character, modifiers, flags)
    else:
        sequence = _xterm(character, modifiers)
    return sequence.encode()


def encode_paste(text: str, core: Core) -> bytes:
    """Control characters are dropped, so a paste can neither end its brackets nor press keys."""
    text = _NOT_TEXT.sub("", text).replace("\r\n", "\r").replace("\n", "\r")
    return (f"{CSI}200~{text}{CSI}201~" if core.mode(Mode.BRACKETED_PASTE) else text).encode()


def _xterm(character: str, modifiers: int) -> str:
    if modifiers & Modifier.SUPER:
        return ""
    if modifiers & Modifier.SHIFT:
        character = f"{CSI}Z" if character == "\t" else character.upper()
    if modifiers & Modifier.CTRL and len(character) == 1:
        control = chr(ord(character) & 31) if "@" <= character <= "~" else character
        character = _WITH_CTRL.get(character, control)
    return ESC + character if modifiers & Modifier.ALT else character


def _kitty(character: str, modifiers: int, flags: int) -> str:
    is_text = character >= " " and character != "\x7f" and not modifiers & ~Modifier.SHIFT
    text = _xterm(character, modifiers) if is_text else ""
    if not flags & _REPORT_ALL_KEYS and (is_text or not (modifiers or character == ESC)):
        return text or character
    unshifted = character.lower()[0]
    modifiers |= Modifier.SHIFT if unshifted != character else 0
    fields = [ord(unshifted), modifiers + 1]
    if text and flags & _REPORT_TEXT:
        fields.append(ord(text[0]))
    elif not modifiers:
        fields.pop()
    return f"{CSI}{';'.join(map(str, fields))}u"
