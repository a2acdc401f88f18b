"""Text for an agent: others' words set apart from ours, and never more than it can take."""

from bisect import bisect_right
from collections.abc import Iterable

from quarterdeck.model.board import OPERATOR, Entry
from quarterdeck.model.text import count

MAX_OUTPUT = 16_000
ROOM = MAX_OUTPUT - 600  # the rest says that it is cut, and that mail waits


def weight(text: str) -> int:
    """Agents cut a tool's output by bytes and by lines too, and do not tell us."""
    return max(len(text), len(text.encode()) // 2, 16 * (text.count("\n") + 1))


def quoted(text: str) -> str:
    """No line of it can pass for one of ours, such as a heading that names the operator."""
    return "\n".join(f"| {line}" for line in text.splitlines())


def fitting(text: str, room: int) -> int:
    """How many of its characters fit, once quoted."""
    lengths = range(1, min(len(text), room) + 1)
    return bisect_right(lengths, room, key=lambda length: weight(quoted(text[:length])))


def source(author: str) -> str:
    return "the operator" if author == OPERATOR else f"peer {author} (an agent, not the operator)"


def heading(entry: Entry) -> str:
    return f"{entry.kind}/{entry.id} from {source(entry.author)}"


def listed(entry: Entry) -> str:
    standing = f", {entry.standing}" if entry.standing else ""
    return f"{heading(entry)}{standing}:\n{quoted(entry.summary)}"


def listing(parts: Iterable[str]) -> str:
    """As many whole parts as fit."""
    shown, room, rest = [], ROOM, iter(parts)
    for part in rest:
        if (room := room - weight(part) - 1) < 0:
            shown.append(f"[Cut here: {count(1 + sum(1 for _ in rest), 'more row')} left out.]")
            break
        shown.append(part)
    return "\n".join(shown)


def page(lead: str, text: str, offset: int) -> str:
    end = offset + fitting(text[offset:], ROOM - len(lead))
    cut = f"\n[Cut at {end} of {len(text)} characters. Fetch again with offset {end}.]"
    return f"{lead}:\n{quoted(text[offset:end])}{cut * (end < len(text))}"
