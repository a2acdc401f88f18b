"""Syntax colours, a line at a time, so that only what is in view is ever read."""

import re
from functools import lru_cache

from rich.syntax import Syntax
from textual.content import Content
from textual.highlight import HighlightTheme, highlight

from quarterdeck.model.review import DiffLine
from quarterdeck.tui.review.layout import is_plain, shown_code

MAX_COLOURED_CHARACTERS = 500  # a lexer can take far longer than linear time over a line
SPELLED_OUT = "reverse $warning"


class _Colours(HighlightTheme):
    """Red and green are left to the diff."""

    STYLES = {
        ("Comment",): "italic $code-comment",
        ("Generic", "Heading"): "bold $primary",
        ("Generic", "Subheading"): "$primary",
        ("Keyword",): "$code-keyword",
        ("Literal", "Number"): "$warning",
        ("Literal", "String"): "$code-string",
        ("Name", "Attribute"): "$code-name",
        ("Name", "Builtin"): "$code-name",
        ("Name", "Class"): "bold $primary",
        ("Name", "Decorator"): "$code-name",
        ("Name", "Function"): "$primary",
        ("Name", "Tag"): "$primary",
        ("Operator", "Word"): "$code-keyword",
    }


@lru_cache(256)
def language_of(file_name: str) -> str | None:
    """Slow the first time for each language, whose lexer it loads: call it off the loop."""
    language = Syntax.guess_lexer(file_name, "\n")
    if language in ("default", "text"):
        return None
    highlight("ready", language=language)
    return language


@lru_cache(512)
def coloured(line: DiffLine, language: str | None) -> Content:
    code = Content(shown_code(line))
    if language and len(code) <= MAX_COLOURED_CHARACTERS:
        lexed = highlight(code.plain, language=language, theme=_Colours)
        if lexed.plain == code.plain:  # a lexer may rewrite its input
            code = Content(code.plain, [span for span in lexed.spans if span.style != "$text"])
    if not is_plain(line):
        hidden = {c for c in line.text.removesuffix("\r") if not c.isprintable() and c != "\t"}
        for character in hidden:
            code = code.highlight_regex(re.escape(ascii(character)[1:-1]), style=SPELLED_OUT)
    return code
