import tomllib

import pytest

from quarterdeck.config.edit import change
from quarterdeck.config.reference import template
from quarterdeck.config.settings import ProjectSettings, Settings
from quarterdeck.model.errors import Refused

CHECKS = '# ours\n[[checks]]\ncmd = "a"  # first\n\n[[checks]]\ncmd = "b"\n'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "settings.toml"


def test_an_edit_keeps_comments_line_ends_mark_mode_and_link(file, tmp_path):
    saved = '\ufeff# mine\r\nrounds = 1  # few\r\n\r\n[terminal]\r\ncore = "pyte" # slow\r\n'
    (real := tmp_path / "dotfile").write_bytes(saved.encode())
    real.chmod(0o600)
    file.symlink_to(real)
    change(str(file), Settings, "rounds", "7")
    assert real.read_bytes() == saved.replace("= 1", "= 7").encode()
    assert file.is_symlink() and real.stat().st_mode & 0o777 == 0o600


def test_the_templates_line_is_where_a_value_goes(file):
    file.write_text(template())
    change(str(file), Settings, "rounds", "7")
    assert file.read_text() == template().replace("# rounds = 2", "rounds = 7", 1)


@pytest.mark.parametrize(
    ("key", "typed", "expected"),
    [
        ("default_agent", "codex", {"default_agent": "codex"}),
        ("default_agent", "12", {"default_agent": "12"}),
        ("default_agent", '"a"\nrounds = 1', {"default_agent": '"a"\nrounds = 1'}),
        ('projects."/a.b".rounds', "1", {"projects": {"/a.b": {"rounds": 1}}}),
        ("agents.a.argv", '["x", "y z"]', {"agents": {"a": {"argv": ["x", "y z"]}}}),
        ("projects.p.checks.1.cmd", "true", {"projects": {"p": {"checks": [{"cmd": "true"}]}}}),
    ],
)
def test_values_as_they_are_typed(file, key, typed, expected):
    file.write_text('[terminal]\ncore = "pyte"\n')
    change(str(file), Settings, key, typed)
    assert tomllib.loads(file.read_text()) == {"terminal": {"core": "pyte"}} | expected


def test_entries_of_an_array_go_by_number(file):
    file.write_text(CHECKS)
    for edit in (("checks.1.timeout", "5"), ("checks.3.cmd", "c"), ("checks.2", None)):
        change(str(file), ProjectSettings, *edit)
    change(str(file), ProjectSettings, "rounds", "1")
    checks = [{"cmd": "a", "timeout": 5}, {"cmd": "c"}]
    assert tomllib.loads(file.read_text()) == {"rounds": 1, "checks": checks}
    assert "# ours" in file.read_text() and "# first" in file.read_text()


@pytest.mark.parametrize(
    ("key", "typed", "cause"),
    [
        ("rounds", "99", "from 0 to 20"),
        ("roundz", "1", "the nearest is `rounds`"),
        ("roundz", None, "is not a setting"),
        ("rounds.x", "1", "not a table"),
        ("sandbox.write", '["/"]', "only in your own"),
        ("checks.9.cmd", "c", "the next is 3"),
        ("checks.1.cmd", None, "needs `cmd`"),
        ("a b", "1", "is not a key"),
        ("", "1", "is not a key"),
    ],
)
def test_a_bad_edit_changes_nothing(file, key, typed, cause):
    file.write_text(CHECKS)
    with pytest.raises(Refused, match=cause):
        change(str(file), ProjectSettings, key, typed)
    assert file.read_text() == CHECKS


def test_mistakes_are_mended_one_by_one_but_an_unparsable_file_is_left_alone(file):
    file.write_text("roundz = 1\nconcurrency = 0\n")
    change(str(file), Settings, "concurrency", "2")
    change(str(file), Settings, "roundz", None)
    assert file.read_text() == "concurrency = 2\n"
    file.write_text("[oops")
    with pytest.raises(Refused, match="line 1"):
        change(str(file), Settings, "rounds", "1")
    assert file.read_text() == "[oops"
