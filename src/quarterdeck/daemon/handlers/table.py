"""Binding commands to the functions that carry them out."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints

from quarterdeck.protocol.commands import Command, Role
from quarterdeck.system.environment import Environment

if TYPE_CHECKING:
    from quarterdeck.daemon.services import Services


@dataclass(frozen=True)
class Caller:
    role: Role
    env: Environment
    command_id: str

    @property
    def is_operator(self) -> bool:
        return self.role is Role.OPERATOR


# A call's handler is a coroutine, or a plain function that runs at once and in order of arrival.
# A stream's handler is an async generator.
Handler = Callable[["Services", Caller, Any], Awaitable[Any] | AsyncIterator[Any] | None]
H = TypeVar("H", bound=Handler)

HANDLERS: dict[str, tuple[type[Command[Any]], Handler]] = {}


def handles(handler: H) -> H:
    """Register a function for the command that its `command` parameter is annotated with."""
    command = get_type_hints(handler)["command"]
    HANDLERS[command.__name__] = command, handler
    return handler
