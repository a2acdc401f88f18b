"""What a request may ask for, and what its routes may then do."""

import msgspec
from msgspec.structs import replace

from quarterdeck.config.settings import Rounds, Seconds
from quarterdeck.config.words import takes
from quarterdeck.engine.team.lineup import WAYS
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Plan, Request, Route
from quarterdeck.model.text import plain

MAX_TEXT = 1_000_000

_FLAGS = {"checks": "--check", "packages_file": "--packages", "parts": "an edited plan"}
_CANNOT_COMBINE = {
    "in_place": ("land", "packages_file", "after", "team", "architect", "race"),
    "read_only": ("land", "checks", "named_checks"),
    **{way: WAYS[at + 1 :] for at, way in enumerate(WAYS)},
    "race": ("agent", "model"),
    "architect": WAYS[1:],
}


def check_text(text: str, what: str, limit: int = MAX_TEXT) -> None:
    if not plain(text).strip():
        raise Refused("empty_text", f"The {what} is empty.")
    if len(text) > limit or "\0" in text:
        raise Refused("bad_text", f"The {what} must be text of at most {limit:,} characters.")


def validate(request: Request) -> None:
    check_text(request.text, "task")
    for name, kind in (("rounds", Rounds), ("timeout", Seconds)):
        try:
            msgspec.convert(value := getattr(request, name), kind | None)
        except msgspec.ValidationError:
            raise Refused("bad_option", f"Bad --{name} {value}: give {takes(kind)}.") from None
    if request.compare and not request.race:
        raise Refused("bad_option", "--compare needs --race.")
    for mode, others in _CANNOT_COMBINE.items():
        for other in others:
            if getattr(request, mode) and getattr(request, other):
                raise Refused("bad_option", f"{_flag(mode)} cannot be used with {_flag(other)}.")


def require_mode(route: Route, request: Request) -> None:
    if not route.can.files and not request.read_only:
        problem = "has no access to files, so it can only answer: give --read-only"
    elif request.read_only and not route.can.read_only:
        problem = "cannot be kept to reading: leave out --read-only, or choose another agent"
    else:
        return
    raise Refused("mode_unsupported", f"The agent {route.agent} {problem}.")


def require_fitting(plan: Plan, routes: list[Route]) -> None:
    request = plan.request
    for package in plan.packages:
        require_mode(package.route, replace(request, read_only=package.read_only))
        if package.reviews and package.after and not package.route.can.files:
            problem = f"has no access to files, so it cannot review in `{package.id}`"
            raise Refused("mode_unsupported", f"The agent {package.route.agent} {problem}.")
    free = [*_silent(routes), *(each.agent for each in routes if each.unasked)]
    if free and request.read_only and request.in_place and plan.sandbox == "none":
        problem = f"With no sandbox, nothing can keep {free[0]} from changing your folder."
        raise Refused("needs_sandbox", f"{problem} Leave out --in-place.")


def permissions(request: Request, routes: list[Route]) -> str:
    if request.unattended:
        return "every command, unasked"
    rules = [f"{agent} cannot ask, and runs whatever it likes" for agent in _silent(routes)]
    rules += sorted({f"{route.agent} {route.unasked}" for route in routes if route.unasked})
    if any(route.can.ask for route in routes):
        free = "reading" if request.read_only else "edits in its workspace, reading and the checks"
        rules.insert(0, f"{free}; other commands ask")
    return "; ".join(rules) or "no file and no command"


def _silent(routes: list[Route]) -> list[str]:
    return sorted({each.agent for each in routes if each.can.files and not each.can.ask})


def _flag(name: str) -> str:
    return _FLAGS.get(name, f"--{name.replace('_', '-')}")
