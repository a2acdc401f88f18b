"""An agent that takes one prompt, cannot ask, and prints its progress as JSON lines."""

import re

from quarterdeck.agents import failures
from quarterdeck.agents.claude_tools import summary
from quarterdeck.agents.command import PLACEHOLDER, with_prompt
from quarterdeck.agents.contract import Host, Turn, TurnEnd
from quarterdeck.agents.described import Described
from quarterdeck.agents.fields import Fields
from quarterdeck.agents.habits import Event
from quarterdeck.agents.meters import Meter
from quarterdeck.model.money import Tokens
from quarterdeck.model.plan import Capabilities


class HeadlessAdapter(Described):
    can = Capabilities(resume=True, model=True, effort=True)
    dispensable = re.compile(b"")  # it never waits for us

    def __init__(self, turn: Turn, host: Host) -> None:
        super().__init__(turn, host)
        self._habits = self.vendor.headless
        self._meter = Meter(self.payer)
        self._session = self._answer = self._message = self._error = ""
        self._acted = self._accepted = False

    def argv(self) -> list[str]:
        turn, habits = self.turn, self._habits
        argv = with_prompt(super().argv(), self.prompt, turn.route.agent)
        for words, name, value in (
            (habits.resume, "{session}", turn.session),
            (habits.model, "{model}", turn.route.model),
            (habits.effort, "{effort}", turn.route.effort),
        ):
            argv += [word.replace(name, value) for word in words] if value else []
        return argv

    async def begin(self) -> None:
        if not any(PLACEHOLDER in word for word in self.vendor.arguments):
            self._child.stdin.write(self.prompt.encode())
        self._child.stdin.close()

    def interrupt(self) -> None:
        """There is no way but the signal that follows."""

    def receive(self, message: Fields) -> None:
        for event in self._habits.events:
            if all(_text(message, path) == text for path, text in event.when.items()):
                self._take_event(event, message)

    def exited(self, code: int) -> TurnEnd:
        if not code and not self._error and self._acted:
            if usage := self._meter.so_far():
                self.host.usage(usage)
            return TurnEnd(self._answer.strip())
        cause = self._error or self.complaints
        if not self._acted and self.is_lost(cause):
            return failures.session_lost(self.turn, cause)
        how = f"it exited with status {code}" if code else "it ended its turn without an answer"
        return self.failure(f"{how}: {cause}" if cause else how)

    def _take_event(self, event: Event, line: Fields) -> None:
        self._session = self._session or _text(line, event.session)
        if self.turn.session and self._session not in ("", self.turn.session):
            self.finish(failures.session_lost(self.turn, "it opened another one"))
            return
        if text := _text(line, event.text):
            self._model_acted()
            message = _text(line, event.message) if event.message else str(len(self.spoken))
            self._answer = self._answer + text if message == self._message else text
            self._message = message
            self.speak(message, text)
        if answer := _text(line, event.answer):
            self._model_acted()
            self._answer = answer
        if tool := _text(line, event.tool):
            self._model_acted()
            self.announce(summary(tool.title(), line.at(event.input), self.turn.workspace))
        if output := _text(line, event.output):
            self.host.tool_output(output)
        self._error = _text(line, event.error) or self._error
        if event.tokens:
            counts = {kind: line.at(path).count for kind, path in event.tokens.items()}
            self._meter.add(_text(line, event.model), Tokens(**counts))
            self.host.usage_so_far(self._meter.so_far())

    def _model_acted(self) -> None:
        if self._session and not self._accepted:
            self._accepted = True
            self.host.session(self._session)
        self._acted, self._error = True, ""


def _text(line: Fields, path: str) -> str:
    before, star, after = path.partition(".*.")
    found = [member.at(after) for member in line.at(before)] if star else [line.at(path)]
    return "\n".join(each.text for each in found if each.text)
