"""Telling the operator how an agent's process ended."""

import signal

from quarterdeck.agents.contract import TurnEnd
from quarterdeck.model.status import Reason
from quarterdeck.model.text import plain

TAIL_CHARACTERS = 2000


def died(agent: str, code: int, output: str, when: str = "") -> TurnEnd:
    how = f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"
    if code < 0 and -code in signal.valid_signals():
        how += f" ({signal.strsignal(-code)})"
    tail = plain(output).strip()[-TAIL_CHARACTERS:]
    message = f"The agent {agent} {how}{when}" + (f": {tail}" if tail else " and said nothing.")
    return TurnEnd(failure=Reason.AGENT_FAILED, message=message)
