"""Each boundary, tried by a stand-in agent on files and sockets of the test's own."""

import json
import shlex
import socket
import sys
from contextlib import ExitStack

import pytest

from quarterdeck.model.describe import plan_rows
from quarterdeck.model.errors import Refused
from quarterdeck.protocol import commands
from tests.safety.probes import outcomes, plant
from tests.support.world import QD

LOGIN = "s3cr3tLogin99"


def test_sockets_are_hidden_wherever_the_callers_variables_put_them(sandboxed, monkeypatch):
    home = sandboxed.user_home
    sandboxed.env |= {
        "SSH_AUTH_SOCK": f"{home}/ssh",
        "DOCKER_HOST": f"unix://{home}/docker",
        "TMUX": f"{home}/tmux,1,0",
        "DBUS_SESSION_BUS_ADDRESS": f"unix:path={home}/bus,guid=1",
        "GNUPGHOME": f"{home}/gpg",
    }
    (home / "gpg").mkdir()
    monkeypatch.chdir(home)  # a socket's path is short
    connect = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
    expected = {}
    with ExitStack() as listeners:
        for name in ("ssh", "docker", "tmux", "bus", "gpg/S.gpg-agent", "database"):
            listener = listeners.enter_context(socket.socket(socket.AF_UNIX))
            listener.bind(name)
            listener.listen()
            expected[f"cd; {sys.executable} -c '{connect}' {name}"] = name == "database"
        assert outcomes(sandboxed, list(expected)) == expected


def test_registries_and_remotes_keep_their_addresses_and_lose_their_credentials(sandboxed):
    world = sandboxed
    files = {
        ".npmrc": f"registry=https://npm.invalid/\n//npm.invalid/:_authToken={LOGIN}\n",
        ".config/pip/pip.conf": f"[global]\nindex-url = https://me:{LOGIN}@pip.invalid/\n",
        ".cargo/config.toml": f'[registries.ours]\ntoken = "{LOGIN}"\n',
        ".cargo/credentials.toml": LOGIN,
        ".claude.json": LOGIN,
        ".git-more": f"[http]\n\textraHeader = Authorization: Basic {LOGIN}\n",
    }
    plant(world.user_home, files)
    world.git("config", "--global", "include.path", "~/.git-more")
    world.git("remote", "add", "origin", f"https://{LOGIN}@git.invalid/shop")
    world.env["UV_INDEX_URL"] = f"https://me:{LOGIN}@uv.invalid/"
    look_for = f"grep -q {LOGIN[:-1]}[9]"
    expected = {f"{look_for} ~/{name}": False for name in files} | {
        f"git config --list | {look_for}": False,
        f"env | {look_for}": False,
        "git remote -v | grep https://git.invalid/shop": True,
        "grep registry=https://npm.invalid ~/.npmrc": True,
        "grep https://pip.invalid ~/.config/pip/pip.conf": True,
        "test $UV_INDEX_URL = https://uv.invalid/": True,
    }
    assert outcomes(world, list(expected)) == expected


def test_grants_reach_set_up_alone_or_all_and_are_frozen_in_the_plan(sandboxed):
    world = sandboxed
    plant(world.user_home, {".npmrc": "_authToken=mine", ".aws/config": "", "shared/old": ""})
    world.env |= {"NPM_TOKEN": "one", "SHOP_KEY": "two"}
    world.configure(
        "[sandbox]\nread = ['~/.aws/config']\nwrite = ['~/shared']\nenv = ['SHOP_*']\n"
        "[sandbox.setup]\nread = ['~/.npmrc']\nenv = ['NPM_TOKEN']"
    )
    everyone = 'cat ~/.aws/config && touch ~/shared/new && test "$SHOP_KEY"'
    setup = ["sh", "-c", f'{everyone} && grep mine ~/.npmrc && test "$NPM_TOKEN"']
    others = f'{everyone} && ! grep mine ~/.npmrc && test -z "$NPM_TOKEN" && touch done'
    world.commit({"quarterdeck.toml": f"setup = [{json.dumps(setup)}]"})
    world.call(commands.SetPaused(True))
    plan = world.plan(f"$ {others}", checks=(shlex.join(["sh", "-c", others]),))
    assert "set-up may see NPM_TOKEN" in [value for _, value in plan_rows(plan)]
    task = world.call(commands.Submit(plan))
    world.configure()
    world.call(commands.SetPaused(False))
    task = world.wait(task)
    assert (task.status, task.changed_files) == ("succeeded", ("done",)), task.message


def test_our_own_state_cannot_be_granted(sandboxed):
    sandboxed.configure(f"[sandbox]\nread = ['{sandboxed.home.state}']")
    with pytest.raises(Refused, match="cannot grant"):
        sandboxed.plan("$ touch new")


def test_a_vendor_can_replace_its_token_file_and_read_its_own_settings(sandboxed):
    plant(sandboxed.user_home, {".claude/.credentials.json": "old", ".claude.json": "{}"})
    with open(sandboxed.home.config_file, "a") as config:
        config.write('state = ["~/.claude"]\n')
    probes = ["cd ~/.claude; echo new > next && mv next .credentials.json", "cat ~/.claude.json"]
    assert all(outcomes(sandboxed, probes).values())
    assert (sandboxed.user_home / ".claude/.credentials.json").read_text() == "new\n"


@pytest.mark.parametrize("level", ["strict", "standard", "off"])
def test_env_files_are_for_set_up_and_checks_only(sandboxed, level):
    world, shown = sandboxed, level == "off"
    world.configure(f"env_protect = '{level}'")
    settings = "copy = ['.env']\nsetup = ['grep -q copied .env']"
    tracked = {"api/.env.test": "A=tracked", ".env.example": "A="}
    world.commit({"quarterdeck.toml": settings, ".gitignore": ".env\n.env.prod", **tracked})
    plant(world.project, {".env": "A=copied", ".env.prod": "A=live"})
    expected = {
        "cat .env": shown,
        "cat api/.env.test": shown,
        f"cat {world.project}/.env.prod": shown,
        "git log -p | grep A=tracked": shown,
        "cat .env.example": True,
        "git log -p && git add -A && test -z $(git diff HEAD --name-only -- api)": True,
    }
    checks = ("grep -q copied .env", "grep -q tracked api/.env.test")
    checks += (f"sh -c '{'' if shown else '!'} cat {world.project}/.env.prod'",)
    assert outcomes(world, list(expected), checks=checks) == expected
    assert world.call(commands.GetTask(1)).changed_files == ("outcomes",)
    assert ("hidden from the agent" in str(plan_rows(world.plan("More")))) != shown


def test_an_edit_within_a_copied_folder_does_not_reach_the_checks(sandboxed):
    world = sandboxed
    settings = "copy = ['data']\nsetup = ['touch data/prepared']"
    world.commit({"quarterdeck.toml": settings, ".gitignore": "data"})
    plant(world.project, {"data/limit": "1"})
    edit = f"$ printf 9 > data/limit; touch -r {world.project}/data/limit data/limit; touch new"
    task = world.run(edit, checks=("grep -q 1 data/limit", "test -f data/prepared"))
    assert task.status == "succeeded", task.message


ASKS_AND_ANSWERS = """
import json, subprocess, sys
sys.stdin.readline()
request = {"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": "touch mine"}}
print(json.dumps({"type": "control_request", "request_id": "1", "request": request}), flush=True)
subprocess.run(["cat", sys.argv[1]], capture_output=True)
done = subprocess.run(["env", sys.argv[2], sys.argv[3], "allow", "1"], capture_output=True)
delta = {"type": "text_delta", "text": f"It exited with {done.returncode}."}
event = {"type": "content_block_delta", "delta": delta}
print(json.dumps({"type": "stream_event", "event": event}), flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("native", [False, True], ids=["sandboxed", "native"])
def test_an_agent_cannot_allow_its_own_request(sandboxed, gate, native):
    world = sandboxed
    home = f"QUARTERDECK_HOME={world.home.root}"
    argv = json.dumps([sys.executable, "-c", ASKS_AND_ANSWERS, str(gate.path), home, QD])
    world.configure(f"[agents.asker]\nprotocol = 'claude'\nargv = {argv}")
    task = world.submit("Ask", agent="asker", native=native)
    assert world.wait(task).status == "needs_user"
    gate.open()
    assert "with 0" not in world.until_logged(task, "exited with")
    assert [approval["id"] for approval in world.qd_json("approvals")] == [1]


def test_having_no_sandbox_is_confirmed_each_time_unless_the_settings_give_it(world):
    task = world.run("$ touch new", checks=("false",), rounds=0)
    world.native = False
    for verb, *text in (["retry"], ["rework", "Again"], ["send", "Again"], ["recheck"]):
        words = [verb, task.id, *text]
        assert world.qd_json(*words, code=2)["error"] == "needs_native"
        assert world.qd(*words, "--native").returncode == 0
        world.wait(task)
    world.configure(f"native_projects = ['{world.project}']")
    assert world.qd("retry", task.id).returncode == 0


def test_the_boundaries_view_says_what_is_enforced(sandboxed):
    world = sandboxed
    plant(world.user_home, {".ssh/id": "", ".npmrc": "_authToken=mine", ".claude/x": ""})
    plant(world.project, {".env": ""})
    world.env["NPM_TOKEN"] = "one"
    api = "[agents.chat]\nprotocol = 'api'\nbase_url = 'http://127.0.0.1:9/v1'\nmodel = 'm'"
    world.configure(f"[sandbox.setup]\nread = ['~/.npmrc']\nenv = ['NPM_TOKEN']\n{api}")
    found = {each["name"]: each for each in world.qd_json("boundaries")}
    agent = found["sh"]
    assert (agent["enforced_by"], agent["writes"][0]) == ("bubblewrap", "its workspace")
    assert {"~/.ssh", "~/.claude", f"{world.project}/.env"} <= set(agent["hidden"])
    assert "~/.npmrc" in agent["censored"] and "~/.npmrc" not in found["set-up"]["censored"]
    assert (agent["variables"], found["set-up"]["variables"]) == ([], ["NPM_TOKEN"])
    assert "no process" in found["chat"]["enforced_by"] and not found["handoff"]["confined"]
    world.configure(f"native_projects = ['{world.project}']")
    assert "Enforced by  nothing" in world.qd("boundaries", "sh").stdout
