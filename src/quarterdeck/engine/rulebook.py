"""The operator's rules, laid over the built-in ones: deny beats ask, and ask beats allow."""

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from quarterdeck.agents.contract import Permission
from quarterdeck.agents.env_dumps import dumps_environment
from quarterdeck.agents.shell import simple_commands
from quarterdeck.agents.shell_parts import Part, TooDeep, parts_of
from quarterdeck.config.rules import Fetch, Rules
from quarterdeck.config.settings import Settings
from quarterdeck.engine import fetch
from quarterdeck.engine.patterns import covers, is_exactly, name_matches, resembles
from quarterdeck.engine.rules import allowed_unasked, is_control, resolve
from quarterdeck.model.plan import Route
from quarterdeck.model.rules import Effect, Rule, Ruling, Subject

MAX_COMMAND_CHARACTERS = 100_000
MAX_PATHS = 2000

_WRITERS = {"rm", "rmdir", "mv", "tee", "touch", "truncate", "chmod", "unlink", "mkdir", "shred"}
_COPIERS = {"cp", "ln", "install", "rsync"}
_UNREADABLE = Ruling("ask", "rules", "it is too long or too deep to hold against the rules")


def guards_environment(settings: Settings) -> bool:
    return settings.env_protect == "strict"


def listed(rules: Rules) -> list[Rule]:
    """Strongest first."""
    return [
        Rule(effect, subject, pattern, number)
        for effect in reversed(get_args(Effect))
        for subject in get_args(Subject)
        for number, pattern in enumerate(getattr(getattr(rules, effect), subject), 1)
    ]


def caveats(settings: Settings, routes: Iterable[Route], unattended: bool) -> str:
    """For the end of a plan's line on what is allowed."""
    said = ""
    if unattended and guards_environment(settings):
        said += "; printing the environment asks"
    if any(rule.effect != "allow" for rule in listed(settings.rules)):
        said += "; your deny and ask rules hold"
        # Claude Code is told what to ask for, and Codex asks for every command.
        if loose := {
            r.agent for r in routes if r.can.files and r.protocol not in ("claude", "codex")
        }:
            said += f", but not for what {' or '.join(sorted(loose))} does without asking"
    return said


def rule_for(request: Permission) -> Rule | None:
    """The allow rule that would cover this request and little else."""
    if request.kind == "other" and not request.command and request.tool.startswith("mcp__"):
        return None if "*" in request.tool else Rule("allow", "tools", request.tool)
    commands = simple_commands(request.detail) if request.kind == "command" else []
    if len(commands) == 1 and "*" not in request.detail:
        return Rule("allow", "commands", shlex.join(commands[0].argv))
    return None


@dataclass
class _Reach:
    """All that a request may run, read or change."""

    parts: list[Part]
    read: set[Path] = field(default_factory=set)
    edit: set[Path] = field(default_factory=set)


@dataclass(frozen=True)
class Rulebook:
    rules: Rules
    fetch: Fetch
    guards_environment: bool
    workspace: str
    cwd: str  # the project within the workspace
    checks: Sequence[tuple[str, ...]] = ()
    unattended: bool = False

    def judge(self, request: Permission) -> Ruling:
        fetches = [fetch.judge(url, self.fetch) for url in request.urls]
        if refused := next((each for each in fetches if each.effect == "deny"), None):
            return refused
        try:
            if restricted := self._restriction(request):
                return restricted
        except (TooDeep, OSError, ValueError):
            return _UNREADABLE
        if allowed_unasked(request, self.workspace, self.cwd, self.checks):
            return Ruling("allow", "", "it is a check, or plain work inside the workspace")
        if not request.complete:
            effect: Effect = "deny" if self.unattended else "ask"
            return Ruling(effect, "", "the agent did not say what it would do")
        if fetches and all(each.effect == "allow" for each in fetches):
            return fetches[0]
        if rule := self._allowance(request):
            return _ruling(rule)
        if self.unattended:
            return Ruling("allow", "", "the task is unattended")
        return Ruling("ask")

    @property
    def _top(self) -> Path:
        return Path(os.path.realpath(self.workspace))

    def _restriction(self, request: Permission) -> Ruling | None:
        rules = [rule for rule in listed(self.rules) if rule.effect != "allow"]
        if not rules and not self.guards_environment:
            return None
        line = request.detail if request.kind == "command" else request.command
        if len(line) > MAX_COMMAND_CHARACTERS:
            raise TooDeep
        reach = _Reach(parts_of(line))
        if any(rule.subject in ("read", "edit") for rule in rules):
            self._add_paths(reach, request)
        if rule := next((rule for rule in rules if self._meets(rule, request, reach)), None):
            return _ruling(rule)
        if self.guards_environment and any(map(dumps_environment, reach.parts)):
            return Ruling("ask", "env_protect", "it prints the environment")
        return None

    def _add_paths(self, reach: _Reach, request: Permission) -> None:
        here = resolve(Path(self.cwd), request.cwd or ".")
        folders = [here]  # where it may be, since any `cd` can fail
        read = {(here, path) for path in request.paths}  # an edit shows what it replaces
        edit = set(read) if request.kind == "edit" or request.tool == "apply_patch" else set()
        for part in reach.parts:
            words = [w.partition("=")[2] if w.startswith("-") else w for w in part.words[1:]]
            named = [w for w in (*words, *part.inputs) if 0 < len(w) < 1024 and "\n" not in w]
            read |= {(folder, word) for folder in folders for word in named}
            edit |= {(folder, word) for folder in folders for word in _written(part)}
            if part.program in ("cd", "pushd") and named:
                folders.append(resolve(folders[-1], named[-1]))
            if len(read) + len(edit) > MAX_PATHS:
                raise TooDeep
        for found, pairs in ((reach.read, read), (reach.edit, edit)):
            for folder, word in pairs:  # a link is known by its own name and by its target's
                path = word.replace("${HOME}", "~").replace("$HOME", "~")
                spelt = os.path.normpath(folder / os.path.expanduser(path))
                found |= {Path(spelt), resolve(folder, path)}

    def _meets(self, rule: Rule, request: Permission, reach: _Reach) -> bool:
        match rule.subject:
            case "tools":
                names = (request.tool.casefold(), request.kind)
                return any(name_matches(rule.pattern.casefold(), name) for name in names)
            case "commands":
                pattern = shlex.split(rule.pattern)
                return any(resembles(pattern, part.words) for part in reach.parts)
        paths, top = (reach.read if rule.subject == "read" else reach.edit), self._top
        patterns = {rule.pattern}
        if rule.pattern.startswith(("/", "~")):
            patterns.add(str(resolve(top, rule.pattern)))
        return any(covers(pattern, path, top, fold=True) for path in paths for pattern in patterns)

    def _allowance(self, request: Permission) -> Rule | None:
        rules = [rule for rule in listed(self.rules) if rule.effect == "allow"]
        if request.kind == "command":
            return self._command_allowance(request, [r for r in rules if r.subject == "commands"])
        if request.kind in ("read", "edit"):
            top, rules = self._top, [rule for rule in rules if rule.subject == request.kind]
            paths = [resolve(Path(self.cwd), path) for path in request.paths if "\0" not in path]
            if request.kind == "edit" and any(is_control(path) for path in _within(paths, top)):
                return None
            found = [next((r for r in rules if covers(r.pattern, p, top)), None) for p in paths]
            return found[0] if found and all(found) and len(found) == len(request.paths) else None
        tools = (rule for rule in rules if rule.subject == "tools" and not request.command)
        return next((rule for rule in tools if name_matches(rule.pattern, request.tool)), None)

    def _command_allowance(self, request: Permission, rules: Sequence[Rule]) -> Rule | None:
        used: list[Rule] = []

        def by_rule(argv: tuple[str, ...]) -> bool:
            found = [rule for rule in rules if is_exactly(shlex.split(rule.pattern), argv)]
            used.extend(found)
            return bool(found)

        whole = rules and allowed_unasked(request, self.workspace, self.cwd, self.checks, by_rule)
        return used[0] if whole and used else None


def _within(paths: Sequence[Path], top: Path) -> Iterator[Path]:
    return (path.relative_to(top) if path.is_relative_to(top) else path for path in paths)


def _written(part: Part) -> list[str]:
    operands = [word for word in part.words[1:] if word and not word.startswith("-")]
    in_place = part.program in ("sed", "perl") and any(
        word.startswith(("-i", "-pi", "--in-place")) for word in part.words
    )
    by_git = part.program == "git" and not {"rm", "mv", "restore"}.isdisjoint(operands[:1])
    if part.program in _WRITERS or in_place or by_git:
        return [*part.outputs, *operands]
    return [*part.outputs, *(operands[-1:] if part.program in _COPIERS else ())]


def _ruling(rule: Rule) -> Ruling:
    return Ruling(rule.effect, rule.name, f"it matches `{rule.pattern}`")
