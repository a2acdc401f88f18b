"""The diff view's keys, declared once. They feed its footer and its `?` menu."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from quarterdeck.model import abilities
from quarterdeck.model.task import Task
from quarterdeck.tui.keyed import Key
from quarterdeck.tui.keymap import key

if TYPE_CHECKING:
    from quarterdeck.tui.review.screen import ReviewScreen

WhyNot = Callable[["ReviewScreen"], str | None]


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
    none = f"there are no comments; {key('review_comment')} adds one"
    return None if view.comments.written else none


def _comment_here(view: "ReviewScreen") -> str | None:
    return None if view.code.comment else "there is no comment here"


def _split(view: "ReviewScreen") -> str | None:
    unified = f"the view is unified; {key('review_split')} puts it side by side"
    return None if view.code.split else unified


def _current(view: "ReviewScreen") -> str | None:
    changed = f"the task has changed since this was read; {key('review_refresh')} reads it again"
    return changed if view.outdated else None


def _all(*tests: WhyNot) -> WhyNot:
    return lambda view: next(filter(None, (test(view) for test in tests)), None)


_can_land = _all(_task(abilities.why_not_land), _current)

# The footer offers them in this order. Laid out by hand, to read as a table.
# fmt: off
KEYS: tuple[Key["ReviewScreen"], ...] = (
    Key("review_refresh", ("R",), "Read the task's work afresh", lambda v: v.reload(),
        label=lambda v: "refresh" * v.outdated),
    Key("review_comment", ("c",), "Comment on the line, or edit its comment",
        lambda v: v.comments.write(), _file, lambda v: "edit" if v.code.comment else "comment"),
    Key("review_delete", ("x",), "Delete the comment", lambda v: v.comments.delete(), _comment_here,
        "delete"),
    Key("review_send", ("w",), "Send the task back with all your comments",
        lambda v: v.comments.send(), _all(_comments, _task(abilities.why_not_rework)), "send"),
    Key("review_land", ("l",), "Land the task's result on its branch", lambda v: v.land(),
        _can_land, "land"),
    Key("review_next_file", ("]",), "Next file", lambda v: v.step_file(1), _files, "file"),
    Key("review_previous_file", ("[",), "Previous file", lambda v: v.step_file(-1), _files),
    Key("review_next_hunk", ("n",), "Next hunk, going on into the next file",
        lambda v: v.step_hunk(1), _file, "hunk"),
    Key("review_previous_hunk", ("p", "N"), "Previous hunk", lambda v: v.step_hunk(-1), _file),
    Key("review_next_mark", ("f",), "Next flag, warning or comment", lambda v: v.next_note(),
        _notes, "marks"),
    Key("review_split", ("s",), "Side by side, or unified", lambda v: v.toggle_split(),
        label=lambda v: "unified" if v.code.split else "split"),
    Key("review_old_side", ("left",), "Side by side: the old side", lambda v: v.choose_side(True),
        _split),
    Key("review_new_side", ("right",), "Side by side: the new side", lambda v: v.choose_side(False),
        _split),
    Key("review_rounds", ("r",), "Choose the whole change or one round", lambda v: v.choose_scope(),
        _rounds, "rounds"),
    Key("review_editor", ("e",), "Edit the file at this line in $EDITOR", lambda v: v.edit(),
        _all(_file, _task(abilities.why_not_recheck)), "editor"),
    Key("review_land_into", ("L",), "Land on another branch, or keep the commits",
        lambda v: v.land(options=True), _can_land),
    Key("review_delete_all", ("X",), "Delete all your comments", lambda v: v.comments.delete_all(),
        _comments),
    Key("review_filter", ("/",), "Filter the files by path", lambda v: v.start_search(),
        lambda v: None if v.reader.scope else "there are no files", "filter"),
    Key("review_switch", ("tab", "shift+tab"), "Go between the files and the diff",
        lambda v: v.switch_pane(), label=lambda v: "diff" if v.pane is v.files else "files"),
    Key("review_open", ("enter",), "Go from the files to the diff", lambda v: v.go_to(v.code)),
    Key("review_zoom", ("+",), "Hide the files, or show them", lambda v: v.toggle_zoom()),
    Key("down", ("j", "down"), "Down a row", lambda v: v.move(1)),
    Key("up", ("k", "up"), "Up a row", lambda v: v.move(-1)),
    Key("page_down", ("space", "pagedown"), "Down a page", lambda v: v.move(pages=1)),
    Key("page_up", ("b", "pageup"), "Up a page", lambda v: v.move(pages=-1)),
    Key("top", ("g", "home"), "To the top", lambda v: v.jump(False)),
    Key("end", ("G", "end"), "To the end", lambda v: v.jump(True)),
    Key("help", ("?",), "List the keys, and run one", lambda v: v.help(), label="help",
        side="right"),
    Key("back", ("esc",), "Clear the filter, or else leave", lambda v: v.back()),
    Key("leave", ("q", "ctrl+c"), "Leave the view; your comments are kept", lambda v: v.close(),
        label="back", side="right"),
)
# fmt: on
