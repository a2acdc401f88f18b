"""Claude Code, over its stream-json protocol."""

import asyncio
import json
import os
import re
import uuid
from collections.abc import Sequence
from functools import partial

from quarterdeck.agents import claude_tools, failures, windows
from quarterdeck.agents.contract import DENIED, Host, Image, Turn, TurnEnd
from quarterdeck.agents.fields import Fields
from quarterdeck.agents.meters import ClaudeMeter
from quarterdeck.agents.paths import folders_down_to, instructions
from quarterdeck.agents.peer import NO_ANSWER, Message, Peer
from quarterdeck.agents.vendor import VENDORS
from quarterdeck.model.money import Payer
from quarterdeck.model.plan import Capabilities

LOGIN = "claude auth login"
CROSSING_SECONDS = 3
_FLAGS = (
    *("--print", "--verbose", "--include-partial-messages"),
    *("--input-format", "stream-json", "--output-format", "stream-json"),
    *("--permission-prompt-tool", "stdio", "--permission-mode", "manual"),
)
_WITHOUT_KEYS = os.path.join(os.path.dirname(__file__), "vendors", "claude-shell.sh")
_OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_READ_NESTED = "Before you work in a subfolder, read its CLAUDE.md or AGENTS.md if it has one."
_FINISHED = ("", "completed", "stop_hook_prevented")  # others can come with no error
_LOGIN_ERRORS = ("authentication_failed", "oauth_org_not_allowed", "cloud_credential_error")
_COMMAND_OR_MENTION = re.compile(r"\A\s*/|(?<!\w)@")


class ClaudeAdapter(Peer):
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
    dispensable = re.compile(rb'\{\s*"type":\s*"(user|assistant|stream_event)"')

    def __init__(self, turn: Turn, host: Host) -> None:
        super().__init__(turn, host)
        self._meter = ClaudeMeter("scripted" if turn.route.scripted else "unknown")
        self._session = ""  # until the host is told of it
        self._streaming: dict[str, str] = {}  # the reply in flight, by the sub-agent's tool call
        self._plan = claude_tools.OwnPlan()
        self._error = ""  # the kind of the last API error
        self._result: TurnEnd | None = None
        self._unconfirmed: dict[str, asyncio.Future[bool]] = {}  # steering messages, by uuid
        self._introduced = asyncio.Event()
        self._models: list[str] = []  # on offer

    def argv(self) -> list[str]:
        turn, route = self.turn, self.turn.route
        settings: Message = {
            "permissions": {
                "ask": claude_tools.must_ask(turn),
                "deny": ["EnterWorktree"],  # work done in another one would never be committed
            }
        }
        argv = [route.executable, *route.argv, *_FLAGS]
        if turn.sandboxed:
            settings["sandbox"] = {"enabled": False}  # its own cannot start inside ours
            argv += ["--setting-sources", "user", "--strict-mcp-config"]
            argv += [f"--add-dir={f}" for f in folders_down_to(turn.workspace, turn.cwd)]
        if turn.board:
            argv += turn.board.filled(VENDORS["claude"].interface.board).arguments
        options = {"model": route.model, "effort": route.effort, "resume": turn.session}
        argv += [f"--{name}={value}" for name, value in options.items() if value]
        return [*argv, "--settings", json.dumps(settings)]

    def environment(self) -> dict[str, str]:
        env = {
            "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1",
            # A request for permission does not say where the command would run.
            "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",
        }
        if self.turn.sandboxed:
            # Leaving out the project's settings drops CLAUDE.md; this and --add-dir bring it back.
            env |= {"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1", "DISABLE_AUTOUPDATER": "1"}
            env["QD_USERS_ENV_FILE"] = self.turn.env.get("CLAUDE_ENV_FILE", "")
            env["CLAUDE_ENV_FILE"] = _WITHOUT_KEYS
        return env

    async def begin(self) -> None:
        if self.turn.sandboxed:
            # What --add-dir leaves out of the files that it would normally load.
            text = await asyncio.to_thread(instructions, self.turn, ("AGENTS.md",), _OWN_FILES)
            self._control("initialize", appendSystemPrompt=f"{_READ_NESTED}\n\n{text}".strip())
        else:
            self._control("initialize")
        if self.turn.route.payer != "unknown":
            await self._introduced.wait()
            if refusal := failures.other_payer(self.turn, self._meter.payer):
                self.host.usage(())
                self.finish(refusal)
                return
        self.send(_user_message(self.turn.prompt, self.turn.images))
        self.idle.clear()

    async def steer(self, text: str, images: Sequence[Image] = ()) -> bool:
        if self.idle.is_set():
            return False
        name = str(uuid.uuid4())
        self._unconfirmed[name] = asyncio.get_running_loop().create_future()
        self.send(_user_message(text, images) | {"uuid": name})
        return await asyncio.shield(self._unconfirmed[name])

    def interrupt(self) -> None:
        self._control("interrupt", cancel_queued=True)  # or a steering message starts a new turn

    def receive(self, message: Fields) -> None:
        match message["type"].text, message["subtype"].text:
            case "system", "init":
                self._opened(message)
            case "system", "api_retry":
                self._retrying(message)
            case "system", "model_refusal_fallback":
                model = message["fallback_model"].text
                self.host.note(f"Its model refused, and Claude Code moved to {model}.")
            case "system", "session_state_changed":
                self._state_changed(message["state"].text)
            case "rate_limit_event", _:
                self.host.windows(windows.of_claude(message["rate_limit_info"]))
            case "command_lifecycle", _ if (state := message["state"].text) != "queued":
                if confirmed := self._unconfirmed.pop(message["command_uuid"].text, None):
                    confirmed.set_result(state in ("started", "completed"))
            case "stream_event", _:
                self._streamed(message["event"], message["parent_tool_use_id"].text)
            case "assistant", _:
                self._replied(message)
            case "user", _:
                for block in message["message"]["content"]:
                    if text := claude_tools.output(block["content"]):
                        self.host.tool_output(text)
            case "control_request", _:
                self.spawn(message["request_id"].shown(), partial(self._answer, message))
            case "control_cancel_request", _:
                self.withdraw(message["request_id"].shown())
            case "control_response", _:
                about = message["response"]["response"]
                self._learn_payer(about["account"])
                self._introduced.set()
                self._models += [model["value"].text for model in about["models"]]
            case "result", _:
                self.host.usage(self._meter.settle(message))
                self._result = self._outcome(message)
                if self._result.failure and self.turn.session and message["errors"]:
                    self.finish(self._result)  # after a failed resume it exits, never idle

    def _control(self, subtype: str, **fields: object) -> None:
        self.send(
            {
                "type": "control_request",
                "request_id": subtype,
                "request": {"subtype": subtype, **fields},
            }
        )

    def _opened(self, init: Fields) -> None:
        self._learn_payer(init)
        self._session = init["session_id"].text
        if self.turn.session and self._session != self.turn.session:
            self._session = ""
            self.finish(failures.session_lost(self.turn, "it opened another in its place"))

    def _learn_payer(self, account: Fields) -> None:
        if not self.turn.route.scripted and (payer := _payer(account)):
            self._meter.payer = payer

    def _retrying(self, retry: Fields) -> None:
        status, attempt = retry["error_status"].count, retry["attempt"].count
        cause = f"{retry['error'].text} (HTTP {status})" if status else retry["error"].text
        # One retry may refresh a token. The other nine would take three minutes.
        if status == 401 and attempt > 1:
            self.finish(failures.login_required(self.turn, cause, LOGIN))
        else:
            self.host.note(f"The model's API failed: {cause}. Retry {attempt}.")

    def _state_changed(self, state: str) -> None:
        # Sub-agents can outlast a result and bring another, so only this ends the turn.
        self.withdraw("idle")
        if state != "idle":
            self.idle.clear()
            return
        self.idle.set()
        end = self._result or failures.failed(self.turn, "it stopped with no result")

        async def finish_later() -> None:
            await asyncio.sleep(CROSSING_SECONDS)
            self.finish(end)

        if self._unconfirmed:  # a message has crossed this one, and starts it again
            self.spawn("idle", finish_later)
        else:
            self.finish(end)

    def _streamed(self, event: Fields, parent: str) -> None:
        reply = self._streaming.get(parent, "")
        match event["type"].text:
            case "message_start":
                self._streaming[parent] = event["message"]["id"].text
                self._reply_seen(event["message"])
            case "message_delta":
                self._meter.reply_seen(reply, "", event["usage"])
                self.host.usage_so_far(self._meter.so_far())
            case "content_block_delta" if not parent and (text := event["delta"]["text"].text):
                self.speak(reply, text)

    def _replied(self, message: Fields) -> None:
        reply = message["message"]
        self._reply_seen(reply)
        self._error = message["error"].text
        silent = self._error or message["parent_tool_use_id"] or reply["id"].text in self.spoken
        for block in reply["content"]:
            if block["type"].text == "tool_use":
                name, arguments = block["name"].text, block["input"]
                self.announce(claude_tools.summary(name, arguments, self.turn.workspace))
                if not message["parent_tool_use_id"] and (steps := self._plan.change(block)):
                    self.host.plan(steps)
            elif block["text"].text and not silent:
                self.speak(reply["id"].text, block["text"].text)

    def _reply_seen(self, reply: Fields) -> None:
        if self._session:
            self.host.session(self._session)
            self._session = ""
        before = self._meter.so_far()
        self._meter.reply_seen(reply["id"].text, reply["model"].text, reply["usage"])
        if (now := self._meter.so_far()) != before:
            self.host.usage_so_far(now)

    def _outcome(self, result: Fields) -> TurnEnd:
        said, ending = result["result"].text, result["terminal_reason"].text
        if not result["is_error"]:
            if ending in _FINISHED:
                return TurnEnd(said)
            return failures.failed(self.turn, f"its turn ended as {ending!r}. {said}")
        cause = said or " ".join(e.text for e in result["errors"]) or result["subtype"].text
        status = result["api_error_status"].count
        if "No conversation found" in cause:
            return failures.session_lost(self.turn, cause)
        if status == 401 or self._error in _LOGIN_ERRORS:
            return failures.login_required(self.turn, cause, LOGIN)
        if status == 429 or self._error in ("rate_limit", "billing_error"):
            return failures.usage_limit(self.turn, cause)
        if status == 404 or self._error == "model_not_found":
            return failures.model_unavailable(self.turn, cause, self._models)
        return failures.failed(self.turn, cause)

    async def _answer(self, message: Fields) -> None:
        request = message["request"]
        response: Message = {"subtype": "error", "error": "Quarterdeck does not serve this request"}
        if request["subtype"].text == "can_use_tool":
            verdict = await self._verdict(request["tool_name"].text, request["input"])
            response = {"subtype": "success", "response": verdict}
        response["request_id"] = message["request_id"].raw
        self.send({"type": "control_response", "response": response})

    async def _verdict(self, tool: str, arguments: Fields) -> Message:
        if tool == "AskUserQuestion":
            return await self._ask(arguments)
        decision = await self.host.permission(
            claude_tools.permission(tool, arguments, self.turn.cwd)
        )
        if decision.allowed:
            return {"behavior": "allow", "updatedInput": arguments.raw}
        return {"behavior": "deny", "message": decision.message or DENIED}

    async def _ask(self, arguments: Fields) -> Message:
        answers = {}
        for question in arguments["questions"]:
            text = question["question"].text
            options = tuple(option["label"].text for option in question["options"])
            if (answer := await self.host.question(text, options)) is not None:
                answers[text] = answer
        if not answers:
            return {"behavior": "deny", "message": NO_ANSWER}
        given = {name: value.raw for name, value in arguments.members().items()}
        return {"behavior": "allow", "updatedInput": given | {"answers": answers}}


def _user_message(text: str, images: Sequence[Image]) -> Message:
    blocks = [*(image.anthropic_block for image in images), {"type": "text", "text": text}]
    content = blocks if images else text
    message: Message = {"type": "user", "message": {"role": "user", "content": content}}
    if _COMMAND_OR_MENTION.search(text):
        # Delivered as written. It costs the first reply its list of skills, so not always.
        message["client_composed"] = True
    return message


def _payer(account: Fields) -> Payer | None:
    if account["apiKeySource"].text not in ("", "none"):
        return "api"
    if account["apiProvider"].text not in ("", "firstParty"):
        return "api"
    if account["subscriptionType"] or account["tokenSource"].text == "CLAUDE_CODE_OAUTH_TOKEN":
        return "subscription"
    return None
