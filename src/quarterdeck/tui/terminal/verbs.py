"""What the actions do to terminals. The action table has checked that each applies."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from quarterdeck.model.abilities import why_not_recheck
from quarterdeck.model.errors import Refused
from quarterdeck.model.takeover import why_not_take_over
from quarterdeck.model.task import Task
from quarterdeck.model.terminal import TerminalInfo
from quarterdeck.protocol.commands import Recheck
from quarterdeck.protocol.terminal_commands import ListTargets, OpenInWorktree, OpenTerminal
from quarterdeck.tui.boundaries import set_going
from quarterdeck.tui.hosts import tilde
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import short_word
from quarterdeck.tui.terminal.pane import Opener

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

CRAMPED_COLUMNS = 70  # for an agent's interface, or for two terminals


class TerminalVerbs:
    def __init__(self, deck: "Deck") -> None:
        self._deck, self._pane, self._verbs = deck, deck.terminals, deck.verbs
        self._call = deck.mirror.client.call

    @property
    def task_in_hand(self) -> Task | None:
        """In the terminals pane, the one whose worktree is on show; else the selected one."""
        if self._deck.pane is not self._pane:
            return self._deck.queue.selected
        terminal = self._pane.current
        return self._deck.mirror.tasks.get(terminal.task or 0) if terminal else None

    def open_shell(self) -> None:
        self._open(lambda size: OpenTerminal(self._deck.place.project, (), *size))

    def open_login(self, agent: str) -> None:
        async def log_in() -> None:
            targets = await self._call(ListTargets())
            if not (login := next((t for t in targets if t.login and t.agent == agent), None)):
                raise Refused("no_login", f"{agent} has no login to open. Mend its key, and retry.")
            home = tilde.expand("~")  # no project's settings can take part there
            self._open(lambda size: OpenTerminal(home, login.argv, *size, label=login.label))
            self._make_room()

        self._verbs.start(log_in)

    async def open_any(self) -> None:
        from quarterdeck.tui.dialogs.new_terminal import NewTerminal

        await self._deck.open(NewTerminal(self._deck, self._show))

    async def open_worktree(self, take_over: bool = False) -> None:
        from quarterdeck.tui.dialogs.menu import Entry, Menu

        task = self._deck.queue.selected
        assert task

        async def open_in(package: str) -> None:
            self._open(lambda size: OpenInWorktree(task.id, package, take_over, (), *size))
            if take_over:
                self._make_room()

        entries = [
            Entry("", f"{each.id}  {short_word(each.status)}", partial(open_in, each.id))
            for each in task.packages
            if each.workspace and not (take_over and why_not_take_over(task, each))
        ]
        if len(entries) == 1:
            await entries[0].run()
        else:
            title = "Take over which package?" if take_over else "Open a shell in which package?"
            await self._deck.open(Menu(title, lambda _: entries))

    def recheck(self) -> None:
        assert self.task_in_hand
        self._verbs.start(partial(self._recheck, self.task_in_hand.id))

    async def offer_checks(self, task_id: int) -> None:
        task = self._deck.mirror.tasks.get(task_id)
        if task and not why_not_recheck(task) and self._deck.is_current:
            effect = (
                f"{task.title}\n\nWhat is now in its worktree is committed and checked, with no "
                f"agent. {key('recheck')} does the same later."
            )
            question, work = f"Run the checks of task {task.id}?", partial(self._recheck, task.id)
            await self._verbs.confirm(question, effect, "run them", work)

    async def close(self) -> None:
        terminal = self._pane.current
        assert terminal
        work = partial(self._pane.close, terminal)
        if terminal.running:
            running = terminal.job or os.path.basename(terminal.argv[0])
            effect = (
                f"{terminal.id}:{terminal.name}\n\nThis ends {running} and all that it started."
            )
            await self._verbs.confirm("Close this terminal?", effect, "close it", work)
        else:
            self._verbs.start(work)

    async def rename(self) -> None:
        from quarterdeck.tui.dialogs.rename_terminal import RenameTerminal

        assert self._pane.current
        await self._deck.open(RenameTerminal(self._pane.client, self._pane.current))

    async def toggle_split(self) -> None:
        pane = self._pane
        if pane.split:
            pane.drop_view(keep=pane.view)
            return
        assert pane.current
        opener = _shell_beside(pane.current, self.task_in_hand)
        self._make_room()
        if not await pane.add_view():
            self._open(opener)

    def other_side(self) -> None:
        self._pane.choose(next(view for view in self._pane.views if view is not self._pane.view))

    def _make_room(self) -> None:
        if not self._deck.zoomed and self._pane.size.width < CRAMPED_COLUMNS:
            self._deck.toggle_zoom()

    def _open(self, opener: Opener) -> None:
        self._deck.go_to(self._pane)
        self._verbs.start(self._pane.open(opener))

    def _show(self, opened: TerminalInfo) -> None:
        self._deck.go_to(self._pane)
        self._pane.adopt(opened)

    async def _recheck(self, task_id: int) -> None:
        def show(_: Task) -> None:
            self._deck.zoomed = False
            self._verbs.show(task_id)

        await set_going(self._deck, Recheck(task_id), show)


def _shell_beside(terminal: TerminalInfo, task: Task | None) -> Opener:
    """In the same folder, and for the same task."""
    for package in task.packages if task else ():
        if task and package.workspace and Path(terminal.cwd).is_relative_to(package.workspace):
            opening = partial(OpenInWorktree, task.id, package.id, False, ())
            return lambda size: opening(*size)
    return lambda size: OpenTerminal(terminal.cwd, (), *size)
