"""The doctor's findings, on a sheet. It needs no daemon."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from quarterdeck.model.diagnosis import GLYPHS, Diagnosis
from quarterdeck.protocol.doctor import diagnose
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.check_up import COLOURS
from quarterdeck.tui.dialogs.sheets import Sheet
from quarterdeck.tui.look import MUTED, text

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck


async def open_doctor(deck: "Deck") -> None:
    sheet, mirror = Sheet("Doctor", [Line(text("Examining…", MUTED))]), deck.mirror

    async def examine() -> None:
        with deck.progress.of("Examining", show=lambda now: sheet.write([Line(now)])):
            found = await asyncio.to_thread(diagnose, mirror.home, deck.place.project, mirror.env)
        found += [Diagnosis("keys", "warn", each) for each in deck.preferences.problems]
        mirror.diagnosed(found)
        sheet.write(list(_lines(found)))

    await deck.open(sheet)
    sheet.attempt(examine)


def _lines(found: Sequence[Diagnosis]) -> Iterator[Line]:
    width = max(len(each.name) for each in found) + 2
    for each in found:
        lead = text(f"{GLYPHS[each.status]} {each.name:{width}}", COLOURS[each.status])
        yield Line(text(each.message, MUTED if each.status == "ok" else ""), lead)
        if each.fix:
            yield Line(text(each.fix), text("→ ".rjust(width + 2), COLOURS[each.status]))
