"""What some processes take of the machine."""

from quarterdeck.model.record import Record
from quarterdeck.model.text import size


class Load(Record, frozen=True):
    cpu_percent: int  # of one core
    memory_bytes: int  # resident, so pages that they share count for each
    processes: int

    def __str__(self) -> str:
        return f"cpu {self.cpu_percent}%, memory {size(self.memory_bytes)}"
