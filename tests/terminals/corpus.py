"""Output to feed a terminal at 120x40: four seeded kinds, and recordings of real programs."""

import argparse
import os
import random
import shutil
import tempfile
from itertools import count
from pathlib import Path

from tests.terminals.outer import Outer

COLUMNS, ROWS = 120, 40
WORDS = "request worker cache index parser buffer socket started retry failed commit token".split()  # noqa: SIM905
WIDE_WORDS = "终端 模拟器 日本語 ファイル 한국어 🚀 ✅ 🎉 cafe\u0301 nai\u0308ve build ok".split()  # noqa: SIM905
VIM = ["vim", "-u", "NONE", "-i", "NONE", "-N", "-n", "-c", "syntax on | set nu"]
SESSIONS = {
    "top": (["top", "-d", "60"], "PID", [" ", "M", "1"]),
    "less": (["less", "sample.py"], "sample.py", [" ", " ", "k", "k", "b", "/def \r"]),
    "vim": ([*VIM, "sample.py"], "Author", ["\x06", "\x06", "\x05", "\x15", ":vs\r", "3dd"]),
}


def _phrase(rng, low, high, words=WORDS):
    return " ".join(rng.choices(words, k=rng.randint(low, high)))


def _sgr(codes, text):
    return f"\x1b[{codes}m{text}\x1b[0m"


def _plain(rng):
    for n in count():
        yield f"12:00:{n // 1000 % 60:02}.{n % 1000:03} INFO [{n:07}] {_phrase(rng, 3, 15)}\r\n"


def _coloured(rng):
    palette = [";".join(str(rng.randrange(256)) for _ in "rgb") for _ in range(24)]
    for n in count():
        codes = [f"38;5;{rng.randrange(16, 256)}", f"38;2;{rng.choice(palette)}", "4;33"]
        parts = [_sgr("1;32", "Compiling"), _sgr(36, f"src/{rng.choice(WORDS)}.rs:{n}")]
        yield " ".join(parts + [_sgr(each, _phrase(rng, 1, 3)) for each in codes]) + "\x1b[K\r\n"


def _wide(rng):
    for n in count():
        yield f"{n:06} {_phrase(rng, 4, 14, WIDE_WORDS)}\r\n"


def _repainting(rng):
    """An agent's interface: erase upwards, then draw the live region again."""
    tasks, height, rule = [_phrase(rng, 4, 10) for _ in range(10)], 0, "─" * (COLUMNS - 4)
    for n in count():
        erase, settled = "\x1b[2K\x1b[1A" * height + "\x1b[2K\x1b[G", ""
        if n % 10 == 0:
            settled = f"{_sgr(32, '●')} {tasks.pop(0)}\r\n"
            tasks.append(_phrase(rng, 4, 10))
        live = [f"  {_sgr(2, '⎿')} {_sgr(1, task[:7])}{task[7:]}" for task in tasks]
        live.append(_sgr("38;2;215;119;87", f"{'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'[n % 10]} Thinking… ({n * 7} tokens)"))
        live += [_sgr(90, row) for row in (f"╭{rule}╮", f"│{' >':{len(rule)}}│", f"╰{rule}╯")]
        height = len(live)
        yield f"\x1b[?2026h{erase}{settled}" + "\r\n".join(live) + "\r\n\x1b[?2026l"


KINDS = {"plain": _plain, "coloured": _coloured, "wide": _wide, "repainting": _repainting}


def synthesize(kind, size):
    data, pieces = bytearray(), KINDS[kind](random.Random(0))
    while len(data) < size:
        data += next(pieces).encode()
    return bytes(data)


def record(name):
    """All that the program wrote, up to its reply to the last key. It is not left to tidy up."""
    argv, first_sign, keys = SESSIONS[name]
    with tempfile.TemporaryDirectory() as home:
        shutil.copy(argparse.__file__, Path(home, "sample.py"))
        env = {"PATH": os.environ["PATH"], "HOME": home, "LANG": "C.UTF-8"}
        with Outer(argv, env, home, COLUMNS, ROWS) as outer:
            outer.shows(first_sign)
            for key in keys:
                outer.send(key)
                outer.read(10)
                while outer.read(0.02):  # wherever this cuts, both emulators get the same bytes
                    pass
            return bytes(outer.written)
