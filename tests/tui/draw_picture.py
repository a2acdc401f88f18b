"""Redraws docs/screen.svg from the snapshots' scene: `python -m tests.tui.draw_picture`."""

import asyncio
import re
from pathlib import Path

from tests.tui.scene import PLACE, Scene
from tests.tui.user import at_screen


async def draw():
    async with at_screen(Scene().mirror, PLACE, (120, 36)) as user:
        await user.sees("Edit src/export.py", "git log")
        await user.pilot.pause()
        svg = user.app.export_screenshot(title="qd", simplify=True)
    # With no web font to fetch, and with its spaces kept, it looks the same in any viewer.
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code,", "DejaVu Sans Mono, Menlo, Consolas,")
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    (Path(__file__).parents[2] / "docs" / "screen.svg").write_text(svg)


if __name__ == "__main__":
    asyncio.run(draw())
