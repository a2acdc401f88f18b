"""Other machines that run Quarterdeck. Only the user's own settings hold these."""

import re
from typing import Annotated

from msgspec import Meta

from quarterdeck.config.section import Section, checked_by
from quarterdeck.model.errors import Refused


def check_destination(name: str) -> None:
    """ssh hands the name to ProxyCommand's shell, so it must be neither an option nor a phrase."""
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.@:-]{0,252}", name):
        rule = "use letters, digits and _ . @ : - and start with a letter or a digit"
        raise Refused("bad_host", f"{name[:80]!r} cannot be a host's name: {rule}.")


_Program = Annotated[
    str, Meta(pattern=r"\A(?!-)[^\x00-\x1f\\]+\Z", title="a program's name or path")
]
_Folder = Annotated[str, Meta(pattern=r"\A(/|~/|~\Z)[^\x00]*\Z", title="a path from / or ~/")]


class HostSettings(Section, frozen=True):
    ssh: Annotated[
        Annotated[str, checked_by(check_destination)] | None,
        Meta(description="What to give to ssh, such as me@build; unset, the host's name"),
    ] = None
    qd: Annotated[_Program, Meta(description="The path of qd there")] = "qd"
    project: Annotated[_Folder, Meta(description="The folder there that stands for `.`")] = "~"
    timeout: Annotated[
        float, Meta(ge=1, le=600, description="Seconds without an answer before a link is given up")
    ] = 10
    watch: Annotated[bool, Meta(description="The screen counts its waiting approvals")] = True
