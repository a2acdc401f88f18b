"""A desktop tool that the operator drives: we only prepare its folder and its brief."""

from quarterdeck.agents.contract import Adapter, Starter, TurnEnd
from quarterdeck.model.money import Usage
from quarterdeck.model.plan import Capabilities
from quarterdeck.model.status import Reason


class HandOffAdapter(Adapter):
    can = Capabilities(read_only=False)

    async def take(self, start: Starter) -> TurnEnd:
        self.host.usage((Usage(),))  # what the tool costs is unknown
        return TurnEnd(failure=Reason.HAND_OFF, message=self.turn.prompt)
