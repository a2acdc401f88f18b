"""What the daemon gives a reviewer, and `qd diff`."""

import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from quarterdeck.cli.diff import diff
from quarterdeck.model.errors import Refused
from quarterdeck.model.review import Span, Spot, rework_request
from quarterdeck.protocol import commands
from quarterdeck.protocol.review_commands import (
    ListChanges,
    ListScopes,
    LocateFile,
    ReadFileDiff,
    ReadLogBefore,
)
from quarterdeck.system.editor import editor_argv
from quarterdeck.workspace.diffs import _Reader
from tests.review.work import BEFORE, ODD_FILES, script, write_log

LINES = st.tuples(st.sampled_from("+- "), st.sampled_from(["", "@@ -1 +1 @@", "-- a", "\\ b\r"]))


def files_of(world, task):
    span = world.call(ListScopes(task.id))[0].span
    files = world.call(ListChanges(task.id, span, counted=True)).files
    return {file.path: (file, world.call(ReadFileDiff(task.id, span, file))) for file in files}


@given(st.lists(st.lists(LINES, min_size=1, max_size=6), max_size=5), st.data())
def test_any_page_of_any_split_is_that_part_of_the_whole(hunks, data):
    text, expected = ["diff --git a/x b/x", "--- a/x", "+++ b/x"], []
    for number, hunk in enumerate(hunks):
        old, new = 100 * number + 1, 200 * number + 7
        text.append(f"@@ -{old},9 +{new} @@ def f():")
        expected.append((text[-1], old, new))
        for sign, code in hunk:
            text.append(sign + code)
            expected.append((code, old, new))
            old, new = old + (sign != "+"), new + (sign != "-")
        text.append("\\ No newline at end of file")
        expected.append((text[-1][2:], old, new))
    start, limit = data.draw(st.integers(0, len(expected))), data.draw(st.integers(1, 8))
    size, reader = data.draw(st.integers(1, 9)), _Reader(start, limit)
    for at in range(0, len(text), size):
        reader.feed("".join(f"{line}\n" for line in text[at : at + size]))
    page, heads = reader.page(), [n for n, line in enumerate(text[3:]) if line.startswith("@@")]
    assert [(line.text, line.old, line.new) for line in page.lines] == expected[start:][:limit]
    assert page.total == len(expected)
    assert page.hunk_before == max((n for n in heads if n < start), default=None)
    assert page.hunk_after == min((n for n in heads if n >= start + limit), default=None)


def test_every_kind_of_file_is_listed_with_its_counts(world):
    world.commit(BEFORE)
    files = files_of(world, world.run(ODD_FILES))
    assert {path: (file.status, file.added, file.removed) for path, (file, _) in files.items()} == {
        "docs/指南.md": ("renamed", 0, 0),
        "dos.txt": ("modified", 1, 0),
        "gone.txt": ("deleted", 0, 1),
        "logo.bin": ("added", None, None),
        "run.sh": ("modified", 0, 0),
        "src/cart.py": ("modified", 2, 2),
        "tricky.txt": ("added", 1, 0),
    }
    assert files["logo.bin"][1].binary
    assert files["docs/指南.md"][1].total == 0
    assert files["run.sh"][0].new_mode == "100755"


def test_awkward_names_and_lines_reach_the_reviewer(world):
    world.commit({"was-file": "plain\n", "now-link": "text\n"})
    names = ['a"b\\c\td\ne', "*", "--output=x", ":(exclude)y"]
    source = f"""
import os
for name in {names!r}:
    Path(name).write_text(repr(name) + "\\n")
open(b"latin-\\xe9", "w").write("undecodable\\n")
Path("minified").write_text("x" * 3_000_000 + "\\nafter\\n")
os.remove("was-file"), os.mkdir("was-file"), Path("was-file/inner").write_text("inner\\n")
os.remove("now-link"), os.symlink("/etc", "now-link")
"""
    task = world.run(script(world, source))
    pages = {path: page for path, (_, page) in files_of(world, task).items()}
    code = {
        path: [line.text for line in page.lines if line.kind in ("added", "removed")]
        for path, page in pages.items()
    }
    assert [code[name] for name in names] == [[repr(name)] for name in names]
    assert code["latin-\ufffd"] == ["undecodable"]
    assert code["minified"] == ["x" * 4000, "after"]
    assert [line.cut for line in pages["minified"].lines] == [False, True, False]
    assert (code["was-file"], code["now-link"]) == (["plain"], ["text", "/etc"])
    for path, problem in (("now-link", "leads out"), ("../x", "leads out"), ("no", "not a file")):
        with pytest.raises(Refused, match=problem):
            world.call(LocateFile(task.id, path))


def test_files_come_by_the_page_and_a_span_is_only_ever_two_commits(world):
    task = world.run(script(world, "[Path(f'f{n:02}').write_text('x\\n' * n) for n in range(30)]"))
    everything = ListChanges(task.id, world.call(ListScopes(task.id))[0].span, limit=2)

    def listed(**options):
        page = world.call(replace(everything, **options))
        return page.start, page.total, [(file.path, file.added) for file in page.files]

    assert listed(start=29) == (29, 30, [("f29", None)])
    assert listed(from_path="f17", counted=True) == (17, 30, [("f17", 17), ("f18", 18)])
    assert listed(matching="F2", start=3, counted=True) == (3, 10, [("f23", 23), ("f24", 24)])
    with pytest.raises(Refused, match="Bad ListChanges"):
        listed(span=Span("--output=x", "HEAD"))


def test_paging_backwards_gives_each_entry_of_a_log_once(world):
    task = world.run("Greet\n$ echo hello > greeting.txt")
    write_log(world, task, 5000)
    said, end = [], 1 << 40
    while end:
        page = world.call(ReadLogBefore(task.id, end))
        said[:0], end = [entry.text.partition(".")[0] for entry in page.entries], page.start
    assert said == [f"Step {n}" for n in range(5000)]


def test_qd_diff_gives_a_round_or_the_counts(world, monkeypatch):
    task = world.run("Greet\n$ test -e greeting.txt || echo hello > greeting.txt")
    world.wait(world.call(commands.Rework(task.id, "$ echo bye > parting.txt")))
    monkeypatch.setenv("QUARTERDECK_HOME", world.home.root)

    def qd_diff(*arguments):
        return CliRunner().invoke(diff, ["1", *arguments], catch_exceptions=False).stdout

    assert "+hello" in qd_diff() and "+bye" in qd_diff()
    assert "+hello" not in qd_diff("--round", "2") and "+bye" in qd_diff("--round", "2")
    assert qd_diff("--stat", "--round", "1") == "added  +1 -0  greeting.txt\n1 file, +1 -0\n"
    assert json.loads(qd_diff("--stat", "--json"))["added"] == 2
    with pytest.raises(Refused, match="Its rounds: main 1, main 2"):
        qd_diff("--round", "3")


def test_a_request_quotes_the_place_and_the_code():
    comments = [(Spot("a.py", 3, "  x = 1\r", True, 2), "Keep it"), (Spot("b.bin"), "Why?")]
    assert rework_request(comments, "Close.").split("\n\n")[1:] == [
        "Close.",
        "a.py:3 (a removed line, as of round 2)\n> x = 1\nKeep it",
        "b.bin\nWhy?",
    ]


def test_the_editor_gets_an_argv_or_a_clear_refusal(tmp_path):
    (tmp_path / "code").touch(0o755)
    env = {"PATH": f"{tmp_path}:/bin", "EDITOR": "cat -v"}
    assert editor_argv(env, "/w/$(a) {b}", 7) == ["cat", "-v", "+7", "/w/$(a) {b}"]
    assert editor_argv(env | {"VISUAL": "code -w"}, "/w/a", 0) == ["code", "-w", "--goto", "/w/a:1"]
    for editor, problem in (("", "No editor"), ("nope", "not on PATH"), ("'x", "cannot be split")):
        with pytest.raises(Refused, match=problem):
            editor_argv(env | {"EDITOR": editor}, "/w/a", 1)
