"""The table of agents, and all that is known of the one under the cursor."""

from collections.abc import Callable, Iterator, Sequence

from textual.content import Content
from textual.geometry import Size

from quarterdeck.model.agent_status import FACTS, ORIGINS, AgentStatus, Fact, Job
from quarterdeck.tui.canvas import NOTHING, CursorList, Line, Pager
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import ACTIVE, BAD, GOOD, MUTED, WARN, list_row, short_path, text

_NAME, _VERSION, _LABEL = 18, 12, 14
_GLYPHS = {True: ("✓", GOOD), False: ("✗", BAD), None: ("?", MUTED)}
_DOING = {
    "install": "installing",
    "update": "updating",
    "repair": "repairing",
    "uninstall": "removing",
    "check": "looking up",
}
_JOB_COLOURS = {"running": ACTIVE, "succeeded": GOOD, "failed": BAD, "cancelled": WARN}
_WIDTHS = {name: max(len(label), len("? unknown")) + 2 for name, label in FACTS.items()}


class AgentTable(CursorList):
    agents: Sequence[AgentStatus] = ()

    def __init__(self, moved: Callable[[], None]) -> None:
        super().__init__(id="roster", classes="pane", moved=moved)

    @property
    def selected(self) -> AgentStatus | None:
        return self.agents[self.cursor] if self.agents else None

    def update(self, agents: Sequence[AgentStatus]) -> None:
        was, resized = self.selected, len(agents) != len(self.agents)
        self.agents = agents
        self.cursor = next((at for at, each in enumerate(agents) if was and each.id == was.id), 0)
        self.refresh(layout=resized)
        self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.agents) + 1

    def length(self) -> int:
        return len(self.agents)

    def captions(self) -> tuple[Content, Content]:
        return text("Agents"), text(f"{self.cursor + 1} of {len(self.agents)}" * bool(self.agents))

    def draw(self) -> Sequence[Content]:
        shown = self.in_view(self.size.height - 1)
        facts = "".join(label.ljust(_WIDTHS[name]) for name, label in FACTS.items())
        head = f" {'':{_NAME}}{'Version':{_VERSION}}{facts}{'Support' * self._wide}"
        rows = (list_row(self._row(self.agents[at]), at == self.cursor) for at in shown)
        return [text(head.rstrip(), MUTED), *rows]

    @property
    def _wide(self) -> bool:
        return self.size.width >= 96

    def _row(self, agent: AgentStatus) -> Content:
        absent = agent.installed.value is False
        row = _cell(text(agent.name, MUTED if absent else ""), _NAME)
        if agent.job and agent.busy:
            row += _cell(text(_DOING[agent.job.verb], ACTIVE), _VERSION)
        else:
            row += _cell(text(agent.version or ""), _VERSION)
        for name, fact in agent.facts.items():
            shown = _fact(fact, agent.probing and name != "model_access")
            if absent and (name != "installed" or not agent.path):  # a missing copy is a fault
                shown = text("· no" * (name == "installed"), MUTED)
            row += _cell(shown, _WIDTHS[name])
        row += text(agent.support * self._wide, MUTED)
        return row.truncate(self.size.width - 1, pad=True)


class AgentDetail(Pager):
    _agent: AgentStatus | None = None

    def describe(self, agent: AgentStatus) -> None:
        before, self._agent = self._agent, agent
        if before == agent:
            return
        lines = list(_lines(agent))
        if before and (before.id, _job_id(before)) == (agent.id, _job_id(agent)):
            self.update(lines)
        else:
            self.show(lines, tail=agent.busy)

    def explain(self, lines: list[Line]) -> None:
        self._agent = None
        self.show(lines)

    def captions(self) -> tuple[Content, Content]:
        if not (agent := self._agent):
            return NOTHING, NOTHING
        more = f"pgup pgdn {self.position}" if self.position else ""
        return text(agent.name) + text(f" · {agent.id} · {agent.support}", MUTED), text(more)


def _lines(agent: AgentStatus) -> Iterator[Line]:
    def line(label: str, body: Content) -> Line:
        return Line(body, text(label.ljust(_LABEL), MUTED))

    for name, fact in agent.facts.items():
        detail = fact.detail
        if name == "installed" and agent.origin == "none" and agent.methods:
            how = f"by {agent.methods[0]}, in {short_path(agent.folder)}"
            offer = f"{key('agents_install')} installs it {how}"
            detail = "" if agent.busy else offer
        elif name == "installed" and fact.value and agent.path:
            detail = f"{short_path(agent.path)}, {ORIGINS[agent.origin]}"
        if name == "installed" or agent.installed.value:
            shown = _fact(fact, agent.probing and name != "model_access")
            yield Line(
                text(detail, MUTED), text(FACTS[name].ljust(_LABEL), MUTED) + _cell(shown, 11)
            )
    if agent.version or agent.latest:
        newest = text(f"  newest: {agent.latest or 'unknown'}", MUTED)
        yield line("Version", text(agent.version or "none") + newest)
    for other in agent.others:
        yield line("Not used", text(short_path(other)))
    if agent.abilities:
        yield line("Can", text(", ".join(agent.abilities)))
    if job := agent.job:
        yield line("Job", text(f"{job.verb}, {job.state}", _JOB_COLOURS[job.state]))
        yield from _job_lines(job)


def _job_lines(job: Job) -> Iterator[Line]:
    for said in job.log:
        yield Line(text(said, "" if said.startswith("$ ") else MUTED), wraps=False)
    outcome = job.message or f"{_DOING[job.verb].capitalize()}… It goes on if you leave."
    yield Line(text(outcome, _JOB_COLOURS[job.state]))


def _job_id(agent: AgentStatus) -> int | None:
    return agent.job.id if agent.job else None


def _fact(fact: Fact, probing: bool) -> Content:
    if probing and fact == Fact():
        return text("… asking", MUTED)
    glyph, colour = _GLYPHS[fact.value]
    return text(f"{glyph} {fact.word}", colour)


def _cell(content: Content, width: int) -> Content:
    return content.truncate(width - 1, ellipsis=True, pad=True) + " "
