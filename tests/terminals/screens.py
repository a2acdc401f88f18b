"""Opening terminals in a world, and waiting for what they show."""

from contextlib import closing

from quarterdeck.model.terminal import text_of
from quarterdeck.protocol import terminal_commands as commands


def open_script(world, script, **options):
    return world.call(commands.OpenTerminal(str(world.project), ("sh", "-c", script), **options))


def until_shown(world, terminal, text):
    """The screen's text, once it holds `text`."""
    rows = {}
    with closing(world.client.stream(commands.WatchScreen(terminal))) as frames:
        for frame in frames:
            rows |= frame.changed
            if text in (shown := "\n".join(text_of(rows[y]) for y in range(frame.rows))):
                return shown
    raise AssertionError(f"closed before showing {text!r}")


def until_ended(world, terminal):
    with closing(world.client.stream(commands.WatchTerminals())) as lists:
        return next(t for each in lists for t in each if t.id == terminal and not t.running)
