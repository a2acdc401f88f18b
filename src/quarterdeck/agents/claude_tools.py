"""Claude Code's tool calls, as a line for the log and as a request for permission."""

import os
import re

from quarterdeck.agents import env_dumps
from quarterdeck.agents.contract import Permission, Step, Turn
from quarterdeck.agents.fields import Fields
from quarterdeck.agents.paths import shortened
from quarterdeck.agents.readonly import SECRET_FILES
from quarterdeck.model.text import lines_of

_SUBJECTS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description")
# It would read these unasked, as it does any file in its folder; and it fetches from some sites so.
_ALWAYS_ASK = (
    *(f"Read(//**/{name})" for name in SECRET_FILES),
    *("Bash(* .env*)", "Bash(*/.env*)", "WebFetch"),
)
_TOOLS_OF_KIND = {"command": "Bash", "read": "Read", "edit": "Edit", "fetch": "WebFetch"}


class OwnPlan:
    """Its list of things to do, which one tool writes whole and two others change."""

    def __init__(self) -> None:
        self._steps: dict[str, Step] = {}

    def change(self, call: Fields) -> list[Step]:
        """The plan, if this call changes it."""
        given, steps = call["input"], self._steps
        match call["name"].text:
            case "TodoWrite":
                return [
                    Step.of(each["content"].text, each["status"].text) for each in given["todos"]
                ]
            case "TaskCreate":
                steps[str(len(steps) + 1)] = Step(given["subject"].text, "open")
            case "TaskUpdate" if given["status"] and (step := steps.get(given["taskId"].text)):
                steps[given["taskId"].text] = Step.of(step.text, given["status"].text)
            case _:
                return []
        return list(steps.values())


def summary(tool: str, arguments: Fields, workspace: str) -> str:
    subject = next((text for key in _SUBJECTS if (text := arguments[key].text)), "")
    if tool == "Bash":
        return f"$ {subject}"
    return f"{tool} {shortened(subject, workspace)}".rstrip()


def output(content: Fields) -> str:
    return content.text or "\n".join(part["text"].text for part in content if part["text"])


def must_ask(turn: Turn) -> list[str]:
    """For `permissions.ask`. They may match too much, since our own rules judge what is asked."""
    asked = [*_ALWAYS_ASK]
    if turn.guards_environment:
        asked += [f"Bash({spelling})" for spelling in env_dumps.SPELLINGS]
    for rules in turn.restricted:
        asked += [
            _mentioning(os.path.basename(first), *rest) for first, *rest in rules.command_words
        ]
        asked += [_TOOLS_OF_KIND.get(tool, tool) for tool in rules.tools]
        for tool, patterns in (("Read", rules.read), ("Edit", rules.edit)):
            for pattern in patterns:
                path = os.path.expanduser(pattern).rstrip("/").removeprefix("./")
                path = f"/{path}" if path.startswith("/") else f"//**/{path}"
                asked += [f"{tool}({path})", f"{tool}({path}/**)"]
                names = [name for name in path.split("/") if name.strip("*")]
                asked += map(_mentioning, names[-1:] if pattern[0] in "/~" else names)
    return list(dict.fromkeys(asked))


def _mentioning(*words: str) -> str:
    pattern = re.sub(r"[^\w.-]+", "*", f"*{'*'.join(words)}*")
    return f"Bash({pattern})"


def permission(tool: str, arguments: Fields, cwd: str) -> Permission:
    command = arguments["command"].text
    if tool == "Bash" and command and not arguments["dangerouslyDisableSandbox"]:
        return Permission("command", tool, command)
    if tool == "WebFetch" and (url := arguments["url"].text):
        return Permission("fetch", tool, arguments.shown(2), urls=(url,))
    if named := arguments["notebook_path" if tool == "NotebookEdit" else "file_path"].text:
        path = named if named.startswith("~") else os.path.join(cwd, named)
        match tool:
            case "Read":
                return Permission("read", tool, path, (path,))
            case "Write":
                return Permission("edit", tool, _diff(path, "", arguments["content"].text), (path,))
            case "Edit":
                title = f"{path} (every occurrence)" if arguments["replace_all"] else path
                diff = _diff(title, arguments["old_string"].text, arguments["new_string"].text)
                return Permission("edit", tool, diff, (path,))
            case "NotebookEdit":
                return Permission("edit", tool, f"{path}\n{arguments.shown(2)}", (path,))
    if tool in ("Grep", "Glob") and (searched := arguments["path"].text):
        return Permission("other", tool, arguments.shown(2), (searched,))
    complete = bool(tool) and (bool(command) or tool != "Bash")
    return Permission("other", tool, arguments.shown(2), command=command, complete=complete)


def _diff(title: str, old: str, new: str) -> str:
    lines = [f"-{line}" for line in lines_of(old)] + [f"+{line}" for line in lines_of(new)]
    return "\n".join([title, *lines])
