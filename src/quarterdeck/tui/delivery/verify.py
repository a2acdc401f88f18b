"""Running the checks with no agent, and the verdict."""

from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from textual.content import Content

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.task import Task, Verdict
from quarterdeck.protocol.commands import Verify
from quarterdeck.protocol.remote import new_command_id
from quarterdeck.protocol.settings_commands import GetSettings
from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.dialogs.sheets import Sheet
from quarterdeck.tui.look import ACTIVE, BAD, GOOD, MUTED, short_path, text
from quarterdeck.tui.panes.tabs.checks import result_lines
from quarterdeck.tui.panes.tabs.findings import finding_lines
from quarterdeck.tui.settings.trust import ask_for_trust
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

UNCONFINED = (
    "No sandbox works here, so nothing will confine the set-up or the checks. They can read, "
    "change and delete whatever you can."
)


async def choose(deck: "Deck", task: Task | None) -> None:
    project = deck.place.project
    name = f"The project as it is now: {short_path(project)}"
    entries = [Entry("p", name, partial(_run, deck, "the project", Verify(project)))]
    if task:
        run = partial(_run, deck, f"task {task.id}", Verify(task.project, task.id))
        why_not = None if task.started_at else "it has not started"
        entries.append(Entry("t", f"Task {task.id}: {task.title}", run, why_not))
    await deck.open(Menu("Run the checks on what?", lambda _: entries))


async def _run(deck: "Deck", subject: str, command: Verify) -> None:
    """Closing the sheet stops nothing: the verdict then comes as a notice."""
    sheet, name = Sheet(f"Verify {subject}", []), new_command_id(deck.mirror.home)

    def show(running: Content) -> None:
        sheet.write([Line(running), Line(text("They go on if you close this.", MUTED))])

    async def verify() -> None:
        try:
            with deck.progress.of(f"Verifying {subject}", name, show):
                verdict = await deck.mirror.client.call(command, name)
            lines, message, passed = _verdict_lines(verdict), verdict.message, verdict.passed
        except QuarterdeckError as error:
            lines, message, passed = list(paragraphs(error.message, BAD)), error.message, False
            if error.code == "needs_native" and deck.app.screen is sheet:
                sheet.action_close()
                again = partial(_run, deck, subject, replace(command, native=True))
                about = list(paragraphs(UNCONFINED))
                return await deck.open(Sheet("Run without a sandbox?", about, "run them", again))
            if error.code == "untrusted" and deck.app.screen is sheet:
                sheet.action_close()
                return deck.verbs.start(partial(_trust_first, deck, subject, command))
        if sheet.is_attached:
            return sheet.write(lines)
        return deck.say(f"Verifying {subject}: {message}", problem=not passed)

    await deck.open(sheet)
    show(text("◆ Running the set-up and the checks… ", ACTIVE))
    in_background(deck, verify)


async def _trust_first(deck: "Deck", subject: str, command: Verify) -> None:
    if shown := (await deck.mirror.client.call(GetSettings(command.project))).commands:
        await ask_for_trust(deck, command.project, shown, partial(_run, deck, subject, command))


def _verdict_lines(verdict: Verdict) -> list[Line]:
    word = text("✓ Passed: ", GOOD) if verdict.passed else text("✗ Not passed: ", BAD)
    about = f"tree {verdict.tree[:8]}, compared with {verdict.base[:8]}"
    return [
        *paragraphs(verdict.message, "bold", word),
        Line(text(about, MUTED)),
        Line(),
        *(line for check in verdict.checks for line in result_lines(check)),
        Line(),
        *finding_lines(verdict.findings),
    ]
