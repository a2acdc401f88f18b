"""The generated pages, and the help."""

import click
import pytest

from quarterdeck.cli.main import qd
from tests.looks import reference


@pytest.mark.parametrize("page", ["keys.md", "commands.md"])
def test_the_page_is_up_to_date(page):
    assert reference.updated(page) == (reference.DOCS / page).read_text("utf-8"), "run `make docs`"


def test_the_help_lists_every_command_with_a_whole_sentence():
    top = click.Context(qd, info_name="qd", terminal_width=80)
    commands = {name: qd.get_command(top, name) for name in qd.list_commands(top)}
    groups = [(qd, commands)]
    groups += [(c, c.commands) for c in commands.values() if isinstance(c, click.Group)]
    for group, members in groups:
        shown = "".join(group.get_help(top).split())
        for name, each in members.items():
            sentence = " ".join(each.help.split()).partition(". ")[0]
            assert each.hidden or name + "".join(sentence.split()) in shown
