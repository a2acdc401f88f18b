"""Settings as the daemon and the command line use them."""

from pathlib import Path

import pytest

from quarterdeck.config.keeper import Keeper
from quarterdeck.config.reference import template
from quarterdeck.model.errors import Refused
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.protocol.commands import Land, Role, Submit, Verify
from quarterdeck.protocol.settings_commands import ChangeSetting, GetSettings, TrustCommands

CHECK = '[[checks]]\ncmd = "cat README.md"\n'


def sources(world):
    listed = world.qd_json("config")["settings"]
    return {each["key"]: (each["value"], each["source"]) for each in listed}


def refusal(call, *arguments, **options):
    with pytest.raises(Refused) as refused:
        call(*arguments, **options)
    return refused.value


def test_the_template_is_written_on_the_first_start_and_over_nothing(world):
    (file := Path(world.home.config_file)).unlink()
    assert sources(world)["rounds"] == (2, "default")
    assert file.read_text() == template()
    file.write_text("")
    world.client.shut_down()
    world.qd_json("config")
    assert file.read_text() == ""


def test_global_then_project_then_the_command_line(world):
    own = f'[projects."{world.project}"]\nrounds = 4\nidle_timeout = 40'
    world.configure(f"rounds = 3\ntask_timeout = 30\nconcurency = 2\n{own}")
    world.commit({"quarterdeck.toml": 'rounds = 5\nagents.sh.argv = ["false"]\n'})
    plan = world.plan("Tidy")
    assert (plan.rounds, plan.timeout, plan.idle_timeout) == (5, 30, 40)
    assert plan.packages[0].route.executable.endswith("sh")
    assert world.plan("Tidy", rounds=0).rounds == 0
    found = sources(world)
    assert [found[key] for key in ("rounds", "idle_timeout", "task_timeout", "concurrency")] == [
        (5, "project"),
        (40, "global, for this project"),
        (30, "global"),
        (4, "default"),
    ]
    for said in (" ".join(plan.notes), world.qd("config").stderr, world.qd("doctor").stdout):
        assert "concurency" in said and "`agents`" in said


def test_changes_apply_at_once_and_a_queued_task_keeps_what_was_confirmed(world):
    world.qd("pause")
    task = world.submit("$ touch x")
    assert world.qd_json("config", "set", "rounds", 7)["source"] == "global"
    assert world.qd_json("config", "set", "--project", "rounds", 8)["source"] == "project"
    assert world.plan("Tidy").rounds == 8
    assert world.qd_json("config", "unset", "rounds", "--project", world.project)["value"] == 7
    assert world.qd("config", "get", "rounds").stdout == "7\n"
    assert world.qd_json("config", "set", "rounds", -1, code=2)["error"] == "bad_setting"
    assert world.qd_json("report", task.id)["plan"]["rounds"] == 2


def test_new_work_waits_while_a_check_or_a_rule_could_be_lost(world):
    failed = world.run("$ false")
    world.commit({"quarterdeck.toml": CHECK.replace("checks", "check")})
    assert "the nearest is `checks`" in refusal(world.plan, "Tidy").message
    assert world.qd_json("config", code=1)["problems"][0]["critical"]
    world.commit({"quarterdeck.toml": CHECK})
    world.configure("rules.deny.comands = []")
    assert "the nearest is `commands`" in refusal(world.plan, "Tidy").message
    assert world.qd_json("retry", failed.id, code=2)["error"] == "bad_settings"
    world.qd_json("config", "unset", "rules.deny.comands")
    assert world.run("$ touch x").checked


def test_the_last_good_rules_outlast_a_broken_file_and_a_restart(tmp_path):
    (file := tmp_path / "config.toml").write_text('rounds = 1\nrules.deny.commands = ["rm *"]')
    Keeper(str(file), str(tmp_path)).reading()
    for text, rounds in (("[oops", 1), ("rounds = 5\nrules.deyn.commands = []", 5)):
        file.write_text(text)
        keeper = Keeper(str(file), str(tmp_path))
        settings = keeper.in_force(keeper.reading())
        assert (settings.rules.deny.commands, settings.rounds) == (("rm *",), rounds)


def test_a_new_project_file_never_hides_an_acceptance_file(world):
    world.commit({".tianshu-mcp/acceptance.json": '{"checks": [{"cmd": "cat README.md"}]}'})
    assert "qd init" in world.qd_json("config", "set", "rounds", 1, "--project", code=2)["message"]
    world.qd_json("init")
    assert world.qd_json("verify", "--native", code=2)["error"] == "untrusted"


def test_commands_are_trusted_by_confirming_and_again_when_they_change(world):
    world.commit({"quarterdeck.toml": CHECK})
    assert "(checks) are new" in world.plan("Tidy").notes[0]
    assert "--yes" in world.qd_json("verify", "--native", code=2)["message"]
    world.run("$ touch x")
    world.commit({"quarterdeck.toml": f"# the same commands\nrounds = 1\n{CHECK}"})
    assert world.plan("Tidy").notes == ()
    world.commit({"quarterdeck.toml": f'setup = ["true"]\n{CHECK}optional = true\n{CHECK}'})
    assert "(set-up and checks) have CHANGED" in world.plan("Tidy").notes[0]
    done = world.qd("verify", "--native", "--yes")
    assert done.returncode == 0 and "Set-up  true" in done.stderr
    world.qd_json("config", "set", "checks.1.cmd", "ls", "--project")
    world.client.shut_down()
    assert world.qd_json("config")["commands"]["standing"] == "trusted"


def test_only_what_was_shown_is_trusted(world):
    world.commit({"quarterdeck.toml": f'setup = ["true"]\n{CHECK}'})
    world.run("$ echo answer", read_only=True)
    world.run("$ touch x", checks=("true",), replace_checks=True)
    assert "(checks) are new" in world.plan("Tidy").notes[0]
    shown = world.call(GetSettings(project := str(world.project))).commands
    world.commit({"quarterdeck.toml": CHECK.replace("cat", "wc")})
    assert refusal(world.call, TrustCommands(project, shown.declared)).code == "commands_changed"


def test_an_orchestrator_can_neither_trust_nor_change_anything(world):
    world.configure(f'native_projects = ["{world.project}"]')
    world.commit({"quarterdeck.toml": CHECK})
    call, project = (
        BlockingClient(world.home, Role.ORCHESTRATOR, world.env).call,
        str(world.project),
    )
    plan = world.plan("$ touch x", native=False)
    assert call(Submit(plan)).unconfirmed == ("trust the project's commands",)
    assert refusal(call, Verify(project)).code == "untrusted"
    for command in (
        TrustCommands(project, plan.declared),
        ChangeSetting(project, "global", "", ""),
    ):
        assert refusal(call, command).code == "forbidden"
    assert "cat README.md" in world.qd("config", "trust").stdout
    assert world.wait(call(Submit(plan))).checked


def test_a_follow_up_does_not_run_commands_that_its_task_landed(world):
    task = world.run("""$ echo 'setup = ["true"]' > quarterdeck.toml""")
    assert world.call(Land(task.id)).landed
    assert "qd config trust" in world.qd_json("send", task.id, "$ touch y", code=2)["message"]
    world.qd_json("config", "trust")
    assert world.qd_json("send", task.id, "$ touch y")
    assert len(world.qd_json("list")) == 2


def test_a_mistake_in_one_projects_table_holds_up_only_that_project(world):
    failed = world.run("$ false")
    for mistake in ('chekcs = [{cmd = "true"}]', 'checks = [{cmd = "a && b"}]'):
        world.configure(f'[projects."{world.project}"]\n{mistake}')
        assert refusal(world.plan, "Tidy").code == "bad_settings"
        assert world.qd("config").returncode == 1
        world.configure(f'[projects."{world.root}/other"]\n{mistake}')
        assert world.plan("Tidy") and world.qd("config").returncode == 0
    assert world.qd_json("retry", failed.id)
    for meant_for_all in ('rules.deny.commands = ["rm"]', "budgt.daily_usd = 1", "daily_usd = 1"):
        world.configure(f'[projects."{world.root}/other"]\n{meant_for_all}')
        assert refusal(world.plan, "Tidy").code == "bad_settings"


def test_what_planning_would_refuse_cannot_be_set(world):
    for key, value, cause in (
        ("checks.1.cmd", "a && b", "without a shell"),
        ("setup", '["a | b"]', "without a shell"),
        ("copy", '["../x"]', "within the project"),
    ):
        with pytest.raises(Refused, match=cause):
            world.call(ChangeSetting(str(world.project), "project", key, value))
    assert not (world.project / "quarterdeck.toml").exists()
