"""The router against recorded results: it chooses on some tasks and is scored on the others."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from quarterdeck.model.routing import Replay, Score
from quarterdeck.routing.outcomes import Outcomes, train
from quarterdeck.routing.router import PRESETS, Candidate, Job, chains, ranked

FOLDS = 5
SHUFFLES = 5
_BREADTH = 6  # wider than in a plan, since a chain that only just solves enough is seldom the best
_PRICED_EXACTLY = 20  # of the chains that solve enough, those that the router thinks cheapest

Names = tuple[str, ...]


def replay(outcomes: Outcomes, false_pass: float) -> Replay:
    picks: dict[str, list[tuple[Names, Sequence[int]]]] = defaultdict(list)
    for training, held_out in _splits(len(outcomes.tasks)):
        for policy, chain in _choose(outcomes, training, false_pass).items():
            picks[policy].append((chain, held_out))
    scores = {policy: _score(outcomes, made, false_pass) for policy, made in picks.items()}
    return Replay(
        len(outcomes.tasks),
        len(outcomes.solved),
        false_pass,
        scores["best_single"],
        scores["matched"],
        {preset: scores[preset] for preset in PRESETS},
        outcomes.notes,
    )


def _splits(tasks: int) -> Iterator[tuple[list[int], list[int]]]:
    for seed in range(SHUFFLES):
        order = random.Random(seed).sample(range(tasks), tasks)
        for fold in range(min(FOLDS, tasks)):
            training = [task for at, task in enumerate(order) if at % FOLDS != fold]
            yield training, order[fold::FOLDS]


def _choose(outcomes: Outcomes, tasks: Sequence[int], false_pass: float) -> dict[str, Names]:
    figures, mix = train(outcomes, tasks)
    # `harness/model` is that model in another agent.
    candidates = [Candidate(name, name.rpartition("/")[2], each) for name, each in figures.items()]
    job = Job(None, mix, false_pass)
    # A byte for each task, so that counting what a chain solves is a few operations.
    wins = {
        model: int.from_bytes(bytes(map(solved.__getitem__, tasks)))
        for model, solved in outcomes.solved.items()
    }

    def solves(chain: Names) -> float:
        total, earlier = 0.0, 0
        for place, model in enumerate(chain):
            total += (wins[model] & ~earlier).bit_count() * (1 - false_pass) ** place
            earlier |= wins[model]
        return total

    def cost(chain: Names) -> float:
        return _score(outcomes, [(chain, tasks)], false_pass).cost_usd

    most = max(solves((model,)) for model in wins)
    best = min(((model,) for model in wins if solves((model,)) == most), key=cost)
    by_cost = sorted(
        chains(candidates, job._replace(breadth=_BREADTH)), key=lambda chain: chain.usd
    )
    named = (tuple(route.name for route in chain.routes) for chain in by_cost)
    enough = islice((chain for chain in named if solves(chain) >= most), _PRICED_EXACTLY)
    chosen: dict[str, Names] = {"best_single": best, "matched": min([best, *enough], key=cost)}
    for preset in PRESETS:
        routes = ranked(candidates, job, preset, "medium")[0].routes
        chosen[preset] = tuple(route.name for route in routes)
    return chosen


def _score(
    outcomes: Outcomes, picks: Sequence[tuple[Names, Sequence[int]]], false_pass: float
) -> Score:
    """The check's mistakes are taken at their expectation, so nothing here is random."""
    solved = wrong = usd = 0.0
    for chain, tasks in picks:
        reach, left = 1.0, tasks
        for model in chain:
            passed = outcomes.solved[model]
            failed = [task for task in left if not passed[task]]
            usd += reach * sum(map(outcomes.usd[model].__getitem__, left))
            solved += reach * (len(left) - len(failed))
            wrong += reach * false_pass * len(failed)
            reach, left = reach * (1 - false_pass), failed
    total = sum(len(tasks) for _, tasks in picks)
    [(usual, _)] = Counter(chain for chain, _ in picks).most_common(1)
    return Score(round(solved / total, 6), round(usd / total, 9), round(wrong / total, 6), usual)
