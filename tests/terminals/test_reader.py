"""Transcripts, and moving, searching and selecting in them."""

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from quarterdeck.model.terminal import PLAIN, text_of
from quarterdeck.terminals.core import core_class
from quarterdeck.tui.terminal.reader import Reader
from quarterdeck.tui.terminal.strips import marked


def test_a_wrapped_line_is_found_and_copied_whole(core_name):
    core = core_class(core_name)(10, 3, lambda reply: None)
    core.feed("\r\nlong line with 日本語 in it\r\n0123456789\r\n\r\nend  \x1b[3".encode())
    copy = core.copy()
    core.feed(b"J\x1b[2Jlater")
    lines = copy.lines()
    assert "".join(lines) == "\nlong line with 日本語 in it\n0123456789\n\nend\n"
    assert [text_of(row) for row in copy.page(1)] == [line.rstrip() for line in lines[1:4]]
    reader = Reader(lines, copy.history(), 3)
    reader.start_search()
    reader.search("line with")
    assert (reader.found, reader.selected) == ("1 of 1", "long line with 日本語 in it")
    assert 1 in reader.rows


def test_the_caret_steps_over_whole_characters_and_words():
    reader = Reader(["ae\u0301日 next\n", "last\n"], 0, 2)
    reader.point(0, 1)
    reader.select()
    assert reader.selected == "e\u0301"
    reader.step(1)
    assert list(reader.marks(0)) == [(1, 4, "selection"), (2, 4, "caret")]
    reader.word(1)
    reader.word(1)
    reader.word(-1)
    assert reader.selected == "e\u0301日 n"
    reader.select_word()
    assert reader.selected == "next"


STEPS = st.one_of(
    st.tuples(
        st.sampled_from(["scroll", "move", "step", "word", "next_match"]), st.integers(-9, 9)
    ),
    st.tuples(st.sampled_from(["edge", "select"]), st.booleans()),
    st.tuples(st.just("point"), st.integers(-2, 12), st.integers(-2, 12)),
    st.tuples(st.just("search"), st.text("a日 .", max_size=2)),
    st.tuples(st.sampled_from(["start_search", "select_word", "drop_caret"])),
)


@given(st.lists(st.text("aA日 .", max_size=6), min_size=3, max_size=10), st.lists(STEPS))
def test_any_steps_keep_the_view_within_the_text_and_marking_changes_no_text(rows, steps):
    reader = Reader([f"{row}\n" for row in rows], len(rows) - 3, 3)
    for name, *arguments in steps:
        getattr(reader, name)(*arguments)
        assert len(reader.rows) == 3 and reader.selected in "\n".join(rows)
        for y in reader.rows:
            row = ((rows[y], cell_len(rows[y]), PLAIN),)
            for start, end, _ in reader.marks(y):
                row = marked(row, start, end, (1, 1, 1))
            assert text_of(row) == rows[y].rstrip()
