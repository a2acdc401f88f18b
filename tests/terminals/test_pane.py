"""The pane in the app, against the real daemon."""

import asyncio
from contextlib import aclosing, asynccontextmanager

import pytest
from textual import events

from quarterdeck.protocol import terminal_commands as commands
from quarterdeck.tui.mirror import Mirror, Place
from tests.terminals.screens import open_script, until_shown
from tests.tui.user import at_screen

LEAVE = "ctrl+right_square_bracket"
DUMP = "stty raw -echo; printf ready:; exec cat -vT"


@asynccontextmanager
async def at_pane(world, size=(100, 24)):
    mirror = Mirror(world.home, world.env)
    async with at_screen(mirror, Place("devbox", str(world.project)), size) as user:
        user.press("3")
        await user.sees("running", without="n new")
        user.pane = user.app.deck.terminals
        yield user


async def until_listed(user, condition):
    async with aclosing(user.pane.client.stream(commands.WatchTerminals())) as lists:
        async with asyncio.timeout(30):
            async for terminals in lists:
                if condition(*terminals):
                    return


def mouse(user, kind, x, y, button=1, shift=False):
    x, y = user.pane.view.region.offset + (x, y)  # noqa: RUF005
    user.app.post_message(kind(None, x, y, 0, 0, button, shift, False, False))


async def test_keys_typed_while_the_shell_opens_reach_it(world):
    async with at_pane(world) as user:
        await user.sees("No terminals")
        user.press("t", *"echo $((6 * 7))th", "enter")
        await user.sees("42th", "sh -l in ", "shop", "outside sandbox, approvals and ledger")
        user.press(*"exit 3", "enter")
        await user.sees("[1:sh (exit 3)]", without="leaves")
        user.press("x")
        await user.sees("No terminals")


async def test_while_typing_every_key_but_the_chord_goes_to_the_program(world):
    open_script(world, DUMP)
    async with at_pane(world) as user:
        await user.sees("ready:")
        user.press("enter", "ctrl+c", "ctrl+p", "ctrl+q", "tab", "escape", "shift+pageup", "q")
        await user.sees("ready:^C^P^Q^I^[^[[5;2~q", "ctrl+] leaves")
        user.press(LEAVE, LEAVE, "z", LEAVE)
        await user.sees("~q^]z", "enter types")


@pytest.mark.parametrize(
    ("setting", "chord", "shown"),
    [("ctrl+g", "ctrl+g", "ready:^]"), ("ctrl+m", LEAVE, "'ctrl+m'")],
)
async def test_the_chord_is_a_setting(world, setting, chord, shown):
    world.configure(f'terminal.escape_key = "{setting}"')
    open_script(world, DUMP)
    async with at_pane(world) as user:
        await user.sees("ready:")
        user.press("enter", *[LEAVE] * (chord != LEAVE))
        await user.sees(shown, "ctrl+g leaves" if chord != LEAVE else "ctrl+] leaves")
        user.press(chord)
        await user.sees("enter types")


async def test_focus_is_reported_and_typing_outlasts_a_visit_to_another_window(world):
    open_script(world, rf"printf '\033[?1004h'; {DUMP}")
    async with at_pane(world) as user:
        await user.sees("ready:")
        user.press("enter")
        for event, shown in [
            (None, ":^[[I"),
            (events.AppBlur(), "[O"),
            (events.AppFocus(), "O^[[I"),
        ]:
            if event:
                user.app.post_message(event)
            await user.sees(shown)
        user.press("x", LEAVE)
        await user.sees("ready:^[[I^[[O^[[Ix^[[O")


async def test_tabs_show_title_bell_and_name_and_keep_their_text_and_caret(world, core_name):
    first = r"printf '\033[?25l\033]2;[b]build\007\007%62s日本語' '[b]'; exec cat"
    open_script(world, first, columns=63, rows=8, core=core_name)
    open_script(world, "echo second; exec cat")
    async with at_pane(world) as user:
        await user.sees("second", "1:[b]build! [2:sh]")
        user.press("]", "enter")
        await user.sees("[b] │", "│日本語", without="second")
        assert user.app.cursor_position - user.pane.view.region.offset == (6, 1)
        user.press(LEAVE, "r", *"mine", "enter")
        await user.sees("[1:mine] 2:sh")
        user.press("r", "backspace", "enter")
        await user.sees("[1:[b]build] 2:sh")


async def test_two_side_by_side_each_get_their_own_keys_and_size(world):
    open_script(world, "echo left; exec cat")
    async with at_pane(world) as user:
        await user.sees("left")
        user.press("|", *"echo $((6 * 7))th", "enter")
        await user.sees("left", "42th", "◧ 1:sh [◨ 2:sh]")
        await until_listed(user, lambda one, two: (one.columns, two.columns) == (48, 49))
        user.press(LEAVE, "h", "enter", *"mine")
        await user.sees("│mine")
        assert "mine" in until_shown(world, 1, "mine")
        user.press(LEAVE, "|")
        await user.sees("mine", without="42th")
        await until_listed(user, lambda one, two: one.columns == 98)


async def test_scrollback_holds_still_and_is_searched_and_copied(world, core_name):
    script = "seq -f 'line %g.' 100; read go; seq 30000; echo finished; exec cat"
    terminal = open_script(world, script, columns=63, rows=19, core=core_name)
    until_shown(world, terminal.id, "line 100.")
    async with at_pane(world) as user:
        await user.sees("line 100.")
        user.press("pageup")
        await user.sees("18 rows back", "line 70.", without="line 100.")
        world.call(commands.SendBytes(terminal.id, b"\r"))
        until_shown(world, terminal.id, "finished")
        user.press("g")
        await user.sees("line 1.")
        user.press("/", *"E 4")
        await user.sees("no match")
        user.press("ctrl+u", *"e 4", "enter", "n", "n")
        await user.sees("/e 4 · 10 of 11")
        user.press("0", "v", "j", "$", "y")
        await user.sees("Copied 17 characters")
        assert user.app.clipboard == "line 48.\nline 49."
        user.press("enter", "z")
        await user.sees("finished", "│z")


async def test_the_mouse_selects_unless_the_program_asked_for_it(world):
    script = rf"echo 'one 日本 two'; read go; printf '\033[?1002h\033[?1006h'; {DUMP}"
    open_script(world, script, columns=63, rows=19)
    async with at_pane(world) as user:
        await user.sees("two")
        for kind, x in [(events.MouseDown, 1), (events.MouseMove, 7), (events.MouseUp, 7)]:
            mouse(user, kind, x, 0)
        await user.sees("Copied")
        assert user.app.clipboard == "ne 日本"
        user.press("enter", "enter")
        await user.sees("ready:")
        for kind, x in [(events.MouseDown, 1), (events.MouseMove, 7), (events.MouseUp, 7)]:
            mouse(user, kind, x, 4)
        mouse(user, events.MouseMove, 9, 4, button=0)
        mouse(user, events.MouseScrollUp, 0, 0, button=0)
        await user.sees("ready:^[[<0;2;5M^[[<32;8;5M^[[<0;8;5m^[[<64;1;1M")


async def test_any_command_opens_in_a_chosen_folder_and_bad_ones_are_refused(world):
    (world.project / "deep").mkdir()
    async with at_pane(world) as user:
        user.press("O", *"sh -c 'basename $PWD | tr a-z A-Z; cat", "enter")
        await user.sees("No closing quotation", "outside sandbox, approvals and ledger")
        user.press("'", "tab", *"dee", "enter")
        await user.sees("folder.")  # the path before it is of any length
        user.press("p", "enter")
        await user.sees("DEEP", "ctrl+] leaves")


async def test_only_typing_takes_the_size_and_other_panes_never_change_it(world):
    script = "trap 'stty size' WINCH; seq 50; while :; do read x; done"
    terminal = open_script(world, script)
    async with at_pane(world, (120, 36)) as user:
        await user.sees("│50")
        assert world.call(commands.ListTerminals())[0].rows == 40
        user.press("enter")
        await user.sees("│21 76")
        user.press(LEAVE, "1")
        await user.sees("n new", "│21 76", without="│35")
        user.press("3")
        await user.sees("│35")
        world.call(commands.ResizeTerminal(terminal.id, 50, 15))
        await user.sees("│21 76".ljust(77) + "│", "│15 50")
        user.press("enter", "enter")
        shown = await asyncio.to_thread(until_shown, world, terminal.id, "15 50\n")
        assert "50\n21 76\n15 50" in shown
        await until_listed(user, lambda one: (one.columns, one.rows) == (76, 21))


async def test_a_folded_pane_watches_nothing(world):
    terminal = open_script(world, "echo ready; exec cat")
    async with at_pane(world) as user:
        await user.sees("ready")
        user.press("1")
        await user.sees("n new", without="ready")
        await user.pilot.pause()
        assert not [w for w in user.app.workers if w.node is user.pane.view and not w.is_cancelled]
        world.call(commands.SendBytes(terminal.id, b"meanwhile"))
        user.press("3")
        await user.sees("meanwhile")


async def test_a_lost_daemon_leaves_the_screen_as_it_was_until_reconnecting(world):
    open_script(world, "echo before; exec cat")
    async with at_pane(world) as user:
        await user.sees("before")
        user.press("enter")
        await user.sees("ctrl+] leaves")
        world.kill_daemon()
        await user.sees("enter types", "before")
        open_script(world, "echo after; exec cat")
        await user.sees("after", without="before")


async def test_the_wheel_scrolls_back_and_in_a_pager_presses_arrow_keys(world, core_name):
    script = rf"seq -f 'line %g.' 50; read go; printf '\033[?1049h\033[H'; {DUMP}"
    open_script(world, script, columns=63, rows=19, core=core_name)
    async with at_pane(world) as user:
        await user.sees("line 50.")
        mouse(user, events.MouseScrollUp, 0, 0, button=0)
        await user.sees("3 rows back", without="line 50.")
        user.press("enter", "enter")
        await user.sees("ready:")
        mouse(user, events.MouseScrollDown, 0, 0, button=0)
        await user.sees("ready:^[[B^[[B^[[B")


async def test_a_shell_split_from_a_worktree_can_run_its_checks(world):
    task = world.run("$ echo draft > note.txt", checks=("test -e mended",), rounds=0)
    async with at_pane(world) as user:
        await user.sees("attention")
        user.press("T", *"echo $((6 * 7))th", "enter")
        await user.sees("42th")
        user.press(LEAVE, "|", *"touch mended; echo $((6 * 8))th", "enter")
        await user.sees("48th", "◨ 2:sh")
        user.press(LEAVE, "C")
        await user.sees("no sandbox?")
        user.press("y")
        await user.sees("succeeded")
    assert "mended" in world.git("ls-tree", world.wait(task).result)
