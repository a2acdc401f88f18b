"""What `~` means on the screen: the user's folder on the machine that it shows."""

import os

from quarterdeck.protocol.remote import RemoteHome, expand_user
from quarterdeck.system.paths import Home

_remote_folder: str | None = None


def belongs_to(home: Home) -> None:
    global _remote_folder
    _remote_folder = home.user_folder if isinstance(home, RemoteHome) else None


def expand(path: str) -> str:
    return expand_user(path, _remote_folder) if _remote_folder else os.path.expanduser(path)
