"""Turning a request into a plan. It changes nothing and costs nothing."""

import asyncio
import os

from msgspec.structs import replace

from quarterdeck.agents import catalog
from quarterdeck.agents.shelf import install_root
from quarterdeck.checks.declare import distinct
from quarterdeck.checks.references import missing_references
from quarterdeck.config.keeper import Keeper
from quarterdeck.config.layers import overlaid
from quarterdeck.config.load import hold_new_work
from quarterdeck.config.settings import Settings
from quarterdeck.engine import attachments, placement, test_first
from quarterdeck.engine.confinement import granted, native_by_settings
from quarterdeck.engine.payers import Payers
from quarterdeck.engine.recipe import Recipe, find_recipe
from quarterdeck.engine.routing import Needs, Purse, Router
from quarterdeck.engine.routing_readiness import Readiness
from quarterdeck.engine.routing_table import RouteTable
from quarterdeck.engine.rulebook import caveats
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.state import State
from quarterdeck.engine.team import architect
from quarterdeck.engine.team.casting import cast
from quarterdeck.engine.team.library import Library
from quarterdeck.engine.team.lineup import NO_WORKFLOW, WAYS, is_plain, line_up
from quarterdeck.engine.toolbox.roster import Roster
from quarterdeck.engine.trust import Trust
from quarterdeck.engine.validation import permissions, require_fitting, require_mode, validate
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Elsewhere, PackagePlan, Plan, Request, Route, Sandbox
from quarterdeck.model.status import Status
from quarterdeck.model.text import one_line, plain
from quarterdeck.system import sandbox
from quarterdeck.system.environment import Environment
from quarterdeck.system.paths import Home
from quarterdeck.system.process import Launcher
from quarterdeck.system.scrub import scrub
from quarterdeck.workspace.copies import included_files
from quarterdeck.workspace.folder import shadow_path
from quarterdeck.workspace.git import Git
from quarterdeck.workspace.project import (
    Checkout,
    folder_in_place,
    has_uncommitted_changes,
    read_checkout,
    resolve_project,
)

TITLE_FROM = 10_000  # characters: enough to hold a secret that starts in the first line


class Planner:
    def __init__(self, home: Home, launcher: Launcher, state: State, roster: Roster) -> None:
        self._home, self._launcher, self._state = home, launcher, state
        self._records, self._payers = roster.records, Payers(roster.prober)
        self.readiness = Readiness(state, roster, self._payers)
        self._sandbox_works: set[str | None] = set()  # by PATH, which decides the bwrap
        self.keeper, self.trust = Keeper(home.config_file, home.state), Trust(home)

    def settings(self) -> Settings:
        """While the file is broken, the last good rules and limits."""
        return self._records.applied_to(self.keeper.in_force(self.keeper.reading()))

    def route_table(self, env: Environment, project: str = "/") -> RouteTable:
        return RouteTable(self.settings(), env, project, self._state.learning)

    def hold_new_work(self) -> None:
        hold_new_work(each for each in self.keeper.reading().problems if not each.project)

    async def plan(self, request: Request, env: Environment, purse: Purse | None = None) -> Plan:
        plan = await self._payers.settle(await self._plan(request, env, purse=purse), env)
        notes, git = [*self.trust.notes(plan.declared), *plan.notes], Git.of(self._launcher, env)
        if plan.nowhere:
            return plan
        if not request.in_place and await has_uncommitted_changes(git, plan.root):
            notes.append("Your uncommitted changes are left out: the task starts from HEAD.")
        briefs = "\n".join(dict.fromkeys((request.text, *(p.brief for p in plan.packages))))
        missing = await asyncio.to_thread(
            missing_references, briefs, plan.request.project, plan.root
        )
        if missing:
            notes.append(f"The task names files that do not exist: {', '.join(missing[:8])}.")
        return replace(plan, notes=tuple(notes))

    async def as_shown(self, shown: Plan, env: Environment) -> Plan:
        """Plan again, keeping the router's choices."""
        return await self._payers.settle(await self._plan(shown.request, env, shown), env)

    async def confirm(self, shown: Plan, env: Environment) -> Plan:
        """Plan again. The branch may have moved on since; nothing else may differ."""
        plan = await self.as_shown(shown, env)
        if replace(shown, base=plan.base, notes=plan.notes) != plan:
            raise Refused("plan_changed", "The plan has changed since it was shown. Look again.")
        return replace(plan, notes=shown.notes)

    async def follow_up(self, earlier: Plan, route: Route, text: str, env: Environment) -> Plan:
        """A new task on a route that was confirmed for the earlier one."""
        plain_task = {name: getattr(Request("", ""), name) for name in (*WAYS, "compare", "after")}
        request = replace(earlier.request, text=text, **plain_task)
        plan, _ = await self.without_agents(request, env)
        self.trust.require(plan.declared)
        packages = (PackagePlan("main", text, route, checks=plan.checks),)
        return replace(plan, packages=packages, permissions=earlier.permissions)

    async def other_routes(self, run: TaskRun, wish: Elsewhere) -> dict[str, Route]:
        """For the packages that a retry would start."""
        task, plan = run.task, run.plan
        waiting = [*task.parked, *task.resting]
        unfinished = waiting or [p for p in task.counted if p.status is not Status.SUCCEEDED]
        if wish.package and wish.package not in (names := [each.id for each in unfinished]):
            raise Refused("which_package", f"A retry starts only: {', '.join(names)}.")
        routes = {}
        for package in (each for each in unfinished if wish.package in (None, each.id)):
            agent, project = wish.agent or package.agent, plan.request.project
            route = self.route_table(run.env, project).pinned(agent, wish.model)
            if plan.nowhere and route.can.files:
                raise Refused("mode_unsupported", f"{agent} needs a workspace; this task has none.")
            require_mode(route, replace(plan.request, read_only=package.read_only))
            routes[package.id] = await self._payers.settled(route, run.env)
        return routes

    async def without_agents(
        self, request: Request, env: Environment, nowhere: bool = False
    ) -> tuple[Plan, Recipe]:
        """Where and how the checks run."""
        git = Git.of(self._launcher, env)
        request = replace(request, project=resolve_project(request.project, env))
        if nowhere:
            checkout = Checkout(request.project, "", "", None)
        elif request.in_place:
            root = await folder_in_place(git, request.project, env)
            checkout = Checkout(root, shadow_path(self._home.folder("shadows"), root), "", None)
        else:
            checkout = await read_checkout(git, request.project)
        recipe = find_recipe(request, checkout.root, self.keeper.reading(), env)
        settings = overlaid(self.settings(), recipe.values)
        prepares = not request.in_place and not request.read_only
        shown = {"setup": prepares, "copy": prepares, "checks": not request.read_only}
        copy = (*recipe.copy, *await included_files(git, checkout.root)) if prepares else ()
        launcher = None if nowhere else placement.planned(settings.launcher, env)
        plan = Plan(
            request=request,
            title=one_line(scrub(plain(request.text).lstrip()[:TITLE_FROM])),
            root=checkout.root,
            git_dir=checkout.git_dir,
            subfolder=os.path.relpath(recipe.folder, checkout.root).removesuffix("."),
            base=checkout.head,
            target=checkout.branch,
            packages=(),
            checks=() if request.read_only else recipe.checks,
            setup=recipe.setup if prepares else (),
            copy=tuple(dict.fromkeys(copy)),
            rounds=settings.rounds if request.rounds is None else request.rounds,
            timeout=request.timeout or settings.task_timeout,
            idle_timeout=settings.idle_timeout,
            sandbox="none" if nowhere else await self._sandbox(request, checkout, settings, env),
            permissions="",
            launcher=launcher,
            check_concurrency=recipe.check_concurrency,
            require_changes=recipe.require_changes and not request.read_only,
            vendor_state=catalog.vendor_state(settings, env),
            install_root=install_root(settings, env),
            grants=granted(self._home, env, settings.sandbox),
            setup_grants=granted(self._home, env, settings.sandbox, settings.sandbox.setup),
            env_protect=settings.env_protect,
            declared=tuple(each for each in recipe.declared if shown[each.part]),
            notes=(
                *(problem.message for problem in recipe.problems),
                *(() if request.read_only else recipe.notes),
                *placement.notes(launcher, env),
            ),
        )
        return plan, recipe

    async def _plan(
        self,
        request: Request,
        env: Environment,
        shown: Plan | None = None,
        purse: Purse | None = None,
    ) -> Plan:
        validate(request)
        if request.architect and request != architect.own_request(request):
            # Nothing is spent on a proposal that could not then be planned.
            await self._plan(replace(request, architect=False, workflow=NO_WORKFLOW), env)
            request = architect.own_request(request)
        settings = self.settings()
        own = settings.agents.get(request.agent or settings.default_agent or "")
        nowhere = request.read_only and not request.after and bool(own and own.protocol == "api")
        nowhere = nowhere and is_plain(request)
        plan, recipe = await self.without_agents(request, env, nowhere)
        if nowhere and not request.agent and recipe.default_agent:  # the project prefers another
            plan, recipe = await self.without_agents(request, env)
        settings = overlaid(settings, recipe.values)
        library = Library(self._home.config_file, plan.root, plan.request.project)
        lineup = await line_up(plan, library, settings.default_workflow)
        if (request := lineup.request) != plan.request:
            plan, recipe = await self.without_agents(request, env)
        await self._check_predecessors(plan)
        if request.land and not plan.target:
            raise Refused("no_target", "HEAD is detached, so --land has no branch to land on.")

        table = RouteTable(settings, env, request.project, self._state.learning, request.installs)
        attached = attachments.find(request.text, request.project, env, ())
        needs = Needs(request.effort, any(each.image_type for each in attached))
        router = Router(table, self.readiness, needs, shown)
        git = Git.of(self._launcher, env).at(plan.root)
        default_agent = recipe.default_agent or settings.default_agent
        plan = await cast(plan, lineup, library, router, git, default_agent)
        test_first.require_checks(plan)
        plan = await router.routed(plan, lambda: library.role("reviewer"), purse or Purse())
        packages = plan.packages
        routes = list(dict.fromkeys(route for package in packages for route in package.routes))
        require_fitting(plan, routes)
        allowed = permissions(request, routes) + caveats(settings, routes, request.unattended)
        return replace(
            plan,
            race=("all" if request.compare else "first") if request.race else None,
            checks=plan.checks or distinct(c for package in packages for c in package.checks),
            permissions=allowed,
            attachments=attached and attachments.find(request.text, request.project, env, routes),
        )

    async def _check_predecessors(self, plan: Plan) -> None:
        for task_id in plan.request.after:
            earlier = await self._state.find(task_id)
            if earlier.in_place:
                raise Refused("bad_after", f"Task {task_id} works in place, so none can follow it.")
            if (await self._state.plan(task_id)).git_dir != plan.git_dir:
                raise Refused("bad_after", f"Task {task_id} belongs to another repository.")

    async def _sandbox(
        self, request: Request, checkout: Checkout, settings: Settings, env: Environment
    ) -> Sandbox:
        if request.native or native_by_settings(settings, env, request.project, checkout.root):
            if request.unattended:
                raise Refused("needs_sandbox", "--unattended works only inside a sandbox.")
            return "none"
        # Through a launcher, each job tries the sandbox on its own node.
        if settings.launcher.kind == "local" and env.get("PATH") not in self._sandbox_works:
            if problem := await self._launcher.sandbox_problem(env, self._home.folder("temp")):
                raise Refused(
                    "needs_native",
                    f"No sandbox works here ({problem}). `qd doctor` prints the remedy. Or "
                    "confirm running without one by giving --native.",
                )
            self._sandbox_works.add(env.get("PATH"))
        return sandbox.KIND
