"""Our two readers of shell lines, against what real shells run."""

import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from quarterdeck.agents.shell import simple_commands
from quarterdeck.agents.shell_parts import parts_of
from tests.support.needs import need

pytestmark = pytest.mark.parametrize("shell", ["bash", "sh"])

NOTING = r"""
note() { printf '%s\0' "$*" >> "$LOG"; }
pa() { note pa $# "$@"; }
pb() { note pb $# "$@"; }
eval "$1"; wait
"""
SCRAPS = [*"'\"\\$`#;&|()\n<>{}!*~= ", " ", " x", " pb", "&&", "||", "$(", "'a b'", '"a;b"', "A=1 "]
FORMS = [
    *("{}; {}", "{} && {}", "{} | {}", "{}\n{}", "( {} )", "{{ {}; }}", "! {}", "A=1 {}"),
    *("pa $( {} )", 'pa "a $( {} ) b"', "A=$( {} )", "pa `{}`", "> out {}", "2>&1 {}"),
    *("if {}; then {}; fi", "for x in a; do {}; done", "case a in a) {};; esac", "eval {}"),
    *("pa <<E\nit's\nE\n{}", "pa <<E\n\"' $( {} )\nE\n:", "pa # it's\n{}", "pa ${{U:-$( {} )}}"),
    *("pa $((1 << 2))\n{}", "f() {{ {}; }}; f", "pa \\\n x; {}"),
]
scripts = st.recursive(
    st.sampled_from(["pa", "pb x", "p'b'", '"p"b', "p\\b", "pa ')' \"'\""]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=6,
)
scraps = st.lists(st.sampled_from(SCRAPS), max_size=7).map(lambda s: "pa " + "".join(s))


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shells")

    def ran(shell, line):
        (log := folder / ".log").write_text("")
        env = {"LOG": str(log), "PATH": "/nonexistent", "HOME": str(folder)}
        argv = [need(shell), "-c", NOTING, shell, line]
        subprocess.run(argv, cwd=folder, env=env, input=b"", capture_output=True)
        return log.read_text().split("\0")[:-1]

    return ran


@settings(max_examples=300)
@given(scraps)
@example("pa 'a;b' x; pb \"\\$a\" | pa")
def test_a_line_that_could_be_allowed_runs_those_commands_and_no_other(ran, shell, line):
    if commands := simple_commands(line):
        argvs = (command.argv for command in commands if command.argv[0] in ("pa", "pb"))
        read = {" ".join([name, str(len(words)), *words]) for name, *words in argvs}
        run = set(ran(shell, line))
        assert run <= read if "&&" in line or "||" in line else run == read


@settings(max_examples=300)
@given(scripts | scraps)
def test_whatever_a_line_runs_is_found(ran, shell, line):
    run = {noted[:2] for noted in ran(shell, line)}
    assert run <= {part.program for part in parts_of(line)}
