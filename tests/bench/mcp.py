"""The MCP server as the official client sees it, beside a server of that SDK with no tools."""

import asyncio
import statistics
import sys
import time

from mcp import Client, StdioServerParameters

from quarterdeck.protocol import commands
from tests.bench.engine import fresh_world
from tests.support.world import QD

STARTS, CALLS = 5, 30
EMPTY = "from mcp.server import MCPServer; MCPServer('empty').run()"


async def start(server):
    started = time.perf_counter()
    async with Client(server) as client:
        await client.list_tools()
        return time.perf_counter() - started


async def call(client, tool, **arguments):
    started = time.perf_counter()
    assert not (await client.call_tool(tool, arguments)).is_error
    return time.perf_counter() - started


def median(seconds):
    return f"{statistics.median(seconds) * 1000:.0f} ms"


async def measure(world):
    ours = StdioServerParameters(command=QD, args=["mcp"], env=world.env)
    empty = StdioServerParameters(command=sys.executable, args=["-c", EMPTY])
    starts = [(await start(ours), await start(empty)) for _ in range(STARTS)]
    done = world.run("$ touch new", checks=("true",))
    world.call(commands.SetPaused(True))
    task = {"projectPath": str(world.project), "task": "$ touch new"}
    async with Client(ours) as client:
        runs = [await call(client, "run_task", **task) for _ in range(CALLS)]
        queries = [await call(client, "query_task", taskId=done.id) for _ in range(CALLS)]
    ours, peer = map(median, zip(*starts, strict=True))
    return [
        ("MCP: start and list the tools", ours, f"{peer} (an empty server)", ""),
        ("MCP: run_task, to its taskId", median(runs), "", ""),
        ("MCP: query_task of an ended task", median(queries), "", ""),
    ]


def rows():
    with fresh_world() as world:
        return asyncio.run(measure(world))
