"""What only the operator may grant waits in the inbox, whichever command asks for it."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from quarterdeck.daemon import dispatch
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Elsewhere, Request
from quarterdeck.protocol import commands
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.protocol.message_commands import Interrupt
from quarterdeck.protocol.terminal_commands import OpenTerminal


def delegate(orchestrator, world, text="$ touch new", **options):
    plan = orchestrator.call(commands.MakePlan(Request(text, str(world.project), **options)))
    return orchestrator.call(commands.Submit(plan))


def item_of(world, task):
    assert (task.status, task.reason) == ("needs_user", "unconfirmed")
    [item] = [each for each in world.call(commands.ListApprovals()) if each.task == task.id]
    return item


def refusal(client, command):
    with pytest.raises(Refused) as caught:
        client.call(command)
    return caught.value.code


def test_each_power_waits_across_a_restart_and_starts_when_allowed(orchestrator, world):
    world.configure("[budget]\ntask_usd = 5")
    (world.user_home / "notes").write_text("private\n")
    asks = {
        "run with no sandbox": {"native": True},
        "run every command unasked": {"unattended": True},
        "change your files in place": {"in_place": True},
        "go over budget": {"budget": 6},
        "attach files from outside the project": {"text": "See @~/notes\n$ touch new"},
    }
    tasks = [delegate(orchestrator, world, **options) for options in asks.values()]
    world.kill_daemon()
    assert world.wait(delegate(orchestrator, world)).status == "succeeded"
    for task, words in zip(tasks, asks, strict=True):
        item = item_of(world, task := world.call(commands.GetTask(task.id)))
        assert item.summary == f"Allow it to {words}?" and not task.started_at
        assert "Sandbox" in item.detail and "$ touch new" in item.detail
        assert refusal(orchestrator, commands.Answer(item.id, True)) == "forbidden"
        assert refusal(orchestrator, commands.Continue(task.id, "yes")) == "no_question"
        assert refusal(orchestrator, commands.Retry(task.id)) == "not_now"
        world.call(commands.Answer(item.id, True))
        assert world.wait(task).status == "succeeded"


def test_a_denied_task_cannot_be_brought_back_unasked(orchestrator, world):
    world.commit({"quarterdeck.toml": '[[checks]]\ncmd = "cat README.md"\n'})
    task = delegate(orchestrator, world)
    for again in (commands.Retry(task.id), commands.Rework(task.id, "$ touch new")):
        item = item_of(world, task)
        assert "cat README.md" in item.detail
        world.call(commands.Answer(item.id, False, "Not today"))
        ended = world.until(task, lambda task: task.status.ended)
        assert ended.status == "cancelled" and "Not today" in ended.message
        task = orchestrator.call(again)
    assert refusal(orchestrator, commands.Verify(str(world.project))) == "untrusted"
    world.call(commands.Answer(item_of(world, task).id, True))
    assert world.wait(task).checked
    assert not delegate(orchestrator, world).unconfirmed


def test_a_spent_budget_and_a_missing_sandbox_wait_too(orchestrator, world):
    world.configure("[budget]\ndaily_usd = 0")
    broken = world.root / "bin" / "bwrap"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\nexit 1\n")
    broken.chmod(0o755)
    env = world.env | {"PATH": f"{broken.parent}:{world.env['PATH']}"}
    task = delegate(BlockingClient(world.home, commands.Role.ORCHESTRATOR, env), world)
    assert task.unconfirmed == ("run with no sandbox", "go over budget")
    world.call(commands.Answer(item_of(world, task).id, True))
    assert world.wait(task).status == "succeeded"


def test_a_missing_agent_is_installed_only_when_allowed(orchestrator, world, registry):
    item = item_of(world, task := delegate(orchestrator, world, "Say hello", agent="claude"))
    assert item.summary == "Allow it to install claude?"
    assert world.qd_json("allow", item.id, code=1)["error"] == "install_failed"
    assert item_of(world, world.call(commands.GetTask(task.id))) == item
    registry.publish("1.9.0")
    world.qd_json("allow", item.id)
    world.until(task, lambda task: task.packages[0].attempts)
    assert os.path.exists(world.call(commands.GetReport(task.id)).plan.packages[0].route.executable)
    assert world.qd_json("agents", "show", "claude")["version"] == "1.9.0"


def test_the_operators_grants_do_not_pass_to_an_orchestrator(orchestrator, world):
    native = world.run("$ touch a", native=True, checks=("true",))
    project = str(world.project)
    assert refusal(orchestrator, commands.Verify(project, native.id)) == "needs_sandbox"
    task = orchestrator.call(commands.Rework(native.id, "$ touch b"))
    assert "Feedback: $ touch b" in item_of(world, task).detail

    landing = world.run("$ false", land=True)
    assert refusal(orchestrator, commands.Retry(landing.id, Elsewhere("sh"))) == "forbidden"
    assert orchestrator.call(commands.Retry(landing.id)).unconfirmed == ("land on main",)

    (world.user_home / "notes").write_text("private\n")
    for options, text in (({"native": True}, "$ touch c"), ({}, "See @~/notes")):
        world.until_logged(task := world.submit("$ echo began; sleep 600", **options), "began")
        orchestrator.call(Interrupt(task.id))
        world.until(task, lambda task: task.parked)
        assert refusal(orchestrator, commands.Continue(task.id, text)) == "forbidden"
        assert refusal(orchestrator, commands.Retry(task.id)) == "forbidden"

    world.configure(f"native_projects = [{json.dumps(project)}]")
    assert refusal(orchestrator, commands.Verify(project, checks=("true",))) == "needs_sandbox"
    assert not delegate(orchestrator, world).unconfirmed


def test_no_command_that_acts_is_opened_to_orchestrators_unnoticed():
    kinds = (kind for kind, _ in dispatch.HANDLERS.values())
    acting = {kind.__name__ for kind in kinds if kind.once and "orchestrator" in kind.roles}
    assert acting == {"Submit", "Cancel", "Retry", "Rework", "Continue", "Interrupt"}


@pytest.mark.parametrize("place", ["task", "terminal"])
def test_a_lead_in_our_terminal_delegates_and_a_tasks_agent_does_not(sandboxed, place):
    world, out = sandboxed, sandboxed.root / "out"
    argv = (
        sys.executable,
        str(Path(__file__).with_name("small_lead.py")),
        str(world.project),
        str(out),
    )
    os.mkfifo(out)
    if place == "task":
        world.submit(f"$ QUARTERDECK_HOME={world.home.root} {shlex.join(argv)}", native=True)
    else:
        world.call(OpenTerminal(str(world.project), argv))
    assert json.loads(out.read_text())["errorType"] == ("forbidden" if place == "task" else None)
    assert [task.delegated for task in world.call(commands.ListTasks())] == [place == "terminal"]


async def test_the_screen_shows_a_delegated_task_and_allows_it(screen, orchestrator, world):
    async with screen((120, 36)) as user:
        task = delegate(orchestrator, world, land=True)
        await user.sees("↳ $ touch new")
        await user.sees("Allow it to land on main?")
        user.press("4", "+")
        await user.sees("as soon as it succeeds", "a allow")
        user.press("a")
        await user.sees("landed")
    assert world.wait(task).landed
