"""The first config.toml and the manual's tables, made from the declarations.

`python -m quarterdeck.config.reference docs/settings.md` brings the manual up to date.
"""

import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from quarterdeck.config import words
from quarterdeck.config.settings import ProjectSettings, Settings
from quarterdeck.config.shape import ANY_NUMBER, Key, Shape, shape_of

MARKER = "<!-- The rest is generated: python -m quarterdeck.config.reference docs/settings.md -->"
_PREFACE = """\
## Quarterdeck's settings, each at its default. To change one, remove the # before it and before
## its [table], or use `qd config set KEY VALUE`. Changes apply with no restart.
"""


def template() -> str:
    return "\n".join([_PREFACE, *_table((), shape_of(Settings))])


def with_reference(manual: str) -> str:
    own = [(key, shape) for key, shape in shape_of(Settings).walk() if "projects" not in key[:-1]]
    project = shape_of(ProjectSettings).walk()
    only = [(key, shape) for key, shape in project if key and is_projects_own(key)]
    return "\n".join(
        [
            manual.partition(MARKER)[0] + MARKER,
            "\n## Keys of config.toml\n",
            "**P**: a project may set it too. **C**: critical.\n",
            *_rows(own),
            "\n## Keys of quarterdeck.toml\n",
            "Besides those marked **P** above:\n",
            *_rows(only),
            "",
        ]
    )


def is_projects_own(key: Key) -> bool:
    return key[0] not in shape_of(Settings).fields


def _rows(shapes: list[tuple[Key, Shape]]) -> Iterator[str]:
    yield "| Key | Takes | Default | Meaning |\n|---|---|---|---|"
    for key, shape in shapes:
        if shape.help:
            marks = " **P**" * shape.per_project + " **C**" * shape.critical
            default = "" if shape.children else words.written(shape.default)
            cells = (
                f"`{words.dotted(key)}`{marks}",
                words.takes(shape.annotation),
                f"`{default}`" if default else "required" * shape.required,
                shape.help,
            )
            yield f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in cells)} |"


def _table(key: Key, shape: Shape) -> Iterator[str]:
    """Plain keys come first, since a header takes all that follow it."""
    allowed = {name: each for name, each in shape.children.items() if not each.global_only}
    plain = {name: each for name, each in allowed.items() if not each.children}
    if key and plain:
        name = words.dotted(tuple(part for part in key if part != ANY_NUMBER))
        yield f"# [[{name}]]" if key[-1] == ANY_NUMBER else f"# [{name}]"
    for name, each in plain.items():
        yield from _comment(f"{each.help or 'An entry'}. Takes {words.takes(each.annotation)}.")
        yield f"# {name} = {words.written(each.default) or '...'}\n"
    for name, each in allowed.items():
        if each.children:
            yield from _comment(each.help and f"{each.help}.")
            yield from _table((*key, name), each)


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent="## ", subsequent_indent="## ")


if __name__ == "__main__":
    page = Path(sys.argv[1])
    page.write_text(with_reference(page.read_text(encoding="utf-8")), encoding="utf-8")
