"""From the options of `plan` and `run` to a team at work."""

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Part

OTHER = '[agents.other]\nprotocol = "command"\nargv = ["touch", "by-other"]\n'
TWO = "Two files\n\n- Add a.txt\n  $ touch a.txt\n- Add b.txt\n  $ touch b.txt"


def indented_sh(world, more=""):
    script = "sed -n 's/^ *[$] //p' | sh -e"
    world.configure(f'{more}[agents.list]\nprotocol = "command"\nargv = ["sh", "-c", "{script}"]\n')


def test_only_the_merged_whole_must_pass_the_tasks_check(world):
    indented_sh(world)
    options = ("--team", "--agent", "list", "--native", "--yes", "--wait", "--land")
    done = world.qd_json("run", TWO, "--check", "test -f a.txt -a -f b.txt", *options)
    assert (done["landed"], done["checked"]) == (True, True)
    assert done["changed_files"] == ["a.txt", "b.txt"]
    assert [(p["role"], p["after"], p["attempts"]) for p in done["packages"]] == [
        ("implementer", [], 1)
    ] * 2
    failed = world.qd_json("run", TWO.replace(".txt", ".md"), "--check", "false", *options, code=1)
    assert (failed["reason"], failed["landed"]) == ("checks_failed", False)


def test_the_projects_checks_warn_a_part_and_bind_the_whole(world):
    checks = '[[checks]]\ncmd = "test -f a -a -f b"\n[[checks]]\ncmd = "ls README.md"\n'
    world.commit({"quarterdeck.toml": checks})

    def team(first):
        parts = (Part("a", f"$ {first}", partial=True), Part("b", "$ touch b", partial=True))
        return world.run("Both", parts=parts, rounds=0)

    task = team("touch a")
    assert [(check.name, check.status) for check in task.checks] == [
        ("test", "pass"),
        ("ls", "pass"),
    ]
    assert [check.status for check in task.package("a").checks] == ["fail", "pass"]
    assert team("touch a; rm README.md").reason == "checks_failed"


def test_the_package_that_holds_all_faces_every_check_and_early_tests_face_none(world):
    world.commit({"quarterdeck.toml": '[[checks]]\ncmd = "true"\n'})
    text = "1. Write tests for it\n2. Implement it\n3. Review it"
    tests, code, review = (plan := world.plan(text, team=True, checks=("false",))).packages
    assert (tests.checks, code.checks, review.checks) == ((), plan.checks, ())
    assert (review.read_only, review.reviews, plan.request.read_only) == (True, True, False)


def test_a_simple_task_stays_whole_and_says_so(world):
    assert "left whole" in world.qd("plan", "Fix the typo", "--team", "--native").stdout


def test_a_saved_plan_gives_the_same_packages(world):
    text = 'Say """ \\ 中文\n\n1. Add a.py\n   - with "quotes"\n2. Review it'
    first = world.qd_json("plan", text, "--team", "--native", "--save", "team.toml")
    again = ("--packages", "team.toml", "--native")
    assert world.qd_json("plan", text, *again)["packages"] == first["packages"]
    assert first["packages"][0]["checklist"] == ['with "quotes"']
    with (world.project / "team.toml").open("a") as file:
        file.write('\n[[packages]]\nid = "c"\nbrief = "c"\nchecks = [{cmd = "ls", timeout = 5}]\n')
    edited = world.qd_json("plan", text, *again, "--save", "second.toml")
    assert world.qd_json("plan", text, "--packages", "second.toml", "--native") == edited
    assert "exists already" in world.qd("plan", text, *again, "--save", "team.toml").stderr


def test_bad_graphs_and_options_are_refused_by_name(world):
    a, b = Part("a", "A", ("b",)), Part("b", "B", ("a",))
    for options, message in (
        ({"parts": (a, b)}, "wait for each other: a -> b -> a"),
        ({"parts": (a,)}, "`b`, which is unknown"),
        ({"parts": (a, a)}, "`a` is used more than once"),
        ({"parts": tuple(Part(f"p{n}", "x") for n in range(201))}, "1 to 200 .* not 201"),
        ({"parts": (Part("a", "A", role="poet"),)}, "no role 'poet'. The roles are: architect"),
        ({"team": True, "race": ("sh", "sh")}, "--team cannot be used with --race"),
        ({"team": True, "in_place": True}, "--in-place cannot be used with --team"),
        ({"workflow": "build", "in_place": True}, "more than one package"),
        ({"workflow": "research", "land": True}, "every package only reads"),
        ({"race": ("sh",)}, "two or more agents"),
        ({"race": ("sh", "nobody")}, "no agent 'nobody'"),
        ({"race": ("sh", "sh"), "agent": "sh"}, "--race cannot be used with --agent"),
        ({"compare": True}, "--compare needs --race"),
    ):
        with pytest.raises(Refused, match=message):
            world.plan("Task", **options)


def test_a_race_is_won_by_passing_or_by_being_picked(world):
    world.configure(OTHER)
    race = ("$ touch by-sh", "--native", "--race")
    assert "with no checks, the first to finish wins" in world.qd("plan", *race, "sh,sh").stdout
    won = world.qd_json("run", *race, "other,sh", "--check", "test -f by-sh", "--yes", "--wait")
    assert (won["winner"], won["changed_files"]) == ("sh", ["by-sh"])
    both = world.qd_json("run", *race, "other,sh", "--compare", "--yes", "--wait", code=3)
    assert [package["status"] for package in both["packages"]] == ["succeeded"] * 2
    assert world.qd("continue", both["id"], "other").returncode == 0
    assert world.qd_json("wait", both["id"])["changed_files"] == ["by-other"]
