"""The router's words, what it tells of a choice, and what it has learnt."""

from typing import Literal

from quarterdeck.model.money import Spend
from quarterdeck.model.record import Record

Preset = Literal["economy", "balanced", "quality"]
Kind = Literal["fix", "feature", "refactor", "tests", "docs", "review"]
Difficulty = Literal["easy", "medium", "hard"]
Strength = Literal["strong", "weak", "none"]  # a check fails on the base; all pass; there is none
Source = Literal["yours", "public", "learnt", "assumed"]


class Option(Record, frozen=True):
    """A chain that the router weighed."""

    routes: tuple[str, ...]
    chance: float  # of a right result
    estimate: int | None  # nano-dollars, weighted by how often each route is reached
    assumed: bool = False  # a route in it has no figures, so the chance is a guess


class Choice(Record, frozen=True):
    """How a package got its route. With no `chosen`, somebody named it."""

    kind: Kind = "feature"
    difficulty: Difficulty = "medium"
    strength: Strength = "weak"  # as assumed
    chosen: Option | None = None
    why: str = ""
    alternatives: tuple[Option, ...] = ()


class Leg(Record, frozen=True):
    """Where a package stands in its chain."""

    strength: Strength | None = None  # of its checks, once the base has been tried
    failed: tuple[str, ...] = ()  # the routes whose work the checks turned down
    spent_before: Spend = Spend()  # on earlier routes
    judged: bool = False  # this route's verdict has been learnt from


class Tally(Record, frozen=True):
    """Decayed sums of the verdicts that were given under like conditions."""

    difficulty: Difficulty
    strength: Strength
    late: bool  # another route had failed first
    runs: float = 0
    passes: float = 0
    priced: float = 0  # the runs whose cost is known
    usd: float = 0


class Experience(Record, frozen=True):
    """What local verdicts say of an agent with a model."""

    key: str
    seen: int = 0  # the number of its last verdict, among those of all routes
    verdicts: int = 0
    tallies: tuple[Tally, ...] = ()
    reported_model: str | None = None  # the last time that the agent named just one


class Rating(Record, frozen=True):
    """The operator's opinion of one package's result."""

    task: int
    package: str
    route: str
    kind: Kind
    stars: int  # 1 to 5; 0 is withdrawn
    at: float


class Score(Record, frozen=True):
    """Means over tasks that the choice had not seen."""

    solved: float
    cost_usd: float
    wrong: float  # accepted by the check, and not solved
    chain: tuple[str, ...]  # the one chosen most often


class Replay(Record, frozen=True):
    tasks: int
    models: int
    false_pass: float
    best_single: Score
    matched: Score
    presets: dict[Preset, Score]
    notes: tuple[str, ...]


class RouteRow(Record, frozen=True):
    name: str
    agent: str
    model: str | None
    values: dict[str, str]  # its settings as they are typed; none for an agent's own route
    declared: bool
    problem: str  # why the router passes it over
    quality: float | None  # of 100
    quality_from: Source
    estimate: int | None  # nano-dollars, for an ordinary task
    cost_from: Source
    verdicts: int
    ratings: dict[Kind, float]  # what they add to its chance


class Routes(Record, frozen=True):
    rows: tuple[RouteRow, ...]
    preset: Preset
    ratings: bool
    review: str
    figures_url: str | None = None


# What can be typed for a route: the key in its settings, a label, and what it takes.
FIELDS = (
    ("agent", "Agent", "its agent; blank, the route's name"),
    ("model", "Model", "its exact name; blank, the agent's own"),
    ("cli_model", "CLI model", "what the agent calls it, if something else"),
    ("quality", "Quality", "0 to 100; blank, the public figure"),
    ("task_usd", "Task cost", "dollars for an ordinary task; blank, estimated"),
    ("prices.input", "Input", "dollars for a million tokens; blank is unknown, 0 free"),
    ("prices.cache_read", "Cache read", "dollars for a million tokens"),
    ("prices.cache_write", "Cache write", "dollars for a million tokens"),
    ("prices.output", "Output", "dollars for a million tokens"),
    ("specialties", "Specialties", "any of fix, feature, refactor, tests, docs, review"),
    ("billing", "Billing", "subscription-first, api-only or subscription-only"),
    ("api_route", "API route", "the route that pays by API when its plan cannot"),
    ("enabled", "Enabled", "true or false: whether the router may choose it"),
)
