"""Work that goes on while keys are handled."""

import asyncio
from collections.abc import Awaitable, Callable

from textual.dom import DOMNode


def in_background(owner: DOMNode, work: Callable[[], Awaitable[object]], group: str = "") -> None:
    """It ends with its owner, and replaces whatever the owner has running in the same group."""

    async def run() -> None:
        await asyncio.sleep(0)  # from Python 3.12, Textual would start it within the caller
        await work()

    owner.run_worker(run, group=group or "default", exclusive=bool(group))  # type: ignore[arg-type]
