"""The inbox, the rules and the audit trail."""

from quarterdeck.agents.contract import Permission
from quarterdeck.daemon.handlers.agents import install_for
from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine.permissions import rulebook
from quarterdeck.engine.rulebook import listed
from quarterdeck.model.approval import Approval
from quarterdeck.model.rules import AuditEntry, Decider, Rule, Ruling
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands
from quarterdeck.protocol.approval_commands import ListRules, ReadAudit, TryRules


@handles
async def list_approvals(
    services: Services, caller: Caller, command: commands.ListApprovals
) -> list[Approval]:
    return list(services.engine.state.feed.approvals.values())


@handles
async def answer(services: Services, caller: Caller, command: commands.Answer) -> Approval:
    item = services.engine.state.approvals.get(command.approval)
    if command.allow and item and item.kind == "plan" and not (item.deny_only or command.for_task):
        await install_for(services, caller, item.task)
    return await services.engine.answer(
        command.approval,
        command.allow,
        command.text,
        caller.env,
        caller.command_id,
        command.for_task,
    )


@handles
async def reply(services: Services, caller: Caller, command: commands.Continue) -> Task:
    by: Decider = "operator" if caller.role is commands.Role.OPERATOR else "orchestrator"
    return await services.engine.reply(
        command.task, command.text, caller.env, caller.command_id, by
    )


@handles
async def read_audit(services: Services, caller: Caller, command: ReadAudit) -> list[AuditEntry]:
    return await services.engine.state.database.audit(command.task, command.limit)


@handles
async def list_rules(services: Services, caller: Caller, command: ListRules) -> list[Rule]:
    return listed(services.engine.planner.settings().rules)


@handles
async def try_rules(services: Services, caller: Caller, command: TryRules) -> Ruling:
    kind, text, project = command.kind, command.text, command.project
    if kind == "tool":
        request = Permission("other", text, "")
    elif kind == "fetch":
        request = Permission(kind, kind, text, urls=(text,))
    else:
        request = Permission(kind, kind, text, () if kind == "command" else (text,))
    settings = services.engine.planner.settings()
    return rulebook(settings, project, project, (), command.unattended).judge(request)
