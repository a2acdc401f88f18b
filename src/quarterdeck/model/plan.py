"""What the operator asks for, and what Quarterdeck proposes to do about it."""

from typing import Literal

from msgspec.structs import replace

from quarterdeck.model.message import Attachment
from quarterdeck.model.money import Outlook, Payer, Prices
from quarterdeck.model.record import Record
from quarterdeck.model.routing import Choice, Preset
from quarterdeck.model.settings import Declared

Sandbox = Literal["bubblewrap", "seatbelt", "none"]


class Grants(Record, frozen=True):
    """What the operator lets through the sandbox."""

    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    env: tuple[str, ...] = ()  # names or `PREFIX_*`


Billing = Literal["subscription-first", "api-only", "subscription-only"]
Race = Literal["first", "all"]  # the first to pass wins, or all finish and the operator picks


class LauncherPlan(Record, frozen=True):
    """What agents, set-up and checks are started through."""

    kind: Literal["slurm", "command"]
    argv: tuple[str, ...]


class Check(Record, frozen=True):
    name: str
    argv: tuple[str, ...]
    timeout: float = 600
    optional: bool = False
    derived: bool = False  # from the project's stack; nobody asked for it


class NamedCheck(Record, frozen=True):
    """A check as it is asked for, with more than its command line."""

    cmd: str | tuple[str, ...]
    name: str | None = None
    timeout: float = 600
    optional: bool = False


class Part(Record, frozen=True):
    """A package as it is asked for."""

    id: str
    brief: str
    after: tuple[str, ...] = ()
    agent: str | None = None
    model: str | None = None
    role: str | None = None
    checklist: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    checks: tuple[Check, ...] | None = None  # None leaves it the task's
    partial: bool = False  # alone, it may be unable to pass the task's checks
    must_fail: bool = False


class Request(Record, frozen=True):
    """The options of `plan` and `run`. None leaves the choice to the settings."""

    text: str
    project: str  # absolute
    agent: str | None = None
    model: str | None = None
    effort: Literal["low", "medium", "high"] | None = None
    preset: Preset | None = None
    checks: tuple[str, ...] = ()  # command lines, run after the project's own
    named_checks: tuple[NamedCheck, ...] = ()  # likewise
    replace_checks: bool = False  # run only those
    rounds: int | None = None
    timeout: float | None = None
    priority: int = 0  # higher starts first
    after: tuple[int, ...] = ()
    packages_file: str | None = None  # absolute
    parts: tuple[Part, ...] = ()
    team: bool = False  # split the text along its own structure
    architect: bool = False  # the task is only to propose the parts
    workflow: str | None = None
    branch: str | None = None  # to be read
    race: tuple[str, ...] = ()  # each `agent` or `agent:model`
    compare: bool = False  # all in the race finish
    unattended: bool = False
    land: bool = False
    keep_commits: bool = False  # with `land`: one commit per attempt, not one in all
    native: bool = False
    in_place: bool = False
    read_only: bool = False
    budget: float | None = None  # in dollars
    over_budget: bool = False
    installs: tuple[str, ...] = ()  # agents that are missing, and are installed once it is allowed

    def economical(self) -> "Request":
        """With the choice of routes left to the router, at its cheapest."""
        return replace(self, preset="economy", agent=None, model=None)


class Elsewhere(Record, frozen=True):
    """Another route for a retry. With no package, it is for all that are unfinished."""

    agent: str | None = None
    model: str | None = None
    package: str | None = None


class AgentInfo(Record, frozen=True):
    id: str
    name: str
    path: str | None  # None when it is not installed
    install: str = ""  # a command that installs it
    scripted: bool = False  # a stand-in: no model is called and its cost is made up
    api: bool = False  # a route to a model, which needs no program


class Capabilities(Record, frozen=True):
    """What an agent can do. An option that needs more is refused."""

    files: bool = True  # it reads and edits a workspace
    read_only: bool = True  # it can be kept to reading
    ask: bool = False  # before it runs a command
    steer: bool = False  # it takes a message in mid-turn
    resume: bool = False
    model: bool = False
    effort: bool = False
    images: bool = False
    usage: bool = False  # it reports its tokens
    board: bool = False  # it can be given the board's tools


class Route(Record, frozen=True):
    """An agent with all that is needed to run it, pinned when planned."""

    agent: str
    protocol: str
    executable: str  # this copy and no other; empty where no program runs
    can: Capabilities = Capabilities()
    unasked: str = ""  # what it does without asking, though it can ask
    name: str = ""  # in the settings; an agent's own route has the agent's
    routed: bool = False  # the router chose it
    recommended_model: str | None = None  # whose figures the estimate used; it may not run
    estimate: int | None = None  # nano-dollars, for one package
    prices: Prices | None = None
    billing: Billing = "subscription-first"
    api_route: "Route | None" = None  # where it may go when its subscription cannot serve
    payer: Payer = "unknown"  # as planned; unknown is whichever login the agent has
    plan_key: bool = False  # its key is a subscription's, which the agent cannot know
    withheld: tuple[str, ...] = ()  # the variables that would have another pay
    url: str = ""  # of an API route
    dialect: str = ""
    argv: tuple[str, ...] = ()  # the settings' arguments, which follow the executable
    model: str | None = None
    effort: str | None = None
    variables: tuple[str, ...] = ()  # secret-named variables that it keeps: names or `PREFIX_*`
    key_names: tuple[str, ...] = ()  # the variables holding its key that the caller had set
    state: tuple[str, ...] = ()  # its own folders, writable in the sandbox
    protected: tuple[str, ...] = ()  # read-only within those: settings, hooks and programs
    beside: tuple[str, ...] = ()  # its own files elsewhere, which it alone may read
    masked: tuple[str, ...] = ()  # the repository's settings for it, which it sees empty there
    scripted: bool = False

    @property
    def label(self) -> str:
        return self.name or self.agent

    @property
    def account(self) -> str:
        """Routes with the same one share their limits."""
        if self.plan_key:
            return self.label
        return f"{self.agent} API" if self.payer == "api" else self.agent

    def payer_of(self, reported: Payer) -> Payer:
        """The agent's word counts, but it takes a plan's key for an API key."""
        if self.scripted:
            return "scripted"
        return self.payer if self.plan_key or reported == "unknown" else reported

    @property
    def paid_by(self) -> str:
        key = f" in {self.key_names[0]}" if self.key_names else ""
        if self.payer == "subscription":
            return f"the plan key{key}" if self.plan_key else "your subscription"
        return f"the API key{key}" if self.payer == "api" or key else "its own login"


class PackagePlan(Record, frozen=True):
    id: str
    brief: str
    route: Route
    after: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    fallbacks: tuple[Route, ...] = ()  # the rest of its chain
    otherwise: tuple[Route, ...] = ()  # its chain if the base run belies the assumed strength
    choice: Choice = Choice()
    must_fail: bool = False  # it writes acceptance tests, which later packages cannot edit
    role: str = ""
    instructions: str = ""  # the role's
    read_only: bool = False  # it reports, and changes nothing
    reviews: bool = False  # its findings go back to whoever wrote what it read
    checklist: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # those that it is likely to change

    @property
    def routes(self) -> tuple[Route, ...]:
        """All that confirming lets it run on."""
        return tuple(dict.fromkeys((self.route, *self.fallbacks, *self.otherwise)))


class Plan(Record, frozen=True):
    """Everything that confirming agrees to. A queued task keeps it whatever settings change."""

    request: Request
    title: str
    root: str  # the top of the user's checkout
    git_dir: str  # the repository's common git folder; in place, one of our own
    subfolder: str  # where the project lies within the checkout; empty at its top
    base: str
    target: str | None  # the branch to land on; None when HEAD is detached
    packages: tuple[PackagePlan, ...]  # each after those it depends on
    checks: tuple[Check, ...]  # for the task's whole result
    setup: tuple[tuple[str, ...], ...]
    copy: tuple[str, ...]
    rounds: int
    timeout: float
    idle_timeout: float
    sandbox: Sandbox
    permissions: str
    launcher: LauncherPlan | None = None  # None runs it all on this machine
    check_concurrency: int = 2
    require_changes: bool = True
    vendor_state: tuple[str, ...] = ()  # every agent's state: each process sees only its own
    install_root: str = ""  # of the agents that Quarterdeck installed: read-only in the sandbox
    grants: Grants = Grants()
    setup_grants: Grants = Grants()  # those too
    env_protect: Literal["strict", "standard", "off"] = "strict"
    secret_lost: bool = False  # this is the stored copy, and a brief in it was scrubbed
    attachments: tuple[Attachment, ...] = ()
    race: Race | None = None  # its packages are rivals
    parts: tuple[Part, ...] = ()  # that its packages were made from, unless it is a plain task
    declared: tuple[Declared, ...] = ()  # the project's commands that confirming it trusts
    notes: tuple[str, ...] = ()
    outlook: Outlook | None = None  # as it was shown; confirming looks again

    @property
    def nowhere(self) -> bool:
        """No agent of it touches a file, so it has no workspace."""
        return not self.git_dir

    def has_board(self, route: Route) -> bool:
        """The board's socket does not reach a node."""
        return route.can.board and not self.launcher

    def over_budget(self) -> "Plan":
        """The same plan, with going over confirmed."""
        return replace(self, request=replace(self.request, over_budget=True))

    def reads_only(self, package_id: str) -> bool:
        own = any(package.read_only for package in self.packages if package.id == package_id)
        return own or self.request.read_only

    def package(self, package_id: str) -> PackagePlan:
        return next(package for package in self.packages if package.id == package_id)
