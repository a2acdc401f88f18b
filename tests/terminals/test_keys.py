"""From the bytes that the outer terminal sends to those that the program reads."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events

from quarterdeck.terminals.core import core_class
from quarterdeck.terminals.keys import encode_key, encode_paste
from quarterdeck.tui.terminal.keyboard import ESCAPE_SECONDS, Keyboard, key_of


def received(core_name, chunks, asked=""):
    core = core_class(core_name)(10, 2, lambda reply: None)
    core.feed(asked.encode())
    keyboard = Keyboard()
    seen = [event for chunk in chunks for event in keyboard.feed(chunk)] + keyboard.give_up()
    return b"".join(
        encode_paste(event.text, core)
        if isinstance(event, events.Paste)
        else encode_key(key_of(event), core)
        for event in seen
    ).decode()


ASCII = [chr(code) for code in range(128)]
SPECIAL = [
    *("[A", "[D", "[H", "[F", "[Z", "[2~", "[3~", "[5~", "[6~", "OP", "OS", "[15~", "[24~"),
    *("[1;5C", "[1;3D", "[1;2A", "[3;5~", "[1;2P", "[15;5~"),
]


def test_every_key_of_a_plain_terminal_arrives_unchanged(core_name):
    keys = [*ASCII, "é", "日", "🚀", *(f"\x1b{rest}" for rest in ASCII + SPECIAL)]
    assert [received(core_name, [key.encode()]) for key in keys] == keys


def test_escape_followed_closely_by_more_keys_is_still_escape(core_name):
    assert received(core_name, [b"\x1b:w\r\x1bx\x1bx"]) == "\x1b:w\r\x1bx\x1bx"


def test_only_a_lone_escape_is_given_up_on_quickly():
    keyboard = Keyboard()
    assert keyboard.feed(b"\x1b") == [] and keyboard.patience == ESCAPE_SECONDS
    assert keyboard.feed(b"[1;") == [] and keyboard.patience > ESCAPE_SECONDS
    assert [event.key for event in keyboard.feed(b"5A")] == ["ctrl+up"]
    assert keyboard.patience is None


@pytest.mark.parametrize(
    ("pressed", "plain", "disambiguated"),
    [
        ("\x1b[13;2u", "\r", "\x1b[13;2u"),  # Shift+Enter
        ("\x1b[13u", "\r", "\r"),
        ("\x1b[106;5u", "\n", "\x1b[106;5u"),  # Ctrl+J
        ("\n", "\n", "\x1b[106;5u"),
        ("\x1b[9;2u", "\x1b[Z", "\x1b[9;2u"),  # Shift+Tab
        ("\x1b[59;2;58u", ":", ":"),
        ("\x1b[97;2;65u", "A", "A"),
        ("\x1b[32;;32u", " ", " "),
        ("\x1b[32;5u", "\0", "\x1b[32;5u"),
        ("\x1b[27u", "\x1b", "\x1b[27u"),
        ("\x1b[46;3u", "\x1b.", "\x1b[46;3u"),  # Alt+.
        ("\x1b[92;5u", "\x1c", "\x1b[92;5u"),  # Ctrl+\
        ("\x1b[127;3u", "\x1b\x7f", "\x1b[127;3u"),
        ("\x1b[57441;2u", "", ""),  # Shift alone
    ],
)
def test_keys_arrive_in_the_encoding_asked_for(core_name, pressed, plain, disambiguated):
    assert received(core_name, [pressed.encode()]) == plain
    assert received(core_name, [pressed.encode()], "\x1b[>1u") == disambiguated
    assert received(core_name, [pressed.encode()], "\x1b[>1u\x1b[<u") == plain


def test_all_keys_can_be_asked_for_as_sequences(core_name):
    assert received(core_name, [b"A\r"], "\x1b[>25u") == "\x1b[97;2;65u\x1b[13u"


def test_application_cursor_keys(core_name):
    assert received(core_name, [b"\x1b[A\x1b[1;5A"], "\x1b[?1h") == "\x1bOA\x1b[1;5A"


@given(st.text("aq日\t\n", max_size=40), st.integers(1, 9), st.booleans())
def test_a_paste_arrives_whole_however_it_is_cut(core_name, text, size, bracketed):
    sent = f"\x1b[200~{text}\x1b[201~x".encode()
    chunks = [sent[start : start + size] for start in range(0, len(sent), size)]
    body = text.replace("\n", "\r")
    expected = f"\x1b[200~{body}\x1b[201~x" if bracketed else f"{body}x"
    assert received(core_name, chunks, "\x1b[?2004h" if bracketed else "") == expected


def test_a_paste_cannot_press_keys(core_name):
    assert received(core_name, [b"\x1b[200~a\x03\x1b[Ab\x1b[201~"]) == "a[Ab"
