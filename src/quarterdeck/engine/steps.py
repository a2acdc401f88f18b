"""What long work is doing at this moment. It is never stored."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from quarterdeck.model.text import one_line
from quarterdeck.system.scrub import scrub


class Steps:
    def __init__(self) -> None:
        self._open: dict[str, list[str]] = {}
        self._watchers: list[tuple[str, Callable[[], None]]] = []

    @contextmanager
    def step(self, subject: str, words: str) -> Iterator[None]:
        steps = self._open.setdefault(subject, [])
        steps.append(words)
        self._tell(subject)
        try:
            yield
        finally:
            steps.remove(words)
            if not steps:
                del self._open[subject]
            self._tell(subject)

    def now(self, subject: str) -> str:
        """The one that began last."""
        return one_line(scrub(self._open.get(subject, [""])[-1]), 200)

    @contextmanager
    def watch(self, subject: str, wake: Callable[[], None]) -> Iterator[None]:
        self._watchers.append((subject, wake))
        try:
            yield
        finally:
            self._watchers.remove((subject, wake))

    def _tell(self, subject: str) -> None:
        for watched, wake in self._watchers:
            if watched == subject:
                wake()
