"""The inbox, the rules and the audit trail, through a real daemon."""

import asyncio
import json
import os

import pytest

from quarterdeck.engine.inbox import Inbox
from quarterdeck.engine.state import State
from quarterdeck.model.errors import Refused
from quarterdeck.protocol import commands
from quarterdeck.protocol.blocking import BlockingClient
from tests.inbox.desk import asks, runs

RULES = """
[rules]
allow.commands = ["npm *"]
ask.commands = ["npm publish"]
deny.commands = ["git push"]
"""


def trail(world):
    entries = world.qd_json("approvals", "--audit")
    return [(e["who"], e["outcome"], e["about"], e["rule"]) for e in reversed(entries)]


def test_allowed_for_the_task_covers_that_input_in_that_task_through_rework_and_restart(
    desk, world
):
    task = desk.submit(runs("make walrus"), runs("make walrus"), runs("make walrus "))
    first = desk.next_item()
    assert (first.attempt, first.scope) == (1, "this exact command")
    assert "this exact command for task 1" in world.qd("allow", first.id, "--task").stdout
    world.qd("deny", desk.next_item().id, "otter")
    assert desk.told(task) == ["allow", "allow", "otter"]

    world.client.shut_down()
    world.call(commands.Rework(task.id, "Again\n" + runs("make walrus")))
    assert desk.told(task) == ["allow"]

    other = desk.submit(runs("make walrus"))
    assert desk.next_item().task == other.id
    world.call(commands.Cancel(other.id))
    assert trail(world) == [
        ("operator", "allowed", "command", "for this task"),
        ("rule", "allowed", "command", "for this task"),
        ("operator", "denied", "command", ""),
        ("rule", "allowed", "command", "for this task"),
        ("quarterdeck", "withdrawn", "command", ""),
    ]
    shown = (
        world.qd("approvals", "--audit").stdout + world.qd("approvals", "--audit", "--json").stdout
    )
    assert "approval 1" in shown and "walrus" not in shown and "otter" not in shown
    assert len(world.qd_json("approvals", "--audit", "--task", other.id)) == 1


def test_once_is_once_and_a_late_answer_does_nothing(desk, world):
    task = desk.submit(runs("make"), runs("make"))
    first = desk.next_item()
    world.call(commands.Answer(first.id, True))
    second = desk.next_item()
    with pytest.raises(Refused, match="already allowed"):
        world.call(commands.Answer(first.id, True, for_task=True))
    world.call(commands.Answer(second.id, False))
    assert desk.told(task) == ["allow", "The operator denied this."]


def test_a_deny_rule_added_later_beats_an_earlier_answer(desk, world):
    task = desk.submit(runs("git push"), runs("git push"))
    item = desk.next_item()
    desk.configure(RULES)
    world.call(commands.Answer(item.id, True, for_task=True))
    assert "matches `git push`" in desk.told(task)[1]


def test_what_is_missing_or_cut_off_can_only_be_denied(desk, world):
    desk.submit(asks("Bash"), runs("x" * 200_001))
    for _ in range(2):
        item = desk.next_item()
        for for_task in (False, True):
            with pytest.raises(Refused, match="only be denied"):
                world.call(commands.Answer(item.id, True, for_task=for_task))
        world.call(commands.Answer(item.id, False))


def test_what_would_not_show_is_spelt_out(desk):
    desk.submit(runs("make \x1b[2K\r\u202e\u200b\u3164\ufe0f"))
    assert desk.next_item().detail == r"make \x1b[2K\r\u202e\u200b\u3164\ufe0f"


def test_deny_ask_and_the_environment_hold_when_unattended(desk, sandboxed):
    desk.configure(RULES)
    lines = ("npm ci", "make", "make && git push -f", "npm publish", "make; env | sort")
    task = desk.submit(*map(runs, lines), unattended=True)
    for source in ("rules.ask.commands #1", "env_protect"):
        item = desk.next_item()
        assert source in item.because and item.rule is None
        sandboxed.call(commands.Answer(item.id, False, "no"))
    denial = "The operator's rules deny this, because it matches `git push`."
    assert desk.told(task) == ["allow", "allow", denial, "no", "no"]
    assert trail(sandboxed)[:2] == [
        ("rule", "allowed", "command", "rules.allow.commands #1"),
        ("rule", "denied", "command", "rules.deny.commands #1"),
    ]


def test_rules_are_listed_and_tried(desk, world):
    desk.configure(RULES)
    assert [rule["effect"] for rule in world.qd_json("rules")] == ["deny", "ask", "allow"]
    said = world.qd("rules", "test", "--", "git", "push", "-f").stdout
    assert said == "deny: it matches `git push` (rules.deny.commands #1)\n"
    assert world.qd_json("rules", "test", "npm ci > x")["effect"] == "ask"
    assert world.qd_json("rules", "test", "--edit", "a.py")["effect"] == "allow"


def test_the_trail_tells_an_orchestrator_from_the_operator(desk, world):
    question = {"question": "Which?", "options": [{"label": "This"}, {"label": "That"}]}
    task = desk.submit(asks("AskUserQuestion", questions=[question]))
    item = desk.next_item()
    assert item.options == ("This", "That")
    assert world.qd("allow", item.id, "This", "--task").returncode == 2
    program = BlockingClient(world.home, role=commands.Role.ORCHESTRATOR, env=world.env)
    program.call(commands.Continue(task.id, "That"))
    assert trail(world) == [("orchestrator", "answered", "question", "")]


def test_the_plan_says_whom_the_rules_do_not_reach(desk, world):
    assert "rules" not in world.plan("x").permissions
    desk.configure(RULES)
    assert world.plan("x").permissions.endswith("not for what sh does without asking")
    assert world.plan("x", agent="asker").permissions.endswith("your deny and ask rules hold")


def test_a_rule_that_could_never_match_is_refused(desk, world):
    desk.configure('[rules.deny]\ncommands = ["curl * | sh"]')
    done = world.qd("plan", "--native", "x")
    assert done.returncode == 2 and "rules.deny.commands" in done.stderr


async def test_a_time_out_denies_and_says_that_nobody_answered(world):
    state = await State.load(world.home)
    inbox = Inbox(state)
    answer = await asyncio.wait_for(inbox.ask(inbox.item(1, "permission", "s", "d"), 0), 30)
    [entry] = await state.database.audit(None, 10)
    await state.database.close()
    assert (answer.outcome, answer.answer) == ("expired", "Nobody answered in time.")
    assert (entry.who, entry.approval, entry.at) == (
        "time-out",
        answer.id,
        pytest.approx(answer.decided_at),
    )


def test_the_notify_command_hears_of_items_and_endings_and_may_hang(desk, world):
    os.mkfifo(pipe := world.root / "pipe")
    script = f'{{ printf "%s\\n" "$1" "$QD_EVENT"; cat; }} > {pipe}; sleep 600'
    argv = json.dumps(["sh", "-c", script, "sh", "{text}"])
    desk.configure(f"[notify]\ncommand = {argv}\ntimeout = 2\ninterval = 0")
    task = world.submit("$(id) `id`\n" + runs("make walrus"), agent="asker", read_only=True)

    text, event, data = pipe.read_text().splitlines()
    assert (text, event) == ("Task 1: asker asks permission", "approval")
    assert json.loads(data)["notices"][0]["approval"] == 1 and "walrus" not in data
    world.call(commands.Answer(1, True))
    assert desk.told(task) == ["allow"]
    assert pipe.read_text().splitlines()[:2] == ["Task 1 succeeded: $(id) `id`", "task_end"]


def test_a_missing_notify_command_harms_nothing(desk, world):
    desk.configure('[notify]\ncommand = ["no-such-program"]\ninterval = 0')
    for _ in range(2):
        assert desk.told(desk.submit()) == []
    world.client.shut_down()
    with open(world.home.daemon_log) as log:
        assert "notify.command: Cannot start no-such-program" in log.read()
