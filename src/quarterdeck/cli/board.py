"""`qd board`: what a project's agents tell each other, and the operator's part in it."""

import click

from quarterdeck.cli.common import ID, absolute, client, command, emit, table, text_argument
from quarterdeck.model.board import EVERYONE, BoardView
from quarterdeck.model.text import one_line
from quarterdeck.protocol import board_commands as commands

_project = click.option("--project", default=".", metavar="DIR", help="Default: here.")


@command(cls=click.Group, invoke_without_command=True)
@_project
@click.pass_context
def board(context: click.Context, project: str, as_json: bool) -> None:
    """Show a project's board: peers, locks, open items, messages, handoffs and evidence."""
    if context.invoked_subcommand is None:
        view = next(client().stream(commands.WatchBoard(absolute(project))))
        emit(as_json, view, _shown(view))
    elif as_json or project != ".":
        raise click.UsageError(f"Options go after `{context.invoked_subcommand}`.")


@command
@click.argument("entry", type=ID, metavar="N")
@_project
def show(entry: int, project: str, as_json: bool) -> None:
    """Print an entry whole."""
    found = client().call(commands.ReadEntry(absolute(project), entry))
    heading = f"{found.kind} {found.id} from {found.author}  {found.standing}".strip()
    emit(as_json, found, f"{heading}\n\n{found.body}")


@command
@click.argument("text")
@click.option("--to", default=EVERYONE, show_default=True, help="A peer, such as 12/api.")
@_project
def post(text: str, to: str, project: str, as_json: bool) -> None:
    """Post a message. It waits for the agent to look; `qd send` reaches a turn at once."""
    sent = client().call(commands.PostMessage(absolute(project), to, text_argument(text)))
    emit(as_json, sent, f"Message {sent.id} waits for {', '.join(sent.unread)}.")


@command
@click.argument("text")
@_project
def add(text: str, project: str, as_json: bool) -> None:
    """Add an open item, which a peer can claim."""
    item = client().call(commands.AddItem(absolute(project), text_argument(text)))
    emit(as_json, item, f"Item {item.id} is open.")


@command
@click.argument("item", type=ID, metavar="N")
@_project
def close(item: int, project: str, as_json: bool) -> None:
    """Close an item."""
    closed = client().call(commands.CloseItem(absolute(project), item))
    emit(as_json, closed, f"Item {closed.id} is closed.")


@command
@click.argument("lock", type=ID, metavar="N")
@_project
def release(lock: int, project: str, as_json: bool) -> None:
    """Release a peer's lock, and tell it so."""
    freed = client().call(commands.ReleaseLock(absolute(project), lock))
    emit(as_json, freed, f"{freed.author} no longer holds {freed.path}.")


assert isinstance(board, click.Group)
for _each in (show, post, add, close, release):
    board.add_command(_each)


def _shown(view: BoardView) -> str:
    peers = ", ".join(f"{peer.name} ({peer.agent})" for peer in view.peers)
    rows = ((str(e.id), e.kind, e.author, e.standing, one_line(e.summary)) for e in view.entries)
    return f"Peers: {peers or 'none'}\n{table(rows) or 'Nothing is on the board.'}"
