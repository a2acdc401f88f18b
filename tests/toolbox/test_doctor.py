import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from quarterdeck.agents.records import Records
from quarterdeck.daemon.doctor.machine import sandbox_cure
from quarterdeck.model.agent_status import Fact
from tests.toolbox.registry import BROKEN


def doctor(world, code=0):
    report = world.qd_json("doctor", code=code)
    assert report["ok"] is (code == 0)
    assert all(check["fix"] for check in report["checks"] if check["status"] != "ok")
    return {check["name"]: check for check in report["checks"]}


def files(world):
    return {path: path.is_file() and path.read_bytes() for path in world.root.rglob("*")}


def test_it_changes_nothing_and_starts_no_daemon(bare, put, bubblewrap):
    put("bin", script='#!/bin/sh\nmkdir "$HOME/.claude"; echo 1.2.3\n')
    for used in (False, True):
        before = files(bare)
        found = doctor(bare)
        assert files(bare) == before
        assert bare.qd("daemon", "status").returncode == 4
        assert {check["status"] for name, check in found.items() if name != "logout"} == {"ok"}
        assert "1.2.3" in found["agent claude"]["message"]
        assert ("Intact" in found["database"]["message"]) is used
        bare.run("$ echo > a")
        assert "Intact" in doctor(bare)["database"]["message"]
        bare.qd("daemon", "stop")


def test_each_fault_of_the_database_is_named(bare):
    bare.run("$ echo > a")
    bare.qd("daemon", "stop")
    path = Path(bare.home.state, "quarterdeck.db")
    good = path.read_bytes()
    for statement, words in [
        ("PRAGMA user_version = 99", "schema 99"),
        ("DROP TRIGGER add_to_daily_spend", "add_to_daily_spend"),
    ]:
        path.write_bytes(good)
        with closing(sqlite3.connect(path)) as database:
            database.execute(statement)
        assert words in doctor(bare, 1)["database"]["message"]
    for damaged in (b"Not a database" * 100, good[:4096] + b"\xff" * 4096 + good[8192:]):
        path.write_bytes(damaged)
        assert doctor(bare, 1)["database"]["status"] == "fault"
        assert path.read_bytes() == damaged


def test_logins_are_told_from_keys_and_past_attempts(bare, put):
    put("bin")
    assert "Not checked for claude" in doctor(bare)["logins"]["message"]
    bare.env["ANTHROPIC_API_KEY"] = "dummy"
    assert doctor(bare)["login claude"]["message"] == "ANTHROPIC_API_KEY is set"
    Path(bare.home.state).mkdir(parents=True)
    Records(bare.home).note("claude", access=Fact(False, "at its last attempt: HTTP 401"))
    found = doctor(bare)["login claude"]
    assert found["status"] == "warn" and "qd agents login claude" in found["fix"]


def test_faults_of_the_set_up(bare, put):
    put("bin", script="#!/bin/sh\necho git version 2.34.1\n", program="git")
    put("bin", script=BROKEN, program="bwrap")
    bare.configure('[agents.codex]\npath = "/no/such/codex"')
    (bare.project / "quarterdeck.toml").write_text("chekcs = []")
    found = doctor(bare, 1)
    assert "2.38" in found["git"]["fix"]
    assert "a library is missing" in found["sandbox"]["message"]
    assert "chekcs" in found["project"]["message"]
    assert "/no/such/codex" in found["agent codex"]["message"]
    bare.configure("concurrency = 0")
    assert "concurrency" in doctor(bare, 1)["settings"]["message"]


@pytest.mark.parametrize(
    ("kills", "spared", "warns"), [("true", "", True), ("true", "dev", False), ("false", "", False)]
)
def test_logout(bare, put, kills, spared, warns):
    said = f"b {kills}\nas 0\nas {int(bool(spared))} {spared}"
    put("bin", script=f"#!/bin/sh\necho '{said}'\n", program="busctl")
    put("bin", script="#!/bin/sh\necho dev\n", program="id")
    found = doctor(bare)["logout"]
    assert (found["status"] == "warn", "enable-linger" in found["fix"]) == (warns, warns)


def test_the_cure_for_a_sandbox_fits_its_cause(tmp_path, monkeypatch, bubblewrap):
    (tmp_path / "kernel").mkdir()
    (tmp_path / "kernel/apparmor_restrict_unprivileged_userns").write_text("1\n")
    assert "apparmor_parser" in sandbox_cure({}, tmp_path)
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    assert "apt install bubblewrap" in sandbox_cure({}, tmp_path)
