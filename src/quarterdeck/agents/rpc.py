"""JSON-RPC with an agent: calls go both ways."""

import asyncio
import itertools
from abc import abstractmethod
from typing import ClassVar

from quarterdeck.agents.contract import Host, Turn
from quarterdeck.agents.fields import Fields
from quarterdeck.agents.peer import Message, Peer


class Refusal(Exception):
    """The agent answered a request of ours with an error."""

    def __init__(self, cause: str, error: Fields | None = None) -> None:
        super().__init__(cause)
        self.error = error or Fields()


class RpcPeer(Peer):
    envelope: ClassVar[Message] = {"jsonrpc": "2.0"}

    def __init__(self, turn: Turn, host: Host) -> None:
        super().__init__(turn, host)
        self._ids = itertools.count(1)
        self._calls: dict[int, asyncio.Future[Fields]] = {}

    @abstractmethod
    def notified(self, method: str, params: Fields) -> None: ...

    @abstractmethod
    def asked(self, request: Fields) -> None:
        """See to it that the request gets a `reply`."""

    def receive(self, message: Fields) -> None:
        method = message["method"].text
        if method and message["id"].raw is not None:
            self.asked(message)
        elif method:
            self.notified(method, message["params"])
        elif (call := self._calls.pop(message["id"].count, None)) and not call.done():
            call.set_result(message)

    def notify(self, method: str, params: Message | None = None) -> None:
        self.send({**self.envelope, "method": method, **({"params": params} if params else {})})

    def request(self, method: str, params: Message) -> asyncio.Future[Fields]:
        """The whole reply, for a caller that may not wait for it."""
        request_id = next(self._ids)
        self._calls[request_id] = asyncio.get_running_loop().create_future()
        self.send({**self.envelope, "id": request_id, "method": method, "params": params})
        return self._calls[request_id]

    async def call(self, method: str, params: Message) -> Fields:
        return result_of(await self.request(method, params))

    def reply(self, request: Fields, result: Message | None) -> None:
        """None refuses a method that we do not serve."""
        error = {"code": -32601, "message": f"Quarterdeck does not serve {request['method'].text}"}
        outcome = {"error": error} if result is None else {"result": result}
        self.send({**self.envelope, "id": request["id"].raw, **outcome})


def result_of(reply: Fields) -> Fields:
    if error := reply["error"]:
        raise Refusal(error["message"].text or error.shown(), error)
    return reply["result"]
