"""The Board screen, and agents that join from a terminal."""

import json
import os
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

from quarterdeck.protocol import board_commands, terminal_commands


async def test_the_operator_reads_replies_releases_and_closes(screen, crew):
    _, agent = crew.start()
    async with screen() as user, agent.tools() as call:
        user.press("B")
        await user.sees("1/main (held)", "Nothing is on the board")
        await call("message_send", to="operator", text="[b]Which[/b] one?\n" + "x" * 3000 + "\nEnd")
        await user.sees("to operator", "[b]Which[/b] one?")
        user.press("r", *"The first", "enter")
        await user.sees("to 1/main, unread", without="To 1/main")
        assert "from the operator to 1/main:\n| The first" in await call("inbox")
        user.press(*["space"] * 10)
        await user.sees("│ End")
        await call("lock_acquire", paths=["src/cart.py"])
        await user.sees("src/cart.py")
        user.press("g", "x", "y")
        await user.sees("Your lock", without="src/cart.py")
        user.press("a", *"Write docs", "enter")
        await user.sees("Write docs", without="New open item")
        assert "| Write docs" in await call("task_next")
        await user.sees("claimed by 1/main")
        user.press("g", "c", "y")
        await user.sees("closed")
        user.press("m", "1", *"Hello all", "enter")
        await user.sees("to all, 1 unread", without="To all")
        user.press("q")
        await user.sees("Queue")


@pytest.fixture
def claude(world):
    """It writes down its first argument, and stays until it is typed at."""
    os.mkfifo(told := world.root / "told")
    program = world.root / "bin" / "claude"
    program.parent.mkdir()
    program.write_text(
        f'#!/bin/sh\ncase "$1" in --mcp-config=*) echo "${{1#*=}}" > {told}; read line;; esac\n'
    )
    program.chmod(0o755)
    world.env["PATH"] = f"{program.parent}{os.pathsep}{world.env['PATH']}"
    return told


async def test_an_agent_in_a_terminal_is_a_peer_until_it_ends(world, claude):
    terminal = world.qd_json("term", "open", "--agent", "claude", "--board")
    [server] = json.loads(claude.read_text())["mcpServers"].values()
    [peer] = world.qd_json("board")["peers"]
    assert peer["name"] == terminal["label"]
    world.qd_json("board", "post", "Welcome")
    async with Client(StdioServerParameters(**server)) as client:
        assert "| Welcome" in (await client.call_tool("inbox")).content[0].text
        await client.call_tool("lock_acquire", {"paths": [str(world.project / "src")]})
        lock, message = world.qd_json("board")["entries"]
        assert (lock["path"], message["unread"]) == ("src", [])
        world.call(terminal_commands.SendBytes(terminal["id"], b"\r"))
        with closing(world.client.stream(board_commands.WatchBoard(str(world.project)))) as views:
            assert [e.kind for e in next(v for v in views if not v.peers).entries] == ["message"]
    assert not os.path.exists(server["args"][-1])
    assert world.qd_json("term", "open", "--board", "--", "sh", code=2)["error"] == "no_board"


async def test_the_new_terminal_dialog_offers_the_board(world, claude, screen):
    async with screen() as user:
        user.press("O")
        await user.sees("[ ] The agent joins")
        user.press(*"claude", "ctrl+o")
        await user.sees("[x] The agent joins")
        user.press("enter")
        await user.sees("claude-")
    assert [peer["agent"] for peer in world.qd_json("board")["peers"]] == ["claude"]
