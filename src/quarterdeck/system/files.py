"""Removing and measuring folders, and telling where a path leads."""

import asyncio
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path


async def remove_folder(path: str) -> None:
    """Remove a folder of our own, if it is there, even where a tool made parts of it read-only."""
    try:
        os.rmdir(path)
    except FileNotFoundError:
        pass
    except OSError:
        await asyncio.to_thread(_remove, path)


def _remove(path: str) -> None:
    shutil.rmtree(path, ignore_errors=True)
    for parent, folders, _ in os.walk(path):
        for folder in (os.path.join(parent, name) for name in folders):
            if not os.path.islink(folder):
                with suppress(OSError):
                    os.chmod(folder, 0o700)
    shutil.rmtree(path, ignore_errors=True)


def leads_within(path: Path, folder: str) -> bool:
    """With the links of both resolved."""
    return path.resolve().is_relative_to(Path(folder).resolve())


def size_on_disk(path: str) -> int:
    """Blocks, so call it in a thread. Links are not followed."""
    total = 0
    for parent, folders, files in os.walk(path):
        for name in (*folders, *files):
            with suppress(OSError):
                found = os.lstat(os.path.join(parent, name))
                if sys.platform == "win32":
                    total += found.st_size
                else:
                    total += found.st_blocks * 512
    return total
