"""One job on an agent's shelf. Until its very last step, the copy in use is left as it is."""

import asyncio
import os
import re
import shlex
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from quarterdeck.agents.installers import installer, installer_environment
from quarterdeck.agents.shelf import Shelf
from quarterdeck.agents.vendor import VENDORS
from quarterdeck.agents.versions import order
from quarterdeck.engine.toolbox.roster import Roster
from quarterdeck.model.agent_status import Job, Method
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.text import one_line
from quarterdeck.system.environment import Environment
from quarterdeck.system.files import remove_folder
from quarterdeck.system.process import Launcher, Program
from quarterdeck.system.waiting import uninterrupted

JOB_SECONDS = 1800
LOG_LINES = 1000
_SCRATCH = "scratch"


@dataclass(frozen=True)
class Order:
    shelf: Shelf
    method: Method
    version: str | None  # unset, the newest
    in_use: str | None  # the agent's program as the job begins
    env: Environment
    user: Callable[[], str | None]  # a task or terminal that may be running a copy on the shelf


class Installation:
    def __init__(self, launcher: Launcher, roster: Roster, job: Job, wanted: Order) -> None:
        self._launcher, self._roster, self._job, self._order = launcher, roster, job, wanted
        self._vendor, self._shelf = VENDORS[job.agent], wanted.shelf
        self._log: deque[str] = deque(maxlen=LOG_LINES)
        self._logged = 0
        self._folder = ""
        self._done = ""  # what has been achieved, after which a cancellation comes too late
        self.latest: str | None = None
        self.running = asyncio.create_task(self._carry_out())

    @property
    def job(self) -> Job:
        return replace(self._job, log=tuple(self._log), dropped=self._logged - len(self._log))

    async def cancel(self) -> None:
        await asyncio.sleep(0)  # a task that has not begun would end without a word
        if not self.running.cancelling():
            self.running.cancel()
        await asyncio.wait([self.running])

    async def _carry_out(self) -> None:
        ended = replace(self._job, state="failed", message="It failed; see the daemon's log.")
        try:
            with self._shelf.locked():
                try:
                    async with asyncio.timeout(JOB_SECONDS):
                        await self._work()
                finally:
                    await uninterrupted(self._tidy())
        except asyncio.CancelledError:
            ended = replace(ended, state="cancelled", message="Cancelled. Nothing was changed.")
        except TimeoutError:
            ended = replace(ended, message=f"It took over {JOB_SECONDS // 60} minutes.")
        except QuarterdeckError as error:
            ended = replace(ended, message=error.message)
        except OSError as error:
            ended = replace(ended, message=f"Cannot write in {self._shelf.folder}: {error}.")
        finally:
            self._job = (
                replace(ended, state="succeeded", message=self._done) if self._done else ended
            )
            self._roster.changes.announce()

    async def _work(self) -> None:
        verb, name, records = self._job.verb, self._vendor.name, self._roster.records
        if verb == "uninstall":
            if self._shelf.holds(records[self._job.agent].chosen or ""):
                records.choose(self._job.agent, None)
            self._shelf.clear()
            self._done = f"{name} is uninstalled. Its own settings and login are kept."
            return
        os.makedirs(self._shelf.folder, exist_ok=True)
        have = await self._version_in_use()
        version = self._order.version or (have if verb == "repair" else None)
        if verb != "check" and self._order.method != "pip":
            node = self._vendor.source.node
            if problem := await self._roster.prober.node_problem(node, self._order.env):
                raise QuarterdeckError("old_node", f"{name} cannot be installed: {problem}.")
        version = version or await self._look_up()
        if verb == "check":
            self._done = f"The newest {name} is {version}" + (f"; {have} is here." if have else ".")
        elif have and order(version) < order(have) and (self._order.version or verb != "update"):
            message = f"{name} {have} is here, and is never replaced by the older {version}."
            raise QuarterdeckError("downgrade", message)
        elif have and order(version) <= order(have) and verb == "update":
            self._done = f"{name} {have} is up to date."
        else:
            await self._install(version)

    async def _version_in_use(self) -> str | None:
        in_use, contents = self._order.in_use, self._shelf.contents
        versions = [contents and contents[1]]
        if in_use and (self._job.verb == "install" or not contents):
            _, version = await self._roster.prober.launch(self._vendor, in_use, self._order.env)
            versions.append(version)
        return max(filter(None, versions), key=order, default=None)

    async def _look_up(self) -> str:
        self._folder = self._shelf.new_copy(self._order.method, "lookup")
        manager = installer(self._order.method, self._vendor.source, self._folder, self._run)
        try:
            await manager.prepare()
            self.latest = await manager.latest()
            cause = "The registry named none."
        except QuarterdeckError as error:
            cause = error.message
        finally:
            await uninterrupted(remove_folder(self._folder))
        if not self.latest:
            message = f"The newest version of {manager.package} is unknown. {cause}"
            raise QuarterdeckError("lookup_failed", message)
        return self.latest

    async def _install(self, version: str) -> None:
        method, name, shelf = self._order.method, self._vendor.name, self._shelf
        copy = self._folder = shelf.new_copy(method, version)
        manager = installer(method, self._vendor.source, copy, self._run)
        await manager.prepare()
        await manager.install(version)
        await remove_folder(os.path.join(copy, _SCRATCH))
        self._say("Trying the new copy.")
        program = shelf.program_in(copy, method)
        starts, _ = await self._roster.prober.launch(self._vendor, program, self._order.env)
        if not starts.value:
            message = f"{name} {version} does not start, so it is not used: {starts.detail}."
            raise QuarterdeckError("install_failed", message)
        shelf.switch_to(copy)
        self._folder = ""
        in_use, unused = self._order.in_use, ""
        if self._job.verb == "install" or not in_use or shelf.holds(in_use):
            self._roster.records.choose(self._job.agent, shelf.program)
        else:
            unused = f" The copy in use is still {in_use}."
        self._done = f"{name} {version} is installed.{unused}"

    async def _tidy(self) -> None:
        if self._folder:
            await remove_folder(self._folder)
        if user := self._order.user():
            if self._shelf.leftovers():
                self._say(f"The earlier copy stays until {user} has ended.")
            return
        for leftover in self._shelf.leftovers():
            await remove_folder(leftover)
        with suppress(OSError):
            os.rmdir(self._shelf.folder)

    async def _run(self, argv: Sequence[str]) -> str:
        self._say(f"$ {shlex.join(argv)}")
        env = installer_environment(self._order.env)
        if scratch := self._vendor.source.scratch:
            env[scratch] = os.path.join(self._folder, _SCRATCH)
        said: deque[str] = deque(maxlen=100)
        program = Program(argv, self._folder, env, owner="install")
        async with self._launcher.start(program, merge_stderr=True) as child:
            child.stdin.close()
            async for line in child.stdout:
                said.append(line.decode(errors="replace").strip())
                self._say(said[-1])
            if code := await child.wait():
                cause = next((line for line in said if re.search(r"(?i)\berr(or\b|_)", line)), "")
                what = f"{os.path.basename(argv[0])} failed (exit {code})"
                raise QuarterdeckError("install_failed", f"{what}. {one_line(cause, 200)}".strip())
        return "\n".join(said)

    def _say(self, line: str) -> None:
        if line:
            self._log.append(one_line(line, 300))
            self._logged += 1
            self._roster.changes.announce()
