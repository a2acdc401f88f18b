import random

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.routing import outcomes
from quarterdeck.routing.replay import replay

HEAD = "task,repo,model,solved,cost_usd\n"


def graded(tasks=200):
    """The small model solves the easiest 60%, and the large one all but the hardest 10%."""
    rows = (
        f"t{n},r,{model},{int(n < tasks * share)},{usd}\n"
        for n in range(tasks)
        for model, share, usd in (("small", 0.6, 0.1), ("large", 0.9, 1))
    )
    return HEAD + "".join(rows)


def parsed(text):
    return outcomes.parse(text.encode(), "x.csv")


def test_the_command_gives_the_figures_that_arithmetic_does(world):
    (world.project / "x.csv").write_text(graded())
    done = world.qd_json("routes", "replay", "x.csv")
    assert done["best_single"] == {"solved": 0.9, "cost_usd": 1, "wrong": 0, "chain": ["large"]}
    assert (done["matched"]["solved"], done["matched"]["cost_usd"]) == (0.9, 0.5)
    assert set(done["presets"]) == {"economy", "balanced", "quality"}
    assert "small > large" in world.qd("routes", "replay", "x.csv").stdout
    refused = world.qd_json("routes", "replay", "x.csv", "--false-pass", "25", code=2)
    assert "0 to 1" in refused["message"]


def test_a_check_that_passes_bad_work_ends_cheap_first():
    done = replay(parsed(graded()), 0.25)
    assert done.best_single.wrong == 0.025
    assert done.presets["balanced"] == done.matched == done.best_single


def test_luck_in_training_is_not_scored():
    draw = random.Random(1)
    rows = [f"t{n},r,m{m},{draw.randint(0, 1)},1\n" for n in range(60) for m in range(60)]
    results = parsed(HEAD + "".join(rows))
    luckiest = max(map(sum, results.solved.values())) / 60
    assert replay(results, 0).best_single.solved < luckiest - 0.05


def test_the_order_of_rows_and_columns_and_the_separators_change_nothing():
    head, *rows = (";".join(line.split(",")[::-1]) for line in graded(20).splitlines())
    other = "\ufeff" + "\r\n".join([head, *rows[::-1], "", ""])
    assert replay(parsed(other), 0.1) == replay(parsed(graded(20)), 0.1)


def test_gaps_are_told_and_an_unknown_cost_is_never_free():
    done = replay(parsed(HEAD + "a,r,m,1,2\nb,r,m,1,\nc,r,m,1,2\na,r,n,1,\na,r,o,0,1\n"), 0)
    assert (done.models, done.best_single.cost_usd, len(done.notes)) == (2, 2, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "first line"),
        (HEAD, "at least two tasks"),
        (HEAD + "a,r,m,maybe,1\n", "line 2 has 'maybe'"),
        (HEAD + "a,r,m,1,nan\n", "line 2 has 'nan'"),
        (HEAD + "a,r,m,1,-1\n", "line 2 has '-1'"),
        (HEAD + "a,r,m,1,1\nb,r,M,1,1\n", "line 3 spells 'm' as 'M'"),
        (HEAD + "a,r,m,1\n", "4 fields"),
        (HEAD + "a,r,m,1,1\na,r,m,0,1\n", "line 3 is a second result"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(Refused, match=cause):
        parsed(text)
