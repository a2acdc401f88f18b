"""Turning each vendor's running figures into usage that is counted once."""

import time
from collections.abc import Hashable
from dataclasses import dataclass, field

from msgspec.structs import astuple, replace

from quarterdeck.agents.fields import Fields
from quarterdeck.agents.habits import Counting
from quarterdeck.model.money import MAX_NANO, NANO, Call, Payer, Tokens, Usage


@dataclass
class Meter:
    payer: Payer = "unknown"
    _unsettled: dict[str, dict[Hashable, Call]] = field(default_factory=dict)  # by model

    def so_far(self) -> tuple[Usage, ...]:
        return tuple(
            Usage(tokens, None, model or None, self.payer, calls=tuple(calls.values()))
            for model, calls in self._unsettled.items()
            if (tokens := sum((call.tokens for call in calls.values()), Tokens())).total
        )

    def add(
        self, model: str, tokens: Tokens, summed: bool = False, reply: str = "", hour: int = 0
    ) -> None:
        """Requests are kept apart, because each is priced by its own size."""
        if not tokens.total:
            return
        calls = self._unsettled.setdefault(model, {})
        call = calls.get(key := reply or len(calls)) or Call(Tokens(), time.time(), summed)
        hour = max(hour, call.written_for_an_hour)
        calls[key] = replace(call, tokens=call.tokens + tokens, written_for_an_hour=hour)


@dataclass
class ClaudeMeter(Meter):
    """The stream's figures stand in until a result gives the final ones."""

    _replies: dict[str, tuple[str, Tokens]] = field(default_factory=dict)  # by message id

    def reply_seen(self, reply_id: str, model: str, usage: Fields) -> None:
        """A reply is reported many times over, and each count is its total to date."""
        model, before = self._replies.get(reply_id, (model, Tokens()))
        now = Tokens(
            usage["input_tokens"].count,
            usage["cache_read_input_tokens"].count,
            usage["cache_creation_input_tokens"].count,
            usage["output_tokens"].count,
        )
        rise = _rise(before, now)
        self._replies[reply_id] = model, before + rise
        hour = usage["cache_creation"]["ephemeral_1h_input_tokens"].count
        self.add(model, rise, reply=reply_id, hour=hour)

    def settle(self, result: Fields) -> tuple[Usage, ...]:
        # The other totals in a result span resumes, or leave out sub-agents.
        final = tuple(
            Usage(
                Tokens(
                    used["inputTokens"].count,
                    used["cacheReadInputTokens"].count,
                    used["cacheCreationInputTokens"].count,
                    used["outputTokens"].count,
                ),
                _nano(used["costUSD"].number),
                model,
                self.payer,
            )
            for model, used in result["model_usage_since_last_result"].members().items()
        )
        streamed, self._unsettled = self.so_far(), {}
        return final or streamed


@dataclass
class CodexMeter(Meter):
    """Codex gives each thread's total since it began, so what counts is the rise."""

    _totals: dict[str, Tokens] = field(default_factory=dict)  # by thread

    def total_seen(self, thread: str, model: str, usage: Fields, replayed: bool) -> None:
        total = _codex_tokens(usage["total"])
        if not replayed:
            before = self._totals.get(thread)
            # A forked thread starts from its parent's total, of which only `last` is its own.
            last = _codex_tokens(usage["last"])
            rise = _rise(before, total) if before else last
            self.add(model, rise, summed=rise != last)
        self._totals[thread] = total


@dataclass
class AcpMeter(Meter):
    """Tokens count by the vendor's own scope. A cost is the whole conversation's."""

    counting: Counting | None = None
    booked: int = 0  # nano-dollars of that total
    model: str = ""
    complete: bool = True  # no figure is known to be missing
    _cost: int | None = None

    def so_far(self) -> tuple[Usage, ...]:
        counted = super().so_far()
        if self._cost is None:
            return counted
        tokens = sum((usage.tokens for usage in counted), Tokens())
        return (Usage(tokens, self._cost, self.model or None, self.payer),)

    def update_seen(self, update: Fields) -> bool:
        """Whether it held a figure."""
        cost = update["cost"]
        # Zero is also what an agent says that knows no price.
        if cost["currency"].text == "USD" and (total := _nano(cost["amount"].number)):
            self._cost = total - self.booked if total >= self.booked else None
            return True
        return bool(self.counting and self.counting.scope == "call" and self._count(update))

    def prompt_answered(self, result: Fields) -> None:
        if self.counting and self.counting.scope != "call":
            self.complete &= self._count(result)

    def _count(self, message: Fields) -> bool:
        if not self.counting or not (found := message.at(self.counting.at)):
            return False
        if self.counting.scope == "process":
            self._unsettled.clear()
        summed = self.counting.scope != "call"
        for model, used in found.members().items() if self.counting.by_model else [("", found)]:
            given, read = used["inputTokens"].count, used["cachedReadTokens"].count
            written = used["cachedWriteTokens"].count or used["cacheCreationTokens"].count
            # Thinking is paid for as output, and some count it only in the total.
            output = max(used["outputTokens"].count, used["totalTokens"].count - given)
            fresh = max(given - read - written, 0)
            self.add(model or self.model, Tokens(fresh, read, written, output), summed)
        return True


def _codex_tokens(usage: Fields) -> Tokens:
    read, written = usage["cachedInputTokens"].count, usage["cacheWriteInputTokens"].count
    fresh = max(usage["inputTokens"].count - read - written, 0)
    return Tokens(fresh, read, written, usage["outputTokens"].count)


def _rise(before: Tokens, now: Tokens) -> Tokens:
    return Tokens(*(max(b - a, 0) for a, b in zip(astuple(before), astuple(now), strict=True)))


def _nano(usd: float | None) -> int | None:
    return None if usd is None or usd * NANO > MAX_NANO else round(usd * NANO)
