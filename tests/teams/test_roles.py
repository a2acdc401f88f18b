"""Roles and workflows: ours, the user's and the project's."""

import json
from pathlib import Path

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Part
from quarterdeck.protocol import commands
from quarterdeck.protocol.team_commands import GetChoices
from tests.support.needs import need
from tests.support.real_agents import real_agents


def agent(name, script):
    return f'[agents.{name}]\nprotocol = "command"\nargv = {json.dumps(["sh", "-c", script])}\n'


def users(world, name, text):
    path = Path(world.home.root, name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def as_role(world, role, **options):
    return world.plan("Task", parts=(Part("one", "Do it", role=role),), **options).packages[0]


def test_ours_are_listed(world):
    assert {role["name"]: role["mode"] for role in world.qd_json("roles")} == {
        "architect": "read",
        "implementer": "edit",
        "researcher": "read",
        "reviewer": "review",
        "tester": "edit",
    }
    listed = [workflow["name"] for workflow in world.qd_json("workflows")]
    assert {"build", "plan", "research", "review", "test"} <= set(listed)


def test_the_projects_role_overrides_the_users_which_overrides_ours(world):
    world.configure(agent("other", "true"))
    users(world, "roles/reviewer.md", '+++\nprefer = ["missing", "other"]\n+++\nBe kind.')
    package = as_role(world, "reviewer")
    assert (package.instructions, package.route.agent) == ("Be kind.", "other")
    world.commit({".quarterdeck/roles/reviewer.md": "Be strict."})
    package = as_role(world, "reviewer")
    assert (package.instructions, package.route.agent) == ("Be strict.", "other")
    assert package.read_only and package.reviews
    assert as_role(world, "reviewer", agent="sh").route.agent == "sh"


def test_no_override_widens_permissions_and_a_bad_file_stops_only_its_users(world):
    users(world, "roles/tester.md", '+++\nmode = "read"\n+++\n')
    (world.root / "private").write_text("private words")
    world.commit(
        {
            ".quarterdeck/roles/reviewer.md": '+++\nmode = "edit"\n+++\n',
            ".quarterdeck/roles/tester.md": '+++\nmode = "edit"\n+++\n',
            ".quarterdeck/roles/free.md": "+++\nunattended = true\n+++\n",
            ".quarterdeck/roles/yaml.md": "---\nmode: read\n---\n",
            ".quarterdeck/workflows/sly.toml": '[[packages]]\nid="a"\nbrief="a"\nchecks=["ls"]',
        }
    )
    (world.project / ".quarterdeck/roles/link.md").symlink_to(world.root / "private")
    for role, message in (
        ("reviewer", "no override can let it edit"),
        ("tester", "no override can let it edit"),
        ("free", "no key `unattended`"),
        ("yaml", "must be TOML"),
        ("link", "links out of the project"),
        ("../roles/free", "There is no role"),
    ):
        with pytest.raises(Refused, match=message):
            as_role(world, role)
    with pytest.raises(Refused, match=r"declares its checks in quarterdeck\.toml"):
        world.plan("Task", workflow="sly")
    assert not as_role(world, "implementer").read_only
    assert world.qd("roles").stderr.count("Cannot use") == 6


def test_only_agents_that_are_ready_are_offered(world):
    api = '[agents.api]\nprotocol = "api"\nbase_url = "http://127.0.0.1:1"\nmodel = "m"\n'
    world.configure(f'{api}[agents.gone]\nprotocol = "command"\nargv = ["no-such-program"]\n')
    for offered in world.call(GetChoices(str(world.project))).agents.values():
        assert "sh" in offered and not {"api", "gone", "handoff"} & set(offered)


def test_a_role_passes_over_an_agent_that_is_logged_out(world):
    need("claude")
    users(world, "roles/tester.md", '+++\nprefer = ["claude", "sh"]\n+++\n')
    assert as_role(world, "tester").route.agent == "sh"
    world.env["ANTHROPIC_API_KEY"] = "dummy-key"
    assert as_role(world, "tester").route.agent == "claude"


def test_a_role_passes_over_a_codex_that_is_logged_out(world):
    users(world, "roles/tester.md", '+++\nprefer = ["codex", "claude"]\n+++\n')
    with real_agents(["codex", "claude"], world) as (codex, _):
        (codex.state / "config.toml").write_text("features.plugins = false\n")
        codex.start_daemon()
        assert as_role(world, "tester").route.agent == "claude"


def test_the_default_workflow_is_the_projects_else_the_users(world):
    def roles(**options):
        return [package.role for package in world.plan("Task", **options).packages]

    users(world, "workflows/mine.toml", '[[packages]]\nid="a"\nrole="tester"\nbrief="Try: {task}"')
    world.configure('default_workflow = "mine"')
    assert world.plan("Task").packages[0].brief == "Try: Task"
    world.commit({"quarterdeck.toml": 'default_workflow = "build"'})
    assert roles() == ["architect", "implementer", "reviewer"]
    assert roles(workflow="none") == roles(read_only=True) == roles(team=True) == [""]
    with pytest.raises(Refused, match="no workflow 'nope'"):
        roles(workflow="nope")


def test_build_designs_implements_and_reviews(world):
    script = """told=$(cat); case "$told" in
        "You are the architect"*) echo Call it planned.txt;;
        "You are the implementer"*"Call it planned.txt"*) touch planned.txt;;
        "You are the reviewer"*) test -f planned.txt && echo VERDICT: approve;;
    esac"""
    world.configure(agent("all", script))
    task = world.run("Make a file", workflow="build", agent="all")
    assert (task.status, task.changed_files) == ("succeeded", ("planned.txt",))


def test_a_branch_review_is_given_that_branchs_files_and_changes(sandboxed):
    world = sandboxed
    world.configure(agent("echo", "cat; echo; echo FILE $(cat new.py)"))
    world.git("switch", "-qc", "feature/x")
    world.commit({"new.py": "answer = 42\n", ".env": "PLACE=hidden-words\n"}, "Add the answer")
    assert world.plan("Look", workflow="review").request.branch == "feature/x"
    world.git("switch", "-q", "main")
    world.commit({"later.py": "on_main = 1\n"})
    task = world.run("Review feature/x.", workflow="review", agent="echo")
    assert (task.status, task.read_only, task.branch) == ("succeeded", True, None)
    assert all(s in task.answer for s in ("+answer = 42", "- Add the answer", "FILE answer = 42"))
    assert "on_main" not in task.answer and "hidden-words" not in task.answer

    shown = world.plan("Look", workflow="review", branch="feature/x")
    world.git("branch", "-f", "feature/x", "main")
    with pytest.raises(Refused, match="no commit that is not on main"):
        world.call(commands.Submit(shown))
    for options, message in (
        ({"workflow": "review", "branch": "--all"}, "no branch --all"),
        ({"workflow": "review"}, "no other branch to compare main with"),
        ({"branch": "feature/x"}, "only to a task that reads"),
    ):
        with pytest.raises(Refused, match=message):
            world.plan("Look", **options)
