"""Finding out whether a program starts and is logged in, by asking it. No model is called."""

import asyncio
import hashlib
import os
import re
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from quarterdeck.agents import offers
from quarterdeck.agents.vendor import VENDORS, Vendor
from quarterdeck.agents.versions import version_in
from quarterdeck.model.agent_status import Fact, Offers
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.plan import Route
from quarterdeck.model.text import one_line, plain
from quarterdeck.system.environment import Environment, for_child
from quarterdeck.system.files import remove_folder
from quarterdeck.system.process import CannotStart, Launcher, Program

PROBE_SECONDS = 30
AT_ONCE = 4


class Prober:
    """Each probe runs in an empty folder, where no project's settings apply."""

    def __init__(self, launcher: Launcher, scratch: str) -> None:
        self._launcher, self._scratch = launcher, scratch
        self._slots = asyncio.Semaphore(AT_ONCE)

    async def launch(self, vendor: Vendor, path: str, env: Environment) -> tuple[Fact, str | None]:
        """Whether it starts, and its version."""
        if _is_node_script(path) and (problem := await self.node_problem(vendor.source.node, env)):
            return Fact(False, problem), None
        code, said = await self._ask([path, "--version"], for_child(env), vendor)
        if code is None:
            return Fact(None, f"`--version` took over {PROBE_SECONDS} seconds"), None
        if code:
            return Fact(False, f"`--version` failed: {_gist(said) or f'exit {code}'}"), None
        return Fact(True), version_in(said)

    async def node_problem(self, oldest: int | None, env: Environment) -> str | None:
        if oldest is None:
            return None
        code, said = await self._ask(["node", "--version"], for_child(env))
        version = version_in(said) if code == 0 else None
        if version and int(version.partition(".")[0]) >= oldest:
            return None
        return f"it needs Node.js {oldest} or newer, and PATH has {version or 'none'}"

    async def login(self, route: Route, env: Environment) -> Fact:
        """Only the agent reads its credentials."""
        if route.key_names:
            return Fact(True, f"{route.key_names[0]} is set")
        vendor = VENDORS[route.agent]
        if vendor.login_check.arguments:
            check, argv = vendor.login_check, [route.executable, *vendor.login_check.arguments]
            _, said = await self._ask(argv, for_child(env, route.variables), vendor)
            if check.yes and re.search(check.yes, said):
                return Fact(True)
            if check.no and re.search(check.no, said):
                return Fact(False)
            return Fact(None, f"`{' '.join(check.arguments)}` does not settle it")
        if not vendor.login_check.by_protocol:
            return Fact(None, "it has no way to tell")
        try:
            async with self._speaking(route, env) as program:
                return await offers.login(self._launcher, program, route.protocol)
        except QuarterdeckError as error:
            return Fact(None, error.message)

    async def subscribes(self, route: Route, env: Environment) -> bool:
        vendor = VENDORS[route.agent]
        argv = [route.executable, *vendor.subscription.arguments]
        own = {name: value for name, value in env.items() if name not in route.withheld}
        _, said = await self._ask(argv, for_child(own, route.variables), vendor)
        return bool(re.search(vendor.subscription.yes, said))

    async def offers(self, route: Route, env: Environment) -> Offers:
        if route.protocol not in offers.OFFERS:
            raise Refused("no_offers", f"{route.agent} has no way to list what it offers.")
        try:
            async with self._speaking(route, env) as program:
                return await offers.offers(self._launcher, program, route.protocol)
        except QuarterdeckError as error:
            message = f"{route.agent} did not list what it offers: {error.message}"
            raise QuarterdeckError(error.code, message) from None

    @asynccontextmanager
    async def _speaking(self, route: Route, env: Environment) -> AsyncIterator[Program]:
        vendor = VENDORS.get(route.agent)
        async with self._program([route.executable], for_child(env, route.variables), vendor) as it:
            arguments = vendor.arguments if vendor else route.argv
            yield replace(it, argv=[route.executable, *arguments])

    @asynccontextmanager
    async def _program(
        self, argv: Sequence[str], env: Environment, vendor: Vendor | None
    ) -> AsyncIterator[Program]:
        added = vendor.added_variables(env) if vendor else {}
        async with self._slots:
            folder = tempfile.mkdtemp(prefix="probe-", dir=self._scratch)
            try:
                yield Program(argv, folder, {**env, **added, "NO_BROWSER": "true"}, owner="probe")
            finally:
                await remove_folder(folder)

    async def _ask(
        self, argv: Sequence[str], env: Environment, vendor: Vendor | None = None
    ) -> tuple[int | None, str]:
        """The exit status, None if it took too long, and what it printed."""
        try:
            async with self._program(argv, env, vendor) as program:
                done = await self._launcher.run(program, timeout=PROBE_SECONDS, keep=1 << 16)
        except CannotStart as error:
            return 127, error.message
        return done.code, plain((done.stdout + b"\n" + done.stderr).decode(errors="replace"))


def stamp_of(path: str) -> str:
    """Changes whenever the file that the path leads to does."""
    try:
        found = os.stat(path)
    except OSError:
        return ""
    return f"{path}:{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"


def hash_of(path: str) -> str | None:
    """Blocks, so call it in a thread."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _is_node_script(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return bool(re.match(rb"#!\S*/env .*\bnode\b", file.readline(200)))
    except OSError:
        return False


def _gist(said: str) -> str:
    """Of a stack trace, the line that names the error."""
    named = re.search(r"^\w*Error\b.*", said, re.MULTILINE)
    return one_line(named[0] if named else said, 200)
