"""Someone at the screen, who presses keys and reads what is painted."""

import asyncio
from contextlib import asynccontextmanager

from textual import events
from textual._context import visible_screen_stack

from quarterdeck.tui.app import QuarterdeckApp

PATIENCE = 30


class WatchedApp(QuarterdeckApp):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.painted = asyncio.Event()

    def post_display_hook(self):
        self.painted.set()


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def rows(self):
        visible_screen_stack.set(self.app._background_screens)  # or a dialog caches no backdrop
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.rows)

    def press(self, *keys):
        """All at once, as over a link that has stalled."""
        for key in keys:
            self.app.post_message(events.Key(*_key(key)))

    def type(self, text):
        self.press(*text)

    def paste(self, text):
        self.app.post_message(events.Paste(text))

    async def sees(self, *texts, without=()):
        without = [without] if isinstance(without, str) else without
        try:
            async with asyncio.timeout(PATIENCE):
                while True:
                    self.app.painted.clear()
                    shown = self.text
                    if all(t in shown for t in texts) and not any(t in shown for t in without):
                        return
                    await self.app.painted.wait()
        except TimeoutError:
            raise AssertionError(f"wanted {texts} without {without} in\n{self.text}") from None


def _key(key):
    if len(key) > 1:
        return key, None
    return ("space" if key == " " else key), key


@asynccontextmanager
async def at_screen(mirror, place, size=(80, 24)):
    app = WatchedApp(mirror, place)
    async with app.run_test(size=size, notifications=True) as pilot:
        yield User(app, pilot)
