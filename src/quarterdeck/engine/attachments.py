"""Files and images that a brief or a message names with `@path`."""

import base64
import hashlib
import mimetypes
import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from quarterdeck.agents.contract import Image
from quarterdeck.agents.readonly import is_secret
from quarterdeck.model.errors import Refused
from quarterdeck.model.message import Attachment
from quarterdeck.model.plan import Route
from quarterdeck.model.text import size
from quarterdeck.system.environment import Environment, expand_home

MAX_FILES = 10
MAX_TEXT_BYTES = 256 << 10
MAX_IMAGE_BYTES = 3_750_000  # the model APIs take 5 MB, once it is in base64

_MENTION = re.compile(r"""(?<![^\s(\[])@(?:"([^"\n]{1,1000})"|(\S{1,1000}))""")
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
mimetypes.types_map.setdefault(".webp", "image/webp")


def find(
    text: str, project: str, env: Environment, routes: Sequence[Route]
) -> tuple[Attachment, ...]:
    """A mention of what is no file, such as a decorator or a folder, stays text."""
    found: dict[str, Attachment] = {}
    for quoted, bare in dict.fromkeys(_MENTION.findall(text)):
        name = quoted or bare.rstrip(".,;:!?)]")
        path = os.path.join(project, expand_home(name, env))
        kind = mimetypes.types_map.get(os.path.splitext(name)[1].lower())
        image_type = kind if kind in _IMAGE_TYPES else None
        if os.path.isfile(path):
            found.setdefault(os.path.realpath(path), Attachment(name, path, image_type))
        elif image_type:
            raise Refused("bad_attachment", f"Cannot attach {name}: there is no such file.")
    if len(found) > MAX_FILES:
        raise Refused("bad_attachment", f"At most {MAX_FILES} files can be attached at once.")
    blind = [route.agent for route in routes if not route.can.images]
    for attachment in found.values():
        if attachment.image_type and blind:
            raise Refused("bad_attachment", f"The agent {blind[0]} cannot be sent an image.")
        _read(attachment)
    return tuple(found.values())


def keep(attachments: Sequence[Attachment], folder: str) -> tuple[Attachment, ...]:
    """Copies, so that what is sent later is what was meant now."""
    kept = []
    for attachment in attachments:
        content = _read(attachment)
        copy = Path(folder, hashlib.sha256(content).hexdigest())
        copy.write_bytes(content)
        kept.append(replace(attachment, path=str(copy)))
    return tuple(kept)


def unfold(text: str, attachments: Sequence[Attachment]) -> tuple[str, tuple[Image, ...]]:
    """The text with the attached texts after it, and the images."""
    parts, images = [text], []
    for attachment in attachments:
        content = Path(attachment.path).read_bytes()
        if attachment.image_type:
            images.append(Image(attachment.image_type, base64.b64encode(content).decode()))
        else:
            body = content.decode("utf-8-sig")
            parts.append(f'<attached name="{attachment.name}">\n{body}\n</attached>')
    return "\n\n".join(parts), tuple(images)


def _read(attachment: Attachment) -> bytes:
    limit = MAX_IMAGE_BYTES if attachment.image_type else MAX_TEXT_BYTES
    names = (attachment.path, os.path.realpath(attachment.path))
    try:
        if any(is_secret(os.path.basename(name).casefold()) for name in names):
            raise ValueError("a file of that name holds secrets")
        with open(attachment.path, "rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise ValueError(f"it is over the limit of {size(limit)}")
        if not attachment.image_type and "\0" in content.decode("utf-8-sig"):
            raise UnicodeError
    except UnicodeError:
        problem = "it is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image"
    except (OSError, ValueError) as error:
        problem = getattr(error, "strerror", None) or str(error)
    else:
        return content
    message = f"Cannot attach {attachment.name}: {problem}. Leave out the @ to only name it."
    raise Refused("bad_attachment", message)
