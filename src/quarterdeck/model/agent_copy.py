"""Which program ran."""

from quarterdeck.model.record import Record


class Copy(Record, frozen=True):
    path: str
    version: str | None = None
    sha256: str | None = None  # of the file that the path leads to

    def __str__(self) -> str:
        known = (self.version, self.sha256 and f"sha256 {self.sha256[:12]}")
        return f"{self.path} ({', '.join(filter(None, known)) or 'unreadable'})"

    def differs_from(self, other: "Copy") -> bool:
        """What is unknown of either is no difference."""
        pairs = (self.path, other.path), (self.version, other.version), (self.sha256, other.sha256)
        return any(ours and theirs and ours != theirs for ours, theirs in pairs)


def ran(copy: Copy, earlier: Copy | None) -> str:
    if earlier:
        return f"The agent's program has changed: it is {copy}, and was {earlier}."
    return f"It ran {copy}."
