"""Reviewers, reports, checklists and races, on the real daemon."""

import json

import pytest

from quarterdeck.protocol import commands
from tests.support.gate import Gate
from tests.support.real_agents import real_agent

# It approves once the file `mended` is there. Its findings are an order to the stand-in agent.
REVIEWER = (
    "$ if test -e mended; then echo '**Verdict:** approve'; "
    "else printf '%s touch %s\\nVERDICT: changes\\n' '$' {asks_for}; fi"
)


def packages(world, **tables):
    path = world.root / "packages.toml"
    path.write_text(
        "".join(
            f'[[packages]]\nid = "{name}"\n'
            + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
            for name, table in tables.items()
        )
    )
    return {"packages_file": str(path)}


def reviewer(*after, asks_for="mended"):
    return {"brief": REVIEWER.format(asks_for=asks_for), "role": "reviewer", "after": after}


def prompts(world, task, package):
    log = world.qd_json("log", task.id)
    return [e["text"] for e in log if (e["kind"], e["package"]) == ("prompt", package)]


def racers(world, **scripts):
    world.configure(
        "".join(
            f'[agents.{name}]\nprotocol = "command"\nargv = {json.dumps(["sh", "-c", script])}\n'
            for name, script in scripts.items()
        )
    )
    return {"race": tuple(scripts)}


def test_findings_go_to_the_implementer_and_the_result_is_reviewed_again(sandboxed):
    team = packages(
        sandboxed,
        build={"brief": "$ touch a"},
        test={"brief": "$ touch t", "role": "tester", "after": ["build"]},
        review=reviewer("test"),
    )
    task = sandboxed.run("Team", land=True, **team)
    assert (task.landed, task.changed_files) == (True, ("a", "mended", "t"))
    assert {p.id: p.attempts for p in task.packages} == {"build": 2, "test": 1, "review": 2}


def test_review_rounds_are_bounded_and_a_recheck_overrules_the_reviewer(world):
    team = packages(world, build={"brief": "$ touch a"}, review=reviewer("build", asks_for="b"))
    task = world.run("Team", rounds=1, land=True, **team)
    assert (task.status, task.reason, task.landed) == ("needs_attention", "review_failed", False)
    assert task.package("review").attempts == 2
    task = world.wait(world.call(commands.Recheck(task.id)))
    assert (task.status, task.changed_files) == ("succeeded", ("a", "b"))


def test_no_verdict_is_no_approval(world):
    silent = {"brief": "$ echo Looks fine", "role": "reviewer", "after": ["build"]}
    task = world.run("Team", **packages(world, build={"brief": "$ touch a"}, review=silent))
    assert task.reason == "review_failed" and "no verdict" in task.message


def test_a_package_that_reads_cannot_write(sandboxed):
    look = {"brief": "$ touch sneaked 2>/dev/null || echo refused", "role": "researcher"}
    team = packages(sandboxed, look=look, build={"brief": "$ touch a", "after": ["look"]})
    task = sandboxed.run("Team", **team)
    assert task.changed_files == ("a",)
    assert "Its report:\nrefused" in prompts(sandboxed, task, "build")[0]


def test_a_conflict_is_resolved_before_a_reviewer_sees_it(world):
    resolve = "$ grep -q '<<<' same 2>/dev/null && echo both > same || echo b > same; touch mended"
    team = packages(
        world, a={"brief": "$ echo a > same"}, b={"brief": resolve}, r=reviewer("a", "b")
    )
    task = world.run("Team", **team)
    assert world.git("show", f"{task.branch}:same") == "both"
    assert task.package("r").attempts == 1


def test_each_round_repeats_the_goal_and_what_is_open_and_long_reports_are_cut(world):
    with real_agent("claude", world) as claude:
        claude.start_daemon()
        build = {
            "brief": "@@write a x\n@@say [x] 1. Parse",
            "agent": "claude",
            "after": ["notes"],
            "checklist": ["Parse", "Print"],
            "checks": ["test -e never"],
        }
        notes = {"brief": "$ seq 3000", "role": "researcher"}
        task = world.run("The greater goal", rounds=1, **packages(world, notes=notes, build=build))
    first, second = prompts(world, task, "build")
    assert "[ ] 1. Parse" in first and f"report/{task.id}/notes" in first and "2999" not in first
    assert "> The greater goal" in second and "[ ] 2. Print" in second and "Parse" not in second
    assert task.package("build").open_items == ("Print",)


def test_the_first_to_pass_wins_and_the_rest_are_stopped(world, gate):
    go = Gate(world.root, "go")
    race = racers(world, wrong="touch bad", slow=gate.command, right=f"{go.command}; touch good")
    task = world.submit("Race", checks=("test -e good",), rounds=0, land=True, **race)
    gate.reached()
    world.until(task, lambda task: task.package("wrong").status.ended)
    go.open()
    task = world.wait(task)
    assert (task.winner, task.landed, task.changed_files) == ("right", True, ("good",))
    assert task.package("slow").reason == "lost_race" and not gate.waiting()


def test_rivals_are_compared_and_one_is_picked_also_after_a_restart(world):
    race = racers(world, one="echo 1 > same", two="echo 2 > same", out="false")
    task = world.run("Race", compare=True, **race)
    assert (task.status, task.reason) == ("needs_user", "pick")
    world.kill_daemon()
    assert sorted(world.qd_json("approvals")[0]["options"]) == ["one", "two"]
    assert "+2" in world.qd("diff", task.id, "--package", "two").stdout
    assert world.qd("continue", task.id, "out").returncode == 2
    assert world.qd_json("continue", task.id, "two", "--wait")["winner"] == "two"
    assert world.qd_json("land", task.id)["landed"]
    assert (world.project / "same").read_text() == "2\n"


@pytest.mark.parametrize("compare", [False, True])
def test_a_race_that_nobody_finishes_fails_and_can_be_retried(world, compare):
    race = racers(world, one=f"touch a; test -e {world.root}/mended", two="false")
    task = world.run("Race", compare=compare, **race)
    assert (task.status, task.winner) == ("failed", None)
    (world.root / "mended").touch()
    assert world.wait(world.call(commands.Retry(task.id))).winner == "one"
