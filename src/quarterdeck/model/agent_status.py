"""What is known of an agent's program: its facts, its offers and the jobs that install it."""

from typing import Literal

from quarterdeck.model.plan import Capabilities
from quarterdeck.model.record import Record

Verb = Literal["install", "update", "repair", "uninstall", "check"]
Method = Literal["npm", "pnpm", "pip"]
Origin = Literal["quarterdeck", "settings", "chosen", "PATH", "none"]

ORIGINS: dict[Origin, str] = {
    "quarterdeck": "installed by Quarterdeck",
    "settings": "named in config.toml",
    "chosen": "the chosen copy",
    "PATH": "found on PATH",
    "none": "",
}
FACTS = {
    "installed": "Installed",
    "launchable": "Launchable",
    "logged_in": "Logged in",
    "model_access": "Model access",
}
TEST_COSTS = "It sends one short prompt to a model, which costs money or quota, and is booked."


class Fact(Record, frozen=True):
    value: bool | None = None  # None is unknown
    detail: str = ""

    @property
    def word(self) -> str:
        return {True: "yes", False: "no", None: "unknown"}[self.value]


class Job(Record, frozen=True):
    id: int
    agent: str
    verb: Verb
    state: Literal["running", "succeeded", "failed", "cancelled"] = "running"
    message: str = ""
    log: tuple[str, ...] = ()  # the last lines
    dropped: int = 0  # the lines before those


class Offer(Record, frozen=True):
    id: str
    about: str = ""


class Offers(Record, frozen=True):
    models: tuple[Offer, ...] = ()
    modes: tuple[Offer, ...] = ()
    commands: tuple[Offer, ...] = ()


class AgentStatus(Record, frozen=True):
    id: str
    name: str
    protocol: str = ""
    support: Literal["verified", "documented", "declared"] = "declared"
    installed: Fact = Fact()
    launchable: Fact = Fact()
    logged_in: Fact = Fact()
    model_access: Fact = Fact()
    probing: bool = False
    path: str | None = None  # the copy in use, even if it is missing
    origin: Origin = "none"
    others: tuple[str, ...] = ()  # copies that are not used
    version: str | None = None
    latest: str | None = None  # the newest published, once a look-up has succeeded
    can: Capabilities | None = None
    methods: tuple[Method, ...] = ()  # by which Quarterdeck can install it
    folder: str = ""  # where it does so
    ours: bool = False  # it has done so
    login: tuple[str, ...] = ()  # the command that logs in
    job: Job | None = None  # the newest

    @property
    def facts(self) -> dict[str, Fact]:
        return {name: getattr(self, name) for name in FACTS}

    @property
    def abilities(self) -> list[str]:
        names = self.can.__struct_fields__ if self.can else ()
        return [name.replace("_", "-") for name in names if getattr(self.can, name)]

    @property
    def busy(self) -> bool:
        return self.job is not None and self.job.state == "running"


def why_not_start(verb: Verb, agent: AgentStatus) -> str | None:
    if agent.job and agent.busy:
        return f"{agent.name} has a job running ({agent.job.verb})"
    if not agent.methods:
        return f"Quarterdeck has no package to install {agent.name} from"
    if verb == "install" and agent.origin == "settings":
        return f"config.toml names the `path` of {agent.name}, so no other copy would be used"
    if verb == "install" and agent.origin == "quarterdeck" and agent.installed.value:
        return f"{agent.name} is installed already; update or repair it"
    if verb in ("install", "check") or agent.ours or agent.origin == "quarterdeck":
        return None
    if agent.installed.value:
        return f"Quarterdeck did not install {agent.path} and leaves it alone; install adds a copy"
    return f"{agent.name} is not installed"


def why_not_use(agent: AgentStatus) -> str | None:
    return None if agent.installed.value else f"{agent.name} is not installed"


def why_not_log_in(agent: AgentStatus) -> str | None:
    return why_not_use(agent) or (None if agent.login else f"{agent.name} has no login command")
