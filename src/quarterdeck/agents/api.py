"""A model API as an agent. It answers in text, and has no tool and no file."""

import asyncio
import importlib
import json
import ssl
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from quarterdeck.agents import failures
from quarterdeck.agents.api_dialects import DIALECTS, Dialect
from quarterdeck.agents.contract import Adapter, Starter, TurnEnd
from quarterdeck.agents.fields import Fields
from quarterdeck.model.plan import Capabilities
from quarterdeck.model.text import duration
from quarterdeck.system.paths import write_private

if TYPE_CHECKING:
    import httpx

TRIES = 4
MAX_WAIT_SECONDS = 120
CONNECT_SECONDS = 20
MAX_REPLY_BYTES = 64 << 20
MAX_ERROR_BYTES = 1 << 20
_PASSING = (408, 429, 500, 502, 503, 504, 529)
_CUT_OFF = ("length", "max_tokens", "model_context_window_exceeded", "content_filter", "refusal")


class ApiAdapter(Adapter):
    can = Capabilities(files=False, resume=True, model=True, effort=True, images=True, usage=True)

    async def take(self, start: Starter) -> TurnEnd:
        turn = self.turn
        self._dialect: Dialect = DIALECTS[turn.route.dialect]()
        self._key = "".join(turn.env.get(name, "") for name in turn.route.key_names).strip()
        self._file = Path(turn.history, turn.session or uuid.uuid4().hex)
        try:
            earlier = json.loads(self._file.read_bytes()) if turn.session else []
        except (OSError, ValueError):
            return self._unpaid(failures.session_lost(turn, "its record is gone"))
        if not (self._key.isascii() and self._key.isprintable()):
            return self._unpaid(self._refused(401, "the key holds characters that no key has"))
        self._messages = [*earlier, self._dialect.user(turn.prompt, turn.images)]
        await asyncio.to_thread(importlib.import_module, "httpx")  # too slow for the loop
        import httpx

        try:
            async with await asyncio.to_thread(self._client) as client:
                return await self._ask(client)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            cause = f"cannot connect to {turn.route.url} ({error or 'timed out'})"
            return self._unpaid(failures.failed(turn, cause))
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, RecursionError) as error:
            return failures.failed(turn, self._without_key(f"{turn.route.url}: {error!r}"))

    def _client(self) -> "httpx.AsyncClient":
        """With the caller's proxy and authorities; the daemon's own are nobody's choice."""
        from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

        import httpx

        env, url = self.turn.env, urlsplit(self.turn.route.url)

        def named(name: str) -> str:
            return env.get(name) or env.get(name.upper(), "")

        direct = url.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass_environment(
            url.netloc, {"no": named("no_proxy")}
        )
        places = {"cafile": env.get("SSL_CERT_FILE"), "capath": env.get("SSL_CERT_DIR")}
        return httpx.AsyncClient(
            headers=self._dialect.headers(self._key),
            proxy=None if direct else named(f"{url.scheme}_proxy") or named("all_proxy") or None,
            verify=ssl.create_default_context(**places) if any(places.values()) else True,  # type: ignore[arg-type]
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            trust_env=False,
        )

    async def _ask(self, client: "httpx.AsyncClient") -> TurnEnd:
        route, dialect = self.turn.route, self._dialect
        body = {"model": route.model, "stream": True} | dialect.body(self._messages, route.effort)
        for number in range(1, TRIES + 1):
            async with client.stream("POST", route.url + dialect.path, json=body) as response:
                self.host.alive()
                if response.is_success:
                    return await self._read(response)
                status, cause = response.status_code, await _complaint(response)
                wait = _retry_after(response.headers.get("retry-after"), 2.0 ** (number - 1))
            if status not in _PASSING or number == TRIES:
                break
            if wait > MAX_WAIT_SECONDS:
                end = self._refused(status, f"{cause}; it asks for a wait of {duration(wait)}")
                return self._unpaid(replace(end, resets_at=time.time() + wait))
            self.host.note(f"The model's API gave HTTP {status}. Retry in {duration(wait)}.")
            await asyncio.sleep(wait)
        if status == 404 or "model_not_found" in cause:
            return self._unpaid(await self._no_such_model(client, cause))
        return self._unpaid(self._refused(status, cause))

    async def _read(self, response: "httpx.Response") -> TurnEnd:
        dialect, pieces = self._dialect, list[str]()
        self._remember()
        self.host.session(self._file.name)
        try:
            async for event in _events(response):
                self.host.alive()
                if error := event["error"]:
                    cause = self._without_key(error["message"].text or error.shown())
                    return failures.failed(self.turn, cause)
                if text := dialect.read(event):
                    pieces.append(text)
                    self.host.text(text)
                self.host.usage_so_far(dialect.usage())
        finally:
            if answer := "".join(pieces):
                self._messages.append({"role": "assistant", "content": answer})
                self._remember()
        if not dialect.stop:
            return failures.failed(self.turn, "its reply was no event stream, or broke off")
        if usage := dialect.usage():
            self.host.usage(usage)
        if dialect.stop in _CUT_OFF:
            return failures.failed(self.turn, f"its reply was cut off ({dialect.stop})")
        return TurnEnd(answer)

    async def _no_such_model(self, client: "httpx.AsyncClient", cause: str) -> TurnEnd:
        import httpx

        url = self.turn.route.url + self._dialect.models_path
        with suppress(httpx.HTTPError, ValueError, RecursionError):
            async with client.stream("GET", url, timeout=CONNECT_SECONDS) as response:
                listed = Fields(json.loads(await _start_of(response)))["data"]
            if models := [model["id"].text for model in listed]:
                return failures.model_unavailable(self.turn, self._without_key(cause), models)
        return self._refused(404, f"{cause}; check the model and the `base_url`")

    def _refused(self, status: int, cause: str) -> TurnEnd:
        cause = f"HTTP {status}: {self._without_key(cause)}"
        if status == 401:
            return failures.login_required(self.turn, cause, "")
        if status in (402, 429):
            return failures.usage_limit(self.turn, cause)
        return failures.failed(self.turn, cause)

    def _unpaid(self, end: TurnEnd) -> TurnEnd:
        self.host.usage(())
        return end

    def _without_key(self, text: str) -> str:
        """Some servers quote the key that they refuse."""
        return text.replace(self._key, "(the key)") if self._key else text

    def _remember(self) -> None:
        write_private(str(self._file), json.dumps(self._messages).encode())


async def _events(response: "httpx.Response") -> AsyncIterator[Fields]:
    """Lines are split here, since httpx also ends one at separators that JSON text may hold."""
    rest, total = b"", 0
    async for chunk in response.aiter_bytes():
        if (total := total + len(chunk)) > MAX_REPLY_BYTES:
            raise ValueError(f"the reply is over the limit of {MAX_REPLY_BYTES >> 20} MiB")
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            field, _, data = line.partition(b":")
            if field == b"data" and data.strip() not in (b"", b"[DONE]"):
                yield Fields(json.loads(data))


async def _start_of(response: "httpx.Response") -> bytes:
    return await anext(response.aiter_bytes(MAX_ERROR_BYTES), b"")


async def _complaint(response: "httpx.Response") -> str:
    body = await _start_of(response)
    with suppress(ValueError, RecursionError):
        error = Fields(json.loads(body))["error"]
        if message := error["message"].text or error.text:
            return f"{message} ({error['code'].text})" if error["code"].text else message
    return body[:300].decode(errors="replace") or response.reason_phrase


def _retry_after(header: str | None, otherwise: float) -> float:
    """Seconds, or a date."""
    with suppress(ValueError, OverflowError):
        if header and header.replace(".", "", 1).isdigit():
            return min(float(header), 1e9)
        if header:
            return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    return otherwise
