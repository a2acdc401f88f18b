"""Both cores take the same tests."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.model.terminal import ATTRIBUTES, PLAIN, RGB, SCROLLBACK_ROWS, Cursor, text_of
from quarterdeck.terminals.core import core_class


def fed(core_name, text, columns=10, rows=4, replies=None):
    core = core_class(core_name)(columns, rows, ([] if replies is None else replies).append)
    core.feed(text.encode())
    return core


def lines(rows):
    return [text_of(row) for row in rows]


def everything(core):
    height = len(core.screen())
    older = [row for top in range(0, core.history(), height) for row in core.page(top)]
    return lines(older[: core.history()] + core.screen())


SCREENS = {
    "wrap": ("0123456789ab", "0123456789|ab"),
    "wide at the margin": ("012345678日本", "012345678|日本"),
    "half of a wide one overwritten": ("日本\rx", "x 本"),
    "combining": ("e\u0301x", "e\u0301x"),
    "variation selector": ("a⚠️ warn", "a⚠️ warn"),
    "thai vowel": ("กิน ok", "กิน ok"),
    "vim's start": ("\x1b[?4m\x1b[>4;2m\x1b[?6n\x1b[0%mok", "ok"),
    "kitty keyboard": ("\x1b[>1u\x1b[=1;1u\x1b[<u\x1b[?uok", "ok"),
    "strings": ("\x1bP+q544e\x1b\\\x1b_Gi=1\x1b\\\x1b]0;title\x07\x1b]52;c;eA==\x1b\\ok", "ok"),
    "bad parameter": ("a\x1b[3Kb", "ab"),
    "alternate screen": ("shell\x1b[?1049h\x1b[Hvim", "vim"),
    "back from it": ("shell\x1b[?1049h\x1b[3;1Hvim\x1b[?1049l!", "shell!"),
    "scroll region": ("a\r\nb\r\nc\r\nd\x1b[2;3r\x1b[3;1H\nx", "a|c|x|d"),
    "scroll up": ("a\r\nb\x1b[S", "b"),
    "scroll down": ("a\x1b[T", "|a"),
    "delete line": ("a\x1b[H\x1b[M", ""),
    "repeat": ("a\x1b[3b", "aaaa"),
    "line drawing": ("\x1b(0lqk\x1b(Bq", "┌─┐q"),
    "restore twice": ("a\x1b7bc\x1b8x\x1b8y", "ayc"),
    "next line": ("a\x1bEb", "a|b"),
}


@pytest.mark.parametrize(("sent", "shown"), SCREENS.values(), ids=SCREENS)
def test_screen_is_the_same_however_the_bytes_are_cut(core_name, sent, shown):
    whole, dripped = fed(core_name, sent), fed(core_name, "")
    for byte in sent.encode():
        dripped.feed(bytes([byte]))
        dripped.screen()
    assert "|".join(lines(whole.screen())).rstrip("|") == shown
    assert dripped.screen() == whole.screen()


@pytest.mark.parametrize(
    ("codes", "pen"),
    [
        ("31;104", (1, 12, 0)),
        ("38;2;1;2;3;48;2;4;5;6", (RGB | 0x010203, RGB | 0x040506, 0)),
        ("38:2::255:0:9", (RGB | 0xFF0009, -1, 0)),
        *(
            (code, (-1, -1, 1 << ATTRIBUTES.index(name)))
            for name, code in [("bold", 1), ("italic", 3), ("underline", "4:3"), ("reverse", 7)]
        ),
    ],
)
def test_colours_and_attributes(core_name, codes, pen):
    row = fed(core_name, f"a\x1b[{codes}mbc\x1b[md").screen()[0]
    assert row == (("a", 1, PLAIN), ("bc", 2, pen), ("d", 1, PLAIN))


@pytest.mark.parametrize(("codes", "colour"), [("44", 4), ("48;2;1;2;3", RGB | 0x010203)])
def test_erasing_keeps_the_background(core_name, codes, colour):
    assert fed(core_name, f"\x1b[{codes}m\x1b[K").screen()[0] == ((" " * 10, 10, (-1, colour, 0)),)


def test_wide_characters_cover_two_cells_and_a_hidden_cursor_still_has_a_place(core_name):
    core = fed(core_name, "\x1b[?25l\x1b[5 q日本語")
    assert core.screen()[0] == (("日本語", 6, PLAIN),)
    assert core.cursor() == Cursor(6, 0, visible=False, shape="bar")


@pytest.mark.parametrize(
    ("query", "start"),
    [("ab\x1b[6n", b"\x1b[1;3R"), ("\x1b[c", b"\x1b[?6"), ("\x1b[>1u\x1b[?u", b"\x1b[?1u")],
)
def test_queries_are_answered(core_name, query, start):
    replies = []
    fed(core_name, query, replies=replies)
    assert b"".join(replies).startswith(start)


def test_scrollback_holds_what_is_promised_and_not_much_more(core_name):
    count = SCROLLBACK_ROWS + 3000
    core = fed(core_name, "\r\n".join(map(str, range(count))), columns=120, rows=5)
    assert SCROLLBACK_ROWS <= core.history() < count - 1000
    oldest = count - 5 - core.history()
    assert lines(core.page(7)) == [str(oldest + 7 + n) for n in range(5)]
    assert lines(core.screen()) == [str(n) for n in range(count - 5, count)]


@pytest.mark.parametrize("columns", [10, 22, 46, 200])
def test_scrollback_never_dips_below_the_promise_at_any_width_or_in_any_text(columns):
    core = fed(None, "", columns=120, rows=5)
    core.resize(columns, 5)
    core.feed(b"x\r\n" * (SCROLLBACK_ROWS + 5))
    styled = [f"\x1b[38;2;{n % 256};{n // 256};9me\u0301\r\n" for n in range(2000)]
    for lines in (["x\r\n"] * 20_000, styled, ["x\r\n"] * 20_000):
        for start in range(0, len(lines), 50):
            core.feed("".join(lines[start : start + 50]).encode())
            assert SCROLLBACK_ROWS <= core.history() < 2 * SCROLLBACK_ROWS


def test_resizing_neither_loses_nor_repeats_a_line(core_name):
    written = [f"line {n}" for n in range(50)]
    core = fed(core_name, "\r\n".join(written), 20, 10)
    for size in [(12, 3), (40, 20), (20, 10)]:
        core.resize(*size)
        assert len(core.screen()) == size[1]
        assert [line for line in everything(core) if line] == written


def test_the_shell_survives_a_resize_under_a_full_screen_program(core_name):
    core = fed(core_name, "a\r\nb\r\nc\r\nd\x1b[?1049h")
    core.resize(8, 2)
    core.feed(b"\x1b[?1049l")
    assert everything(core) == ["a", "b", "c", "d"]


PIECES = st.one_of(
    st.binary(max_size=6),
    st.sampled_from([sent.encode() for sent, _ in SCREENS.values()]),
    st.from_regex(rb"\x1b\[[?>=<]?([0-9]{0,4}[;:]?){0,5}[ !$]?[@-~]", fullmatch=True),
    st.tuples(st.integers(2, 30), st.integers(1, 8)),
)


@given(st.lists(PIECES, max_size=30))
def test_any_stream_leaves_a_screen_of_the_right_shape(core_name, pieces):
    core, columns, rows = fed(core_name, ""), 10, 4
    for piece in pieces:
        if isinstance(piece, tuple):
            columns, rows = piece
            core.resize(columns, rows)
        else:
            core.feed(piece)
        screen, cursor = core.screen(), core.cursor()
        assert len(screen) == len(core.page(0)) == rows
        assert all(sum(cells for _, cells, _ in row) <= columns for row in screen)
        assert 0 <= cursor.x < columns and 0 <= cursor.y < rows


# What the manual lists as pyte's gaps.
GAPS = {
    "reflow": lambda core: core.resize(5, 4) or "56789" in everything(core),
    "dim": lambda core: core.feed(b"\x1b[H\x1b[2mx") or core.screen()[0][0][2] != PLAIN,
    "emoji sequences": lambda core: core.feed("\r⚠️".encode()) or core.cursor().x == 2,
}


@pytest.mark.parametrize("works", GAPS.values(), ids=GAPS)
def test_only_pyte_has_the_known_gaps(core_name, works):
    assert works(fed(core_name, "0123456789")) == (core_name != "pyte")
