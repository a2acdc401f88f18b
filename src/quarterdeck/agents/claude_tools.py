"""Claude Code's tool calls, as a line for the log and as a request for permission."""

import os

from quarterdeck.agents.contract import Permission, Step
from quarterdeck.agents.fields import Fields
from quarterdeck.agents.paths import shortened

_SUBJECTS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description")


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


def permission(tool: str, arguments: Fields, cwd: str) -> Permission:
    command = arguments["command"].text
    if tool == "Bash" and command and not arguments["dangerouslyDisableSandbox"]:
        return Permission("command", tool, command)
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
    return Permission("other", tool, arguments.shown(2))


def _diff(title: str, old: str, new: str) -> str:
    lines = [f"-{line}" for line in old.splitlines()] + [f"+{line}" for line in new.splitlines()]
    return "\n".join([title, *lines])
