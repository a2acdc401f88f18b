"""Secrets stay out of all that is kept, and the operator's words still arrive."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.protocol import commands
from quarterdeck.protocol.message_commands import Send
from quarterdeck.system import scrub
from quarterdeck.system.scrub import MARK
from tests.inbox.desk import Desk, runs
from tests.support.real_agents import real_agent

KNOWN, COPIED = "walrus tusk 41", "Zq8uV3nB7kLm0Pw"
SHAPED = "ghp_" + "aB3dE6gH9" * 4
PEM = "-----BEGIN RSA PRIVATE KEY-----\n" + "aB3dE6gH9" * 7 + "\nQ==\n-----END RSA PRIVATE KEY-----"
TEXT = f'A {KNOWN}, {SHAPED} and https://me:Jx81kQz7@host/ or\n{PEM}\ntoken = "r4Nd0mV4lu" end'


@pytest.fixture(autouse=True)
def known(monkeypatch):
    monkeypatch.setattr(scrub, "_known", {})
    scrub.learn({"SHOP_TOKEN": KNOWN, "DB_PASSWORD": "postgres", "SSH_AUTH_SOCK": "/run/agent"})


def test_secrets_go_and_ordinary_text_stays():
    assert (
        scrub.scrub(TEXT).replace(MARK, "#")
        == 'A #, # and https://me:#@host/ or\n#\ntoken = "#" end'
    )
    assert scrub.scrub("cut at walrus tu…") == f"cut at {MARK}…"
    ordinary = "postgres at /run/agent; token = next_token(); task-1 is at 3f2a9c81d07b4e65aa01"
    assert scrub.scrub(ordinary) == ordinary


@given(st.lists(st.integers(1, 12), min_size=1))
def test_a_secret_split_across_deltas_shows_its_first_characters_at_most(sizes):
    stream, shown, rest = scrub.Stream(), "", TEXT
    while rest:
        for size in sizes:
            shown, rest = shown + stream.feed(rest[:size]), rest[size:]
    shown += stream.feed("", last=True)
    assert not any(
        part in shown for part in ("walr", "tusk", "aB3", "H9", "Jx8", "Qz7", "r4N", "4lu")
    )
    assert shown.startswith("A ") and shown.endswith('" end') and "@host/ or\n" in shown


def test_nothing_that_is_kept_or_sent_back_holds_a_secret(world):
    world.env["SHOP_TOKEN"] = KNOWN
    world.commit({"quarterdeck.toml": "copy = ['.env']", ".gitignore": ".env"})
    (world.project / ".env").write_text(f"export SIGNING='{COPIED}'\n")
    prompts = world.root / "prompts"
    agent = f"tee -a {prompts}; cat .env; date +%N > new"
    world.configure(f"[agents.teller]\nprotocol = 'command'\nargv = ['sh', '-c', '{agent}']")
    brief = f"Use {SHAPED} and {KNOWN}"
    task = world.run(brief, agent="teller", checks=("sh -c 'cat .env; false'",), rounds=1)
    assert brief in prompts.read_text()
    assert f"SIGNING='{MARK}'" in prompts.read_text() and COPIED not in prompts.read_text()
    seen = [world.qd(verb, task.id, "--json").stdout for verb in ("log", "report", "show")]
    world.close()
    kept = [file for file in Path(world.home.state).rglob("*") if "worktrees" not in file.parts]
    seen += [file.read_text(errors="replace") for file in kept if file.is_file()]
    assert MARK in seen[0] and MARK in seen[1]
    assert not [secret for secret in (KNOWN, COPIED, SHAPED) if secret in "".join(seen)]


def test_a_brief_that_lost_its_secret_in_a_restart_is_not_run_without_it(world):
    world.call(commands.SetPaused(True))
    task = world.submit(f"$ echo {SHAPED} > new")
    world.kill_daemon()
    world.call(commands.SetPaused(False))
    assert "never stored" in world.wait(task).message


def test_a_message_that_lost_its_secret_in_a_restart_is_not_delivered_without_it(world):
    world.call(commands.SetPaused(True))
    task = world.submit("$ touch first")
    world.call(Send(task.id, said := f"$ echo {SHAPED} | wc -c > new"))
    world.kill_daemon()
    world.call(commands.SetPaused(False))
    task = world.wait(task)
    assert "Message 1 held a secret" in task.message and task.messages[0].receipt == "withdrawn"
    task = world.wait(world.call(Send(task.id, said)))
    assert int(world.git("show", f"{task.branch}:new")) == len(SHAPED) + 1


def test_a_permission_shows_its_secret_while_it_waits_and_is_stored_without(world):
    desk = Desk(world)
    task = desk.submit(runs(f"deploy {SHAPED}"))
    item = desk.next_item()
    assert SHAPED in item.detail
    world.qd("deny", item.id, f"Never use {SHAPED}")
    world.wait(task)
    world.close()
    [database] = Path(world.home.state).glob("*.db")
    with closing(sqlite3.connect(database)) as connection:
        [(stored,)] = connection.execute("SELECT record FROM approvals")
        assert f"deploy {MARK}" in stored and SHAPED not in "".join(connection.iterdump())


def test_the_daemons_log_holds_no_secret(world):
    world.env["SHOP_TOKEN"] = KNOWN
    world.configure(f"notify.command = ['/missing/{KNOWN}/{SHAPED}']")
    world.run("$ touch new")
    world.close()
    assert f"/missing/{MARK}/{MARK}" in Path(world.home.daemon_log).read_text()


def test_ordinary_values_of_a_copied_env_file_are_not_taken_for_secrets():
    ordinary = {
        "AUTH_PROVIDER": "firebase",
        "JWT_SECRET_NAME": "shop-signing",
        "GOOGLE_APPLICATION_CREDENTIALS": "./service-account.json",
        "MODEL": "gpt-4o-mini-2024-07-18",
        "AWS_REGION": "ap-southeast-2",
        "REDIS": "cache1.internal:6379",
    }
    secret = {"SIGNING": COPIED, "HOOK_TOKEN_PATH": "hooks/T4kQ9zLm2Vx8Rb", "DB_PASS": "otter-den"}
    scrub.learn_env_file("".join(f"{n}={v}\n" for n, v in (ordinary | secret).items()))
    assert [scrub.scrub(value) for value in ordinary.values()] == list(ordinary.values())
    assert {scrub.scrub(value) for value in secret.values()} == {MARK}


def test_claude_codes_shell_commands_do_not_get_its_key(sandboxed):
    with real_agent("claude", sandboxed) as agent:
        agent.start_daemon()
        sandboxed.commit({"look.sh": "echo ${ANTHROPIC_API_KEY-none} > seen", ".env": "A=1"})
        task = sandboxed.run("@@run sh look.sh @@say Done", agent="claude", unattended=True)
    assert sandboxed.git("show", f"{task.branch}:seen") == "none"
