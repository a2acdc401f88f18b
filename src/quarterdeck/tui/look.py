"""Colours, stylesheets, and the one way in which text gets onto the screen."""

import os
from pathlib import Path

from textual.content import Content

from quarterdeck.model.status import Status
from quarterdeck.model.task import Task
from quarterdeck.model.text import plain
from quarterdeck.tui.hosts import tilde

ACTIVE, MUTED, GOOD, WARN, BAD = "$primary", "$secondary", "$success", "$warning", "$error"
KEY, CURSOR = "bold $primary", "on $panel"

STATUS_COLOURS = {
    Status.QUEUED: MUTED,
    Status.RUNNING: ACTIVE,
    Status.VERIFYING: "$accent",
    Status.FIXING: "$accent",
    Status.NEEDS_USER: f"bold {WARN}",
    Status.SUCCEEDED: GOOD,
    Status.FAILED: BAD,
    Status.NEEDS_ATTENTION: WARN,
    Status.CANCELLED: MUTED,
    Status.INTERRUPTED: WARN,
}
_SHORT_WORDS = {Status.NEEDS_USER: "needs you", Status.NEEDS_ATTENTION: "attention"}


def stylesheet(name: str) -> Path:
    """A wheel has the stylesheets inside the package; a checkout has them at its top."""
    package = Path(__file__).parents[1]
    shipped = package / "styles"
    return (shipped if shipped.is_dir() else package.parents[1] / "styles") / f"{name}.tcss"


def text(words: str, style: str = "") -> Content:
    """One line that is never read as markup or as an escape sequence."""
    return Content.styled(plain(words).replace("\n", " ").expandtabs(4), style)


def hint(key: str, label: str) -> Content:
    return text(key, KEY) + text(f" {label}")


def hints(*pairs: tuple[str, str]) -> Content:
    return text("  ").join(hint(*pair) for pair in pairs)


def spread(left: Content, right: Content, width: int) -> Content:
    """`right` against the edge, and as much of `left` as then fits."""
    room = max(width - right.cell_length - 1, 1)
    return left.truncate(room, ellipsis=True, pad=True) + " " + right


def list_row(row: Content, selected: bool) -> Content:
    """The mark shows the cursor where there is no colour."""
    return (text("▌", ACTIVE) + row).stylize_before(CURSOR) if selected else text(" ") + row


def short_word(status: Status) -> str:
    return _SHORT_WORDS.get(status, status.value)


def task_colour(task: Task) -> str:
    if task.held:
        return STATUS_COLOURS[Status.NEEDS_USER]
    return MUTED if task.undone else STATUS_COLOURS[task.status]


def short_path(path: str) -> str:
    home = tilde.expand("~")
    return "~" + path.removeprefix(home) if path.startswith(home + os.sep) else path
