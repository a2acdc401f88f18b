import asyncio
import json
from pathlib import Path

from quarterdeck.protocol import commands
from tests.inbox.desk import Desk, asks

NINE = "run_task query_task list_tasks get_task_report continue_task cancel_task rework_task"
NINE = [*NINE.split(), "verify_task", "get_profiles"]
HAS_CART = {"name": "cart", "cmd": ["test", "-f", "cart"], "timeoutMs": 30_000}


async def test_the_official_client_runs_a_task_to_a_report(connect, world):
    async with connect() as lead:
        tools = {tool.name: tool for tool in (await lead.client.list_tools()).tools}
        assert set(tools) == {*NINE, "plan_task", "wait_task", "get_cost_summary"}
        writers = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
        assert writers == {
            f"{verb}_task" for verb in ("run", "continue", "cancel", "rework", "verify")
        }
        assert "$ref" not in json.dumps([tool.input_schema for tool in tools.values()])

        asked = {"task": "$ touch wrong", "extraChecks": [HAS_CART], "autoFixRounds": 0}
        plan = await lead("plan_task", projectPath=lead.project, **asked)
        assert "test -f cart" in plan["plan"] and not (await lead("list_tasks"))["tasks"]
        failed = await lead.run(**asked)
        assert (failed["ok"], failed["errorType"], failed["round"]) == (False, "checks_failed", 0)
        assert failed["agentEndReason"] == "completed"

        await lead("rework_task", taskId="1", feedback="$ echo one > cart; echo made it")
        done = await lead("wait_task", taskId="1")
        assert (done["ok"], done["status"], done["round"]) == (True, "succeeded", 1)
        assert (done["changedFiles"], done["diffstat"]) == (["cart", "wrong"], "2 files, +1 -0")
        assert world.git("show", f"{done['branch']}:cart") == "one"
        assert not (world.project / "cart").exists()
        tail = (await lead("query_task", taskId=1))["logTail"]
        assert "made it" in tail
        assert (await lead("query_task", taskId=1, tailLines=1))["logTail"] == tail.split("\n")[-1]

        for asked, passed in (({"round": 0}, False), ({}, True)):
            report = await lead("get_task_report", taskId="1", **asked)
            assert [(c["name"], c["passed"]) for c in report["checks"]] == [("cart", passed)]
            assert Path(report["reportFiles"]["md"]).read_text() == report["report"] + "\n"
            [attempt] = json.loads(Path(report["reportFiles"]["json"]).read_text())["attempts"]
            assert attempt["number"] == report["round"] + 1

        lint = {"name": "lint", "cmd": "false", "optional": True}
        verdict = await lead("verify_task", taskId="1", extraChecks=[lint])
        assert verdict["ok"] and [check["name"] for check in verdict["checks"]] == ["cart", "lint"]
        only = {"extraChecks": [HAS_CART], "checksMode": "replace", "baselineRef": "1"}
        assert not (await lead("verify_task", projectPath=lead.project, **only))["ok"]

        found = await lead("list_tasks", projectPath=lead.project, status="succeeded")
        assert [(task["taskId"], task["delegated"]) for task in found["tasks"]] == [("1", True)]
        assert not (await lead("list_tasks", status="running"))["tasks"]
        assert not (await lead("list_tasks", projectPath=str(world.user_home)))["tasks"]
        [share] = (await lead("get_cost_summary", by="agent"))["breakdown"]
        assert share["name"] == "sh" and share["unpricedEntries"] == 2


async def test_a_team_reports_progress_and_output_is_bounded(connect, world):
    (world.project / "my plan.md").write_text("$ touch planned\n")
    many = "$ for n in $(seq 300); do touch f$n; done; yes long | head -c 300000 | tr -d '\\n'"
    packages = [{"id": "a", "task": "$ touch a"}, {"id": "b", "task": many}]
    heard = []

    async def progress(step, total, message):
        heard.append(message)

    async with connect() as lead:
        world.call(commands.SetPaused(True))
        await lead.start("Two parts", packages=packages)
        assert (await lead("wait_task", taskId="1", timeoutMs=50, progress=progress))["timedOut"]
        world.call(commands.SetPaused(False))
        done = await lead("wait_task", taskId="1", progress=progress)
        assert heard[-1].startswith("succeeded (2 of 2 packages)") and len(heard) > 2
        assert len(done["changedFiles"]) + done["changedFilesLeftOut"] == 301
        for tool in ("query_task", "get_task_report"):
            assert len(json.dumps(await lead(tool, taskId="1"))) < 30_000
        done = await lead.run("Do it", planDoc="my plan.md", context="See:\n$ touch told")
        assert done["changedFiles"] == ["planned", "told"]


async def test_what_cannot_be_honoured_is_refused(connect, world):
    async with connect() as lead:
        for arguments, cause in (
            ({"mode": "Work"}, "unknown field `mode`"),
            ({"projectPath": "shop"}, "absolute"),
            ({"task": " "}, "empty"),
            ({"agentId": "nobody"}, "nobody"),
            ({"model": "big"}, "model"),
            ({"reasoningLevel": "高"}, "effort"),
            ({"reasoningLevel": "max"}, "reasoningLevel"),
            ({"planDoc": "gone.md"}, "planDoc"),
            ({"designSystem": ".."}, "designSystem"),
            ({"autoVerify": False, "autoFixRounds": 2}, "autoVerify"),
            ({"extraChecks": [{"cmd": "a && b"}]}, "without a shell"),
            ({"extraChecks": [{"cmd": "true"}], "native": True}, "only in the sandbox"),
        ):
            asked = {"projectPath": lead.project, "task": "$ true", **arguments}
            assert cause in (await lead("run_task", refused=True, **asked))["message"]
        assert not (await lead("list_tasks"))["tasks"]
        await lead.run("$ touch a")
        for tool, arguments, code in (
            ("query_task", {"taskId": "9"}, "unknown_task"),
            ("wait_task", {"taskId": "x"}, "bad_arguments"),
            ("get_task_report", {"taskId": "1", "round": 5}, "no_report"),
            ("continue_task", {"taskId": "1", "message": "Go"}, "not_now"),
            ("verify_task", {}, "bad_arguments"),
            ("land_task", {}, "unknown_tool"),
        ):
            assert (await lead(tool, refused=True, **arguments))["errorType"] == code


async def test_it_outlives_the_daemon_and_cancels_with_a_reason(connect, world):
    world.configure("concurrency = 1")
    async with connect() as lead:
        await lead.start("$ echo began; sleep 600")
        world.until_logged(world.call(commands.GetTask(1)), "began")
        await lead.start("$ touch queued")
        heard = asyncio.Event()

        async def progress(*_):
            heard.set()

        waiting = asyncio.create_task(lead("wait_task", taskId="2", progress=progress))
        await heard.wait()
        world.kill_daemon()
        assert (await waiting)["status"] == "succeeded"
        assert (await lead("query_task", taskId="1"))["status"] == "interrupted"
        await lead("rework_task", taskId="1")
        cancelled = await lead("cancel_task", taskId="1", reason="Not needed")
        assert cancelled["status"] == "cancelled" and "Not needed" in cancelled["message"]


async def test_a_lead_answers_a_question_and_no_request_for_permission(connect, world, bare):
    desk = Desk(world)
    question = {"question": "Which?", "options": [{"label": "This"}, {"label": "That"}]}
    async with connect() as lead:
        profiles = {each["agentId"]: each for each in (await lead("get_profiles"))["profiles"]}
        assert (profiles["sh"]["installed"], profiles["codex"]["installed"]) == (True, False)
        task = desk.submit(
            asks("AskUserQuestion", questions=[question]), asks("Bash", command="rm x")
        )
        asked = await lead("wait_task", taskId=task.id, throughApprovals=True)
        assert (asked["needsUserKind"], asked["options"]) == ("agent_question", ["This", "That"])
        assert "Which?" in asked["pendingQuestion"]
        await lead("continue_task", taskId=task.id, message="That")
        asked = await lead("wait_task", taskId=task.id)
        assert (asked["needsUserKind"], asked["pendingQuestion"]) == ("permission", None)
        await lead("continue_task", refused=True, taskId=task.id, message="yes")
        assert [item.kind for item in world.call(commands.ListApprovals())] == ["permission"]


async def test_a_lead_waits_through_the_operators_approval(connect, world):
    async with connect() as lead:
        held = await lead.start("$ touch new", land=True)
        assert (held["status"], held["needsUserKind"]) == ("needs_user", "operator_confirmation")
        assert held["waitsForOperator"] == "Allow it to land on main?"
        await lead("continue_task", refused=True, taskId="1", message="yes")
        waiting = asyncio.create_task(lead("wait_task", taskId="1", throughApprovals=True))
        assert not (await lead("wait_task", taskId="1"))["timedOut"]
        world.call(commands.Answer(1, True))
        assert (await waiting)["landed"] and (world.project / "new").exists()
