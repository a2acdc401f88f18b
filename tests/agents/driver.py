"""One turn of an adapter, with a host that records what it is told."""

import asyncio
from pathlib import Path

from quarterdeck.agents.catalog import ADAPTERS, route_for
from quarterdeck.agents.contract import Decision, Turn
from quarterdeck.config.load import load
from quarterdeck.config.settings import Settings
from quarterdeck.model.money import Tokens
from quarterdeck.system.environment import for_child
from quarterdeck.system.process import Launcher, Program


class Recorder:
    """Answers from its lists. A request that finds its list empty waits until it is withdrawn."""

    def __init__(self, allow=(), answers=()):
        self.allow, self.answers = list(allow), list(answers)
        self.deltas, self.session_id, self.unbooked = [], None, ()
        self.calls, self.outputs, self.notes, self.booked = [], [], [], []
        self.permissions, self.questions = [], []
        self.waiting, self.withdrawn = asyncio.Event(), asyncio.Event()

    @property
    def said(self):
        return "".join(self.deltas)

    @property
    def tokens(self):
        return sum((usage.tokens for usage in (*self.booked, *self.unbooked)), Tokens())

    def alive(self):
        pass

    def text(self, delta):
        self.deltas.append(delta)

    def tool_call(self, summary):
        self.calls.append(summary)

    def tool_output(self, output):
        self.outputs.append(output)

    def plan(self, steps):
        self.steps = list(steps)

    def windows(self, windows):
        pass

    def note(self, message):
        self.notes.append(message)

    def session(self, session_id):
        self.session_id = session_id

    def usage_so_far(self, usage):
        self.unbooked = usage

    def usage(self, usage):
        self.booked += usage
        self.unbooked = ()

    async def permission(self, request):
        self.permissions.append(request)
        return Decision(await self._next(self.allow), "not today")

    async def question(self, text, options):
        self.questions.append((text, options))
        return await self._next(self.answers)

    async def _next(self, replies):
        if not replies:
            self.waiting.set()
            try:
                await asyncio.Event().wait()
            finally:
                self.withdrawn.set()
        return replies.pop(0)


async def converse(world, name, prompt, host, enter=(), model=None, effort=None, **options):
    """The turn is told that it is sandboxed, but only a test through the daemon confines it."""
    project = str(world.project)
    settings = load(Path(world.home.config_file), Settings)
    route = route_for(name, settings, world.env, project, model, effort)
    env = for_child(world.env, route.variables)
    options = {"workspace": project, "cwd": project, "sandboxed": True} | options
    turn = Turn(route, prompt, env=env, **options)
    launcher = Launcher(Path(world.home.folder("test")), world.home.id)
    host.adapter = ADAPTERS[route.protocol](turn, host)
    return await host.adapter.take(
        lambda argv, added: launcher.start(Program([*enter, *argv], turn.cwd, env | added))
    )


def talk(agent, prompt, host, **options):
    return converse(agent.world, agent.name, prompt, host, agent.enter, **options)
