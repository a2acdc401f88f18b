"""What the adapters share whose agents differ only by their data files."""

import asyncio
import re
import shlex

from quarterdeck.agents import failures
from quarterdeck.agents.contract import Host, Turn, TurnEnd
from quarterdeck.agents.paths import instructions
from quarterdeck.agents.peer import Peer
from quarterdeck.agents.vendor import VENDORS, Source, Vendor
from quarterdeck.model.money import Payer

_DECLARED = Vendor("", "", "", Source(), ())  # an agent in the settings: the protocol and no more
_LOGIN = re.compile(
    r"\b401\b|unauthori[sz]ed|unauthenticated|authentication|not (logged|signed) in"
    r"|(no|missing|invalid|incorrect) api.key|api.key (is )?(not valid|missing|invalid)",
    re.IGNORECASE,
)
_LIMIT = re.compile(
    r"\b(402|429)\b|(rate|usage).?limit|quota|too many requests|insufficient (balance|credit)",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(r"\b404\b|model.{0,80}(not.?found|not exist|not supported)", re.IGNORECASE)
_LOST = re.compile(
    r"session.{0,80}not found|(unknown|invalid|no( previous| such)?) session", re.IGNORECASE
)


class Described(Peer):
    def __init__(self, turn: Turn, host: Host) -> None:
        super().__init__(turn, host)
        self.vendor = VENDORS.get(turn.route.agent, _DECLARED)
        self.payer: Payer = "scripted" if turn.route.scripted else "unknown"
        ways = self.vendor.launch
        self.launches = [ways.always]
        self.launches += [ways.sandboxed] if turn.sandboxed else []
        self.launches += [ways.read_only] if turn.read_only else []
        self.launches += [turn.board.filled(ways.board)] if turn.board else []

    def argv(self) -> list[str]:
        route = self.turn.route
        added = (word for launch in self.launches for word in launch.arguments)
        return [route.executable, *route.argv, *self.vendor.arguments, *added]

    def environment(self) -> dict[str, str]:
        own = self.vendor.added_variables(self.turn.env) if self.vendor.state else {}
        return own | {k: v for launch in self.launches for k, v in launch.environment.items()}

    @property
    def prompt(self) -> str:
        """As mere text: these agents take a leading sign for a command of their own."""
        prompt = self.turn.prompt
        return f"The request:\n{prompt}" if re.match(r"\s*[/$!@]", prompt) else prompt

    async def instructions(self) -> str:
        """Distrust keeps out the repository's settings, and often its instructions with them."""
        names = tuple(name for launch in self.launches for name in launch.instructions)
        if self.turn.session or not names:
            return ""
        return await asyncio.to_thread(instructions, self.turn, names)

    def is_lost(self, cause: str) -> bool:
        own = self.vendor.lost
        return bool(self.turn.session and (_LOST.search(cause) or (own and re.search(own, cause))))

    def failure(self, cause: str) -> TurnEnd:
        """No vendor has a field for the kind of failure, so its words decide."""
        if _LOGIN.search(cause):
            return self.login_required(cause)
        if _LIMIT.search(cause):
            return failures.usage_limit(self.turn, cause)
        if _NO_MODEL.search(cause):
            return failures.model_unavailable(self.turn, cause)
        return failures.failed(self.turn, cause)

    def login_required(self, cause: str) -> TurnEnd:
        program = self.vendor.program.rpartition("/")[2] or self.turn.route.executable
        login = shlex.join([program, *self.vendor.interface.login])
        return failures.login_required(self.turn, cause, login)
