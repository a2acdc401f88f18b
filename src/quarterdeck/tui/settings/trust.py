"""Asking the operator to trust a project's commands."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from quarterdeck.model.settings import ProjectCommands
from quarterdeck.protocol.settings_commands import TrustCommands
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.look import MUTED, short_path, text

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck


async def ask_for_trust(
    deck: "Deck", project: str, shown: ProjectCommands, then: Callable[[], Awaitable[object]]
) -> None:
    async def trust() -> None:
        await deck.mirror.client.call(TrustCommands(project, shown.declared))
        await then()

    news = "are new" if shown.standing == "new" else "have changed"
    lines = [
        Line(text(f"The commands of {short_path(shown.file)} {news}.")),
        Line(),
        *(Line(text(what), text(label.ljust(8), MUTED)) for label, what in shown.rows),
    ]
    await deck.verbs.confirm("Trust the project's commands?", lines, "trust them", trust)
