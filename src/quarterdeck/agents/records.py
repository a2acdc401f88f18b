"""What is remembered of each agent: the copy that was chosen, and how its last use went."""

import logging
import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from quarterdeck.config.settings import AgentSettings, Settings
from quarterdeck.model.agent_copy import Copy
from quarterdeck.model.agent_status import Fact
from quarterdeck.model.errors import Refused
from quarterdeck.model.record import Record
from quarterdeck.system.paths import Home


class Known(Record, frozen=True):
    chosen: str | None = None
    used: Copy | None = None  # by the last attempt
    stamp: str = ""  # of that copy's file, which need not be read again while it holds
    access: Fact = Fact()


def usual_install_root(home: Home) -> str:
    """Beside the state and not in it, since the sandbox hides that."""
    return os.path.join(home.root, "agents") if home.root else f"{home.data}-agents"


class Records:
    """Within the state, where no sandboxed agent can reach them."""

    def __init__(self, home: Home) -> None:
        self._home, self._file = home, Path(home.state, "agents.json")
        self._known: dict[str, Known] | None = None

    def __getitem__(self, agent_id: str) -> Known:
        return self._all().get(agent_id, Known())

    def choose(self, agent_id: str, path: str | None) -> None:
        try:
            self._write(agent_id, replace(self[agent_id], chosen=path))
        except OSError as error:
            raise Refused("cannot_save", f"Cannot write {self._file}: {error.strerror}.") from None

    def note(self, agent_id: str, **changes: Any) -> None:
        """No task fails for want of this."""
        try:
            self._write(agent_id, replace(self[agent_id], **changes))
        except OSError:
            logging.getLogger(__name__).exception("Cannot write %s", self._file)

    def applied_to(self, settings: Settings) -> Settings:
        """With the usual install root, and each chosen copy as the `path` where none is named."""
        agents = dict(settings.agents)
        for agent_id, known in self._all().items():
            own = agents.get(agent_id, AgentSettings())
            if known.chosen and own.path is None:
                agents[agent_id] = replace(own, path=known.chosen)
        root = settings.install_root or usual_install_root(self._home)
        return replace(settings, agents=agents, install_root=root)

    def _all(self) -> dict[str, Known]:
        if self._known is None:
            try:
                self._known = msgspec.json.decode(self._file.read_bytes(), type=dict[str, Known])
            except FileNotFoundError:
                self._known = {}
            except (OSError, msgspec.DecodeError) as error:
                problem = f"Cannot use {self._file}: {error}. Remove it to choose the agents anew."
                raise Refused("bad_settings", problem) from None
        return self._known

    def _write(self, agent_id: str, known: Known) -> None:
        if known != self[agent_id]:
            changed, draft = self._all() | {agent_id: known}, self._file.with_suffix(".new")
            with draft.open("wb") as file:
                file.write(msgspec.json.encode(changed))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._file)
            self._known = changed
