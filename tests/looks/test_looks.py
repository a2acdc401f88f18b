"""Terminals that show less, or on white."""

import re
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace
from rich.cells import cell_len

import quarterdeck
from quarterdeck.cli.common import table
from quarterdeck.model.look import Look, spelt
from quarterdeck.model.status import Status
from tests.support.world import QD
from tests.terminals.outer import Outer
from tests.tui.scene import TASKS, Scene, task

CJK = "注文をCSVに書き出す、并修复结算页面的测试"
EVERY_STATUS = (
    *(task(28 + n, f"Task that is {each}", each) for n, each in enumerate(Status) if n in (1, 2)),
    *(task(35 + n, "Sort by date", s) for n, s in enumerate((Status.FAILED, Status.INTERRUPTED))),
    *TASKS[:-1],
    replace(TASKS[-1], title=CJK),
)


@pytest.mark.parametrize(
    ("env", "colours", "characters"),
    [
        ("TERM=xterm-256color LANG=en_GB.UTF-8", "dark", "unicode"),
        ("TERM=xterm COLORTERM=truecolor COLORFGBG=0;15 LANG=en_IN", "light", "unicode"),
        ("TERM=xterm-256color NO_COLOR= LANG=C", "dark", "ascii"),
        ("TERM=xterm-256color NO_COLOR=1 LANG=C LC_CTYPE=de_DE.utf8", "none", "unicode"),
        ("TERM=screen LANG=C.UTF-8 LC_ALL=de_DE.ISO-8859-1", "16", "ascii"),
        ("TERM=linux LANG=C.UTF-8", "16", "simple"),
        ("TERM=vt100", "none", "simple"),
    ],
)
def test_the_terminal_decides_what_the_settings_leave_open(env, colours, characters):
    env = dict(pair.split("=") for pair in env.split())
    assert Look.of({"colours": ["wrong"], "characters": "auto"}, env) == (colours, characters, True)
    chosen = {"colours": "light", "characters": "simple", "mouse": False}
    assert Look.of(chosen, env) == ("light", "simple", False)


def test_statuses_differ_in_ascii_and_wide_text_keeps_its_columns():
    marks = {spelt(status.glyph, "ascii") for status in Status}
    assert len(marks) == len(Status) and "?" not in marks
    assert spelt("✓ 注文e\u0301", "ascii") == "+ ????e"
    assert spelt("✓ 注文", "simple") == "+ 注文"
    rows = table([(CJK, "end"), ("e\u0301", "end"), ("plain", "end")]).splitlines()
    assert {cell_len(row) for row in rows} == {cell_len(CJK) + 5}


def test_every_mark_in_the_source_has_a_spelling():
    source = Path(quarterdeck.__file__).parent
    files = (file for part in ("tui", "cli", "model") for file in (source / part).rglob("*.py"))
    used = {each for file in files for each in file.read_text("utf-8")}
    assert {each for each in used if not spelt(each, "simple").isascii()} == set()


async def test_the_palette_changes_the_look_at_once_and_for_good(shown, config):
    def segments():
        return [s for strip in user.app.screen._compositor.render_strips() for s in strip]

    async with shown("# mine\n", Scene(EVERY_STATUS), (121, 36)) as user:
        await user.sees("git log", "注文")
        assert {cell_len(row) for row in user.rows} == {121}
        user.press(":", *"light", "enter", "0", ":", *"look", "enter", "a")
        await user.sees("Saved in", "????", without=["╭", "║"])
        assert user.text.isascii() and {len(row) for row in user.rows} == {121}
        colours = {c for s in segments() if s.style for c in (s.style.color, s.style.bgcolor)}
        assert all(each is None or each.is_default for each in colours)
        barred = "".join(s.text for s in segments() if s.style and s.style.reverse)
        assert re.match(r">\* 29 Task that is running +running> Saved in", barred)
        user.press(":", *"uninstall", "enter")
        await user.sees("qd uninstall --purge --yes")
    assert config.read_text() == '# mine\n\n[look]\ncolours = "none"\ncharacters = "ascii"\n'


def test_a_first_start_in_a_plain_terminal_with_no_mouse(world):
    """The check-up tells of the mistake in the settings, and keys work before it does."""
    world.configure("concurency = 2\n[look]\nmouse = false")
    plain = ["env", "-u", "COLORTERM", "TERM=xterm", "LANG=C", QD]
    with Outer(plain, world.env, world.project, 120, 36) as outer:
        outer.shows("Start a task")
        outer.send("5")
        outer.shows("checks again")
        assert all(s in outer.text for s in ("`concurrency`", "= 5 Ledger"))
        assert all(pane in outer.text for pane in ("1 Queue", "3 Terminals", "4 Approvals"))
        assert outer.written.isascii() and b"\x1b[?1000h" not in outer.written
        assert b"36;49m" in outer.written and not re.search(rb"[34]8;[25];", outer.written)
        outer.send(":look\rm")
        outer.until(lambda: b"\x1b[?1000h" in outer.written)
        outer.send("q")
        assert outer.until_exit() == 0

    done = world.run("注文 → CSV\n$ echo 注文 → > file")
    with Outer([*plain, "list"], world.env, world.project) as outer:
        outer.shows("+ succeeded")
        outer.shows("???? > CSV")
    piped = subprocess.check_output([*plain, "diff", str(done.id)], env=world.env)
    assert "+注文 →" in piped.decode()
