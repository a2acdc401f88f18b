"""One policy, as bubblewrap enforces it for an ordinary user and as Seatbelt is told it."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from quarterdeck.system import sandbox_bubblewrap, seatbelt
from quarterdeck.system.sandbox import Policy
from tests.safety.probes import plant, script
from tests.support.needs import need

NOBODY = 65534


@pytest.fixture
def top():
    with tempfile.TemporaryDirectory() as folder:
        files = ["state/db", "state/work/.git", "state/work/.env", "state/tmp/x", 'odd") name/key']
        plant(Path(folder), dict.fromkeys(files, "x") | {".npmrc": "a=b\n_authToken=mine"})
        yield os.path.realpath(folder)


@pytest.fixture
def policy(top):
    return Policy(
        f"{top}/state/tmp",
        writable=(f"{top}/state/work",),
        read_only=(f"{top}/state/work/.git",),
        hidden=(f"{top}/state", f"{top}/state/work/.env", f'{top}/odd") name'),
        censored={f"{top}/.npmrc": "a=b\n"},
    )


def test_the_policy_holds_for_an_ordinary_user(top, policy, bubblewrap):
    expected = {
        "test $(id -u) != 0": "yes",
        "touch new /tmp/new": "yes",
        "grep a=b ~/.npmrc": "yes",
        "grep mine ~/.npmrc": "no",
        "touch ~/new": "no",
        "echo > .git": "no",
        "cat .env": "no",
        "cat ../db": "no",
    }
    argv = ["sh", "-c", "\n".join(script(expected, "/dev/stdout")).replace(">> /dev/stdout", "")]
    arguments, env = sandbox_bubblewrap.confine(
        policy, argv, f"{top}/state/work", {"HOME": top, "PATH": os.defpath}
    )
    user = {} if os.getuid() else {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    for path in (Path(top), *Path(top).rglob("*")) if user else ():
        os.chown(path, NOBODY, NOBODY)
    done = subprocess.run(
        [need("bwrap"), *arguments], env=env, cwd="/", capture_output=True, text=True, **user
    )
    assert done.stdout.split() == list(expected.values()), done.stderr


def test_in_seatbelts_profile_the_deepest_path_comes_last_and_no_path_is_code(top, policy):
    (_, profile, *rest), env = seatbelt.confine(policy, ["true"], {})
    paths = dict(word.removeprefix("-D").split("=", 1) for word in rest[:-2])
    lines = profile.splitlines()

    def allowed(operation, path):
        verdict = operation == "file-read*"
        for line in (line for line in lines if "param" in line and operation in line):
            if f"{top}/{path}/".startswith(paths[line.split('"')[1]] + "/"):
                verdict = line.startswith("(allow")
        return verdict

    assert lines[:2] == ["(version 1)", "(deny default)"] and rest[-2:] == ["--", "true"]
    assert top not in profile and all(line.count("(") == line.count(")") for line in lines)
    names = ["state/work/a", "state/tmp/a", "state/work/.git", "a", "state/work/.env", "state/db"]
    assert [name for name in names if allowed("file-write*", name)] == names[:2]
    assert [name for name in [*names, ".npmrc"] if allowed("file-read*", name)] == names[:4]
    assert Path(env["NPM_CONFIG_USERCONFIG"]).read_text() == "a=b\n"
    assert env["TMPDIR"] == policy.temp
