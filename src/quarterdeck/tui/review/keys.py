"""The diff view's keys, declared once. They feed its footer and its `?` menu."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

from quarterdeck.model import abilities
from quarterdeck.model.task import Task

if TYPE_CHECKING:
    from quarterdeck.tui.review.screen import ReviewScreen

WhyNot = Callable[["ReviewScreen"], str | None]


class Key(NamedTuple):
    keys: tuple[str, ...]
    help: str
    run: Callable[["ReviewScreen"], object]
    why_not: WhyNot = lambda view: None
    label: str | Callable[["ReviewScreen"], str] = ""  # with one, the footer offers it
    side: Literal["left", "right"] = "left"

    def label_for(self, view: "ReviewScreen") -> str:
        return self.label if isinstance(self.label, str) else self.label(view)


def _task(why_not: Callable[[Task], str | None]) -> WhyNot:
    return lambda view: "there is no daemon" if view.deck.mirror.lost else why_not(view.subject)


def _file(view: "ReviewScreen") -> str | None:
    return None if view.code.file else "no file is in view"


def _files(view: "ReviewScreen") -> str | None:
    return None if view.files.page.total > 1 else "there is no other file"


def _rounds(view: "ReviewScreen") -> str | None:
    return None if len(view.reader.scopes) > 1 else "no round has ended"


def _notes(view: "ReviewScreen") -> str | None:
    return None if view.files.notes.all else "there are no flags, warnings or comments"


def _comments(view: "ReviewScreen") -> str | None:
    return None if view.comments.written else "there are no comments; c adds one"


def _comment_here(view: "ReviewScreen") -> str | None:
    return None if view.code.comment else "there is no comment here"


def _split(view: "ReviewScreen") -> str | None:
    return None if view.code.split else "the view is unified; s puts it side by side"


def _current(view: "ReviewScreen") -> str | None:
    return "the task has changed since this was read; R reads it again" if view.outdated else None


def _all(*tests: WhyNot) -> WhyNot:
    return lambda view: next(filter(None, (test(view) for test in tests)), None)


_can_land = _all(_task(abilities.why_not_land), _current)

# The footer offers them in this order. Laid out by hand, to read as a table.
# fmt: off
KEYS = (
    Key(("R",), "Read the task's work afresh", lambda v: v.reload(),
        label=lambda v: "refresh" * v.outdated),
    Key(("c",), "Comment on the line, or edit its comment", lambda v: v.comments.write(), _file,
        lambda v: "edit" if v.code.comment else "comment"),
    Key(("x",), "Delete the comment", lambda v: v.comments.delete(), _comment_here, "delete"),
    Key(("w",), "Send the task back with all your comments", lambda v: v.comments.send(),
        _all(_comments, _task(abilities.why_not_rework)), "send"),
    Key(("l",), "Land the task's result on its branch", lambda v: v.land(), _can_land, "land"),
    Key(("]",), "Next file", lambda v: v.step_file(1), _files, "file"),
    Key(("[",), "Previous file", lambda v: v.step_file(-1), _files),
    Key(("n",), "Next hunk, going on into the next file", lambda v: v.step_hunk(1), _file, "hunk"),
    Key(("p", "N"), "Previous hunk", lambda v: v.step_hunk(-1), _file),
    Key(("f",), "Next flag, warning or comment", lambda v: v.next_note(), _notes, "marks"),
    Key(("s",), "Side by side, or unified", lambda v: v.toggle_split(),
        label=lambda v: "unified" if v.code.split else "split"),
    Key(("left",), "Side by side: the old side", lambda v: v.choose_side(True), _split),
    Key(("right",), "Side by side: the new side", lambda v: v.choose_side(False), _split),
    Key(("r",), "Choose the whole change or one round", lambda v: v.choose_scope(), _rounds,
        "rounds"),
    Key(("e",), "Edit the file at this line in $EDITOR", lambda v: v.edit(),
        _all(_file, _task(abilities.why_not_recheck)), "editor"),
    Key(("L",), "Land on another branch, or keep the commits", lambda v: v.land(options=True),
        _can_land),
    Key(("X",), "Delete all your comments", lambda v: v.comments.delete_all(), _comments),
    Key(("/",), "Filter the files by path", lambda v: v.start_search(),
        lambda v: None if v.reader.scope else "there are no files", "filter"),
    Key(("tab", "shift+tab"), "Go between the files and the diff", lambda v: v.switch_pane(),
        label=lambda v: "diff" if v.pane is v.files else "files"),
    Key(("enter",), "Go from the files to the diff", lambda v: v.go_to(v.code)),
    Key(("+",), "Hide the files, or show them", lambda v: v.toggle_zoom()),
    Key(("j", "down"), "Down a row", lambda v: v.move(1)),
    Key(("k", "up"), "Up a row", lambda v: v.move(-1)),
    Key(("space", "pagedown"), "Down a page", lambda v: v.move(pages=1)),
    Key(("b", "pageup"), "Up a page", lambda v: v.move(pages=-1)),
    Key(("g", "home"), "To the top", lambda v: v.jump(False)),
    Key(("G", "end"), "To the end", lambda v: v.jump(True)),
    Key(("?",), "List the keys, and run one", lambda v: v.help(), label="help", side="right"),
    Key(("esc",), "Clear the filter, or else leave", lambda v: v.back()),
    Key(("q", "ctrl+c"), "Leave the view; your comments are kept", lambda v: v.close(),
        label="back", side="right"),
)
# fmt: on
