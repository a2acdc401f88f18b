"""The operator's rules, with a field to try them in, and the audit trail."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, get_args

from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Static

from quarterdeck.model.rules import AUDIT_COLUMNS, AuditEntry, Rule
from quarterdeck.model.text import cells, padded, visible
from quarterdeck.protocol.approval_commands import ListRules, ReadAudit, Tried, TryRules
from quarterdeck.protocol.settings_commands import ChangeSetting
from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.dialogs.base import Dialog, Passage
from quarterdeck.tui.dialogs.fields import Word
from quarterdeck.tui.dialogs.sheets import Sheet
from quarterdeck.tui.look import BAD, GOOD, MUTED, WARN, text

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

AUDIT_ENTRIES = 1000
NO_RULES = (
    "You have no rules, so all but checks and plain work in the workspace asks. "
    "They go in the settings, under rules.allow, rules.ask and rules.deny."
)
_COLOURS = {
    "allow": GOOD,
    "allowed": GOOD,
    "ask": WARN,
    "expired": WARN,
    "deny": BAD,
    "denied": BAD,
}


class RulesView(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "try", priority=True),
        Binding("tab", "kind", priority=True),
        Binding("down", "move(1)", priority=True),
        Binding("up", "move(-1)", priority=True),
        Binding("pagedown", "move(10)", priority=True),
        Binding("pageup", "move(-10)", priority=True),
    ]

    def __init__(self, deck: "Deck") -> None:
        super().__init__("Rules, strongest first")
        self._client, self._project = deck.mirror.client, deck.place.project
        self._kinds: list[Tried] = list(get_args(Tried))
        self._rules, self._ruling = Passage(classes="about"), Passage(id="ruling")
        self._label = Static(text(self._kinds[0]), classes="label")
        self._field = Word("", "Type one to try; nothing is run", "tried")

    def parts(self) -> Iterator[Widget]:
        yield from (self._rules, Horizontal(self._label, self._field), self._ruling)

    def on_mount(self) -> None:
        async def read() -> None:
            rules = await self._client.call(ListRules())
            _write(self._rules, list(map(_rule_line, rules)) or list(paragraphs(NO_RULES, MUTED)))

        self.set_focus(self._field)
        self.offer(("enter", "try"), ("tab", "command, path, URL or tool"), ("esc", "close"))
        self.attempt(read)
        self.busy = False  # a try that was typed ahead need not wait for the list

    def action_move(self, rows: int) -> None:
        self._rules.move(rows)

    def action_kind(self) -> None:
        self._kinds.append(self._kinds.pop(0))
        self._label.update(text(self._kinds[0]))
        _write(self._ruling, [])

    def action_try(self) -> None:
        async def ask() -> None:
            ruling = await self._client.call(TryRules(self._kinds[0], tried, self._project))
            _write(self._ruling, [Line(text(str(ruling), _COLOURS[ruling.effect]))])

        if tried := self._field.value:
            self.attempt(ask)


class AuditView(Sheet):
    def __init__(self, deck: "Deck") -> None:
        super().__init__("Who decided what, newest first", [Line(text("Reading…", MUTED))])
        self._client = deck.mirror.client

    def on_mount(self) -> None:
        async def read() -> None:
            self.write(_audit_lines(await self._client.call(ReadAudit(limit=AUDIT_ENTRIES))))
            self._passage.refit()

        self.attempt(read)


def about_rule(rule: Rule) -> list[Line]:
    effect = f"This goes into your settings, under {rule.key}, for every agent and project."
    return [Line(text(visible(rule.pattern), "bold")), Line(), *paragraphs(effect)]


async def add_rule(deck: "Deck", rule: Rule) -> None:
    """As one more entry, so that comments in the list stay."""
    call, written = deck.mirror.client.call, json.dumps(rule.pattern, ensure_ascii=False)
    others = [each.pattern for each in await call(ListRules()) if each.key == rule.key]
    if rule.pattern not in others:
        key, value = (
            (f"{rule.key}.{len(others) + 1}", written) if others else (rule.key, f"[{written}]")
        )
        await call(ChangeSetting(deck.place.project, "global", key, value))


def _write(passage: Passage, lines: Sequence[Line]) -> None:
    passage.update(lines)
    passage.refit()


def _rule_line(rule: Rule) -> Line:
    effect = text(f"{rule.effect:<6}", _COLOURS[rule.effect])
    return Line(
        text(rule.pattern), effect + text(f"{rule.subject} #{rule.number}".ljust(14), MUTED)
    )


def _audit_lines(entries: Sequence[AuditEntry]) -> list[Line]:
    if not entries:
        return [Line(text("Nothing has been decided yet.", MUTED))]
    rows = [AUDIT_COLUMNS, *(entry.cells for entry in entries)]
    widths = [max(map(cells, column)) + 1 for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        styles = (MUTED, "", "", _COLOURS.get(row[3], ""), "")
        styles = (MUTED,) * 5 if row is AUDIT_COLUMNS else styles
        parts = map(text, map(padded, row, widths), styles)
        lines.append(Line(text(row[-1], MUTED), text("").join(parts)))
    return lines
