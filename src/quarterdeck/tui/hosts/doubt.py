"""Telling a dialog's user that the link dropped while its command was on the way."""

from collections.abc import Iterator
from contextlib import contextmanager

from quarterdeck.tui.dialogs.base import Dialog
from quarterdeck.tui.mirror import Mirror

DOUBT = "The link dropped. This goes on once it is back, and happens only once."


@contextmanager
def told_in(dialog: Dialog, mirror: Mirror) -> Iterator[None]:
    def changed() -> None:
        if dialog.is_attached:
            dialog.refuse(DOUBT * mirror.link_down)

    mirror.listen(changed)
    try:
        yield
    finally:
        mirror.unlisten(changed)
