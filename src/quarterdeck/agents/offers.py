"""Asking an agent, in its own protocol, what it offers and who is logged in. No model is called."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from quarterdeck import __version__
from quarterdeck.agents.acp import AUTH_REQUIRED
from quarterdeck.agents.acp_options import selector
from quarterdeck.agents.fields import Fields
from quarterdeck.model.agent_status import Fact, Offer, Offers
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.text import one_line
from quarterdeck.system.process import Child, Launcher, Program, read_tail

START_SECONDS = 60
COMMANDS_SECONDS = 2
MAX_PAGES = 20

_CLIENT = {"name": "quarterdeck", "title": "Quarterdeck", "version": __version__}
_ARGUMENTS = {
    "claude": (
        *("--print", "--verbose", "--input-format", "stream-json"),
        *("--output-format", "stream-json", "--setting-sources", "user", "--strict-mcp-config"),
        *("--settings", '{"disableAllHooks":true}'),
    ),
    "codex": ("app-server",),
}


class Declined(QuarterdeckError):
    def __init__(self, error: Fields) -> None:
        said = one_line(error["message"].text or error.shown(), 200)
        self.logged_out = error["code"].raw == AUTH_REQUIRED
        super().__init__("login_required" if self.logged_out else "probe_failed", said)


class _Line:
    def __init__(self, child: Child) -> None:
        self._child, self._ids = child, itertools.count(1)
        self.unasked: list[Fields] = []

    def send(self, **message: object) -> None:
        self._child.stdin.write(json.dumps(message).encode() + b"\n")

    async def until(self, wanted: Callable[[Fields], bool]) -> Fields:
        while line := await self._child.stdout.readline():
            with suppress(ValueError, RecursionError):
                if wanted(message := Fields(json.loads(line))):
                    return message
                self.unasked = [*self.unasked[-20:], message]
        raise EOFError

    async def call(self, method: str, **params: object) -> Fields:
        self.send(jsonrpc="2.0", id=(number := next(self._ids)), method=method, params=params)
        reply = await self.until(lambda m: m["id"].raw == number and not m["method"])
        if reply["error"]:
            raise Declined(reply["error"])
        return reply["result"]


@asynccontextmanager
async def _talking(launcher: Launcher, program: Program, protocol: str) -> AsyncIterator[_Line]:
    stderr = bytearray()
    program = replace(program, argv=[*program.argv, *_ARGUMENTS.get(protocol, ())])
    try:
        async with launcher.start(program) as child, asyncio.timeout(START_SECONDS):
            draining = asyncio.create_task(read_tail(child.stderr, stderr, 2000))
            try:
                yield _Line(child)
            except EOFError:
                await draining
                raise
            finally:
                draining.cancel()
                child.stdin.close()
    except TimeoutError:
        problem = f"It gave no answer in {START_SECONDS} seconds."
    except ValueError:
        problem = "It sent a line that is too long."
    except EOFError:
        last = stderr.decode(errors="replace").strip().rpartition("\n")[2]
        problem = f"It ended without an answer. {one_line(last, 200)}".strip()
    else:
        return
    raise QuarterdeckError("probe_failed", problem)


async def offers(launcher: Launcher, program: Program, protocol: str) -> Offers:
    async with _talking(launcher, program, protocol) as line:
        return await OFFERS[protocol](line, program.cwd)


async def login(launcher: Launcher, program: Program, protocol: str) -> Fact:
    """For Codex, and for an ACP agent that opens no session when logged out."""
    async with _talking(launcher, program, protocol) as line:
        if protocol == "codex":
            await _greet_codex(line)
            said = await line.call("account/read")
            if said["account"]:
                return Fact(True, one_line(said["account"]["type"].text))
            if said["requiresOpenaiAuth"]:
                return Fact(False)
            return Fact(None, "its provider takes no OpenAI login")
        try:
            await _open_session(line, program.cwd)
        except Declined as error:
            return Fact(False if error.logged_out else None, error.message)
        return Fact(True, "it opens a session")


async def _claude(line: _Line, cwd: str) -> Offers:
    line.send(type="control_request", request_id="offers", request={"subtype": "initialize"})
    reply = (await line.until(lambda m: m["type"].text == "control_response"))["response"]
    if reply["subtype"].text != "success":
        raise Declined(reply["error"])
    said = reply["response"]
    return Offers(
        models=_listed(said["models"], "value", "description"),
        commands=_listed(said["commands"], "name", "description"),
    )


async def _codex(line: _Line, cwd: str) -> Offers:
    await _greet_codex(line)
    models, cursor = tuple[Offer, ...](), None
    for _ in range(MAX_PAGES):
        page = await line.call("model/list", cursor=cursor)
        models += _listed(page["data"], "model", "description")
        if not (cursor := page["nextCursor"].text):
            break
    return Offers(models)


async def _acp(line: _Line, cwd: str) -> Offers:
    def lists_commands(message: Fields) -> bool:
        return message["params"]["update"]["sessionUpdate"].text == "available_commands_update"

    session = await _open_session(line, cwd)
    update = next(filter(lists_commands, line.unasked), Fields())
    if not update:
        with suppress(TimeoutError, EOFError):  # an agent with no commands does not say so
            update = await asyncio.wait_for(line.until(lists_commands), COMMANDS_SECONDS)
    return Offers(
        models=_choices(session, "model"),
        modes=_choices(session, "mode"),
        commands=_listed(update["params"]["update"]["availableCommands"], "name", "description"),
    )


OFFERS: dict[str, Callable[[_Line, str], Awaitable[Offers]]] = {
    "claude": _claude,
    "codex": _codex,
    "acp": _acp,
}


async def _greet_codex(line: _Line) -> None:
    await line.call("initialize", clientInfo=_CLIENT)
    line.send(method="initialized")


async def _open_session(line: _Line, cwd: str) -> Fields:
    await line.call("initialize", protocolVersion=1, clientCapabilities={}, clientInfo=_CLIENT)
    return await line.call("session/new", cwd=cwd, mcpServers=[])


def _choices(session: Fields, category: str) -> tuple[Offer, ...]:
    """By the names that `--model` takes."""
    if not (found := selector(session, category)):
        return ()
    return tuple(
        Offer(one_line(name, 200), one_line(found.titles[value], 120))
        for name, value in found.values.items()
    )


def _listed(items: Fields, name: str, about: str) -> tuple[Offer, ...]:
    return tuple(
        Offer(one_line(item[name].text, 200), one_line(item[about].text, 120))
        for item in items
        if item[name].text
    )
