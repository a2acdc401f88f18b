"""Work that goes through a launcher: what the plan says of it, and its waits for a node."""

import re
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from quarterdeck.config.launcher import LauncherSettings
from quarterdeck.engine.countdown import Countdown
from quarterdeck.engine.run import Run, TaskRun
from quarterdeck.model.plan import LauncherPlan
from quarterdeck.model.status import Reason, Status
from quarterdeck.system.environment import Environment, expand_home, find_program
from quarterdeck.system.launch import Launch
from quarterdeck.system.process import Child, Launcher, Program

_ADDRESS = re.compile(r"(_BASE_URL|^HTTPS?_PROXY|^ALL_PROXY)$", re.IGNORECASE)
_LOOPBACK = re.compile(r"(^|//|@)(localhost|127\.[0-9.]+|\[::1\])(:|/|$)")


def planned(settings: LauncherSettings, env: Environment) -> LauncherPlan | None:
    if settings.kind == "local":
        return None
    asked = {
        "partition": settings.partition,
        "cpus-per-task": settings.cpus,
        "mem": settings.memory,
    }
    options = [f"--{name}={value}" for name, value in asked.items() if value]
    name, *words = settings.command or ("srun", *options, *settings.options)
    name = expand_home(name, env)
    return LauncherPlan(settings.kind, (find_program(name, env) or name, *words))


def notes(launcher: LauncherPlan | None, env: Environment) -> list[str]:
    if not launcher:
        return []
    local = [name for name in sorted(env) if _ADDRESS.search(name) and _LOOPBACK.search(env[name])]
    return [f"{name} is a loopback address: on a node it means that node." for name in local]


class Placement:
    """Of one workspace's programs. It is queued while some wait for a node and none has one."""

    def __init__(self, run: Run, temp: str) -> None:
        self._run, self._temp = run, temp
        self._tickets: list[_Ticket] = []
        self._stopped: list[Countdown] | None = None  # the clocks, while it waits
        self._before: tuple[Status, Reason | None, str] | None = None  # while it shows as queued

    def ticket(self, package: str, what: str, idle: Countdown | None) -> "_Ticket":
        return _Ticket(self, package, what, idle)

    @asynccontextmanager
    async def start(
        self, ticket: "_Ticket", launcher: Launcher, program: Program, merge_stderr: bool
    ) -> AsyncIterator[Child]:
        run, home = self._run, self._run.context.home
        assert run.plan.launcher
        launch = Launch(
            run.plan.launcher,
            run.env,
            Path(home.folder("jobs")),
            home.id,
            shared=(self._temp, run.plan.git_dir),
            probe=program.policy is not None,
            watcher=ticket,
        )
        self._tickets.append(ticket)
        try:
            self.update(ticket)
            async with launch.start(launcher, program, merge_stderr) as child:
                yield child
        finally:
            self._tickets.remove(ticket)
            self.update(ticket)

    def placed(self, ticket: "_Ticket", job: str) -> None:
        run, job = self._run, job and f" (job {job})"
        self.update(ticket)
        run.log(ticket.package, "note", f"On node {ticket.node}{job}: {ticket.what}")
        if isinstance(run, TaskRun) and _is_package(run, ticket.package):
            run.update_package(ticket.package, node=ticket.node)

    def update(self, ticket: "_Ticket") -> None:
        if not isinstance(run := self._run, TaskRun):
            return
        waits = bool(self._tickets) and not any(each.node for each in self._tickets)
        if waits and self._stopped is None:
            self._stopped = [clock for clock in (run.clock, ticket.idle) if clock]
            for clock in self._stopped:
                clock.stop()
        elif not waits and self._stopped is not None:
            for clock in self._stopped:
                clock.start()
            self._stopped = None
        message = next((each.waiting for each in self._tickets if each.waiting), "")
        self._show(run, ticket.package, message if waits else "")

    def _show(self, run: TaskRun, name: str, message: str) -> None:
        """Checks of the merged whole belong to no package, so there the task itself waits."""
        is_package = _is_package(run, name)
        now = run.task.package(name) if is_package else run.task
        reason: Reason | None
        if message and message != now.message and not now.status.ended:
            self._before = self._before or (now.status, now.reason, now.message)
            status, reason = Status.QUEUED, Reason.NODE_WAIT
            run.log(name, "note", message)
        elif not message and self._before:
            before, self._before = self._before, None
            if now.reason is not Reason.NODE_WAIT:
                return  # it has lost a race meanwhile
            status, reason, message = before
        else:
            return
        if is_package:
            run.update_package(name, status=status, reason=reason, message=message)
        else:
            run.update(status=status, reason=reason, message=message)


@dataclass(eq=False)
class _Ticket:
    """One program's way to a node."""

    placement: Placement
    package: str
    what: str
    idle: Countdown | None
    waiting: str = field(default="", init=False)
    node: str = field(default="", init=False)

    def start(
        self, launcher: Launcher, program: Program, merge_stderr: bool
    ) -> AbstractAsyncContextManager[Child]:
        return self.placement.start(self, launcher, program, merge_stderr)

    def waits(self, why: str) -> None:
        self.waiting = f"Waits for a node ({why})" if why else "Waits for a node"
        self.placement.update(self)

    def runs(self, node: str, job: str) -> None:
        self.node = node
        self.placement.placed(self, job)


def _is_package(run: TaskRun, name: str) -> bool:
    return any(package.id == name for package in run.task.packages)
