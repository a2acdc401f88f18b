"""Reviewing at the screen, against the real daemon."""

import re
from contextlib import nullcontext

from quarterdeck.protocol import commands
from quarterdeck.tui.review.keys import KEYS
from tests.review.work import BEFORE, ODD_FILES, script, write_log

GREET = "Greet\n$ test -e greeting.txt || printf 'hello\\nworld\\n' > greeting.txt"


async def review(user, *texts):
    await user.sees("l land")
    user.press("r")
    await user.sees("whole change", *texts)


def cursor_row(user):
    return [row for row in user.rows if "▌" in row][-1]


async def test_every_kind_of_file_can_be_read(world, screen):
    world.commit(BEFORE)
    world.run(ODD_FILES)
    async with screen() as user:
        await review(user, "Renamed from docs/old name.md", "content is the same", "+4 −3")
        for shown in (
            "3 +three␍",
            "1 -bye",
            "A binary file, added",
            "is now executable",
            "6 +    return cart.total * 100",
            r"价格 [bold]x[/bold] \x1b[2J \u202eevil \u200b",
        ):
            user.press("]")
            await user.sees(shown)
        await user.sees("No newline at end of file", "7 of 7")
        user.press("p", "s")
        await user.sees("6 of 7", "s unified")
        assert "@@ -39" in cursor_row(user)
        assert any(re.search(r"42 - .*total \+ 10 .*42 \+ .*net - 10", row) for row in user.rows)
        user.press("/", *"GONE", "enter")
        await user.sees("1 of 1", "-bye")


async def test_comments_outlive_the_view_and_go_back_as_one_request(world, screen):
    task = world.run(GREET)
    async with screen() as user:
        await review(user, "+world")
        user.press("j", "c", *"Too cold", "enter", "G", "c", *"Drop me", "enter")
        await user.sees("» Too cold", "» Drop me", "2 comments")
        user.press("q", "r", "G", "x", "f", "c", "ctrl+j", *"$ echo bye > parting.txt", "enter")
        await user.sees("1 comment", "echo bye", without="Drop me")
        user.press("l")
        await user.sees("has not seen 1 comment")
        user.press("n", "w", *"Nearly.", "enter")
        await user.sees("went back with 1 comment", "round 2", "l land")
        user.press("r")
        await user.sees("parting.txt", "greeting.txt", without="Too cold")
        user.press("r", "2")
        await user.sees("round 2", "+bye", without="greeting.txt")
        user.press("l")
        await user.sees("Task 1 landed on main", "1 Queue")
    [remark] = world.call(commands.GetTask(task.id)).packages[0].remarks
    assert "Nearly.\n\ngreeting.txt:1\n> hello\nToo cold\n" in remark
    assert (world.project / "parting.txt").read_text() == "bye\n"


async def test_a_huge_change_is_paged_by_file_and_by_line(world, screen):
    world.commit({"a.txt": "".join(f"line {n}\n" for n in range(1, 5001))})
    source = """
lines = [f"{'LINE' if n < 2000 or n == 4900 else 'line'} {n}\\n" for n in range(1, 5001)]
Path("a.txt").write_text("".join(lines))
[Path(f"f{n:04}").write_text(f"file {n}\\n") for n in range(1500)]
"""
    world.run(script(world, source))
    async with screen() as user:
        await review(user, "1 of 1,501", "-line 1 ")
        user.press("n", *"j" * 9, *" " * 50)
        await user.sees("▌709 -line 709")
        user.press("n", "j", "j", "j", "j", "j", "c", *"Here", "enter", "g")
        await user.sees("-line 1 ", "» line 4900: Here")
        user.press("tab", "G")
        await user.sees("1,501 of 1,501", "+file 1499")
        user.press("f", "f", "f")  # past the two warnings about its size
        await user.sees("4900 +LINE 4900", "» Here", "1 of 1,501")
        reader = user.app.screen.reader
        assert len(reader.code.page.lines) <= 600 and len(reader.files.page.files) <= 600


async def test_an_edit_by_hand_is_offered_for_checking(world, screen, monkeypatch):
    world.run(GREET)
    editor = world.root / "editor"
    editor.write_text('#!/bin/sh\necho "edited at $1" >> "$2"\n')
    editor.chmod(0o755)
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.delenv("EDITOR", raising=False)
    async with screen() as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)  # there is no terminal to give up
        await review(user, "+world")
        user.press("e")
        await user.sees("No editor is set")
        monkeypatch.setenv("EDITOR", str(editor))
        user.press("G", "e")
        await user.sees("Check your edit now?")
        user.press("y")
        await user.sees("round 2", "l land")
        user.press("r")
        await user.sees("+edited at +2")


async def test_a_view_of_work_that_has_since_changed_does_not_land_it(world, screen):
    task = world.run(GREET)
    async with screen() as user:
        await review(user, "+world")
        world.wait(world.call(commands.Rework(task.id, "$ echo unseen >> greeting.txt")))
        await user.sees("changed since", "R refresh")
        user.press("l")
        await user.sees("Not now")
        user.press("R")
        await user.sees("+unseen", "l land")


async def test_the_log_pages_back_to_its_start_in_bounded_memory(world, screen):
    write_log(world, world.run(GREET), 20_000)
    async with screen() as user:
        await user.sees("l land")
        user.press("o")
        await user.sees("Step 19999.", "↑ end")
        pane, numbers = user.app.deck.run, []

        async def fetched():
            for fetch in [worker for worker in pane.workers if worker.group == "tab"]:
                await fetch.wait()

        while not numbers or numbers[0]:
            pane.move(-700)
            await fetched()
            numbers = [int(pane.lines[n].body.plain[5:].partition(".")[0]) for n in range(800)]
            assert numbers == list(range(numbers[0], numbers[0] + 800))
            assert len(pane.lines) < 8000
        user.press("G")
        await user.sees("Step 19999.")
        user.press("g")
        await user.sees("Step 0.", "↓ more 0%")
        pane.move(5000)
        await fetched()
        pane.move(600)
        await user.sees("↑↓ more 9%")


def test_each_key_has_one_meaning():
    keys = [name for key in KEYS for name in key.keys]
    assert len(keys) == len(set(keys))
