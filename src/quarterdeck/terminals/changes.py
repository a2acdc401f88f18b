"""Waking those who wait for something to change."""

import asyncio


class Changes:
    """A counter. However many changes a slow watcher misses, it wakes once."""

    def __init__(self) -> None:
        self.count = 0
        self._changed = asyncio.Event()

    def announce(self) -> None:
        self.count += 1
        self._changed.set()
        self._changed.clear()

    async def after(self, count: int) -> None:
        if self.count == count:
            await self._changed.wait()
