"""Deciding an agent's request: by the rules, by an earlier answer, or by asking the operator."""

import asyncio
import hashlib
import socket
import time
from collections.abc import Awaitable, Callable, Sequence

import msgspec
from msgspec.structs import replace

from quarterdeck.agents.contract import DENIED, Decision, Permission
from quarterdeck.config.settings import Settings
from quarterdeck.engine import fetch
from quarterdeck.engine.rulebook import Rulebook, guards_environment, rule_for
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.site import Site
from quarterdeck.model.approval import Approval
from quarterdeck.model.rules import AuditEntry, Decider, Ruling
from quarterdeck.system.scrub import scrub

LOOK_UP_SECONDS = 10

_VERBS = {"command": "run", "edit": "edit", "read": "read", "fetch": "fetch"}
_EARLIER = Ruling("allow", "for this task")


def rulebook(
    settings: Settings,
    workspace: str,
    cwd: str,
    checks: Sequence[tuple[str, ...]] = (),
    unattended: bool = False,
) -> Rulebook:
    guarded = guards_environment(settings)
    return Rulebook(settings.rules, settings.fetch, guarded, workspace, cwd, checks, unattended)


class Permissions:
    """For one attempt. The settings are read anew for each request."""

    def __init__(
        self,
        run: TaskRun,
        site: Site,
        package: str,
        checks: Sequence[tuple[str, ...]],
        ask: Callable[[Approval], Awaitable[Approval]],
    ) -> None:
        self._run, self._site, self._package = run, site, package
        self._checks, self._ask = checks, ask

    async def decide(self, request: Permission) -> Decision:
        run, site, settings = self._run, self._site, self._run.context.settings()
        if run.plan.reads_only(self._package) and request.kind == "edit":
            return Decision(False, "This task is read-only: answer without changing files.")
        unattended = run.plan.request.unattended
        book = rulebook(settings, site.workspace.path, site.cwd, self._checks, unattended)
        ruling = book.judge(request)
        if ruling.effect == "ask" and request.complete and _grant(request) in run.task.grants:
            ruling = _EARLIER
        if ruling.effect == "ask":
            answer = await self._ask(self._item(request, ruling))
            if answer.outcome != "allowed":
                return Decision(False, answer.answer or DENIED)
        # Only now: a look-up tells the name to its owner, and a name can carry data.
        for url in request.urls if ruling.effect != "deny" else ():
            if (found := fetch.judge(url, settings.fetch, await _addresses(url))).effect == "deny":
                ruling = found
        if ruling.effect != "ask" and (ruling.source or ruling.effect == "deny"):
            self._record(request, ruling)
        if ruling.effect != "deny":
            return Decision(True)
        source = f" ({ruling.source})" if ruling.source else ""
        run.log(self._package, "note", f"Denied, because {ruling.because}{source}.")
        return Decision(False, f"The operator's rules deny this, because {ruling.because}.")

    def _item(self, request: Permission, ruling: Ruling) -> Approval:
        package = self._run.task.package(self._package)
        named = (*request.paths, *request.urls)
        subject = request.detail if request.kind == "command" else ", ".join(named)
        verb = _VERBS.get(request.kind, f"use {request.tool}")
        # The summary is cut short, so the detail says all.
        detail = "\n".join([*(n for n in named if n not in request.detail), request.detail])
        if request.cwd and request.cwd != self._site.cwd:
            detail += f"\n\nin {request.cwd}"
        summary = f"{package.agent} wants to {verb} {subject}"
        item = self._run.context.inbox.item(
            self._run.id, "permission", summary, detail, (), package
        )
        deny_only = item.deny_only or not request.complete
        source = f" ({ruling.source})" if ruling.source else ""
        rule = None if deny_only or ruling.source else rule_for(request)
        return replace(
            item,
            about=_about(request),
            because=ruling.because + source,
            deny_only=deny_only,
            grant="" if deny_only else _grant(request),
            scope="" if deny_only else _scope(request),
            rule=rule if rule and scrub(rule.pattern) == rule.pattern else None,
        )

    def _record(self, request: Permission, ruling: Ruling) -> None:
        agent = self._run.task.package(self._package).agent
        outcome = "allowed" if ruling.effect == "allow" else "denied"
        who: Decider = "rule" if ruling.source else "quarterdeck"
        entry = AuditEntry(
            time.time(), self._run.id, who, outcome, _about(request), agent, rule=ruling.source
        )
        self._run.context.state.save(entry)


def _about(request: Permission) -> str:
    """Never the tool's name, which some agents make of the command."""
    return "tool" if request.kind == "other" else request.kind


def _hosts(request: Permission) -> list[str]:
    return sorted({fetch.host_of(url) or url for url in request.urls})


def _scope(request: Permission) -> str:
    if request.kind == "fetch":
        return f"any fetch from {', '.join(_hosts(request))}"
    return f"this exact {'tool call' if request.kind == 'other' else request.kind}"


def _grant(request: Permission) -> str:
    covered = _hosts(request) if request.kind == "fetch" else request
    return hashlib.sha256(ascii(msgspec.to_builtins(covered)).encode()).hexdigest()[:32]


async def _addresses(url: str) -> list[str]:
    host = fetch.host_of(url)
    if not host or not fetch.needs_look_up(host):
        return []
    try:
        async with asyncio.timeout(LOOK_UP_SECONDS):
            loop = asyncio.get_running_loop()
            found = await loop.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return [str(address[0]) for *_, address in found]
