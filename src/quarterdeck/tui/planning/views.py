"""The plan editor's list, the details below it, and the form for one package."""

from collections.abc import Awaitable, Callable, Iterator, Sequence

from msgspec.structs import replace
from textual.content import Content
from textual.geometry import Size

from quarterdeck.model.describe import mode_of, route_name
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.plan import PackagePlan, Part
from quarterdeck.model.text import one_line
from quarterdeck.tui.canvas import Canvas, Line, paragraphs, window
from quarterdeck.tui.dialogs.fields import Prose
from quarterdeck.tui.dialogs.sheets import Field, Form
from quarterdeck.tui.look import MUTED, list_row, text

_COLUMNS = (("package", 22), ("role", 12), ("mode", 7), ("agent", 16))


class PackageList(Canvas):
    packages: Sequence[PackagePlan] = ()
    cursor = _top = 0

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.packages) + 1

    def draw(self) -> Sequence[Content]:
        rows = [[*(name for name, _ in _COLUMNS), "after"], *map(_cells, self.packages)]
        widths = [
            min(max(len(cells[at]) for cells in rows), most)
            for at, (_, most) in enumerate(_COLUMNS)
        ]
        widths.append(max(self.size.width - 1 - sum(widths) - 2 * len(widths), 1))

        def row(cells: Sequence[str], style: str = "") -> Content:
            sized = zip(cells, widths, strict=True)
            fitted = (text(cell, style).truncate(w, ellipsis=True, pad=True) for cell, w in sized)
            return text("  ").join(fitted)

        shown = window(self._top, self.cursor, self.size.height - 1, len(self.packages))
        self._top = shown.start
        listed = (list_row(row(rows[at + 1]), at == self.cursor) for at in shown)
        return [list_row(row(rows[0], MUTED), False), *listed]


def _cells(package: PackagePlan) -> list[str]:
    after = one_line(", ".join(package.after), 200)
    return [package.id, package.role or "-", mode_of(package), route_name(package.route), after]


def details(package: PackagePlan) -> Iterator[Line]:
    """The brief is last, since it has no limit."""
    sections = {
        "After": ", ".join(package.after),
        "Files": ", ".join(package.files),
        "Checks": ", ".join(check.name for check in package.checks),
        "Checklist": "\n".join(f"[ ] {item}" for item in package.checklist),
        "Brief": package.brief,
    }
    for label, value in sections.items():
        if value:
            yield from paragraphs(value, "", text(f"{label:<10}", MUTED))


class PackageForm(Form):
    """It stays open while what it holds is refused."""

    def __init__(self, title: str, part: Part, keep: Callable[[Part], Awaitable[None]]) -> None:
        fields = (
            Field("brief", "Brief", "what its agent is to do", Prose, part.brief),
            Field("checklist", "Checklist", "one item a line", Prose, "\n".join(part.checklist)),
            Field("files", "Files", "likely ones, one a line", Prose, "\n".join(part.files)),
            Field("model", "Model", "the agent's own", value=part.model or ""),
            Field("name", "Id", "letters, digits, - and _", value=part.id),
        )
        super().__init__(title, (), fields, "keep", lambda _: keep(self._typed))
        self._part = part

    @property
    def _typed(self) -> Part:
        typed = {str(field.id): field.value for field in self._fields}
        return replace(
            self._part,
            id=typed["name"].strip(),
            brief=typed["brief"],
            checklist=_lines(typed["checklist"]),
            files=_lines(typed["files"]),
            model=typed["model"].strip() or None,
        )

    async def action_submit(self) -> None:
        try:
            await self._submit({})
        except QuarterdeckError as error:
            self.refuse(error.message)
        else:
            self.action_close()


def _lines(typed: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, typed.split("\n"))))
