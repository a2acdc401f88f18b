"""Framing: a four-byte length, then one MessagePack value. These shapes never change."""

from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Raw, Struct

from quarterdeck.model.errors import QuarterdeckError, Refused, Unreachable
from quarterdeck.protocol.commands import Command, Role

MAX_FRAME_BYTES = 64 * 1024 * 1024
# In place of a command's name, these steer the stream that has the same id.
NEXT, STOP = "Next", "Stop"
# An id that starts so came over a link that may drop, and may well be asked again.
FROM_AFAR = "afar-"
NOTHING = Raw(b"\xc0")

R = TypeVar("R")


class Hello(Struct):
    """A client's first frame. It need not wait for anything before it sends commands."""

    version: str
    role: Role
    env: dict[bytes, bytes]


class Ask(Struct, array_like=True):
    id: str  # made by the client; empty when it wants no reply
    name: str
    body: Raw = NOTHING


class Reply(Struct, array_like=True):
    id: str
    kind: Literal["item", "done", "error"]
    body: Raw = NOTHING


class Failure(Struct):
    code: str
    message: str
    exit_code: int


def frame(message: Hello | Ask | Reply) -> bytes:
    body = encode(message)
    return len(body).to_bytes(4) + body


def encode(value: object) -> bytes:
    try:
        body = msgspec.msgpack.encode(value)
    except UnicodeEncodeError:
        raise Refused("bad_text", "The text or a path is not valid UTF-8.") from None
    except OverflowError:
        raise Refused("bad_number", "That number is too large.") from None
    _check_size(len(body))
    return body


def ask(command_id: str, command: Command[Any]) -> bytes:
    return frame(Ask(command_id, type(command).__name__, Raw(encode(command))))


def failure(command_id: str, error: QuarterdeckError) -> Reply:
    message = error.message.encode(errors="replace").decode()
    body = Failure(error.code, message, error.exit_code)
    return Reply(command_id, "error", Raw(encode(body)))


def result(reply: Reply, command: Command[R]) -> R:
    """What the reply carries, or its error raised."""
    if reply.kind == "error":
        raise error_in(reply)
    value: R = msgspec.msgpack.decode(reply.body, type=command.result_type())
    return value


def error_in(reply: Reply) -> QuarterdeckError:
    found = msgspec.msgpack.decode(reply.body, type=Failure)
    kinds = {kind.exit_code: kind for kind in (Refused, Unreachable)}
    return kinds.get(found.exit_code, QuarterdeckError)(found.code, found.message)


class Frames:
    """Cuts a byte stream into frames."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        buffer, frames = self._buffer, []
        buffer += data
        while len(buffer) >= 4:
            _check_size(size := int.from_bytes(buffer[:4]))
            if len(buffer) < 4 + size:
                break
            frames.append(bytes(buffer[4 : 4 + size]))
            del buffer[: 4 + size]
        return frames


def _check_size(size: int) -> None:
    if size > MAX_FRAME_BYTES:
        raise Refused("too_large", f"A message may have at most {MAX_FRAME_BYTES >> 20} MiB.")
