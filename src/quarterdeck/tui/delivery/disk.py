"""The disk view: what each worktree takes, and getting it back."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rich.filesize import decimal
from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from quarterdeck.model import abilities
from quarterdeck.model.disk import RECLAIMING, DiskUse, WorktreeUse
from quarterdeck.model.text import count
from quarterdeck.protocol.commands import GetDisk, Reclaim
from quarterdeck.tui.actions import key_name
from quarterdeck.tui.canvas import CursorList, Line, paragraphs
from quarterdeck.tui.dialogs.base import Dialog, Passage
from quarterdeck.tui.dialogs.sheets import Sheet, rows_for
from quarterdeck.tui.look import BAD, GOOD, MUTED, list_row, spread, text

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

DISCARDING = (
    "The task's commits stay in the repository. Files that git ignores, such as installed "
    "packages and build output, are gone for good."
)


class _Worktrees(CursorList):
    worktrees: Sequence[WorktreeUse] = ()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.worktrees)

    def length(self) -> int:
        return len(self.worktrees)

    def draw(self) -> Sequence[Content]:
        shown = self.in_view(self.size.height)
        return [list_row(self._row(self.worktrees[at]), at == self.cursor) for at in shown]

    def _row(self, use: WorktreeUse) -> Content:
        package = "" if use.package == "main" else f"{use.package} · "
        name = text(f"{use.task:>3} ", MUTED) + text(package + use.title)
        state = text(f"{use.state:<16}", GOOD if use.reclaimable else MUTED)
        return spread(name, state + text(f"{decimal(use.bytes):>10} "), self.size.width - 1)


class DiskView(Dialog):
    def __init__(self, deck: "Deck") -> None:
        super().__init__("Disk")
        self._deck = deck
        self._summary, self._list = Passage(id="use"), _Worktrees(id="worktrees")

    def parts(self) -> Iterator[Widget]:
        yield from (self._summary, self._list)

    def on_mount(self) -> None:
        self.offer(("esc", "close"))
        self._ask(GetDisk())

    async def take(self, event: events.Key | events.Paste) -> bool:
        key = key_name(event) if isinstance(event, events.Key) else ""
        if key == "r":
            self._ask(Reclaim())
        elif key == "x" and self._list.worktrees and not self.busy:
            await self._discard(self._list.worktrees[self._list.cursor])
        elif key == "q":
            self.action_close()
        elif rows := rows_for(key, self._list.size.height):
            self._list.move(rows)
        else:
            return False
        return True

    async def _discard(self, use: WorktreeUse) -> None:
        task = self._deck.mirror.tasks.get(use.task)
        if task and (reason := abilities.why_not_discard(task)):
            self.refuse(f"Not now: {reason}.")
            return
        size = sum(each.bytes for each in self._list.worktrees if each.task == use.task)
        about = [Line(text(use.title, "bold")), Line(), *paragraphs(DISCARDING)]
        question = f"Discard the worktree of task {use.task} ({decimal(size)})?"
        discard = partial(self._ask, Reclaim((use.task,)))
        await self._deck.open(Sheet(question, about, "discard it", discard))

    def _ask(self, command: GetDisk | Reclaim) -> None:
        async def ask() -> None:
            before, doing = self._summary.lines, isinstance(command, Reclaim)
            words = "Reclaiming" if doing else "Measuring"
            self._write([Line(text(f"{words}…", MUTED))])
            try:
                with self._deck.progress.of(
                    words, RECLAIMING, lambda now: self._write([Line(now)])
                ):
                    use = await self._deck.mirror.client.call(command)
            finally:
                self._summary.update(before)
            self._write(_summary(use, doing))
            self._list.worktrees = sorted(use.worktrees, key=lambda each: -each.bytes)
            self._list.move(0)
            self._list.refit()
            discard = [("x", "discard this one")] if use.worktrees else []
            self.offer(("r", "reclaim"), *discard, ("esc", "close"))

        self.attempt(ask)

    def _write(self, lines: list[Line]) -> None:
        self._summary.update(lines)
        self._summary.refit()


def _summary(use: DiskUse, reclaimed: bool) -> list[Line]:
    landed = sum(each.bytes for each in use.worktrees if each.reclaimable)
    low, floor = use.free_bytes < use.floor_bytes, decimal(use.floor_bytes)
    limit = f"  under {floor}, so no task starts" if low else f"  tasks start above {floor}"
    parts = {"landed": landed, "spare": use.spare_bytes, "caches": use.cache_bytes}
    detail = ", ".join(f"{name} {decimal(size)}" for name, size in parts.items() if size)
    rows = {
        "Free": (use.free_bytes, f"bold {BAD}" if low else GOOD, limit),
        "Worktrees": (sum(each.bytes for each in use.worktrees), "", ""),
        "Reclaimable": (sum(parts.values()), "", f"  {detail}"),
    }
    if reclaimed:
        branches = f"  and the branch of {count(use.deleted_branches, 'landed task')}"
        rows["Freed"] = (use.freed_bytes, GOOD, branches * bool(use.deleted_branches))
    return [
        Line(text(decimal(size), colour) + text(note, MUTED), text(f"{label:<13}", MUTED))
        for label, (size, colour, note) in rows.items()
    ]
