"""Changes for a stand-in agent to make."""

import sys
from pathlib import Path

from msgspec.json import Encoder

from quarterdeck.model.log import LogEntry
from quarterdeck.protocol.commands import ReadLog

CART = "".join(f"def step_{n}(cart):\n    return cart.total + {n}\n\n\n" for n in range(12))
BEFORE = {
    "src/cart.py": CART,
    "docs/old name.md": "".join(f"Line {n} of the guide\n" for n in range(20)),
    "run.sh": "echo hi\n",
    "gone.txt": "bye\n",
    "dos.txt": "one\r\ntwo\r\n",
}
ODD_FILES = r"""Touch every kind of file
$ sed -i 's/total + 1$/total * 100/; s/total + 10$/net - 10/' src/cart.py
$ mv 'docs/old name.md' docs/指南.md; chmod +x run.sh; rm gone.txt
$ printf 'one\r\ntwo\r\nthree\r\n' > dos.txt
$ printf '\0\1\2' > logo.bin
$ printf '价格 [bold]x[/bold] \033[2J \342\200\256evil \342\200\213' > tricky.txt"""


def script(world, source):
    """A task whose agent runs this Python in its worktree."""
    path = world.root / f"agent-{len(list(world.root.glob('agent-*')))}.py"
    path.write_text("from pathlib import Path\n" + source)
    return f"Make a large change\n$ {sys.executable} {path}"


def write_log(world, task, entries):
    """Replaces the task's log with that many entries of about 100 bytes, each with its number."""
    list(world.client.stream(ReadLog(task.id)))  # reading makes the daemon write what it holds
    with Path(world.home.folder("logs"), f"{task.id}.jsonl").open("wb") as log:
        for start in range(0, entries, 10_000):
            numbers = range(start, min(start + 10_000, entries))
            words = (f"Step {n}. {'word ' * 6}" for n in numbers)
            log.write(
                Encoder().encode_lines([LogEntry(1.8e9, "main", "note", each) for each in words])
            )
