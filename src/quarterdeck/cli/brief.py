"""A task's text from the editor. It is kept until the task is queued."""

from collections.abc import Iterator
from contextlib import contextmanager

from quarterdeck.cli.common import home, tell
from quarterdeck.model.errors import Refused
from quarterdeck.system.drafts import SECRET_LOST, Drafts
from quarterdeck.system.editor import run_editor
from quarterdeck.system.scrub import MARK


@contextmanager
def edited(project: str, start: str, keep: bool) -> Iterator[str]:
    """The same command opens it again, unless the block ends well and there is no `keep`."""
    draft = Drafts(lambda: home().folder("drafts")).open("run", project, start)
    if MARK in draft.setdefault("text", start):
        tell(SECRET_LOST)
    try:
        if not (text := draft.edit("text", run_editor)).strip():
            raise Refused("empty_text", "The text is empty, so nothing was queued.")
        yield text
        if not keep:
            draft.clear()
    finally:
        if draft.get("text", "").strip() not in ("", start.strip()):
            again = "qd run --edit, with the same TEXT," if start else "qd run with no TEXT"
            tell(draft.problem or f"Your text is kept: {again} opens it again.")
