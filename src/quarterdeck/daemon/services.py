"""What handlers work with."""

import asyncio
import time
from dataclasses import dataclass, field

from quarterdeck.engine.engine import Engine
from quarterdeck.system.paths import Home


@dataclass
class Services:
    home: Home
    engine: Engine
    started_at: float = field(default_factory=time.time)
    stopping: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def idle(self) -> bool:
        return self.engine.idle

    async def close(self) -> None:
        await self.engine.close()
