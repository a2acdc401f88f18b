"""What a user does at the screen, against the real daemon."""

import asyncio

from quarterdeck.model.status import Status
from quarterdeck.protocol import commands
from quarterdeck.tui.mirror import Mirror, Place
from tests.tui.user import at_screen

GREET = "Greet\n$ echo hello > greeting.txt"
HANG = "Hang\n$ echo started; sleep 600"


def type_task(user, text):
    user.press("n", *("ctrl+j" if key == "\n" else key for key in text))


async def confirm(user):
    user.press("enter")
    await user.sees("queue it")
    user.press("enter")


def newest(world):
    return world.call(commands.ListTasks(1))[0]


def request_of(world, task):
    return world.call(commands.GetReport(task.id)).plan.request


async def test_four_keys_take_a_fresh_repository_to_a_landed_change(world, screen):
    world.commit({"quarterdeck.toml": '[[checks]]\nname = "greets"\ncmd = "cat greeting.txt"\n'})
    async with screen() as user:
        await user.sees("No tasks yet", "n starts one")
        type_task(user, GREET)
        await confirm(user)
        await user.sees("greets passed", "l land")
        user.press("l")
        await user.sees("Task 1 landed on main")
    assert (world.project / "greeting.txt").read_text() == "hello\n"


async def test_the_tabs_show_the_log_the_diff_and_each_round_of_checks(world, screen):
    fails = "sh -c 'echo [bold]no[/bold] [/path]; exit 3'"
    world.run(GREET + "\n$ echo spoken", checks=(fails,), rounds=0)
    async with screen((120, 36)) as user:
        await user.sees("▲ 1 Greet", "needs attention")
        user.press("]")
        await user.sees("[Log]", "  spoken")
        user.press("]")
        await user.sees("[Diff]", "1 file  +1 −0", "+hello")
        user.press("]")
        await user.sees("[Checks]", "attempt 1", "exit 3", "│ [bold]no[/bold] [/path]")


async def test_the_run_pane_follows_the_cursor_and_the_cursor_follows_its_task(world, screen):
    first = world.submit(HANG)
    world.submit(HANG.replace("Hang", "Linger"))
    async with screen((120, 36)) as user:
        await user.sees("2 running", "2 Run  #1 Hang")
        user.press("j")
        await user.sees("2 Run  #2 Linger", "2 of 2")
        world.call(commands.Cancel(first.id))
        await user.sees("cancelled", "2 Run  #2 Linger", "1 of 2")


async def test_a_changed_input_throws_the_plan_away(world, screen):
    async with screen() as user:
        type_task(user, GREET)
        user.press("enter")
        await user.sees("Lands", "queue it")
        user.type("s")
        user.press("enter", "enter")  # the second comes before the new plan could be read
        await user.sees("greeting.txts", "queue it")
        assert world.call(commands.ListTasks()) == []
        user.press("backspace")
        await user.sees("enter plan", without="Lands")


async def test_a_plan_that_changed_is_shown_and_asked_again(world, screen):
    async with screen() as user:
        type_task(user, GREET)
        user.press("enter")
        await user.sees("queue it")
        world.commit({"quarterdeck.toml": '[[checks]]\ncmd = "test -s greeting.txt"\n'})
        user.press("enter")
        await user.sees("The plan has changed", "test -s greeting.txt")
        assert world.call(commands.ListTasks()) == []
        user.press("enter")
        await user.sees("l land")


async def test_typed_text_survives_a_paste_a_refusal_and_escape(world, screen):
    async with screen() as user:
        user.press("n")
        user.paste("Greet\r\x1b[31m\r$ touch x")
        user.press("tab", "tab", *"nobody", "enter")
        await user.sees("$ touch x", "'nobody'")
        user.press("escape")
        await user.sees("No tasks yet", without="New task")
        user.press("n")
        await user.sees("$ touch x", "agent nobody")
        user.press("tab", "tab", "ctrl+u", "tab", "tab", "tab", *"many", "enter")
        await user.sees("Rounds cannot be 'many'")
        user.press("ctrl+u", "1", "tab", *"+5")
        await confirm(user)
        await user.sees("l land")
    request = request_of(world, newest(world))
    assert (request.text, request.rounds, request.priority) == ("Greet\n\n$ touch x", 1, 5)


async def test_running_without_a_sandbox_is_a_confirmation_of_its_own(world, screen):
    async with screen() as user:
        type_task(user, GREET)
        user.press("shift+tab", "shift+tab", " ")
        await confirm(user)
        await user.sees("Run without a sandbox?")
        user.press("enter", "n")
        await user.sees("queue it", without="Run without")
        assert world.call(commands.ListTasks()) == []
        user.press("enter", "y")
        await user.sees("l land")
    assert request_of(world, newest(world)).native


async def test_cancel_asks_first_and_retry_runs_it_again(world, screen):
    task = world.submit(HANG)
    async with screen() as user:
        await user.sees("  started", "round 1")
        user.press("l")
        await user.sees("Not now: task 1 has not succeeded")
        user.press("x")
        await user.sees("Cancel task 1?")
        user.press("y")
        await user.sees("cancelled", "R retry")
        user.press("R")
        await user.sees("1 running", "round 2")
    assert not world.call(commands.GetTask(task.id)).status.ended


async def test_rework_sends_feedback_and_keeps_a_draft(world, screen):
    world.run(GREET)
    async with screen() as user:
        await user.sees("w rework")
        user.press("w", *"$ echo bye > ", "escape", "w", *"farewell.txt", "enter")
        await user.sees("farewell.txt, greeting.txt", "l land", without="Rework task")


async def test_landing_asks_for_a_branch_after_a_detached_start(world, screen):
    world.git("checkout", "-q", "--detach")
    world.run(GREET)
    async with screen() as user:
        await user.sees("l land")
        user.press("l", *"main", "enter")
        await user.sees("Task 1 landed on main")
    assert world.git("show", "main:greeting.txt") == "hello"


async def test_a_landing_that_is_blocked_says_why(world, screen):
    world.run(GREET)
    (world.project / "greeting.txt").write_text("mine\n")
    async with screen((120, 36)) as user:
        await user.sees("l land")
        user.press("l")
        await user.sees("Task 1 did not land", "greeting.txt")
    assert (world.project / "greeting.txt").read_text() == "mine\n"


async def test_pause_holds_the_queue_and_priority_is_shown(world, screen):
    async with screen() as user:
        user.press("p")
        await user.sees("paused")
        task = world.submit(GREET)
        await user.sees("1 queued  ‖ paused")
        user.press("=", "1", "enter")
        await user.sees("queued +1")
        user.press(":", *"resume", "enter")
        await user.sees("l land", without="paused")
    assert world.wait(task).priority == 1


async def test_a_lost_daemon_leaves_stale_data_until_one_is_back(world, screen):
    world.submit(HANG)
    async with screen() as user:
        await user.sees("  started", "round 1")
        await asyncio.to_thread(world.kill_daemon)
        await user.sees("stale", "Hang", "  started", "S start daemon")
        user.press("S")
        await user.sees("interrupted", without="stale")
        await asyncio.to_thread(world.kill_daemon)
        await user.sees("stale")
        await asyncio.to_thread(world.call, commands.Ping())
        await user.sees("R retry", without="stale")


async def test_leaving_stops_nothing(world, screen):
    task = world.submit(HANG)
    async with screen() as user:
        await user.sees("  started", "round 1")
        await user.pilot.press("q")
        assert user.app.return_code == 0
    assert world.call(commands.GetTask(task.id)).status is Status.RUNNING


async def test_a_shell_opens_in_the_worktree_and_closing_it_asks(world, screen):
    world.submit("Hang\n$ touch only-here; echo started; sleep 600")
    async with screen() as user:
        # The log can reach the screen before the task's record, which names the worktree.
        await user.sees("  started", "round 1")
        user.press("T", *"ls | tr a-z A-Z", "enter")
        await user.sees("ONLY-HERE", "Keys go to the terminal")
        user.press("ctrl+right_square_bracket", "x")
        await user.sees("Close this terminal?")
        user.press("y")
        await user.sees("No terminals")


async def test_with_no_agent_the_first_screen_offers_the_demo(world, screen):
    world.env["PATH"] = str(world.root)
    open(world.home.config_file, "w").close()
    async with screen() as user:
        await user.sees("No coding agent is installed", "A  Install an agent", "D  Watch the demo")
        await user.pilot.press("D")
        assert user.app.return_value == "demo"


async def test_a_daemon_that_cannot_start_is_explained_and_can_be_tried_again(world):
    state = world.root / "qd" / "state"
    state.write_text("not a folder")
    async with at_screen(
        Mirror(world.home, world.env), Place("devbox", str(world.project))
    ) as user:
        await user.sees("The daemon did not start", "S start daemon")
        state.unlink()
        user.press("S")
        await user.sees("No tasks yet", "0 running")
        user.press("t", *"echo $((6 * 7))", "enter")
        await user.sees("42")


async def test_broken_settings_are_named_on_the_first_screen_and_in_the_form(world, screen):
    world.configure("rules.deyn = {}")
    async with screen() as user:
        await user.sees("deyn")
        user.press("n", *"Greet", "enter")
        await user.sees("New task", "Greet", "Cannot use")


async def test_a_team_shows_its_graph_and_offers_each_worktree(world, screen):
    briefs = {"left": "$ touch l-file; sleep 600", "right": "$ touch r-file; echo up; sleep 600"}
    tables = [f'[[packages]]\nid = "{name}"\nbrief = "{brief}"\n' for name, brief in briefs.items()]
    last = '[[packages]]\nid = "last"\nbrief = "Join"\nafter = ["left", "right"]\n'
    world.commit({"team.toml": "".join(tables) + last})
    async with screen((120, 36)) as user:
        user.press("n", *"Team", *["shift+tab"] * 9, *"team.toml")
        await confirm(user)
        await user.sees("▶ left", "▶ right", "└─· last", "waits for left, right", "   up")
        user.press("T")
        await user.sees("which package?", "left  running")
        user.press("down", "enter", *"ls | tr a-z A-Z", "enter")
        await user.sees("R-FILE", without="L-FILE")
