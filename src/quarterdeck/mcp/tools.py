"""What each tool asks of the daemon."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress

from quarterdeck.mcp import arguments, report_files, requests, results
from quarterdeck.model.cost import LOCAL_ONLY
from quarterdeck.model.describe import plan_rows
from quarterdeck.model.errors import Refused, Unreachable
from quarterdeck.model.money import NANO
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Task
from quarterdeck.model.text import count, one_line
from quarterdeck.protocol import commands
from quarterdeck.protocol.agent_commands import ProbeAgents
from quarterdeck.protocol.client import Client
from quarterdeck.protocol.cost_commands import GetCostReport
from quarterdeck.protocol.public import Json
from quarterdeck.protocol.review_commands import ListChanges, ListScopes

TAIL_BYTES = 256 << 10
PAGE = 1000
RECONNECT_SECONDS = 0.2


class Tools:
    """A public method is a tool. `progress` tells the client of the one call that this serves."""

    def __init__(self, client: Client, progress: Callable[[str], Awaitable[None]]) -> None:
        self._client, self._call, self._progress = client, client.call, progress

    async def run_task(self, asked: arguments.RunTask) -> Json:
        plan = await self._call(commands.MakePlan(requests.request(asked)))
        task = await self._call(commands.Submit(plan))
        return await self._done(task) | {"notes": plan.notes}

    async def plan_task(self, asked: arguments.PlanTask) -> Json:
        plan = await self._call(commands.MakePlan(requests.request(asked)))
        rows = "\n".join(f"{label:9}{value}" for label, value in plan_rows(plan))
        packages = [
            {
                "id": each.id,
                "after": each.after,
                "role": each.role,
                "agentId": each.route.agent,
                "model": each.route.model,
                "estimateUsd": each.route.estimate and each.route.estimate / NANO,
            }
            for each in plan.packages[: results.MAX_LISTED]
        ]
        return {
            "ok": True,
            "message": "Nothing was queued. run_task takes the same arguments.",
            "plan": results.clipped(rows),
            "packages": packages,
            "sandbox": plan.sandbox,
        }

    async def query_task(self, asked: arguments.QueryTask) -> Json:
        state = await self._state(task_id := int(asked.task_id))
        pages = self._client.stream(commands.ReadLog(task_id, -TAIL_BYTES))
        lines = results.log_lines([entry async for page in pages for entry in page.entries])
        tail = "\n".join(lines[-asked.tail_lines :] if asked.tail_lines else ())
        return state | {"logTail": results.clipped(tail)}

    async def wait_task(self, asked: arguments.WaitTask) -> Json:
        await self._call(commands.GetTask(task_id := int(asked.task_id)))
        with suppress(TimeoutError):
            async with asyncio.timeout(asked.timeout_ms / 1000) as limit:
                while not await self._follow(task_id, asked.through_approvals):
                    await asyncio.sleep(RECONNECT_SECONDS)
        return await self._state(task_id) | {"timedOut": limit.expired()}

    async def list_tasks(self, asked: arguments.ListTasks) -> Json:
        project = asked.project_path and requests.project(asked.project_path)
        found, before = list[Json](), None
        while len(found) <= asked.limit:
            if not (page := await self._call(commands.ListTasks(PAGE, before))):
                break
            before = page[-1].id
            found += (
                results.listed(task)
                for task in page
                if project in (None, task.project)
                and asked.status in (None, results.status(task.status))
            )
        tasks, more = found[: asked.limit], len(found) > asked.limit
        return {"ok": True, "message": count(len(tasks), "task"), "tasks": tasks, "more": more}

    async def get_task_report(self, asked: arguments.GetTaskReport) -> Json:
        report = await self._call(commands.GetReport(int(asked.task_id)))
        done, task = results.rounds(report), report.task
        if not done:
            raise Refused("no_report", f"Task {task.id} has finished no round ({task.word}).")
        if (number := len(done) - 1 if asked.round is None else asked.round) >= len(done):
            raise Refused("no_report", f"Task {task.id} has the rounds 0 to {len(done) - 1}.")
        attempt = done[number]
        text, files = report_files.of_round(self._client.home, report, number, attempt)
        return {
            "ok": attempt.status is Status.SUCCEEDED,
            **results.listed(task),
            "message": results.clipped(attempt.message, results.MAX_NOTE),
            "round": number,
            **results.judged(attempt.checks, attempt.findings),
            "reportFiles": files,
            "report": results.clipped(text),
        }

    async def continue_task(self, asked: arguments.ContinueTask) -> Json:
        task = await self._call(commands.GetTask(int(asked.task_id)))
        if task.status is not Status.NEEDS_USER:
            word = results.status(task.status)
            raise Refused("not_now", f"Task {task.id} is {word}, and not in needs_user.")
        # After a login the message only says that it is done.
        logs_in = task.reason is Reason.LOGIN_REQUIRED
        command = commands.Continue(task.id, "" if logs_in else asked.message)
        return await self._done(await self._call(command))

    async def cancel_task(self, asked: arguments.CancelTask) -> Json:
        task = await self._call(commands.Cancel(int(asked.task_id), asked.reason))
        return await self._state(task.id) | {"ok": task.reason is not Reason.STOP_FAILED}

    async def rework_task(self, asked: arguments.ReworkTask) -> Json:
        task_id, text = int(asked.task_id), asked.feedback
        command = commands.Rework(task_id, text) if text.strip() else commands.Retry(task_id)
        return await self._done(await self._call(command))

    async def verify_task(self, asked: arguments.VerifyTask) -> Json:
        if (asked.task_id is None) == (asked.project_path is None):
            raise Refused("bad_arguments", "Give either taskId or projectPath.")
        command = commands.Verify(
            requests.project(asked.project_path or "/"),
            int(asked.task_id) if asked.task_id else None,
            asked.baseline_ref,
            replace_checks=asked.checks_mode == "replace",
            named_checks=requests.checks(asked.extra_checks),
        )
        verdict = await self._call(command)
        text, files = report_files.of_verdict(self._client.home, verdict)
        return {
            "ok": verdict.passed,
            "taskId": str(asked.task_id) if asked.task_id else None,
            "status": Status.SUCCEEDED if verdict.passed else Status.FAILED,
            "message": verdict.message,
            "errorType": None if verdict.passed else Reason.CHECKS_FAILED,
            **results.judged(verdict.checks, verdict.findings),
            "reportFiles": files,
            "report": results.clipped(text),
        }

    async def get_profiles(self, asked: arguments.GetProfiles) -> Json:
        profiles = [
            {
                "agentId": agent.id,
                "name": agent.name,
                "installed": agent.installed.value,
                "launchable": agent.launchable.value,
                "loggedIn": agent.logged_in.value,
                "version": agent.version,
                "takesModel": bool(agent.can and agent.can.model),
                "takesReasoningLevel": bool(agent.can and agent.can.effort),
            }
            for agent in await self._call(ProbeAgents())
        ]
        message = "null is unknown. A task for an agent that is missing waits for the operator."
        return {"ok": True, "message": message, "profiles": profiles}

    async def get_cost_summary(self, asked: arguments.GetCostSummary) -> Json:
        report = await self._call(GetCostReport(by=(asked.by,) if asked.by else ()))
        now, shares = report.now, report.by[asked.by].whole if asked.by else ()
        return {
            "ok": True,
            "message": LOCAL_ONLY,
            "today": results.cost(now.today),
            "month": results.cost(now.month),
            "ever": results.cost(now.ever),
            "budgets": [
                {"kind": each.kind, "limitUsd": each.limit / NANO, "leftUsd": each.left / NANO}
                for each in now.budgets
            ],
            "breakdown": [{"name": share.name, **results.cost(share.spend)} for share in shares],
        }

    async def _done(self, task: Task) -> Json:
        """`ok` says that the command was carried out."""
        return await self._state(task.id) | {"ok": True}

    async def _state(self, task_id: int) -> Json:
        report = await self._call(commands.GetReport(task_id))
        state = results.state(report, await self._call(commands.ListApprovals()))
        if done := results.rounds(report):
            _, files = report_files.of_round(self._client.home, report, len(done) - 1, done[-1])
            state["reportFiles"] = files
            if report.task.packages[1:]:  # the last round is only one package's
                state |= await self._whole_change(task_id)
        return state

    async def _whole_change(self, task_id: int) -> Json:
        if not (scopes := await self._call(ListScopes(task_id))):
            return {}
        asked = ListChanges(task_id, scopes[0].span, limit=results.MAX_LISTED, counted=True)
        page = await self._call(asked)
        return {
            "changedFiles": [file.path for file in page.files],
            "changedFilesLeftOut": page.total - len(page.files),
            "diffstat": f"{count(page.total, 'file')}, +{page.added} -{page.removed}",
        }

    async def _follow(self, task_id: int, through_approvals: bool) -> bool:
        """False if the daemon went away. A call starts the next one, which a stream does not."""
        said, questions = "", set[int]()
        with suppress(Unreachable):
            task = await self._call(commands.GetTask(task_id))
            async with aclosing(self._client.stream(commands.Subscribe())) as updates:
                async for update in updates:
                    task = next((each for each in update.tasks if each.id == task_id), task)
                    if update.snapshot:  # which leaves out an old task that has just ended
                        task, questions = await self._call(commands.GetTask(task_id)), set()
                    for item in update.approvals:
                        if item.task == task_id and item.kind == "question":
                            (questions.discard if item.outcome else questions.add)(item.id)
                    if said != (said := _headline(task)):
                        await self._progress(said)
                    if task.status.ended or (task.settled and (questions or not through_approvals)):
                        return True
        return False


def _headline(task: Task) -> str:
    passed = sum(package.status is Status.SUCCEEDED for package in task.packages)
    share = f" ({passed} of {len(task.packages)} packages)" if task.packages[1:] else ""
    return one_line(f"{results.status(task.status)}{share}: {task.message}".removesuffix(": "), 200)
