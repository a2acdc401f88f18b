"""Going over a budget, and pruning history."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from textual import events

from quarterdeck.model.disk import PRUNING as SUBJECT
from quarterdeck.model.errors import Refused
from quarterdeck.model.money import Outlook, dollars
from quarterdeck.model.text import count
from quarterdeck.protocol.cost_commands import Prune
from quarterdeck.tui.actions import key_name
from quarterdeck.tui.canvas import paragraphs
from quarterdeck.tui.dialogs.sheets import Field, Form, Sheet

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

Choice = Callable[[], Awaitable[None] | None]

PRUNING = (
    "Finished tasks are forgotten, with their logs, attachments and landed branches. Unlanded "
    "work is kept, and so is every figure of the ledger."
)


class OverBudget(Sheet):
    def __init__(self, outlook: Outlook, go_over: Choice, economise: Callable[[], None]) -> None:
        words = [budget.excess for budget in outlook.short]
        words += [f"The plan is estimated at {dollars(outlook.estimate)}."] * bool(outlook.estimate)
        words.append("If you go over, this task may spend without that limit.")
        if outlook.economy is not None:
            words.append(f"The economy plan fits, at about {dollars(outlook.economy)}.")
        super().__init__("Over budget", list(paragraphs("\n".join(words))), "go over", go_over)
        self._economise = None if outlook.economy is None else economise
        if self._economise:
            self.offer(("e", "economy plan"), ("y", "go over"), ("n", "go back"))

    async def take(self, event: events.Key | events.Paste) -> bool:
        if self._economise and isinstance(event, events.Key) and key_name(event) == "e":
            self.action_close()
            self._economise()
            return True
        return await super().take(event)


async def prune(deck: "Deck") -> None:
    async def call(command: Prune) -> list[int]:
        with deck.progress.of("Pruning", SUBJECT):
            return await deck.mirror.client.call(command)

    async def look(values: Mapping[str, str]) -> None:
        try:
            days = float(values["days"])
        except ValueError:
            raise Refused("bad_option", "The age must be a number of days.") from None
        if not (tasks := await call(Prune(days, dry_run=True))):
            deck.say("No task is old enough to prune.")
            return
        question = f"Prune {count(len(tasks), 'task')}?"
        agreed = partial(deck.verbs.start, partial(go, days))
        await deck.open(Sheet(question, list(paragraphs(PRUNING)), "prune", agreed))

    async def go(days: float) -> None:
        deck.say(f"Pruned {count(len(await call(Prune(days))), 'task')}.")

    async def submit(values: Mapping[str, str]) -> None:
        deck.verbs.start(partial(look, values))

    age = Field("days", "Age", "in days, at least", value="90")
    await deck.open(Form("Prune history", list(paragraphs(PRUNING)), [age], "look", submit))
