"""The demo's sample project, its tasks and what the scripted agents do about them."""

from functools import cache
from pathlib import Path

import msgspec


class Step(msgspec.Struct, forbid_unknown_fields=True):
    """What the agent says, and then does with at most one tool."""

    say: str = ""
    read: str = ""
    write: str = ""
    text: str = ""  # what is written
    run: tuple[str, ...] = ()  # Python's arguments


class Script(msgspec.Struct, forbid_unknown_fields=True):
    id: str
    brief: str
    steps: tuple[Step, ...]
    rework: tuple[Step, ...] = ()  # once the check has failed
    after: tuple[str, ...] = ()
    agent: str = "scripted"


class DemoTask(msgspec.Struct, forbid_unknown_fields=True):
    packages: tuple[Script, ...]
    text: str = ""  # of a task with several packages
    land: bool = False


class Story(msgspec.Struct, forbid_unknown_fields=True):
    files: dict[str, str]
    tasks: tuple[DemoTask, ...]

    @property
    def scripts(self) -> list[Script]:
        return [script for task in self.tasks for script in task.packages]


@cache
def story() -> Story:
    return msgspec.toml.decode(Path(__file__).with_name("story.toml").read_bytes(), type=Story)
