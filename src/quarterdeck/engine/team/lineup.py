"""From a request to its packages, whichever way it asks for them."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from quarterdeck.checks.declare import declare
from quarterdeck.engine.graph import ancestors, in_order
from quarterdeck.engine.team.library import Library, read_packages
from quarterdeck.engine.team.splitter import split
from quarterdeck.engine.team.staffing import agent_and_model
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Check, PackagePlan, Part, Plan, Request, Route
from quarterdeck.model.team import TeamRole

NO_WORKFLOW = "none"
NO_ROLE = TeamRole("")
WAYS = ("team", "workflow", "packages_file", "parts", "race")  # one at most


@dataclass(frozen=True)
class Lineup:
    request: Request  # with what follows from its packages; planning it again gives the same
    parts: tuple[Part, ...]  # in order
    roles: tuple[TeamRole, ...]  # of each
    reads_branch: bool = False

    def packages(
        self, plan: Plan, route: Callable[[Part, TeamRole], Route], told: str
    ) -> tuple[PackagePlan, ...]:
        """`told` is given to each, after its role's instructions."""
        writers = [p.id for p, r in zip(self.parts, self.roles, strict=True) if r.mode == "edit"]
        before = ancestors(self.parts) if any(part.partial for part in self.parts) else {}
        packages = []
        for part, role in zip(self.parts, self.roles, strict=True):
            reads = role.mode != "edit" or self.request.read_only
            checks = plan.checks if part.checks is None else part.checks
            if part.partial and part.checks is None and set(writers) - before[part.id] != {part.id}:
                tests_first = role.name == "tester" and before[part.id].isdisjoint(writers)
                checks = () if tests_first else _for_a_part(plan)  # such tests are meant to fail
            packages.append(
                PackagePlan(
                    part.id,
                    part.brief,
                    route(part, role),
                    tuple(dict.fromkeys(part.after)),
                    () if reads else checks,
                    role=role.name,
                    instructions="\n\n".join(filter(None, (role.instructions, told))),
                    read_only=reads,
                    reviews=role.mode == "review",
                    checklist=tuple(dict.fromkeys(filter(str.strip, part.checklist))),
                    files=part.files,
                    must_fail=part.must_fail and not reads,
                )
            )
        return tuple(packages)


def is_plain(request: Request) -> bool:
    return not any(getattr(request, way) for way in (*WAYS, "architect", "branch"))


async def line_up(plan: Plan, library: Library, default_workflow: str | None) -> Lineup:
    request, reads_branch = plan.request, bool(plan.request.branch)
    if default_workflow and is_plain(request) and not request.read_only and not request.in_place:
        request = replace(request, workflow=default_workflow)
    parts: Sequence[Part] = (Part("main", request.text),)
    if request.workflow and request.workflow != NO_WORKFLOW:
        workflow = library.workflow(request.workflow)
        parts = [replace(p, brief=p.brief.replace("{task}", request.text)) for p in workflow.parts]
        reads_branch |= workflow.branch
    elif request.packages_file is not None:
        parts = read_packages(request.packages_file)
    elif request.parts:
        parts = request.parts
    elif request.race:
        parts = _rivals(request)
    elif request.architect:
        parts = (Part("architect", request.text, role="architect"),)
    elif request.team:
        parts = await asyncio.to_thread(split, request.text, request.project, plan.root) or parts
    parts = tuple(in_order(parts))
    roles = tuple(library.role(part.role) if part.role else NO_ROLE for part in parts)
    if request.in_place and len(parts) > 1:
        raise Refused("bad_option", "--in-place cannot be used with more than one package.")
    if all(role.mode != "edit" for role in roles):
        if request.land or request.checks:
            flag = "--land" if request.land else "--check"
            raise Refused("bad_option", f"{flag} cannot be used: every package only reads.")
        request = replace(request, read_only=True)
    if reads_branch and (not request.read_only or request.in_place or request.after):
        raise Refused(
            "bad_option",
            "A branch is given only to a task that reads, such as --workflow review, and not "
            "with --in-place or --after.",
        )
    return Lineup(request, parts, roles, reads_branch)


def _for_a_part(plan: Plan) -> tuple[Check, ...]:
    """Only the merged whole can be held to a declared check, which may need every part.

    So the project's only warn, and --check is left out. A derived one blocks only on new failures.
    """
    given = {check.argv for check in declare(plan.request.checks)}
    own = (check for check in plan.checks if check.argv not in given)
    return tuple(check if check.derived else replace(check, optional=True) for check in own)


def _rivals(request: Request) -> list[Part]:
    routes = [agent_and_model(written) for written in request.race]
    if len(routes) < 2 or not all(agent for agent, _ in routes):
        raise Refused("bad_option", "--race takes two or more agents, such as claude,codex:MODEL.")
    seen: Counter[str] = Counter()
    parts = []
    for agent, model in routes:
        name = "-".join(re.findall(r"[a-z0-9]+", f"{agent} {model or ''}".lower()))[:34] or "rival"
        seen[name] += 1
        name += f"_{seen[name]}" * (seen[name] > 1)
        parts.append(Part(name, request.text, agent=agent, model=model))
    return parts
