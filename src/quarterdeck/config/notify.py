"""How the operator hears that something waits or has ended."""

from typing import Annotated, Literal

from msgspec import Meta

from quarterdeck.config.section import Section

Dialect = Literal["osc9", "osc777", "osc99"]


class Notify(Section, frozen=True):
    bell: Annotated[bool, Meta(description="Ring the terminal's bell")] = True
    terminal: Annotated[
        Literal["auto", "off", Dialect],
        Meta(description="The sequence by which the terminal shows a desktop notification"),
    ] = "auto"
    task_end: Annotated[bool, Meta(description="Also notify when a task ends")] = True
    command: Annotated[
        tuple[str, ...], Meta(description="A program and its arguments, run by the daemon")
    ] = ()
    timeout: Annotated[
        float, Meta(gt=0, le=300, description="Seconds after which that program is stopped")
    ] = 10
    interval: Annotated[
        float, Meta(ge=0, le=3600, description="The least seconds between two runs of it")
    ] = 5
