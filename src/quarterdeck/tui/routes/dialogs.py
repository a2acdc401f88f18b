"""Editing a route, and rating a result."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from quarterdeck.model.routing import FIELDS, RouteRow
from quarterdeck.model.task import Task
from quarterdeck.protocol.route_commands import Rate, SaveRoute
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.dialogs.sheets import Field, Form

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

_STARS = {5: "Excellent", 4: "Good", 3: "As expected", 2: "Poor", 1: "Bad", 0: "Withdraw my rating"}


class RouteForm(Form):
    """It stays open until the route is saved, so that a refusal loses nothing typed."""

    def __init__(self, row: RouteRow | None, save: Callable[[SaveRoute], Awaitable[None]]) -> None:
        self._row, self._save, self._before = row, save, row.values if row else {}
        fields = [] if row else [Field("name", "Name", "letters, digits and dashes")]
        fields += [
            Field(_id(key), label, takes, value=self._before.get(key, ""))
            for key, label, takes in FIELDS
        ]
        super().__init__(
            f"Edit {row.name}" if row else "Add a route", (), fields, "save", self._send
        )

    async def action_submit(self) -> None:
        self.attempt(partial(self._send, {str(f.id): f.value.strip() for f in self._fields}))

    async def _send(self, typed: Mapping[str, str]) -> None:
        values = {key: typed[_id(key)] for key, _, _ in FIELDS}
        changed = {
            key: value for key, value in values.items() if value != self._before.get(key, "")
        }
        await self._save(
            SaveRoute(self._row.name if self._row else typed["name"], changed, not self._row)
        )
        self.action_close()


async def ask_for_rating(deck: "Deck", task: Task) -> None:
    async def rate(stars: int) -> None:
        ratings = await deck.mirror.client.call(Rate(task.id, stars))
        routes = ", ".join(dict.fromkeys(rating.route for rating in ratings))
        deck.say(f"Rated {routes}: {stars} of 5." if stars else "The rating is withdrawn.")

    async def start(stars: int) -> None:
        deck.verbs.start(partial(rate, stars))

    entries = [Entry(str(stars), word, partial(start, stars)) for stars, word in _STARS.items()]
    await deck.open(Menu(f"Rate the result of task {task.id}", lambda _: entries))


def _id(key: str) -> str:
    return key.replace(".", "-")
