"""Planning a large team over many routes, from the request to the reply."""

import random
import statistics
import time
from pathlib import Path

from quarterdeck.model.plan import Part
from tests.bench.engine import fresh_world, verdict

PACKAGES, ROUTES, SAMPLES = 200, 50, 9
KINDS = ("Fix", "Add", "Refactor", "Write tests for", "Document")
WEIGHTS = ("the typo", "the export", "the race and the deadlock")


def rows():
    draw = random.Random(0)
    settings = ""
    for n in range(ROUTES):
        quality = draw.uniform(55, 96)
        usd = draw.uniform(0.5, 1.5) * 0.03 * 1.1 ** (quality - 55)
        settings += f'[agents.a{n}]\nprotocol = "command"\nargv = ["true"]\n'
        settings += f"[routes.a{n}]\nquality = {quality}\ntask_usd = {usd}\n"
    briefs = (f"{draw.choice(KINDS)} {draw.choice(WEIGHTS)} {n}" for n in range(PACKAGES))
    parts = tuple(Part(f"p{n}", brief) for n, brief in enumerate(briefs))
    with fresh_world() as world:
        Path(world.home.config_file).write_text(settings)
        world.plan("Warm up", agent="a0")
        took = []
        for _ in range(SAMPLES):
            started = time.perf_counter()
            plan = world.plan("A team", parts=parts, checks=("false",), budget=40)
            took.append(time.perf_counter() - started)
    assert len(plan.packages) == PACKAGES and any(each.fallbacks for each in plan.packages)
    median, what = statistics.median(took), f"Plan {PACKAGES} packages over {ROUTES} routes"
    return [(what, f"{median * 1000:.0f} ms", "", verdict("200 ms", median < 0.2))]
