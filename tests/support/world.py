"""A user's machine in miniature: a home folder, a repository, a daemon and stand-in agents."""

import json
import os
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
from msgspec.structs import replace

from quarterdeck.model.errors import Unreachable
from quarterdeck.model.plan import Request
from quarterdeck.protocol import commands
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.system.paths import Home

QD = str(Path(sys.executable).with_name("qd"))
_CONFIRMED_AGAIN = {"Retry", "Rework", "Recheck", "Send", "SendNow"}


class World:
    def __init__(self, root):
        self.root = root
        self.user_home = root / "user"
        self.project = root / "shop"
        self.user_home.mkdir()
        self.home = Home(str(root / "qd"))
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.user_home),
            "LANG": "C.UTF-8",
            "QUARTERDECK_HOME": self.home.root,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.client = BlockingClient(self.home, env=self.env)
        self.native = True  # the `sandboxed` fixture turns this off
        self.configure()
        (self.user_home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@localhost\n")
        self.project.mkdir()
        self.git("init", "-q", "-b", "main")
        self.commit({"README.md": "# Shop\n"})

    def configure(self, text=""):
        """Write config.toml. The agent `sh` runs the lines of its prompt that start with `$ `."""
        agent = json.dumps(["sh", "-c", "sed -n 's/^[$] //p' | sh -e"])
        Path(self.home.root).mkdir(exist_ok=True)
        Path(self.home.config_file).write_text(
            f'default_agent = "sh"\n{text}\n[agents.sh]\nprotocol = "command"\nargv = {agent}\n'
        )

    def git(self, *arguments, cwd=None):
        return subprocess.run(
            ["git", *arguments],
            cwd=cwd or self.project,
            env=self.env,
            check=True,
            capture_output=True,
            text=True,
        ).stdout.rstrip("\n")

    def commit(self, files, message="Change"):
        for name, content in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(content)
        self.git("add", "--", *files)
        self.git("commit", "-qm", message)

    def qd(self, *arguments, stdin="", cwd=None):
        if self.native and arguments and str(arguments[0]).title() in _CONFIRMED_AGAIN:
            arguments = (arguments[0], "--native", *arguments[1:])
        return subprocess.run(
            [QD, *map(str, arguments)],
            cwd=cwd or self.project,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
        )

    def qd_json(self, *arguments, code=0):
        done = self.qd(*arguments, "--json")
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads(done.stdout)

    def call(self, command):
        if self.native and type(command).__name__ in _CONFIRMED_AGAIN:
            command = replace(command, native=True)
        return self.client.call(command)

    def plan(self, text, **options):
        options = {"project": str(self.project), "native": self.native, **options}
        return self.call(commands.MakePlan(Request(text, **options)))

    def submit(self, text, **options):
        return self.call(commands.Submit(self.plan(text, **options)))

    def wait(self, task):
        return self.call(commands.Wait((task.id,)))[0]

    def run(self, text, **options):
        return self.wait(self.submit(text, **options))

    def until(self, task, condition):
        """The first state of the task that satisfies `condition`."""
        with closing(self.client.stream(commands.Subscribe())) as updates:
            return next(t for u in updates for t in u.tasks if t.id == task.id and condition(t))

    def until_logged(self, task, text):
        """Wait until an agent has said `text`."""
        said = ""
        with closing(self.client.stream(commands.ReadLog(task.id, follow=True))) as pages:
            while text not in said:
                said += "".join(e.text for e in next(pages).entries if e.kind == "text")
        return said

    def kill_daemon(self):
        """kill -9, returning once the daemon's end of a connection has closed."""
        pid = self.call(commands.GetStatus()).pid
        updates = self.client.stream(commands.Subscribe())
        next(updates)
        psutil.Process(pid).kill()
        with suppress(Unreachable):
            list(updates)

    def close(self):
        with suppress(Unreachable):
            self.client.shut_down()
