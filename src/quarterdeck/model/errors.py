"""The errors that reach a user. Each has a stable code and a message that says what to do."""


class QuarterdeckError(Exception):
    """Something that was attempted did not succeed."""

    exit_code = 1

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Refused(QuarterdeckError):
    """Bad input or a missing confirmation: nothing was done."""

    exit_code = 2


class Unreachable(QuarterdeckError):
    """The daemon cannot be started or reached."""

    exit_code = 4
