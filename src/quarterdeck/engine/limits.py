"""How much of each subscription is used, and which routes must rest until a limit resets."""

import time
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from quarterdeck.model.money import Allowance, Window
from quarterdeck.model.plan import Route

UNKNOWN_RESET_SECONDS = 15 * 60
LONGEST_SECONDS = 32 * 86400


class Limits:
    """A method that changes something returns the record to save."""

    def __init__(self) -> None:
        self._accounts: dict[str, Allowance] = {}

    def apply(self, allowance: Allowance) -> None:
        self._accounts[allowance.account] = allowance

    def cooling_until(self, route: Route) -> float | None:
        known = self._accounts.get(route.account)
        return known.cooling_until if known and known.cooling_until > time.time() else None

    def windows(self) -> tuple[Window, ...]:
        every = (window for known in self._accounts.values() for window in known.windows)
        return tuple(_current(every))

    def seen(self, route: Route, windows: Sequence[Window]) -> Allowance:
        known = self._of(route)
        named = (replace(window, route=route.account) for window in windows)
        by_kind = {window.kind: window for window in (*known.windows, *named)}
        return replace(known, windows=tuple(_current(by_kind.values())))

    def reached(self, route: Route, resets_at: float | None, guess: bool) -> Allowance | None:
        """None where no reset is known, and none is to be guessed."""
        known, now = self._of(route), time.time()
        full = (w.resets_at or 0 for w in _current(known.windows) if w.used_percent >= 100)
        if (until := max((*full, resets_at or 0))) <= now:
            if not guess:
                return None
            until = now + UNKNOWN_RESET_SECONDS
        return replace(known, cooling_until=min(until, now + LONGEST_SECONDS))

    def lifted(self, route: Route) -> Allowance:
        return replace(self._of(route), cooling_until=0)

    def _of(self, route: Route) -> Allowance:
        return self._accounts.get(route.account) or Allowance(route.account)


def _current(windows: Iterable[Window]) -> list[Window]:
    now = time.time()
    return [window for window in windows if not window.resets_at or window.resets_at > now]
