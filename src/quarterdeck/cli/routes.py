"""`qd routes`: see and edit routes, rate results, and replay recorded ones."""

from typing import Any, Literal

import click
import msgspec

from quarterdeck.cli.common import ID, absolute, client, command, emit, table
from quarterdeck.model.errors import Refused
from quarterdeck.model.money import NANO, dollars
from quarterdeck.model.routing import FIELDS, RouteRow, Routes, Score
from quarterdeck.model.routing_text import COLUMNS, policy, row_cells, row_details
from quarterdeck.model.text import count, visible
from quarterdeck.protocol import route_commands as commands
from quarterdeck.protocol.cost_commands import RefreshPrices


@command(cls=click.Group, invoke_without_command=True)
@click.pass_context
def routes(context: click.Context, as_json: bool) -> None:
    """List the routes, with what is expected of each."""
    if context.invoked_subcommand is None:
        _print(as_json, client().call(commands.ListRoutes()))
    elif as_json:
        raise click.UsageError(f"Options go after `{context.invoked_subcommand}`.")


@command
@click.argument("name")
def show(name: str, as_json: bool) -> None:
    """Show one route, and where its figures come from."""
    _print_one(as_json, client().call(commands.ListRoutes()), name)


@command("set")
@click.argument("name")
def set_(name: str, as_json: bool, **options: str | None) -> None:
    """Add a route, or change one. An empty value unsets its key."""
    given = {key: options[key.removeprefix("prices.")] for key, _, _ in FIELDS}
    values = {key: value for key, value in given.items() if value is not None}
    _print_one(as_json, client().call(commands.SaveRoute(name, values)), name)


set_.params[1:1] = [
    click.Option([f"--{key.removeprefix('prices.').replace('_', '-')}"], help=f"{label}: {takes}.")
    for key, label, takes in FIELDS
]


@command
@click.argument("name")
def remove(name: str, as_json: bool) -> None:
    """Remove a route from config.toml."""
    _print(as_json, client().call(commands.RemoveRoute(name)))


@command
@click.argument("task", type=ID)
@click.argument("stars", type=click.IntRange(0, 5))
@click.option("--package", metavar="ID", help="Rate this package alone.")
def rate(task: int, stars: int, package: str | None, as_json: bool) -> None:
    """Rate a task's result from 1 to 5. 0 withdraws the rating."""
    ratings = client().call(commands.Rate(task, stars, package))
    said = f"{stars} of 5" if stars else "rating withdrawn"
    emit(
        as_json, ratings, "\n".join(f"{r.package}: {r.route} at {r.kind}, {said}" for r in ratings)
    )


@command
@click.argument("what", type=click.Choice(["ratings", "learnt", "figures"]))
def reset(what: Literal["ratings", "learnt", "figures"], as_json: bool) -> None:
    """Forget your ratings, what verdicts have taught, or refreshed figures."""
    _print(as_json, client().call(commands.ResetRouting(what)))


@command
@click.argument("what", type=click.Choice(["prices", "figures"]), default="prices")
@click.argument("url", required=False)
def refresh(what: str, url: str | None, as_json: bool) -> None:
    """Download public prices, or recorded results to take figures from. Nothing else does."""
    models = client().call(RefreshPrices(url) if what == "prices" else commands.RefreshFigures(url))
    emit(as_json, {"models": models}, f"Refreshed the {what} of {count(models, 'model')}.")


@command
@click.argument("csv")
@click.option(
    "--false-pass", type=float, default=0, metavar="SHARE", help="Of bad attempts, 0 to 1."
)
def replay(csv: str, false_pass: float, as_json: bool) -> None:
    """Score the router on recorded results: task, model, solved and cost_usd."""
    done = client().call(commands.ReplayOutcomes(absolute(csv), false_pass))
    scores: dict[str, Score] = {"best single": done.best_single, "matched": done.matched}
    rows = [("", "SOLVED", "WRONG", "COST", "USUAL CHAIN")]
    for name, score in (*scores.items(), *done.presets.items()):
        cost, chain = dollars(round(score.cost_usd * NANO)), visible(" > ".join(score.chain))
        rows.append((name, f"{score.solved:.1%}", f"{score.wrong:.1%}", cost, chain))
    head = (
        f"{count(done.tasks, 'task')} and {count(done.models, 'model')}; the check passes "
        f"{false_pass * 100:g}% of bad attempts.\nMeans for a task that the choice had not seen:\n"
    )
    emit(as_json, done, "\n".join((head, table(rows), *done.notes)))


assert isinstance(routes, click.Group)
for _each in (show, set_, remove, rate, reset, refresh, replay):
    routes.add_command(_each)


def _print(as_json: bool, listed: Routes) -> None:
    rows = [[name.upper() for name in COLUMNS], *map(row_cells, listed.rows)]
    shown = table(rows) if listed.rows else "No agent is installed: see `qd agents`."
    emit(as_json, [_json(row) for row in listed.rows], f"{shown}\n\n{policy(listed)}")


def _print_one(as_json: bool, listed: Routes, name: str) -> None:
    if not (row := next((each for each in listed.rows if each.name == name), None)):
        raise Refused("unknown_route", f"There is no route {name[:60]!r}. See `qd routes`.")
    head = zip(COLUMNS[:3], row_cells(row), strict=False)
    emit(as_json, _json(row), table([*head, *row_details(row)]))


def _json(row: RouteRow) -> dict[str, Any]:
    shown = msgspec.structs.asdict(row)
    nano = shown.pop("estimate")
    return {**shown, "ready": not row.problem, "estimate_usd": nano and nano / NANO}
