"""Rewrites the table of keys in docs/screen.md: `python -m tests.tui.key_table`."""

import re
from pathlib import Path

from quarterdeck.tui.actions import ACTIONS, PANES

PAGE = Path(__file__).parents[2] / "docs" / "screen.md"
HEAD = "| Keys | Action | Panes, if not all |\n|---|---|---|\n"


def row(action):
    keys = " ".join(f"`{key}`" for key in action.keys).replace("|", "\\|")
    left_out = set(PANES) - set(action.panes)
    where = f"not {left_out.pop()}" if len(left_out) == 1 else ", ".join(action.panes)
    return f"| {keys} | {action.help} | {'' if action.panes == PANES else where} |\n"


def updated():
    before, rest = PAGE.read_text().split(HEAD)
    return before + HEAD + "".join(map(row, ACTIONS)) + re.sub(r"\A(\|.*\n)*", "", rest)


if __name__ == "__main__":
    PAGE.write_text(updated())
