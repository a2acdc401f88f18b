"""Answering what waits for the operator."""

from typing import TYPE_CHECKING

from quarterdeck.tui.actions.base import (
    READING,
    Action,
    live,
)

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck


def _why_no_inbox(deck: "Deck") -> str | None:
    return None if deck.mirror.approvals else "nothing waits for you"


def _why_no_denial(deck: "Deck") -> str | None:
    return live(deck) or deck.approvals.why_not_answer()


def _why_no_login(deck: "Deck") -> str | None:
    return live(deck) or (None if deck.talk.login else "no login is wanted here")


def _allow_label(deck: "Deck") -> str:
    labels = {"question": "answer", "login": "retry", "landing": "land again"}
    labels |= {"billing": "go on", "handoff": "done, check it", "stopped": "go on"}
    approval = deck.approvals.selected
    return labels.get(approval.kind, "allow") if approval else "allow"


# Laid out by hand, to read as a table.
# fmt: off
ANSWERING = (
    Action("allow", ("a",), _allow_label, "Allow the request, or answer the question",
           lambda d: d.verbs.allow(), lambda d: live(d) or d.approvals.why_not_allow(),
           ("approvals",), ("approvals",)),
    Action("allow_for_task", ("A",), "for this task", "Allow it, and the same for the whole task",
           lambda d: d.verbs.allow_for_task(),
           lambda d: live(d) or d.approvals.why_not_allow_for_task(), ("approvals",)),
    Action("login", ("i",), "log in", "Open the login of the agent that needs one, in a terminal",
           lambda d: d.talk.log_in(), _why_no_login, READING, READING, gives_way=True),
    Action("deny", ("r",), "deny", "Deny the request",
           lambda d: d.verbs.deny(), _why_no_denial, ("approvals",), ("approvals",)),
    Action("explain", ("e",), "deny with a reason", "Deny the request and tell the agent why",
           lambda d: d.verbs.explain(), _why_no_denial, ("approvals",), ("approvals",)),
    Action("allow_always", ("Y",), "always", "Allow it, and add a rule that allows it from now on",
           lambda d: d.verbs.allow_always(), lambda d: live(d) or d.approvals.why_no_rule(),
           ("approvals",)),
    Action("inbox", ("a",), "approvals", "Read what waits for you, before deciding",
           lambda d: d.verbs.open_inbox(), _why_no_inbox,
           ("queue", "run", "terminals", "ledger"), ("queue", "run", "terminals", "ledger")),
)
# fmt: on
