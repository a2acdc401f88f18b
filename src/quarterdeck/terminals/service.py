"""The daemon's terminals. They live in memory only, until closed or until the daemon stops."""

import asyncio
import itertools
import os
import sys
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.terminal import (
    MAX_COLUMNS,
    MAX_NAME,
    MAX_ROWS,
    MAX_TERMINALS,
    CoreName,
    TerminalInfo,
)
from quarterdeck.model.text import one_line
from quarterdeck.system.environment import Environment, for_child
from quarterdeck.system.paths import HOME_VARIABLE, Home
from quarterdeck.system.process import Program
from quarterdeck.system.tree import MARK_VARIABLE
from quarterdeck.terminals.changes import Changes
from quarterdeck.terminals.core import core_class
from quarterdeck.terminals.journal import Journal
from quarterdeck.terminals.pty import spawn
from quarterdeck.terminals.terminal import Terminal

# These describe the caller's terminal, which is not the one that the program will be on.
_OUTER_VARIABLES = ("COLUMNS", "LINES", "STY", "TERMCAP", "WINDOWID", "VTE_VERSION", "WT_SESSION")
_OUTER_PREFIXES = ("TERM_", "LC_TERMINAL", "KITTY_", "ITERM_", "WEZTERM_", "GHOSTTY_", "ZELLIJ")


class Opening(NamedTuple):
    argv: Sequence[str]  # the caller's login shell when empty
    cwd: str
    size: tuple[int, int]
    core: CoreName | None
    label: str = ""
    task: int | None = None
    taken_over: bool = False


class Terminals:
    def __init__(self, home: Home) -> None:
        self._journal = Journal(home)
        self._reaping = asyncio.create_task(self._journal.reap())
        self._opening_in = ""
        self._terminals: dict[int, Terminal] = {}
        self._opened_by: dict[int, str] = {}  # command ids, so that a repeat opens nothing
        self._ids = itertools.count(1)
        self._opening = asyncio.Lock()
        self._changes = Changes()

    @property
    def idle(self) -> bool:
        return not self._opening.locked() and not any(info.running for info in self.infos())

    def infos(self) -> list[TerminalInfo]:
        return [terminal.info for terminal in self._terminals.values()]

    def get(self, terminal: int) -> Terminal:
        if terminal not in self._terminals:
            raise Refused("unknown_terminal", f"There is no terminal {terminal}.")
        return self._terminals[terminal]

    async def watch(self) -> AsyncIterator[list[TerminalInfo]]:
        while True:
            seen = self._changes.count
            yield self.infos()
            await self._changes.after(seen)

    def occupy(self, folder: str) -> bool:
        """Whether a running program was started within that folder, or has moved there."""
        places = [self._opening_in] if self._opening.locked() else []
        for info in self.infos():
            if info.running:
                places.append(info.cwd)
                with suppress(psutil.Error):
                    places.append(psutil.Process(info.pid).cwd())
        within = os.path.realpath(folder)
        return any(Path(os.path.realpath(place)).is_relative_to(within) for place in places)

    async def open(self, wanted: Opening, caller: Environment, command_id: str) -> TerminalInfo:
        _check_size(*wanted.size)
        mark = self._journal.new_mark()
        program = _program(wanted.argv, wanted.cwd, caller, mark)
        async with self._opening:
            self._opening_in = wanted.cwd
            for terminal, opened_by in self._opened_by.items():
                info = self._terminals[terminal].info
                # Two interfaces on one conversation would each miss what the other was told.
                resumed = wanted.taken_over and info.taken_over and info.argv == wanted.argv
                if (command_id and opened_by == command_id) or (resumed and info.running):
                    return info
            if len(self._terminals) >= MAX_TERMINALS:
                raise Refused(
                    "too_many_terminals", f"{MAX_TERMINALS} terminals are open. Close one first."
                )
            core = await asyncio.to_thread(core_class, wanted.core)
            pty = await spawn(program, *wanted.size)
            info = TerminalInfo(
                *(next(self._ids), tuple(program.argv), wanted.cwd, pty.pid, core.name),
                *wanted.size,
                opened_at=time.time(),
                label=one_line(wanted.label, MAX_NAME),
                task=wanted.task,
                taken_over=wanted.taken_over,
            )
            self._journal.note(mark, info)
            self._terminals[info.id] = Terminal(info, pty, core, partial(self._changed, mark))
            self._opened_by[info.id] = command_id
        self._changes.announce()
        return info

    def resize(self, terminal: int, columns: int, rows: int) -> None:
        _check_size(columns, rows)
        self.get(terminal).resize(columns, rows)

    async def close_one(self, terminal: int) -> TerminalInfo:
        closing = self.get(terminal)
        survivors = await closing.close()
        self._terminals.pop(terminal, None)
        self._opened_by.pop(terminal, None)
        self._changes.announce()
        if survivors:
            pids = ", ".join(map(str, survivors))
            raise QuarterdeckError(
                "stop_failed", f"Terminal {terminal} is closed, but these would not end: {pids}."
            )
        return closing.info

    async def close(self) -> None:
        async with self._opening:
            await asyncio.gather(*(terminal.close() for terminal in self._terminals.values()))
        await self._reaping

    def _changed(self, mark: str, before: TerminalInfo, after: TerminalInfo) -> None:
        if before.running and not after.running:
            self._journal.note(mark, after)
        self._changes.announce()


def _check_size(columns: int, rows: int) -> None:
    if not (2 <= columns <= MAX_COLUMNS and 1 <= rows <= MAX_ROWS):
        raise Refused(
            "bad_size",
            f"A terminal cannot be {columns}x{rows}: sizes run from 2x1 to "
            f"{MAX_COLUMNS}x{MAX_ROWS}.",
        )


def _program(argv: Sequence[str], cwd: str, caller: Environment, mark: str) -> Program:
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        raise Refused("bad_folder", f"{cwd} is not a folder.")
    # The operator's own shell keeps the operator's keys, and `qd` in it reaches the same daemon.
    env = {
        name: value
        for name, value in for_child(caller, keep=["*"]).items()
        if name and name not in _OUTER_VARIABLES and not name.startswith(_OUTER_PREFIXES)
    }
    env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "PWD": cwd, MARK_VARIABLE: mark}
    if HOME_VARIABLE in caller:
        env[HOME_VARIABLE] = caller[HOME_VARIABLE]
    # Past the fork, ptyprocess would not report these, and would leave a copy of the daemon.
    if any("\0" in word for word in (*argv, *env, *env.values())) or any("=" in n for n in env):
        raise Refused("bad_command", "The command or its environment holds a NUL or a bad name.")
    return Program(argv or _login_shell(caller), cwd, env)


def _login_shell(caller: Environment) -> tuple[str, ...]:
    if sys.platform == "win32":
        return (caller.get("COMSPEC") or "cmd.exe",)
    return caller.get("SHELL") or "/bin/sh", "-l"
