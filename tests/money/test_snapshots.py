"""The ledger on the screen."""

import pytest
from msgspec.structs import replace

from quarterdeck.model.cost import Breakdown, CostReport, Share
from quarterdeck.model.money import NANO, Budget, Outlook, Split, Window
from quarterdeck.protocol import commands
from quarterdeck.protocol.cost_commands import GetCostReport
from tests.tui.scene import COST, NOW, PLACE, Scene, spend
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp

DAY = Budget("day", "", 20 * NANO, int(4.12 * NANO), 2 * NANO, resets_at=NOW + 9000)
MONTH = Budget("month", "", 30 * NANO, int(27.75 * NANO), 2 * NANO, NANO, NOW + 900_000, 1)
LIMITED = replace(
    COST,
    month=Split(spend(26.75, 1), spend(34.65)),
    ever=Split(spend(26.75, 1), spend(61.40)),
    budgets=(DAY, MONTH),
    windows=(Window("claude", "5 hours", 62, NOW + 7000),),
)
API, PLAN = Split(spend(26.75, 1)), Split(subscription=spend(61.40))
BY = {
    "project": Breakdown((Share("/srv/shop", API + PLAN),)),
    "agent": Breakdown((Share("claude", PLAN), Share("codex", API))),
    "model": Breakdown((Share("claude-opus-4-8", PLAN), Share("gpt-5.5", API))),
    "task": Breakdown((Share("41", API, "Add CSV export"),), PLAN),
}
SCREENS = {
    "pane": [["5"], "5 hours"],
    "report": [["5", "+"], "per landed task"],
    "breakdowns": [["5", "+"], "per landed task", ["G"], "bill decides"],
    "over": [["n"], "New task", ["x", "enter"], "OVER BUDGET", ["enter"], "economy plan  y"],
    "prune": [["5", "X"], "Prune history"],
}


class CostScene(Scene):
    async def call(self, command, command_id=None):
        if isinstance(command, GetCostReport):
            return CostReport(LIMITED, command.since, None, LIMITED.ever, 31, BY)
        reply = await super().call(command, command_id)
        if isinstance(command, commands.MakePlan):
            return replace(reply, outlook=Outlook((DAY, MONTH), 3 * NANO, (MONTH,), NANO // 2))
        return reply


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", SCREENS)
def test_cost(snap_compare, utc, name, size):
    app = WatchedApp(CostScene(cost=LIMITED).mirror, PLACE)
    loaded = ["Edit src/export.py", "git log" if size[1] > 24 else "bash", "today $4.12 of $20"]
    assert snap_compare(app, terminal_size=size, run_before=playing(loaded + SCREENS[name]))
