"""One action on all the marked tasks: one question, then an account of each."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from quarterdeck.model import batch
from quarterdeck.model.errors import QuarterdeckError, Refused, Unreachable
from quarterdeck.model.task import Task
from quarterdeck.model.text import count
from quarterdeck.protocol import commands
from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.delivery.verbs import FLAGS_MEAN
from quarterdeck.tui.dialogs.sheets import Field, Form
from quarterdeck.tui.look import MUTED, WARN, task_colour, text
from quarterdeck.tui.panes.tabs.findings import flag_lines

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

Order = Callable[[Task], commands.Call[Task]]

_DOING = {"cancel": "Stopping", "retry": "Retrying", "land": "Landing", "prioritise": "Moving"}
_NATIVE = "It has no sandbox, which takes a confirmation of its own: retry it alone."
TOLD = 4


class Several:
    """Acts on the tasks as they were when it was made, which is how the question lists them."""

    def __init__(self, deck: "Deck", verb: batch.Verb, tasks: Sequence[Task]) -> None:
        self._deck, self._verb = deck, verb
        self._outcomes = [each for task in tasks if (each := batch.left_out(verb, task))]
        self._tasks = [task for task in tasks if not batch.left_out(verb, task)]

    async def cancel(self) -> None:
        effect = "Their processes are stopped. Their work so far is kept."
        await self._confirm(effect, lambda task: commands.Cancel(task.id))

    async def retry(self) -> None:
        await self._confirm("Each runs what it left unfinished.", lambda t: commands.Retry(t.id))

    async def land(self) -> None:
        effect = "They land oldest first. One that cannot does not stop the others."
        if flagged := [str(task.id) for task in self._tasks if task.flags]:
            effect += f"\nFlagged: {', '.join(flagged)}. {FLAGS_MEAN}"
        await self._confirm(effect, lambda task: commands.Land(task.id, None, task.keep_commits))

    async def prioritise(self) -> None:
        async def run(typed: str) -> None:
            try:
                priority = int(typed)
            except ValueError:
                raise Refused(
                    "bad_option", f"A priority is a whole number, not {typed!r}."
                ) from None
            await self._run(lambda task: commands.Prioritise(task.id, priority))

        async def submit(values: Mapping[str, str]) -> None:
            self._deck.verbs.start(partial(run, values["priority"] or "0"))

        field = Field("priority", "Priority", "0; higher starts first")
        title = f"Priority of {count(len(self._tasks), 'task')}"
        await self._deck.open(Form(title, self._listing(), [field], "set it", submit))

    async def _confirm(self, effect: str, order: Order) -> None:
        number = count(len(self._tasks), "task")
        about = [*paragraphs(effect), Line(), *self._listing()]
        question, work = f"{self._verb.capitalize()} {number}?", partial(self._run, order)
        await self._deck.verbs.confirm(question, about, f"{self._verb} {number}", work)

    def _listing(self) -> list[Line]:
        lines, landing = [], self._verb == "land"
        for task in self._tasks:
            lead = text(task.glyph, task_colour(task)) + text(f" {task.id} ", MUTED)
            where = text(
                f"  on {task.land_into or task.target}" * bool(landing and task.target), MUTED
            )
            unchecked = text("  unchecked" * (landing and not task.checked), WARN)
            lines.append(Line(text(task.title) + where + unchecked, lead))
            lines += flag_lines(task.flags) if landing else ()
        if self._outcomes:
            lines += [Line(), Line(text("Left out", f"bold {MUTED}"))]
            lines += (Line(text(each, MUTED)) for each in batch.problems(self._outcomes))
        return lines

    async def _run(self, order: Order) -> None:
        deck, verb = self._deck, self._verb
        tasks = batch.in_order(verb, self._tasks)
        deck.progress.give_account([])
        deck.queue.mark(deck.queue.marks - {t.id for t in tasks} - {o.id for o in self._outcomes})
        for at, task in enumerate(tasks):
            try:
                if verb == "land" and deck.mirror.tasks.get(task.id, task).result != task.result:
                    raise Refused("not_now", "It changed meanwhile. Look at it again.")
                doing = f"{_DOING[verb]} task {task.id} ({at + 1} of {len(tasks)})"
                with deck.progress.of(doing, task.id):
                    after = await deck.mirror.client.call(order(task))
                self._outcomes.append(batch.answered(verb, after))
            except Unreachable as error:
                self._outcomes += [batch.refused(task.id, error), *batch.not_tried(tasks[at + 1 :])]
                break
            except QuarterdeckError as error:
                self._outcomes.append(batch.refused(task.id, error))
        self._account()

    def _account(self) -> None:
        """It takes no focus: by now the user may be typing elsewhere."""
        deck, tried = self._deck, {task.id for task in self._tasks}
        outcomes = [
            each._replace(problem=_NATIVE) if each.code == "needs_native" else each
            for each in self._outcomes
        ]
        words = batch.headline(self._verb, outcomes)
        # What was left out was named in the question, so failures come first.
        problems = batch.problems([each for each in outcomes if each.id in tried])
        problems += batch.problems([each for each in outcomes if each.id not in tried])
        if not problems:
            return deck.say(words)
        if failed := {each.id for each in outcomes if each.code} & tried:
            deck.queue.mark(deck.queue.marks | failed)
            words += " Those that failed stay marked."
        more = [f"And {len(problems) - TOLD} more."] * (len(problems) > TOLD)
        lines = [Line(text(each), text("  ")) for each in (*problems[:TOLD], *more)]
        return deck.progress.give_account([Line(text(words, f"bold {WARN}")), *lines])
