"""Any program as an agent: it is given the prompt, edits its folder and exits."""

import asyncio
import codecs
from collections.abc import Sequence

from quarterdeck.agents.contract import ANSWER_CHARACTERS, ProcessAdapter, TurnEnd
from quarterdeck.agents.failures import TAIL_CHARACTERS, died
from quarterdeck.model.status import Halt, Reason
from quarterdeck.system.process import Child

PLACEHOLDER = "{prompt}"
MAX_ARGUMENT_BYTES = 128 * 1024 - 1  # Linux's limit for one argument


def with_prompt(argv: Sequence[str], prompt: str, agent: str) -> list[str]:
    prompt = prompt.replace("\0", "")
    if prompt.startswith("-"):
        prompt = f" {prompt}"  # or the program would take it for an option
    arguments = [argument.replace(PLACEHOLDER, prompt) for argument in argv]
    if any(len(argument.encode()) > MAX_ARGUMENT_BYTES for argument in arguments):
        raise Halt(
            Reason.AGENT_FAILED,
            f"The prompt is over 128 KiB, too long for a command line, where {agent} takes it. "
            f'Shorten it. An agent whose `argv` has no "{PLACEHOLDER}" gets it on stdin instead.',
        )
    return arguments


class CommandAdapter(ProcessAdapter):
    _tail = ""

    def argv(self) -> list[str]:
        route = self.turn.route
        return [route.executable, *with_prompt(route.argv, self.turn.prompt, route.agent)]

    async def converse(self, child: Child) -> TurnEnd:
        if not any(PLACEHOLDER in argument for argument in self.turn.route.argv):
            child.stdin.write(self.turn.prompt.removesuffix("\n").encode() + b"\n")
        child.stdin.close()
        answer, _ = await asyncio.gather(self._relay(child.stdout), self._relay(child.stderr))
        if code := await child.wait():
            return died(self.turn, code, self._tail)
        return TurnEnd(answer.strip())

    async def _relay(self, stream: asyncio.StreamReader | None) -> str:
        """Returns the last of what the stream carried."""
        decoder, tail = codecs.getincrementaldecoder("utf-8")(errors="replace"), ""
        while stream and not stream.at_eof():
            chunk = await stream.read(1 << 16)
            self.host.alive()
            if text := decoder.decode(chunk, final=stream.at_eof()):
                self.host.text(text)
                tail = (tail + text)[-ANSWER_CHARACTERS:]
                self._tail = (self._tail + text)[-TAIL_CHARACTERS:]
            await asyncio.sleep(0)  # reading what is already buffered never yields to the loop
        return tail
