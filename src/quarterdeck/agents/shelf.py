"""The folder that holds the copies of one agent which Quarterdeck has installed.

Each copy is a folder `copy-METHOD-VERSION-…` that never changes once whole. The link `current`
leads to the one in use, so that replacing it is one rename.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from quarterdeck.agents.vendor import VENDORS
from quarterdeck.agents.versions import version_in
from quarterdeck.config.settings import Settings
from quarterdeck.model.agent_status import Method
from quarterdeck.model.errors import Refused
from quarterdeck.system.environment import Environment, expand_home, find_program
from quarterdeck.system.native import try_lock

_PROGRAM_FOLDERS: dict[Method, str] = {
    "npm": "node_modules/.bin",
    "pnpm": "node_modules/.bin",
    "pip": "bin",
}
_COPY = "copy-"


class Shelf:
    def __init__(self, folder: str, program: str) -> None:
        self.folder, self._name = folder, os.path.basename(program)
        self.current = os.path.join(folder, "current")

    @property
    def contents(self) -> tuple[Method, str] | None:
        """How the current copy was installed, and its version. Known even if its files are gone."""
        try:
            _, method, rest = os.readlink(self.current).split("-", 2)
        except (OSError, ValueError):
            return None
        version = version_in(rest.rpartition("-")[0])
        return next(((m, version) for m in _PROGRAM_FOLDERS if m == method and version), None)

    @property
    def program(self) -> str | None:
        """Through the link, so that a queued task finds it after an update."""
        contents = self.contents
        return find_program(self.program_in(self.current, contents[0]), {}) if contents else None

    def program_in(self, copy: str, method: Method) -> str:
        return os.path.join(copy, _PROGRAM_FOLDERS[method], self._name)

    def holds(self, path: str) -> bool:
        return path.startswith(self.folder + os.sep)

    def new_copy(self, method: Method, version: str) -> str:
        return tempfile.mkdtemp(prefix=f"{_COPY}{method}-{version}-", dir=self.folder)

    def switch_to(self, copy: str) -> None:
        link = os.path.join(copy, ".next")
        os.symlink(os.path.basename(copy), link)
        os.replace(link, self.current)

    def clear(self) -> None:
        Path(self.current).unlink(missing_ok=True)

    def leftovers(self) -> list[str]:
        """The copies that are not current: replaced ones, and what a crash left unfinished."""
        current = os.path.realpath(self.current)
        copies = Path(self.folder).glob(f"{_COPY}*")
        return [str(copy) for copy in copies if os.path.realpath(copy) != current]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Other homes and hosts may share the root."""
        root, name = os.path.split(self.folder)
        os.makedirs(root, exist_ok=True)
        with open(os.path.join(root, f".{name}.lock"), "a") as lock:
            if not try_lock(lock.fileno()):
                raise Refused("busy", f"Another job is at work in {self.folder}.")
            yield


def install_root(settings: Settings, env: Environment) -> str:
    root = settings.install_root
    return os.path.normpath(expand_home(root, env)) if root else ""


def shelf_of(agent_id: str, settings: Settings, env: Environment) -> Shelf | None:
    root, vendor = install_root(settings, env), VENDORS.get(agent_id)
    return Shelf(os.path.join(root, agent_id), vendor.program) if root and vendor else None
