"""Routes for the agents that are no program: a model API, or a tool that the operator drives."""

from urllib.parse import urlsplit

from quarterdeck.agents.api import ApiAdapter
from quarterdeck.config.settings import AgentSettings
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Route
from quarterdeck.system.environment import Environment


def api_route(
    agent_id: str, own: AgentSettings, env: Environment, model: str | None, effort: str | None
) -> Route:
    section, key = f"[agents.{agent_id}] in config.toml", own.key_variable
    if not _is_address(own.base_url):
        problem = "needs a `base_url` that starts with https:// or http://, and holds no password"
        raise Refused("bad_settings", f"{section} {problem}.")
    if key and not (key.isidentifier() and key == key.upper()):
        problem = "takes in `key_variable` the name of a variable in capitals, never the key"
        raise Refused("bad_settings", f"{section} {problem}.")
    if not (model := model or own.model):
        raise Refused("no_model", f"Give --model, or a `model` in {section}.")
    if key and not env.get(key):
        raise Refused("login_required", f"The agent {agent_id} needs its key in {key}. Set it.")
    url, names = own.base_url.rstrip("/"), (key,) if key else ()
    return Route(
        agent_id,
        "api",
        executable="",
        can=ApiAdapter.can,
        url=url.removesuffix("/v1") if own.dialect == "anthropic" else url,
        dialect=own.dialect,
        model=model,
        effort=effort,
        variables=names,
        key_names=names,
        scripted=own.scripted,
    )


def _is_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and not url.username
    except ValueError:
        return False
