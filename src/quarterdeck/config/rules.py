"""The operator's rules on what agents may do, and where their fetch tool may go."""

import shlex
from typing import Annotated

from msgspec import Meta

from quarterdeck.config.section import CRITICAL, Section

_CommandPattern = Annotated[
    str,
    Meta(
        max_length=1000,
        pattern=r"""\A(?=\s*\S)(?:[^'"|;&<>()$`\\\n]|'[^']*'|"[^"$`\\]*")+\Z""",
        title="the words of one command, with any of |;&<>()$`\\ in single quotes",
    ),
]
_Pattern = Annotated[
    str, Meta(max_length=1000, pattern=r"\A[^\x00-\x20][^\x00-\x1f]*\Z", title="a name or a path")
]
_Host = Annotated[
    str,
    Meta(
        pattern=r"\A(?:(?:\*\.)?[\w-]+(?:\.[\w-]+)*\.?|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:]*)\Z",
        title="a host, such as docs.python.org or *.example.com, with no scheme or port",
    ),
]


class RuleSet(Section, frozen=True):
    commands: Annotated[
        tuple[_CommandPattern, ...], Meta(description='Commands, such as "npm test *"')
    ] = ()
    read: Annotated[tuple[_Pattern, ...], Meta(description='Paths read, such as "data/**"')] = ()
    edit: Annotated[tuple[_Pattern, ...], Meta(description='Paths changed, such as "*.lock"')] = ()
    tools: Annotated[
        tuple[_Pattern, ...], Meta(description='Tools by name, such as "mcp__docs__*"')
    ] = ()

    @property
    def command_words(self) -> list[list[str]]:
        return [shlex.split(command) for command in self.commands]


class Rules(Section, frozen=True):
    allow: Annotated[RuleSet, Meta(description="What agents may do unasked")] = RuleSet()
    ask: Annotated[RuleSet, Meta(description="What asks, also when unattended")] = RuleSet()
    deny: Annotated[RuleSet, Meta(description="What is refused, always")] = RuleSet()


class Fetch(Section, frozen=True):
    domains: Annotated[
        tuple[_Host, ...] | None,
        Meta(description="Fetch from these unasked and from no others; unset, each asks"),
        CRITICAL,
    ] = None
    allow_private: Annotated[
        bool, Meta(description="Let it reach private addresses, such as 10.x and 192.168.x")
    ] = False
    private_hosts: Annotated[
        tuple[_Host, ...], Meta(description="Hosts that it may reach at a private address")
    ] = ()
