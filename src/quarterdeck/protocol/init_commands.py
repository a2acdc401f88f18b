"""Writing a project's settings."""

from quarterdeck.protocol.commands import OPERATOR, Call


class InitProject(Call[str], frozen=True):
    """Replies with the path written. An existing file is never replaced."""

    roles = OPERATOR
    project: str  # absolute
