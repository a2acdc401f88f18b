"""The list of settings, what is said of one, and what is wrong with the files."""

from collections.abc import Callable, Iterator, Sequence

from textual.content import Content

from quarterdeck.model.settings import Overview, Setting
from quarterdeck.tui import keymap
from quarterdeck.tui.canvas import CursorList, Line
from quarterdeck.tui.look import ACTIVE, BAD, MUTED, WARN, list_row, short_path, spread, text
from quarterdeck.tui.typed import matches

_KEY_COLUMNS = 30
_SOURCES = {"default": "", "global, for this project": "global, here"}


class SettingList(CursorList):
    shown: Sequence[Setting] = ()
    wanted, filtering = "", False

    def __init__(self, moved: Callable[[], None]) -> None:
        super().__init__(id="values", classes="pane", moved=moved)
        self._all: Sequence[Setting] = ()
        self._faulty: set[str] = set()

    @property
    def selected(self) -> Setting | None:
        return self.shown[self.cursor] if self.shown else None

    def update(self, overview: Overview) -> None:
        was, self._all = self.selected, overview.settings
        self._faulty = {problem.key for problem in overview.problems}
        at = self.cursor
        self.narrow(self.wanted)
        self.move(next((n for n, each in enumerate(self.shown) if was and each.key == was.key), at))

    def narrow(self, wanted: str) -> None:
        """Those whose key matches come before those whose help or source does."""
        self.wanted = wanted
        found = (s for s in self._all if matches(wanted, f"{s.key} {s.help} {s.source}"))
        self.shown = sorted(found, key=lambda each: not matches(wanted, each.key))
        self.jump(False)

    def length(self) -> int:
        return len(self.shown)

    def captions(self) -> tuple[Content, Content]:
        wanted = f"  /{self.wanted}{'▏' * self.filtering}" * bool(self.wanted or self.filtering)
        place = f"{self.cursor + 1} of {len(self.shown)}" * bool(self.shown)
        return text(f"Settings{wanted}"), text(place)

    def draw(self) -> Sequence[Content]:
        rows = self.in_view(self.size.height)
        drawn = [list_row(self._row(self.shown[at]), at == self.cursor) for at in rows]
        return drawn or [text(" Nothing matches." * bool(self.wanted), MUTED)]

    def _row(self, setting: Setting) -> Content:
        colour = WARN if setting.key in self._faulty else MUTED if setting.pattern else ""
        key = text(setting.key, colour).truncate(_KEY_COLUMNS - 1, ellipsis=True, pad=True)
        written = (
            f"{keymap.key('settings_change')} adds one"
            if setting.pattern
            else setting.written or "unset"
        )
        value = text(written[:300], MUTED if setting.source == "default" else ACTIVE)
        source = text(_SOURCES.get(setting.source, setting.source) + " ", MUTED)
        return spread(key + " " + value, source, self.size.width - 1)


def setting_lines(setting: Setting) -> Iterator[Line]:
    yield Line(text(f"{setting.help}."))
    default = f"; {setting.default} by default" if setting.default else ""
    yield _labelled("Takes", setting.takes + default)
    if setting.file:
        yield _labelled("From", short_path(setting.file))
        yield _labelled("Value", setting.written)
    elif "global" not in setting.scopes:
        yield _labelled("Set in", "the project's quarterdeck.toml")
    else:
        also = ", or in the project's quarterdeck.toml" * ("project" in setting.scopes)
        yield _labelled("Set in", f"your config.toml{also or ' only'}")


def problem_lines(overview: Overview) -> Iterator[Line]:
    if any(problem.critical for problem in overview.problems):
        yield Line(text("New work waits until each ✗ is mended.", f"bold {BAD}"))
    if (commands := overview.commands) and commands.standing != "trusted":
        news = "are new" if commands.standing == "new" else "have changed"
        shows = f"The project's commands {news}: {keymap.key('settings_trust')} shows them."
        yield Line(text(shows), text("▲ ", WARN))
    for problem in sorted(overview.problems, key=lambda each: not each.critical):
        where = text(f"{problem.file.rpartition('/')[2]}: ", MUTED)
        mark = text("✗ ", BAD) if problem.critical else text("▲ ", WARN)
        yield Line(where + text(f"{problem.cause}."), mark)


def _labelled(label: str, body: str) -> Line:
    return Line(text(body), text(label.ljust(8), MUTED))
