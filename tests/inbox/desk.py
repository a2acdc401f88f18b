"""The operator's side of a world whose agent only asks."""

import json
import sys
from contextlib import closing
from pathlib import Path

from quarterdeck.protocol import commands


def asks(tool, **given):
    return f"? {tool} {json.dumps(given)}"


def runs(command):
    return asks("Bash", command=command)


class Desk:
    def __init__(self, world):
        self.world, self._seen = world, 0
        self.configure()

    def configure(self, text=""):
        source = Path(__file__).with_name("stand_in.py").read_text()
        argv = json.dumps([sys.executable, "-IS", "-c", source])
        self.world.configure(f'{text}\n[agents.asker]\nprotocol = "claude"\nargv = {argv}\n')

    def submit(self, *lines, **options):
        text = "\n".join(["Ask", *lines])
        return self.world.submit(text, agent="asker", read_only=True, **options)

    def next_item(self):
        with closing(self.world.client.stream(commands.Subscribe())) as updates:
            while True:
                update = next(updates)
                for item in (each for each in update.approvals if each.id > self._seen):
                    self._seen = item.id
                    return item
                for task in update.tasks:
                    assert task.status != "failed", task.message

    def told(self, task):
        """What the agent heard, which must take no further answer."""
        task = self.world.wait(task)
        assert task.status == "succeeded", task.message
        return json.loads(task.answer)
