"""Finding and ending every process that a child started."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress

import psutil

from quarterdeck.system.native import session_of

# Inherited by every descendant, so it finds those that left both their parent and their session.
MARK_VARIABLE = "QUARTERDECK_CHILD"


def marked(prefix: str | tuple[str, ...], sessions: Iterable[int] = ()) -> set[psutil.Process]:
    """Processes whose mark starts with `prefix` or that are in `sessions`, with their offspring."""
    sessions = set(sessions)
    found = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if session_of(pid) in sessions or mark_of(process).startswith(prefix):
                found |= family(process)
    return found


def mark_of(process: psutil.Process) -> str:
    return process.environ().get(MARK_VARIABLE, "")


def family(process: psutil.Process) -> set[psutil.Process]:
    try:
        return {process, *process.children(recursive=True)}
    except psutil.Error:
        return set()


async def end(find: Callable[[], set[psutil.Process]], grace: float) -> list[int]:
    """Ask, then force, until `find` finds nothing alive. Returns the pids that would not die."""
    known: set[psutil.Process] = set()
    # A dying process can fork, so look again after each kill.
    for stop, seconds in [(psutil.Process.terminate, grace), *[(psutil.Process.kill, 1.0)] * 5]:
        known = _alive(known | await asyncio.to_thread(find))
        if not known:
            break
        for process in known:
            with suppress(psutil.Error):
                stop(process)
        await _until_gone(known, seconds)
    return sorted(process.pid for process in _alive(known))


async def until_exited(pids: Iterable[int], seconds: float) -> None:
    processes = set()
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            processes.add(psutil.Process(pid))
    await _until_gone(processes, seconds)


async def _until_gone(processes: set[psutil.Process], seconds: float) -> None:
    """Only a parent is told of a death, and most of these are not our children."""
    delay = 0.002
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while _alive(processes):
                await asyncio.sleep(delay)
                delay = min(delay * 2, 0.05)


def _alive(processes: set[psutil.Process]) -> set[psutil.Process]:
    alive = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            # is_running also compares the start time, so a reused pid is never signalled.
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.add(process)
    return alive
