"""A route's settings as they are typed, and writing them to config.toml."""

import json
import re
from collections.abc import Mapping
from typing import Any

import msgspec

from quarterdeck.agents.copies import known_agents
from quarterdeck.config.edit import change
from quarterdeck.config.routes import RouteSettings
from quarterdeck.config.settings import Settings
from quarterdeck.model.errors import Refused
from quarterdeck.model.routing import FIELDS

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,39}", re.ASCII)


def typed(own: RouteSettings) -> dict[str, str]:
    """Those that are not at their defaults."""
    return {key: _text(value) for key, value in _changed(own).items()}


def save(file: str, settings: Settings, name: str, values: Mapping[str, str], new: bool) -> None:
    """All the values are judged before the first is written."""
    agents, before = known_agents(settings), settings.routes.get(name)
    if new and before:
        raise Refused("bad_route", f"There is a route {name} already.")
    if not before and name not in agents and not _NAME.fullmatch(name):
        rule = "up to 40 letters, digits, dots and dashes"
        raise Refused("bad_route", f"{name[:60]!r} cannot name a route: it takes {rule}.")
    old = _changed(before or RouteSettings())
    own = _parsed(typed(before or RouteSettings()) | dict(values))
    if (agent := own.agent or name) not in agents:
        problem = f"There is no agent {agent!r}." if own.agent else f"Give {name} an agent."
        raise Refused("unknown_agent", f"{problem} The agents are: {', '.join(agents)}.")
    if name in agents and agent != name:
        raise Refused("bad_route", f"{name} is an agent, so a route to {agent} needs another name.")
    if own.api_route and (own.api_route == name or own.api_route not in settings.routes):
        raise Refused("bad_route", f"The API route must be another route; {own.api_route} is not.")
    now = _changed(own) or {"agent": agent}
    for key in dict.fromkeys((*now, *old)):
        if now.get(key) != old.get(key):
            value = json.dumps(now[key], ensure_ascii=False) if key in now else None
            change(file, Settings, f"{_table(name)}.{key}", value)


def remove(file: str, settings: Settings, name: str) -> None:
    if name in known_agents(settings) and name not in settings.routes:
        advice = "Set `enabled` to false to keep the router from it."
        raise Refused("bad_route", f"{name} is the agent's own route, and stays. {advice}")
    if name not in settings.routes:
        raise Refused("unknown_route", f"There is no route {name[:60]!r}. See `qd routes`.")
    if user := next((n for n, own in settings.routes.items() if own.api_route == name), None):
        raise Refused("bad_route", f"{name} is the API route of {user}. Change that first.")
    change(file, Settings, _table(name), None)


def _table(name: str) -> str:
    return f"routes.{json.dumps(name, ensure_ascii=False)}"


def _changed(own: RouteSettings) -> dict[str, Any]:
    def flat(settings: RouteSettings) -> dict[str, Any]:
        table: dict[str, Any] = msgspec.to_builtins(settings)
        return {f"prices.{key}": usd for key, usd in table.pop("prices").items()} | table

    values, defaults = flat(own), flat(RouteSettings())
    return {key: values[key] for key, _, _ in FIELDS if values[key] != defaults[key]}


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def _parsed(values: Mapping[str, str]) -> RouteSettings:
    table: dict[str, Any] = {"prices": {}}
    for key, label, takes in FIELDS:
        if not (text := values.get(key, "").strip()):
            continue
        value: object = text.replace(",", " ").split() if key == "specialties" else text
        if key == "task_usd" or key.startswith("prices."):
            value = re.sub(r"^\$?(\.?)", lambda found: "0." * bool(found[1]), text)
        section, _, field = key.rpartition(".")
        (table[section] if section else table)[field] = value
        try:
            msgspec.convert(table, RouteSettings, strict=False)
        except msgspec.ValidationError:
            raise Refused("bad_route", f"{label} cannot be {text[:60]!r} ({takes}).") from None
    return msgspec.convert(table, RouteSettings, strict=False)
