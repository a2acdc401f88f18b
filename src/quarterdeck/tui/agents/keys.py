"""The Agents screen's keys, declared once. They feed its footer and its `?` menu."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from quarterdeck.model.agent_status import (
    AgentStatus,
    Verb,
    why_not_log_in,
    why_not_start,
    why_not_use,
)
from quarterdeck.tui.agents.doctor import open_doctor
from quarterdeck.tui.keyed import DETAIL_KEYS, LAST_KEYS, Key, cursor_keys

if TYPE_CHECKING:
    from quarterdeck.tui.agents.screen import AgentsScreen

WhyNot = Callable[["AgentsScreen"], str | None]


def _agent(why_not: Callable[[AgentStatus], str | None]) -> WhyNot:
    def check(view: "AgentsScreen") -> str | None:
        if view.deck.mirror.lost:
            return "there is no daemon"
        return why_not(view.table.selected) if view.table.selected else "no agent is listed"

    return check


def _job(verb: Verb) -> WhyNot:
    return _agent(partial(why_not_start, verb))


_running = _agent(lambda agent: None if agent.busy else f"{agent.name} has no job running")
_others = _agent(lambda agent: None if agent.others else "there is no other copy")

# The footer offers them in this order. Laid out by hand, to read as a table.
# fmt: off
KEYS: tuple[Key["AgentsScreen"], ...] = (
    Key("agents_cancel", ("x",), "Cancel the job; the copy in use stays",
        lambda v: v.verbs.cancel(), _running, "cancel"),
    Key("agents_install", ("i",), "Install it in a folder of its own", lambda v: v.verbs.install(),
        _job("install"), "install"),
    Key("agents_login", ("l",), "Log in, in a terminal", lambda v: v.verbs.log_in(),
        _agent(why_not_log_in), "log in"),
    Key("agents_update", ("u",), "Update it to the newest version",
        lambda v: v.verbs.start("update"), _job("update"), "update"),
    Key("agents_models", ("m",), "List its models, modes and commands", lambda v: v.verbs.offers(),
        _agent(why_not_use), "models"),
    Key("agents_test", ("t",), "Test the connection, which calls a model", lambda v: v.verbs.test(),
        _agent(why_not_use), "test"),
    Key("agents_uninstall", ("X",), "Uninstall the copy that Quarterdeck installed",
        lambda v: v.verbs.uninstall(), _job("uninstall"), "uninstall"),
    Key("agents_repair", ("r",), "Repair it, by installing the same version afresh",
        lambda v: v.verbs.start("repair"), _job("repair"), "repair"),
    Key("agents_copy", ("c",), "Choose another copy", lambda v: v.verbs.choose_copy(), _others,
        "copy"),
    Key("agents_method", ("I",), "Install it by another method", lambda v: v.verbs.choose_method(),
        _job("install")),
    Key("agents_check", ("v",), "Look up the newest version", lambda v: v.verbs.start("check"),
        _job("check")),
    Key("agents_lead", ("M",), "Let it delegate, by the MCP server; or undo that",
        lambda v: v.verbs.lead(), _agent(lambda _: None)),
    Key("agents_doctor", ("H",), "Run the doctor", lambda v: open_doctor(v.deck), label="doctor"),
    Key("agents_refresh", ("R",), "Probe every agent again", lambda v: v.refresh_all(),
        label="refresh"),
    *cursor_keys("agent"),
    *DETAIL_KEYS,
    *LAST_KEYS,
)
# fmt: on
