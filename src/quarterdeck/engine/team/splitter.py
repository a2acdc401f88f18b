"""--team: a brief's pieces as packages, with roles and an order. It is local and deterministic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

from quarterdeck.checks.references import as_path, named_words
from quarterdeck.engine.graph import MAX_PACKAGES, keep_apart, reduced
from quarterdeck.engine.team import words
from quarterdeck.engine.team.outline import Piece, outline
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Part

MAX_TEXT = 50_000
SHARED = "What the task says for all its parts:"

_PREPARERS = ("researcher", "architect")
_BUILDING = 2  # the stage after theirs
_SMALL_WORDS = frozenset(
    {"a", "an", "the", "to", "for", "of", "in", "on", "and", "with", "that", "it", "up", "new"}
)


@dataclass(eq=False)
class _Step:
    piece: Piece
    role: str
    order: words.Order | None
    id: str = ""
    after: list["_Step"] = field(default_factory=list)

    @property
    def stage(self) -> int:
        """Where nothing else gives an order, the roles do."""
        if self.role in _PREPARERS:
            return _PREPARERS.index(self.role)
        follows = self.role == "tester" or words.documents(self.piece.prose)
        return 4 if self.role == "reviewer" else 3 if follows else _BUILDING


def split(text: str, project: str, root: str) -> tuple[Part, ...]:
    """Nothing, for a task that is best left whole."""
    if len(text) > MAX_TEXT:
        problem = f"--team splits a task of at most {MAX_TEXT:,} characters"
        raise Refused("bad_text", f"{problem}. Give --packages FILE.")
    pieces, shared = outline(text)
    if len(pieces) < 2:
        return ()
    if len(pieces) > MAX_PACKAGES:
        problem = f"The task has {len(pieces)} parts, and the limit is {MAX_PACKAGES} packages."
        raise Refused("bad_packages", problem)
    steps = [_Step(p, words.role_of(p.prose), words.order_of(p.prose)) for p in pieces]
    in_turn = bool(words.IN_TURN.search(shared))
    if not in_turn and not any(step.order or step.piece.number for step in steps):
        steps.sort(key=lambda step: step.stage)
    if steps[-1].role == "architect":  # with nobody to build from it, the design is the work
        steps[-1].role = "implementer"
    _name(steps)
    _link(steps, in_turn, at_once=bool(words.AT_ONCE.search(shared)))
    readers = {step.id for step in steps if step.role in _PREPARERS}
    # Where the task as a whole names one file, a change that names none is likely to be in it.
    common = _files(shared, project, root)
    parts = []
    for step in steps:
        inherited = common if len(common) == 1 and step.stage == _BUILDING else ()
        parts.append(_part(step, shared, _files(step.piece.prose, project, root) or inherited))
    return reduced(keep_apart(parts), readers)


def _link(steps: Sequence[_Step], in_turn: bool, at_once: bool) -> None:
    """Only ever to earlier steps, so there is no cycle."""
    for index, step in enumerate(steps):
        earlier, prose = steps[:index], step.piece.prose
        numbers = {
            int(n) for found in words.DEPENDS.findall(prose) for n in re.findall(r"\d+", found)
        }
        named = [each for each in earlier if each.piece.number in numbers]
        follows = in_turn or step.order in ("then", "last") or (step.piece.number and not at_once)
        if named:
            step.after = named
        elif earlier and step.order == "beside":
            step.after = list(earlier[-1].after)
        elif follows:
            step.after = list(earlier)
        elif earlier and not earlier[-1].piece.number:
            step.after = list(earlier[-1].after if earlier[-1].order else ())
        if step.order != "beside" or step.role == "reviewer":
            step.after += [e for e in earlier if e.order == "first" or e.stage < step.stage]


def _name(steps: Sequence[_Step]) -> None:
    taken = set()
    for step in steps:
        line = step.piece.prose.partition("\n")[0]
        label = re.match(r"\W*([A-Za-z][\w -]{0,23})\W*[:：]", line, re.ASCII)
        said = label[1] if label else line[(words.verb_at(line) or 0) * line.isascii() :]
        telling = " ".join(word for word in said.lower().split() if word not in _SMALL_WORDS)
        found = re.findall(r"[a-z0-9]+", telling)[:3]
        while len(stem := "-".join(found)) > 20:
            found.pop()
        stem = stem or step.role
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        step.id = next(name for name in names if name not in taken)
        taken.add(step.id)


def _files(text: str, project: str, root: str) -> tuple[str, ...]:
    paths = (as_path(word, (project, root)) for word in named_words(text))
    return tuple(dict.fromkeys(filter(None, paths)))


def _part(step: _Step, shared: str, files: tuple[str, ...]) -> Part:
    piece = step.piece
    return Part(
        step.id,
        f"{piece.text}\n\n{SHARED}\n\n{shared}" if shared.strip() else piece.text,
        after=tuple(dict.fromkeys(each.id for each in step.after)),
        role=step.role,
        checklist=piece.checklist,
        files=files,
        partial=True,
    )
