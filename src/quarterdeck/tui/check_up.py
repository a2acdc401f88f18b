"""The doctor's findings, as the Run pane gives them until there is a task."""

import asyncio
from collections.abc import Iterator, Sequence

from quarterdeck.model.diagnosis import GLYPHS, Diagnosis
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import BAD, GOOD, MUTED, WARN, text
from quarterdeck.tui.mirror import Mirror

COLOURS = {"ok": GOOD, "warn": WARN, "fault": BAD}


async def check_up(mirror: Mirror, project: str) -> None:
    from quarterdeck.protocol.doctor import diagnose

    try:
        found = await asyncio.to_thread(diagnose, mirror.home, project, mirror.env, quick=True)
    except QuarterdeckError as error:
        found = [Diagnosis("doctor", "fault", error.message)]
    mirror.diagnosed(found)


def check_up_lines(found: Sequence[Diagnosis]) -> Iterator[Line]:
    """The worst first. That there is no agent is told above these."""
    ill = [each for each in found if each.status != "ok" and each.name != "agents"]
    for each in sorted(ill, key=lambda each: each.status != "fault"):
        colour = COLOURS[each.status]
        name = text(f"{each.name.capitalize()}: ", colour)
        yield Line(name + text(each.message), text(f"{GLYPHS[each.status]} ", colour))
        if each.fix:
            yield Line(text(each.fix), text("→ ", colour))
    if ill:
        yield Line(text(f"{key('doctor')} checks again.", MUTED))
    elif found:
        well = f"Git, the sandbox and your settings are in order. {key('doctor')} checks the rest."
        yield Line(text(well, MUTED), text("✓ ", GOOD))
