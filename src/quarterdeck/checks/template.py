"""The quarterdeck.toml that `qd init` writes."""

import shlex

import msgspec

from quarterdeck.checks.acceptance import ACCEPTANCE_FILE, read_acceptance
from quarterdeck.checks.declare import declare
from quarterdeck.checks.stack import derive
from quarterdeck.config.settings import ProjectSettings
from quarterdeck.model.plan import Check
from quarterdeck.model.text import one_line
from quarterdeck.system.environment import Environment

_EXAMPLE = Check("test", ("make", "test"))


def settings_text(folder: str, env: Environment) -> str:
    stack = derive(folder, env)
    accepted = read_acceptance(folder) or ProjectSettings()
    derived = accepted.checks is None
    checks = stack.checks if accepted.checks is None else declare(accepted.checks)
    concurrency = accepted.check_concurrency or (1 if derived and stack.serial else None)
    lines = [
        "# How Quarterdeck prepares and checks this project. Commands run without a shell.",
        *(f"# {one_line(note, 300)}" for note in stack.notes),
        "",
        "# Run in each new worktree, and again when the agent changes a manifest.",
        *(
            ["setup = [", *(f"    {_command(argv)}," for argv in stack.setup), "]"]
            if stack.setup
            else ['# setup = ["make deps"]']
        ),
        "",
        "# Ignored files to copy into each worktree. They are never committed.",
        '# copy = [".env"]',
        "",
        "# How many checks run at once, from 1 to 4.",
        f"check_concurrency = {concurrency}" if concurrency else "# check_concurrency = 2",
        "",
        "# Whether a task that changes nothing fails.",
        f"{'# ' * (accepted.require_changes is None)}require_changes = "
        + ("false" if accepted.require_changes is False else "true"),
        "",
        "# Each check must pass, even one that fails today; `optional = true` makes it only warn.",
        "# `timeout` is in seconds.",
    ]
    if not derived:
        lines.append(f"# Taken from {ACCEPTANCE_FILE}, which this file now replaces.")
    for check in checks:
        lines += [*_check(check), ""]
    if not checks:
        lines += [f"# {line}" for line in _check(_EXAMPLE)] if derived else ["checks = []"]
    return "\n".join(lines).rstrip() + "\n"


def _check(check: Check) -> list[str]:
    lines = ["[[checks]]", f"name = {_string(check.name)}", f"cmd = {_command(check.argv)}"]
    if check.timeout != _EXAMPLE.timeout:
        lines.append(f"timeout = {str(check.timeout).removesuffix('.0')}")
    return [*lines, "optional = true"] if check.optional else lines


def _command(argv: tuple[str, ...]) -> str:
    if (line := shlex.join(argv)) == " ".join(argv):
        return _string(line)
    return f"[{', '.join(map(_string, argv))}]"


def _string(text: str) -> str:
    """A JSON string is a TOML string, but for one character."""
    return msgspec.json.encode(text).decode().replace("\x7f", "\\u007f")
