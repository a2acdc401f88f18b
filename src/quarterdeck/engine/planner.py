"""Turning a request into a plan. It changes nothing and costs nothing."""

import os
from functools import cache
from pathlib import Path, PurePath

import msgspec
from msgspec.structs import replace

from quarterdeck.agents import catalog
from quarterdeck.checks.declare import declare, distinct, split_command
from quarterdeck.config.load import load
from quarterdeck.config.settings import (
    PackageSettings,
    PackagesFile,
    ProjectSettings,
    Rounds,
    Seconds,
    Settings,
)
from quarterdeck.engine.graph import in_order
from quarterdeck.engine.state import State
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import PackagePlan, Plan, Request, Route, Sandbox
from quarterdeck.model.text import one_line, plain
from quarterdeck.routing.choose import choose_agent
from quarterdeck.system.environment import Environment, expand_home
from quarterdeck.system.paths import Home
from quarterdeck.system.process import Launcher
from quarterdeck.workspace.git import Git
from quarterdeck.workspace.project import (
    Checkout,
    has_uncommitted_changes,
    read_checkout,
    resolve_project,
)

PROJECT_FILE = "quarterdeck.toml"
MAX_TEXT = 1_000_000


class Planner:
    def __init__(self, home: Home, launcher: Launcher, state: State) -> None:
        self._home, self._launcher, self._state = home, launcher, state
        self._sandbox_works: set[str | None] = set()  # by PATH, which decides the bwrap

    def settings(self) -> Settings:
        return load(Path(self._home.config_file), Settings)

    async def plan(self, request: Request, env: Environment) -> Plan:
        plan, checkout = await self._plan(request, env)
        if await has_uncommitted_changes(Git.of(self._launcher, env), checkout):
            note = "Your uncommitted changes are left out: the task starts from HEAD."
            return replace(plan, notes=(note,))
        return plan

    async def confirm(self, shown: Plan, env: Environment) -> Plan:
        """Plan again. The branch may have moved on since; nothing else may differ."""
        plan, _ = await self._plan(shown.request, env)
        if replace(shown, base=plan.base, notes=plan.notes) != plan:
            raise Refused("plan_changed", "The plan has changed since it was shown. Look again.")
        return replace(plan, notes=shown.notes)

    async def _plan(self, request: Request, env: Environment) -> tuple[Plan, Checkout]:
        _validate(request)
        settings = self.settings()
        request = replace(request, project=resolve_project(request.project, env))
        checkout = await read_checkout(Git.of(self._launcher, env), request.project)
        folder, project = _project_settings(request.project, checkout.root)
        await self._check_predecessors(request, checkout)
        if request.land and not checkout.branch:
            raise Refused("no_target", "HEAD is detached, so --land has no branch to land on.")

        @cache
        def route(agent: str | None, model: str | None) -> Route:
            named = (agent, request.agent, project.default_agent, settings.default_agent)
            chosen = choose_agent(named, () if any(named) else catalog.list_agents(settings, env))
            return catalog.route_for(chosen, settings, env, request.project, model, request.effort)

        checks = declare([*(project.checks or ()), *request.checks])
        packages = tuple(
            PackagePlan(
                package.id,
                package.brief,
                route(package.agent, package.model or _shared_model(request, package)),
                tuple(dict.fromkeys(package.after)),
                checks if package.checks is None else declare(package.checks),
            )
            for package in _packages(request)
        )
        sandbox = await self._sandbox(request, checkout, settings, env)
        plan = Plan(
            request=request,
            title=one_line(plain(request.text)),
            root=checkout.root,
            git_dir=checkout.git_dir,
            subfolder=os.path.relpath(folder, checkout.root).removesuffix("."),
            base=checkout.head,
            target=checkout.branch,
            packages=packages,
            checks=checks or distinct(check for package in packages for check in package.checks),
            setup=tuple(map(split_command, project.setup or ())),
            copy=tuple(map(_inside_project, project.copy or ())),
            rounds=settings.rounds if request.rounds is None else request.rounds,
            timeout=request.timeout or settings.task_timeout,
            idle_timeout=settings.idle_timeout,
            sandbox=sandbox,
            permissions=_permissions(request, packages),
            vendor_state=catalog.vendor_state(settings, env),
        )
        return plan, checkout

    async def _check_predecessors(self, request: Request, checkout: Checkout) -> None:
        for task_id in request.after:
            await self._state.find(task_id)
            if (await self._state.plan(task_id)).git_dir != checkout.git_dir:
                raise Refused("bad_after", f"Task {task_id} belongs to another repository.")

    async def _sandbox(
        self, request: Request, checkout: Checkout, settings: Settings, env: Environment
    ) -> Sandbox:
        native = {os.path.realpath(expand_home(path, env)) for path in settings.native_projects}
        if request.native or native & {request.project, checkout.root}:
            if request.unattended:
                raise Refused("needs_sandbox", "--unattended works only inside a sandbox.")
            return "none"
        if env.get("PATH") not in self._sandbox_works:
            if problem := await self._launcher.sandbox_problem(env, self._home.folder("temp")):
                raise Refused(
                    "needs_native",
                    f"No sandbox works here ({problem}). Install bubblewrap, or confirm "
                    "running without one by giving --native.",
                )
            self._sandbox_works.add(env.get("PATH"))
        return "bubblewrap"


def check_text(text: str, what: str) -> None:
    if not plain(text).strip():
        raise Refused("empty_text", f"The {what} is empty.")
    if len(text) > MAX_TEXT or "\0" in text:
        raise Refused("bad_text", f"The {what} must be text of at most {MAX_TEXT:,} characters.")


def _validate(request: Request) -> None:
    check_text(request.text, "task")
    for flag, value, kind in (
        ("--rounds", request.rounds, Rounds),
        ("--timeout", request.timeout, Seconds),
    ):
        try:
            msgspec.convert(value, kind | None)
        except msgspec.ValidationError as error:
            raise Refused("bad_option", f"Bad {flag} {value}: {str(error).lower()}.") from None


def _project_settings(project: str, root: str) -> tuple[str, ProjectSettings]:
    """The nearest folder upwards that has settings, else the one that was named.

    Submitting from a subfolder must not drop the checks, nor run them in the wrong place.
    """
    for folder in (Path(project), *Path(project).parents):
        if not folder.is_relative_to(root):
            break
        if os.path.lexists(file := folder / PROJECT_FILE):
            return str(folder), load(file, ProjectSettings)
    return project, ProjectSettings()


def _packages(request: Request) -> list[PackageSettings]:
    if request.packages_file is None:
        return [PackageSettings("main", request.text)]
    if not os.path.exists(request.packages_file):
        raise Refused("bad_packages", f"The packages file {request.packages_file} does not exist.")
    return in_order(load(Path(request.packages_file), PackagesFile).packages)


def _shared_model(request: Request, package: PackageSettings) -> str | None:
    """--model is meant for the task's agent, not for another that a package names."""
    return request.model if package.agent in (None, request.agent) else None


def _inside_project(name: str) -> str:
    if PurePath(name).is_absolute() or ".." in PurePath(name).parts or not PurePath(name).parts:
        raise Refused("bad_settings", f"`copy` takes paths within the project, not {name!r}.")
    return name


def _permissions(request: Request, packages: tuple[PackagePlan, ...]) -> str:
    if request.unattended:
        return "every command, unasked"
    routes = [package.route for package in packages]
    silent = sorted({route.agent for route in routes if not catalog.ADAPTERS[route.protocol].asks})
    rules = [f"{agent} cannot ask, and runs whatever it likes" for agent in silent]
    if any(route.agent not in silent for route in routes):
        rules.insert(0, "edits in the worktree, reading and the checks; other commands ask")
    return "; ".join(rules)
