"""--team: from a brief's own structure to packages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.engine.graph import ancestors, in_order
from quarterdeck.engine.team import splitter
from quarterdeck.model.errors import Refused


def split(text):
    return splitter.split(text, "/nonexistent", "/nonexistent")


def shape(text):
    """Each package as its role and the places of those that it comes after."""
    parts = split(text)
    places = {part.id: place for place, part in enumerate(parts)}
    return [(part.role, *(places[name] for name in part.after)) for part in parts]


@pytest.mark.parametrize(
    "text",
    [
        "Fix the typo in README.md",
        "Fix the flaky test, then run the suite.",
        "Read parser.py, then fix the off-by-one.",
        "If the file is missing, then create it.",
        'Change the label to "Save, then add another".',
        "Add these columns to the report:\n- name\n- email\n- last login",
        "Write a script that will:\n- parse the log\n- save the totals",
        "Implement a function `slug`:\n- convert to lower case\n- remove punctuation",
        "Fix the crash.\n\nSteps to reproduce:\n1. Set the name to nothing\n2. Save the form",
        "Fix this:\n```\n- add one\n- add two\nAdd it, then remove it\n```",
        "- [x] Add the table\n- [ ] Add the page",
        "Add a flag. Requirements:\n- show a total\n- write to stderr",
        "Add a retry: first validate the input, then send it, then log the result.",
        "修复登录页面的崩溃问题",
        "修复崩溃。\n复现步骤：\n1、修改名字\n2、删除头像",
    ],
)
def test_a_simple_task_is_left_whole(text):
    assert split(text) == ()


IMPLEMENTER, TESTER = "implementer", "tester"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Add a page\n- Fix the footer", [(IMPLEMENTER,), (IMPLEMENTER,)]),
        ("1. Add a page\n2. Fix the footer", [(IMPLEMENTER,), (IMPLEMENTER, 0)]),
        (
            "These are independent:\n1. Fix a.py\n2. Fix b.py\n3. Update c.py (after step 1)",
            [(IMPLEMENTER,), (IMPLEMENTER,), (IMPLEMENTER, 0)],
        ),
        (
            "- Review it all\n- Write tests for both\n- Add a page\n- Fix the footer",
            [(IMPLEMENTER,), (IMPLEMENTER,), (TESTER, 0, 1), ("reviewer", 2)],
        ),
        (
            "First, design the schema. Then implement the API. Meanwhile, add the page. "
            "Finally, review the change.",
            [("architect",), (IMPLEMENTER, 0), (IMPLEMENTER, 0), ("reviewer", 0, 1, 2)],
        ),
        (
            "Investigate the slow build and fix it. Then document it.",
            [(IMPLEMENTER,), (IMPLEMENTER, 0)],
        ),
        (
            "先调研现有的缓存方案，然后在 src/cache.py 实现缓存，最后补充单元测试。",
            [("researcher",), (IMPLEMENTER, 0), (TESTER, 0, 1)],
        ),
        (
            "给订单加上分页，同时把日志改成 JSON，完成后更新文档",
            [(IMPLEMENTER,), (IMPLEMENTER,), (IMPLEMENTER, 0, 1)],
        ),
        ("Bugs:\n- The total is wrong\n- The header overlaps", [(IMPLEMENTER,), (IMPLEMENTER,)]),
        (
            "- 修复时区问题\n- 为以上改动补充测试\n- 最后做一次代码审查",
            [(IMPLEMENTER,), (TESTER, 0), ("reviewer", 1)],
        ),
        ("一、后端实现导出接口\n二、编写测试", [(IMPLEMENTER,), (TESTER, 0)]),
        (
            "- Rename foo in src/a.py\n- Bump pyproject.toml\n- Remove dead code from a.py",
            [(IMPLEMENTER,), (IMPLEMENTER,), (IMPLEMENTER, 0)],
        ),
        ("In app.py:\n- Add a flag\n- Fix the help", [(IMPLEMENTER,), (IMPLEMENTER, 0)]),
    ],
)
def test_roles_and_order_follow_the_words(text, expected):
    assert shape(text) == expected


def test_nested_items_are_the_checklist_and_what_is_no_work_goes_to_all():
    table, api = split(
        "Add order export.\n\n1. Create the table in db/schema.sql\n   - an index on user\n"
        "   - [ ] a created_at column\n2. Serve it from `src/api.py`\n3. Run pytest\n"
        "Don't add dependencies."
    )
    assert (table.id, table.files) == ("create-table-db", ("db/schema.sql",))
    assert table.checklist == ("an index on user", "a created_at column")
    for part in (table, api):
        assert all(s in part.brief for s in ("Add order export.", "Run pytest", "dependencies"))
    assert "schema.sql" not in api.brief


def test_headings_are_packages_but_for_context():
    code = "```md\n## Not a heading\n- add x\n```"
    backend, frontend, tests = split(
        "# Dark mode\n## Background\nAdd it soon.\n## Backend\nStore the choice.\n"
        f"## Frontend\nAdd a toggle.\n{code}\n## Tests\nCover both.\n## Acceptance\n- it persists"
    )
    assert (tests.role, tests.after) == (TESTER, ("backend", "frontend"))
    assert code in frontend.brief and frontend.checklist == ()
    assert "Add it soon." in backend.brief and "it persists" in backend.brief


def test_limits_are_named():
    assert len(split("- Add a page\n" * 200)) == 200
    with pytest.raises(Refused, match="201 parts, and the limit is 200"):
        split("- Add a page\n" * 201)
    with pytest.raises(Refused, match="at most 50,000 characters"):
        split("a" * 50_001)


CODE = "```\n- add this, then fix that\n\n## Add more\n1. remove it\n```"
MARKS = ["", "", "- ", "- ", "1. ", "2、", "  - ", "# ", "## ", "\t", "- [x] ", "Step 2: "]
SAYINGS = [
    *("Add a page", "then fix a.py.", "Write tests", "Review it", "Notes:", "Research caches"),
    *(
        "First, design it.",
        "finally update src/a.py,",
        "然后实现导出，",
        "Run it",
        "",
        "after step 1",
    ),
]
said = st.lists(st.sampled_from(SAYINGS) | st.text('ab`"(*。\r\u2028', max_size=4), max_size=3)
line = st.builds(lambda mark, words: mark + " ".join(words), st.sampled_from(MARKS), said)


@given(st.lists(line, min_size=2, max_size=14), st.integers(0, 14))
def test_any_brief_gives_a_sound_graph_and_loses_nothing(lines, place):
    lines = [f"{each} w{number}w" if each.strip() else each for number, each in enumerate(lines)]
    text = "\n".join([*lines[:place], "", CODE, *lines[place:]])
    if not (parts := split(text)):
        return
    assert parts == split(text) == tuple(in_order(parts))
    briefs = "\n".join(part.brief for part in parts)
    assert set(text.split()) <= set(briefs.split()) or set(text) - set(briefs) <= set(" \t\r\n")
    assert all(f"w{n}w" in briefs for n, each in enumerate(lines) if each.strip())
    assert CODE in briefs
    before = ancestors(parts)
    for at, part in enumerate(parts):
        assert all(e.id in before[part.id] for e in parts[:at] if set(e.files) & set(part.files))
