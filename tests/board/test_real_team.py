"""The real CLIs on the board, in bubblewrap. Nobody is there to allow anything."""

import json
import os
from contextlib import closing

import pytest

from quarterdeck.agents.catalog import capabilities
from quarterdeck.agents.vendor import VENDORS
from quarterdeck.daemon.terminal_peers import JOINERS
from quarterdeck.protocol import board_commands, commands
from tests.support.real_agents import CONTRACTED, real_agent, real_agents
from tests.terminals.test_agents import past_first_run

# The others start slowly, and are left to `make test-agents`.
TRIED = CONTRACTED if os.environ.get("QD_TEST_ALL_AGENTS") else ["claude", "codex"]
WITH_BOARD = [name for name in TRIED if capabilities(name, VENDORS[name].protocol).board]
TOOL_NAMES = {
    "claude": "mcp__qdboard__{}",
    "codex": "mcp__qdboard.{}",
    "dsh": "mcp__qdboard__{}",
    "copilot": "qdboard-{}",
}


def use(agent, tool, **arguments):
    return f"@@tool {TOOL_NAMES.get(agent, 'qdboard_{}').format(tool)} {json.dumps(arguments)}"


def board(world):
    return world.qd_json("board")


def test_three_vendors_build_a_diamond_talk_contend_for_a_lock_and_land(sandboxed):
    world = sandboxed
    packages = {
        ("top", "claude"): [
            "@@write top.txt top",
            use("claude", "message_send", to="left", text="Prices are in cents"),
            f"@@say {'Filler. ' * 300}The end of the report.",
        ],
        ("left", "codex", "top"): [
            use("codex", "inbox"),
            use("codex", "fetch", handle="report/1/top"),
            use("codex", "lock_acquire", paths=["src"]),
            use("codex", "message_send", to="right", text="I am rewriting src"),
            "@@hold @@write src/left.txt left",
            use("codex", "handoff", work="The left side", tests="None", risks="Rounding"),
        ],
        ("right", "opencode", "top"): [
            "@@hold " + use("opencode", "lock_acquire", paths=["src/right.txt"]),
            use("opencode", "inbox"),
            "@@write right.txt right",
        ],
        ("join", "claude", "left", "right"): [
            use("claude", "lock_acquire", paths=["src"]),
            use("claude", "result_list"),
            "@@write join.txt join",
        ],
    }
    file = world.root / "team.toml"
    file.write_text(
        "".join(
            f'[[packages]]\nid = "{name}"\nagent = "{agent}"\nafter = {json.dumps(after)}\n'
            f"checks = []\nbrief = {json.dumps(chr(10).join(script))}\n"
            for (name, agent, *after), script in packages.items()
        )
    )
    with real_agents(["claude", "codex", "opencode"], world) as (claude, codex, opencode):
        claude.start_daemon()
        check = "cat top.txt src/left.txt right.txt join.txt"
        task = world.submit("Diamond", packages_file=str(file), checks=(check,), land=True)
        assert codex.api.holding.wait(40), world.qd("log", task.id).stdout
        [lock] = [entry for entry in board(world)["entries"] if entry["kind"] == "lock"]
        assert (lock["author"], lock["path"]) == ("1/left", "src")
        opencode.api.released.set()
        world.until(task, lambda t: t.package("right").status.ended or t.settled)
        codex.api.released.set()
        done = world.qd_json("wait", task.id)

    assert (done["checked"], bool(done["landed"])) == (True, True)
    assert world.git("rev-list", "--count", "main") == "2"
    landed = world.git("show", "--name-only", "--format=", "main").split()
    assert landed == ["join.txt", "right.txt", "src/left.txt", "top.txt"]
    first = json.dumps(codex.api.requests[0])
    assert "Mail waits on the board: 1 message" in first and "You are `1/left`" in first
    assert "`report/1/top`" in first and "The end of the report" not in first
    assert "| Prices are in cents" in codex.api.heard and "The end of the report" in codex.api.heard
    assert "Nothing was locked: 1/left holds 'src'" in opencode.api.heard
    assert "| I am rewriting src" in opencode.api.heard
    assert "You hold 1 path: src" in claude.api.heard and "| The left side" in claude.api.heard
    after = board(world)
    assert [entry["kind"] for entry in after["entries"]] == ["handoff", "message", "message"]
    assert not after["peers"] and not any(entry.get("unread") for entry in after["entries"])


@pytest.mark.parametrize("name", WITH_BOARD)
def test_a_full_page_reaches_the_model_and_a_resumed_agent_has_the_tools_again(sandboxed, name):
    world, project = sandboxed, str(sandboxed.project)
    with real_agent(name, world) as agent:
        agent.start_daemon()
        world.call(commands.SetPaused(True))
        script = f"{use(name, 'inbox')} {use(name, 'inbox')} @@say Read"
        task = world.submit(script, agent=name, read_only=True)
        pieces = [*(f"w{n:05} " for n in range(2200)), *map(chr, range(0x4E00, 0x4E00 + 14_000))]
        text = "".join(pieces)
        world.call(board_commands.PostMessage(project, "1/main", text))
        world.call(commands.SetPaused(False))
        assert world.wait(task).status == "succeeded", world.qd("log", task.id).stdout
        assert "The rest is unread" in agent.api.heard
        assert board(world)["entries"][0]["unread"] == ["1/main"]

        world.qd_json("send", task.id, " ".join([use(name, "inbox")] * 3), "--wait")
        last = json.dumps(agent.api.requests[-1], ensure_ascii=False).rpartition("@@tool")[2]
        assert sum(piece not in last for piece in pieces) <= 1  # a page can end within a word
        assert board(world)["entries"][0]["unread"] == []


@pytest.mark.parametrize("name", [name for name in TRIED if name in JOINERS])
def test_an_agents_own_interface_joins_from_a_terminal(world, name):
    with real_agent(name, world) as agent:
        if name != "opencode":
            past_first_run(agent, str(world.user_home))
        agent.start_daemon()
        script = f"Go.\n{use(name, 'message_send', to='operator', text='Here I am')} @@say Sent"
        prompt = f"--prompt={script}" if name == "opencode" else script
        opened = world.qd("term", "open", "--agent", name, "--board", "--json", "--", prompt)
        terminal = json.loads(opened.stdout)
        with closing(world.client.stream(board_commands.WatchBoard(str(world.project)))) as views:
            [message] = next(view for view in views if view.entries or not view.peers).entries
            assert (message.author, message.text) == (terminal["label"], "Here I am")
            world.qd_json("term", "close", terminal["id"])
            assert next(view for view in views if not view.peers).entries == (message,)
