"""What an ACP conversation can be set to: its models and its levels of effort."""

import re
from dataclasses import dataclass

from quarterdeck.agents.fields import Fields

_PLAIN = re.compile(r"[A-Za-z0-9][\w./:@-]*")


@dataclass(frozen=True)
class Selector:
    id: str  # of its config option; empty for the older list of `models`
    values: dict[str, str]  # what the agent wants to be sent, by the name that a user types
    current: str

    def find(self, wanted: str) -> str | None:
        """Its provider may be left out where only one has that model."""
        if wanted in self.values or wanted in self.values.values():
            return self.values.get(wanted, wanted)
        ends = [value for name, value in self.values.items() if name.endswith(f"/{wanted}")]
        return ends[0] if len(ends) == 1 else None

    @property
    def chosen(self) -> str:
        return next((name for name, value in self.values.items() if value == self.current), "")


def selector(session: Fields, category: str) -> Selector | None:
    for option in session["configOptions"]:
        if option["category"].text == category:
            choices = [c for entry in option["options"] for c in entry["options"] or [entry]]
            return Selector(
                option["id"].text, _named(choices, "value"), option["currentValue"].text
            )
    if category == "model" and (models := session["models"]):
        values = _named(list(models["availableModels"]), "modelId")
        return Selector("", values, models["currentModelId"].text)
    return None


def _named(choices: list[Fields], key: str) -> dict[str, str]:
    """Some values are JSON or other private codes, and go by their names."""
    pairs = ((choice[key].text, choice["name"].text) for choice in choices)
    return {value if _PLAIN.fullmatch(value) else name: value for value, name in pairs if value}
