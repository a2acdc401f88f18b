import json
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.protocol.commands import Role
from tests.support.world import QD
from tests.toolbox.conftest import bare, registry  # noqa: F401
from tests.tui.conftest import same_everywhere, screen  # noqa: F401


class Lead:
    """The official client, on `qd mcp`."""

    def __init__(self, client, project):
        self.client, self.project = client, project

    async def __call__(self, tool, refused=False, progress=None, **arguments):
        result = await self.client.call_tool(tool, arguments, progress_callback=progress)
        [content] = result.content
        assert bool(result.is_error) == refused, content.text
        assert json.loads(content.text) == result.structured_content
        return result.structured_content

    async def start(self, task, **arguments):
        return await self("run_task", projectPath=self.project, task=task, **arguments)

    async def run(self, task, **arguments):
        return await self("wait_task", taskId=(await self.start(task, **arguments))["taskId"])


@pytest.fixture
def connect(sandboxed):
    @asynccontextmanager
    async def connect():
        server = StdioServerParameters(command=QD, args=["mcp"], env=sandboxed.env)
        async with Client(server) as client:
            yield Lead(client, str(sandboxed.project))

    return connect


@pytest.fixture
def orchestrator(sandboxed):
    return BlockingClient(sandboxed.home, Role.ORCHESTRATOR, sandboxed.env)
