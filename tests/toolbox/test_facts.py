"""The four facts, the chosen copy, and what each attempt records of it."""

import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.agents.versions import newest, order, version_in
from quarterdeck.model.agent_status import FACTS
from quarterdeck.model.errors import Refused
from quarterdeck.protocol.agent_commands import WatchAgents
from tests.toolbox.registry import BROKEN

ACP = """\
#!/usr/bin/env python3
import json, os, sys
def say(**message): print(json.dumps(message), flush=True)
with open(os.path.expanduser("~/calls"), "a") as calls: print(*sys.argv[1:], file=calls)
if "--version" in sys.argv: sys.exit(print("grok 1.0.41 (abc)"))
print("A banner that is not JSON", flush=True)
for asked in map(json.loads, sys.stdin):
    if asked["method"] == "initialize":
        say(id=asked["id"], result={"protocolVersion": 1})
    elif not os.path.exists(os.path.expanduser("~/logged-in")):
        say(id=asked["id"], error={"code": -32000, "message": "Authentication required"})
    else:
        grouped = [{"group": "g", "options": [{"value": "big", "name": "Big"}]}]
        say(id=asked["id"], result={
            "configOptions": [{"category": "model", "options": grouped}],
            "modes": {"availableModes": [{"id": "plan", "name": "Plan"}]}})
        say(method="session/update", params={"update": {
            "sessionUpdate": "available_commands_update", "availableCommands": [{"name": "init"}]}})
"""


def facts(world, *arguments):
    return {a["id"]: [a[f] for f in FACTS] for a in world.qd_json("agents", *arguments)}


def test_each_fact_stands_alone(bare, put):
    put("bin")
    put("bin", script=BROKEN, program="codex")
    put("bin", program="zcode")
    api = 'protocol = "api"\nbase_url = "http://127.0.0.1:9"\nmodel = "m"\nkey_variable = "MY_KEY"'
    bare.configure(f"[agents.chat]\n{api}")
    found = facts(bare)
    assert found["claude"] == [True, True, False, None]
    assert found["codex"] == [True, False, None, None]
    assert found["zcode"] == [True, True, None, None]
    assert found["gemini"] == [False, None, None, None]
    assert found["chat"] == [True, True, False, None]
    assert found["sh"] == [True, None, None, None]
    bare.env |= {"MY_KEY": "x", "ANTHROPIC_API_KEY": "x"}
    found = facts(bare)
    assert found["chat"] == found["claude"] == [True, True, True, None]
    assert "a library is missing" in bare.qd("agents", "show", "codex").stdout


def test_probes_are_remembered_and_offers_are_asked_for(bare, put):
    put("bin", script=ACP, program="grok")
    assert facts(bare)["grok"] == [True, True, False, None]
    assert "Authentication required" in bare.qd_json("agents", "offers", "grok", code=1)["message"]
    (bare.user_home / "logged-in").touch()
    assert facts(bare, "--refresh")["grok"] == [True, True, True, None]
    calls = (bare.user_home / "calls").read_text()
    assert bare.qd_json("agents", "show", "grok")["version"] == "1.0.41"
    assert (bare.user_home / "calls").read_text() == calls
    assert bare.qd_json("agents", "offers", "grok") == {
        "models": [{"id": "big", "about": "Big"}],
        "modes": [{"id": "plan", "about": "Plan"}],
        "commands": [{"id": "init", "about": ""}],
    }


def test_a_probe_that_hangs_holds_up_no_task(bare, put):
    put("bin", script="#!/usr/bin/env python3\nimport signal; signal.pause()\n")
    watch = bare.client.stream(WatchAgents())
    assert next(watch)[0].probing
    assert bare.plan("Go", agent="claude").packages[0].route.agent == "claude"
    assert bare.run("$ echo > a").status == "succeeded"
    watch.close()


def test_the_chosen_copy_is_the_only_one_and_a_change_is_pointed_out(bare, put):
    def attempt():
        task = bare.run("Go\n$ echo > a", agent="claude")
        return bare.qd_json("report", task.id)["attempts"][0]

    first = put("first", "1.0.0")
    digest = hashlib.sha256(first.read_bytes()).hexdigest()
    program = {"path": str(first), "version": "1.0.0", "sha256": digest}
    assert attempt()["program"] == program
    second = put("second", "2.0.0")
    bare.qd("daemon", "stop")
    again = attempt()
    assert (again["program"], again["earlier_program"]) == (program, None)

    first.unlink()
    with pytest.raises(Refused, match=f"no other is taken: {first}"):
        bare.plan("Go", agent="claude")
    assert bare.qd_json("agents", "show", "claude")["others"] == [str(second)]
    assert "is not a file" in bare.qd_json("agents", "use", "claude", first, code=2)["message"]
    assert bare.qd_json("agents", "use", "claude")["path"] == str(second)
    changed = attempt()
    assert (changed["program"]["version"], changed["earlier_program"]) == ("2.0.0", program)
    for command in ("log", "report"):
        assert "program has changed" in bare.qd(command, 3).stdout
    assert attempt()["earlier_program"] is None


def test_login_runs_the_agents_own(bare, put):
    put("bin")
    done = bare.qd("agents", "login", "claude", "--json")
    assert "Open this address" in done.stderr
    assert (done.returncode, json.loads(done.stdout)["logged_in"]) == (1, False)


@pytest.mark.parametrize(
    ("said", "version"),
    [
        ("2.1.358 (Claude Code)", "2.1.358"),
        ("GitHub Copilot CLI 1.0.102.", "1.0.102"),
        ("0.2.1-rc.2\n", "0.2.1-rc.2"),
        ("no number", None),
    ],
)
def test_a_version_is_found_in_what_a_program_prints(said, version):
    assert version_in(said) == version


@given(st.permutations(range(7)))
def test_versions_sort_by_number_and_stage(shuffled):
    ordered = [
        "0.9",
        "0.10.0-alpha",
        "0.10.0-rc.2",
        "0.10.0rc10",
        "0.10",
        "0.10.post1",
        "1.0.0-rc.1",
    ]
    versions = [ordered[at] for at in shuffled]
    assert sorted(versions, key=order) == ordered
    assert newest(versions) == "0.10.post1"
