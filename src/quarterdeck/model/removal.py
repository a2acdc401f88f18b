"""What `qd uninstall` did."""

from msgspec import Struct


class Thing(Struct, frozen=True):
    kind: str
    where: str
    note: str = ""


class Removal(Struct):
    removed: list[Thing] = []
    left: list[Thing] = []
    problems: list[str] = []

    def did(self, kind: str, where: object, note: str = "") -> None:
        self.removed.append(Thing(kind, _readable(where), _readable(note)))

    def leaves(self, kind: str, where: object, note: str = "") -> None:
        self.left.append(Thing(kind, _readable(where), _readable(note)))

    def failed(self, message: str) -> None:
        self.problems.append(_readable(message))


def _readable(text: object) -> str:
    """A path need not be UTF-8."""
    return str(text).encode(errors="replace").decode()
