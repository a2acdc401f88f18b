"""What a kind of process can read, write and reach, and what enforces that."""

from quarterdeck.model.record import Record
from quarterdeck.model.text import visible


class Boundary(Record, frozen=True):
    name: str  # an agent, "set-up" or "checks"
    enforced_by: str
    reads: str
    writes: tuple[str, ...]
    reaches: str
    read_only: tuple[str, ...] = ()  # within what it writes
    hidden: tuple[str, ...] = ()  # those that exist
    censored: tuple[str, ...] = ()  # shown without their credentials
    variables: tuple[str, ...] = ()  # the secret-named ones that it gets
    confined: bool = True
    runs_on: str = ""  # if not on this machine

    def rows(self) -> list[tuple[str, str]]:
        rows = {
            "Runs on": self.runs_on,
            "Enforced by": self.enforced_by,
            "Reads": self.reads,
            "Hidden": ", ".join(self.hidden),
            "Censored": ", ".join(self.censored),
            "Writes": ", ".join(self.writes) or "nothing",
            "Except": ", ".join(self.read_only),
            "Reaches": self.reaches,
            "Secrets": ", ".join(self.variables),
        }
        return [(label, visible(value)) for label, value in rows.items() if value]
