"""Turning each vendor's running figures into usage that is counted once."""

from dataclasses import dataclass, field

from msgspec.structs import astuple

from quarterdeck.agents.fields import Fields
from quarterdeck.model.money import NANO, Payer, Tokens, Usage

_MAX_USD = 1e6  # no turn costs this much, and more could overflow the ledger


@dataclass
class _Meter:
    payer: Payer = "unknown"
    _unsettled: dict[str, Tokens] = field(default_factory=dict)  # by model

    def so_far(self) -> tuple[Usage, ...]:
        return tuple(
            Usage(tokens, None, model or None, self.payer)
            for model, tokens in self._unsettled.items()
            if tokens.total
        )

    def _add(self, model: str, tokens: Tokens) -> None:
        self._unsettled[model] = self._unsettled.get(model, Tokens()) + tokens


@dataclass
class ClaudeMeter(_Meter):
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
        self._add(model, rise)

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
class CodexMeter(_Meter):
    """Codex gives each thread's total since it began, so what counts is the rise."""

    _totals: dict[str, Tokens] = field(default_factory=dict)  # by thread

    def total_seen(self, thread: str, model: str, usage: Fields, replayed: bool) -> None:
        total = _codex_tokens(usage["total"])
        if not replayed:
            before = self._totals.get(thread)
            # A forked thread starts from its parent's total, of which only `last` is its own.
            self._add(model, _rise(before, total) if before else _codex_tokens(usage["last"]))
        self._totals[thread] = total


def _codex_tokens(usage: Fields) -> Tokens:
    read, written = usage["cachedInputTokens"].count, usage["cacheWriteInputTokens"].count
    fresh = max(usage["inputTokens"].count - read - written, 0)
    return Tokens(fresh, read, written, usage["outputTokens"].count)


def _rise(before: Tokens, now: Tokens) -> Tokens:
    return Tokens(*(max(b - a, 0) for a, b in zip(astuple(before), astuple(now), strict=True)))


def _nano(usd: float | None) -> int | None:
    return None if usd is None or usd > _MAX_USD else round(usd * NANO)
