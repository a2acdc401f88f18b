"""Many agents talking at once, while somebody moves through the queue."""

import json
import statistics
import sys
import time

import psutil

from quarterdeck.protocol import commands
from tests.bench.engine import fresh_world, verdict
from tests.bench.terminal import idle
from tests.support.world import QD
from tests.terminals.outer import Outer

AGENTS, RATE, KEYS = 64, 50, 400
# Claude Code's protocol. It talks until the file `stop` is there, and answers how much it said.
TALKER = f"""
import json, os, sys, time
def say(**event):
    print(json.dumps(event), flush=True)
next(line for line in sys.stdin if json.loads(line)["type"] == "user")
say(type="system", subtype="init", session_id="one")
began, said = time.monotonic(), 0
while not os.path.exists(sys.argv[1]):
    delta = dict(type="text_delta", text=f"event {{said}} of a long answer\\n")
    say(type="stream_event", event=dict(type="content_block_delta", delta=delta))
    said += 1
    time.sleep(max(began + said / {RATE} - time.monotonic(), 0))
say(type="result", subtype="success", result=str(said))
say(type="system", subtype="session_state_changed", state="idle")
"""


def rows():
    with fresh_world() as world:
        world.native = True
        argv = json.dumps([sys.executable, "-IS", "-c", TALKER, str(world.root / "stop")])
        world.configure(
            f'concurrency = {AGENTS}\n[agents.talk]\nprotocol = "claude"\nargv = {argv}'
        )
        tasks = [world.submit("Talk", agent="talk", read_only=True) for _ in range(AGENTS)]
        for task in tasks:
            world.until_logged(task, "event")
        with Outer([QD], world.env, world.project) as outer:
            outer.shows(f"{AGENTS} running")
            outer.send("o1")
            outer.shows("long answer")
            pids = world.call(commands.GetStatus()).pid, outer.pid
            times, sizes = [], []
            for _ in range(4):
                times += _moves(outer, KEYS // 4)
                sizes.append(sum(psutil.Process(pid).memory_info().rss for pid in pids) / 2**20)
        (world.root / "stop").touch()
        said = heard = 0
        for task in tasks:
            said += int(world.wait(task).answer)
            pages = world.client.stream(commands.ReadLog(task.id))
            heard += "".join(e.text for page in pages for e in page.entries).count("long answer")
    p50, p99 = statistics.median(times), statistics.quantiles(times, n=100)[98]
    what = f"{AGENTS} agents, {RATE} events/s each"
    yield f"{what}: lost", f"{said - heard} of {said:,}", "", verdict("none", said == heard)
    yield "  key to paint, p50 / p99", f"{p50:.0f} / {p99:.0f} ms", "", verdict("50 ms", p99 < 50)
    flat = verdict("flat", sizes[-1] < sizes[1] * 1.05)
    yield "  daemon and screen, by quarter", f"{', '.join(f'{s:.0f}' for s in sizes)} MiB", "", flat


def _moves(outer, count):
    for number in range(count):
        began = time.perf_counter()
        outer.send("jk"[number % 2])
        outer.shows(f" {2 - number % 2} of {AGENTS} ")
        yield (time.perf_counter() - began) * 1000
        idle(outer.read, 0.1)
