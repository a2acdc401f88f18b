"""What an ACP conversation can be set to: its models, modes and levels of effort."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from quarterdeck.agents.fields import Fields

_PLAIN = re.compile(r"[A-Za-z0-9][\w./:@-]*")


@dataclass(frozen=True)
class Selector:
    id: str  # of its config option; empty for the older `models` and `modes`
    values: dict[str, str]  # what the agent wants to be sent, by the name that a user types
    current: str
    titles: dict[str, str]  # by value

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
            return _of(option["id"].text, choices, "value", option["currentValue"])
    if category == "model" and (models := session["models"]):
        return _of("", models["availableModels"], "modelId", models["currentModelId"])
    if category == "mode" and (modes := session["modes"]):
        return _of("", modes["availableModes"], "id", modes["currentModeId"])
    return None


def _of(option: str, choices: Iterable[Fields], key: str, current: Fields) -> Selector:
    """Some values are JSON or other private codes, and go by their names."""
    titles = {choice[key].text: choice["name"].text for choice in choices if choice[key].text}
    values = {value if _PLAIN.fullmatch(value) else name: value for value, name in titles.items()}
    return Selector(option, values, current.text, titles)
