"""Codex, over the JSON-RPC of `codex app-server`."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import ClassVar

from quarterdeck import __version__
from quarterdeck.agents import codex_requests, failures, windows
from quarterdeck.agents.contract import Host, Image, Step, Turn, TurnEnd
from quarterdeck.agents.fields import Fields
from quarterdeck.agents.meters import CodexMeter
from quarterdeck.agents.paths import folders_down_to, instructions, shortened
from quarterdeck.agents.peer import Message
from quarterdeck.agents.rpc import Refusal, RpcPeer
from quarterdeck.model.money import Payer
from quarterdeck.model.plan import Capabilities

LOGIN = "codex login"
INSTRUCTION_FILES = ("AGENTS.override.md", "AGENTS.md")
_PAYERS: dict[str, Payer] = {
    "chatgpt": "subscription",
    "apiKey": "api",
    "amazonBedrock": "api",
    "gcp": "api",
}


class CodexAdapter(RpcPeer):
    envelope: ClassVar[Message] = {}
    can = Capabilities(
        ask=True,
        steer=True,
        resume=True,
        model=True,
        effort=True,
        images=True,
        usage=True,
        board=True,
    )
    dispensable = re.compile(
        rb'\{\s*"method":\s*"(item/(started|completed|\w+/\w*[dD]elta)|turn/diff/updated)"'
    )

    def __init__(self, turn: Turn, host: Host) -> None:
        super().__init__(turn, host)
        self._meter = CodexMeter("scripted" if turn.route.scripted else "unknown")
        self._thread = ""
        self._models: dict[str, str] = {}  # by thread; sub-agents have threads of their own
        self._turns: set[str] = set()  # all that began in this process
        self._active: dict[str, str] = {}  # the running turn, by thread
        self._changes: dict[str, Fields] = {}  # of the edits under way, by item
        self._offered: list[str] = []  # models
        self._answer = ""
        self._parts: list[str] = []  # what it has marked as part of the answer
        self._open_questions = 0
        self._rejections = 0
        self._steering: dict[asyncio.Future[bool], str] = {}  # not in the conversation yet
        self.prompted = False
        self._completed = False  # our thread's last turn ran to its end

    def argv(self) -> list[str]:
        return [self.turn.route.executable, *self.turn.route.argv, "app-server"]

    async def begin(self) -> None:
        try:
            client = {"name": "quarterdeck", "title": "Quarterdeck", "version": __version__}
            await self.call("initialize", {"clientInfo": client})
            self.notify("initialized")
            # Logged out, it would send the prompt all the same and retry the refusal.
            login = await self.call("account/read", {})
            if login["requiresOpenaiAuth"] and not login["account"]:
                return self.finish(failures.login_required(self.turn, "", LOGIN))
            if login["account"] and not self.turn.route.scripted:
                self._meter.payer = _PAYERS.get(login["account"]["type"].text, "unknown")
            if unconfirmed := failures.other_payer(self.turn, self._meter.payer):
                return self.finish(unconfirmed)
            if self.turn.route.model:
                self.spawn("models", self._list_models)
            await self._open_thread()
            await self._start_turn(self.turn.prompt, self.turn.images)
        except Refusal as refusal:
            self.finish(self._refused(str(refusal)))

    def interrupt(self) -> None:
        for thread, turn in self._active.items():
            self.request("turn/interrupt", {"threadId": thread, "turnId": turn})

    def settle(self) -> None:
        # A reply that is cut off reports no tokens, so what came before it stays partial.
        if self._completed or not self._turns:
            self.host.usage(self._meter.so_far())

    def asked(self, request: Fields) -> None:
        changes = self._changes.get(request["params"]["itemId"].text, Fields())
        self.spawn(request["id"].shown(), partial(self._serve, request, changes))

    async def _list_models(self) -> None:
        with suppress(Refusal):
            self._offered = [m["model"].text for m in (await self.call("model/list", {}))["data"]]

    async def _open_thread(self) -> None:
        turn = self.turn
        config: Message = {
            "features.unbounded_connection_retries": False,
            "tools.update_plan.enabled": True,  # the log shows its plan
        }
        if turn.board:
            # Required, or the first reply would be asked for before the tools are there.
            own = {"default_tools_approval_mode": "approve", "required": True}
            config[f"mcp_servers.{turn.board.name}"] = turn.board.entry | own
        # No `cwd`: given one, Codex writes into the user's settings that it trusts the repository.
        params: Message = {
            "model": turn.route.model,
            # Its own sandbox would be a second layer, and runs a command twice when it blocks it.
            "sandbox": "danger-full-access",
            "approvalPolicy": "untrusted",
            "approvalsReviewer": "user",
            "config": config,
        }
        if turn.confines_itself:
            params["sandbox"] = "read-only" if turn.read_only else "workspace-write"
            config["sandbox_workspace_write.network_access"] = True
            if turn.unattended:  # a command that is allowed may run again outside the sandbox
                params["approvalPolicy"] = "never"
        if turn.sandboxed:
            folders = folders_down_to(turn.workspace, turn.cwd)
            config["projects"] = {str(folder): {"trust_level": "untrusted"} for folder in folders}
            config["shell_environment_policy.ignore_default_excludes"] = False
            # Distrust keeps out the repository's settings, and its AGENTS.md with them.
            text = await asyncio.to_thread(instructions, turn, INSTRUCTION_FILES)
            params["developerInstructions"] = text or None
        if turn.session:
            params |= {"threadId": turn.session, "excludeTurns": True}
        opened = await self.call("thread/resume" if turn.session else "thread/start", params)
        self._thread = opened["thread"]["id"].text
        self._models[self._thread] = opened["model"].text
        if not self._thread or (turn.session and self._thread != turn.session):
            raise Refusal("it did not open the conversation that was asked for")

    async def _start_turn(self, text: str, images: Sequence[Image] = ()) -> None:
        params = self._input(text, images)
        params |= {"cwd": self.turn.cwd, "effort": self.turn.route.effort}
        if self.turn.sandboxed and not self.turn.confines_itself:
            params["sandboxPolicy"] = {"type": "externalSandbox", "networkAccess": "enabled"}
        self._completed, self.prompted = False, True
        await self.call("turn/start", params)

    def _input(self, text: str, images: Sequence[Image]) -> Message:
        pictures = ({"type": "image", "url": image.url} for image in images)
        return {"threadId": self._thread, "input": [{"type": "text", "text": text}, *pictures]}

    def notified(self, method: str, params: Fields) -> None:
        thread = params["threadId"].text
        match method:
            case "model/rerouted":
                self._models[thread] = params["toModel"].text
                self.host.note(f"Codex moved to the model {params['toModel'].text}.")
            case "account/rateLimits/updated":
                self.host.windows(windows.of_codex(params["rateLimits"]))
            case "turn/started":
                self._active[thread] = params["turn"]["id"].text
                self._turns.add(self._active[thread])
                self.idle.clear()
            case "turn/completed":
                self._turn_completed(thread, params["turn"])
            case "thread/tokenUsage/updated":
                replayed = params["turnId"].text not in self._turns
                model = self._models.get(thread, "")
                self._meter.total_seen(thread, model, params["tokenUsage"], replayed)
                self.host.usage_so_far(self._meter.so_far())
            case "item/agentMessage/delta" if thread == self._thread:
                self.speak(params["itemId"].text, params["delta"].text)
            case "turn/plan/updated" if thread == self._thread:
                self.host.plan([Step.of(s["step"].text, s["status"].text) for s in params["plan"]])
            case "item/started":
                self._item_started(params["item"])
            case "item/completed":
                self._item_completed(params["item"], ours=thread == self._thread)
            case "serverRequest/resolved":
                self.withdraw(params["requestId"].shown())
            case "error" if params["willRetry"]:
                self._retrying(params["error"])

    def _item_started(self, item: Fields) -> None:
        match item["type"].text:
            case "commandExecution":
                self.announce(f"$ {codex_requests.script_of(item['command'])}")
            case "fileChange":
                self._changes[item["id"].text] = item["changes"]
                for path in codex_requests.paths_of(item["changes"]):
                    self.announce(f"Edit {shortened(path, self.turn.workspace)}")
            case "mcpToolCall":
                self.announce(f"{item['server'].text} {item['tool'].text}")
            case "subAgentActivity" if item["model"]:
                self._models[item["agentThreadId"].text] = item["model"].text
                self.announce(f"Sub-agent {item['agentPath'].text}")
            case "collabAgentToolCall":
                self.announce(f"{item['tool'].text} {item['prompt'].text}".rstrip())
            case "webSearch":
                self.announce(f"Search {item['query'].text}".rstrip())

    def _item_completed(self, item: Fields, ours: bool) -> None:
        item_id = item["id"].text
        self._changes.pop(item_id, None)
        if output := item["aggregatedOutput"].text or item["error"]["message"].text:
            self.host.tool_output(output)
        match item["type"].text if ours else "":
            case "userMessage":
                self.host.session(self._thread)
                self._steered(True, [part["text"].text for part in item["content"]])
            case "agentMessage" if item["questions"]:
                self._open_questions += 1
                self.spawn(f"questions {next(self._ids)}", partial(self._ask, item["questions"]))
            case "agentMessage":
                text = item["text"].text
                self._answer = "\n\n".join([*self._parts, text])
                if item["phase"].text == "partial_answer":
                    self._parts.append(text)
                if item_id not in self.spoken:
                    self.speak(item_id, text)

    def _turn_completed(self, thread: str, turn: Fields) -> None:
        self._active.pop(thread, None)
        if not self._active:
            self.idle.set()
        if thread == self._thread:
            self._steered(False, list(self._steering.values()))  # it drops what it still held
            status = turn["status"].text
            self._completed = status in ("completed", "failed")
            if status != "completed":
                self.finish(self._failure(turn["error"], f"its turn ended as {status!r}"))
        self._finish_if_done()

    def _finish_if_done(self) -> None:
        if self._completed and not self._active and not self._open_questions:
            self.finish(TurnEnd(self._answer))

    def _retrying(self, error: Fields) -> None:
        cause = error["additionalDetails"].text or error["message"].text
        self._rejections = self._rejections + 1 if _http_status(error) == 401 else 0
        if self._rejections > 1:  # one retry may refresh a token
            self.finish(failures.login_required(self.turn, cause, LOGIN))
        else:
            self.host.note(f"The model's API failed: {cause}. Retrying.")

    async def _serve(self, request: Fields, changes: Fields) -> None:
        method = request["method"].text
        result = await codex_requests.reply_to(method, request["params"], changes, self.host)
        self.reply(request, result)

    async def _ask(self, questions: Fields) -> None:
        """Codex does not wait for the answers, so its turn may be over when they come."""
        text = await codex_requests.answers_in_words(questions, self.host)
        try:
            if not await self.steer(text):
                await self._start_turn(text)
        except Refusal as refusal:
            self.finish(self._refused(str(refusal)))
        self._open_questions -= 1
        self._finish_if_done()

    async def steer(self, text: str, images: Sequence[Image] = ()) -> bool:
        if not (turn := self._active.get(self._thread)):
            return False
        taken: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._steering[taken] = text
        try:
            await self.call("turn/steer", self._input(text, images) | {"expectedTurnId": turn})
            return await taken
        except Refusal:
            return False
        finally:
            del self._steering[taken]

    def _steered(self, taken: bool, texts: Sequence[str]) -> None:
        for outcome, text in self._steering.items():
            if text in texts and not outcome.done():
                outcome.set_result(taken)

    def _refused(self, cause: str) -> TurnEnd:
        if "active writer" in cause:
            return failures.instance_busy(self.turn, cause)
        if self.turn.session and re.search("no rollout found|invalid (thread|session) id", cause):
            return failures.session_lost(self.turn, cause)
        return failures.failed(self.turn, cause)

    def _failure(self, error: Fields, otherwise: str) -> TurnEnd:
        cause, kind = error["message"].text or otherwise, error["codexErrorInfo"].text
        status = _http_status(error)
        if status == 401 or kind == "unauthorized" or "Missing environment variable" in cause:
            return failures.login_required(self.turn, cause, LOGIN)
        if status == 429 or kind.endswith("LimitExceeded"):
            return failures.usage_limit(self.turn, cause)
        if status == 404 or kind == "modelNotFound":
            return failures.model_unavailable(self.turn, cause, self._offered)
        return failures.failed(self.turn, cause)


def _http_status(error: Fields) -> int:
    kinds = error["codexErrorInfo"].members().values()
    return next((kind["httpStatusCode"].count for kind in kinds), 0)
