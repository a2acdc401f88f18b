"""Talking to agents, and reading what they say, from the screen."""

import asyncio

from quarterdeck.model.log import LogEntry, LogPage
from quarterdeck.protocol import commands
from quarterdeck.tui.panes.tabs.log import LogLines
from tests.support.real_agents import real_agent


async def test_a_message_is_queued_edited_and_sent_at_once(world, screen, gate):
    task = world.submit(f"Slow\n$ test -e first || {{ touch first; {gate.command}; }}")
    await asyncio.to_thread(gate.reached)
    async with screen() as user:
        await user.sees("Slow")
        user.press("m", *"$ touch a", "enter")
        await user.sees("1 queued    $ touch a", without="Message sh")
        user.press("m", "up")
        await user.sees("enter edit")
        user.press("enter")
        await user.sees("save message 1")
        user.press("b", "enter")
        await user.sees("1 queued    $ touch ab", "earlier ones")
        user.press("up", "ctrl+t")
        await user.sees("1 completed", "succeeded")
    assert world.wait(task).changed_files == ("ab", "first")


async def test_a_turn_is_stopped_and_let_go_on(world, screen, gate):
    world.submit(f"Slow\n$ test -e first || {{ touch first; {gate.command}; }}")
    await asyncio.to_thread(gate.reached)
    async with screen() as user:
        await user.sees("Slow")
        user.press("s")
        await user.sees("waits to go on")
        user.press("a")
        await user.sees("a go on")
        user.press("a")
        await user.sees("succeeded")


async def test_one_key_opens_the_login_that_a_task_waits_for(world, screen):
    with real_agent("codex", world) as agent:
        agent.start_daemon()
        (agent.state / "config.toml").write_text("check_for_update_on_startup = false\n")
        assert world.run("Greet", agent="codex").reason == "login_required"
        async with screen((120, 36)) as user:
            await user.sees("codex needs a login", "i log in")
            user.press("i")
            await user.sees("Log in to Codex")
        assert world.qd_json("term", "list")[0]["argv"][-1] == "login"
        assert len(world.call(commands.ListApprovals())) == 1


async def test_a_search_reaches_what_is_far_back_in_the_log(world, screen):
    world.run("Count\n$ seq 150000; touch a")
    assert world.qd("log", 1, "--search", "54321").stdout.split() == ["main", "54321"]
    async with screen() as user:
        await user.sees("Count")
        user.press("o", "/", *"54321")
        await user.sees("▌ 54321")
        user.press("enter")
        await user.sees("54320", "54321", "54322", without="Search the log")


def test_markdown_is_shown_without_losing_names_or_code():
    speech = "# Done\n- **Bold** `a*b*c` in __init__.py, [docs](d.md) [red]\n"
    speech += "```py\n**kwargs\n```\n*.py"
    for cut in range(len(speech)):
        log = LogLines()
        for piece in filter(None, (speech[:cut], speech[cut:])):
            log.add(LogPage((LogEntry(0, "main", "text", piece),), 0, 1))
        assert [(log[n].lead + log[n].body).plain.strip() for n in range(len(log))] == [
            "Done",
            "• Bold a*b*c in __init__.py, docs (d.md) [red]",
            "┌ py",
            "│ **kwargs",
            "└",
            "*.py",
        ]
