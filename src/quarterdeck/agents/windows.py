"""What agents say of their subscription's limits."""

from quarterdeck.agents.fields import Fields
from quarterdeck.model.money import Window
from quarterdeck.model.text import count, one_line

MAX_WINDOWS = 8
_NAMES = {"five_hour": "5 hours", "seven_day": "7 days"}


def of_claude(info: Fields) -> list[Window]:
    used = {
        name: (100 * (window["utilization"].number or 0), window["resetsAt"].number)
        for name, window in info["unifiedWindows"].members().items()
    }
    # Only this one window is documented; the list above is not.
    share = 1 if info["status"].text == "rejected" else info["utilization"].number
    if share is not None:
        used[info["rateLimitType"].text or "limit"] = 100 * share, info["resetsAt"].number
    found = [Window("", _NAMES.get(name, one_line(name, 30)), *rest) for name, rest in used.items()]
    return found[-MAX_WINDOWS:]


def of_codex(limits: Fields) -> list[Window]:
    return [
        Window("", _length(window) or name, window["usedPercent"].count, window["resetsAt"].number)
        for name in ("primary", "secondary")
        if (window := limits[name])
    ]


def _length(window: Fields) -> str:
    hours = window["windowDurationMins"].count // 60
    return count(hours // 24, "day") if hours >= 48 else count(hours, "hour") if hours else ""
