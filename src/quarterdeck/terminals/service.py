"""The daemon's terminals. They live in memory only, until closed or until the daemon stops."""

import asyncio
import itertools
import os
import time
from collections.abc import AsyncIterator, Sequence

from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.terminal import (
    MAX_COLUMNS,
    MAX_ROWS,
    MAX_TERMINALS,
    CoreName,
    TerminalInfo,
)
from quarterdeck.system.environment import Environment, for_child
from quarterdeck.system.paths import HOME_VARIABLE
from quarterdeck.system.process import Program
from quarterdeck.terminals.changes import Changes
from quarterdeck.terminals.core import core_class
from quarterdeck.terminals.pty import spawn
from quarterdeck.terminals.terminal import Terminal

# These describe the caller's terminal, which is not the one that the program will be on.
_OUTER_VARIABLES = ("COLUMNS", "LINES", "STY", "TERMCAP", "WINDOWID", "VTE_VERSION", "WT_SESSION")
_OUTER_PREFIXES = ("TERM_", "LC_TERMINAL", "KITTY_", "ITERM_", "WEZTERM_", "GHOSTTY_", "ZELLIJ")


class Terminals:
    def __init__(self) -> None:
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

    async def open(
        self,
        argv: Sequence[str],
        cwd: str,
        caller: Environment,
        size: tuple[int, int],
        core_name: CoreName | None,
        command_id: str,
    ) -> TerminalInfo:
        """Run `argv`, or with none the caller's login shell."""
        _check_size(*size)
        program = _program(argv, cwd, caller)
        async with self._opening:
            for terminal, opened_by in self._opened_by.items():
                if command_id and opened_by == command_id:
                    return self._terminals[terminal].info
            if len(self._terminals) >= MAX_TERMINALS:
                raise Refused(
                    "too_many_terminals", f"{MAX_TERMINALS} terminals are open. Close one first."
                )
            core = await asyncio.to_thread(core_class, core_name)
            pty = await spawn(program, *size)
            info = TerminalInfo(
                next(self._ids), tuple(program.argv), cwd, pty.pid, core.name, *size, time.time()
            )
            self._terminals[info.id] = Terminal(info, pty, core, self._changes.announce)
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


def _check_size(columns: int, rows: int) -> None:
    if not (2 <= columns <= MAX_COLUMNS and 1 <= rows <= MAX_ROWS):
        raise Refused(
            "bad_size",
            f"A terminal cannot be {columns}x{rows}: sizes run from 2x1 to "
            f"{MAX_COLUMNS}x{MAX_ROWS}.",
        )


def _program(argv: Sequence[str], cwd: str, caller: Environment) -> Program:
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        raise Refused("bad_folder", f"{cwd} is not a folder.")
    # The operator's own shell keeps the operator's keys, and `qd` in it reaches the same daemon.
    env = {
        name: value
        for name, value in for_child(caller, keep=["*"]).items()
        if name and name not in _OUTER_VARIABLES and not name.startswith(_OUTER_PREFIXES)
    }
    env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "PWD": cwd}
    if HOME_VARIABLE in caller:
        env[HOME_VARIABLE] = caller[HOME_VARIABLE]
    # Past the fork, ptyprocess would not report these, and would leave a copy of the daemon.
    if any("\0" in word for word in (*argv, *env, *env.values())) or any("=" in n for n in env):
        raise Refused("bad_command", "The command or its environment holds a NUL or a bad name.")
    return Program(argv or (caller.get("SHELL") or "/bin/sh", "-l"), cwd, env)
