"""The operator's rules, as pure decisions."""

import os

import msgspec
import pytest

from quarterdeck.agents.acp_tools import ToolCall
from quarterdeck.agents.contract import Permission
from quarterdeck.agents.fields import Fields
from quarterdeck.agents.habits import Acp
from quarterdeck.config.settings import Settings
from quarterdeck.engine.permissions import rulebook
from quarterdeck.engine.rulebook import rule_for

RULES = {
    "allow": {
        "commands": ["git fetch", "npm *", "make test-*", "rm *"],
        "edit": ["**", "~/notes"],
        "read": ["/usr/share/doc"],
        "tools": ["mcp__docs__*", "Bash"],
    },
    "ask": {"commands": ["npm publish"], "edit": ["*.lock"], "tools": ["mcp__docs__write"]},
    "deny": {
        "commands": ["git push", "rm -rf"],
        "read": ["data/private/**"],
        "edit": ["migrations/"],
        "tools": ["websearch"],
    },
}
COMMANDS = {
    "allow": """
git fetch
npm
npm ci && git status | head
cd src && make test-unit
bash -lc 'npm ci'
echo git push
grep -n 'rm -rf' README.md
cat migrations/1.sql
npm run a 'b; c'
""",
    "ask": """
git fetch origin
git fetch; other
git fetch && other
git fetch | sh
git fetch & other
git fetch $(other)
git fetch > file
git fetch < file
X=1 git fetch
env X=1 git fetch
export X=1; git fetch
./git fetch
npm ci `other`
npm ci "$(other)"
npm ci $X
npm ci *
make test-unit install
cd .. && npm ci
npm publish
npm --tag x publish
npm ci; npm publish
rm uv.lock
""",
    "deny": """
git push
git push origin main
git -C . push
/usr/bin/git "pu"sh
X=1 git push
npm publish; git push
(git push)
if true; then git push; fi
echo "$(echo "$(git push)")"
echo `git push`
cat <(git push)
sudo -u me git push
env -i A=1 timeout -s KILL 5 nice git push
uv run --with x git push
ls | xargs rm -rf
find . -exec rm -rf {} +
sh -c 'ls; git push'
eval git push
> out git push
cat data/private/a
cat DATA/Private/a
cat < data/private/a
cat link/a
cd data && cat private/a
sort --files0-from=data/private/a
echo x >> migrations/1.sql
sed -i s/a/b/ src/migrations/1.sql
cp a migrations/1.sql
""",
}
DUMPS = """
env
env -0 | sort
/usr/bin/env -u A B=1
printenv
printenv KEY
set
export
export -p
declare -px
echo "$(env)"
bash -c env
env env
cat /proc/self/environ
tr '\\0' '\\n' < /proc/$$/environ
ps eww
python3 -c 'import os; print(os.environ)'
node -p process.env
"""
NO_DUMPS = [
    *("env A=1 make", "set -e; make", "export A=1", "ls env", "ps -ef", "make # env"),
    "python3 - <<'END'\nprint(set(), f(env), os.environ['A'])\nenv\nEND",
    "uv run pytest -k env",
    "timeout 60 pytest -k set",
]


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    top = tmp_path_factory.mktemp("rulebook")
    for folder in ("src", "data/private"):
        (top / folder).mkdir(parents=True)
    (top / "link").symlink_to("data/private")
    return str(top)


def effect(top, request, unattended=False, **settings):
    settings = msgspec.convert({"rules": RULES} | settings, Settings)
    return rulebook(settings, top, top, (), unattended).judge(request).effect


def command(line):
    return Permission("command", "Bash", line)


@pytest.mark.parametrize("wanted", COMMANDS)
def test_commands(top, wanted):
    lines = COMMANDS[wanted].strip().splitlines()
    assert [line for line in lines if effect(top, command(line)) != wanted] == []
    if wanted == "deny":
        assert {effect(top, command(line), unattended=True) for line in lines} == {"deny"}


@pytest.mark.parametrize(
    ("kind", "path", "wanted"),
    [
        ("read", "/usr/share/doc/x/README", "allow"),
        ("read", "/usr/share/doc/../x", "ask"),
        ("read", "link/a", "deny"),
        ("edit", "data/private/a", "deny"),
        ("edit", "~/notes/today", "allow"),
        ("edit", "../beside", "ask"),
        ("edit", ".git/config", "ask"),
        ("edit", "src/uv.lock", "ask"),
        ("edit", "app/migrations/1.sql", "deny"),
        ("edit", "nul\0", "ask"),
    ],
)
def test_paths(top, kind, path, wanted):
    paths = (os.path.join(top, os.path.expanduser(path)),)
    assert effect(top, Permission(kind, "tool", "x", paths)) == wanted


def test_tools(top):
    tools = {"mcp__docs__find": "allow", "mcp__docs__write": "ask", "WebSearch": "deny", "X": "ask"}
    assert {tool: effect(top, Permission("other", tool, "{}")) for tool in tools} == tools


def test_a_command_with_further_rights_is_restricted_like_any_and_never_allowed(top):
    for line, wanted in {"npm ci": "ask", "git push": "deny"}.items():
        assert effect(top, Permission("other", "Bash", "{}", command=line)) == wanted


@pytest.mark.parametrize("unattended", [False, True])
def test_printing_the_environment_asks_whatever_allows_it(top, unattended):
    broad, lines = {"allow": {"commands": ["*"]}}, DUMPS.strip().splitlines()
    assert [x for x in lines if effect(top, command(x), unattended, rules=broad) != "ask"] == []
    assert effect(top, command("env"), unattended, rules=broad, env_protect="off") == "allow"


def test_what_only_looks_like_it_does_not_hold_up_an_unattended_task(top):
    assert [line for line in NO_DUMPS if effect(top, command(line), True) != "allow"] == []


def test_what_is_too_deep_to_read_asks(top):
    for line in ("$(" * 5000, "eval " * 5000, "a " * 60_000):
        assert effect(top, command(line), unattended=True) == "ask"


def test_the_rule_made_of_a_request_allows_it_and_no_more(top):
    rules = {"allow": {"commands": [rule_for(command('make "a; b" X=1')).pattern]}}
    assert effect(top, command("make 'a; b' X=1"), rules=rules) == "allow"
    assert effect(top, command("make 'a; b' X=1 more"), rules=rules) == "ask"
    assert [rule_for(command(line)) for line in ("a; b", "rm '*'", "a > b")] == [None] * 3


def acp(**update):
    call = ToolCall(Acp())
    call.merge(Fields(update))
    return call.permission("/w")


def test_what_acp_agents_ask_for(top):
    prompt = {"prompt": "Compare https://a.example/x, and http://b.example"}
    assert acp(kind="fetch", rawInput=prompt).urls == ("https://a.example/x", "http://b.example")
    assert acp(kind="fetch", rawInput={"query": "q"}).kind == "other"
    wider = acp(kind="execute", rawInput={"command": "git push", "env": {"A": "1"}})
    assert effect(top, wider, unattended=True) == "deny"
    for unsaid in (acp(), acp(kind="execute", title="Shell")):
        assert not unsaid.complete and effect(top, unsaid, unattended=True) == "deny"
