"""What the Run pane says while there is no task to show."""

from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.check_up import check_up_lines
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import BAD, KEY, MUTED, WARN, text
from quarterdeck.tui.mirror import Mirror


def welcome_lines(mirror: Mirror, demo: bool) -> list[Line]:
    if problem := mirror.lost or mirror.agents_problem:
        return list(paragraphs(problem, BAD))
    if mirror.agents is None:
        return []
    see_demo = [] if demo else [_offer("demo", "Watch the demo: it needs no account or network.")]
    if mirror.lacks_agents:
        names = ", ".join(agent.name for agent in mirror.agents[:4] if agent.install)
        return [
            Line(text("No coding agent is installed.", f"bold {WARN}")),
            Line(text(f"Quarterdeck can install {names} and others.", MUTED)),
            Line(),
            _offer("agents", "Install an agent, and log in."),
            _offer("new", "Then start a task."),
            *see_demo,
            Line(),
            *check_up_lines(mirror.diagnoses),
        ]
    installed = ", ".join(agent.name for agent in mirror.agents if agent.path or agent.api)
    about = "An agent works in a worktree of its own, your checks judge it, and you land it."
    return [
        Line(text("Say what you want changed.", "bold")),
        Line(text(about, MUTED)),
        Line(),
        _offer("new", "Start a task."),
        _offer("shell", "Open a shell."),
        _offer("agents", "See, install or log in to agents."),
        *see_demo,
        _offer("help", "See every key."),
        Line(),
        Line(text(installed), text("Agents  ", MUTED)),
        *check_up_lines(mirror.diagnoses),
    ]


def _offer(action: str, words: str) -> Line:
    return Line(text(words), text(f"{key(action)}  ", KEY))
