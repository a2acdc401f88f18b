"""Cutting a brief along its own structure. Every line ends up in a piece or in what they share."""

import re
import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from quarterdeck.engine.team import words

LOOK_BACK = 1000  # characters, from an order word

_HEADING = re.compile(r" {0,3}(#{1,6}) +(?=\S)")
ITEM = re.compile(
    r"(?P<indent> *)(?:[-*+•] +|(?P<number>\d{1,3}(?:[.)] +|\.(?=[^\x00-\x7f])|[、．）] *)"
    r"|[(（]\d{1,3}[)）] *|[一二三四五六七八九十]{1,3}、 *|[①-⑳] *"
    r"|(?i:step|phase) \d{1,3}[:.] +|第[一二三四五六七八九十\d]{1,3}步[：:，、]? *))"
    r"(?P<box>\[[ xX]\] +)?(?=\S)"
)
_QUOTED = re.compile(r"`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”|「[^」\n]*」|\([^()\n]*\)|（[^（）\n]*）")


class Piece(NamedTuple):
    text: str  # as it was written, with its marker
    prose: str  # with no marker and no code block
    checklist: tuple[str, ...] = ()
    number: int | None = None  # its place in a numbered list


class Outline(NamedTuple):
    pieces: list[Piece]
    shared: str


class _Line(NamedTuple):
    text: str
    code: bool

    @property
    def item(self) -> re.Match[str] | None:
        return None if self.code else ITEM.match(self.text.expandtabs(4))

    @property
    def level(self) -> int:
        found = None if self.code else _HEADING.match(self.text)
        return len(found[1]) if found else 0

    @property
    def indent(self) -> int:
        return len(spaced := self.text.expandtabs(4)) - len(spaced.lstrip())

    @property
    def bare(self) -> str:
        """Without the marks of a heading or an item."""
        text = _HEADING.sub("", self.text, count=1) if self.level else self.text.expandtabs(4)
        return text[found.end() if (found := ITEM.match(text)) else 0 :].strip()


def outline(text: str) -> Outline:
    """By headings, else by lists, else by order words. Fewer than two pieces is no split."""
    written = re.split(r"\r\n?|\n", text)
    tokens = MarkdownIt().parse(text)
    blocks = (t.map for t in tokens if t.type in ("fence", "code_block") and t.map)
    code = {number for block in blocks for number in range(*block)}
    lines = [_Line(line, number in code) for number, line in enumerate(written)]
    for spans in (_sections(lines), _items(lines)):
        if len(spans) > 1:
            taken = {number for span, _ in spans for number in span}
            rest = "\n".join(line for number, line in enumerate(written) if number not in taken)
            pieces = [_piece(lines[span.start : span.stop], number) for span, number in spans]
            return Outline(pieces, rest.strip("\n").rstrip())
    return Outline(_clauses(lines), "")


def _piece(lines: Sequence[_Line], number: int | None) -> Piece:
    prose = "\n".join(line.bare for line in lines if not line.code).strip()
    checklist = dict.fromkeys(line.bare for line in lines[1:] if line.item)
    text = textwrap.dedent("\n".join(line.text for line in lines)).rstrip()
    return Piece(text, prose, tuple(checklist), number)


def _is_context(heading: str) -> bool:
    return bool(words.CONTEXT.search(heading)) and words.verb_at(heading) is None


def _sections(lines: Sequence[_Line]) -> list[tuple[range, int | None]]:
    """Those of the highest level at which several ask for work."""
    for level in sorted({line.level for line in lines} - {0}):
        starts = [n for n, line in enumerate(lines) if 0 < line.level <= level]
        found: list[tuple[range, int | None]] = []
        aside = False  # under a higher heading such as Background
        for start, stop in pairwise([*starts, len(lines)]):
            head, body = lines[start], lines[start:stop]
            if head.level < level:
                aside = start != starts[0] and _is_context(head.bare)
            elif not aside and not _is_context(head.bare) and _asks(body):
                counted = ITEM.match(_HEADING.sub("", head.text))
                found.append((range(start, stop), len(found) + 1 if counted else None))
        if len(found) > 1:
            return found
    return []


def _asks(lines: Sequence[_Line]) -> bool:
    return any(words.asks_for_work(line.bare) for line in lines if not line.code)


def _items(lines: Sequence[_Line]) -> list[tuple[range, int | None]]:
    found: list[tuple[range, int | None]] = []
    heading, seen = "", 0
    for spans in _lists(lines):
        above = [
            line for line in lines[seen : spans[0].start] if line.text.strip() and not line.code
        ]
        seen = spans[-1].stop
        lead = above[-1].bare if above else ""
        lead = re.split(r"[.。] *(?=\S)", lead)[-1]
        heading = next((line.bare for line in reversed(above) if line.level > 1), heading)
        if _is_context(lead) or _is_context(heading) or words.DESCRIBES.search(lead):
            continue
        heads = [lines[span.start] for span in spans]
        asking = [_asks(lines[span.start : span.stop]) for span in spans]
        if 2 * sum(asking) < len(spans) and not words.NAMES_WORK.search(lead):
            continue
        for number, (span, head, asks) in enumerate(zip(spans, heads, asking, strict=True), 1):
            item = head.item
            assert item
            ticked = "x" in (item["box"] or "").lower()
            if not ticked and (asks or not words.NO_WORK.match(head.bare)):
                found.append((span, number if item["number"] else None))
    return found


def _lists(lines: Sequence[_Line]) -> list[list[range]]:
    """The outermost items, each with all that hangs from it."""
    lists: list[list[range]] = []
    first: _Line | None = None  # of the list that is open
    for number, line in enumerate(lines):
        if not line.text.strip():
            continue
        if first and _belongs(line, first, lines[number - 1]):
            lists[-1][-1] = range(lists[-1][-1].start, number + 1)
        elif line.item:
            if not first or (line.item["number"] and not _numbered(first)):
                lists.append([])
            first = line
            lists[-1].append(range(number, number + 1))
        else:
            first = None
    return lists


def _numbered(line: _Line) -> bool:
    return bool(line.item and line.item["number"])


def _belongs(line: _Line, head: _Line, before: _Line) -> bool:
    if line.code or line.indent > head.indent + 1:
        return True
    if line.item:  # bullets under a number are its own, indented or not
        return _numbered(head) and not _numbered(line) and bool(before.text.strip())
    aside = line.level or line.text.endswith((":", "：")) or words.NO_WORK.match(line.text)
    return bool(before.text.strip()) and not aside


def _clauses(lines: Sequence[_Line]) -> list[Piece]:
    text = "\n".join(line.text for line in lines)
    # The same length, with nothing to find in code, quotes, lists or headings.
    masked = "\n".join(
        "\0" * len(line.text)
        if line.code or line.item or line.level or line.text.startswith(">")
        else _QUOTED.sub(lambda found: "\0" * len(found[0]), line.text)
        for line in lines
    )
    cuts = [0]
    for found in words.BREAK.finditer(masked):
        before = masked[max(cuts[-1], found.start() - LOOK_BACK) : found.start()]
        # "If it is missing, then create it" is one thought.
        sentence = re.split(r"[.!?]\s|[。！？\n]", before)[-1]
        # So is "Add a retry: first wait, then send it again".
        lead, *steps = re.split(r": |：", sentence)
        if words.CONDITION.search(sentence) or (steps and words.verb_at(lead) is not None):
            continue
        glance = words.GLANCES.match(before) and words.role_of(before) == "researcher"
        if words.asks_for_work(before) and not glance:
            cuts.append(found.end())
    pieces = []
    for start, stop in pairwise([*cuts, len(text)]):
        piece = text[start:stop].strip()
        pieces.append(Piece(piece, piece))
    return pieces
