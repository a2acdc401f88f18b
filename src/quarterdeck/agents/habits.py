"""The tables of a vendor's data file that tell the ACP and headless adapters how it differs."""

from typing import Literal

from quarterdeck.config.settings import Section


class Launch(Section, frozen=True):
    """What a turn adds to the vendor's command line and variables."""

    arguments: tuple[str, ...] = ()
    environment: dict[str, str] = {}
    instructions: tuple[str, ...] = ()  # files that it would skip; the first found joins the prompt
    mode: str | None = None  # an ACP mode, set again after each resume


class Launches(Section, frozen=True):
    """Each that applies is added, in this order."""

    always: Launch = Launch()
    sandboxed: Launch = Launch()
    read_only: Launch = Launch()
    board: Launch = Launch()  # with the placeholders of `ToolServer`


class Counting(Section, frozen=True):
    """Where an ACP agent gives its tokens, as dotted paths. Its input includes cached tokens."""

    # In the reply to a prompt, for that prompt or the process so far; or in an update, for a call.
    scope: Literal["prompt", "process", "call"]
    at: str = "usage"
    by_model: bool = False  # `at` is a table of the models that served


class Acp(Section, frozen=True):
    """Where an agent goes its own way. The patterns are regular expressions."""

    tokens: Counting | None = None  # the protocol leaves their scope open, so none is assumed
    takes_servers: bool = True  # the MCP servers that a session is opened with
    forgets_denied: bool = False  # its figures leave out each call whose tool was denied
    trails: bool = False  # its last words can come after it has answered the prompt
    retries_silently: bool = False  # at a rate limit, for many minutes
    kinds: dict[str, str] = {}  # ACP's kind of tool, by title, if it calls them all `other`
    input_in_content: bool = False  # before it asks, a tool's input comes only as JSON text
    command_in_title: str | None = None  # with the pattern that finds its folder in the content
    notices: str | None = None  # the start of a message that is the CLI's and not the model's
    errors: str | None = None  # the same, for one that ends the turn as if all were well


class Event(Section, frozen=True):
    """A kind of line from a headless agent. Values are dotted paths, with `*` for every member."""

    when: dict[str, str] = {}  # the text that each of these paths must have
    session: str = ""
    text: str = ""
    message: str = ""  # which message a piece of text belongs to; without it, the text is whole
    answer: str = ""
    tool: str = ""
    input: str = ""
    output: str = ""
    error: str = ""  # fails the turn, unless text or a tool call follows
    model: str = ""
    tokens: dict[Literal["input", "cache_read", "cache_write", "output"], str] = {}  # of one call


class Headless(Section, frozen=True):
    """The prompt goes where an argument has `{prompt}`, or else on stdin."""

    resume: tuple[str, ...] = ()  # with `{session}`
    model: tuple[str, ...] = ()  # with `{model}`
    effort: tuple[str, ...] = ()  # with `{effort}`
    events: tuple[Event, ...] = ()
