"""An MCP server of ours, in the forms in which agents are told of one."""

import json
import re
from dataclasses import dataclass

from msgspec.structs import replace

from quarterdeck.agents.habits import Launch


@dataclass(frozen=True)
class ToolServer:
    name: str
    argv: tuple[str, ...]
    tools: tuple[str, ...]  # these need no permission

    @property
    def entry(self) -> dict[str, object]:
        return {"command": self.argv[0], "args": self.argv[1:]}

    def filled(self, launch: Launch) -> Launch:
        """An argument with `{tool}` is given for each tool, so that only exact names are let in."""
        arguments = (
            self._fill(form.replace("{tool}", tool))
            for form in launch.arguments
            for tool in (self.tools if "{tool}" in form else ("",))
        )
        environment = {name: self._fill(form) for name, form in launch.environment.items()}
        return replace(launch, arguments=tuple(arguments), environment=environment)

    def _fill(self, form: str) -> str:
        """`{server}` is its name. `{program}`, `{arguments}` and `{argv}` become JSON."""
        values = {"program": self.argv[0], "arguments": self.argv[1:], "argv": self.argv}
        return re.sub(
            r"\{(program|arguments|argv)\}",
            lambda found: json.dumps(values[found[1]], ensure_ascii=False),
            form.replace("{server}", self.name),
        )
