"""Keys as the settings and the screen spell them."""

import re

MAX_KEYS = 8

_MOVES = "up|down|left|right|home|end|pageup|pagedown"
# Terminals send ctrl+h, i, j and m as Backspace, Tab and Enter.
_NAMED = (
    rf"enter|esc|space|backspace|delete|insert|(shift\+)?tab|f([1-9]|1[0-2])"
    rf"|ctrl\+[a-gkln-z]|(ctrl\+|shift\+)?({_MOVES})"
)


def keys_in(setting: object) -> tuple[str, ...]:
    """One key, or a list of them. A ValueError names what is not a key."""
    keys = setting if isinstance(setting, list | tuple) else [setting]
    if len(keys) > MAX_KEYS:
        raise ValueError(f"an action has at most {MAX_KEYS} keys")
    for key in keys:
        if not (isinstance(key, str) and _is_key(key)):
            raise ValueError(
                f"{repr(key)[:40]} is not a key. Keys look like n, N, /, enter, esc, space, f2, "
                "pagedown or ctrl+n (but not ctrl+h, i, j or m)"
            )
    return tuple(dict.fromkeys(map(str, keys)))


def _is_key(key: str) -> bool:
    if len(key) == 1:
        return key.isprintable() and key != " "
    return bool(re.fullmatch(_NAMED, key))
