"""The first page of a large diff and of a large log, from the key to the painted screen."""

import asyncio
import statistics
import time

import psutil

from quarterdeck.protocol import commands
from quarterdeck.tui.mirror import Mirror, Place
from tests.bench.engine import fresh_world, verdict
from tests.review.work import script, write_log
from tests.tui.user import at_screen

SAMPLES, TARGET_MS = 7, 100
WRITE = """
for name in range({files}):
    path = Path(f"src/{{name // 100:03}}/module_{{name:05}}.py")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"value_{{n}} = compute({{n}}, {{name}})\\n" for n in range({lines})))
"""


def rows():
    return [
        diff("10 lines in 1 file", 1, 10),
        diff("50,000 lines in 500 files", 500, 100),
        diff("50,000 lines in 1 file", 1, 50_000),
        diff("20,000 files", 20_000, 3),
        log(),
    ]


def diff(what, files, lines):
    with fresh_world() as world:
        task = world.run(script(world, WRITE.format(files=files, lines=lines)))
        assert task.result, task.message
        return asyncio.run(first_page(world, f"diff of {what}", ["r"], "+value_0 =", ["q"]))


def log():
    with fresh_world() as world:
        world.run("Small\n$ touch new")
        write_log(world, world.run("Large\n$ touch new"), 1_000_000)
        # Leaving the task drops what was read of its log, so each sample reads it again.
        found = first_page(world, "100 MB log", ["k"], "Step 999999.", ["j"], ["j", "]"])
        return asyncio.run(found)


async def first_page(world, what, keys, wanted, leave, prepare=()):
    processes = psutil.Process(), psutil.Process(world.call(commands.GetStatus()).pid)
    async with at_screen(Mirror(world.home, world.env), Place("bench", str(world.project))) as user:
        await user.sees("l land")
        user.press(*prepare)
        times, before = [], sum(each.memory_info().rss for each in processes)
        for _ in range(SAMPLES):
            await asyncio.sleep(1)  # lets counting and colouring end
            started = time.perf_counter()
            user.press(*keys)
            await user.sees(wanted)
            times.append((time.perf_counter() - started) * 1000)
            user.press(*leave)
            await user.sees(without=wanted)
        grown = (sum(each.memory_info().rss for each in processes) - before) / 2**20
    median = statistics.median(times)
    ours = f"{median:.0f} ms (the first time {times[0]:.0f}), {grown:+.0f} MiB"
    return f"First page, {what}", ours, "", verdict(f"{TARGET_MS} ms", median <= TARGET_MS)
