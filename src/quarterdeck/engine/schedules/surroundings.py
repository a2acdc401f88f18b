"""Parting a caller's environment into what a schedule may store and what stays in memory."""

from quarterdeck.model.plan import Plan
from quarterdeck.model.schedule import Surroundings
from quarterdeck.system.environment import (
    URL_LOGIN,
    URL_PASSWORD,
    Environment,
    for_child,
    is_kept,
    is_secret_name,
    without_git_logins,
)
from quarterdeck.system.scrub import scrub


def storable(env: Environment, plan: Plan) -> Surroundings:
    granted = (*plan.grants.env, *plan.setup_grants.env)
    keys = {name for package in plan.packages for r in package.routes for name in r.key_names}
    variables = {
        name: value
        for name, value in without_git_logins(env, ()).items()
        if _is_text(name + value) and name not in keys and not _is_secret(name, value)
    }
    withheld = tuple(name for name in env if name not in variables and _is_text(name))
    passed = for_child(env, granted)
    needed = (n for n in withheld if n in passed and (is_kept(n, granted) or _has_login(env[n])))
    return Surroundings(variables, withheld, tuple(needed))


def secrets(stored: Surroundings, env: Environment) -> dict[str, str]:
    return {name: env[name] for name in stored.withheld if name in env}


def for_planning(stored: Surroundings, env: Environment) -> dict[str, str]:
    """A plan asks only whether a key is set. One that is lost must not change who pays."""
    lost = (name for name in stored.withheld if name not in env)
    return {**dict.fromkeys(filter(is_secret_name, lost), "withheld"), **env}


def _is_secret(name: str, value: str) -> bool:
    if name.startswith("GIT_CONFIG_"):  # they come in counted pairs, and have lost their logins
        return scrub(value) != value
    return is_secret_name(name) or _has_login(value) or scrub(value) != value


def _has_login(value: str) -> bool:
    return bool(URL_PASSWORD.search(value) or URL_LOGIN.search(value))


def _is_text(value: str) -> bool:
    return value.encode(errors="ignore").decode() == value
