"""The full-text index. It is made from stored records alone, which have been scrubbed.

A trigger notes each task that changes, and many are indexed at once, before a search or after
`BACKLOG` changes. So a running task, which is saved dozens of times, costs next to nothing.
"""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import PurePath

import aiosqlite
import msgspec

from quarterdeck.model.abilities import why_not_land
from quarterdeck.model.plan import Plan
from quarterdeck.model.search import UNSPACED, Filter
from quarterdeck.model.task import Attempt, Task
from quarterdeck.model.text import one_line, plain
from quarterdeck.store.rows import Statement
from quarterdeck.system.scrub import scrub

BACKLOG = 500
PART_CHARACTERS, TASK_CHARACTERS = 50_000, 200_000
EXCERPT, LEAD_IN = 100, 20

SEARCH = """
    CREATE VIRTUAL TABLE search USING fts5(
        words, tags, prefix = '1 2 3', columnsize = 0, tokenize = 'unicode61 remove_diacritics 2'
    );
    CREATE TABLE unindexed (task INTEGER PRIMARY KEY);
    CREATE TRIGGER note_unindexed AFTER INSERT ON tasks BEGIN
        INSERT INTO unindexed SELECT new.id WHERE new.id NOT IN unindexed;
    END;
    CREATE INDEX tasks_by_end ON tasks (json_extract(record, '$.ended_at')) WHERE ended;
"""
CATCH_UP: list[Statement] = [
    (
        """REPLACE INTO search (rowid, words, tags) SELECT id, search_words(
            record, (SELECT record FROM plans WHERE task = id),
            (SELECT '[' || group_concat(record) || ']' FROM attempts WHERE task = id)
        ), search_tags(record) FROM tasks WHERE id IN unindexed""",
        (),
    ),
    ("DELETE FROM unindexed", ()),
]
FIND = """
    SELECT record, words FROM (
        SELECT rowid AS task, words FROM search WHERE search MATCH ? AND rowid < ?
        ORDER BY rowid DESC LIMIT ?
    ) JOIN tasks ON id = task ORDER BY id DESC
"""

# Each `UNSPACED` character is indexed as a word, and a query is a phrase of them. The tokenizer
# splits at a zero-width space.
_GAP = "\u200b"


async def teach(writer: aiosqlite.Connection) -> None:
    await writer.create_function("search_words", 3, _unless_damaged(_words))
    await writer.create_function("search_tags", 1, _unless_damaged(_tags))


def expression(wanted: Filter) -> str:
    """Each word is quoted, so none is ever an operator. Empty if nothing can match."""
    words = [word for word in _spaced(wanted.text).split() if any(map(str.isalnum, word))]
    if wanted.text.strip() and not words:
        return ""
    terms = ['words: "{}"*'.format(word.replace('"', '""')) for word in dict.fromkeys(words)]
    parts = {"state": wanted.states, "agent": wanted.agents, "folder": wanted.folders}
    for kind, values in parts.items():
        if values:
            terms.append(f"tags: ({' OR '.join(_tag(kind, value) for value in values)})")
    return " AND ".join(terms) or f"tags: {_tag('task', '')}"


def excerpt(words: str, query: str) -> str:
    """Around the first word of the query that the heading does not hold."""
    heading, _, rest = words.partition("\n")
    for word in _spaced(query).lower().split():
        if word not in heading.lower() and (found := re.search(re.escape(word), rest, re.I)):
            before = rest[rest.rfind("\n", 0, found.start()) + 1 : found.start()].replace(_GAP, "")
            lead = before if len(before) <= LEAD_IN else "…" + before[-LEAD_IN:]
            after = rest[found.start() : found.start() + 4 * EXCERPT].replace(_GAP, "")
            return one_line(lead + after, EXCERPT)
    return ""


def _unless_damaged(read: Callable[..., str]) -> Callable[..., str]:
    """One record that cannot be read must not hold up the writer."""

    def guarded(*records: str | None) -> str:
        try:
            return read(*records)
        except msgspec.DecodeError:
            return ""

    return guarded


def _words(record: str, plan: str | None, attempts: str | None) -> str:
    parts = _parts(
        msgspec.json.decode(record, type=Task),
        msgspec.json.decode(plan or "null", type=Plan | None),
        msgspec.json.decode(attempts or "[]", type=list[Attempt]),
    )
    distinct = dict.fromkeys(part[:PART_CHARACTERS] for part in parts if part)
    return _spaced("\n".join(distinct)[:TASK_CHARACTERS])


def _parts(task: Task, plan: Plan | None, attempts: list[Attempt]) -> Iterator[str]:
    """The first is the heading: what a list of tasks shows anyway."""
    agents = " ".join(dict.fromkeys(package.agent for package in task.packages))
    marks = ["delegated"] * task.delegated
    marks += ["unchecked"] * (task.word == "succeeded" and not task.checked)
    name = PurePath(task.project).name
    yield " ".join((str(task.id), task.title, task.word, agents, name, *marks))
    yield from (task.message, plan.request.text if plan else "", task.answer)
    yield from (remark for package in task.packages for remark in package.remarks)
    yield from (message.text for message in task.messages)
    yield scrub("\n".join(task.changed_files))  # a record keeps its paths exact
    for attempt in reversed(attempts):
        yield from (attempt.answer, attempt.message)
        yield from (failure for check in attempt.checks for failure in check.failures)
    yield from (package.brief for package in (plan.packages if plan else ()))


def _tags(record: str) -> str:
    task = msgspec.json.decode(record, type=Task)
    project = PurePath(task.project)
    tags = [("task", ""), ("state", task.status.value)]
    tags += [("state", "landed")] * task.landed
    tags += [("state", "unlanded")] * (why_not_land(task) is None)
    tags += [("agent", package.agent) for package in task.packages]
    tags += [("folder", str(folder)) for folder in (project, *project.parents)]
    return " ".join(_tag(*each) for each in dict.fromkeys(tags))


def _tag(kind: str, value: str) -> str:
    """One token, whatever the value holds. No word starts as it does, so no prefix meets it."""
    return "qqq" + hashlib.sha256(f"{kind} {value}".encode()).hexdigest()[:12]


def _spaced(text: str) -> str:
    return re.sub(UNSPACED, f"{_GAP}\\1{_GAP}", unicodedata.normalize("NFKC", plain(text)))
