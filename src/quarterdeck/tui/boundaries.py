"""What confines each route, on a sheet, and the question before work that nothing confines."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from quarterdeck.model.boundary import Boundary
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.task import Task
from quarterdeck.protocol.boundary_commands import GetBoundaries
from quarterdeck.protocol.commands import Call
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.dialogs.sheets import Sheet
from quarterdeck.tui.look import BAD, MUTED, text

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

_NO_SANDBOX = "Nothing confines its agent or its checks: they can do all that you can."


async def open_boundaries(deck: "Deck") -> None:
    sheet = Sheet("Boundaries", [Line(text("Looking…", MUTED))])

    async def look() -> None:
        sheet.write(list(_lines(await deck.mirror.client.call(GetBoundaries(deck.place.project)))))

    await deck.open(sheet)
    sheet.attempt(look)


async def set_going(deck: "Deck", command: Call[Task], done: Callable[[Task], object]) -> None:
    """A task with no sandbox is asked about, and `done` follows a yes."""

    async def call(order: Any) -> None:
        done(await deck.mirror.client.call(order))

    def natively() -> Awaitable[None]:
        return call(replace(command, native=True))

    try:
        await call(command)
    except QuarterdeckError as error:
        if error.code != "needs_native":
            raise
        await deck.verbs.confirm("Run it with no sandbox?", _NO_SANDBOX, "run it", natively)


def _lines(found: Sequence[Boundary]) -> Iterator[Line]:
    for position, boundary in enumerate(found):
        yield from [Line(text(""))] * bool(position)
        yield Line(text(boundary.name, "bold"))
        for label, value in boundary.rows():
            style = MUTED if label in ("Hidden", "Censored", "Except") else ""
            yield Line(
                text(value, style if boundary.confined else BAD), text(f"  {label:13}", MUTED)
            )
