"""Reading the plainest shell command lines: literal words, joined by `|`, `&&`, `||` and `;`."""

import re
from dataclasses import dataclass

MAX_CHARACTERS = 8192

# No expansion of any kind can come of these, in sh, bash or zsh.
_BARE = r"(?:[\w@%+,./:-]|(?<=[\w-])=|(?<=\w)[~^])++"
_SINGLE_QUOTED = r"'[^']*+'"
_DOUBLE_QUOTED = r'"(?:[^"$`\\]|\\[^\n])*+"'
_PIECE = re.compile(f"{_BARE}|{_SINGLE_QUOTED}|{_DOUBLE_QUOTED}")
_TOKEN = re.compile(rf"[ \t]*+(?:(?P<joint>&&|\|\||[|;\n])|(?P<word>(?:{_PIECE.pattern})++))")
_SHELL = re.compile(r"(?:(?:/usr(?:/local)?|/opt/homebrew)?/bin/)?(?:ba|da|z)?sh")


@dataclass(frozen=True)
class Command:
    argv: tuple[str, ...]
    followed_by: str = ""


def simple_commands(line: str) -> list[Command]:
    """The line's commands, or none if it has anything else. `bash -lc SCRIPT` is its script."""
    script = wrapped_script(line)
    return _split(line if script is None else script)


def wrapped_script(line: str) -> str | None:
    """SCRIPT, if the line is no more than `bash -lc SCRIPT` or the like."""
    match _split(line):
        case [Command((shell, "-c" | "-lc", script))] if _SHELL.fullmatch(shell):
            return script
    return None


def _split(line: str) -> list[Command]:
    line = line.strip(" \t\n")
    if len(line) > MAX_CHARACTERS or "\0" in line:
        return []
    commands: list[Command] = []
    words: list[str] = []
    position = 0
    while position < len(line):
        token = _TOKEN.match(line, position)
        if not token or (token["joint"] and not words):
            return []
        if token["joint"]:
            commands.append(Command(tuple(words), token["joint"]))
            words = []
        else:
            words.append("".join(map(_unquote, _PIECE.findall(token["word"]))))
        position = token.end()
    return [*commands, Command(tuple(words))] if words else []


def _unquote(piece: str) -> str:
    if piece.startswith('"'):
        return re.sub(r'\\([$`"\\])', r"\1", piece[1:-1])
    return piece[1:-1] if piece.startswith("'") else piece
