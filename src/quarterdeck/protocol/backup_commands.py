"""Backing up the state."""

from quarterdeck.model.backup import Backup
from quarterdeck.protocol.commands import OPERATOR, Call


class BackUp(Call[Backup], frozen=True):
    roles = OPERATOR
    into: str | None = None  # an absolute folder; unset, `backups` beside the state
