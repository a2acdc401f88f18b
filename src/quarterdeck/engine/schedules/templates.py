"""Saved tasks with parameters."""

import re
from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from quarterdeck.config.words import listing
from quarterdeck.engine.state import State
from quarterdeck.engine.validation import check_text
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Plan, Request
from quarterdeck.model.schedule import PARAMETER, Template
from quarterdeck.store.rows import Receipt
from quarterdeck.system.scrub import scrubbed

MAX_TEMPLATES = 500
MAX_PARAMETERS = 12


async def find(state: State, name: str) -> Template:
    for template in await state.database.templates():
        if template.name == name:
            return template
    raise Refused("unknown_template", f"There is no template {name[:80]!r}. See `qd template`.")


async def save(
    state: State, name: str, request: Request, overwrite: bool, command: str
) -> Template:
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        raise Refused("bad_name", "A template's name is up to 40 letters, digits, dots and dashes.")
    check_text(request.text, "template")
    require_no_secret(request)
    if request.after or request.over_budget:
        raise Refused("bad_option", "--after and --over-budget are for one task, not a template.")
    template = Template(name, replace(request, project=""))
    if any(PARAMETER.search(check) for check in request.checks):
        raise Refused("bad_option", "Parameters are filled into the text only, not into a check.")
    if len(template.parameters) > MAX_PARAMETERS:
        raise Refused("too_many", f"A template takes at most {MAX_PARAMETERS} parameters.")
    names = {each.name for each in await state.database.templates()}
    if name in names and not overwrite:
        raise Refused("exists", f"There is a template {name} already. Overwrite or remove it.")
    if len(names | {name}) > MAX_TEMPLATES:
        raise Refused("too_many", f"At most {MAX_TEMPLATES} templates can be saved.")
    await state.save(template, Receipt(command, template))
    return template


def filled(template: Template, values: Mapping[str, str], asked: Request) -> Request:
    """In one pass, so that nothing in a value is read as a parameter."""
    takes = template.parameters
    unknown = [name[:80] for name in values if name not in takes]
    missing = [name for name in takes if not values.get(name, "").strip()]
    problems = [
        f"{words} {listing(names[:MAX_PARAMETERS], 'or' if names is unknown else 'and')}"
        for words, names in (("has no parameter", unknown), ("needs a value for", missing))
        if names
    ]
    if problems:
        raise Refused("bad_parameter", f"The template {template.name} {', and '.join(problems)}.")
    text = PARAMETER.sub(lambda found: values[found[1]], template.request.text)
    options = {
        field.name: value
        for field in msgspec.structs.fields(Request)
        if (value := getattr(asked, field.name)) != field.default
    }
    checks = tuple(dict.fromkeys((*template.request.checks, *asked.checks)))
    return replace(template.request, **options | {"text": text, "checks": checks})


def require_no_secret(record: Plan | Request) -> None:
    if scrubbed(record) is not record:
        problem = "The text holds a secret, which is never stored, so it cannot be kept for later."
        raise Refused("holds_secret", f"{problem} Name a variable or a file instead.")
