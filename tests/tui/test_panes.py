"""Behaviour that needs exact timing or bulk, so updates are served from a fixed scene."""

import re

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from quarterdeck.model.log import LogEntry, LogPage
from quarterdeck.model.status import Status
from quarterdeck.protocol.commands import Answer, Cancel, ListTasks
from quarterdeck.tui.actions import ACTIONS, PANES, SELECTION
from quarterdeck.tui.panes.tabs import diff, log
from tests.tui.scene import NOW, PERMISSION, PLACE, QUESTION, TASKS, Scene, task
from tests.tui.user import at_screen

OTHER = replace(PERMISSION, id=9, summary="Run rm -r build", detail="rm -r build")


def asked(scene, kind):
    return [call for call in scene.calls if isinstance(call, kind)]


async def test_a_new_approval_takes_no_focus_and_no_key():
    scene = Scene(approvals=())
    async with at_screen(scene.mirror, PLACE) as user:
        await user.sees("Approvals  none")
        scene.tell(approvals=(PERMISSION,))
        await user.sees("1 needs you")
        user.press("j")
        await user.sees("2 of 7")
        user.press("a", "a")
        await user.sees("only just appeared")
        await user.sees("a allow")
        assert asked(scene, Answer) == []
        user.press("a")
        await user.sees("a approvals")
        assert asked(scene, Answer) == [Answer(PERMISSION.id, True)]


async def test_a_key_does_not_land_on_an_approval_that_slid_under_the_cursor():
    scene = Scene(approvals=(PERMISSION, OTHER))
    async with at_screen(scene.mirror, PLACE) as user:
        user.press("4")
        await user.sees("› npm install", "a allow")
        scene.tell(approvals=(replace(PERMISSION, outcome="withdrawn"),))
        await user.sees("rm -r build")
        user.press("a")
        await user.sees("only just appeared")
        await user.sees("r deny")
        user.press("e", *"Keep it", "enter")
        await user.sees("a approvals", without="Deny approval")
        assert asked(scene, Answer) == [Answer(OTHER.id, False, "Keep it")]


async def test_a_request_is_allowed_only_after_its_end_has_been_in_view():
    scene = Scene(approvals=(replace(PERMISSION, detail="true\n" * 60 + "rm -r \u202e~"),))
    async with at_screen(scene.mirror, PLACE) as user:
        user.press("4")
        await user.sees("r deny", "↓ more", without="a allow")
        user.press("a")
        await user.sees("there is more of this request")
        assert asked(scene, Answer) == []
        user.press("G")
        await user.sees("rm -r \\u202e~", "a allow")


async def test_a_question_is_answered_by_option_or_in_free_text():
    scene = Scene(approvals=(QUESTION,))
    async with at_screen(scene.mirror, PLACE) as user:
        await user.sees("c answer")
        user.press("c")
        await user.sees("Answer task 41")
        user.press("down", "enter")
        await user.sees(without="Answer task")
        user.press("c", *"Tabs", "enter")
        await user.pilot.pause()
        await user.sees(without="Answer task")
    assert [each.text for each in asked(scene, Answer)] == [QUESTION.options[1], "Tabs"]


async def test_foreign_text_is_never_markup_or_an_escape():
    title = "[b]x[/] [/y]\x1b[2J\x07"
    odd = replace(TASKS[4], title=title, message=title)
    scene = Scene(tasks=(odd,), approvals=(replace(PERMISSION, task=41, detail=title),))
    scene.log, scene.diff = [("api", "tool", "[/z]")], ["+[/w]\x1b[2J\n"]
    async with at_screen(scene.mirror, PLACE, (120, 36)) as user:
        for keys, shown in [
            ((), "2 Run  #41 [b]x[/] [/y]"),
            (("d",), "+[/w]\\x1b[2J"),
            (("x",), "  [b]x[/] [/y]"),
            (("n", ":", *"[/y"), "Task 41: [b]x[/] [/y]"),
            (("escape", "4"), "[b]x[/] [/y]\\x1b[2J\\x07"),
        ]:
            user.press(*keys)
            await user.sees(shown)
            assert not re.search("[\x1b\x07]", user.text)
        user.app.deck.say(f"Said {title}")
        await user.sees("Said [b]x[/] [/y]")


async def test_older_tasks_load_only_when_the_cursor_or_a_filter_needs_them():
    stored = tuple(task(n, f"Chore {n}.", Status.CANCELLED) for n in range(1, 2501))
    scene = Scene(tasks=stored[-200:], approvals=())
    scene.tasks = stored
    async with at_screen(scene.mirror, PLACE) as user:
        await user.sees("1 of 200+")
        assert asked(scene, ListTasks) == []
        user.press("G")
        await user.sees("200 of 1,000+")
        user.press("/", *"chore 7.", "enter")
        await user.sees("of 200+")
        user.press("G")
        await user.sees("200 of 250 ")
        user.press("G", "escape")
        await user.sees("1,001 of 1,001+", "Chore 7.", "2 Run  #7 ")
        assert len(asked(scene, ListTasks)) == 1


async def test_a_search_matches_where_words_begin_and_keeps_its_place():
    titles = ("Tidy the API", "Rapid start", "导出api", "Drop /api/v1", "Api keys")
    tasks = tuple(task(n, title, Status.FAILED) for n, title in enumerate(titles, 1))
    scene = Scene(tasks=tasks, approvals=())
    async with at_screen(scene.mirror, PLACE) as user:
        await user.sees("1 of 5")
        scene.tasks = ()  # so the index adds nothing to what the rows match
        user.press("/", *"api failed", "enter", "j")
        await user.sees("2 of 4", "2 Run  #4", without="Rapid")
        scene.tell(tasks=(replace(tasks[3], status=Status.CANCELLED),))
        await user.sees("2 of 3", "2 Run  #3")
        user.press("/", *" zebra")
        await user.sees("No task matches", without=("Say what you want", "#3"))


async def test_the_queue_names_projects_and_says_why_it_stands_still():
    here, there = task(5, "Here", Status.QUEUED), task(15, "There", Status.QUEUED)
    scene = Scene(tasks=(here, replace(there, project="/srv/journal")), approvals=())
    async with at_screen(scene.mirror, PLACE) as user:
        await user.sees("2 queued", "K sooner", without="journal")
        scene.tell(paused=True)
        await user.sees("The queue is paused. p resumes it.")
        user.press("+")
        await user.sees(" 5 shop    Here", "15 journal There")
        user.press("+", "j", ":", "5", "enter")
        await user.sees("2 Run  #5 ", without="Find")


async def test_a_huge_diff_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(diff, "MAX_LINES", 1000)
    scene = Scene()
    scene.diff = ["diff --git a/x b/x\n@@ -1 +1 @@\n--- a removed comment\n", "+y\n" * 5000]
    async with at_screen(scene.mirror, PLACE, (120, 36)) as user:
        await user.sees("1 running")
        user.press("d")
        await user.sees("first 1,000 lines: qd diff 41 has all", "--- a removed comment")


async def test_a_log_opens_at_its_end_and_scrolls_back():
    scene = Scene()
    scene.log = [("api", "note", f"Step {n} " + "word " * 12) for n in range(500)]
    async with at_screen(scene.mirror, PLACE) as user:
        await user.sees("1 running")
        user.press("o")
        await user.sees("[Log]", "Step 499", "↑ end")
        user.press("b")
        await user.sees("Step 48", "↓ more", without="Step 499")
        user.press("g")
        await user.sees("Step 0 ")


async def test_help_runs_an_action_or_says_why_not():
    scene = Scene()
    async with at_screen(scene.mirror, PLACE) as user:
        await user.sees("1 running")
        user.press("?", "l")
        await user.sees("Not now: task 41 has not succeeded")
        user.press("x", "y")
        await user.pilot.pause()
        await user.sees(without=("Keys in", "Cancel task"))
    assert asked(scene, Cancel) == [Cancel(41)]


async def test_a_window_that_shrinks_gets_a_notice_and_takes_no_commands():
    async with at_screen(Scene().mirror, PLACE) as user:
        await user.pilot.resize_terminal(30, 8)
        await user.sees("at least")
        user.press("x")
        await user.pilot.resize_terminal(120, 36)
        await user.sees("1 Queue", "2 Run", "git log", "permission", "all time", without="Cancel")


async def test_nothing_is_painted_or_timed_while_idle():
    async with at_screen(Scene(tasks=TASKS[:4], approvals=()).mirror, PLACE) as user:
        await user.sees("l land")
        panes = [user.app.deck, *user.app.deck.panes]
        running = [t for pane in panes for t in pane._timers if t._task and t._active.is_set()]
        assert [timer.name for timer in running if timer.name != "screen_update"] == []


@given(st.lists(st.text("ab\n", max_size=5), max_size=8))
def test_speech_reads_the_same_however_it_was_split(pieces):
    def lines(parts):
        lines = log.LogLines(1)
        for part in parts:
            lines.add(LogPage((LogEntry(NOW, "main", "text", part),), 0, 0))
        return [lines[index].body.plain for index in range(len(lines))]

    assert lines(pieces) == "".join(pieces).splitlines()


def test_no_key_has_two_meanings_in_one_pane():
    for pane in (*PANES, *SELECTION):
        here = [action for action in ACTIONS if action.works_in(pane) and not action.gives_way]
        keys = [key for action in here for key in action.keys]
        assert len(keys) == len(set(keys))
