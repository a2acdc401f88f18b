"""A search typed in place, with no input widget to load."""

from textual import events

from quarterdeck.model.text import one_line

MAX_QUERY = 80


def edited(query: str, event: events.Key | events.Paste) -> str | None:
    """The query after this event, or None if the event is not typing."""
    if isinstance(event, events.Paste):
        return (query + one_line(event.text, MAX_QUERY))[:MAX_QUERY]
    if event.is_printable:
        return f"{query}{event.character}"[:MAX_QUERY]
    return {"backspace": query[:-1], "ctrl+u": ""}.get(event.key)


def matches(query: str, subject: str) -> bool:
    """Every word of the query occurs, in any order and any case."""
    subject = subject.casefold()
    return all(word in subject for word in query.casefold().split())
