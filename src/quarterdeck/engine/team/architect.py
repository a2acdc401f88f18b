"""--architect: what its agent is asked for, and what is accepted from it."""

from collections.abc import Collection, Mapping, Sequence

import msgspec
from markdown_it import MarkdownIt

from quarterdeck.engine.graph import MAX_PACKAGES, in_order, keep_apart
from quarterdeck.engine.team.staffing import Staff
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Part, Request, Route
from quarterdeck.model.team import Mode, TeamRole

_SHAPE = """```json
{"packages": [{"id": "short-name", "brief": "All that its agent must know", "role": "implementer",
  "after": ["ids that it builds on"], "checklist": ["..."], "files": ["that it will change"]}]}
```"""


class _Proposed(msgspec.Struct, forbid_unknown_fields=True):
    """No checks, models or permissions: those are the operator's to give."""

    id: str
    brief: str
    role: str = "implementer"
    after: tuple[str, ...] = ()
    checklist: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    agent: str | None = None


class _Answer(msgspec.Struct, forbid_unknown_fields=True):
    packages: tuple[_Proposed, ...]


def own_request(request: Request) -> Request:
    """The architect's task. What concerns the work itself waits for the plan that it proposes."""
    kept = ("agent", "model", "effort", "rounds", "timeout", "priority", "after", "native")
    options = {name: getattr(request, name) for name in kept}
    return Request(request.text, request.project, read_only=True, architect=True, **options)


def offered(staff: Staff, request: Request, own: Route) -> dict[Mode, list[str]]:
    """Beside its own, only agents that ask before they run a command."""

    def fits(route: Route) -> bool:
        asks = route.can.ask and not route.unasked
        return route.agent == own.agent or (asks and not request.agent)

    modes: tuple[Mode, ...] = ("edit", "read", "review")
    return {mode: [route.agent for route in staff.ready(mode) if fits(route)] for mode in modes}


def assignment(roles: Sequence[TeamRole], agents: Mapping[Mode, Collection[str]]) -> str:
    listed = "\n".join(
        f"- {role.name} ({'edits' if role.mode == 'edit' else 'only reads'}): {role.description}. "
        f"Agents: {', '.join(agents[role.mode]) or 'the default only'}"
        for role in roles
    )
    return (
        "Do not do the task below: split it into packages for a team of agents. Each costs money, "
        f"so use as few as serve: one for a simple task, and never more than {MAX_PACKAGES}. "
        "Packages run at once in separate copies of the project unless `after` orders them. Two "
        "that change the same file must be ordered, and one that edits must change a file. An id "
        f"has up to 40 letters, digits and `-`. The roles:\n{listed}\n\n"
        f"End your answer with one block of this shape. A package may also name its `agent`, and "
        f"has no other key.\n{_SHAPE}"
    )


def parts_from(
    answer: str, roles: Sequence[TeamRole], agents: Mapping[Mode, Collection[str]]
) -> tuple[Part, ...]:
    blocks = [t.content for t in MarkdownIt().parse(answer) if t.type == "fence"]
    try:
        packages = msgspec.json.decode(blocks[-1] if blocks else answer, type=_Answer).packages
    except msgspec.ValidationError as error:
        raise Refused("bad_proposal", f"{str(error)[:300]}.") from None
    except (msgspec.DecodeError, RecursionError):
        raise Refused("bad_proposal", "It does not end with a block of valid JSON.") from None
    modes = {role.name: role.mode for role in roles}
    for each in packages:
        if each.role not in modes:
            problem = f"has the unknown role {each.role[:60]!r}"
        elif each.agent and each.agent not in agents[modes[each.role]]:
            problem = f"names the agent {each.agent[:60]!r}, which is not on offer for its role"
        else:
            continue
        raise Refused("bad_proposal", f"Package `{each.id[:60]}` {problem}.")
    parts = [Part(**msgspec.structs.asdict(each), partial=True) for each in packages]
    return tuple(keep_apart(in_order(parts)))


def correction(problem: str) -> str:
    return f"Your packages cannot be used. {problem} Give all of them again, like this:\n{_SHAPE}"
