"""What the sandbox lets through beyond its defaults."""

from typing import Annotated

from msgspec import Meta

from quarterdeck.config.section import Section

_Path = Annotated[str, Meta(pattern=r"\A(/|~/)[^\x00]+\Z", title="a path from / or ~/")]
_Variable = Annotated[str, Meta(pattern=r"\A\w+\*?\Z", title="a variable's name, or PREFIX_*")]


class GrantSettings(Section, frozen=True):
    read: Annotated[
        tuple[_Path, ...], Meta(description="Hidden files and folders that may be read")
    ] = ()
    write: Annotated[
        tuple[_Path, ...], Meta(description="Further files and folders that may be written")
    ] = ()
    env: Annotated[
        tuple[_Variable, ...], Meta(description="Secret-named variables that are passed on")
    ] = ()


class SandboxSettings(GrantSettings, frozen=True):
    setup: Annotated[GrantSettings, Meta(description="Grants to set-up alone")] = GrantSettings()
