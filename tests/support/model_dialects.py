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
# The first of each is Claude Code's name, and is called where the agent offers none.
_TOOLS = {
    "write": ("Write", "write", "write_file", "create", "search_replace"),
    "run": ("Bash", "bash", "shell", "run_shell_command", "run_terminal_command"),
}
_FILLERS = {"boolean": False, "integer": 30, "number": 30, "array": []}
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


def _offered_call(step: Step, tools: dict[str, Json]) -> tuple[str, Json]:
    """The call in the agent's own terms, read from the schemas of the tools that it offers."""
    if step.verb not in _TOOLS:
        name, _, arguments = step.argument.partition(" ")
        return name, json.loads(arguments or "{}")
    known = _TOOLS[step.verb]
    name = next((name for name in known if name in tools), known[0])
    schema = tools.get(name, {})
    properties = schema.get("properties", {})

    def key(*names: str) -> str:
        return next((name for name in names if name in properties), names[0])

    call: Json = {"command": step.argument}
    if step.verb == "write":
        path, content = _file_arguments(step.argument)
        call = {
            key("file_path", "filePath", "path"): path,
            key("content", "file_text", "new_string"): content,
        }
    for required in schema.get("required", []):
        filler = _FILLERS.get(properties[required].get("type"), "scripted step")
        call.setdefault(required, "" if required == "old_string" else filler)
    return name, call


class Messages:
    """The Anthropic Messages API."""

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
    def call(body: Json, step: Step) -> tuple[str, Json]:
        if step.verb == "ask":
            form = {"header": "Question", "options": _OPTIONS, "multiSelect": False}
            questions = [{"question": text, **form} for text in step.argument.split(" | ")]
            return "AskUserQuestion", {"questions": questions}
        tools = {tool["name"]: tool.get("input_schema", {}) for tool in body.get("tools") or []}
        return _offered_call(step, tools)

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
            name, arguments = cls.call(body, step)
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


class ChatCompletions:
    """OpenAI's chat completions, which most other providers copy."""

    tokens = Responses.tokens
    error = Responses.error
    limit = Responses.limit

    @staticmethod
    def history(body: Json) -> list[tuple[str, str]]:
        found: list[tuple[str, str]] = []
        for message in body["messages"]:
            content = message.get("content")
            if message["role"] == "tool":
                found.append(("result", _text(content)))
            elif message["role"] == "user":
                # One for each part, since agents merge a cancelled prompt into the next.
                parts = content if isinstance(content, list) else [{"text": content}]
                found += [("prompt", part.get("text", "")) for part in parts]
        return found

    @staticmethod
    def events(body: Json, step: Step) -> Iterator[Json | str]:
        head = {"id": _new_id("chatcmpl"), "object": "chat.completion.chunk", "created": 0}
        head["model"] = body["model"]

        def chunk(delta: Json, finish: str | None = None) -> Json:
            return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

        yield chunk({"role": "assistant"})
        if step.verb == "say":
            yield from (chunk({"content": word}) for word in _words(step.argument or "..."))
        else:
            offered = [tool["function"] for tool in body.get("tools") or []]
            name, arguments = _offered_call(
                step, {f["name"]: f.get("parameters", {}) for f in offered}
            )
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
            yield chunk({"tool_calls": [call]})
        yield chunk({}, "stop" if step.verb == "say" else "tool_calls")
        usage = {
            "prompt_tokens": REPLY.input + REPLY.cache_read,
            "prompt_tokens_details": {"cached_tokens": REPLY.cache_read},
            "completion_tokens": REPLY.output,
            "total_tokens": REPLY.input + REPLY.cache_read + REPLY.output,
        }
        yield {**head, "choices": [], "usage": usage}
        yield "[DONE]"


class GenerateContent:
    """The Gemini API."""

    tokens = Responses.tokens

    @staticmethod
    def history(body: Json) -> list[tuple[str, str]]:
        parts = [p for turn in body["contents"] if turn["role"] != "model" for p in turn["parts"]]
        return [
            ("result", json.dumps(part["functionResponse"]["response"]))
            if "functionResponse" in part
            else ("prompt", part.get("text", ""))
            for part in parts
        ]

    @staticmethod
    def events(body: Json, step: Step) -> Iterator[Json]:
        part: Json = {"text": step.argument or "..."}
        if step.verb != "say":
            offered = [f for t in body.get("tools", []) for f in t.get("functionDeclarations", [])]
            tools = {f["name"]: f.get("parametersJsonSchema", {}) for f in offered}
            name, arguments = _offered_call(step, tools)
            part = {"functionCall": {"name": name, "args": arguments}}
        head = {"responseId": _new_id("resp"), "modelVersion": body["model"]}
        yield head
        usage = {
            "promptTokenCount": REPLY.input + REPLY.cache_read,
            "cachedContentTokenCount": REPLY.cache_read,
            "candidatesTokenCount": REPLY.output,
            "totalTokenCount": REPLY.input + REPLY.cache_read + REPLY.output,
        }
        reply = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        yield {**head, "candidates": [reply], "usageMetadata": usage}

    @staticmethod
    def error(status: int) -> Json:
        kind = {401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}.get(status, "UNKNOWN")
        return {"error": {"code": status, "message": f"scripted {status}", "status": kind}}

    @classmethod
    def limit(cls, resets_at: int) -> tuple[Json, dict[str, str]]:
        body = cls.error(429)
        quota = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}
        body["error"]["details"] = [
            {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [quota]}
        ]
        return body, {}
