"""A project's commands run only once the operator has seen them, and again after they change."""

import hashlib
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from quarterdeck.config.settings import CommandLine, ProjectSettings
from quarterdeck.config.words import listing
from quarterdeck.model.errors import Refused
from quarterdeck.model.settings import Declared, Standing
from quarterdeck.model.text import visible
from quarterdeck.system.paths import Home

_NOUNS = {"setup": "set-up", "copy": "files to copy", "checks": "checks"}


def declared_by(folder: str, own: ProjectSettings) -> tuple[Declared, ...]:
    """A hash for each part, since a plan that shows only the checks vouches for no set-up."""
    return tuple(
        Declared(folder, part, hashlib.sha256(msgspec.json.encode(value)).hexdigest())
        for part in ("setup", "copy", "checks")
        if (value := getattr(own, part)) is not None
    )


def command_rows(own: ProjectSettings) -> Iterator[tuple[str, str]]:
    checks = [_line(check.cmd) + " (optional)" * check.optional for check in own.checks or ()]
    for label, part, lines in (
        ("Set-up", own.setup, [_line(command) for command in own.setup or ()]),
        ("Copies", own.copy, list(own.copy or ())),
        ("Checks", own.checks, checks),
    ):
        for at, line in enumerate(() if part is None else lines or ["none"]):
            yield "" if at else label, visible(line).replace("\n", "\\n")


def _line(command: CommandLine) -> str:
    return command if isinstance(command, str) else shlex.join(command)


class Trust:
    """Within the state, where no sandboxed agent can reach it. A torn record trusts nothing."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def standing(self, declared: Iterable[Declared]) -> Standing:
        standings = {self._standing(each) for each in declared}
        return "changed" if "changed" in standings else "new" if "new" in standings else "trusted"

    def notes(self, declared: Sequence[Declared]) -> list[str]:
        """For a plan, which shows the commands."""
        news = self._news(declared)
        return [f"{news} Confirming trusts them."] if news else []

    def require(self, declared: Sequence[Declared]) -> None:
        """For whatever would run them with no plan shown."""
        if news := self._news(declared):
            way_on = f"`qd config trust --project {shlex.quote(declared[0].folder)}`"
            message = f"{news} Trust them with {way_on}, or with t on the Settings screen."
            raise Refused("untrusted", message)

    def grant(self, declared: Iterable[Declared]) -> None:
        for each in declared:
            if self._standing(each) != "trusted":
                try:
                    self._home.folder("trust")
                    self._record(each).write_bytes(each.digest.encode())
                except OSError as error:
                    message = f"Cannot record the trust: {error.strerror}."
                    raise Refused("cannot_save", message) from None

    def carry_over(self, before: Iterable[Declared], after: Iterable[Declared]) -> None:
        """What the operator changes through Quarterdeck needs no second look."""
        unseen = {each.part for each in before if self._standing(each) != "trusted"}
        self.grant(each for each in after if each.part not in unseen)

    def _news(self, declared: Sequence[Declared]) -> str:
        if not (unseen := [each for each in declared if self._standing(each) != "trusted"]):
            return ""
        parts = listing([_NOUNS[each.part] for each in unseen], "and")
        how = "are new to Quarterdeck" if self.standing(unseen) == "new" else "have CHANGED"
        return f"The project's own commands ({parts}) {how}."

    def _standing(self, declared: Declared) -> Standing:
        try:
            known = self._record(declared).read_bytes()
        except OSError:
            return "new"
        return "trusted" if known == declared.digest.encode() else "changed"

    def _record(self, declared: Declared) -> Path:
        name = hashlib.sha256(os.fsencode(declared.folder)).hexdigest()
        return Path(self._home.state, "trust", f"{name}.{declared.part}")
