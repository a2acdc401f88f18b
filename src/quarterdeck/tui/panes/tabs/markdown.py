"""An agent's Markdown, a line at a time, so that it can be shown while it streams."""

import re
from functools import cache
from typing import TYPE_CHECKING

from textual.content import Content

from quarterdeck.tui.canvas import NOTHING, Line
from quarterdeck.tui.look import ACTIVE, GOOD, MUTED, text

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

CODE = "$warning"
MAX_STYLED_CHARACTERS = 2000

_FENCE = re.compile(r" {0,6}(`{3,}(?=[^`]*$)|~{3,})(.*)")
_BLOCK = re.compile(r"(?P<heading>#{1,6} )|(?P<quote>> )|(?P<item> {0,12}(?:[-*]|\d{1,3}\.) )")
_STYLES = {"strong": "bold", "em": "italic", "link": "underline"}
_STEPS = {"[x]": ("✓ ", GOOD, MUTED), "[>]": ("▶ ", ACTIVE, "bold"), "[ ]": ("· ", MUTED, "")}


def fence_after(line: str, fence: str) -> str:
    """The code fence that is open after this line, given the one that was before it."""
    if not (found := _FENCE.match(line)):
        return fence
    if not fence:
        return found[1]
    return "" if found[1].startswith(fence) and not found[2].strip() else fence


def rendered(line: str, fence: str) -> Line:
    if fence_after(line, fence) != fence:
        return Line(text(line.strip().lstrip("`~"), MUTED), text("└ " if fence else "┌ ", MUTED))
    if fence:
        return Line(text(line, CODE), text("│ ", MUTED))
    if not (block := _BLOCK.match(line)):
        return Line(_inline(line))
    body = _inline(line[block.end() :])
    if block["item"]:
        return Line(body, text(re.sub("[-*]", "•", block[0]), ACTIVE))
    if block["quote"]:
        return Line(body.stylize("italic"), text("▎ ", MUTED))
    return Line(body.stylize("bold underline"))


def step(line: str) -> Line:
    """One of an agent's own plan."""
    mark, mark_colour, style = _STEPS.get(line[:3], _STEPS["[ ]"])
    return Line(text(line[4:], style), text(mark, mark_colour))


def _inline(line: str) -> Content:
    if len(line) > MAX_STYLED_CHARACTERS or not re.search(r"[*`]|\]\(", line):
        return text(line)
    result, styles, address = NOTHING, list[str](), ""
    for token in _parser().parseInline(line)[0].children or ():
        if token.markup.startswith("_"):  # in a coding agent's words that is part of a name
            result += text(token.markup, " ".join(styles))
        elif token.nesting > 0:
            styles.append(_STYLES[token.type.removesuffix("_open")])
            address = str(token.attrs.get("href", address))
        elif token.nesting < 0:
            styles.pop()
            result += text(f" ({address})" if token.type == "link_close" else "", MUTED)
        else:
            own = [CODE] if token.type == "code_inline" else []
            result += text(token.content, " ".join((*styles, *own)))
    return result


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["backticks", "emphasis", "link"])
