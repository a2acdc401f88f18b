"""From a lead agent's arguments to the request that `qd run` would make."""

import os
from collections.abc import Iterable
from typing import Literal

from quarterdeck.mcp.arguments import ExtraCheck, RunTask
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import NamedCheck, Part, Request

_EFFORTS: dict[str | None, Literal["low", "medium", "high"]] = {
    "low": "low",
    "medium": "medium",
    "high": "high",
    "低": "low",
    "中": "medium",
    "高": "high",
}


def request(asked: RunTask) -> Request:
    if not asked.auto_verify and asked.extra_checks:
        raise Refused("bad_arguments", "extraChecks cannot run while autoVerify is false.")
    if not asked.auto_verify and asked.auto_fix_rounds:
        raise Refused("bad_arguments", "autoFixRounds needs checks, and autoVerify is false.")
    folder = project(asked.project_path)
    return Request(
        _brief(asked, folder),
        folder,
        agent=asked.agent_id,
        model=asked.model,
        effort=_EFFORTS.get(asked.reasoning_level),
        preset=asked.preset,
        named_checks=checks(asked.extra_checks),
        replace_checks=not asked.auto_verify,
        rounds=asked.auto_fix_rounds,
        timeout=asked.task_timeout_ms and asked.task_timeout_ms / 1000,
        after=tuple(map(int, asked.after)),
        parts=tuple(
            Part(p.id, p.task, p.after, p.agent_id, p.model, p.role) for p in asked.packages
        ),
        team=asked.team,
        workflow=asked.workflow,
        race=asked.race,
        land=asked.land,
        native=asked.native,
        read_only=asked.read_only,
        budget=asked.budget_usd,
    )


def project(path: str) -> str:
    """The server's own folder is wherever its client started it, so it cannot be the default."""
    if not os.path.isabs(path) or "\0" in path:
        raise Refused("bad_project", f"projectPath must be an absolute path, not {path!r}.")
    return os.path.realpath(path)


def checks(extra: Iterable[ExtraCheck]) -> tuple[NamedCheck, ...]:
    return tuple(NamedCheck(c.cmd, c.name, c.timeout_ms / 1000, c.optional) for c in extra)


def _brief(asked: RunTask, folder: str) -> str:
    parts = [asked.task]
    if asked.context.strip():
        parts.append(f"Context: {asked.context}")
    if name := asked.plan_doc:
        if not os.path.isfile(os.path.join(folder, name)):
            raise Refused("bad_arguments", f"planDoc names no file: {name}")
        if '"' in name or "\n" in name:
            raise Refused("bad_arguments", "planDoc cannot have a quote or newline in its name.")
        parts.append(f'Follow the plan in @"{name}"')  # attached, as it may not be committed
    if name := asked.design_system:
        path = os.path.join(folder, name)
        if (
            not os.path.exists(path)
            or os.path.commonpath([os.path.realpath(path), folder]) != folder
        ):
            raise Refused("bad_arguments", f"designSystem names nothing in the project: {name}")
        parts.append(
            f"Keep to the design system in `{os.path.relpath(os.path.realpath(path), folder)}`."
        )
    return "\n\n".join(parts)
