"""Sound input, spoilt at random: each parser reads it or refuses it, and nothing else."""

import json
import random
import socket
from contextlib import closing, suppress
from pathlib import Path

import msgspec
import pytest

from quarterdeck.agents.api_dialects import DIALECTS
from quarterdeck.agents.fields import Fields
from quarterdeck.checks import output
from quarterdeck.checks.acceptance import ACCEPTANCE_FILE, read_acceptance
from quarterdeck.config import load
from quarterdeck.config.settings import ProjectSettings, Settings
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Request
from quarterdeck.model.schedule import When
from quarterdeck.model.task import CheckResult
from quarterdeck.protocol import commands, wire
from quarterdeck.protocol.approval_commands import ReadAudit
from quarterdeck.protocol.connect import connect
from quarterdeck.protocol.cost_commands import GetCostReport
from quarterdeck.protocol.message_commands import SearchLog
from quarterdeck.protocol.route_commands import Rate
from quarterdeck.protocol.schedule_commands import ExplainWhen, PlanFile
from quarterdeck.routing import outcomes

SCRAPS = (
    *(b"\0", b"\xff", b"\xef\xbb\xbf", b"\r", b"\n", b"\x1b[31m", "²海\u2028".encode(), b"\\ud800"),
    *(b"\\u0000", b'"', b"'", b"[", b"]", b"{", b"}", b"=", b",", b".", b"-", b"~", b"../"),
    *(b"nan", b"inf", b"1e999", b"9" * 5000, b"[" * 2000),
)
VALUES = (None, True, -1, 0, 2**63 - 1, -(2**63), 2**64 - 1, 1e308, float("nan"), "", "\0", [], {})
SETTINGS = b"""concurrency = 4
timezone = "Europe/Paris"
off_peak = "22:00-06:00"
[budget]
daily_usd = 20.5
[rules.deny]
commands = ["git push *"]
[terminal]
escape_key = "ctrl+]"
[agents.own]
protocol = "command"
argv = ["own", "--batch"]
[routes.cheap]
agent = "own"
task_usd = 0.2
"""
PROJECT = b"""setup = ["make 'all of it'"]
copy = [".env"]
[[checks]]
cmd = ["pytest", "-q"]
timeout = 600
"""
PACKAGES = b"""[[packages]]
id = "schema"
brief = "Add the table"
files = ["src/a.py"]
checks = ["true", { cmd = "false", timeout = 5 }]
[[packages]]
id = "api"
brief = "Serve it"
role = "tester"
checklist = ["one"]
after = ["schema"]
"""
TASKS = b"""[[task]]
text = "One"
rounds = 1
priority = 2
budget = 1.5
[[task]]
text = "Two"
checks = ["true"]
timeout = 60
"""
ACCEPTANCE = b'{checks: [{name: "t", cmd: "a b", timeoutMs: 9000}], verifyConcurrency: 2} // c'
EVENTS = (
    {"model": "m", "usage": {"prompt_tokens": 5, "prompt_tokens_details": {"cached_tokens": 1}}},
    {"choices": [{"finish_reason": "stop", "delta": {"content": "a"}}]},
    {"message": {"model": "m", "usage": {"input_tokens": 5, "output_tokens": 1}}},
    {"delta": {"text": "a", "stop_reason": "end_turn"}, "usage": {"output_tokens": 2}},
)


def spoilt(sound, times):
    dice = random.Random(sound)
    for _ in range(times):
        data = bytearray(sound)
        for _ in range(dice.choice((1, 1, 2, 4))):
            at, other = (dice.randrange(len(data) + 1) for _ in range(2))
            new = dice.choice((*[dice.choice(SCRAPS)] * 3, b"", data[other : other + 20]))
            data[at : at + dice.choice((0, 0, 1, 8))] = new
        yield bytes(data)


def with_each_value_changed(document):
    yield from VALUES
    if isinstance(document, dict):
        for key, inner in document.items():
            yield from (document | {key: other} for other in with_each_value_changed(inner))
    elif isinstance(document, list | tuple) and document:
        yield from ([other, *document[1:]] for other in with_each_value_changed(document[0]))


@pytest.mark.parametrize("schema", [Settings, ProjectSettings])
def test_settings(tmp_path, schema):
    sound, verdicts = SETTINGS if schema is Settings else PROJECT, []
    for data in (sound, *spoilt(sound, 300)):
        (tmp_path / "file").write_bytes(data)
        problems = load.read(tmp_path / "file", schema).problems
        verdicts.append(wire.encode(problems) == wire.encode(()))  # they can be sent, too
    assert verdicts[0] and 1 < sum(verdicts) < len(verdicts)


def test_acceptance_files_and_recorded_outcomes(tmp_path):
    def acceptance(data):
        file.write_bytes(data)
        return read_acceptance(str(tmp_path))

    (file := tmp_path / ACCEPTANCE_FILE).parent.mkdir(exist_ok=True)
    rows = (f"t{task},m{model},{task % 2},0.5" for task in range(3) for model in range(2))
    table = "\n".join(("task,model,solved,cost_usd", *rows)).encode()
    for sound, read in ((ACCEPTANCE, acceptance), (table, lambda d: outcomes.parse(d, "file"))):
        assert read(sound)
        for data in spoilt(sound, 60):
            with suppress(Refused):
                read(data)


def test_the_output_of_checks():
    for file in sorted((Path(__file__).parents[1] / "checks/outputs").iterdir()):
        texts = [data.decode(errors="replace") for data in spoilt(file.read_bytes(), 8)]
        digits = file.read_text().translate({ord(digit): digit * 5000 for digit in "12"})
        for text in (*texts, digits):
            found = output.failures(text)
            result = CheckResult("t", "fail", command="t", output=text, failures=found)
            assert len(found) <= output.MAX_FAILURES
            assert not output.no_worse(CheckResult("t", "pass"), result)
            output.no_worse(result, result), output.ran_no_tests(["t"], text)


@pytest.mark.parametrize("dialect", DIALECTS.values())
def test_a_model_apis_stream(dialect):
    reader = dialect()
    for event in (other for sound in EVENTS for other in with_each_value_changed(sound)):
        assert reader.read(Fields(json.loads(json.dumps(event)))) in ("", "a", "\0")
        assert all(0 <= usage.tokens.total < 2**53 for usage in reader.usage())


def test_frames_and_files_that_reach_the_daemon(world):
    """Only commands that start no program and fetch nothing, whatever they come to say."""
    task, pid = world.run("$ echo said; touch a").id, world.call(commands.GetStatus()).pid
    sound = (
        commands.GetReport(task),
        commands.ListTasks(5, 9),
        commands.ReadLog(task, 1),
        commands.Prioritise(task, 1),
        GetCostReport(by=("task",), limit=2),
        SearchLog(task, "said"),
        ReadAudit(task, 5),
        Rate(task, 3, "main"),
        ExplainWhen(When("cron", "0 3 * * 1-5")),
    )
    codes = set()
    with closing(connect(world.home, commands.Role.OPERATOR, world.env)) as link:
        bodies = (
            (type(command).__name__, body)
            for command in sound
            for body in with_each_value_changed(msgspec.to_builtins(command))
        )
        for number, (name, body) in enumerate(bodies):
            link.sendall(wire.frame(wire.Ask(str(number), name, msgspec.Raw(wire.encode(body)))))
            with link.makefile("rb") as stream:
                reply = stream.read(int.from_bytes(stream.read(4)))
            if (reply := msgspec.msgpack.decode(reply, type=wire.Reply)).kind == "error":
                codes.add((error := wire.error_in(reply)).code)
                assert error.exit_code == 2, (name, body, error.message)
    assert {"bad_command", "unknown_task"} <= codes

    for data in spoilt(wire.ask("id", SearchLog(task, "said"))[4:], 150):
        with closing(connect(world.home, commands.Role.OPERATOR, world.env)) as link:
            link.sendall(len(data).to_bytes(4) + data)
            with suppress(OSError):
                link.shutdown(socket.SHUT_WR)
                while link.recv(1 << 16):
                    pass

    file, request = world.root / "file.toml", Request("", str(world.project), native=True)
    for text, plan in (
        (PACKAGES, lambda: world.plan("A team", packages_file=str(file))),
        (TASKS, lambda: world.call(PlanFile(str(file), request))),
    ):
        file.write_bytes(text)
        assert plan()
        for data in (*spoilt(text, 50), text + b"rounds = " + b"9" * 5000):
            file.write_bytes(data)
            with suppress(Refused):
                plan()
    assert world.call(commands.GetStatus()).pid == pid
    assert Path(world.home.daemon_log).read_text() == ""
