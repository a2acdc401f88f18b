"""Each core shows what real tmux shows, given the same bytes."""

import subprocess

import pytest

from quarterdeck.model.terminal import text_of
from quarterdeck.terminals.core import core_class
from tests.support.needs import need
from tests.terminals import corpus

FULL = "a\r\nb\r\nc\r\nd\r\ne\r\nf"
# For a screen of 20x6.
HARD = {
    "wrap": "x" * 45,
    "no wrap until the next character": "x" * 20 + "\r\ny",
    "wrap off": "\x1b[?7l" + "0123456789" * 3 + "\x1b[?7h",
    "wrap on the last row": FULL + "y" * 25,
    "wide at the margin": "x" * 19 + "日本",
    "wide columns": "日本語\x1b[8Gx",
    "combining": "e\u0301a\u0308\x1b[5Gx",
    "emoji": "a🚀b\x1b[6Gx",
    "thai": "กิน ok",
    "tabs": "a\tb\tc\td",
    "tab stops": "\x1b[3g\x1b[5G\x1bH\r\tx",
    "back tab": "\x1b[18G\x1b[Zx",
    "backspace": "abc\b\bx",
    "insert characters": "abcdef\x1b[3G\x1b[2@",
    "delete characters": "abcdef\x1b[2G\x1b[2P",
    "erase characters": "abcdef\x1b[2G\x1b[3X",
    "insert mode": "abc\r\x1b[4hxy\x1b[4l",
    "insert lines": FULL + "\x1b[2H\x1b[2L",
    "delete lines": FULL + "\x1b[2H\x1b[2M",
    "lines within a region": FULL + "\x1b[2;4r\x1b[2H\x1b[M\x1b[3H\x1b[L",
    "erase above": FULL + "\x1b[3;1H\x1b[1J",
    "erase below": FULL + "\x1b[3;2H\x1b[J",
    "erase left": "abcdef\x1b[3G\x1b[1K",
    "scroll region": FULL + "\x1b[2;4r\x1b[4H\n\nx",
    "reverse index": FULL + "\x1b[2;4r\x1b[2H\x1bMx",
    "scroll up and down": FULL + "\x1b[2S\x1b[T",
    "origin mode": "\x1b[3;5r\x1b[?6h\x1b[2;2Hx\x1b[?6l",
    "moves past the edges": "\x1b[99;99Hx\x1b[99A\x1b[99Dy",
    "next and previous line": "ab\x1b[2Ec\x1b[Fd\x1bEe",
    "absolute row and column": "\x1b[3d\x1b[7`x",
    "save and restore": "a\x1b7\x1b[4;4Hb\x1b8c\x1b[s\x1b[5;5Hd\x1b[ue",
    "repeat": "ab\x1b[5b",
    "alternate screen": FULL + "\x1b[?1049h\x1b[2;2Hvim",
    "back from it": "shell\x1b[?1049h\x1b[3Hvim\x1b[?1049l!",
    "alignment pattern": "\x1b#8",
    "reset": FULL + "\x1b[2;3r\x1bcx",
    "colours with colons": "\x1b[38:2::1:2:3ma\x1b[4:3mb\x1b[58:5:1mc",
    "vim's start": "\x1b[?4m\x1b[>4;2m\x1b[22;2t\x1b[?12h\x1b[0%mok",
    "kitty keyboard": "\x1b[>1u\x1b[<uok",
    "strings": "\x1bP+q544e\x1b\\\x1b]8;;x\x1b\\o\x1b]8;;\x07k",
    "cancelled sequence": "a\x1b[12\x18b",
    "synchronised update": "\x1b[?2026ha\x1b[?2026lb",
}


@pytest.fixture(scope="module")
def tmux_shows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tmux")
    server = [need("tmux"), "-u", "-f", "/dev/null", "-S", str(folder / "socket")]
    known = {}

    def run(*arguments):
        done = subprocess.run([*server, *arguments], capture_output=True, check=True, cwd=folder)
        return done.stdout.decode()

    def shows(data, columns, rows):
        if data not in known:
            name = str(len(known))
            (folder / name).write_bytes(data + b"\x18\x1b]2;played\x07")
            size = ["-x", str(columns), "-y", str(rows)]
            run(
                "new-session",
                "-d",
                "-s",
                f"s{name}",
                *size,
                f"stty raw -echo; cat {name}; sleep 60",
            )
            while run("display", "-p", "-t", f"s{name}", "#{pane_title}") != "played\n":
                pass
            known[data] = run("capture-pane", "-p", "-t", f"s{name}").split("\n")[:rows]
        return known[data]

    yield shows
    subprocess.run([*server, "kill-server"], capture_output=True)


@pytest.fixture(scope="module", params=corpus.SESSIONS)
def recording(request):
    need(request.param)
    return corpus.record(request.param)


def shown(core_name, data, columns, rows):
    core = core_class(core_name)(columns, rows, lambda reply: None)
    for start in range(0, len(data), 1001):
        core.feed(data[start : start + 1001])
    return [text_of(row) for row in core.screen()]


@pytest.mark.parametrize("name", HARD)
def test_hard_sequences(tmux_shows, core_name, name):
    data = HARD[name].encode()
    assert shown(core_name, data, 20, 6) == tmux_shows(data, 20, 6)


@pytest.mark.parametrize("kind", corpus.KINDS)
def test_long_output(tmux_shows, core_name, kind):
    given = corpus.synthesize(kind, 30_000), corpus.COLUMNS, corpus.ROWS
    assert shown(core_name, *given) == tmux_shows(*given)


def test_recordings_of_real_programs(tmux_shows, core_name, recording):
    given = recording, corpus.COLUMNS, corpus.ROWS
    assert any(ours := shown(core_name, *given)) and ours == tmux_shows(*given)
