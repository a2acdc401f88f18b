"""How the answers, the rules and the audit trail look."""

import pytest
from msgspec.structs import replace

from quarterdeck.model.rules import AuditEntry, Rule, Ruling
from quarterdeck.protocol.approval_commands import ListRules, ReadAudit, TryRules
from tests.tui.scene import NOW, PERMISSION, PLACE, Scene
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp


class Ruled(Scene):
    async def call(self, command, command_id=None):
        match command:
            case ListRules():
                return [
                    Rule("deny", "commands", "git push", 1),
                    Rule("deny", "read", "data/customers/**", 1),
                    Rule("ask", "edit", "*.lock", 1),
                    Rule("allow", "commands", "npm test *", 1),
                    Rule("allow", "tools", "mcp__docs__*", 1),
                ]
            case TryRules():
                return Ruling("deny", "rules.deny.commands #1", "it matches `git push`")
            case ReadAudit():
                return [
                    AuditEntry(NOW, 42, "operator", "allowed", "command", "", 6, "for this task"),
                    AuditEntry(NOW - 50, 41, "rule", "denied", "read", rule="rules.deny.read #1"),
                    AuditEntry(NOW - 900, 40, "orchestrator", "answered", "question", approval=5),
                    AuditEntry(NOW - 9000, 37, "time-out", "expired", "fetch", approval=4),
                ]
        return await super().call(command)


WHOLE = replace(
    PERMISSION,
    grant="1",
    scope="this exact command",
    rule=Rule("allow", "commands", PERMISSION.detail),
)
SCREENS = {
    "answers": (["4"], "a allow"),
    "always": (["4"], "a allow", ["Y"], "add the rule"),
    "rules": (["F"], "npm test", [*"npm test && git push", "enter"], "it matches"),
    "audit": (["W"], "time-out"),
}


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", SCREENS)
def test_inbox(snap_compare, utc, name, size):
    loaded = ["Edit src/export.py", "git log" if size[1] > 24 else "bash"]
    app = WatchedApp(Ruled(approvals=(WHOLE,)).mirror, PLACE)
    assert snap_compare(app, terminal_size=size, run_before=playing([*loaded, *SCREENS[name]]))
