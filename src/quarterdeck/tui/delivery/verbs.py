"""What the delivery actions do. None of them waits for the daemon."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from quarterdeck.model.task import Task
from quarterdeck.protocol import commands
from quarterdeck.protocol.init_commands import InitProject
from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.look import MUTED, short_path, text
from quarterdeck.tui.panes.tabs.findings import flag_lines

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

FIRST_PAGE_SECONDS = 0.2  # painting the view once, with its page, is sooner than painting it twice
FLAGS_MEAN = "This change touches what judges it, so its passing checks may prove less than before."


class Delivery:
    """Acts on `task`, or else on the task that was selected when it was made."""

    def __init__(self, deck: "Deck", task: Task | None = None) -> None:
        self._deck, self._call = deck, deck.mirror.client.call
        self._confirm = deck.verbs.confirm
        self._selected = task or deck.queue.selected

    async def review(self) -> None:
        from quarterdeck.tui.review.screen import ReviewScreen

        view = ReviewScreen(self._deck, self._task)
        await view.reader.arrived(FIRST_PAGE_SECONDS)
        await self._deck.app.push_screen(view)
        await view.reader.painted()  # keys typed ahead need its rows

    async def land(self, landed: Callable[[], None] = lambda: None) -> None:
        if self._task.target:
            await self._land(None, self._task.keep_commits, landed)
        else:
            await self.land_with_options(landed)

    async def land_with_options(self, landed: Callable[[], None] = lambda: None) -> None:
        from quarterdeck.tui.dialogs.fields import Toggle
        from quarterdeck.tui.dialogs.sheets import Field, Form

        task = self._task

        async def land(values: Mapping[str, str]) -> None:
            await self._land(values["into"] or None, bool(values["keep"]), landed)

        about = [Line(text(task.title, "bold"))]
        if not task.target:
            about += paragraphs("It began on a detached HEAD, so it has no branch to land on.")
        keep = "on" * task.keep_commits
        fields = (
            Field("into", "Branch", task.target or "the branch to land on"),
            Field("keep", "Commits", "keep one for each round, not one in all", Toggle, keep),
        )
        await self._deck.open(Form(f"Land task {task.id}", about, fields, "land", land))

    async def undo(self) -> None:
        task = self._task
        assert task.landing
        into = task.landing.into

        async def undo() -> None:
            with self._deck.progress.of(f"Undoing task {task.id}", task.id):
                after = await self._call(commands.Undo(task.id))
            if after.landed:
                self._deck.say(f"Task {task.id} was not undone: {after.message}", problem=True)
            else:
                self._deck.say(f"Task {task.id} is reverted on {into}.")

        effect = f"A new commit on {into} reverts it. The task can be landed again."
        await self._confirm(f"Undo task {task.id}?", self._about(effect), "revert it", undo)

    async def pull_request(self) -> None:
        from quarterdeck.tui.dialogs.fields import Toggle
        from quarterdeck.tui.dialogs.sheets import Field, Form

        task = self._task

        async def open_it(command: commands.OpenPullRequest) -> None:
            with self._deck.progress.of(f"Pull request for task {task.id}", task.id):
                after = await self._call(command)
            self._deck.say(after.pull_request or after.message, problem=not after.pull_request)

        async def ask(values: Mapping[str, str]) -> None:
            into, remote = values["into"] or None, values["remote"] or None
            command = commands.OpenPullRequest(task.id, into, remote, bool(values["draft"]))
            effect = (
                f"This pushes {task.branch} to {remote or 'the remote'}, where others can read "
                "it, and opens a pull request with the task's report as its text."
            )
            about = self._about(effect) + ([Line(), *flag_lines(task.flags)] if task.flags else [])
            await self._confirm(f"Push task {task.id}?", about, "push", partial(open_it, command))

        fields = (
            Field("into", "Into", task.target or "the branch to merge into"),
            Field("remote", "Remote", "the default"),
            Field("draft", "Draft", "open it as a draft", Toggle),
        )
        title, about = f"Pull request for task {task.id}", [Line(text(task.title, "bold"))]
        await self._deck.open(Form(title, about, fields, "go on", ask))

    async def verify(self) -> None:
        from quarterdeck.tui.delivery.verify import choose

        await choose(self._deck, self._selected)

    async def init_project(self) -> None:
        deck, project = self._deck, self._deck.place.project

        async def write() -> None:
            deck.say(f"Wrote {short_path(await self._call(InitProject(project)))}.")

        effect = (
            f"This writes quarterdeck.toml in {short_path(project)}, with the set-up and the "
            "checks found there. Edit it as you like, and commit it."
        )
        await self._confirm("Write the settings?", effect, "write it", write)

    async def disk(self) -> None:
        from quarterdeck.tui.delivery.disk import DiskView

        await self._deck.open(DiskView(self._deck))

    @property
    def _task(self) -> Task:
        assert self._selected
        return self._selected

    def _about(self, effect: str) -> list[Line]:
        return [Line(text(self._task.title, "bold")), Line(), *paragraphs(effect)]

    async def _land(self, into: str | None, keep_commits: bool, landed: Callable[[], None]) -> None:
        deck, task = self._deck, self._task

        async def land() -> None:
            if deck.mirror.tasks.get(task.id, task).result != task.result:
                deck.say(f"Task {task.id} changed meanwhile. Look at it again.", problem=True)
                return
            with deck.progress.of(f"Landing task {task.id}", task.id):
                after = await self._call(commands.Land(task.id, into, keep_commits))
            if after.landing and after.landed:
                landed()
                deck.say(f"Task {task.id} landed on {after.landing.into}.")
            else:
                deck.say(f"Task {task.id} did not land: {after.message}", problem=True)

        if task.flags:
            about = [*paragraphs(FLAGS_MEAN, MUTED), Line(), *flag_lines(task.flags)]
            await self._confirm(f"Land task {task.id} with its flags?", about, "land it", land)
        else:
            self._deck.verbs.start(land)
