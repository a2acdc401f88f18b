"""Seeing and changing settings, and trusting a project's commands."""

from quarterdeck.model.settings import Declared, Overview, Scope
from quarterdeck.protocol.commands import OPERATOR, Call


class GetSettings(Call[Overview], frozen=True):
    roles = OPERATOR
    project: str  # absolute


class ChangeSetting(Call[Overview], frozen=True):
    """The rest of the file stays as it was written."""

    roles = OPERATOR
    project: str
    scope: Scope
    key: str
    value: str | None  # as typed; None removes the key


class TrustCommands(Call[Overview], frozen=True):
    """Refused with `commands_changed` unless they are still the ones that were shown."""

    roles = OPERATOR
    project: str
    shown: tuple[Declared, ...]
