"""An operator who keeps a daemon busy, and remembers all that it acknowledged."""

import json
import random
import shutil
import sys
import time
from pathlib import Path

from quarterdeck.model.errors import QuarterdeckError, Unreachable
from quarterdeck.model.plan import Part, Request
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands
from quarterdeck.protocol.blocking import BlockingClient

CHECK = "sh -c 'touch litter; test ! -e broken'"
TEAM = (Part("a", "One"), Part("b", "Two"), Part("c", "Three", after=("a", "b")))
OWN_FILES = {"README.md": "# Shop, as I am editing it\n", "notes.txt": "Not tracked\n"}
OPEN_TASKS, RECENT = 4, 100
PAUSE_SECONDS = 0.02


class Operator:
    def __init__(self, world, witness, seed, settings=""):
        """`witness` is a folder in which the agents keep their record."""
        self.world, self.witness, self.dice = world, witness, random.Random(seed)
        self.client = BlockingClient(world.home, env=world.env, start=False)
        self.titles = {}  # of the tasks that were acknowledged, by id
        self.landed, self.cancelled = set(), set()
        self.robbed = set()  # the tasks of which a worktree was deleted
        self.spent = 0  # the highest total that it was shown
        self.internal_errors = []
        self._asked, self._unanswered = 0, None
        witness.mkdir()
        (witness / "runs").touch()
        agent = shutil.copy(Path(__file__).with_name("agent.py"), witness)
        argv = json.dumps([sys.executable, "-IS", agent, str(witness), str(seed)])
        world.configure(
            f'concurrency = 3\n{settings}\n[agents.stand-in]\nprotocol = "claude"\n'
            f'argv = {argv}\nstate = ["{witness}"]'
        )
        for name, text in OWN_FILES.items():
            (world.project / name).write_text(text)

    def step(self, new_work=True):
        """Do one thing. False once nothing is left to do."""
        try:
            if self._unanswered:
                self._ask_again()
            else:
                return self._choose(new_work)
        except Unreachable:
            time.sleep(PAUSE_SECONDS)
        except QuarterdeckError as error:  # the task has moved on, or the disk is full
            if error.code == "internal_error":
                self.internal_errors.append(error.message)
            time.sleep(PAUSE_SECONDS)
        return True

    def plan(self, title, **options):
        native = self.world.native or self.dice.random() < 0.5
        options = {"agent": "stand-in", "checks": (CHECK,), "native": native, **options}
        return self.client.call(
            commands.MakePlan(Request(title, str(self.world.project), **options))
        )

    def submit(self):
        parts = TEAM if self.dice.random() < 0.15 else ()
        plan = self.plan(f"Job {self._asked}", parts=parts, land=self.dice.random() < 0.5)
        self.do(commands.Submit(plan))

    def do(self, command):
        """If no reply comes, the next step asks again under the same id."""
        self._asked += 1
        self._unanswered = command, f"command-{self._asked}"
        self._ask_again()

    def finish(self):
        """Land all that was not cancelled."""
        while self.step(new_work=False):
            pass

    def hold(self):
        """Pause the queue, and return once nothing runs."""
        self.client.call(commands.SetPaused(True))
        while any(
            task.status.working or any(package.at_work for package in task.packages)
            for task in self._unsettled()
        ):
            for approval in self._permissions():
                self.client.call(commands.Answer(approval.id, True))
            time.sleep(PAUSE_SECONDS)

    def move_away_remains(self):
        """As it is told to, where an agent has made a deleted worktree's folder again."""
        for task in self.robbed:
            for folder in Path(self.world.home.state, "worktrees").glob(f"{task}-*"):
                if not (folder / ".git").exists():
                    shutil.rmtree(folder)

    def _ask_again(self):
        command, command_id = self._unanswered
        try:
            reply = self.client.call(command, command_id)
        except QuarterdeckError as error:
            if not isinstance(error, Unreachable):
                self._unanswered = None
            raise
        self._unanswered = None
        if isinstance(reply, Task):
            self._note(reply)

    def _choose(self, new_work):
        tasks, dice = self._unsettled(), self.dice
        self.spent = max(self.spent, self.client.call(commands.GetCost()).total.nano)
        ended = [task for task in tasks if task.status.ended]
        if permissions := self._permissions():
            self.do(commands.Answer(permissions[0].id, True))
        elif ended and (task := dice.choice(ended)).status == "succeeded":
            self.do(commands.Land(task.id))
        elif ended:
            self.do(commands.Retry(task.id, native=True))
        elif new_work and len(tasks) < OPEN_TASKS:
            self.submit()
        elif new_work and dice.random() < 0.01:
            self.do(commands.Cancel(dice.choice(tasks).id))
        elif new_work and dice.random() < 0.01:
            self.do(commands.Reclaim())
        else:
            time.sleep(PAUSE_SECONDS)
        return bool(tasks) or new_work

    def _permissions(self):
        waiting = self.client.call(commands.ListApprovals())
        return [approval for approval in waiting if approval.kind == "permission"]

    def _unsettled(self):
        tasks = self.client.call(commands.ListTasks(RECENT))
        for task in tasks:
            self._note(task)
        done = self.landed | self.cancelled
        return [task for task in tasks if task.id not in done or not task.status.ended]

    def _note(self, task):
        self.titles.setdefault(task.id, task.title)
        if task.landed:
            self.landed.add(task.id)
        if task.status == "cancelled":
            self.cancelled.add(task.id)
        if task.reason == "internal_error":
            self.internal_errors.append(task.message)
