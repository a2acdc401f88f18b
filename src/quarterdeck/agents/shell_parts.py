"""Every command that a shell line may run, for the rules that restrict.

`shell.py` reads only what it is sure of, because it allows. This reads anything, and errs towards
finding too much. Expansions are not carried out, so a program named by a variable is not seen.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

MAX_DEPTH = 20

_KEYWORDS = {"!", "{", "}", "if", "then", "elif", "else", "do", "while", "until"}
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "fish"}
_SCRIPT_RUNNERS = {*_SHELLS, "eval", "su", "trap", "watch", "flock", "script", "env"}
_WRAPPERS = {
    *("builtin", "busybox", "command", "coproc", "doas", "env", "exec", "flock", "function"),
    *("ionice", "nice", "nohup", "setsid", "stdbuf", "strace", "sudo", "time", "timeout", "watch"),
    *("xargs", "npx", "uvx", "bunx"),
}
_RUNS_AFTER = {
    "find": {"-exec", "-execdir", "-ok", "-okdir"},
    **{tool: {"run", "exec"} for tool in ("uv", "poetry", "pipenv", "pdm", "bundle", "conda")},
    **{tool: {"exec", "dlx"} for tool in ("npm", "pnpm", "yarn")},
}
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_NO_PROGRAM = re.compile(rf"-|[\d.]+[smhd]?\Z|{{\Z|{ASSIGNMENT.pattern}")
_BLANK = re.compile(r"(?:[ \t]|\\\n)*+(?:#[^\n]*)?")
_REDIRECTION = re.compile(r"(?:\d*+|&)(<<<|<<-?|[<>]&|>[>|]?|<>?)(?!\()")
_BARE = re.compile(r"""[^ \t\n;&|()<>'"\\$`]+""")
_QUOTED = re.compile(r'[^"\\$`]+')
_SINGLE = re.compile(r"'([^']*)'?|\$'((?:[^'\\]|\\.)*+)'?", re.DOTALL)
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*+)`?", re.DOTALL)


class TooDeep(ValueError):
    pass


@dataclass
class Part:
    words: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # files, by redirection
    outputs: list[str] = field(default_factory=list)
    fed: list[str] = field(default_factory=list)  # here-documents and here-strings

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0]) if self.words else ""


def parts_of(line: str, depth: int = 0) -> list[Part]:
    """Also those in substitutions, behind `sudo` and the like, and in a script given to a shell."""
    scanner = _Scanner(line, depth)
    scanner.commands()
    found = [inner for part in scanner.parts for inner in _unwrapped(part)]
    scripts = dict.fromkeys(script for part in found for script in _scripts(part))
    return [*found, *(part for script in scripts for part in parts_of(script, depth + 1))]


def _unwrapped(part: Part) -> Iterator[Part]:
    words = part.words
    leading = (at for at, w in enumerate(words) if w not in _KEYWORDS and not ASSIGNMENT.match(w))
    part.words = words = words[next(leading, len(words)) :]
    yield part
    starts = [0] if words else []
    for start in starts:  # it grows, since a wrapper may run another
        for at in _wrapped(words, start):
            if at not in starts:
                starts.append(at)
                yield Part(words[at:], fed=part.fed)
            if len(starts) > MAX_DEPTH:
                raise TooDeep


def _wrapped(words: list[str], start: int) -> Iterator[int]:
    """Where the command that this one runs may begin. A word after an option may be its value."""
    program = os.path.basename(words[start])
    if program in _WRAPPERS:
        begins = [start + 1 + (program in ("flock", "function"))]
    else:
        marks = _RUNS_AFTER.get(program, ())
        begins = [at + 1 for at in range(start, len(words)) if words[at] in marks]
    for begin in begins:
        for at in range(begin, len(words)):
            if not _NO_PROGRAM.match(words[at]):
                yield at
                if at == begin or not words[at - 1].startswith("-") or words[at - 1] == "--":
                    break


def _scripts(part: Part) -> list[str]:
    if part.program == "eval":
        return [" ".join(part.words[1:])]
    if part.program in _SHELLS:
        return [*part.words[1:], *part.fed]
    return [word for word in part.words[1:] if " " in word and part.program in _SCRIPT_RUNNERS]


class _Scanner:
    def __init__(self, text: str, depth: int) -> None:
        self._text, self._at, self._depth = text, 0, depth
        self._documents: list[tuple[Part, str, bool]] = []  # opened on this line
        self.parts: list[Part] = []

    def commands(self) -> None:
        """Up to the end, or past the `)` of a substitution."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise TooDeep
        self.parts.append(part := Part())
        inside, opened = self._at > 0, 0
        while self._take(_BLANK) and (next_up := self._text[self._at : self._at + 1]):
            if redirection := self._take(_REDIRECTION):
                self._redirect(part, redirection[1])
            elif next_up in ";&|()\n":
                self._at += 1
                opened += (next_up == "(") - (next_up == ")")
                # In a `case`, a `)` ends a pattern.
                if inside and opened < 0 and not self._in_case():
                    break
                opened = max(opened, 0)
                if next_up == "\n":
                    self._read_documents()
                self.parts.append(part := Part())
            else:
                part.words.append(self._word())
        self._depth -= 1

    def _in_case(self) -> bool:
        marks = (w for part in reversed(self.parts[-50:]) for w in part.words[:2])
        return next((word for word in marks if word in ("case", "esac")), "") == "case"

    def _redirect(self, part: Part, operator: str) -> None:
        self._take(_BLANK)
        start, target = self._at, self._word()
        if operator == "<<<":
            part.fed.append(target)
        elif operator.startswith("<<"):
            self._documents.append((part, target, target == self._text[start : self._at]))
        else:
            (part.outputs if ">" in operator else part.inputs).append(target)

    def _read_documents(self) -> None:
        documents, self._documents = self._documents, []
        for part, delimiter, expands in documents:
            last_line = re.compile(rf"^\t*{re.escape(delimiter)}$", re.MULTILINE)
            if not (end := last_line.search(self._text, self._at)):
                return  # it may have been a shift, as in $((1 << 2))
            part.fed.append(body := self._text[self._at : end.start()])
            self._at = end.end()
            if expands:
                inner = _Scanner(body, self._depth)
                while inner._at < len(body):
                    inner._double_quoted()
                self.parts += inner.parts

    def _word(self) -> str:
        pieces: list[str] = []
        while True:
            if bare := self._take(_BARE):
                pieces.append(bare[0])
            elif single := self._take(_SINGLE):
                pieces.append(single[1] or single[2] or "")
            elif self._skip('"') or self._skip('$"'):
                pieces.append(self._double_quoted())
            elif self._skip("<(") or self._skip(">("):
                self.commands()
            elif self._text.startswith(("\\", "$", "`"), self._at):
                pieces.append(self._special(quoted=False))
            else:
                return "".join(pieces)

    def _double_quoted(self) -> str:
        pieces: list[str] = []
        while self._at < len(self._text) and not self._skip('"'):
            plain = self._take(_QUOTED)
            pieces.append(plain[0] if plain else self._special(quoted=True))
        return "".join(pieces)

    def _special(self, quoted: bool) -> str:
        if self._skip("$("):
            self.commands()
        elif backquoted := self._take(_BACKQUOTED):
            inner = _Scanner(re.sub(r"\\([$`\\])", r"\1", backquoted[1]), self._depth)
            inner.commands()
            self.parts += inner.parts
        elif self._skip("\\"):
            escaped = self._text[self._at : self._at + 1]
            self._at += 1
            kept = "\\" if quoted and escaped not in '$`"\\\n' else ""
            return kept + escaped.replace("\n", "")
        else:
            self._at += 1
            return "$"
        return ""

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def _skip(self, text: str) -> bool:
        found = self._text.startswith(text, self._at)
        self._at += len(text) * found
        return found
