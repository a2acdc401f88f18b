import pytest

from quarterdeck.checks.acceptance import ACCEPTANCE_FILE, read_acceptance
from quarterdeck.checks.declare import declare
from quarterdeck.checks.stack import derive
from quarterdeck.checks.template import settings_text
from quarterdeck.config.commands import split_command
from quarterdeck.config.load import load
from quarterdeck.config.settings import CheckSettings, ProjectSettings
from quarterdeck.model.errors import Refused

ACCEPTANCE = r"""{
  // 只问不改
  "requireChanges": false,
  "verifyConcurrency": 9, /* brought into range */
  "visual": {"pages": []},
  "checks": [
    {"name": "测试 \ud83d\ude00", "cmd": ["node", "a // b", "\"\u007f"], "timeoutMs": 1500},
    {"name": "lint", "cmd": "tools\\lint.cmd \"a b\" '&&'", "optional": true},
  ],
}
"""


def loaded(folder):
    folder.write({"quarterdeck.toml": settings_text(str(folder), folder.env)})
    return load(folder.path / "quarterdeck.toml", ProjectSettings)


@pytest.mark.parametrize("text", [ACCEPTANCE, "\ufeff" + ACCEPTANCE.replace("\n", "\r\n")])
def test_acceptance_file(folder, text):
    assert read_acceptance(str(folder)) is None
    folder.write({ACCEPTANCE_FILE: text})
    assert read_acceptance(str(folder)) == ProjectSettings(
        checks=(
            CheckSettings(("node", "a // b", '"\x7f'), "测试 😀", 1.5),
            CheckSettings(("tools\\lint.cmd", "a b", "&&"), "lint", 300, optional=True),
        ),
        check_concurrency=4,
        require_changes=False,
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"checks": [}', "line 2"),
        ("", "mpty"),
        ("[]", "Expected `object`"),
        ('{"checks": [{"name": "a"}]}', "`cmd`"),
        ('{"checks": [{"cmd": []}]}', "checks[0].cmd"),
        ('{"checks": [{"cmd": "a", "timeoutMs": "5"}]}', "timeoutMs"),
        ('{"checks": [{"cmd": "a && b"}]}', "without a shell"),
        ('{"checks": [{"cmd": "a"}], "checks": []}', "Duplicate"),
        ('{"check": [{"cmd": "a"}]}', "`checks`"),
        ("{}".encode("utf-16"), "UTF-8"),
        ("[" * 5000, "nested"),
        (" " * 100_000, "at most"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_broken_acceptance_file_is_refused_with_its_cause(folder, text, cause):
    folder.write({ACCEPTANCE_FILE: text})
    with pytest.raises(Refused) as refusal:
        read_acceptance(str(folder))
    assert ACCEPTANCE_FILE in refusal.value.message
    assert cause in refusal.value.message


def test_the_template_loads_back_as_what_is_derived(folder):
    assert loaded(folder) == ProjectSettings()
    folder.install("python3", "npm")
    folder.write(
        {
            "setup.py": 'setup(extras_require={"test": ["pytest"]})',
            "test_cart.py": "",
            "package.json": '{"scripts": {"test": "ava", "build": "tsc"}}',
            "Cargo.toml": "\n= broken",
        }
    )
    stack, settings = derive(str(folder), folder.env), loaded(folder)
    assert tuple(map(split_command, settings.setup)) == stack.setup
    written = [(check.name, check.argv, check.timeout) for check in declare(settings.checks)]
    assert written == [(check.name, check.argv, check.timeout) for check in stack.checks]
    assert (len(written), settings.check_concurrency) == (3, 1)


@pytest.mark.parametrize("text", [ACCEPTANCE, '{"checks": []}'])
def test_the_template_keeps_what_the_acceptance_file_says(folder, text):
    folder.write({ACCEPTANCE_FILE: text})
    accepted, settings = read_acceptance(str(folder)), loaded(folder)
    assert declare(settings.checks) == declare(accepted.checks)
    assert settings.check_concurrency == accepted.check_concurrency
    assert settings.require_changes == accepted.require_changes


def test_init_writes_settings_once(world):
    world.commit({ACCEPTANCE_FILE: '{"checks": [{"name": "docs", "cmd": "cat README.md"}]}'})
    path = world.project / "quarterdeck.toml"
    assert world.qd_json("init") == {"path": str(path)}
    (world.project / ACCEPTANCE_FILE).unlink()
    assert [check.argv for check in world.plan("Tidy").checks] == [("cat", "README.md")]
    path.write_text("# mine\n")
    assert world.qd_json("init", code=2)["error"] == "exists"
    assert path.read_text() == "# mine\n"
    for bad in (world.user_home, world.root / "absent"):
        assert world.qd_json("init", "--project", bad, code=2)["error"] == "bad_project"
