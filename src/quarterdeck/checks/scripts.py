"""Following commands through package.json, a Makefile and shell scripts to the files they run."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from quarterdeck.checks.makefile import MAKEFILES, Makefile
from quarterdeck.checks.stacks.survey import parse, table

_MANAGERS = {"npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all"}
_INSTALL_HOOKS = ("install", "prepare")
_SHELL = re.compile(r"(ba|z|da)?sh")
_INTERPRETER = re.compile(
    r"(ba|z|da)?sh|python[\d.]*|node|tsx|ts-node|deno|ruby|perl|php|pwsh|source|\.|\$[({]\w+[)}]"
)
_WRAPPER = re.compile(
    r"env|exec|time|timeout|npx|uv|poetry|run|cross-env|c8|nyc|coverage|if|then|do|else|!"
    r"|\w+=.*|-.*|\d+\w?"
)
_NAMES_A_FILE = {"--config", "--config-file", "--rcfile", "--require", "--import", "--project"}


class Reach:
    """What the commands run. Paths are from the top of the checkout."""

    def __init__(
        self, commands: Sequence[Sequence[str]], subfolder: str, texts: Mapping[str, str]
    ) -> None:
        self._subfolder, self._texts = subfolder, texts
        self.files: set[str] = set()
        self.consulted: set[str] = set()  # files whose text says what else is run
        self.scripts: set[str] = set()  # of package.json
        self.recipes: dict[str, list[str]] = {}  # the lines used, by Makefile
        self._seen: set[tuple[str, ...]] = set()
        self._waiting = [tuple(command) for command in commands]
        self._package: Mapping[str, object] = {}
        with suppress(ValueError):
            package = parse("package.json", texts.get(self.path("package.json"), ""))
            self._package = table(package, "scripts")
        while self._waiting:
            if (words := self._waiting.pop()) not in self._seen:
                self._seen.add(words)
                self._follow(words)

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self._subfolder, name))

    def _follow(self, words: tuple[str, ...]) -> None:
        for word, following in zip(words, (*words[1:], ""), strict=False):
            option, _, attached = word.partition("=")
            if option in _NAMES_A_FILE:
                self.files.add(self.path(attached or following))
        start = next((n for n, word in enumerate(words) if not _WRAPPER.fullmatch(word)), None)
        if start is None:
            return
        first, *rest = words[start:]
        program = posixpath.basename(first)
        operands = [word for word in rest if not word.startswith("-")]
        if program in _MANAGERS:
            self._run_scripts(operands)
        elif program in ("make", "$(MAKE)"):
            self._make(rest)
        elif _INTERPRETER.fullmatch(program):
            self._interpret(program, rest, operands)
        elif "/" in first:
            self._run_file(first, shell=not posixpath.splitext(first)[1] or first.endswith(".sh"))
        elif "-c" in rest[:-1]:
            self.files.add(self.path(rest[rest.index("-c") + 1]))

    def _interpret(self, program: str, rest: list[str], operands: list[str]) -> None:
        shell = bool(_SHELL.fullmatch(program)) or program in ("source", ".")
        if not operands or "--test" in rest or "--check" in rest:
            return
        options = rest[: rest.index(operands[0])]
        if shell and any(re.fullmatch(r"-[a-z]*c", option) for option in options):
            self._read_shell(operands[0])
        elif "-m" in options:  # a file of that name would be run instead of the installed module
            module = operands[0].replace(".", "/")
            self.files.update(map(self.path, (f"{module}.py", f"{module}/__main__.py")))
            self._waiting.append(tuple(rest[rest.index(operands[0]) :]))
        else:
            preloads = {"-r", "--require", "--import", "--loader"}.intersection(options)
            for name in operands[: 1 + len(preloads)]:
                self._run_file(name, shell)

    def _run_file(self, name: str, shell: bool) -> None:
        path = self.path(name)
        self.files.add(path)
        if shell and not path.startswith(("/", "../")) and path not in self.consulted:
            self.consulted.add(path)
            self._read_shell(self._texts.get(path, ""))

    def _run_scripts(self, operands: list[str]) -> None:
        self.consulted.add(self.path("package.json"))
        if operands[:1] in ([], ["install"], ["ci"], ["i"]):
            operands = list(_INSTALL_HOOKS)
        elif operands[0] == "exec":
            self._read_shell(" ".join(operands[1:]))
        for operand in operands:
            prefix, star, _ = operand.partition("*")
            for name in [n for n in self._package if n.startswith(prefix)] if star else [operand]:
                for script in {name, f"pre{name}", f"post{name}"} - self.scripts:
                    self.scripts.add(script)
                    self._read_shell(str(self._package.get(script, "")))

    def _make(self, rest: list[str]) -> None:
        names = [rest[rest.index("-f") + 1]] if "-f" in rest[:-1] else MAKEFILES
        targets = [w for w in rest if not re.match(r"-|\d+$|\w+=", w) and w not in names]
        for path in map(self.path, names):
            self.consulted.add(path)
            lines = Makefile(self._texts.get(path, "")).reached(targets)
            self.recipes.setdefault(path, []).extend(lines)
            for line in lines:
                if line.startswith(("include ", "-include ")):
                    self.files.update(map(self.path, line.split()[1:]))
                elif "$(MAKE)" not in line:  # `reached` has followed those
                    self._read_shell(line.lstrip("@-+"))

    def _read_shell(self, text: str) -> None:
        for command in re.split(r"[;&|\n]", text.replace("\\\n", " ")):
            words = tuple(word.strip("\"'") for word in command.split())
            if words and not words[0].startswith("#"):
                self._waiting.append(words)
