"""Routes, and how the router chooses among them. Only the user's own settings hold these."""

from typing import Annotated, Literal

from msgspec import Meta

from quarterdeck.config.section import Section
from quarterdeck.model.plan import Billing
from quarterdeck.model.routing import Kind, Preset

_Usd = Annotated[float, Meta(ge=0, le=100_000)]
_Name = Annotated[str, Meta(pattern=r"\A[^\x00-\x20\x7f]{1,200}\Z", title="a name without spaces")]


class PriceSettings(Section, frozen=True):
    input: Annotated[_Usd | None, Meta(description="Input that was not cached")] = None
    cache_read: Annotated[_Usd | None, Meta(description="Input read from the cache")] = None
    cache_write: Annotated[_Usd | None, Meta(description="Input written to the cache")] = None
    output: Annotated[_Usd | None, Meta(description="Output")] = None


class RouteSettings(Section, frozen=True):
    agent: Annotated[_Name | None, Meta(description="Its agent; unset, the route's name")] = None
    model: Annotated[_Name | None, Meta(description="Its model; unset, the agent's own")] = None
    cli_model: Annotated[
        _Name | None, Meta(description="What the agent calls that model, if something else")
    ] = None
    quality: Annotated[
        Annotated[float, Meta(ge=0, le=100)] | None,
        Meta(description="Of 100 ordinary tasks, how many it solves; unset, the public figure"),
    ] = None
    task_usd: Annotated[
        _Usd | None, Meta(description="What an ordinary task costs; unset, it is estimated")
    ] = None
    prices: Annotated[
        PriceSettings, Meta(description="USD for a million tokens; unset is unknown, 0 is free")
    ] = PriceSettings()
    specialties: Annotated[
        tuple[Kind, ...], Meta(description="The kinds of task that it is better at")
    ] = ()
    billing: Annotated[Billing, Meta(description="Who may pay")] = "subscription-first"
    api_route: Annotated[
        _Name | None, Meta(description="The route that pays by API when this one's plan cannot")
    ] = None
    enabled: Annotated[bool, Meta(description="The router may choose it")] = True


class Routing(Section, frozen=True):
    preset: Annotated[Preset, Meta(description="How much a right result is worth")] = "balanced"
    ratings: Annotated[bool, Meta(description="Your ratings count")] = True
    review: Annotated[
        Literal["off", "sample", "always"],
        Meta(description="A stronger route reviews no task, one in five, or each"),
    ] = "off"
    figures_url: Annotated[
        Annotated[str, Meta(pattern=r"\Ahttps?://\S+\Z", title="an http or https address")] | None,
        Meta(description="Recorded results, for `qd routes refresh figures`"),
    ] = None
