"""The plan editor. Each edit is planned by the daemon, so what it shows can always be queued."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from textual import events
from textual.widget import Widget
from textual.widgets import Static

from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.plan import Part, Plan
from quarterdeck.model.team import Choices, Mode
from quarterdeck.tui.actions import key_name
from quarterdeck.tui.dialogs.base import Dialog, Passage
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.dialogs.sheets import rows_for
from quarterdeck.tui.look import hints, text
from quarterdeck.tui.planning import changes
from quarterdeck.tui.planning.changes import Parts
from quarterdeck.tui.planning.views import PackageForm, PackageList, details

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

_KEYS = hints(
    *(("e", "edit"), ("a", "add"), ("x", "remove"), ("d", "depend")),
    *(("r", "role"), ("g", "agent"), ("J K", "move"), ("u", "undo")),
)
_JUMPS = {"home": -1000, "end": 1000}


class PlanEditor(Dialog):
    def __init__(
        self, deck: "Deck", plan: Plan, choices: Choices, replan: Callable[[Parts], Awaitable[Plan]]
    ) -> None:
        super().__init__("Packages")
        self._deck, self._plan, self._choices, self._replan = deck, plan, choices, replan
        self._parts = plan.parts or (Part("main", plan.request.text, partial=True),)
        self._earlier: list[Parts] = []
        self._list, self._details = PackageList(id="packages"), Passage(id="details")

    def parts(self) -> Iterator[Widget]:
        self._select(0)
        yield from (self._list, self._details, Static(_KEYS, id="keys"))

    async def take(self, event: events.Key | events.Paste) -> bool:
        key = key_name(event) if isinstance(event, events.Key) else ""
        verbs: dict[str, Callable[[], Awaitable[None]]] = {
            "e": self._edit,
            "a": self._add,
            "x": self._remove,
            "d": self._depend,
            "r": self._choose_role,
            "g": self._choose_agent,
            "J": partial(self._move, 1),
            "K": partial(self._move, -1),
            "u": self._undo,
        }
        self.refuse("")
        if key in verbs:
            await self._try(verbs[key])
        elif key in ("enter", "q"):
            self.action_close()
        elif key in ("pageup", "pagedown"):
            self._details.move(rows_for(key, self._details.size.height))
        elif rows := _JUMPS.get(key) or rows_for(key, self._list.size.height - 1):
            self._select(self._list.cursor + rows)
        else:
            return False
        return True

    @property
    def _part(self) -> Part:
        return self._parts[self._list.cursor]

    def _select(self, index: int) -> None:
        # A review that the router adds is no part of what was asked for.
        packages = self._list.packages = self._plan.packages[: len(self._parts)]
        index = self._list.cursor = max(min(index, len(packages) - 1), 0)
        self._list.redraw()
        self._details.heading = packages[index].id
        self._details.show(list(details(packages[index])))
        self.box.border_title = text(f"Packages · {self._plan.title}")
        self.offer(("↑↓", f"{index + 1} of {len(packages)}"), ("enter", "back to the plan"))

    async def _try(self, verb: Callable[[], Awaitable[None]]) -> None:
        try:
            await verb()
        except QuarterdeckError as error:
            self.refuse(error.message)

    async def _apply(self, parts: Parts, selected: str | None = None) -> None:
        self._plan = await self._replan(parts)
        self._earlier.append(self._parts)
        self._parts = self._plan.parts
        places = {part.id: place for place, part in enumerate(self._parts)}
        self._select(places.get(selected or "", self._list.cursor))
        self._list.refit()

    async def _change(self, new: Part) -> None:
        await self._apply(changes.replaced(self._parts, self._part, new), new.id)

    async def _edit(self) -> None:
        await self._deck.open(PackageForm(f"Package {self._part.id}", self._part, self._change))

    async def _add(self) -> None:
        async def keep(new: Part) -> None:
            at = self._list.cursor + 1
            await self._apply((*self._parts[:at], new, *self._parts[at:]), new.id)

        taken = {part.id for part in self._parts}
        name = next(name for n in count(len(taken) + 1) if (name := f"part-{n}") not in taken)
        new = Part(name, "", role="implementer", partial=True)
        await self._deck.open(PackageForm("New package", new, keep))

    async def _remove(self) -> None:
        if len(self._parts) == 1:
            raise Refused("bad_packages", "A task needs at least one package.")
        await self._apply(changes.removed(self._parts, self._part))

    async def _move(self, by: int) -> None:
        upper = self._list.cursor + min(by, 0)
        if 0 <= upper < len(self._parts) - 1:
            above, below = self._parts[upper : upper + 2]
            if above.id in below.after:
                raise Refused("bad_packages", f"{below.id} comes after {above.id}; d changes that.")
            await self._apply(changes.swapped(self._parts, upper), self._part.id)

    async def _undo(self) -> None:
        if not self._earlier:
            raise Refused("not_now", "There is nothing to undo.")
        await self._apply(self._earlier[-1], self._part.id)
        del self._earlier[-2:]

    async def _depend(self) -> None:
        part = self._part
        options = {
            f"[{'x' if name in part.after else ' '}] {name}": changes.toggled(part, name)
            for name in (other.id for other in self._parts if other is not part)
        }
        await self._choose(f"{part.id} comes after", options)

    async def _choose_role(self) -> None:
        roles = self._choices.roles
        options = {f"{r.name:<12} {r.description}": self._with(role=r.name) for r in roles}
        await self._choose("Role", options | {"no role": self._with(role=None)})

    async def _choose_agent(self) -> None:
        mode: Mode = "read" if self._plan.package(self._part.id).read_only else "edit"
        options = {name: self._with(agent=name, model=None) for name in self._choices.agents[mode]}
        default = {"the default": self._with(agent=None, model=None)}
        await self._choose(f"Agents that are ready to {mode}", options | default)

    def _with(self, **fields: Any) -> Part:
        return replace(self._part, **fields)

    async def _choose(self, title: str, options: Mapping[str, Part]) -> None:
        def find(query: str) -> list[Entry]:
            found = (name for name in options if query.lower() in name.lower())
            return [
                Entry("", name, partial(self._try, partial(self._change, options[name])))
                for name in sorted(found, key=lambda name: not name.startswith(query))
            ]

        menu = Menu(title, find, searches=True)
        menu.verb = "choose"
        await self._deck.open(menu)
