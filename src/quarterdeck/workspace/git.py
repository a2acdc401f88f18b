"""Running git for ourselves: no hooks, no prompts, and no locks in the user's checkout."""

import os
from collections.abc import AsyncGenerator, Collection, Mapping
from dataclasses import dataclass, field, replace

import psutil

from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.system import tree
from quarterdeck.system.environment import Environment, find_program, for_child
from quarterdeck.system.process import GRACE_SECONDS, Finished, Launcher, Program

_EVENTS = ("post-checkout", "post-index-change", "post-merge", "reference-transaction")
_SETTINGS = (
    *(f"hook.{event}.enabled=false" for event in _EVENTS),  # hooksPath misses those in settings
    *("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.quotePath=false"),
    *("gc.auto=0", "maintenance.auto=false", "submodule.recurse=false", "core.safecrlf=false"),
)
_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LANGUAGE": "en"}
_MAX_LINE = 1 << 20


class GitError(QuarterdeckError):
    def __init__(self, verb: str, stderr: bytes) -> None:
        self.said = stderr.decode(errors="replace").strip()[-2000:]
        super().__init__("git_failed", f"git {verb} failed: {self.said}")


@dataclass(frozen=True)
class Git:
    launcher: Launcher
    executable: str
    env: Environment
    cwd: str = "/"
    must_finish: bool = False
    options: tuple[str, ...] = field(default=tuple(w for s in _SETTINGS for w in ("-c", s)))

    @classmethod
    def of(cls, launcher: Launcher, caller: Environment) -> "Git":
        if not (executable := find_program("git", caller)):
            raise Refused("no_git", "git is not on PATH. Install git 2.38 or later.")
        # Signing a commit and fetching large files can need the caller's SSH agent.
        return cls(launcher, executable, for_child(caller, keep=["SSH_AUTH_SOCK"]) | _VARIABLES)

    def at(self, cwd: str, *options: str) -> "Git":
        return replace(self, cwd=cwd, options=(*self.options, *options))

    def with_variables(self, variables: Mapping[str, str]) -> "Git":
        return replace(self, env={**self.env, **variables})

    async def run(self, *arguments: str, stdin: str = "", ok: Collection[int] = (0,)) -> Finished:
        done = await self.launcher.run_trusted(
            self._program(arguments), stdin.encode(errors="surrogateescape")
        )
        if done.code not in ok:
            raise GitError(arguments[0], done.stderr)
        return done

    async def text(self, *arguments: str, stdin: str = "", ok: Collection[int] = (0,)) -> str:
        done = await self.run(*arguments, stdin=stdin, ok=ok)
        return done.stdout.decode(errors="replace").removesuffix("\n")

    async def fields(
        self, verb: str, *arguments: str, stdin: str = "", ok: Collection[int] = (0,)
    ) -> list[str]:
        """The output of a command that takes `-z`."""
        return (await self.text(verb, "-z", *arguments, stdin=stdin, ok=ok)).split("\0")[:-1]

    async def names(self, verb: str, *arguments: str) -> list[str]:
        """The same, for paths that must stay exact even where they are not UTF-8."""
        return os.fsdecode((await self.run(verb, "-z", *arguments)).stdout).split("\0")[:-1]

    async def stream(self, *arguments: str) -> AsyncGenerator[str, None]:
        """The output in pieces of whole lines, in constant memory."""
        async with self.launcher.start(self._program(arguments)) as child:
            rest = b""
            while chunk := await child.stdout.read(1 << 17):
                whole, newline, rest = (rest + chunk).rpartition(b"\n")
                if len(rest) > _MAX_LINE:
                    whole, newline, rest = whole + newline + rest, b"", b""
                yield (whole + newline).decode(errors="replace")
            if child.stderr and await child.wait():
                raise GitError(arguments[0], await child.stderr.read())

    def _program(self, arguments: tuple[str, ...]) -> Program:
        mark = () if self.must_finish else ("-c", _mark(self.launcher))
        argv = [self.executable, *mark, *self.options, *arguments]
        return Program(argv, self.cwd, self.env, must_finish=self.must_finish, trusted=True)


async def end_leftover_git(launcher: Launcher) -> None:
    """An earlier daemon's git would change worktrees and refs beneath the recovery."""
    mark = ["-c", _mark(launcher)]
    left = [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [])[1:3] == mark]
    if left:
        await tree.until_exited((process.pid for process in left), GRACE_SECONDS)
        await tree.end(lambda: {each for git in left for each in tree.family(git)}, GRACE_SECONDS)


def _mark(launcher: Launcher) -> str:
    """On its command line: a variable would also mark what it leaves running, such as a signer."""
    return f"quarterdeck.home={launcher.name}"
