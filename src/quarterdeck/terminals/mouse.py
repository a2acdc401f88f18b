"""Mouse events as the bytes that a program has asked for."""

from quarterdeck.model.terminal import WHEEL_DOWN, WHEEL_ROWS, WHEEL_UP, Key, Mode, Mouse
from quarterdeck.terminals.core import Core
from quarterdeck.terminals.keys import encode_key

_NO_BUTTON, _MOVING, _OFFSET = 3, 32, 32
_WHEEL_KEYS: dict[int | None, Key] = {WHEEL_UP: Key("up"), WHEEL_DOWN: Key("down")}


def encode_mouse(mouse: Mouse, core: Core) -> bytes:
    """Empty for an event that the program has not asked for."""
    moves = core.mode(Mode.MOUSE_MOVES)
    drags = moves or core.mode(Mode.MOUSE_DRAGS)
    if not (drags or core.mode(Mode.MOUSE_CLICKS)):
        key = _WHEEL_KEYS.get(mouse.button)  # a pager has no scrollback, and scrolls by keys
        return encode_key(key, core) * WHEEL_ROWS if key and core.on_alternate() else b""
    if mouse.action == "move" and not (drags if mouse.button is not None else moves):
        return b""
    sgr, released = core.mode(Mode.MOUSE_SGR), mouse.action == "release"
    code = _NO_BUTTON if mouse.button is None or (released and not sgr) else mouse.button
    code |= (mouse.modifiers & 7) << 2 | (_MOVING if mouse.action == "move" else 0)
    if sgr:
        return f"\x1b[<{code};{mouse.x + 1};{mouse.y + 1}{'m' if released else 'M'}".encode()
    return b"\x1b[M" + bytes(min(_OFFSET + n, 255) for n in (code, mouse.x + 1, mouse.y + 1))
