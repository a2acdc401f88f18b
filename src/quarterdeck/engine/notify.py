"""Running the operator's notify command. Whatever it does, no task is held up."""

import asyncio
import logging
import os
from collections.abc import Callable, Sequence

import msgspec

from quarterdeck.config.notify import Notify
from quarterdeck.engine.feed import Feed
from quarterdeck.model.notice import Herald, Notice, digest, wanted
from quarterdeck.system.environment import expand_home
from quarterdeck.system.process import CannotStart, Launcher, Program

MAX_NOTICES = 100  # on one run's standard input

log = logging.getLogger(__name__)


async def notify_forever(feed: Feed, launcher: Launcher, settings: Callable[[], Notify]) -> None:
    """What happens during a run, or in the pause after it, is told together in the next."""
    herald = Herald()
    herald.news(feed.tasks, feed.approvals.values())
    with feed.watch() as watcher:
        while True:
            await watcher.woken()
            changes = feed if watcher.overflowed else watcher
            notices = herald.news(changes.tasks, changes.approvals.values())
            watcher.clear()
            if notices and (now := settings()).command and (told := wanted(notices, now.task_end)):
                await _run(launcher, now, told)
                await asyncio.sleep(now.interval)


async def _run(launcher: Launcher, settings: Notify, notices: Sequence[Notice]) -> None:
    text, (program, *arguments) = digest(notices), settings.command
    added = {"QD_TEXT": text, "QD_EVENT": notices[0].event, "QD_TASK": str(notices[0].task)}
    data = msgspec.json.encode({"text": text, "notices": notices[:MAX_NOTICES]}) + b"\n"
    argv = [expand_home(program, os.environ), *(text if a == "{text}" else a for a in arguments)]
    try:
        done = await launcher.run(
            Program(argv, "/", {**os.environ, **added}, trusted=True), data, settings.timeout, 1000
        )
    except CannotStart as error:
        log.warning("notify.command: %s", error.message)
        return
    if done.code != 0:
        ending = "ran out of time" if done.code is None else f"exited with {done.code}"
        log.warning("notify.command %s: %r", ending, done.stderr)
