"""Registering the MCP server with the agents that are to lead."""

from quarterdeck.model.registration import Registration
from quarterdeck.protocol.commands import OPERATOR, Call


class ListRegistrations(Call[list[Registration]], frozen=True):
    """One for each agent that can be set up."""

    roles = OPERATOR


class Register(Call[Registration], frozen=True):
    roles = OPERATOR
    agent: str


class Unregister(Call[list[Registration]], frozen=True):
    roles = OPERATOR
    agent: str | None = None  # unset, all that were ever registered from here
