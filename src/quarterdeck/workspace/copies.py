"""Giving a workspace the ignored files that it needs from the user's checkout."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from quarterdeck.model.status import Halt, Reason


def copy_files(names: Iterable[str], source: str, destination: str) -> None:
    """A file that the commit already provides is left as committed."""
    for name in names:
        old, new = Path(source, name), Path(destination, name)
        if not old.exists() or os.path.lexists(new):
            continue
        if not new.resolve().is_relative_to(Path(destination).resolve()):
            raise Halt(Reason.SETUP_FAILED, f"Cannot copy {name}: it leads out of the workspace.")
        new.parent.mkdir(parents=True, exist_ok=True)
        if old.is_dir():
            shutil.copytree(old, new, symlinks=True)
        else:
            shutil.copy2(old, new)
