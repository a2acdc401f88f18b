"""A new task's options: each declared once, and read from what was typed."""

import os
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Request
from quarterdeck.tui.dialogs.fields import Prose, Toggle, Word
from quarterdeck.tui.hosts import tilde


class Option(NamedTuple):
    id: str  # the field of Request, but for `proposal` and `when`
    label: str
    meaning: str
    widget: type[Prose | Word | Toggle] = Word
    wide: bool = False
    sticks: bool = False  # it is kept for the next task


WHEN = Option("when", "When", "02:30, off-peak or cron")
OPTIONS = (
    Option("checks", "Checks", "more commands, one a line", Prose, True, True),
    Option("agent", "Agent", "the default", sticks=True),
    Option("model", "Model", "the agent's own", sticks=True),
    Option("effort", "Effort", "low, medium or high", sticks=True),
    Option("rounds", "Rounds", "of rework"),
    Option("priority", "Priority", "higher starts first"),
    Option("timeout", "Timeout", "in seconds"),
    Option("budget", "Budget", "in dollars"),
    Option("preset", "Preset", "economy, balanced, quality", sticks=True),
    Option("after", "After", "task ids"),
    Option("team", "Team", "split it into packages", Toggle),
    Option("architect", "Architect", "an agent plans it", Toggle),
    Option("race", "Race", "agents, as claude,codex"),
    Option("compare", "Compare", "let all finish", Toggle),
    Option("workflow", "Workflow", "plan, build, review…"),
    Option("branch", "Branch", "to review"),
    Option("proposal", "Proposal", "an architect's task id"),
    WHEN,
    Option("packages_file", "Packages", "a TOML file"),
    Option("project", "Project", "this one", wide=True, sticks=True),
    Option("land", "Land", "once it succeeds", Toggle),
    Option("keep_commits", "Commits", "keep each round's", Toggle),
    Option("in_place", "In place", "in the folder itself", Toggle),
    Option("read_only", "Read only", "answer, and not edit", Toggle),
    Option("replace_checks", "Replace", "only the checks above", Toggle),
    Option("native", "Native", "with no sandbox", Toggle),
    Option("unattended", "Unattended", "allow every command inside the sandbox", Toggle, True),
)


def request_from(values: Mapping[str, str], project: str) -> Request:
    """Paths are relative to `project`. The daemon judges everything but the types."""
    fields: dict[str, object] = {"text": values.get("text", ""), "project": project}
    types = {field.name: field.type for field in msgspec.structs.fields(Request)}
    for option in OPTIONS:
        if option.id in types and (typed := values.get(option.id, "").strip()):
            try:
                value = _shaped(option, typed, project)
                fields[option.id] = msgspec.convert(value, types[option.id], strict=False)
            except msgspec.ValidationError:
                problem = f"{option.label} cannot be {typed!r}: it takes {_TAKES[option.id]}."
                raise Refused("bad_option", problem) from None
    return msgspec.convert(fields, Request)


def proposal_from(values: Mapping[str, str]) -> int | None:
    if not (typed := values.get("proposal", "").strip()):
        return None
    if not typed.isdecimal() or len(typed) > 18:
        raise Refused("bad_option", f"Proposal cannot be {typed!r}: it takes a task's id.")
    return int(typed)


_TAKES = {
    "effort": "low, medium or high",
    "preset": "economy, balanced or quality",
    "rounds": "a whole number",
    "priority": "a whole number",
    "timeout": "a number of seconds",
    "budget": "a number of dollars",
    "after": "task ids, such as 4, 7",
}


def _shaped(option: Option, typed: str, project: str) -> object:
    if option.widget is Toggle:
        return True
    match option.id:
        case "checks":
            return [line for line in typed.split("\n") if line.strip()]
        case "after" | "race":
            return typed.replace(",", " ").split()
        case "budget":
            return typed.removeprefix("$")
        case "priority":
            return typed.removeprefix("+")
        case "project" | "packages_file":
            return os.path.join(project, tilde.expand(typed))
    return typed
