"""The Agents screen, against the real daemon."""

from pathlib import Path

from quarterdeck.tui.agents.keys import KEYS


async def test_from_no_agent_to_a_tested_one_and_back(bare, registry, screen, bubblewrap):
    Path(bare.home.config_file).write_text("")
    registry.publish("1.0.0")
    async with screen() as user:
        await user.sees("No coding agent is installed")
        user.press("A", "i", "y")
        await user.sees("Claude Code 1.0.0 is installed.", "✗ no")
        registry.publish("1.1.0")
        registry.released.clear()
        user.press("u")
        await user.sees("updating", "$ npm install")
        user.press("q")
        await user.sees("Agents  Claude Code")
        user.press("A")
        await user.sees("updating", "x cancel")
        user.press("x")
        await user.sees("Cancelled.", "1.0.0")
        user.press("t")
        await user.sees("costs money")
        user.press("y")
        await user.sees("Connection test", "succeeded")
        user.press("A", "X", "y")
        await user.sees("is uninstalled", "i install")


async def test_login_opens_in_a_terminal_and_the_doctor_on_a_sheet(put, screen):
    put("bin")
    async with screen((120, 36)) as user:
        user.press(":", *"doctor", "enter")
        await user.sees("✓ database", "✓ agent claude")
        user.press("escape", ":", *"agents", "enter", "l")
        await user.sees("Open this address to log in")


def test_the_manual_has_every_key():
    manual = (Path(__file__).parents[2] / "docs" / "installing-agents.md").read_text()
    assert [key.help for key in KEYS[:13] if f"`{key.keys[0]}`" not in manual] == []
