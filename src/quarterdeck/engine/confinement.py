"""The policy of each kind of process. The sandbox enforces it, and the boundaries view shows it."""

import hashlib
import os
from collections.abc import Sequence
from typing import Literal

from quarterdeck.config.sandbox import GrantSettings
from quarterdeck.config.settings import Settings
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Grants, Plan, Route
from quarterdeck.system.environment import Environment, expand_home, for_child, without_git_logins
from quarterdeck.system.paths import Home, runtime_folder
from quarterdeck.system.sandbox import Policy, existing, is_within
from quarterdeck.system.sandbox_censor import censored_files
from quarterdeck.system.sandbox_secrets import env_files, named_places, secret_places

Actor = Route | Literal["set-up", "checks"]


def granted(home: Home, env: Environment, *sections: GrantSettings) -> Grants:
    """The settings' grants, as a plan keeps them."""

    def paths(listed: list[str]) -> tuple[str, ...]:
        real = tuple(os.path.realpath(expand_home(path, env)) for path in listed)
        for path in real:
            if any(is_within(path, os.path.realpath(own)) for own in _ours(home)):
                raise Refused(
                    "bad_settings", f"[sandbox] cannot grant {path}: it is Quarterdeck's."
                )
        return real

    return Grants(
        paths([path for section in sections for path in section.read]),
        paths([path for section in sections for path in section.write]),
        tuple(name for section in sections for name in section.env),
    )


def native_by_settings(settings: Settings, env: Environment, *folders: str) -> bool:
    native = {os.path.realpath(expand_home(path, env)) for path in settings.native_projects}
    return not native.isdisjoint(folders)


def confines_itself(plan: Plan, actor: Actor) -> bool:
    """Seatbelt does not nest, and Codex has a profile of its own."""
    return plan.sandbox == "seatbelt" and isinstance(actor, Route) and actor.protocol == "codex"


def kept_variables(plan: Plan, actor: Actor) -> tuple[str, ...]:
    return (*_grants(plan, actor).env, *(actor.variables if isinstance(actor, Route) else ()))


def environment(plan: Plan, actor: Actor, caller: Environment) -> dict[str, str]:
    keep = kept_variables(plan, actor)
    return for_child(caller if plan.sandbox == "none" else without_git_logins(caller, keep), keep)


def env_files_to_hide(plan: Plan, actor: Actor, workspace: str) -> list[str]:
    """Set-up and checks see the workspace's own, and nobody sees the checkout's. It blocks."""
    if plan.env_protect == "off" or plan.sandbox == "none":
        return []
    folders = {plan.root, workspace} if isinstance(actor, Route) else {plan.root} - {workspace}
    return [file for folder in sorted(folders) for file in env_files(folder)]


def policy(
    plan: Plan,
    actor: Actor,
    caller: Environment,
    home: Home,
    package: str,
    workspace: str,
    temp: str,
    secret_files: Sequence[str],
) -> Policy:
    grants, in_place = _grants(plan, actor), plan.request.in_place
    route = actor if isinstance(actor, Route) else Route("", "", "")
    read_only = [plan.root, plan.install_root, os.path.join(workspace, ".git"), *route.protected]
    read_only += [] if in_place else [plan.git_dir]
    editable = [] if plan.reads_only(package) else [workspace]
    if further := [path for path in (*route.state, *grants.write) if path not in read_only]:
        guarded = existing(read_only)
        editable += [p for p in further if p == workspace or os.path.realpath(p) not in guarded]
    keep = kept_variables(plan, actor)
    opened = existing([*grants.read, *grants.write, *named_places(caller, keep)])
    own = (*route.state, *route.beside)
    others = (path for path in plan.vendor_state if path not in own)
    hidden = [*secret_places(caller, keep), *existing([*others, *secret_files])]
    censored = censored_files(
        caller,
        "" if in_place else plan.root,
        os.path.join(plan.root, ".git") if in_place else plan.git_dir,
    )
    # One for each repository, so that no project's agent can spoil another's packages.
    cache = hashlib.sha256(os.fsencode(plan.git_dir)).hexdigest()[:12]
    return Policy(
        temp=temp,
        cache=os.path.join(home.folder("cache"), cache),
        writable=tuple(editable),
        read_only=(*read_only, workspace, *opened),
        hidden=(*_ours(home), *(path for path in hidden if path not in opened)),
        censored={file: text for file, text in censored.items() if file not in opened},
    )


def _grants(plan: Plan, actor: Actor) -> Grants:
    return plan.setup_grants if actor == "set-up" else plan.grants


def _ours(home: Home) -> tuple[str, ...]:
    return home.data, home.config_file, runtime_folder()
