"""An agent's being set up as a lead: the MCP server in its settings, and the skill."""

from typing import Literal

from quarterdeck.model.record import Record

# "yours" is what the user wrote or edited. It is never replaced or removed.
Standing = Literal["absent", "installed", "yours"]

_WORDS = {"absent": "not installed", "installed": "installed", "yours": "yours, left as it is"}


class Registration(Record, frozen=True):
    agent: str
    server: Standing
    settings_file: str
    skill: Standing
    skill_file: str

    @property
    def rows(self) -> tuple[tuple[str, str, str], ...]:
        return (
            ("Server", _WORDS[self.server], self.settings_file),
            ("Skill", _WORDS[self.skill], self.skill_file),
        )
