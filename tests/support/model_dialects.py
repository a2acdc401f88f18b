"""One scripted reply, in the streaming form of each vendor's API."""

import json
import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from quarterdeck.model.money import Tokens

Json = dict[str, Any]

REPLY = Tokens(input=100, cache_read=1000, cache_write=10, output=20)

_OPTIONS = [{"label": "Yes", "description": "Go ahead"}, {"label": "No", "description": "Do not"}]
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass(frozen=True)
class Step:
    verb: str
    argument: str
    held: bool = False


def _text(content: str | list[Json] | None) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content or [])


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def _words(text: str) -> list[str]:
    return re.findall(r"\S+\s*|\s+", text)


def _file_arguments(argument: str) -> tuple[str, str]:
    path, _, content = argument.partition(" ")
    return path, content.replace("\\n", "\n").removesuffix("\n") + "\n"


class Messages:
    """The Anthropic Messages API, with Claude Code's tool names."""

    tokens = REPLY

    @staticmethod
    def history(body: Json) -> list[tuple[str, str]]:
        found: list[tuple[str, str]] = []
        for message in body["messages"]:
            if message["role"] == "assistant":
                continue
            content = message["content"]
            for block in [{"text": content}] if isinstance(content, str) else content:
                if block.get("type") == "tool_result":
                    found.append(("result", _text(block.get("content"))))
                else:
                    found.append(("prompt", block.get("text", "")))
        return found

    @staticmethod
    def call(step: Step) -> tuple[str, Json]:
        if step.verb == "write":
            path, content = _file_arguments(step.argument)
            return "Write", {"file_path": path, "content": content}
        if step.verb == "run":
            return "Bash", {"command": step.argument}
        if step.verb == "ask":
            form = {"header": "Question", "options": _OPTIONS, "multiSelect": False}
            questions = [{"question": text, **form} for text in step.argument.split(" | ")]
            return "AskUserQuestion", {"questions": questions}
        name, _, arguments = step.argument.partition(" ")
        return name, json.loads(arguments or "{}")

    @classmethod
    def events(cls, body: Json, step: Step) -> Iterator[Json]:
        usage = {
            "input_tokens": REPLY.input,
            "cache_read_input_tokens": REPLY.cache_read,
            "cache_creation_input_tokens": REPLY.cache_write,
            "output_tokens": 1,
        }
        message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "content": []}
        yield {
            "type": "message_start",
            "message": {**message, "model": body["model"], "stop_reason": None, "usage": usage},
        }
        block: Json
        if step.verb == "say":
            block, stop = {"type": "text", "text": ""}, "end_turn"
            deltas = [{"type": "text_delta", "text": w} for w in _words(step.argument or "...")]
        else:
            name, arguments = cls.call(step)
            block = {"type": "tool_use", "id": _new_id("toolu"), "name": name, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(arguments)}]
            stop = "tool_use"
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": stop, "stop_sequence": None},
            "usage": {"output_tokens": REPLY.output},
        }
        yield {"type": "message_stop"}

    @staticmethod
    def error(status: int) -> Json:
        kind = _ERROR_TYPES.get(status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": f"scripted {status}"}}

    @classmethod
    def limit(cls, resets_at: int) -> tuple[Json, dict[str, str]]:
        fields = {
            "status": "rejected",
            "reset": str(resets_at),
            "representative-claim": "five_hour",
            "5h-utilization": "1.0",
            "5h-reset": str(resets_at),
        }
        return cls.error(429), {f"anthropic-ratelimit-unified-{k}": v for k, v in fields.items()}


class Responses:
    """The OpenAI Responses API, with Codex's tool names."""

    tokens = replace(REPLY, cache_write=0)

    @staticmethod
    def history(body: Json) -> list[tuple[str, str]]:
        found: list[tuple[str, str]] = []
        for item in body["input"]:
            if item.get("type", "").endswith("_call_output"):
                found.append(("result", _text(item.get("output"))))
            elif item.get("type") == "agent_message":  # a sub-agent's brief
                found += [("prompt", part.get("encrypted_content", "")) for part in item["content"]]
            elif item.get("role") == "user":
                found.append(("prompt", _text(item["content"])))
        return found

    @staticmethod
    def call(body: Json, step: Step) -> Json:
        def function(name: str, arguments: Json) -> Json:
            namespace, _, name = name.rpartition(".")
            item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
            return {**item, "namespace": namespace} if namespace else item

        if step.verb == "write":
            path, content = _file_arguments(step.argument)
            lines = "".join(f"+{line}\n" for line in content.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"
            if any(tool.get("name") == "apply_patch" for tool in body.get("tools") or []):
                return {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
            return function("exec_command", {"cmd": f"apply_patch <<'PATCH'\n{patch}PATCH"})
        if step.verb == "run":
            return function("exec_command", {"cmd": step.argument})
        if step.verb == "ask":
            options = [option["label"] for option in _OPTIONS]
            questions = [{"title": text, "options": options} for text in step.argument.split(" | ")]
            return function("request_user_input_async", {"questions": questions})
        name, _, arguments = step.argument.partition(" ")
        return function(name, json.loads(arguments or "{}"))

    @classmethod
    def events(cls, body: Json, step: Step) -> Iterator[Json]:
        response = {"id": _new_id("resp"), "model": body["model"]}
        yield {"type": "response.created", "response": response}
        item: Json
        if step.verb == "say":
            text = step.argument or "..."
            item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": []}
            yield {"type": "response.output_item.added", "output_index": 0, "item": item}
            for word in _words(text):
                yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": word}
            item = {**item, "content": [{"type": "output_text", "text": text}]}
        else:
            item = {**cls.call(body, step), "call_id": _new_id("call")}
        yield {"type": "response.output_item.done", "output_index": 0, "item": item}
        usage = {
            "input_tokens": REPLY.input + REPLY.cache_read,
            "input_tokens_details": {"cached_tokens": REPLY.cache_read},
            "output_tokens": REPLY.output,
            "output_tokens_details": {"reasoning_tokens": 5},
            "total_tokens": REPLY.input + REPLY.cache_read + REPLY.output,
        }
        yield {"type": "response.completed", "response": {**response, "usage": usage}}

    @staticmethod
    def error(status: int) -> Json:
        kind = _ERROR_TYPES.get(status, "server_error")
        return {"error": {"type": kind, "message": f"scripted {status}"}}

    @staticmethod
    def limit(resets_at: int) -> tuple[Json, dict[str, str]]:
        error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}
        fields = {"used-percent": "100", "window-minutes": "300", "reset-at": str(resets_at)}
        return {"error": error}, {f"x-codex-primary-{k}": v for k, v in fields.items()}
