"""qd doctor."""

import click

from quarterdeck.cli.common import absolute, command, emit, home, table
from quarterdeck.cli.screen import key_problems
from quarterdeck.model.diagnosis import GLYPHS, Diagnosis
from quarterdeck.protocol.doctor import diagnose


@command("doctor")
@click.option("--project", default=".", metavar="DIR", help="Whose settings to read as well.")
def doctor(as_json: bool, project: str) -> int:
    """Check the database, git, the sandbox, agents and settings. It changes nothing."""
    found = diagnose(home(), absolute(project))
    fix = "`qd keys` lists the actions."
    found += [Diagnosis("keys", "warn", problem, fix) for problem in key_problems()]
    rows = []
    for each in found:
        rows.append((f"{GLYPHS[each.status]} {each.status}", each.name, each.message))
        rows += [("", "", f"→ {each.fix}")] if each.fix else []
    healthy = all(each.status != "fault" for each in found)
    emit(as_json, {"ok": healthy, "checks": found}, table(rows))
    return 0 if healthy else 1
