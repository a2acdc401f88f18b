"""What is kept of a settings file, and what is said of the rest."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Meta

from quarterdeck.config import words
from quarterdeck.config.load import parse, read
from quarterdeck.config.reference import template, with_reference
from quarterdeck.config.section import CRITICAL, Section
from quarterdeck.config.settings import ProjectSettings, Settings
from quarterdeck.config.shape import ANY_NAME, ANY_NUMBER, shape_of

CLEAN = 'rounds = 3 # três\n[agents.a]\nargv = ["é", """x\ny"""]\n'


class Limit(Section, frozen=True):
    low: int = 0
    high: int = 9

    def __post_init__(self):
        if self.low > self.high:
            raise ValueError("low is above high")


class Nested(Section, frozen=True):
    limits: Annotated[dict[str, tuple[Limit, ...]], Meta(description="Limits"), CRITICAL] = {}


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "\n\n" + CLEAN.replace(" = ", "\t=\t").replace("]\n", "]  \n"),
    ],
)
def test_a_file_reads_the_same_however_an_editor_saved_it(tmp_path, saved):
    (file := tmp_path / "config.toml").write_bytes(saved.encode())
    reading = read(file, Settings)
    assert (reading.values, reading.problems) == (tomllib.loads(CLEAN), ())


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (CLEAN.encode("utf-16"), "line 1 is not UTF-8"),
        (b"rounds = 1".decode().encode("utf-16-le"), "not UTF-8"),
        (f"\n{CLEAN}".encode("cp1252"), "line 2 is not UTF-8"),
        ("default_agent = “a”".encode(), "line 1, column 17: invalid value; U+201C"),
        ("rounds\xa0= 1".encode(), "no-break space"),
        (b'\npath = "C:\\Users\\me"', "double each backslash"),
        (b"a = True", "lower case"),
        (b"rounds = 1\nrounds = 2\n", "line 2, column 11: this key is already set"),
        (b"rounds = 1\na = [1,", "line 2, column 8"),
        (b"a = " + b"[" * 5000, "nested too deeply"),
        (b"#" * (5 << 20), "at most 4 MiB"),
        ("".join(f"k{n} = 1\n" for n in range(5000)).encode(), "more than 50 mistakes"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_unusable_file_is_skipped_whole_with_its_cause(tmp_path, saved, cause):
    (file := tmp_path / "config.toml").write_bytes(saved)
    reading = read(file, Settings)
    assert reading.blocked and reading.settings == Settings()
    assert cause in reading.problems[0].message


def test_what_is_no_file_is_not_taken_for_an_absent_one(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("gone")
    blocked = [read(tmp_path / name, Settings).blocked for name in ("pipe", "link", ".", "gone")]
    assert blocked == [True, True, True, False]


@pytest.mark.parametrize(
    ("schema", "text", "cause", "critical"),
    [
        (Settings, "concurency = 2", "the nearest is `concurrency`", False),
        (Settings, "Task-Timeout = 2", "the nearest is `task_timeout`", False),
        (Settings, "colour = 2", "`colour` is not a setting", False),
        (Settings, "concurrency = 0", "must be a whole number from 1 to 256, not 0", False),
        (Settings, 'concurrency = "2"', "leave out the quotes", False),
        (Settings, "task_timeout = nan", "must be a number above 0", False),
        (Settings, 'terminal.core = "x"', 'must be "auto", "ghostty" or "pyte"', False),
        (Settings, 'terminal.escape_key = "q"', "cannot be 'q'", False),
        (Settings, "[terminal]\nconcurrency = 2", "goes above the first [table]", False),
        (Settings, 'rules.deny.commands = "rm *"', "put it in [ ]", True),
        (Settings, "rules.deny.zzz = []", "is not a setting", True),
        (Settings, "[rule.deny]", "the nearest is `rules`", True),
        (Settings, "[permissions]\ndeny = []", "is not a setting", True),
        (Settings, "[agents.a]\ndeny.commands = []", "goes under [rules]", True),
        (Settings, '[projects."/a"]\nrules.deny.commands = []', "top of the file", True),
        (Settings, '[[checks]]\ncmd = "a"', "goes under [projects.NAME]", True),
        (Settings, "[bugdet]\ndaily_usd = 5", "the nearest is `budget`", True),
        (Settings, "daily_usd = 5", "it goes under [budget]", True),
        (Settings, "budget.daily_usd = nan", "not nan", True),
        (Settings, 'env_protect = "Strict"', "must be", True),
        (ProjectSettings, '[[check]]\ncmd = "a"', "the nearest is `checks`", True),
        (ProjectSettings, '[[tests]]\ncmd = "a"', "is not a setting", True),
        (ProjectSettings, '[checks]\ncmd = "a"', "[[checks]]", True),
        (ProjectSettings, '[[checks]]\nname = "a"', "`checks.1` needs `cmd`", True),
        (ProjectSettings, 'cmd = "a"', "goes under [[checks]]", True),
        (ProjectSettings, 'name = "shop"', "is not a setting", False),
        (ProjectSettings, "check_concurency = 1", "`check_concurrency`", False),
        (ProjectSettings, 'rules.allow.commands = ["*"]', "only in your own config.toml", False),
        (ProjectSettings, 'agents.a.path = "/x"', "only in your own config.toml", False),
    ],
)
def test_a_mistake_loses_only_itself(schema, text, cause, critical):
    reading = parse(f"rounds = 5\n{text}", "file", schema)
    [problem] = reading.problems
    assert cause in problem.cause and problem.critical is critical
    assert reading.values["rounds"] == 5


def test_sections_nest_in_any_way():
    text = "limits.a = [{low = 1}, {low = 10}, {low = 2, high = true}]\nlimits.b = 3"
    reading = parse(text, "file", Nested)
    assert reading.settings == Nested({"a": (Limit(1), Limit(2))})
    assert [problem.cause for problem in reading.problems] == [
        "`limits.a.2` is not valid: low is above high",
        "`limits.a.3.high` must be a whole number, not true",
        "`limits.b` must be a list of tables, not 3",
    ]


NAMES = st.sampled_from(sorted({key[-1] for key, _ in shape_of(Settings).walk() if key}))
VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(NAMES, VALUES, max_size=4), st.sampled_from([Settings, ProjectSettings]))
def test_whatever_is_written_is_kept_or_reported_in_plain_words(document, schema):
    text = "\n".join(f"{key} = {words.written(value)}" for key, value in document.items())
    reading = parse(text, "file", schema)
    assert (reading.values == tomllib.loads(text)) == (not reading.problems)
    assert not any(re.search(r"Expected|`\$|^line", each.cause) for each in reading.problems)


def test_every_setting_has_help():
    for schema in (Settings, ProjectSettings):
        shapes = shape_of(schema).walk()
        lacking = [key for key, shape in shapes if key and not shape.help and not shape.global_only]
        assert [key for key in lacking if key[-1] not in (ANY_NAME, ANY_NUMBER)] == []


def test_the_template_sets_nothing_and_its_lines_are_the_defaults():
    assert tomllib.loads(template()) == {}
    blocks = re.split(r"(?m)^(?=# \[)", template())
    fixed = "".join(block for block in blocks if not re.match(r"# \[(\[|.*NAME)", block))
    reading = parse(re.sub(r"(?m)^# (?!.*\.\.\.$)", "", fixed), "file", Settings)
    assert (reading.settings, reading.problems) == (Settings(), ())
    assert reading.values["terminal"]["core"] == "auto"


def test_the_manual_is_up_to_date():
    manual = (Path(__file__).parents[2] / "docs/settings.md").read_text(encoding="utf-8")
    stale = manual != with_reference(manual)
    assert not stale, "Run: python -m quarterdeck.config.reference docs/settings.md"
