"""A throwaway home and project, with scripted agents at work in the real engine."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

from quarterdeck.demo.story import DemoTask, story
from quarterdeck.model.errors import Refused, Unreachable
from quarterdeck.model.plan import Request
from quarterdeck.protocol import commands
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.system.environment import for_child
from quarterdeck.system.paths import HOME_VARIABLE, Home, python_command

_ENDING_SIGNALS = [s for s in signal.Signals if s.name in ("SIGHUP", "SIGTERM")]


@dataclass(frozen=True)
class Demo:
    home: Home
    project: str
    env: dict[str, str]


@contextmanager
def demo_session(pace: float = 1) -> Iterator[Demo]:
    """Leaving the block stops the daemon and removes all. `pace` scales the agents' pauses."""
    with _on_ending_signals(_exit), ExitStack() as cleanup:
        try:
            scratch = tempfile.TemporaryDirectory(prefix="qd-demo-")
            folder = Path(cleanup.enter_context(scratch)).resolve()
            demo = Demo(Home(str(folder / "home")), str(folder / "shop"), _environment(folder))
            _make_project(demo)
            _write_settings(demo, pace)
            client = BlockingClient(demo.home, env=demo.env)
            cleanup.callback(_stop_daemon, client)
            for task in story().tasks:
                plan = client.call(commands.MakePlan(_request(task, demo, folder)))
                client.call(commands.Submit(plan))
            yield demo
        finally:
            # A closing terminal can hang up twice, and the second must not cut this short.
            with _on_ending_signals(lambda number, frame: None):
                cleanup.close()


@contextmanager
def _on_ending_signals(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    with ExitStack() as restore:
        for number in _ENDING_SIGNALS:
            restore.callback(signal.signal, number, signal.signal(number, handler))
        yield


def _exit(number: int, frame: FrameType | None) -> None:
    sys.exit(128 + number)


def _stop_daemon(client: BlockingClient) -> None:
    with suppress(Unreachable):
        client.shut_down()


def _environment(folder: Path) -> dict[str, str]:
    """No secrets, none of the user's git settings, and our own Python first on PATH."""
    env = {name: v for name, v in for_child(os.environ).items() if not name.startswith("GIT_")}
    return env | {
        HOME_VARIABLE: str(folder / "home"),
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), env.get("PATH", os.defpath)]),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def _make_project(demo: Demo) -> None:
    check = {"name": "tests", "cmd": [os.path.basename(sys.executable), "-m", "unittest"]}
    for name, text in (story().files | {"quarterdeck.toml": _table("[[checks]]", check)}).items():
        path = Path(demo.project, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    for arguments in (
        ("init", "--initial-branch=main"),
        ("config", "user.name", "Quarterdeck demo"),
        ("config", "user.email", "demo@localhost"),
        ("add", "."),
        ("commit", "--message=Start the shop"),
    ):
        try:
            subprocess.run(
                ["git", *arguments], cwd=demo.project, env=demo.env, check=True, capture_output=True
            )
        except (OSError, subprocess.CalledProcessError) as error:
            raise Refused("no_git", f"The demo needs git 2.38 or later: {error}") from None


def _write_settings(demo: Demo, pace: float) -> None:
    agents = dict.fromkeys(script.agent for script in story().scripts)
    general = {"default_agent": "scripted", "concurrency": 8, "native_projects": [demo.project]}
    argv = [*python_command("quarterdeck.demo.agent"), f"--pace={pace}"]
    agent = {"protocol": "claude", "argv": argv, "scripted": True}
    path = Path(demo.home.config_file)
    path.parent.mkdir()
    tables = [_table("", general), *(_table(f"[agents.{name}]", agent) for name in agents)]
    path.write_text("\n".join(tables), encoding="utf-8")


def _request(task: DemoTask, demo: Demo, folder: Path) -> Request:
    if len(task.packages) == 1:
        return Request(task.packages[0].brief, demo.project, land=task.land)
    file = folder / f"{task.packages[0].id}.toml"
    tables = (
        _table("[[packages]]", {"id": p.id, "brief": p.brief, "after": p.after, "agent": p.agent})
        for p in task.packages
    )
    file.write_text("\n".join(tables), encoding="utf-8")
    return Request(task.text, demo.project, packages_file=str(file), land=task.land)


def _table(header: str, values: Mapping[str, object]) -> str:
    """JSON spells strings, numbers, booleans and arrays as TOML does."""
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items()]
    return "".join([f"{header}\n", *lines]).lstrip()
