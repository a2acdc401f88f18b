"""qd uninstall."""

import subprocess

import click
import msgspec

from quarterdeck.cli.common import client, command, emit, home, only_here, table, tell
from quarterdeck.model.errors import QuarterdeckError, Refused, Unreachable
from quarterdeck.model.removal import Removal, Thing
from quarterdeck.system.paths import python_command

_PURGE = "`qd uninstall --purge --yes` puts unlanded work on branches, and deletes the data."
_ALWAYS_LEFT = (
    "Your repositories keep their qd/ branches, refs/quarterdeck/ and quarterdeck.toml.\n"
    "Remove the program as you installed it, such as with: pip uninstall quarterdeck"
)


@command("uninstall")
@click.option("--purge", is_flag=True, help="Also delete the data. Unlanded work goes on branches.")
@click.option("--yes", "-y", is_flag=True, help="Confirm --purge.")
def uninstall(as_json: bool, purge: bool, yes: bool) -> int:
    """Remove the service, MCP registrations and landed worktrees, and say what is left."""
    only_here("qd uninstall")
    if purge and not yes:
        raise Refused(
            "not_confirmed",
            f"--purge deletes the queue, schedules, history, logs, ledger and worktrees in "
            f"{home().state}, and the agents that Quarterdeck installed. Unlanded work is put "
            "on branches, less the files that git ignores. Confirm it with --yes.",
        )
    try:
        client().shut_down(only_if_idle=True)
    except Unreachable as error:
        if error.code not in ("not_running", "daemon_stopped"):
            raise
    except Refused as refusal:
        raise Refused(refusal.code, f"The daemon did not stop. {refusal.message}") from None
    done = _run(purge)
    parts = [_listed("Removed", done.removed) or "There was nothing to remove."]
    further = _PURGE if done.left and not purge else ""
    parts += filter(None, [_listed("Left", done.left), further, _ALWAYS_LEFT])
    emit(as_json, done, "\n\n".join(parts))
    for problem in done.problems:
        tell(f"qd: {problem}")
    return 1 if done.problems else 0


def _run(purge: bool) -> Removal:
    argv = [*python_command("quarterdeck.daemon.uninstall"), *["purge"] * purge]
    ran = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True)
    if ran.returncode:
        said = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise QuarterdeckError("uninstall_failed", f"Uninstalling stopped part-way: {said}")
    return msgspec.json.decode(ran.stdout, type=Removal)


def _listed(heading: str, things: list[Thing]) -> str:
    rows = [("", t.kind, f"{t.where}  ({t.note})" if t.note else t.where) for t in things]
    return f"{heading}:\n{table(rows)}" if rows else ""
