import json
import socket
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.tui.conftest import same_everywhere, screen  # noqa: F401


class Agent:
    """One turn of the stand-in, which waits while the test uses its tools."""

    def __init__(self, link):
        self._link = link
        told = json.loads(link.makefile().readline())
        self.prompt, self.server = told["prompt"], told["server"]

    @asynccontextmanager
    async def tools(self):
        async with Client(StdioServerParameters(**self.server)) as client:

            async def call(tool, refused=False, **arguments):
                result = await client.call_tool(tool, arguments)
                [content] = result.content
                assert result.is_error == refused, content.text
                assert len(content.text) <= 16_000
                return content.text

            call.client = client
            yield call

    def finish(self, answer="Done"):
        self._link.sendall(answer.encode())
        self._link.close()

    def crash(self):
        self._link.close()


class Crew:
    def __init__(self, world, listener):
        self.world, self.listener = world, listener

    def start(self, **options):
        """A read-only task, and its agent."""
        return self.world.submit("Look", agent="held", read_only=True, **options), self.next()

    def next(self):
        return Agent(self.listener.accept()[0])


@pytest.fixture
def crew(world, monkeypatch):
    monkeypatch.chdir(world.root)  # a socket's path is short
    argv = [sys.executable, "-IS", str(Path(__file__).with_name("held_agent.py")), str(world.root)]
    with open(world.home.config_file, "a") as settings:
        settings.write(f'[agents.held]\nprotocol = "claude"\nargv = {json.dumps(argv)}\n')
    with socket.create_server("held.sock", family=socket.AF_UNIX) as listener:
        yield Crew(world, listener)
