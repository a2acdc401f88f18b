"""Enough of a Makefile to say which targets it has, and which lines a target depends on."""

import re
from collections import defaultdict
from collections.abc import Iterable

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")

_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)?([\w.-]+)\s*(?::{1,3}|[?+!])?=")
_RULE = re.compile(r"([^:=#]+):(?!=)")
_VARIABLE = re.compile(r"\$[({]([\w.-]+)")
_WORD = re.compile(r"[\w./%-]+")
_EVERYWHERE = (".IGNORE", ".ONESHELL", ".SHELLFLAGS", ".DEFAULT_GOAL", "SHELL", "MAKEFLAGS", "PATH")


class Makefile:
    def __init__(self, text: str) -> None:
        self.rules: dict[str, list[list[str]]] = defaultdict(list)  # a heading, then its recipe
        self._variables: dict[str, list[list[str]]] = defaultdict(list)
        self._includes: list[str] = []
        rule: list[str] = []
        for line in text.replace("\r\n", "\n").replace("\\\n", " ").split("\n"):
            if line.startswith("\t"):
                rule.append(line.strip())
            elif assigned := _ASSIGNMENT.match(line := line.partition("#")[0].strip()):
                self._variables[assigned[1]].append([line])
            elif line.startswith(("include ", "-include ")):
                self._includes.append(line)
            elif targets := _RULE.match(line):
                rule = [line]
                for target in targets[1].split():
                    self.rules[target].append(rule)

    def reached(self, targets: Iterable[str]) -> list[str]:
        """The rules and variables that making the targets uses. None means the first target."""
        first = [target for target in self.rules if not target.startswith(".")][:1]
        waiting = [*(list(targets) or first), *_EVERYWHERE]
        names, blocks, lines = set(), set(), list(self._includes)
        while waiting:
            if (name := waiting.pop()) in names:
                continue
            names.add(name)
            for block in (*self.rules.get(name, ()), *self._variables.get(name, ())):
                if id(block) not in blocks:
                    blocks.add(id(block))
                    lines += block
                    for line in block:
                        names_targets = line is block[0] or "make" in line.lower()
                        waiting += (_WORD if names_targets else _VARIABLE).findall(line)
        return lines
