"""Any agent that speaks the Agent Client Protocol."""

import asyncio
import re
from collections import defaultdict
from contextlib import suppress
from functools import partial

from quarterdeck import __version__
from quarterdeck.agents import failures
from quarterdeck.agents.acp_options import selector
from quarterdeck.agents.acp_tools import EDITS, ToolCall, steps, text_of
from quarterdeck.agents.contract import DENIED, Decision, Host, Turn, TurnEnd
from quarterdeck.agents.described import Described
from quarterdeck.agents.fields import Fields
from quarterdeck.agents.meters import AcpMeter
from quarterdeck.agents.peer import Message
from quarterdeck.agents.rpc import Refusal, RpcPeer, result_of
from quarterdeck.model.plan import Capabilities

VERSION = 1
AUTH_REQUIRED, NOT_FOUND = -32000, -32002
INPUT_SECONDS = 1
TRAIL_SECONDS = 0.5
QUIET_SECONDS = 30
MAX_PROMPTS = 30  # in one turn: each denial can call for another
SILENT = "it ended its turn without a word or an action. Check its login and its model"
_CANCELLED: Message = {"outcome": {"outcome": "cancelled"}}


class _Unmet(Exception):
    """The agent cannot do what the turn needs."""

    def __init__(self, end: TurnEnd) -> None:
        self.end = end


class AcpAdapter(Described, RpcPeer):
    can = Capabilities(ask=True, resume=True, model=True, effort=True, images=True)
    dispensable = re.compile(rb'\{\s*("jsonrpc":\s*"2.0",\s*)?"method":\s*"session/update"')

    def __init__(self, turn: Turn, host: Host) -> None:
        super().__init__(turn, host)
        self._habits = self.vendor.acp
        self._meter = AcpMeter(self.payer, counting=self._habits.tokens, booked=turn.spent)
        self._tools: defaultdict[str, ToolCall] = defaultdict(partial(ToolCall, self._habits))
        self._open_requests: dict[str, Fields] = {}
        self._denials: list[tuple[str, str]] = []  # what and why, since the last prompt
        self._session = self._answer = self._error = self._message = ""
        self.prompted = False  # what comes earlier is history, replayed
        self._accepted = self._completed = self._heard = False
        self._stalled = True  # the model has done nothing since the prompt, or the last denial

    async def begin(self) -> None:
        try:
            client = {"name": "quarterdeck", "title": "Quarterdeck", "version": __version__}
            hello = {"protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client}
            agent = await self.call("initialize", hello)
            if (version := agent["protocolVersion"]).raw != VERSION:
                raise Refusal(f"it speaks version {version.shown()} of ACP, and we speak {VERSION}")
            blocks = await self._blocks(agent["agentCapabilities"])
            await self._configure(await self._open(agent["agentCapabilities"]))
            self.finish(await self._work(blocks))
        except _Unmet as unmet:
            self.finish(unmet.end)
        except Refusal as refusal:
            self.finish(self._refused(refusal))

    def interrupt(self) -> None:
        self.notify("session/cancel", {"sessionId": self._session})
        while self._open_requests:
            self.reply(self._open_requests.popitem()[1], _CANCELLED)

    def settle(self) -> None:
        if not self.prompted:
            self.host.usage(())
        elif self._completed and (usage := self._meter.so_far()):
            self.host.usage(usage)

    async def _blocks(self, offers: Fields) -> list[Message]:
        if self.turn.images and not offers["promptCapabilities"]["image"]:
            raise Refusal("it takes no images")
        texts = filter(None, (await self.instructions(), self.prompt))
        blocks: list[Message] = [{"type": "text", "text": "\n\n".join(texts)}]
        for image in self.turn.images:
            blocks.append({"type": "image", "mimeType": image.media_type, "data": image.data})
        return blocks

    async def _open(self, offers: Fields) -> Fields:
        board = self.turn.board if self._habits.takes_servers else None
        servers = [{"name": board.name, **board.entry, "env": []}] if board else []
        params: Message = {"cwd": self.turn.cwd, "mcpServers": servers}
        if not self.turn.session:
            opened = await self.call("session/new", params)
            self._session = opened["sessionId"].text
            if not self._session:
                raise Refusal("it opened no conversation")
            return opened
        resumes = offers["sessionCapabilities"]["resume"].raw is not None
        if not resumes and not offers["loadSession"]:
            raise _Unmet(failures.session_lost(self.turn, "it keeps no conversations"))
        method = "session/resume" if resumes else "session/load"
        opened = await self.call(method, params | {"sessionId": self.turn.session})
        if opened["sessionId"].text not in ("", self.turn.session):
            raise _Unmet(failures.session_lost(self.turn, "it opened another one"))
        self._session = self.turn.session
        return opened

    async def _configure(self, session: Fields) -> None:
        route, ours = self.turn.route, {"sessionId": self._session}
        models = selector(session, "model")
        self._meter.model = route.model or (models.chosen if models else "")
        if route.model:
            if not models or not (value := models.find(route.model)):
                offered = list(models.values) if models else []
                cause = "it is not on offer" if offered else "it offers no choice of model"
                raise _Unmet(failures.model_unavailable(self.turn, cause, offered))
            if models.id:  # the reply lists the levels of effort that this model has
                session = await self._choose(models.id, value) or session
            else:
                await self.call("session/set_model", {**ours, "modelId": value})
        if route.effort:
            levels = selector(session, "thought_level")
            if not levels or not (value := levels.find(route.effort)):
                choice = ", ".join(levels.values) if levels else "none"
                raise Refusal(f"its model has no --effort {route.effort}. It offers: {choice}")
            await self._choose(levels.id, value)
        if modes := [launch.mode for launch in self.launches if launch.mode]:
            await self.call("session/set_mode", {**ours, "modeId": modes[-1]})

    async def _choose(self, option: str, value: str) -> Fields:
        params: Message = {"sessionId": self._session, "configId": option, "value": value}
        return await self.call("session/set_config_option", params)

    async def _work(self, blocks: list[Message]) -> TurnEnd:
        """A refusal carries no reason and ends many agents' turns, so a prompt follows it up."""
        for _ in range(MAX_PROMPTS):
            stop = await self._prompt(blocks)
            denials, self._denials = self._denials, []
            explained = not self.turn.read_only and any(why != DENIED for _, why in denials)
            if self._error:
                return self.failure(self._error)
            if not (denials and (self._stalled or explained)):
                break
            told = "\n".join(f"Not allowed: {what}\n{why}" for what, why in denials)
            blocks = [{"type": "text", "text": f"{told}\n\nGo on with the task without that."}]
        else:
            return failures.failed(self.turn, f"it was denied in each of {MAX_PROMPTS} prompts")
        if stop != "end_turn":
            return failures.failed(self.turn, f"its turn ended as {stop!r}")
        if self._stalled:
            return self.failure(f"{SILENT}. {self.complaints}")
        return TurnEnd(self._answer.strip())

    async def _prompt(self, blocks: list[Message]) -> str:
        self.prompted, self._completed, self._stalled = True, False, True
        self._answer, self._message = "", f"{self._message}+"
        self._heard = True
        self.idle.clear()
        reply = self.request("session/prompt", {"sessionId": self._session, "prompt": blocks})
        # A cancelled prompt is answered too, with its usage.
        reply.add_done_callback(self._answered)
        if self._habits.retries_silently:
            self.spawn("silence", self._mention_silence)
        result = result_of(await asyncio.shield(reply))
        said = None
        while self._habits.trails and said != self._answer:
            said = self._answer
            await asyncio.sleep(TRAIL_SECONDS)
        self._completed = self._meter.complete
        return result["stopReason"].text

    async def _mention_silence(self) -> None:
        while self._heard or self._tools:
            self._heard = False
            await asyncio.sleep(QUIET_SECONDS)
        cause = "At a rate limit it retries for many minutes and does not say so"
        self.host.note(f"{self.vendor.name} has been silent for {QUIET_SECONDS} seconds. {cause}.")

    def _answered(self, reply: asyncio.Future[Fields]) -> None:
        self._meter.prompt_answered(reply.result()["result"])
        self.host.usage_so_far(self._meter.so_far())
        self.idle.set()

    def notified(self, method: str, params: Fields) -> None:
        if method == "$/cancel_request":
            self.withdraw(key := params["requestId"].shown())
            if request := self._open_requests.pop(key, None):
                self.reply(request, _CANCELLED)
        elif method == "session/update" and self.prompted:
            update, self._heard = params["update"], True
            if params["sessionId"].text == self._session:
                self._updated(update)
            elif update["toolCallId"]:  # a sub-agent's, which may ask next
                self._tool_changed(update)

    def _updated(self, update: Fields) -> None:
        if self._meter.update_seen(update):
            self.host.usage_so_far(self._meter.so_far())
        match update["sessionUpdate"].text:
            case "agent_message_chunk" if text := update["content"]["text"].text:
                self._said(text, update["messageId"].text or self._message)
            case "agent_thought_chunk":
                self._noticed(update["content"]["text"].text)
            case "tool_call" | "tool_call_update":
                self._tool_changed(update)
            case "plan":
                self.host.plan(steps(update["entries"]))

    def _said(self, text: str, message: str) -> None:
        if self._noticed(text):
            return
        self._model_acted()
        self._answer = self._answer + text if message == self._message else text
        self._message = message
        self.speak(message, text)

    def _noticed(self, text: str) -> bool:
        errors, notices = self._habits.errors, self._habits.notices
        if errors and re.match(errors, text):
            self._error = text
        elif not (notices and re.match(notices, text)):
            return False
        self.host.note(text.strip())
        return True

    def _model_acted(self) -> None:
        self._stalled, self._error = False, ""
        if not self._accepted:
            self._accepted = True
            self.host.session(self._session)

    def _tool_changed(self, update: Fields) -> None:
        call = self._tool(update)
        if todos := steps(update["rawInput"]["todos"]):  # some send their plan only as a tool call
            self.host.plan(todos)
        if call.status in ("completed", "failed"):
            self._announce(call)
            if output := text_of(update["content"]):
                self.host.tool_output(output)
            del self._tools[update["toolCallId"].text]
        elif call.status == "in_progress" and call.known.is_set():
            self._announce(call)

    def _tool(self, update: Fields) -> ToolCall:
        key = update["toolCallId"].text
        if key not in self._tools and update["status"].text != "failed":
            self._model_acted()
            self._answer = ""
        self._tools[key].merge(update)
        return self._tools[key]

    def _announce(self, call: ToolCall) -> None:
        if not call.announced and call.title:
            call.announced = True
            self.announce(call.summary(self.turn.workspace))

    def asked(self, request: Fields) -> None:
        if request["method"].text != "session/request_permission":
            self.reply(request, None)
            return
        call = self._tool(request["params"]["toolCall"])
        self._open_requests[key := request["id"].shown()] = request
        self.spawn(key, partial(self._decide, request, call))

    async def _decide(self, request: Fields, call: ToolCall) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(call.known.wait(), INPUT_SECONDS)
        self._announce(call)
        # By kind, and the first of it: a later one may also change the mode.
        options = {o["kind"].text: o["optionId"].raw for o in [*request["params"]["options"]][::-1]}
        summary = call.summary(self.turn.workspace)
        if self.turn.read_only and call.kind in (*EDITS, "switch_mode"):
            decision = Decision(False, "This task is read-only: answer without changing files.")
        elif "allow_once" not in options:
            decision = Decision(False, "It cannot be allowed just once.")
            self.host.note(f"Declined, because it cannot be allowed just once: {summary}")
        else:
            decision = await self.host.permission(call.permission(self.turn.cwd))
        if not decision.allowed:
            self._denials.append((summary, decision.message))
            self._stalled = True
            self._meter.complete &= not self._habits.forgets_denied
        option = options.get("allow_once" if decision.allowed else "reject_once")
        selected: Message = {"outcome": {"outcome": "selected", "optionId": option}}
        self._open_requests.pop(request["id"].shown(), None)
        self.reply(request, _CANCELLED if option is None else selected)

    def _refused(self, refusal: Refusal) -> TurnEnd:
        code, data = refusal.error["code"].raw, refusal.error["data"]
        if code is None:
            return failures.failed(self.turn, str(refusal))
        more = data.text or data["details"].text or (data.shown() if data else "")
        cause = f"{refusal} ({more})" if more else str(refusal)
        if code == AUTH_REQUIRED:
            return self.login_required(cause)
        if not self._session and self.turn.session and (code == NOT_FOUND or self.is_lost(cause)):
            return failures.session_lost(self.turn, cause)
        status = refusal.error["code"].count  # some pass on the API's own
        return self.failure(f"HTTP {status}: {cause}" if 400 <= status < 600 else cause)
