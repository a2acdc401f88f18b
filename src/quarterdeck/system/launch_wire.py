"""What the daemon and its runner on a node say to each other through a launcher's streams.

Each message is one line, so it survives a launcher that buffers lines or prints a banner. The
command line and the variables travel here, and so are in nothing that a launcher records.
"""

import json

import msgspec
from msgspec import Struct

from quarterdeck.system.sandbox import Policy

CHUNK_BYTES = 1 << 16
BEAT_SECONDS = 10

_PREFIX = b"quarterdeck "


class Order(Struct, tag=True):
    """Sent once the runner has said hello."""

    argv: list[str]
    cwd: str
    env: dict[str, str]
    tools: tuple[str, ...]
    policy: Policy | None
    shared: tuple[str, ...]  # paths that the node must see
    probe: bool  # the sandbox must be shown to work there
    identity: str
    merge_stderr: bool


class Input(Struct, tag=True):
    data: bytes  # empty at its end


class Hello(Struct, tag=True):
    node: str
    job: str


class Started(Struct, tag=True): ...


class Refusal(Struct, tag=True):
    why: str
    of_program: bool = False  # and not of the node


class Output(Struct, tag=True):
    stream: int
    data: bytes


class Beat(Struct, tag=True): ...


class Exited(Struct, tag=True):
    code: int
    survivors: list[int]


Message = Order | Input | Hello | Started | Refusal | Output | Beat | Exited


def encode(message: Message) -> bytes:
    # Unlike msgspec's, this JSON can hold a path or a variable that is not UTF-8.
    return _PREFIX + json.dumps(msgspec.to_builtins(message)).encode() + b"\n"


def decode(line: bytes) -> Message | None:
    """None for a line that is the launcher's own, or that was cut off."""
    _, ours, text = line.partition(_PREFIX)
    try:
        message: Message | None = msgspec.convert(json.loads(text), Message) if ours else None
    except (ValueError, msgspec.ValidationError):
        return None
    return message
