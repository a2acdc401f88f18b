"""The `qd` command. A subcommand's module is imported only when it is used."""

import gc
import importlib
import os
import sys
from typing import NoReturn

gc.disable()  # importing makes many objects and no garbage; `main` turns it on again

import click  # noqa: E402

from quarterdeck import __version__  # noqa: E402
from quarterdeck.cli.common import print_json, tell  # noqa: E402
from quarterdeck.cli.spelling import fit_terminal  # noqa: E402
from quarterdeck.model.errors import QuarterdeckError, Refused  # noqa: E402

# By heading of `qd --help`, then by module.
HEADINGS: dict[str, dict[str, tuple[str, ...]]] = {
    "Start work": {
        "submit": ("plan", "run"),
        "schedule": ("schedule",),
        "template": ("template",),
        "team": ("roles", "workflows"),
        "screen": ("demo",),
    },
    "Follow it": {
        "look": ("list", "show", "wait", "log", "report"),
        "diff": ("diff",),
        "board": ("board",),
        "term": ("term",),
    },
    "Steer it": {
        "inbox": ("approvals", "allow", "deny"),
        "talk": ("send", "interrupt", "messages"),
        "steer": (
            "continue",
            "cancel",
            "retry",
            "rework",
            "recheck",
            "priority",
            "move",
            "pause",
            "resume",
        ),
    },
    "Deliver it": {
        "deliver": ("verify", "land", "undo", "pr"),
    },
    "Agents and money": {
        "agents": ("agents",),
        "routes": ("routes",),
        "cost": ("cost",),
        "rules": ("rules",),
        "boundaries": ("boundaries",),
        "mcp": ("mcp",),
    },
    "Set-up and upkeep": {
        "init": ("init",),
        "config": ("config",),
        "screen": ("keys",),
        "hosts": ("hosts",),
        "completion": ("completion",),
        "doctor": ("doctor",),
        "service": ("daemon",),
        "backup": ("backup", "restore"),
        "deliver": ("gc",),
        "cost": ("prune",),
        "uninstall": ("uninstall",),
    },
}
_MODULES = {
    name: module
    for modules in HEADINGS.values()
    for module, names in modules.items()
    for name in names
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(importlib.import_module(f"quarterdeck.cli.{_MODULES[cmd_name]}")).values()
        command = next(m for m in members if isinstance(m, click.Command) and m.name == cmd_name)
        _summarise(command)
        if ctx.resilient_parsing:  # the shell asks for completions
            from quarterdeck.cli.completion import teach

            teach(command)
        return command

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if ctx.resilient_parsing:
            from quarterdeck.cli.completion import teach

            teach(self)
        return super().get_params(ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for heading, modules in HEADINGS.items():
            listed = (self.get_command(ctx, name) for names in modules.values() for name in names)
            with formatter.section(heading):
                formatter.write_dl([(f"{c.name:{width}}", c.short_help or "") for c in listed if c])


def _summarise(command: click.Command) -> None:
    """The whole first sentence, which click would cut at the end of the line."""
    command.short_help = command.get_short_help_str(limit=1000)
    for inner in command.commands.values() if isinstance(command, click.Group) else ():
        _summarise(inner)


@click.group(
    "qd",
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("--project", default=".", metavar="DIR", help="The project that the screen opens on.")
@click.option("--host", metavar="NAME", help="Work on another machine, through ssh.")
@click.version_option(__version__, prog_name="Quarterdeck")
@click.pass_context
def qd(context: click.Context, project: str, host: str | None) -> None:
    """Queue tasks for coding agents, check their work and land it.

    With no command, this opens the screen.
    """
    if host is not None:
        from quarterdeck.protocol.hosts import find
        from quarterdeck.system.paths import Home

        context.obj = find(Home.from_environment(), host)
        context.call_on_close(context.obj.hang_up)
    if context.invoked_subcommand is None:
        from quarterdeck.cli.screen import open_screen

        open_screen(project)
    elif project != ".":
        raise click.UsageError("--project goes after the command.")
    gc.enable()


def main() -> NoReturn:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    fit_terminal()
    try:
        code = _run()
        sys.stdout.flush()
    except BrokenPipeError:  # such as `qd log | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    gc.freeze()  # nothing is left worth collecting on the way out
    sys.exit(code)


def _run() -> int:
    """A command returns its exit code, or nothing for success."""
    try:
        return int(qd.main(prog_name="qd", standalone_mode=False) or 0)
    except click.Abort:
        return 130
    except click.ClickException as error:
        error.show()
        return _failed(Refused("usage", error.format_message()))
    except QuarterdeckError as error:
        tell(f"qd: {error.message}")
        return _failed(error)


def _failed(error: QuarterdeckError) -> int:
    if "--json" in sys.argv:
        message = error.message.encode(errors="replace").decode()
        print_json({"error": error.code, "message": message})
    return error.exit_code
