"""The other screens, and the dialogs that are about no one task."""

from typing import TYPE_CHECKING

from quarterdeck.tui.actions.base import PANES, READING, TASKS, TERMINALS, Action, live

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck


async def _choose_look(deck: "Deck") -> None:
    from quarterdeck.tui.upkeep import choose_look

    await choose_look(deck)


async def _back_up(deck: "Deck") -> None:
    from quarterdeck.tui.backup import ask_to_back_up

    await ask_to_back_up(deck)


async def _uninstall(deck: "Deck") -> None:
    from quarterdeck.tui.upkeep import explain_uninstalling

    await explain_uninstalling(deck)


# Laid out by hand, to read as a table.
# fmt: off
PLACES = (
    Action("verify", ("V",), "verify", "Run the checks on the project or the task, with no agent",
           lambda d: d.verbs.delivery.verify(), live, READING),
    Action("init", ("I",), "init", "Write the project's settings, quarterdeck.toml",
           lambda d: d.verbs.delivery.init_project(), live, READING),
    Action("disk", ("U",), "disk", "See the disk use of worktrees, and reclaim it (gc)",
           lambda d: d.verbs.delivery.disk(), live, READING),
    Action("agents", ("A",), "agents", "See the agents; install, update or log in to one",
           lambda d: d.verbs.agents(), live, (*TASKS, "ledger", *TERMINALS)),
    Action("routes", ("M",), "routes", "See and edit the routes: models, quality and prices",
           lambda d: d.verbs.routes(), live, READING),
    Action("schedules", ("&",), "schedules", "See and edit the tasks that start later",
           lambda d: d.verbs.schedules(), live, READING),
    Action("rules", ("F",), "rules", "See your allow, ask and deny rules, and try them",
           lambda d: d.verbs.rules(), live, READING),
    Action("audit", ("W",), "audit", "See who decided what, and when",
           lambda d: d.verbs.audit(), live, READING),
    Action("board", ("B",), "board", "Read and write the board that the project's agents share",
           lambda d: d.verbs.board(), live, PANES),
    Action("boundaries", ("Z",), "boundaries", "See what each agent can read, write and reach",
           lambda d: d.verbs.boundaries(), live, READING),
    Action("settings", (",",), "settings", "See and change settings; trust the project's commands",
           lambda d: d.verbs.settings(), live, PANES),
    Action("hosts", ("@",), "hosts", "Go to another machine, and see what waits on each",
           lambda d: d.verbs.hosts(), lambda d: "this is the demo" if d.place.demo else None),
    Action("doctor", ("H",), "doctor", "Run the doctor, which checks the health of the set-up",
           lambda d: d.verbs.doctor(), panes=PANES),
)

UPKEEP = (
    Action("look", (), "theme", "Choose the look: light, dark, 16 or no colours; ASCII; mouse",
           _choose_look),
    Action("backup", (), "back up", "Make a backup of the history, ledger, logs and settings",
           _back_up, live),
    Action("uninstall", (), "uninstall", "See how to remove Quarterdeck", _uninstall),
)

DEMO = (
    Action("demo", ("D",), "demo", "Watch the demo, with scripted agents",
           lambda d: d.app.exit("demo"), lambda d: "this is the demo" if d.place.demo else None),
)
# fmt: on
