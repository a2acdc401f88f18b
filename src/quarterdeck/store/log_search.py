"""Finding words in a log, in which a line of speech may be spread over many entries."""

from collections import deque
from collections.abc import Iterable

from quarterdeck.model.log import LogEntry, LogHit

MAX_HITS = 200
MAX_LINE = 4000
SNIPPET, LEAD_IN = 300, 30


class LogSearch:
    """Case is ignored. Only the last hits are kept."""

    def __init__(self, query: str) -> None:
        self._query = query.lower()
        self._hits: deque[LogHit] = deque(maxlen=MAX_HITS)
        self._unfinished: dict[str, LogHit] = {}  # the line that each package is speaking

    def feed(self, entries: Iterable[tuple[int, LogEntry]]) -> None:
        for start, entry in entries:
            package, speech = entry.package, entry.kind == "text"
            begun = self._unfinished.pop(package, None)
            if not speech and not begun and self._query not in entry.text.lower():
                continue
            if speech and self._passes_over(start, entry, begun):
                continue
            lines = [
                LogHit(start, n, package, line) for n, line in enumerate(entry.text.split("\n"))
            ]
            if begun and speech:
                joined = (begun.line + lines[0].line)[:MAX_LINE]
                lines[0] = LogHit(begun.start, begun.row, package, joined)
            elif begun:
                lines.insert(0, begun)
            if speech and (last := lines.pop()).line:
                self._unfinished[package] = last
            for line in lines:
                self._consider(line)

    def hits(self) -> list[LogHit]:
        """Newest first."""
        while self._unfinished:
            self._consider(self._unfinished.popitem()[1])
        return sorted(self._hits, key=lambda hit: (hit.start, hit.row), reverse=True)

    def _passes_over(self, start: int, speech: LogEntry, begun: LogHit | None) -> bool:
        """Most speech has no hit, and is then not split into lines."""
        _, ended, rest = speech.text.rpartition("\n")
        if not ended or self._query in ((begun.line if begun else "") + speech.text).lower():
            return False
        if rest:
            row = speech.text.count("\n")
            self._unfinished[speech.package] = LogHit(start, row, speech.package, rest)
        return True

    def _consider(self, line: LogHit) -> None:
        if (at := line.line.lower().find(self._query)) >= 0:
            cut = max(at - LEAD_IN, 0) if at > 2 * LEAD_IN else 0
            snippet = "…" * bool(cut) + line.line[cut : cut + SNIPPET].strip()
            self._hits.append(LogHit(line.start, line.row, line.package, snippet))
