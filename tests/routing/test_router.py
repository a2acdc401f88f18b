from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.model.routing import Experience, Rating, Tally
from quarterdeck.routing import figures, learning
from quarterdeck.routing.classify import classify
from quarterdeck.routing.figures import MIX, Figures, mean
from quarterdeck.routing.router import PRESETS, Candidate, Job, chains, ranked, within_budget

DAY = 86400


def route(name, quality, usd, **more):
    own = Figures(figures.usual_solves(quality), figures.usual_costs(usd))
    return Candidate(name, more.pop("model", name), own, **more)


def best(routes, false_pass=0.1, preset="balanced", difficulty="medium"):
    chain = ranked(routes, Job("fix", MIX[difficulty], false_pass), preset, difficulty)[0]
    return [each.name for each in chain.routes]


CHEAP, STRONG = route("cheap", 0.75, 0.05), route("strong", 0.92, 1.4)
some_routes = st.lists(st.tuples(st.floats(0, 1), st.floats(0, 5)), min_size=1, max_size=10).map(
    lambda pairs: [route(f"r{n}", *pair) for n, pair in enumerate(pairs)]
)


def test_cheap_first_needs_a_check_that_tells():
    assert best([STRONG, CHEAP]) == ["cheap", "strong"]
    assert best([CHEAP, STRONG], false_pass=0.5) == ["strong"]
    assert best([CHEAP, STRONG], preset="economy") == ["cheap"]
    assert best([CHEAP, STRONG], preset="quality")[0] == "strong"


def test_a_model_is_not_tried_twice():
    twin = route("twin", 0.75, 0.05, model="cheap")
    assert best([CHEAP, twin], false_pass=0) == ["cheap"]


def test_a_rating_or_specialty_tips_a_tie_and_never_lifts_a_route_over_the_floor():
    liked = {"ratings": {"fix": 0.04}, "specialties": ("fix",)}
    assert best([CHEAP, route("liked", 0.75, 0.05, **liked)])[0] == "liked"
    assert best([route("liked", 0.54, 0, **liked), STRONG], false_pass=0) == ["strong"]
    assert best([route("fair", 0.56, 0), STRONG], false_pass=0) == ["fair", "strong"]


def test_with_all_under_the_floor_the_best_is_still_taken():
    assert best([route("poor", 0.1, 0), route("less", 0.3, 0.1)], false_pass=1) == ["less"]


def test_a_few_routes_are_tried_in_every_order():
    routes = [route(name, 0.7, 0.1) for name in "abcd"]
    found = {chain.routes for chain in chains(routes, Job(None, MIX["medium"], 0))}
    assert found == {each for length in (1, 2, 3) for each in permutations(routes, length)}


@given(some_routes, st.floats(0, 1))
def test_chances_are_chances(routes, false_pass):
    for chain in ranked(routes, Job("fix", MIX["hard"], false_pass), "balanced", "hard"):
        assert 0 <= chain.correct <= chain.correct + chain.wrong + 1e-9 <= 1 + 1e-6
        assert chain.usd >= 0 and 1 <= len(chain.routes) <= 3


@given(some_routes, st.floats(0, 10))
def test_a_team_fits_the_budget_whenever_it_can(routes, usd):
    rankings = [ranked(routes, Job("fix", MIX[d], 0.1), "quality", d) for d in MIX] * 2
    spent = sum(chain.usd for chain in within_budget(rankings, PRESETS["quality"], usd))
    least = sum(min(chain.usd for chain in ranking) for ranking in rankings)
    assert spent <= max(usd, least) + 1e-9


def after(*verdicts, later=0):
    known = Experience("cheap")
    for number, verdict in enumerate(verdicts, 1):
        known = learning.with_verdict(known, verdict, number)
    return learning.learnt(CHEAP.figures, known, len(verdicts) + later, cost_is_known=True)


def test_verdicts_count_by_what_their_check_tells_and_fade():
    failures = [Tally("medium", "strong", False, runs=1)] * 10
    assert mean(after(*failures).solves) < 0.45
    assert mean(after(*failures, later=400).solves) == pytest.approx(0.75, abs=0.01)
    late = [Tally("medium", "strong", True, runs=1)] * 10
    assert mean(after(*late).solves) > mean(after(*failures).solves) + 0.1
    unchecked = [Tally("medium", "none", False, 1, passes=1, priced=1, usd=0.5)] * 10
    assert mean(after(*unchecked).solves) == mean(CHEAP.figures.solves)
    assert 0.35 < mean(after(*unchecked).usd) < 0.5


def test_ratings_are_shrunk_decayed_and_capped():
    def shift(count, stars, days=0):
        ratings = [Rating(n, "main", "cheap", "fix", stars, 0) for n in range(count)]
        return learning.rating_shifts(ratings, days * DAY)["cheap"]["fix"]

    assert 0 < shift(1, 5, days=120) < shift(1, 5) < 0.01 < shift(1000, 5) < 0.04
    assert -0.04 < shift(1000, 1) < shift(1000, 3) == 0


@pytest.mark.parametrize(
    ("brief", "expected"),
    [
        ("Fix the typo in the README", ("fix", "easy")),
        ("Add unit tests for the parser", ("tests", "medium")),
        ("Add a prefix option", ("feature", "medium")),
        ("Refactor the cache to end the race and the deadlock", ("refactor", "hard")),
        ("导出订单", ("feature", "medium")),
    ],
)
def test_kind_and_difficulty(brief, expected):
    assert classify(brief) == expected
