"""The set-up and checks of a project that declares none, from the files in its folder."""

import re
from dataclasses import dataclass

from quarterdeck.checks.stacks import compiled, node, python
from quarterdeck.checks.stacks.survey import Kind, Proposal, Survey
from quarterdeck.model.plan import Check
from quarterdeck.system.environment import Environment

_STACKS = {"python": python.propose, "node": node.propose, "rust": compiled.rust, "go": compiled.go}
_ORDER: tuple[Kind, ...] = ("typecheck", "lint", "test", "build")
_MANIFESTS = {
    *("pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "uv.toml", "poetry.lock", "pdm.lock"),
    *("Pipfile", "Pipfile.lock", "package.json", "package-lock.json", "npm-shrinkwrap.json"),
    *("pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", "bun.lock", "bun.lockb"),
    *("Cargo.toml", "Cargo.lock", "go.mod", "go.sum", "go.work", "Gemfile", "Gemfile.lock"),
}


@dataclass(frozen=True)
class Stack:
    setup: tuple[tuple[str, ...], ...] = ()
    checks: tuple[Check, ...] = ()
    serial: bool = False  # its checks must not overlap
    notes: tuple[str, ...] = ()


def derive(folder: str, env: Environment) -> Stack:
    """Reads files and runs nothing."""
    survey = Survey(folder, env)
    found = {name: proposal for name, propose in _STACKS.items() if (proposal := propose(survey))}
    # A Makefile mostly wraps the same tools, so it only supplies tests that are otherwise lacking.
    if not any("test" in p.checks for p in found.values()) and (make := compiled.make(survey)):
        covered = {kind for proposal in found.values() for kind in proposal.checks}
        make.checks = {kind: argv for kind, argv in make.checks.items() if kind not in covered}
        found["make"] = make
    return Stack(
        tuple(argv for proposal in found.values() for argv in proposal.setup),
        _checks(found),
        any(proposal.serial and proposal.checks for proposal in found.values()),
        tuple(dict.fromkeys(survey.notes)),
    )


def is_manifest(path: str) -> bool:
    """Whether a change to this file calls for running the set-up again."""
    *parents, name = path.split("/")
    lists_requirements = name.endswith((".txt", ".in")) and (
        parents[-1:] == ["requirements"] or re.search("requirements|^constraints", name)
    )
    return name in _MANIFESTS or bool(lists_requirements)


def _checks(found: dict[str, Proposal]) -> tuple[Check, ...]:
    ranked = []
    for stack, proposal in found.items():
        for kind, argv in proposal.checks.items():
            shared = sum(kind in other.checks for other in found.values()) > 1
            rank = -1 if kind == "build" and proposal.build_first else _ORDER.index(kind)
            ranked.append((rank, Check(f"{stack} {kind}" if shared else kind, argv, derived=True)))
    return tuple(check for _, check in sorted(ranked, key=lambda pair: pair[0]))
