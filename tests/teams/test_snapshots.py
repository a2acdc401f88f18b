"""How planning a team looks."""

import pytest
from msgspec.structs import replace

from quarterdeck.model.plan import Check, PackagePlan, Part, Route
from quarterdeck.model.team import Choices, TeamRole
from quarterdeck.protocol import commands
from quarterdeck.protocol.team_commands import GetChoices
from tests.teams.test_editor import tabs_to
from tests.tui.conftest import same_everywhere  # noqa: F401
from tests.tui.scene import PLACE, Scene, plan
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp

ROLES = (
    TeamRole("implementer", "edit", "Makes the change"),
    TeamRole("reviewer", "review", "Reads the change, and sends faults back"),
)
REPORTS = [f"report-{number}" for number in range(1, 49)]
PARTS = (
    Part(
        "schema",
        "Add the `totals` view that every report reads.\nKeep the old tables until all have moved.",
        role="implementer",
        checklist=("A migration that can be undone", "An index on the order's date"),
        files=("db/schema.sql",),
    ),
    *(Part(name, f"Port {name}", ("schema",), "codex", role="implementer") for name in REPORTS),
    Part("review", "Review the whole port", tuple(REPORTS), role="reviewer"),
)


class Planning(Scene):
    async def call(self, command, command_id=None):
        if isinstance(command, GetChoices):
            return Choices(ROLES, (), dict.fromkeys(("edit", "read"), ("claude", "codex")))
        if not isinstance(command, commands.MakePlan):
            return await super().call(command, command_id)
        request = command.request
        parts = (
            PARTS
            if "every" in request.text
            else (*PARTS[:3], replace(PARTS[-1], after=("report-1", "report-2")))
        )
        return replace(plan(request), parts=parts, packages=tuple(map(planned, parts)), notes=())


def planned(part):
    agent, reviews = part.agent or "claude", part.role == "reviewer"
    return PackagePlan(
        part.id,
        part.brief,
        Route(agent, agent, f"/usr/bin/{agent}"),
        part.after,
        () if reviews else (Check("pytest", ("pytest", "-q"), optional=True),),
        role=part.role,
        read_only=reviews,
        reviews=reviews,
        checklist=part.checklist,
        files=part.files,
    )


OPEN = (["n", *"Port every report", "ctrl+t"], "1 of 50")
SCREENS = {
    "options": (["n", *"Port two reports", *tabs_to("team"), " "], "[x] split"),
    "plan": (["n", *"Port two reports", "enter"], "queue it"),
    "editor": OPEN,
    "package": (*OPEN, ["e"], "enter keep"),
    "agents": (*OPEN, ["g"], "ready to edit"),
}


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", SCREENS)
def test_planning(snap_compare, name, size):
    app = WatchedApp(Planning(tasks=(), approvals=()).mirror, PLACE)
    steps = playing(["Say what you want", *SCREENS[name]])
    assert snap_compare(app, terminal_size=size, run_before=steps)
