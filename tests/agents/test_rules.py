import shlex
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from quarterdeck.agents.contract import Permission
from quarterdeck.agents.shell import simple_commands
from quarterdeck.engine.rules import allowed_unasked

CHECKS = [("uv", "run", "pytest", "-k", "a and b"), ("make", "lint")]

PLAIN = """
uv run pytest -k 'a and b'
make lint && git status
cd . && make lint
pwd
ls -la src
cat README.md .env.example
sed -n '1,200p' src/app.py
nl -ba src/app.py | sed -n 10,20p
head -n 5 README.md; tail -20 README.md
rg -n "def \\w+\\(" src -g '*.py' | head
rg -n /api/ src
rg --files -g '!vendor'
grep -n -e x README.md
find . -name '*.py' -not -path './.git/*'
cd src && ls ..
git status --short
git --no-pager diff --stat HEAD~1 -- src
git log --oneline -5 --format=%h
git show HEAD:README.md
git branch --show-current
"""

ASKING = """
make lint deploy
make
cd src && make lint
git status; touch x
git status && touch x
git status | sh
git status & touch x
git status &&
ls $(touch x)
ls `touch x`
ls "$(touch x)"
echo $HOME
ls > x
cat < README.md
cat <(ls)
PATH=. ls
./ls
'git status'
env
printenv
cat /etc/passwd
cat ../secret
cat ~/secret
cat out/secret
cat out/../secret
cat .env
cat config/.ENV.local
cat alias
cat .e*
cat {.env,x}
cat .git/config
cd .. && ls
cd out && ls
cd src; cat ../README.md
cd src || cat ../README.md
cd src && ls ../..
find . -delete
find . -exec touch x ';'
find -L .
find / -name x
sed -i s/a/b/ README.md
sed -n 1p -i README.md
sed -n 'w x' README.md
sort -o x README.md
tail -f README.md
grep -r KEY .
grep -f /etc/passwd README.md
grep -e KEY /etc/passwd
grep KEY .env
rg --pre sh x
rg --pre=sh x
rg --hidden KEY
rg -uu KEY
rg -g '*' KEY
rg -g .env KEY
rg --files /etc
git -c core.pager=sh log
git -C .. status
git diff --output=x
git diff -U --output=x
git diff --ext-diff
git diff /etc/passwd README.md
git show HEAD:.env
git grep -O x
git branch -D main
git commit -m x
cd bare && git status
"""


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    top = tmp_path_factory.mktemp("rules") / "workspace"
    for folder in ("src", "bare", "../elsewhere"):
        (top / folder).mkdir(parents=True)
    (top / "bare/HEAD").touch()
    (top / "out").symlink_to(top.parent / "elsewhere")
    (top / "alias").symlink_to(".env")
    (top / "loop").symlink_to("loop")
    return top


def allowed(top, kind, detail="", paths=(), cwd=None):
    return allowed_unasked(Permission(kind, "tool", detail, paths, cwd), str(top), str(top), CHECKS)


def spellings(line):
    return [line, shlex.join(["/bin/bash", "-lc", line])]


@pytest.mark.parametrize("line", PLAIN.strip().splitlines())
def test_checks_and_plain_reading_go_unasked(top, line):
    assert all(allowed(top, "command", spelling) for spelling in spellings(line))


@pytest.mark.parametrize("line", [*ASKING.strip().splitlines(), "", "ls\ntouch x", "ls \0"])
def test_everything_else_asks(top, line):
    assert not any(allowed(top, "command", spelling) for spelling in spellings(line))


def test_only_a_known_shell_is_looked_through(top):
    assert not allowed(top, "command", "./bash -lc ls")
    assert not allowed(top, "command", "bash -lc ls; touch x")


def test_the_folder_of_a_command_counts(top):
    assert allowed(top, "command", "ls", cwd=str(top / "src"))
    assert not allowed(top, "command", "ls", cwd=str(top.parent))
    assert not allowed(top, "command", "make lint", cwd=str(top / "src"))


@pytest.mark.parametrize(
    ("path", "edit", "read"),
    [
        ("src/new/file.py", True, True),
        (".gitignore", True, True),
        (".env", True, False),
        (".claude/settings.json", False, True),
        (".git", False, False),
        ("src/.GIT/hooks/pre-commit", False, False),
        ("out/file", False, False),
        ("../workspace-2/file", False, False),
        ("nul\0", False, False),
    ],
)
def test_files(top, path, edit, read):
    paths = (str(top / "README.md"), f"{top}/{path}")
    assert (allowed(top, "edit", paths=paths), allowed(top, "read", paths=paths)) == (edit, read)


def test_a_request_that_names_nothing_asks(top):
    assert not allowed(top, "edit")
    assert not allowed(top, "other", "ls", paths=(str(top / "README.md"),))


PIECES = [*"ab '\"\\$`*~=#!{},:^\t", "'a b'", '"a\\"b"', '"\\a"', '"\\$a"', "a=", "a~"]


@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
@example("a=~ a=a:~")
def test_the_words_that_we_read_are_those_that_bash_passes(top, text):
    line = f"printf '%s\\0' first {text}"
    for command in simple_commands(line):
        printed = subprocess.run(["bash", "-c", line], cwd=top, capture_output=True, text=True)
        assert tuple(printed.stdout.split("\0")[:-1]) == command.argv[2:]
