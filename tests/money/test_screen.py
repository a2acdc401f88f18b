"""Budgets and the ledger by keyboard, on a real daemon."""

from quarterdeck.protocol import commands


async def test_going_over_budget_reading_the_report_and_pruning(world, screen, configure):
    configure("[budget]\ndaily_usd = 0.5\n[routes.sh]\ntask_usd = 2")
    async with screen((120, 50)) as user:
        await user.sees("today $0.00 of $0.50")
        user.press("n")
        await user.sees("New task")
        user.type("$ touch a")
        user.press("enter")
        await user.sees("OVER BUDGET")
        user.press("enter")
        await user.sees("estimated at $2.00")
        user.press("y")
        await user.sees("succeeded", "today cost ? of $0.50")
        world.call(commands.Land(1))
        user.press("5", "+")
        await user.sees("By task  30 days", "1 $ touch a", "$2.00 assumed", "1 landed")
        user.press("]")
        await user.sees("By task  this month")
        user.press("X")
        await user.sees("Prune history")
        user.press("backspace", "backspace", "0", "enter")
        await user.sees("Prune 1 task?")
        user.press("y")
        await user.sees("Pruned 1 task.", "1 $ touch a")
        assert world.call(commands.ListTasks()) == []


async def test_the_economy_plan_is_offered_in_place_of_a_dear_agent(world, screen, configure):
    configure("[budget]\ndaily_usd = 1\n[routes.key]\ntask_usd = 3\n[routes.sh]\ntask_usd = 0.2")
    shown = world.qd("plan", "Go", "--agent", "key").stdout
    assert "the economy plan fits, at about $0.20: --preset economy, naming no agent" in shown
    async with screen((120, 50)) as user:
        user.press("n")
        await user.sees("New task")
        user.type("$ touch a")
        user.press("tab", "tab")
        await user.sees("Budget")
        user.type("key")
        user.press("enter")
        await user.sees("OVER BUDGET")
        user.press("enter")
        await user.sees("e economy plan")
        user.press("e")
        await user.sees("$1.00 left of today's", without="OVER BUDGET")
        user.press("enter")
        await user.sees("succeeded")
    assert world.call(commands.GetTask(1)).packages[0].agent == "sh"
