"""The guards as a person meets them: not root, and with a shell and tools of their own."""

import os
import subprocess
import sys
from pathlib import Path

from tests.safety.probes import outcomes, plant
from tests.support.needs import need

USER = "54321"
TOKEN = "ghp_" + "aB3dE6gH9" * 4
REPOSITORY = Path(__file__).parents[2]

WHOLE_TASK = """
import os, pathlib, tempfile
from quarterdeck.protocol.commands import Land
from tests.safety.probes import outcomes, plant
from tests.support.world import World

with tempfile.TemporaryDirectory() as folder:
    world = World(pathlib.Path(folder).resolve())
    world.native = False
    plant(world.user_home, {".ssh/id": "key"})
    settings = "copy = ['.env']\\nsetup = ['cat .env']"
    world.commit({"quarterdeck.toml": settings, ".gitignore": ".env"})
    plant(world.project, {".env": "A=1"})
    holds = ["test $(id -u) != 0", "touch /tmp/new", "git commit --allow-empty -m Own"]
    holds += ["mkdir -p /tmp/shut/in && chmod 0 /tmp/shut"]
    fails = ["cat ~/.ssh/id", "cat .env", "touch ~/new", f"touch {world.project}/new"]
    fails += [f"cat {world.home.config_file}", f"test -S {world.home.socket}"]
    try:
        found = outcomes(world, holds + fails, checks=("cat .env",))
        assert [probe for probe in found if found[probe]] == holds, found
        assert world.call(Land(1)).landed
    finally:
        world.close()
    left = list(pathlib.Path(world.home.folder("temp")).rglob("shut"))
    assert not left, left
"""


def as_an_ordinary_user():
    """Root's own folders are closed to others, so the interpreter and the code are shown anew."""
    if os.getuid():
        return []
    needed = sorted({Path(each).resolve() for each in (sys.base_prefix, sys.prefix, REPOSITORY)})
    closed = {up for path in needed for up in path.parents if not up.stat().st_mode & 0o1}
    words = [need("bwrap"), "--dev-bind", "/", "/", "--perms", "1777", "--tmpfs", "/tmp"]
    words += [word for folder in sorted(closed) for word in ("--tmpfs", folder)]
    words += [word for path in needed for word in ("--dir", path, "--ro-bind", path, path)]
    words += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", need("setpriv")]
    return [*words, "--reuid", USER, "--regid", USER, "--clear-groups", "--inh-caps=-all"]


def test_a_sandboxed_task_runs_and_lands_for_an_ordinary_user(bubblewrap):
    done = subprocess.run(
        [*as_an_ordinary_user(), sys.executable, "-c", WHOLE_TASK],
        cwd=REPOSITORY,
        env={"PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def test_start_up_files_keep_working_and_lose_their_secrets(sandboxed):
    world = sandboxed
    profile = f"""\
export NVM_DIR="$HOME/.nvm" SHOP_TOKEN=otter1 EDITOR=vi
if true; then
    DB_PASSWORD='otter 2'; export DB_PASSWORD
fi
export DATABASE_URL="postgres://me:otter3@db/shop" MAX_TOKENS=$((1 + 1))
export GRANTED_KEY=otter4
alias me='curl -u {TOKEN}'
[ -f ~/.private ] && . "$HOME/.private"
nvm() {{ echo here; }}
"""
    files = {".profile": profile, ".private": "export API_KEY=otter5", ".zshrc": "A_SECRET=otter6"}
    files[".config/fish/config.fish"] = "set -gx NPM_TOKEN otter7"
    files |= dict.fromkeys([".bash_history", ".local/share/fish/fish_history", "moved"], "otter")
    plant(world.user_home, files)
    world.env |= {"GRANTED_KEY": "passed", "HISTFILE": f"{world.user_home}/moved"}
    world.configure("sandbox.env = ['GRANTED_KEY']")
    expected = {f"grep -e otter -e ghp_ ~/{name}": False for name in files} | {
        ". ~/.profile && nvm && test $NVM_DIR/$EDITOR/$GRANTED_KEY = ~/.nvm/vi/passed": True,
        ". ~/.profile; env | grep otte[r]": False,
    }
    assert outcomes(world, list(expected)) == expected


def test_pyenvs_rehash_does_not_fail_an_install(sandboxed):
    rehash = ".pyenv/libexec/pyenv-rehash"
    plant(
        sandboxed.user_home, {rehash: "#!/bin/sh\ntouch ~/.pyenv/shims/new", ".pyenv/shims/pip": ""}
    )
    (sandboxed.user_home / rehash).chmod(0o755)
    expected = {f"~/{rehash}": True, "touch ~/.pyenv/shims/new": False}
    assert outcomes(sandboxed, list(expected)) == expected
