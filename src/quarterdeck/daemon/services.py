"""What handlers work with."""

import asyncio
import time
from dataclasses import dataclass, field

from quarterdeck.engine.engine import Engine
from quarterdeck.engine.toolbox.overview import Overview
from quarterdeck.system.paths import Home
from quarterdeck.terminals.service import Terminals


@dataclass
class Services:
    home: Home
    engine: Engine
    terminals: Terminals = field(init=False)
    overview: Overview = field(init=False)
    started_at: float = field(default_factory=time.time)
    stopping: asyncio.Event = field(default_factory=asyncio.Event)

    def __post_init__(self) -> None:
        self.engine.state.database.on_damage = self.stopping.set
        self.terminals = Terminals(self.home)
        self.engine.occupied = self.terminals.occupy
        self.overview = Overview(self.engine, self.terminals.infos)

    @property
    def idle(self) -> bool:
        return self.engine.idle and self.terminals.idle and self.overview.jobs.idle

    async def close(self) -> None:
        await asyncio.gather(self.engine.close(), self.terminals.close(), self.overview.close())
