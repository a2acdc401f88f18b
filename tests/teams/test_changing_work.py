"""Teams and races whose work changes after somebody has read it, on the real daemon."""

from contextlib import closing

from quarterdeck.protocol import commands
from tests.support.gate import Gate
from tests.teams.test_running import packages, prompts, racers


def reviewer(script, *after):
    return {"brief": f"$ {script}", "role": "reviewer", "after": after or ["build"]}


def wants(name):
    asks = f"printf '%s touch {name}\\nVERDICT: changes\\n' '$'"
    return f"if test -e {name}; then echo VERDICT: approve; else {asks}; fi"


def first_time(world, command):
    return f"! mkdir {world.root}/seen 2>/dev/null || {command}"


def done(world, task, name, attempts=1):
    def has_passed(task):
        return (task.package(name).status, task.package(name).attempts) == ("succeeded", attempts)

    world.until(task, has_passed)


def send(world, task, name, text):
    assert world.qd("send", task.id, text, "--package", name).returncode == 0


def test_a_slow_reviewers_findings_do_not_take_back_what_was_done_meanwhile(world, gate):
    slow = reviewer(f"{first_time(world, gate.command)}; {wants('mended')}")
    build = {"brief": f"$ test -e {world.root}/seen || touch a"}
    task = world.submit("Team", **packages(world, build=build, slow=slow))
    gate.reached()
    send(world, task, "build", "$ date +%N >> later")
    done(world, task, "build", 2)
    later = world.git("show", f"{world.until(task, bool).package('build').commit}:later")
    gate.open()
    task = world.wait(task)
    assert task.changed_files == ("a", "later", "mended")
    assert later in world.git("show", f"{task.branch}:later")


def test_an_approval_holds_only_for_the_work_that_it_saw(world, gate):
    strict = reviewer("test -e risky && echo VERDICT: changes || echo VERDICT: approve")
    bold = reviewer(f"{first_time(world, gate.command)}; {wants('risky')}")
    team = packages(world, build={"brief": "$ touch a"}, strict=strict, bold=bold)
    task = world.submit("Team", land=True, rounds=1, **team)
    done(world, task, "strict")
    gate.open()
    task = world.wait(task)
    assert (task.reason, task.landed) == ("review_failed", False)


def test_a_rework_is_reviewed_and_the_reviewer_hears_the_authors_answer(world):
    team = packages(world, build={"brief": "$ touch a"}, review=reviewer("echo VERDICT: approve"))
    task = world.run("Team", **team)
    task = world.wait(world.call(commands.Rework(task.id, "$ touch b; echo Because")))
    assert (task.status, task.package("review").attempts) == ("succeeded", 2)
    assert "Because" in prompts(world, task, "review")[1]


def test_two_readers_with_different_conflicts_leave_no_markers(world):
    approve = "echo VERDICT: approve"
    last = "$ test -e x && echo both > y || { echo c > x; echo c > y; }"  # it never mends x
    team = packages(
        world,
        a={"brief": "$ echo a > x"},
        b={"brief": "$ echo b > y"},
        c={"brief": last},
        one=reviewer(approve, "a", "c"),
        two=reviewer(approve, "b", "c"),
    )
    world.configure("concurrency = 8")
    task = world.run("Team", **team)
    assert task.status == "needs_attention" and "merge" in task.message, task.message


def test_a_message_that_mends_a_failed_package_frees_its_dependants(world, gate):
    team = packages(
        world,
        first={"brief": "$ true"},
        second={"brief": "$ touch b", "after": ["first"]},
        other={"brief": f"$ {gate.command}; touch c"},
    )
    task = world.submit("Team", **team)
    world.until(task, lambda task: task.package("second").reason == "blocked")
    send(world, task, "first", "$ touch a")
    gate.open()
    task = world.wait(task)
    assert (task.status, task.changed_files) == ("succeeded", ("a", "b", "c")), task.message


def test_a_winner_that_cannot_catch_up_has_not_lost_the_race(world, gate):
    wins = f"test ! -e same && {gate.command} && echo mine > same"
    race = racers(world, wins=wins, out=Gate(world.root, "never").command)
    task = world.submit("Race", land=True, **race)
    gate.reached()
    world.commit({"same": "yours\n"})
    gate.open()
    task = world.wait(task)
    assert (task.status, task.reason) == ("failed", "agent_failed"), task.message


def test_a_team_is_not_shown_as_queued_between_its_packages(world):
    chain = {f"p{n}": {"brief": f"$ touch {n}", "after": [f"p{n - 1}"][:n]} for n in range(4)}
    with closing(world.client.stream(commands.Subscribe())) as updates:
        next(updates)
        world.submit("Team", **packages(world, **chain))
        seen = []
        for task in (task for update in updates for task in update.tasks):
            seen += [task.status] if task.started_at else []
            if task.settled:
                break
    assert "queued" not in seen and seen[-1] == "succeeded"
