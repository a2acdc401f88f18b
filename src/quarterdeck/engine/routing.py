"""Giving a plan's packages their chains. A route that somebody named is only given an estimate."""

import dataclasses
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from msgspec.structs import replace

from quarterdeck.engine import routing_words, test_first
from quarterdeck.engine.routing_readiness import Readiness, Survey
from quarterdeck.engine.routing_table import NO_AGENT, RouteTable
from quarterdeck.model.errors import Refused
from quarterdeck.model.money import NANO
from quarterdeck.model.plan import PackagePlan, Plan, Route
from quarterdeck.model.routing import Choice, Difficulty, Kind, Option, Strength
from quarterdeck.model.team import TeamRole
from quarterdeck.routing import router
from quarterdeck.routing.classify import classify
from quarterdeck.routing.figures import MIX, mean
from quarterdeck.routing.router import FALSE_PASS, LONGEST_CHAIN, PRESETS, Candidate, Chain, Job

UNROUTED = Route("", "", "")  # stands in a package until the router has chosen
REVIEW = "review"
REVIEW_ONE_IN = 5
ALTERNATIVES = 3


@dataclass(frozen=True)
class Needs:
    """What a task asks of any route."""

    effort: str | None = None
    images: bool = False


@dataclass(frozen=True)
class Purse:
    left: int | None = None  # of the tightest budget
    is_free: Callable[[Route], bool] = lambda route: False


class Router:
    """For one plan. Given the plan that was `shown`, it keeps what that chose and estimated."""

    def __init__(
        self, table: RouteTable, readiness: Readiness, needs: Needs, shown: Plan | None
    ) -> None:
        self.table, self.readiness, self._needs = table, readiness, needs
        self._shown = {package.id: package for package in shown.packages} if shown else None
        self._ready: dict[str, Route] = {}
        self._found = Survey()
        self._expected = cache(table.expected)
        self._estimated = cache(self._with_estimate)
        self._candidates = cache(self._candidates_for)
        self._ranked = cache(self._rank)
        self._explained = cache(self._explain)

    async def any_route(self) -> Route:
        await self._survey()
        return self._pool(reads=False)[0]

    async def routed(self, plan: Plan, reviewer: Callable[[], TeamRole], purse: Purse) -> Plan:
        self._purse = purse
        self._preset = plan.request.preset or self.table.settings.routing.preset
        wants_review = self._wants_review(plan)
        if any(package.route is UNROUTED for package in plan.packages):
            await self._survey()
        elif wants_review:
            with suppress(Refused):  # with no route ready, none is stronger
                await self._survey()
        asked = {check.argv for check in test_first.asked_for(plan)}
        self._held = test_first.held_packages(plan)
        packages = [self._classified(each, asked) for each in plan.packages]
        packages = self._chosen(packages)
        if wants_review and self._ready:
            packages += self._review(plan, packages, reviewer())
        if self._shown is not None:
            packages = [self._as_shown(each, self._shown.get(each.id)) for each in packages]
        return replace(plan, packages=tuple(packages))

    async def _survey(self) -> None:
        if self._ready:
            return
        table, needs = self.table, self._needs
        found, own = await self.readiness.survey(table), table.all()
        routes = {n: r for n, r in found.routes.items() if own[n].enabled and r.executable}
        if not routes:
            raise _nothing_ready(found, table)
        self._found = found
        if needs.effort:
            able = [name for name, route in routes.items() if route.can.effort]
            routes = {name: table.pinned(name, None, needs.effort) for name in able or routes}
        self._ready = {route.name: _marked(route) for route in routes.values()}

    def _pool(self, reads: bool) -> list[Route]:
        """Each filter gives way if it would leave nothing: the plan or the attempt says why."""
        pool = list(self._ready.values())
        tests: tuple[Callable[[Route], bool], ...] = (
            lambda route: route.can.read_only or not reads,
            lambda route: route.can.images or not self._needs.images,
            lambda route: not route.scripted,
            lambda route: route.name not in self._found.doubts,
        )
        for test in tests:
            pool = list(filter(test, pool)) or pool
        behind = {route.api_route.name for route in pool if route.api_route} - {
            route.name for route in pool if route.api_route
        }
        return [route for route in pool if route.name not in behind]

    def _classified(self, package: PackagePlan, asked: set[tuple[str, ...]]) -> PackagePlan:
        kind, difficulty = classify(package.brief, package.role, package.read_only)
        binding = [check for check in package.checks if not check.optional]
        strength: Strength = "weak" if binding else "none"
        fails = package.id in self._held or any(check.argv in asked for check in binding)
        if binding and fails and not package.must_fail:
            strength = "strong"
        return replace(package, choice=Choice(kind, difficulty, strength))

    def _chosen(self, packages: list[PackagePlan]) -> list[PackagePlan]:
        packages = [p if p.route is UNROUTED else self._on(p, p.route) for p in packages]
        if not (free := [at for at, package in enumerate(packages) if package.route is UNROUTED]):
            return packages
        named = sum(p.route.estimate or 0 for p in packages if not self._is_free(p.route))
        usd = float("inf") if self._purse.left is None else (self._purse.left - named) / NANO

        def fitted(strength_of: Callable[[PackagePlan], Strength]) -> list[Chain]:
            rankings = [
                self._ranked(*_terms(packages[at], strength_of(packages[at]))) for at in free
            ]
            return router.within_budget(rankings, PRESETS[self._preset], usd)

        assumed = fitted(lambda package: package.choice.strength)
        for at, chain, other in zip(free, assumed, fitted(self._other_strength), strict=True):
            package = packages[at]
            choice = self._explained(chain, *_terms(package, package.choice.strength))
            routes, otherwise = self._routes(chain, choice), self._routes(other, choice)
            unsure = self._other_strength(package) != choice.strength and otherwise != routes
            packages[at] = replace(
                package,
                route=routes[0],
                fallbacks=routes[1:],
                otherwise=otherwise if unsure else (),
                choice=choice,
            )
        return packages

    def _other_strength(self, package: PackagePlan) -> Strength:
        """What the base run may show in place of what is assumed."""
        strength, known = package.choice.strength, package.must_fail or package.id in self._held
        if known or all(check.optional or check.derived for check in package.checks):
            return strength
        return "weak" if strength == "strong" else "strong"

    def _is_free(self, route: Route) -> bool:
        return self._purse.is_free(self._found.paid.get(route.name, route))

    def _candidates_for(self, reads: bool) -> list[Candidate]:
        return [
            dataclasses.replace(self._expected(route).candidate, charged=not self._is_free(route))
            for route in self._pool(reads)
        ]

    def _rank(
        self, kind: Kind, difficulty: Difficulty, strength: Strength, reads: bool
    ) -> list[Chain]:
        longest = LONGEST_CHAIN if strength == "strong" else 1
        candidates = self._candidates(reads)
        job = Job(kind, MIX[difficulty], FALSE_PASS[strength], longest)
        return router.ranked(candidates, job, self._preset, difficulty)

    def _explain(
        self, chain: Chain, kind: Kind, difficulty: Difficulty, strength: Strength, reads: bool
    ) -> Choice:
        ranking = self._ranked(kind, difficulty, strength, reads)
        others = routing_words.alternatives(chain, ranking)[:ALTERNATIVES]
        passed_over = {n: why for n, why in self._found.doubts.items() if n in self._ready}
        why = routing_words.why(chain, ranking, self._preset, strength, passed_over)
        options = [self._option(each) for each in (chain, *others)]
        return Choice(kind, difficulty, strength, options[0], why, tuple(options[1:]))

    def _option(self, chain: Chain) -> Option:
        expected = [self._expected(self._ready[each.name]) for each in chain.routes]
        return Option(
            tuple(each.name for each in chain.routes),
            round(chain.correct, 4),
            None if any(e.cost_from == "assumed" for e in expected) else round(chain.usd * NANO),
            any(each.quality_from == "assumed" for each in expected),
        )

    def _routes(self, chain: Chain, choice: Choice) -> tuple[Route, ...]:
        return tuple(self._estimated(self._ready[r.name], choice.difficulty) for r in chain.routes)

    def _on(self, package: PackagePlan, route: Route) -> PackagePlan:
        return replace(package, route=self._estimated(route, package.choice.difficulty))

    def _with_estimate(self, route: Route, difficulty: Difficulty) -> Route:
        expected = self._expected(route)
        # One answer from an API costs nothing like the public tasks.
        if expected.cost_from == "assumed" or not route.can.files:
            return route
        usd = mean(expected.candidate.figures.usd, MIX[difficulty])
        # The user's prices are tied to the model that the user named, if any.
        model = route.recommended_model if route.prices else expected.model
        return replace(route, estimate=round(usd * NANO), recommended_model=model)

    def _wants_review(self, plan: Plan) -> bool:
        request, mode = plan.request, self.table.settings.routing.review
        if mode == "off" or request.read_only or request.in_place or request.race:
            return False
        if any(package.reviews or package.id == REVIEW for package in plan.packages):
            return False
        # By the text, so that planning again gives the same.
        drawn = zlib.crc32(request.text.encode(errors="replace")) % REVIEW_ONE_IN == 0
        return mode == "always" or drawn

    def _review(
        self, plan: Plan, packages: Sequence[PackagePlan], role: TeamRole
    ) -> list[PackagePlan]:
        def quality(route: Route) -> float:
            return self._expected(route).candidate.quality

        writers = [package for package in packages if not package.read_only]
        best = max(self._pool(reads=True), key=quality)
        stronger = quality(best) > min(quality(package.route) for package in writers) + 0.01
        if not (stronger and best.can.read_only if self._shown is None else REVIEW in self._shown):
            return []
        choice = Choice("review", classify(plan.request.text)[1], "none")
        review = PackagePlan(
            REVIEW,
            plan.request.text,
            best,
            tuple(package.id for package in writers),
            role=role.name,
            instructions=role.instructions,
            read_only=True,
            reviews=True,
            choice=choice,
        )
        return [self._on(review, best)]

    def _as_shown(self, package: PackagePlan, shown: PackagePlan | None) -> PackagePlan:
        """Estimates move with every verdict. All else about a route must still be the same."""
        if not shown or not shown.route.routed or not package.route.routed:
            return replace(package, route=_as(package.route, shown.route)) if shown else package
        if not all(route.name in self._ready for route in shown.routes):
            return package

        def again(routes: Sequence[Route]) -> tuple[Route, ...]:
            return tuple(_as(self._ready[route.name], route) for route in routes)

        return replace(
            package,
            route=again([shown.route])[0],
            fallbacks=again(shown.fallbacks),
            otherwise=again(shown.otherwise),
            choice=shown.choice,
        )


def _nothing_ready(found: Survey, table: RouteTable) -> Refused:
    faults = (r.message for r in found.refused.values() if r.code != "agent_not_installed")
    if (fault := next(faults, "")) or table.settings.routes:
        return Refused("no_route", f"No route is ready: see `qd routes`. {fault}".strip())
    return Refused("no_agent", NO_AGENT)


def _as(route: Route, shown: Route) -> Route:
    return replace(route, estimate=shown.estimate, recommended_model=shown.recommended_model)


def _marked(route: Route) -> Route:
    return replace(route, routed=True, api_route=route.api_route and _marked(route.api_route))


def _terms(package: PackagePlan, strength: Strength) -> tuple[Kind, Difficulty, Strength, bool]:
    return package.choice.kind, package.choice.difficulty, strength, package.read_only
