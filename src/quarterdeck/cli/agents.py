"""`qd agents`: what each agent's program can do here, and installing it."""

import subprocess
import sys
from typing import Any, get_args

import click
from msgspec.structs import asdict

from quarterdeck.cli.common import absolute, client, command, emit, only_here, table, tell
from quarterdeck.cli.outcome import exit_code, print_tasks
from quarterdeck.model.agent_status import (
    FACTS,
    ORIGINS,
    TEST_COSTS,
    AgentStatus,
    Job,
    Method,
    Verb,
    why_not_log_in,
)
from quarterdeck.model.errors import Refused
from quarterdeck.protocol import agent_commands as commands
from quarterdeck.protocol.commands import Submit, Wait

_AGENT = click.argument("agent", metavar="ID")
_REFRESH = click.option("--refresh", is_flag=True, help="Probe again, whatever is remembered.")
_JOBS: dict[Verb, str] = {
    "install": "Install an agent in a folder of its own, and use that copy.",
    "update": "Replace the installed copy with the newest. It never goes back a version.",
    "repair": "Install the same version afresh.",
    "uninstall": "Remove the copy that Quarterdeck installed. The agent's login is kept.",
    "check": "Look up the newest published version.",
}


@click.group("agents", invoke_without_command=True)
@_REFRESH
@click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
@click.pass_context
def agents(context: click.Context, refresh: bool, as_json: bool) -> None:
    """List the agents; install, update or log in to one. Listing calls no model."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json, "refresh": refresh}}
        return
    found = client().call(commands.ProbeAgents(afresh=refresh))
    head = ("AGENT", "VERSION", *(name.upper() for name in FACTS.values()), "SUPPORT", "PATH")
    emit(as_json, [_public(agent) for agent in found], table([head, *map(_cells, found)]))


@command("show")
@_AGENT
@_REFRESH
def show(agent: str, refresh: bool, as_json: bool) -> None:
    """Show an agent's four facts with their causes, its copy and what it can do."""
    _show(as_json, _probed(agent, refresh))


@command("offers")
@_AGENT
def offers(agent: str, as_json: bool) -> None:
    """Ask an agent for its models, modes and commands. No model is called."""
    kinds = asdict(client().call(commands.ListOffers(agent)))
    parts = [
        f"{kind.capitalize()}:\n{table((f'  {o.id}', o.about) for o in listed) or '  none listed'}"
        for kind, listed in kinds.items()
    ]
    emit(as_json, {kind: list(map(asdict, each)) for kind, each in kinds.items()}, "\n".join(parts))


@command("use")
@_AGENT
@click.argument("path", required=False)
def use(agent: str, path: str | None, as_json: bool) -> None:
    """Choose the copy at PATH, or else the first on your PATH, and use no other."""
    client().call(commands.ChooseCopy(agent, None if path is None else absolute(path)))
    _show(as_json, _probed(agent))


@command("login")
@_AGENT
def login(agent: str, as_json: bool) -> int:
    """Run the agent's own login, here."""
    only_here("qd agents login", "The screen's Agents page (A) logs in on the host.")
    found = _probed(agent)
    if problem := why_not_log_in(found):
        raise Refused("no_login", f"{problem}.")
    try:
        code = subprocess.run(
            found.login, cwd="/", stdout=sys.stderr if as_json else None
        ).returncode
    except OSError as error:
        raise Refused("cannot_start", f"Cannot start {found.login[0]}: {error.strerror}.") from None
    _show(as_json, found := _probed(agent, afresh=True))
    return 1 if code or found.logged_in.value is False else 0


@command("test")
@_AGENT
@click.option("--model", metavar="NAME", help="A model other than the agent's own choice.")
@click.option("--native", is_flag=True, help="Run with no sandbox.")
@click.option("--yes", "-y", is_flag=True, help="Confirm the cost.")
def test(agent: str, model: str | None, native: bool, yes: bool, as_json: bool) -> int:
    """Test the connection with one short task. It calls a model, and so costs money."""
    plan = client().call(commands.PlanConnectionTest(agent, model, native))
    if not yes:
        if not sys.stdin.isatty():
            raise Refused("needs_confirmation", f"{TEST_COSTS} Confirm that with --yes.")
        if not click.confirm(f"{TEST_COSTS} Go on?", default=True, err=True):
            raise Refused("not_confirmed", "Nothing was sent.")
    task = client().call(Submit(plan))
    tell(f"The test is task {task.id}.")
    tasks = client().call(Wait((task.id,)))
    print_tasks(as_json, tasks, in_full=True)
    return exit_code(tasks)


@command("log")
@_AGENT
def log(agent: str, as_json: bool) -> int:
    """Print the log of the agent's newest job, and follow it to its end."""
    return _follow(agent, as_json)


@command("cancel")
@_AGENT
def cancel(agent: str, as_json: bool) -> None:
    """Cancel the agent's job. The copy in use stays as it was."""
    job = client().call(commands.CancelJob(agent))
    emit(as_json, _public_job(job), job.message)


def _job_command(verb: Verb) -> click.Command:
    def start(agent: str, detach: bool, as_json: bool, **options: Any) -> int:
        job = client().call(commands.StartJob(agent, verb, **options))
        if detach:
            emit(as_json, _public_job(job), f"Started. `qd agents log {agent}` follows it.")
            return 0
        try:
            return _follow(agent, as_json)
        except KeyboardInterrupt:
            tell(client().call(commands.CancelJob(agent)).message)
            raise

    click.option("--detach", is_flag=True, help="Return at once; the job goes on.")(start)
    if verb != "uninstall":
        click.option("--method", type=click.Choice(get_args(Method)), help="The installer.")(start)
    if verb in ("install", "update"):
        click.option("--version", metavar="X", help="That version, not the newest.")(start)
    return command(verb, help=_JOBS[verb])(_AGENT(start))


def _follow(agent: str, as_json: bool) -> int:
    told = 0
    for job in client().stream(commands.FollowJob(agent)):
        for line in job.log[max(told - job.dropped, 0) :]:
            tell(line)
        told = job.dropped + len(job.log)
    emit(as_json, _public_job(job), job.message)
    return 0 if job.state == "succeeded" else 1


def _probed(agent: str, afresh: bool = False) -> AgentStatus:
    return client().call(commands.ProbeAgents(agent, afresh))[0]


def _show(as_json: bool, agent: AgentStatus) -> None:
    rows = [(agent.id, f"{agent.name}, {agent.support}")]
    rows += [(FACTS[name], f"{f.word:8} {f.detail}") for name, f in agent.facts.items()]
    rows += [
        ("Version", agent.version or ""),
        ("Newest", agent.latest or ""),
        ("Path", f"{agent.path} ({ORIGINS[agent.origin]})" if agent.path else ""),
        *(("Not used", other) for other in agent.others),
        ("Can", ", ".join(agent.abilities)),
        ("Job", f"{agent.job.verb}, {agent.job.state}. {agent.job.message}" if agent.job else ""),
    ]
    emit(as_json, _public(agent), table(row for row in rows if row[1]))


def _cells(agent: AgentStatus) -> tuple[str, ...]:
    facts = [fact.word for fact in agent.facts.values()]
    if agent.installed.value is False:
        facts[1:] = "---"
    return agent.id, agent.version or "-", *facts, agent.support, agent.path or ""


def _public(agent: AgentStatus) -> dict[str, object]:
    """A fact is true, false or null for unknown."""
    names = "id name protocol support version latest path origin others methods"
    return {
        **{name: getattr(agent, name) for name in names.split()},
        **{name: fact.value for name, fact in agent.facts.items()},
        "details": {name: fact.detail for name, fact in agent.facts.items()},
        "capabilities": agent.can and asdict(agent.can),
        "job": agent.job and _public_job(agent.job),
    }


def _public_job(job: Job) -> dict[str, object]:
    return {name: getattr(job, name) for name in ("agent", "verb", "state", "message")}


for _subcommand in (show, offers, *map(_job_command, _JOBS), cancel, log, use, login, test):
    agents.add_command(_subcommand)
