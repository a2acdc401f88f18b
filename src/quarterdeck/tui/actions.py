"""Every action, declared once. It feeds the keys, the footer, the `?` menu and the palette."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from textual import events

from quarterdeck.model import abilities
from quarterdeck.model.takeover import why_not_take_over
from quarterdeck.model.task import Task
from quarterdeck.tui.panes.run import Tab
from quarterdeck.tui.terminal.reader import Reader

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

WhyNot = Callable[["Deck"], str | None]
Side = Literal["left", "right"]

TASKS = ("queue", "run")
READING = ("queue", "run", "approvals", "ledger")
TERMINALS, SELECTION = ("terminals",), ("selection",)
PANES = (*READING, *TERMINALS)
CHORD = "escape_key"  # stands for whichever key that setting names


class Action(NamedTuple):
    id: str
    keys: tuple[str, ...]
    label: str | Callable[["Deck"], str]
    help: str
    run: Callable[["Deck"], object]
    why_not: WhyNot = lambda deck: None
    panes: tuple[str, ...] = ()  # where its keys work; empty for everywhere
    footer: tuple[str, ...] | Literal["everywhere", "pinned"] = ()  # where the footer offers it
    danger: bool = False  # it stops something, and asks first
    gives_way: bool = False  # while it does not apply, its key is the next action's

    def label_for(self, deck: "Deck") -> str:
        return self.label if isinstance(self.label, str) else self.label(deck)

    def key_for(self, deck: "Deck") -> str:
        return deck.terminals.chord.label if self.keys[0] == CHORD else self.keys[0]

    def works_in(self, pane: str | None) -> bool:
        return not self.panes or pane in self.panes


def _live(deck: "Deck") -> str | None:
    if deck.mirror.link_down:
        return f"the link to {deck.place.host} is down"
    return "there is no daemon; S starts it" if deck.mirror.lost else None


def _selected(deck: "Deck") -> str | None:
    return None if deck.queue.selected else "no task is selected"


def _task(why_not: Callable[[Task], str | None]) -> WhyNot:
    def check(deck: "Deck") -> str | None:
        task = deck.queue.selected
        return _live(deck) or (why_not(task) if task else _selected(deck))

    return check


def _why_no_diff(task: Task) -> str | None:
    return None if task.started_at else f"task {task.id} has not started"


def _why_not_rate(task: Task) -> str | None:
    return _why_no_diff(task) if task.status.ended else f"task {task.id} has not ended"


def _why_no_review(task: Task) -> str | None:
    if task.read_only:
        return f"task {task.id} only read, so it changed nothing"
    return _why_no_diff(task)


def _why_no_worktree(task: Task) -> str | None:
    has_one = any(package.workspace for package in task.packages)
    return None if has_one else f"task {task.id} has no worktree now"


def _why_no_question(deck: "Deck") -> str | None:
    reason = None if deck.verbs.open_question else "this task has no open question"
    return _live(deck) or _selected(deck) or reason


def _why_no_inbox(deck: "Deck") -> str | None:
    return None if deck.mirror.approvals else "nothing waits for you"


def _why_no_denial(deck: "Deck") -> str | None:
    return _live(deck) or deck.approvals.why_not_answer()


def _why_no_terminal(deck: "Deck") -> str | None:
    return _live(deck) or (None if deck.terminals.current else "no terminal is open; t opens one")


def _why_no_typing(deck: "Deck") -> str | None:
    current = deck.terminals.current
    ended = None if current and current.running else "the terminal's program has ended"
    return _why_no_terminal(deck) or ended


def _why_no_other_side(deck: "Deck") -> str | None:
    return None if deck.terminals.split else "one terminal is on show; | shows two"


def _why_no_match(deck: "Deck") -> str | None:
    reader = deck.terminals.view.reader
    return "nothing has been searched for" if reader and not reader.query else None


def _why_no_recheck(deck: "Deck") -> str | None:
    task = deck.terminal_verbs.task_in_hand
    return _live(deck) or (abilities.why_not_recheck(task) if task else "there is no task here")


def _reading(step: Callable[..., object], *arguments: object) -> Callable[["Deck"], None]:
    return lambda deck: deck.terminals.view.read(lambda reader: step(reader, *arguments))


def _why_no_tabs(deck: "Deck") -> str | None:
    if deck.pane is deck.terminals:
        return None if len(deck.terminals.terminals) > 1 else "there is no other terminal"
    if deck.pane is deck.approvals:
        return None if len(deck.mirror.approvals) > 1 else "there is no other approval"
    return None if deck.ledger.whole else _selected(deck)


def _why_no_way_back(deck: "Deck") -> str | None:
    away = deck.zoomed or deck.queue.search or deck.queue.searching or deck.pane is not deck.queue
    return None if away else "there is nothing to back out of"


def _why_no_login(deck: "Deck") -> str | None:
    return _live(deck) or (None if deck.talk.login else "no login is wanted here")


def _why_no_log_search(deck: "Deck") -> str | None:
    return (
        _live(deck) or _selected(deck) or (None if deck.run.tab is Tab.LOG else "o opens the log")
    )


def _allow_label(deck: "Deck") -> str:
    labels = {"question": "answer", "login": "retry", "landing": "land again"}
    labels |= {"billing": "go on", "handoff": "done, check it", "stopped": "go on"}
    approval = deck.approvals.selected
    return labels.get(approval.kind, "allow") if approval else "allow"


def _zoom_label(deck: "Deck") -> str:
    return "unzoom" if deck.zoomed else "zoom"


def _pane(number: int, name: str) -> Action:
    return Action(
        f"pane_{name.lower()}",
        (str(number),),
        name.lower(),
        f"Go to the {name} pane",
        lambda deck: deck.go_to(deck.panes[number - 1]),
    )


# The footer offers them in this order. Laid out by hand, to read as a table.
# fmt: off
ACTIONS = (
    Action("allow", ("a",), _allow_label, "Allow the request, or answer the question",
           lambda d: d.verbs.allow(), lambda d: _live(d) or d.approvals.why_not_allow(),
           ("approvals",), ("approvals",)),
    Action("allow_for_task", ("A",), "for this task", "Allow it, and the same for the whole task",
           lambda d: d.verbs.allow_for_task(),
           lambda d: _live(d) or d.approvals.why_not_allow_for_task(), ("approvals",)),
    Action("login", ("i",), "log in", "Open the login of the agent that needs one, in a terminal",
           lambda d: d.talk.log_in(), _why_no_login, READING, READING, gives_way=True),
    Action("deny", ("r",), "deny", "Deny the request",
           lambda d: d.verbs.deny(), _why_no_denial, ("approvals",), ("approvals",)),
    Action("explain", ("e",), "deny with a reason", "Deny the request and tell the agent why",
           lambda d: d.verbs.explain(), _why_no_denial, ("approvals",), ("approvals",)),
    Action("allow_always", ("Y",), "always", "Allow it, and add a rule that allows it from now on",
           lambda d: d.verbs.allow_always(), lambda d: _live(d) or d.approvals.why_no_rule(),
           ("approvals",)),
    Action("inbox", ("a",), "approvals", "Read what waits for you, before deciding",
           lambda d: d.verbs.open_inbox(), _why_no_inbox,
           ("queue", "run", "terminals", "ledger"), ("queue", "run", "terminals", "ledger")),
    Action("type", ("enter",), "type", "Type in the terminal, until the escape key",
           lambda d: d.terminals.start_typing(), _why_no_typing, TERMINALS, TERMINALS),
    Action("widen", ("+",), _zoom_label, "Give the terminals the whole window, or give it back",
           lambda d: d.toggle_zoom(), panes=TERMINALS, footer=TERMINALS),
    Action("close", ("x",), "close", "Close the terminal",
           lambda d: d.terminal_verbs.close(), _why_no_terminal, TERMINALS, TERMINALS, danger=True),
    Action("recheck", ("C",), "check", "Commit what is in the task's worktree and run its checks",
           lambda d: d.terminal_verbs.recheck(), _why_no_recheck, PANES, TERMINALS),
    Action("split", ("|",), lambda d: "unsplit" if d.terminals.split else "split",
           "Show two terminals side by side, or one again",
           lambda d: d.terminal_verbs.toggle_split(), _why_no_terminal, TERMINALS, TERMINALS),
    Action("side", ("h", "l", "left", "right"), "other side", "Go to the terminal beside it",
           lambda d: d.terminal_verbs.other_side(), _why_no_other_side, TERMINALS, TERMINALS),
    Action("copy", ("y", "enter"), "copy", "Copy the selection, or the line, to your clipboard",
           lambda d: d.terminals.scrollback.copy(), panes=SELECTION, footer=SELECTION),
    Action("mark", ("v", "space"), "mark", "Start or drop a selection at the caret",
           _reading(Reader.select), panes=SELECTION, footer=SELECTION),
    Action("mark_lines", ("V",), "mark lines", "Start or drop a selection of whole lines",
           _reading(Reader.select, True), panes=SELECTION, footer=SELECTION),
    Action("search", ("/",), "search", "Search the terminal's scrollback, upwards",
           lambda d: d.terminals.scrollback.start_search(), _why_no_terminal,
           (*TERMINALS, *SELECTION), (*TERMINALS, *SELECTION)),
    Action("older", ("n",), "older", "Go to the match above",
           _reading(Reader.next_match, -1), _why_no_match, SELECTION, SELECTION),
    Action("newer", ("N",), "newer", "Go to the match below",
           _reading(Reader.next_match, 1), _why_no_match, SELECTION, SELECTION),
    Action("select", ("v",), "select", "Move a caret through the terminal's text, to copy some",
           lambda d: d.terminals.scrollback.start_selecting(), _why_no_terminal,
           TERMINALS, TERMINALS),
    Action("new", ("n",), "new", "Start a new task",
           lambda d: d.verbs.new_task(), _live, PANES, READING),
    Action("land", ("l",), "land", "Land the task's result on its branch",
           lambda d: d.verbs.delivery.land(), _task(abilities.why_not_land), READING, READING),
    Action("continue", ("c",), "answer", "Answer the task's open question",
           lambda d: d.verbs.answer_question(), _why_no_question, TASKS, TASKS),
    Action("search_log", ("/",), "search", "Search the task's whole log",
           lambda d: d.talk.search_log(), _why_no_log_search, ("run",), ("run",), gives_way=True),
    Action("retry", ("R",), "retry", "Run what the task left unfinished",
           lambda d: d.verbs.retry(), _task(abilities.why_not_retry), READING, TASKS),
    Action("reroute", ("E",), "retry elsewhere", "Give what is unfinished to another agent",
           lambda d: d.verbs.reroute(), _task(abilities.why_not_retry), TASKS),
    Action("review", ("r",), "review", "Review the task's changes, and comment on lines",
           lambda d: d.verbs.delivery.review(), _task(_why_no_review), TASKS, TASKS),
    Action("undo", ("u",), "undo", "Undo the task's landing with a commit that reverts it",
           lambda d: d.verbs.delivery.undo(), _task(abilities.why_not_undo), TASKS, TASKS,
           danger=True),
    Action("rework", ("w",), "rework", "Send the task back with your feedback",
           lambda d: d.verbs.rework(), _task(abilities.why_not_rework), READING, TASKS),
    Action("take_over", ("i",), "take over", "Take over a stopped task, in its agent's interface",
           lambda d: d.terminal_verbs.open_worktree(take_over=True), _task(why_not_take_over),
           PANES, TASKS),
    Action("diff", ("d",), "diff", "Read the task's diff",
           lambda d: d.verbs.read(Tab.DIFF), _task(_why_no_diff), READING, TASKS),
    Action("message", ("m",), "message", "Send the task's agent a message, at work or finished",
           lambda d: d.talk.message(), _task(lambda task: None), READING, (*TASKS, "approvals")),
    Action("interrupt", ("s",), "stop turn", "Stop the agent's turn; the task waits for a message",
           lambda d: d.talk.interrupt(), _task(abilities.why_not_interrupt), TASKS, ("run",)),
    Action("cancel", ("x",), "cancel", "Cancel the task and stop its processes",
           lambda d: d.verbs.cancel(), _task(abilities.why_not_cancel), TASKS, TASKS, danger=True),
    Action("back", ("esc",), "back", "Back out of scrollback, a zoom, a pane or a filter",
           lambda d: d.back(), _why_no_way_back, footer="everywhere"),
    Action("period", ("]",), "period", "Show the zoomed ledger for another period",
           lambda d: d.ledger.step(1), lambda d: None if d.ledger.whole else "+ zooms the ledger",
           ("ledger",), ("ledger",), gives_way=True),
    Action("prune", ("X",), "prune", "Forget old finished tasks; the ledger keeps their cost",
           lambda d: d.verbs.prune(), _live, ("ledger",), ("ledger",), danger=True),
    Action("next_tab", ("]",), lambda d: "tabs" if d.pane.id in (*TASKS, "ledger") else "next",
           "Next tab, terminal or approval",
           lambda d: d.step_tab(1), _why_no_tabs, footer=(*TASKS, "terminals", "approvals")),
    Action("previous_tab", ("[",), "previous", "Previous tab, terminal or approval",
           lambda d: d.step_tab(-1), _why_no_tabs),
    Action("restart", ("S",), lambda d: "try now" if d.mirror.link_down else "start daemon",
           "Start the daemon when it has gone, or reconnect now",
           lambda d: d.verbs.start_daemon(),
           lambda d: None if d.mirror.lost else "the daemon is running", footer="everywhere"),
    Action("open", ("enter",), "open", "Open the task, or what it waits for",
           lambda d: d.verbs.open_task(), _selected, ("queue",), ("queue",)),
    Action("log", ("o",), "log", "Read the task's log",
           lambda d: d.verbs.read(Tab.LOG), _selected, READING),
    Action("checks", ("v",), "checks", "Read the task's checks and their output",
           lambda d: d.verbs.read(Tab.CHECKS), _selected, READING),
    Action("land_into", ("L",), "land into", "Land on another branch, or keep the commits",
           lambda d: d.verbs.delivery.land_with_options(), _task(abilities.why_not_land), READING),
    Action("pull_request", ("P",), "pull request", "Push the task's branch and open a pull request",
           lambda d: d.verbs.delivery.pull_request(), _task(abilities.why_not_land), READING),
    Action("verify", ("V",), "verify", "Run the checks on the project or the task, with no agent",
           lambda d: d.verbs.delivery.verify(), _live, READING),
    Action("init", ("I",), "init", "Write the project's settings, quarterdeck.toml",
           lambda d: d.verbs.delivery.init_project(), _live, READING),
    Action("disk", ("U",), "disk", "See the disk use of worktrees, and reclaim it (gc)",
           lambda d: d.verbs.delivery.disk(), _live, READING),
    Action("agents", ("A",), "agents", "See the agents; install, update or log in to one",
           lambda d: d.verbs.agents(), _live, (*TASKS, "ledger", *TERMINALS)),
    Action("routes", ("M",), "routes", "See and edit the routes: models, quality and prices",
           lambda d: d.verbs.routes(), _live, READING),
    Action("schedules", ("@",), "schedules", "See and edit the tasks that start later",
           lambda d: d.verbs.schedules(), _live, READING),
    Action("rate", ("*",), "rate", "Rate the task's result, for the router",
           lambda d: d.verbs.rate(), _task(_why_not_rate), TASKS),
    Action("rules", ("F",), "rules", "See your allow, ask and deny rules, and try them",
           lambda d: d.verbs.rules(), _live, READING),
    Action("audit", ("W",), "audit", "See who decided what, and when",
           lambda d: d.verbs.audit(), _live, READING),
    Action("board", ("B",), "board", "Read and write the board that the project's agents share",
           lambda d: d.verbs.board(), _live, PANES),
    Action("boundaries", ("Z",), "boundaries", "See what each agent can read, write and reach",
           lambda d: d.verbs.boundaries(), _live, READING),
    Action("settings", (",",), "settings", "See and change settings; trust the project's commands",
           lambda d: d.verbs.settings(), _live, PANES),
    Action("hosts", ("@",), "hosts", "Go to another machine, and see what waits on each",
           lambda d: d.verbs.hosts(), lambda d: "this is the demo" if d.place.demo else None),
    Action("doctor", ("H",), "doctor", "Run the doctor, which checks the health of the set-up",
           lambda d: d.verbs.doctor(), panes=PANES),
    Action("shell", ("t",), "shell", "Open a shell in the project",
           lambda d: d.terminal_verbs.open_shell(), _live, footer=(*TASKS, "terminals")),
    Action("terminal", ("O",), "open other", "Open an agent, its login or any command, anywhere",
           lambda d: d.terminal_verbs.open_any(), _live, footer=TERMINALS),
    Action("worktree", ("T",), "worktree shell", "Open a shell in a worktree of the task",
           lambda d: d.terminal_verbs.open_worktree(), _task(_why_no_worktree), footer=TERMINALS),
    Action("rename", ("r",), "rename", "Rename the terminal",
           lambda d: d.terminal_verbs.rename(), _why_no_terminal, TERMINALS, TERMINALS),
    Action("send_chord", (CHORD,), "send it", "Send the escape key itself, and go on typing",
           lambda d: d.terminals.send_chord(), _why_no_typing, TERMINALS),
    Action("zoom", ("+",), _zoom_label, "Give the pane the whole window, or give it back",
           lambda d: d.toggle_zoom(), panes=(*READING, *SELECTION), footer=READING),
    Action("filter", ("/",), "filter", "Filter the queue by id, title, status, agent or project",
           lambda d: d.verbs.filter(), panes=READING, footer=("queue",)),
    Action("pause", ("p",), lambda d: "resume" if d.mirror.paused else "pause",
           "Pause or resume the queue; running work goes on",
           lambda d: d.verbs.toggle_pause(), _live, footer=("queue",)),
    Action("raise", ("K",), "sooner", "Raise the task's priority",
           lambda d: d.verbs.prioritise(1), _task(abilities.why_not_cancel), TASKS),
    Action("lower", ("J",), "later", "Lower the task's priority",
           lambda d: d.verbs.prioritise(-1), _task(abilities.why_not_cancel), TASKS),
    Action("demo", ("D",), "demo", "Watch the demo, with scripted agents",
           lambda d: d.app.exit("demo"), lambda d: "this is the demo" if d.place.demo else None),
    _pane(1, "Queue"),
    _pane(2, "Run"),
    _pane(3, "Terminals"),
    _pane(4, "Approvals"),
    _pane(5, "Ledger"),
    Action("next_pane", ("tab",), "next pane", "Go to the next pane", lambda d: d.step_pane(1)),
    Action("previous_pane", ("shift+tab",), "previous pane", "Go to the previous pane",
           lambda d: d.step_pane(-1)),
    Action("down", ("j", "down"), "down", "Down a row", lambda d: d.move(1)),
    Action("up", ("k", "up"), "up", "Up a row", lambda d: d.move(-1)),
    Action("page_down", ("space", "pagedown"), "page down", "Down a page",
           lambda d: d.move(pages=1), panes=PANES),
    Action("page_up", ("b", "pageup"), "page up", "Up a page",
           lambda d: d.move(pages=-1), panes=PANES),
    Action("top", ("g", "home"), "top", "To the top", lambda d: d.jump(False)),
    Action("end", ("G", "end"), "end", "To the end; a log is followed from there",
           lambda d: d.jump(True)),
    Action("caret_page_down", ("pagedown", "ctrl+f"), "page down", "Move the caret down a page",
           lambda d: d.move(pages=1), panes=SELECTION),
    Action("caret_page_up", ("pageup", "ctrl+b"), "page up", "Move the caret up a page",
           lambda d: d.move(pages=-1), panes=SELECTION),
    Action("left", ("h", "left"), "left", "Left a character", _reading(Reader.step, -1),
           panes=SELECTION),
    Action("right", ("l", "right"), "right", "Right a character", _reading(Reader.step, 1),
           panes=SELECTION),
    Action("word", ("w",), "word", "To the next word", _reading(Reader.word, 1), panes=SELECTION),
    Action("word_back", ("b",), "word back", "Back a word", _reading(Reader.word, -1),
           panes=SELECTION),
    Action("line_start", ("0",), "line start", "To the start of the line",
           _reading(Reader.edge, False), panes=SELECTION),
    Action("line_end", ("$",), "line end", "To the end of the line",
           _reading(Reader.edge, True), panes=SELECTION),
    Action("palette", (":", "ctrl+p"), "palette", "Find an action or a task by name",
           lambda d: d.verbs.palette()),
    Action("help", ("?",), "help", "List the keys, and run one",
           lambda d: d.verbs.help(), footer="pinned"),
    Action("quit", ("q", "ctrl+c"), lambda d: "end demo" if d.place.demo else "detach",
           "Leave the screen; work goes on, except in the demo",
           lambda d: d.app.exit(), footer="pinned"),
)
# fmt: on


def key_name(event: events.Key) -> str:
    """As the table spells it."""
    if event.is_printable and event.character and event.key != "space":
        return event.character
    return "esc" if event.key == "escape" else event.key


def for_key(key: str, deck: "Deck") -> Action | None:
    keyed = [each for each in ACTIONS if key in each.keys and each.works_in(deck.context)]
    if len(keyed) > 1 and keyed[0].gives_way and keyed[0].why_not(deck):
        return keyed[1]
    return keyed[0] if keyed else None


def for_footer(deck: "Deck", side: Side) -> Iterator[Action]:
    """Those that work here and now."""
    for action in ACTIONS:
        if isinstance(action.footer, str):
            offered = action.footer == ("pinned" if side == "right" else "everywhere")
        else:
            offered = side == "left" and deck.context in action.footer
        if offered and action.why_not(deck) is None:
            yield action
