"""The pane by itself in an app, against the real daemon."""

import asyncio
from contextlib import asynccontextmanager

from textual import events
from textual.app import App
from textual.widgets import Button

from quarterdeck.protocol import terminal_commands as commands
from quarterdeck.protocol.client import Client
from quarterdeck.tui.terminal.pane import TerminalsPane
from tests.terminals.screens import open_script, until_shown

LEAVE = "ctrl+right_square_bracket"


class Host(App):
    CSS = "TerminalsPane { border: round white; height: 10; } TerminalView { height: 1fr; }"

    def __init__(self, client):
        super().__init__()
        self.pane = TerminalsPane(client)
        self.displayed = asyncio.Event()

    def compose(self):
        yield self.pane
        yield Button()

    async def on_event(self, event):
        if not self.pane.wants(event):
            await super().on_event(event)

    def post_display_hook(self):
        self.displayed.set()

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.screen._compositor.render_strips())

    async def shows(self, text):
        async with asyncio.timeout(30):
            while text not in self.text:
                self.displayed.clear()
                await self.displayed.wait()


@asynccontextmanager
async def hosted(world):
    client = Client(world.home, env=world.env)
    app = Host(client)
    async with app.run_test(size=(62, 16)) as pilot:
        yield app, app.pane, pilot
    client.close()


def size_of(world):
    (terminal,) = world.call(commands.ListTerminals())
    return terminal.columns, terminal.rows


async def test_keys_typed_while_the_shell_opens_reach_it(world):
    async with hosted(world) as (app, pane, _):
        await app.shows("Press t")
        opening = asyncio.create_task(pane.open_shell(str(world.project)))
        await asyncio.sleep(0)
        assert all(pane.wants(events.Key(key, key)) for key in "stty size; exit 3\r")
        await opening
        await app.shows("8 60")
        await app.shows("[1:sh (exit 3)]")
        assert not pane.typing and not pane.current_running
        await pane.close_current()
        await app.shows("Press t")
        assert pane.count == 0


async def test_while_typing_every_key_but_the_chord_goes_to_the_program(world):
    open_script(world, "stty raw -echo; printf ready:; exec cat -vT")
    async with hosted(world) as (app, pane, pilot):
        await app.shows("ready:")
        await pilot.press("x", "enter", "ctrl+c", "ctrl+p", "ctrl+q", "tab", "escape", "up", "q")
        await app.shows("ready:^C^P^Q^I^[^[[Aq")
        await app.shows("ctrl+] leaves")
        await pilot.press(LEAVE, "tab")
        assert not pane.typing and isinstance(app.focused, Button)


async def test_typing_outlasts_a_visit_to_another_window_but_not_to_another_pane(world):
    open_script(world, "echo ready; exec cat")
    async with hosted(world) as (app, pane, pilot):
        await app.shows("ready")
        await pilot.press("enter")
        for event in (events.AppBlur(), events.AppFocus()):
            app.post_message(event)
            await pilot.pause()
        assert pane.typing
        await pilot.click(Button)
        assert not pane.typing


async def test_tabs_keep_their_own_text_and_caret(world):
    open_script(world, r"printf '\033[?25l%59s日本語' '[b]'; exec cat", columns=60, rows=8)
    open_script(world, "echo second; exec cat")
    async with hosted(world) as (app, pane, pilot):
        await app.shows("second")
        pane.next_terminal(1)
        await app.shows("[b] │\n│日本語")
        await app.shows("[1:sh] 2:sh")
        assert "second" not in app.text
        await pilot.press("enter")
        assert app.cursor_position == (7, 2)


async def test_paging_through_scrollback_and_back_by_typing(world):
    terminal = open_script(world, "seq -f 'line %g.' 100; exec cat", columns=60, rows=8)
    until_shown(world, terminal.id, "line 100.")
    async with hosted(world) as (app, _, pilot):
        await app.shows("line 100.")
        await pilot.press("pageup")
        await app.shows("7 rows back")
        assert "line 87." in app.text and "line 100." not in app.text
        await pilot.press("home")
        await app.shows("line 1.")
        await pilot.press("enter", "shift+pageup", "z")
        await app.shows("│z")
        assert "line 100." in app.text


async def test_folded_or_hidden_it_neither_resizes_nor_watches(world):
    terminal = open_script(world, "echo ready; exec cat")
    async with hosted(world) as (app, pane, pilot):
        await app.shows("ready")
        for rule, away, back in [("height", 1, 10), ("display", "none", "block")]:
            setattr(pane.styles, rule, away)
            await pilot.pause()
            view = pane.children[0]
            assert size_of(world) == (60, 8)
            assert not [w for w in app.workers if w.node is view and not w.is_cancelled]
            world.call(commands.SendBytes(terminal.id, rule.encode()))
            setattr(pane.styles, rule, back)
            await app.shows(rule)


async def test_the_size_follows_whoever_typed_last(world):
    terminal = open_script(world, "echo ready; exec cat")
    async with hosted(world) as (app, _, pilot):
        await app.shows("ready")
        await pilot.press("enter")
        world.call(commands.ResizeTerminal(terminal.id, 100, 6))
        world.call(commands.SendBytes(terminal.id, b"other"))
        await app.shows("other")
        await pilot.press("x")
        await app.shows("otherx")
        assert size_of(world) == (60, 8)


async def test_a_lost_daemon_leaves_the_screen_as_it_was_until_reconnecting(world):
    open_script(world, "echo before; exec cat")
    async with hosted(world) as (app, pane, pilot):
        await app.shows("before")
        await pilot.press("enter")
        await app.shows("ctrl+] leaves")
        world.kill_daemon()
        await app.shows("enter types")
        assert "before" in app.text
        open_script(world, "echo after; exec cat")
        await pane._client.call(commands.ListTerminals())
        pane.reconnect()
        await app.shows("after")
        assert "before" not in app.text
