"""The two shapes in which model APIs take a conversation and stream a reply."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence

from quarterdeck.agents.contract import Image
from quarterdeck.agents.fields import Fields
from quarterdeck.agents.meters import ClaudeMeter
from quarterdeck.model.money import Call, Tokens, Usage

Json = dict[str, object]

MAX_OUTPUT_TOKENS = 16_000  # Anthropic's API requires a limit


class Dialect(ABC):
    """Reads one reply."""

    path: str
    models_path: str

    def __init__(self) -> None:
        self.stop = ""  # why the reply ended, once it has

    @abstractmethod
    def headers(self, key: str) -> dict[str, str]: ...

    @abstractmethod
    def body(self, messages: Sequence[object], effort: str | None) -> Json: ...

    @abstractmethod
    def image(self, image: Image) -> Json: ...

    @abstractmethod
    def read(self, event: Fields) -> str:
        """The text that the event adds."""

    @abstractmethod
    def usage(self) -> tuple[Usage, ...]: ...

    def user(self, text: str, images: Sequence[Image]) -> Json:
        parts = [*map(self.image, images), {"type": "text", "text": text}]
        return {"role": "user", "content": parts if images else text}


class OpenAi(Dialect):
    path, models_path = "/chat/completions", "/models"
    _usage: tuple[Usage, ...] = ()

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def body(self, messages: Sequence[object], effort: str | None) -> Json:
        body: Json = {"messages": messages, "stream_options": {"include_usage": True}}
        return body | ({"reasoning_effort": effort} if effort else {})

    def image(self, image: Image) -> Json:
        return {"type": "image_url", "image_url": {"url": image.url}}

    def read(self, event: Fields) -> str:
        if used := event["usage"]:
            cached = used["prompt_tokens_details"]["cached_tokens"].count
            fresh = max(used["prompt_tokens"].count - cached, 0)
            tokens = Tokens(fresh, cached, 0, used["completion_tokens"].count)
            model, calls = event["model"].text or None, (Call(tokens, time.time()),)
            self._usage = (Usage(tokens, None, model, "api", calls=calls),)
        choice = next(iter(event["choices"]), Fields())
        self.stop = choice["finish_reason"].text or self.stop
        return choice["delta"]["content"].text or choice["delta"]["refusal"].text

    def usage(self) -> tuple[Usage, ...]:
        return self._usage


class Anthropic(Dialect):
    path, models_path = "/v1/messages", "/v1/models"

    def __init__(self) -> None:
        super().__init__()
        self._meter = ClaudeMeter("api")

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def body(self, messages: Sequence[object], effort: str | None) -> Json:
        body: Json = {"messages": messages, "max_tokens": MAX_OUTPUT_TOKENS}
        return body | ({"output_config": {"effort": effort}} if effort else {})

    def image(self, image: Image) -> Json:
        return image.anthropic_block

    def read(self, event: Fields) -> str:
        reply = event["message"] or event
        if reply["usage"]:
            self._meter.reply_seen("", reply["model"].text, reply["usage"])
        self.stop = event["delta"]["stop_reason"].text or self.stop
        return event["delta"]["text"].text

    def usage(self) -> tuple[Usage, ...]:
        return self._meter.so_far()


DIALECTS: dict[str, type[Dialect]] = {"openai": OpenAi, "anthropic": Anthropic}
