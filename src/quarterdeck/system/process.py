"""The one door through which child processes are started, bounded and stopped."""

import asyncio
import itertools
import os
import time
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Protocol

import psutil

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.system import quick, sandbox, sandbox_bubblewrap, seatbelt, tree
from quarterdeck.system.environment import Environment, find_program
from quarterdeck.system.native import session_of
from quarterdeck.system.sandbox import Policy

MAX_LINE_BYTES = 16 * 1024 * 1024
GRACE_SECONDS = 2.0
FINISH_SECONDS = 30

_MUST_FINISH = ".must-finish"


class CannotStart(QuarterdeckError):
    def __init__(self, program: str, cause: str) -> None:
        super().__init__("cannot_start", f"Cannot start {program}: {cause}")


class Remote(Protocol):
    """A way to another machine: see `launch.py`."""

    def start(
        self, launcher: "Launcher", program: "Program", merge_stderr: bool
    ) -> AbstractAsyncContextManager["Child"]: ...


@dataclass(frozen=True)
class Program:
    argv: Sequence[str]
    cwd: str
    env: Environment
    policy: Policy | None = None  # None runs it unconfined
    owner: str = ""  # whom to tell if it cannot be stopped
    tools: tuple[str, ...] = ()  # go first on its PATH, and are never searched for the sandbox
    must_finish: bool = False  # if the daemon dies, the next one waits for it
    trusted: bool = False  # our own git: whatever it leaves running, such as a signer, may stay
    remote: Remote | None = None  # it is started, and confined, at the other end of that
    part: str = ""  # of its owner's work

    @property
    def leaves_nothing(self) -> bool:
        """Nothing to look for afterwards, as when bubblewrap's process namespace dies with it."""
        return self.trusted or (self.policy is not None and sandbox.KIND == "bubblewrap")


@dataclass(frozen=True)
class Finished:
    code: int | None  # None when it ran out of time
    stdout: bytes
    stderr: bytes
    waited: float = 0  # seconds until it could start


class _Streams(asyncio.subprocess.SubprocessStreamProtocol):
    """Reports the exit itself: `Process.wait` also waits for pipes that an orphan may hold."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(MAX_LINE_BYTES, loop)
        self.exited = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


class Child:
    """A running program. Its output ends once it has exited and its leftovers are stopped."""

    def __init__(
        self, program: Program, mark: str, transport: asyncio.SubprocessTransport, streams: _Streams
    ) -> None:
        assert streams.stdin and streams.stdout
        self.stdin, self.stdout, self.stderr = streams.stdin, streams.stdout, streams.stderr
        self.pid = transport.get_pid()
        self._program, self._mark, self._transport = program, mark, transport
        self._exited = streams.exited
        self._stop = asyncio.Event()
        self._ended = asyncio.create_task(self._supervise())

    async def wait(self) -> int:
        """The exit status, negative for a signal."""
        await self._exited.wait()
        return self._transport.get_returncode() or 0

    async def stop(self) -> list[int]:
        """End the whole tree. Returns the pids that survived."""
        self._stop.set()
        return await asyncio.shield(self._ended)

    async def _supervise(self) -> list[int]:
        waits = [asyncio.create_task(event.wait()) for event in (self._exited, self._stop)]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()
        if self._exited.is_set() and self._program.leaves_nothing:
            return []
        return await tree.end(lambda: tree.marked(self._mark, [self.pid]), GRACE_SECONDS)


class Launcher:
    """Starts children, and notes the unconfined ones so that the next daemon can reap them."""

    def __init__(self, registry: Path, identity: str) -> None:
        self._registry = registry
        self.name, self._identity = identity, f"{identity}:"
        self._marks = (f"{self._identity}{uuid.uuid4().hex[:8]}-{n}:" for n in itertools.count())
        self._untrusted: dict[int, Program] = {}
        self.survivors: dict[str, list[int | str]] = {}  # by owner

    @asynccontextmanager
    async def start(self, program: Program, merge_stderr: bool = False) -> AsyncIterator[Child]:
        """Run a program with piped streams. Leaving the block stops all that it started."""
        if program.remote:
            async with program.remote.start(self, program, merge_stderr) as far:
                yield far
            return
        mark = next(self._marks)
        argv, env = _command(program)
        if not program.trusted:
            env[tree.MARK_VARIABLE] = mark
        loop = asyncio.get_running_loop()
        try:
            transport, streams = await loop.subprocess_exec(
                lambda: _Streams(loop),
                *argv,
                stdin=PIPE,
                stdout=PIPE,
                stderr=STDOUT if merge_stderr else PIPE,
                cwd=program.cwd,
                env=env,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise CannotStart(program.argv[0], str(error)) from error
        child = Child(program, mark, transport, streams)
        left_by_a_crash = program.must_finish or not program.leaves_nothing
        note = self._note(child.pid, program.must_finish) if left_by_a_crash else None
        if not program.trusted:
            self._untrusted[child.pid] = program
        try:
            yield child
        finally:
            try:
                await child.stop()
            finally:  # a cancellation during the stop must not leave before the stop is over
                if survivors := await child.stop():
                    self.survivors.setdefault(program.owner, []).extend(survivors)
                elif note:
                    note.unlink(missing_ok=True)
                self._untrusted.pop(child.pid, None)
                transport.close()

    async def run(
        self,
        program: Program,
        stdin: bytes = b"",
        timeout: float | None = None,
        keep: int = 256 * 1024 * 1024,
        merge_stderr: bool = False,
    ) -> Finished:
        """Run to the end, keeping the last `keep` bytes of each stream."""
        stdout, stderr, code = bytearray(), bytearray(), None
        asked = time.monotonic()
        async with self.start(program, merge_stderr) as child:
            waited = time.monotonic() - asked
            child.stdin.write(stdin)
            child.stdin.close()
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await asyncio.gather(
                        read_tail(child.stdout, stdout, keep), read_tail(child.stderr, stderr, keep)
                    )
                    code = await child.wait()
        return Finished(code, bytes(stdout), bytes(stderr), waited)

    async def run_trusted(self, program: Program, stdin: bytes) -> Finished:
        """Our own git, whose output we want whole and which has no time limit."""
        if program.must_finish or not quick.available():
            return await self.run(program, stdin)

        async def stop(pid: int) -> None:
            unused = next(self._marks)  # it carries none, so only its session identifies it
            await tree.end(lambda: tree.marked(unused, [pid]), GRACE_SECONDS)

        try:
            return Finished(*await quick.run(program.argv, program.cwd, program.env, stdin, stop))
        except (OSError, ValueError) as error:
            raise CannotStart(program.argv[0], str(error)) from error

    async def reap_leftovers(self) -> list[int]:
        """End whatever an earlier daemon of this home left. Returns the pids that survived."""
        notes = list(self._registry.iterdir())
        finishing = [_same_process(n.stem) for n in notes if n.suffix == _MUST_FINISH]
        await tree.until_exited(filter(None, finishing), FINISH_SECONDS)
        sessions = [pid for note in notes if (pid := _same_process(note.name))]
        survivors = await tree.end(lambda: tree.marked(self._identity, sessions), GRACE_SECONDS)
        if not survivors:
            for note in notes:
                note.unlink()
        return survivors

    def running_for(self, owner: str) -> dict[int, str]:
        """The pid of each of its agents and checks on this machine, with the part that it is."""
        return {pid: p.part for pid, p in self._untrusted.items() if p.owner == owner and p.part}

    def started(self, pid: int, told: Environment) -> bool:
        """Whether that process is an agent or check of ours, or was started by one.

        `told` is the environment that it sent. It stands in for one that we may not read, as
        after `newgrp` or from another user namespace; a process can change either at will.
        """
        if not self._untrusted:
            return False
        try:
            process = psutil.Process(pid)
            line = {pid, session_of(pid), *(parent.pid for parent in process.parents())}
            mark = told.get(tree.MARK_VARIABLE, "")
            with suppress(psutil.AccessDenied):
                mark = tree.mark_of(process)
            return bool(line & self._untrusted.keys()) or mark.startswith(self._identity)
        except (psutil.Error, OSError):
            return True

    async def sandbox_problem(self, env: Environment, temp: str) -> str | None:
        """Try the sandbox for real: it must run a program and refuse that program a write."""
        outside = self._registry / "probe"
        script = 'echo started; echo > "$0"'
        policy = Policy(temp, read_only=(str(self._registry),))
        try:
            done = await self.run(
                Program(["/bin/sh", "-c", script, str(outside)], "/", env, policy)
            )
        except CannotStart as error:
            return error.message
        if outside.exists():
            outside.unlink()
            return f"{sandbox.KIND} let a forbidden write through"
        if not done.stdout.startswith(b"started"):
            return done.stderr.decode(errors="replace").strip() or f"{sandbox.KIND} did not start"
        return None

    def _note(self, pid: int, must_finish: bool) -> Path | None:
        try:
            note = self._registry / (_identity_of(pid) + _MUST_FINISH * must_finish)
            note.touch()
        except (psutil.Error, OSError):
            return None  # it has exited already, or the disk is full; the mark still finds it
        return note


async def read_tail(stream: asyncio.StreamReader | None, into: bytearray, keep: int) -> None:
    """Drain a stream, holding on to its last `keep` bytes."""
    while stream and (chunk := await stream.read(1 << 18)):
        into += chunk
        del into[:-keep]


def _command(program: Program) -> tuple[list[str], dict[str, str]]:
    env = dict(program.env)
    argv = list(program.argv)
    if program.trusted:
        return argv, env
    if program.tools:
        env["PATH"] = os.pathsep.join((*program.tools, env.get("PATH", os.defpath)))
    if not find_program(argv[0], env, program.cwd):
        raise CannotStart(argv[0], "it is not an executable file, and none is on PATH")
    if program.policy is None:
        return argv, env
    if sandbox.KIND == "seatbelt":
        arguments, env = seatbelt.confine(program.policy, argv, env)
        return [seatbelt.PROGRAM, *arguments], env
    bubblewrap = find_program("bwrap", program.env) or find_program("bwrap", {})
    if not bubblewrap:
        raise CannotStart("the sandbox", "bubblewrap (bwrap) is not installed")
    arguments, env = sandbox_bubblewrap.confine(program.policy, argv, program.cwd, env)
    return [bubblewrap, *arguments], env


def _identity_of(pid: int) -> str:
    """On Linux a start time moves when the clock is set, and the boot time moves with it."""
    origin = psutil.boot_time() if psutil.LINUX else 0
    return f"{pid}-{psutil.Process(pid).create_time() - origin:.2f}"


def _same_process(identity: str) -> int | None:
    with suppress(psutil.Error, ValueError):
        if _identity_of(pid := int(identity.partition("-")[0])) == identity:
            return pid
    return None
