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
from quarterdeck.model.errors import QuarterdeckError, Refused  # noqa: E402

_MODULES = {
    "submit": ("plan", "run"),
    "schedule": ("schedule",),
    "template": ("template",),
    "team": ("roles", "workflows"),
    "look": ("list", "show", "wait", "log", "report"),
    "cost": ("cost", "prune"),
    "diff": ("diff",),
    "steer": ("cancel", "retry", "rework", "recheck", "continue", "priority", "pause", "resume"),
    "talk": ("send", "interrupt", "messages"),
    "deliver": ("verify", "land", "undo", "pr", "gc"),
    "init": ("init",),
    "config": ("config",),
    "rules": ("rules",),
    "inbox": ("approvals", "allow", "deny"),
    "board": ("board",),
    "term": ("term",),
    "agents": ("agents",),
    "mcp": ("mcp",),
    "routes": ("routes",),
    "doctor": ("doctor",),
    "boundaries": ("boundaries",),
    "hosts": ("hosts",),
    "service": ("daemon",),
    "screen": ("demo",),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _MODULES.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _MODULES.items():
            if cmd_name in names:
                members = vars(importlib.import_module(f"quarterdeck.cli.{module}")).values()
                return next(
                    m for m in members if isinstance(m, click.Command) and m.name == cmd_name
                )
        return None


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
