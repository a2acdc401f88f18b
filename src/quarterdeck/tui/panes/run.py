"""Pane 2: the task under the queue's cursor."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from enum import Enum
from functools import partial

from textual.content import Content
from textual.timer import Timer

from quarterdeck.model.errors import QuarterdeckError, Unreachable
from quarterdeck.model.log import LogHit
from quarterdeck.model.status import Status
from quarterdeck.model.task import Task
from quarterdeck.protocol.commands import GetReport, ReadLog
from quarterdeck.protocol.review_commands import ReadDiff, ReadLogBefore
from quarterdeck.tui.canvas import Line, Lines, Pager, paragraphs
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import BAD, MUTED, WARN, text
from quarterdeck.tui.mirror import Mirror, Place
from quarterdeck.tui.panes.pulse import Pulse
from quarterdeck.tui.panes.tabs.checks import check_lines
from quarterdeck.tui.panes.tabs.diff import DiffLines
from quarterdeck.tui.panes.tabs.graph import graph_lines
from quarterdeck.tui.panes.tabs.log import TAIL_BYTES, LogLines
from quarterdeck.tui.panes.tabs.packages import fact_lines
from quarterdeck.tui.panes.tabs.welcome import welcome_lines
from quarterdeck.tui.work import in_background

SCROLL_SECONDS = 0.1  # a growing log repaints the whole pane, and a key would wait behind that
MAX_PACKAGE_COLUMN = 10
FACT_ROWS = 8  # what a large graph leaves for the rest, until the pane is entered
NEAR_EDGE = 200  # lines from either end of the log in hand at which more is fetched
BORDER_CELLS = 41  # the top border's corners, the pane's name and the tabs


class Tab(Enum):
    PACKAGES = "Packages"
    LOG = "Log"
    DIFF = "Diff"
    CHECKS = "Checks"


class RunPane(Pager, can_focus=True):
    def __init__(self, mirror: Mirror, place: Place) -> None:
        super().__init__(id="run")
        self._mirror, self._place = mirror, place
        self.tab = Tab.PACKAGES
        self._shown: Task | None = None
        self._connections = self._column = 0
        self._log = LogLines()  # its end, which is followed
        self._past: LogLines | None = None  # the stretch being read, when that is further back
        self._diff_is_behind = self._diff_is_loading = False
        self._clock: Timer | None = None
        self._pulse = Pulse(self, mirror, self.on_resize)
        self._excerpt = ""

    def follow(self, task: Task | None, excerpt: str = "") -> None:
        before, self._shown = self._shown, task
        found_anew, self._excerpt = excerpt != self._excerpt, excerpt
        self.watch_pulse()
        reconnected = self._connections != self._mirror.connections
        self._connections = self._mirror.connections
        if task is None:
            self.workers.cancel_node(self)
            hidden = self._mirror.tasks and self._mirror.live  # by a search that finds none
            self.update([] if hidden else welcome_lines(self._mirror, self._place.demo))
        elif before is None or before.id != task.id or reconnected:
            names = [len(package.id) for package in task.packages]
            column = min(max(names), MAX_PACKAGE_COLUMN) if len(names) > 1 else 0
            self._column, self._log = column, LogLines(column)
            self._read("log", self._read_log, task)
            self.open(self.tab)
        elif before != task or found_anew or task.status is Status.QUEUED:
            self._fill(task, fetch=_progress(before) != _progress(task))
        self._run_clock(bool(task and task.started_at and not task.status.ended))

    def watch_pulse(self) -> None:
        """Only while it can be seen."""
        hidden = self.has_class("hidden") or self.has_class("folded")
        seen = self.tab is Tab.PACKAGES and not hidden and len(self.app.screen_stack) == 1
        self._pulse.follow(self._shown if seen else None)

    def open(self, tab: Tab) -> None:
        self.tab, self._past = tab, None
        self.watch_pulse()
        self.workers.cancel_group(self, "tab")
        if self._shown:
            self.show((), tail=tab is Tab.LOG)
            self._fill(self._shown, fetch=True)

    def step(self, by: int) -> None:
        tabs = list(Tab)
        self.open(tabs[(tabs.index(self.tab) + by) % len(tabs)])

    def move(self, rows: int) -> None:
        super().move(rows)
        log = self._in_hand
        if self.tab is not Tab.LOG or not self._shown:
            return
        if rows < 0 and log.start and self._top[0] < NEAR_EDGE:
            self._past = log.copy() if self._past is None else log
            self._tails = self._following = False
            self.update(self._past)
            self._read("tab", self._read_earlier, self._shown)
        elif rows > 0 and self._past is not None:
            if log.end < self._log.end and self._top[0] > len(log) - NEAR_EDGE:
                self._read("tab", self._read_later, self._shown)
            elif self.at_end:
                self.open(Tab.LOG)

    def jump(self, to_end: bool) -> None:
        if self.tab is Tab.LOG and to_end:
            self.open(Tab.LOG)
        elif self.tab is Tab.LOG and self._shown and self._log.start:
            self._past = LogLines(self._column)
            self.show(self._past)
            self._read("tab", self._read_later, self._shown)
        else:
            super().jump(to_end)

    async def go_to_hit(self, hit: LogHit, query: str) -> None:
        async def read(task: Task) -> None:
            past = self._past = LogLines(self._column)
            past.marked, past.end = query, hit.start
            self.show(past)
            await self._read_later(task)
            self._top = (hit.row, 0)
            if hit.start:
                await self._read_earlier(task)
            Pager.move(self, -(self.size.height // 3))

        if self._shown:
            self.tab = Tab.LOG
            self._read("tab", read, self._shown)

    @property
    def position(self) -> str:
        """Line numbers mean nothing in a log that is not held whole."""
        log = self._in_hand
        if self.tab is not Tab.LOG or (not log.start and log.end == self._log.end):
            return super().position
        if self._past is None and self.at_end:
            return "↑ end"
        at = log.start + (log.end - log.start) * self._top[0] // max(len(log), 1)
        return f"{'↑' * bool(at)}↓ more {min(100 * at // self._log.end, 99)}%"

    def on_focus(self) -> None:
        self.call_later(self.on_resize)

    def on_blur(self) -> None:
        self.call_later(self.on_resize)

    def on_resize(self) -> None:
        if self._shown:
            self._fill(self._shown)

    def captions(self) -> tuple[Content, Content]:
        title, task = text(f"{key('pane_run')} Run"), self._shown
        if not task:
            return title, text("")
        name = text(f"  #{task.id} {task.title}", "not bold $foreground")
        if not self.size.height:
            return title + name, text("")
        if not self._title_fits(task):
            name = text(f"  #{task.id}", "not bold $foreground")
        crowded = name.cell_length + BORDER_CELLS - 2 > self.outer_size.width
        tabs = text(" ").join(
            text(f"[{tab.value}]", "bold $foreground")
            if tab is self.tab
            else text(tab.value, f"not bold {MUTED}")
            for tab in ([self.tab] if crowded else Tab)
        )
        return title + name + "  " + tabs, text(self.position)

    @property
    def _in_hand(self) -> LogLines:
        return self._log if self._past is None else self._past

    def _title_fits(self, task: Task) -> bool:
        return text(f"#{task.id} {task.title}").cell_length + BORDER_CELLS <= self.outer_size.width

    def _fill(self, task: Task, fetch: bool = False) -> None:
        if self.tab is Tab.PACKAGES:
            self.update(self._overview(task))
        elif self.tab is Tab.LOG:
            self.update(self._in_hand or _note("Nothing is logged yet."))
        elif fetch and not self._mirror.live:
            self.update(_note(f"This needs the daemon. {key('restart')} starts it."))
        elif fetch:
            self._read("tab", self._read_diff if self.tab is Tab.DIFF else self._read_checks, task)

    def _overview(self, task: Task) -> list[Line]:
        """The latest activity takes whatever room the packages and the facts leave."""
        width, height = self.size
        lines = [] if self._title_fits(task) else [Line(text(task.title, "bold"))]
        most = None if self.has_class("current") else max(height - FACT_ROWS, height // 2)
        lines += graph_lines(task, self._mirror.now(), width, most)
        now = self._pulse.lines(task, every=most is None)
        now += _why_queued(task, self._mirror)
        lines += [Line(), *fact_lines(task, self._place.project, self._excerpt, now)]
        room = height - 1 - sum(len(line.rows(width)) for line in lines)
        rows = [row for line in self._log.latest(room) for row in line.rows(width)]
        if rows:
            lines.append(Line(text("─" * width, "$panel"), wraps=False))
        return lines + [Line(row, wraps=False) for row in rows[-room:]]

    def _read(self, group: str, reader: Callable[[Task], Awaitable[None]], task: Task) -> None:
        in_background(self, partial(self._reading, reader, task), group)

    async def _reading(self, reader: Callable[[Task], Awaitable[None]], task: Task) -> None:
        try:
            await reader(task)
        except Unreachable:
            pass  # what was read stays in view, and the header says that it is stale
        except QuarterdeckError as error:
            self.update(list(paragraphs(error.message, BAD)))

    async def _read_log(self, task: Task) -> None:
        log, command = self._log, ReadLog(task.id, -TAIL_BYTES, follow=True)
        async with aclosing(self._mirror.client.stream(command)) as pages:
            async for page in pages:
                dropped = log.add(page)
                self._diff_is_behind = True
                if self.tab is Tab.LOG and dropped and self._past is None:
                    self.update(log, dropped)
                elif self._shown:
                    self._fill(self._shown)
                await asyncio.sleep(SCROLL_SECONDS)

    async def _read_earlier(self, task: Task) -> None:
        if (past := self._past) is not None:
            page = await self._mirror.client.call(ReadLogBefore(task.id, past.start))
            self.update(past, -past.add_before(page))

    async def _read_later(self, task: Task) -> None:
        if (past := self._past) is not None:
            async with aclosing(self._mirror.client.stream(ReadLog(task.id, past.end))) as pages:
                self.update(past, past.add(await anext(pages)))

    async def _read_diff(self, task: Task) -> None:
        """A first reading is shown as it arrives; a later one when whole, to keep the place."""
        diff, first = DiffLines(task.id), not len(self.lines)
        self._diff_is_behind, self._diff_is_loading = False, True
        try:
            async with aclosing(self._mirror.client.stream(ReadDiff(task.id))) as pieces:
                async for piece in pieces:
                    diff.add(piece)
                    if diff.full:
                        break
                    if first:
                        self.update(diff)
        finally:
            self._diff_is_loading = False
        self.update(diff)

    async def _read_checks(self, task: Task) -> None:
        self.update(check_lines(await self._mirror.client.call(GetReport(task.id))))

    def _run_clock(self, wanted: bool) -> None:
        """It ticks only while the task in view is under way."""
        if wanted and self._mirror.live:
            self._clock = self._clock or self.set_interval(1, self._tick)
        elif self._clock:
            self._clock.stop()
            self._clock = None

    def _tick(self) -> None:
        if self._shown and self.tab is Tab.PACKAGES:
            self._fill(self._shown)
        elif self._shown and self.tab is Tab.DIFF:
            self._fill(self._shown, fetch=self._diff_is_behind and not self._diff_is_loading)


def _why_queued(task: Task, mirror: Mirror) -> list[Line]:
    if task.status is not Status.QUEUED or not mirror.paused:
        return []
    return [Line(text(f"The queue is paused. {key('pause')} resumes it.", WARN))]


def _progress(task: Task) -> object:
    """Changes whenever the diff or the checks may have."""
    return task.status, task.checks, [(p.status, p.commit, p.checks) for p in task.packages]


def _note(words: str) -> Lines:
    return [Line(text(words, MUTED))]
