"""qd backup and qd restore."""

import subprocess

import click
import msgspec

from quarterdeck.cli.common import absolute, client, command, emit, only_here
from quarterdeck.cli.progress import progress
from quarterdeck.model.backup import Restored
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.text import count
from quarterdeck.protocol.backup_commands import BackUp
from quarterdeck.system.paths import python_command


@command("backup")
@click.argument("folder", required=False)
def backup(as_json: bool, folder: str | None) -> None:
    """Copy the history, ledger, logs and settings, while work goes on.

    The copy is a new folder within FOLDER, or else within `backups` beside the state.
    """
    with progress("Backing up"):
        made = client().call(BackUp(absolute(folder) if folder else None))
    emit(as_json, made, f"{made.words} {made.path}")


@command("restore")
@click.argument("backup")
def restore(as_json: bool, backup: str) -> None:
    """Put a backup in place of the state. What it replaces is kept."""
    only_here("qd restore")
    # A process of its own, since no daemon can start on a damaged database.
    argv = [*python_command("quarterdeck.daemon.restore"), absolute(backup)]
    with progress("Restoring"):
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        kind = Refused if done.returncode == Refused.exit_code else QuarterdeckError
        raise kind("not_restored", done.stderr.decode(errors="replace").strip())
    did = msgspec.json.decode(done.stdout, type=Restored)
    lines = [f"Restored {count(did.tasks, 'task')}."]
    if did.set_aside:
        also = f", with {count(did.newer_worktrees, 'newer worktree')}," * bool(did.newer_worktrees)
        lines.append(f"What it replaced{also} is in {did.set_aside}")
    lines.append("The queue is paused: cancel what has run since the backup, then `qd resume`.")
    emit(as_json, did, "\n".join(lines))
