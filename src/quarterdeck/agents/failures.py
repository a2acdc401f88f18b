"""How a turn can fail, each with what the operator can do about it."""

import signal
from collections.abc import Sequence

from quarterdeck.agents.contract import Turn, TurnEnd
from quarterdeck.agents.vendor import VENDORS
from quarterdeck.model.money import Payer
from quarterdeck.model.status import Reason
from quarterdeck.model.text import one_line, plain

TAIL_CHARACTERS = 2000


def failed(turn: Turn, cause: str) -> TurnEnd:
    return _failure(turn, Reason.AGENT_FAILED, "failed", cause)


def died(turn: Turn, code: int, output: str, when: str = "") -> TurnEnd:
    how = f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"
    if -code in signal.valid_signals():
        how += f" ({signal.strsignal(-code)})"
    return _failure(turn, Reason.AGENT_FAILED, how + when, output)


def login_required(turn: Turn, cause: str, login: str) -> TurnEnd:
    if turn.route.agent in VENDORS:  # the copy in use may not be on PATH
        login = f"qd agents login {turn.route.agent}"
    advice = f"Log in with `{login}`, then retry."
    if keys := " and ".join(turn.route.key_names):
        otherwise = f", or log in with `{login}`" if login else ""
        advice = f"Check the key in {keys}{otherwise}; then retry."
    elif not login:
        advice = "Name the variable that holds its key in `key_variable`."
    return _failure(turn, Reason.LOGIN_REQUIRED, "needs a login", cause, advice)


def usage_limit(turn: Turn, cause: str) -> TurnEnd:
    advice = "Retry once the limit has reset or been raised."
    return _failure(turn, Reason.USAGE_LIMIT, "has reached a limit", cause, advice)


def other_payer(turn: Turn, found: Payer) -> TurnEnd | None:
    """Before the prompt goes: the login that the agent has is not the one that was confirmed."""
    route = turn.route
    if route.plan_key or {route.payer, found} != {"api", "subscription"}:
        return None
    how = "an API key" if found == "api" else "a subscription"
    what = f"would pay by {how}, and the plan says {route.paid_by}"
    return _failure(turn, Reason.LOGIN_REQUIRED, what, "", "Change its login or its `billing`.")


def model_unavailable(turn: Turn, cause: str, offered: Sequence[str] = ()) -> TurnEnd:
    what = f"cannot use the model {turn.route.model or 'that its own settings choose'}"
    choice = f": {one_line(', '.join(offered), 1000)}" if offered else ""
    advice = f"Run the task with another --model{choice}."
    return _failure(turn, Reason.MODEL_UNAVAILABLE, what, cause, advice)


def session_lost(turn: Turn, cause: str) -> TurnEnd:
    what = f"cannot resume its conversation {turn.session}"
    return _failure(turn, Reason.SESSION_LOST, what, cause, "Retry to start a new one.")


def instance_busy(turn: Turn, cause: str) -> TurnEnd:
    what = f"has its conversation {turn.session} open elsewhere"
    return _failure(turn, Reason.INSTANCE_BUSY, what, cause, "Close it there, then retry.")


def _failure(turn: Turn, reason: Reason, what: str, cause: str, advice: str = "") -> TurnEnd:
    cause = plain(cause).strip()[-TAIL_CHARACTERS:].removesuffix(".")
    message = f"The agent {turn.route.agent} {what}" + (f": {cause}." if cause else ".")
    return TurnEnd(failure=reason, message=f"{message} {advice}".rstrip())
