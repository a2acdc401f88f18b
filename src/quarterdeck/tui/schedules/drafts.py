"""A stored request as the new-task form holds it, which is all text."""

from quarterdeck.model.plan import Request
from quarterdeck.tui.dialogs.options import OPTIONS
from quarterdeck.tui.planning import kept


def draft_of(request: Request) -> dict[str, str]:
    draft = {"text": request.text}
    for option in OPTIONS:
        value = getattr(request, option.id, None)
        if isinstance(value, bool):
            draft[option.id] = "on" * value
        elif isinstance(value, tuple):
            draft[option.id] = ("\n" if option.id == "checks" else ", ").join(map(str, value))
        else:
            unset = value is None or (option.id == "priority" and not value)
            draft[option.id] = "" if unset else str(value)
    if request.parts:
        kept.keep(draft, kept.Edits(kept.source(draft), request.parts, request.branch))
    return draft
